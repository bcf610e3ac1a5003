"""The usage log, and the logs of moves and missed lookups beside it. Hooks call this: no lock, no heavy import."""

import os
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from basecoat import state
from basecoat.model import WAYS, Item, Memory
from basecoat.repo import Repo
from basecoat.search import tags
from basecoat.sessions import conversation
from basecoat.settings import in_ci

_FOLD_AT_BYTES = 400_000
_MAX_NAME = 200


def count(repo: Repo, items: Sequence[Item], session: str | None, how: str, query: str | None) -> None:
    """Record one occasion of use. Only memories, units and lessons are counted; other text never moves."""
    if how not in WAYS:
        raise ValueError(f"how must be one of {', '.join(WAYS)}")
    if in_ci():
        return
    named = os.environ.get("BASECOAT_SESSION", "")
    if session and not session.startswith("~"):
        named = session
    within = "" if named else served_conversation(repo, session)
    counted = [item for item in items if item.memory or item.kind == "unit"]
    used = [(item.id, item.memory.epoch if item.memory else 0, item.tier) for item in counted]
    note(repo, how, session=named[:_MAX_NAME], within=within, used=used)
    # Finding only the question itself, as it was asked before, is a miss too.
    is_miss = how == "lookup" and all(tags.value_of(item, "role") == "user" for item in items)
    if query and is_miss and repo.settings["record"]:
        _note_miss(repo, query, named or within)


def note_fired(repo: Repo, fired: Sequence[tuple[str, str, str]]) -> None:
    """Record that cues have brought memories: the id, the cue's key and its value. That is loading, and never a use."""
    if fired and not in_ci():
        note(repo, "fired", cues=fired)


def note_stop(repo: Repo, memory: Memory, session: str) -> None:
    """Record that a memory's guard has stopped a call, which is also a use."""
    item = Item(memory.id, "memory", memory.tier, memory.scope, memory.text, memory=memory)
    count(repo, [item], session, "guard", None)
    if not in_ci():
        note(repo, "stop", name=f"{memory.id}@{guards_edition(memory)}", repeated=False)


def note_repeat(repo: Repo, memory: Memory) -> None:
    """Record that an agent has repeated a call that a memory's guard had stopped."""
    if not in_ci():
        note(repo, "stop", name=f"{memory.id}@{guards_edition(memory)}", repeated=True)


def guards_edition(memory: Memory) -> int:
    """Return a number that changes with a memory's guards, so that a guard that is mended starts its counts afresh."""
    return zlib.crc32("\n".join(map(str, memory.guards)).encode(errors="replace"))


def served_conversation(repo: Repo, connection: str | None = None) -> str:
    """Return the agent conversation that this process serves, else its connection (`~name`); "" in a terminal."""
    return (conversation.current(repo, agent=bool(connection)) or connection or "")[:_MAX_NAME]


def note(repo: Repo, how: str, **fields: object) -> None:
    """Append one entry to the usage log, and fold the log if no reader has kept it short."""
    if _append(repo, state.USAGE_LOG, {"how": how, **fields}) > _FOLD_AT_BYTES:
        from basecoat.ladder.usage_store import CountsReader

        CountsReader(repo).refresh()


def note_move(repo: Repo, move: Mapping[str, Any]) -> None:
    """Log a move for the report. A sandbox that forbids the write does not stop the moves."""
    with suppress(OSError):
        _append(repo, state.MOVES, move, limit=1_000_000)


def moves(repo: Repo) -> list[dict[str, Any]]:
    """Return the moves made in this clone, oldest first: `time` in seconds, `id`, `from`, `to` and `reason`."""
    return state.MOVES.records(repo)


def misses(repo: Repo) -> list[dict[str, Any]]:
    """Return the latest lookups that found nothing, oldest first: `time` in seconds and the redacted `query`."""
    return state.MISSES.records(repo)


def _note_miss(repo: Repo, query: str, session: str) -> None:
    """Log a query that found nothing, in the folder that forgetting a session clears."""
    from basecoat.sessions import privacy

    if state.is_forgotten(repo, session):
        return
    text = privacy.for_note(repo, query)
    if text:
        _append(repo, state.MISSES, {"query": text[:200]}, limit=100_000)


def _append(repo: Repo, log: state.Place, entry: Mapping[str, Any], limit: int = 0) -> int:
    return log.append(repo, {"time": int(time.time()), **entry}, limit=limit)
