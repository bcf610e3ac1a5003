"""One behaviour for every host."""

import json

import pytest

from basecoat import hosts
from basecoat.hooks.respond import respond
from basecoat.sessions import conversation, journal
from tests.hooks.hosts import TRACEBACK, Session, memory, rule

every_host = pytest.mark.parametrize("host", hosts.NAMES)
MIGRATIONS = "Alembic migrations run with `make migrate`, never against the shared staging database."
ASKING = "How do I run the alembic migrations against the staging database?"


def uses(project, id):
    shown = project.ws.show(id)
    return shown["uses"], shown["sessions"]


def recorded(project):
    return [event for path in journal.segments(project.ws.repo) for event in json.loads(path.read_text())]


@every_host
def test_a_hot_memory_a_recalled_one_and_a_file_rule_each_arrive_once(project, host):
    memory(project, "style:money", "Money is kept in integer cents.", tier="L2")
    memory(project, "db:migrations", MIGRATIONS)
    rule(project, "python", "**/*.py", "Annotate every function.")
    session = Session(project, host)
    said = [session.start()]
    for _ in range(2):
        said += [session.prompt(ASKING), session.prompt("Is money kept in integer cents?")]
        said += [session.read("src/my app.py"), session.read("src/other.py")]
    for text in ("integer cents", "make migrate", "Annotate every function."):
        assert "".join(said).count(text) == 1
    assert said[5:] == [""] * 4
    assert uses(project, "db:migrations") == uses(project, "style:money") == (1, 1)


@every_host
def test_context_previews_exactly_what_is_sent(project, host):
    memory(project, "style:money", "Money is kept in integer cents.", tier="L2")
    for number in range(30):
        rule(project, f"always-{number}", "**", f"Rule {number}. " + "Mind the détail. " * 60)
        rule(project, f"python-{number}", "*.py", f"Python {number}. " + "Mind the snake. " * 60)
    preview = project.ws.context(["app.py"], host=host)["text"]
    session = Session(project, host)
    assert preview == f"{session.start()}\n{session.read('app.py')}"


@every_host
def test_a_failed_command_brings_its_known_fix_once(project, host):
    fix = "ModuleNotFoundError: No module named psycopg means that the db extra is missing: run `uv sync --extra db`."
    memory(project, "env:psycopg", fix, category="failure")
    session = Session(project, host)
    assert session.tool("Bash", {"command": "cat notes.txt"}, TRACEBACK) == ""
    assert "uv sync --extra db" in session.fail("python -m app", TRACEBACK)
    assert session.fail("python -m app", TRACEBACK) == ""
    assert session.fail("make", "make: *** No rule to make target 'docs'. Error 2") == ""
    assert uses(project, "env:psycopg") == (1, 1)


@every_host
def test_turns_are_searchable_as_one_session(project, host):
    session = Session(project, host)
    session.start()
    session.prompt("Why is the zeppelin exporter flaky?")
    session.fail("pytest tests/exporter", TRACEBACK)
    session.send("stop", last_assistant_message="It raced with the clock.")
    assert project.ws.maintain() == {"ran": True, "failed": {}}
    assert {hit["session"] for hit in project.ws.lookup("zeppelin exporter flaky")["hits"]} == {session.id}
    assert conversation.last_fired(project.ws.repo, host)


def test_a_prompt_recalls_at_most_three_and_small_talk_none(project, claude):
    for number in range(6):
        memory(project, f"db:migrations-{number}", f"{MIGRATIONS} Variant {number}.")
    assert claude.prompt("ok, go on") == ""
    assert claude.prompt(ASKING).count("make migrate") == 3


def test_being_loaded_is_no_use_but_makes_no_session_either(project, claude):
    memory(project, "style:money", "Money is kept in integer cents.", tier="L2")
    memory(project, "py:typing", "Annotate every function.", applyTo="*.py")
    assert "cents" in claude.start()
    assert "Annotate" in claude.read("a.py")
    assert uses(project, "style:money") == uses(project, "py:typing") == (0, 0)


def test_a_command_that_matches_brings_its_memory_and_is_a_use(project, claude):
    memory(project, "db:migrations", MIGRATIONS, commands=["make migrate"])
    assert MIGRATIONS in claude.tool("Bash", {"command": "cd . && make -j2 migrate"}, "done")
    assert claude.tool("Bash", {"command": "make migrate"}, "done") == ""
    assert uses(project, "db:migrations") == (1, 1)


