"""What an agent is given."""

import os

from basecoat import hosts
from basecoat.delivery import preview
from basecoat.delivery.preview import Preview
from basecoat.errors import UsageError
from basecoat.jobs.checkout import Checkout
from basecoat.model import Several, several
from basecoat.sessions import conversation
from basecoat.sessions import pulse as notes
from basecoat.sessions.pulse import Pulse


def context(
    ws: Checkout,
    files: Several = (),
    agent: str | None = None,
    host: str | None = None,
    *,
    prompt: str | None = None,
    edits: Several = (),
    commands: Several = (),
) -> Preview:
    """Return what a session starts with, what each later step adds and by which cue, and the cost by tier.

    Nothing is counted. The steps are the `prompt`, reading `files`, editing `edits`, and running each of `commands`, in
    that order. With `host` it is what that host's hooks send: less what the host loads by itself, and within its size
    cap.
    """
    catalog = ws.catalog()
    record = hosts.get(host) if host else None
    later = preview.deeds(ws.repo, prompt or "", read=several(files), edited=several(edits), lines=several(commands))
    return catalog.recovering(lambda: preview.play(catalog, record, agent or "", later))


def pulse(ws: Checkout, goal: str = "", progress: str = "", next_steps: str = "", session: str | None = None) -> Pulse:
    """Update a session's note, and return it. What is left empty stays as it was."""
    session = session or os.environ.get("BASECOAT_SESSION") or conversation.current(ws.repo, agent=True)
    if not session:
        raise UsageError("no agent session is under way here; name one with --session")
    if goal or progress or next_steps:
        notes.write(ws.repo, session, goal=goal, progress=progress, next_steps=next_steps)
    return notes.read(ws.repo, session)
