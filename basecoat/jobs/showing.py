"""Showing one item whole."""

from contextlib import suppress

from basecoat.authoring import provenance, views
from basecoat.authoring.views import CueCount, HistoryRow, ItemView, MemoryView
from basecoat.delivery import due
from basecoat.errors import BusyError, NotFoundError
from basecoat.jobs import counting, listing
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.usage_store import CountsReader
from basecoat.model import Memory
from basecoat.sessions.shapes import PastView


def show(ws: Checkout, id: str, *, history: bool = False, fetched: bool = False) -> MemoryView | ItemView | PastView:
    """Return one item whole: a memory with its counts, cues and next move, a file, a session, a unit or a turn.

    `fetched` says that an agent is asking, which counts as a use.
    """
    catalog = ws.catalog()
    item = catalog.get(id)
    if item and not item.memory:
        return views.of_item(item, catalog)
    try:
        shown = listing.memory_views(ws, [catalog.memory(id)], catalog.hidden())[0]
    except NotFoundError as error:
        from basecoat.jobs import past_sessions  # Showing a memory need not load the session store.

        try:
            return past_sessions.session_show(ws, id)
        except (NotFoundError, BusyError) as other:
            if isinstance(other, BusyError) and ":" not in id:
                raise other from None
            raise error from None
    if item and item.memory:
        shown["cues"] = _cue_counts(ws, item.memory, item.files)
    if item and fetched:
        with suppress(OSError):
            counting.count(ws, [item], how="fetch")
    if history:
        shown["history"] = provenance.of(ws.repo, catalog.memory(shown["id"]))
    return shown


def history(ws: Checkout, id: str) -> list[HistoryRow]:
    """Return who or what created, changed and moved a memory, and why, oldest first."""
    return provenance.of(ws.repo, ws.catalog().memory(id))


def _cue_counts(ws: Checkout, memory: Memory, cited: tuple[str, ...]) -> list[CueCount]:
    """Return a memory's cues, each with how often it has fired. If the usage cannot be read, `next` says so."""
    cues = due.possible(memory, cited)
    fired = [0] * len(cues)
    with suppress(OSError):
        counts = ws.kept(CountsReader).refresh()
        fired = [counts.fired(memory.id, *cue) for cue in cues]
    return [CueCount(cue=cue.key, value=cue.value, fired=count) for cue, count in zip(cues, fired, strict=True)]
