"""Contradictions among what a catalog serves: all of them for `check`, or those of memories just written."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, groupby

from basecoat.authoring.views import Contradiction
from basecoat.catalog import Catalog
from basecoat.check import memo
from basecoat.check.conflicts import claims, pairs
from basecoat.check.conflicts.pairs import Source, Statement
from basecoat.check.issues import Issue, issue
from basecoat.model import Item, Memory, one_line
from basecoat.repo import Repo
from basecoat.search.index import both, one_of, where
from basecoat.search.text import terms

_KINDS = ("rule", "memory")
_SCOPES = ("org", "project", "personal")
_NEAREST = 200
"""How many memories and sections a new memory is held against."""
_FEW = 10
"""More new memories than this are held against everything."""
_MOST_NAMED = 3
_QUOTED = 120


def problems(catalog: Catalog, *, is_error: bool) -> list[Issue]:
    """Return each contradiction once, at the statement that is nearer to the user or newer."""
    items = [*catalog.items(kind="rule"), *catalog.memory_items()]
    paths = {item.path for item in items}
    # A memory that follows one of these files only repeats it.
    sources = _sources(catalog, [item for item in items if not (item.memory and item.memory.follows in paths)])
    found = []
    for earlier, later, reason in pairs.find(_at_odds(catalog.repo, sources)):
        if later.source.id.startswith("org/") and not catalog.repo.is_org:
            continue
        advice = "change one of them, or say where each applies"
        message = f'"{_quote(later)}" contradicts {_place(earlier)}, "{_quote(earlier)}": {reason}; {advice}'
        # The org's memories differ from clone to clone, so they must not fail a commit.
        is_ours = not os.path.isabs(earlier.source.path)
        found.append(issue("conflict", later.source.path, message, later.line, error=is_error and is_ours))
    return found


def _at_odds(repo: Repo, sources: list[Source]) -> list[Source]:
    """Return the sources that answer a question which has more than one answer. No other can be in a conflict."""
    with memo.kept(repo, "answers") as known:
        answers = [known.get(source.text, partial(pairs.answers_in, source.text)) for source in sources]
    contested = pairs.contested(chain.from_iterable(answers))
    return [source for source, own in zip(sources, answers, strict=True) if not contested.isdisjoint(own)]


def among(repo: Repo, memories: Sequence[Memory]) -> dict[tuple[str, str], str]:
    """Return the reason for each pair of these memories that contradict each other, by their ids."""
    sources = [Source(one.path, one.text, id=one.id, globs=one.apply_to, agents=one.agents) for one in memories]
    found = pairs.find(_at_odds(repo, sources))
    return {(earlier.source.id, later.source.id): reason for earlier, later, reason in found}


def of_memory(catalog: Catalog, id: str) -> list[Contradiction]:
    """Return what a memory contradicts, or nothing if there is no such memory."""
    item = catalog.get(id)
    if item is None or item.memory is None:
        return []
    return of_memories(catalog, [item.memory])[item.path]


def of_memories(catalog: Catalog, memories: Sequence[Memory]) -> dict[str, list[Contradiction]]:
    """Return, by path, what each of some memories contradicts. The catalog holds them already."""
    if len(memories) > _FEW:
        items = catalog.items(kind=_KINDS)
    else:
        near = catalog.recovering(lambda: {item for memory in memories for item in _near(catalog, memory)})
        items = sorted(near, key=lambda item: (item.path, item.line))
    paths = {memory.path for memory in memories}
    sources = sorted(_sources(catalog, items), key=lambda source: source.path in paths)
    found = defaultdict(list)
    for earlier, later, reason in pairs.find(sources, most=_MOST_NAMED):
        source = earlier.source
        other = Contradiction(id=_place(earlier), path=source.path, line=earlier.line, text=earlier.text, reason=reason)
        if later.source.path in paths:
            found[later.source.path].append(other)
    return found


def _near(catalog: Catalog, memory: Memory) -> list[Item]:
    """Return the memory itself, and the items that have its words or their rivals."""
    wanted = sorted(set(terms(" ".join([memory.text, *claims.rivals_of(memory.text)]))))[:_NEAREST]
    hits = catalog.index.search(both(one_of("words", wanted), where(kind=_KINDS)), _NEAREST)
    return [*catalog.items(path=memory.path), *(catalog.index.item(address) for _, address in hits)]


def _sources(catalog: Catalog, items: Iterable[Item]) -> list[Source]:
    """Return the served memories and instruction files among some items, the widest scope and the oldest first."""
    hidden = catalog.hidden()
    served = [item for item in items if item.id not in hidden and not (item.memory and item.memory.disputed)]
    served.sort(key=lambda item: (_SCOPES.index(item.scope), item.memory.created + "~" if item.memory else ""))
    sources = []
    for _, group in groupby(served, key=lambda item: (item.path, item.memory)):
        parts = [item for item in group if item.memory or item.kind == "rule"]
        if parts:
            first = parts[0]
            globs = tuple(glob.removeprefix("./") for glob in first.globs)
            id = first.id if first.memory else ""
            sources.append(Source(first.path, _joined(parts), first.line, id, globs, first.agents))
    return sources


def _joined(sections: list[Item]) -> str:
    """Return a file's sections as one text, with blank lines in the place of those that are missing."""
    parts = []
    line = sections[0].line
    for section in sections:
        parts += ["\n" * (section.line - line), section.text]
        line = section.line + section.text.count("\n")
    return "".join(parts)


def _place(statement: Statement) -> str:
    return statement.source.id or f"{statement.source.path}:{statement.line}"


def _quote(statement: Statement) -> str:
    return one_line(statement.text, _QUOTED)
