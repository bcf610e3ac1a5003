"""Ranking what people wrote down: memories, rules, agents, skills and docs."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from tantivy import Query

from basecoat.catalog import Catalog
from basecoat.library import globs
from basecoat.model import KINDS, TIERS, Item
from basecoat.ranking.request import SESSION_KINDS, Match, Request
from basecoat.search.index import WORDED, both, tagged
from basecoat.search.keywords import Found, Keywords

_KINDS = [kind for kind in KINDS if kind not in SESSION_KINDS]
_HEAT = dict(zip(TIERS, (1.06, 1.05, 1.04, 1.03, 1, 1.01, 1), strict=True))
_AIMED, _OF_ITS_TYPE, _EVERYWHERE, _ELSEWHERE = 1.8, 1.4, 1.15, 0.7
"""For the file or agent in play, for all files of its type, for all files, and for other files."""
_MANY_TYPES = 4
_BRIEF, _BREVITY = 120, 0.04
"""Of two texts that match alike, the shorter is more surely about the query, and costs less to read."""
_MEMORY, _DISPUTED = 1.2, 0.6
"""A memory states one fact on purpose; a page mentions many in passing."""
_LINKED = 1.12
_SAME_FILE = 0.5
"""What each further section of a file keeps of its score."""
_UNASKED = 0.25
"""What is aimed at the file in play but shares no word with the query gets this much of the best score."""


class Curated:
    def __init__(self, catalog: Catalog, request: Request) -> None:
        self.catalog, self.request, self.index = catalog, request, catalog.index
        self.hidden = catalog.hidden()
        self.scopes = {
            tag: (globs.breadth(glob), glob) for path in request.files for tag, glob in catalog.scopes_for(path).items()
        }
        self.filters = request.filters(_KINDS)

    def search(self, keywords: Keywords) -> list[Match]:
        """The best matches in order, and a few more than were asked for."""
        depth = 8 * self.request.limit + len(self.hidden) + 100
        found = self._read(keywords.find(depth, *self.filters, without=self._foreign))
        if self._aims:
            found = self._read(keywords.find(depth, *self.filters, tagged(self._aims), without=self._foreign)) | found
        matches = _linked(_spread(sorted((self._placed(*pair) for pair in found.values()), key=Match.rank)))
        floor = _UNASKED * (matches[0].score if matches else 1)
        if self._aims and sum(match.score > floor for match in matches) < self.request.limit:
            paths = {match.item.path for match in matches}
            unasked = [match for match in self._listing(self._aims) if match.item.path not in paths]
            matches += [match._replace(score=floor * 0.99**place) for place, match in enumerate(unasked)]
        return sorted(matches, key=Match.rank)

    def listing(self) -> list[Match]:
        """With no query: what applies, narrowest first. A score of 1 marks what is aimed at the file or agent."""
        if not (self.request.files or self.request.agent):
            return self._listing([f"tier:{tier}" for tier in TIERS])
        everywhere = [tag for tag in self.scopes if tag not in self._aims]
        if self.request.files:
            promoted = self.index.items("kind:memory", ["tier:L0", "tier:L1"])
            everywhere[:0] = [f"id:{item.id}" for item in promoted if _is_for_every_file(item)]
        matches = [match._replace(score=1) for match in self._listing(self._aims)] + self._listing(everywhere)
        return list({match.item.id: match for match in reversed(matches)}.values())[::-1]

    @cached_property
    def _aims(self) -> list[str]:
        """The tags of what is aimed at the files or the agent in play, narrowest first."""
        narrow = [tag for tag in self.scopes if not globs.is_always(tag.removeprefix("glob:").split("\n"))]
        agent = [f"agent:{self.request.agent}"] if self.request.agent else []
        return [*agent, *(f"file:{path}" for path in self.request.files), *sorted(narrow, key=self.scopes.__getitem__)]

    @cached_property
    def _foreign(self) -> Query | None:
        """Rules for other files, and other agents' instructions."""
        parts = []
        if self.request.files:
            parts.append(both(tagged("kind:rule", "scoped"), without=tagged(list(self.scopes))))
        if self.request.agent:
            parts.append(both(tagged("kind:agent"), without=tagged(f"agent:{self.request.agent}")))
        return parts[0].or_should_match(*parts[1:]) if parts else None

    def _read(self, found: Found) -> dict[str, tuple[float, Item]]:
        """Items by id, until enough different files are among them that the rest cannot reach the top."""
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

    def _placed(self, score: float, item: Item) -> Match:
        factor, reason = self._fit(item)
        if item.kind == "memory":
            factor *= _DISPUTED if item.memory and item.memory.disputed else _MEMORY
        return Match(
            score * factor * _HEAT[item.tier] * (_BRIEF / max(_BRIEF, len(item.text))) ** _BREVITY, item, reason=reason
        )

    def _fit(self, item: Item) -> tuple[float, str]:
        """How an item's scope bears on the files and the agent in play."""
        if self.request.agent and self.request.agent in map(str.lower, item.agents):
            return _AIMED, f"for the agent {self.request.agent}"
        if not self.request.files:
            return 1, ""
        if cited := next((path for path in self.request.files if path in item.files), None):
            return _AIMED, f"cites {cited}"
        if scope := self.scopes.get("glob:" + "\n".join(item.globs)):
            if globs.is_always(item.globs):
                return _EVERYWHERE, "applies everywhere"
            _, glob = scope
            return _aim(glob), f"for {glob}"
        return _ELSEWHERE if item.globs else 1, ""

    def _listing(self, tags: Iterable[str]) -> list[Match]:
        matches: dict[str, Match] = {}
        for item in self._tagged(tags):
            if item.id not in matches and item.id not in self.hidden:
                whole = item._replace(text=self.catalog.text(item.path)) if "head" in item.tags else item
                matches[item.id] = Match(0, whole, reason=self._fit(item)[1])
            if len(matches) >= self.request.limit:
                break
        return list(matches.values())

    def _tagged(self, tags: Iterable[str]) -> Iterator[Item]:
        """For each tag in turn: invariants, files as their first section, then memories with the hottest first."""
        depth = self.request.limit + len(self.hidden)
        for tag in tags:
            for group in (["invariant"], ["head"], [f"tier:{tier}" for tier in TIERS[:-1]], ["tier:L4"]):
                kind = ["kind:memory"] if group[0].startswith("tier") else []
                query = both(tagged(tag, group, WORDED, *kind), *self.filters, without=self._foreign)
                items = [self.index.item(address) for _, address in self.index.search(query, depth)]
                yield from sorted(items, key=lambda item: (item.tier, item.path, item.line, item.order))


