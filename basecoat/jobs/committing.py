"""Judging what is staged, for the commit hook."""

from basecoat.jobs.checkout import Checkout
from basecoat.ladder import commit_hook
from basecoat.ladder.commit_hook import Judged


def compile_staged(ws: Checkout, check: bool = False, *, as_hook: bool = False) -> Judged:
    """Compile from what is staged, into the working tree. `as_hook` also moves memories, like the commit hook."""
    return commit_hook.judge(ws.repo, dry_run=check, as_hook=as_hook)
