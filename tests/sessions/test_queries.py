import pytest

from basecoat import state
from basecoat.errors import BasecoatError, NotFoundError
from basecoat.model import Item
from basecoat.sessions import database, draining, unseen_turns
from tests.sessions.support import column, event, everything, fix, indexed, load, store_file


@pytest.fixture
def history(project):
    later = [one | {"time": one["time"].replace("03-04", "05-06")} for one in fix("s2", "cache")]
    load(project, fix() + later)
    return project


def test_with_no_sessions_nothing_is_listed_or_created(project):
    assert project.json("session", "list") == []
    assert project.ws.drain() == {"events": 0, "waiting": 0}
    assert not state.STORE.exists(project.ws.repo)
    assert column(project, "SELECT count(*) FROM turns") == [0]


def test_sessions_are_listed_latest_first_and_by_file_and_date(history):
    def ids(**filters):
        return [session["id"] for session in history.ws.session_list(**filters)]

    assert ids() == ids(file="db") == ids(file="db/schema.py") == ["s2", "s1"]
    assert ids(since="2026-04-01") == ids(file="./db/cache.py") == ids(limit=1) == ["s2"]
    assert ids(file="d") == []


def test_lookup_finds_how_something_was_fixed(history):
    hits = history.json("lookup", "how did we fix the flaky migration?")["hits"]
    assert {(hit["tier"], hit["session"]) for hit in hits[:2]} == {("L3", "s1")}
    unit = next(hit for hit in hits if hit["kind"] == "unit")
    assert "advisory lock" in history.run("show", unit["id"]).stdout
    assert {hit["session"] for hit in history.ws.lookup(files=["db/cache.py"])["hits"]} == {"s2"}
    assert {hit["session"] for hit in history.ws.lookup("flaky", since="2026-04-01")["hits"]} == {"s2"}


def test_a_turn_is_shown_with_its_neighbours(history):
    failure = next(item for item in indexed(history, session="s1", kind="turn") if "deadlock" in item.text)
    shown = history.ws.show(failure.id)
    assert (shown["event"], shown["ok"], shown["command"]) == ("2", False, "pytest tests/db")
    assert [turn["event"] for turn in shown["before"] + shown["after"]] == ["0", "1", "3", "4", "5"]
    assert "> Bash (failed)" in history.run("show", failure.id).stdout
    with pytest.raises(NotFoundError):
        history.ws.show("turn/000000000000")


def test_sql_can_only_read_the_tables(history):
    outside = history.write("../outside.csv", "a\n1\n")
    for query in (
        "DELETE FROM turns",
        "SELECT 1; DROP TABLE turns",
        f"COPY turns TO '{outside}'",
        f"FROM read_csv('{outside}')",
        f"FROM glob('{outside.parent}/*')",
        f"ATTACH '{outside}.duckdb'",
        "SET enable_external_access = true",
        "SELECT error('Corrupt database')",
        "",
    ):
        with pytest.raises(BasecoatError):
            history.ws.session_sql(query)
    assert outside.read_text() == "a\n1\n"
    assert history.json("session", "sql", "SELECT count(*) AS n FROM turns;") == [{"n": 18}]


def test_a_learner_reads_each_turn_once_and_its_finds_last_as_long_as_their_session(history):
    repo = history.ws.repo

    def learn(opened):
        new = [turn.text for turns, seen in unseen_turns.unread(opened, "test") for turn in turns if turn.n > seen]
        unseen_turns.publish(
            opened, [Item("note/1", "unit", "L3", "personal", "walrus", session="s2", tags=("lesson",))]
        )
        draining.update(opened)
        return new

    assert len(database.run(repo, learn)) == 18
    load(history, [event("x", "one more")])
    assert database.run(repo, learn) == ["one more"]
    draining.reindex(repo)
    assert (
        [item.text for item in indexed(history, mark="lesson", id="note/1")]
        == [history.ws.show("note/1")["text"]]
        == ["walrus"]
    )
    history.ws.session_forget(["s2"])
    assert "walrus" not in everything(history)


def test_a_long_session_is_read_in_parts_from_its_first_new_turn(project, monkeypatch):
    def read(opened):
        return [([turn.event for turn in turns], seen) for turns, seen in unseen_turns.unread(opened, "test")]

    monkeypatch.setattr(unseen_turns, "PART_TURNS", 2)
    load(project, [event(at, "Why?", ("user", "assistant")[at % 2], minute=at * 2) for at in range(6)])
    assert len(database.run(project.ws.repo, read)) == 3
    load(project, [event("late", "Because.", "assistant", minute=7)])
    assert database.run(project.ws.repo, read) == [(["2", "3", "late"], 6), (["4", "5"], 0)]


def test_sql_cannot_read_even_the_store_as_a_file(project):
    load(project, fix())
    with pytest.raises(BasecoatError, match="disabled"):
        project.ws.session_sql(f"SELECT size FROM read_blob({database.quoted(store_file(project))})")
