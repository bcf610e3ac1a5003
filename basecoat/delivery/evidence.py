"""What a repository's paths and scripts say about the names in a text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from basecoat.library import globs
from basecoat.project.file_kinds import kinds_of
from basecoat.project.scripts import Script

MAX_NAMESAKES = 3
"""A bare name that more files or folders have, such as `index.ts`, points to none of them."""

_PLACEHOLDER = re.compile(r"<[^<>/]*>|\{[^{},/]*\}|\$\{?\w+\}?|\.\.\.|…")


class Evidence:
    """A repository's files, counted from its root, and its scripts."""

    def __init__(self, paths: Iterable[str] = (), scripts: Sequence[Script] = ()) -> None:
        self.paths = [path for path in paths if not path.startswith(".basecoat/")]
        self.scripts = scripts

    def glob_of(self, name: str) -> str | None:
        """Return the glob for a file, folder or pattern as a text writes it, or None if there is no such thing."""
        name = _PLACEHOLDER.sub("*", name.removeprefix("./").lstrip("/"))
        if "*" in name:
            return self._pattern(name)
        plain = name.rstrip("/").lower()
        if plain in self._files:
            return globs.literal(name)
        if plain in self._folders:
            return f"{globs.literal(name.rstrip('/'))}/**"
        # A new or deleted file still says which folder is meant.
        folder = name.rstrip("/").rpartition("/")[0]
        return f"{globs.literal(folder)}/**" if "/" in folder and folder.lower() in self._folders else None

    def named_after(self, word: str) -> str | None:
        """Return the glob for the few files or folders that a word such as `UserStore` or "Billing" is the name of."""
        found = self._stems.get(_squeezed(word), set())
        if not 0 < len(found) <= MAX_NAMESAKES:
            return None
        return min(found, key=lambda glob: (not glob.endswith("/**"), glob))

    def share(self, glob: str) -> float:
        """Return the part of the repository's code that a file's or a folder's glob covers."""
        total = len(self._code_paths) or 1
        if glob.startswith("*.") and "/" not in glob:
            return self.suffixes[glob[2:].lower()] / total
        folder = glob.partition("*")[0].rpartition("/")[0].lower()
        return self._folders.get(folder, 0) / total if "*" in glob else 0

    def namesakes(self, glob: str) -> int:
        """Return how many files have the name that a glob without wildcards gives."""
        return self._files.get(glob.lower(), 0)

    @cached_property
    def suffixes(self) -> Counter[str]:
        """The number of code files with each suffix."""
        return Counter(path.rpartition(".")[2].lower() for path in self._code_paths)

    @cached_property
    def _code_paths(self) -> set[str]:
        return {path for path in self.paths if "code" in kinds_of(path)}

    @cached_property
    def _files(self) -> Counter[str]:
        """The number of files for each way of naming one: `a/b.py` and `b.py`. Globs match at any depth."""
        return Counter(tail for path in self.paths for tail in _tails(path.lower()))

    @cached_property
    def _folders(self) -> dict[str, int]:
        """The number of code files under each folder, for each way of naming it."""
        direct: Counter[str] = Counter()
        for path in self.paths:
            direct[path.lower().rpartition("/")[0]] += path in self._code_paths
        found: Counter[str] = Counter()
        for folder, count in direct.items():
            parts = folder.split("/")
            for name in {tail for end in range(len(parts)) for tail in _tails("/".join(parts[: end + 1]))}:
                found[name] += count
        return {name: count for name, count in found.items() if name}

    @cached_property
    def _stems(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        folders = set()
        for path in self.paths:
            *above, name = path.split("/")
            folders.update(above)
            if stem := name.partition(".")[0]:
                found[_squeezed(stem)].add(f"{globs.literal(stem)}.*")
        for folder in folders:
            found[_squeezed(folder)].add(f"{globs.literal(folder)}/**")
        return found

    def _pattern(self, name: str) -> str | None:
        """Return the glob for a name with wildcards, if some file matches it."""
        glob = f"{name}**" if name.endswith("/") else name
        literal = max(re.split(r"[*{},\[\]?]", glob), key=len).lower().strip("/")
        if len(literal) < 2 or glob.count("{") > 1 or glob.count("{") != glob.count("}"):
            return None
        near = [path for path in self.paths if literal in path.lower()]
        for reading in (glob, f"{glob}/**"):
            if any(globs.match([reading], path) for path in near):
                return reading
        return None


def _tails(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[at:]) for at in range(len(parts))]


def _squeezed(name: str) -> str:
    """Return a name without what differs between `UserStore`, `user_store` and "User stores"."""
    return re.sub(r"[\W_]+", "", name.lower()).removesuffix("s")
