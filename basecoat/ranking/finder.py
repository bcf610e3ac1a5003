"""The one ranking over all tiers. A tier that fails or runs out of time is named, and the rest still answer."""

import time
from collections.abc import Callable
from math import tanh
from typing import TypeVar

from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError
from basecoat.ranking.confidence import Judge
from basecoat.ranking.curated import Curated
from basecoat.ranking.past_turns import History
from basecoat.ranking.request import Match, Request
from basecoat.ranking.semantic import Semantic
from basecoat.search.index import DamagedError, Index, guarded
from basecoat.search.keywords import Keywords
from basecoat.sessions.turn_index import open_index

T = TypeVar("T")
Cache = dict[object, list[Match]]

_CACHED_LOOKUPS = 128
_ALWAYS_JUDGED = 5
"""So that a lower limit gives the first of the same hits."""
_ANSWERS_ABOVE_CHATTER = 3
_AS_FULL = 0.7
"""A page goes above talk only if it holds this much of the share of the query that the talk does."""
_JUST_BELOW = 0.95
_AT_EVEN_ODDS, _BY_ODDS, _ODDS_SCALE = 0.85, 0.3, 10
"""What a file keeps of its score at even odds, and the most that its odds add or take away, and how soon."""
_SECONDS_TO_LOAD_A_MODEL = 0.3


class Finder:
    """Runs one lookup. `deadline` is a time of `time.monotonic`; `behind` says that vectors are waiting to be made."""

    def __init__(self, catalog: Catalog, semantic: Semantic, request: Request, deadline: float | None) -> None:
        self.catalog, self.semantic, self.request, self.deadline = catalog, semantic, request, deadline
        self.degraded: list[str] = []
        self.behind = False
        self.mode = self._mode()

    def matches(self, cache: Cache) -> list[Match]:
        """Return the best matches in order. `cache` keeps recent whole results, under a key that any write changes."""
        sessions = None
        if self.request.wants_sessions:
            sessions = self._tier("L3", lambda: self._repairing(lambda index: index))
        key = self._cache_key(sessions)
        matches = cache.pop(key, None)
        if matches is None:
            matches = self._ranked(with_sessions=sessions is not None)
        if not self.degraded:
            cache[key] = matches
            if len(cache) > _CACHED_LOOKUPS:
                del cache[next(iter(cache))]
        return matches

    def _cache_key(self, sessions: Index | None) -> object:
        files = self.catalog.generation, self.catalog.hidden()
        turns = sessions and (type(sessions), sessions.version)
        vectors = tuple(self.semantic.version(name) for name in ("files", "sessions") if self.mode != "keyword")
        # "Yesterday" means something else tomorrow.
        return self.request, self.mode, files, turns, vectors, time.localtime().tm_yday

    def _ranked(self, with_sessions: bool) -> list[Match]:
        curated = history = None
        if self.request.wants_files:
            curated = self._tier("files", lambda: self.catalog.recovering(self._curated))
        if with_sessions and self._has_time("L3"):
            history = self._tier("L3", lambda: self._repairing(self._history))
        curated, history = curated or [], history or []
        if not self.request.query:
            return sorted(curated + history, key=lambda match: -match.score)[: self.request.limit]
        return sorted(curated + _below_answers(history, curated), key=Match.rank)[: self.request.limit]

    def _mode(self) -> str:
        wanted = self.request.mode
        if wanted == "keyword" or not self.request.query:
            return "keyword"
        if not self.semantic.is_on:
            if wanted:
                self.degraded.append("semantic: off, so keywords alone were used; run `basecoat index --semantic`")
            return "keyword"
        has_time = self._has_time("semantic", 0 if self.semantic.is_loaded else _SECONDS_TO_LOAD_A_MODEL)
        return (wanted or "hybrid") if has_time else "keyword"

    def _tier(self, name: str, search: Callable[[], T]) -> T | None:
        """Return the result of one tier's search, or None after noting why it failed."""
        try:
            return search()
        except (BasecoatError, OSError) as error:
            self.degraded.append(f"{name}: skipped: {getattr(error, 'strerror', None) or error}")
            return None

    def _has_time(self, name: str, needed: float = 0) -> bool:
        if self.deadline is not None and time.monotonic() + needed > self.deadline:
            self.degraded.append(f"{name}: skipped to keep the time limit")
            return False
        return True

    def _repairing(self, work: Callable[[Index | None], T]) -> T:
        """Do work on the index of sessions, rebuilding that if it is damaged and there is no hurry."""
        try:
            return work(open_index(self.catalog.repo))
        except DamagedError:
            if self.deadline is not None:
                raise
            from basecoat.sessions import draining

            draining.reindex(self.catalog.repo, progress=self.catalog.progress)
            return work(open_index(self.catalog.repo))

    def _curated(self) -> list[Match]:
        with guarded():
            curated = Curated(self.catalog, self.request)
            if not self.request.query:
                return curated.listing()
            keywords = self._keywords("files", self.catalog.index)
            keywords.reword()
            # A few more than were asked for, since judging them changes their order.
            count = max(self.request.limit, _ALWAYS_JUDGED) * 3 // 2
            matches = Judge(keywords).judged(curated.search(keywords)[:count])
        if self.mode != "keyword":
            return matches
        # A word of like meaning can lift a hit, but does not make one.
        return sorted((_by_odds(match) for match in matches if match.share or match.reason), key=Match.rank)

    def _history(self, index: Index | None) -> list[Match]:
        if index is None:
            return []
        with guarded():
            history = History(index, self.request)
            if not self.request.query:
                return history.listing()
            keywords = self._keywords("sessions", index)
            matches = history.search(keywords)
            return Judge(keywords).judged(matches)

    def _keywords(self, name: str, index: Index) -> Keywords:
        query = self.request.query
        if self.mode != "keyword":
            try:
                keywords = self.semantic.keywords(name, index, query, self.mode)
                if self.semantic.is_behind(name, index):
                    self.behind = True
                    # Sessions are always a few turns ahead of their vectors.
                    if name == "files" or type(keywords) is Keywords:
                        self.degraded.append(f"semantic: some {name} are not embedded yet; `basecoat index` does it")
                return keywords
            except (BasecoatError, OSError) as error:
                self.degraded.append(f"semantic: keywords alone were used: {error}")
                self.mode = "keyword"
        return Keywords(index, query)


def _by_odds(match: Match) -> Match:
    """Return the match with its score adjusted by its odds, as BM25 does not see whether the words are together."""
    return match._replace(score=match.score * (_AT_EVEN_ODDS + _BY_ODDS * tanh(match.odds / _ODDS_SCALE)))


def _below_answers(history: list[Match], curated: list[Match]) -> list[Match]:
    """Return the turns, scored below the files that answer: talk repeats a question's words more than answers do."""
    if not history:
        return []
    needed = _AS_FULL * max(match.share for match in history)
    answers = [match for match in curated if match.confident and (match.item.kind == "memory" or match.share >= needed)]
    if not answers or not history[0].score:
        return history
    scale = min(1, _JUST_BELOW * answers[:_ANSWERS_ABOVE_CHATTER][-1].score / history[0].score)
    return [match._replace(score=match.score * scale) for match in history]
