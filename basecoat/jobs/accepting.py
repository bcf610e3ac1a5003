"""Accepting a lesson, a skill draft or an agent's change."""

from typing import Any

from basecoat import state
from basecoat.authoring import pending
from basecoat.authoring.pending import Change
from basecoat.authoring.views import Stored
from basecoat.check.conflicts import served
from basecoat.errors import BasecoatError, UsageError
from basecoat.jobs import (
    counting,
    erasing,
    forgetting,
    guard_review,
    merging,
    moving,
    past_sessions,
    rating,
    recording,
    remembering,
    reviewing,
    sharing,
)
from basecoat.jobs.checkout import Checkout
from basecoat.jobs.offers import GUARD_PREFIX
from basecoat.lessons import skills
from basecoat.lessons.extraction import Lesson
from basecoat.lessons.review_rows import Verdict
from basecoat.library import frontmatter, store, trail
from basecoat.model import AGENT, Item, Memory


def accept(
    ws: Checkout,
    id: str,
    *,
    scope: str = "project",
    text: str | None = None,
    subject: str | None = None,
    category: str | None = None,
) -> Verdict:
    """Store a lesson as a memory or a draft as a skill, perhaps with new `text`; or make an agent's change.

    An empty `scope` means the one that was proposed with the lesson, or else project.
    """
    if id.startswith((pending.PREFIX, GUARD_PREFIX)) and (text, subject, category) != (None, None, None):
        raise UsageError("an agent's change or a guard is accepted as it is; edit the memory afterwards")
    if id.startswith(pending.PREFIX):
        changed = _allow(ws, id).memory
        conflicts = served.of_memory(ws.catalog(), changed)
        return {"id": id, "outcome": "accepted", "memory": changed, "path": None, "conflicts": conflicts}
    if id.startswith(GUARD_PREFIX):
        return guard_review.accept(ws, id)
    lesson = reviewing.find_lesson(ws, id)
    best = lesson.best
    if text is None:
        text = skills.draft(best.text.split("\n")) if best.kind == "skill" else best.text
    where = (lesson.basis and lesson.basis.source) or f"session {lesson.sightings[0].session}"
    why = f"accepted {best.id} in review; seen {len(lesson.sightings)}×, first in {where}"
    with ws.repo.writing(), trail.because(why):
        if best.kind == "skill" and (scope or "project").lower() == "project":
            made, path = None, skills.write(ws.repo, text)
        else:
            stored = _remember(ws, lesson, text, {"scope": scope, "subject": subject, "category": category})
            made, path = stored["id"], stored["path"]
            counting.carry_usage(ws, [best.id], ws.catalog().memory(made))
        state.VERDICTS.update(ws.repo, {best.id: "accepted"})
    recording.drain(ws)
    conflicts = served.of_memory(ws.catalog(), made or "")
    return {"id": best.id, "outcome": "accepted", "memory": made, "path": path, "conflicts": conflicts}


def _remember(ws: Checkout, lesson: Lesson, text: str, chosen: dict[str, str | None]) -> Stored:
    """Store a lesson with the options that the person has chosen, or else those that were proposed."""
    options: dict[str, Any] = {"category": lesson.label.category, "domain": next(iter(lesson.label.concepts), None)}
    if lesson.basis:
        options |= lesson.basis.options
    options |= {name: value for name, value in chosen.items() if value}
    options["source"] = store.actor() or "review"
    if lesson.best.kind == "skill":
        text = frontmatter.parse(text).body
    if not lesson.basis:
        return remembering.remember(ws, text, **options)
    with ws.repo.working_in("."):
        return remembering.remember(ws, text, **options)


def _allow(ws: Checkout, id: str) -> Change:
    """Make a waiting change, unless its memory has been rewritten since the agent saw it."""
    who = "agent, accepted by an agent" if store.actor() else "agent, accepted in review"
    change = pending.get(ws.repo, id)
    with ws.repo.writing():
        if change.was and subject_of(ws, change.action, change.memory).text != change.was:
            raise BasecoatError(f"{change.memory} has changed since {id} was proposed; reject it, and edit by hand")
        with ws.repo.working_in(change.folder), trail.because(change.reason or id, who):
            perform(ws, change)
        pending.remove(ws.repo, change)
    return change


def subject_of(ws: Checkout, action: str, id: str) -> Memory | Item:
    """Return the memory that a request is about. A downvote can also be about a row of the org's hot index."""
    catalog = ws.catalog()
    item = catalog.get(id)
    if item and item.scope == "org" and not ws.repo.is_org:
        if action not in ("downvote", "share"):
            raise BasecoatError(
                f"{item.id} belongs to the org; change it in the org repository, "
                f"or downvote it with `basecoat feedback {item.id} --wrong`"
            )
        return item.memory or item
    return catalog.memory(id)


def perform(ws: Checkout, change: Change) -> None:
    """Make an agent's change, whoever allowed it."""
    id, options = change.memory, change.options or {}
    as_agent: dict[str, Any] = {"source": AGENT} | options
    match change.action:
        case "supersede" | "remember":
            remembering.remember(ws, change.text, **as_agent)
        case "replace" if "subject" in options:
            remembering.remember(ws, change.text, **as_agent)
        case "replace":
            as_agent.setdefault("undispute", True)
            remembering.edit(ws, id, change.text, **as_agent)
        case "edit":
            remembering.edit(ws, id, **options)
        case "remove":
            forgetting.forget(ws, id, change.reason)
        case "downvote":
            rating.feedback(ws, id, wrong=True, reason=change.reason)
        case "pin" | "unpin" if id.startswith("unit/"):
            past_sessions.session_pin(ws, id, change.action == "pin")
        case "pin" | "unpin":
            remembering.pin(ws, id, change.action == "pin")
        case "promote":
            moving.promote(ws, id if change.was else None, to=options.get("to"))
        case "demote":
            moving.demote(ws, id)
        case "merge":
            for ids in options["groups"]:
                merging.merge(ws, ids)
        case "share":
            sharing.share(ws, id, **options)
        case "forget":
            erasing.session_forget(ws, **options)
        case _:
            raise BasecoatError(f"{change.id} was queued by a newer basecoat; upgrade, or reject it")
