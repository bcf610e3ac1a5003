"""What an agent may read, store and change by itself, and what waits for a person."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypedDict

from basecoat.errors import BasecoatError, NotFoundError, UsageError
from basecoat.model import Item
from basecoat.workspace.agents import AgentJobs

if TYPE_CHECKING:
    from basecoat.curate.pending import Change
    from basecoat.lookup.catalog import Catalog


class Proposed(TypedDict):
    """`outcome` is as for `remember`, or "done", or "waiting" with the id of the `change` that `review` shows."""

    id: str
    outcome: str
    change: str | None


class AgentToolJobs(AgentJobs):
    def agent_get(self, id: str, *, session: str | None = None) -> dict[str, Any]:
        """One item whole, as `show` gives it, but never a hidden memory. An agent's fetch counts as a use."""
        from basecoat.curate import views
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
        supersedes: str = "",
        reason: str = "",
    ) -> Proposed:
        """Store a memory marked as an agent's. A subject with no colon is a topic, which can hold many facts."""
        from basecoat.curate import pending
        from basecoat.library import memory, trail

        options: dict[str, Any] = {"cite": list(cite), "category": category, "scope": scope}
        options["subject" if ":" in subject else "domain"] = subject
        with self._changing() as (catalog, _):
            name = memory.clean_subject(subject) if ":" in subject else ""
            own = catalog.get(memory.PREFIXES["org" if self.repo.is_org else scope] + name) if name else None
            if own and memory.essence(own.text) != memory.essence(text):
                raise BasecoatError(f"{own.id} already says {own.summary!r}; replace it, or choose another subject")
            for twin in catalog.memories(f"same:{memory.digest(text)}"):
                if pending.is_loaded(twin) and twin.id not in catalog.hidden():
                    return {"id": twin.id, "outcome": "unchanged", "change": None}
            hidden = [catalog.memory(supersedes)] if supersedes else []
            options["supersedes"] = [one.id for one in hidden]
            # A project memory hides the org's of the same subject.
            if name and scope == "project":
                hidden += catalog.memories(f"id:org/{name}")
            if old := next(filter(pending.is_loaded, hidden), None):
                return self._propose(catalog, pending.Change("supersede", old.id, old.text, text, reason, options))
            with trail.because(reason, pending.SOURCE):
                stored = self.remember(text, source=pending.SOURCE, **options)
        return {"id": stored["id"], "outcome": stored["outcome"], "change": None}

    def agent_change(
        self, id: str, action: str, *, text: str = "", cite: Sequence[str] = (), reason: str = ""
    ) -> Proposed:
        """Replace, remove or downvote a memory for an agent. One in L0 to L2, or pinned, waits for `review`."""
        from basecoat.curate import pending

        if action not in ("replace", "remove", "downvote"):
            raise UsageError(f"{action!r} is not an action; use replace, remove, upvote or downvote")
        with self._changing() as (catalog, _):
            old = catalog.memory(id)
            if old.scope == "org" and action != "downvote" and not self.repo.is_org:
                raise BasecoatError(f"{old.id} belongs to the org and cannot be changed here; downvote it instead")
            # The old citations vouched for the old text.
            new = (text, reason, {"cite": list(cite)}) if action == "replace" else ("", reason, None)
            return self._propose(catalog, pending.Change(action, old.id, old.text, *new))

    def _propose(self, catalog: Catalog, change: Change) -> Proposed:
        from basecoat.curate import pending, remember
        from basecoat.library import store, trail

        options = change.options or {}
        old = catalog.memory(change.memory)
        store.require_storable(change.text if options else None, {"reason": change.reason, **options}, old.scope)
        remember.fields(self.repo, options.get("category"), options.get("cite"), None, None)
        if pending.must_wait(catalog, old, change.action):
            return {"id": change.memory, "outcome": "waiting", "change": pending.add(self.repo, change).id}
        with trail.because(change.reason, pending.SOURCE):
            return {"id": self._perform(change), "outcome": "done", "change": None}
