"""Whether an item answers a query, as opposed to sharing a word with it.

A question is answered by what holds most of its words, close together; `weights.ANSWER` lists the evidence.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from basecoat.model import Item
from basecoat.ranking import weights
from basecoat.ranking.concern import ENOUGH, Concern
from basecoat.ranking.request import Match
from basecoat.ranking.term_worth import Reader, Reading, Worths, excess, is_disputed, terms_of
from basecoat.search import vocabulary
from basecoat.search.index import heading, is_talk
from basecoat.search.keywords import Keywords

_PROMPT_WORDS = 18
"""A query with this many words is also read as a prompt."""
_SHORT_QUERY, _LONG_QUERY = 8, 12
"""In terms."""
_NEARBY = 6
"""How many terms of an item count as close together."""
_OPENING = 4
"""An item's first terms, which usually say what it is about."""
_BRIEF, _ONE_FACT = 12, 16
"""Length counts against a text past this many different terms. A memory has one subject, so for it that soon stops."""
_PASSAGE = 30
"""A memory with this many different terms is a passage of many rules."""
_TERMS_A_WORD = 3
"""In a script without spaces."""
_FEW_MEMORIES, _MANY_MEMORIES = 10, 500
_MOSTLY_TELLING = 0.75
_SMALL_INDEX = 50
_CROWDED = 0.5
"""An index's crowd goes from 0 while it is small to 1 at about 2,700 items. This is about 400."""
_CODE_SIGNS, _CODE_SHARE = "(=_{;", 0.015
"""A file is code when these make up that much of it, unless it only quotes code."""
_RIVAL, _RIVAL_MEMORY = 0.45, 0.7
"""Beside a fuller answer, what holds less than this much of its share is about something else."""
_NEUTRAL, _NEUTRAL_FOR_A_MEMORY = 0.42, 0.3
"""The cosine that speaks neither for nor against an item."""
_READ_BY_THE_MODEL = 500
"""About so many characters."""
_ODDS_A_COSINE, _SAME_MEANING = 25, 0.2
"""What a cosine beyond that adds to the odds, and how far beyond it settles the matter."""


