"""The processes above this one, which tell one host's conversation from another's."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

HAS_PROC = sys.platform == "linux"
"""Without /proc, the answers come from psutil, which is slow to import."""

_SHELLS = ("sh", "bash", "dash", "zsh", "ash", "fish", "cmd", "powershell", "pwsh")
_ONE_LINE = {"-c", "-lc", "/c", "-command", "-encodedcommand"}
_LAUNCHERS = ("env", "git", "uv", "uvx", "timeout", "basecoat")


class Process(NamedTuple):
    pid: int
    name: str


def host() -> int:
    """Return the id of the nearest process above this one that does more than start another, or 0."""
    return next((process.pid for process in above(os.getppid()) if not _only_launches(process)), 0)


@cache
def above(pid: int) -> list[Process]:
    """Return a process and each one above it, as far as they can be read."""
    return list(_from_proc(pid) if HAS_PROC else _from_psutil(pid))


def _only_launches(process: Process) -> bool:
    """Return whether a process is there only to start another, as `sh -c` and `env` are.

    A shell that a person types in is not: above it are their other terminals, which no agent drives.
    """
    name = process.name.lower().removesuffix(".exe")
    if name in _SHELLS:
        return not _ONE_LINE.isdisjoint(word.lower() for word in _arguments(process.pid))
    if name == "python":
        # On Windows, a virtual environment's Python starts the real one as its child.
        return "hook" in _arguments(process.pid)
    return name in _LAUNCHERS


def _from_proc(pid: int) -> Iterator[Process]:
    with suppress(OSError):
        while pid > 1:
            with open(f"/proc/{pid}/stat", "rb") as file:
                name, _, rest = file.read().partition(b"(")[2].rpartition(b")")
            yield Process(pid, name.decode(errors="replace"))
            pid = int(rest.split()[1])


def _from_psutil(pid: int) -> Iterator[Process]:
    import psutil

    with suppress(psutil.Error, OSError):
        process: psutil.Process | None = psutil.Process(pid)
        while process and process.pid > 1:
            yield Process(process.pid, process.name())
            process = process.parent()


def _arguments(pid: int) -> list[str]:
    if HAS_PROC:
        with suppress(OSError), open(f"/proc/{pid}/cmdline", "rb") as file:
            return os.fsdecode(file.read()).split("\0")
        return []
    import psutil

    with suppress(psutil.Error, OSError):
        return psutil.Process(pid).cmdline()
    return []
