"""What an agent is given without asking, less what its host loads by itself.

Everything comes from the catalog, so it has been scanned, and every file is checked again before it is served.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path
from typing import TYPE_CHECKING

from tantivy import Occur, Query

from basecoat.catalog import Catalog
from basecoat.delivery import message
from basecoat.delivery.message import Piece, Preview
from basecoat.delivery.native import Native
from basecoat.errors import NotFoundError
from basecoat.hosts import Host
from basecoat.library import globs
from basecoat.library.sweep import stamp
from basecoat.model import LOADED, TIERS, Item, one_line, tokens
from basecoat.search.index import SCHEMA, both, guarded, tagged
from basecoat.search.text import terms
from basecoat.sessions import conversation

if TYPE_CHECKING:
    from basecoat.library.citations import Checker

MAX_PROMPT = 2_000
MEMORIES_A_FILE = 5
WHOLE_MEMORY = 1_000
"""A longer memory is given as its one line, with the way to the rest."""

_FEW = 3
_ROSTER = 20


class Context:
    """Chooses pieces for one context. `given` holds the keys that are already in it."""

    def __init__(self, catalog: Catalog, host: Host | None, agent: str = "", given: Collection[str] = ()) -> None:
        self.catalog, self.host, self.given = catalog, host, given
        self.root = catalog.repo.root
        self.agent = self._find_agent(agent) if agent else ""
        """The file of the agent that is running, if it is one of the repository's."""
        self.native = Native(catalog.repo, host, self.agent)

    def opening(self) -> list[Piece]:
        """What a session starts with, the most valuable first. A stale memory has lost its place here."""
        pieces = []
        if self.agent and not self.native.has_invariants():
            own = self._current(self.catalog.items(f"path:{self.agent}", "invariant"))
            pieces += [Piece(item.id, "L0", _bullet(item.text), "L0") for item in own if item.id not in self.given]
        hot = self.servable(self.catalog.items("kind:memory", [f"tier:{tier}" for tier in LOADED]))
        for item in sorted(filterfalse(self._is_stale, hot), key=lambda item: (TIERS.index(item.tier), item.id)):
            if item.tier in LOADED and item.memory and self._is_for_all(item) and not self.has(item):
                pieces.append(self.memory(item, item.tier))
        heads = self.catalog.items("head", ["always", "hot-index"])
        heads.sort(key=lambda head: head.path.count("/"))
        return [*pieces, *self._roster(), *sorted(self._rules(heads, self.native), key=_priority)]

    def for_files(self, paths: Sequence[str]) -> list[Piece]:
        """The memories and rules for repository-relative paths, narrowest first."""
        scopes = {tag: glob for path in paths for tag, glob in self.catalog.scopes_for(path).items()}
        narrow = [tag for tag in scopes if not globs.is_always(tag.removeprefix("glob:").split("\n"))]
        narrow.sort(key=lambda tag: (globs.breadth(scopes[tag]), tag))
        folders = {path.rsplit("/", up)[0]: None for path in paths for up in range(1, path.count("/") + 1)}
        tags = [*(f"file:{path}" for path in [*paths, *folders]), *narrow]
        native = Native(self.catalog.repo, self.host, self.agent, paths)
        rules = self.servable(self.catalog.items("kind:memory", "tier:L1", tags))
        others = self.servable(islice(self._some_memories(tags), 2 * MEMORIES_A_FILE))[:MEMORIES_A_FILE]
        pieces = [
            # What the host has just loaded is noted as given, so that no prompt recalls it.
            Piece(item.id, "", "") if item.tier in LOADED and native.has_memory(item.id) else self.memory(item, "file")
            for item in rules + others
            if item.id not in self.given
        ]
        heads = self.catalog.items("kind:rule", "tier:L1", "head", narrow) if narrow else []
        heads.sort(key=lambda head: narrow.index("glob:" + "\n".join(head.globs)))
        return pieces + list(self._rules(heads, native))

    def specialists(self, prompt: str) -> list[Item]:
        """The agents and skills with a trigger in a prompt, best first. One word will do only if few others have it."""
        index, words = self.catalog.index, terms(prompt[:MAX_PROMPT])
        said = f" {' '.join(words)} "

        def mentioning(words: Iterable[str], limit: int) -> list[Item]:
            any_word = Query.boolean_query([(Occur.Should, Query.term_query(SCHEMA, "words", word)) for word in words])
            with guarded():
                hits = index.search(both(any_word, tagged("head", ["kind:agent", "kind:skill"])), limit)
                return [index.item(address) for _, address in hits]

        def strength(head: Item) -> int:
            found = {word for phrase in map(terms, head.triggers) if f" {' '.join(phrase)} " in said for word in phrase}
            return 0 if len(found) == 1 and len(mentioning(found, _FEW + 1)) > _FEW else len(found)

        rated = [(strength(head), head) for head in mentioning(set(words), 12) if head.path != self.agent]
        return [head for rating, head in sorted(rated, key=lambda pair: -pair[0]) if rating]

    def quoted(self, text: str) -> list[Piece]:
        """Silent pieces for the memories that a text names and holds whole."""
        tags = [f"id:{id}" for id in dict.fromkeys(re.findall(r"(?<![\w/.-])[\w/.-]+:[\w/.-]*\w", text))]
        memories = self.catalog.items("kind:memory", tags) if tags else []
        said = " ".join(text.split())
        return [Piece(item.id, "", "") for item in memories if " ".join(item.text.split()) in said]

    def servable(self, items: Iterable[Item]) -> list[Item]:
        """The items as they are on disk now, without the hidden and the disputed."""
        hidden = self.catalog.hidden()
        fresh = self._current(item for item in items if item.id not in hidden)
        return list({item.id: item for item in fresh if not (item.memory and item.memory.disputed)}.values())

    def has(self, item: Item) -> bool:
        """Whether an item is in the context already."""
        if not item.memory:
            return item.id in self.given or item.path in self.given or self.native.loads(item.path)
        return item.id in self.given or (item.tier in LOADED and self.native.has_memory(item.id))

    def memory(self, item: Item, group: str) -> Piece:
        text, notes = _advice(item.text), [item.id]
        if item.memory and group in ("L2", "L2s"):
            text = item.summary
        elif item.memory and (group in LOADED or len(text) > WHOLE_MEMORY):
            from basecoat.library import lines

            text = lines.rule(item.memory)
        if len(item.text) > len(text) + 50:
            notes.append("`memory_get` has more")
        if self._is_stale(item):
            notes.append("stale: the code it cites has changed")
        return Piece(item.id, group, _bullet(f"{text.strip()} [{'; '.join(notes)}]"), item.tier)

    def pointer(self, head: Item) -> Piece:
        """Where a specialist is. No host shows a model the invariants in its header, so they come along."""
        name = head.agents[0] if head.agents else Path(head.path).parent.name
        lines = [f"The {head.kind} `{name}` may fit ({head.path}): {one_line(head.summary, 160)}"]
        lines += [f"Its invariant: {item.summary}" for item in self.catalog.items(f"path:{head.path}", "invariant")]
        return Piece(head.path, "pointer", _bullet("\n".join(lines)))

    def _roster(self) -> list[Piece]:
        """The agents that the host does not know of."""
        heads = [head for head in self._agents if head.text.strip() and not self.native.knows_agent(head.path)]
        if not heads or "agents/" in self.given:
            return []
        folders = ", ".join(dict.fromkeys(f"{os.path.dirname(head.path)}/" for head in heads))
        names = ", ".join(one_line(head.agents[0], 40) for head in heads)
        if len(heads) > _ROSTER:
            names = f"{len(heads)}, too many to list"
        return [Piece("agents/", "pointer", f"- Agents in {folders}: {names}")]

    def _rules(self, heads: list[Item], native: Native) -> Iterator[Piece]:
        """Teams copy one rule to where each of their hosts looks, so a text that is there already is not sent again."""
        if not (new := [head for head in heads if head.path not in self.given and not native.loads(head.path)]):
            return
        starts = {head.text.strip() for head in new}
        seen = {"", *(self._body(head) for head in heads if head not in new and head.text.strip() in starts)}
        for head in new:
            if (body := self._body(head)) not in seen:
                seen.add(body)
                scope = "" if "always" in head.tags or head.tier != "L1" else f" (for {', '.join(head.globs)})"
                name = head.id if os.path.isabs(head.path) else head.path
                yield Piece(head.path, head.tier, f"### {name}{scope}\n{body}\n", head.tier, self._rows(head))

    def _rows(self, head: Item) -> list[Piece]:
        """The memories in a hand-written hot index, without the prose around them."""
        rows = self.catalog.items(f"path:{head.path}", "row") if "hot-index" in head.tags else []
        return [Piece(row.id, head.tier, _bullet(row.summary), head.tier) for row in self.servable(rows)]

    def _body(self, head: Item) -> str:
        if stamp(str(self.root / head.path)) == head.stamp:
            body = self.catalog.text(head.path)
        else:
            sections = self.catalog.reread(head.path)
            body = "".join(item.text for item in sections if item.kind == "rule" and item.globs == head.globs).strip()
        says_something = any(line.strip() and line[0] not in "#@" for line in body.split("\n"))
        return body if says_something else ""

    def _some_memories(self, tags: Sequence[str]) -> Iterator[Item]:
        """Only a few for each tag, since a package's glob can have thousands. L0 and L1 have their own way in."""
        index, tiers = self.catalog.index, [f"tier:{tier}" for tier in TIERS[2:]]
        for tag in tags:
            with guarded():
                hits = index.search(tagged("kind:memory", tiers, tag), 2 * MEMORIES_A_FILE)
                found = [index.item(address) for _, address in hits]
            yield from sorted(found, key=lambda item: (item.tier, item.id))

    def _current(self, items: Iterable[Item]) -> Iterator[Item]:
        return filter(None, map(self.catalog.current, items))

    def _is_stale(self, item: Item) -> bool:
        return bool(item.memory and item.memory.citations and self._checker.stale(item.memory))

    def _is_for_all(self, item: Item) -> bool:
        """Whether a hot memory applies whatever the files. An invariant that names no real agent is everyone's."""
        if item.tier == "L1":
            return globs.is_always(item.globs) if item.globs else not item.files
        named = set(filter(None, map(self._find_agent, item.agents))) if item.tier == "L0" else set()
        return not named or self.agent in named

    def _find_agent(self, name: str) -> str:
        """An agent goes by its `name` and by its file's. The copy that the host itself runs comes first."""
        name, known = name.lower(), self.host.agents if self.host else ()
        names = ((head.path, head.agents[0], os.path.basename(head.path).partition(".")[0]) for head in self._agents)
        paths = [path for path, *both in names if name in map(str.lower, both)]
        return min(paths, key=lambda path: not path.startswith(known), default="")

    @cached_property
    def _agents(self) -> list[Item]:
        return self.catalog.items("kind:agent", "head")

    @cached_property
    def _checker(self) -> "Checker":
        from basecoat.library.citations import Checker

        return Checker(self.catalog.repo)


