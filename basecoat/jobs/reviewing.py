"""Listing and rejecting what waits for a person."""

from basecoat import state
from basecoat.authoring import pending
from basecoat.errors import NotFoundError
from basecoat.jobs import counting, guard_review, recording
from basecoat.jobs.checkout import Checkout
from basecoat.jobs.offers import GUARD_PREFIX, already_said, waiting_lessons
from basecoat.lessons import review_rows
from basecoat.lessons.extraction import Lesson
from basecoat.lessons.review_rows import Review, Verdict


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
    elif id.startswith(GUARD_PREFIX):
        guard_review.reject(ws, id)
    else:
        id = find_lesson(ws, id).id
        state.VERDICTS.update(ws.repo, {id: "rejected"})
        recording.drain(ws)
    return {"id": id, "outcome": "rejected", "memory": None, "path": None}


def find_lesson(ws: Checkout, id: str) -> Lesson:
    for lesson in waiting_lessons(ws):
        if id.lower() in (lesson.id, lesson.id.partition("/")[2]):
            return lesson
    raise NotFoundError(f"nothing with the id {id!r} is waiting; `basecoat review --list` shows what is")
