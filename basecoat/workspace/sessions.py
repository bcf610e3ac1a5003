"""Past sessions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

from basecoat import caller
from basecoat.errors import BusyError, NotFoundError
from basecoat.model import Several, several
from basecoat.workspace.ladder import LadderJobs

if TYPE_CHECKING:
    from basecoat.sessions.database import Store
    from basecoat.sessions.events import Event
    from basecoat.sessions.importing import Imported

T = TypeVar("T")


class SessionJobs(LadderJobs):
    def record(self, events: Event | Mapping[str, Any] | Iterable[Event | Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Write events to the journal, where they are safe until a drain. Sending one again is harmless.

        A malformed one raises FormatError, and none is written. Each result is `{id, session, stored, redacted}`;
        `stored` is false for an event of a forgotten session, or one that held only injected text.
        """
        from basecoat.sessions import journal, privacy
        from basecoat.sessions.events import Event, parse

        if isinstance(events, (Event, Mapping)):
            events = [events]
        given = [parse(event._asdict() if isinstance(event, Event) else event) for event in events]
        kept = {(event.session, event.id): event for event in journal.append(self.repo, given)}
        found = [kept.get((privacy.name(event.session), privacy.name(event.id))) for event in given]
        return [
            {"id": old.id, "session": old.session, "stored": bool(new), "redacted": bool(new and new.text != old.text)}
            for old, new in zip(given, found, strict=True)
        ]

    def drain(self, wait: bool = False) -> dict[str, int]:
        """Move the journal into the store and its index, and apply retention once a day.

        If the store is in use, the events stay `waiting`. With `wait`, another basecoat process is waited for.
        """
        from basecoat.sessions import database, forgetting, importing, ingest, journal

        def job(opened: Store) -> None:
            added.append(ingest.ingest(opened, self.progress))
            added.append(self._update(opened))
            # A backlog by now is from writers whose own drain found the store in use.
            if any(forgetting.retain(opened, self._used_units).values()) or journal.backlog(self.repo):
                added.append(self._update(opened))

        importing.follow(self.repo)
        added: list[int] = []
        if self._has_sessions():
            with suppress(BusyError):
                database.run(self.repo, job, wait=database.PATIENCE if wait else 0)
        return {"events": sum(added), "waiting": journal.backlog(self.repo)}

    def session_import(self, paths: Several = (), *, restore: bool = False) -> Imported:
        """Import transcripts and exports, or with no path, every host's transcripts of this repository.

        `restore` reads the files whole again, and brings back forgotten sessions that are in them.
        """
        from basecoat.lessons import extraction
        from basecoat.sessions import ahead, database, importing

        # Opening comes first: if the store is new or has to be set aside, no file may count as already imported.
        with suppress(BusyError):
            database.run(self.repo, lambda _: None)
        named = [Path(path) if path == "-" else self.repo.cwd / Path(path).expanduser() for path in several(paths)]
        # An agent can write a file in which the user seems to say anything.
        is_hearsay = bool(named) and caller.is_agent()
        said = self._own_words() if is_hearsay else set()
        importer = importing.Importer(self.repo, self.progress, restore=restore)
        result = ahead.read(importer, importer.find(named), extraction.learn)
        # A folder may hold other files too.
        result["failed"] = [problem for problem in result["failed"] if Path(problem["path"]) in named]
        drained = self.drain(wait=True)
        result["events"], result["waiting"] = result["events"] + drained["events"], drained["waiting"]
        if is_hearsay:
            extraction.hearsay(self.repo).update(dict.fromkeys(self._own_words() - said, True))
        return result

    def session_list(
        self, *, file: str | None = None, since: str | None = None, limit: int = 0
    ) -> list[dict[str, Any]]:
        """Sessions, the latest first. `file` keeps those that read or changed a file, or any file in a folder."""
        if not self._has_sessions():
            return []
        from basecoat.search import dates
        from basecoat.sessions import queries

        path, start = self.repo.relative(file) if file else None, dates.since(since) if since else None
        return self.read_sessions(lambda opened: queries.sessions(opened, path, start, limit))

    def session_show(self, id: str) -> dict[str, Any]:
        """A session, a unit or a turn, with its neighbours."""
        if not self._has_sessions():
            raise NotFoundError(f"no session has the id {id}; there are none yet")
        from basecoat.sessions import queries

        return self.read_sessions(lambda opened: queries.show(opened, id))

    def session_export(self, out: TextIO, sessions: Several = ()) -> dict[str, int]:
        """Write these sessions, or all, to `out` in the neutral format."""
        from basecoat.sessions import queries

        return {"events": self.read_sessions(lambda opened: queries.export(opened, out, several(sessions)))}

    def session_sql(self, query: str) -> list[dict[str, Any]]:
        """Run one SELECT over `sessions`, `turns`, `files`, `refs` and `units`, with no file or network access."""
        from basecoat.sessions import queries

        return self.read_sessions(lambda opened: queries.sql(opened, query))

    def read_sessions(self, job: Callable[[Store], T]) -> T:
        """Drain, then do a job with the store open read-only. The job sees text as it was stored."""
        from basecoat.sessions import database

        self.drain(wait=True)
        return database.run(self.repo, job, read_only=True)

    def session_pin(self, id: str, pinned: bool = True) -> dict[str, Any]:
        """Keep a unit whatever the retention settings say."""
        from basecoat.sessions import database, forgetting

        self.drain(wait=True)
        database.run(self.repo, lambda opened: forgetting.pin(opened, id, pinned))
        return {"id": id, "pinned": pinned}

    def session_prune(self) -> dict[str, int]:
        """Apply the retention settings now. Returns how many turns and units went."""
        from basecoat.sessions import database, forgetting

        def job(opened: Store) -> dict[str, int]:
            self._update(opened)
            removed = forgetting.retain(opened, self._used_units, now=True)
            self._update(opened)
            return removed

        return database.run(self.repo, job)

    def session_repair(self) -> list[tuple[str, str, str]]:
        """Check the store and its index, and mend what can be mended. Each find is (path, severity, message)."""
        if not self._has_sessions():
            return []
        from basecoat.sessions import draining

        return draining.repair(self.repo, self.progress)

    def _update(self, opened: Store) -> int:
        from basecoat.lessons import extraction
        from basecoat.sessions import draining

        return draining.update(opened, self.progress, extraction.learn)

    def _own_words(self) -> set[str]:
        """The ids of the lessons that are in the user's own words."""
        from basecoat.lessons import extraction

        return {seen.id for seen in self.read_sessions(extraction.sightings) if seen.own}

    def _has_sessions(self) -> bool:
        from basecoat.sessions import layout

        waiting = (layout.names(layout.place(self.repo, folder)) for folder in ("journal", "follow"))
        return layout.has_store(self.repo) or any(waiting)

    def _used_units(self) -> list[str]:
        return [id for id in self.uses() if id.startswith("unit/")]
