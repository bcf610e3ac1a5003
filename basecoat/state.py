"""Every private file: where it is, its lock, its version, and what damage and forgetting do to it.

No other module spells a private path. To keep something new, add a `Place` here; `docs/generate.py` maps them all.
"""

import json
import os
import zlib
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from basecoat import files
from basecoat.errors import BasecoatError, FormatError

FORMAT = 1
"""The version of the clone's folder as a whole. A newer one is refused."""
INDEX_VERSION = 14
"""Part of every index folder's name. Raise it when the schema, the analysis or `Item` changes."""

# The folder that a place is in.
CLONE = "`.git/basecoat/`, shared by the clone's worktrees"
WORKTREE = "`basecoat/` in each worktree's own git folder, which for the main one is the folder above"
USER = "The user's folder"
ORG = "`org/*/` in the user's folder, one for each org repository"

# What becomes of a damaged file.
REBUILT = "rebuilt"
EMPTY = "read as empty"
SKIPPED = "the damaged part is skipped"
SET_ASIDE = "set aside"
REFUSED = "named, and left for a person"
HARMLESS = ""

# What forgetting a session does.
KEPT = ""
DELETED = "deleted with its session"
CLEARED = "deleted, whichever session it was"
REWRITTEN = "rewritten without it"

STORE_DAMAGED = (
    "was damaged and has been set aside; `basecoat session import` restores what your transcripts and exports hold. "
    "Delete it when you no longer need it"
)


class Roots(Protocol):
    """What a place needs to know of a `Repo`."""

    state: Path
    git_dir: Path

    @property
    def home(self) -> Path: ...


class Place(NamedTuple):
    """One kind of private file. Each `*` in `name` is filled by one of the `keys` that the methods take.

    A `name` that ends in `/` is a folder. `lock` is relative to `root`, like `name`. `extras` are patterns for what
    stands beside the file while it is being replaced, or after it was set aside. `sealed` JSON carries its version
    and a checksum, for files in which damage could still be read and give wrong results.
    """

    root: str
    name: str
    holds: str
    damage: str = HARMLESS
    forgetting: str = KEPT
    lock: str = ""
    version: int = 1
    sealed: bool = False
    extras: tuple[str, ...] = ()

    def under(self, root: Path, *keys: str) -> Path:
        """Return the path, given the folder that `self.root` stands for."""
        return _joined(root, self.name.replace("*", "{}").format(*keys))

    def path(self, repo: Roots, *keys: str) -> Path:
        """Return the path. Nothing is created."""
        return self.under(_root(repo, self.root), *keys)

    def prepare(self, repo: Roots, *keys: str) -> Path:
        """Create the folder that this is in, and return the path."""
        path = self.path(repo, *keys)
        _create_folder(repo, self.root, path.parent)
        return path

    def exists(self, repo: Roots, *keys: str) -> bool:
        return os.path.exists(self.path(repo, *keys))

    def folder(self, repo: Roots) -> Path:
        """Return the deepest folder that holds every file of this kind."""
        return _root(repo, self.root) / self.name.partition("*")[0].rpartition("/")[0]

    def paths(self, repo: Roots) -> list[Path]:
        """Return the files of this kind in order of name, without those that are still being written."""
        found = _root(repo, self.root).glob(self.name.removesuffix("/"))
        return sorted(path for path in found if not path.name.startswith("."))

    def names(self, repo: Roots) -> list[str]:
        """Return the names in `folder`, in order, without those that are still being written."""
        try:
            return sorted(name for name in os.listdir(self.folder(repo)) if not name.startswith("."))
        except FileNotFoundError:
            return []

    def locked(self, repo: Roots, wait: float = 60) -> AbstractContextManager[None]:
        """Hold this place's lock. Raises BusyError after `wait` seconds."""
        path = _root(repo, self.root) / self.lock
        _create_folder(repo, self.root, path.parent)
        return files.lock(path, wait)

    def touch(self, repo: Roots, *keys: str) -> None:
        self.prepare(repo, *keys).touch()

    def read(self, repo: Roots, *keys: str) -> dict[str, Any]:
        """Return the file's JSON object. It is empty if the file is missing, or damaged and not one to refuse."""
        path = self.path(repo, *keys)
        try:
            return self._decode(path)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError:
            if self.damage == REFUSED:
                raise
            return {}
        except (ValueError, TypeError, LookupError, RecursionError):
            if self.damage == REFUSED:
                raise FormatError(f"{path} is damaged; restore it, or delete it and do without {self.holds}") from None
            return {}

    def write(self, repo: Roots, value: Mapping[str, Any], *keys: str, durable: bool = True) -> None:
        """Replace the file with a JSON object that only its owner can read."""
        if self.sealed:
            value = {"format": self.version, **value}
        data = json.dumps(value, separators=(",", ":")).encode()
        if self.sealed:
            data = files.sealed(data)
        files.write_atomic(self.prepare(repo, *keys), data, mode=0o600, durable=durable)

    def update(self, repo: Roots, changes: Mapping[str, Any]) -> None:
        """Change some keys of the file's JSON object, under its lock. None removes a key."""
        with self.locked(repo):
            merged = self.read(repo) | dict(changes)
            self.write(repo, {name: value for name, value in merged.items() if value is not None})

    def delete(self, repo: Roots, *keys: str) -> None:
        """Delete the file or folder with these keys. With none, delete all of this kind, and their extras."""
        root = _root(repo, self.root)
        if keys:
            found = [self.path(repo, *keys)]
        else:
            found = [path for pattern in (self.name, *self.extras) for path in root.glob(pattern.removesuffix("/"))]
        for path in found:
            files.erase(path)

    def append(self, repo: Roots, record: object, *keys: str, limit: int = 0) -> int:
        """Add a line of JSON to a log, and return the log's size. Past `limit` bytes it loses its older half."""
        line = json.dumps(record, separators=(",", ":"))
        return files.append(self.prepare(repo, *keys), f"\n{line}\n".encode(), limit=limit)

    def records(self, repo: Roots, *keys: str) -> list[dict[str, Any]]:
        """Return the JSON objects in a log, oldest first."""
        path = self.path(repo, *keys)
        return parse_log(path.read_bytes()) if path.is_file() else []

    def _decode(self, path: Path) -> dict[str, Any]:
        data = path.read_bytes()
        value = json.loads(data.partition(b"\n")[0] if self.sealed else data)
        if not isinstance(value, dict):
            raise ValueError("not a JSON object")
        if self.sealed:
            require_version(path, value["format"], self.version)
            files.unsealed(data)
        return value


