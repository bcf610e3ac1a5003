import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import duckdb
import pytest

from basecoat import state
from basecoat.errors import BasecoatError, BusyError
from basecoat.jobs import recording
from basecoat.sessions import database, journal, turn_index
from tests.sessions.support import column, event, everything, fix, indexed, jsonl, load, store_file, texts
from tests.support import until


def test_the_storage_version_is_pinned_also_after_a_rewrite(project):
    load(project, fix() + fix("s2"))
    project.ws.session_forget(["s2"])
    with duckdb.connect(store_file(project), read_only=True) as db:
        assert db.sql("SELECT tags FROM duckdb_databases()").fetchall()[0][0]["storage_version"] == "v1.4.0+"


def test_a_newer_format_is_refused_and_left_alone(project):
    load(project, fix())
    with duckdb.connect(store_file(project)) as db:
        db.execute("INSERT INTO migrations VALUES (999)")
    before = store_file(project).read_bytes()
    assert "newer basecoat (format 999)" in project.run("session", "list", code=1).stderr
    assert [severity for _, severity, _ in recording.session_repair(project.ws)] == ["error"]
    assert store_file(project).read_bytes() == before


def test_a_failed_migration_changes_nothing(project, monkeypatch):
    load(project, fix())
    shipped = database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", (*shipped, "DELETE FROM turns; SELECT missing"))
    with pytest.raises(BasecoatError):
        project.ws.drain()
    monkeypatch.setattr(database, "MIGRATIONS", (*shipped, "ALTER TABLE pins ADD note VARCHAR"))
    assert column(project, "SELECT count(*) FROM turns ANTI JOIN pins ON note = text") == [9]


DAMAGE = {
    "garbage": lambda data: b"garbage" * 3000,
    "empty": lambda data: b"",
    "cut": lambda data: data[:13000],
    "scrambled": lambda data: data[:12288] + bytes(byte ^ 1 for byte in data[12288:]),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_store_is_set_aside_and_an_import_fills_a_new_one(project, damage):
    load(project, fix())
    store_file(project).write_bytes(broken := damage(store_file(project).read_bytes()))
    project.ws.record([event(1, "meanwhile", session="s2")])
    assert "set aside" in project.run("session", "import", project.root.parent / "events.jsonl").stderr
    assert [file.read_bytes() for file in state.DAMAGED_STORES.paths(project.ws.repo)] == [broken]
    assert column(project, "SELECT count(*) FROM turns") == [10]
    aside = [path for path, _, _ in recording.session_repair(project.ws)]
    forgotten = project.ws.session_forget(["s1"], confirm=lambda _: True)
    assert forgotten == {"forgotten": ["s1"], "memories": [], "deleted": aside, "kept": [], "unknown": []}
    assert "advisory" not in everything(project)


def test_what_only_a_damaged_store_holds_goes_when_a_person_agrees(project):
    load(project, fix())
    store_file(project).write_bytes(b"damaged" * 1000 + b"advisory")
    assert "no session has the id" in project.run("session", "forget", "s1", code=1).stderr
    assert project.ws.session_forget(everything=True)["kept"]
    assert project.ws.session_forget(everything=True, confirm=lambda _: True)["deleted"]
    assert "advisory" not in everything(project)


@pytest.mark.parametrize("pattern", ["", "meta.json", "*.store", "*.term", "*.idx"])
def test_a_damaged_index_is_rebuilt_from_the_store(project, pattern):
    load(project, fix())
    before, folder = indexed(project), turn_index.folder(project.ws.repo)
    for file in list(folder.glob(pattern)) if pattern else ():
        size = file.stat().st_size
        file.unlink()
        file.write_bytes(b"x" * size)
    if not pattern:
        shutil.rmtree(folder)
    assert project.json("lookup", "deadlock")["hits"][0]["event"] == "2"
    assert recording.session_repair(project.ws) == []
    assert indexed(project) == before


def test_a_damaged_journal_file_loses_nothing_else(project):
    for at in range(3):
        project.ws.record([event(f"{at}a", f"turn {at}a"), event(f"{at}b", f"turn {at}b")])
    first, second, _ = journal.segments(project.ws.repo)
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes()[:-30])
    assert texts(project) == ["turn 1a", "turn 2a", "turn 2b"]
    assert state.REJECTED.names(project.ws.repo) == [second.name]


