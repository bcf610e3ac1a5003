"""Telling a reviewer which rules bear on a change."""

from basecoat.check import bearing
from basecoat.check.bearing import Bearing
from basecoat.check.change import since
from basecoat.jobs.checkout import Checkout


def context_diff(ws: Checkout, base: str) -> Bearing:
    """Return the memories and rules that bear on the change since a branch or commit. Nothing is counted."""
    return bearing.on(ws.catalog(), since(ws.repo, base, is_staged=False))