def _is_for_every_file(item: Item) -> bool:
    """Whether a memory at L0 or L1 is loaded whatever the file and the agent."""
    return not item.agents if item.tier == "L0" else not (item.globs or item.files)


def _aim(glob: str) -> float:
    """A rule for a folder is more surely about a file than one for its type, or for a long list of types."""
    if not glob.removeprefix("**/").startswith("*"):
        return _AIMED
    return _OF_ITS_TYPE if glob.count(",") < _MANY_TYPES else _EVERYWHERE


def _spread(matches: list[Match]) -> list[Match]:
    """Keep one long file from taking every place."""
    seen: dict[str, int] = {}
    spread = []
    for match in matches:
        is_section = match.item.kind != "memory" and "invariant" not in match.item.tags
        before = seen[match.item.path] = seen.get(match.item.path, -1) + is_section
        spread.append(match._replace(score=match.score * _SAME_FILE**before) if is_section and before else match)
    return spread


def _linked(matches: list[Match]) -> list[Match]:
    """Lift the memories that share a domain or a cited file with a better one, but never past it."""
    best: dict[str, float] = {}
    lifted = []
    for match in matches:
        links = [match.item.memory.subject.partition(":")[0] + ":", *match.item.files] if match.item.memory else []
        lead = 0.99 * max([best.setdefault(link, match.score) for link in links], default=0)
        lifted.append(match._replace(score=min(match.score * _LINKED, lead)) if lead > match.score else match)
    return lifted
