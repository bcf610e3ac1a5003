import json
import os
import shutil
import uuid

import pytest

from basecoat.events import LIVE, Event
from basecoat.hosts.tool_calls import tool_event
from basecoat.jobs import past_sessions
from basecoat.sessions import importing, journal
from tests.sessions.support import CAPTURES, column, everything, exported, fix, jsonl, load, texts
from tests.support import Project

PARENT, FORK = "720970f8-926f-4d07-bd10-a625dea534d0", "b97862b4-80e8-44c2-915c-f7d7d271b665"
CLAUDE = CAPTURES / "claude/projects/-home-dev-project"
PROMPT, FAILING = "Fix add() in src/app.py and run the check.", "python3 -c 'import missing_module'"
NOW = "2026-03-04T10:00:00Z"
HOSTS = ["claude", "codex", "copilot", "gemini"]


def prompts(project):
    return column(project, "SELECT text FROM turns WHERE role = 'user' ORDER BY time")


@pytest.mark.parametrize("host", HOSTS)
def test_a_real_transcript_gives_its_prompts_edits_and_failures_and_nothing_injected(project, host):
    assert project.ws.session_import([CAPTURES / host])["malformed"] == 0
    later = {"claude": ["Try it on a fork.", "Carry on."], "codex": ["Carry on."]}.get(host, [])
    assert prompts(project) == [PROMPT, "No, always use type hints.", *later]
    assert column(project, "SELECT action FROM files WHERE path = 'src/app.py' ORDER BY time") == ["read", "changed"]
    assert column(project, "SELECT command FROM turns WHERE NOT ok AND text LIKE '%ModuleNotFound%'") == [FAILING]
    assert column(project, "SELECT result FROM units WHERE type = 'bugfix'") == ["Fixed add()."]
    assert {session["host"] for session in project.ws.session_list()} == {host}
    assert "MARK_" not in everything(project)


def test_the_full_captures_give_the_same_turns_as_the_cut_down_ones(project, shared, tmp_path):
    assert project.ws.session_import([shared / "hosts/captures"])["malformed"] == 0
    other = Project.create(tmp_path / "other")
    other.ws.session_import([CAPTURES])
    query = "SELECT session, id, role, ok, files, command FROM turns ORDER BY ALL"
    assert project.ws.session_sql(query) == other.ws.session_sql(query)


def test_a_fork_keeps_only_its_own_turns_even_after_a_restore(project, tmp_path):
    project.ws.session_import([CLAUDE / f"{FORK}.jsonl", CLAUDE / f"{PARENT}.jsonl"])
    assert past_sessions.session_show(project.ws, FORK)["turns"] == 4
    other = Project.create(tmp_path / "other")
    other.ws.session_import([project.write("../backup.jsonl", exported(project))])
    assert other.ws.session_import([CLAUDE / f"{FORK}.jsonl"])["events"] == 0


def test_a_fork_does_not_bring_back_a_forgotten_parent(project):
    project.ws.session_import([CLAUDE / f"{PARENT}.jsonl"])
    project.ws.session_forget([PARENT[:8]])
    project.ws.session_import([CLAUDE])
    assert prompts(project) == ["Try it on a fork.", "Carry on."]
    assert "type hints" not in everything(project)