def preview(catalog: Catalog, host: Host | None, agent: str, paths: Sequence[str]) -> Preview:
    """The message for a session's start, followed by the one for reading `paths`."""
    repo, blocks = catalog.repo, [message.policy()]
    if host and not host.notifies and conversation.untold(repo):
        blocks.append(message.relayed_notice(repo))
    context = Context(catalog, host, agent)
    if agent and not context.agent:
        raise NotFoundError(f"no agent is named {agent!r}; `basecoat lookup --kind agent WORDS` finds them")
    opening = context.opening() if repo.settings["mode"] == "full" else []
    whole, named = message.fit(host, blocks, opening)
    text = message.compose(host, blocks, whole, named)
    if paths:
        later = Context(catalog, host, agent, {piece.key for piece in opening}).for_files(paths)
        more, more_named = message.fit(host, [], later)
        text = f"{text}\n{message.compose(host, [], more, more_named)}".rstrip()
        whole, named = whole + more, named + more_named
    tiers = {"policy": tokens(blocks[0])}
    tiers |= {tier: sum(tokens(piece.text) for piece in whole if piece.tier == tier) for tier in TIERS if tier != "L3"}
    tiers["other"] = max(0, tokens(text) - sum(tiers.values()))
    return {"text": text, "tokens": tokens(text), "tiers": tiers, "named": [piece.key for piece in named]}


def _priority(rule: Piece) -> tuple[bool, bool, int]:
    """Hot indexes, then a repository's main instructions, then the shortest, so that the most arrive whole."""
    return rule.tier == "L1", "/" in rule.key.removeprefix(".github/"), len(rule.text)


def _advice(text: str) -> str:
    """Of a memory laid out as a document, all but its title and its evidence, which are for those who review it."""
    split = (section.partition("\n") for section in f"\n{text}".split("\n## ")[1:])
    sections = [(title.strip(), body.strip()) for title, _, body in split if body.strip()]
    pattern = [body for title, body in sections if title.lower() == "pattern"]
    others = [f"{title}: {body}" for title, body in sections if title.lower() not in ("pattern", "evidence")]
    return "\n".join(pattern + others) if pattern else text


def _bullet(text: str) -> str:
    """Indented, so that no line of a memory can pass for a heading of ours."""
    return "- " + "\n  ".join(text.splitlines())
