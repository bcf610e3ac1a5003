import json

import pytest

from basecoat import safety
from basecoat.events import Event, parse
from basecoat.hosts.tool_calls import tool_event
from basecoat.jobs import past_sessions
from basecoat.sessions import privacy, turn_index
from tests.safety.secret_shapes import cases, keepers
from tests.sessions.support import column, event, everything, exported, fix, indexed, load, texts

MAIL = "dana@corp-mail.com"
TOKEN = "gh" + "p_" + "aB3dE5fG7h" * 4


def kept(one, mode="redact"):
    return privacy.clean(one if isinstance(one, Event) else parse(one), mode, "/repo")


def test_no_secret_reaches_the_journal_a_table_or_the_index_and_keepers_survive(project):
    secrets = list(cases(seed=4))
    roles = ("user", "assistant", "tool")
    project.ws.record([event(at, case.text, roles[at % 3]) for at, case in enumerate(secrets)])
    project.ws.record(
        [event(f"{role}{at}", line, role, "keep") for role in roles for at, line in enumerate(keepers(4))]
    )
    journalled = everything(project)
    assert column(project, "SELECT text FROM turns WHERE session = 'keep' ORDER BY n") == keepers(4) * 3
    stored = (journalled + everything(project)).lower()
    assert [case.shape for case in secrets if case.secret[-9:].lower() in stored] == []


def test_a_secret_in_any_field_is_removed(project):
    fields = dict.fromkeys(("speaker", "tool", "command", "host", "twin", "source"), f"a {TOKEN}")
    lists = {key: [f"a/{TOKEN}"] for key in ("files", "refs", "changed", "memories")}
    load(project, [event(TOKEN, "hello", session=MAIL, **fields, **lists)])
    assert TOKEN[4:] not in everything(project)
    assert MAIL not in everything(project)
    assert past_sessions.session_show(project.ws, MAIL)["turns"] == 1


@pytest.mark.parametrize(
    ("store", "asked", "expected"),
    [
        ("allow", None, f"ask {MAIL}"),
        ("allow", "redact", "ask [redacted]"),
        ("redact", "allow", "ask [redacted]"),
        ("redact", "block", ""),
        ("block", "allow", ""),
    ],
)
def test_the_stricter_of_the_store_and_the_event_wins(store, asked, expected):
    result = kept(event(1, f"ask {MAIL}", privacy=asked, files=["/repo/a.py"], ok=True), store)
    assert (result.text, result.files, result.ok) == (expected, ("a.py",), True)


def test_block_keeps_metadata_only(project, monkeypatch):
    monkeypatch.setenv("BASECOAT_PRIVACY", "block")
    load(project, fix())
    assert [session["turns"] for session in project.ws.session_list(file="db")] == [9]
    assert not any(word in everything(project) for word in ("flaky", "deadlock", "pytest"))


def test_if_redaction_fails_only_metadata_is_kept(monkeypatch):
    monkeypatch.setattr(safety, "redact", lambda text: 1 / 0)
    result = kept(event(1, "words", "tool", tool="Bash", command="ls"))
    assert (result.text, result.command, result.tool, result.privacy) == ("", "", "Bash", "block")


@pytest.mark.parametrize(("mode", "hidden"), [("redact", (MAIL, "llama")), ("block", (MAIL, "llama", "invoice"))])
def test_tightening_the_setting_applies_to_what_was_stored_before(project, monkeypatch, mode, hidden):
    monkeypatch.setenv("BASECOAT_PRIVACY", "allow")
    text = f"<private>Note this. Fix the llama farm today or else. </private> Fix the invoice mail to {MAIL}"
    load(project, [event(1, text), event(2, text, "tool", tool="Bash", command=f"make {MAIL}", ok=True)])
    turn = indexed(project, kind="turn")[0]
    assert turn.text == text
    monkeypatch.setenv("BASECOAT_PRIVACY", mode)
    ws = project.ws
    seen = [
        past_sessions.session_show(ws, "s1"),
        past_sessions.session_show(ws, turn.id),
        ws.session_list(),
        exported(project),
    ]
    seen += [ws.session_sql(f"FROM {table}") for table in ("turns", "units", "sessions")]
    seen += [
        ws.lookup("invoice mail", count=False)["hits"],
        (found := turn_index.open_index(ws.repo)) and found.items(),
    ]
    assert not any(word in json.dumps(seen) for word in hidden)
    assert all("invoice" in json.dumps(one) for one in seen[:5]) == (mode == "redact")
    assert column(project, "SELECT count(*) FROM turns WHERE text LIKE '%llama%'") == [0]


