"""What an agent may read, store and change by itself, and what waits for a person."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypedDict

from basecoat.errors import BasecoatError, NotFoundError, UsageError
from basecoat.model import AGENT, Item
from basecoat.workspace.agents import AgentJobs

if TYPE_CHECKING:
    from basecoat.authoring.pending import Change


class Proposed(TypedDict):
    """`outcome` is as for `remember`, or "done", or "waiting" with the `change` that `review` shows."""

    id: str
    outcome: str
    change: Change | None


class AgentToolJobs(AgentJobs):
    def agent_get(self, id: str, *, session: str | None = None) -> dict[str, Any]:
        """One item whole, as `show` gives it, but never a hidden memory. An agent's fetch counts as a use."""
        from basecoat.authoring import views
        from basecoat.library.citations import Checker

        catalog = self.catalog()
        try:
            item = self.agent_item(id)
        except NotFoundError as error:
            try:
                return self.session_show(id)
            except NotFoundError:
                raise error from None
        with suppress(OSError):
            self.count([item], session=session, how="fetch")
        if item.memory:
            return dict(views.of_memory(item.memory, Checker(self.repo), frozenset()))
        if item.session:
            return self.session_show(id)
        return dict(views.of_item(item, catalog))

    def agent_item(self, id: str) -> Item:
        """What an agent may be given under an id from a search."""
        catalog = self.catalog()
        path, _, line = id.rpartition(":")
        # A search prints the first section of a file with its line.
        item = catalog.get(id) or (catalog.get(path) if line.isdecimal() else None) or self._find(id)
        if item.id in catalog.hidden():
            newer = "".join(f"; see {new.id}" for new in catalog.memories(f"supersedes:{item.id}")[:1])
            raise BasecoatError(f"{item.id} is superseded or hidden{newer}")
        return item

    def agent_remember(
        self,
        text: str,
        *,
        subject: str = "",
        cite: Sequence[str] = (),
        category: str | None = None,
        scope: str = "project",
        supersedes: Sequence[str] = (),
        reason: str = "",
    ) -> Proposed:
        """Store a memory marked as an agent's. A subject with no colon is a topic, which can hold many facts."""
        from basecoat.authoring import consent, pending, storing
        from basecoat.library import memory, store, trail

        options: dict[str, Any] = {"cite": list(cite), "category": category, "scope": scope, "source": AGENT}
        options["subject" if ":" in subject else "domain"] = subject
        with self._changing() as (catalog, _):
            name = memory.clean_subject(subject) if ":" in subject else ""
            own = catalog.get(memory.PREFIXES["org" if self.repo.is_org else scope] + name) if name else None
            if own and memory.essence(own.text) != memory.essence(text):
                raise BasecoatError(f"{own.id} already says {own.summary!r}; replace it, or choose another subject")
            for twin in catalog.memories(f"same:{memory.digest(text)}"):
                if consent.is_loaded(twin) and twin.id not in catalog.hidden() and not supersedes:
                    return {"id": twin.id, "outcome": "unchanged", "change": None}
            options["supersedes"] = [catalog.memory(id).id for id in supersedes]
            store.require_storable(None, {"reason": reason}, scope)
            draft = storing.Draft(text, **options)
            if change := consent.held_draft(storing.Writer(self.repo, catalog), draft, reason):
                return {"id": change.memory, "outcome": "waiting", "change": pending.add(self.repo, change)}
            with trail.because(reason, AGENT):
                stored = self.remember(text, **options)
        return {"id": stored["id"], "outcome": stored["outcome"], "change": None}

    def agent_change(
        self, id: str, action: str, *, text: str = "", cite: Sequence[str] = (), reason: str = ""
    ) -> Proposed:
        """Replace, remove or downvote a memory for an agent, or queue that for `review`."""
        from basecoat.authoring import consent, pending
        from basecoat.library import trail

        if action not in ("replace", "remove", "downvote"):
            raise UsageError(f"{action!r} is not an action; use replace, remove, upvote or downvote")
        with self._changing() as (catalog, _):
            # The old citations vouched for the old text.
            options = {"cite": list(cite)} if action == "replace" else {}
            change = self.agent_request(action, id, text=text, reason=reason, options=options)
            if consent.must_wait(catalog, change):
                return {"id": change.memory, "outcome": "waiting", "change": pending.add(self.repo, change)}
            with trail.because(reason, AGENT):
                self._perform(change)
        return {"id": change.memory, "outcome": "done", "change": None}

    def agent_request(self, action: str, id: str, *, text: str, reason: str, options: dict[str, Any]) -> Change:
        """An agent's request, checked so that a mistake is reported to the agent and not to whoever reviews it."""
        from basecoat.authoring import pending, storing
        from basecoat.library import store

        was, scope = "", "project"
        if action == "forget":
            for session in options["sessions"]:
                self.session_show(session)
        elif id.startswith("unit/") and action in ("pin", "unpin"):
            self.session_show(id)
        elif action == "promote" and not id:
            id = "by the ladder"
        elif action != "merge":
            old = self._subject_of(action, id)
            id, was, scope = old.id, old.text, old.scope
        store.require_storable(text if action == "replace" else None, {"reason": reason, **options}, scope)
        storing.fields(self.repo, *map(options.get, ("category", "cite", "apply_to", "triggers")))
        return pending.Change(action, id, was, text, reason, options)
