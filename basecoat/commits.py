"""Reading `git log`."""

import os
from pathlib import Path
from typing import NamedTuple

from basecoat import git

ONE_PARENT = ("--min-parents=1", "--max-parents=1")
"""The options that leave out merges and the first commit."""
PATHS = ("--name-only", "--no-renames", "-z")
"""The options that fill in `Commit.paths`."""
PATCH = ("--patch", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
"""The options for a diff that the user's settings do not change."""


class Commit(NamedTuple):
    """`time` is the author's, in seconds. `changes` is the diff or the list of files that the options asked for."""

    id: str
    message: str
    author: str = ""
    time: int = 0
    changes: str = ""

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0].strip()

    @property
    def paths(self) -> list[str]:
        return list(filter(None, self.changes.split("\0")))

    @property
    def is_by_bot(self) -> bool:
        return "[bot]" in self.author


def log(root: Path, *options: str, required: bool = False) -> list[Commit]:
    """Return the commits that `git log` lists. A failure, as before the first commit, gives none unless `required`."""
    mark = os.urandom(16).hex()  # A message or a diff can hold any fixed separator.
    plain = ("--no-show-signature", "--encoding=UTF-8", f"--format={mark}%H%x00%B%x00%aN%x00%at%x00")
    try:
        printed = git.run_bytes(root, "-c", "core.quotePath=false", "log", *plain, *options)
    except git.GitError:
        if required:
            raise
        return []
    commits = []
    for entry in printed.decode(errors="replace").split(mark)[1:]:
        id, message, author, time, changes = entry.split("\0", 4)
        commits.append(Commit(id, message, author, int(time or 0), changes.lstrip("\0\n")))
    return commits
