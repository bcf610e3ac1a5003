"""Hand-written rule files, for a host that does not load them by itself."""

import os
from collections.abc import Collection, Sequence

from basecoat.catalog import Catalog
from basecoat.delivery import copies
from basecoat.delivery.native import Native
from basecoat.delivery.packing import Piece
from basecoat.files import stamp
from basecoat.model import Item
from basecoat.search import tags


def lacking(catalog: Catalog, heads: Sequence[Item], native: Native, given: Collection[str]) -> list[Piece]:
    """Return what to send of these rule files: nothing that is switched off, loaded, or there as a copy."""
    wanted = [head for head in heads if native.wants(head)]
    unsent = [head for head in wanted if head.id not in given and not native.will_load(head)]
    new = [head for head in unsent if not native.has(head) or native.is_cut(head.path)]
    if not new:
        return []
    held = copies.Held(native.hand_written)
    for head in wanted:
        if head not in new and head.path not in native.loaded_files():
            held.add(_body(catalog, head))
    pieces = []
    for head in new:
        text = held.unseen(_body(catalog, head), is_copy=native.is_cut(head.path))
        if text:
            held.add(text)
            pieces.append(_named(head, text))
    return pieces


def piece(catalog: Catalog, head: Item) -> Piece:
    """Return a rule file as it is now, under its name."""
    body = _body(catalog, head)
    return _named(head, body) if body else Piece(head.id)


def _named(head: Item, body: str) -> Piece:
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
