"""The pulse: an agent's note of a session's goal, progress and next steps, which outlasts compaction."""

from contextlib import suppress
from typing import TypedDict

from basecoat import state
from basecoat.errors import BasecoatError, UsageError
from basecoat.model import byte_size
from basecoat.repo import Repo
from basecoat.sessions import privacy

MAX_BYTES = 1_200
"""For each part, so that a whole pulse always fits in a hook's answer."""


class Pulse(TypedDict):
    session: str
    goal: str
    progress: str
    next_steps: str


_LABELS = {"goal": "Goal", "progress": "Progress", "next_steps": "Next steps"}


def is_kept(repo: Repo, session: str) -> bool:
    return repo.settings["privacy"] != "block" and not state.is_forgotten(repo, session)


def read(repo: Repo, session: str) -> Pulse:
    stored = state.PULSE.read(repo, state.key(session))
    goal, progress, steps = (privacy.screen(str(stored.get(part, "")), repo.settings["privacy"]) for part in _LABELS)
    return Pulse(session=session, goal=goal, progress=progress, next_steps=steps)


def write(repo: Repo, session: str, **parts: str) -> None:
    """Update a session's pulse. An empty part keeps what it said before."""
    if not is_kept(repo, session):
        raise BasecoatError("no pulse is kept: `privacy` is `block`, or this session was forgotten")
    stored = dict(read(repo, session))
    for part, text in parts.items():
        if byte_size(text) > MAX_BYTES:
            raise UsageError(f"the pulse's {part} is longer than {MAX_BYTES:,} bytes; say it in a few sentences")
        stored[part] = privacy.for_note(repo, text.strip()) or stored[part]
    state.PULSE.write(repo, {part: stored[part] for part in _LABELS}, state.key(session))


def version(repo: Repo, session: str) -> int:
    """Return a number that changes with every write; 0 before the first."""
    with suppress(OSError):
        found = state.PULSE.path(repo, state.key(session)).stat()
        return found.st_mtime_ns + found.st_ino
    return 0


def lines(pulse: Pulse) -> list[str]:
    return [f"{label}: {text}" for part, label in _LABELS.items() if (text := pulse.get(part))]
