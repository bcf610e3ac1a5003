"""A private log of who changed which memory file, for what git has not seen. It never holds a memory's text."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from basecoat import state
from basecoat.library import frontmatter
from basecoat.repo import Repo

PERSON = "you"
_MAX_BYTES = 4_000_000
_SET = {"pinned": "pinned", "disputed": "disputed"}
_CLEARED = {"pinned": "unpinned", "disputed": "cleared the dispute"}

_cause: ContextVar[tuple[str, str]] = ContextVar("cause", default=("", ""))


class Entry(NamedTuple):
    time: float
    who: str
    what: str
    why: str


@contextmanager
def because(why: str, who: str = "") -> Iterator[None]:
    """Name the reason, and perhaps the author, of every write inside."""
    token = _cause.set((who, why))
    try:
        yield
    finally:
        _cause.reset(token)


def note(repo: Repo, path: str, what: str, who: str = "", why: str = "") -> None:
    """Add a line to the log. If that cannot be written, as in a sandbox, the change itself goes on."""
    named, reason = _cause.get()
    record = [path, time.time(), named or who or PERSON, what, reason or why]
    with suppress(OSError):
        _log(path).append(repo, record, limit=_MAX_BYTES)


def read(repo: Repo, path: str) -> list[Entry]:
    """Return what the log says of one memory file, oldest first."""
    log = _log(path).path(repo)
    if not log.is_file():
        return []
    start = f"[{json.dumps(path)},".encode()
    entries = []
    for line in log.read_bytes().split(b"\n"):
        if line.startswith(start):
            with suppress(ValueError, TypeError):
                entries.append(Entry(*json.loads(line)[1:]))
    return entries


def difference(before: str, after: str, *, moves: bool = True) -> tuple[str, str]:
    """Return what happened between two versions of a memory file, and the reason if the file states one."""
    old = frontmatter.parse(before)
    new = frontmatter.parse(after)
    keys = [key for key in old.data | new.data if old.data.get(key) != new.data.get(key)]
    said = [_SET[key] if new.data.get(key) else _CLEARED[key] for key in keys if key in _SET]
    if moves and "tier" in keys:
        said.append(f"moved {old.data.get('tier', 'L4')} → {new.data.get('tier', 'L4')}")
    changed = ["text"] if old.body.strip() != new.body.strip() else []
    if "last_validated" in keys and not changed:
        said.append("revalidated")
    changed += [key for key in keys if key not in (*_SET, "tier", "epoch", "last_validated", "source")]
    if changed:
        said.append(f"changed {', '.join(changed)}")
    reason = new.data.get("disputed") if "disputed" in keys else None
    return "; ".join(said), str(reason or "")


def _log(path: str) -> state.Place:
    """Return the log for a memory file. A personal memory outlives a clone, and so does its trail."""
    return state.PERSONAL_TRAIL if os.path.isabs(path) else state.TRAIL
