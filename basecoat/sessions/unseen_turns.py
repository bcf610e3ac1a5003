"""For what learns from sessions: the turns that it has not seen, and a place in the L3 index for what it finds.

Call these inside `database.run`, and finish with `draining.update`, which indexes the changes.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from basecoat.model import Item
from basecoat.sessions import privacy, units
from basecoat.sessions.database import Store
from basecoat.sessions.turns import COLUMNS, Turn

PART_TURNS = 2000
_PART_TEXT = 2_000_000
_EARLIER_TASKS = 5

_RECENT = f"""
    session IN (SELECT session FROM turns WHERE n > $1) AND time >= coalesce((
        SELECT started FROM units
        WHERE units.session = turns.session
        AND started < (SELECT min(time) FROM turns new WHERE n > $1 AND new.session = units.session)
        ORDER BY started DESC LIMIT 1 OFFSET {_EARLIER_TASKS}), '-infinity')
"""
_TOUCH = """
    UPDATE sessions SET outdated = least(outdated, make_timestamp(touched.first * 1000000)) FROM (
        SELECT session, min(time) AS first FROM entries WHERE id IN (FROM chosen) GROUP BY session) touched
    WHERE id = touched.session
"""


def unread(store: Store, reader: str) -> Iterator[tuple[list[Turn], int]]:
    """Yield the redacted turns of each session that has new ones, and the `n` above which they are new.

    They start a few tasks before the first new turn. A long session comes in parts, cut between tasks, from the first
    part with a new turn; all after that count as new.
    The turns count as read once the iterator is used up. Under `block` there are none.
    """
    seen, newest = store.counter(reader), store.counter("turns")
    if seen == newest or store.repo.settings["privacy"] == "block":
        return
    rows = store.turns(COLUMNS, _RECENT, seen)
    for _, turns in groupby(map(Turn._make, rows), key=lambda turn: turn.session):
        since = seen
        for part in _parts(_redacted(turn) if turn.privacy == "allow" else turn for turn in turns):
            if any(turn.n > since for turn in part):
                yield part, since
                since = 0
    store.set_counter(reader, newest)


def _parts(turns: Iterator[Turn]) -> Iterator[list[Turn]]:
    part: list[Turn] = []
    size = 0
    for task in units.tasks(turns):
        if len(part) >= PART_TURNS or size >= _PART_TEXT:
            yield part
            part, size = [], 0
        part += task
        size += sum([len(turn.text) for turn in task])
    yield part


def _redacted(turn: Turn) -> Turn:
    return turn._replace(text=privacy.screen(turn.text, "redact"), command=privacy.screen(turn.command, "redact"))


def publish(store: Store, add: Sequence[Item] = (), drop: Iterable[str] = ()) -> None:
    """Make items searchable as units of their `session`, in place of any with the same id, and remove others by id."""
    store.select([*drop, *(item.id for item in add)])
    store.rows(f"{_TOUCH}; DELETE FROM entries WHERE id IN (FROM chosen)")
    rows = [(i.id, i.session, i.event, i.time, i.title, i.text, i.category, i.files, i.tags) for i in add]
    store.insert("entries", rows)
    store.rows(_TOUCH)
