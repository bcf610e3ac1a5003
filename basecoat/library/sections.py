"""Cutting Markdown into sections that are searched and shown one at a time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from basecoat import markdown
from basecoat.errors import FormatError
from basecoat.model import one_line

SHORT = 1200
"""A section takes in the headings that follow it while it is within this many characters."""
LONG = 2400
"""Past this many characters a section ends at the next blank line, and past twice as many at the next line."""
MAX_PARTS = 20_000

_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")


class Section(NamedTuple):
    line: int
    headings: tuple[str, ...]
    text: str


def require_few(parts: int) -> None:
    """Raise `FormatError` if a file has too many sections or rows."""
    if parts > MAX_PARTS:
        raise FormatError(f"has more than the limit of {MAX_PARTS:,} sections or rows; split it")


def by_heading(body: str, first_line: int = 1) -> list[Section]:
    """Return a section for each heading, long ones in several parts. Joined, their texts are the body."""
    found: list[Section] = []
    trail: list[tuple[int, str]] = []
    start, size, part = first_line, 0, list[str]()
    for number, (line, in_code) in enumerate(markdown.lines(body), first_line):
        heading = None if in_code or line[0] != "#" else _HEADING.match(line)
        if part and (heading or size > 2 * LONG or (size > LONG and not in_code and not part[-1].strip())):
            found.append(Section(start, tuple(title for _, title in trail), "".join(part)))
            start, size, part = number, 0, []
            require_few(len(found) + 1)
        if heading:
            level = len(heading[1])
            trail = [*(step for step in trail if step[0] < level), (level, _title(heading[2]))]
        part.append(line)
        size += len(line)
    return [*found, Section(start, tuple(title for _, title in trail), "".join(part))]


def _title(heading: str) -> str:
    """Return a heading's words without the `#` marks that may close it. That of "C#" is none."""
    words = heading.split()
    if not words[-1].strip("#"):
        words.pop()
    return one_line(" ".join(words), 100)


def split(body: str, first_line: int = 1) -> list[Section]:
    """Return sections worth showing alone: a short file stays whole, and a bare heading goes with what follows it."""
    merged: list[Section] = []
    for section in by_heading(body, first_line):
        last = merged[-1] if merged else None
        if last and not last.text.strip():
            merged[-1] = section._replace(line=last.line, text=last.text + section.text)
        elif last and (len(body) <= SHORT or _belongs(section, last)):
            merged[-1] = last._replace(text=last.text + section.text)
        else:
            merged.append(section)
    return merged


def _belongs(section: Section, last: Section) -> bool:
    """Return whether a section joins the one before: it is a short subsection, or that one is only a heading."""
    is_child = len(section.headings) > len(last.headings) > 1
    return (is_child and len(last.text) + len(section.text) <= SHORT) or not first_words(last.text)


def first_words(text: str, limit: int = 160) -> str:
    """Return the start of what a section says, without its headings."""
    said = [line for line, in_code in markdown.lines(text[:2000]) if in_code or not _HEADING.match(line)]
    return one_line("".join(said), limit)


def tables(body: str, first_line: int = 1) -> Iterator[tuple[int, dict[str, str]]]:
    """Return each table row's line, and its cells by lower-cased column name."""
    columns: list[str] = []
    previous: list[str] = []
    for number, (line, in_code) in enumerate(markdown.lines(body), first_line):
        row = line.strip().removeprefix("|").removesuffix("|")
        cells = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)]
        if in_code or "|" not in line:
            columns = []
        elif columns:
            yield number, dict(zip(columns, cells, strict=False))
        elif all(re.fullmatch(r":?-+:?", cell) for cell in cells):
            columns = [name.strip("*` ").lower() for name in previous]
        previous = cells