# fmt: off
VERSION = Place(CLONE, "format", "the version of this folder", EMPTY, version=FORMAT)
WRITE_LOCK = Place(CLONE, "write.lock", "the lock on memory files and generated files")
PROBE = Place(CLONE, "probe", "for a moment, `doctor`'s test that there is room")
SETTINGS_CACHE = Place(CLONE, "project-settings", "the project's settings, parsed", REBUILT)
USER_SETTINGS_CACHE = Place(CLONE, "user-settings", "the user's settings, parsed", REBUILT)
PROJECT = Place(CLONE, "project", "which personal memories are this clone's", REBUILT)
TOLD = Place(CLONE, "told", "that the user has heard of recording")
TRAIL = Place(CLONE, "trail-1.jsonl", "who changed which memory file", SKIPPED)
PENDING = Place(CLONE, "pending-2/*.json", "agents' requests that wait for a person", REFUSED)
OLD_PENDING = Place(CLONE, "pending-1/*.json", "such requests from 0.1.0, which cannot read newer ones", REFUSED)
ORIGINALS = Place(CLONE, "installs/*", "hosts' settings files as they were before `install`")
CONVERSATIONS = Place(CLONE, "hooks-1/*", "the conversation that each host, process and worktree is having", EMPTY)
MAINTAIN_WANTED = Place(CLONE, "maintain.wanted", "a request for background work", lock="maintain.lock")
MAINTAIN_FAILURES = Place(CLONE, "maintain-1.json", "what failed in the background", EMPTY, lock="maintain.lock")
SEMANTIC = Place(CLONE, "semantic", "that search by meaning is on", lock="model.lock")
REPORT = Place(CLONE, "report.html", "the last report")
CITED_COMMITS = Place(CLONE, "cited-1.json", "the last commits that changed each cited file whose code went", REBUILT,
                      sealed=True)
