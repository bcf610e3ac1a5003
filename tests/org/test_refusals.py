"""Servers that turn usage refs down, as real repositories with hooks."""

import pytest

from basecoat.ladder import usage_store

BRANCHES = "refs/heads/basecoat/usage/"
ONLY_BRANCHES = "case $1 in refs/heads/*) ;; *) exit 1 ;; esac"
NO_FORCE = 'case "$2 $3" in 0000*|*" 0000"*) ;; *) git merge-base --is-ancestor $2 $3 || exit 1 ;; esac'
OUR_DOMAIN = "case $3 in 0000*) ;; *) git log -1 --format=%ae $3 | grep -q '@example.com$' || exit 1 ;; esac"


def enforce(remote, *rules):
    remote.write("hooks/update", "\n".join(["#!/bin/sh", *rules, ""])).chmod(0o755)


def org_line(person):
    (check,) = [check for check in person.ws.doctor()["checks"] if check["name"] == "org"]
    return check["status"], check["message"]


@pytest.mark.parametrize(
    "rules", [[ONLY_BRANCHES], [NO_FORCE], [OUR_DOMAIN], [ONLY_BRANCHES, NO_FORCE, OUR_DOMAIN]], ids=range(4)
)
def test_usage_reaches_the_team_through_what_the_server_accepts(team, rules):
    enforce(team.remote, *rules)
    ann, bob = team.founder, team.join("bob")
    for sessions in (1, 2):
        ann.use("db:retry", f"session {sessions}")
        synced = ann.sync()
        assert synced["usage"]["pushed"] and not synced["warnings"]
        assert bob.sync()["usage"]["contributors"] == 1
        assert [record.sessions for record in usage_store.team_records(bob.ws.repo)] == [sessions]
    assert not ann.sync()["usage"]["pushed"]
    assert org_line(ann)[0] == "ok"
    assert bool(team.remote.refs(BRANCHES)) == (ONLY_BRANCHES in rules)
    (ref,) = team.remote.refs() + team.remote.refs(BRANCHES)
    assert "test" not in team.remote.git("log", "--format=%an %ae %cn %ce", ref).lower()
    assert ann.sync(leave=True)["left"]
    assert team.remote.refs("refs/") == ["refs/heads/main"]


def test_a_branch_outranks_the_ref_that_can_no_longer_be_changed(team):
    ann, bob = team.founder, team.join("bob")
    ann.use("db:retry", "one")
    ann.sync()
    enforce(team.remote, ONLY_BRANCHES)
    ann.use("db:retry", "two")
    assert ann.sync()["usage"]["contributors"] == 0
    bob.sync()
    assert [record.sessions for record in usage_store.team_records(bob.ws.repo)] == [2]


def test_doctor_names_a_refused_push_until_one_succeeds(team):
    ann = team.founder
    ann.use("db:retry", "one")
    enforce(team.remote, "echo commits must be signed", "exit 1")
    ann.sync()
    status, message = org_line(ann)
    assert status == "warning" and "commits must be signed" in message and "synced" not in message
    enforce(team.remote)
    ann.sync()
    status, message = org_line(ann)
    assert status == "ok" and "synced" in message
