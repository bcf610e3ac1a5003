"""Keeps the index of one working tree's files up to date.

It always answers. A damaged index is rebuilt; if the private state cannot be written, a stand-in in a temporary folder
is brought up to date instead; failing that, one in memory.
"""

import marshal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from basecoat import __version__, files, state
from basecoat.catalog import cue_index, overrides
from basecoat.errors import BusyError
from basecoat.files import stamp
from basecoat.library.sweep import Snapshot, Sweep, empty_snapshot
from basecoat.model import Item, Progress
from basecoat.repo import Repo
from basecoat.search.index import DamagedError, Index

T = TypeVar("T")
_SNAPSHOT = "snapshot"


class FreshIndex:
    """An index that follows its files.

    They are checked for changes at most once in `max_age` seconds; with None, only after we have written one.
    """

    index: Index

    def __init__(self, repo: Repo, max_age: float | None = 0, progress: Progress | None = None) -> None:
        self.repo, self.max_age, self.progress = repo, max_age, progress
        self.folder: Path | None = state.FILE_INDEX.path(repo)
        self.generation = 0
        self.degraded: list[str] = []
        self._snapshot = empty_snapshot()
        self._seen = 0
        self._writes = repo.writes
        self._checked: float | None = None
        self._derived: dict[str, object] = {}

    def refresh(self) -> None:
        """Look at the files, if we may have changed some or the last look is older than `max_age`."""
        if self.repo.is_writing or self.repo.writes != self._writes:
            self.sweep()
        elif self.max_age is None:
            self._open_as_it_is()
        elif self._checked is None or time.monotonic() - self._checked >= self.max_age:
            self.sweep()

    def sweep(self) -> None:
        """Look at the files now, whatever `max_age` is."""
        now, writes = time.monotonic(), self.repo.writes
        if self._checked is not None:
            self.repo.reload()
        self._update()
        self._checked, self._writes = now, writes

    def _open_as_it_is(self) -> None:
        if self._checked is not None:
            return
        if self.folder:
            self._use(Index.read(self.folder))
        else:
            self._update()
        self._checked = time.monotonic()

    def without_waiting(self, *, sweep: bool) -> Self:
        """Open the index for a hook, which waits for no lock.

        With `sweep`, look at the files unless another process is doing so, and replace a damaged index in memory.
        """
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
        """Bring the index up to date: in its own folder, or else in a temporary one, or else in memory."""
        try:
            self._bring_up_to_date(rebuild)
        except (OSError, BusyError) as error:
            from basecoat.search import shadow

            self.degraded = [f"index: using a temporary copy, as the private state cannot be written ({error})"]
            try:
                self.folder = self.folder and shadow.of(self.folder)
                self._seen = 0
                self._bring_up_to_date(rebuild)
            except OSError:
                self.folder = None
                self._bring_up_to_date(rebuild=True)

    def _bring_up_to_date(self, rebuild: bool, wait: float = 30) -> None:
        """Index what has changed. The lock is taken only if something has."""
        sweep = Sweep(self.repo)
        if self.folder is None:
            self._apply(sweep, rebuild)
            return
        compared, changed = None, None
        with suppress(DamagedError):
            if not rebuild and self._open(self.folder):
                compared, changed = self._snapshot, sweep.changed(self._snapshot)
                if not changed:
                    return
        if self.folder.is_relative_to(self.repo.git_dir):
            state.FILE_INDEX.prepare(self.repo)
        with files.lock(self.folder.with_suffix(".lock"), wait):
            with suppress(DamagedError):
                if not rebuild and self._open(self.folder):
                    # Another process may have stored a newer snapshot before we got the lock.
                    self._apply(sweep, rebuild=False, changed=changed if self._snapshot is compared else None)
                    return
            self._apply(sweep, rebuild=True)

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

    def _apply(self, sweep: Sweep, rebuild: bool, changed: list[str] | None = None) -> None:
        old = empty_snapshot() if rebuild else self._snapshot
        changed = changed or sweep.changed(old)
        if not changed:
            return
        new, fresh, outdated = sweep.advance(old, changed)
        outdated = [path for path in outdated if not path.endswith("/")]
        self._seen = 0
        if rebuild or fresh or outdated:
            # With no snapshot on disk, a process killed from here on leaves an index that the next one rebuilds.
            if self.folder:
                (self.folder / _SNAPSHOT).unlink(missing_ok=True)
            index = Index(self.folder, create=True) if rebuild else self.index
            index.write(self._read(sweep, fresh, new), path=outdated)
            overrides.note(index)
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
            yield from map(cue_index.tagged, readers.read(sweep, path, snapshot.stamps.get(path, 0)))
            if self.progress:
                self.progress(done, len(paths))

    def _use(self, index: Index) -> None:
        self.index = index
        self.generation += 1
        self._derived = {}

    def derived(self, name: str, compute: Callable[[], T]) -> T:
        """Return a value that is computed once for each state of the index."""
        if name not in self._derived:
            value = self.recovering(compute)
            self._derived[name] = value
        return self._derived[name]  # type: ignore[return-value]