def test_a_journal_file_that_is_no_longer_utf8_keeps_its_events(project):
    project.ws.record([event("a", "one"), event("b", "turn two")])
    (file,) = journal.segments(project.ws.repo)
    file.write_bytes(file.read_bytes().replace(b"turn ", b"turn\xff"))
    assert texts(project) == ["one", "turn\ufffdtwo"]


@contextmanager
def another_program(project):
    code = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", code, store_file(project)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield


def test_lookups_and_writes_go_on_while_another_program_holds_the_file(project):
    load(project, fix())
    with another_program(project):
        assert project.ws.record([event(1, "meanwhile", session="s2")])[0]["stored"]
        assert load(project, fix("s3"), "more.jsonl")["waiting"] == 10
        found = project.ws.lookup("deadlock")
        assert found["hits"] and not found["degraded"]
        with pytest.raises(BusyError, match="nothing was forgotten"):
            project.ws.session_forget(["s1"])
    assert column(project, "SELECT count(*) FROM turns") == [19]


WRITER = """
import itertools, os, sys, time
from basecoat import Workspace
ws = Workspace()
for at in itertools.count():
    ws.record([{"session": sys.argv[1], "id": at, "role": "user", "text": "deadlock"}])
    os.write(1, f"{sys.argv[1]} {at}\\n".encode())
    time.sleep(0.05)
"""
LOOPS = ("ws.drain()", "ws.session_import(['../big.jsonl'], restore=True)", "ws.lookup('deadlock', count=False)")


def test_no_acknowledged_event_is_lost_or_doubled_when_processes_are_killed(project, tmp_path):
    big = project.write("../big.jsonl", jsonl(one for at in range(100) for one in fix(f"imported{at}")))
    jobs = [WRITER] * 16 + [f"from basecoat import Workspace\nws = Workspace()\nwhile 1: {loop}" for loop in LOOPS]
    rng = random.Random(1)
    with open(tmp_path / "acks", "a") as acks, open(tmp_path / "errors", "a") as errors:

        def start(job):
            name = f"w{rng.randrange(10**9)}"
            return subprocess.Popen([sys.executable, "-c", job, name], cwd=project.root, stdout=acks, stderr=errors)

        running = [start(job) for job in jobs]
        try:
            for _ in range(10):
                time.sleep(rng.uniform(0.2, 0.7))
                for at in (rng.randrange(16), rng.choice((16, 17))):
                    running[at].kill()
                    running[at].wait()
                    running[at] = start(jobs[at])
            until((tmp_path / "acks").read_text)
        finally:
            for process in running:
                process.kill()
                process.wait()
    project.ws.session_import([big])
    assert (tmp_path / "errors").read_text() == ""
    stored = column(project, "SELECT session || ' ' || id FROM turns")
    assert len(stored) == len(set(stored))
    assert set(stored) > set((tmp_path / "acks").read_text().splitlines()) != set()
    assert sum(name.startswith("imported") for name in stored) == 900
    assert len(indexed(project, kind="turn")) == len(stored) - 200
    assert state.DAMAGED_STORES.paths(project.ws.repo) == []


def test_rows_too_wide_for_the_usual_memory_are_still_stored(project, monkeypatch):
    monkeypatch.setattr(database, "_MEMORY", ("2MB", "1GB"))
    assert load(project, [event(at, "walrus " * 2000) for at in range(200)])["waiting"] == 0
    assert len(indexed(project, kind="turn")) == 200
