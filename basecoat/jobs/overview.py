"""How the memory stands: its cost, and what waits for a person."""

from contextlib import suppress

from basecoat.authoring import pending
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError
from basecoat.jobs import listing, moving, offers, recording, syncing
from basecoat.jobs.checkout import Checkout
from basecoat.lessons import tally
from basecoat.library import following
from basecoat.library.citations import Checker
from basecoat.model import SCOPES
from basecoat.report import costs
from basecoat.report.status import Earned, Past, Status, Waiting


def status(ws: Checkout) -> Status:
    """Return the tokens by tier, the files that cost most on every request, and whatever waits for a person."""
    with ws.one_sweep() as catalog:
        return _status(ws, catalog)


def _status(ws: Checkout, catalog: Catalog) -> Status:
    memories, hidden = catalog.memories(), catalog.hidden()
    live = [memory for memory in memories if memory.id not in hidden]
    checker = Checker(ws.repo)
    past, waiting, degraded = _past(ws)
    earned, falling = _due_moves(ws, hidden)
    try:
        org = syncing.org_status(ws)
    except OSError as error:
        org, degraded = None, [*degraded, f"team: unknown: {error}"]
    return {
        "root": str(ws.repo.root),
        **costs.summary(catalog),
        "memories": {scope: sum(memory.scope == scope for memory in live) for scope in SCOPES},
        "history": past,
        "review": waiting,
        "earned": earned,
        "falling": falling,
        "stale": [memory.id for memory in live if checker.lost(memory)],
        "behind": [memory.id for memory in catalog.behind()],
        "without_cues": [memory.id for memory in following.without_cues(memories)],
        "overridden": [proposal.memory.id for proposal in offers.overridden(ws)],
        "disputed": [memory.id for memory in live if memory.disputed],
        "skipped": [{"path": path, "message": message} for path, _, message in listing.skipped(ws)],
        "org": org,
        "degraded": degraded,
    }


def _due_moves(ws: Checkout, hidden: frozenset[str]) -> tuple[list[Earned], list[Earned]]:
    """Return the moves up, and the repository's moves down, that wait for `promote`."""
    up: list[Earned] = []
    down: list[Earned] = []
    with suppress(OSError):
        mover = moving.mover(ws, sweep=False)
        for move in mover.plan(ws.repo.shared_scope) + mover.plan("personal"):
            row: Earned = {"id": move.memory.id, "from": move.memory.tier, "to": move.to}
            if move.climbs and move.memory.id not in hidden:
                up.append(row)
            elif not move.climbs and move.memory.scope != "personal":
                down.append(row)
    return up, down


def _past(ws: Checkout) -> tuple[Past, Waiting, list[str]]:
    """Count the sessions and what waits for review. Also returns why they could not be counted, if so."""
    past: Past = {"sessions": 0, "turns": 0}
    waiting: Waiting = {"lessons": 0, "changes": 0}
    try:
        waiting["changes"] = len(pending.waiting(ws.repo))
        counted = tally.Tally(sessions=0, turns=0, lessons=[])
        if recording.has_sessions(ws):
            counted = tally.read(ws.repo) or recording.read_sessions(ws, tally.count)
        past = {"sessions": counted.sessions, "turns": counted.turns}
        waiting["lessons"] = offers.count_lessons(ws, counted)
    except (BasecoatError, OSError) as error:
        return past, waiting, [f"L3: not counted: {error}"]
    return past, waiting, []
