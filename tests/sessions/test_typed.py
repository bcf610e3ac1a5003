"""What a person typed is kept as theirs, and nothing else is."""

import json
import shutil
from itertools import count

import duckdb
import pytest
import zstandard

from basecoat import state
from basecoat.hosts import prompts
from basecoat.sessions import discovery
from tests.sessions.support import column, exported, indexed, jsonl, load, store_file
from tests.support import Project

RULE = "Use pnpm here, never npm."
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
NOTIFICATION = "<task-notification><task-id>t1</task-id></task-notification>"
PLAN = "Implement the following plan:\n\n# Plan: retry uploads with exponential backoff"
_numbers = count(1)


def stamp():
    at = next(_numbers)
    return f"2026-03-04T{10 + at // 3600}:{at // 60 % 60:02}:{at % 60:02}Z"


def record(kind, content=None, **more):
    base = {"type": kind, "sessionId": "s1", "uuid": f"u{next(_numbers)}", "timestamp": stamp(), "cwd": "/w"} | more
    return base if content is None else base | {"message": {"role": kind, "content": content}}


def queue(operation, text=None):
    return record("queue-operation", operation=operation) | ({"content": text} if text else {})


def attached(text, mode="prompt"):
    return record("attachment", attachment={"type": "queued_command", "commandMode": mode, "prompt": text})


def call(name, arguments, output="", error=False, **more):
    id = f"t{next(_numbers)}"
    return [
        record("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}]),
        record("user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": error}], **more),
    ]


def task(prompt="Fix the cart's total"):
    return [record("user", prompt), *call("Edit", {"file_path": "/w/cart.ts"})]


def rollout(*payloads, **meta):
    records = [("session_meta", {"id": "c1", "cwd": "/w"} | meta), *payloads]
    return [{"timestamp": stamp(), "type": family, "payload": payload} for family, payload in records]


def said(project):
    return column(project, "SELECT text FROM turns WHERE role = 'user' ORDER BY time, n")


ANSWERS = {
    "questions": [{"question": "Which?", "options": [{"label": "npm"}]}, {"question": "How?", "options": []}],
    "answers": {"Which?": "npm", "How?": RULE},
}
WHILE_WORKING = {
    "attached": lambda: [attached(NOTIFICATION, "task-notification"), attached(RULE)],
    "removed": lambda: [queue("enqueue", '{"task_id":"a"}'), queue("enqueue", RULE), queue("remove"), queue("remove")],
    "both": lambda: [queue("enqueue", RULE), queue("remove", RULE), attached(RULE)],
    "edited": lambda: [queue("enqueue", "Use"), queue("popAll", "Use"), queue("enqueue", RULE), queue("remove")],
    "refusing": lambda: call("Bash", {"command": "npm i"}, f"{REFUSAL} To proceed, the user said:\n{RULE}", True),
    "answering": lambda: call("AskUserQuestion", {}, "User has answered your questions", toolUseResult=ANSWERS),
}


@pytest.mark.parametrize("how", WHILE_WORKING)
def test_words_typed_while_the_agent_works_are_kept_once_in_the_same_task(project, how):
    load(project, [*task(), *WHILE_WORKING[how](), record("assistant", "Done.")])
    assert said(project) == ["Fix the cart's total", RULE]
    assert column(project, "SELECT text FROM turns WHERE mark = 'steering'") == [RULE]
    assert column(project, "SELECT count(*) FROM units") == [1]


def test_a_prompt_that_a_compaction_swallowed_is_kept(project):
    summary = record("user", "This session is being continued", isCompactSummary=True)
    reply = record("assistant", [{"type": "text", "text": "Done."}])
    wrapped = "<system_instruction>a</system_instruction>\nFix the cart's total"
    synthetic = record("assistant", message={"model": "<synthetic>", "content": "No response requested."})
    first = [queue("enqueue", wrapped), queue("dequeue"), synthetic, *task(wrapped)]
    load(project, [*first, queue("enqueue", RULE), queue("dequeue"), summary, reply])
    assert sorted(said(project)) == ["Fix the cart's total", RULE]


