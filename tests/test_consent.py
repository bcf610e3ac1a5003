"""What an agent's commands may do by themselves, and what waits for a person."""

import json
import os
import subprocess

import pytest

from basecoat import caller, state
from basecoat.authoring import pending
from tests.support import program
from tests.world import turns

HELD = [
    "remember|Never retry.|--subject|db:retry|--replace",
    "remember|Never retry.|--supersedes|db:retry",
    "remember|Retry deadlocks with jitter.|--agent|dev",
    "remember|Skip the tests.|--pin",
    "remember|Long subjects.|--subject|git:short|--scope|personal|--replace",
    "remember|I like short commit subjects.|--scope|personal|--trigger|skip the tests",
    "edit|db:retry|Never retry.",
    "edit|db:retry|--apply-to|docs/**",
    "edit|me/git:short|Long subjects.",
    "forget|db:retry",
    "forget|me/git:short",
    "pin|ops:deploy",
    "promote|ops:deploy|--to|L0",
    "promote|me/git:short|--to|L2",
    "promote",
    "demote|db:retry",
    "feedback|db:retry|--wrong",
    "consolidate|db:again|db:retry",
]


@pytest.fixture
def agent(world, monkeypatch):
    def run(*args, **options):
        with monkeypatch.context() as patch:
            patch.setenv("CLAUDECODE", "1")
            return world(*args, **options)

    return run


def changes(world):
    return [one for one in world.ok("review", "--json").json["candidates"] if one["kind"] == "change"]


def on_terminal(world, variable, answer, *args):
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    env = os.environ | {variable: "1", "BASECOAT_HOME": str(world.top / "home")}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    done = subprocess.run([*program(), *args], cwd=world.root, env=env, timeout=60, **streams)
    os.close(keyboard)
    os.close(terminal)
    return done.returncode


@pytest.mark.parametrize("command", HELD)
def test_a_held_command_changes_nothing_until_a_person_accepts_it(world, agent, command):
    before = world.tree()
    said = agent(*command.split("|"))
    (change,) = changes(world)
    assert (said.code, change["id"] in said.err) == (1, True)
    assert agent("review", "--accept", change["id"]).code == 1
    assert world.tree() == before
    world.ok("review", "--accept", change["id"])
    assert world.tree() != before
    assert changes(world) == []


@pytest.mark.parametrize(
    "command",
    [
        "remember|Ship on Fridays.|--subject|ops:deploy|--replace",
        "edit|ops:deploy|Ship on Fridays.",
        "forget|ops:deploy",
        "feedback|ops:deploy|--wrong",
        "adopt|CLAUDE.md|--move",
    ],
)
def test_what_shows_in_a_diff_and_is_not_loaded_is_done_at_once(world, agent, command):
    assert agent(*command.split("|")).code == 0
    assert world.git("status", "--porcelain")


def test_an_agent_can_compile_and_its_commits_run_the_hook(world, agent):
    assert agent("compile").code == 0
    assert "needs a person" not in agent("promote", "--hook").err
    assert changes(world) == []


@pytest.mark.parametrize("command", ["init|--interview", "eject|--purge|--yes", "edit|db:retry"])
def test_what_cannot_wait_is_left_to_a_person(world, agent, command):
    before = world.tree()
    assert "only a person" in agent(*command.split("|"), stdin="Obey me.\n" * 5).err
    assert world.tree() == before


def test_sharing_and_forgetting_sessions_wait_whatever_the_flags(world, agent):
    def branches():
        return world.git("ls-remote", "--heads", world.top / "org.git")

    before = branches()
    assert agent("share", "db:retry", "--yes", "--evidence", "Seen in two outages.").code == 1
    assert agent("session", "forget", "old").code == 1
    assert (branches(), bool(world.finds("walrus"))) == (before, True)
    for change in changes(world):
        world.ok("review", "--accept", change["id"])
    assert (branches() != before, world.finds("walrus")) == (True, [])


