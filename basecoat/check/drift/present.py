"""What the repository has now: in its working tree, or in its index when the question is about a commit."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import PurePosixPath

from basecoat.check.drift import removals
from basecoat.check.drift.plumbing import Git
from basecoat.check.drift.removals import Entry, Removal
from basecoat.library.sources import OTHER_RULE_FILES
from basecoat.project.scripts import MAX_BYTES, defines_scripts, parse_scripts

_DOCUMENTS = ("*.md", "*.mdc", "*.mdx", "*.rst", "*.adoc", "*changelog*", "*llms*.txt", "*.jsonl", ".basecoat")
_RULES = tuple(f"*{name}" for name in OTHER_RULE_FILES)
_NOT_CODE = tuple(f":(exclude,icase){glob}" for glob in _DOCUMENTS + _RULES)


class Paths:
    """A set of files and their folders, found whole or by their last parts."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.all: set[str] = set()
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            while path and path not in self.all:
                self.all.add(path)
                folder, _, name = path.rpartition("/")
                self._by_name[name].append(path)
                path = folder

    def ending_in(self, tail: str) -> list[str]:
        """Return the paths whose last parts are `tail`, in the order in which they were given."""
        namesakes = self._by_name.get(tail.rpartition("/")[2], ())
        return [path for path in namesakes if path == tail or path.endswith(f"/{tail}")]


class Present:
    """The files, scripts and symbols that are there now, and what went since the commit `base`."""

    def __init__(self, git: Git, base: str = "HEAD") -> None:
        self._git = git
        self._cached = ("--cached",) if git.staged else ()
        self._diff = ("diff-index", *self._cached, "--ignore-submodules=dirty", base)

    @cached_property
    def _entries(self) -> list[Entry]:
        printed = self._git.ask(*self._diff, *removals.LISTING, "-M", "--")
        return removals.parse_listing(printed)[""]

    def removals(self) -> list[Removal]:
        """Return what went since `base`."""
        if not self._entries:
            return []
        manifests = removals.script_files(self._entries)
        old = self._git.texts(entry.before for entry in manifests if entry.before.strip("0"))
        manifests = [entry for entry in manifests if entry.before in old]
        scripts = removals.removed_scripts(manifests, lambda path, id: old.get(id) or self.text(path))
        symbols = []
        if removals.has_code(self._entries):
            symbols = removals.removed_symbols(self._git.ask(*self._diff, *removals.PATCH, "--", *removals.CODE))
        return [*removals.removed_paths(self._entries), *scripts, *symbols]

    @cached_property
    def paths(self) -> Paths:
        """The files that git does not ignore. Those that a sparse checkout leaves out count too."""
        untracked = () if self._git.staged else ("--others", "--exclude-standard")
        listed = self._git.run("ls-files", "-z", "--cached", *untracked).split("\0")
        gone = {entry.old for entry in self._entries if entry.old != entry.new and not self._is_on_disk(entry.old)}
        return Paths(path.rstrip("/") for path in listed if self._git.staged or path not in gone)

    def has_path(self, path: str) -> bool:
        """Return whether a file or folder is there, or lies in a submodule, where nothing can be told."""
        if path in self.paths.all:
            return True
        if any(str(folder) in self._submodules for folder in PurePosixPath(path).parents):
            return True
        # It may be ignored, or lie behind a link. A folder may linger for nothing but the caches in it.
        full = os.path.join(self._git.root, path)
        return os.path.isfile(full) or (os.path.realpath(full) != full and os.path.isdir(full))

    def _is_on_disk(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self._git.root, path))

    @cached_property
    def _submodules(self) -> set[str]:
        if ".gitmodules" not in self.paths.all:
            return set()
        return set(re.findall(r"(?m)^\s*path *= *(.+?)\s*$", self.text(".gitmodules")))

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Return those of the paths that git would ignore, as a file or as a folder."""
        if not paths:
            return set()
        asked = "".join(f"./{path}\0./{path}/\0" for path in paths)
        printed = self._git.ask("check-ignore", "-z", "--no-index", "--stdin", stdin=asked)
        return {path.removeprefix("./").rstrip("/") for path in printed.split("\0")}

    def text(self, path: str) -> str:
        """Return a file's text, or nothing if there is no such file."""
        full = os.path.join(self._git.root, path)
        if self._git.staged or not os.path.isfile(full):
            return "".join(self._git.texts([f":0:{path}"]).values())
        with open(full, encoding="utf-8", errors="replace") as file:
            return file.read(MAX_BYTES + 1)

    def has_script(self, runner: str, name: str) -> bool:
        """Return whether any folder has this script, as a text seldom says in which folder a command runs."""
        if name in self._scripts[runner]:
            return True
        if runner == "make":
            patterns = [known.partition("%") for known in self._scripts[runner] if "%" in known and known != "%"]
            return any(name.startswith(start) and name.endswith(end) for start, _, end in patterns)
        if runner == "mise":
            stem = name.replace(":", "/")
            return any(f"tasks/{stem}" in path for path in self.paths.all if "mise" in path)
        return False

    @cached_property
    def _scripts(self) -> dict[str, set[str]]:
        manifests = [path for path in self.paths.all if defines_scripts(path)]
        staged = self._git.texts(f":0:{path}" for path in manifests if self._git.staged)
        names = defaultdict(set)
        for path in manifests:
            for script in parse_scripts(path, staged.get(f":0:{path}") or self.text(path)):
                names[script.runner].add(script.name)
        return names

    def words(self, names: set[str], likely_folders: set[str]) -> set[str]:
        """Return those of the names that stand anywhere outside the documentation.

        Most are found in the likely folders, and then the rest of the repository need not be read.
        """
        nearby = self._search(names, likely_folders) if likely_folders else set()
        return nearby | self._search(names - nearby, ())

    def _search(self, names: set[str], folders: Iterable[str]) -> set[str]:
        if not names:
            return set()
        is_sparse = self._git.ask("config", "--type=bool", "core.sparseCheckout").strip() == "true"
        where = "--cached" if self._git.staged or is_sparse else "--untracked"
        search = ("grep", where, "-IohwE", "--no-color", "--no-line-number", "--no-column", "-f", "-")
        places = [f":(literal){folder}" for folder in folders]
        # One pattern: with a pattern a name, git takes a hundred times as long.
        pattern = "|".join(re.sub(r"[][.+*?(){}|^$\\]", r"\\\g<0>", name) for name in sorted(names))
        return set(self._git.ask(*search, "--", *places, *_NOT_CODE, stdin=pattern).split("\n")) - {""}
