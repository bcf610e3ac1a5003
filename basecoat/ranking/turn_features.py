"""The features of past turns and units, which `weights.TURN`, `MEANING` and `WORDING` describe.

A turn is read with its neighbours and its task, because an answer seldom repeats the words of its question.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from tantivy import DocAddress

from basecoat.model import DAY_SECONDS, Item
from basecoat.ranking.term_worth import terms_of
from basecoat.ranking.weights import Columns
from basecoat.search import vocabulary
from basecoat.search.dates import Period
from basecoat.search.index import wording
from basecoat.search.keywords import Keywords
from basecoat.search.shape import ASKS, CLOSING, DATED, LENGTH, PROMPT, SPECIFIC, TOOL, VOICE

WEEK = 7 * DAY_SECONDS
_POSITION_BITS = 24
"""The low bits of an order are a turn's place in its session, and the others the session's number."""
_SHORT, _USUAL = 30, 150
"""Lengths in characters. Shorter than short makes no difference."""
_LENGTHS = [log(max(length, _SHORT) / _USUAL) for length in range(LENGTH + 1)]
_START = 25
"""So many terms at the start of a turn say what it is about."""
_BY_WORDS = ("words", "words_2_before", "question_words", "task_words", "gist_words")


class Candidate(NamedTuple):
    """A turn or a unit that may be ranked, as far as it is known without reading it."""

    order: int
    """A turn's neighbours are one less and one more. A unit gets a negative number."""
    task: int
    """The order of its task's first turn."""
    shape: int
    time: int
    address: DocAddress
    words: float
    """Its keyword score, as a share of the best."""
    meaning: float | None

    @property
    def session(self) -> int:
        return self.task >> _POSITION_BITS if self.task > 0 else self.task

    @property
    def is_gist(self) -> bool:
        """Whether it says what its task was or what came of it: a prompt, the last reply, or the unit."""
        return self.order < 0 or bool(self.shape & (PROMPT | CLOSING))


class Hints(NamedTuple):
    """The times and the speakers that a query names, and whether it looks like pasted output."""

    periods: list[Period]
    voices: set[int]
    is_pasted: bool

    def is_in_period(self, time: int) -> bool:
        return any(start <= time <= end for start, end in self.periods)

    def is_soon_after(self, time: int) -> bool:
        return not self.is_in_period(time) and any(end < time <= end + WEEK for _, end in self.periods)


def by_words(candidates: Sequence[Candidate], hints: Hints) -> Columns:
    """Return the features of `weights.TURN`. Those that no candidate can have for this query are left out."""
    orders, tasks, shapes, times, _, words, _ = zip(*candidates, strict=True)
    matched = [one for one in candidates if one.words]
    by_order = {one.order: one.words for one in matched if one.order > 0}
    questions = {one.order: one.words for one in matched if one.shape & ASKS}
    talk = max((one.words for one in matched if not one.shape & TOOL), default=0)
    columns: Columns = {
        "words": words,
        "words_2_before": _at(by_order, orders, -2),
        "words_1_after": _at(by_order, orders, 1),
        "question_words": _at(questions, orders, -1),
        "task_words": _at(_best((one.task, one.words) for one in matched), tasks),
        "gist_words": _at(_best((one.task, one.words) for one in matched if one.is_gist), tasks),
        "length": [_LENGTHS[shape & LENGTH] for shape in shapes],
        "asks": _has(ASKS, shapes),
        "specific": _has(SPECIFIC, shapes),
        "dated": _has(DATED, shapes),
        "opening": [order > 0 and order % (1 << _POSITION_BITS) == 0 for order in orders],
        "unit": [order < 0 for order in orders],
        "tool": _has(TOOL, shapes),
    }
    if talk < 1:
        columns["tool_lead"] = [max(0, one.words - talk) if one.shape & TOOL else 0 for one in candidates]
    if hints.is_pasted:
        columns["tool_for_pasted"] = columns["tool"]
    if hints.voices:
        columns["speaker"] = [shape & VOICE in hints.voices for shape in shapes]
    if hints.periods:
        columns["in_period"] = [hints.is_in_period(time) for time in times]
        columns["told_later"] = [hints.is_soon_after(time) for time in times]
    return columns


def by_meaning(candidates: Sequence[Candidate], columns: Columns, keywords: Keywords) -> Columns:
    """Return the features of `weights.MEANING`, given those of `by_words`. Empty if no candidate has a vector."""
    known = [one.meaning for one in candidates if one.meaning is not None]
    if not known:
        return {}
    # A turn that is not embedded yet is taken to be as near as its words suggest.
    nearest = max(known)
    meanings = [nearest * one.words if one.meaning is None else one.meaning for one in candidates]
    tasks = [one.task for one in candidates]
    return {
        "meaning": meanings,
        "task_meaning": _at(_best(zip(tasks, meanings, strict=True)), tasks),
        "with_earlier": _with_earlier(candidates, keywords),
        **{name: columns[name] for name in _BY_WORDS},
    }


def by_wording(items: Sequence[Item], keywords: Keywords) -> Columns:
    """Return the features of `weights.WORDING`. The index does not know where in an item a term stands."""
    phrases = set(pairwise(keywords.sequence))
    texts = [terms_of(wording(item)) for item in items]
    starts = [set(terms[:_START]) for terms in texts]
    worths = keywords.weights
    total = sum(worths.values()) or 1
    return {
        "phrases": [len(phrases.intersection(pairwise(terms))) / (len(phrases) or 1) for terms in texts],
        "start": [sum(worths[term] for term in worths if term in start) / total for start in starts],
    }


def _with_earlier(candidates: Sequence[Candidate], keywords: Keywords) -> list[float]:
    """Return the share of the query that each turn holds with the two before it. A unit gets its keyword score."""
    terms = [term for term in keywords.terms if term not in keywords.muted]
    worths = {term: keywords.rarity[term] * vocabulary.emphasis(term) for term in terms}
    total = sum(worths.values()) or 1
    stretches = {one.order: range(one.order - 2, one.order + 1) for one in candidates if one.order > 0}
    held = keywords.held_by({order for stretch in stretches.values() for order in stretch})
    shares = {}
    for order, stretch in stretches.items():
        together = {term for turn in stretch for term in held.get(turn, ())}
        shares[order] = sum(worths[term] for term in terms if term in together) / total
    return [shares.get(one.order, one.words) for one in candidates]


def _at(values: dict[int, float], keys: Iterable[int], step: int = 0) -> list[float]:
    """Return the value so many steps from each key, or 0."""
    return [values.get(key + step, 0.0) for key in keys]


def _best(pairs: Iterable[tuple[int, float]]) -> dict[int, float]:
    """Return the highest value for each key."""
    return dict(sorted(pairs))


def _has(trait: int, shapes: Iterable[int]) -> list[float]:
    return [1.0 if shape & trait else 0.0 for shape in shapes]
