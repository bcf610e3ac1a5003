"""Running the ladder, for memories and for the lessons that have earned a place on it."""

from typing import Any

from basecoat import state
from basecoat.errors import UsageError
from basecoat.jobs import compiling, counting, moving, recording, reviewing
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.mover import MoveRecord, Promoted
from basecoat.library import store, trail
from basecoat.model import today
from basecoat.search import tags
from basecoat.sessions.turn_index import open_index

LEARNED = "learned"
"""The `source` of a memory that use made, and that no person has accepted."""


def promote(
    ws: Checkout,
    id: str | None = None,
    *,
    to: str | None = None,
    dry_run: bool = False,
    personal: bool = True,
    shared: bool = True,
) -> Promoted:
    """Run the ladder both ways and compile, or move one memory `to` a tier by hand.

    Lessons in the user's own words that have earned L2 become personal memories first. With `shared=False` only
    personal memories move, and no file of the working tree changes.
    """
    if (id is None) != (to is None):
        raise UsageError("to move one memory give both: basecoat promote ID --to L2 (or L1, L0)")
    if id is not None:
        with compiling.locked(ws, unless=dry_run):
            return moving.mover(ws).move(id, to, dry_run=dry_run)
    risen = _graduate(ws, dry_run) if personal else {}
    with compiling.locked(ws, unless=dry_run):
        result = moving.mover(ws).promote(shared=shared, personal=personal, dry_run=dry_run)
    for move in result["moves"]:
        if risen.pop(move["id"], None):
            move["from"] = "L3"
    result["moves"] += risen.values()
    return result


def learn(ws: Checkout) -> dict[str, Any]:
    """Make personal memories of the lessons that have earned it, and let Claude label new ones if that is on.

    Lessons are found by every drain. This may wait for the network, so no hook calls it.
    """
    degraded = reviewing.ask_claude(ws, reviewing.waiting_lessons(ws)) if ws.repo.settings["claude.enabled"] else []
    return {"moves": promote(ws, shared=False)["moves"] if _used_lessons(ws) else [], "degraded": degraded}


def _used_lessons(ws: Checkout) -> dict[str, int]:
    needed = ws.repo.settings["promote.l2_uses"]
    return {id: uses for id, uses in counting.uses(ws).items() if id.startswith("lesson/") and uses >= needed}


def _graduate(ws: Checkout, dry_run: bool) -> dict[str, MoveRecord]:
    """Each new memory starts at L4 with its lesson's uses, so the ladder's budgets hold for it too."""
    used = _used_lessons(ws)
    index = open_index(ws.repo) if used else None
    if not (items := index.items(mark=tags.OWN_WORDS, id=used) if index else []):
        return {}
    moves: dict[str, MoveRecord] = {}
    known = reviewing.already_said(ws, [item.text for item in items])
    barred = state.VERDICTS.read(ws.repo) | state.HEARSAY.read(ws.repo)
    with compiling.locked(ws, unless=dry_run):
        catalog = ws.catalog()
        for item in items:
            # Named by its hash, so that no log of ids keeps the words of a forgotten session.
            subject, path = item.id.replace("lesson/", "lessons:"), ""
            if item.text in known or item.id in barred or catalog.get(f"me/{subject}"):
                continue
            reason = f"your own words in session {item.session}, used {used[item.id]} times"
            if not dry_run:
                header = {"category": item.category, "created": today(), "source": LEARNED}
                with trail.because(reason, "basecoat"):
                    memory = store.create(ws.repo, "personal", subject, item.text, header)
                path = memory.path
                counting.carry_usage(ws, [item.id], memory)
                state.VERDICTS.update(ws.repo, {item.id: LEARNED})
            id, to = f"me/{subject}", "L2" if dry_run else "L4"
            moves[id] = {"id": id, "from": "L3", "to": to, "reason": reason, "path": path}
    if moves and not dry_run:
        recording.drain(ws)
    return moves
