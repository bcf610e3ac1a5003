"""Setting up, and seeing what is there."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from basecoat.errors import BasecoatError, BusyError, NotFoundError
from basecoat.model import CATEGORIES, SCOPES, TIERS, Memory, Problem, Several, choice, several
from basecoat.workspace.agents import AgentJobs
from basecoat.workspace.hosts import HostJobs

if TYPE_CHECKING:
    from basecoat.authoring.views import ItemView, MemoryView
    from basecoat.ladder.tier_status import TierStatus
    from basecoat.report.status import Earned, Past, Status, Waiting


class OverviewJobs(AgentJobs, HostJobs):
    def init(self, *, agents: bool = False) -> dict[str, list[str]]:
        """Write the project's settings file, all commented out, and perhaps our agents. Nothing is overwritten."""
        import os

        from basecoat import files, templating
        from basecoat.repo import CONFIG
        from basecoat.settings import SETTINGS

        with self.repo.writing():
            file = files.inside(self.repo.root, CONFIG)
            is_new = not os.path.lexists(file)
            if is_new:
                shared = {key: setting for key, setting in SETTINGS.items() if setting.owner != "user"}
                files.write_atomic(file, templating.render("config.yaml.j2", settings=shared))
        result = self.add_agents() if agents else {"created": [], "kept": []}
        result["created" if is_new else "kept"].insert(0, CONFIG)
        self.catalog()
        return result

    def show(self, id: str, *, history: bool = False, fetched: bool = False) -> MemoryView | ItemView | dict[str, Any]:
        """One item whole: a memory with its counts and its next move, a file, a session, a unit or a turn.

        `fetched` says that an agent is asking, which counts as a use.
        """
        from basecoat.authoring import views

        catalog = self.catalog()
        item = catalog.get(id)
        if item and not item.memory:
            return views.of_item(item, catalog)
        try:
            shown = self._views([catalog.memory(id)], catalog.hidden())[0]
        except NotFoundError as error:
            try:
                return dict(self.session_show(id))
            except (NotFoundError, BusyError) as other:
                raise other if isinstance(other, BusyError) and ":" not in id else error from None
        if item and fetched:
            with suppress(OSError):
                self.count([item], how="fetch")
        if history:
            shown["history"] = self.history(shown["id"])
        return shown

    def memories(
        self,
        *,
        tiers: Several = (),
        scopes: Several = (),
        categories: Several = (),
        stale: bool = False,
    ) -> list[MemoryView]:
        """The memories, hottest tier first, each as `show` gives it."""
        catalog = self.catalog()
        wanted = (("tier", tiers, TIERS), ("scope", scopes, SCOPES), ("category", categories, CATEGORIES))
        found = catalog.memories(*(_tags(name, given, known) for name, given, known in wanted if given))
        found.sort(key=lambda memory: (TIERS.index(memory.tier), memory.id))
        return [view for view in self._views(found, catalog.hidden()) if view["stale"] or not stale]

    def skipped(self) -> list[Problem]:
        """Each file that is not served, as of the last job."""
        return self._catalog.problems("skipped")

    def status(self) -> Status:
        """Tokens by tier, the files that cost most on every request, and whatever waits for a person."""
        from basecoat.report import costs

        catalog = self.catalog()
        views = self._views(catalog.memories(), catalog.hidden())
        live = [view for view in views if not view["hidden"]]
        past, waiting, degraded = self._past()
        try:
            org = self.org_status()
        except OSError as error:
            org, degraded = None, [*degraded, f"team: unknown: {error}"]
        return {
            "root": str(self.repo.root),
            **costs.summary(catalog),
            "memories": {scope: sum(view["scope"] == scope for view in live) for scope in SCOPES},
            "history": past,
            "review": waiting,
            "earned": [
                {"id": view["id"], "from": view["tier"], "to": view["earned"]} for view in live if view["earned"]
            ],
            "falling": self._falling(),
            "stale": [view["id"] for view in live if view["stale"]],
            "disputed": [view["id"] for view in live if view["disputed"]],
            "skipped": [{"path": path, "message": message} for path, _, message in self.skipped()],
            "org": org,
            "degraded": degraded,
        }

    def _falling(self) -> list[Earned]:
        """The moves down that wait for `promote`."""
        try:
            moves = self._mover(sweep=False).plan(self.repo.shared_scope)
        except OSError:
            return []
        down = [move for move in moves if TIERS.index(move.to) > TIERS.index(move.memory.tier)]
        return [{"id": move.memory.id, "from": move.memory.tier, "to": move.to} for move in down]

    def _past(self) -> tuple[Past, Waiting, list[str]]:
        """Unlike `review`, this never asks a model, and it answers when the sessions cannot be read."""
        from basecoat.authoring import pending

        past: Past = {"sessions": 0, "turns": 0}
        waiting: Waiting = {"lessons": 0, "changes": 0}
        try:
            waiting["changes"] = len(pending.waiting(self.repo))
            sessions = self.session_list()
            past = {"sessions": len(sessions), "turns": sum(session["turns"] for session in sessions)}
            texts = [lesson.best.text for lesson in self._lessons()]
            known = self._known(texts)
            waiting["lessons"] = sum(text not in known for text in texts)
        except (BasecoatError, OSError) as error:
            return past, waiting, [f"L3: not counted: {error}"]
        return past, waiting, []

    def _views(self, memories: list[Memory], hidden: frozenset[str]) -> list[MemoryView]:
        from basecoat.authoring import views
        from basecoat.library.citations import Checker

        try:
            standing = self.standing(memories)
        except OSError as error:
            reason = f"unknown, as the usage cannot be read ({error.strerror})"
            unknown: TierStatus = {"uses": 0, "sessions": 0, "heat": "unknown", "next": reason, "earned": None}
            standing = {memory.id: unknown for memory in memories}
        checker = Checker(self.repo)
        fields = [views.of_memory(memory, checker, hidden) for memory in memories]
        return [cast("MemoryView", {**one, **standing[one["id"]]}) for one in fields]


def _tags(name: str, given: Several, known: Sequence[str]) -> list[str]:
    return [f"{name}:{choice(name, part.strip(), known)}" for value in several(given) for part in value.split(",")]
