"""Which calls a conversation has been stopped on, so that a reminder stops each only once.

The log holds ids and checksums, never text. Hooks that run at once agree without a lock: each appends its line and
reads the file back.
"""

import os
import time
from collections import Counter
from typing import Any, NamedTuple

from basecoat import state
from basecoat.delivery.firing import Breach
from basecoat.repo import Repo

STANDS_SECONDS = 3600
"""After this long the reason may have left the agent's context, so the same call is stopped again."""
_MAX_BYTES = 200_000


class Attempt(NamedTuple):
    """How often the agent has now made a call. One attempt arrives once by each installed host whose hooks it runs."""

    number: int
    is_news: bool
    """Whether this is the attempt's first arrival."""


class Reminders:
    """The stops of one agent: a subagent has not read what its parent was told."""

    def __init__(self, repo: Repo, session: str, subagent: str, route: str) -> None:
        self.repo, self.session, self.subagent, self.route = repo, state.key(session), subagent, route

    def attempt(self, breach: Breach, call: str) -> Attempt:
        """Note that a call, given as any text that identifies it, has arrived. Raises OSError if that cannot be."""
        entry = {"call": self._key(breach, call), "route": self.route, "mark": os.urandom(6).hex()}
        self._append(entry)
        routes: Counter[str] = Counter()
        for earlier in self._standing():
            if earlier.get("mark") == entry["mark"]:
                break
            if earlier.get("call") == entry["call"]:
                routes[earlier.get("route", "")] += 1
        before = max(routes.values(), default=0)
        is_news = routes[self.route] == before
        return Attempt(before + 1 if is_news else before, is_news)

    def open_files(self, breach: Breach) -> None:
        """Note that the agent has chosen to edit protected files, so that its next edits of them go through."""
        for found in breach.firings:
            if found.guard.kind == "forbid-edit":
                self._append({"open": self._key(breach, found.found)})

    def is_open(self, breach: Breach) -> bool:
        """Return whether a call does nothing but edit files that the agent has already chosen to."""
        opened = {entry.get("open") for entry in self._standing()}
        edits = (one.guard.kind == "forbid-edit" and self._key(breach, one.found) in opened for one in breach.firings)
        return all(edits)

    def _key(self, breach: Breach, text: str) -> str:
        return state.key(f"{self.subagent}\n{breach.memory.id}\n{text}")

    def _append(self, entry: dict[str, str]) -> None:
        state.STOPS.append(self.repo, {"time": int(time.time()), **entry}, self.session, limit=_MAX_BYTES)

    def _standing(self) -> list[dict[str, Any]]:
        since = time.time() - STANDS_SECONDS
        entries = state.STOPS.records(self.repo, self.session)
        return [entry for entry in entries if isinstance(entry.get("time"), int) and entry["time"] >= since]
