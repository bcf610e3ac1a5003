"""The private queue of agents' requests that wait for a person. `consent` says which do."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from basecoat import files, state
from basecoat.errors import BasecoatError, NotFoundError
from basecoat.model import iso_time
from basecoat.repo import Repo

PREFIX = "change-"
MAX_WAITING = 100
_QUEUES = (state.OLD_PENDING, state.PENDING)


class Change(NamedTuple):
    """A request to replace, edit, remove, downvote, supersede, remember, pin, unpin, promote, demote, merge or share
    a memory, or to forget sessions.

    `was` is the text that the agent saw, if there was any. `options` are further arguments of the method that does
    it, and their paths start from `folder`, which is relative to the repository.
    """

    action: str
    memory: str
    was: str
    text: str = ""
    reason: str = ""
    options: dict[str, Any] | None = None
    created: str = ""
    folder: str = ""

    @property
    def id(self) -> str:
        """Return an id that is equal for equal requests, so that asking twice queues one."""
        # Requests that were queued without a folder keep the ids that they had.
        request = [*self[:4], self.options, self.folder] if self.folder else self[:4]
        return PREFIX + hashlib.sha256(json.dumps(request).encode()).hexdigest()[:8]


def describe(change: Change) -> str:
    """Return what a request would do, such as "promote db:retry (to: L0)"."""
    details = [
        f"{name.replace('_', ' ')}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in (change.options or {}).items()
        if name != "source" and value not in (None, False) and (value or name != "cite")
    ]
    deed = f"{change.action} {change.memory}"
    return f"{deed} ({'; '.join(details)})" if details else deed


def notice(change: Change) -> str:
    """Return what an agent is told about its queued request."""
    return (
        f"Not applied yet: a request to {change.action} {change.memory} needs a person. "
        f"Tell the user that {change.id} is waiting in `basecoat review`."
    )


def add(repo: Repo, change: Change) -> Change:
    """Queue a request, and return it with its time and folder."""
    change = change._replace(created=iso_time(time.time()), folder=repo.cwd.relative_to(repo.root).as_posix())
    file = state.PENDING.prepare(repo, change.id)
    if not file.exists() and len(_files(repo)) >= MAX_WAITING:
        raise BasecoatError(f"{MAX_WAITING} changes are already waiting; ask the user to run `basecoat review`")
    files.write_atomic(file, json.dumps(change._asdict()))
    return change


def waiting(repo: Repo) -> list[Change]:
    """Return the waiting requests, oldest first. A damaged file is left where it is, and `damaged` names it."""
    return sorted(filter(None, map(_read, _files(repo))), key=lambda change: (change.created, change.id))


def damaged(repo: Repo) -> list[Path]:
    return [file for file in _files(repo) if not _read(file)]


def get(repo: Repo, id: str) -> Change:
    for change in waiting(repo):
        if change.id == id:
            return change
    raise NotFoundError(f"no change with the id {id!r} is waiting; `basecoat review` lists them")


def remove(repo: Repo, change: Change) -> None:
    for queue in _QUEUES:
        queue.path(repo, change.id).unlink(missing_ok=True)


def _files(repo: Repo) -> list[Path]:
    return [file for queue in _QUEUES for file in queue.paths(repo)]


def _read(file: Path) -> Change | None:
    with suppress(OSError, ValueError, TypeError):
        change = Change(**json.loads(file.read_bytes()))
        return change if change.id == file.stem else None
    return None
