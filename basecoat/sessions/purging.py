"""Forgetting and retention. Each leaves a marker until its text is out of every file, so a kill only delays it."""

import json
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from basecoat import state
from basecoat.errors import NotFoundError
from basecoat.events import TRANSCRIPT
from basecoat.model import DAY_SECONDS
from basecoat.repo import Repo
from basecoat.sessions import journal, turn_index
from basecoat.sessions.database import Store
from basecoat.sessions.shapes import Pruned

# A task is never cut in two: the horizon is the end of the last one that is wholly past the limit.
_COMPRESS = """
    UPDATE sessions SET horizon = old.time, dirty = true
    FROM (
        SELECT session, max(ended) AS time FROM units
        WHERE ended < (
            SELECT coalesce(min(started), 'infinity') FROM units later
            WHERE later.session = units.session AND later.ended >= make_timestamp($1))
        GROUP BY session) old
    WHERE id = old.session AND old.time > horizon
"""
_EXPIRED = """
    SELECT id FROM sessions WHERE ended < make_timestamp(?) AND (
        turns > 0 OR id IN (SELECT session FROM files)
        OR id IN (SELECT session FROM units WHERE id NOT IN (FROM chosen UNION ALL SELECT unit FROM pins)))
"""
_INDEXED = "SELECT id FROM sessions WHERE NOT dirty AND id NOT IN (FROM chosen) ORDER BY number"


def mark(repo: Repo, sessions: Iterable[str]) -> None:
    """Mark sessions as forgotten: they are no longer recorded, and the next drain purges them."""
    for session in sessions:
        state.PURGING.touch(repo, state.key(session))
        state.FORGOTTEN.touch(repo, state.key(session))
        state.forget_session(repo, session)


def purge(store: Store) -> None:
    """Finish what `mark` and `retain` began. A session that is left out of the index is dirty."""
    repo = store.repo
    markers = state.PURGING.paths(repo)
    if not markers:
        return
    gone = state.forgotten(repo, [session for (session,) in store.rows("SELECT id FROM sessions")])
    store.select(gone)
    indexed = [session for (session,) in store.rows(_INDEXED)]
    with store.transaction():
        # Only ids are kept, so that a fork of the conversation does not bring its words back.
        store.rows(f"""
            INSERT INTO tombstones SELECT session, unnest(if(twin IS NULL, [id], [id, twin])), time FROM turns
            WHERE source = '{TRANSCRIPT}' AND session IN (FROM chosen)""")
        _delete_chosen(store)
        store.rows("DELETE FROM sessions WHERE id IN (FROM chosen); UPDATE sessions SET dirty = true")
    if turn_index.keep_only(repo, indexed):
        store.select(indexed)
        store.rows("UPDATE sessions SET dirty = false WHERE id IN (FROM chosen)")
    store.rewrite()
    _sweep(repo, gone)
    for marker in markers:
        marker.unlink()


def _delete_chosen(store: Store, *, but: Collection[str] = ()) -> None:
    for (table,) in store.rows("""
        SELECT table_name FROM duckdb_columns() WHERE column_name = 'session' AND database_name = current_database()
        AND table_oid IN (SELECT table_oid FROM duckdb_tables())"""):
        if table not in but:
            store.rows(f'DELETE FROM "{table}" WHERE session IN (FROM chosen)')


def _sweep(repo: Repo, gone: Collection[str]) -> None:
    """Delete what cannot be traced to one session, and half-written journal files that may hold these."""
    state.clear_shared(repo)
    names = [json.dumps(session, ensure_ascii=False).encode() for session in gone]
    for unfinished in state.JOURNAL.folder(repo).glob(".*"):
        with suppress(OSError):
            data = unfinished.read_bytes()
            if time.time() - unfinished.stat().st_mtime > 600 or any(name in data for name in names):
                unfinished.unlink()


def pin(store: Store, unit: str, pinned: bool) -> None:
    if not store.rows("SELECT 1 FROM units WHERE id = ?", unit):
        raise NotFoundError(f"no unit has the id {unit}; `basecoat show SESSION` lists a session's units")
    store.rows("DELETE FROM pins WHERE unit = ?", unit)
    if pinned:
        store.rows("INSERT INTO pins SELECT session, id FROM units WHERE id = ?", unit)


def restore_pins(store: Store) -> None:
    """Pin the units that an imported export has asked for, now that they have been worked out."""
    folder = state.PINNING.folder(store.repo)
    wanted = set(state.PINNING.names(store.repo))
    if wanted:
        for unit, session, event in store.rows("SELECT id, session, event FROM units"):
            name = state.event_key(session, event)
            if name in wanted:
                pin(store, unit, True)
                wanted.remove(name)
                (folder / name).unlink()
        # Until the journal is empty, the rest may be on their way.
        if not journal.backlog(store.repo):
            for name in wanted:
                (folder / name).unlink()


def retain(store: Store, used: Callable[[], Iterable[str]], *, now: bool = False) -> Pruned:
    """Apply the retention settings, once a day unless `now`. Returns how many turns and units went."""
    repo = store.repo
    compress, delete = repo.settings["retention.compress_days"], repo.settings["retention.delete_days"]
    today = int(time.time()) // DAY_SECONDS
    if not (compress or delete) or (not now and store.counter("retention") == today):
        return {"turns": 0, "units": 0}

    def before(days: int) -> int:
        return max(int(time.time()) - days * DAY_SECONDS, 0) * 10**6

    def counts() -> tuple[int, ...]:
        return store.rows("SELECT (SELECT count(*) FROM turns), (SELECT count(*) FROM units)")[0]

    start = counts()
    with store.transaction():
        if compress:
            store.rows(_COMPRESS, before(compress))
        if delete:
            _expire(store, before(delete), list(used()))
        store.rows("DELETE FROM turns USING sessions WHERE session = sessions.id AND time <= horizon")
        store.set_counter("retention", today)
        turns, units = (was - left for was, left in zip(start, counts(), strict=True))
        if turns or units:
            state.PURGING.touch(repo, "retention")
    return {"turns": turns, "units": units}


def _expire(store: Store, before: int, used: list[str]) -> None:
    """Delete old sessions but for their used and pinned units. A horizon keeps them from being imported again."""
    store.select(used)
    expired = [session for (session,) in store.rows(_EXPIRED, before)]
    store.rows(
        """DELETE FROM units WHERE session IN (SELECT id FROM sessions WHERE ended < make_timestamp(?))
        AND id NOT IN (FROM chosen UNION ALL SELECT unit FROM pins)""",
        before,
    )
    store.select(expired)
    _delete_chosen(store, but=("units", "pins"))
    store.rows("UPDATE sessions SET horizon = ended, dirty = true WHERE id IN (FROM chosen)")
    for session in expired:
        state.forget_session(store.repo, session)
