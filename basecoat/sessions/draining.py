"""Bringing the store and its index up to date with the journal, and repairing them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from basecoat import state
from basecoat.errors import BasecoatError, BusyError
from basecoat.model import Problem, Progress
from basecoat.repo import Repo
from basecoat.search import integrity
from basecoat.search.index import DamagedError, Index
from basecoat.sessions import database, journal, privacy, purging, queries, turn_index
from basecoat.sessions.database import Store
from basecoat.sessions.derive import derive
from basecoat.sessions.ingest import ingest


def update(opened: Store, progress: Progress | None = None, learn: Callable[[Store], None] | None = None) -> int:
    """Store the journal, purge what was forgotten, call `learn`, and index. Returns how many turns were new."""
    added = ingest(opened, progress)
    purging.purge(opened)
    if learn:
        learn(opened)
    try:
        derive(opened, Index(turn_index.folder(opened.repo)), progress)
    except DamagedError:
        _rebuild(opened, progress)
    purging.restore_pins(opened)
    return added


def _rebuild(opened: Store, progress: Progress | None = None) -> None:
    opened.rows("UPDATE sessions SET dirty = true")
    derive(opened, turn_index.create(opened.repo), progress)


def reindex(repo: Repo, wait: float = 0, progress: Progress | None = None) -> None:
    """Build the index again from the store. Raises BusyError if the store is in use for longer than `wait`."""
    database.run(repo, lambda opened: _rebuild(opened, progress), wait=wait)


def forget(repo: Repo, given: Sequence[str] | None, finish: Callable[[Store], object]) -> list[str]:
    """Purge these sessions, or with None, all, and return their ids. An unknown id forgets nothing.

    `finish` must call `update`.
    """

    def is_known(session: str) -> bool:
        return state.is_forgotten(repo, session) or state.NOTES.exists(repo, state.key(session))

    def job(opened: Store) -> None:
        ingest(opened)
        if given is None:
            sessions = [session for (session,) in opened.rows("SELECT id FROM sessions ORDER BY number")]
            state.NOTES.delete(repo)
        else:
            sessions = [name if is_known(name) else queries.session_id(opened, name) for name in names]
        purging.mark(repo, sessions)
        forgotten.extend(sessions)
        finish(opened)

    forgotten: list[str] = []
    names = [privacy.name(session) for session in given or ()]
    try:
        database.run(repo, job)
    except BusyError:
        raise BusyError(
            f"another program has {state.STORE.path(repo)} open, so nothing was forgotten; close it and run this again"
        ) from None
    except PermissionError as error:
        raise BusyError(
            f"some text remains in {error.filename}; close the programs that have it open and run this again"
        ) from None
    return list(dict.fromkeys(forgotten))


def delete_set_aside(store_file: Path) -> None:
    """Delete a store that was set aside as damaged, with its write-ahead log."""
    for file in store_file.parent.glob(f"{store_file.stem}.*"):
        file.unlink()


def repair(repo: Repo, progress: Progress | None = None) -> list[Problem]:
    """Read everything once, mend what can be mended, and return what was wrong."""

    def check(opened: Store) -> None:
        update(opened, progress)
        # DuckDB verifies a block's checksum only when it reads the block.
        for (table,) in opened.rows("SELECT table_name FROM duckdb_tables() WHERE NOT temporary"):
            opened.rows(f'SELECT bit_xor(hash(COLUMNS(*))) FROM "{table}"')
        if not _index_is_sound(opened):
            _rebuild(opened, progress)
            problems.append((str(turn_index.folder(repo)), "warning", "was damaged, and has been rebuilt"))

    problems: list[Problem] = []
    path = str(state.STORE.path(repo))
    try:
        database.run(repo, check, wait=5)
    except BusyError as error:
        problems.append((path, "warning", f"{journal.backlog(repo)} events are waiting: {error}"))
    except (BasecoatError, OSError) as error:
        problems.append((path, "error", str(error)))
    return problems + [(str(file), "warning", state.STORE_DAMAGED) for file in state.DAMAGED_STORES.paths(repo)]


def _index_is_sound(opened: Store) -> bool:
    """Return whether the index is as it was written, and gives back the oldest and the newest session."""
    if integrity.is_damaged(turn_index.folder(opened.repo)):
        return False
    ends = opened.rows("SELECT arg_min(session, n), arg_max(session, n) FROM turns WHERE text IS NOT NULL")[0]
    with suppress(DamagedError):
        search = Index(turn_index.folder(opened.repo))
        return all(search.items(session=session) for session in ends if session)
    return False
