"""Counting uses, and the sessions that they fall in."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TypedDict

from basecoat.errors import NotFoundError
from basecoat.jobs.checkout import Checkout
from basecoat.ladder import tier_status, usage_log
from basecoat.ladder.usage_counts import entry_name
from basecoat.ladder.usage_store import CountsReader
from basecoat.model import Item, Memory, Problem
from basecoat.sessions.turn_index import open_index


class Started(TypedDict):
    session: str


class Ended(TypedDict):
    session: str | None
    counted: bool


def count(
    ws: Checkout, items: Sequence[Item], *, session: str | None = None, how: str = "lookup", query: str | None = None
) -> None:
    """Record a use of each item, and that the session exists. Raises OSError if that cannot be written.

    `how` is one of `model.WAYS`. A `session` that starts with `~` names a connection, and is used only if its
    conversation is unknown. A `query` is kept if there are no items.
    """
    usage_log.count(ws.repo, items, session, how, query)


def session_start(ws: Checkout, name: str | None = None) -> Started:
    """Put the lookups from here on in one session. It counts from the first of them."""
    session = (name or os.urandom(6).hex())[:200]
    usage_log.note(ws.repo, "start", session=session, within=usage_log.served_conversation(ws.repo))
    return {"session": session}


def session_end(ws: Checkout) -> Ended:
    """End the `session` that was started, or the current run of lookups. It has `counted` if it had a lookup."""
    within = usage_log.served_conversation(ws.repo)
    counts = ws.kept(CountsReader).refresh()
    session = counts.started(within, int(time.time()))
    usage_log.note(ws.repo, "end", within=within)
    return {"session": session, "counted": bool(session and counts.has_counted(session))}


def earned(ws: Checkout, items: Sequence[Item]) -> dict[str, str]:
    """Return the tier that each of these has newly earned by this clone's uses, by id.

    Cheap enough for every lookup.
    """
    movable = ("personal", ws.repo.shared_scope)
    memories = [item.memory for item in items if item.memory and item.scope in movable]
    if not memories:
        return {}
    return tier_status.announced(ws.repo, ws.kept(CountsReader).refresh(), memories)


def uses(ws: Checkout) -> dict[str, int]:
    """Return how often this clone has used each memory, unit and lesson, by id, over all epochs."""
    return ws.kept(CountsReader).refresh().totals()


def carry_usage(ws: Checkout, merged: Sequence[Memory | str], survivor: Memory) -> None:
    """Hand this clone's uses of merged memories (or of units, by id) to the memory that replaces them."""
    names = [f"{old}@0" if isinstance(old, str) else entry_name(old) for old in merged]
    usage_log.note(ws.repo, "carry", names=names, name=entry_name(survivor))


def drop_usage(ws: Checkout, id: str) -> None:
    """Forget this clone's uses of a deleted memory, so that a new one with its subject starts from none."""
    counts = ws.kept(CountsReader).refresh()
    names = [name for name in counts.memories if name.rpartition("@")[0] == id]
    if names:
        with suppress(OSError):
            usage_log.note(ws.repo, "drop", names=names)


def usage_repair(ws: Checkout) -> list[Problem]:
    """Set damaged usage files aside, and say what was wrong."""
    return ws.kept(CountsReader).repair()


def find_item(ws: Checkout, id: str) -> Item:
    """Return the item with this id, from the files or from past sessions."""
    catalog = ws.catalog()
    item = catalog.get(id)
    if item:
        return item
    index = open_index(ws.repo)
    found = index.items(id=id) if index else []
    if found:
        return found[0]
    raise NotFoundError(f"nothing that is served has the id {id!r}; `basecoat list` shows the memories")
