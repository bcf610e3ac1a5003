"""Whether an item answers a query, as opposed to sharing a word with it.

A question is answered by what holds most of its words, close together. A prompt says many things, so no item holds
most of it; there the evidence is several telling words close together, or one that names the item's subject. Words are
weighed by the index and by what is known of them in general, which keeps the verdict steady from one memory to many
thousands. The constants were fitted on the cases of `benchmarks.quality`.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import log
from typing import NamedTuple

from basecoat.model import Item
from basecoat.ranking.request import Match
from basecoat.search import text, vocabulary
from basecoat.search.index import heading, wording
from basecoat.search.keywords import Keywords

_CONCERNS = 0.62
"""The evidence needed for a prompt."""
_PROMPT_TERMS = 8
"""A query with this many terms is also read as a prompt."""
_WINDOW, _NEARBY = 30, 6
"""How many terms count as close together in a prompt, and in an item."""
_BRIEF, _ONE_FACT = 12, 16
"""Length counts against a text past this many different terms. A memory has one subject, so for it that soon stops."""
_VARIANT, _DOMAIN = 0.8, 0.6
"""The worth of a word's variant, and of a word that is only in a memory's domain."""
_RIVAL, _RIVAL_MEMORY = 0.45, 0.7
"""Beside a fuller answer, what holds less than this much of its share is about something else."""
_NEUTRAL, _NEUTRAL_FOR_A_MEMORY = 0.42, 0.3
"""The cosine that speaks neither for nor against an item."""
_ODDS_A_COSINE, _SAME_MEANING = 25, 0.2
"""What a cosine beyond that adds to the odds, and how far beyond it settles the matter."""
_NAME = r"(?<=[a-z,] )[A-Z]\w+|(?<!\w)(?=\w*(?:\w[A-Z]|[a-z][0-9]|_))\w+|`[^`\n]{1,40}`"

Weights = dict[str, float]


class _Reading(NamedTuple):
    """`held` gives the worth of each of the query's terms that is among an item's `terms`."""

    terms: list[str]
    held: Weights
    distinct: int


class _Signs(NamedTuple):
    """What speaks for an item as the answer to a question, and against it."""

    words: float
    """The share of the question's words that it holds."""
    heading: float
    """The share of the question's weight that is in its heading."""
    nearby: float
    """The most weight that it holds in one place."""
    phrases: float
    """How many pairs of words follow each other as they do in the question."""
    speaker: float
    """1 if the question names who said it."""
    missing: float
    """The weight that it lacks."""
    length: float
    """A long text holds many words by chance."""
    crowd: float
    """From 0 in a small index to 1 in a large one, where some item holds a word or two of any short question."""
    held: int
    asked: int
    """How many terms it holds, of how many."""

    def odds(self) -> float:
        """The log-odds, from a logistic regression."""
        pro = 3.8 * self.words + 3.6 * self.heading + 3.3 * min(self.nearby, 2) + 1.6 * min(self.phrases, 3)
        contra = 2.6 * min(self.missing, 3) + 3.6 * self.length
        beyond_chance = 0.8 * min(self.held, 4) - 6 / self.asked
        return pro + 4.4 * self.speaker - contra + self.crowd * beyond_chance - 0.65