def test_a_queued_message_that_becomes_a_prompt_is_kept_once(project):
    queued = [queue("enqueue", NOTIFICATION), queue("enqueue", RULE), queue("dequeue")]
    load(project, [*task(), *queued, record("user", RULE), queue("remove")])
    assert said(project) == ["Fix the cart's total", RULE]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (
            "<command-message>x</command-message>\n<command-name>/x</command-name>\n<command-args>a</command-args>",
            "/x a",
        ),
        ("<command-message>commit</command-message>\n<command-name>/commit</command-name>", "/commit"),
        ("<command-name>/model</command-name>\n<command-args>opus</command-args>", ""),
        ('<skill name="review" location="/a">\nAlways do this.\n</skill>\n\nthe parser', "/skill:review the parser"),
        ("# Context from my IDE setup:\n\n## My request for Codex:\nFix it\n", "Fix it"),
        (NOTIFICATION, ""),
        ("The user wants to clarify these questions.\nQuestions asked:", ""),
        ("Unknown skill: reveiw", ""),
        ("<system_instruction>a</system_instruction>\n<system-instruction>b</system-instruction>\n\nFix it", "Fix it"),
        ("<ide_opened_file>a.py</ide_opened_file>\nFix it", "Fix it"),
        ("<system_instruction> is a tag of theirs", "<system_instruction> is a tag of theirs"),
        (
            'Shorten [@a.md](file:///a.md)\n<context ref="file:///a.md">\nText\n</context>',
            "Shorten [@a.md](file:///a.md)",
        ),
        (f"What is a {NOTIFICATION}?", f"What is a {NOTIFICATION}?"),
    ],
)
def test_only_the_typed_part_of_a_prompt_is_kept(prompt, expected):
    assert prompts.typed(prompt) == expected


def test_a_plan_is_the_agents_and_still_gives_its_task_a_goal(project):
    load(project, task(PLAN))
    assert said(project) == []
    assert column(project, "SELECT task FROM units") == ["Plan: retry uploads with exponential backoff"]


def test_a_hook_takes_neither_a_notification_nor_a_plan_for_the_user(world):
    for text in (NOTIFICATION, PLAN, RULE):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": "new", "cwd": str(world.root), "prompt": text}
        world.ok("hook", "claude", stdin=json.dumps(payload))
    rows = world.ok("session", "sql", "SELECT role, text FROM turns WHERE session = 'new' ORDER BY n", "--json").json
    assert rows == [{"role": "assistant", "text": PLAN}, {"role": "user", "text": RULE}]


