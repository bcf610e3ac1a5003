"""Lessons: each time one is seen in a session, the candidates that those sightings add up to, and the verdicts on them.

Text is kept only in the session store, in rows that go when their session is forgotten. Verdicts are beside it, by id
alone, so a rejection outlives both the session and the store.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import groupby
from typing import Any, NamedTuple

from basecoat import safety, state
from basecoat.authoring import meaning
from basecoat.errors import FormatError
from basecoat.events import SUBAGENT
from basecoat.lessons import classify, remedies, statements, typed
from basecoat.lessons.classify import Label
from basecoat.model import Item
from basecoat.search.tags import LESSON
from basecoat.sessions import units, unseen_turns
from basecoat.sessions.database import Store
from basecoat.sessions.turns import Turn

PREFIX = "lesson/"
RECURRING = ("skill", "workaround")
"""These kinds are offered once a second session has shown the same."""

_LOOK_BACK = 40
_CATEGORIES = {
    "correction": "correction",
    "decision": "decision",
    "fix": "failure",
    "workaround": "failure",
    "skill": "pattern",
}


class Sighting(NamedTuple):
    """A row of `lessons`. A skill's text is its steps, one a line."""

    id: str
    session: str
    event: str
    time: int
    kind: str
    text: str
    own: bool
    files: list[str]


class Basis(NamedTuple):
    """What a proposed lesson rests on, and the options of `remember` that were proposed with it."""

    quote: str
    origin: str
    source: str
    options: dict[str, Any]


class Lesson(NamedTuple):
    best: Sighting
    """The sighting whose text stands for them all."""
    sightings: list[Sighting]
    label: Label
    basis: Basis | None = None

    @property
    def id(self) -> str:
        return self.best.id


def learn(store: Store) -> None:
    """Read the new turns, and bring the searchable candidates in step with the sightings and the verdicts."""
    with store.transaction():
        found: list[Sighting] = []
        starts = []
        for turns, seen in unseen_turns.unread(store, "lessons"):
            # A task that has grown is read again whole, in place of what it gave before.
            tasks = list(units.tasks(turns))
            first = next(at for at, task in enumerate(tasks) if any(turn.n > seen for turn in task))
            while first and tasks[first - 1][-1].time >= tasks[first][0].time:
                first -= 1
            starts.append((turns[0].session, tasks[first][0].time))
            before = [turn for task in tasks[:first] for turn in task]
            for task in tasks[first:]:
                found += _sightings(task, before[-_LOOK_BACK:])
                before += task
        if starts:
            _replace(store, starts, found)
        # A damaged file must not stop sessions from being stored; `review` reports it.
        with suppress(FormatError):
            _publish(store)


def _replace(store: Store, starts: list[tuple[str, int]], found: list[Sighting]) -> None:
    store.rows("CREATE OR REPLACE TEMP TABLE reread (id VARCHAR, since BIGINT)")
    store.insert("reread", starts)
    store.rows("DELETE FROM lessons USING reread WHERE session = reread.id AND time >= since")
    store.insert("lessons", found)


def _sightings(task: Sequence[Turn], before: list[Turn]) -> Iterator[Sighting]:
    """Yield what a task teaches: the user's rules, fixes for failed commands, and steps that passed."""
    for at, turn in enumerate(task):
        if turn.role != "user" or turn.speaker == SUBAGENT:
            continue
        for kind, text in statements.find(turn.text):
            earlier = [*before, *task[max(at - _LOOK_BACK, 0) : at]]
            if not typed.echoes(text, (old.text for old in earlier if old.role != "user")):
                yield from _seen(turn, kind, text, key=meaning.gist(text), own=True)
    if not remedies.may_teach(task):
        return
    ran = remedies.runs(task)
    for fix in remedies.fixes(task, ran):
        yield from _seen(fix.turn, "fix" if fix.is_setup else "workaround", fix.text, key=fix.key, files=fix.files)
    for turn, steps in remedies.solved_paths(task, ran):
        yield from _seen(turn, "skill", steps, key=f"skill\n{steps}")


def _seen(
    turn: Turn, kind: str, text: str, *, key: str, own: bool = False, files: Sequence[str] = ()
) -> Iterator[Sighting]:
    """Yield a sighting, unless its text is unsafe. Those with the same `key` are of one lesson."""
    if "[redacted" not in text and not safety.scan(text):
        yield Sighting(lesson_id(key), turn.session, turn.event, turn.time, kind, text, own, list(files))


def lesson_id(key: str) -> str:
    """Return the id that stands for a lesson's key, and shows none of its words."""
    return PREFIX + sha256(key.encode(errors="replace")).hexdigest()[:10]


def sightings(store: Store) -> list[Sighting]:
    """Return every sighting, ordered by lesson and time. There are none while privacy is `block`."""
    rows = [] if store.repo.settings["privacy"] == "block" else store.rows("SELECT DISTINCT * FROM lessons")
    return sorted(map(Sighting._make, rows), key=lambda seen: (seen.id, seen.time, seen.session, seen.event))


def waiting(store: Store) -> list[Lesson]:
    """Return the lessons that have no verdict yet."""
    judged, found = state.VERDICTS.read(store.repo), []
    for id, group in groupby(sightings(store), key=lambda seen: seen.id):
        seen = list(group)
        best = max(seen, key=lambda one: (one.own, len(one.text)))
        if id in judged or (best.kind in RECURRING and len({one.session for one in seen}) < 2):
            continue
        label = classify.label(best.text, _CATEGORIES.get(best.kind, ""))
        found.append(Lesson(best, seen, label))
    return found


def _publish(store: Store) -> None:
    """Make the lessons in the search index those that are waiting."""
    if store.repo.settings["privacy"] == "block":
        return
    wanted = {lesson.id: _item(lesson) for lesson in waiting(store) if lesson.best.kind != "skill"}
    rows = store.rows("SELECT id, session, text, category, tags FROM entries WHERE starts_with(id, ?)", PREFIX)
    have = {id: (session, text, category, tuple(tags)) for id, session, text, category, tags in rows}
    add = [item for id, item in wanted.items() if have.get(id) != (item.session, item.text, item.category, item.tags)]
    if add or have.keys() - wanted.keys():
        unseen_turns.publish(store, add, have.keys() - wanted.keys())


def _item(lesson: Lesson) -> Item:
    best = lesson.best
    return Item(
        id=best.id,
        kind="unit",
        tier="L3",
        scope="personal",
        text=best.text,
        files=tuple(best.files),
        category=lesson.label.category,
        session=best.session,
        event=best.event,
        time=best.time // 10**6,
        tags=(LESSON,),
    )
