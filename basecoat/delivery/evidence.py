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

_SEPARATORS = re.compile(r"[\W_]+")
_LITTLE_CODE = 0.1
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
        if self.namesakes(plain):
            return globs.literal(name)
        if self._is_folder(plain):
            return f"{globs.literal(name.rstrip('/'))}/**"
        # A new or deleted file still says which folder is meant.
        folder = name.rstrip("/").rpartition("/")[0]
        return f"{globs.literal(folder)}/**" if "/" in folder and self._is_folder(folder.lower()) else None

    def named_after(self, word: str) -> str | None:
        """Return the glob for the few files or folders that a word such as `UserStore` or "Billing" is the name of."""
        found = {globs.literal(name) + rest for name, rest in self._stems.get(_squeezed(word), ())}
        if not 0 < len(found) <= MAX_NAMESAKES:
            return None
        return min(found, key=lambda glob: (not glob.endswith("/**"), glob))

    def share(self, glob: str) -> float:
        """Return the part of the repository's code that a file's or a folder's glob covers."""
        if glob.startswith("*.") and "/" not in glob:
            return self.suffixes[glob[2:].lower()] / (len(self._code_paths) or 1)
        folder = glob.partition("*")[0].rpartition("/")[0].lower()
        if "*" not in glob or not folder:
            return 0
        enclosed = f"/{folder}/"
        covered = sum(count for place, count in self._code_by_folder.items() if enclosed in place)
        return covered / (len(self._code_paths) or 1)

    def namesakes(self, glob: str) -> int:
        """Return how many files have the name that a glob without wildcards gives. Globs match at any depth."""
        tail = f"/{glob.lower()}"
        return sum(path.endswith(tail) for path in self._by_name.get(tail.rpartition("/")[2], ()))

    def _is_folder(self, name: str) -> bool:
        return bool(name) and f"/{name}/" in self._folders

    @property
    def has_little_code(self) -> bool:
        """Whether most work here is on prose or settings, and so never reaches the moment for code."""
        return len(self._code_paths) < _LITTLE_CODE * len(self.paths)

    @cached_property
    def suffixes(self) -> Counter[str]:
        """The number of code files with each suffix."""
        return Counter(path.rpartition(".")[2].lower() for path in self._code_paths)

    @cached_property
    def _code_paths(self) -> set[str]:
        return {path for path in self.paths if "code" in kinds_of(path)}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The files by their names, all in lower case and each path after a `/`."""
        found = defaultdict(list)
        for path in map(str.lower, self.paths):
            found[path.rpartition("/")[2]].append(f"/{path}")
        return found

    @cached_property
    def _folders(self) -> str:
        """The folders that hold files, as one text to search."""
        return "\0".join(set(map(_folder_of, self.paths)))

    @cached_property
    def _code_by_folder(self) -> Counter[str]:
        return Counter(map(_folder_of, self._code_paths))

    @cached_property
    def _stems(self) -> dict[str, list[tuple[str, str]]]:
        """The names of files and folders by their squeezed form, each with the rest of its glob."""
        split = [path.rpartition("/") for path in self.paths]
        stems = {name.partition(".")[0] for _, _, name in split}
        folders = {name for folder in {folder for folder, _, _ in split} for name in folder.split("/")}
        found = defaultdict(list)
        for names, rest in ((stems, ".*"), (folders, "/**")):
            for name in names - {""}:
                found[_squeezed(name)].append((name, rest))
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


def _folder_of(path: str) -> str:
    """Return a file's folder in lower case, between two `/`."""
    return f"/{path.rpartition('/')[0].lower()}/"


def _squeezed(name: str) -> str:
    """Return a name without what differs between `UserStore`, `user_store` and "User stores"."""
    return _SEPARATORS.sub("", name.lower()).removesuffix("s")
