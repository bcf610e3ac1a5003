import json
import os
import subprocess
import sys
import time

import pytest

from basecoat import BasecoatError, state
from basecoat.jobs import counting, moving
from basecoat.ladder import packed_rows, usage_log, usage_store
from basecoat.ladder.usage_record import MAX_RECORD_BYTES, UsageRecord, Use, decode, encode, key, today
from basecoat.model import Item
from basecoat.repo import Repo
from tests.ladder.support import idle, ledger, moves, store, tree, use

A = "t:a"


@pytest.fixture(autouse=True)
def _memory(project):
    store(project, A)


@pytest.fixture
def clock(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(usage_log, "time", type("Clock", (), {"time": staticmethod(lambda: now[0])}))
    return now


def counts(project, id=A):
    ws = project.ws
    standing = moving.standing(ws, [ws.catalog().memory(id)])[id]
    return standing["uses"], standing["sessions"]


def sessions(project):
    return usage_store.CountsReader(Repo(project.root)).refresh().sessions


def test_counting_changes_no_tracked_file(project):
    before = tree(project)
    use(project, A, ["one"] * 3)
    assert tree(project) == before


def test_a_session_seen_again_is_the_same_session(project):
    use(project, A, ["one", "two"])
    idle(project, 30)
    use(project, A, ["one"], "fetch")
    assert (counts(project), sessions(project)) == ((3, 2), 32)


def test_a_hook_counts_once_a_session_and_lookups_each_time(project):
    use(project, A, ["one", "one", "two", "one"], "hook")
    assert counts(project) == (2, 2)
    use(project, A, ["one", "one"])
    assert counts(project) == (4, 2)


def test_editing_a_cited_file_counts_only_against_idleness(project):
    use(project, A, ["one"] * 3)
    project.ws.promote()
    use(project, A, map(str, range(15)), "cited-edit")
    assert (counts(project), moves(project.ws.promote())) == ((3, 1), [])


def test_nothing_counts_in_ci(project, monkeypatch):
    monkeypatch.setenv("CI", "true")
    use(project, A, ["one"])
    assert (counts(project), sessions(project)) == ((0, 0), 0)


def test_lookups_less_than_half_an_hour_apart_are_one_session(project, clock):
    for minutes in (0, 29, 29, 31):
        clock[0] += minutes * 60
        use(project, A, [None])
    assert counts(project) == (4, 2)


def test_a_started_session_spans_pauses_and_exists_from_its_first_lookup(project, clock):
    name = project.ws.session_start()["session"]
    assert sessions(project) == 0
    for _ in range(2):
        clock[0] += 3600
        use(project, A, [None])
    assert project.ws.session_end() == {"session": name, "counted": True}
    use(project, A, [None])
    assert (counts(project), project.ws.session_end()["session"]) == ((3, 2), None)


def test_a_session_that_was_never_ended_closes_overnight(project, clock):
    project.ws.session_start()
    for _ in range(3):
        use(project, A, [None])
        clock[0] += 86400
    assert counts(project) == (3, 3)


def test_one_conversation_is_one_session_through_every_interface(project, monkeypatch):
    use(project, A, ["talk"], "hook")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "talk")
    use(project, A, [None, "~connection"])
    assert counts(project) == (3, 1)
    monkeypatch.setenv("BASECOAT_SESSION", "other")
    use(project, A, [None])
    assert counts(project) == (4, 2)


def test_a_torn_line_loses_nothing_else(project):
    use(project, A, ["one"])
    with open(project.root / ".git/basecoat/usage/journal.jsonl", "ab") as file:
        file.write(b'[1]\n{"how":"lookup"}\n\xff\x00\n{"time":17,"how":"look')
    use(project, A, ["two"])
    assert counts(project) == (2, 2)


def test_the_journal_stays_bounded_without_a_reader(project, monkeypatch):
    monkeypatch.setattr(usage_log, "_FOLD_AT_BYTES", 4000)
    monkeypatch.setattr(usage_store, "_FOLD_AT_BYTES", 2000)
    monkeypatch.setattr(usage_store, "_GRACE_SECONDS", -1)
    use(project, A, [f"s{number % 7}" for number in range(1000)])
    assert sum(path.stat().st_size for path in (project.root / ".git/basecoat/usage").iterdir()) < 12_000
    assert counts(project) == (1000, 7)


