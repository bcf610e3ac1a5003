"""Merge conflicts between two moves of one memory."""

import re
from contextlib import suppress

from basecoat import files
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError
from basecoat.ladder import rules
from basecoat.library import blocks, frontmatter, memory, sources
from basecoat.repo import MEMORIES

_WITHOUT_MOVES = {"tier": None, "epoch": None}


def settled(catalog: Catalog) -> dict[str, str]:
    """Return the new text of each memory file whose only conflict is in `tier` or `epoch`, by path."""
    repo, texts = catalog.repo, {}
    folder = "memories/" if repo.is_org else f"{MEMORIES}/"
    for path, _, _ in catalog.problems(skipped=True):
        if path.startswith(folder) and sources.is_memory_file(path):
            with suppress(BasecoatError, OSError):
                text = winner(files.read_text(files.inside(repo.root, path)), repo.shared_scope)
                if text:
                    texts[path] = text
    return texts


def winner(text: str, scope: str) -> str | None:
    """Return the side with the later epoch, or else the higher tier. A demotion voids the uses before it."""
    sides = [re.sub(blocks.CONFLICT, side, text) for side in (r"\1", r"\2")]
    if text in sides or any(map(memory.has_conflict, sides)):
        return None
    if len({frontmatter.update(side, _WITHOUT_MOVES) for side in sides}) > 1:
        return None

    def rank(side: str) -> tuple[int, int]:
        read = memory.parse(side, "", scope, "")
        return read.epoch, rules.rung(read)

    return max(sides, key=rank)
