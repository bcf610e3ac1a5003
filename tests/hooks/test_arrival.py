"""Memories arrive by what the agent does: whole, once, in order, and one step ahead."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.catalog import cue_index
from basecoat.jobs import counting
from basecoat.library import globs
from tests.hooks.hosts import Session, memory

every_host = pytest.mark.parametrize("host", ["claude", "copilot", "vscode", "codex", "gemini", "cursor"])


def ids(said):
    return re.findall(r"\[([a-z]+:[\w-]+)[];]", said)


def edit(session, path):
    session.project.write(path, "")
    return session.tool("Edit", {"file_path": str(session.project.root / path), "old_string": "a", "new_string": "b"})


def run(session, line):
    return session.tool("Bash", {"command": line}, "done")


def passages(project, count, **cues):
    """Memories of 3,000 bytes, whose ids sort against their source's order."""
    names = [f"rules:n{999 - number}" for number in range(count)]
    for number, name in enumerate(names):
        text = f"## Part {number}\n\n{'Mind the gap. ' * 210}"
        memory(project, name, text, source=f"AGENTS.md:{number * 9 + 1}", **cues)
    return names


@every_host
def test_each_moment_comes_one_step_ahead(project, host):
    for moment in ("start", "code", "tests", "docs", "verify", "commit", "pr"):
        memory(project, f"at:{moment}", f"Mind the {moment}.", when=[moment])
    session = Session(project, host)
    said = [session.start(), session.read("src/a.py"), session.read("tests/test_a.py"), edit(session, "src/a.py")]
    said += [run(session, "pytest -q"), run(session, "git commit -am Fix")]
    assert [ids(one) for one in said] == [
        ["at:start"],
        ["at:code"],
        ["at:tests"],
        ["at:verify"],
        ["at:commit", "at:pr"],
        [],
    ]


def test_a_moment_with_globs_waits_for_both_in_either_order(project, claude):
    memory(project, "api:verify", "Regenerate the client.", when=["verify"], applyTo="api/**")
    assert claude.read("api/a.py") == ""
    assert ids(run(claude, "pytest")) == ["api:verify"]
    other = Session(project, "claude", "other")
    assert edit(other, "web/a.ts") == ""
    assert ids(edit(other, "api/a.py")) == ["api:verify"]


def test_the_repositorys_own_target_is_known_as_a_check(project, claude):
    project.write("Makefile", "gate:\n\tpytest\n")
    memory(project, "at:commit", "Sign it.", when=["commit"])
    assert edit(claude, "a.py") == ""
    assert ids(run(claude, "make gate")) == ["at:commit"]


@pytest.mark.parametrize(
    ("line", "arrives"),
    [
        ("cat db/a.sql", True),
        ("cd db && sed -n '1,9p' a.sql | head", True),
        ("bash -lc 'rg -n select db/*.sql'", True),
        ("cat > db/new.sql <<'EOF'\nselect 1\nEOF", True),
        ("git show HEAD:db/a.sql", True),
        ("Get-Content -Path db\\a.sql", True),
        ("git commit -m 'Mend db/a.sql'", False),
        ("echo db/a.sql", False),
        ("cat db/missing.sql", False),
    ],
)
def test_files_in_a_line_of_shell(project, claude, line, arrives):
    project.write("db/a.sql", "")
    memory(project, "db:names", "Name every constraint.", applyTo="db/*.sql")
    assert ("constraint" in run(claude, line)) == arrives


@pytest.mark.parametrize("line", ["cat a.sql", "cd .. && cat db/a.sql", "echo 1 > b.sql"])
def test_a_line_of_shell_starts_in_the_folder_that_its_call_names(project, line):
    project.write("db/a.sql", "")
    memory(project, "db:names", "Name every constraint.", applyTo="db/*.sql")
    assert "constraint" in Session(project, "gemini").tool("run_shell_command", {"command": line, "dir_path": "db"})
    call = {"cmd": line, "workdir": str(project.root / "db")}
    assert "constraint" in Session(project, "codex", "other").tool("exec_command", call)


