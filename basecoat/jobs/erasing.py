"""Forgetting sessions."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypedDict

from basecoat import state
from basecoat.errors import UsageError
from basecoat.jobs import recording
from basecoat.jobs.checkout import Checkout
from basecoat.jobs.forgetting import forget
from basecoat.lessons import from_sessions
from basecoat.model import Several, several
from basecoat.sessions import draining


class ForgottenSessions(TypedDict):
    """What `session_forget` removed. Its docstring explains the keys."""

    forgotten: list[str]
    memories: list[str]
    deleted: list[str]
    kept: list[str]
    unknown: list[str]


LEARNED = "learned"
"""The `source` of a memory that 0.1.0 made of a lesson by use alone."""


def session_forget(
    ws: Checkout, sessions: Several = (), *, everything: bool = False, confirm: Callable[[Path], bool] | None = None
) -> ForgottenSessions:
    """Remove sessions from every file, and never record them again. An unknown id changes nothing.

    Their lessons and proposals go too, as do the `memories` that 0.1.0 made of them by use. A store that was set aside
    as damaged may hold any session: it is `deleted` if `confirm` says so, and otherwise `kept`.
    """
    ids = several(sessions)
    if everything == bool(ids):
        raise UsageError("name the sessions to forget, or give everything=True")
    forgotten, memories = _forget_sessions(ws, None if everything else ids)
    result: ForgottenSessions = {"forgotten": forgotten, "memories": memories, "deleted": [], "kept": [], "unknown": []}
    for damaged in state.DAMAGED_STORES.paths(ws.repo):
        if confirm and confirm(damaged):
            draining.delete_set_aside(damaged)
        result["kept" if damaged.exists() else "deleted"].append(str(damaged))
    return result


def _forget_sessions(ws: Checkout, ids: list[str] | None) -> tuple[list[str], list[str]]:
    """Forget sessions, and the memories that use alone made of their words. Returns the ids of both."""
    learned = [one for one in ws.catalog().memories(scope="personal") if one.source == LEARNED and not one.pinned]
    turns = []
    if learned and recording.has_sessions(ws):
        turns = recording.read_sessions(ws, lambda opened: list(from_sessions.turns(opened)))
    forgotten = draining.forget(ws.repo, ids, partial(recording.update_store, ws))
    said = [(turn.session, _words(turn.text)) for turn in turns]
    orphans = []
    for memory in learned:
        words = _words(memory.text)
        sessions = {session for session, text in said if words in text}
        if sessions and sessions.issubset(forgotten):
            orphans.append(memory.id)
            forget(ws, memory.id)
    if orphans:
        ws.files.rebuild()
    return forgotten, orphans


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
