"""Reading the JSON Lines file of `remember --from`."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from basecoat import files
from basecoat.authoring import guard_flags
from basecoat.authoring.storing import Draft
from basecoat.errors import UsageError
from basecoat.library import guards
from basecoat.model import AGENT, several

MAX_BYTES = 200_000_000
_ALIASES = {
    "applyto": "apply_to",
    "trigger": "triggers",
    "command": "commands",
    "citations": "cite",
    "pinned": "pin",
    "agent": "agents",
}
_GUARD_KINDS = {kind.replace("-", "_"): kind for kind in guards.KINDS}
_DEFAULTS = {"text": "", **Draft._field_defaults, **dict.fromkeys([*_GUARD_KINDS, "unless"], ()), "block": False}


def lines(given: str | os.PathLike[str] | Iterable[str], limit: int = MAX_BYTES) -> Iterable[str]:
    """Return the lines of a file or of one string. A list of lines is returned as it is."""
    if isinstance(given, os.PathLike):
        with files.naming(given):
            given = files.read_text(os.fspath(given), limit)
    return given.removeprefix("\ufeff").split("\n") if isinstance(given, str) else given


def parse(line: str) -> object:
    """Return the JSON value on one line."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deeply nested")
        raise UsageError(f"is not JSON ({reason}); write one whole object a line, and nothing around them") from None


def draft(line: str, defaults: Mapping[str, Any]) -> Draft:
    """Return the draft that one line describes."""
    record = parse(line)
    if not isinstance(record, dict):
        raise UsageError('must be an object such as {"text": "…"}')
    return from_record(record, defaults)


def from_record(record: Mapping[str, Any], defaults: Mapping[str, Any]) -> Draft:
    """Return the draft for an object whose keys are `text` and the names of the options of `remember`."""
    values = dict(defaults)
    for key, value in record.items():
        name = key.lower().replace("-", "_")
        name = _ALIASES.get(name, name)
        if name not in _DEFAULTS:
            raise UsageError(f"has the unknown key {key!r}; use the names of the options of `remember`")
        if value is None:
            continue
        if not _has_type(name, value):
            raise UsageError(f"has a value of the wrong type for {key!r}")
        values[name] = value
    if defaults.get("source") == AGENT:
        values["source"] = AGENT
    if "text" not in values:
        raise UsageError('has no "text"')
    patterns = {kind: several(values.pop(name, ())) for name, kind in _GUARD_KINDS.items()}
    unless = several(values.pop("unless", ()))
    block = values.pop("block", None) or None
    values["guards"] = guard_flags.apply(guards.from_header(values.get("guards")), patterns, unless, block)
    return Draft(**values)


def _has_type(name: str, value: object) -> bool:
    if name == "guards":
        return isinstance(value, (list, dict))
    if _DEFAULTS[name] is False:
        return isinstance(value, bool)
    if _DEFAULTS[name] == () and isinstance(value, list):
        return all(isinstance(part, str) for part in value)
    return isinstance(value, str)
