"""What a lookup asks for, checked once, and what it finds."""

from collections.abc import Sequence
from typing import NamedTuple

from tantivy import Query

from basecoat.errors import UsageError
from basecoat.model import CATEGORIES, KINDS, SCOPES, SESSION_KINDS, TIERS, Item, choice, choices
from basecoat.search import refs
from basecoat.search.index import between, where

MAX_QUERY = 100_000
"""Characters."""
MAX_LIMIT = 10_000
MODES = ("keyword", "semantic", "hybrid")
_UNIT_TYPES = ("bugfix", "feature", "refactor", "discovery")


class Match(NamedTuple):
    """An item that a lookup found."""

    score: float
    item: Item
    confident: bool = False
    share: float = 0
    """How much of the query the item holds."""
    odds: float = 0
    """The log-odds that it is the answer."""
    reason: str = ""
    """What brought it in besides its words."""

    def rank(self) -> tuple[float, int, int, str]:
        """Return the sort key: by score, then the hotter tier, then the later item."""
        return -round(self.score, 5), TIERS.index(self.item.tier), -self.item.time, self.item.id


class Request(NamedTuple):
    """A lookup's arguments. `files` are repository-relative. An empty filter allows everything."""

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
    refs: tuple[str, ...] = ()

    def checked(self) -> "Request":
        """Return the request with its filters spelled as the index has them."""
        if len(self.query) > MAX_QUERY:
            raise UsageError(f"the query has {len(self.query):,} characters; the limit is {MAX_QUERY:,}")
        if not 1 <= self.limit <= MAX_LIMIT:
            raise UsageError(f"the limit must be from 1 to {MAX_LIMIT:,}, not {self.limit}")
        filters = self.tiers + self.kinds + self.scopes + self.categories + self.refs
        if not (self.query or self.files or self.agent or filters or self.since is not None):
            raise UsageError('give a query, a file or a filter, as in: basecoat lookup "how do we release"')
        if not all(map(str.strip, self.refs)):
            raise UsageError("a ref is empty; give a commit's hash, #12, pr:12, issue:12 or a URL")
        return self._replace(
            tiers=choices("tier", self.tiers, TIERS),
            kinds=choices("kind", self.kinds, KINDS),
            scopes=choices("scope", self.scopes, SCOPES),
            categories=choices("category", self.categories, CATEGORIES + _UNIT_TYPES),
            mode=choice("mode", self.mode.strip(), MODES) if self.mode else "",
        )

    def filters(self, held: Sequence[str]) -> list[Query]:
        """Return the filters for an index that holds these kinds, without any that would exclude nothing."""
        filters = []
        if self.tiers:
            filters.append(where(tier=self.tiers))
        if self.kinds and not set(held) <= set(self.kinds):
            filters.append(where(kind=self.kinds))
        if self.scopes:
            filters.append(where(scope=self.scopes))
        if self.categories:
            filters.append(where(category=self.categories))
        if self.refs:
            filters.append(where(ref=[key for ref in self.refs for key in refs.wanted(ref)]))
        if self.since is not None:
            filters.append(between(max(self.since, 1)))
        return filters

    @property
    def wants_sessions(self) -> bool:
        wanted = ((self.tiers, ["L3"]), (self.kinds, SESSION_KINDS), (self.scopes, ["personal"]))
        return all(not given or not set(given).isdisjoint(held) for given, held in wanted)

    @property
    def wants_files(self) -> bool:
        return self.tiers != ("L3",) and not (self.kinds and set(self.kinds) <= set(SESSION_KINDS))
