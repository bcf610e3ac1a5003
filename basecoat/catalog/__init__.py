"""The files of one working tree as an index that keeps itself fresh.

It always answers. A damaged index is rebuilt; if the private state cannot be written, a stand-in in a temporary folder
is brought up to date instead; failing that, one in memory.
"""

import marshal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from tantivy import Query

from basecoat import __version__, files
from basecoat.errors import BusyError, NotFoundError
from basecoat.library import globs, sources
from basecoat.library.sweep import Snapshot, Sweep, stamp
from basecoat.model import Item, Memory, Problem, Progress
from basecoat.repo import Repo
from basecoat.search.index import VERSION, DamagedError, Index, guarded, shadow

T = TypeVar("T")
_SNAPSHOT = "snapshot"


class Catalog:
    index: Index

    def __init__(self, repo: Repo, max_age: float | None = 0, progress: Progress | None = None) -> None:
        self.repo, self.max_age, self.progress = repo, max_age, progress
        # Each worktree's own git folder goes when the worktree does, and takes this index with it.
        self.folder: Path | None = repo.git_dir / "basecoat" / f"files-{VERSION}"
        self.generation = 0
        self.degraded: list[str] = []
        self._snapshot = Snapshot([], {}, set(), {})
        self._seen = 0
        self._written = False
        self._checked: float | None = None
        self._derived: dict[str, object] = {}

    def refresh(self) -> None:
        now = time.monotonic()
        if self._checked is not None and (self.max_age is None or now - self._checked < self.max_age):
            return
        if self._checked is not None:
            self.repo.reload()
        if self.max_age is None and self.folder and not self._written:
            self._use(Index.read(self.folder))
        else:
            self._update()
        self._checked = now

    def without_waiting(self, *, sweep: bool) -> "Catalog":
        """For hooks. `sweep` looks at the files if nobody else is; failing an index then, one is built in memory."""
        if sweep:
            with suppress(OSError, BusyError):
                self._bring_up_to_date(rebuild=False, wait=0)
                self._checked = time.monotonic()
        try:
            self.refresh()
            if not self.index.searcher.num_docs and self.folder and not (self.folder / _SNAPSHOT).exists():
                raise DamagedError("the first index has not been finished")
        except (DamagedError, OSError):
            if not sweep:
                raise
            self.folder = None
            self.rebuild()
            self.refresh()
        return self

    def invalidate(self) -> None:
        """Make the next refresh look at the files, whatever `max_age` is."""
        self._checked, self._written = None, True

    def rebuild(self) -> None:
        self._update(rebuild=True)

    def recovering(self, work: Callable[[], T]) -> T:
        """Run `work`. If it finds the index damaged, rebuild that and run it again."""
        try:
            return work()
        except DamagedError:
            if self.max_age is None:
                raise
            self.rebuild()
            return work()

    def _update(self, rebuild: bool = False) -> None:
        try:
            self._bring_up_to_date(rebuild)
        except (OSError, BusyError) as error:
            self.degraded = [f"index: using a temporary copy, as the private state cannot be written ({error})"]
            try:
                self.folder, self._seen = self.folder and shadow(self.folder), 0
                self._bring_up_to_date(rebuild)
            except OSError:
                self.folder = None
                self._bring_up_to_date(rebuild=True)

    def _bring_up_to_date(self, rebuild: bool, wait: float = 30) -> None:
        sweep = Sweep(self.repo)
        if self.folder is None:
            return self._apply(sweep, rebuild)
        with suppress(DamagedError):
            if not rebuild and self._open(self.folder) and not sweep.changed(self._snapshot):
                return None
        if self.folder.is_relative_to(self.repo.git_dir):
            self.repo.private()
            self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        with files.lock(self.folder.with_suffix(".lock"), wait):
            with suppress(DamagedError):
                if not rebuild and self._open(self.folder):
                    return self._apply(sweep, rebuild=False)
            return self._apply(sweep, rebuild=True)

    def _open(self, folder: Path) -> bool:
        """Load the snapshot, then the index, so that the index is never the older of the two."""
        seen = stamp(str(folder / _SNAPSHOT))
        if seen and seen == self._seen:
            return True
        try:
            version, *fields = marshal.loads(files.unsealed((folder / _SNAPSHOT).read_bytes()))
            snapshot = Snapshot(*fields)
        except (FileNotFoundError, EOFError, ValueError, TypeError):
            return False
        if version != __version__:
            return False
        self._use(Index(folder))
        self._snapshot, self._seen = snapshot, seen
        return True

    def _apply(self, sweep: Sweep, rebuild: bool) -> None:
        old = Snapshot([], {}, set(), {}) if rebuild else self._snapshot
        if not (changed := sweep.changed(old)):
            return
        new, fresh, outdated = sweep.advance(old, changed)
        outdated = [f"path:{path}" for path in outdated if not path.endswith("/")]
        self._seen = 0
        if rebuild or fresh or outdated:
            # With no snapshot on disk, a process killed from here on leaves an index that the next one rebuilds.
            if self.folder:
                (self.folder / _SNAPSHOT).unlink(missing_ok=True)
            index = Index(self.folder, create=True) if rebuild else self.index
            index.write(self._read(sweep, fresh, new), outdated)
            _note_overridden(index)
            self._use(index)
        self._snapshot = new
        if self.folder:
            (self.folder / _SNAPSHOT).unlink(missing_ok=True)
            data = files.sealed(marshal.dumps((__version__, *new)))
            files.write_atomic(self.folder / _SNAPSHOT, data, durable=False)
            self._seen = stamp(str(self.folder / _SNAPSHOT))

    def _read(self, sweep: Sweep, paths: list[str], snapshot: Snapshot) -> Iterator[Item]:
        from basecoat.library import readers

        for done, path in enumerate(sorted(paths), 1):
            yield from readers.read(sweep, path, snapshot.stamps.get(path, 0))
            if self.progress:
                self.progress(done, len(paths))

    def _use(self, index: Index) -> None:
        self.index = index
        self.generation += 1
        self._derived = {}

    def derived(self, name: str, compute: Callable[[], T]) -> T:
        """A value that is computed once for each state of the index."""
        if name not in self._derived:
            value = self.recovering(compute)
            self._derived[name] = value
        return self._derived[name]  # type: ignore[return-value]

    def items(self, *tags: str | Sequence[str]) -> list[Item]:
        return self.recovering(lambda: self.index.items(*tags))

    def get(self, id: str) -> Item | None:
        """Of files that share an id, the nearest wins: the working tree's, then this project's, then all projects'."""
        found = self.items([f"id:{id}", f"id:{id.lower()}"]) if id else []
        if not found and self.repo.is_org:
            found = self.items(f"id:org/{id.lower()}")
        return min(found, key=self._distance) if found else None

    def _distance(self, item: Item) -> tuple[bool, bool]:
        is_far = Path(item.path).is_absolute()
        return is_far, is_far and Path(item.path).is_relative_to(self.repo.everywhere)

    def memory(self, id: str) -> Memory:
        item = self.get(id)
        if item and item.memory:
            return item.memory
        if item:
            raise NotFoundError(f"{id} is hand-written text, not a memory file; edit {item.path}")
        if id and (withheld := self.items(f"withheld:{id.lower()}")):
            raise NotFoundError(f"{withheld[0].path}: {withheld[0].summary}")
        others = [other.id for other in self.items(f"subject:{id.lower().rpartition('/')[2]}")]
        hint = f"did you mean {others[0]}?" if others else "`basecoat list` shows the memories"
        raise NotFoundError(f"nothing has the id {id!r}; {hint}")

    def memories(self, *tags: str | Sequence[str]) -> list[Memory]:
        return [item.memory for item in self.items("kind:memory", *tags) if item.memory]

    def hidden(self) -> frozenset[str]:
        """Ids never to serve: superseded ones, and org memories that the project overrides or this user has hidden."""
        hidden = self.derived("hidden", lambda: _overridden(self.index))
        with suppress(OSError):
            if not self.repo.is_org and self.index.searcher.doc_freq("tags", "scope:org"):
                return hidden.union((self.repo.home / "hidden").read_text("utf-8", errors="replace").split())
        return hidden

    def scopes_for(self, path: str) -> dict[str, str]:
        """The `glob:` tags that bring in a repository-relative path, each with the glob that does it."""
        scopes = self.derived("scopes", lambda: self.index.values("glob"))
        return {f"glob:{scope}": glob for scope in scopes if (glob := globs.match(scope.split("\n"), path))}

    def text(self, path: str) -> str:
        """The whole body of a file, as it is served."""
        parts = [item for item in self.items(f"path:{path}") if not {"row", "invariant"} & set(item.tags)]
        return "".join(item.text for item in parts).strip()

    def current(self, item: Item) -> Item | None:
        """The item as its file has it now, for callers that did not sweep."""
        now = stamp(str(self.repo.root / item.path))
        # Files of the org's copy have no stamp: they are only ever replaced, and indexed, by a sync.
        if not item.path or now == item.stamp or (now and not item.stamp):
            return item
        return next((fresh for fresh in self.reread(item.path) if fresh.id == item.id), None)

    def reread(self, path: str) -> list[Item]:
        """A file's items straight from disk."""
        from basecoat.library import readers

        return readers.read(Sweep(self.repo), path, stamp(str(self.repo.root / path)))

    def problems(self, *tags: str) -> list[Problem]:
        """What is wrong in the files. The tag `skipped` selects what is not served."""
        found = self.derived(f"problems {tags}", lambda: self.index.items("kind:problem", *tags))
        return [(item.path, item.title, item.summary) for item in found]

    def unread_folders(self) -> list[tuple[str, str]]:
        """(path, reason) for each folder of rules, agents, memories or docs that could not be listed."""
        sweep = Sweep(self.repo)
        folders = (path for path in self._snapshot.stamps if path.endswith("/") and sources.is_source_folder(path))
        return [(path.rstrip("/"), reason) for path in sorted(folders) if (reason := sweep.obstacle(path))]

    def paths(self) -> list[str]:
        sweep = Sweep(self.repo)
        return sorted(path for path in self._snapshot.stamps | self._snapshot.copied if sweep.locate(path))


def _overridden(index: Index) -> frozenset[str]:
    return frozenset(id for item in index.items("kind:overridden") for id in item.summary.split("\n"))


def _note_overridden(index: Index) -> None:
    """Work out which memories others replace, and keep that in the index, because a hook has no time to."""

    def live(prefix: str) -> set[str]:
        with guarded():
            return {
                tag[len(prefix) :] for tag, _ in index.searcher.terms_with_prefix("tags", prefix, Query.all_query())
            }

    ids = live("supersedes:")
    if shared := live("id:org/"):
        ids |= {f"org/{subject}" for subject in shared & live("id:")}
    if ids != _overridden(index):
        note = Item("", "overridden", "", "", "", summary="\n".join(sorted(ids)))
        index.write([note] if ids else [], ["kind:overridden"])
