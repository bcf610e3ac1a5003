"""Chooses what an agent is given without asking, less what its host loads by itself.

Everything comes from the catalog, so it has been scanned, and every file is checked again before it is served.
"""

import os
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from basecoat.catalog import Catalog
from basecoat.delivery import packing, rule_files, specialists, wording
from basecoat.delivery.native import Native
from basecoat.delivery.packing import Piece
from basecoat.hosts import Host
from basecoat.library import following, globs, lines
from basecoat.model import LOADED, TIERS, Item, Memory
from basecoat.search import tags

if TYPE_CHECKING:
    from basecoat.library.citations import Checker

_ID = r"(?<![\w/.-])[\w/.-]+:[\w/.-]*\w"
_CUT = "/cut "


class Chooser:
    """Chooses pieces for one agent's context. `given` holds the keys that are already in it."""

    def __init__(self, catalog: Catalog, host: Host | None, agent: str = "", given: Collection[str] = ()) -> None:
        self.catalog, self.host, self.given = catalog, host, given
        self.agent = self._find_agent(agent) if agent else ""
        """The file of the agent that is running, if it is one of the repository's."""
        self.native = Native(catalog.repo, host, self.agent)

    def opening(self) -> list[Piece]:
        """Return what a session starts with, the most valuable first."""
        heads = self.catalog.items(mark=[tags.ALWAYS, tags.HOT_INDEX])
        heads = sorted((head for head in heads if tags.HEAD in head.tags), key=lambda head: head.path.count("/"))
        rules = rule_files.lacking(self.catalog, heads, self.native, self.given)
        return [*self._invariants(), *self._hot(), *self._roster(), *sorted(rules, key=_priority)]

    def cued(self, id: str) -> Piece:
        """Return the whole of a memory or a rule file whose cue has fired. It is silent if it may not be given."""
        found = self.catalog.get(id)
        if found and not found.memory:
            return rule_files.piece(self.catalog, found)
        for item in self.servable([found] if found else []):
            is_for_another = item.memory and "start" in item.memory.when and not self._is_for_this_agent(item)
            if not is_for_another and not self.native.has(item):
                return Piece(id, packing.CUED, wording.whole(item, is_stale=self._is_stale(item)), item.tier)
        return Piece(id)

    def likely(self, items: Iterable[Item], group: str) -> list[Piece]:
        """Return pieces for the matches that are not in the context yet: a memory in brief, or a pointer."""
        new = [item for item in self.servable(items) if not self._has(item)]
        return [
            self._brief(item, group) if item.kind == "memory" else specialists.pointer(self.catalog, item)
            for item in new
        ]

    def quoted(self, text: str) -> list[Piece]:
        """Return silent pieces for the memories that a text names and holds whole."""
        ids = set(re.findall(_ID, text))
        memories = self.catalog.items(kind="memory", id=ids) if ids else []
        said = " ".join(text.split())
        return [Piece(item.id) for item in memories if " ".join(item.text.split()) in said]

    def servable(self, items: Iterable[Item]) -> list[Item]:
        """Return the items as they are on disk now, each once, without those that are never given."""
        hidden = self.catalog.hidden()
        found = {}
        for item in items:
            fresh = None if item.id in hidden else self.catalog.current(item)
            if fresh and self.native.wants(fresh) and not (fresh.memory and _is_withheld(fresh.memory)):
                found[fresh.id] = fresh
        return list(found.values())

    def _invariants(self) -> list[Piece]:
        """Return the invariants in the running agent's header, which no host shows to the model."""
        if not self.agent or self.native.has_invariants():
            return []
        own = self.servable(self.catalog.items(path=self.agent, mark=tags.INVARIANT))
        return [Piece(item.id, "L0", wording.bullet(item.text), "L0") for item in own if item.id not in self.given]

    def _hot(self) -> list[Piece]:
        """Return the promoted memories that bear on all work. A stale one has lost its place among them."""
        hot = [item for item in self.catalog.items(kind="memory", tier=LOADED) if item.memory]
        hot = [item for item in self.servable(hot) if self._is_for_all_work(item) and not self._has(item)]
        hot.sort(key=lambda item: (TIERS.index(item.tier), item.id))
        return [self._brief(item, item.tier) for item in hot if not self._is_stale(item)]

    def _roster(self) -> list[Piece]:
        """Return a list of the agents that the host does not know of."""
        heads = [head for head in self._agents if head.text.strip() and not self.native.knows_agent(head.path)]
        return [specialists.roster(heads)] if heads and specialists.ROSTER not in self.given else []

    def _brief(self, item: Item, group: str) -> Piece:
        """Return a memory in brief. One that is cut gets a key of its own, so that a cue still brings all of it."""
        text = wording.brief(item, group)
        key = _cut_key(item) if wording.is_cut(item, text) else item.id
        return Piece(key, group, wording.labelled(item, text, is_stale=self._is_stale(item)), item.tier)

    def _has(self, item: Item) -> bool:
        """Return whether an item is in the context already, if only in brief."""
        if item.id in self.given or _cut_key(item) in self.given:
            return True
        if item.memory:
            return self.native.lists(item)
        return item.path in self.given or self.native.loads(item.path)

    def _is_stale(self, item: Item) -> bool:
        return bool(item.memory and item.memory.citations and self._checker.stale(item.memory))

    def _is_for_all_work(self, item: Item) -> bool:
        if not item.memory or item.tier not in LOADED or not lines.is_for_every_request(item.memory):
            return False
        if "start" in item.memory.when and "when" not in item.memory.inferred:
            return False  # That cue brings all of it.
        if item.tier == "L1":
            return globs.is_always(item.globs) or not item.files
        return item.tier != "L0" or self._is_for_this_agent(item)

    def _is_for_this_agent(self, item: Item) -> bool:
        """Return whether a memory is for the running agent. One that names no real agent is everyone's."""
        named = set(filter(None, map(self._find_agent, item.agents)))
        return not named or self.agent in named

    def _find_agent(self, name: str) -> str:
        """Return the file of an agent, by its `name` or its file's. The copy that the host itself runs comes first."""
        paths = []
        for head in self._agents:
            file_name = os.path.basename(head.path).partition(".")[0]
            if name.lower() in (head.agents[0].lower(), file_name.lower()):
                paths.append(head.path)
        known = self.host.agents if self.host else ()
        return min(paths, key=lambda path: not path.startswith(known), default="")

    @cached_property
    def _agents(self) -> list[Item]:
        return self.catalog.items(kind="agent", mark=tags.HEAD)

    @cached_property
    def _checker(self) -> "Checker":
        from basecoat.library.citations import Checker

        return Checker(self.catalog.repo, quick=True)


def id_of(piece: Piece) -> str:
    """Return the id of what a piece gives, whole or in brief."""
    return id_in(piece.key)


def id_in(key: str) -> str:
    """Return the id of what was given under a key, whole or in brief."""
    return key.removeprefix(_CUT)


def _cut_key(item: Item) -> str:
    return _CUT + item.id


def _is_withheld(memory: Memory) -> bool:
    """Return whether a memory is disputed, or a copy of passages that reach the agent with their file."""
    return bool(memory.disputed or (memory.follows and following.is_given_by_host(memory.follows)))


def _priority(rule: Piece) -> tuple[bool, bool, int]:
    """Put hot indexes first, then a repository's main instructions, then the shortest, so that many fit."""
    return rule.tier == "L1", "/" in rule.key.removeprefix(".github/"), len(rule.text)
