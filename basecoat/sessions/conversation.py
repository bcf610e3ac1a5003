"""What hooks leave for other processes: which conversation each host is having, and when a hook last ran."""

import os
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from basecoat import caller, files, state
from basecoat.repo import Repo

ACTIVE_SECONDS = 12 * 3600
_SHELLS = ("sh", "bash", "dash", "zsh", "ash", "fish")
_LAUNCHERS = ("env", "git", "uv", "uvx", "timeout", "basecoat")


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def fired(repo: Repo, host: str, session: str) -> None:
    """Record that a hook ran, and which conversation its host's process is having."""
    process = next((pid for pid, name in _ancestors(os.getppid()) if not _only_launches(pid, name)), 0)
    for name in (f"host-{host}", f"process-{process}", f"tree-{_checksum(str(repo.root))}"):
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
    """When a hook last ran for a host, in seconds since the epoch."""
    with suppress(OSError):
        return state.CONVERSATIONS.path(repo, f"host-{host}").stat().st_mtime
    return None


def current(repo: Repo, *, agent: bool = False) -> str | None:
    """The conversation on whose behalf this process runs, or None in a person's terminal.

    `agent` says that the caller is surely an agent, so the working tree's latest conversation is a fair last guess.
    """
    folder = state.CONVERSATIONS.folder(repo)
    # The process comes first: a server keeps the variables that it started with after its host has moved on.
    for pid, _ in _ancestors(os.getppid()):
        if session := _session_in(f"{folder}/process-{pid}"):
            return session
    if named := caller.session():
        return named
    if agent or caller.is_agent():
        return _session_in(f"{folder}/tree-{_checksum(str(repo.root))}") or None
    return None


def untold(repo: Repo) -> bool:
    """Whether the user has yet to hear that sessions are recorded."""
    return bool(repo.settings["record"]) and not state.TOLD.exists(repo)


def told(repo: Repo) -> None:
    state.TOLD.touch(repo)


def _session_in(path: Path | str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        if time.time() - os.fstat(file.fileno()).st_mtime < ACTIVE_SECONDS:
            return file.read().decode(errors="replace")
    return ""


def _only_launches(pid: int, name: str) -> bool:
    """A shell that a person types in is not looked past: above it are their other terminals, which no agent drives."""
    with suppress(OSError):
        if name in _SHELLS:
            return not {b"-c", b"-lc"}.isdisjoint(Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0"))
    return name in _LAUNCHERS


@cache
def _ancestors(pid: int) -> list[tuple[int, str]]:
    """The id and name of a process and of each above it. Without /proc only the first is known."""
    found = []
    while pid > 1:
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                name, _, rest = file.read().partition(b"(")[2].rpartition(b")")
        except OSError:
            found.append((pid, ""))
            break
        found.append((pid, name.decode(errors="replace")))
        pid = int(rest.split()[1])
    return found
