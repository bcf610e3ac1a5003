"""Asking git about a repository without ever letting a partial clone fetch what it lacks."""

import os
from collections.abc import Iterable
from pathlib import Path

from basecoat import git

_TIMEOUT = 300
# Older versions of git ignore the first. For those, no protocol is allowed.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# Git takes a larger file for binary, which keeps bundles and generated code out of diffs.
_SETTINGS = ("-c", "core.bigFileThreshold=1m", "-c", "core.quotePath=false")


class Git:
    """One repository. With `staged`, the index is the one that a running `git commit` gave its hook."""

    def __init__(self, root: Path, *, staged: bool = False) -> None:
        self.root = root
        self.staged = staged
        self._environment = dict(_OFFLINE)
        if staged and "GIT_INDEX_FILE" in os.environ:
            self._environment["GIT_INDEX_FILE"] = os.path.abspath(os.environ["GIT_INDEX_FILE"])

    def run(self, *args: str, stdin: str = "") -> str:
        """Return what git prints."""
        return self._bytes(*args, stdin=stdin).decode(errors="surrogateescape")

    def ask(self, *args: str, stdin: str = "") -> str:
        """Return what git prints, or nothing if it fails, as it does when a search has no match."""
        try:
            return self.run(*args, stdin=stdin)
        except git.GitError:
            return ""

    def texts(self, names: Iterable[str]) -> dict[str, str]:
        """Return the text of each object that is there, by the name that it was asked for, such as `HEAD:README`."""
        wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
        if not wanted:
            return {}
        printed = self._bytes("cat-file", "--batch=%(objectsize)", stdin="\n".join(wanted) + "\n")
        found = {}
        start = 0
        for name in wanted:
            end = printed.index(b"\n", start)
            size = printed[start:end]
            start = end + 1
            if size.isdigit():
                found[name] = printed[start : start + int(size)].decode(errors="replace")
                start += int(size) + 1
        return found

    def _bytes(self, *args: str, stdin: str) -> bytes:
        data = stdin.encode(errors="surrogateescape")
        return git.run_bytes(self.root, *_SETTINGS, *args, stdin=data, env=self._environment, timeout=_TIMEOUT)
