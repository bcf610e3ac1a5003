"""What an agent is given."""

import os

from basecoat import hosts
from basecoat.delivery import selection
from basecoat.delivery.message import Preview
from basecoat.errors import UsageError
from basecoat.jobs.checkout import Checkout
from basecoat.model import Several, several
from basecoat.sessions import conversation
from basecoat.sessions import pulse as notes
from basecoat.sessions.pulse import Pulse


def context(ws: Checkout, files: Several = (), agent: str | None = None, host: str | None = None) -> Preview:
    """What a session starts with, then what reading `files` adds, and the cost by tier. Nothing is counted.

    With `host` it is what that host's hooks send: less what the host loads by itself, and within its size cap.
    """
    catalog, paths = ws.catalog(), [ws.repo.relative(file) for file in several(files)]
    adapter = hosts.get(host) if host else None
    return catalog.recovering(lambda: selection.preview(catalog, adapter, agent or "", paths))


def pulse(ws: Checkout, goal: str = "", progress: str = "", next_steps: str = "", session: str | None = None) -> Pulse:
    """Update a session's note, and return it. What is left empty stays as it was."""
    session = session or os.environ.get("BASECOAT_SESSION") or conversation.current(ws.repo, agent=True)
    if not session:
        raise UsageError("no agent session is under way here; name one with --session")
    if goal or progress or next_steps:
        notes.write(ws.repo, session, goal=goal, progress=progress, next_steps=next_steps)
    return notes.read(ws.repo, session)
