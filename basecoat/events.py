"""The neutral format: one event of a conversation, as hooks, importers, HTTP clients and `session export` give it."""

import time as clock
from typing import Any, NamedTuple

from basecoat.errors import FormatError

ROLES = ("user", "assistant", "tool")
MODES = ("allow", "redact", "block")
LIVE, TRANSCRIPT = "live", "transcript"
SUBAGENT = "subagent"
"""The speaker of what a subagent said or did."""
REFUSED, INTERRUPTED, CANCELLED, STEERING, PLAN = MARKS = ("refused", "interrupted", "cancelled", "steering", "plan")
"""The user refused a call, or interrupted a call or a reply; the host never ran a call; the user spoke while the agent
was at work; the agent's plan was approved."""
MAX_NAME = 500


class Event(NamedTuple):
    """One thing that was said or done in a conversation.

    `session` and `id` together name an event, so sending one again is harmless. An empty `time` means now.
    For a tool call, `text` is the output, and `changed` the part of `files` that it wrote. A hook's events have the
    `source` LIVE; when the transcript brings one again, the two become one turn, whose other id is its `twin`.
    `mark` is one of MARKS, or empty.
    """

    session: str
    id: str
    time: str
    role: str
    text: str = ""
    speaker: str = ""
    tool: str = ""
    ok: bool | None = None
    files: tuple[str, ...] = ()
    refs: tuple[str, ...] = ()
    privacy: str = ""
    host: str = ""
    command: str = ""
    changed: tuple[str, ...] = ()
    memories: tuple[str, ...] = ()
    source: str = ""
    twin: str = ""
    mark: str = ""


_LISTS = frozenset(("files", "refs", "changed", "memories"))
_STRINGS = frozenset(Event._fields) - _LISTS - {"ok"}


def parse(record: object) -> Event:
    """Check one decoded JSON object. Unknown keys are ignored. No message quotes a value, which could be a secret."""
    if not isinstance(record, dict):
        raise FormatError("is not a JSON object")
    found: dict[str, Any] = {"time": ""}
    for key, value in record.items():
        if key in _STRINGS and type(value) is str:
            found[key] = value
        elif value is not None and key in Event._fields:
            found[key] = _converted(key, value)
    for key in ("session", "id"):
        if not 0 < len(found.get(key, "")) <= MAX_NAME:
            raise FormatError(f"needs `{key}`, a string of 1 to {MAX_NAME} characters")
    found["role"] = _one_of(found.get("role", ""), "role", ROLES)
    if found.get("privacy"):
        found["privacy"] = _one_of(found["privacy"], "privacy", MODES)
    if found.get("mark") not in MARKS:
        found["mark"] = ""
    found["time"] = utc(found["time"])
    return Event(**found)


def _converted(key: str, value: object) -> object:
    """Return a value that is not plain text as its field of `Event` holds it."""
    if key in _LISTS:
        parts = [value] if isinstance(value, str) else value
        if not isinstance(parts, list | tuple) or not all(isinstance(part, str) for part in parts):
            raise FormatError(f"`{key}` must be a list of strings")
        return tuple(parts)
    if key == "ok":
        if not isinstance(value, bool):
            raise FormatError("`ok` must be true or false")
        return value
    if type(value) is int and key in ("session", "id"):
        return str(value)
    raise FormatError(f"`{key}` must be a string")


def _one_of(value: str, key: str, choices: tuple[str, ...]) -> str:
    if (choice := value.strip().lower()) not in choices:
        raise FormatError(f"`{key}` must be {', '.join(choices[:-1])} or {choices[-1]}")
    return choice


def utc(time: str) -> str:
    """Return an ISO 8601 time in UTC, ending in Z. One without a zone is taken as UTC, and an empty one as now."""
    if not time:
        seconds, nanoseconds = divmod(clock.time_ns(), 10**9)
        return f"{clock.strftime('%Y-%m-%dT%H:%M:%S', clock.gmtime(seconds))}.{nanoseconds // 1000:06}Z"
    import datetime

    try:
        moment = datetime.datetime.fromisoformat(time.strip().upper())
        offset = moment.utcoffset()
        if offset:
            moment -= offset
    except (ValueError, OverflowError):
        raise FormatError("`time` must be ISO 8601, such as 2026-03-04T10:11:12Z") from None
    text = moment.isoformat()
    return text[: 26 if moment.microsecond else 19] + "Z"


def to_record(event: Event) -> dict[str, Any]:
    """Return the JSON object for an event, without the optional keys that are empty."""
    return {key: value for key, value in event._asdict().items() if value or value is False or key == "text"}
