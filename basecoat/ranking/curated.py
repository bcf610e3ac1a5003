"""Ranking what people wrote down: memories, rules, agents, skills and docs.

The candidates are the best keyword matches, and `weights.FILE` says how their features change their scores.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from tantivy import Query

from basecoat.catalog import Catalog
from basecoat.library import globs
from basecoat.model import FILE_KINDS, TIERS, Item
from basecoat.ranking.request import Match, Request
from basecoat.ranking.weights import FILE
from basecoat.search import tags
from basecoat.search.index import both, either, where
from basecoat.search.keywords import Found, Keywords

_MANY_TYPES = 4
"""A glob with this many commas is for nearly every file."""
_BRIEF, _BREVITY = 120, 0.04
"""Of two texts that match alike, the shorter is more surely about the query, and costs less to read."""
_UNASKED = 0.25
"""What is aimed at the file in play but shares no word with the query gets this much of the best score."""
_JUST_BELOW = 0.99


class Curated:
    """One request against the catalog."""

    def __init__(self, catalog: Catalog, request: Request) -> None:
        self.catalog, self.request, self.index = catalog, request, catalog.index
        self.hidden = catalog.hidden()
        self.scopes = {scope: glob for path in request.files for scope, glob in catalog.scopes_for(path).items()}
        self.filters = request.filters(FILE_KINDS)

    def search(self, keywords: Keywords) -> list[Match]:
        """Return the best matches in order, and a few more than were asked for."""
        scored = [self._scored(score, item) for score, item in self._candidates(keywords)]
        matches = _linked(_spread(sorted(scored, key=Match.rank)))
        return sorted(matches + self._unasked(matches), key=Match.rank)

    def listing(self) -> list[Match]:
        """Return what applies, narrowest first. A score of 1 marks what is aimed at the file or agent."""
        if not (self.request.files or self.request.agent):
            return self._listing(where(tier=tier) for tier in TIERS)
        everywhere = [where(glob=scope) for scope in self.scopes if _is_always(scope)]
        if self.request.files:
            promoted = self.index.items(kind="memory", tier=["L0", "L1"])
            everywhere = [where(id=item.id) for item in promoted if _is_for_every_file(item)] + everywhere
        matches = {match.item.id: match._replace(score=1) for match in self._listing(self._aims)}
        for match in self._listing(everywhere):
            matches.setdefault(match.item.id, match)
        return list(matches.values())

    @cached_property
    def _aims(self) -> list[Query]:
        """A filter for each way of being aimed at the files or the agent in play, narrowest first."""
        aims = [where(agent=self.request.agent)] if self.request.agent else []
        aims += [where(file=path) for path in self.request.files]
        narrow = [scope for scope in self.scopes if not _is_always(scope)]
        narrow.sort(key=lambda scope: (globs.breadth(self.scopes[scope]), self.scopes[scope]))
        return aims + [where(glob=scope) for scope in narrow]

    @cached_property
    def _foreign(self) -> Query | None:
        """A filter for the rules for other files, and other agents' instructions."""
        parts = []
        if self.request.files:
            parts.append(both(where(kind="rule", mark=tags.SCOPED), without=where(glob=list(self.scopes))))
        if self.request.agent:
            parts.append(both(where(kind="agent"), without=where(agent=self.request.agent)))
        return either(*parts) if parts else None

    def _candidates(self, keywords: Keywords) -> Iterable[tuple[float, Item]]:
        """Return the best matches overall and the best of those that are aimed, each with its keyword score."""
        depth = 8 * self.request.limit + len(self.hidden) + 100
        found = self._read(keywords.find(depth, *self.filters, without=self._foreign))
        if self._aims:
            found = self._read(keywords.find(depth, *self.filters, either(*self._aims), without=self._foreign)) | found
        return found.values()

    def _read(self, found: Found) -> dict[str, tuple[float, Item]]:
        """Return items by id, until enough different files are among them that the rest cannot reach the top."""
        items: dict[str, tuple[float, Item]] = {}
        paths: set[str] = set()
        for score, address in found:
            item = self.index.item(address)
            if item.id in items:
                items[item.id] = items[item.id][0], self.catalog.get(item.id) or item
            elif item.id not in self.hidden:
                items[item.id] = score, item
                paths.add(item.id if item.kind == "memory" else item.path)
                if len(paths) >= self.request.limit + 5:
                    break
        return items

    def _scored(self, score: float, item: Item) -> Match:
        fit, reason = self._fit(item)
        features = [item.tier, fit]
        if item.kind == "memory":
            features.append("disputed" if item.memory and item.memory.disputed else "memory")
        for feature in features:
            score *= FILE.get(feature, 1)
        score *= (_BRIEF / max(_BRIEF, len(item.text))) ** _BREVITY
        return Match(score, item, reason=reason)

    def _fit(self, item: Item) -> tuple[str, str]:
        """Return the feature that says how an item bears on the files and the agent in play, and the reason to show."""
        if self.request.agent and self.request.agent in map(str.lower, item.agents):
            return "aimed", f"for the agent {self.request.agent}"
        if not self.request.files:
            return "", ""
        for path in self.request.files:
            if path in item.files:
                return "aimed", f"cites {path}"
        if not item.globs:
            return "", ""
        glob = self.scopes.get(tags.joined(item.globs))
        if not glob:
            return "elsewhere", ""
        if globs.is_always(item.globs):
            return "everywhere", "applies everywhere"
        return _aim(glob), f"for {glob}"

    def _unasked(self, matches: list[Match]) -> list[Match]:
        """Return what is aimed at the files or the agent but did not match, to stand in the place of weak matches."""
        floor = _UNASKED * (matches[0].score if matches else 1)
        if not self._aims or sum(match.score > floor for match in matches) >= self.request.limit:
            return []
        paths = {match.item.path for match in matches}
        unasked = [match for match in self._listing(self._aims) if match.item.path not in paths]
        return [match._replace(score=floor * _JUST_BELOW**place) for place, match in enumerate(unasked)]

    def _listing(self, filters: Iterable[Query]) -> list[Match]:
        matches: dict[str, Match] = {}
        for item in self._listed(filters):
            if item.id not in matches and item.id not in self.hidden:
                whole = item._replace(text=self.catalog.text(item.path)) if tags.HEAD in item.tags else item
                matches[item.id] = Match(0, whole, reason=self._fit(item)[1])
            if len(matches) >= self.request.limit:
                break
        return list(matches.values())

    def _listed(self, filters: Iterable[Query]) -> Iterator[Item]:
        """Yield, for each filter: invariants, files as their first section, then memories with the hottest first."""
        depth = self.request.limit + len(self.hidden)
        groups = [
            where(mark=tags.INVARIANT),
            where(mark=tags.HEAD),
            where(kind="memory", tier=TIERS[:-1]),
            where(kind="memory", tier="L4"),
        ]
        for wanted in filters:
            for group in groups:
                query = both(wanted, group, where(mark=tags.WORDED), *self.filters, without=self._foreign)
                items = [self.index.item(address) for _, address in self.index.search(query, depth)]
                yield from sorted(items, key=lambda item: (item.tier, item.path, item.line, item.order))