REMOVALS = Place(CLONE, "removals-1.json", "the files, scripts and symbols that each commit removed", REBUILT,
                 sealed=True)
TOKENS = Place(CLONE, "http/*", "the server's two tokens", REFUSED, lock="http/lock")

VERDICTS = Place(CLONE, "lessons/verdicts-1.json", "the verdicts on lessons", REFUSED, lock="lessons/lock")
JUDGED = Place(CLONE, "lessons/judged-1.json", "the ids of the passages that have been judged", EMPTY,
               lock="lessons/lock")
BATCH = Place(CLONE, "lessons/batch-1.json", "the ids of the passages that `learn` last printed", EMPTY)
PROPOSALS = Place(CLONE, "lessons/proposals-1.jsonl", "lessons proposed from code review and history", SKIPPED)
REVIEWS = Place(CLONE, "lessons/reviews-1.json", "review comments from GitHub, redacted", REBUILT,
                lock="lessons/reviews.lock", sealed=True)

STORE = Place(CLONE, "sessions/sessions.duckdb", "sessions, turns and units", SET_ASIDE, REWRITTEN,
              lock="sessions/lock", extras=("sessions/sessions.duckdb.wal",))
NEXT_STORE = Place(CLONE, "sessions/next.duckdb", "a store that is being built", REBUILT,
                   lock="sessions/lock", extras=("sessions/next.duckdb.wal",))
DAMAGED_STORES = Place(CLONE, "sessions/damaged-*.duckdb", "stores that were set aside", REFUSED,
                       "deleted if the user agrees", extras=("sessions/damaged-*.duckdb.wal",))
STORE_SPILL = Place(CLONE, "sessions/sessions.duckdb.tmp/", "DuckDB's temporary files", forgetting=CLEARED)
TURN_INDEX = Place(CLONE, f"sessions/index-{INDEX_VERSION}/", "the search index of turns and units", REBUILT,
                   REWRITTEN, lock="sessions/lock", version=INDEX_VERSION, extras=("sessions/index-*/",))
PREVIOUS_TURN_INDEX = Place(CLONE, "sessions/previous-index/", "for a moment, the index from before a forgetting",
                            forgetting=CLEARED, lock="sessions/lock")
JOURNAL = Place(CLONE, "sessions/journal/*", "events that wait for the store", SET_ASIDE, "emptied into the store")
FOLLOWED = Place(CLONE, "sessions/follow/*", "the paths of transcripts that wait to be read", SKIPPED)
CURSORS = Place(CLONE, "sessions/imported.json", "how far each transcript has been read", REBUILT)
REJECTED = Place(CLONE, "sessions/rejected/*", "lines that could not be read, redacted", forgetting=CLEARED)
FORGOTTEN = Place(CLONE, "sessions/forgotten/*", "a mark for each session that is never to be recorded again")
PURGING = Place(CLONE, "sessions/purge/*", "a mark for each forgetting that is not finished")
PINNING = Place(CLONE, "sessions/pinning/*", "a mark for each pin that an import has yet to restore")
NOTES = Place(CLONE, "sessions/notes/*/", "what belongs to one session", forgetting=DELETED)
HOOK_LOG = Place(CLONE, "sessions/notes/*/hooks-1.log", "what hooks have given it", SKIPPED, DELETED)
PULSE = Place(CLONE, "sessions/notes/*/pulse-1.json", "its goal, progress and next steps", EMPTY, DELETED)
STOPS = Place(CLONE, "sessions/notes/*/stops-1.jsonl", "which of its calls guards have stopped", SKIPPED, DELETED)
BRANCH = Place(CLONE, "sessions/notes/*/branch-1.json", "the branch that it was last on", EMPTY, DELETED)
ASKED = Place(CLONE, "sessions/notes/*/asked", "that the agent has just asked for a password", forgetting=DELETED)
SESSION_PROPOSALS = Place(CLONE, "sessions/notes/*/proposals-1.jsonl", "lessons proposed from it, with their quotes",
                          SKIPPED, DELETED)
DERIVED = Place(CLONE, "sessions/derived/", "what comes from many sessions", forgetting=CLEARED)
UNFINISHED = Place(CLONE, "sessions/derived/unfinished-1.json", "the last unfinished task of each branch", REBUILT,
                   CLEARED)
