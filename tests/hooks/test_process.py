"""The hook as a process: it exits 0 with valid output or none, waits for nothing, and loads nothing heavy."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from basecoat import files, state
from basecoat.delivery import message
from basecoat.search.index import Index
from basecoat.sessions import journal
from tests.hooks.hosts import TRACEBACK, Session, memory, rule
from tests.support import Project

HEAVY = "typer click rich yaml jinja2 duckdb numpy filelock subprocess dataclasses logging hashlib mcp tempfile shutil"
ASKING = "Is money kept in integer cents?"


@pytest.fixture
def stocked(project):
    project.write("app.py", "CENTS = 100\n")
    project.write(".basecoat/config.yaml", "pulse.turns: 5\n")
    project.ws.remember("Money is kept in integer cents.", cite=["app.py:1"])
    memory(project, "style:time", "Times are in UTC.", tier="L2")
    rule(project, "python", "*.py", "Annotate every function.")
    project.ws.context()
    return project


def hook(project, event, session="session-1", route="claude", env=None, **fields):
    payload = Session(project, "claude", session).payload(event, **fields)
    printed = project.run("hook", route, stdin=payload, env=env).stdout
    return json.loads(printed).get("hookSpecificOutput", {}).get("additionalContext", "") if printed else ""


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        ([], ""),
        (["nobody"], '{"hook_event_name": "SessionStart", "session_id": "s"}'),
        (["claude", "--what", "ever"], "not json"),
        (["claude"], "[]"),
        (["claude"], "[" * 100_000),
        (["claude"], '{"hook_event_name": "Future", "session_id": "s"}'),
        (["copilot", "postToolUse"], '{"sessionId": "../../s", "toolName": 3, "toolArgs": [null], "cwd": {}}'),
        (["codex"], '{"hook_event_name": "UserPromptSubmit", "session_id": "\\ud800", "prompt": "\\ud800\\u0000"}'),
    ],
    ids=range(8),
)
def test_garbage_gets_no_answer(project, args, stdin):
    assert project.run("hook", *args, stdin=stdin).stdout == ""


def test_outside_a_repository_it_is_silent(tmp_path):
    folder = Project(tmp_path)
    done = folder.run("hook", "claude", stdin=Session(folder, "claude").payload("SessionStart"))
    assert (done.stdout, done.stderr, os.listdir(tmp_path)) == ("", "", [])


def test_broken_settings_record_nothing(stocked):
    stocked.write(".basecoat/config.yaml", "privacy: [")
    assert "three depths" in hook(stocked, "SessionStart")
    hook(stocked, "UserPromptSubmit", prompt=ASKING)
    assert journal.backlog(stocked.ws.repo) == 0


@pytest.mark.parametrize("pattern", ["meta.json", "*.store", "*.idx", "*"])
def test_a_damaged_index_mends(stocked, pattern):
    for path in stocked.ws.repo.state.glob(f"files-*/{pattern}"):
        path.write_bytes(b"damaged")
    assert "integer cents" in hook(stocked, "UserPromptSubmit", prompt=ASKING)


def test_held_locks_are_not_waited_for(stocked):
    ws = stocked.ws
    memory(stocked, "style:new", "A new fact.", tier="L2")
    with ws.repo.writing(), files.lock(ws.files.folder.with_suffix(".lock")):
        assert "UTC" in (text := hook(stocked, "SessionStart"))
        assert "new fact" not in text
        assert "integer cents" in hook(stocked, "UserPromptSubmit", prompt=ASKING)


@pytest.mark.parametrize("begun", [False, True])
def test_while_another_process_builds_the_first_index_memory_still_arrives(project, begun):
    memory(project, "style:money", "Money is kept in integer cents.")
    ws = project.ws
    state.VERSION.prepare(ws.repo)
    if begun:
        Index(ws.files.folder, create=True)
    with files.lock(ws.files.folder.with_suffix(".lock")):
        assert "integer cents" in hook(project, "UserPromptSubmit", prompt=ASKING)


def test_a_slow_first_index_is_left_to_upkeep_and_the_opening_follows(project, claude, monkeypatch):
    for number in range(3):
        memory(project, f"style:time-{number}", f"Clock {number} is in UTC.", tier="L2")
    monkeypatch.setattr("basecoat.hooks.giving.INDEX_SECONDS", 0)
    assert claude.start() == message.policy()
    project.ws.maintain(rebuild=True)
    assert "UTC" in (text := claude.prompt("ok"))
    assert "three depths" not in text


@pytest.mark.skipif(os.name == "nt", reason="uses a POSIX resource limit")
def test_on_a_disk_that_takes_no_more_memory_still_arrives(stocked):
    import resource

    def run(event, **fields):
        return subprocess.run(
            [sys.executable, "-B", "-m", "basecoat", "hook", "claude"],
            input=Session(stocked, "claude").payload(event, **fields),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    assert "UTC" in str(json.loads(run("SessionStart")))
    assert "integer cents" in str(json.loads(run("UserPromptSubmit", prompt=ASKING)))
    assert run("PostToolUse", tool_name="Read", tool_input={"file_path": "app.py"}) == ""


def test_hooks_that_run_at_once_give_a_rule_once(stocked):
    def read(number):
        arguments = {"file_path": f"f{number // 2}.py"}
        return hook(
            stocked, "PostToolUse", route=("claude", "codex")[number % 2], tool_name="Read", tool_input=arguments
        )

    with ThreadPoolExecutor(8) as pool:
        assert "".join(pool.map(read, range(8))).count("Annotate every function.") == 1
    assert journal.backlog(stocked.ws.repo) == 4


@pytest.mark.parametrize(
    ("event", "fields", "expected"),
    [
        ("SessionStart", {}, "UTC"),
        ("UserPromptSubmit", {"prompt": ASKING}, "cents"),
        ("PostToolUse", {"tool_name": "Edit", "tool_input": {"file_path": "app.py"}}, "Annotate"),
        (
            "PostToolUseFailure",
            {"tool_name": "Bash", "tool_input": {"command": "python app.py"}, "error": TRACEBACK},
            "",
        ),
    ],
)
def test_heavy_modules_stay_unloaded(stocked, event, fields, expected):
    payload = Session(stocked, "claude").payload(event, **fields)
    done = stocked.run("hook", "claude", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert expected in done.stdout
    assert "tantivy" in loaded
    assert not loaded & set(HEAVY.split())


def test_the_end_of_a_turn_starts_upkeep_that_finishes_by_itself(stocked):
    hook(stocked, "UserPromptSubmit", prompt="Why is the zeppelin exporter flaky?")
    hook(stocked, "Stop", env={"BASECOAT_BACKGROUND": "true"}, last_assistant_message="It raced.")
    repo, deadline = stocked.ws.repo, time.monotonic() + 120
    while journal.backlog(repo) and time.monotonic() < deadline:
        time.sleep(0.05)
    with files.lock(repo.state / "maintain.lock", wait=120):
        assert stocked.ws.lookup("zeppelin exporter")["hits"]


def test_upkeep_runs_one_at_a_time(project):
    with state.MAINTAIN_WANTED.locked(project.ws.repo):
        assert project.json("maintain")["ran"] is False


def test_upkeep_moves_personal_memories_and_no_others(project):
    mine = project.ws.remember("Answer in short sentences.", scope="personal")["id"]
    ours = project.ws.remember("Money is kept in integer cents.")["id"]
    project.commit()
    for id in [mine, ours] * 3:
        project.ws.feedback(id, helpful=True)
    project.ws.maintain()
    assert [project.ws.show(id)["tier"] for id in (mine, ours)] == ["L2", "L4"]
    assert project.git("status", "--porcelain") == ""
