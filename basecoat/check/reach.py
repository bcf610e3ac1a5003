"""Whether globs reach any file of the repository, without trying each glob on each file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from basecoat import git
from basecoat.library import globs

_NAMED = 3


class Tree:
    """The files of a working tree that git does not ignore, found by the names and endings in their paths."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._reached: dict[str, bool] = {}
        self._joined: dict[str, str] = {}

    def unreached(self, written: Sequence[str]) -> str | None:
        """Return a message about the globs that match no file, or None if there is nothing to say.

        A spare file type beside globs that do match is ordinary, as in `*.ts,*.tsx`. A missing folder is more often
        a typing mistake or a move, so it is always named.
        """
        wanted = [glob for glob in written if not glob.startswith("!") and not globs.is_always([glob])]
        dead = [glob for glob in wanted if not self.reaches(glob)]
        if folder := next((glob for glob in dead if self.reaches(f"{glob}/**/*")), None):
            return f"{folder} matches no file, as it names a folder; write {folder}/**"
        if len(dead) < sum(not glob.startswith("!") for glob in written):
            dead = [glob for glob in dead if "/" in glob.removeprefix("**/")]
        elif dead:
            return f"no file matches {listed(dead)}, so it applies to nothing yet; check the spelling, or remove it"
        return f"no file matches {listed(dead)}; check the spelling, or whether the files have moved" if dead else None

    def reaches(self, glob: str) -> bool:
        if glob not in self._reached:
            self._reached[glob] = any(
                needle in path and globs.match((glob,), path)
                for needle, pattern in globs.patterns(glob)
                for path in self._candidates(needle, pattern)
            )
        return self._reached[glob]

    def _candidates(self, needle: str, pattern: Sequence[str]) -> Iterable[str]:
        """Return the few paths that a pattern could match: those with its rarest name or ending."""
        keys = ["/", *filter(globs.is_name, pattern)]
        for segment in pattern:
            _, dot, ending = segment.rpartition(".")
            if dot and globs.is_name(ending) and "]" not in ending:
                keys.append(f"/{ending}")
        key = min(keys, key=lambda key: len(self._index[key]))
        if key not in self._joined:
            self._joined[key] = "\0".join(self._index[key])
        return self._index[key] if needle in self._joined[key] else ()

    @cached_property
    def files(self) -> set[str]:
        listing = git.run(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return set(listing.split("\0")) - {""}

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        """Folded paths by each name in them and by `/` and each ending. `/` alone holds them all."""
        paths = list(map(globs.fold, self.files))
        index: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            for name in path.split("/"):
                index[name].append(path)
        for name in [name for name in index if "." in name]:
            index["/" + name.rpartition(".")[2]] += index[name]
        index["/"] = paths
        return index


def listed(names: Sequence[str]) -> str:
    """Return the first few names, and how many more there are."""
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
