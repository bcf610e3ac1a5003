import os
from fnmatch import fnmatchcase

import pytest

from basecoat import state
from basecoat.errors import BasecoatError, FormatError
from basecoat.http.bearer import Tokens
from basecoat.repo import Repo
from basecoat.sessions import pulse
from tests.world import World, prompt


def is_named(root, name):
    """A folder that the table goes into, such as a session's, does not vouch for what is in it."""
    table = [place for place in state.places() if place.root == root]
    patterns = {pattern for place in table for pattern in (place.name, place.lock, *place.extras) if pattern}
    opened = {one for one in patterns if any(other != one and other.startswith(one) for other in patterns)}
    for pattern in patterns:
        if pattern.endswith("/"):
            if pattern not in opened and fnmatchcase(f"{name}/", f"{pattern}*"):
                return True
        elif fnmatchcase(name, pattern) and name.count("/") == pattern.count("/"):
            return True
    return False


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}


def test_a_well_used_store_holds_no_file_that_the_table_does_not_name(world):
    (world.top / "torn.jsonl").write_text((world.top / "new.jsonl").read_text() + "{torn\n")
    world.git("worktree", "add", "-q", world.top / "side")
    world.ok("session", "forget", "old")
    world.ok("install", "claude")
    world.ok("remember", "I read diffs side by side.", "--everywhere")
    world.ok("feedback", "org/ci:cache", "--wrong", "outdated")
    world.ok("hook", "claude", stdin=prompt(world.root, "", event="SessionStart"))
    world("session", "import", world.top / "torn.jsonl")
    for command in ("maintain", "promote", "report", "report --private", "lookup zeppelin", "sync", "check", "doctor"):
        assert world(*command.split()).code in (0, 1), command
    World(world.top, world.runner, "side").ok("lookup", "deploy")
    repo = Repo(world.root)
    pulse.write(repo, "live", goal="Speed up the queue")
    Tokens(repo)

    clone, side = files_in(repo.state), files_in(state.in_git_dir(Repo(world.top / "side").git_dir))
    org, user = files_in(repo.org_cache), {name for name in files_in(repo.home) if not name.startswith("org/")}
    assert len({name.partition("/")[0] for name in clone}) > 15 and side and org and user
    assert {name for name in clone if not is_named(state.CLONE, name) and not is_named(state.WORKTREE, name)} == set()
    assert {name for name in side if not is_named(state.WORKTREE, name)} == set()
    assert {name for name in user if not is_named(state.USER, name)} == set()
    assert {name for name in org if not is_named(state.ORG, name)} == set()
    assert not is_named(state.CLONE, "sessions/notes/0/stray") and not is_named(state.CLONE, "usage/stray")


def test_forgetting_deletes_what_the_table_says(project):
    repo = project.ws.repo
    for session in ("gone", "kept"):
        state.PULSE.write(repo, {"goal": session}, state.key(session))
    state.MISSES.append(repo, {"query": "walrus"})
    state.VERDICTS.update(repo, {"lesson/1": "rejected"})
    project.ws.session_forget("gone")
    assert state.PULSE.paths(repo) == [state.PULSE.path(repo, state.key("kept"))]
    assert state.MISSES.records(repo) == []
    assert state.VERDICTS.read(repo) == {"lesson/1": "rejected"}


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"a":', b"\xff\xfe"])
def test_a_damaged_file_is_empty_or_refused_as_the_table_says(project, damage):
    repo = project.ws.repo
    for place in (state.CURSORS, state.SETTLED, state.VERDICTS):
        place.prepare(repo).write_bytes(damage)
    assert state.CURSORS.read(repo) == state.SETTLED.read(repo) == {}
    with pytest.raises(FormatError, match="is damaged"):
        state.VERDICTS.read(repo)


def test_a_sealed_file_knows_its_version_and_a_changed_byte(project):
    repo = project.ws.repo
    state.SETTLED.write(repo, {"rungs": "abc"})
    assert state.SETTLED.read(repo) == {"format": 1, "rungs": "abc"}
    path = state.SETTLED.path(repo)
    path.write_bytes(path.read_bytes().replace(b"abc", b"abd"))
    assert state.SETTLED.read(repo) == {}
    state.SETTLED._replace(version=2).write(repo, {})
    with pytest.raises(BasecoatError, match="newer basecoat"):
        state.SETTLED.read(repo)


@pytest.mark.skipif(os.name == "nt", reason="needs modes")
def test_every_root_is_created_for_its_owner_alone(project):
    repo = project.ws.repo
    state.JOURNAL.prepare(repo, "name")
    state.MODELS.prepare(repo, "name")
    assert repo.state.stat().st_mode & 0o077 == repo.home.stat().st_mode & 0o077 == 0
