"""The pre-tool hook, through each host's payloads."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat import Workspace, hosts, state
from basecoat.delivery import reminders
from basecoat.repo import Repo
from tests.hooks.hosts import Session, memory

HOSTS = ("claude", "copilot", "vscode", "codex", "gemini", "cursor")
BEFORE = {"copilot": "preToolUse", "cursor": "preToolUse", "gemini": "BeforeTool"}
SHELL = {"copilot": "bash", "vscode": "run_in_terminal", "gemini": "run_shell_command", "cursor": "Shell"}
UV = "Use uv, never pip."


def ask(session, tool, arguments):
    """The reason for which the host would deny a call, or nothing."""
    names = ("toolName", "toolArgs") if session.host == "copilot" else ("tool_name", "tool_input")
    session.send(BEFORE.get(session.host, "PreToolUse"), **dict(zip(names, (tool, arguments), strict=True)))
    if not session.reply:
        return ""
    keys = {"gemini": ("decision", "reason"), "cursor": ("permission", "agent_message")}
    verdict, reason = keys.get(session.host, ("permissionDecision", "permissionDecisionReason"))
    answer = session.reply["hookSpecificOutput"] if session.host in ("claude", "codex", "vscode") else session.reply
    assert answer[verdict] == "deny"
    return answer[reason]


def shell(session, line):
    return ask(session, SHELL.get(session.host, "Bash"), {"command": line})


def edit(session, path, old, new):
    file = str(session.project.root / path)
    return ask(session, *{
        "copilot": ("edit", {"path": file, "old_str": old, "new_str": new}),
        "vscode": ("replace_string_in_file", {"filePath": file, "oldString": old, "newString": new}),
        "codex": ("apply_patch", {"command": f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n"}),
        "gemini": ("replace", {"file_path": file, "old_string": old, "new_string": new}),
        "cursor": ("Write", {"file_path": file, "content": new}),
    }.get(session.host, ("Edit", {"file_path": file, "old_string": old, "new_string": new})))  # fmt: skip


def no_pip(project, **header):
    guard = {"forbid-command": "pip install", "block": header.pop("block", False)}
    memory(project, "py:uv", UV, guards=[guard], **header)


@pytest.mark.parametrize("host", HOSTS)
def test_a_reminder_stops_a_call_once_and_gives_the_rule(project, host):
    no_pip(project)
    memory(project, "py:log", "Log, never print.", applyTo="**/*.py", guards=[{"forbid-text": r"print\("}])
    session = Session(project, host)
    assert not shell(session, "echo 'pip install x'")
    assert UV in shell(session, "pip install x")
    assert UV in shell(session, "sudo pip install x")
    assert not shell(session, "pip install x")
    assert not edit(session, "a.md", "x", "print(1)")
    assert "Log, never print." in edit(session, "a.py", "x", "print(1)")
    assert not edit(session, "a.py", "x", "print(1)")


def test_a_rule_that_two_memories_hold_is_given_once(project, claude):
    no_pip(project)
    memory(project, "copy:uv", UV, guards=[{"forbid-command": "pip install"}])
    memory(project, "py:lock", "Keep the lock file true.", guards=[{"forbid-command": "pip install"}])
    reason = shell(claude, "pip install x")
    assert reason.count(UV) == 1 and "Keep the lock file true." in reason
    assert not shell(claude, "pip install x")


def test_a_block_always_stops_and_a_dispute_lifts_only_reminders(project, claude):
    no_pip(project, block=True, disputed="no")
    memory(project, "js:pnpm", "Use pnpm.", disputed="wrong", guards=[{"forbid-command": "npm install"}])
    assert all("always refused" in shell(claude, "pip install x") for _ in range(3))
    assert not shell(claude, "npm install")


def test_each_conversation_and_subagent_is_reminded_and_again_after_an_hour(project, claude, monkeypatch):
    no_pip(project)
    assert shell(claude, "pip install x")
    assert shell(Session(project, "claude", id="other"), "pip install x")
    assert shell(Session(project, "claude", agent_id="sub"), "pip install x")
    later = time.time() + reminders.STANDS_SECONDS + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert shell(claude, "pip install x")


@pytest.mark.parametrize(("first", "second"), [("ab", "ab"), ("ab", "ba"), ("a", "ab")])
def test_one_call_by_two_routes_gets_one_verdict_and_counts_once(project, first, second):
    no_pip(project)
    routes = {"a": Session(project, "copilot"), "b": Session(project, "copilot", route="claude")}
    assert all(shell(routes[name], "pip install x") for name in first)
    assert not any(shell(routes[name], "pip install x") for name in second)
    (row,) = Workspace(project.root).guard()["guards"]
    assert (row["fired"], row["repeated"]) == (1, 1)


def test_a_protected_file_stays_open_once_the_agent_has_insisted(project, claude):
    memory(project, "build:dist", "dist is generated.", guards=[{"forbid-edit": "dist/**"}])
    assert shell(claude, "echo x > dist/b.js")
    assert edit(claude, "dist/a.js", "a", "b")
    assert edit(claude, "dist/a.js", "a", "c")
    assert not edit(claude, "dist/a.js", "a", "c")
    assert not edit(claude, "dist/a.js", "c", "d")
    assert edit(claude, "dist/b.js", "c", "d")
    assert not ask(claude, "Read", {"file_path": str(project.root / "dist/c.js")})


def test_an_edit_is_read_within_its_file_and_old_lines_do_not_count(project, claude):
    memory(project, "py:json", "Use orjson.", guards=[{"forbid-text": "^import json$"}])
    file = str(project.write("a.py", "import os\r\nx = 1\r\n"))
    assert edit(claude, "a.py", "os", "json")
    assert ask(claude, "MultiEdit", {"file_path": file, "edits": [{"old_string": "t os", "new_string": "t json"}]})
    project.write("a.py", "import json\n")
    assert not ask(claude, "Write", {"file_path": file, "content": "import json\nx = 2\n"})


def test_a_guard_takes_effect_as_soon_as_its_file_changes(project, claude):
    assert not shell(claude, "pip install a")
    memory(project, "py:uv", UV)
    assert not shell(claude, "pip install b")
    no_pip(project)
    assert shell(claude, "pip install c")
    no_pip(project, until="2001-01-01")
    assert not shell(claude, "pip install d")
    no_pip(project)
    memory(project, "py:pip", "pip is fine.", supersedes=["py:uv"])
    assert not shell(claude, "pip install e")
    (project.root / ".basecoat/memories/py/pip.md").unlink()
    assert shell(claude, "pip install f")
    state.GUARD_TABLE.path(Repo(project.root)).write_bytes(b"damaged")
    assert shell(claude, "pip install g")


def test_personal_and_org_memories_guard_too(project, claude):
    assert not shell(claude, "pip install x; npm i")
    Workspace(project.root).remember(UV, scope="personal", guards=[{"forbid-command": "pip install"}])
    assert UV in shell(claude, "pip install x")
    header = "---\nsubject: js:pnpm\nguards:\n  - forbid-command: npm install\n---\n"
    project.write("basecoat-memory/memories/js/pnpm.md", header + "Use pnpm.\n")
    assert "org/js:pnpm" in shell(claude, "npm i")


@pytest.mark.parametrize("host", ["claude", "copilot", "gemini"])
def test_a_commit_needs_the_required_command_to_have_passed_since_the_last_edit(project, host):
    memory(
        project, "ci:lint", "Lint first.", applyTo="**/*.py", guards=[{"require-command": "make lint", "block": True}]
    )
    project.write("Makefile", "all: lint\nlint:\n\ttrue\n")
    file = project.write("a.py", "x = 1\n")
    session, commit = Session(project, host), "git commit -am x"
    assert "`make lint` has not passed" in shell(session, commit)
    assert not shell(session, f"make lint && {commit}")
    session.fail("make lint", "no")
    session.tool("Bash", {"command": "make lint | tail"})
    assert shell(session, commit)
    session.tool("Bash", {"command": "make all > log.txt"})
    session.tool("Write", {"file_path": str(project.write("notes.md", "x"))})
    assert not shell(session, commit)
    session.tool("Edit", {"file_path": str(file)})
    assert shell(session, commit)
    session.tool("Bash", {"command": "sed -i s/1/2/ a.py && make lint"})
    assert not shell(session, commit)
    os.utime(file, (time.time() + 5, time.time() + 5))
    assert shell(session, commit)


def test_a_reminder_that_cannot_be_noted_lets_the_call_through(project, claude):
    no_pip(project)
    state.STOPS.prepare(Repo(project.root), state.key(claude.id)).mkdir()
    assert not shell(claude, "pip install x")


def test_a_long_rule_is_summed_up_within_the_hosts_cap(project, claude):
    memory(project, "py:uv", f"{UV}\n\n" + "Word. " * 3000, guards=[{"forbid-command": "pip install"}])
    reason = shell(claude, "pip install x")
    assert len(reason) < 1000
    assert "basecoat show py:uv" in reason


def test_with_nothing_to_stop_neither_the_index_nor_a_parser_is_loaded(project, claude):
    no_pip(project)
    assert not shell(claude, "ls")
    payload = claude.payload("PreToolUse", tool_name="Bash", tool_input={"command": "ls -l"})
    argv = [sys.executable, "-X", "importtime", "-m", "basecoat", "hook", "claude"]
    done = subprocess.run(argv, input=payload, capture_output=True, text=True)
    assert "basecoat.hooks.pre_tool" in done.stderr
    assert not [name for name in ("tantivy", "tree_sitter", "re2", "yaml", "platformdirs") if name in done.stderr]


NAMES = st.sampled_from(["command", "cmd", "file_path", "old_string", "new_string", "content", "edits", "cwd", "x"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=9) | st.sampled_from(["pip install \0", "dist/a", "..", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=6,
)


def test_arguments_of_any_shape_get_an_answer(project, claude):
    guards = [{"forbid-command": "pip install"}, {"forbid-edit": "dist/**"}, {"forbid-text": "a"}]
    memory(project, "a:rule", "A rule.", guards=guards)

    @settings(max_examples=300, derandomize=True, deadline=None)
    @given(st.sampled_from(["Bash", "Edit", "apply_patch"]), st.dictionaries(NAMES, VALUES) | VALUES)
    def check(tool, arguments):
        reason = ask(claude, tool, arguments)
        assert not reason or "A rule." in reason

    check()


def pre_tool_lines(keys):
    for host in HOSTS:
        for entry in hosts.get(host).entries():
            if hosts.get(host).events.get(entry.keys[1]) == "pre-tool":
                handler = entry.value[0].get("hooks", entry.value)[0]
                yield handler[next(key for key in keys if key in handler)]


@pytest.mark.parametrize("program", ["", "kill -9 $$", "exit 2", "cat"])
@pytest.mark.parametrize("name", ["sh", "pwsh"])
def test_the_installed_lines_succeed_whatever_becomes_of_basecoat(project, tmp_path, name, program):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    folder = tmp_path / "bin"
    folder.mkdir()
    if program:
        (folder / "basecoat").write_text(f"#!/bin/sh\n{program}\n")
        (folder / "basecoat").chmod(0o755)
    keys = ["bash", "command"] if name == "sh" else ["powershell", "commandWindows", "command"]
    env = os.environ | {"PATH": f"{folder}:/usr/bin:/bin", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    for line in pre_tool_lines(keys):
        argv = [shutil.which(name), "-c", line]
        done = subprocess.run(argv, input="{}", env=env, cwd=project.root, capture_output=True, text=True)
        assert (done.returncode, done.stdout.strip()) == (0, "{}" if program == "cat" else ""), done.stderr


def test_doctor_tells_an_install_without_the_pre_tool_hook_to_install_again(project):
    ws = Workspace(project.root)
    ws.install(["claude"])
    settings = json.loads(project.read(".claude/settings.json"))
    del settings["hooks"]["PreToolUse"]
    project.write(".claude/settings.json", json.dumps(settings))
    assert any(
        "PreToolUse" in str(check) and "basecoat install claude" in str(check) for check in ws.doctor()["checks"]
    )
    ws.install(["claude"])
    assert "PreToolUse" in project.read(".claude/settings.json")
