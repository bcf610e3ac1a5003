"""Listing memories."""

from itertools import compress
from operator import attrgetter
from typing import NamedTuple, cast

from basecoat.authoring import views
from basecoat.authoring.views import FLAGS, MemoryView
from basecoat.jobs.checkout import Checkout
from basecoat.ladder import tier_status
from basecoat.ladder.teams import Teams
from basecoat.ladder.tier_status import TierStatus
from basecoat.ladder.usage_store import CountsReader
from basecoat.library.citations import Checker
from basecoat.model import CATEGORIES, SCOPES, TIERS, Memory, Problem, Several, choices


class Row(NamedTuple):
    """A memory's line in `list`. `flags` are those of `FLAGS` that hold, with commas."""

    id: str
    tier: str
    heat: str
    uses: int
    flags: str
    pattern: str


def memories(
    ws: Checkout,
    *,
    tiers: Several = (),
    scopes: Several = (),
    categories: Several = (),
    stale: bool = False,
) -> list[MemoryView]:
    """Return the memories, hottest tier first, each as `show` gives it."""
    found = _selected(ws, tiers, scopes, categories)
    return _stale(ws, found) if stale else memory_views(ws, found, ws.files.hidden())


def memory_rows(
    ws: Checkout, *, tiers: Several = (), scopes: Several = (), categories: Several = (), stale: bool = False
) -> list[Row]:
    """Return what a table shows of the same memories as `memories`."""
    found = _selected(ws, tiers, scopes, categories)
    checker, hidden, expired = Checker(ws.repo), ws.files.hidden(), {memory.path for memory in ws.files.expired()}
    drifted = _lost_names(ws, found) if stale else {}
    try:
        uses = Teams(ws.repo, ws.kept(CountsReader).refresh()).uses(found)
    except OSError:
        uses = None
    rows = []
    for memory in found:
        is_stale = memory.path in drifted or bool(checker.lost(memory))
        if is_stale or not stale:
            states = memory.pinned, is_stale, memory.disputed, memory.path in expired, memory.id in hidden
            flags = ",".join(compress(FLAGS, states)) if any(states) else ""
            count = uses[memory.id] if uses else 0
            heat = tier_status.heat(count) if uses else "unknown"
            rows.append(Row(memory.id, memory.tier, heat, count, flags, memory.pattern))
    return rows


def _selected(ws: Checkout, tiers: Several, scopes: Several, categories: Several) -> list[Memory]:
    found = ws.catalog().memories(
        tier=choices("tier", tiers, TIERS) or None,
        scope=choices("scope", scopes, SCOPES) or None,
        category=choices("category", categories, CATEGORIES) or None,
    )
    found.sort(key=attrgetter("id"))
    return sorted(found, key=lambda memory: TIERS.index(memory.tier))


def _stale(ws: Checkout, memories: list[Memory]) -> list[MemoryView]:
    """Return the views of those whose cited code changed, or whose text names what is gone."""
    lost, listed = _lost_names(ws, memories), memory_views(ws, memories, ws.files.hidden())
    for view in listed:
        view["drift"] = lost.get(view["path"], [])
        view["stale"] = view["stale"] or bool(view["drift"])
    return [view for view in listed if view["stale"]]


def _lost_names(ws: Checkout, memories: list[Memory]) -> dict[str, list[str]]:
    from basecoat.check.drift.documents import lost_names  # A plain `list` need not load the shell parser.

    return lost_names(ws.repo, memories)


def skipped(ws: Checkout) -> list[Problem]:
    """Return each file that is not served, as of the last job."""
    return ws.files.problems(skipped=True)


def memory_views(ws: Checkout, memories: list[Memory], hidden: frozenset[str]) -> list[MemoryView]:
    """Return each memory's fields, with its counts and its next move."""
    from basecoat.jobs import moving  # A table of memories need not load the compiler.

    try:
        standing = moving.standing(ws, memories)
    except OSError as error:
        reason = f"unknown, as the usage cannot be read ({error.strerror})"
        unknown: TierStatus = {"uses": 0, "sessions": 0, "heat": "unknown", "next": reason, "earned": None}
        standing = {memory.id: unknown for memory in memories}
    checker = Checker(ws.repo)
    return [cast("MemoryView", {**views.of_memory(one, checker, hidden), **standing[one.id]}) for one in memories]
