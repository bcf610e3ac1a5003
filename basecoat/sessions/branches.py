"""Which branch a session was on, and whether that has had a commit since. Hooks call this, so it starts no git."""

from contextlib import suppress
from pathlib import Path

from basecoat import state
from basecoat.repo import Repo

_ON_BRANCH = "ref: refs/heads/"
_SWITCH = "checkout: moving from "


def current(repo: Repo) -> str:
    """Return the branch that is checked out, or "" if none is or git's files do not say."""
    head = (repo.git_dir / "HEAD").read_text("utf-8", errors="replace").strip()
    name = head.removeprefix(_ON_BRANCH)
    return "" if name in (head, ".invalid") else name


def note(repo: Repo, session: str) -> None:
    """Keep the current branch as a session's."""
    noted = {"branch": current(repo)}
    if state.BRANCH.read(repo, state.key(session)) != noted:
        state.BRANCH.write(repo, noted, state.key(session), durable=False)


def of_session(repo: Repo, session: str, time: int) -> str:
    """Return a session's branch, or "". For an imported one that is the branch of that time, given one worktree."""
    noted = state.BRANCH.read(repo, state.key(session))
    if noted:
        return str(noted.get("branch", ""))
    if (repo.common_dir / "worktrees").exists():
        return ""
    for when, message in _reflog(repo.git_dir / "logs/HEAD"):
        if when > time and message.startswith(_SWITCH):
            return message.removeprefix(_SWITCH).partition(" to ")[0]
    return current(repo)


def has_commit_since(repo: Repo, branch: str, time: int) -> bool:
    entries = _reflog(repo.common_dir / "logs/refs/heads" / branch)
    return any(when >= time and message.startswith("commit") for when, message in entries)


def _reflog(path: Path) -> list[tuple[int, str]]:
    """Return the time and the message of each entry, oldest first."""
    entries = []
    with suppress(OSError, ValueError, IndexError):
        for line in path.read_text("utf-8", errors="replace").splitlines():
            stamp, _, message = line.partition("\t")
            entries.append((int(stamp.split()[-2]), message))
    return entries
