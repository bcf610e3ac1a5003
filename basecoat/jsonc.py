"""JSON with comments and trailing commas, which several hosts and Deno accept in their settings.

Values are added and taken out as splices that leave every other byte alone.
"""

import json
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from basecoat.errors import FormatError
from basecoat.model import line_end

MAX_DEPTH = 100
_TOKEN = re.compile(
    r'[ \t\r\n]+|(?P<comment>//[^\r\n]*|/\*.*?\*/)|(?P<code>"(?:[^"\\\n]|\\.)*+"|[\w.+-]+|.)', re.DOTALL
)

Keys = Sequence[str | int]


class _Node(NamedTuple):
    """A value and its place. In an object, `lead` is where its key starts. `comma` is the one after it, or 0."""

    value: Any
    start: int
    end: int
    children: Sequence["_Node"] = ()
    key: str | int = 0
    lead: int = 0
    comma: int = 0


class _Parser:
    """Reads JSON into `_Node`s. `token` is the one to be read next, "" at the end, and `at` is where it starts."""

    def __init__(self, text: str) -> None:
        self.text = text
        start = 1 if text.startswith("\ufeff") else 0
        self.tokens = (token for token in _TOKEN.finditer(text, start) if token.lastgroup == "code")
        self.advance()

    def advance(self) -> None:
        found = next(self.tokens, None)
        self.token, self.at = (found[0], found.start()) if found else ("", len(self.text))

    def failure(self, cause: str) -> FormatError:
        line = self.text.count("\n", 0, self.at) + 1
        return FormatError(f"is not valid JSON at line {line}: {cause}; correct it and try again")

    def skip(self, token: str, wanted: str) -> None:
        if self.token != token:
            raise self.failure(f"expected {wanted}")
        self.advance()

    def node(self, depth: int = 0) -> _Node:
        start, token = self.at, self.token
        if token not in ("{", "["):
            try:
                value = json.loads(token)
            except ValueError:
                raise self.failure("expected a value") from None
            self.advance()
            return _Node(value, start, start + len(token))
        if depth == MAX_DEPTH:
            raise self.failure(f"it is nested more than {MAX_DEPTH} deep")
        is_object = token == "{"
        closer = "}" if is_object else "]"
        children: list[_Node] = []
        self.advance()
        while self.token != closer and (not children or children[-1].comma):
            lead = self.at
            key = self.key() if is_object else len(children)
            child = self.node(depth + 1)._replace(key=key, lead=lead)
            if self.token == ",":
                child = child._replace(comma=self.at)
                self.advance()
            children.append(child)
        end = self.at + 1
        self.skip(closer, f"a comma or {closer}")
        values = {child.key: child.value for child in children}
        return _Node(values if is_object else list(values.values()), start, end, children)

    def key(self) -> str:
        if not self.token.startswith('"'):
            raise self.failure("expected a key in double quotes")
        key = str(self.node().value)
        self.skip(":", "a colon")
        return key


@lru_cache(maxsize=8)
def _parse(text: str) -> _Node:
    """Return the top value. A file is searched once for each of a host's entries, so the latest are remembered."""
    parser = _Parser(text)
    node = parser.node()
    parser.skip("", "the end of the file")
    return node


def _find(text: str, keys: Keys) -> _Node:
    node = _parse(text)
    for key in keys:
        node = _child(node, key)
    return node


def _child(node: _Node, key: str | int) -> _Node:
    """Return a node's child. Of repeated keys the last counts, as it does for the hosts."""
    return [child for child in node.children if child.key == key][-1]


def load(text: str) -> Any:
    """Return the value of the text, which is shared between callers and must not be changed."""
    return _parse(text).value if _Parser(text).token else {}


def add(text: str, keys: Keys, value: Any) -> str:
    """Set `keys` to `value`, creating the objects on the way. A list is appended to the one that is there."""
    if not _Parser(text).token:
        newline = line_end(text)
        if text.lstrip("\ufeff") and not text.endswith("\n"):
            text += newline
        text += "{}" + newline
    node, missing = _parse(text), list(keys)
    while missing and any(child.key == missing[0] for child in node.children):
        node = _child(node, missing.pop(0))
    if not missing:
        return _append(text, node, "", value[0])
    for key in reversed(missing[1:]):
        value = {key: value}
    return _append(text, node, f"{json.dumps(missing[0])}: ", value)


def _append(text: str, node: _Node, label: str, value: Any) -> str:
    """Add a last member to an object or a list, laid out like the others. `label` is the `"key": ` in an object."""
    newline = line_end(text)
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    step = indented[1] if indented else "  "

    def member(margin: str) -> str:
        return newline + margin + label + json.dumps(value, indent=step).replace("\n", newline + margin)

    tail = _blank_before(text, node.end - 1)
    if not node.children:
        margin = _margin(text, node.start)
        closing = "" if "\n" in text[tail : node.end] else newline + margin
        return text[:tail] + member(margin + step) + closing + text[tail:]
    last = node.children[-1]
    on_lines = "\n" in text[node.start : node.children[0].lead] or "\n" in text[tail : node.end]
    new = member(_margin(text, last.lead)) if on_lines else f" {label}{json.dumps(value)}"
    if last.comma:
        return f"{text[:tail]}{new},{text[tail:]}"
    return f"{text[: last.end]},{text[last.end : tail]}{new}{text[tail:]}"


def replace(text: str, keys: Keys, value: str) -> str:
    node = _find(text, keys)
    return text[: node.start] + json.dumps(value) + text[node.end :]


def remove(text: str, keys: Keys, spare: Callable[[Any], bool] = lambda value: not value) -> str:
    """Take out one value, and each container around it that is then `spare` and holds no comment."""
    parent = _find(text, keys[:-1])
    node = _child(parent, keys[-1])
    start, end = _blank_before(text, node.lead), node.end
    rest = text[end : node.comma] + text[node.comma + 1 :] if node.comma else text[end:]
    if "\n" in text[start : node.lead] and not re.match(r"[ \t]*\r?\n", rest):
        start = node.lead  # The line break stays: it may end a comment.
    head = text[:start]
    if not node.comma and len(parent.children) > 1:
        comma = parent.children[-2].comma
        head = head[:comma] + head[comma + 1 :]
    text = head + rest
    parent = _find(text, keys[:-1])
    if len(keys) > 1 and spare(parent.value) and not has_comment(text[parent.start : parent.end]):
        return remove(text, keys[:-1], spare)
    return text


def has_comment(text: str) -> bool:
    return any(token.lastgroup == "comment" for token in _TOKEN.finditer(text))


def _blank_before(text: str, position: int) -> int:
    """Return where the white space that ends at `position` starts."""
    return len(text[:position].rstrip(" \t\r\n"))


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
