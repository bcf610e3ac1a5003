"""Ranking past sessions: find candidate turns and units, weigh their features, and keep the best."""

import re
from math import exp
from operator import add

from tantivy import Query

from basecoat.model import SESSION_KINDS
from basecoat.ranking import turn_features, weights
from basecoat.ranking.request import Match, Request
from basecoat.ranking.turn_features import WEEK, Candidate, Hints
from basecoat.search import dates, vocabulary
from basecoat.search.index import Index, between, both, either, one_of, where
from basecoat.search.keywords import Found, Keywords
from basecoat.search.shape import voice
from basecoat.search.tags import WORDED

_STEPS = (-1, 1, 2)
"""Where the turns are that borrow from a match."""
_OUTPUT_SIGNS = frozenset(":=()[]{}<>")
_TOUCHED = 1.5
"""Multiplies the keyword scores in a session that touched a file in play."""
_NEAR = 1
"""With a `meaning` above this, a turn matches the query without sharing a word with it."""
_ALWAYS_READ = 5
"""Reading changes the order of the best candidates, so a lower limit needs as many."""
_HITS_A_SESSION = 2
_BEYOND_THOSE = 0.2
"""Each further hit of one session loses this much more, so that one conversation does not take every place."""
_CHATTER = 0.8
"""What the best hit keeps of the best keyword score, beside what somebody chose to write down."""
_FALL = 4
"""A hit whose weighted sum is this much below the best gets 1/e of its score."""