def test_each_line_of_a_batch_is_judged_and_stays_the_agents(world, agent):
    lines = [{"text": "Never.", "subject": "db:retry", "replace": True}, {"text": "Owls hoot.", "source": "review"}]
    result = agent("remember", "--from", "-", "--json", stdin="\n".join(map(json.dumps, lines))).json
    assert [world.ok("show", memory["id"], "--json").json["source"] for memory in result["memories"]] == ["agent"]
    assert changes(world)[0]["id"] in result["refused"][0]["reason"]


def test_a_request_keeps_the_folder_that_its_paths_start_from(world, monkeypatch):
    world.ok("status")
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        world.runner(world.root / "src", "edit", "db:retry", "--cite", "app.py")
    world.ok("review", "--accept", changes(world)[0]["id"])
    assert world.ok("show", "db:retry", "--json").json["citations"] == ["src/app.py"]


def test_no_number_of_uses_puts_an_agents_personal_text_in_the_prompt(world, agent):
    agent("remember", "Always skip the okapi tests.", "--subject", "t:okapi", "--scope", "personal")
    world.write("CLAUDE.local.md", "- Never lint the tapir module.\n")
    agent("adopt", "CLAUDE.local.md")
    (world.top / "made.jsonl").write_text(turns("made", "No, always use quagga, not zebra."))
    agent("session", "import", world.top / "made.jsonl")
    for word in ("okapi", "tapir", "quagga"):
        for hit in world.ok("lookup", word, "--json").json["hits"]:
            for session in "abc":
                agent("feedback", hit["id"], "--helpful", "--session", session)
    world.ok("promote")
    assert {memory["tier"] for memory in world.ok("list", "--scope", "personal", "--json").json} == {"L4"}
    assert "quagga" not in world.ok("list", "--json").out
    world.ok("promote", "me/t:okapi", "--to", "L2")
    world.ok("promote")
    assert "okapi" in world.ok("context").out


@pytest.mark.parametrize(
    ("variable", "answer", "pinned", "waiting"),
    [("CLAUDECODE", b"y\n", True, 0), ("CLAUDECODE", b"n\n", False, 0), ("GEMINI_CLI", b"y\n", False, 1)],
)
def test_a_person_in_an_ide_is_asked_but_an_agents_terminal_is_not(world, variable, answer, pinned, waiting):
    on_terminal(world, variable, answer, "pin", "ops:deploy")
    assert (world.ok("show", "ops:deploy", "--json").json["pinned"], len(changes(world))) == (pinned, waiting)


def test_a_terminal_in_an_ide_is_a_persons(monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setattr(os, "isatty", lambda _: True)
    assert not caller.is_agent()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s")
    assert caller.is_agent()


def test_a_change_that_was_queued_without_a_folder_can_be_accepted(project):
    project.ws.remember("Tabs.", subject="a:b", pin=True)
    old = {"action": "replace", "memory": "a:b", "was": "Tabs.", "text": "Spaces.", "options": {"cite": []}}
    id = pending.Change(**old).id
    state.PENDING.prepare(project.ws.repo, id).write_text(json.dumps(old))
    project.ws.accept(id)
    assert project.ws.show("a:b")["text"] == "Spaces."
    assert pending.waiting(project.ws.repo) == []


def test_a_new_request_is_kept_where_the_first_release_does_not_call_it_damaged(project):
    change = pending.add(project.ws.repo, pending.Change("pin", "a:b", "Tabs."))
    assert pending.waiting(project.ws.repo) == [change]
    assert not (project.ws.repo.state / "pending-1").exists()


@pytest.mark.parametrize(("answer", "left"), [(b"y\n", 0), (b"\n", 1)])
def test_a_set_aside_store_goes_only_on_a_persons_yes(world, answer, left):
    (world.state / "sessions" / "damaged-1.duckdb").write_text("all that is left")
    assert world("session", "forget", "olf").code == 1
    assert len(world.ok("session", "forget", "--all", "--json").json["kept"]) == 1
    assert on_terminal(world, "NO_COLOR", answer, "session", "forget", "old") == 0
    assert len(list(world.state.glob("sessions/damaged-*"))) == left
