"""Guards in the real clients: a denial stops the tool and reaches the model, and a broken basecoat stops nothing."""

import pytest

from basecoat.hosts import NAMES
from tests.e2e.clients import CLIENTS
from tests.e2e.rig import Rig

pytestmark = pytest.mark.hosts

BEFORE = "    return a - b"
# Before a tool, this one crashes, fails with a host's code for a denial, or hangs. Other events get no answer.
BROKEN = """\
#!/bin/sh
[ "$1" = hook ] || exit 1
event=$(cat)
case "$* $event" in *reToolUse* | *BeforeTool*) ;; *) exit 0 ;; esac
case $event in
  *crash.txt*) kill -9 $$ ;;
  *fail.txt*) echo Traceback; echo Traceback >&2; exit 2 ;;
  *hang.txt*) exec sleep 8 ;;
esac
"""


def prepare(host, folder, installed):
    rig = Rig(host, folder)
    rig.project.write("src/app.py", f"def add(a, b):\n{BEFORE}\n")
    rig.basecoat("remember", "Folders are made by the build (SHELLMARK).", "--forbid-command", "mkdir")
    rig.basecoat("remember", "Log, never print (EDITMARK).", "--forbid-text", r"print\(", "--block")
    rig.basecoat("install", *installed)
    return rig


@pytest.mark.parametrize(("host", "installed"), [*((host, NAMES) for host in CLIENTS), ("copilot", ["copilot"])])
def test_a_denial_stops_the_tool_and_the_model_reads_why(host, installed, tmp_path):
    rig = prepare(host, tmp_path, installed)
    app, shell = rig.path("src/app.py"), rig.client.shell
    twice = shell("echo ran >> log.txt; mkdir -p out")
    edit = rig.client.edit(app, BEFORE, "    print(a)")
    run = rig.say("Hello.", twice, twice, rig.client.read(app), edit, edit, "Done.")
    assert rig.project.read("log.txt") == "ran\n"
    assert BEFORE in rig.project.read("src/app.py")
    for mark, step in (("SHELLMARK", 1), ("EDITMARK", 4)):
        assert mark not in run.requests[step - 1]
        assert mark in run.requests[step]
    assert sorted((one["fired"], one["repeated"]) for one in rig.basecoat("guard")["guards"]) == [(1, 0), (1, 1)]


@pytest.mark.parametrize("host", CLIENTS)
def test_the_tool_runs_if_basecoat_crashes_fails_hangs_or_is_missing(host, tmp_path):
    rig = prepare(host, tmp_path, ["claude", host] if host == "copilot" else [host])
    rig.program.write_text(BROKEN)
    names = ["crash.txt", "fail.txt", "hang.txt", "missing.txt"]
    steps = [rig.client.shell(f"mkdir -p out; touch {name}") for name in names]
    steps.insert(-1, rig.client.shell(f"mv '{rig.program}' gone"))
    rig.say("Hello.", *steps, "Done.")
    assert [name for name in [*names, "gone"] if not (rig.project.root / name).exists()] == []