@pytest.mark.parametrize(
    ("prompt", "arrives"),
    [
        ("Look at `db/a.sql`.", True),
        ("why is @db/a.sql:12 slow?", True),
        ("See [this](db/a.sql), please", True),
        ("修改 db\\a.sql。", True),
        ("Add db/new.sql", True),
        ('Add "db/new table.sql"', True),
        ("Add other/db/new.sql and/or more", False),
        ("It is at https://example.com/db/a.sql", False),
    ],
)
def test_files_in_a_prompt(project, claude, prompt, arrives):
    project.write("db/a.sql", "")
    memory(project, "style:names", "Name every constraint.", applyTo="db/*.sql")
    assert ("constraint" in claude.prompt(prompt)) == arrives


@every_host
def test_an_error_brings_what_its_files_and_phrases_cue(project, host):
    project.write("db/a.py", "")
    memory(project, "a:file", "Mind the gap.", applyTo="db/**")
    memory(project, "a:phrase", "Mind the step.", triggers=["Lock Timeout"])
    memory(project, "a:command", "Mind the door.", triggers=["deploy"])
    error = f'$ ./deploy now\n  File "{project.root}/db/a.py", line 3\nError: lock  timeouts'
    assert sorted(ids(Session(project, host).fail("./deploy now", error))) == ["a:file", "a:phrase"]


@every_host
def test_what_does_not_fit_follows_in_its_sources_order(project, host):
    names = passages(project, 20, when=["code"])
    session = Session(project, host)
    said = [session.read("a.py"), *(run(session, "ls") for _ in range(7))]
    assert ids("".join(said)) == names
    assert said[-1] == ""


def test_a_memory_over_the_cap_comes_in_parts_with_its_code_blocks_whole(project, claude):
    blocks = [f"```sh\nmake {number}\n\n{'  echo mind the gap' * 100}\n```" for number in range(12)]
    memory(project, "a:long", "\n\n".join(blocks), applyTo="*.py")
    said = "".join([claude.read("a.py"), *(run(claude, "ls") for _ in range(3))])
    assert [said.count(block) for block in blocks] == [1] * 12
    assert "part 3 of 3" in said


def test_tables_lose_only_their_padding(project, claude):
    table = "| Name      | Use       |\n|:----------|-----------|\n| `a  b`    | c         |"
    memory(project, "a:table", f"## Names\n\n{table}\n\n```\n{table}\n```", applyTo="*.py")
    assert f"## Names\n\n| Name | Use |\n|-|-|\n| `a  b` | c |\n\n```\n{table}\n```\n[a:table]" in claude.read("a.py")


def test_a_stop_is_held_once_for_what_can_still_mend_an_edit(project, claude):
    names = passages(project, 12, when=["code"])
    claude.read("a.py")
    claude.send("stop")
    assert claude.reply == {}
    edit(claude, "a.py")
    claude.send("stop")
    assert ids(claude.reply["reason"]) == names[6:9]
    claude.send("stop", stop_hook_active=True)
    assert claude.reply == {}


def test_after_compaction_the_moments_reached_come_again_and_after_a_clear_they_do_not(project, claude):
    memory(project, "at:code", "Mind the gap.", when=["code"])
    memory(project, "api:verify", "Mind the step.", when=["verify"], applyTo="api/**")
    assert ids(edit(claude, "api/a.py")) == ids(claude.start("compact")) == ["at:code", "api:verify"]
    assert ids(claude.start("clear")) == []


def test_two_memories_with_one_text_bring_it_once(project, claude):
    memory(project, "agents:tests", "## Tests\n\nSeed first.", when=["code"])
    memory(project, "claude:tests", "## Tests\n\nSeed first.", when=["code"])
    memory(project, "gemini:tests", "## Tests\n\nSeed first.", when=["verify"])
    assert ids(claude.read("a.py") + edit(claude, "a.py")) == ["agents:tests"]


