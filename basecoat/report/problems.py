"""What can mislead an agent, as `check` finds it: drift, conflicts, and files that are withheld."""

from pathlib import Path
from typing import TypedDict

from basecoat.catalog import Catalog
from basecoat.check.conflicts import known as conflicts
from basecoat.check.drift import documents
from basecoat.check.issues import Issue
from basecoat.model import Memory
from basecoat.report.commands import command

_NO_FILE = ".git"
"""The path of `check`'s note that it could not read all of the history."""


class Problem(TypedDict):
    """`kind` is drift or conflict. `place` is a memory's id, or a file and line."""

    kind: str
    place: str
    message: str
    command: str


def find(catalog: Catalog, *, private: bool) -> tuple[list[Problem], list[str]]:
    """Return the drift and the conflicts, and notes on what could not be looked at."""
    memories = {memory.path: memory for memory in catalog.memories()}
    found, notes = [], []
    for issue in [*documents.problems(catalog, list(memories.values())), *conflicts.problems(catalog)]:
        is_personal = Path(issue["path"]).is_absolute()
        if issue["path"] == _NO_FILE:
            notes.append(f"Drift may be missed: {issue['message']}.")
        elif private or not is_personal:
            found.append(_problem(issue, memories.get(issue["path"])))
    return found, notes


def _problem(issue: Issue, memory: Memory | None) -> Problem:
    if memory:
        place, action = memory.id, command("edit", memory.id)
    else:
        place, action = f"{issue['path']}:{issue['line']}", command("show", issue["path"])
    if issue["fixable"]:
        action = command("check", "--fix")
    return Problem(kind=issue["kind"], place=place, message=issue["message"], command=action)
