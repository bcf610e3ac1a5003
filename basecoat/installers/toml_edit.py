"""Appending one table to a TOML file and taking it out again, leaving every other byte alone."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from basecoat.errors import FormatError
from basecoat.model import line_end


def load(text: str) -> dict[str, Any]:
    try:
        return tomlkit.parse(text.removeprefix("\ufeff")).unwrap()
    except (TOMLKitError, ValueError, RecursionError) as error:
        raise FormatError(f"is not valid TOML: {error}; correct it and try again") from None


def add(text: str, keys: Sequence[str], table: dict[str, Any]) -> str:
    """Append a table, after a line break of the kind that the file uses."""
    outer, name = keys
    newline = line_end(text)
    added = tomlkit.dumps({outer: {name: table}}).replace("\n", newline)
    text = text + newline + added if text else added
    try:
        load(text)
    except FormatError:
        raise FormatError(f"has `{outer}` as an inline table; write it as [{outer}.NAME] sections") from None
    return text


def remove(text: str, keys: Sequence[str]) -> str:
    """Take out a table and those below it. Comments after its last key belong to whatever follows, and stay."""
    outer, name = keys
    wanted = load(text)
    del wanted[outer][name]
    # tomlkit would take those comments along, and respell the keys of other tables.
    header = rf"""[ \t]*\[[ \t]*["']?{outer}["']?[ \t]*\.[ \t]*["']?{name}["']?[ \t]*[.\]].*\n?"""
    body = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s#\[].*\n?)*"
    text = re.sub(rf"(?:^\r?\n)?^{header}{body}", "", text, flags=re.MULTILINE)
    with suppress(FormatError):
        if {outer: {}} | load(text) == wanted:
            return text
    raise FormatError(f"has `{outer}.{name}` in a layout that basecoat did not write; remove it by hand")