def test_a_trigger_points_to_its_specialist_once(project, claude):
    header = "description: Finds root causes.\ntriggers: [flaky test, stack trace]\ninvariants: [Reproduce first.]"
    project.write("agents/debugger.agent.md", f"---\nname: debugger\n{header}\n---\nIsolate, then trace.\n")
    project.write("skills/release/SKILL.md", "---\ndescription: Ships.\ntriggers: [changelog]\n---\nTag it.\n")
    assert claude.prompt("Write a test for the stack class") == ""
    pointer = claude.prompt("We have two flaky tests in CI")
    assert "agents/debugger.agent.md" in pointer
    assert "Reproduce first." in pointer
    assert claude.prompt("Another flaky test") == ""
    assert "skills/release/SKILL.md" in claude.prompt("Update the changelog")


def test_a_word_that_many_specialists_share_points_to_none(project, claude):
    for name in ("api", "browser", "load", "manual"):
        project.write(f"agents/{name}.agent.md", f"---\ntags: [{name}, testing]\n---\nCheck it.\n")
    assert claude.prompt("Rename this and update the tests") == ""
    assert "agents/browser.agent.md" in claude.prompt("Update the browser tests")


def test_codex_gets_rules_from_patches_and_commands(project):
    rule(project, "sql", "*.sql", "Name every constraint.")
    rule(project, "web", "web/**", "No inline styles.")
    project.write("web/a.css", "")
    codex = Session(project, "codex")
    patch = "*** Begin Patch\n*** Add File: db/new.sql\n+select 1\n*** End Patch\n"
    assert "Name every constraint." in codex.tool("apply_patch", {"command": patch})
    assert codex.tool("Bash", {"command": "echo web/missing.css"}) == ""
    assert "No inline styles." in codex.tool("Bash", {"command": "cd web && nl -ba a.css|head"})


def test_a_file_outside_the_repository_brings_nothing(project, claude, tmp_path):
    rule(project, "python", "**/*.py", "Annotate every function.")
    assert claude.read(tmp_path / "elsewhere.py") == ""


def test_what_changed_since_the_sweep_is_served_as_it_is_now(project, claude):
    memory(project, "db:migrations", MIGRATIONS)
    rule(project, "python", "**/*.py", "Annotate every function.")
    rule(project, "gone", "**/*.py", "Use tabs.")
    claude.start()
    (project.root / ".basecoat/memories/db/migrations.md").unlink()
    (project.root / "instructions/gone.instructions.md").unlink()
    rule(project, "python", "**/*.py", "Annotate public functions only.")
    assert claude.prompt(ASKING) == ""
    assert "public functions only" in (text := claude.read("a.py"))
    assert "tabs" not in text


def test_a_memory_stored_during_the_session_is_recalled(project, claude):
    claude.start()
    project.ws.remember(MIGRATIONS)
    assert "make migrate" in claude.prompt(ASKING)


def test_compaction_empties_the_context_and_a_resume_does_not(project, claude):
    memory(project, "style:money", "Money is kept in integer cents.", tier="L2")
    rule(project, "python", "**/*.py", "Annotate every function.")
    opening, rules = claude.start(), claude.read("a.py")
    assert claude.start("resume") == claude.read("a.py") == ""
    assert (claude.start("compact"), claude.read("a.py")) == (opening, rules)
    memory(project, "style:time", "Times are in UTC.", tier="L2")
    assert "UTC" in (text := claude.start("resume"))
    assert "cents" not in text


@pytest.mark.parametrize("host", ["copilot", "gemini"])
def test_what_a_host_drops_at_a_resume_is_given_again(project, host):
    memory(project, "style:money", "Money is kept in integer cents.", tier="L2")
    memory(project, "db:migrations", MIGRATIONS)
    rule(project, "python", "**/*.py", "Annotate every function.")
    session = Session(project, host)
    assert all([session.start(), session.prompt(ASKING), session.read("a.py")])
    assert "cents" in (text := session.start("resume"))
    assert "three depths" in text
    assert ("make migrate" in session.prompt(ASKING)) == (host == "gemini")
    assert session.read("a.py") == ""


def test_resuming_a_conversation_that_hooks_never_saw_gives_the_opening(project, claude):
    assert "three depths" in claude.start("resume")


