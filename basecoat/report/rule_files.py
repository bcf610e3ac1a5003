"""The hand-written rules that load on every request, and what adopting them would save."""

from collections import Counter
from collections.abc import Callable
from typing import TypedDict

from basecoat.adopt.results import LEAST_TOKENS
from basecoat.catalog import Catalog
from basecoat.report import commands, costs

_TRIED = 10
"""Of how many of the largest files the move is planned."""


class RuleFile(TypedDict):
    """`spare` is the tokens that its move would take off an average request; 0 if that was not worked out."""

    path: str
    tokens: int
    spare: int
    command: str


class Rules(TypedDict):
    tokens: int
    files: list[RuleFile]


def weigh(catalog: Catalog, savings_of: Callable[[list[str]], dict[str, int]]) -> Rules:
    """Return the files, those that can save most first. `savings_of` plans their move."""
    sizes = Counter(costs.rule_files_always(catalog))
    large = [path for path, size in sizes.most_common(_TRIED) if size >= LEAST_TOKENS]
    savings = savings_of(large) if large else {}
    files = [
        RuleFile(path=path, tokens=size, spare=savings.get(path, 0), command=commands.adopt(path))
        for path, size in sizes.most_common()
    ]
    files.sort(key=lambda file: -file["spare"])
    return {"tokens": sizes.total(), "files": files}
