"""Bringing the search indexes up to date."""

from functools import partial

from basecoat import state
from basecoat.errors import UsageError
from basecoat.jobs import recording
from basecoat.jobs.checkout import Checkout
from basecoat.ranking.semantic import Indexed, Semantic
from basecoat.sessions import draining
from basecoat.sessions.turn_index import open_index


def index(ws: Checkout, *, semantic: bool | None = None, model: str | None = None, rebuild: bool = False) -> Indexed:
    """Bring the indexes up to date, and turn search by meaning on or off for this clone.

    `model` is a name on Hugging Face or a folder. Embedding can be stopped at any point, and goes on from there.
    """
    if model and semantic is False:
        raise UsageError("a model is of no use with search by meaning off; leave out one of the two")
    if semantic or model:
        ws.kept(Semantic).turn_on(model)
    elif semantic is False:
        ws.kept(Semantic).turn_off()
    if rebuild:
        ws.files.rebuild()
        if state.STORE.exists(ws.repo):
            draining.reindex(ws.repo, wait=60, progress=ws.progress)
    recording.drain(ws, wait=True)
    embedded = embed(ws, most=None, wait=3600)
    sessions, is_on = open_index(ws.repo), ws.kept(Semantic).is_on
    return {
        "files": len(ws.catalog().paths()),
        "sessions": sessions.searcher.num_docs if sessions else 0,
        "semantic": is_on,
        "model": ws.repo.settings["semantic.model"] if is_on else None,
        "embedded": embedded,
    }


def embed(ws: Checkout, most: int | None = 1000, wait: float = 0) -> int:
    """Embed what is new, if search by meaning is on. Returns how many texts that was.

    `most` bounds each step, so that the background process soon gets back to its other work.
    """
    if not ws.kept(Semantic).is_on:
        return 0
    added, update = 0, partial(ws.kept(Semantic).update, most=most, wait=wait, progress=ws.progress)
    # The second round drops the vectors of whatever was forgotten during the first.
    for _ in range(2):
        added += update("files", ws.catalog().index)
        sessions = open_index(ws.repo)
        if sessions:
            added += update("sessions", sessions)
    return added
