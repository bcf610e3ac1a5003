"""What every job of a Workspace starts from."""

import os

from basecoat.catalog import Catalog
from basecoat.model import Progress
from basecoat.repo import Repo


class Base:
    def __init__(
        self, path: str | os.PathLike[str] = ".", *, max_age: float | None = 0, progress: Progress | None = None
    ) -> None:
        """Open the git working tree that holds `path`. Relative paths in later calls start from `path`.

        Files are checked for changes on every call, or at most once in `max_age` seconds. With None they are not swept
        at all, and only what is served is checked. `progress` hears about long work, such as a first index.
        """
        self.repo = Repo(path)
        self.progress = progress
        self._catalog = Catalog(self.repo, max_age, progress)

    def catalog(self) -> Catalog:
        """The indexed files, as fresh as `max_age` promises. Each call may sweep, so call it once a job."""
        self._catalog.refresh()
        return self._catalog
