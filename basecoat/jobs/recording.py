"""Bringing events into the store of past sessions."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from basecoat import state
from basecoat.errors import BusyError, FormatError
from basecoat.events import Event, parse
from basecoat.jobs import counting
from basecoat.jobs.checkout import Checkout
from basecoat.lessons import extraction, tally
from basecoat.model import Problem, Several, several
from basecoat.sessions import database, draining, importing, ingest, journal, privacy, purging, unfinished
from basecoat.sessions.database import Store
from basecoat.sessions.importing import Imported
from basecoat.sessions.shapes import Drained, Receipt

T = TypeVar("T")


def record(ws: Checkout, events: Event | Mapping[str, Any] | Iterable[Event | Mapping[str, Any]]) -> list[Receipt]:
    """Write events to the journal, where they are safe until a drain. Sending one again is harmless.

    A malformed one raises FormatError, and none is written. Each result is `{id, session, stored, redacted}`.
    """
    if isinstance(events, (Event, Mapping)):
        events = [events]
    given = [parse(event._asdict() if isinstance(event, Event) else event) for event in events]
    kept = {(event.session, event.id): event for event in journal.append(ws.repo, given)}
    found = [kept.get((privacy.name(event.session), privacy.name(event.id))) for event in given]
    return [
        {"id": old.id, "session": old.session, "stored": bool(new), "redacted": _is_redacted(old, new)}
        for old, new in zip(given, found, strict=True)
    ]


def _is_redacted(given: Event, kept: Event | None) -> bool:
    return kept is not None and (kept.text, kept.command) != (given.text, given.command)


def drain(ws: Checkout, wait: bool = False) -> Drained:
    """Move the journal into the store and its index, and apply retention once a day.

    If the store is in use, the events stay `waiting`. With `wait`, another basecoat process is waited for.
    """

    def job(opened: Store) -> tally.Tally | None:
        added.append(ingest.ingest(opened, ws.progress))
        added.append(update_store(ws, opened))
        # A backlog by now is from writers whose own drain found the store in use.
        if any(purging.retain(opened, partial(used_units, ws)).values()) or journal.backlog(ws.repo):
            added.append(update_store(ws, opened))
        with suppress(FormatError):  # Damaged verdicts must not stop a drain; `review` reports them.
            return tally.count(opened)
        return None

    importing.follow(ws.repo)
    added: list[int] = []
    if has_sessions(ws):
        with suppress(BusyError), state.STORE.locked(ws.repo, database.PATIENCE if wait else 0):
            premises = tally.premises(ws.repo)
            counted = database.run(ws.repo, job)
            if counted:
                tally.note(ws.repo, counted, premises)
    return {"events": sum(added), "waiting": journal.backlog(ws.repo)}


def session_import(ws: Checkout, paths: Several = (), *, restore: bool = False) -> Imported:
    """Import transcripts and exports, or with no path, every host's transcripts of this repository.

    `restore` reads the files whole again, and brings back forgotten sessions that are in them.
    """
    # Opening comes first: if the store is new or has to be set aside, no file may count as already imported.
    with suppress(BusyError):
        database.run(ws.repo, lambda _: None)
    named = [Path(path) if path == "-" else ws.repo.cwd / Path(path).expanduser() for path in several(paths)]
    importer = importing.Importer(ws.repo, ws.progress, restore=restore)
    result = importer.read(importer.find(named))
    # A folder may hold other files too.
    result["skipped"] += [problem for problem in result["failed"] if Path(problem["path"]) not in named]
    result["failed"] = [problem for problem in result["failed"] if Path(problem["path"]) in named]
    drained = drain(ws, wait=True)
    result["events"], result["waiting"] = drained["events"], drained["waiting"]
    return result


def read_sessions(ws: Checkout, job: Callable[[Store], T]) -> T:
    """Drain, then do a job with the store open read-only. The job sees text as it was stored."""
    if not tally.read(ws.repo):
        drain(ws, wait=True)
    return database.run(ws.repo, job, read_only=True)


def session_repair(ws: Checkout) -> list[Problem]:
    """Check the store and its index, mend what can be mended, and return what was wrong."""
    if not has_sessions(ws):
        return []
    return draining.repair(ws.repo, ws.progress)


def update_store(ws: Checkout, opened: Store) -> int:
    """Bring the store, its lessons and its index up to date with the journal. Returns how many events were new."""
    added = draining.update(opened, ws.progress, extraction.learn)
    unfinished.note(opened)
    return added


def has_sessions(ws: Checkout) -> bool:
    """Return whether any session is stored, or waits to be."""
    return state.STORE.exists(ws.repo) or bool(state.JOURNAL.names(ws.repo)) or importing.is_following(ws.repo)


def used_units(ws: Checkout) -> list[str]:
    return [id for id in counting.uses(ws) if id.startswith("unit/")]
