"""Reading, pinning and pruning past sessions."""

from functools import partial
from typing import TextIO, TypedDict, cast

from basecoat.errors import NotFoundError
from basecoat.jobs import recording
from basecoat.jobs.checkout import Checkout
from basecoat.model import Several, several
from basecoat.search import dates
from basecoat.sessions import database, purging, queries
from basecoat.sessions.database import Store
from basecoat.sessions.shapes import PastView, Pruned, SessionRow, SqlRow


class Exported(TypedDict):
    events: int


class Pinned(TypedDict):
    id: str
    pinned: bool


def session_list(
    ws: Checkout, *, file: str | None = None, since: str | None = None, limit: int = 0
) -> list[SessionRow]:
    """Return sessions, the latest first. `file` keeps those that read or changed a file, or any file in a folder."""
    if not recording.has_sessions(ws):
        return []
    path = ws.repo.relative(file) if file else None
    start = dates.since(since) if since else None
    rows = recording.read_sessions(ws, lambda opened: queries.sessions(opened, path, start, limit))
    return cast("list[SessionRow]", rows)


def session_show(ws: Checkout, id: str) -> PastView:
    """Return a session, a unit or a turn, with its neighbours."""
    if not recording.has_sessions(ws):
        raise NotFoundError(f"no session has the id {id}; there are none yet")
    shown = recording.read_sessions(ws, lambda opened: queries.show(opened, id))
    return cast("PastView", shown)


def session_export(ws: Checkout, out: TextIO, sessions: Several = (), *, anonymous: bool = False) -> Exported:
    """Write these sessions, or all, to `out` in the neutral format. `anonymous` replaces the names that are known."""
    export = partial(queries.export, out=out, chosen=several(sessions), anonymous=anonymous)
    return {"events": recording.read_sessions(ws, export)}


def session_sql(ws: Checkout, query: str) -> list[SqlRow]:
    """Run one SELECT over `sessions`, `turns`, `files`, `refs` and `units`, with no file or network access."""
    return recording.read_sessions(ws, lambda opened: queries.sql(opened, query))


def session_pin(ws: Checkout, id: str, pinned: bool = True) -> Pinned:
    """Keep a unit whatever the retention settings say."""
    recording.drain(ws, wait=True)
    database.run(ws.repo, lambda opened: purging.pin(opened, id, pinned))
    return {"id": id, "pinned": pinned}


def session_prune(ws: Checkout) -> Pruned:
    """Apply the retention settings now. Returns how many turns and units went."""

    def job(opened: Store) -> Pruned:
        recording.update_store(ws, opened)
        removed = purging.retain(opened, partial(recording.used_units, ws), now=True)
        recording.update_store(ws, opened)
        return removed

    return database.run(ws.repo, job)
