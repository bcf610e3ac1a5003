"""Wrong clocks, merges, renames and departures, between real clones."""

import time

import pytest

from basecoat.ladder import usage_record
from tests.ladder.support import moves

A, B = "db:retry", "ui:colour"
FALL = [(A, "L2", "L4")]


@pytest.fixture
def clock(monkeypatch):
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * 86400)


def idle(person, count, name="idle"):
    person.use(None, *(f"{name}-{number}" for number in range(count)))


def raised_by_bob(team, id=A, sessions=("one", "two", "three")):
    """Ann promotes what only Bob has used."""
    ann, bob = team.founder, team.join("bob")
    bob.use(id, *sessions)
    bob.sync()
    ann.sync()
    assert ann.ws.promote()["moves"]
    ann.publish()
    bob.git("pull", "-q")
    return ann, bob


def in_ci(team, monkeypatch, name="ci", **clone):
    with monkeypatch.context() as patch:
        patch.setenv("CI", "true")
        job = team.join(name, **clone)
        job.sync()
        return moves(job.ws.promote())


@pytest.mark.parametrize("days", [-400, -70, 70, 400])
@pytest.mark.parametrize("wrong", ["ann", "bob"])
def test_one_wrong_clock_demotes_and_prunes_nothing(team, clock, monkeypatch, wrong, days):
    ann, bob = raised_by_bob(team)
    for round in range(2):
        for name, person in (("bob", bob), ("ann", ann)):
            clock(days if name == wrong else 0)
            idle(person, 11 if person is ann else 1, f"round-{round}")
            assert person.sync()["usage"]["pruned"] == 0
            assert moves(person.ws.promote()) == []
    clock(0)
    assert in_ci(team, monkeypatch) == []
    assert len(team.remote.refs()) == 2


def test_a_merge_keeps_the_teams_uses_and_the_survivor_can_fall(team, monkeypatch):
    ann, bob = raised_by_bob(team, B, "abcde")
    ann.ws.merge([A, B])
    ann.publish()
    bob.git("pull", "-q")
    for person in (bob, ann):
        person.sync()
        assert (person.ws.show(A)["uses"], person.ws.show(A)["tier"]) == (5, "L1")
    idle(bob, 10)
    bob.sync()
    assert in_ci(team, monkeypatch) == [(A, "L1", "L4")]


def test_a_survivor_climbs_by_uses_that_it_took_in(team):
    ann, bob = team.founder, team.join("bob")
    bob.use(B, "one", "two", "three")
    ann.ws.merge([A, B])
    ann.publish()
    bob.git("fetch", "-q")
    bob.sync()
    ann.sync()
    assert moves(ann.ws.promote()) == [(A, "L4", "L2")]


def test_what_a_leaver_raised_falls_once_the_others_have_gone_without_it(team, monkeypatch):
    ann, bob = raised_by_bob(team)
    bob.sync(leave=True)
    idle(ann, 9)
    ann.sync()
    assert moves(ann.ws.promote()) == []
    idle(ann, 10)
    ann.sync()
    assert in_ci(team, monkeypatch) == FALL


def test_what_a_leaver_raised_stays_while_someone_uses_it(team):
    ann, bob = raised_by_bob(team)
    bob.sync(leave=True)
    idle(ann, 15)
    ann.use(A, "late")
    ann.sync()
    assert moves(ann.ws.promote()) == []


def test_what_a_pruned_contributor_raised_falls(team, clock):
    ann, _ = raised_by_bob(team)
    clock(200)
    team.remote.plant({"here": usage_record.encode(usage_record.UsageRecord("", 1, usage_record.today(), {}), [], 20)})
    idle(ann, 10)
    assert ann.sync()["usage"]["pruned"] == 1
    assert moves(ann.ws.promote()) == FALL


def test_a_new_clone_waits_before_it_adopts_and_never_does_without_syncing(team):
    _, bob = raised_by_bob(team)
    bob.sync(leave=True)
    cy, offline = team.join("cy"), team.join("offline")
    for count, expected in ((0, []), (29, []), (30, FALL)):
        idle(cy, count)
        cy.sync()
        assert moves(cy.ws.promote()) == expected
        idle(offline, count)
        assert moves(offline.ws.promote()) == []


def test_each_clone_takes_its_uses_along_when_a_memory_is_renamed(team):
    ann, bob = raised_by_bob(team, B)
    bob.sync()
    ann.git("mv", ".basecoat/memories/ui/colour.md", ".basecoat/memories/ui/theme.md")
    ann.publish()
    bob.git("pull", "-q")
    bob.sync()
    ann.sync()
    assert ann.ws.show("ui:theme")["uses"] == 3


def test_a_renamed_memory_falls_in_a_team_of_one(team):
    ann = team.founder
    ann.use(A, "one", "two", "three")
    ann.ws.promote()
    file = ann.root / ".basecoat/memories/db/retry.md"
    file.write_text(file.read_text().replace(A, "db:backoff"))
    idle(ann, 10)
    assert moves(ann.ws.promote()) == [("db:backoff", "L2", "L4")]


def test_an_org_memory_whose_user_left_falls(team, org, monkeypatch):
    ann, bob = team.founder, team.join("bob")
    bob.sync()
    bob.use("org/ci:cache", "one", "two", "three")
    bob.sync()
    org.sync()
    org.ws.promote()
    org.publish()
    bob.sync(leave=True)
    for count, expected in ((0, []), (30, [("org/ci:cache", "L2s", "L3s")])):
        idle(ann, count)
        ann.sync()
        assert in_ci(team, monkeypatch, f"ci-{count}", url=team.org_remote.root) == expected


def test_a_damaged_copy_of_the_teams_usage_is_no_departure(team):
    ann, _ = raised_by_bob(team)
    ann.write(".git/basecoat/usage/team.json", "{")
    for step in (ann.ws.promote, ann.sync):
        step()
        idle(ann, 10, step.__name__)
        assert moves(ann.ws.promote()) == []
