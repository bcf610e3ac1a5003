"""Matching paths to rules."""

from typing import TypedDict

from basecoat.jobs.checkout import Checkout
from basecoat.library import globs
from basecoat.model import Several, several
from basecoat.search import tags


class Applying(TypedDict):
    """An instruction file, and the glob that brings it in."""

    path: str
    glob: str


def match(ws: Checkout, paths: Several) -> dict[str, list[Applying]]:
    """Return, for each path, the instruction files that apply and the glob that brings each in, narrowest first."""
    rules = ws.catalog().items(kind="rule", mark=tags.HEAD)
    found = {}
    for path in several(paths):
        relative = ws.repo.relative(path)
        hits = [(glob, rule.path) for rule in rules if (glob := globs.match(rule.globs, relative))]
        hits.sort(key=lambda hit: (globs.breadth(hit[0]), hit[1]))
        found[path] = [Applying(path=file, glob=glob) for glob, file in hits]
    return found