@pytest.mark.parametrize(("host", "event"), [("copilot", "preCompact"), ("gemini", "PreCompress")])
def test_the_opening_follows_a_compaction_that_cannot_carry_it(project, host, event):
    memory(project, "style:money", "Money is kept in integer cents.", tier="L2")
    session = Session(project, host)
    session.start()
    assert session.send(event, trigger="manual") == ""
    assert "integer cents" in session.prompt("ok, go on")
    assert session.prompt("ok, go on") == ""


def test_geminis_routine_precompress_is_no_compaction(project):
    gemini = Session(project, "gemini")
    gemini.start()
    gemini.send("PreCompress", trigger="auto")
    assert gemini.prompt("ok, go on") == ""


def test_our_own_context_glued_to_a_prompt_is_neither_matched_nor_recorded(project):
    memory(project, "db:migrations", MIGRATIONS, tier="L2")
    gemini = Session(project, "gemini")
    gemini.prompt(f"<hook_context>{gemini.start()}</hook_context>\n\nok, go on")
    assert uses(project, "db:migrations") == (0, 0)
    assert [event[4] for event in recorded(project)] == ["ok, go on"]


def test_a_subagent_has_its_own_context_in_its_parents_session(project, claude):
    project.write(".claude/agents/fixer.md", "---\nname: fixer\ninvariants: [Never skip a test.]\n---\nFix.\n")
    memory(project, "style:money", "Money is kept in integer cents.", tier="L2")
    rule(project, "python", "**/*.py", "Annotate every function.")
    assert "Never skip" not in claude.start()
    subagent = Session(project, "claude", agent_id="a1", agent_type="fixer")
    assert "Never skip a test." in (opening := subagent.send("SubagentStart"))
    assert "integer cents" in opening
    assert "Annotate" in subagent.read("a.py")
    assert "Annotate" in claude.read("a.py")
    subagent.prompt("Written by the parent model")
    assert {(event[0], event[3]) for event in recorded(project)} == {(claude.id, "tool")}


def test_an_event_from_two_installed_hosts_is_answered_and_recorded_once(project):
    memory(project, "db:migrations", MIGRATIONS)
    copilot = Session(project, "copilot")
    common = {"session_id": copilot.id, "cwd": str(project.root), "timestamp": "2027-01-02T07:11:06.804Z"}

    def as_claude(event, **fields):
        return respond("claude", "", json.dumps({"hook_event_name": event, **common, **fields}).encode())

    assert "three depths" in json.loads(as_claude("SessionStart", source="new"))["additionalContext"]
    assert copilot.start("new") == ""
    assert "make migrate" in copilot.prompt(ASKING)
    assert as_claude("UserPromptSubmit", prompt=ASKING) == ""
    for _ in range(2):
        as_claude("UserPromptSubmit", prompt="ok")
        copilot.prompt("ok")
    assert [event[4] for event in recorded(project)] == [ASKING, "ok", "ok"]
    assert uses(project, "db:migrations") == (1, 1)
    assert conversation.last_fired(project.ws.repo, "claude") is None


def test_two_spellings_of_an_event_by_one_route_are_one_turn(project):
    copilot = Session(project, "copilot")
    copilot.send("prompt", prompt="Fix it", timestamp=1798873867062)
    copilot.send("prompt", prompt="Fix it", timestamp="2027-01-02T07:11:07.062Z")
    copilot.send("prompt", prompt="Fix it", timestamp="2027-01-02T07:11:09.000Z")
    assert len(project.ws.session_sql("select * from turns")) == 2


@pytest.mark.parametrize("host", ["vscode", "cursor"])
def test_an_editor_that_runs_claudes_hooks_is_answered_in_its_own_way(project, host):
    project.write("CLAUDE.md", "Prefer small commits.")
    project.write(".github/instructions/all.instructions.md", '---\napplyTo: "**"\n---\nWrite plainly.')
    assert ("Write plainly." in Session(project, host, route="claude").start()) == (host == "cursor")
    assert conversation.last_fired(project.ws.repo, host)


@every_host
def test_the_user_is_told_once_that_sessions_are_recorded(project, host):
    first, second = Session(project, host), Session(project, host, "session-2")
    first.start()
    second.start()
    assert "BASECOAT_RECORD=false" in json.dumps(first.reply)
    assert "BASECOAT_RECORD" not in json.dumps(second.reply)


