"""Ranking past sessions. A turn is read with its neighbours: an answer seldom repeats the words of its question."""

import re
from collections import defaultdict
from math import prod
from typing import NamedTuple

from tantivy import DocAddress, Query

from basecoat.ranking.request import SESSION_KINDS, Match, Request
from basecoat.search import dates, vocabulary
from basecoat.search.index import WORDED, Index, between, both, one_of, tagged
from basecoat.search.keywords import Found, Keywords
from basecoat.search.shape import ADDRESSES, ASKS, DATED, LENGTH, SPECIFIC, VOICE, voice

_POSITION_BITS = 24
_SHARPNESS = 1.2
"""Scores are raised to this before they are added up, so that many weak matches do not outweigh one exact one."""
_NEIGHBOURS = ((1, 0.35), (2, 0.45), (-1, 0.2), (-2, 0.25))
"""What a matching turn lends to the turns so many places after it."""
_ANSWER = 0.4
"""A question lends this much more to the next turn."""
_SESSION = 0.9
_UNIT = 2.4
"""A unit has no neighbours, because it sums them up."""
_OPENING, _SPEAKER, _TOUCHED = 1.2, 1.9, 1.5
_TRAITS = {SPECIFIC: 1.25, DATED: 1.15, ADDRESSES: 0.8}
"""Turns that state facts are worth more than those that keep the talk going."""
_BY_TRAITS = {
    bits: prod(factor for bit, factor in _TRAITS.items() if bits & bit) for bits in range(0, 2 * ADDRESSES, SPECIFIC)
}
_IN_PERIOD, _TOLD_LATER = 1.4, 0.6
_WEEK = 7 * 86400
_BY_LENGTH = [(max(length, 30) / 150) ** 0.2 for length in range(LENGTH + 1)]
_HITS_A_SESSION, _BEYOND_THOSE = 2, 0.88
"""Further hits of one session count for less and less, so that one conversation does not take every place."""
_CHATTER = 0.8
"""What the best of the sessions keeps of its score, beside what somebody chose to write down."""


class _Candidate(NamedTuple):
    """`order` is negative for a unit."""

    order: int
    address: DocAddress
    shape: int
    dated: float


