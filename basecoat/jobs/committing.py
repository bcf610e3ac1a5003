"""Judging what is staged, for the commit hook."""

from basecoat.jobs.checkout import Checkout
from basecoat.ladder import committing
from basecoat.ladder.committing import Judged


def compile_staged(ws: Checkout, check: bool = False, *, as_hook: bool = False) -> Judged:
    """Compile from what is staged, into the working tree. `as_hook` also moves memories, like the commit hook."""
    return committing.judge(ws.repo, dry_run=check, as_hook=as_hook)
