"""Reading a header one key at a time. What is not valid YAML is read as its author plainly meant it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml

from basecoat.library.header_values import QUOTED, comment
from basecoat.library.header_yaml import Anchors, Loader, check_depth

_COMMENT = r"(?:[ \t]++#.*)?"


def read(first: str, rest: Sequence[str], anchors: Anchors) -> tuple[Any, str | None]:
    """Return the value in the text after a key's colon and in the lines below it, and what is wrong with it."""
    lines = [re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), line) for line in rest]
    source = "\n".join([f"key: {first}", *lines, ""])
    try:
        data = Loader(source, anchors).get_single_data()
        if len(data) == 1:
            return data["key"], None
    except (yaml.YAMLError, UnicodeError):
        # The parser gives up on very deep brackets before it reports the first of them.
        check_depth(len(first) - len(first.lstrip("[{")))
    return _salvage(first, rest)


def _uncommented(text: str) -> str:
    return text[: max(0, len(text) - len(comment(text)))]


def _json_string(text: str) -> str:
    """Return the text of a string in double quotes. PyYAML refuses the pairs of escapes that JSON has for emoji."""
    return str(json.loads(text)).encode(errors="replace").decode()


def _unquote(text: str) -> str:
    """Return the text of a scalar, however it is quoted."""
    text = text.strip()
    if re.fullmatch(f"(?:{QUOTED}){_COMMENT}", text) or not text.startswith(("'", '"')):
        text = _uncommented(text)
    if not text.startswith(("'", '"')):
        return text
    if re.fullmatch(QUOTED, text) and text[0] == "'":
        return text[1:-1].replace("''", "'")
    with suppress(ValueError):
        return _json_string(text)
    quote = text[0]
    if text.endswith(quote):
        return text[1:-1]
    return text if quote in text[1:] else text[1:]


def _salvage(first: str, rest: Sequence[str]) -> tuple[Any, str | None]:
    """Read what YAML refuses. The fault is `stray` if lines were left out, and `quotes` if nothing was."""
    lines = [line.strip() for line in rest if line.strip() and not line.lstrip().startswith("#")]
    with suppress(ValueError):
        if first.startswith('"') and not lines:
            return _json_string(_uncommented(first)), None
    if not _uncommented(first):
        items = [_unquote(line[2:]) for line in lines if line.startswith("- ")]
        if items:
            return items, None if len(items) == len(lines) else "stray"
        return " ".join(lines), "stray"
    whole = " ".join([_uncommented(first) if lines else first, *lines])
    if re.fullmatch(rf"(?:{QUOTED})(?: *+, *+(?:{QUOTED})?)++{_COMMENT}", whole):
        return [_unquote(item) for item in re.findall(QUOTED, _uncommented(whole))], "quotes"
    if lines and (re.fullmatch(rf"(?:{QUOTED}|\[.*\]){_COMMENT}", first) or re.match(r"- |[\w-]+:( |$)", lines[0])):
        return read(first, (), Anchors())[0], "stray"
    if re.fullmatch(r"\[(?=.*[*,])[^\[\]]*+\]", whole):
        return [_unquote(item) for item in re.findall(r"(?:\{[^{}]*\}|[^,])+", whole[1:-1]) if item.strip()], "quotes"
    if re.fullmatch(r"[|>][-+]?", first):
        return ("\n" if first[0] == "|" else " ").join(lines), "stray"
    if first[0] in "\"'[{!&|>":
        return _unquote(whole), "quotes"
    if not lines:
        return _uncommented(first), None
    return whole, None if all(line[:1] in " \t#" for line in rest) else "stray"
