"""Cheap views of a text that keep its offsets, so that detectors search for literals before they run a pattern."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

Span = tuple[int, int, str]
"""Start, end and label."""

REDACTED = "[redacted]"
DIGITS = "0123456789"
LOWER = "abcdefghijklmnopqrstuvwxyz"
ALNUM = DIGITS + LOWER + LOWER.upper()
_PLAIN = bytes(range(32, 127)) + b"\t\n\r"


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Return the compiled pattern. It is compiled on first use, so a hook pays only for those that it needs."""
    return re.compile(source, re.ASCII)


def byte_classes(classes: dict[str, str]) -> bytes:
    """Return a `bytes.translate` table that maps characters to their class, and all others to a space."""
    table = bytearray(b" " * 256)
    for characters, name in classes.items():
        for code in characters.encode():
            table[code] = ord(name)
    return bytes(table)


SHAPE = byte_classes({DIGITS: "0", LOWER: "a", LOWER.upper(): "A"})


class View:
    """A text, its ASCII bytes and its lower case, all of one length.

    Escaped line breaks and colour codes read as blanks, so a word in a JSON string or a terminal log starts where it
    would on the screen. The blank is a vertical tab: it ends a word but not a quoted value.
    """

    __slots__ = ("ascii", "lower", "text")

    def __init__(self, text: str) -> None:
        if "\\" in text:
            text = text.replace("\\n", "\v\v").replace("\\r", "\v\v").replace("\\t", "\v\v")
        if "\x1b" in text or ("\\" in text and "u001b[" in text):
            text = pattern(r"(?:\x1b|\\u001b)\[[\d;]*+[mK]").sub(lambda code: " " * len(code[0]), text)
        self.text = text
        self.ascii = text.encode("ascii", "replace")
        self.lower = self.ascii.lower().decode()


def occurrences(text: str, literal: str) -> Iterator[int]:
    """Yield each offset of `literal` in the text."""
    at = text.find(literal)
    while at >= 0:
        yield at
        at = text.find(literal, at + len(literal))


def matches_at(text: str, literal: str, source: str) -> Iterator[re.Match[str]]:
    """Yield the matches of a pattern that start where `literal` ends. They do not overlap."""
    at = text.find(literal)
    while at >= 0:
        match = pattern(source).match(text, at + len(literal))
        if match:
            yield match
        resume = match.end() if match else at + 1
        at = text.find(literal, resume)


def line_around(text: str, at: int, *, before: int, after: int) -> tuple[int, int]:
    """Return the span of the line that holds an offset, cut to so many characters on each side of it."""
    head = text[max(0, at - before) : at]
    head = head.rpartition("\n")[2].rpartition("\v")[2]
    tail = text[at : at + after]
    tail = tail.partition("\n")[0].partition("\v")[0]
    return at - len(head), at + len(tail)


def unusual_characters(text: str) -> set[str]:
    """Return the characters of the text other than printable ASCII, tabs and line breaks."""
    encoded = text.encode("utf-8", "surrogatepass")
    unusual = encoded.translate(None, _PLAIN)
    return set(unusual.decode("utf-8", "surrogatepass"))


def merged(spans: Iterable[Span]) -> list[Span]:
    """Return the spans in order, with overlapping ones joined under the label of the first."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: span[0]):
        if result and span[0] < result[-1][1]:
            start, end, label = result[-1]
            result[-1] = start, max(end, span[1]), label
        else:
            result.append(span)
    return result


def blank_out(text: str, spans: Iterable[Span], mark: str = REDACTED) -> str:
    """Replace each span with the mark, followed by the line breaks that it held."""
    parts: list[str] = []
    done = 0
    for start, end, _ in merged(spans):
        line_break = "\r\n" if text.find("\r\n", start, end) >= 0 else "\n"
        parts += text[done:start], mark, line_break * text.count("\n", start, end)
        done = end
    parts.append(text[done:])
    return "".join(parts)