TALLY = Place(CLONE, "sessions/derived/tally-1.json", "the numbers of sessions and turns, and the lessons that wait",
              REBUILT, CLEARED, sealed=True)
MISSES = Place(CLONE, "sessions/derived/misses.jsonl", "lookups that found nothing", SKIPPED, CLEARED)
NAMES = Place(CLONE, "sessions/derived/names-1.jsonl", "the names that `privacy.names` replaces", SKIPPED, CLEARED)
PRIVATE_REPORT = Place(CLONE, "sessions/derived/report.html", "the last private report", forgetting=CLEARED)
SQL_SPILL = Place(CLONE, "sessions/derived/sql/", "a query's temporary files", forgetting=CLEARED)
TURN_VECTORS = Place(CLONE, "sessions/derived/sessions.vectors", "embeddings of turns", REBUILT, CLEARED,
                     lock="sessions-vectors.lock")

USAGE_LOG = Place(CLONE, "usage/journal.jsonl", "the latest uses of memories", SKIPPED)
FOLDED_LOGS = Place(CLONE, "usage/*.folded", "earlier logs that a writer may still have open", SKIPPED,
                    lock="usage/fold.lock")
USAGE_SNAPSHOT = Place(CLONE, "usage/snapshot.json", "this clone's counts", SET_ASIDE, lock="usage/fold.lock",
                       sealed=True, extras=("usage/snapshot.json.damaged-*",))
TEAM_USAGE = Place(CLONE, "usage/team.json", "the other contributors' counts", SET_ASIDE, sealed=True,
                   extras=("usage/team.json.damaged-*",))
LAST_SYNC = Place(CLONE, "usage/synced.json", "how long each contributor has been silent", EMPTY, sealed=True)
LAST_PULL = Place(CLONE, "usage/pulled.json", "which usage refs were last read", REBUILT)
SETTLED = Place(CLONE, "usage/settled.json", "promotions that were earned and could not be given", EMPTY, sealed=True)
RESIDENTS = Place(CLONE, "usage/residents-*.json", "the memories last seen in each scope", EMPTY, sealed=True)
MOVES = Place(CLONE, "usage/moves.jsonl", "moves between tiers", SKIPPED)
CONTRIBUTOR = Place(CLONE, "usage/contributor", "this clone's random name", REBUILT, lock="usage/contributor.lock")

USAGE_MIRROR = Place(CLONE, "sync/usage.git/", "a bare repository for the usage refs", REBUILT, lock="sync/usage.lock")
JOINED = Place(CLONE, "sync/joined/*", "a mark for each remote that usage is pushed to")
LEAVING = Place(CLONE, "sync/leaving/*", "a mark for each remote that usage has yet to be taken from")
UNSHARED = Place(CLONE, "sync/unshared/*", "why the last push of usage to each remote failed", EMPTY)
NAMED_ORGS = Place(CLONE, "sync/named/*", "a mark for each org URL that the user gave")

FILE_INDEX = Place(WORKTREE, f"files-{INDEX_VERSION}/", "the search index of memories and instructions", REBUILT,
                   lock=f"files-{INDEX_VERSION}.lock", version=INDEX_VERSION, extras=("files-*/", "files-*.lock"))
FILE_VECTORS = Place(WORKTREE, "files.vectors", "their embeddings", REBUILT, lock="files-vectors.lock")
GUARD_TABLE = Place(WORKTREE, "guards-1", "the guards in force, for the pre-tool hook", REBUILT)
CHECKED = Place(WORKTREE, "checked/*.json", "what `check` has worked out from each file", REBUILT, sealed=True)
CHECKS_PASSED = Place(WORKTREE, "checks-1.json", "which required commands have passed since the last edit", EMPTY)
STAGED = Place(WORKTREE, "staged/", "a sparse checkout of the coming commit", REBUILT, lock="staged.lock")

