"""What the files of one working tree hold: memories, rules, agents, skills and docs, and what is wrong in them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Unpack

from tantivy import Query

from basecoat import state
from basecoat.catalog import overrides
from basecoat.catalog.freshness import FreshIndex
from basecoat.errors import NotFoundError
from basecoat.files import MISSING, stamp
from basecoat.library import following, globs, sources
from basecoat.library.sweep import ROOT, Sweep, empty_snapshot
from basecoat.model import Item, Memory, Problem, today
from basecoat.search.index import both, where
from basecoat.search.tags import FOLLOWER, GUARDED, HEAD, INVARIANT, ROW, SKIPPED, TEMPORARY, Where


class Catalog(FreshIndex):
    """Answers questions about the indexed files."""

    def items(self, *queries: Query, **where: Unpack[Where]) -> list[Item]:
        """Return the items that meet all the conditions, in file order."""
        return self.recovering(lambda: self.index.items(*queries, **where))

    def get(self, id: str) -> Item | None:
        """Return the item with this id, or None.

        Of files that share an id, the nearest wins: the working tree's, then this project's, then all projects'.
        """
        found = self.items(id={id, id.lower()}) if id else []
        if not found and self.repo.is_org:
            found = self.items(id=f"org/{id.lower()}")
        return min(found, key=self._distance) if found else None

    def _distance(self, item: Item) -> tuple[bool, bool]:
        is_far = os.path.isabs(item.path)
        return is_far, is_far and Path(item.path).is_relative_to(self.repo.everywhere)

    def memory(self, id: str) -> Memory:
        """Return the memory with this id, or raise a NotFoundError that says why there is none."""
        item = self.get(id)
        if item and item.memory:
            return item.memory
        if item:
            raise NotFoundError(f"{id} is hand-written text, not a memory file; edit {item.path}")
        withheld = self.items(withheld=id.lower()) if id else []
        if withheld:
            raise NotFoundError(f"{withheld[0].path}: {withheld[0].summary}")
        others = [other.id for other in self.items(subject=id.lower().rpartition("/")[2])]
        hint = f"did you mean {others[0]}?" if others else "`basecoat list` shows the memories"
        raise NotFoundError(f"nothing has the id {id!r}; {hint}")

    def memories(self, *queries: Query, **where: Unpack[Where]) -> list[Memory]:
        is_narrowed = queries or any(value is not None for value in where.values())
        where["kind"] = "memory"
        found = self.items(*queries, **where) if is_narrowed else self.memory_items()
        return [item.memory for item in found if item.memory]

    def memory_items(self) -> Sequence[Item]:
        """Return the item of every memory, in file order. They are read once for each state of the index."""
        return self.derived("memories", lambda: self.index.items(kind="memory"))

    def guarded(self) -> list[Memory]:
        """Return the memories that have guards, in force or not."""
        return self.memories(mark=GUARDED)

    def hidden(self) -> frozenset[str]:
        """Return the ids never to serve: those that are replaced, have expired, or differ from the file they follow."""
        outdated = [*self.expired(), *self.behind()]
        return self.replaced().union(memory.id for memory in outdated) if outdated else self.replaced()

    def behind(self) -> list[Memory]:
        """Return the memories that follow a file in which their text has since been edited or deleted."""
        followers = self.derived("followers", lambda: self.memories(mark=FOLLOWER, scope=["project", "personal"]))
        return following.behind(self.repo.root, followers)

    def expired(self) -> list[Memory]:
        """Return the memories whose `until` date has passed. Nothing that is compiled may depend on this."""
        temporary = self.derived("temporary", lambda: self.memories(mark=TEMPORARY))
        date = today()
        return [memory for memory in temporary if memory.until < date]

    def replaced(self) -> frozenset[str]:
        """Return the ids of superseded memories, and of org memories that the project or this user has set aside."""
        hidden = self.derived("hidden", lambda: overrides.read(self.index))
        with suppress(OSError):
            if not self.repo.is_org and self.index.frequency(scope="org"):
                return hidden.union(state.HIDDEN.path(self.repo).read_text("utf-8", errors="replace").split())
        return hidden

    def scopes_for(self, path: str) -> dict[str, str]:
        """Return the values of `glob` that bring in a repository-relative path, each with the one glob that does it."""
        scopes = self.derived("scopes", lambda: self.index.values("glob"))
        return {scope: glob for scope in scopes if (glob := globs.match(scope.split("\n"), path))}

    def text(self, path: str) -> str:
        """Return the whole body of a file, as it is served."""
        return _body(self.items(path=path))

    def rule_files(self) -> list[tuple[Item, str]]:
        """Return the first section and the whole body of each instruction file."""
        items = self.derived("rules", lambda: self.index.items(kind="rule"))
        files = [list(sections) for _, sections in groupby(items, key=lambda item: item.path)]
        return [(item, _body(sections)) for sections in files for item in sections if HEAD in item.tags]

    def current(self, item: Item) -> Item | None:
        """Return the item as its file has it now, for callers that did not sweep."""
        now = stamp(os.path.join(self.repo.root, item.path))
        # Files of the org's copy have no stamp: they are only ever replaced, and indexed, by a sync.
        if not item.path or now == item.stamp or (now and not item.stamp):
            return item
        return next((fresh for fresh in self.reread(item.path) if fresh.id == item.id), None)

    def reread(self, path: str) -> list[Item]:
        """Return a file's items straight from disk."""
        from basecoat.library import readers

        return readers.read(Sweep(self.repo), path, stamp(str(self.repo.root / path)))

    def problems(self, *, skipped: bool = False) -> list[Problem]:
        """Return what is wrong in the files. With `skipped`, only what keeps something from being served."""
        mark = SKIPPED if skipped else None
        found = self.derived(f"problems {mark}", lambda: self.index.items(kind="problem", mark=mark))
        return [(item.path, item.title, item.summary) for item in found]

    def unread_folders(self) -> list[tuple[str, str]]:
        """Return each folder of source files that could not be listed, with the reason."""
        sweep = Sweep(self.repo)
        folders = (path for path in self._snapshot.stamps if path.endswith("/") and sources.is_source_folder(path))
        return [(path.rstrip("/"), reason) for path in sorted(folders) if (reason := sweep.obstacle(path))]

    def paths(self) -> list[str]:
        """Return the paths of the indexed files."""
        return list(self.forms())

    def forms(self) -> Mapping[str, sources.Form]:
        """Return the form of each source file, in order of path."""

        def find() -> dict[str, sources.Form]:
            locate, paths = Sweep(self.repo).locate, sorted(self._snapshot.stamps | self._snapshot.copied)
            return {path: place[0] for path in paths if (place := locate(path))}

        return self.derived("forms", find)

    def stamps(self, paths: Iterable[str]) -> dict[str, int]:
        """Return the stamp that the last sweep found for each path. One that is not positive vouches for nothing."""
        return {path: self._snapshot.stamps.get(path, MISSING) for path in paths}

    def is_faithful(self) -> bool:
        """Return whether the index holds the files that a fresh walk finds, each as of its present stamp."""
        walked, paths, _ = Sweep(self.repo).advance(empty_snapshot(), [ROOT])
        others = self.items(both(Query.all_query(), without=where(kind="memory")))
        indexed = {(item.path, item.stamp) for item in (*self.memory_items(), *others) if item.path}
        found = {(path, walked.stamps.get(path, 0)) for path in paths}
        # An empty file, or a link to one that is read under its own name, has no items.
        return indexed <= found and not any(self.reread(path) for path, _ in found - indexed)


def _body(sections: list[Item]) -> str:
    return "".join(item.text for item in sections if ROW not in item.tags and INVARIANT not in item.tags).strip()
