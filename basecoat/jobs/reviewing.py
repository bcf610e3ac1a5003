"""Listing and rejecting what waits for a person."""

from functools import cache

from basecoat import state
from basecoat.authoring import pending
from basecoat.authoring.meaning import gist
from basecoat.errors import NotFoundError
from basecoat.jobs import counting, guard_review, recording
from basecoat.jobs.checkout import Checkout
from basecoat.lessons import extraction, proposals, review_rows
from basecoat.lessons.extraction import Lesson
from basecoat.lessons.review_rows import Review, Verdict
from basecoat.search.index import guarded, where
from basecoat.search.keywords import Keywords


def review(ws: Checkout) -> Review:
    """Return what waits for a person: agents' changes, lessons and skill drafts by importance, then guards."""
    degraded = [f"{file} is damaged; delete it" for file in pending.damaged(ws.repo)]
    found = waiting_lessons(ws)
    with ws.one_sweep():
        known = already_said(ws, [lesson.best.text for lesson in found])
        guards = map(guard_review.as_candidate, guard_review.waiting(ws))
    uses = counting.uses(ws)
    fresh = [review_rows.of_lesson(lesson, uses.get(lesson.id, 0)) for lesson in found if lesson.best.text not in known]
    fresh.sort(key=lambda candidate: -candidate["importance"])
    changes = map(review_rows.of_change, pending.waiting(ws.repo))
    return {"candidates": [*changes, *fresh, *guards], "degraded": degraded}


def reject(ws: Checkout, id: str) -> Verdict:
    """Drop a lesson or a draft for good, however often it is said again; or refuse an agent's change."""
    if id.startswith(pending.PREFIX):
        pending.remove(ws.repo, pending.get(ws.repo, id))
    elif id.startswith(guard_review.PREFIX):
        guard_review.reject(ws, id)
    else:
        id = find_lesson(ws, id).id
        state.VERDICTS.update(ws.repo, {id: "rejected"})
        recording.drain(ws)
    return {"id": id, "outcome": "rejected", "memory": None, "path": None}


def waiting_lessons(ws: Checkout) -> list[Lesson]:
    """Return the lessons without a verdict. A proposal takes the place of what the rules found in the same turn."""
    found = recording.read_sessions(ws, extraction.waiting) if recording.has_sessions(ws) else []
    proposed = proposals.stored(ws.repo)
    judged_turns = {(proposal.session, proposal.event) for proposal in proposed}
    verdicts = state.VERDICTS.read(ws.repo)
    return [
        *(lesson for lesson in proposals.lessons(proposed) if lesson.id not in verdicts),
        *(lesson for lesson in found if (lesson.best.session, lesson.best.event) not in judged_turns),
    ]


def find_lesson(ws: Checkout, id: str) -> Lesson:
    for lesson in waiting_lessons(ws):
        if id.lower() in (lesson.id, lesson.id.partition("/")[2]):
            return lesson
    raise NotFoundError(f"nothing with the id {id!r} is waiting; `basecoat review --list` shows what is")


def already_said(ws: Checkout, texts: list[str]) -> set[str]:
    """Return those of these texts that a memory says already."""
    if not texts:
        return set()
    catalog = ws.catalog()
    hidden, said = catalog.hidden(), cache(gist)

    @guarded()
    def is_known(text: str) -> bool:
        nearest = Keywords(catalog.index, text).find(20, where(kind="memory"))
        memories = filter(None, (catalog.index.item(address).memory for _, address in nearest))
        return any(said(one.pattern) == said(text) for one in memories if one.id not in hidden and not one.disputed)

    return catalog.recovering(lambda: set(filter(is_known, texts)))
