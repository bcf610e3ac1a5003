import os
import re
import subprocess

import pytest

from basecoat import state
from basecoat.authoring.views import MemoryView
from basecoat.cli.commands import EVERYDAY
from basecoat.report.status import Status
from tests.support import program


def rule(glob, words):
    return f'---\napplyTo: "{glob}"\n---\n' + "abc " * words


def test_status_counts_only_rules_for_every_file_as_always_on(project):
    project.write("instructions/big.instructions.md", rule("**", 300))
    project.write("instructions/small.instructions.md", rule("**/*", 100))
    project.write("instructions/python.instructions.md", rule("**/*.py", 1000))
    status = project.ws.status()
    assert set(status) == set(Status.__annotations__)
    assert (status["tiers"]["L1"]["tokens"], status["always_tokens"]) == (1400, 400)
    assert [(cost["path"], cost["tokens"]) for cost in status["costliest"]] == [
        ("instructions/big.instructions.md", 300),
        ("instructions/small.instructions.md", 100),
    ]
    assert "L3 holds no sessions" in project.run("status").stdout


def test_status_names_all_that_waits_for_a_person(project):
    project.write("a.py", "limit = 3\n")
    project.write(".basecoat/memories/a/broken.md", "---\ntier: L2\n")
    ws = project.ws
    ws.remember("The limit is three", subject="a:limit", cite=["a.py:1"])
    ws.remember("Deploy on Fridays", subject="a:deploy")
    ws.pin("a:deploy")
    ws.agent_change("a:deploy", "remove", reason="untrue")
    project.write("a.py", "limit = 4\n")
    said = {"role": "user", "text": "No, never use npm here. Always use pnpm.", "time": "2026-01-05T10:00:00Z"}
    ws.record([{"session": "one", "id": "1", **said}])

    status, candidates = ws.status(), ws.review()["candidates"]
    assert status["history"] == {"sessions": 1, "turns": 1}
    assert status["review"] == {"changes": 1, "lessons": len(candidates) - 1}
    assert status["review"]["lessons"] > 0
    printed = project.run("status").stdout
    for part in ("1 session with 1 turn", "1 agent change to judge", "1 stale", "a:limit", "a/broken.md"):
        assert part in printed


def test_status_opens_the_sessions_only_if_something_has_changed_since_the_last_drain(project, monkeypatch):
    def counts():
        status = project.ws.status()
        return status["history"]["turns"], status["review"]["lessons"]

    def say(session, text):
        project.ws.record({"session": session, "id": "1", "role": "user", "text": text, "time": "2026-01-05T10:00:00Z"})

    say("one", "No, never use npm here.")
    project.ws.drain()
    with monkeypatch.context() as patch:
        patch.delattr("basecoat.sessions.database.run")
        assert counts() == (1, 1)
    say("two", "No, never deploy on Fridays.")
    assert counts() == (2, 2)
    monkeypatch.setenv("BASECOAT_PRIVACY", "block")
    assert counts() == (2, 0)
    monkeypatch.delenv("BASECOAT_PRIVACY")
    project.ws.session_forget("one")
    assert counts() == (1, 1)
    state.VERDICTS.update(project.ws.repo, {project.ws.review()["candidates"][0]["id"]: "rejected"})
    assert counts() == (1, 0)
    monkeypatch.setenv("BASECOAT_RETENTION_DELETE_DAYS", "1")
    assert counts() == (0, 0)


def test_the_table_of_memories_says_what_their_views_say(project):
    project.write("a.py", "limit = 3\n")
    ws = project.ws
    ws.remember("The limit is three", subject="a:limit", cite=["a.py:1"])
    ws.remember("Deploy on Fridays", subject="a:old", until="2020-01-01", pin=True)
    ws.remember("Use pnpm", subject="a:used")
    for _ in range(3):
        ws.lookup("use pnpm")
    project.write("a.py", "limit = 4\n")
    assert [(row.id, row.heat, row.uses) for row in ws.memory_rows()] == [
        (view["id"], view["heat"], view["uses"]) for view in ws.memories()
    ]
    assert [row.flags for row in ws.memory_rows()] == ["stale", "pinned,expired,hidden", ""]
    assert [row.id for row in ws.memory_rows(stale=True)] == ["a:limit"]


def test_a_memory_is_shown_with_the_keys_that_its_type_has(project):
    id = project.ws.remember("Use pnpm")["id"]
    assert set(project.ws.show(id, history=True)) == set(MemoryView.__annotations__) - {"drift"}
    shown = project.ws.show(id)
    del shown["cues"]
    assert project.ws.memories() == [shown]


