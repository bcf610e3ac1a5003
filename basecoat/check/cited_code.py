"""Memories whose cited code has moved or gone, and following it."""

from collections.abc import Iterator
from contextlib import suppress

from basecoat.catalog import Catalog
from basecoat.check.issues import Issue, issue
from basecoat.check.reach import listed
from basecoat.errors import BasecoatError
from basecoat.library import citations, store
from basecoat.library.citations import place_of
from basecoat.model import Memory


def problems(catalog: Catalog, memories: list[Memory], sound: dict[str, str]) -> list[Issue]:
    """Return the stale memories, then those whose code has moved. Only a `sound` file can be repaired."""
    stale, moved = [], []
    for memory, places in _displaced(catalog, memories):
        if gone := [place_of(old) for old, now in places.items() if now is None]:
            message = (
                f"is stale: {listed(gone)} changed or went; if it still holds, cite the code again with "
                f"`basecoat edit {memory.id} --cite PATH:LINES`, or else `basecoat forget {memory.id}`"
            )
            stale.append(issue("citation", memory.path, message))
        if moves := [f"{place_of(old)} is now {place_of(now)}" for old, now in places.items() if now]:
            message = f"cites code that moved: {listed(moves)}; `basecoat check --fix` follows it"
            moved.append(issue("citation", memory.path, message, fixable=memory.path in sound))
    return stale + moved


def fix(catalog: Catalog, sound: dict[str, str]) -> list[str]:
    """Point citations at where their code has moved, and return the files changed."""
    fixed = []
    for memory, places in _displaced(catalog, catalog.memories()):
        if memory.path in sound and any(places.values()):
            with suppress(BasecoatError, PermissionError):  # What could not be repaired is reported afterwards.
                store.update(catalog.repo, memory, {"citations": [places.get(old) or old for old in memory.citations]})
                fixed.append(memory.path)
    return fixed


def _displaced(catalog: Catalog, memories: list[Memory]) -> Iterator[tuple[Memory, dict[str, str | None]]]:
    """Yield each memory whose cited code has left its place, with where that is now, or None if it is gone."""
    checker, hidden = citations.Checker(catalog.repo), catalog.hidden()
    for memory in memories:
        if memory.citations and memory.id not in hidden and citations.is_about_this_tree(catalog.repo, memory):
            located = {old: checker.locate(old) for old in memory.citations}
            places = {old: now for old, now in located.items() if now != old}
            if places:
                yield memory, places