def test_a_call_that_did_not_run_to_its_end_is_marked_and_did_not_fail(project):
    records = [
        *task(),
        *call("Edit", {"file_path": "/w/other.ts"}, REFUSAL, True),
        *call("Bash", {"command": "pytest"}, "<tool_use_error>Sibling tool call errored</tool_use_error>", True),
        *call("Bash", {"command": "pytest"}, "Command running in background with ID: b1"),
        record("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
    ]
    load(project, records)
    rows = project.ws.session_sql("SELECT mark, ok FROM turns WHERE changed = [] AND role != 'user' ORDER BY time")
    assert [tuple(row.values()) for row in rows] == [
        (one, None) for one in ("refused", "cancelled", None, "interrupted")
    ]
    assert project.ws.session_sql("SELECT outcome, changed FROM units") == [
        {"outcome": "unverified", "changed": ["cart.ts"]}
    ]


def test_codex_gives_the_end_of_a_long_command_and_nothing_of_its_reviewer(project):
    started = {"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": '{"cmd": "pytest"}'}
    ended = {"type": "exec_command_end", "call_id": "c", "command": ["sh", "-c", "pytest"], "exit_code": 1}
    records = rollout(
        ("response_item", {"type": "agent_message", "author": "/root", "content": []}),
        ("response_item", started),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": "Process running with ID 1"}),
        ("event_msg", ended),
    )
    assert load(project, records)["malformed"] == 0
    verdict = ("event_msg", {"type": "agent_message", "message": '{"risk_level":"low"}'})
    load(project, rollout(verdict, source={"subagent": {"other": "guardian"}}), "reviewer.jsonl")
    assert project.ws.session_sql("SELECT command, ok FROM turns") == [{"command": "pytest", "ok": False}]


def test_a_compressed_rollout_is_found_and_a_broken_one_is_named(project, home):
    text = jsonl(rollout(("event_msg", {"type": "user_message", "message": RULE}), cwd=str(project.root)))
    project.write(home / ".codex/sessions/rollout-1.jsonl.zst", zstandard.compress(text.encode()))
    assert project.ws.session_import()["events"] == 1
    assert said(project) == [RULE]
    project.write(home / ".codex/sessions/rollout-2.jsonl.zst", b"not compressed")
    for paths in ([], [home / ".codex"]):
        result = project.ws.session_import(paths)
        assert result["unchanged"] == 1
        assert [problem["message"][:22] for problem in result["skipped"]] == ["cannot be decompressed"]


def test_a_removed_worktrees_sessions_are_found_and_a_doubtful_folder_is_named(project, home, tmp_path):
    project.commit()
    project.git("worktree", "add", "-q", "-b", "retries", tmp_path / "side")
    project.git("worktree", "remove", tmp_path / "side")
    places = {
        "ours": (tmp_path / "side", "retries"),
        "doubtful": (tmp_path / "old", "main"),
        "far": ("/gone/x", "main"),
    }
    for name, (folder, branch) in places.items():
        one = record("user", name, cwd=str(folder), gitBranch=branch, sessionId=name)
        project.write(home / f".claude/projects/p/{name}.jsonl", jsonl([one]))
    result = project.ws.session_import()
    assert said(project) == ["ours"]
    assert [problem["path"] for problem in result["skipped"]] == [str(home / ".claude/projects/p/doubtful.jsonl")]


def test_an_indented_gemini_session_is_read_whatever_its_name(project):
    messages = [{"id": "1", "timestamp": stamp(), "type": "user", "content": RULE}]
    document = json.dumps({"sessionId": "g", "projectHash": "0", "messages": messages}, indent=2)
    project.ws.session_import([project.write("../full.jsonl", document)])
    assert said(project) == [RULE]


def test_importing_again_mends_what_the_first_version_stored(project, tmp_path):
    records = [*task(PLAN), *WHILE_WORKING["refusing"](), record("assistant", "Using pnpm.")]
    fresh = Project.create(tmp_path / "fresh")
    load(fresh, records)
    shutil.copytree(fresh.ws.repo.state, project.ws.repo.state, dirs_exist_ok=True)
    with duckdb.connect(store_file(project)) as db:
        db.execute("DELETE FROM turns WHERE mark = 'steering'; UPDATE turns SET role = 'user' WHERE mark = 'plan'")
        db.execute("UPDATE turns SET ok = false, text = ? WHERE mark = 'refused'", [REFUSAL])
        db.execute("ALTER TABLE turns DROP mark; ALTER TABLE sessions DROP outdated")
        db.execute("DELETE FROM migrations WHERE version > 1; DELETE FROM counters WHERE name = 'mendable'")
    cursors = state.CURSORS.read(project.ws.repo)
    state.CURSORS.write(project.ws.repo, {key: cursor[:4] for key, cursor in cursors.items()})
    assert project.ws.session_import([tmp_path / "events.jsonl"])["events"] == 1
    assert exported(project) == exported(fresh)
    assert project.ws.session_sql("FROM units") == fresh.ws.session_sql("FROM units")


def test_a_grown_transcript_is_read_from_its_last_prompts_and_gives_the_same_as_once(project, tmp_path, monkeypatch):
    records = []
    for at in range(30):
        records += [*task(f"Fix total number {at}, see PR #{at + 1}"), *call("Bash", {"command": "pytest"}, "1 passed")]
    path = project.write("../growing.jsonl", jsonl(records[:-11]))
    project.ws.session_import([path])
    decoded, decode = [], discovery.decode
    monkeypatch.setattr(discovery, "decode", lambda line: decoded.append(line) or decode(line))
    for end in (-7, len(records)):
        project.ws.session_import([project.write(path, jsonl(records[:end]))])
    assert len(decoded) < 50
    once = Project.create(tmp_path / "once")
    once.ws.session_import([path])
    for table in ("units", "files", "refs"):
        assert project.ws.session_sql(f"FROM {table} ORDER BY ALL") == once.ws.session_sql(f"FROM {table} ORDER BY ALL")
    assert sorted(indexed(project)) == sorted(indexed(once))


@pytest.mark.parametrize(
    ("output", "mark"),
    [
        ("exec command rejected by user", "refused"),
        ("user rejected MCP tool call", "refused"),
        ("patch rejected: writing outside of the project; rejected by user approval settings", "cancelled"),
        ("aborted by user after 29.7s", "interrupted"),
        ("Wall time: 3.2 seconds\naborted by user", "interrupted"),
    ],
)
def test_a_call_that_codex_stopped_did_not_fail(project, output, mark):
    asked = {"type": "function_call", "call_id": "c", "name": "shell", "arguments": '{"command": "pytest"}'}
    answered = {"type": "function_call_output", "call_id": "c", "output": output}
    load(project, rollout(("response_item", asked), ("response_item", answered)))
    assert column(project, "SELECT mark FROM turns WHERE ok IS NULL") == [mark]


@pytest.mark.parametrize(
    ("error", "mark"),
    [
        ("[Operation Cancelled] Reason: User denied execution.", "refused"),
        ("[Operation Cancelled] Reason: User cancelled operation", "cancelled"),
        ("[Operation Cancelled] User cancelled tool execution.", "interrupted"),
    ],
)
def test_a_call_that_gemini_stopped_did_not_fail(project, error, mark):
    result = [{"functionResponse": {"response": {"error": error}}}]
    stopped = {"id": "c", "name": "run_shell_command", "args": {"command": "pytest"}, "status": "cancelled"}
    message = {"id": "m", "timestamp": stamp(), "type": "gemini", "toolCalls": [stopped | {"result": result}]}
    load(project, [{"sessionId": "g1", "projectHash": "h"}, message])
    assert column(project, "SELECT mark FROM turns WHERE ok IS NULL") == [mark]


def test_the_reason_for_refusing_copilot_a_call_is_the_users(project):
    denial = {"kind": "denied-interactively-by-user", "feedback": RULE}
    records = [
        ("session.start", {"sessionId": "p1"}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "bash", "arguments": {"command": "npm test"}}),
        ("permission.completed", {"requestId": "r", "toolCallId": "c", "result": denial}),
        ("tool.execution_complete", {"toolCallId": "c", "success": False, "error": {"message": "No"}}),
    ]
    load(project, [{"type": kind, "data": data, "id": kind, "timestamp": stamp()} for kind, data in records])
    assert said(project) == [RULE]
    assert column(project, "SELECT mark FROM turns WHERE role = 'tool' AND ok IS NULL") == ["refused"]


def test_an_edit_made_through_zed_is_a_change(project):
    load(project, [record("user", RULE), *call("mcp__acp__Edit", {"file_path": "/w/CLAUDE.md", "new_string": "x"})])
    assert column(project, "SELECT path FROM files WHERE action = 'changed'") == ["CLAUDE.md"]
