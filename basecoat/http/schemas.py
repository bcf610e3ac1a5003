"""What the API takes and gives, as the OpenAPI document shows it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from basecoat.events import MAX_NAME
from basecoat.ranking.request import MAX_QUERY

Privacy = Literal["allow", "redact", "block"]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Strings = list[str] | str | None
FilePath = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]

_TIGHTENS = "Applies if it is stricter than the `privacy` setting."
_ASKS_SOMETHING: list[JsonValue] = [
    {"required": ["refs"], "properties": {"refs": {"minItems": 1}}},
    {"required": ["query"], "properties": {"query": {"pattern": r"\S"}}},
    {"required": ["files"], "properties": {"files": {"minItems": 1}}},
    {"required": ["agent"], "properties": {"agent": {"type": "string"}}},
]


class Event(BaseModel):
    """One event in the neutral format. `session` and `id` together name it, so sending it again is harmless."""

    session: Name | int
    id: Name | int
    role: Literal["user", "assistant", "tool"]
    text: str | None = Field(None, description="What was said, or a tool's output.")
    time: datetime | Literal[""] | None = Field(None, description="ISO 8601; now if left out.")
    speaker: str | None = None
    host: str | None = Field(None, description="The agent's name, by which the report groups tasks.")
    tool: str | None = None
    command: str | None = None
    ok: bool | None = Field(None, description="Whether a tool call succeeded.")
    files: Strings = None
    changed: Strings = Field(None, description="The files that a tool call wrote.")
    refs: Strings = Field(None, description="Commits, pull requests and issues.")
    privacy: Privacy | Literal[""] | None = Field(None, description=_TIGHTENS)


class EventReceipt(BaseModel):
    id: str
    session: str
    stored: bool = Field(description="False if it was dropped on purpose, as a forgotten session's events are.")
    redacted: bool


class Receipt(BaseModel):
    id: str = Field(description="The id of the event, or of the last of many.")
    stored: bool = Field(description="True if every event is on disk. If false, sending them again changes nothing.")
    events: list[EventReceipt]


class Question(BaseModel):
    """Give `query`, `files`, `agent` or `refs`. An unknown key is refused, so that a misspelt `privacy` cannot pass."""

    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"anyOf": _ASKS_SOMETHING})

    query: str = Field("", max_length=MAX_QUERY, examples=["how do we retry payments"])
    files: list[FilePath] = Field([], max_length=200, description="The files in play, from the repository's root.")
    agent: Name | None = None
    refs: list[Name] = Field([], max_length=50, description="Keeps what names one of these commits, issues or PRs.")
    top_k: int = Field(5, ge=1, le=1000)
    tokens_max: int = Field(2000, ge=0, le=10**9, description="Bounds the whole answer; 0 is no limit.")
    time_ms: float | None = Field(None, ge=0, le=10**9, description="A tier with no time left is skipped, and named.")
    privacy: Privacy | None = Field(None, description=f"{_TIGHTENS} `block` leaves sessions out.")
    session: Name | None = Field(None, description="The conversation in which the uses are counted.")
    count: bool = Field(True, description="Whether confident hits count as uses. The read-only token never counts.")

    @field_validator("top_k", "tokens_max", mode="before")
    @classmethod
    def _whole(cls, value: object) -> object:
        """To JSON, 500.0 is an integer."""
        return int(value) if isinstance(value, float) and value.is_integer() else value


class Hit(BaseModel):
    """As `basecoat lookup --json` gives it, with further keys for files and turns."""

    model_config = ConfigDict(extra="allow")

    id: str
    tier: str
    kind: str
    text: str
    reason: str
    score: float
    confident: bool
    stale: bool


class Stats(BaseModel):
    hits: int
    omitted: int = Field(description="Hits that `tokens_max` had no room for.")
    tokens: int
    time_ms: float
    privacy: Privacy = Field(description="The mode that applied.")
    backlog: int = Field(description="Events that are stored but not yet searchable.")


class Answer(BaseModel):
    hits: list[Hit]
    degraded: list[str] = Field(description="What was skipped, and why.")
    stats: Stats


class Health(BaseModel):
    status: Literal["ok"]
    version: str


class Refusal(BaseModel):
    error: str
    request_id: str
