"""Search by meaning for one clone: whether it is on, its model, and the vectors of its files and sessions."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from basecoat import files, settings, state
from basecoat.errors import BusyError
from basecoat.files import stamp
from basecoat.model import Progress
from basecoat.repo import Repo
from basecoat.search.index import Index
from basecoat.search.keywords import Keywords

if TYPE_CHECKING:
    from basecoat.search.embedding import Model
    from basecoat.search.vectors import Vectors

_EMBEDDED_IN_A_LOOKUP = 24


class Indexed(TypedDict):
    """How many items can be searched, and with `semantic` on, how many texts this run `embedded`."""

    files: int
    sessions: int
    semantic: bool
    model: str | None
    embedded: int


_VECTORS = {"files": state.FILE_VECTORS, "sessions": state.TURN_VECTORS}


class Semantic:
    """A clone's switch, model and vectors. The model's libraries are imported only once it is used."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._switch = str(state.SEMANTIC.path(repo))
        self._model: tuple[int, Model] | None = None
        self._vectors: dict[str, tuple[tuple[int, int], Vectors]] = {}

    @property
    def is_on(self) -> bool:
        return os.path.exists(self._switch)

    @property
    def is_loaded(self) -> bool:
        return bool(self._model and self._model[1].is_loaded)

    def turn_on(self, name: str | None) -> None:
        """Make sure of a working model, downloading it if need be. A `name` becomes the user's setting."""
        from basecoat.search import embedding

        if name and (self.repo.cwd / os.path.expanduser(name)).is_dir():
            name = os.path.realpath(self.repo.cwd / os.path.expanduser(name))
        chosen = name or self.repo.settings["semantic.model"]
        folder = embedding.place(chosen, self.repo.home)
        try:
            embedding.Model(folder).embed("test")
        except embedding.ModelError:
            if embedding.is_folder(chosen):
                raise
            with state.SEMANTIC.locked(self.repo, wait=600):
                embedding.fetch(chosen, self.repo.home)
            embedding.Model(folder).embed("test")
        if chosen != self.repo.settings["semantic.model"]:
            settings.change(state.USER_SETTINGS.path(self.repo), "semantic.model", chosen)
            self.repo.reload()
        state.SEMANTIC.touch(self.repo)

    def turn_off(self) -> None:
        Path(self._switch).unlink(missing_ok=True)
        for name in ("files", "sessions"):
            self._path(name).unlink(missing_ok=True)
            self._path(name).with_suffix(".done").unlink(missing_ok=True)

    def model(self) -> "Model":
        """Return the model of the settings. Raises ModelError if it is missing."""
        from basecoat.search import embedding

        model = embedding.Model(embedding.place(self.repo.settings["semantic.model"], self.repo.home))
        version = stamp(str(model.weights))
        if not self._model or self._model[0] != version or self._model[1].folder != model.folder:
            self._model = version, model
        return self._model[1]

    def is_behind(self, name: str, index: Index) -> bool:
        """Return whether the index of "files" or "sessions" has changed since its vectors were complete."""
        with suppress(OSError):
            return self._path(name).with_suffix(".done").read_text("utf-8") != self._state(name, index)
        return True

    def update(
        self, name: str, index: Index, *, most: int | None = None, wait: float = 0, progress: Progress | None = None
    ) -> int:
        """Bring the vectors up to date, and say how many were added. BusyError means another process is at it."""
        if not self.is_behind(name, index):
            return 0
        model, path = self.model(), self._path(name)
        model.load()
        from basecoat.search import vectors

        files.private_folder(path.parent)
        with _VECTORS[name].locked(self.repo, wait):
            added, left = vectors.update(path, model, index, most=most, progress=progress)
            if not left:
                files.write_atomic(path.with_suffix(".done"), self._state(name, index), durable=False)
        return added

    def prune(self, index: Index) -> None:
        """Drop the vectors of files that have gone. If that cannot be done now, drop them all."""
        if (path := self._path("files")).exists():
            try:
                from basecoat.search import vectors

                with state.FILE_VECTORS.locked(self.repo, wait=5):
                    vectors.prune(path, index)
            except (ImportError, BusyError):
                path.unlink(missing_ok=True)

    def keywords(self, name: str, index: Index, query: str, mode: str) -> Keywords:
        """Return a query weighed by words and meaning. A few new memories are embedded first, so as to be found."""
        model = self.model()
        model.load()
        from basecoat.search import hybrid, vectors

        if name == "files":
            with suppress(OSError, BusyError):
                self.update(name, index, most=_EMBEDDED_IN_A_LOOKUP)
        version = self.version(name), model.id
        if name not in self._vectors or self._vectors[name][0] != version:
            self._vectors[name] = version, vectors.Vectors(self._path(name), model)
        stored = self._vectors[name][1]
        if not len(stored.rows):
            return Keywords(index, query)
        return hybrid.Hybrid(index, query, model=model, vectors=stored, uses_words=mode != "semantic")

    def version(self, name: str) -> int:
        """Return a number that changes with the vectors of "files" or "sessions"."""
        return stamp(str(self._path(name)))

    def _state(self, name: str, index: Index) -> str:
        return f"{index.version} {self.model().id} {self.version(name)}"

    def _path(self, name: str) -> Path:
        return _VECTORS[name].path(self.repo)
