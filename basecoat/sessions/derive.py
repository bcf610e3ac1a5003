"""What follows from a session's turns: its units, files, refs and search items.

A session is worked out from the start of the task before its first change. It stays `outdated` until the index has
committed, so a killed run is simply repeated.
"""

from collections.abc import Callable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from basecoat.model import Item, Progress
from basecoat.search.index import Index, between, both, where
from basecoat.search.refs import keys
from basecoat.search.tags import CLOSING, UNREDACTED, spelled
from basecoat.sessions import privacy, turn_index, units
from basecoat.sessions.database import Store, in_batches
from basecoat.sessions.turns import COLUMNS, Turn, ref_keys, refs_in
from basecoat.sessions.units import Unit

ROUND_TURNS = 200_000
"""Each round is one commit. Fewer, larger ones spare the index its merges, which take more memory than the rest."""
_EARLIEST = -(2**62)
_BUFFER_ROWS = 5_000

# The index knows times to the second, so a task that began in the second in which the last one ended is no start.
_WIDEN = """
    UPDATE sessions SET outdated = if(dirty, '-infinity', coalesce((
        SELECT max(date_trunc('second', started)) FROM (
            SELECT session, started, lag(ended) OVER (PARTITION BY session ORDER BY started, ended) AS after
            FROM units WHERE session IN (SELECT id FROM sessions WHERE outdated IS NOT NULL))
        WHERE session = sessions.id AND started < outdated AND date_trunc('second', started) > greatest(after, horizon)
    ), '-infinity'))
    WHERE dirty OR outdated IS NOT NULL
"""
_OUTDATED = """
    SELECT id, number, turns, if(isinf(outdated), NULL, epoch(outdated)::BIGINT) FROM sessions
    WHERE outdated IS NOT NULL ORDER BY number
"""
_CLEAR = """
    DELETE FROM {table} USING sessions
    WHERE session = sessions.id AND session IN (FROM chosen) AND {table}.{time} > horizon AND {table}.{time} >= outdated
"""
_FILES = """
    INSERT INTO files SELECT session, id, time, path, if(list_contains(changed, path), 'changed', 'read')
    FROM (
        SELECT session, turns.id, time, changed, unnest(files) AS path FROM turns JOIN sessions ON session = sessions.id
        WHERE session IN (FROM chosen) AND time >= outdated)
"""
_ENTRIES = """
    SELECT entries.* FROM entries JOIN sessions ON session = sessions.id
    WHERE session IN (FROM chosen) AND make_timestamp(time * 1000000) >= outdated
"""
_TURNS = "time >= (SELECT outdated FROM sessions WHERE id = turns.session AND number BETWEEN ? AND ?)"
_FINISH = """
    UPDATE sessions SET dirty = false, outdated = NULL, turns = 0 WHERE id IN (FROM chosen);
    UPDATE sessions
    SET turns = now.count, host = now.agent, ended = now.last, started = if(isinf(horizon), now.first, started)
    FROM (
        SELECT session, count(*) AS count, min(time) AS first, max(time) AS last, min(host) AS agent
        FROM turns WHERE session IN (FROM chosen) GROUP BY session) now
    WHERE id = now.session
"""
_KEPT_UNITS = """
    SELECT id, session, event, epoch_us(started), text, task, type, files, refs FROM units
    WHERE session IN (SELECT id FROM sessions WHERE id IN (FROM chosen) AND isinf(outdated))
"""


class _Session(NamedTuple):
    id: str
    number: int
    turns: int
    since: int | None
    """The second from which it is worked out, or None for all of it."""


def derive(store: Store, search: Index, progress: Progress | None = None) -> None:
    """Bring the units, files, refs and index up to date with the turns."""
    if store.rows("SELECT 1 FROM sessions WHERE dirty OR outdated IS NOT NULL LIMIT 1"):
        store.rows(_WIDEN)
    outdated = list(map(_Session._make, store.rows(_OUTDATED)))
    total, done = sum(session.turns for session in outdated), 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress and done < total:
            progress(done, total)

    for batch in in_batches(outdated, lambda session: session.turns, ROUND_TURNS):
        _round(store, search, batch, advance)
    if progress:
        progress(total, total)


