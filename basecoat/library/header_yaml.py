"""Reading a well-formed header, with python-frontmatter and our own YAML loader.

Only `true`, `false`, `null` and ordinary decimal numbers are not text, so `no`, `1:30`, `010` and dates stay as
written.
"""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from basecoat.errors import FormatError
from basecoat.library.header_layout import MAX_HEADER

MAX_DEPTH = 20
MAX_ALIASED = 10_000

_NUMBER = re.compile(r"[-+]?(?:(0|[1-9][0-9]{0,30})|(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+][0-9]+)?)")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_FIRST_KEY = re.compile(r"\n[a-z]\w*:\s")
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_HANDLER = YAMLHandler(fm_boundary=re.compile(r"(?m)^---[^\S\n]*$"))


class Parts(NamedTuple):
    data: dict[str, Any]
    body: str
    body_line: int


class Anchors:
    """The YAML anchors of one header, and how many values their aliases have made."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self._made = 0

    def copy(self, value: Any, depth: int) -> Any:
        check_depth(depth)
        self._made += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self._made > MAX_ALIASED:
            raise FormatError(f"its YAML aliases expand to more than {MAX_ALIASED:,} values; write fewer")
        if isinstance(value, dict):
            return {self.copy(key, depth): self.copy(item, depth + 1) for key, item in value.items()}
        return [self.copy(item, depth + 1) for item in value] if isinstance(value, list) else value


class Loader:
    """A loader for `yaml.load` that builds no objects and limits depth and aliases."""

    unique_keys_depth = 0
    """Down to this depth, a key that is given twice is an error."""

    def __init__(self, source: str, anchors: Anchors | None = None) -> None:
        self._events: Iterator[Any] = iter(_PARSER(source).get_event, None)
        self._anchors = anchors or Anchors()

    def get_single_data(self) -> Any:
        next(self._events)
        if not isinstance(next(self._events), yaml.DocumentStartEvent):
            return None
        value = self._value(next(self._events), depth=0)
        next(self._events)
        if not isinstance(next(self._events), yaml.StreamEndEvent):
            raise yaml.YAMLError("more than one document")
        return value

    def dispose(self) -> None:
        """Do nothing. `yaml.load` calls this when it is done."""

    def _value(self, event: Any, depth: int) -> Any:
        check_depth(depth)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors.values:
                raise yaml.YAMLError("an alias without an anchor")
            return self._anchors.copy(self._anchors.values[event.anchor], depth)
        if event.tag and not event.tag.startswith("tag:"):
            raise yaml.YAMLError("a local tag")
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else typed(event.value)
        else:
            value = self._collection(event, depth)
        if event.anchor:
            self._anchors.values[event.anchor] = value
        return value

    def _collection(self, start: Any, depth: int) -> Any:
        items = []
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            items.append(self._value(event, depth + 1))
        if isinstance(start, yaml.SequenceStartEvent):
            return items
        mapping = dict(zip(map(str, items[::2]), items[1::2], strict=True))
        if depth <= self.unique_keys_depth and len(mapping) * 2 < len(items):
            raise yaml.YAMLError(f"a key is given twice in the entry at line {start.start_mark.line + 1}")
        return mapping


def read(text: str) -> Parts | None:
    """Return the parts of a file with LF line ends, or None unless it starts with a header that is valid YAML."""
    if not _HANDLER.detect(text):
        return None
    try:
        source, rest = _HANDLER.split(text)
        if len(source) > MAX_HEADER or not _FIRST_KEY.match(source):
            return None
        data = _HANDLER.load(source, Loader=Loader)
    except (ValueError, yaml.YAMLError):
        return None
    return Parts(data, rest.removeprefix("\n"), source.count("\n") + 2)


def typed(text: str) -> Any:
    """Return the value of a scalar that has no quotes."""
    if len(text) < 6 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    number = _NUMBER.fullmatch(text)
    if number and number[1]:
        return int(text)
    if number and math.isfinite(float(text)):
        return float(text)
    return text


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise FormatError(f"its YAML is nested more than {MAX_DEPTH} levels deep; flatten it")
