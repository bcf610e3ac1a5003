"""What every job starts from."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from basecoat.catalog import Catalog
from basecoat.model import Progress
from basecoat.repo import Repo

T = TypeVar("T")


class Checkout:
    """One working tree, its catalog, and whatever its jobs keep between calls."""

    def __init__(
        self, path: str | os.PathLike[str] = ".", *, max_age: float | None = 0, progress: Progress | None = None
    ) -> None:
        """Open the git working tree that holds `path`. Relative paths in later calls start from `path`.

        Files are checked for changes on every call, or at most once in `max_age` seconds. With None they are not swept
        at all, and only what is served is checked. `progress` hears about long work, such as a first index.
        """
        self.repo = Repo(path)
        self.progress = progress
        self.files = Catalog(self.repo, max_age, progress)
        """The catalog as it was last refreshed. `catalog()` refreshes it first."""
        self._kept: dict[object, Any] = {}

    def catalog(self) -> Catalog:
        """Return the indexed files, as fresh as `max_age` promises. Each call may sweep, so call it once a job."""
        self.files.refresh()
        return self.files

    @contextmanager
    def one_sweep(self) -> Iterator[Catalog]:
        """Yield the catalog, which until the block ends looks at the files again only after we have written one."""
        catalog = self.catalog()
        before, catalog.max_age = catalog.max_age, float("inf")
        try:
            yield catalog
        finally:
            catalog.max_age = before

    def kept(self, make: Callable[[Repo], T]) -> T:
        """Return the one object that `make` builds for this working tree, such as a loaded model."""
        if make not in self._kept:
            self._kept[make] = make(self.repo)
        made: T = self._kept[make]
        return made
