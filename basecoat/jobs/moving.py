"""Where memories stand on the ladder, and moving them up and down."""

from collections.abc import Sequence

from basecoat.errors import UsageError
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

    With `shared=False` only personal memories move, and no file of the working tree changes.
    """
    if (id is None) != (to is None):
        raise UsageError("to move one memory give both: basecoat promote ID --to L2 (or L1, L0)")
    with compiling.locked(ws, unless=dry_run):
        if id is not None:
            return mover(ws).move(id, to, dry_run=dry_run)
        return mover(ws).promote(shared=shared, personal=personal, dry_run=dry_run)


def demote(ws: Checkout, id: str, *, dry_run: bool = False) -> Promoted:
    """Move a memory to L4 (an org's to L3s), where its uses start again from none in every clone."""
    with compiling.locked(ws, unless=dry_run):
        return mover(ws).move(id, None, dry_run=dry_run)


def mover(ws: Checkout, sweep: bool = True) -> Mover:
    """Return a `Mover`. Without `sweep`, it sees the files as the calling job has just seen them."""
    if sweep:
        ws.files.sweep()
    elif not ws.files.generation:
        ws.files.refresh()
    return Mover(TieredMemories(ws.files), ws.kept(CountsReader).refresh())
