"""What `status` returns."""

from typing import TypedDict

from basecoat.org.age import OrgStatus
from basecoat.report.costs import Summary

Earned = TypedDict("Earned", {"id": str, "from": str, "to": str})


class Skipped(TypedDict):
    path: str
    message: str


class Past(TypedDict):
    """What L3 holds."""

    sessions: int
    turns: int


class Waiting(TypedDict):
    """What `review` would offer: lessons and skill drafts from sessions, and changes that agents asked for."""

    lessons: int
    changes: int


class Status(Summary):
    """`degraded` says what could not be counted, and why."""

    root: str
    memories: dict[str, int]
    history: Past
    review: Waiting
    earned: list[Earned]
    falling: list[Earned]
    stale: list[str]
    behind: list[str]
    without_cues: list[str]
    overridden: list[str]
    disputed: list[str]
    skipped: list[Skipped]
    org: OrgStatus | None
    degraded: list[str]
