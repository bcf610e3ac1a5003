"""Trying guards on the project's recent commits and sessions."""

from functools import partial

from basecoat import safety
from basecoat.adopt.trial import History
from basecoat.errors import BasecoatError
from basecoat.jobs import recording
from basecoat.jobs.checkout import Checkout
from basecoat.model import Memory

RECENT_LINES = 2000
_LINES = "SELECT command FROM turns WHERE command != '' ORDER BY time DESC LIMIT ?"


def history(ws: Checkout) -> History:
    """Return the project's recent past. Nothing is read until a guard is tried."""
    return History(ws.repo.root, partial(_recent_lines, ws))


def noisy(past: History, memory: Memory) -> list[str]:
    """Return a sentence for each of a memory's guards that would fire on much of the past."""
    trials = {guard: past.trial(guard, memory.apply_to) for guard in memory.guards}
    return [safety.mask(f"{guard} {trial}") for guard, trial in trials.items() if trial.is_noisy]


def _recent_lines(ws: Checkout) -> list[str]:
    """Return the latest commands of agents. A store that cannot be read has none, and `doctor` says why."""
    if not recording.has_sessions(ws):
        return []
    try:
        return [line for (line,) in recording.read_sessions(ws, lambda store: store.rows(_LINES, RECENT_LINES))]
    except (BasecoatError, OSError):
        return []
