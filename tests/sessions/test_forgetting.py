import json
import shutil
import sys

import pytest

from basecoat import state
from basecoat.errors import NotFoundError
from basecoat.jobs import past_sessions
from basecoat.sessions import journal, pulse, purging
from tests.sessions.support import column, event, everything, exported, fix, indexed, jsonl, load, texts


def test_a_forgotten_session_is_in_no_file_and_does_not_come_back(project):
    events = fix("gone", "walrus") + fix()
    file = project.write("../log.jsonl", jsonl(events) + '{"session": "gone", "text": "walrus again and\n')
    ws = project.ws
    ws.session_import([file])
    ws.record([event("late", "walrus in the journal", session="gone")])
    pulse.write(ws.repo, "gone", goal="feed the walrus")
    state.TURN_VECTORS.prepare(ws.repo).write_text("walrus")
    state.JOURNAL.path(ws.repo, ".killed.basecoat-tmp").write_text('[["gone","x","walrus')
    ws.lookup("walrusless", session="gone")
    before = exported(project, "s1")

    assert project.json("session", "forget", "gone")["forgotten"] == ["gone"]
    assert "walrus" not in everything(project)
    assert exported(project) == before
    assert len(indexed(project, session="s1")) == 8

    assert ws.session_import([project.write("../copy.jsonl", file.read_text())])["forgotten"] == 9
    assert ws.record([event("later", "walrus", session="gone")])[0]["stored"] is False
    assert "walrus" not in everything(project)
    assert ws.session_import([file], restore=True)["events"] == 9


def test_an_unknown_id_forgets_nothing(project):
    load(project, fix())
    with pytest.raises(NotFoundError):
        project.ws.session_forget(["s1", "s"])
    assert len(project.ws.session_list()) == 1
    project.run("session", "forget", code=2)
    assert project.ws.session_forget(everything=True)["forgotten"] == ["s1"]
    assert "flaky" not in everything(project)


@pytest.mark.parametrize("step", ["database.Store.rewrite", "turn_index.write"])
def test_a_forget_that_was_killed_is_finished_by_the_next_drain(project, monkeypatch, step):
    load(project, fix("gone", "walrus") + fix())
    purging.mark(project.ws.repo, ["gone"])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(f"basecoat.sessions.{step}", lambda *_: sys.exit())
        project.ws.drain()
    project.ws.drain()
    assert "walrus" not in everything(project)
    assert len(indexed(project, session="s1")) == 8


@pytest.mark.parametrize("damaged", [None, "meta.json", "*.store"])
def test_forgetting_leaves_the_other_sessions_as_they_were_indexed(project, damaged):
    events = fix("gone", "walrus") + fix() + fix("s2", "cache")
    load(project, events[::2])
    load(project, events[1::2], "more.jsonl")
    before = indexed(project, session=["s1", "s2"])
    for file in state.TURN_INDEX.path(project.ws.repo).glob(damaged) if damaged else ():
        file.write_bytes(file.read_bytes()[::-1])

    project.ws.session_forget("gone")
    assert "walrus" not in everything(project)
    assert sorted(indexed(project)) == sorted(before)
    assert not state.PREVIOUS_TURN_INDEX.exists(project.ws.repo)


def test_forgetting_copies_no_wrong_byte_of_the_index(project):
    load(project, [*fix("gone", "walrus"), event("kept", "Ask Zqxjkvw first")])
    (file,) = state.TURN_INDEX.path(project.ws.repo).glob("*.store")
    assert b"Zqxjkvw" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"Zqxjkvw", b"Zqxjkvv"))
    project.ws.session_forget("gone")
    assert "Zqxjkvv" not in everything(project)
    assert project.ws.lookup("Zqxjkvw")["hits"]


def test_by_default_nothing_is_removed(project):
    load(project, [one | {"time": "2001-01-01"} for one in fix()])
    assert project.ws.session_prune() == {"turns": 0, "units": 0}
    assert column(project, "SELECT count(*) FROM turns") == [9]


def test_old_turns_are_compressed_to_their_units(project, monkeypatch):
    recent = [event("new", "Add a cache") | {"time": ""}]
    load(project, fix() + recent)
    units = project.ws.session_sql("FROM units ORDER BY started")
    monkeypatch.setenv("BASECOAT_RETENTION_COMPRESS_DAYS", "1")
    project.ws.drain()
    assert texts(project) == ["Add a cache"]
    assert "deadlock" not in everything(project)
    assert load(project, fix() + recent, "again.jsonl")["events"] == 0
    assert project.ws.session_sql("FROM units ORDER BY started") == units
    assert [item.text for item in indexed(project, file="db/migration.py")] == [units[0]["text"]]
    assert past_sessions.session_show(project.ws, units[0]["id"])["events"] == []
    assert [session["id"] for session in project.ws.session_list(file="db/schema.py")] == ["s1"]
    assert [json.loads(line)["text"] for line in exported(project).splitlines()] == [units[0]["text"], "Add a cache"]


def test_deleting_old_sessions_keeps_pinned_and_used_units(project, monkeypatch):
    events = fix("pinned", "otter") + fix("used", "badger") + fix("idle", "walrus")
    load(project, [*events, event(1, "recent", session="new") | {"time": ""}])
    project.run("session", "pin", indexed(project, kind="unit", session="pinned")[0].id)
    project.ws.count(indexed(project, kind="unit", session="used"), session="today")
    monkeypatch.setenv("BASECOAT_RETENTION_DELETE_DAYS", "1")
    assert project.ws.session_prune() == {"turns": 27, "units": 1}
    assert {item.session for item in indexed(project)} == {"pinned", "used", "new"}
    assert load(project, events, "again.jsonl")["events"] == 0
    assert "walrus" not in everything(project)
    assert project.ws.session_prune() == {"turns": 0, "units": 0}
    assert journal.backlog(project.ws.repo) == 0


@pytest.mark.parametrize("days", ["0", "1"], ids=["whole", "compressed"])
def test_a_backup_restores_units_and_their_pins(project, monkeypatch, days):
    later = [one | {"id": f"b{one['id']}", "time": one["time"].replace("T10", "T11")} for one in fix(topic="otter")]
    load(project, fix() + later)
    units = project.ws.session_sql("SELECT id, text, changed, refs FROM units ORDER BY started")
    project.ws.session_pin(units[1]["id"])
    monkeypatch.setenv("BASECOAT_RETENTION_COMPRESS_DAYS", days)
    project.run("session", "export", "-o", backup := project.root.parent / "backup.jsonl")
    shutil.rmtree(state.STORE.folder(project.ws.repo))
    project.ws.session_import([backup])
    assert project.ws.session_sql("SELECT id, text, changed, refs FROM units ORDER BY started") == units
    assert [past_sessions.session_show(project.ws, unit["id"])["pinned"] for unit in units] == [False, True]
