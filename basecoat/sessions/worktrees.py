"""Whether a conversation happened in one of this clone's working trees, even one that has been removed since."""

import os
import re
from functools import cached_property
from pathlib import Path

from basecoat import git
from basecoat.repo import Repo

_TRUNKS = frozenset(("main", "master", "trunk", "dev", "develop", "development", "HEAD"))
_BRANCH = re.compile(rb'"(?:gitBranch|branch)": ?"([^"\\]{1,200})"')
_COMMIT = re.compile(rb'"(?:commit_hash|headCommit)": ?"([0-9a-f]{40})|(?:"|\\n)\[[\w./-]{1,200} ([0-9a-f]{7,40})\] ')
_NESTED = re.compile(r".*/(?:\.claude/worktrees|\.worktrees)/[^/]+")
_MAX_COMMITS = 200


class Worktrees:
    """The working trees of one clone."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.roots = sorted(map(str, repo.worktrees()), key=len, reverse=True)
        """The deepest first."""

    def hold(self, folder: str) -> bool:
        """Return whether a folder is in one of the working trees, and not in another repository inside it."""
        if not os.path.isabs(folder) or "\0" in folder:
            return False
        path = Path(os.path.realpath(folder))
        for parent in (path, *path.parents):
            if str(parent) in self.roots:
                return True
            if os.path.exists(parent / ".git"):
                break
        return False

    def roots_for(self, folder: str) -> list[str]:
        """Return the folders that paths are made relative to, for a conversation that began in this one."""
        if not self.hold(folder):
            return [folder]
        # Hosts make short-lived worktrees inside the main one.
        nested = _NESTED.match(folder)
        return [nested[0], *self.roots] if nested and not os.path.exists(nested[0]) else self.roots

    def signs(self, folder: str, transcript: bytes) -> int:
        """Count the signs that a folder which is gone was a worktree of this clone. Two are taken as proof.

        They are its place or name, a branch of ours other than the trunk, and, counting double, a commit of ours.
        """
        path = Path(folder)
        main = self.repo.main_root
        is_near = path.parent == main.parent or any(main.name in part for part in path.parts)
        branches = {name.decode(errors="replace") for name in _BRANCH.findall(transcript)}
        commits = dict.fromkeys(full or short for full, short in _COMMIT.findall(transcript))
        has_commit = False
        if commits:
            asked = b"".join(commit + b"\n" for commit in list(commits)[:_MAX_COMMITS])
            has_commit = "commit" in git.ask(self.repo.root, "cat-file", "--batch-check", stdin=asked).split()
        return is_near + bool(branches & self._branches) + 2 * has_commit

    @cached_property
    def _branches(self) -> set[str]:
        return git.branch_names(self.repo.root) - _TRUNKS
