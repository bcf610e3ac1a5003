"""What a lookup asks for, checked once, and what it finds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tantivy import Query

from basecoat.errors import UsageError
from basecoat.model import CATEGORIES, KINDS, SCOPES, TIERS, Item, choice
from basecoat.search.index import between, tagged

MAX_QUERY = 100_000
"""Characters."""
MAX_LIMIT = 10_000
MODES = ("keyword", "semantic", "hybrid")
SESSION_KINDS = ("turn", "unit")
_UNIT_TYPES = ("bugfix", "feature", "refactor", "discovery")


class Match(NamedTuple):
    """`share` is how much of the query the item holds, and `odds` are the log-odds that it is the answer.

    `reason` is what brought it in besides its words.
    """

    score: float
    item: Item
    confident: bool = False
    share: float = 0
    odds: float = 0
    reason: str = ""

    def rank(self) -> tuple[float, int, int, str]:
        return -round(self.score, 5), TIERS.index(self.item.tier), -self.item.time, self.item.id


class Request(NamedTuple):
    """`files` are repository-relative. An empty filter allows everything."""

    query: str
    files: tuple[str, ...] = ()
    agent: str = ""
    tiers: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    since: int | None = None
    limit: int = 5
    mode: str = ""

    def checked(self) -> "Request":
        """The request with its filters spelled as the index has them."""
        if len(self.query) > MAX_QUERY:
            raise UsageError(f"the query has {len(self.query):,} characters; the limit is {MAX_QUERY:,}")
        if not 1 <= self.limit <= MAX_LIMIT:
            raise UsageError(f"the limit must be from 1 to {MAX_LIMIT:,}, not {self.limit}")
        filters = self.tiers + self.kinds + self.scopes + self.categories
        if not (self.query or self.files or self.agent or filters or self.since is not None):
            raise UsageError('give a query, a file or a filter, as in: basecoat lookup "how do we release"')
        return self._replace(
            tiers=choices("tier", self.tiers, TIERS),
            kinds=choices("kind", self.kinds, KINDS),
            scopes=choices("scope", self.scopes, SCOPES),
            categories=choices("category", self.categories, CATEGORIES + _UNIT_TYPES),
            mode="".join(choices("mode", [self.mode], MODES)[:1]),
        )

    def filters(self, held: Sequence[str]) -> list[Query]:
        """The filters, for an index that holds these kinds. One that excludes nothing would only slow the search."""
        kinds = () if set(held) <= set(self.kinds) else self.kinds
        filters = {"tier": self.tiers, "kind": kinds, "scope": self.scopes, "category": self.categories}
        tags = [[f"{name}:{value}" for value in values] for name, values in filters.items() if values]
        return [*map(tagged, tags), *([] if self.since is None else [between(max(self.since, 1))])]

    @property
    def wants_sessions(self) -> bool:
        wanted = ((self.tiers, ["L3"]), (self.kinds, SESSION_KINDS), (self.scopes, ["personal"]))
        return all(not given or not set(given).isdisjoint(held) for given, held in wanted)

    @property
    def wants_files(self) -> bool:
        return self.tiers != ("L3",) and not (self.kinds and set(self.kinds) <= set(SESSION_KINDS))


def choices(name: str, given: Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    """Values in any letter case, repeated or separated by commas."""
    values = [value.strip() for part in given for value in part.split(",") if value.strip()]
    return tuple(dict.fromkeys(choice(name, value, known) for value in values))
