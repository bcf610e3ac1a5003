"""Forgetting memories, lessons and sessions."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NotRequired, TypedDict

from basecoat import state
from basecoat.errors import UsageError
from basecoat.jobs import compiling, counting, recording, reviewing, syncing
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.compiler import Fault
from basecoat.lessons import from_sessions
from basecoat.library import store
from basecoat.model import Several, several
from basecoat.org import repository
from basecoat.ranking.semantic import Semantic
from basecoat.sessions import draining


class Forgotten(TypedDict):
    """A memory that is gone. `restored` are the ids of those that it had superseded."""

    id: str
    path: str
    restored: list[str]
    problems: NotRequired[list[Fault]]
    deprecated: NotRequired[bool]


class ForgottenSessions(TypedDict):
    """What `session_forget` removed. Its docstring explains the keys."""

    forgotten: list[str]
    memories: list[str]
    deleted: list[str]
    kept: list[str]
    unknown: list[str]


LEARNED = "learned"
"""The `source` of a memory that 0.1.0 made of a lesson by use alone."""


def forget(ws: Checkout, id: str, reason: str = "") -> Forgotten:
    """Delete a memory, or reject a lesson that `lookup` showed.

    In the org's own files, a memory moves to `deprecated/` instead, with the `reason`.
    """
    result: Forgotten
    if id.lower().startswith("lesson/"):
        result = {"id": reviewing.reject(ws, id)["id"], "path": "", "restored": [], "problems": []}
    else:
        result = _retire(ws, id, reason) or _delete(ws, id)
    if ws.kept(Semantic).is_on:
        ws.kept(Semantic).prune(ws.catalog().index)
    return result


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


def _delete(ws: Checkout, id: str) -> Forgotten:
    """Delete a memory, even one that is withheld."""
    result: Forgotten
    with compiling.changing(ws) as (catalog, touched):
        withheld = [item for item in catalog.items(withheld=id.lower()) if item.scope != "org"] if id else []
        if withheld and not catalog.get(id):
            store.remove(ws.repo, withheld[0].path)
            result = {"id": id.lower(), "path": withheld[0].path, "restored": []}
        else:
            old = catalog.memory(id)
            store.delete(ws.repo, old)
            result = {"id": old.id, "path": old.path, "restored": [*filter(catalog.get, old.supersedes)]}
            touched.append(old)
        counting.drop_usage(ws, result["id"])
    result["problems"] = list(touched.problems) if touched else compiling.recompile(ws)["problems"]
    return result


def _retire(ws: Checkout, id: str, reason: str) -> Forgotten | None:
    """Move a memory to `deprecated/`, if it is among the org's files that this repository tracks."""
    item, folder = ws.catalog().get(id), syncing.org_folder(ws)
    if not item or folder is None or not item.path.startswith(f"{folder}memories/"):
        return None
    with compiling.changing(ws) as (catalog, touched):
        old = catalog.memory(id)
        touched.append(old)
        path = repository.retire(ws.repo, folder, old, reason)
    return {"id": old.id, "path": path, "restored": [], "deprecated": True}
