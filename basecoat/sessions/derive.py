"""What follows from a session's turns: its units, files, refs and search items.

A session stays `dirty` until the index has committed, and is then worked out whole, so a killed run is simply repeated.
"""

from collections.abc import Callable, Iterator
from itertools import chain, groupby

from basecoat.model import Item, Progress
from basecoat.search.index import Index
from basecoat.search.tags import UNREDACTED, spelled
from basecoat.sessions import privacy, units
from basecoat.sessions.database import Store
from basecoat.sessions.turns import COLUMNS, Turn, refs_in
from basecoat.sessions.units import Unit

ROUND_TURNS = 200_000
"""Each round is one commit. Fewer, larger ones spare the index its merges, which take more memory than the rest."""
_BUFFER_ROWS = 5_000
_BURST_TEXT = 300_000
_SHORT, _COMMIT_EXCESS = 1000, 24_000_000

_CLEAR = """
    DELETE FROM {table} USING sessions
    WHERE session = sessions.id AND session IN (FROM chosen) AND {table}.{time} > horizon
"""
_FILES = """
    INSERT INTO files SELECT session, id, time, path, if(list_contains(changed, path), 'changed', 'read')
    FROM (SELECT session, id, time, changed, unnest(files) AS path FROM turns WHERE session IN (FROM chosen))
"""
_FINISH = """
    UPDATE sessions SET dirty = false, turns = 0 WHERE id IN (FROM chosen);
    UPDATE sessions
    SET turns = now.count, host = now.agent, ended = now.last, started = if(isinf(horizon), now.first, started)
    FROM (
        SELECT session, count(*) AS count, min(time) AS first, max(time) AS last, min(host) AS agent
        FROM turns WHERE session IN (FROM chosen) GROUP BY session) now
    WHERE id = now.session
"""
_KEPT_UNITS = """
    SELECT id, session, event, epoch_us(started), text, task, type, files FROM units WHERE session IN (FROM chosen)
"""


def derive(store: Store, search: Index, progress: Progress | None = None) -> None:
    dirty = store.rows("SELECT id, number, turns FROM sessions WHERE dirty ORDER BY number")
    total, done, pending = sum(count for _, _, count in dirty), 0, 0
    numbers: dict[str, int] = {}

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress and done < total:
            progress(done, total)

    for session, number, count in dirty:
        numbers[session] = number
        pending += count
        if pending >= ROUND_TURNS or session == dirty[-1][0]:
            _round(store, search, numbers, advance)
            numbers, pending = {}, 0
    if progress:
        progress(total, total)


def _round(store: Store, search: Index, numbers: dict[str, int], advance: Callable[[int], None]) -> None:
    store.select(numbers)
    with store.transaction():
        for table, time in (("units", "ended"), ("files", "time"), ("refs", "time")):
            store.rows(_CLEAR.format(table=table, time=time))
        store.rows(_FILES)
        items, drop = _items(store, numbers, advance), list(numbers)
        while (first := next(items, None)) or drop:
            search.write(_one_commit(chain([first], items)) if first else (), session=drop)
            drop = []
        store.rows(_FINISH)


def _one_commit(items: Iterator[Item]) -> Iterator[Item]:
    """As many items as the index can take at once. It queues 10,000 whatever their size, and only a commit waits.

    They come in bursts, because waking the indexing thread for each item costs more than the item.
    """
    burst, size, excess = [], 0, 0
    for item in items:
        burst.append(item)
        size += (length := len(item.text))
        if length > _SHORT:
            excess += (length if item.text.isascii() else 4 * length) - _SHORT
        if excess >= _COMMIT_EXCESS:
            break
        if size >= _BURST_TEXT or len(burst) >= _BUFFER_ROWS:
            yield from burst
            burst, size = [], 0
    yield from burst


def _items(store: Store, numbers: dict[str, int], advance: Callable[[int], None]) -> Iterator[Item]:
    """Every search item of these sessions. Their units and refs are stored on the way."""
    for row in store.rows(_KEPT_UNITS):
        if row[4]:
            yield _unit_item(*row)
    for id, session, event, time, title, text, category, files, tags in store.rows(
        "FROM entries WHERE session IN (FROM chosen)"
    ):
        entry = _unit_item(id, session, event or "", time * 10**6, text, "", category or "", files)
        yield entry._replace(title=title or "", tags=tuple(tags))
    dirty = "session IN (SELECT id FROM sessions WHERE dirty AND number BETWEEN ? AND ?)"
    rows = store.turns(COLUMNS, dirty, min(numbers.values()), max(numbers.values()))
    found: list[Unit] = []
    refs: list[tuple[str, str, int, str, str]] = []
    for session, turns in groupby(map(Turn._make, rows), key=lambda turn: turn.session):
        order = numbers[session] << 24
        for task in units.tasks(turns):
            mentioned = [(session, turn.event, turn.time, *ref) for turn in task for ref in refs_in(turn)]
            unit = units.summarise(task, [f"{kind}:{value}" for *_, kind, value in mentioned])
            found.append(unit)
            first = order
            refs += mentioned
            # A question and its answer are found as turns; their unit would only say it again.
            if unit.text and (unit.files or unit.validation or unit.type != "discovery"):
                item = _unit_item(
                    unit.id, session, unit.event, unit.started, unit.text, unit.task, unit.type, unit.files
                )
                yield item._replace(task=first)
            for turn in task:
                if turn.text or (turn.command and not privacy.is_ours(turn.tool, turn.command)):
                    yield _turn_item(turn, order, first)
                    order += 1
            advance(len(task))
            if len(found) + len(refs) >= _BUFFER_ROWS:
                store.insert("units", found)
                store.insert("refs", refs)
                found, refs = [], []
    store.insert("units", found)
    store.insert("refs", refs)


def _unit_item(id: str, session: str, event: str, time: int, text: str, task: str, type: str, files: list[str]) -> Item:
    return Item(
        id,
        "unit",
        "L3",
        "personal",
        text,
        summary=task or "",
        files=tuple(files),
        category=type,
        session=session,
        event=event,
        time=time // 10**6,
    )


def _turn_item(turn: Turn, order: int, task: int) -> Item:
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
        tags=spelled(role=turn.role, mark=UNREDACTED if turn.privacy == "allow" else None),
    )
