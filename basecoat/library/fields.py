"""The table of a memory's fields. It drives reading, checking, editing, merging, sharing and display.

A new field is an attribute of `Memory`, a row of `FIELDS` and a key of `Values`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from operator import attrgetter
from typing import Any, NamedTuple, TypedDict, cast

from basecoat.errors import FormatError
from basecoat.library import globs, guards
from basecoat.model import CATEGORIES, MOMENTS, Guard, Memory

DEFAULT_CONFIDENCE = 0.8

_CONFIDENCE = {"established": 0.9, "high": 0.9, "medium": 0.7, "provisional": 0.5, "low": 0.4}


def phrases(value: object) -> tuple[str, ...]:
    """Return a list of short texts that was written as a YAML list or with commas."""
    parts = value if isinstance(value, (list, tuple)) else str(value or "").split(",")
    texts = (" ".join(str(part).split()) for part in parts if part is not None)
    return tuple(filter(None, texts))


def text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _category(value: object) -> str:
    return text(value).lower() or "fact"


def _check_category(value: object) -> None:
    if _category(value) not in CATEGORIES:
        raise FormatError(f"{value} is not a category; use one of {', '.join(CATEGORIES)}")


def _confidence(value: object) -> float:
    if re.fullmatch(r"0?\.\d+|[01](\.0+)?", text(value)):
        return float(text(value))
    return _CONFIDENCE.get(text(value).lower(), DEFAULT_CONFIDENCE)


def _check_confidence(value: object) -> None:
    if isinstance(value, (int, float)) and not 0 <= value <= 1:
        raise FormatError(f"a confidence of {value} is ignored; use a number from 0 to 1")


def _globs(value: Any) -> tuple[str, ...]:
    return globs.split(value or ())


def _flag(value: object) -> bool:
    return text(value).lower() in ("true", "yes", "on", "1")


def _dispute(value: object) -> str:
    return "" if text(value).lower() in ("false", "no") else text(value)


def _epoch(value: object) -> int:
    if not re.fullmatch(r"[0-9]{0,9}", text(value)):
        raise FormatError(f"has `epoch: {text(value)}`; use a whole number")
    return int(text(value) or 0)


def _citations(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        return phrases(value)
    return phrases([_citation(entry) for entry in value])


def _citation(entry: object) -> object:
    if isinstance(entry, dict):
        return ":".join(str(entry[key]) for key in ("path", "lines") if key in entry)
    return entry


def _named_moments(value: object) -> list[str]:
    return [name.lower() for part in phrases(value) for name in phrases(part)]


def _moments(value: object) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(_named_moments(value)) if name in MOMENTS)


def _check_moments(value: object) -> None:
    for name in _named_moments(value):
        if name not in MOMENTS:
            raise FormatError(f"`when` cannot be {name!r}; use one of {', '.join(MOMENTS)}")


def _date(value: object) -> str:
    """Return a date as YYYY-MM-DD, or nothing if the value is no date."""
    day = re.match(r"\d{4}-\d\d-\d\d(?=$|[T ])", text(value))
    with suppress(ValueError):
        return date.fromisoformat(day[0]).isoformat() if day else ""
    return ""


def _check_date(value: object) -> None:
    if text(value) and not _date(value):
        raise FormatError(f"`until` cannot be {text(value)!r}; give a date as YYYY-MM-DD")


def _sound_guards(value: object) -> tuple[Guard, ...]:
    """Return the guards that are well formed, so that a slip in one does not cost the others."""
    entries = value if isinstance(value, (list, tuple)) else [value]
    found: list[Guard] = []
    for entry in entries[: guards.MAX_GUARDS]:
        with suppress(FormatError):
            found += guards.from_header([entry])
    return tuple(dict.fromkeys(found))


def _union(values: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(one for many in values for one in many))


def _widest(values: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the union of lists of which an empty one stands for everything."""
    return _union(values) if all(values) else ()


def _latest(dates: Sequence[str]) -> str:
    return max(dates) if all(dates) else ""


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


class Field(NamedTuple):
    """One key of a memory's header."""

    name: str  # In `Memory` and in JSON.
    key: str  # In the header, where letter case does not count.
    read: Callable[[Any], Any]  # From the header's value to the memory's. It leaves out what it cannot use.
    check: Callable[[Any], object] | None = None  # Raises `FormatError` for a value that `read` cannot use.
    write: Callable[[Any], object] = _plain  # The inverse of `read`.
    merge: Callable[[Sequence[Any]], Any] | None = None  # Without it, the memory that stays keeps its own value.
    option: str = ""  # Its name in `Draft`, if a person can give it.
    label: str = ""  # Its name in `show`, if that lists it.
    is_shared: bool = False  # Whether `share` sends it to the org.

    def to_header(self, value: object) -> object:
        """Return the header's value for a memory's value. None leaves the key out."""
        return self.write(value) if value else None


