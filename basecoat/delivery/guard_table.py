"""The memories whose guards are in force, in a small file that a pre-tool hook reads instead of the index.

The table holds the stamps of the files and folders that it was made from, and is made again when one has changed.
"""

import marshal
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from basecoat import __version__, files, state
from basecoat.model import Guard, Memory, today
from basecoat.repo import CONFIG, MEMORIES, ORG_FOLDER, Repo
from basecoat.shell.command import program_name
from basecoat.shell.phrases import words_in

if TYPE_CHECKING:
    from basecoat.catalog import Catalog

EDITS = "<edits>"
"""The key of the guards on files and their text. A guard on a command has its program for a key."""
REQUIRED = "<required>"
"""A second key of the `require-command` guards."""
MAX_WATCHED = 300
"""Of more memory files than this, one that is rewritten in place is noticed when the index next is updated."""


class Table(NamedTuple):
    """`watched` has absolute paths. `memories` are packed, and `keys` give positions in that list."""

    version: str
    root: str
    watched: dict[str, int]
    keys: dict[str, list[int]]
    memories: list[bytes]

    def under(self, keys: Iterable[str]) -> list[Memory]:
        """Return the memories that have a guard under one of these keys."""
        positions = sorted({position for key in keys for position in self.keys.get(key, ())})
        found = (Memory.unpacked(marshal.loads(self.memories[position])) for position in positions)
        return [memory for memory in found if not memory.until or memory.until >= today()]


def in_force(catalog: "Catalog") -> list[Memory]:
    """Return the memories whose guards can fire. An agent can dispute a memory, so that lifts only its reminders."""
    hidden = catalog.hidden()
    found = []
    for memory in catalog.guarded():
        guards = tuple(guard for guard in memory.guards if guard.block or not memory.disputed)
        if guards and memory.id not in hidden and catalog.memory(memory.id).path == memory.path:
            found.append(memory._replace(guards=guards))
    return found


def read(repo: Repo) -> Table | None:
    """Return the saved table, or None if it is missing, damaged or out of date."""
    try:
        table = Table(*marshal.loads(files.unsealed(state.GUARD_TABLE.path(repo).read_bytes())))
    except (OSError, EOFError, ValueError, TypeError):
        return None
    if (table.version, table.root) != (__version__, str(repo.root)):
        return None
    return table if all(files.stamp(path) == known for path, known in table.watched.items()) else None


def rebuild(catalog: "Catalog") -> Table:
    """Bring the index up to date, and make and save the table."""
    repo = catalog.repo
    # Stamps are taken before anything is read, so that a change made meanwhile outdates the table.
    folders, memory_files = _memory_stamps(repo)
    watched = folders | _stamps(repo, [CONFIG, state.USER_SETTINGS.path(repo), state.HIDDEN.path(repo)])
    catalog.without_waiting(sweep=True)
    watched |= _stamps(repo, [state.FILE_INDEX.path(repo) / "meta.json"])
    followed = {memory.follows for memory in catalog.guarded() if memory.follows}
    watched |= _stamps(repo, map(os.path.expanduser, followed))
    memories = in_force(catalog)
    guarded = {str(repo.root / memory.path) for memory in memories}
    for path in sorted(memory_files, key=lambda path: path not in guarded)[:MAX_WATCHED]:
        watched[path] = memory_files[path]
    keys: dict[str, list[int]] = {}
    for position, memory in enumerate(memories):
        for key in {key for guard in memory.guards for key in _keys(guard)}:
            keys.setdefault(key, []).append(position)
    table = Table(__version__, str(repo.root), watched, keys, [marshal.dumps(memory.packed()) for memory in memories])
    with suppress(OSError):
        data = files.sealed(marshal.dumps(tuple(table)))
        files.write_atomic(state.GUARD_TABLE.prepare(repo), data, mode=0o600, durable=False)
    return table


def line_keys(line: str) -> set[str]:
    """Return the keys of the guards on commands that a line of shell could fire."""
    return set(map(program_name, words_in(line)))


def _keys(guard: Guard) -> list[str]:
    if guard.kind == "forbid-command":
        return [program_name(word) for word in words_in(guard.pattern)[:1]]
    by_kind = {"require-command": ["git", REQUIRED], "commit-format": ["git"], "title-format": ["gh", "glab"]}
    return by_kind.get(guard.kind, [EDITS])


def _memory_stamps(repo: Repo) -> tuple[dict[str, int], dict[str, int]]:
    """Return the stamps of the folders that hold memories, and of the files in them."""
    tops = [MEMORIES, f"{ORG_FOLDER}/memories", str(repo.personal), str(repo.everywhere)]
    if repo.is_org:
        tops.append("memories")
    folders = _stamps(repo, tops)
    memory_files: dict[str, int] = {}
    for top in tops:
        for folder, _, names in os.walk(repo.root / top):
            folders |= _stamps(repo, [folder])
            memory_files |= _stamps(repo, [os.path.join(folder, name) for name in names])
    if repo.org_cache:
        # The org's copy is only ever replaced whole.
        folders |= _stamps(repo, [state.ORG_TREE.under(repo.org_cache)])
    return folders, memory_files


def _stamps(repo: Repo, paths: Iterable[str | os.PathLike[str]]) -> dict[str, int]:
    full = (os.path.normpath(os.path.join(repo.root, path)) for path in paths)
    return {path: files.stamp(path) for path in full}
