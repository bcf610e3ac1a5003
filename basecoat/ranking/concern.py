"""Whether a prompt is about an item.

A prompt says many things, so no item holds most of it. The evidence is several telling words close together, or one
that names the item's subject; `weights.CONCERN` lists it.
"""

from collections.abc import Sequence
from math import log

from basecoat.model import Item
from basecoat.ranking import weights
from basecoat.ranking.term_worth import Reader, Worths, excess, is_disputed
from basecoat.search import text

ENOUGH = 1
_TRIGGERED = 2
"""The concern of a memory whose trigger is in the prompt."""
_ALWAYS_ENOUGH = 1.7
"""Beside a clear match a bare one is usually a neighbour of its topic, so it needs half the best, up to this."""
_STRETCH = 30
"""How many terms of a prompt count as close together."""
_ONE_FACT, _FEW_ITEMS = 16, 10
"""The terms in an item, and the items of its kind, beyond which chance starts to count."""
_CHOSEN_SUBJECT = 4
"""A subject of more terms was made from the first words of a text, and names its topic less surely."""


class Concern:
    """Judges items for one prompt."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        terms = reader.keywords.sequence
        worths = {term: weight * reader.known[term] ** 0.5 for term, weight in reader.weights.items()}
        starts = range(0, max(1, len(terms) - _STRETCH // 2), _STRETCH // 2)
        self._stretches = [{term: worths[term] for term in terms[start : start + _STRETCH]} for start in starts]

    def among(self, items: Sequence[Item]) -> list[Item]:
        """Return the items that the prompt is surely about, the surest first."""
        if not items:
            return []
        concerns = sorted(((self.of(item), item) for item in items), key=lambda pair: -pair[0])
        needed = min(max(ENOUGH, concerns[0][0] / 2), _ALWAYS_ENOUGH)
        return [item for concern, item in concerns if concern >= needed and not is_disputed(item)]

    def of(self, item: Item) -> float:
        """Return how surely the prompt is about the item."""
        sums = [weights.total(weights.CONCERN, features) for features in self.features(item)]
        if sums and self.reader.is_triggered(item):
            sums.append(_TRIGGERED)
        return max(sums, default=0)

    def features(self, item: Item) -> list[weights.Features]:
        """Return the item's features in each stretch of the prompt with which it shares a term."""
        reader, keywords = self.reader, self.reader.keywords
        _, held, distinct = reader.read(item)
        if not held:
            return []
        shared = {term: keywords.rarity_among(item.kind, term) * reader.known[term] * held[term] for term in held}
        subject = set(text.terms(item.title))
        naming = {term: worth * min(1, _CHOSEN_SUBJECT / len(subject)) for term, worth in reader.held(subject).items()}
        chance = {
            "length": excess(distinct, _ONE_FACT),
            "crowd": excess(keywords.size_of(item.kind), _FEW_ITEMS),
            "stretches": log(len(self._stretches)),
        }
        touched = [stretch for stretch in self._stretches if not stretch.keys().isdisjoint(shared)]
        return [self._evidence(shared, naming, stretch) | chance for stretch in touched]

    def _evidence(self, shared: Worths, naming: Worths, stretch: Worths) -> weights.Features:
        found = {term: weight for term, weight in shared.items() if term in stretch}
        rarest = max(found.values())
        return {
            "rarest": rarest,
            "others": sum(found.values()) - rarest,
            "subject": max(weight * naming.get(term, 0) for term, weight in found.items()),
            "name": max(weight * (term in self.reader.names) for term, weight in found.items()),
            "share": sum(stretch[term] for term in found) / sum(stretch.values()),
        }