FIELDS = (
    Field("category", "category", _category, check=_check_category, option="category", is_shared=True),
    Field("confidence", "confidence", _confidence, check=_check_confidence, is_shared=True),
    Field(
        "apply_to",
        "applyTo",
        _globs,
        write=",".join,
        merge=_widest,
        option="apply_to",
        label="applies to",
        is_shared=True,
    ),
    Field("triggers", "triggers", phrases, merge=_union, option="triggers", label="triggers", is_shared=True),
    Field("commands", "commands", phrases, merge=_union, option="commands", label="commands", is_shared=True),
    Field("when", "when", _moments, check=_check_moments, merge=_union, option="when", label="when", is_shared=True),
    Field("inferred", "inferred", phrases, label="inferred"),
    Field(
        "guards",
        "guards",
        _sound_guards,
        check=guards.from_header,
        write=guards.to_header,
        merge=_union,
        option="guards",
        label="guards",
        is_shared=True,
    ),
    Field("until", "until", _date, check=_check_date, merge=_latest, option="until", label="until", is_shared=True),
    Field("agents", "agents", phrases, merge=_widest, option="agents", label="agents"),
    Field("citations", "citations", _citations, merge=_union, option="cite", label="cites"),
    Field("supersedes", "supersedes", phrases, merge=_union, label="supersedes"),
    Field("follows", "follows", text, option="follows", label="follows"),
    Field("created", "created", text, label="created"),
    Field("last_validated", "last_validated", text, label="validated"),
    Field("source", "source", text, label="source"),
    Field("pinned", "pinned", _flag, merge=any),
    Field("disputed", "disputed", _dispute),
    Field("epoch", "epoch", _epoch),
    Field("merged", "merged", phrases),
)
BY_NAME = {field.name: field for field in FIELDS}
CUES = ("apply_to", "triggers", "commands", "when")

_VALUES_OF = attrgetter(*BY_NAME)
_LISTS = [name for name in BY_NAME if Memory._field_defaults[name] == ()]
_BY_KEY = {field.key.lower(): field for field in FIELDS}


class Values(TypedDict):
    """The fields as JSON has them."""

    category: str
    confidence: float
    apply_to: list[str]
    triggers: list[str]
    commands: list[str]
    when: list[str]
    inferred: list[str]
    guards: list[dict[str, object]]
    until: str
    agents: list[str]
    citations: list[str]
    supersedes: list[str]
    follows: str
    created: str
    last_validated: str
    source: str
    pinned: bool
    disputed: str
    epoch: int
    merged: list[str]


def from_header(data: Mapping[str, object]) -> dict[str, Any]:
    """Return the values of the fields that a header sets, by name. The header's keys must be in lower case."""
    present = ((_BY_KEY[key], value) for key, value in data.items() if key in _BY_KEY)
    return {field.name: field.read(value) for field, value in present}


def to_header(values: Mapping[str, object]) -> dict[str, object]:
    """Return values that are given by name as a header's. An empty one becomes None, which removes its key."""
    return {BY_NAME[name].key: BY_NAME[name].to_header(value) for name, value in values.items()}


def to_json(memory: Memory) -> Values:
    values = dict(zip(BY_NAME, _VALUES_OF(memory), strict=True))
    for name in _LISTS:
        values[name] = list(values[name])
    values["guards"] = guards.to_header(memory.guards)
    return cast("Values", values)


def faults(data: Mapping[str, object]) -> dict[str, str]:
    """Return what is wrong with a header's values, by key."""
    found = {}
    for key, field in _BY_KEY.items():
        try:
            if field.check and data.get(key):
                field.check(data[key])
        except FormatError as error:
            found[key] = str(error)
    return found


def merged(memories: Sequence[Memory]) -> dict[str, Any]:
    """Return the values, by name, that one memory needs to stand for all of these."""
    return {
        field.name: field.merge([getattr(memory, field.name) for memory in memories]) for field in FIELDS if field.merge
    }


def changes(memory: Memory, values: Mapping[str, object]) -> dict[str, object]:
    """Return the header changes that give a memory these values."""
    return to_header({name: value for name, value in values.items() if value != getattr(memory, name)})


def described(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return a label and a text for each of the JSON values that is set. Each guard has a row of its own."""
    rows = []
    for field in FIELDS:
        value = values.get(field.name)
        if not field.label or not value:
            continue
        if field.name == "guards":
            rows += [("guard", str(guard)) for guard in guards.from_header(value)]
        else:
            rows.append((field.label, ", ".join(value) if isinstance(value, list) else str(value)))
    return rows
