"""The words of events that are stored but not yet searchable, so that a query about one can wait for it."""

import threading
from collections.abc import Sequence

from basecoat.events import Event
from basecoat.search.text import terms

_MOST_EVENTS = 200
_MOST_CHARACTERS = 4000


class Arrivals:
    """The events that one pass of the worker will index. Only the latest are noted, so that bulk loads stay quick."""

    def __init__(self) -> None:
        self.indexed = threading.Event()
        self._events: list[Event] = []
        self._terms: dict[Event, frozenset[str]] = {}

    def add(self, events: Sequence[Event]) -> None:
        self._events = [*self._events, *events][-_MOST_EVENTS:]

    def may_answer(self, query: str, session: str | None) -> bool:
        """Return whether an event of another session, other than the query itself, has half of the query's words."""
        asked = frozenset(terms(query[:_MOST_CHARACTERS]))
        others = (event for event in self._events if event.session != session and event.text != query)
        return bool(asked) and any(2 * len(asked & self._words(event)) >= len(asked) for event in others)

    def _words(self, event: Event) -> frozenset[str]:
        if event not in self._terms:
            self._terms[event] = frozenset(terms(f"{event.command} {event.text}"[:_MOST_CHARACTERS]))
        return self._terms[event]