class History:
    """One request against the index of sessions."""

    def __init__(self, index: Index, request: Request) -> None:
        self.index, self.request = index, request
        self.filters = request._replace(tiers=(), scopes=()).filters(SESSION_KINDS)
        self.hints = Hints([], set(), _is_pasted(request.query))
        self._best_score = 1.0

    def listing(self) -> list[Match]:
        """With no query: the latest of each session that touched the files, or simply the latest."""
        if self.request.files:
            return self._touching()
        if self.request.agent:
            return []
        latest = self._latest(self.request.limit, None)[: self.request.limit]
        return [Match(0, self.index.item(address)) for _, address in latest]

    def search(self, keywords: Keywords) -> list[Match]:
        """Return the best turns and units, best first."""
        shortlist = self.shortlist(keywords)
        if not shortlist:
            return []
        items = {one.order: self.index.item(one.address) for _, one in shortlist}
        gains = weights.totals(weights.WORDING, turn_features.by_wording(list(items.values()), keywords))
        sums = [total + gain for (total, _), gain in zip(shortlist, gains, strict=True)]
        ranked = sorted(self._led_by_a_match(sums, [one for _, one in shortlist]), key=_best_first)
        top = ranked[0][0]
        scale = _CHATTER * self._best_score
        return [
            Match(scale * exp((total - top) / _FALL), items[one.order], reason=self._reason(one))
            for total, one in ranked[: self.request.limit]
        ]

    def shortlist(self, keywords: Keywords) -> list[tuple[float, Candidate]]:
        """Return the candidates that are worth reading, best first, each with its weighted sum so far."""
        candidates = self.candidates(keywords)
        if not candidates:
            return []
        columns = turn_features.by_words(candidates, self.hints)
        sums = weights.totals(weights.TURN, columns)
        meanings = turn_features.by_meaning(candidates, columns, keywords)
        if meanings:
            sums = list(map(add, sums, weights.totals(weights.MEANING, meanings)))
        return _spread(self._led_by_a_match(sums, candidates))[: max(self.request.limit, _ALWAYS_READ)]

    def candidates(self, keywords: Keywords) -> list[Candidate]:
        """Return what matches the query's words, meaning or date, and the neighbours of the best of that."""
        self._read_hints(keywords)
        keywords.widen()
        limit = self.request.limit
        depth = 3 * limit + 10
        worded = sorted(self._by_words(keywords, depth), key=lambda hit: -hit[0])
        near = keywords.by_meaning(depth, *self.filters)
        self._best_score = max((score for score, _ in worded[:1] + near[:1]), default=0) or 1
        best = (worded[0][0] if worded else 0) or 1
        by_words = self._read([(score / best, address) for score, address in worded], keywords)
        by_meaning = self._read([(0, address) for _, address in near], keywords)
        # Of an item that was found twice, the first and better finding stays.
        known = {one.order: one for one in reversed(by_words + by_meaning)}
        # With vectors a neighbour can win by its own meaning, so it pays to read them all.
        leading = list(known) if near else [one.order for one in by_words[:limit] if one.words]
        unread = list({order + step for order in leading if order > 0 for step in _STEPS} - known.keys())
        neighbours = self.index.search(both(one_of("order", unread), *self.filters), len(unread)) if unread else []
        return [*known.values(), *self._read([(0, address) for _, address in neighbours], keywords)]

    def _read_hints(self, keywords: Keywords) -> None:
        """Take a date or a speaker's name in the query as where to look, rather than what to look for."""
        phrases = []
        periods, phrase = dates.find(self.request.query)
        if periods and self.index.search(_within(periods, WEEK), 1):
            self.hints.periods.extend(periods)
            phrases.append(phrase)
        for word in set(re.findall(r"\w+", self.request.query.lower())).intersection(self.index.values("speaker")):
            if vocabulary.weight(word) == 1:
                self.hints.voices.add(voice(word))
                phrases.append(word)
        if phrases:
            keywords.mute(phrases)

    def _by_words(self, keywords: Keywords, depth: int) -> Found:
        """Return the best matches overall, in sessions that touched the files in play, and in the named time."""
        found = keywords.by_words(depth, *self.filters)
        if self.request.files:
            sessions = where(session=[match.item.session for match in self._touching()])
            found += [(_TOUCHED * score, at) for score, at in keywords.by_words(depth, sessions, *self.filters)]
        periods = self.hints.periods
        if periods:
            found += keywords.by_words(depth, _within(periods, WEEK), *self.filters)
            found += [(0, address) for _, address in self._latest(self.request.limit, _within(periods))]
        return found

    def _touching(self) -> list[Match]:
        """Return the latest item of each session that touched a file in play."""
        files = where(file=self.request.files)
        matches: dict[str, Match] = {}
        for _, address in self._latest(20 * self.request.limit, files):
            item = self.index.item(address)
            reason = next((f"touched {path}" for path in self.request.files if path in item.files), "")
            matches.setdefault(item.session, Match(0.5, item, reason=reason))
            if len(matches) == self.request.limit:
                break
        return list(matches.values())

    def _latest(self, count: int, only: Query | None) -> Found:
        """Return the latest units, which sum up their turns, and then the latest turns."""
        queries = (both(where(kind=kind, mark=WORDED), only, *self.filters) for kind in ("unit", "turn"))
        return [hit for query in queries for hit in self.index.search(query, count, newest=True)]

    def _read(self, found: Found, keywords: Keywords) -> list[Candidate]:
        if not found:
            return []
        numbers = [self.index.numbers(field, found) for field in ("order", "task", "shape", "time")]
        candidates = []
        for (words, address), meaning, order, task, shape, time in zip(
            found, keywords.nearness(found), *numbers, strict=True
        ):
            order = order or ~(address.segment_ord << 32 | address.doc)
            candidates.append(Candidate(order, task or order, shape, time, address, words, meaning))
        return candidates

    def _led_by_a_match(self, sums: list[float], candidates: list[Candidate]) -> list[tuple[float, Candidate]]:
        """Return the candidates with their sums, where one that is only near a match never comes first."""
        pairs = list(zip(sums, candidates, strict=True))
        ceiling = max((total for total, one in pairs if self._is_match(one)), default=max(sums)) - 0.01
        return [(total if total < ceiling or self._is_match(one) else ceiling, one) for total, one in pairs]

    def _is_match(self, candidate: Candidate) -> bool:
        return bool(candidate.words) or (candidate.meaning or 0) > _NEAR or self.hints.is_in_period(candidate.time)

    def _reason(self, candidate: Candidate) -> str:
        if self.hints.is_in_period(candidate.time):
            return "from that time"
        return "" if self._is_match(candidate) else "near a match"


def _spread(scored: list[tuple[float, Candidate]]) -> list[tuple[float, Candidate]]:
    """Return the candidates best first, after further hits of one session have been marked down."""
    taken: dict[int, int] = {}
    spread = []
    for total, one in sorted(scored, key=_best_first):
        session = one.session
        count = taken[session] = taken.get(session, 0) + 1
        spread.append((total - _BEYOND_THOSE * (count - _HITS_A_SESSION) if count > _HITS_A_SESSION else total, one))
    return sorted(spread, key=_best_first)


def _is_pasted(query: str) -> bool:
    """Return whether a query has the punctuation of a tool's output, and is no question."""
    return not query.endswith("?") and not _OUTPUT_SIGNS.isdisjoint(query)


def _best_first(pair: tuple[float, Candidate]) -> tuple[float, int]:
    return -pair[0], -pair[1].order


def _within(periods: list[dates.Period], later: int = 0) -> Query:
    """Return a filter for these periods, each made longer by so many seconds."""
    return either(*(between(start, end + later) for start, end in periods))
