"""Comparing two memories by their terms: how alike they are, and what sets alike ones apart."""

import re
from functools import lru_cache
from typing import NamedTuple

from basecoat.authoring import meaning
from basecoat.model import Memory

ONE_WORD = "they differ in one word"
NEGATED = "one negates the other"  # Enough to stop a merge, but most such pairs are a rule and its exception.

_ALIKE = 0.65
_RELATED = 0.4
_OPPOSITES = """
    enable/disable enabled/disabled allow/forbid allow/deny allowed/forbidden required/optional true/false before/after
    include/exclude public/private sync/async synchronous/asynchronous min/max minimum/maximum add/remove first/last
    tabs/spaces uppercase/lowercase increase/decrease safe/unsafe mutable/immutable above/below to/from </> <=/>=
"""
_OPPOSED = [frozenset(meaning.signed(pair.replace("/", " "))) for pair in _OPPOSITES.split()]
_ORDERING = frozenset(meaning.signed("before after to from into over than except unless if only"))
_NUMBER = re.compile(r"[v~^<>=$€£+-]*\d[\d.,:_]*[%a-z]{0,3}|m?s|min|hour|day|week|[kmgt]i?b")


class Reading(NamedTuple):
    """A memory's terms in order, each negated one with `¬` in front. Its `topic` has neither numbers nor that sign."""

    memory: Memory
    terms: tuple[str, ...]
    topic: frozenset[str]

    @property
    def numbers(self) -> list[str]:
        """The numbers and units among the terms."""
        return list(filter(_is_number, self.terms))

    @property
    def is_negated(self) -> bool:
        return any("¬" in term for term in self.terms)


def read(memory: Memory) -> Reading:
    """Return a memory with its terms."""
    terms = meaning.signed(memory.text)
    return Reading(memory, terms, frozenset(_unsigned(term) for term in terms if not _is_number(term)))


def likeness(first: frozenset[str], second: frozenset[str]) -> float:
    """Return the share of their terms that two texts have in common."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


def is_alike(first: Reading, second: Reading) -> bool:
    """Return whether two memories share most of their terms, with their numbers or without."""
    whole = likeness(frozenset(first.terms), frozenset(second.terms))
    return max(whole, likeness(first.topic, second.topic)) >= _ALIKE


def share_a_topic(first: Reading, second: Reading) -> bool:
    """Return whether one has all the words of the other. With a word of its own each, they are about two things."""
    ours = set(map(str.lower, first.topic))
    theirs = set(map(str.lower, second.topic))
    return ours <= theirs or theirs <= ours


def difference(first: Reading, second: Reading) -> str:
    """Return what sets two memories on one topic apart although their words are alike, or nothing."""
    if not first.terms or not second.terms:
        return ""
    shared = first.topic & second.topic
    only_ours, only_theirs = first.topic - shared, second.topic - shared
    opposed = any(pair & only_ours and pair & only_theirs for pair in _OPPOSED)
    if opposed and len(only_ours) + len(only_theirs) <= 2 + len(shared) // 2:
        return "they use opposite words"
    if likeness(first.topic, second.topic) < _RELATED and only_ours and only_theirs:
        return ""
    # With a different subject, as in "billing uses Redis" and "search uses Redis", both can hold.
    if _unsigned(first.terms[0]) in only_ours and _unsigned(second.terms[0]) in only_theirs:
        return ""
    swaps_one = len(only_ours) == len(only_theirs) == 1
    if not swaps_one and _numbers_differ(first, second):
        return "their numbers differ"
    ours, theirs = set(first.terms), set(second.terms)
    flipped = [term for term in shared if (f"¬{term}" in ours) != (f"¬{term}" in theirs) and term != "use"]
    if not swaps_one and any((term in ours) != (term in theirs) for term in flipped):
        return NEGATED
    if only_ours | only_theirs == {"not"}:
        return NEGATED
    if _differ_in_one_place(first.terms, second.terms) and not flipped and len(shared) > 1:
        return ONE_WORD
    if ours == theirs and first.terms != second.terms and ours & _ORDERING:
        return "their order differs"
    return ""


def _numbers_differ(first: Reading, second: Reading) -> bool:
    ours = list(map(_unsigned, first.numbers))
    theirs = list(map(_unsigned, second.numbers))
    return bool(ours and theirs) and ours != theirs


def _differ_in_one_place(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return len(first) == len(second) and sum(one != other for one, other in zip(first, second, strict=True)) == 1


@lru_cache(50_000)
def _is_number(term: str) -> bool:
    return bool(_NUMBER.fullmatch(_unsigned(term)))


def _unsigned(term: str) -> str:
    return term.lstrip("¬")
