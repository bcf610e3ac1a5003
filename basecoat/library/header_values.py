"""Reading and writing the value of one frontmatter key.

Values are YAML, with two differences. Only `true`, `false`, `null` and ordinary decimal numbers are not text, so `no`,
`1:30`, `010` and dates stay as written. And what is not valid YAML is read as its author plainly meant it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from basecoat.errors import FormatError

MAX_DEPTH = 20
MAX_ALIASED = 10_000

QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_COMMENT = r"(?:[ \t]++#.*)?"
_NUMBER = r"[-+]?(?:(0|[1-9][0-9]{0,30})|(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+][0-9]+)?)"
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", *_WORDS}


class _NotSimpleError(Exception):
    """The value needs a YAML parser."""


class Reader:
    """Reads the values of one header, which share their YAML anchors."""

    def __init__(self) -> None:
        self._anchors: dict[str, Any] = {}
        self._aliased = 0

    def read(self, first: str, rest: Sequence[str]) -> tuple[Any, str | None]:
        """The value from the text after a key's colon and the lines below it, and what is wrong with it."""
        try:
            return self._simple(first, rest), None
        except _NotSimpleError:
            pass
        import yaml

        lines = [re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), line) for line in rest]
        source = "\n".join([f"key: {first}", *lines, ""])
        try:
            events = iter(yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
            for _ in ("stream", "document", "mapping", "key"):
                next(events)
            value = self._node(next(events), events, 1)
            if len(list(zip(range(4), events, strict=False))) == 3:
                return value, None
        except (yaml.YAMLError, UnicodeError, _NotSimpleError):
            # The parser gives up on very deep brackets before it reports the first of them.
            _check_depth(len(first) - len(first.lstrip("[{")))
        return _salvage(first, rest)

    def _simple(self, first: str, rest: Sequence[str]) -> Any:
        """One-line scalars and lists of them, which are nearly all values, without the cost of loading PyYAML."""
        if first.startswith("*") and first[1:].partition(" ")[0] in self._anchors:
            raise _NotSimpleError
        if not rest:
            return _flow(first) if first.startswith("[") else _scalar(first)
        dash = rest[0][: rest[0].find("-") + 2]
        if first or dash.strip() != "-" or self._anchors or not all(line.startswith(dash) for line in rest):
            raise _NotSimpleError
        return [_scalar(line[len(dash) :].strip(" \t"), nested=True) for line in rest]

    def _node(self, event: Any, events: Iterator[Any], depth: int) -> Any:
        _check_depth(depth)
        kind = type(event).__name__
        if kind == "AliasEvent":
            if event.anchor not in self._anchors:
                raise _NotSimpleError
            return self._copy(self._anchors[event.anchor], depth)
        if event.tag and not event.tag.startswith("tag:"):
            raise _NotSimpleError
        if kind == "ScalarEvent":
            value = event.value if event.style or event.tag else _typed(event.value)
        else:
            value = []
            while not type(inner := next(events)).__name__.endswith("EndEvent"):
                value.append(self._node(inner, events, depth + 1))
            if kind == "MappingStartEvent":
                value = {str(key): item for key, item in zip(value[::2], value[1::2], strict=True)}
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _copy(self, value: Any, depth: int) -> Any:
        _check_depth(depth)
        self._aliased += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self._aliased > MAX_ALIASED:
            raise FormatError(f"the header's YAML aliases expand to more than {MAX_ALIASED:,} values; write fewer")
        if isinstance(value, dict):
            return {self._copy(key, depth): self._copy(item, depth + 1) for key, item in value.items()}
        return [self._copy(item, depth + 1) for item in value] if isinstance(value, list) else value


def emit(value: object, quote: bool = False) -> str:
    """One line that every YAML parser reads back as `value`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float) and math.isfinite(value):
        return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(emit(item, quote=True) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{emit(key, quote=True)}: {emit(item, quote=True)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if not isinstance(value, str):
        raise FormatError(f"{value!r} cannot be a header value; use text, a number, true, false or a list")
    plain = re.fullmatch(r"[A-Za-z](?:[\w ./,()@+-]|:(?=\w))*+(?<! )", value)
    if plain and not quote and value.lower() not in _YAML_WORDS:
        return value
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    if not escaped.isprintable():
        escaped = "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in escaped)
    return f'"{escaped}"'


def comment(text: str) -> str:
    """The comment that ends a line's value, with the space before it."""
    if "#" not in text:
        return ""
    if text.startswith("#"):
        return f" {text}"
    start = re.match(rf"{QUOTED}|\[(?:{QUOTED}|[^\]\"'])*+\]|", text)
    found = re.compile(r"(?<![ \t])[ \t]++#.*").search(text, start.end() if start else 0)
    return found[0] if found else ""


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise FormatError(f"the header is nested more than {MAX_DEPTH} levels deep; flatten it")


def _uncommented(text: str) -> str:
    return text[: max(0, len(text) - len(comment(text)))] if "#" in text else text


def _typed(text: str) -> Any:
    if len(text) < 6 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[0] in "0123456789+-." and (number := re.fullmatch(_NUMBER, text)):
        if number[1]:
            return int(text)
        if math.isfinite(float(text)):
            return float(text)
    return text


def _scalar(text: str, nested: bool = False) -> Any:
    text = _uncommented(text)
    lead, inner = text[:1], text[1:-1]
    if lead in ("'", '"'):
        if len(text) > 1 and text[-1] == lead and lead not in inner and "\\" not in inner:
            return inner
        if not re.fullmatch(QUOTED, text):
            raise _NotSimpleError
        if lead == "'":
            return inner.replace("''", "'")
        import json

        try:
            return json.loads(text).encode(errors="replace").decode()  # An escape can spell half a character.
        except ValueError:
            raise _NotSimpleError from None
    if lead and lead in "[{|>&!":
        raise _NotSimpleError
    if nested and (": " in text or text.endswith(":") or text.startswith("- ")):
        raise _NotSimpleError
    return _typed(text)


def _flow(text: str) -> list[Any]:
    item = rf"{QUOTED}|\w[\w./*-]*+"
    text = _uncommented(text)
    if not re.fullmatch(rf"\[ *+(?:(?:{item}) *+(?:, *+|(?=\])))*+\]", text):
        raise _NotSimpleError
    return [_scalar(found) for found in re.findall(item, text)]


def _unquote(text: str) -> str:
    """The text of a scalar, however it is quoted."""
    text = text.strip()
    if re.fullmatch(f"(?:{QUOTED}){_COMMENT}", text) or not text.startswith(("'", '"')):
        text = _uncommented(text)
    if not text.startswith(("'", '"')):
        return text
    try:
        return str(_scalar(text))
    except _NotSimpleError:
        return text[1:-1] if text.endswith(text[0]) else text if text[0] in text[1:] else text[1:]


def _salvage(first: str, rest: Sequence[str]) -> tuple[Any, str | None]:
    """Read what YAML refuses. The fault is `stray` if lines were left out, and `quotes` if nothing was."""
    lines = [line.strip() for line in rest if line.strip() and not line.lstrip().startswith("#")]
    if not _uncommented(first):
        items = [_unquote(line[2:]) for line in lines if line.startswith("- ")]
        if items:
            return items, None if len(items) == len(lines) else "stray"
        return " ".join(lines), "stray"
    whole = " ".join([_uncommented(first) if lines else first, *lines])
    if re.fullmatch(rf"(?:{QUOTED})(?: *+, *+(?:{QUOTED})?)++{_COMMENT}", whole):
        return [_unquote(item) for item in re.findall(QUOTED, _uncommented(whole))], "quotes"
    if lines and (re.fullmatch(rf"(?:{QUOTED}|\[.*\]){_COMMENT}", first) or re.match(r"- |[\w-]+:( |$)", lines[0])):
        return Reader().read(first, ())[0], "stray"
    if re.fullmatch(r"\[(?=.*[*,])[^\[\]]*+\]", whole):
        return [_unquote(item) for item in re.findall(r"(?:\{[^{}]*\}|[^,])+", whole[1:-1]) if item.strip()], "quotes"
    if re.fullmatch(r"[|>][-+]?", first):
        return ("\n" if first[0] == "|" else " ").join(lines), "stray"
    if first[0] in "\"'[{!&|>":
        return _unquote(whole), "quotes"
    return whole, None if all(line[:1] in " \t#" for line in rest) else "stray"