def test_a_fork_gets_what_its_parent_was_still_owed(project, claude):
    names = passages(project, 5, applyTo="*.py")
    claude.start()
    assert ids(claude.read("a.py")) == names[:3]
    claude.send("stop")
    assert (
        ids(Session(project, "claude", "fork").send("start", source="fork", seconds_since_last_response=0)) == names[3:]
    )


def test_hooks_of_parallel_calls_give_everything_once(project, claude):
    names = passages(project, 12, applyTo="*.py")
    claude.start()
    with ThreadPoolExecutor(6) as pool:
        said = list(pool.map(lambda number: Session(project, "claude").read(f"f{number}.py"), range(6)))
    said += [run(claude, "ls") for _ in range(3)]
    assert sorted(ids("".join(said))) == sorted(names)
    assert project.ws.show(names[0])["cues"][0]["fired"] == 1


def test_a_subagent_gets_its_own_and_its_edits_move_its_parent_on(project, claude):
    for moment in ("start", "code", "commit"):
        memory(project, f"at:{moment}", f"Mind the {moment}.", when=[moment])
    claude.start()
    subagent = Session(project, "claude", agent_id="a1", agent_type="general")
    assert ids(subagent.send("SubagentStart") + edit(subagent, "a.py")) == ["at:start", "at:code"]
    assert ids(run(claude, "git status")) == ["at:commit"]


@pytest.mark.parametrize("tier", ["L0", "L1", "L2"])
def test_a_promoted_memory_keeps_its_cues_and_still_comes_whole(project, claude, tier):
    text = "Seed the fixtures first.\n\n```sh\nmake seed\nmake test\n```"
    memory(project, "a:tests", text, when=["tests"], tier=tier)
    assert "fixtures" not in claude.start()
    assert text in claude.read("tests/test_a.py")


def test_a_line_of_a_memory_does_not_stand_for_all_of_it(project, claude):
    text = f"Seed the fixtures first. {'Mind the gap. ' * 30}\n\nThen wait for the queue to drain."
    memory(project, "a:seed", text, triggers=["flaky"], tier="L2")
    assert "queue" not in claude.start()
    assert text in claude.prompt("It is flaky")


def test_a_copy_of_what_the_host_loads_is_never_given(project, claude):
    project.write("AGENTS.md", "Invoice totals are rounded half to even.\n")
    memory(project, "a:copy", "Invoice totals are rounded half to even.", when=["code"], follows="AGENTS.md")
    assert claude.read("a.py") == claude.prompt("How are invoice totals rounded?") == ""


def test_words_shared_with_a_command_and_a_subagents_prompt_are_no_use(project, claude):
    memory(project, "testing:oldest", "To try the oldest Python, run `uv run --frozen --python 3.10 pytest`.")
    line = "uv run --frozen pytest tests/test_upload.py"
    assert run(claude, line) == claude.fail(line, f"+ {line}\nE   AssertionError: assert 200 == 413") == ""
    subagent = Session(project, "claude", agent_id="a1")
    assert "3.10" in subagent.prompt("Try the oldest Python with uv run --frozen pytest")
    assert project.ws.show("testing:oldest")["uses"] == 0


def test_an_adopted_passage_is_found_by_its_words_but_used_only_by_its_trigger(project, claude):
    text = "## Billing\n\n- Invoice totals are rounded half to even.\n- Refunds go to the same card."
    memory(project, "agents:billing", text, source="AGENTS.md:7", applyTo="billing/**", triggers=["chargeback"])
    assert "half to even" in claude.prompt("How are invoice totals rounded?")
    assert project.ws.show("agents:billing")["uses"] == 0
    claude.prompt("Handle a chargeback")
    assert project.ws.show("agents:billing")["uses"] == 1


