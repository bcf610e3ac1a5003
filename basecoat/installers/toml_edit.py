"""Appending one table to a TOML file and taking it out again, leaving every other byte alone."""

import json
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from basecoat.errors import FormatError


def load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise FormatError(f"is not valid TOML: {error}; correct it and try again") from None


def add(text: str, keys: Sequence[str], table: dict[str, Any]) -> str:
    """Append a table of strings and lists of strings, which TOML and JSON spell alike."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = [f"[{'.'.join(keys)}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items()), ""]
    if text:
        text += newline
    text += newline.join(lines)
    try:
        load(text)
    except FormatError:
        raise FormatError(f"has `{keys[0]}` as an inline table; write it as [{keys[0]}.NAME] sections") from None
    return text


def remove(text: str, keys: Sequence[str]) -> str:
    """Take out a table and those below it. Comments after its last key belong to whatever follows, and stay."""
    outer, name = keys
    wanted = load(text)
    del wanted[outer][name]
    header = rf"""[ \t]*\[[ \t]*["']?{outer}["']?[ \t]*\.[ \t]*["']?{name}["']?[ \t]*[.\]].*\n?"""
    body = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s#\[].*\n?)*"
    text = re.sub(rf"(?:^\r?\n)?^{header}{body}", "", text, flags=re.MULTILINE)
    with suppress(FormatError):
        if {outer: {}} | load(text) == wanted:
            return text
    raise FormatError(f"has `{outer}.{name}` in a layout that basecoat did not write; remove it by hand")
