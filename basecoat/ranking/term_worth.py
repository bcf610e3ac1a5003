"""Which of a query's terms an item holds, and what each is worth. Both judges of relevance start from this."""

import re
from functools import cached_property, lru_cache
from math import log
from typing import NamedTuple

from basecoat.model import Item
from basecoat.search import languages, text, vocabulary
from basecoat.search.index import languages_of, wording
from basecoat.search.keywords import Keywords

_VARIANT = 0.8
"""The worth of another form of a term."""
_DOMAIN = 0.6
"""The worth of a term that is only in a memory's domain."""
_TELLING_PHRASE = 1.2
"""The weight that a trigger needs in hand-written text, whose triggers nobody chose as such."""
_TELLING_APART = 1.5
"""The weight that any trigger needs when its words are not together in the query."""
_NAME = r"(?<=[a-z,] )[A-Z]\w+|(?<!\w)(?=\w*(?:\w[A-Z]|[a-z][0-9]|_))\w+|`[^`\n]{1,40}`"

Worths = dict[str, float]


class Reading(NamedTuple):
    terms: list[str]
    """The item's terms in order."""
    held: Worths
    """The query's terms that are among them, each with its worth from 0 to 1."""
    distinct: int
    """How many different terms the item has."""


class Reader:
    """Reads items for one query.

    A term is weighed by the index and by what is known of it in general. That keeps a verdict steady from one memory
    to many thousands.
    """

    def __init__(self, keywords: Keywords) -> None:
        self.keywords = keywords
        self.known = {term: vocabulary.weight(term) for term in keywords.terms}
        self.weights: Worths = {term: keywords.rarity[term] * known**0.5 for term, known in self.known.items()}
        self.parts = text.parts(keywords.text)

    def read(self, item: Item) -> Reading:
        words, domain = wording(item), ""
        if item.memory:
            domain, _, words = words.partition(":")
        terms = list(terms_of(words))
        different = set(terms)
        distinct = len(different)
        if self.keywords.languages:
            for name in languages_of(item):
                terms += languages.stems(words, name)
            different.update(terms)
        held = self.held(different)
        of_domain = text.terms(domain) if domain else []
        for term, worth in self.held(set(of_domain)).items():
            held.setdefault(term, worth * _DOMAIN)
        return Reading(of_domain + terms, held, distinct)

    def held(self, terms: set[str]) -> Worths:
        """Return the query's terms that are among these, and what each is worth there."""
        held: Worths = {}
        for form in terms.intersection(self.keywords.forms):
            term = form if form in self.known else self.keywords.forms[form]
            held[term] = 1 if term in terms else _VARIANT
        # A camelCase name is one word, which its parts can stand in for.
        for term in self.parts.keys() & held.keys():
            name, share = self.parts[term]
            held[term] *= 0 if name in held else share
        return held

    def scraps(self) -> set[str]:
        """Return the query's terms that are no words, as scripts without spaces are cut into every character and pair.

        These are single characters, grammar, and a pair that the index lacks and that overlaps one that it has.
        """
        cut = [term for term in self.known if not term.isascii() and self.known[term] < 1]
        pairs = [term for term in cut if self.known[term] == vocabulary.COMMON]
        in_words = {character for pair in pairs if self.keywords.rarity[pair] < 1 for character in pair}
        words = [pair for pair in pairs if self.keywords.rarity[pair] < 1 or in_words.isdisjoint(pair)]
        scraps = set(cut).difference(words)
        return scraps if len(scraps) < len(self.known) else set()

    def is_triggered(self, item: Item) -> bool:
        """Return whether the query holds one of a memory's own trigger phrases."""
        if item.kind != "memory":
            return False
        least = vocabulary.GENERAL if item.memory else _TELLING_PHRASE
        for phrase in map(text.terms, item.triggers):
            if phrase and all(term in self.known for term in phrase):
                is_together = f" {' '.join(phrase)} " in f" {' '.join(self.keywords.sequence)} "
                if sum(self.known[term] for term in phrase) >= (least if is_together else _TELLING_APART):
                    return True
        return False

    @cached_property
    def names(self) -> set[str]:
        """The query's terms that are written like the name of something: Redis, S3, max_retries."""
        return set(text.terms(" ".join(re.findall(_NAME, self.keywords.text))))


@lru_cache(1024)
def terms_of(words: str) -> tuple[str, ...]:
    """Return an item's terms. A server finds the same items again and again."""
    return tuple(text.terms(words))


def is_disputed(item: Item) -> bool:
    return bool(item.memory and item.memory.disputed)


def excess(count: int, usual: int) -> float:
    """Return the logarithm of how many times the usual a count is; 0 if it is no more than that."""
    return log(max(count, usual) / usual)