class History:
    def __init__(self, index: Index, request: Request) -> None:
        self.index, self.request = index, request
        self.filters = request._replace(tiers=(), scopes=()).filters(SESSION_KINDS)
        self.periods: list[dates.Period] = []
        self.voices: set[int] = set()

    def listing(self) -> list[Match]:
        """With no query: the latest of each session that touched the files, or simply the latest."""
        if self.request.agent and not self.request.files:
            return []
        files = tagged([f"file:{path}" for path in self.request.files]) if self.request.files else None
        latest = self._latest(20 * self.request.limit if files else self.request.limit, files)
        matches: dict[str, Match] = {}
        for item in (self.index.item(address) for _, address in latest):
            touched = next((f"touched {path}" for path in self.request.files if path in item.files), "")
            matches.setdefault(item.session if files else item.id, Match(0.5 if files else 0, item, reason=touched))
            if len(matches) == self.request.limit:
                break
        return list(matches.values())

    def search(self, keywords: Keywords) -> list[Match]:
        self._read_hints(keywords)
        keywords.widen()
        found = self._found(keywords, 3 * self.request.limit + 10)
        if not found:
            return []
        best = max(score for score, _ in found) or 1
        candidates = self._candidates(found)
        own: dict[int, float] = {}
        for (score, _), candidate in zip(found, candidates, strict=True):
            own[candidate.order] = max((score / best) ** _SHARPNESS, own.get(candidate.order, 0))
        known = {candidate.order: candidate for candidate in candidates}
        scores = _in_context(own, known)
        unread = sorted((order for order in scores if order not in known), key=scores.__getitem__, reverse=True)
        if unread := unread[: 2 * self.request.limit + 5]:
            neighbours = self.index.search(both(one_of("order", unread), *self.filters), len(unread))
            known |= {candidate.order: candidate for candidate in self._candidates(neighbours)}
        ranked = self._ranked(scores, own, known)
        scale = _CHATTER * best / (ranked[0][0] or 1)
        return [self._match(score * scale, known[order], order in own) for score, order in ranked]

    def _read_hints(self, keywords: Keywords) -> None:
        """A date or a speaker's name in the query says where to look, rather than what to look for."""
        periods, words = dates.find(self.request.query)
        if periods and self.index.search(_within(periods, _WEEK), 1):
            self.periods = periods
            keywords.mute(words)
        for word in set(re.findall(r"\w+", self.request.query.lower())):
            if self.index.searcher.doc_freq("tags", f"speaker:{word}") and vocabulary.weight(word) == 1:
                self.voices.add(voice(word))
                keywords.mute(word)

    def _found(self, keywords: Keywords, depth: int) -> Found:
        found = keywords.find(depth, *self.filters)
        if self.request.files and (touched := [f"session:{match.item.session}" for match in self.listing()]):
            found += [(_TOUCHED * score, at) for score, at in keywords.find(depth, tagged(touched), *self.filters)]
        if self.periods:
            found += keywords.find(depth, _within(self.periods, _WEEK), *self.filters)
            found += [(0, address) for _, address in self._latest(self.request.limit, _within(self.periods))]
        return found

    def _latest(self, count: int, only: Query | None) -> Found:
        """Units first, since they sum up their turns."""
        queries = (both(tagged(f"kind:{kind}", WORDED), only, *self.filters) for kind in ("unit", "turn"))
        return [hit for query in queries for hit in self.index.search(query, count, newest=True)]

    def _candidates(self, found: Found) -> list[_Candidate]:
        orders, shapes = self.index.numbers("order", found), self.index.numbers("shape", found)
        dated = map(self._dated, self.index.numbers("time", found)) if self.periods else [0] * len(found)
        return [
            _Candidate(order or ~(address.segment_ord << 32 | address.doc), address, shape, bonus)
            for (_, address), order, shape, bonus in zip(found, orders, shapes, dated, strict=True)
        ]

    def _dated(self, time: int) -> float:
        if any(start <= time <= end for start, end in self.periods):
            return _IN_PERIOD
        # Things are often told a few days after they happen.
        return _TOLD_LATER * any(end < time <= end + _WEEK for _, end in self.periods)

    def _ranked(
        self, scores: dict[int, float], own: dict[int, float], known: dict[int, _Candidate]
    ) -> list[tuple[float, int]]:
        final = {}
        for order, _, shape, dated in known.values():
            score = (
                (scores[order] + dated)
                * _BY_LENGTH[shape & LENGTH]
                * _BY_TRAITS[shape & (SPECIFIC | DATED | ADDRESSES)]
            )
            score *= _SPEAKER if shape & VOICE in self.voices else 1
            final[order] = score * (1 if order & (1 << _POSITION_BITS) - 1 else _OPENING)
        # A turn that is only near a match never comes first.
        ceiling = 0.99 * max(final[order] for order in own)
        ranked = [(score if order in own else min(score, ceiling), order) for order, score in final.items()]
        taken: dict[int, int] = defaultdict(int)
        for place, (score, order) in enumerate(sorted(ranked, reverse=True)):
            taken[session := _session(order)] += 1
            ranked[place] = score * _BEYOND_THOSE ** max(0, taken[session] - _HITS_A_SESSION), order
        return sorted(ranked, reverse=True)[: self.request.limit]

    def _match(self, score: float, candidate: _Candidate, has_words: bool) -> Match:
        reason = "from that time" if candidate.dated == _IN_PERIOD else "" if has_words else "near a match"
        return Match(score, self.index.item(candidate.address), reason=reason)


def _in_context(own: dict[int, float], known: dict[int, _Candidate]) -> dict[int, float]:
    """Each turn's score with what its neighbours and its whole session lend it."""
    scores: dict[int, float] = defaultdict(float)
    sessions: dict[int, float] = defaultdict(float)
    for order, score in own.items():
        if order < 0:
            scores[order] = _UNIT * score
            continue
        scores[order] += score
        sessions[order >> _POSITION_BITS] += score * score
        for step, share in _NEIGHBOURS if score else ():
            scores[order + step] += share * score
        if known[order].shape & ASKS and score:
            scores[order + 1] += _ANSWER * score
    top = max(sessions.values(), default=0) or 1
    lent = {session: _SESSION * (total / top) ** 0.5 for session, total in sessions.items()}
    return {order: score + lent.get(order >> _POSITION_BITS, 0) for order, score in scores.items()}


def _session(order: int) -> int:
    return order >> _POSITION_BITS if order > 0 else order


def _within(periods: list[dates.Period], later: int = 0) -> Query:
    first, *others = (between(start, end + later) for start, end in periods)
    return first.or_should_match(*others)
