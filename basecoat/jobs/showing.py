"""Showing and listing memories."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

from basecoat.authoring import provenance, views
from basecoat.authoring.provenance import Row
from basecoat.authoring.views import ItemView, MemoryView
from basecoat.errors import BusyError, NotFoundError
from basecoat.jobs import counting, moving, past_sessions
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.tier_status import TierStatus
from basecoat.library.citations import Checker
from basecoat.model import CATEGORIES, SCOPES, TIERS, Memory, Problem, Several, choice, several


def show(
    ws: Checkout, id: str, *, history: bool = False, fetched: bool = False
) -> MemoryView | ItemView | dict[str, Any]:
    """One item whole: a memory with its counts and its next move, a file, a session, a unit or a turn.

    `fetched` says that an agent is asking, which counts as a use.
    """
    catalog = ws.catalog()
    item = catalog.get(id)
    if item and not item.memory:
        return views.of_item(item, catalog)
    try:
        shown = memory_views(ws, [catalog.memory(id)], catalog.hidden())[0]
    except NotFoundError as error:
        try:
            return dict(past_sessions.session_show(ws, id))
        except (NotFoundError, BusyError) as other:
            raise other if isinstance(other, BusyError) and ":" not in id else error from None
    if item and fetched:
        with suppress(OSError):
            counting.count(ws, [item], how="fetch")
    if history:
        shown["history"] = provenance.of(ws.repo, catalog.memory(shown["id"]))
    return shown


def memories(
    ws: Checkout,
    *,
    tiers: Several = (),
    scopes: Several = (),
    categories: Several = (),
    stale: bool = False,
) -> list[MemoryView]:
    """The memories, hottest tier first, each as `show` gives it."""
    catalog = ws.catalog()
    wanted = (("tier", tiers, TIERS), ("scope", scopes, SCOPES), ("category", categories, CATEGORIES))
    found = catalog.memories(*(_tags(name, given, known) for name, given, known in wanted if given))
    found.sort(key=lambda memory: (TIERS.index(memory.tier), memory.id))
    return [view for view in memory_views(ws, found, catalog.hidden()) if view["stale"] or not stale]


def history(ws: Checkout, id: str) -> list[Row]:
    """Who or what created, changed and moved a memory, and why, oldest first."""
    return provenance.of(ws.repo, ws.catalog().memory(id))


def skipped(ws: Checkout) -> list[Problem]:
    """Each file that is not served, as of the last job."""
    return ws.files.problems("skipped")


def memory_views(ws: Checkout, memories: list[Memory], hidden: frozenset[str]) -> list[MemoryView]:
    try:
        standing = moving.standing(ws, memories)
    except OSError as error:
        reason = f"unknown, as the usage cannot be read ({error.strerror})"
        unknown: TierStatus = {"uses": 0, "sessions": 0, "heat": "unknown", "next": reason, "earned": None}
        standing = {memory.id: unknown for memory in memories}
    checker = Checker(ws.repo)
    fields = [views.of_memory(memory, checker, hidden) for memory in memories]
    return [cast("MemoryView", {**one, **standing[one["id"]]}) for one in fields]


def _tags(name: str, given: Several, known: Sequence[str]) -> list[str]:
    return [f"{name}:{choice(name, part.strip(), known)}" for value in several(given) for part in value.split(",")]
