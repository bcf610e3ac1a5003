"""Usage through git. A contributor owns one ref, which holds one anonymous commit, so pushes never conflict."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from basecoat import __version__, files, git, state
from basecoat.ladder import usage_record, usage_store
from basecoat.library import memory, sources
from basecoat.model import DAY_SECONDS
from basecoat.org.mirror import USAGE, USAGE_BRANCHES, Listing, Mirror, RefusedError, RemoteError
from basecoat.org.remotes import Remote
from basecoat.repo import MEMORIES, Repo

_FILE = "ledger.json"
_MAX_PRUNED_AT_ONCE = 100
_PLACES = (USAGE, USAGE_BRANCHES)


class LastPull(NamedTuple):
    """What the last pull found: the others' refs, the day of each usable record, and what was wrong with the rest."""

    version: str
    refs: dict[str, str]
    days: dict[str, int]
    warnings: list[str]


def last_pull(repo: Repo) -> LastPull:
    with suppress(OSError, ValueError, TypeError):
        return LastPull(*json.loads(files.unsealed(state.LAST_PULL.path(repo).read_bytes())))
    return LastPull("", {}, {}, [])


def own_refs(repo: Repo) -> tuple[str, str]:
    """Return this clone's usage ref, and the branch that stands in for it."""
    name = usage_store.contributor(repo)
    return USAGE + name, USAGE_BRANCHES + name


def pull(repo: Repo, mirror: Mirror, listing: Listing, *, force: bool = False) -> LastPull:
    """Replace this clone's view of the other contributors with what the remote holds."""
    own = own_refs(repo)
    team = last_pull(repo)
    refs = {name: sha for name, sha in listing.refs.items() if name.startswith(_PLACES) and name not in own}
    if team.refs and not listing.refs and not force:
        kept = "the team's usage stays as it was, unless you run `basecoat sync --force`"
        raise RemoteError(f"{mirror.remote.shown} is empty now; {kept}")
    is_lost = bool(team.days) and not usage_store.team_records(repo)
    if force or is_lost or (team.version, team.refs) != (__version__, refs):
        if refs:
            team = _read(repo, mirror, own)
        else:
            usage_store.store_team(repo, {})
            team = LastPull(__version__, {}, {}, [])
    files.write_atomic(state.LAST_PULL.prepare(repo), files.sealed(json.dumps(team).encode()), durable=False)
    usage_store.mark_synced(repo)
    return team


def _read(repo: Repo, mirror: Mirror, own: tuple[str, str]) -> LastPull:
    """Fetch the usage refs, and store the other contributors' records."""
    mirror.fetch(*(f"+{place}*:{place}*" for place in _PLACES))
    refs = {name: sha for name, sha in mirror.refs(*_PLACES).items() if name not in own}
    blobs, warnings = {}, []
    contents = mirror.blobs((f"{sha}:{_FILE}" for sha in refs.values()), usage_record.MAX_RECORD_BYTES)
    for name, content in zip(refs, contents, strict=True):
        if content is None:
            warnings.append(f"skipped {name}: it holds no {_FILE} of up to {usage_record.MAX_RECORD_BYTES:,} bytes")
        else:
            # A branch sorts after the ref that it has replaced.
            blobs[_contributor(name)] = content
    warnings += usage_store.store_team(repo, blobs)
    days = {record.contributor: record.day for record in usage_store.team_records(repo)}
    return LastPull(__version__, refs, days, warnings)


def push(repo: Repo, mirror: Mirror, listing: Listing, content: bytes) -> bool:
    """Publish this clone's record, unless the remote has it already.

    If the server refuses a forced, authorless commit, an ordinary one goes to the ref, or failing that to a branch.
    """
    ref, branch = own_refs(repo)
    if branch not in listing.refs:
        commit = mirror.commit({_FILE: content}, "usage")
        if listing.refs.get(ref) == commit:
            return False
        with suppress(RefusedError):
            mirror.push(f"+{commit}:{ref}")
            return True
        with suppress(RefusedError):
            return _append(mirror, listing, ref, content)
    return _append(mirror, listing, branch, content)


def _append(mirror: Mirror, listing: Listing, ref: str, content: bytes) -> bool:
    """Add an ordinary commit to a ref, unless it holds this record already."""
    parent = ""
    if ref in listing.refs:
        mirror.fetch(f"+{ref}:{ref}")
        parent = mirror.refs(ref)[ref]
        if list(mirror.blobs([f"{parent}:{_FILE}"], len(content))) == [content]:
            return False
    author = f"basecoat <basecoat@{_team_domain(mirror, listing)}> 0 +0000"
    commit = mirror.commit({_FILE: content}, "chore: update usage [skip ci]", author, parent)
    mirror.push(f"{commit}:{ref}")
    return True


