"""How many sessions and lessons the last drain left, so that `status` need not open DuckDB.

Whoever opens the store for writing deletes the tally first. While it is there and still holds, a drain has no work.
"""

import time
from contextlib import suppress
from typing import NamedTuple

from basecoat import __version__, files, state
from basecoat.lessons import extraction
from basecoat.model import DAY_SECONDS, checksum
from basecoat.repo import Repo
from basecoat.sessions import queries
from basecoat.sessions.database import Store

_QUEUES = (state.JOURNAL, state.FOLLOWED, state.PURGING, state.PINNING)


class Tally(NamedTuple):
    """`lessons` has the session, the event and the text of each one that has no verdict."""

    sessions: int
    turns: int
    lessons: list[list[str]]


def count(store: Store) -> Tally:
    """Return the tally of an open store."""
    lessons = [[best.session, best.event, best.text] for best, *_ in extraction.waiting(store)]
    return Tally(*queries.totals(store), lessons)


def note(repo: Repo, tally: Tally, premises: str) -> None:
    """Keep a tally. The caller has closed the store and still holds its lock."""
    with suppress(OSError):
        state.TALLY.write(repo, {"holds": [premises, *_stamps(repo)], "tally": tally}, durable=False)


def read(repo: Repo) -> Tally | None:
    """Return the tally, unless anything waits for a drain or has changed since the last."""
    saved = state.TALLY.read(repo)
    if not saved or any(queue.names(repo) for queue in _QUEUES):
        return None
    return Tally(*saved["tally"]) if saved["holds"] == [premises(repo), *_stamps(repo)] else None


def premises(repo: Repo) -> str:
    """Return a checksum of what a drain's result depends on, besides the events."""
    retention = repo.settings["retention.compress_days"], repo.settings["retention.delete_days"]
    day = int(time.time()) // DAY_SECONDS if any(retention) else 0
    verdicts = b""
    with suppress(OSError):
        verdicts = state.VERDICTS.path(repo).read_bytes()
    return checksum(repr((__version__, repo.settings["privacy"], retention, day, verdicts)))


def _stamps(repo: Repo) -> list[int]:
    """Return numbers that change if something else replaces or damages the store, or deletes its index."""
    store = state.STORE.path(repo)
    return [files.stamp(str(path)) for path in (store, f"{store}.wal", state.TURN_INDEX.path(repo) / "meta.json")]