USER_SETTINGS = Place(USER, "config.yaml", "the user's settings", REFUSED)
EVERYWHERE = Place(USER, "memories/", "personal memories for all projects", REFUSED)
PERSONAL = Place(USER, "projects/*/", "personal memories for one project", REFUSED)
PERSONAL_TRAIL = Place(USER, "trail-1.jsonl", "who changed which of those", SKIPPED)
HIDDEN = Place(USER, "hidden", "the org memories that the user has called wrong", SKIPPED, lock="hidden.lock")
SHARED_HOOKS = Place(USER, "shared-hooks", "which clones use each shared folder of git hooks", EMPTY)
MODELS = Place(USER, "models/*/", "embedding models", REBUILT)
CRASH_LOG = Place(USER, "crash.log", "the last traceback, redacted")

ORG_MIRROR = Place(ORG, "clone.git/", "a bare copy of it", REBUILT, lock="clone.lock")
ORG_COPIES = Place(ORG, "copy-*/", "its files at one commit", REBUILT, lock="clone.lock")
ORG_TREE = Place(ORG, "tree/", "a link to the copy that is served", REBUILT, lock="clone.lock")
ORG_NEXT = Place(ORG, "next", "the link that is about to replace it", lock="clone.lock")
ORG_SYNCED = Place(ORG, "synced", "when a pull last succeeded")
ORG_CHECKED = Place(ORG, "checked", "when a pull was last tried, and what went wrong")
ORG_ALLOWED = Place(ORG, "allowed/*", "a mark for each URL that may be pulled without asking")
# fmt: on


def places() -> list[Place]:
    """Return the whole table."""
    return [value for value in globals().values() if isinstance(value, Place)]


def in_git_dir(git_dir: Path) -> Path:
    """Return our folder in one of git's: the clone's in the common one, a worktree's in its own."""
    return git_dir / "basecoat"


def org_folder(home: Path, name: str) -> Path:
    """Return the folder that `ORG` stands for."""
    return home / "org" / name


def require_version(path: Path, found: int, known: int) -> None:
    """Refuse a file that a later release wrote."""
    if found > known:
        raise BasecoatError(f"{path} was written by a newer basecoat (format {found}); upgrade basecoat")


def parse_log(data: bytes) -> list[dict[str, Any]]:
    """Return the JSON objects in a log, skipping torn lines."""
    entries = []
    for line in filter(None, data.split(b"\n")):
        with suppress(ValueError):
            entry = json.loads(line)
            if isinstance(entry, dict):
                entries.append(entry)
    return entries


def key(text: str) -> str:
    """Return a file name for any id or path. Two checksums stand in for hashlib, which is slow to import."""
    data = text.encode(errors="backslashreplace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


def event_key(session: str, event: str) -> str:
    return key(f"{session}\n{event}")


def is_forgotten(repo: Roots, session: str) -> bool:
    return FORGOTTEN.exists(repo, key(session))


def forgotten(repo: Roots, sessions: Iterable[str]) -> set[str]:
    """Return those of many sessions that are forgotten."""
    keys = set(FORGOTTEN.names(repo))
    return {session for session in sessions if key(session) in keys} if keys else set()


def forget_session(repo: Roots, session: str) -> None:
    """Delete every file that belongs to one session."""
    for place in places():
        if place.forgetting == DELETED:
            place.delete(repo, key(session))


def clear_shared(repo: Roots) -> None:
    """Delete every file that may hold text of any session."""
    for place in places():
        if place.forgetting == CLEARED:
            place.delete(repo)


@lru_cache(256)
def _joined(root: Path, name: str) -> Path:
    """Return `root / name`. Building the same few paths again would be a twentieth of a search in a server."""
    return root / name


def _root(repo: Roots, root: str) -> Path:
    if root == CLONE:
        return repo.state
    if root == WORKTREE:
        return in_git_dir(repo.git_dir)
    if root == USER:
        return repo.home
    raise ValueError("an org's places are found with `under`")


def _create_folder(repo: Roots, root: str, folder: Path) -> None:
    """Create a folder inside a root that only its owner can enter. The clone's root is given its version."""
    if root != USER and not VERSION.exists(repo):
        repo.state.mkdir(mode=0o700, exist_ok=True)
        files.write_atomic(VERSION.path(repo), f"{FORMAT}\n")
    if not os.path.isdir(folder):
        files.private_folder(_root(repo, root))
        folder.mkdir(parents=True, exist_ok=True)
