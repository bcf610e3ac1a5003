"""What VS Code and Cursor do differently, and failures that have no exit code."""

import json

import pytest

from basecoat import hosts
from basecoat.hooks.payload import Call
from tests.hooks.hosts import TRACEBACK, Session


def turns(project):
    return [tuple(row.values()) for row in project.json("session", "sql", "SELECT role, text FROM turns ORDER BY n")]


def test_cursors_replies_are_recorded_and_our_own_results_are_not(project):
    session = Session(project, "cursor")
    session.prompt("Why is it slow?")
    session.send("afterAgentResponse", text="I will look.")
    session.tool("MCP:memory_search", {"query": "slow"}, "The cache is cold.")
    session.send("afterAgentResponse", text="An index is missing.")
    said = [text for _, text in turns(project) if text]
    assert said == ["Why is it slow?", "I will look.", "An index is missing."]


@pytest.mark.parametrize(("cwd", "wanted"), [("", "ours"), ("ours/src", "ours/src"), ("other/src", "")])
def test_in_a_workspace_of_several_projects_a_hook_serves_its_own(tmp_path, monkeypatch, cwd, wanted):
    (tmp_path / "ours").mkdir()
    monkeypatch.chdir(tmp_path / "ours")
    payload = {"conversation_id": "s", "workspace_roots": [str(tmp_path / "other"), str(tmp_path / "ours")]}
    call = Call(hosts.get("cursor"), payload | {"cwd": cwd and str(tmp_path / cwd)}, "postToolUse")
    assert (call.kind, call.cwd) == (("tool", str(tmp_path / wanted)) if wanted else ("", ""))


def test_cursors_windows_path_loses_its_first_slash():
    assert Call(hosts.get("cursor"), {"workspace_roots": ["/c:/src/app"]}).cwd == "c:/src/app"


@pytest.mark.parametrize("job", ["install", "uninstall"])
def test_the_server_leaves_vscodes_own_file(project, job):
    old = {"type": "stdio", "command": "basecoat", "args": ["mcp", "--repo", "${workspaceFolder}"]}
    project.write(".vscode/mcp.json", json.dumps({"servers": {"theirs": {}, "basecoat": old}}))
    assert ".vscode/mcp.json" in project.json(job, "vscode")[0]["files"]
    assert json.loads(project.read(".vscode/mcp.json")) == {"servers": {"theirs": {}}}
    assert (project.root / ".mcp.json").exists() == (job == "install")


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("tests/test_errors.py ..  [100%]\n2 passed in 0.1s", False),
        ("  ok handles an exception\nTests: 5 passed, 5 total", False),
        ("1 xfailed in 0.1s", False),
        (" M src/errors.ts\n M exceptions.py\n M lib\\error\\a.cs", False),
        ("ok  example.com/app/errors 0.01s", False),
        ("cc -Werror -c on_error", False),
        ("test result: ok. 2 passed; 0 failed", False),
        ("FAILED tests/test_errors.py::test_a\n1 failed, 2 passed", True),
        ("2 passing\n1 failing\nAssertionError: no", True),
        ("2 passed\nsrc/a.py:3: error: wrong type", True),
        ("src/a.c:3:1:error: expected a name", True),
        ("java.lang.NullPointerException", True),
        ("sh: ./run.sh: Permission denied", True),
        (TRACEBACK, True),
    ],
)
def test_without_an_exit_code_only_the_words_of_a_failure_count(output, failed):
    payload = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": output}
    assert Call(hosts.get("codex"), payload, "PostToolUse").failed() is failed


def test_gemini_is_never_left_to_show_standard_error(project):
    done = project.run("hook", "gemini", stdin="not json")
    assert done.stdout == "{}"
