"""Searching every tier."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from basecoat.errors import BasecoatError, UsageError
from basecoat.model import Item, Several, several
from basecoat.workspace.org import OrgJobs
from basecoat.workspace.sessions import SessionJobs

if TYPE_CHECKING:
    from basecoat.catalog import Catalog
    from basecoat.ranking.disclosure import Hit, LookupResult
    from basecoat.ranking.finder import Cache
    from basecoat.ranking.request import Match
    from basecoat.ranking.semantic import Indexed, Semantic

_COUNTED_HITS = 3
_NAMED_FILES = 5
_SECONDS_BETWEEN_UPKEEPS = 5


class SearchJobs(OrgJobs, SessionJobs):
    _upkeep_checked = float("-inf")

    def lookup(
        self,
        query: str = "",
        *,
        files: Several = (),
        agent: str | None = None,
        tiers: Iterable[str] = (),
        kinds: Iterable[str] = (),
        scopes: Iterable[str] = (),
        categories: Iterable[str] = (),
        since: str | None = None,
        limit: int = 5,
        budget: int = 2000,
        time_ms: float | None = None,
        mode: str | None = None,
        session: str | None = None,
        count: bool = True,
        plain: bool = False,
        advise: bool = True,
    ) -> "LookupResult":
        """Search all tiers at once. With no query, list what applies to `files` or `agent`, narrowest first.

        The result fits `budget` tokens (0 for no limit) as JSON, or with `plain` as `ranking.disclosure.render` writes
        it. Confident hits among the first three count as uses, unless `count` is false; with `advise`, a hit says
        when that has earned it a move.
        """
        from basecoat.ranking.disclosure import disclose, folded
        from basecoat.ranking.finder import Finder
        from basecoat.ranking.request import Request
        from basecoat.search import dates

        if budget < 0 or (time_ms or 0) < 0:
            raise UsageError("the budget and the time limit cannot be negative; 0 means no limit")
        deadline = time.monotonic() + time_ms / 1000 if time_ms else None
        request = Request(
            query=query.strip(),
            files=self._relative(files),
            agent=(agent or "").strip().lower(),
            tiers=tuple(several(tiers)),
            kinds=tuple(several(kinds)),
            scopes=tuple(several(scopes)),
            categories=tuple(several(categories)),
            since=dates.since(since) if since else None,
            limit=limit,
            mode=mode or "",
        ).checked()
        catalog = self.catalog()
        finder = Finder(catalog, self._semantic, request, deadline)
        matches = finder.matches(self._latest_lookups)
        hits = self._hits(matches)
        if plain and budget and request.query:
            hits = folded(hits)
        degraded = [*finder.degraded, *catalog.degraded, *_unknown(catalog, request.agent), *_unread(catalog)]
        result = disclose(hits, degraded, budget, plain=plain)
        if count and request.query:
            used = [match.item for match in matches[: min(_COUNTED_HITS, len(result["hits"]))] if match.confident]
            try:
                self.count(used, session=session, query=request.query)
                if earned := advise and self.earned(used):
                    hits = [{**hit, "earned": earned[hit["id"]]} if hit["id"] in earned else hit for hit in hits]
                    result = disclose(hits, degraded, budget, plain=plain)
            except (OSError, BasecoatError) as error:
                uncounted = f"usage: this lookup was not counted: {getattr(error, 'strerror', None) or error}"
                result = disclose(hits, [uncounted, *degraded], budget, plain=plain)
        self._start_upkeep(finder.behind)
        return result

    def recall(
        self, text: str, *, files: Several = (), kinds: Iterable[str] = ("memory",), limit: int = 3
    ) -> list[Item]:
        """What a prompt, a command or an error is surely about, best first; usually nothing. No use is counted."""
        from basecoat.ranking.recalling import recall
        from basecoat.ranking.request import Request

        catalog = self.catalog()
        request = Request(text, self._relative(files), kinds=tuple(several(kinds)), limit=limit)
        return catalog.recovering(lambda: recall(catalog, request))

    def index(self, *, semantic: bool | None = None, model: str | None = None, rebuild: bool = False) -> "Indexed":
        """Bring the indexes up to date, and turn search by meaning on or off for this clone.

        `model` is a name on Hugging Face or a folder. Embedding can be stopped at any point, and goes on from there.
        """
        from basecoat.sessions import draining, layout
        from basecoat.sessions.turn_index import open_index

        if model and semantic is False:
            raise UsageError("a model is of no use with search by meaning off; leave out one of the two")
        if semantic or model:
            self._semantic.turn_on(model)
        elif semantic is False:
            self._semantic.turn_off()
        if rebuild:
            self._catalog.rebuild()
            if layout.has_store(self.repo):
                draining.reindex(self.repo, wait=60, progress=self.progress)
        self.drain(wait=True)
        embedded = self.embed(most=None, wait=3600)
        sessions, is_on = open_index(self.repo), self._semantic.is_on
        return {
            "files": len(self.catalog().paths()),
            "sessions": sessions.searcher.num_docs if sessions else 0,
            "semantic": is_on,
            "model": self.repo.settings["semantic.model"] if is_on else None,
            "embedded": embedded,
        }

    def embed(self, most: int | None = 1000, wait: float = 0) -> int:
        """If search by meaning is on, embed what is new, files before sessions. Returns how many texts that was.

        `most` bounds each step, so that the background process soon gets back to its other work.
        """
        from basecoat.sessions.turn_index import open_index

        if not self._semantic.is_on:
            return 0
        added, update = 0, partial(self._semantic.update, most=most, wait=wait, progress=self.progress)
        # The second round drops the vectors of whatever was forgotten during the first.
        for _ in range(2):
            added += update("files", self.catalog().index)
            if sessions := open_index(self.repo):
                added += update("sessions", sessions)
        return added

    @cached_property
    def _semantic(self) -> "Semantic":
        from basecoat.ranking.semantic import Semantic

        return Semantic(self.repo)

    @cached_property
    def _latest_lookups(self) -> "Cache":
        return {}

    def _relative(self, files: Several) -> tuple[str, ...]:
        return tuple(map(self.repo.relative, several(files)))

    def _hits(self, matches: Sequence["Match"]) -> list["Hit"]:
        from basecoat.ranking.disclosure import as_hit

        stale = set()
        if citing := [match.item.memory for match in matches if match.item.memory and match.item.memory.citations]:
            from basecoat.library.citations import Checker

            stale = {memory.id for memory in filter(Checker(self.repo).stale, citing)}
        return [as_hit(match, stale=match.item.id in stale) for match in matches]

    def _start_upkeep(self, needed: bool) -> None:
        """Leave what is overdue to the background process: the org's copy, waiting events and new vectors."""
        if not self.repo.settings["background"] or time.monotonic() - self._upkeep_checked < _SECONDS_BETWEEN_UPKEEPS:
            return
        from basecoat import background
        from basecoat.sessions import layout

        self._upkeep_checked = time.monotonic()
        with suppress(OSError, BasecoatError):
            is_due = needed or layout.names(layout.place(self.repo, "journal")) or self.org_due()
            if is_due and os.access(self.repo.state, os.W_OK):
                background.start(self.repo.root)


def _unknown(catalog: "Catalog", agent: str) -> list[str]:
    if not agent or catalog.items(f"agent:{agent}", ["head", "kind:memory"]):
        return []
    return [f"agent: none is named {agent!r}; `basecoat lookup --kind agent` lists them"]


def _unread(catalog: "Catalog") -> list[str]:
    problems = catalog.problems("skipped")
    more = [f"{rest} more files: see `basecoat check`"] if (rest := len(problems) - _NAMED_FILES) > 0 else []
    return [f"{path}: {message}" for path, _, message in problems[:_NAMED_FILES]] + more
