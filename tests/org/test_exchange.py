import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from basecoat.ladder import usage_record, usage_store
from tests.org.team import USAGE, Bare, Person
from tests.support import running_in, until


def pushed(remote, person):
    return json.loads(remote.git("show", f"{person.ref}:ledger.json"))


def record(day):
    return usage_record.encode(usage_record.UsageRecord("", 1, day, {}), [], 20)


def test_a_shallow_ci_clone_promotes_what_three_people_used(team):
    for name in ("ann", "bob", "cy"):
        person = team.join(name)
        person.use("db:retry", "one", "two")
        assert person.sync()["usage"]["pushed"]
    ci = team.join("ci", "--depth=1")
    assert ci.json("sync", env={"CI": "true"})["usage"]["contributors"] == 3
    moves = ci.json("promote", env={"CI": "true"})["moves"]
    assert [(move["id"], move["to"]) for move in moves] == [("db:retry", "L1")]
    assert len(team.remote.refs()) == 3
    assert "3 active contributors" in ci.run("status").stdout


def test_one_busy_contributor_does_not_demote_what_another_uses(team):
    ann, bob = team.founder, team.join("bob")
    ann.use("db:retry", "a", "b", "c")
    ann.ws.promote()
    ann.publish()
    ann.sync()
    bob.git("pull", "-q")
    bob.use("db:retry", "first")
    bob.use(None, *map(str, range(30)))
    bob.sync()
    assert bob.ws.promote()["moves"] == []
    ann.use(None, *map(str, range(10)))
    ann.sync()
    bob.sync()
    assert [move["to"] for move in bob.ws.promote()["moves"]] == ["L4"]


def test_syncing_twice_counts_nothing_twice_and_keeps_no_history(team):
    ann, bob = team.founder, team.join("bob")
    for session in ("one", "two"):
        ann.use("db:retry", session)
        assert [ann.sync()["usage"]["pushed"] for _ in range(2)] == [True, False]
        bob.sync()
    assert [person.ws.show("db:retry")["uses"] for person in (ann, bob)] == [2, 2]
    assert team.remote.git("rev-list", "--count", ann.ref) == "1"


def test_nothing_pushed_names_anyone_or_anything(team):
    ann = team.founder
    ann.git("config", "commit.gpgSign", "true")
    ann.ws.remember("Prefer tabs in shell scripts.", subject="style:tabs", scope="personal")
    ann.ws.remember("The merger closes in March.", subject="plans:merger")
    ann.git("checkout", "-qb", "feature")
    ann.git("add", "-A")
    ann.git("commit", "-qm", "Plans", "--no-gpg-sign")
    ann.git("push", "-q", "origin", "feature")
    ann.ws.lookup("deadlocked transaction backoff", session="ann-on-monday")
    for id in ("me/style:tabs", "plans:merger"):
        ann.use(id, "ann-on-monday")
    ann.sync()
    commit = team.remote.git("cat-file", "commit", ann.ref).splitlines()
    assert commit[1:] == ["author basecoat <> 0 +0000", "committer basecoat <> 0 +0000", "", "usage"]
    assert team.remote.git("ls-tree", "-r", "--name-only", ann.ref) == "ledger.json"
    sent = pushed(team.remote, ann)
    assert list(sent.pop("memories")) == [usage_record.key("db:retry")]
    assert all(type(value) is int for value in sent.values())


def test_an_id_leaves_once_its_memory_is_on_the_default_branch(team):
    ann = team.founder
    ann.write(".basecoat/memories/misc/note.md", '---\nSubject: "API:paging"\n---\nPage by cursor.\n')
    ann.commit()
    ann.use("api:paging", "one")
    ann.sync()
    assert pushed(team.remote, ann)["memories"] == {}
    bob = team.join("bob")
    ann.publish()
    bob.git("pull", "-q")
    bob.publish()
    ann.sync()
    assert list(pushed(team.remote, ann)["memories"]) == [usage_record.key("api:paging")]


def test_ci_pushes_no_ledger(team, monkeypatch):
    team.founder.use("db:retry", "one")
    monkeypatch.setenv("CI", "true")
    team.founder.sync()
    assert team.remote.refs() == []


