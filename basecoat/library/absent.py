"""Files that a clone can lack although nobody deleted them: outside a sparse checkout, ignored, or in a submodule."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from basecoat import files, git
from basecoat.repo import Repo

_SUBMODULE_MODE = "160000"
_SKIPPED_TAG = "S"


class _Entry(NamedTuple):
    """One line of git's index."""

    tag: str
    mode: str
    id: str


class Absent:
    """Asks git only when it has to, and keeps the answers, so make a new one for each job."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, list[str]] = {}

    def skipped(self) -> list[str]:
        """Return the tracked files that git leaves out of this checkout."""
        return [line.partition(" ")[2] for line in git.ls_files(self.root, "-t") if line.startswith(_SKIPPED_TAG)]

    def is_skipped(self, path: str) -> bool:
        """Whether this file, or a file in this folder, is left out of the checkout."""
        return any(entry.tag == _SKIPPED_TAG for entry in self._tracked(self._real(path)))

    def read(self, path: str) -> bytes:
        """Return a file that is left out of the checkout, as git has it. Any other, or one too large, is empty."""
        entry = self._entry(self._real(path))
        if entry is None or entry.tag != _SKIPPED_TAG:
            return b""
        data = git.run_bytes(self.root, "cat-file", "blob", entry.id)
        return data if len(data) <= files.MAX_FILE_BYTES else b""

    def is_foreign(self, path: str) -> bool:
        """Whether the repository's commits never hold this path: it is in a submodule, or ignored."""
        path = self._real(path)
        above = [self._entry(str(folder)) for folder in PurePosixPath(path).parents[:-1]]
        return any(entry and entry.mode == _SUBMODULE_MODE for entry in above) or self.is_ignored(path)

    def is_ignored(self, path: str) -> bool:
        """Whether a `.gitignore` covers this untracked path. A user's own rules do not count."""
        asked = os.fsencode(f"./{path}\0./{path}/\0")
        # Git is much slower with its index, and needs it only for ignore files that are left out of the checkout.
        ignore_files = [str(folder / ".gitignore") for folder in PurePosixPath(path).parents]
        needs_index = any(not os.path.exists(self.root / file) and self.is_skipped(file) for file in ignore_files)
        flags = () if needs_index else ("--no-index",)
        fields = []
        with suppress(git.GitError):
            fields = git.run(self.root, "check-ignore", *flags, "-vz", "--stdin", stdin=asked).split("\0")
        rules = zip(fields[0::4], fields[2::4], strict=False)
        shared = [rule for source, rule in rules if not os.path.isabs(source) and source.endswith(".gitignore")]
        return bool(shared) and not shared[0].startswith("!") and not any(self._tracked(path))

    def _real(self, path: str) -> str:
        return Path(os.path.relpath(os.path.realpath(self.root / path), self.root)).as_posix()

    def _entry(self, path: str) -> _Entry | None:
        return next(self._between(path, f"{path}\0"), None)

    def _tracked(self, path: str) -> Iterator[_Entry]:
        """Yield the index's entry for this file, or those of the files in this folder."""
        yield from self._between(path, f"{path}\0")
        yield from self._between(f"{path}/", f"{path}0")  # "0" is the character after "/".

    def _between(self, first: str, end: str) -> Iterator[_Entry]:
        """Yield the entries from one path up to another. Git lists a top folder once, and in order."""
        top = first.partition("/")[0]
        if top not in self._listings:
            listing = git.ask(self.root, "--literal-pathspecs", "ls-files", "-z", "-t", "--stage", "--", top)
            self._listings[top] = listing.split("\0")[:-1]
        lines = self._listings[top]
        start, stop = (bisect_left(lines, os.fsencode(path), key=_path_bytes) for path in (first, end))
        for line in lines[start:stop]:
            tag, mode, id, _ = line.split(maxsplit=3)
            yield _Entry(tag, mode, id)


def _path_bytes(line: str) -> bytes:
    return os.fsencode(line.partition("\t")[2])


def left_out(repo: Repo) -> list[str]:
    """Return the tracked files that a sparse checkout lacks. In any other checkout, git is not even started."""
    if not (repo.git_dir / "info" / "sparse-checkout").exists():
        return []
    return [path for path in Absent(repo.root).skipped() if not os.path.lexists(f"{repo.root}/{path}")]