def _team_domain(mirror: Mirror, listing: Listing) -> str:
    """Return the commonest e-mail domain on the default branch. Servers ask for it, and it says nothing of the user."""
    log = ("log", "-100", "--no-show-signature", "--format=%ae", listing.head or "HEAD", "--")
    emails = git.ask(mirror.remote.root, *log) or git.ask(mirror.path, f"--git-dir={mirror.path}", *log)
    domains = re.findall(r"(?m)@([A-Za-z0-9.-]+)$", emails)
    return max(domains, key=domains.count, default="basecoat.invalid")


def withdraw(repo: Repo, mirror: Mirror) -> bool:
    """Delete this clone's usage from the remote. Returns whether it had any."""
    there = mirror.listing().refs
    deletions = [f":{ref}" for ref in own_refs(repo) if ref in there]
    if deletions:
        mirror.push(*deletions)
    return bool(deletions)


def _contributor(ref: str) -> str:
    return ref.removeprefix(USAGE).removeprefix(USAGE_BRANCHES)


def prune(repo: Repo, mirror: Mirror, team: LastPull) -> int:
    """Delete the refs of contributors who have long been silent, and return how many contributors that was.

    It is 0 if the push fails, as when one of them has just pushed again, or we may only read.
    """
    heard = usage_store.last_sync(repo).heard
    limit = repo.settings["promote.prune_days"]
    silent = [name for name in team.days if name in heard and heard[name].silent_days > limit][:_MAX_PRUNED_AT_ONCE]
    refs = [ref for ref in team.refs if _contributor(ref) in silent]
    if not refs:
        return 0
    leases = [f"--force-with-lease={ref}:{team.refs[ref]}" for ref in refs]
    deletions = [f":{ref}" for ref in refs]
    try:
        mirror.push(*leases, *deletions)
    except RemoteError:
        return 0
    return len(silent)


def default_commit(repo: Repo, remote: Remote, listing: Listing) -> str:
    """Return the head of the remote's default branch, else the last one that this clone fetched, else ""."""
    for name in (listing.head, f"refs/remotes/{remote.name}/{listing.branch}"):
        commit = git.ask(repo.root, "rev-parse", "-q", "--verify", f"{name}^{{commit}}")
        if commit:
            return commit
    return ""


def latest_known_day(repo: Repo, git_dir: Path, commit: str) -> int:
    """Return the latest day that a teammate's record, or a commit of the default branch, is dated."""
    seconds = git.ask(git_dir, f"--git-dir={git_dir}", "log", "-1", "--no-show-signature", "--format=%ct", commit, "--")
    return max([int(seconds or 0) // DAY_SECONDS, *last_pull(repo).days.values()])


def published(git_dir: Path, commit: str, scope: str, memo: Path) -> list[str]:
    """Return the ids of the memories at a commit of the default branch, and of those merged into them.

    Only these may leave the clone.
    """

    def ask(*args: str) -> str:
        return git.ask(git_dir, f"--git-dir={git_dir}", *args)

    folder = "memories" if scope == "org" else MEMORIES
    tree = commit and ask("rev-parse", "-q", "--verify", f"{commit}:{folder}")
    if not tree:
        return []
    with suppress(OSError, ValueError):
        known, *ids = files.unsealed(memo.read_bytes()).decode().split("\n")
        if known == tree:
            return ids
    paths = filter(sources.is_memory_file, ask("ls-tree", "-r", "-z", "--name-only", tree).split("\0"))
    patterns = ("-e", "^.?subject.? *:", "-e", "@[0-9]+=[0-9]")
    stated = ask("grep", "-hIiE", "--no-color", "--no-line-number", "--no-column", *patterns, tree)
    subjects = {
        *map(memory.subject_of, paths),
        *re.findall(r"(?m)^.?subject.? *:\W*([\w.+-]+:[\w.+-]+)", stated.lower()),
        *re.findall(r"([\w.+-]{1,60}:[\w.+-]{1,60})@\d+=\d", stated),
    }
    ids = [memory.PREFIXES[scope] + subject for subject in sorted(subjects)]
    files.write_atomic(memo, files.sealed("\n".join([tree, *ids]).encode(errors="replace")), durable=False)
    return ids
