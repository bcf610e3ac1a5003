"""What the jobs on past sessions return. Times are ISO 8601, in UTC."""

from typing import Any, Literal, NotRequired, TypedDict

SqlRow = dict[str, Any]
"""A row of a user's query, which chooses the columns."""


class Receipt(TypedDict):
    """What became of one event. It is not `stored` if its session is forgotten, or it held only injected text."""

    id: str
    session: str
    stored: bool
    redacted: bool


class Drained(TypedDict):
    """How many events were stored, and how many are still in the journal."""

    events: int
    waiting: int


class Pruned(TypedDict):
    turns: int
    units: int


class SessionRow(TypedDict):
    """A session in a list. `title` is its first task. `turns` and `units` are counts."""

    id: str
    host: str
    started: str
    ended: str
    turns: int
    units: int
    title: str


class _Shown(TypedDict):
    id: str
    tier: Literal["L3"]
    session: str
    text: str


class TurnView(_Shown):
    """A turn. It has its neighbours only when it is the item that was asked for."""

    kind: Literal["turn"]
    event: str
    time: str
    role: str
    speaker: str
    tool: str
    command: str
    ok: bool | None
    mark: str | None
    files: list[str]
    changed: list[str]
    refs: list[str]
    privacy: str
    before: NotRequired[list["TurnView"]]
    after: NotRequired[list["TurnView"]]


class Trail(TypedDict):
    task: str
    memories: list[str]
    result: str
    validation: str


class UnitView(_Shown, Trail):
    """A unit. It has its trail, its turns and its neighbours only when it is the item that was asked for."""

    kind: Literal["unit"]
    event: str
    started: str
    ended: str
    agent: str
    type: str
    outcome: str
    quality: float
    files: list[str]
    changed: list[str]
    refs: list[str]
    turns: int
    pinned: bool
    trail: NotRequired[Trail]
    events: NotRequired[list[TurnView]]
    before: NotRequired[list["UnitView"]]
    after: NotRequired[list["UnitView"]]


class LessonView(_Shown):
    kind: Literal["lesson"]
    event: str
    title: str
    category: str


class SessionView(_Shown):
    kind: Literal["session"]
    host: str
    started: str
    ended: str
    turns: int
    title: str
    units: list[UnitView]
    events: list[TurnView]


PastView = SessionView | UnitView | TurnView | LessonView
