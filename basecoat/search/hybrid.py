"""A query that is matched by its meaning as well as its words."""

import re

import numpy as np
from tantivy import Occur, Query

from basecoat.model import Item
from basecoat.search.embedding import Model
from basecoat.search.index import Index, both, digest, one_of
from basecoat.search.keywords import Found, Keywords
from basecoat.search.shape import LENGTH
from basecoat.search.vectors import Array, Vectors

_MEANING = 0.65
"""The share of a fused score that comes from vectors."""
_UNRELATED = 0.12
"""About the cosine of two texts that have nothing to do with each other."""
_GAIN = 2.0
"""Puts similarity on the scale of keyword scores."""
_PARTLY_READ = 1.6
"""The model reads only the start of a long text, so the share of its vector is raised to this power."""
_NEAREST = 200
"""The fewest vectors that are looked up in the index, where filters may reject most of them."""
_LEAST_SPREAD = 0.05
"""The standard deviation of cosines is taken to be at least this, as a few items say little about it."""


class Hybrid(Keywords):
    """Keywords with vectors. Raises ModelError if the model cannot be run."""

    def __init__(self, index: Index, query: str, *, model: Model, vectors: Vectors, uses_words: bool) -> None:
        super().__init__(index, query)
        self._model, self._vectors, self._uses_words = model, vectors, uses_words
        # Confidence goes by the whole query, and ranking by what `mute` leaves of it.
        self._whole = self._cosines = vectors.cosines(model.embed(query))

    def mute(self, phrases: list[str]) -> None:
        """Also leave the phrases out of the query's vector. A name would draw it to every turn that holds the name."""
        super().mute(phrases)
        rest = self.text
        for phrase in phrases:
            rest = re.sub(rf"(?i)\b{re.escape(phrase)}(?:['’]s)?(?!\w)", "", rest)
        if rest != self.text:
            self._cosines = self._vectors.cosines(self._model.embed(rest))

    def find(self, depth: int, *filters: Query | None, without: Query | None = None) -> Found:
        """Return the best items by words and meaning together. One that has no vector keeps its keyword score."""
        scored = Query.boolean_query([(Occur.Must, self._nearest(depth)), (Occur.Should, self.query)])
        found = self.index.search(both(scored, *filters, without=without), 2 * max(depth, _NEAREST))
        found += super().by_words(depth, *filters, without=without)
        found = list({(address.segment_ord, address.doc): (score, address) for score, address in found}.values())
        words = np.array([score for score, _ in found])
        cosines = self._cosines_of(found)
        share = _MEANING if self._uses_words else 1
        is_long = np.array(self.index.numbers("shape", found), np.int64) & LENGTH == LENGTH
        meaning = np.where(is_long, share**_PARTLY_READ, share)
        fused = (1 - meaning) * words + meaning * _GAIN * (cosines - _UNRELATED).clip(0)
        return _best(np.where(np.isnan(cosines), words, fused), found, depth)

    def by_words(self, depth: int, *filters: Query | None, without: Query | None = None) -> Found:
        return super().by_words(depth, *filters, without=without) if self._uses_words else []

    def by_meaning(self, depth: int, *filters: Query | None) -> Found:
        found = self.index.search(both(self._nearest(depth), *filters), 2 * max(depth, _NEAREST))
        return _best(self._cosines_of(found) - _UNRELATED, found, depth)

    def nearness(self, found: Found) -> list[float | None]:
        cosines = self._cosines_of(found)
        deviations = (cosines - self._cosines.mean()) / max(self._cosines.std(), _LEAST_SPREAD)
        return [None if np.isnan(deviation) else deviation for deviation in deviations.tolist()]

    def similarity(self, item: Item) -> float | None:
        cosine = float(self._picked(self._whole, [digest(item)])[0])
        return None if np.isnan(cosine) else cosine

    def _nearest(self, depth: int) -> Query:
        """Return a filter for the items whose vectors are nearest."""
        count = max(depth, _NEAREST)
        rows = np.argpartition(-self._cosines, min(count, len(self._cosines) - 1))[:count]
        return Query.const_score_query(one_of("digest", self._vectors.digests[rows].tolist()), 0)

    def _cosines_of(self, found: Found) -> Array:
        return self._picked(self._cosines, self.index.numbers("digest", found))

    def _picked(self, cosines: Array, digests: list[int]) -> Array:
        """Return the cosine for each digest, or NaN where there is no vector."""
        known = self._vectors.digests
        wanted = np.array(digests, np.int64)
        rows = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        return np.where(known[rows] == wanted, cosines[rows], np.nan)


def _best(scores: Array, found: Found, depth: int) -> Found:
    """Return the items with the highest of these new scores, if those are positive."""
    rescored = [(score, address) for score, (_, address) in zip(scores.tolist(), found, strict=True) if score > 0]
    return sorted(rescored, key=lambda hit: -hit[0])[:depth]
