"""What comes of guards: counts, sharing them, and what `remember`, `status` and `review` make of them."""

import json

import pytest

from basecoat.errors import FormatError
from basecoat.ladder import usage_record, usage_store
from tests.hooks.hosts import Session, memory
from tests.hooks.test_guards import no_pip, shell


def override(project, times):
    for number in range(times):
        session = Session(project, "claude", id=f"session-{number}")
        assert shell(session, "pip install x")
        assert not shell(session, "pip install x")
        assert not shell(session, "pip install x")


def counts(project):
    (row,) = project.ws.guard()["guards"]
    return row["fired"], row["obeyed"], row["repeated"]


def proposals(project):
    return [one for one in project.ws.review()["candidates"] if one["kind"] == "guard"]


def test_firing_is_a_use_once_a_session_and_a_mended_guard_starts_afresh(project, claude):
    no_pip(project)
    override(project, 2)
    assert shell(claude, "pip install y")
    assert counts(project) == (3, 1, 2)
    assert project.ws.show("py:uv")["uses"] == 2
    project.ws.edit("py:uv", guards=[{"forbid-command": "pip install", "unless": "x"}])
    assert counts(project) == (0, 0, 0)


def test_outcomes_travel_with_the_teams_usage_under_a_key_of_their_own(project):
    no_pip(project)
    override(project, 2)
    repo = project.ws.repo
    data = usage_store.export(repo, ["py:uv"])
    assert (json.loads(data)["format"], b"py:uv" in data) == (1, False)
    assert "stops" not in json.loads(usage_store.export(repo, []))
    assert usage_store.store_team(repo, {"0123456789abcdef": data}) == []
    assert counts(project) == (4, 0, 4)


@pytest.mark.parametrize("stops", [{"a": [1, 2]}, {"a": [1]}, {"a": ["1", 0]}, {"a": [0, -1]}, []])
def test_a_record_with_impossible_outcomes_is_refused(stops):
    with pytest.raises(FormatError):
        usage_record.decode("x", json.dumps({"format": 1, "sessions": 1, "day": 1, "memories": {}, "stops": stops}))


@pytest.mark.parametrize(("verdict", "left"), [("accept", 0), ("reject", 1)])
def test_a_guard_that_is_usually_overridden_waits_for_a_person(project, verdict, left):
    no_pip(project)
    override(project, 3)
    assert project.ws.status()["overridden"] == ["py:uv"]
    (proposal,) = proposals(project)
    assert (proposal["action"], proposal["memory"]) == ("drop", "py:uv")
    getattr(project.ws, verdict)(proposal["id"])
    assert (project.ws.status()["overridden"], len(project.ws.guard()["guards"])) == ([], left)
    assert "drop" not in [one["action"] for one in proposals(project)]


def test_review_proposes_the_guards_that_a_memory_states_unless_history_breaks_them(project, claude):
    memory(project, "js:npm", "Never run `npm install`; use pnpm.")
    memory(project, "git:format", "Commit messages follow Conventional Commits.")
    for number in range(5):
        project.write("a.txt", str(number))
        project.commit("No type")
    (proposal,) = proposals(project)
    assert "npm install" in project.run("review", "--list").stdout
    project.run("review", "--accept", proposal["id"])
    assert shell(claude, "npm i")
    assert proposals(project) == []


def test_a_new_guard_that_would_fire_on_much_of_recent_history_gets_a_warning(project, claude):
    for number in range(4):
        project.write("a.py", f"print({number})\n")
        project.commit()
        claude.tool("Bash", {"command": f"pip install package{number}"})
    assert "3 of 3 recent commits" in project.run("remember", "Log.", "--forbid-text", r"print\(").stderr
    guards = [{"forbid-command": "pip install"}]
    assert "4 of 4 recent commands" in project.ws.remember("Use uv.", guards=guards)["noisy"][0]
    for number in range(20):
        claude.tool("Bash", {"command": f"uv add package{number}"})
    assert project.ws.remember("Use uv.", guards=guards)["noisy"] == []