def test_an_adopted_passage_is_no_guess_for_a_long_prompt_or_before_its_moment(project, claude):
    memory(project, "agents:billing", "Invoice totals are rounded.", source="AGENTS.md:7", applyTo="billing/**")
    memory(project, "agents:refunds", "Refunds go to the same card.", source="AGENTS.md:9", when=["code"])
    assert ids(claude.prompt("How are invoice totals rounded? " * 8)) == []
    assert ids(claude.prompt("Do refunds go to the same card?")) == []


def test_without_an_exit_status_a_file_that_is_shown_is_no_error(project):
    memory(project, "db:lock", "Mind the gap.", triggers=["lock timeout"])
    codex = Session(project, "codex")
    assert codex.tool("Bash", {"command": "cd db && nl -ba log.txt | tail"}, "Error: lock timeout") == ""
    assert codex.tool("Bash", {"command": "cat a.sql | psql"}, "Error: lock timeout")


def test_show_says_how_often_each_cue_fired_and_only_a_command_is_a_use(project):
    memory(project, "db:migrate", "Mind the gap.", applyTo="db/**", commands=["alembic upgrade"])
    for number in range(2):
        session = Session(project, "claude", f"reading-{number}")
        assert session.read("db/a.py") + session.read("db/b.py")
    assert project.ws.show("db:migrate")["uses"] == 0
    assert run(Session(project, "claude"), "uv run alembic upgrade head")
    shown = project.json("show", "db:migrate")
    assert shown["uses"] == 1
    assert shown["cues"] == [
        {"cue": "applyTo", "value": "db/**", "fired": 2},
        {"cue": "commands", "value": "alembic upgrade", "fired": 1},
    ]
    assert "2× by applyTo db/**" in project.run("show", "db:migrate").stdout


def test_context_says_what_each_step_brings_and_notes_nothing(project):
    memory(project, "a:start", "Mind the gap.", when=["start"])
    memory(project, "a:words", "Invoice totals are rounded half to even.")
    memory(project, "a:file", "Mind the step.", applyTo="db/**")
    memory(project, "a:verify", "Mind the door.", when=["verify"])
    memory(project, "a:command", "Mind the cat.", commands=["npm install"])
    steps = ["--prompt", "How are invoice totals rounded?", "-f", "db/a", "--edit", "a.py", "--command", "npm i"]
    assert [tuple(one.values()) for one in project.json("context", *steps)["cues"]] == [
        ("a:start", "start", "when", "start"),
        ("a:words", "prompt", "words", ""),
        ("a:file", "read", "applyTo", "db/**"),
        ("a:verify", "edit", "when", "verify"),
        ("a:command", "command", "commands", "npm install"),
    ]
    assert "a:command, by commands: npm install" in project.run("context", *steps).stderr
    assert (project.ws.show("a:command")["cues"][0]["fired"], counting.uses(project.ws)) == (0, {})


def test_a_changed_cue_fires_as_it_is_now(project):
    project.ws.remember("Mind the gap.", subject="a:gap", apply_to=["db/**"])
    project.ws.edit("a:gap", apply_to=["web/**"])
    session = Session(project, "claude")
    assert [ids(session.read(path)) for path in ("db/a.py", "web/a.py")] == [[], ["a:gap"]]


NAMES = st.sampled_from(["src", "A", "a.py", "b.test.ts", "Makefile", ".env", "[id]"])
SEGMENTS = NAMES | st.sampled_from(["**", "*", "*.py", "*.{ts,py}", "*.test.*", "?.py", "{src,A}", ".*", "!A", ".", ""])


@given(
    st.lists(st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join), min_size=1, max_size=2),
    st.lists(NAMES, min_size=1, max_size=4),
)
def test_the_index_of_cues_loses_no_match(scope, names):
    path = "/".join(names)
    assert not globs.match(scope, path) or cue_index._glob_keys(scope) & set(cue_index._path_keys(path))
