"""Hand-written rule files, for a host that does not load them by itself."""

import os
from collections.abc import Collection, Sequence

from basecoat.catalog import Catalog
from basecoat.delivery.native import Native
from basecoat.delivery.packing import Piece
from basecoat.library.sweep import stamp
from basecoat.model import Item
from basecoat.search import tags


def lacking(catalog: Catalog, heads: Sequence[Item], native: Native, given: Collection[str]) -> list[Item]:
    """Return the rule files to send. Teams copy a rule to where each of their hosts looks, and one copy is enough."""
    new = [head for head in heads if head.id not in given and not native.loads(head.path)]
    starts = {head.text.strip() for head in new}
    seen = {_body(catalog, head) for head in heads if head not in new and head.text.strip() in starts}
    chosen = []
    for head in new:
        body = _body(catalog, head)
        if body and body not in seen:
            seen.add(body)
            chosen.append(head)
    return chosen


def piece(catalog: Catalog, head: Item) -> Piece:
    """Return a rule file as it is now, under its name."""
    body = _body(catalog, head)
    if not body:
        return Piece(head.id)
    name = head.id if os.path.isabs(head.path) else head.path
    if head.tier == "L1" and tags.ALWAYS not in head.tags:
        name += f" (for {', '.join(head.globs)})"
    return Piece(head.id, head.tier, f"### {name}\n{body}\n", head.tier)


def _body(catalog: Catalog, head: Item) -> str:
    """Return a file's text, or "" if it holds only headings and imports."""
    if stamp(str(catalog.repo.root / head.path)) == head.stamp:
        body = catalog.text(head.path)
    else:
        sections = catalog.reread(head.path)
        body = "".join(item.text for item in sections if item.kind == "rule" and item.globs == head.globs).strip()
    says_something = any(line.strip() and line[0] not in "#@" for line in body.split("\n"))
    return body if says_something else ""