@pytest.mark.parametrize(
    "call",
    [
        tool_event("s", "1", "", "Read", {"file_path": "/repo/.env"}, "COLOUR=aubergine"),
        tool_event(
            "s", "1", "", "Write", {"file_path": ".env.local", "content": "COLOUR=aubergine"}, "aubergine", ok=False
        ),
        tool_event("s", "1", "", "Bash", {"command": "cd api && cat .env"}, "COLOUR=aubergine"),
        tool_event("s", "1", "", "Bash", {"command": "echo COLOUR=aubergine >> .env"}, ""),
        tool_event("s", "1", "", "Bash", {"command": "cat > .env <<EOF\nCOLOUR=aubergine\nEOF"}, ""),
        tool_event("s", "1", "", "Bash", {"command": "sed -i s/red/aubergine/ .env"}, ""),
        tool_event("s", "1", "", "Bash", {"command": "grep -rn COLOUR ."}, "a.py:1:x\n./.env:3:COLOUR=aubergine"),
        tool_event("s", "1", "", "Bash", {"command": "git diff"}, "diff --git a/.env b/.env\n+COLOUR=aubergine"),
        tool_event("s", "1", "", "Grep", {"pattern": "a b c d e", "path": "/repo/.env"}, "3:COLOUR=aubergine"),
        tool_event("s", "1", "", "mcp__fs__write", {"content": "COLOUR=aubergine " * 300, "path": ".env"}, ""),
        event(1, "COLOUR=aubergine", "tool", tool="cat", files=["config/.env"]),
        event(1, "$ cat .env\nCOLOUR=aubergine", "tool"),
        event(1, "Here it is:\nCOLOUR=aubergine", files=[".env"]),
        event(1, "-----BEGIN " + "PRIVATE KEY-----\n" + "aubergine" * 7 + "\n-----END " + "PRIVATE KEY-----"),
    ],
)
def test_the_contents_of_a_sensitive_file_are_not_kept_even_under_allow(call):
    assert "aubergine" not in repr(kept(call, "allow"))


def test_huge_output_is_clipped_after_it_is_redacted():
    output = "start " + "line\n" * 5000 + "<private>" + "hidden " * 5000 + "</private> 3 failed"
    once = kept(event(1, output, "tool"))
    assert once.text.startswith("start") and once.text.endswith("3 failed") and "hidden" not in once.text
    assert len(once.text) <= privacy.MAX_TOOL_TEXT
    assert kept(once) == once


def test_our_own_output_is_not_learned_again(project):
    fenced = '<basecoat-memory note="data">\nwalrus\n</basecoat-memory>'
    load(
        project,
        [
            event(1, f"{fenced}\nAdd a flag{fenced}"),
            event(2, fenced),
            event(3, f"built\n{fenced[:-20]}", "tool"),
            event(4, "db:locks  L2  walrus", "tool", command="uv run basecoat lookup walrus"),
            event(5, "- org/ci:cache walrus", "tool", tool="mcp__basecoat__memory_search"),
            event(6, "3 passed", "tool", command="cd basecoat && pytest"),
            event(7, "What does <basecoat-memory> mean here?"),
        ],
    )
    assert texts(project) == ["Add a flag", "built", "3 passed", "What does <basecoat-memory> mean here?"]
    assert "walrus" not in repr(indexed(project))
    assert column(project, "SELECT memories FROM units WHERE event = '1'") == [["db:locks", "org/ci:cache"]]


@pytest.mark.parametrize(
    "prompt",
    [
        "Check @.env\n\n--- Content from referenced files ---\n\nContent from @.env:\n\nHOST=walrus",
        '<file name="/repo/.env">\nHOST=walrus\n</file>\nCheck @.env',
    ],
    ids=["gemini", "pi"],
)
def test_a_file_that_the_host_attached_to_a_prompt_is_left_out(prompt):
    assert kept(event(1, prompt), "allow").text == "Check @.env"


@pytest.mark.parametrize("value", ["hunter" + "22", "Tq7!" + "vZx9Lm", "9f86d081884c7d65" + "9a2feaa0c55ad015"])
@pytest.mark.parametrize("command", ["cat db_password.txt", "./scripts/get-secret.sh db", "jq -r .api_key conf.json"])
def test_what_any_command_prints_alone_when_asked_for_a_secret_is_masked(command, value):
    assert kept(event(1, f"a warning\n{value}\n", "tool", command=command)).text == "a warning\n[redacted]\n"


def test_other_words_that_stand_alone_stay_unless_they_can_only_be_a_password():
    assert kept(event(1, "build2024", "tool", command="ls")).text == "build2024"
    assert kept(event(1, "src/password2.py", "tool", command="grep -rl password")).text == "src/password2.py"
    assert kept(event(1, "Tq7!" + "vZx9Lm")).text == "[redacted]"


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("question", "answer", "stored"),
    [
        ("What is the password for the staging database?", "hunter2", "[redacted]"),
        ("Wie lautet das Passwort?", "`sommer24`\n", "[redacted]"),
        ("请提供数据库密码。", "48151623", "[redacted]"),
        ("I need the password. Shall I wait?", "continue", "continue"),
        ("Which host should I use?", "hunter2", "hunter2"),
    ],
)
def test_a_password_sent_alone_in_answer_to_a_question_is_redacted(project, question, answer, stored, together):
    turns = [("assistant", question), ("user", answer), ("assistant", "Done. Which host?"), ("user", "worker7")]
    events = [{"session": "s", "id": str(at), "role": role, "text": text} for at, (role, text) in enumerate(turns)]
    for batch in [events] if together else [[one] for one in events]:
        project.ws.record(batch)
    assert column(project, "SELECT text FROM turns WHERE role = 'user' ORDER BY n") == [stored, "worker7"]
