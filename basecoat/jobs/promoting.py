"""Running the ladder."""

from basecoat.errors import UsageError
from basecoat.jobs import compiling, moving
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.mover import Promoted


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
    if id is not None:
        with compiling.locked(ws, unless=dry_run):
            return moving.mover(ws).move(id, to, dry_run=dry_run)
    with compiling.locked(ws, unless=dry_run):
        return moving.mover(ws).promote(shared=shared, personal=personal, dry_run=dry_run)