class Judge:
    def __init__(self, keywords: Keywords) -> None:
        self.keywords = keywords
        self.known = {term: vocabulary.weight(term) for term in keywords.terms}
        self.parts = text.parts(keywords.text)
        self.weights = {term: keywords.rarity[term] * known**0.5 for term, known in self.known.items()}
        self.asked = [term for term in keywords.terms if term not in self.parts]
        self.total = sum(self.weights[term] for term in self.asked) or 1
        self.words = sum(self.known[term] ** 0.25 for term in self.asked if term not in keywords.muted) or 1
        self.phrases = set(pairwise(keywords.sequence))

    def judged(self, matches: Sequence[Match]) -> list[Match]:
        """The matches, each with a verdict on whether it answers the query."""
        weighed = [self._weighed(match) for match in matches]
        best = max((match.share for match in weighed), default=0)
        best_memory = max((match.share for match in weighed if match.item.kind == "memory"), default=0)
        least = {False: _RIVAL * best, True: _RIVAL_MEMORY * best_memory}
        return [
            match._replace(confident=self._is_sure(match, match.share >= least[match.item.kind == "memory"]))
            for match in weighed
        ]

    def concerned(self, items: Sequence[Item]) -> list[Item]:
        """The items that a prompt is surely about, the surest first."""
        concerns = sorted(((self._concern(item), item) for item in items), key=lambda pair: -pair[0])
        # Beside a clear match, a bare one is usually a neighbour of its topic.
        needed = min(max(1, concerns[0][0] / 2), 1.7) if concerns else 1
        return [item for concern, item in concerns if concern >= needed and not _is_disputed(item)]

    def _is_sure(self, match: Match, is_among_best: bool) -> bool:
        item = match.item
        if _is_disputed(item):
            return False
        if (match.odds >= 0 and is_among_best) or self._is_triggered(item) or self._likeness(item) >= _SAME_MEANING:
            return True
        return item.kind == "memory" and len(self.known) >= _PROMPT_TERMS and self._concern(item) >= 1

    def _weighed(self, match: Match) -> Match:
        reading = self._read(match.item)
        found = {term: self.weights[term] * worth for term, worth in reading.held.items()}
        signs = self._signs(match.item, reading, found)
        odds = signs.odds() + _ODDS_A_COSINE * self._likeness(match.item)
        if found and not signs.missing:
            odds = max(odds, 0)
        return match._replace(share=min(1, sum(found.values()) / self.total), odds=odds)

    def _likeness(self, item: Item) -> float:
        """How much nearer in meaning an item is than a neutral one; 0 if that is not known."""
        cosine = self.keywords.similarity(item)
        return 0 if cosine is None else cosine - (_NEUTRAL_FOR_A_MEMORY if item.kind == "memory" else _NEUTRAL)

    def _signs(self, item: Item, reading: _Reading, found: Weights) -> _Signs:
        forms, muted = self.keywords.forms, self.keywords.muted
        places = [
            (at, term if term in found else forms[term]) for at, term in enumerate(reading.terms) if term in forms
        ]
        pairs = {(first, second) for (at, first), (later, second) in pairwise(places) if later == at + 1}
        title = text.terms(heading(item))
        return _Signs(
            words=min(1, sum(self.known[term] ** 0.25 * worth for term, worth in reading.held.items()) / self.words),
            heading=sum(found.get(term, 0) for term in set(title)) / self.total,
            nearby=_densest(places, found),
            phrases=len(pairs & self.phrases),
            speaker=item.kind == "turn" and not muted.isdisjoint(title),
            missing=sum(self.weights[term] for term in self.asked if term not in found),
            length=_excess(min(reading.distinct, _ONE_FACT) if item.kind == "memory" else reading.distinct, _BRIEF),
            crowd=min(1, _excess(self.keywords.size, 50) / 4),
            held=len(found),
            asked=len(self.asked) or 1,
        )

    def _concern(self, item: Item) -> float:
        """How surely a prompt is about the item. 1 is enough to act on."""
        _, held, length = self._read(item)
        if not held:
            return 0
        weights = {term: self.keywords.rarity_among(item.kind, term) * self.known[term] * held[term] for term in held}
        subject = set(text.terms(item.title))
        # A subject that was made from the first words of a text names its topic less surely than a chosen one.
        naming = {term: worth * min(1, 4 / len(subject)) for term, worth in self._held(subject).items()}
        evidence = max(self._evidence(weights, naming, window) for window in self._windows)
        chance = 0.3 * _excess(length, 16) + 0.025 * _excess(self.keywords.size_of(item.kind), 10)
        chance += 0.12 * log(len(self._windows))
        return max((evidence - chance) / _CONCERNS, 2 * self._is_triggered(item))

    def _evidence(self, weights: Weights, naming: Weights, window: Weights) -> float:
        found = {term: weight for term, weight in weights.items() if term in window}
        if not found:
            return 0
        masses = list(found.values())
        names_subject = max(weight * naming.get(term, 0) for term, weight in found.items())
        is_a_name = max(weight * (term in self._names) for term, weight in found.items())
        share = sum(window[term] for term in found) / sum(window.values())
        return _beyond_best(masses) + 0.4 * max(masses) + 0.46 * names_subject + 0.2 * is_a_name + 0.25 * share

    def _read(self, item: Item) -> _Reading:
        words, domain = wording(item), ""
        if item.memory:
            domain, _, words = words.partition(":")
        terms, of_domain = text.terms(words), text.terms(domain) if domain else []
        distinct = set(terms)
        held = self._held(distinct)
        for term, worth in self._held(set(of_domain)).items():
            held.setdefault(term, worth * _DOMAIN)
        return _Reading(of_domain + terms, held, len(distinct))

    def _held(self, terms: set[str]) -> Weights:
        """The query's terms that are among these, and what each is worth there."""
        held: Weights = {}
        for form in terms.intersection(self.keywords.forms):
            term = form if form in self.known else self.keywords.forms[form]
            held[term] = 1 if term in terms else _VARIANT
        # A camelCase name is one word, which its parts can stand in for.
        for term in self.parts.keys() & held.keys():
            name, share = self.parts[term]
            held[term] *= 0 if name in held else share
        return held

    def _is_triggered(self, item: Item) -> bool:
        """Whether the query holds one of a memory's own trigger phrases."""
        least = vocabulary.GENERAL if item.memory else 1.2
        for phrase in map(text.terms, item.triggers if item.kind == "memory" else ()):
            if phrase and all(term in self.known for term in phrase):
                is_together = f" {' '.join(phrase)} " in f" {' '.join(self.keywords.sequence)} "
                if sum(self.known[term] for term in phrase) >= (least if is_together else 1.5):
                    return True
        return False

    @cached_property
    def _names(self) -> set[str]:
        """Terms that are written like the name of something: Redis, S3, max_retries."""
        return set(text.terms(" ".join(re.findall(_NAME, self.keywords.text))))

    @cached_property
    def _windows(self) -> list[Weights]:
        """Overlapping stretches of the query, each with the weights of its terms."""
        terms = self.keywords.sequence
        starts = range(0, max(1, len(terms) - _WINDOW // 2), _WINDOW // 2)
        stretches = (terms[start : start + _WINDOW] for start in starts)
        return [{term: self.weights[term] * self.known[term] ** 0.5 for term in stretch} for stretch in stretches]


def _is_disputed(item: Item) -> bool:
    return bool(item.memory and item.memory.disputed)


def _densest(places: list[tuple[int, str]], weights: Weights) -> float:
    """The most weight that different terms have within one short stretch."""
    most = 0.0
    latest: dict[str, int] = {}
    for at, term in places:
        latest = {near: seen for near, seen in latest.items() if at - seen < _NEARBY}
        latest[term] = at
        most = max(most, sum(map(weights.__getitem__, latest)))
    return most


def _beyond_best(weights: list[float]) -> float:
    """Any one word can be shared by chance."""
    return sum(weights) - max(weights, default=0)


def _excess(count: int, usual: int) -> float:
    return log(max(count, usual) / usual)
