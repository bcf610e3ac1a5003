"""What a repository holds that basecoat can help with, for `init` to show."""

from typing import NamedTuple

from basecoat.adopt import originals
from basecoat.adopt.results import Adopted
from basecoat.check.issues import Issue
from basecoat.errors import BasecoatError
from basecoat.jobs import adopting, checking, recording
from basecoat.jobs.checkout import Checkout
from basecoat.library.following import origin
from basecoat.library.sources import RULE_FORMS, form
from basecoat.report import costs
from basecoat.sessions.importing import Importer

_OUTGROWN = ("drift", "conflict")


class Survey(NamedTuple):
    cost: costs.Summary
    outgrown: list[Issue]
    """Instructions that name what is gone, or contradict each other."""
    errors: int
    """How many `check` finds."""
    adoption: Adopted | None
    """What `adopt` would make of the team's instruction files that nobody has adopted."""
    transcripts: int
    """How many there are to import. Zero once this clone has sessions."""


def survey(ws: Checkout) -> Survey:
    """Return what requests cost, what has drifted, what could be adopted and what could be imported."""
    checked = checking.check(ws)
    return Survey(
        cost=costs.summary(ws.files),
        outgrown=[problem for problem in checked["problems"] if problem["kind"] in _OUTGROWN],
        errors=checked["errors"],
        adoption=_adoption(ws),
        transcripts=0 if recording.has_sessions(ws) else len(Importer(ws.repo, None).find([])),
    )


def _adoption(ws: Checkout) -> Adopted | None:
    try:
        return adopting.adopt(ws, _not_adopted(ws), dry_run=True)
    except BasecoatError:  # There is no file to adopt, or one cannot be read, which `check` reports.
        return None


def _not_adopted(ws: Checkout) -> list[str]:
    """Return the team's instruction files from which no memory comes."""
    root = ws.repo.root
    adopted = {origin(memory) for memory in ws.files.memories()}
    found = originals.find(ws.repo, [str(root)])
    private = originals.private(ws.repo, found)
    paths = [file.relative_to(root).as_posix() for file in found if file not in private]
    return [str(root / path) for path in paths if path not in adopted and form(path) in RULE_FORMS]