def test_memories_are_listed_when_their_usage_cannot_be_read(project, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    project.ws.remember("Use pnpm")
    monkeypatch.setattr("basecoat.jobs.moving.standing", refuse)  # Root can read a folder of any mode.
    assert [(memory["text"], memory["heat"]) for memory in project.ws.memories()] == [("Use pnpm", "unknown")]


def init_on_a_terminal(project, answers):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [*program(), "init"]
    (project.root / ".cursor").mkdir(exist_ok=True)
    with subprocess.Popen(command, cwd=project.root, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        printed = ""
        while chunk := read(ours):
            printed += chunk
            if printed.endswith(": "):
                question = printed.rpartition("\n")[2]
                answer = next((answer for words, answer in answers.items() if words in question), "n")
                os.write(ours, f"{answer}\n".encode())
    os.close(ours)
    assert process.returncode == 0, printed
    return printed


def read(terminal):
    try:
        return os.read(terminal, 4096).decode(errors="replace")
    except OSError:  # Linux's way to say that the other end has closed.
        return ""


def test_init_does_only_what_is_agreed_to_and_does_not_offer_it_again(project):
    first = init_on_a_terminal(project, {"git hooks": "y", "org's": ""})
    assert "Connect" in first
    assert project.ws.hosts_installed() == ["git"]
    assert not (project.root / ".github/agents").exists()
    project.write(".basecoat/config.yaml", "# ours\n")
    assert "git hooks" not in init_on_a_terminal(project, {"org's": ""})
    assert project.read(".basecoat/config.yaml") == "# ours\n"


def test_a_step_of_init_that_fails_is_reported_and_init_still_ends_well(project):
    printed = init_on_a_terminal(project, {"three agents": "y", "org's": "--not-a-url"})
    assert "error:" in printed
    assert "basecoat lookup" in printed
    assert list((project.root / ".github/agents").iterdir())


def test_new_agents_get_the_invariants_at_once(project):
    project.ws.remember("Use pnpm.", subject="js:pnpm")
    project.run("promote", "js:pnpm", "--to", "L0")
    project.ws.init(agents=True)
    assert "Use pnpm." in (project.root / ".github/agents/reviewer.agent.md").read_text()
    assert project.ws.compile(check=True)["changed"] == []


def test_init_tells_a_teammate_only_what_is_left_to_do(project, tmp_path):
    first = project.run("init", "--agents").stdout
    assert "Commit the new files" in first and "basecoat sync" not in first
    project.commit()
    project.git("init", "--bare", tmp_path / "remote")
    project.git("remote", "add", "origin", tmp_path / "remote")
    project.git("push", "origin", "main")
    later = init_on_a_terminal(project, {"org's": ""})
    assert "basecoat sync" in later and "Commit" not in later and "three agents" not in later
    project.run("sync")
    assert "basecoat sync" not in project.run("init").stdout


RULES = "# Rules\n\n- Use pnpm, never `npm install`.\n- The entry point is `src/old.js`.\n"


def outgrow(project):
    for path, text in (("AGENTS.md", RULES), ("pnpm-lock.yaml", ""), ("src/old.js", "1"), ("src/kept.js", "2")):
        project.write(path, text)
    project.commit()
    project.git("rm", "src/old.js")
    project.commit()


def test_init_without_a_terminal_shows_what_it_found_and_only_writes_the_settings(project):
    outgrow(project)
    printed = project.run("init").stdout
    assert "tokens of instructions" in printed
    assert "AGENTS.md:4: " in printed and "src/old.js" in printed
    assert "forbid-command npm install" in printed
    assert printed.endswith("git add .basecoat\n")
    assert project.ws.memories() == []


def test_init_makes_guards_once_and_names_only_its_own_files_to_commit(project):
    outgrow(project)
    project.write("draft.txt", "Mine.")
    printed = init_on_a_terminal(project, {"Connect": "y", "Make the guards": "y", "org's": ""})
    assert project.json("guard", "npm install")["fired"]
    assert project.read("AGENTS.md") == RULES
    staging = printed.partition("git add ")[2]
    assert ".basecoat" in staging and ".cursor/hooks.json" in staging and "draft.txt" not in staging
    assert "Make the guards" not in init_on_a_terminal(project, {"org's": ""})


def test_help_leads_with_the_everyday_commands(project):
    first_panel = project.run("--help").stdout.partition("Start here")[2].partition("╰")[0]
    assert re.findall(r"(?m)^│ (\w+)", first_panel) == list(EVERYDAY)