def test_with_recording_off_memory_still_arrives_and_no_text_is_kept(project, claude, monkeypatch):
    monkeypatch.setenv("BASECOAT_RECORD", "false")
    memory(project, "db:migrations", MIGRATIONS)
    claude.start()
    assert "systemMessage" not in claude.reply
    assert "make migrate" in claude.prompt(f"{ASKING} Zeppelin.")
    claude.send("stop", last_assistant_message="Zeppelin.", transcript_path=__file__)
    kept = b"".join(path.read_bytes() for path in project.ws.repo.state.rglob("*") if path.is_file())
    assert b"Zeppelin" not in kept
    assert __file__.encode() not in kept


def test_processes_of_the_host_learn_the_conversation_until_it_ends(project, claude):
    repo = project.ws.repo
    assert conversation.current(repo, agent=True) is None
    claude.start()
    assert conversation.current(repo) == claude.id
    claude.send("SessionEnd")
    assert conversation.current(repo, agent=True) is None


@pytest.mark.parametrize("host", ["claude", "copilot", "codex", "gemini"])
def test_captured_conversations(project, shared, host, capsys):
    rule(project, "python", "**/*.py", "Annotate every function.")
    project.write("src/app.py", "")
    said = []
    for line in (shared / "hosts/captures" / host / "hook-payloads.jsonl").read_text().splitlines():
        capture = json.loads(line.replace("/home/dev/project", str(project.root)))
        route = "claude" if host == "copilot" and capture["event"][0].isupper() else host
        said.append(respond(route, capture["event"], json.dumps(capture["stdin"]).encode()))
    # The prompt names the file, and Gemini CLI loses what came with a prompt when it resumes.
    assert "".join(said).count("Annotate every function.") == (2 if host == "gemini" else 1)
    events = recorded(project)
    assert [event[4] for event in events if event[3] == "user"][:2] == [
        "Fix add() in src/app.py and run the check.",
        "No, always use type hints.",
    ]
    assert len([event for event in events if "ModuleNotFoundError" in event[4]]) == 1
    assert capsys.readouterr().err == ""


def test_what_the_agent_has_found_whole_by_itself_is_not_recalled_again(project, claude):
    fact = "Invoice totals are rounded half to even, separately for each currency."
    question = "How are invoice totals rounded for each currency?"
    memory(project, "billing:rounding", fact)
    other = Session(project, "claude", "another")
    assert claude.tool("mcp__basecoat__memory_search", {"query": "x"}, f"L4 billing:rounding\n  {fact}") == ""
    assert other.tool("mcp__basecoat__memory_search", {"query": "x"}, "L4 billing:rounding\n  Invoice totals…") == ""
    assert claude.prompt(question) == ""
    assert fact in other.prompt(question)


@pytest.mark.parametrize(("parents", "idle", "inherits"), [(1, 0, True), (1, 600, False), (2, 0, False)])
def test_a_fork_inherits_from_the_one_session_that_answered_when_it_says(project, parents, idle, inherits):
    rule(project, "python", "**/*.py", "Annotate every function.")
    for number in range(parents):
        parent = Session(project, "claude", f"parent-{number}")
        parent.start()
        assert "Annotate" in parent.read("a.py")
        parent.send("stop")
    fork = Session(project, "claude", "fork")
    assert fork.send("start", source="fork", seconds_since_last_response=idle) == ""
    assert ("Annotate" not in fork.read("a.py")) == inherits


def test_a_memory_laid_out_as_a_document_is_recalled_without_its_title_and_evidence(project, claude):
    sections = ["# Rounding", "## Pattern", "Invoice totals are rounded half to even.", "## Evidence", "Used 10 times."]
    memory(project, "billing:rounding", "\n\n".join([*sections, "## Does NOT apply to", "Quotes."]))
    said = claude.prompt("How are invoice totals rounded?")
    assert "- Invoice totals are rounded half to even.\n  Does NOT apply to: Quotes. [billing:rounding" in said
    assert "10 times" not in said


def test_a_transcript_that_appears_only_after_the_stop_hook_is_read(project, claude, tmp_path):
    transcript = tmp_path / "late.jsonl"
    claude.send("stop", transcript_path=str(transcript))
    transcript.write_text('{"session": "s", "id": "1", "role": "assistant", "text": "Zeppelin."}\n')
    project.ws.drain()
    assert [hit["text"] for hit in project.ws.lookup("zeppelin", kinds=["turn"])["hits"]] == ["Zeppelin."]