@pytest.mark.parametrize("host", HOSTS)
def test_importing_a_transcript_as_it_grows_gives_the_same_as_once(project, host, tmp_path):
    source = min((CAPTURES / host).rglob("*.jsonl"), key=lambda path: ("subagents" in path.parts, path.name))
    data = source.read_bytes()
    for third in (1, 2, 3):
        project.ws.session_import([project.write("../growing.jsonl", data[: len(data) * third // 3])])
    other = Project.create(tmp_path / "other")
    other.ws.session_import([project.root.parent / "growing.jsonl"])
    assert exported(project) == exported(other)


def install(home, host, folder, cwd):
    """A host's captures in its own folder, as if they had been made in `cwd`."""
    shutil.copytree(CAPTURES / host, home / folder)
    for file in (home / folder).rglob("*"):
        if file.is_file():
            file.write_text(file.read_text().replace("/home/dev/project", cwd.as_posix()))


def test_with_no_path_only_this_clones_sessions_are_found(project, home, tmp_path, monkeypatch):
    project.commit()
    project.git("worktree", "add", "-q", tmp_path / "branch")
    install(home, "claude", "elsewhere", project.root / "web")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    install(home, "gemini", ".gemini", (tmp_path / "branch").resolve())
    install(home, "codex", ".codex", Project.create(project.root / "vendor").root)
    install(home, "copilot", ".copilot", project.root.with_name("project-two"))
    project.ws.session_import()
    changed = "SELECT host || ' ' || changed[1] FROM turns WHERE changed != [] ORDER BY 1"
    assert column(project, changed) == ["claude web/src/app.py", "gemini src/app.py"]
    assert {session["host"] for session in project.ws.session_list()} == {"claude", "gemini"}


def pi(session, cwd, began=NOW):
    call = {"type": "toolCall", "id": "c1", "name": "edit", "arguments": {"path": "src/a.py"}}
    messages = [
        {"role": "user", "content": "Rename the helper"},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "hmm"}, call]},
        {"role": "toolResult", "toolCallId": "c1", "toolName": "edit", "content": [], "isError": False},
        {"role": "bashExecution", "command": "make test", "output": "1 failed", "exitCode": 2},
    ]
    return [
        {"type": "session", "version": 3, "id": session, "timestamp": began, "cwd": str(cwd)},
        {"type": "custom_message", "id": "x", "parentId": None, "timestamp": NOW, "content": "injected"},
        {"type": "invented_later", "id": "y"},
        *({"type": "message", "id": f"m{at}", "timestamp": NOW, "message": one} for at, one in enumerate(messages)),
    ]


def test_pi_sessions_are_found_and_a_fork_counts_once(project, home):
    folder = home / ".pi/agent/sessions/--project--"
    project.write(folder / "a.jsonl", jsonl(pi("fork", project.root, "2026-03-05T00:00:00Z")))
    project.write(folder / "b.jsonl", jsonl(pi("first", project.root)))
    assert project.ws.session_import()["malformed"] == 0
    assert texts(project) == ["Rename the helper", "1 failed"]
    assert project.ws.session_sql("SELECT session, type, changed, outcome FROM units") == [
        {"session": "first", "type": "refactor", "changed": ["src/a.py"], "outcome": "failed"}
    ]


def test_vs_code_sessions_are_found_by_their_workspace(project, home):
    folder = home / ".vscode-server/data/User/workspaceStorage/abc"
    project.write(folder / "workspace.json", json.dumps({"folder": project.root.as_uri()}))
    arguments = json.dumps({"filePath": str(project.root / "a.py")})
    records = [
        ("session.start", {"sessionId": "v1"}),
        ("user.message", {"content": "Add a flag"}),
        ("assistant.message", {"toolRequests": [{"toolCallId": "c", "name": "create_file", "arguments": arguments}]}),
        ("tool.execution_complete", {"toolCallId": "c", "success": True}),
    ]
    lines = [{"type": kind, "data": data, "id": kind, "timestamp": NOW} for kind, data in records]
    project.write(folder / "GitHub.copilot-chat/transcripts/v1.jsonl", jsonl(lines))
    project.ws.session_import()
    assert project.ws.session_sql("SELECT session, agent, changed FROM units") == [
        {"session": "v1", "agent": "vscode", "changed": ["a.py"]}
    ]


def test_a_history_that_vs_code_writes_again_counts_once_and_a_command_without_output_has_no_outcome(project):
    command = {"toolCallId": "c", "toolName": "run_in_terminal", "arguments": {"command": "pytest"}}
    start, again = ("session.start", {"sessionId": "v", "vscodeVersion": "1"}), ("user.message", {"content": "Again"})
    ran = [("tool.execution_start", command), ("tool.execution_complete", {"toolCallId": "c", "success": True})]
    for name, records in {"first": [start, again, *ran], "replayed": [start, again, again]}.items():
        lines = [{"type": kind, "data": data, "id": str(uuid.uuid4()), "timestamp": NOW} for kind, data in records]
        load(project, lines, f"{name}.jsonl")
    assert prompts(project) == ["Again", "Again"]
    assert column(project, "SELECT ok FROM turns WHERE command = 'pytest'") == [None]


def test_a_pi_session_counts_once_before_and_after_pi_gives_it_ids(project):
    header, *entries = pi("first", project.root)
    bare = [{key: value for key, value in entry.items() if key not in ("id", "parentId")} for entry in entries]
    assert load(project, [header, *bare])["malformed"] == 0
    assert load(project, [header, *entries])["events"] == 0
    assert texts(project) == ["Rename the helper", "1 failed"]


@pytest.mark.parametrize("host", [*HOSTS, "pi", "neutral"])
def test_nothing_private_is_stored_whichever_field_of_a_transcript_holds_it(project, host):
    secrets = ["aB3dE5fG7h" * 4, "dana@corp-mail.com", "walrus"]
    planted = f" gh{'p'}_{secrets[0]} {secrets[1]} <private>{secrets[2]}</private>"

    def plant(value, key=""):
        if isinstance(value, dict):
            return {name: plant(part, name) for name, part in value.items()}
        if isinstance(value, list):
            return [plant(part) for part in value]
        keeps_shape = key in ("type", "role", "status", "timestamp", "time") or not isinstance(value, str)
        return value if keeps_shape else value + planted

    labels = dict.fromkeys(("speaker", "host", "source", "twin"), "x") | {"refs": ["x"]}
    made = {"pi": pi("first", project.root), "neutral": [one | labels for one in fix()]}
    files = [file.read_text().splitlines() for file in (CAPTURES / host).rglob("*.jsonl")]
    for at, records in enumerate([list(map(json.loads, lines)) for lines in files] or [made[host]]):
        whole = jsonl(map(plant, records))
        halves = "".join(line[:-9] + "\n" for line in whole.splitlines())
        assert project.ws.session_import([project.write(f"../{at}.jsonl", whole + halves)])["read"]
    stored = everything(project)
    assert [secret for secret in secrets if secret in stored] == []


def test_an_older_codex_rollout_is_read(project):
    output = json.dumps({"output": "boom", "metadata": {"exit_code": 1}})
    records = [
        ("session_meta", {"id": "old", "cwd": "/x"}),
        ("event_msg", {"type": "user_message", "message": "Run it"}),
        ("response_item", {"type": "message", "role": "user", "content": [{"text": "Run it"}]}),
        ("response_item", {"type": "function_call", "name": "shell", "call_id": "c", "arguments": '{"cmd": "make"}'}),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": output}),
        ("event_msg", {"type": "agent_message", "message": "It fails"}),
    ]
    load(project, [{"timestamp": NOW, "type": kind, "payload": payload} for kind, payload in records])
    assert texts(project) == ["Run it", "boom", "It fails"]
    assert column(project, "SELECT command FROM turns WHERE NOT ok") == ["make"]


def test_an_older_gemini_session_is_one_json_document(project):
    messages = [{"id": kind, "timestamp": NOW, "type": kind, "content": kind} for kind in ("user", "info", "gemini")]
    document = json.dumps({"sessionId": "g", "projectHash": "0", "messages": messages}, indent=2)
    project.ws.session_import([project.write("../session-1.json", document)])
    assert texts(project) == ["user", "gemini"]


def test_output_whose_call_was_on_a_damaged_line_is_not_kept(project):
    lines = (CLAUDE / f"{PARENT}.jsonl").read_text().splitlines(keepends=True)
    damaged = [line[:40] + "\n" if '"name":"Read"' in line else line for line in lines]
    assert project.ws.session_import([project.write("../t.jsonl", "".join(damaged))])["malformed"] == 1
    assert "def add" not in everything(project)
    assert prompts(project) == [PROMPT, "No, always use type hints."]


def live(project, time=""):
    events = [
        Event(PARENT, "live-1", time, "user", PROMPT + "\n", memories=("py:add",)),
        tool_event(PARENT, "live-2", time, "Edit", {"file_path": "src/app.py"}, "", ok=True, cwd=str(project.root)),
        tool_event(PARENT, "live-3", time, "Bash", {"command": FAILING}, "Traceback"),
        Event(PARENT, "live-4", time, "assistant", "Calling Agent.\nFixed add()."),
        Event(PARENT, "live-5", time, "user", "Not in the transcript yet"),
    ]
    project.ws.record([one._replace(source=LIVE, host="claude") for one in events])
    project.ws.drain()


@pytest.mark.parametrize("hooks_first", [True, False])
def test_a_conversation_seen_by_hooks_and_in_its_transcript_is_stored_once(project, hooks_first):
    if hooks_first:
        live(project)
    journal.follow(project.ws.repo, str(CLAUDE / f"{PARENT}.jsonl"))
    project.ws.drain()
    live(project, "2027-01-02T07:11:00Z")
    assert [(session["id"], session["turns"]) for session in project.ws.session_list()] == [(PARENT, 18)]
    assert column(project, "SELECT id FROM turns WHERE source = 'live'") == ["live-5"]
    assert column(project, f"SELECT memories FROM turns WHERE text = '{PROMPT}'") == [["py:add"]]
    assert column(project, "SELECT ok FROM turns WHERE command LIKE 'python3%'") == [False]


def test_saying_the_same_again_on_another_day_is_a_new_turn(project):
    project.ws.session_import([CLAUDE / f"{PARENT}.jsonl"])
    live(project, "2027-02-01T00:00:00Z")
    assert prompts(project).count(PROMPT) + prompts(project).count(PROMPT + "\n") == 2


def test_an_answer_written_just_after_its_hook_is_still_stored(project, tmp_path, monkeypatch):
    def line(number, role, text):
        return json.dumps({"session": "s", "id": str(number), "time": NOW, "role": role, "text": text}) + "\n"

    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text(line(1, "user", "Ask"))
    ws = project.ws
    journal.follow(ws.repo, str(transcript))
    note = next((ws.repo.state / "sessions/follow").iterdir())
    monkeypatch.setattr(importing, "TRANSCRIPT_LAG", 3600)

    def meanwhile(seconds):
        if seconds > 3000:
            transcript.write_text(line(1, "user", "Ask") + line(2, "assistant", "Answer"))
            os.utime(note, (0, 0))

    monkeypatch.setattr("time.sleep", meanwhile)
    assert ws.maintain()["failed"] == {}
    assert not note.exists()
    assert texts(project) == ["Ask", "Answer"]
