"""Where memories stand on the ladder, and moving one down."""

from collections.abc import Sequence

from basecoat.jobs import compiling
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.mover import Mover, Promoted
from basecoat.ladder.tier_status import TierStatus
from basecoat.ladder.tiered import TieredMemories
from basecoat.ladder.usage_store import CountsReader
from basecoat.model import Memory


def standing(ws: Checkout, memories: Sequence[Memory]) -> dict[str, TierStatus]:
    """Return each memory's counts, heat and next move, by id."""
    return mover(ws, sweep=False).standings(list(memories))


def demote(ws: Checkout, id: str, *, dry_run: bool = False) -> Promoted:
    """Move a memory to L4 (an org's to L3s), where its uses start again from none in every clone."""
    with compiling.locked(ws, unless=dry_run):
        return mover(ws).move(id, None, dry_run=dry_run)


def mover(ws: Checkout, sweep: bool = True) -> Mover:
    """Return a `Mover`. Without `sweep`, it sees the files as the calling job has just seen them."""
    tiered = compiling.tiered(ws) if sweep else TieredMemories(ws.files if ws.files.generation else ws.catalog())
    return Mover(tiered, ws.kept(CountsReader).refresh())