def _is_always(scope: str) -> bool:
    return globs.is_always(scope.splitlines())


def _is_for_every_file(item: Item) -> bool:
    """Return whether a memory at L0 or L1 is loaded whatever the file and the agent."""
    if item.tier == "L0":
        return not item.agents
    return not (item.globs or item.files)


def _aim(glob: str) -> str:
    """Return the feature for a glob that matches. One for a folder is surer than one for a type, or many types."""
    if not glob.removeprefix("**/").startswith("*"):
        return "aimed"
    return "of_its_type" if glob.count(",") < _MANY_TYPES else "everywhere"


def _spread(matches: list[Match]) -> list[Match]:
    """Mark down each further section of a file, so that a long one does not take every place."""
    sections: dict[str, int] = {}
    spread = []
    for match in matches:
        if match.item.kind != "memory" and tags.INVARIANT not in match.item.tags:
            better = sections.get(match.item.path, 0)
            sections[match.item.path] = better + 1
            match = match._replace(score=match.score * FILE["same_file"] ** better)
        spread.append(match)
    return spread


def _linked(matches: list[Match]) -> list[Match]:
    """Lift the memories that share a domain or a cited file with a better one, but never past it."""
    best: dict[str, float] = {}
    lifted = []
    for match in matches:
        if match.item.memory:
            domain = match.item.memory.subject.partition(":")[0]
            lead = _JUST_BELOW * max(best.setdefault(link, match.score) for link in (f"{domain}:", *match.item.files))
            if lead > match.score:
                match = match._replace(score=min(match.score * FILE["linked"], lead))
        lifted.append(match)
    return lifted
