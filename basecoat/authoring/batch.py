"""Reading the JSON Lines file of `remember --from`."""

import json
import os
from collections.abc import Iterable
from typing import Any

from basecoat import files
from basecoat.authoring.storing import Draft
from basecoat.errors import UsageError
from basecoat.model import AGENT

MAX_BYTES = 200_000_000
_ALIASES = {"applyto": "apply_to", "trigger": "triggers", "citations": "cite", "pinned": "pin", "agent": "agents"}


def lines(given: str | os.PathLike[str] | Iterable[str]) -> Iterable[str]:
    """The lines of a file, of one string, or as they are given."""
    if isinstance(given, os.PathLike):
        with files.naming(given):
            given = files.read_text(os.fspath(given), MAX_BYTES)
    return given.removeprefix("\ufeff").split("\n") if isinstance(given, str) else given


def draft(line: str, defaults: dict[str, Any]) -> Draft:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"is not JSON ({getattr(error, 'msg', 'too deeply nested')})") from None
    if not isinstance(record, dict):
        raise UsageError('must be an object such as {"text": "…"}')
    values = dict(defaults)
    for given, value in record.items():
        name = given.lower().replace("-", "_")
        name = _ALIASES.get(name, name)
        if name not in Draft._fields:
            raise UsageError(f"has the unknown key {given!r}; use the names of the options of `remember`")
        default = Draft._field_defaults.get(name)
        is_list = default == () and isinstance(value, list) and all(isinstance(part, str) for part in value)
        if not (value is None or is_list or isinstance(value, bool if default is False else str)):
            raise UsageError(f"has a value of the wrong type for {given!r}")
        if value is not None:
            values[name] = value
    if defaults.get("source") == AGENT:
        values["source"] = AGENT
    if "text" not in values:
        raise UsageError('has no "text"')
    return Draft(**values)