def test_malformed_ledgers_are_skipped_with_a_warning(team):
    huge = b" " * (usage_record.MAX_RECORD_BYTES + 1)
    team.remote.plant(
        {"a-huge": huge, "empty": b"", "junk": b"\xff{", "list": b"[1]", "sound": record(usage_record.today())}
    )
    team.remote.git("update-ref", f"{USAGE}no-file", "main")
    team.remote.git("update-ref", f"{USAGE}no-commit", "main:.basecoat/memories/db/retry.md")
    for _ in range(2):
        result = team.founder.sync()
        assert (result["usage"]["contributors"], len(result["warnings"])) == (1, 6)


def test_read_access_is_enough_to_pull(team):
    ann, bob = team.founder, team.join("bob")
    for person in (ann, bob):
        person.use("db:retry", "one")
    ann.sync()
    team.remote.refuse_pushes()
    done = bob.run("sync")
    assert "1 other contributor" in done.stdout and "your usage was not shared" in done.stderr


def test_leaving_removes_only_ones_own_refs_and_stops_the_hook(team, org):
    ann, bob = team.founder, team.join("bob")
    for person in (ann, bob):
        person.use("db:retry", "one")
        person.sync()
    ann.use("org/ci:cache", "one")
    ann.sync()
    assert team.org_remote.refs() == [ann.ref]
    assert len(ann.json("sync", "--leave")["left"]) == 2
    ann.ws.sync_before_push()
    ann.sync(unattended=True)
    assert (team.remote.refs(), team.org_remote.refs()) == ([bob.ref], [])
    assert bob.sync()["usage"]["contributors"] == 0


def test_leaving_can_be_tried_again_when_the_remote_was_down(team):
    team.founder.use("db:retry", "one")
    team.founder.sync()
    away = team.remote.root.rename(team.folder / "away")
    assert team.founder.ws.sync(leave=True)["errors"]
    away.rename(team.remote.root)
    assert team.founder.sync(leave=True)["left"]
    assert team.remote.refs() == []


def test_the_long_silent_are_pruned_and_the_silent_are_not_active(team):
    days = {"gone": -181, "silent": -100, "here": 0}
    team.remote.plant({name: record(usage_record.today() + shift) for name, shift in days.items()})
    assert team.founder.sync()["usage"]["pruned"] == 1
    assert team.remote.refs() == [f"{USAGE}here", f"{USAGE}silent"]
    assert team.founder.ws.org_status()["contributors"] == 1


def test_a_clock_that_is_ahead_prunes_nobody(team):
    team.remote.plant({"ahead": record(usage_record.today() + 300), "here": record(usage_record.today())})
    assert team.founder.sync()["usage"]["pruned"] == 0


def test_twenty_clones_syncing_at_once_lose_nothing(team):
    people = [team.join(f"person-{number}") for number in range(20)]
    for person in people:
        person.use("db:retry", "one")
    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(lambda ws: ws.sync(), [person.ws for person in people]))
    assert [result["errors"] + result["warnings"] for result in results] == [[]] * 20
    team.founder.sync()
    assert team.founder.ws.show("db:retry")["uses"] == 20


def test_the_users_repository_is_untouched_even_from_a_hook_in_a_worktree(team, org, monkeypatch):
    ann = team.founder
    team.remote.plant({"other": record(usage_record.today())})
    ann.git("remote", "set-url", "origin", "../project.git")
    ann.git("worktree", "add", "-q", team.folder / "deep" / "linked")
    linked = Person(team.folder / "deep" / "linked", ann.home)
    linked.use("db:retry", "one")
    git_dir = ann.root / ".git"

    def contents():
        files = (path for path in git_dir.rglob("*") if "basecoat" not in path.relative_to(git_dir).parts)
        return {path: path.read_bytes() for path in files if path.is_file()}

    before = contents()
    with monkeypatch.context() as hook:
        places = {"DIR": "worktrees/linked", "COMMON_DIR": "", "OBJECT_DIRECTORY": "objects", "INDEX_FILE": "index"}
        for name, place in places.items():
            hook.setenv(f"GIT_{name}", str(git_dir / place))
        hook.setenv("GIT_WORK_TREE", str(linked.root))
        result = linked.sync()
    assert (result["usage"]["contributors"], result["usage"]["pushed"], result["org"]["changed"]) == (1, True, 2)
    assert contents() == before