def test_writers_and_folders_at_once_lose_and_repeat_nothing(project):
    script = (
        "import sys; from basecoat import Workspace; from basecoat.ladder import usage_log, usage_store\n"
        "usage_log._FOLD_AT_BYTES = usage_store._FOLD_AT_BYTES = 1500\n"
        "ws = Workspace(); item = ws.catalog().get('t:a')\n"
        "for _ in range(250): ws.count([item], session=sys.argv[1])"
    )
    reader = project.ws
    writers = [subprocess.Popen([sys.executable, "-c", script, str(name)], cwd=project.root) for name in range(4)]
    while any(writer.poll() is None for writer in writers):
        assert counting.uses(reader).get(A, 0) <= 1000
        time.sleep(0.01)
    assert (counting.uses(reader), counts(project)) == ({A: 1000}, (1000, 4))


def test_a_fold_that_is_killed_halfway_loses_nothing(project, monkeypatch):
    use(project, A, ["one"] * 5)
    with monkeypatch.context() as patch:
        patch.setattr(usage_store, "_FOLD_AT_BYTES", 1)
        patch.setattr(state.Place, "write", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            counting.uses(project.ws)
    use(project, A, ["two"])
    assert counts(project) == (6, 2)


def test_a_damaged_snapshot_demotes_nothing_and_a_newer_one_is_refused(project):
    use(project, A, ["one"] * 3)
    project.ws.promote()
    os.remove(project.root / ".git/basecoat/usage/journal.jsonl")
    project.write(".git/basecoat/usage/snapshot.json", '{"format": 1, "memories": {"t:a@0": [1')
    idle(project, 12)
    assert moves(project.ws.promote()) == []
    project.write(".git/basecoat/usage/snapshot.json", '{"format": 2}')
    with pytest.raises(BasecoatError, match="newer basecoat"):
        project.ws.promote()


def test_counting_imports_nothing_heavy(project):
    script = (
        "import sys; from basecoat.ladder import usage_log; from basecoat.repo import Repo;"
        "usage_log.count(Repo(), [], 's', 'hook', None); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True).split()
    assert not {"duckdb", "filelock", "hashlib", "yaml", "subprocess", "basecoat.ladder.rules"} & set(loaded)


def test_misses_are_kept_redacted_and_not_at_all_when_privacy_blocks(project, monkeypatch):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    project.ws.count([], query=f"deploy with {token}")
    project.ws.count([Item("docs/a.md", "doc", "L4", "project", "text")], query="found a page")
    monkeypatch.setenv("BASECOAT_PRIVACY", "block")
    project.ws.count([], query="never kept")
    (miss,) = usage_log.misses(Repo(project.root))
    assert miss["query"].startswith("deploy with") and token not in miss["query"]


def test_usage_is_carried_to_the_survivor_of_a_merge(project):
    store(project, "t:b")
    use(project, A, ["one", "two"])
    use(project, "t:b", ["two", "three"])
    ws = project.ws
    ws.count([Item("unit/1", "unit", "L3", "personal", "text")], session="four")
    for _ in range(2):
        counting.carry_usage(ws, [ws.catalog().memory("t:b"), "unit/1"], ws.catalog().memory(A))
    assert (counts(project), counts(project, "t:b")) == ((5, 4), (0, 0))


def test_what_is_exported_names_nothing(project):
    store(project, "t:unpushed")
    use(project, A, ["session-name"])
    use(project, "t:unpushed", ["session-name"])
    data = usage_store.export(Repo(project.root), [A])
    assert list(decode("me", data).memories) == [key(A)]
    assert b"t:a" not in data and b"session-name" not in data


def test_a_ledger_is_bounded_and_keeps_the_latest():
    ids = [f"t:{number}" for number in range(3000)]
    uses = {key(id): Use(400, 1, number, (3000,) * 400) for number, id in enumerate(ids)}
    data = encode(UsageRecord("me", 3000, 20_000, uses), ids, 20)
    assert len(data) <= MAX_RECORD_BYTES and key(ids[-1]) in decode("me", data).memories


def blob(use=(1, 1, 1, [1], 10, 0, 0), **fields):
    return json.dumps({"format": 1, "sessions": 1, "day": 20_000, "memories": {key(A): use}} | fields).encode()


MALFORMED = [b"", b"[]", b"\xff", b"[" * 100_000, blob(format=2), blob(day="x"), blob(team_day="x"), blob(sessions=-1)]
MALFORMED += [blob(memories=[]), blob([1]), blob((1, 9, 1, [1], 0, 0, 0)), blob((1, 1, 1, "1", 0, 0, 0))]
MALFORMED += [blob((1, 1, 1, [1], 0, 7, 0)), blob((1.5, 1, 1, [1], 0, 0, 0)), blob((1, 1, 1, [[1]], 0, 0, 0))]


def test_malformed_ledgers_are_skipped_with_a_warning(project):
    repo = Repo(project.root)
    warnings = usage_store.store_team(repo, {"good": blob()} | {f"bad{at}": data for at, data in enumerate(MALFORMED)})
    assert len(warnings) == len(MALFORMED)
    assert [found.contributor for found in usage_store.team_records(repo)] == ["good"]


def test_a_teammate_is_silent_only_as_of_the_last_sync(project):
    store(project, A, tier="L2")
    repo = Repo(project.root)
    usage_store.store_team(repo, {"mate": encode(ledger("mate", [[A] * 3], day=today() - 90), [A], 20)})
    usage_store.mark_synced(repo)
    idle(project, 20)
    assert moves(project.ws.promote()) == []
    usage_store.mark_synced(repo)
    assert moves(project.ws.promote()) == [(A, "L2", "L4")]


def test_repair_names_damage_once_and_keeps_the_damaged_files(project):
    assert counting.usage_repair(project.ws) == []
    use(project, A, ["one"])
    folder = project.root / ".git/basecoat/usage"
    for name in ("journal.jsonl", "snapshot.json", "team.json"):
        with open(folder / name, "a") as file:
            file.write('{"format": 1, "ledgers": [["cut off')
    assert len(counting.usage_repair(project.ws)) == 3
    assert (counting.usage_repair(project.ws), len(list(folder.glob("*.damaged-*"))), counts(project)) == (
        [],
        2,
        (1, 1),
    )


def test_dropped_usage_is_not_inherited(project):
    use(project, A, ["one"] * 3, "hook")
    counting.drop_usage(project.ws, A)
    assert counts(project) == (0, 0)


def test_folding_keeps_every_count(project, monkeypatch):
    rule = Item("AGENTS.md", "rule", "L1", "project", "text", path="AGENTS.md")
    project.ws.count([rule], session="one")
    use(project, A, ["one", "two"], "hook")
    project.ws.promote(A, to="L1")
    monkeypatch.setattr(usage_store, "_FOLD_AT_BYTES", 1)
    before = usage_store.CountsReader(Repo(project.root)).refresh().memories
    use(project, A, ["two"], "hook")
    after = usage_store.CountsReader(Repo(project.root)).refresh()
    assert after.memories == before == {"t:a@0": Use(2, 2, 2, (1, 2), 20, 2, 2)}


def test_a_lookup_parses_only_the_usage_that_it_needs(project, monkeypatch):
    ws = project.ws
    ws.count([Item(f"unit/{number}", "unit", "L3", "personal", "text") for number in range(2000)], session="one")
    use(project, A, ["one"] * 2)
    counting.uses(ws)
    parsed, parse = [], packed_rows._numbers
    monkeypatch.setattr(packed_rows, "_numbers", lambda row: parsed.append(row) or parse(row))
    assert project.ws.lookup("keep it simple", session="one")["hits"][0]["earned"] == "L2"
    assert 0 < len(parsed) < 10


def test_a_started_session_is_an_idle_one_only_if_it_had_a_lookup(project):
    use(project, A, ["one"] * 3)
    ws = project.ws
    ws.promote()
    for looks_up, expected in ((False, []), (True, [(A, "L2", "L4")])):
        for _ in range(10):
            ws.session_start()
            if looks_up:
                assert ws.lookup("zebra")["hits"] == []
            assert ws.session_end()["counted"] == looks_up
        assert moves(ws.promote()) == expected


def test_feedback_in_ci_says_that_it_was_not_counted(project, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert "not counted" in project.run("feedback", A, "--helpful").stdout