def _round(store: Store, search: Index, sessions: list[_Session], advance: Callable[[int], None]) -> None:
    store.select(session.id for session in sessions)
    whole = [session.id for session in sessions if session.since is None]
    stale = [where(session=whole)] if whole else []
    orders = {session.id: session.number << 24 for session in sessions}
    for session in sessions:
        if session.since is not None:
            stale.append(both(where(session=session.id), between(session.since)))
            earlier = both(where(session=session.id, kind="turn"), between(_EARLIEST, session.since - 1))
            orders[session.id] += search.count(earlier)
    with store.transaction():
        for table, time in (("units", "ended"), ("files", "time"), ("refs", "time")):
            store.rows(_CLEAR.format(table=table, time=time))
        store.rows(_FILES)
        turns = store.turns(COLUMNS, _TURNS, sessions[0].number, sessions[-1].number)
        items = chain(_kept_items(store), _items(store, map(Turn._make, turns), orders, advance))
        turn_index.write(search, items, stale)
        store.rows(_FINISH)


def _kept_items(store: Store) -> Iterator[Item]:
    """Yield the search items of lessons, and of units whose turns retention has removed."""
    for id, session, event, time, text, task, type, files, refs in store.rows(_KEPT_UNITS):
        if text:
            item = _unit_item(id, text, session=session, event=event, time=time // 10**6, files=files)
            yield item._replace(summary=task or "", category=type, tags=spelled(ref=keys("", refs or ())))
    for id, session, event, time, title, text, category, files, tags in store.rows(_ENTRIES):
        item = _unit_item(id, text, session=session, event=event or "", time=time, files=files)
        yield item._replace(title=title or "", category=category or "", tags=tuple(tags))


def _items(
    store: Store, rows: Iterator[Turn], orders: dict[str, int], advance: Callable[[int], None]
) -> Iterator[Item]:
    """Yield the search items of these turns and their tasks, and store the units and refs on the way."""
    found: list[Unit] = []
    refs: list[tuple[str, str, int, str, str]] = []
    for session, turns in groupby(rows, key=lambda turn: turn.session):
        order = orders[session]
        for task in units.tasks(turns):
            mentioned = [(session, turn.event, turn.time, *ref) for turn in task for ref in refs_in(turn)]
            unit = units.summarise(task, [f"{kind}:{value}" for *_, kind, value in mentioned])
            found.append(unit)
            first = order
            refs += mentioned
            # A question and its answer are found as turns; their unit would only say it again.
            if unit.text and (unit.files or unit.validation or unit.type != "discovery"):
                time, tags = unit.started // 10**6, spelled(ref=keys("", unit.refs))
                item = _unit_item(unit.id, unit.text, session=session, event=unit.event, time=time, files=unit.files)
                yield item._replace(summary=unit.task, category=unit.type, task=first, tags=tags)
            closing = next((turn for turn in reversed(task) if turn.role == "assistant" and turn.text), None)
            for turn in task:
                if turn.text or (turn.command and not privacy.is_ours(turn.tool, turn.command)):
                    yield _turn_item(turn, order, first, is_closing=turn is closing)
                    order += 1
            advance(len(task))
            if len(found) + len(refs) >= _BUFFER_ROWS:
                store.insert("units", found)
                store.insert("refs", refs)
                found, refs = [], []
    store.insert("units", found)
    store.insert("refs", refs)


def _unit_item(id: str, text: str, *, session: str, event: str, time: int, files: list[str]) -> Item:
    return Item(id, "unit", "L3", "personal", text, files=tuple(files), session=session, event=event, time=time)


def _turn_item(turn: Turn, order: int, task: int, *, is_closing: bool) -> Item:
    marks = [UNREDACTED] if turn.privacy == "allow" else []
    if is_closing:
        marks.append(CLOSING)
    return Item(
        turn.id,
        "turn",
        "L3",
        "personal",
        f"$ {turn.command}\n{turn.text}".rstrip() if turn.command else turn.text,
        title=turn.speaker,
        files=tuple(turn.files),
        session=turn.session,
        event=turn.event,
        time=turn.time // 10**6,
        order=order,
        task=task,
        tags=spelled(role=turn.role, ref=ref_keys(turn), mark=marks),
    )
