"""Lessons and agents' changes as the data that `review` returns."""

from typing import Any, NotRequired, TypedDict

from basecoat.authoring import pending
from basecoat.authoring.views import Contradiction
from basecoat.lessons import classify, skills
from basecoat.lessons.extraction import Lesson
from basecoat.model import iso_time

MAX_SOURCES = 20


class Source(TypedDict):
    session: str
    event: str
    time: str


class Candidate(TypedDict):
    """`kind` is lesson, skill, change or guard. A change also has its `action`, its `memory`, what that `was`, and why.

    Its `request` is all that accepting it would do, in one line. A guard's `action` is to add or drop its `guards`.
    A lesson that a model proposed has its `quote`, that quote's `origin` and `source`, and `options` of `remember`.
    """

    id: str
    kind: str
    category: str
    text: str
    concepts: list[str]
    importance: float
    evidence: int
    sessions: int
    uses: int
    own_words: bool
    sources: list[Source]
    action: NotRequired[str]
    memory: NotRequired[str]
    was: NotRequired[str]
    reason: NotRequired[str]
    request: NotRequired[str]
    quote: NotRequired[str]
    origin: NotRequired[str]
    source: NotRequired[str]
    options: NotRequired[dict[str, Any]]
    guards: NotRequired[list[dict[str, object]]]


class Review(TypedDict):
    candidates: list[Candidate]
    degraded: list[str]


class Verdict(TypedDict):
    """`outcome` is accepted or rejected. `memory` and `path` are what accepting made or changed."""

    id: str
    outcome: str
    memory: str | None
    path: str | None
    conflicts: NotRequired[list[Contradiction]]


def of_lesson(lesson: Lesson, uses: int) -> Candidate:
    """Return a lesson as a candidate. `uses` is how often lookups have found it."""
    best, seen, label, basis = lesson
    is_skill = best.kind == "skill"
    candidate: Candidate = {
        "id": best.id,
        "kind": "skill" if is_skill else "lesson",
        "category": label.category,
        "text": skills.draft(best.text.split("\n")) if is_skill else best.text,
        "concepts": list(label.concepts),
        "importance": classify.supported(label.importance, len(seen) - 1 + uses),
        "evidence": len(seen),
        "sessions": len({one.session for one in seen if one.session}),
        "uses": uses,
        "own_words": best.own,
        "sources": [
            {"session": one.session, "event": one.event, "time": iso_time(max(one.time // 10**6, 0))}
            for one in seen[-MAX_SOURCES:]
            if one.session
        ],
    }
    if basis:
        candidate["quote"] = basis.quote
        candidate["origin"] = basis.origin
        candidate["source"] = basis.source
        candidate["options"] = basis.options
    return candidate


def of_change(change: pending.Change) -> Candidate:
    """Return an agent's waiting request as a candidate."""
    return {
        "id": change.id,
        "kind": "change",
        "category": "correction",
        "text": change.text or change.was,
        "concepts": [],
        "importance": 1.0,
        "evidence": 1,
        "sessions": 1,
        "uses": 0,
        "own_words": False,
        "sources": [],
        "action": change.action,
        "memory": change.memory,
        "was": change.was,
        "reason": change.reason,
        "request": pending.describe(change),
    }
