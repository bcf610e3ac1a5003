"""Files that a clone can lack although nobody deleted them: outside a sparse checkout, ignored, or in a submodule."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from basecoat import files, git
from basecoat.repo import Repo

_SUBMODULE_MODE = "160000"


class Absent:
    """Asks git only when it has to, and keeps the answers, so make a new one for each job."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def skipped(self) -> dict[str, str]:
        """Return the object id of each tracked file that git leaves out of this checkout."""
        return {path: id for tag, _, id, path in self._entries if tag == "S"}

    def is_skipped(self, path: str) -> bool:
        """Whether this file, or a file in this folder, is left out of the checkout."""
        path = self._real(path)
        return path in self.skipped or any(other.startswith(f"{path}/") for other in self.skipped)

    def read(self, path: str) -> bytes:
        """Return a file that is left out of the checkout, as git has it. Any other, or one too large, is empty."""
        id = self.skipped.get(self._real(path))
        data = git.run_bytes(self.root, "cat-file", "blob", id) if id else b""
        return data if len(data) <= files.MAX_FILE_BYTES else b""

    def is_foreign(self, path: str) -> bool:
        """Whether the repository's commits never hold this path: it is in a submodule, or ignored."""
        path = self._real(path)
        folders = {str(folder) for folder in PurePosixPath(path).parents}
        return bool(folders & self._submodules) or self.is_ignored(path)

    def is_ignored(self, path: str) -> bool:
        """Whether a `.gitignore` covers this untracked path. A user's own rules do not count."""
        asked = os.fsencode(f"./{path}\0./{path}/\0")
        fields = []
        with suppress(git.GitError):
            fields = git.run(self.root, "check-ignore", "-vz", "--stdin", stdin=asked).split("\0")
        rules = zip(fields[0::4], fields[2::4], strict=False)
        shared = [rule for source, rule in rules if not os.path.isabs(source) and source.endswith(".gitignore")]
        return bool(shared) and not shared[0].startswith("!") and not self._is_tracked(path)

    def _is_tracked(self, path: str) -> bool:
        return any(path == tracked for *_, tracked in self._entries)

    def _real(self, path: str) -> str:
        return Path(os.path.relpath(os.path.realpath(self.root / path), self.root)).as_posix()

    @cached_property
    def _submodules(self) -> set[str]:
        return {path for _, mode, _, path in self._entries if mode == _SUBMODULE_MODE}

    @cached_property
    def _entries(self) -> list[tuple[str, str, str, str]]:
        """Return the tag, mode, object id and path of everything in the index."""
        entries = []
        for line in git.ls_files(self.root, "-t", "--stage"):
            facts, _, path = line.partition("\t")
            tag, mode, id, _ = facts.split()
            entries.append((tag, mode, id, path))
        return entries


def left_out(repo: Repo) -> list[str]:
    """Return the tracked files that a sparse checkout lacks. In any other checkout, git is not even started."""
    if not (repo.git_dir / "info" / "sparse-checkout").exists():
        return []
    return [path for path in Absent(repo.root).skipped if not os.path.lexists(f"{repo.root}/{path}")]
