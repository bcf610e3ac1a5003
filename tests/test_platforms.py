"""What macOS and Windows do differently."""

import os
import shutil
import subprocess
import sys
import threading

import pytest

from basecoat import files, hosts
from basecoat.errors import BusyError
from basecoat.sessions import conversation, processes
from tests.sessions.support import everything, fix, load

APPENDER = """
import sys; from pathlib import Path; from basecoat import files
for number in range(500): files.append(Path(sys.argv[1]), f"{sys.argv[2]} {number}\\n".encode())
"""


def test_appends_of_several_processes_all_arrive(tmp_path):
    log = tmp_path / "log"
    for writer in [subprocess.Popen([sys.executable, "-c", APPENDER, log, name]) for name in "abcd"]:
        assert writer.wait() == 0
    assert len(set(log.read_text().splitlines())) == 2000


def test_a_file_is_replaced_while_a_reader_has_it_open(tmp_path):
    path = tmp_path / "note"
    path.write_text("old")
    with path.open() as reader:
        threading.Timer(0.1, reader.close).start()
        files.write_atomic(path, "new")
    assert path.read_text() == "new"


def test_without_proc_a_server_follows_its_own_host(project, monkeypatch):
    monkeypatch.setattr(processes, "HAS_PROC", False)
    monkeypatch.setattr(processes, "above", processes.above.__wrapped__)
    monkeypatch.setattr(processes, "host", os.getppid)  # The tests may have only shells above them.
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "before")
    repo = project.ws.repo
    conversation.fired(repo, "claude", "before", "start")
    conversation.fired(repo, "claude", "cleared", "start")
    monkeypatch.setattr(processes, "host", lambda: os.getpid())
    conversation.fired(repo, "claude", "another agent's", "prompt")
    assert conversation.current(repo, agent=True) == "cleared"


def test_forgetting_fails_while_text_remains_and_can_be_run_again(project, monkeypatch):
    def unlink(path, *, dir_fd=None, real=os.unlink):
        if str(path).endswith(".store"):
            raise PermissionError(13, "in use", path)
        real(path, dir_fd=dir_fd)

    load(project, fix("gone", "walrus") + fix())
    with monkeypatch.context() as held, pytest.raises(BusyError, match=r"text remains in .*\.store"):
        held.setattr(os, "unlink", unlink)
        project.ws.session_forget(["gone"])
    assert project.ws.session_forget(["gone"])["forgotten"] == ["gone"]
    assert "walrus" not in everything(project)
    assert len(project.ws.session_list()) == 1


@pytest.mark.skipif(not processes.HAS_PROC, reason="needs /proc")
def test_psutil_sees_the_same_host_as_proc(monkeypatch):
    wanted = processes.host()
    monkeypatch.setattr(processes, "HAS_PROC", False)
    monkeypatch.setattr(processes, "above", processes.above.__wrapped__)
    assert processes.host() == wanted


@pytest.mark.skipif(not shutil.which("pwsh"), reason="pwsh is not installed")
def test_powershell_runs_every_hook_line_and_meets_no_operator_that_version_5_lacks(project, tmp_path):
    lines = []
    for host in hosts.every():
        for entry in (entry for entry in host.entries() if entry.keys[0] == "hooks"):
            handler = entry.value[0].get("hooks", entry.value)[0]
            line = next(handler[key] for key in ("powershell", "commandWindows", "command") if key in handler)
            assert not set("&|>$`") & set("".join(line.split('"')[::2]))
            lines.append(line.removesuffix("; exit 0"))
    (tmp_path / "basecoat").write_text("#!/bin/sh\necho $1\n")
    (tmp_path / "basecoat").chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    done = subprocess.run(["pwsh", "-c", "\n".join(lines)], env=env, cwd=project.root, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["hook"] * len(lines), "")
