"""A query's terms, weighed against one index."""

from functools import cached_property
from math import log

from tantivy import DocAddress, Occur, Query

from basecoat.model import Item
from basecoat.search import languages, tags, text, vocabulary
from basecoat.search.index import SCHEMA, Index, both, either, one_of, where

MAX_TERMS = 64
"""A longer query is searched by its most telling terms."""
_EXACT_BITS = 24
"""A score is a float that holds this many bits of a whole number."""
_VARIANT = 0.5
"""What another form of a term is worth beside the term itself."""
_RELATED = 0.25
"""The same for a word of like meaning."""
_TEMPER = 0.8
"""Rarity is raised to this in ranking, since the rarest word of a question is often an accident of its wording."""
_MUTED = 0.1
"""What a muted term keeps of its rarity."""
_STEM, _ENDING = 4, 4
"""For `widen`: the fewest letters that two forms share, and the most by which they differ."""
_IMAGINED_ITEMS = 20
"""Added to the size of an index, since a small one says little about how rare a word is."""
_SHORT_QUERY = 20
"""Up to this many terms, a query is stemmed in the index's usual languages, since its own is hard to tell."""
_USUAL = 0.002
"""The share of an index's items that makes a language usual. Fewer are often wrong guesses, and each costs time."""

Found = list[tuple[float, DocAddress]]