class Judge:
    """Judges matches for one query."""

    def __init__(self, keywords: Keywords) -> None:
        self.keywords = keywords
        self.reader = Reader(keywords)
        self._scraps = self.reader.scraps()
        self._asked = [term for term in keywords.terms if term not in self.reader.parts and term not in self._scraps]
        self._total = sum(self.reader.weights[term] for term in self._asked) or 1
        self._phrases = set(pairwise(keywords.sequence))
        self._languages = vocabulary.programming_languages().intersection(self._asked)
        self._subject = [term for term in self._asked if term not in self._languages]
        # A long query, such as a bug's title, names more things than its answer does.
        has_names = len(self._asked) <= _SHORT_QUERY and not keywords.text[1:].islower()
        self._names = self.reader.names if has_names else set()
        self._crowd = min(1, excess(keywords.size, _SMALL_INDEX) / 4)

    def judged(self, matches: Sequence[Match]) -> list[Match]:
        """Return the matches, each with its share of the query, its odds, and a verdict on whether it answers."""
        weighed = [self._weighed(match) for match in matches]
        best = max((match.share for match in weighed), default=0)
        best_memory = max((match.share for match in weighed if match.item.kind == "memory"), default=0)
        judged = []
        for match in weighed:
            least = _RIVAL_MEMORY * best_memory if match.item.kind == "memory" else _RIVAL * best
            judged.append(match._replace(confident=self._is_sure(match, is_among_best=match.share >= least)))
        return judged

    def features(self, item: Item, reading: Reading) -> weights.Features:
        """Return the features of `weights.ANSWER`. Counts are capped, so that a long query cannot outweigh the rest."""
        held = {term: worth for term, worth in reading.held.items() if term not in self._scraps}
        found = {term: self.reader.weights[term] * worth for term, worth in held.items()}
        missing = [term for term in self._subject if term not in held]
        unheard_of = [term for term in missing if self.keywords.rarity[term] == 1]
        on_subject = {term for term, worth in held.items() if worth} - self._languages
        places = [place for place in self._places(reading) if place[1] in held]
        pairs = {(first, second) for (at, first), (later, second) in pairwise(places) if later == at + 1}
        opening = on_subject.intersection(reading.terms[:_OPENING])
        nearby = _densest(places, found) / self._total
        title = set(terms_of(heading(item)))
        is_memory, is_code = item.kind == "memory", _is_code(item)
        words = reading.distinct // _TERMS_A_WORD if self._scraps else reading.distinct
        lacks_language = bool(self._languages) and self._languages.isdisjoint(held)
        return {
            "base": 1,
            "held": min(len(on_subject), 6),
            "telling": min(sum(worth for term, worth in held.items() if self.reader.known[term] == 1), 3),
            "rarest": max((found[term] for term in on_subject), default=0),
            "phrases": min(len(pairs & self._phrases), 3),
            "nearby": nearby,
            "heading": 0 if is_memory else min(len(on_subject & title), 3),
            "opening": max((self.reader.known[term] for term in opening), default=0) * nearby**2,
            "speaker": item.kind == "turn" and not title.isdisjoint(self.keywords.muted),
            "missing": self._weight_of(missing),
            "unheard_of": self._weight_of(unheard_of) * (1 - self._crowd),
            "telling_unheard_of": sum(self.reader.known[term] == 1 for term in unheard_of) * (1 - self._crowd),
            "missing_names": min(len(self._names.intersection(missing)), 2),
            "asked": excess(min(len(self._asked), _LONG_QUERY), 1),
            "other_language": lacks_language and not is_code and not is_memory,
            "code": bool(self._languages) and is_code,
            "tool": item.kind == "turn" and not is_talk(item),
            "crowd": self._crowd_of_memories if is_memory else 0,
            "large_index": 0 if is_memory else self._crowd,
            "other_heading": 0 if is_memory else len(title - found.keys()) ** 0.5,
            "length": excess(min(words, _ONE_FACT) if is_memory else words, _BRIEF),
            "passage": excess(words, _PASSAGE) if is_memory else 0,
        }

    def _weight_of(self, terms: list[str]) -> float:
        return min(sum(self.reader.weights[term] for term in terms), 3)

    def _weighed(self, match: Match) -> Match:
        reading = self.reader.read(match.item)
        features = self.features(match.item, reading)
        odds = weights.total(weights.ANSWER, features)
        # Some item of a large index holds any one word. The labelled sets have too few short queries to teach that.
        if len(reading.held) == 1 and features["missing"] > features["rarest"] / 2 and self._crowd > _CROWDED:
            odds = min(odds, -1)
        odds += _ODDS_A_COSINE * self._likeness(match.item)
        is_one_fact = match.item.kind == "memory" and reading.distinct < _PASSAGE
        if reading.held and reading.held.keys() >= set(self._asked) and (is_one_fact or self._is_exact):
            odds = max(odds, 0)
        found = sum(self.reader.weights[term] * worth for term, worth in reading.held.items())
        return match._replace(share=min(1, found / self._total), odds=odds)

    def _is_sure(self, match: Match, *, is_among_best: bool) -> bool:
        item = match.item
        if is_disputed(item):
            return False
        if match.odds >= 0 and is_among_best:
            return True
        if self.reader.is_triggered(item) or self._likeness(item) >= _SAME_MEANING:
            return True
        return item.kind == "memory" and self._is_prompt and self._concern.of(item) >= ENOUGH

    def _likeness(self, item: Item) -> float:
        """Return how much nearer in meaning an item is than a neutral one; 0 if that is not known."""
        cosine = self.keywords.similarity(item)
        if cosine is None:
            return 0
        if item.kind != "memory":
            return cosine - _NEUTRAL
        # The model reads only the start of a passage, so its vector says nothing against a rule further down.
        if len(item.text) > _READ_BY_THE_MODEL:
            cosine = max(cosine, _NEUTRAL_FOR_A_MEMORY)
        return cosine - _NEUTRAL_FOR_A_MEMORY

    def _places(self, reading: Reading) -> list[tuple[int, str]]:
        """Return each place in the item that holds a term of the query, with that term."""
        forms = self.keywords.forms
        places = [(at, form) for at, form in enumerate(reading.terms) if form in forms]
        return [(at, form if form in reading.held else forms[form]) for at, form in places]

    @cached_property
    def _is_exact(self) -> bool:
        """Whether a page that holds all of the query answers it. A long one holds many everyday words by chance."""
        telling = sum(self.reader.known[term] for term in self._asked)
        return len(self._asked) <= 2 or telling >= _MOSTLY_TELLING * len(self._asked)

    @cached_property
    def _is_prompt(self) -> bool:
        """Whether the query is long. Scripts without spaces have few words, but many terms."""
        return max(len(self.keywords.text.split()), len(self._asked)) >= _PROMPT_WORDS

    @cached_property
    def _crowd_of_memories(self) -> float:
        return excess(min(self.keywords.size_of("memory"), _MANY_MEMORIES), _FEW_MEMORIES)

    @cached_property
    def _concern(self) -> Concern:
        return Concern(self.reader)


def _is_code(item: Item) -> bool:
    if item.kind == "memory" or item.session or "```" in item.text:
        return False
    return sum(map(item.text.count, _CODE_SIGNS)) > _CODE_SHARE * len(item.text)


def _densest(places: list[tuple[int, str]], found: Worths) -> float:
    """Return the most weight that different terms have within one short stretch."""
    most = 0.0
    latest: dict[str, int] = {}
    for at, term in places:
        latest = {near: seen for near, seen in latest.items() if at - seen < _NEARBY}
        latest[term] = at
        most = max(most, sum(map(found.__getitem__, latest)))
    return most