def test_the_hook_pushes_only_after_a_first_sync_and_only_to_that_url(team):
    ann = team.founder
    ann.run("install", "git")
    ann.use("db:retry", "one")
    ann.publish()
    assert team.remote.refs() == []
    ann.sync()
    ann.use("db:retry", "two")
    ann.publish()
    assert pushed(team.remote, ann)["sessions"] == 2
    other = Bare.create(team.folder / "other.git")
    ann.git("remote", "set-url", "origin", other.root)
    ann.publish()
    assert other.refs("refs/") == ["refs/heads/main"]


def test_the_hook_returns_before_the_sync_and_never_enters_itself(team, home, monkeypatch):
    ann, gate, log = team.founder, team.folder / "gate", team.folder / "log"
    ann.sync()
    ann.use("db:retry", "one")
    hook = Person(home, home).write("hooks/pre-push", f"#!/bin/sh\necho entered >> '{log}'\n")
    hook.chmod(0o755)
    ann.git("config", "--global", "core.hooksPath", hook.parent)
    wait = f"for i in $(seq 600); do [ -e '{gate}' ] || sleep 0.05; done; git-upload-pack"
    ann.git("config", "remote.origin.uploadpack", wait)
    done = ann.run("sync", "--hook", env={"BASECOAT_BACKGROUND": "true"})
    assert (done.stdout, done.stderr, team.remote.refs()) == ("", "", [])
    gate.touch()
    assert until(team.remote.refs) == [ann.ref]
    until(lambda: not running_in(ann.root))
    assert not log.exists()


def test_the_hook_never_fails(team):
    team.founder.sync()
    team.founder.write(".basecoat/config.yaml", "[")
    assert team.founder.run("sync", "--hook").stderr == ""


def test_a_default_branch_that_head_does_not_name_is_found(team):
    team.remote.git("symbolic-ref", "HEAD", "refs/heads/never-pushed")
    team.founder.use("db:retry", "one")
    team.founder.sync()
    assert pushed(team.remote, team.founder)["memories"]


def test_a_project_with_no_remote_has_nothing_to_sync(project):
    assert "Nothing to sync" in project.run("sync").stdout


def test_a_sha256_remote_is_refused_clearly(project):
    subprocess.run(["git", "init", "-q", "--object-format=sha256", "new"], cwd=project.root, check=True)
    Person(project.root / "new", None).commit()
    project.git("remote", "add", "origin", "./new")
    assert "SHA-256" in project.ws.sync()["errors"][0]


def test_an_emptied_remote_leaves_the_teams_usage(team):
    team.remote.plant({"other": record(usage_record.today())})
    team.founder.sync()
    for ref in team.remote.refs("refs/"):
        team.remote.git("update-ref", "-d", ref)
    assert "is empty now" in team.founder.ws.sync()["errors"][0]
    assert len(usage_store.team_records(team.founder.ws.repo)) == 1
    assert team.founder.sync(force=True)["usage"]["contributors"] == 0


def test_a_clone_without_the_default_branch_is_told_how_to_share_its_usage(team):
    team.founder.git("push", "-q", "origin", "HEAD:refs/heads/feature")
    team.founder.write("notes.txt", "Newer.")
    team.founder.publish()
    bob = team.join("bob", "--single-branch", "--branch=feature")
    bob.use("db:retry", "one")
    assert "git remote set-branches --add origin main" in bob.sync()["warnings"][0] and team.remote.refs() == []
    bob.git("remote", "set-branches", "--add", "origin", "main")
    bob.git("fetch", "-q")
    assert bob.sync()["usage"]["pushed"]


def test_new_usage_leaves_the_index_ready_for_a_promotion(team):
    team.founder.use("db:retry", "one")
    team.founder.sync()
    job = team.join("job", "--depth=1")
    assert job.sync()["usage"]["changed"] and list(job.ws.repo.state.glob("files-*/snapshot"))
    assert not job.sync()["usage"]["changed"]