class Keywords:
    """A query against one index. Scores are BM25 as a share of what an average item with every term would get.

    That lets the scores of two indexes be compared.
    """

    sequence: list[str]
    """The query's terms in order."""
    terms: list[str]
    """The same, once each."""
    forms: dict[str, str]
    """Leads from each abbreviation, spelling or foreign stem back to its term."""
    rarity: dict[str, float]
    """From near 0 for a term in every item to 1 for a term in none."""
    languages: list[str]
    """Those languages of the index, besides English, in which the query is stemmed."""

    def __init__(self, index: Index, query: str) -> None:
        self.index, self.text = index, query
        self._frequency = index.searcher.doc_freq
        self.size = index.frequency(mark=tags.WORDED)
        self.sequence = text.terms(query)
        self.languages = index.values("language")
        if self.languages:
            self._read_language()
        self.terms = list(dict.fromkeys(self.sequence))
        self._variants = {term: vocabulary.variants(term) for term in self.terms}
        if self.languages:
            self._add_stems()
        self.forms = {form: term for term, forms in self._variants.items() for form in forms}
        self._counts = {form: self._frequency("words", form) for form in self.forms}
        self.rarity = {term: _rarity(self._count(term), self.size) for term in self.terms}
        self.muted: set[str] = set()
        self._relatives: dict[str, tuple[str, float]] = {}
        self._counts_by_kind: dict[tuple[str, str], int] = {}

    def mute(self, phrases: list[str]) -> None:
        """Let these parts of the query count for little, as they select items in another way. Call it before `find`."""
        for term in set(text.terms(" ".join(phrases))).intersection(self.terms) - self.muted:
            self.muted.add(term)
            self.rarity[term] *= _MUTED

    def widen(self) -> None:
        """Also search for longer and shorter forms that stemming keeps apart, such as child and childhood."""
        for term in self.terms:
            if len(term) < _STEM or not term.isalpha() or term in self.muted or vocabulary.weight(term) < 1:
                continue
            for end in range(max(_STEM, len(term) - _ENDING), len(term)):
                self._add(term[:end], self._frequency("words", term[:end]), term=term, worth=_VARIANT)
            for form, count in self.index.searcher.terms_with_prefix("words", term, limit=4):
                if form.isalpha() and len(form) <= len(term) + _ENDING:
                    self._add(form, count, term=term, worth=_VARIANT)

    def reword(self) -> None:
        """Also search for words of like meaning, such as upgrade and bump."""
        for term in self.terms:
            for form in vocabulary.related(term):
                self._add(form, self._frequency("words", form), term=term, worth=_RELATED)

    def size_of(self, kind: str) -> int:
        """Return how many items of this kind the index holds."""
        return self.index.frequency(kind=kind)

    def rarity_among(self, kind: str, term: str) -> float:
        """Return a term's rarity among the items of one kind. A word that fills the docs can single out a memory."""
        size = self.size_of(kind)
        if size > 0.8 * self.size:
            return self.rarity[term]
        if (kind, term) not in self._counts_by_kind:
            query = both(one_of("words", self._variants[term]), where(kind=kind))
            self._counts_by_kind[kind, term] = self.index.count(query)
        return _rarity(self._counts_by_kind[kind, term], size)

    @cached_property
    def weights(self) -> dict[str, float]:
        """What each term counts for in ranking."""
        return {term: rarity**_TEMPER * vocabulary.emphasis(term) for term, rarity in self.rarity.items()}

    @cached_property
    def query(self) -> Query:
        """The tantivy query for any of the terms and their other forms."""
        weights = self.weights
        total = sum(weights.values())
        forms = {form: _VARIANT * weights[term] for form, term in self.forms.items()} | weights
        for form, (term, worth) in self._relatives.items():
            forms[form] = worth * min(weights[term], _rarity(self._counts[form], self.size) ** _TEMPER)
        present = [(weight, form) for form, weight in forms.items() if self._counts[form]]
        searched = self.index.frequency(mark=tags.EVERY)
        clauses = []
        for weight, form in sorted(present, reverse=True)[:MAX_TERMS]:
            # tantivy multiplies by an idf of its own, which the boost takes out again.
            idf = log((searched + 1) / (self._counts[form] + 0.5))
            clause = Query.term_query(SCHEMA, "words", form, "freq")
            clauses.append((Occur.Should, Query.boost_query(clause, weight / total / idf)))
        return Query.boolean_query(clauses)

    def find(self, depth: int, *filters: Query | None, without: Query | None = None) -> Found:
        """Return the best items that pass the filters, best first."""
        return self.by_words(depth, *filters, without=without)

    def by_words(self, depth: int, *filters: Query | None, without: Query | None = None) -> Found:
        """Return the items that best match the query's words and pass the filters, best first."""
        return self.index.search(both(self.query, *filters, without=without), depth)

    def held_by(self, orders: set[int]) -> dict[int, list[str]]:
        """Which of the query's rarest terms the turns with these orders hold. Those that hold none are left out."""
        terms = sorted(self.terms, key=lambda term: -self.rarity[term])[:_EXACT_BITS]
        # Each term scores a bit of its own, so that one search tells them all apart.
        bits = [Query.const_score_query(one_of("words", self._variants[t]), 1 << at) for at, t in enumerate(terms)]
        turns = Query.const_score_query(one_of("order", list(orders)), 0)
        found = self.index.search(both(either(*bits), turns), len(orders))
        return {
            order: [term for at, term in enumerate(terms) if int(score) >> at & 1]
            for order, (score, _) in zip(self.index.numbers("order", found), found, strict=True)
        }

    def by_meaning(self, depth: int, *filters: Query | None) -> Found:
        """Return the items nearest in meaning that pass the filters, nearest first. Without vectors there are none."""
        return []

    def nearness(self, found: Found) -> list[float | None]:
        """Return how many standard deviations nearer in meaning than the average each item is, where that is known."""
        return [None] * len(found)

    def similarity(self, item: Item) -> float | None:
        """Return the cosine between the query and an item, if that is known."""
        return None

    def _read_language(self) -> None:
        """Drop the function words of the query's language, and the languages that it is plainly not in."""
        detected = [name for name in languages.detect(self.text) if name in self.languages]
        if len(self.sequence) > _SHORT_QUERY or languages.is_english(self.text):
            self.languages = detected
        else:
            usual = [name for name in self.languages if self.index.frequency(language=name) >= _USUAL * self.size]
            self.languages = sorted({*detected, *usual})
        for name in detected:
            telling = [term for term in self.sequence if term not in languages.function_terms(name)]
            self.sequence = telling or self.sequence

    def _add_stems(self) -> None:
        """Make each word's stems in other languages variants of its term."""
        for word in dict.fromkeys(languages.words_of(self.text)):
            for term in self._variants.keys() & text.terms(word)[:1]:
                stems = {stem for name in self.languages for stem in languages.stems(word, name)}
                forms = {form for stem in stems for form in languages.kin(stem, self._with_prefix)}
                self._variants[term] = (*self._variants[term], *sorted(forms))

    def _with_prefix(self, prefix: str) -> list[str]:
        return [term for term, _ in self.index.searcher.terms_with_prefix("words", prefix)]

    def _count(self, term: str) -> int:
        """Return how many items hold the term's commonest form."""
        return max(self._counts[form] for form in self._variants[term])

    def _add(self, form: str, count: int, *, term: str, worth: float) -> None:
        if count and form not in self._counts:
            self._counts[form] = count
            self._relatives[form] = term, worth


def _rarity(count: int, size: int) -> float:
    size += _IMAGINED_ITEMS + 1
    return log(size / (min(count, size - 1) + 0.5)) / log(size / 0.5)
