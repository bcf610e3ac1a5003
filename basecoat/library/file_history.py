"""The last commits that changed a file. Git may walk the whole history to find them, so its answers are kept."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from basecoat import git, state
from basecoat.repo import Repo

_COMMITS = 3


class FileHistory:
    """The history of single files. It reads HEAD once, so make a new one for each job."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def last_changes(self, path: str) -> list[str]:
        """Return the commits that last edited or deleted a file, the newest first."""
        if not self._head:
            return []
        known = self._known.get(path)
        if known and known["head"] == self._head:
            return list(known["commits"])
        commits = self._caught_up(path, known["head"], known["commits"]) if known else None
        if commits is None:
            commits = git.ask(self._repo.root, *_log(path, self._head)).split()
        # A shallow clone may yet get older commits, and a sandbox may not let us write.
        if not (self._repo.common_dir / "shallow").exists():
            self._known[path] = {"head": self._head, "commits": commits}
            with suppress(OSError):
                state.CITED_COMMITS.write(self._repo, {"files": self._known}, durable=False)
        return commits

    def _caught_up(self, path: str, old_head: str, commits: list[str]) -> list[str] | None:
        """Return an earlier answer with the commits since, or None if it does not hold for this branch."""
        try:
            only_old = git.run(self._repo.root, *_log(path, f"{self._head}..{old_head}"))
            only_new = git.run(self._repo.root, *_log(path, f"{old_head}..{self._head}"))
        except git.GitError:
            return None
        return None if only_old else [*only_new.split(), *commits][:_COMMITS]

    @cached_property
    def _head(self) -> str:
        return git.ask(self._repo.root, "rev-parse", "-q", "--verify", "HEAD")

    @cached_property
    def _known(self) -> dict[str, dict[str, Any]]:
        return dict(state.CITED_COMMITS.read(self._repo).get("files", {}))


def _log(path: str, revisions: str) -> list[str]:
    options = (f"-{_COMMITS}", "--no-show-signature", "--format=%H", "--diff-filter=MD")
    return ["log", *options, revisions, "--", f":(literal){path}"]
