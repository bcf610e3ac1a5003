"""Listing memories."""

from collections.abc import Sequence
from typing import cast

from basecoat.authoring import views
from basecoat.authoring.views import MemoryView
from basecoat.jobs import moving
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.tier_status import TierStatus
from basecoat.library.citations import Checker
from basecoat.model import CATEGORIES, SCOPES, TIERS, Memory, Problem, Several, choice, several


def memories(
    ws: Checkout,
    *,
    tiers: Several = (),
    scopes: Several = (),
    categories: Several = (),
    stale: bool = False,
) -> list[MemoryView]:
    """Return the memories, hottest tier first, each as `show` gives it."""
    catalog = ws.catalog()
    found = catalog.memories(
        tier=_chosen("tier", tiers, TIERS),
        scope=_chosen("scope", scopes, SCOPES),
        category=_chosen("category", categories, CATEGORIES),
    )
    found.sort(key=lambda memory: (TIERS.index(memory.tier), memory.id))
    listed = memory_views(ws, found, catalog.hidden())
    return _stale(ws, found, listed) if stale else listed


def _stale(ws: Checkout, memories: list[Memory], listed: list[MemoryView]) -> list[MemoryView]:
    """Return the views of those whose cited code changed, or whose text names what is gone."""
    from basecoat.check.drift.documents import lost_names  # A plain `list` need not load the shell parser.

    lost = lost_names(ws.repo, memories)
    for view in listed:
        view["drift"] = lost.get(view["path"], [])
        view["stale"] = view["stale"] or bool(view["drift"])
    return [view for view in listed if view["stale"]]


def skipped(ws: Checkout) -> list[Problem]:
    """Return each file that is not served, as of the last job."""
    return ws.files.problems(skipped=True)


def memory_views(ws: Checkout, memories: list[Memory], hidden: frozenset[str]) -> list[MemoryView]:
    """Return each memory's fields, with its counts and its next move."""
    try:
        standing = moving.standing(ws, memories)
    except OSError as error:
        reason = f"unknown, as the usage cannot be read ({error.strerror})"
        unknown: TierStatus = {"uses": 0, "sessions": 0, "heat": "unknown", "next": reason, "earned": None}
        standing = {memory.id: unknown for memory in memories}
    checker = Checker(ws.repo)
    return [cast("MemoryView", {**views.of_memory(one, checker, hidden), **standing[one.id]}) for one in memories]


def _chosen(name: str, given: Several, known: Sequence[str]) -> list[str] | None:
    """Return the known values that were meant, or None if none was given."""
    return [choice(name, part.strip(), known) for value in several(given) for part in value.split(",")] or None
