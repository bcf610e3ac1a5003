"""Showing one item whole."""

from contextlib import suppress
from typing import Any

from basecoat.authoring import provenance, views
from basecoat.authoring.provenance import Row
from basecoat.authoring.views import ItemView, MemoryView
from basecoat.errors import BusyError, NotFoundError
from basecoat.jobs import counting, listing, past_sessions
from basecoat.jobs.checkout import Checkout


def show(
    ws: Checkout, id: str, *, history: bool = False, fetched: bool = False
) -> MemoryView | ItemView | dict[str, Any]:
    """One item whole: a memory with its counts and its next move, a file, a session, a unit or a turn.

    `fetched` says that an agent is asking, which counts as a use.
    """
    catalog = ws.catalog()
    item = catalog.get(id)
    if item and not item.memory:
        return views.of_item(item, catalog)
    try:
        shown = listing.memory_views(ws, [catalog.memory(id)], catalog.hidden())[0]
    except NotFoundError as error:
        try:
            return dict(past_sessions.session_show(ws, id))
        except (NotFoundError, BusyError) as other:
            raise other if isinstance(other, BusyError) and ":" not in id else error from None
    if item and fetched:
        with suppress(OSError):
            counting.count(ws, [item], how="fetch")
    if history:
        shown["history"] = provenance.of(ws.repo, catalog.memory(shown["id"]))
    return shown


def history(ws: Checkout, id: str) -> list[Row]:
    """Who or what created, changed and moved a memory, and why, oldest first."""
    return provenance.of(ws.repo, ws.catalog().memory(id))
