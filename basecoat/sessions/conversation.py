"""What hooks leave for other processes: which conversation each host is having, and when a hook last ran."""

import os
import time
from contextlib import suppress
from pathlib import Path

from basecoat import caller, files, state
from basecoat.model import checksum
from basecoat.repo import Repo
from basecoat.sessions import processes

ACTIVE_SECONDS = 12 * 3600


def fired(repo: Repo, host: str, session: str, kind: str) -> None:
    """Record that a hook ran, and which conversation its host's process is having."""
    tree = f"tree-{checksum(str(repo.root))}"
    names = [f"host-{host}", tree]
    # Where finding the process is slow, the hooks in the middle of a turn do it only after another conversation's.
    if processes.HAS_PROC or kind in ("start", "stop") or _session_in(state.CONVERSATIONS.path(repo, tree)) != session:
        names.append(f"process-{processes.host()}")
    for name in names:
        path = state.CONVERSATIONS.path(repo, name)
        if _session_in(path) == session:
            os.utime(path)
        else:
            files.write_atomic(state.CONVERSATIONS.prepare(repo, name), session.encode(errors="replace"), durable=False)


def ended(repo: Repo, session: str) -> None:
    """Forget this conversation, and those that fell silent without an end."""
    for path in state.CONVERSATIONS.paths(repo):
        if not path.name.startswith("host-") and _session_in(path) in (session, ""):
            path.unlink(missing_ok=True)


def last_fired(repo: Repo, host: str) -> float | None:
    """Return when a hook last ran for a host, in seconds since the epoch."""
    with suppress(OSError):
        return state.CONVERSATIONS.path(repo, f"host-{host}").stat().st_mtime
    return None


def current(repo: Repo, *, agent: bool = False) -> str | None:
    """Return the conversation on whose behalf this process runs, or None in a person's terminal.

    `agent` says that the caller is surely an agent, so the working tree's latest conversation is a fair last guess.
    """
    folder = state.CONVERSATIONS.folder(repo)
    # The process comes first: a server keeps the variables that it started with after its host has moved on.
    for pid, _ in processes.above(os.getppid()):
        session = _session_in(f"{folder}/process-{pid}")
        if session:
            return session
    named = caller.session()
    if named:
        return named
    if agent or caller.is_agent():
        return _session_in(f"{folder}/tree-{checksum(str(repo.root))}") or None
    return None


def untold(repo: Repo) -> bool:
    """Return whether the user has yet to hear that sessions are recorded."""
    return bool(repo.settings["record"]) and not state.TOLD.exists(repo)


def told(repo: Repo) -> None:
    state.TOLD.touch(repo)


def _session_in(path: Path | str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        if time.time() - os.fstat(file.fileno()).st_mtime < ACTIVE_SECONDS:
            return file.read().decode(errors="replace")
    return ""
