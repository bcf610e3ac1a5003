"""Pointers to the repository's agents and skills."""

import os
from collections.abc import Iterable, Sequence

from tantivy import Occur, Query

from basecoat.catalog import Catalog
from basecoat.delivery.packing import Piece
from basecoat.delivery.wording import bullet
from basecoat.model import Item, one_line
from basecoat.search import tags
from basecoat.search.index import SCHEMA, Index, both, guarded, where
from basecoat.search.text import terms

ROSTER = "agents/"
"""The key of the list of agents."""

_MAX_PROMPT = 2_000
_CANDIDATES = 12
_FEW = 3
_MAX_LISTED = 20


def triggered(index: Index, prompt: str) -> list[Item]:
    """Return the agents and skills with a trigger in a prompt, the best first."""
    words = terms(prompt[:_MAX_PROMPT])
    rated = [(_strength(index, head, words), head) for head in _mentioning(index, set(words), _CANDIDATES)]
    rated.sort(key=lambda pair: -pair[0])
    return [head for strength, head in rated if strength]


def pointer(catalog: Catalog, head: Item) -> Piece:
    """Return where a specialist is. No host shows a model the invariants in its header, so they come along."""
    name = head.agents[0] if head.agents else os.path.basename(os.path.dirname(head.path))
    lines = [f"The {head.kind} `{name}` may fit ({head.path}): {one_line(head.summary, 160)}"]
    lines += [f"Its invariant: {item.summary}" for item in catalog.items(path=head.path, mark=tags.INVARIANT)]
    return Piece(head.id, "pointer", bullet("\n".join(lines)))


def roster(heads: Sequence[Item]) -> Piece:
    """Return a line that lists these agents."""
    folders = ", ".join(dict.fromkeys(f"{os.path.dirname(head.path)}/" for head in heads))
    names = ", ".join(one_line(head.agents[0], 40) for head in heads)
    if len(heads) > _MAX_LISTED:
        names = f"{len(heads)}, too many to list"
    return Piece(ROSTER, "pointer", f"- Agents in {folders}: {names}")


def _strength(index: Index, head: Item, words: Sequence[str]) -> int:
    """Return how many words of its triggers were said. One word will do only if few other specialists have it."""
    said = f" {' '.join(words)} "
    found = {word for phrase in map(terms, head.triggers) if f" {' '.join(phrase)} " in said for word in phrase}
    if len(found) == 1 and len(_mentioning(index, found, _FEW + 1)) > _FEW:
        return 0
    return len(found)


def _mentioning(index: Index, words: Iterable[str], limit: int) -> list[Item]:
    any_word = Query.boolean_query([(Occur.Should, Query.term_query(SCHEMA, "words", word)) for word in words])
    with guarded():
        hits = index.search(both(any_word, where(kind=["agent", "skill"], mark=tags.HEAD)), limit)
        return [index.item(address) for _, address in hits]
