"""Searching every tier."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from basecoat import background, state
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError, UsageError
from basecoat.jobs import counting
from basecoat.jobs.checkout import Checkout
from basecoat.library.citations import Checker
from basecoat.model import Item, Several, several
from basecoat.org import schedule
from basecoat.ranking import objections, recalling
from basecoat.ranking.disclosure import Hit, LookupResult, as_hit, disclose, folded
from basecoat.ranking.finder import Cache, Finder
from basecoat.ranking.request import Match, Request
from basecoat.ranking.semantic import Semantic
from basecoat.repo import Repo
from basecoat.search import dates, tags
from basecoat.search.index import either, where

_COUNTED_HITS = 3
_SECONDS_BETWEEN_UPKEEPS = 5
_NAMED_FILES = 5


class _Recent:
    """What a long-lived process keeps between lookups."""

    def __init__(self, repo: Repo) -> None:
        self.lookups: Cache = {}
        self.upkeep_checked = float("-inf")


def lookup(
    ws: Checkout,
    query: str = "",
    *,
    files: Several = (),
    agent: str | None = None,
    tiers: Iterable[str] = (),
    kinds: Iterable[str] = (),
    scopes: Iterable[str] = (),
    categories: Iterable[str] = (),
    refs: Several = (),
    since: str | None = None,
    limit: int = 5,
    budget: int = 2000,
    time_ms: float | None = None,
    mode: str | None = None,
    session: str | None = None,
    count: bool = True,
    plain: bool = False,
    advise: bool = True,
) -> LookupResult:
    """Search all tiers at once. With no query, list what applies to `files` or `agent`, narrowest first.

    The result fits `budget` tokens (0 for no limit) as JSON, or with `plain` as `ranking.disclosure.render` writes
    it. Confident hits among the first three count as uses, unless `count` is false; with `advise`, a hit says
    when that has earned it a move.
    """
    if budget < 0 or (time_ms or 0) < 0:
        raise UsageError("the budget and the time limit cannot be negative; 0 means no limit")
    deadline = time.monotonic() + time_ms / 1000 if time_ms else None
    request = Request(
        query=query.strip(),
        files=_relative(ws, files),
        agent=(agent or "").strip().lower(),
        tiers=tuple(several(tiers)),
        kinds=tuple(several(kinds)),
        scopes=tuple(several(scopes)),
        categories=tuple(several(categories)),
        refs=tuple(several(refs)),
        since=dates.since(since) if since else None,
        limit=limit,
        mode=mode or "",
    ).checked()
    catalog = ws.catalog()
    finder = Finder(catalog, ws.kept(Semantic), request, deadline)
    matches = finder.matches(ws.kept(_Recent).lookups)
    hits = _hits(ws, matches)
    if plain and budget and request.query:
        hits = folded(hits)
    degraded = [*finder.degraded, *catalog.degraded, *_unknown(catalog, request.agent), *_unread(catalog)]
    result = disclose(hits, degraded, budget, plain=plain)
    if count and request.query:
        used = [match.item for match in matches[: min(_COUNTED_HITS, len(result["hits"]))] if match.confident]
        try:
            counting.count(ws, used, session=session, query=request.query)
            earned = counting.earned(ws, used) if advise else {}
            if earned:
                hits = [{**hit, "earned": earned[hit["id"]]} if hit["id"] in earned else hit for hit in hits]
                result = disclose(hits, degraded, budget, plain=plain)
        except (OSError, BasecoatError) as error:
            uncounted = f"usage: this lookup was not counted: {getattr(error, 'strerror', None) or error}"
            result = disclose(hits, [uncounted, *degraded], budget, plain=plain)
    _start_upkeep(ws, finder.behind)
    return result


def recall(
    ws: Checkout, text: str, *, files: Several = (), kinds: Iterable[str] = ("memory",), limit: int = 3
) -> list[Item]:
    """Return what a prompt, a command or an error is surely about, best first; usually nothing. No use is counted."""
    catalog = ws.catalog()
    request = Request(text, _relative(ws, files), kinds=tuple(several(kinds)), limit=limit)
    return catalog.recovering(lambda: recalling.recall(catalog, request))


def _relative(ws: Checkout, files: Several) -> tuple[str, ...]:
    return tuple(map(ws.repo.relative, several(files)))


def _hits(ws: Checkout, matches: Sequence[Match]) -> list[Hit]:
    stale = set()
    citing = [match.item.memory for match in matches if match.item.memory and match.item.memory.citations]
    if citing:
        stale = {memory.id for memory in filter(Checker(ws.repo, quick=True).stale, citing)}
    objected = objections.against(ws.repo, [match.item for match in matches])
    return [as_hit(match, stale=match.item.id in stale, objection=objected.get(match.item.id, "")) for match in matches]


def _start_upkeep(ws: Checkout, needed: bool) -> None:
    """Leave what is overdue to the background process: the org's copy, waiting events and new vectors."""
    recent = ws.kept(_Recent)
    if not ws.repo.settings["background"] or time.monotonic() - recent.upkeep_checked < _SECONDS_BETWEEN_UPKEEPS:
        return
    recent.upkeep_checked = time.monotonic()
    with suppress(OSError, BasecoatError):
        is_due = needed or state.JOURNAL.names(ws.repo) or schedule.is_due(ws.repo)
        if is_due and os.access(ws.repo.state, os.W_OK):
            background.start(ws.repo.root)


def _unknown(catalog: Catalog, agent: str) -> list[str]:
    if not agent or catalog.items(either(where(mark=tags.HEAD), where(kind="memory")), agent=agent):
        return []
    return [f"agent: none is named {agent!r}; `basecoat lookup --kind agent` lists them"]


def _unread(catalog: Catalog) -> list[str]:
    problems = catalog.problems(skipped=True)
    notes = [f"{path}: {message}" for path, _, message in problems[:_NAMED_FILES]]
    if len(problems) > _NAMED_FILES:
        notes.append(f"{len(problems) - _NAMED_FILES} more files: see `basecoat check`")
    return notes
