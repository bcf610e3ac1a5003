"""Memories and other items as the data that `remember`, `show` and `list` return."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from basecoat.catalog import Catalog
from basecoat.ladder.tier_status import TierStatus
from basecoat.library import citations, fields
from basecoat.model import Fault, Item, Memory, today
from basecoat.search import tags

FLAGS = ("pinned", "stale", "disputed", "expired", "hidden")
"""The keys of a view that are shown as a word if they are set."""


class Contradiction(TypedDict):
    """A statement that a memory contradicts. `id` is a memory's, or an instruction file's path and line."""

    id: str
    path: str
    line: int
    text: str
    reason: str


class Stored(fields.Values):
    """A memory that was just written. `problems` are what kept the change from reaching the generated files."""

    id: str
    tier: str
    scope: str
    path: str
    text: str
    outcome: str
    problems: list[Fault]
    conflicts: list[Contradiction]
    noisy: list[str]
    """Which of its guards would fire on much of the project's recent history."""


class Refusal(TypedDict):
    line: int
    reason: str


class Batch(TypedDict):
    memories: list[Stored]
    refused: list[Refusal]
    problems: list[Fault]


class MemoryFields(fields.Values):
    """A `Memory`, and whether it is still served and true to the code."""

    id: str
    kind: str
    scope: str
    path: str
    subject: str
    text: str
    pattern: str
    tier: str
    stale: bool
    stale_citations: list[str]
    hidden: bool
    expired: bool


class CueCount(TypedDict):
    """One of a memory's cues, by its key in the header, and how often it has brought the memory in this clone."""

    cue: str
    value: str
    fired: int


class HistoryRow(TypedDict):
    when: str
    who: str
    what: str
    why: str


class MemoryView(MemoryFields, TierStatus):
    cues: NotRequired[list[CueCount]]  # Only from `show`.
    drift: NotRequired[list[str]]  # What its text names that is gone; only when stale ones are listed.
    history: NotRequired[list[HistoryRow]]


class ItemView(TypedDict):
    """Hand-written text, which has no counts and cites nothing."""

    id: str
    kind: str
    tier: str
    scope: str
    path: str
    line: int
    title: str
    text: str
    apply_to: list[str]
    uses: int
    sessions: int
    stale: bool


def stored(memory: Memory, outcome: str, problems: Sequence[Fault] = ()) -> Stored:
    """Return a memory that was just written as data. The caller fills in `conflicts` and `noisy`."""
    return {
        "id": memory.id,
        "tier": memory.tier,
        "scope": memory.scope,
        "path": memory.path,
        "text": memory.text,
        **fields.to_json(memory),
        "outcome": outcome,
        "problems": list(problems),
        "conflicts": [],
        "noisy": [],
    }


def warning(id: str, conflict: Contradiction) -> str:
    """Return the sentence that tells whoever wrote a memory what it contradicts."""
    return f'{id} contradicts {conflict["id"]}, "{conflict["text"]}": {conflict["reason"]}; change one of them'


def of_memory(memory: Memory, checker: citations.Checker, hidden: frozenset[str]) -> MemoryFields:
    """Return a memory as data. `hidden` holds the ids that are not served."""
    lost = checker.lost(memory)
    return {
        "id": memory.id,
        "scope": memory.scope,
        "path": memory.path,
        "subject": memory.subject,
        "text": memory.text,
        "pattern": memory.pattern,
        "tier": memory.tier,
        **fields.to_json(memory),
        "kind": "memory",
        "stale": bool(lost),
        "stale_citations": lost,
        "hidden": memory.id in hidden,
        "expired": bool(memory.until) and memory.until < today(),
    }


def of_item(item: Item, catalog: Catalog) -> ItemView:
    """Return an item as data. For a file's first section, that has the text of the whole file."""
    text = catalog.text(item.path) if tags.HEAD in item.tags else item.text
    return ItemView(
        id=item.id, kind=item.kind, tier=item.tier, scope=item.scope, path=item.path, line=item.line, title=item.title,
        text=text, apply_to=list(item.globs), uses=0, sessions=0, stale=False,
    )  # fmt: skip
