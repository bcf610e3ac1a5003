"""The texts that a plan leads to: each memory, and what is left of the file."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from basecoat.adopt import neighbours, planning
from basecoat.adopt.cutting import Document, Heading, Passage
from basecoat.adopt.placing import REFERENCE, STAY
from basecoat.adopt.planning import Entry
from basecoat.markdown import split_lines


class Line(NamedTuple):
    """`origin` is the line's place in the original file, from 0, or None for a line that we add."""

    text: str
    origin: int | None = None


_BLANK = Line("")
_ANCHOR = re.compile(r"\](?:\(|: )#([^\s)]+)")
_INDEX = "More instructions"


def memory_lines(document: Document, passages: Iterable[Passage]) -> list[Line]:
    """Return a memory's text: its passages in order, each under its headings, and the definitions of their links."""
    lines: list[Line] = []
    shown: tuple[Heading, ...] = ()
    for passage in passages:
        headings = tuple(heading for heading in passage.headings if not heading.is_file_title)
        # Back from a subsection, the headings are said again, or the passage would seem to be part of it.
        if len(shown) > len(headings) and shown[: len(headings)] == headings:
            shown = ()
        for span in (*(heading.lines for heading in headings if heading not in shown), passage.lines):
            if lines and lines[-1].origin != span.start - 1:
                lines.append(_BLANK)
            lines += [Line(document.lines[number], number) for number in span]
        shown = headings
    labels = re.findall(r"\[([^\[\]\n]+)\]", as_text(lines).lower())
    if definitions := sorted({document.links[label] for label in labels if label in document.links}):
        lines += [_BLANK, *(Line(document.lines[number], number) for number in definitions)]
    return lines


def rest_lines(document: Document, entries: Sequence[Entry], folder: str) -> list[Line]:
    """Return the file without the passages that move to `folder`, and with the lines that say where they went."""
    moved = [entry for entry in entries if entry.to != STAY]
    linked = _linked(entries)
    gone = {number for entry in moved for number in entry.passage.lines} | _emptied(document, entries, linked)
    marks = _incomplete(entries) | {trail[-1].lines[-1] for trail in linked}
    lines: list[Line] = []
    for number, text in enumerate(document.lines):
        if number in gone:
            continue
        is_after_gap = number - 1 in gone
        is_after_text = bool(lines and lines[-1].text.strip())
        if is_after_gap and not text.strip() and not is_after_text:
            gone.add(number)
            continue
        if is_after_gap and text.strip() and is_after_text and _needs_gap(document, lines, number):
            lines.append(_BLANK)
        lines.append(Line(text, number))
        if number in marks:
            lines += [_BLANK, Line(neighbours.MORE)]
            gone.add(number)
    is_told = neighbours.points_to_memories(as_text(lines)) and any(one.title == _INDEX for one in document.headings)
    if moved and (not is_told or any(entry.to == REFERENCE for entry in moved)):
        while lines and not lines[-1].text.strip():
            lines.pop()
        if lines:
            lines.append(_BLANK)
        lines += [Line(text) for text in _index(document, moved, folder)]
    return lines


def as_text(lines: Iterable[Line]) -> str:
    """Return the lines as a memory holds them."""
    return "\n".join(line.text for line in lines)


def as_file(lines: Iterable[Line], original: str) -> str:
    """Return the lines as the file holds them: each with its own line end, after the file's byte order mark."""
    raw = split_lines(original.removeprefix("\ufeff"))
    newline = newline_of(original)
    kept = (line.text if line.origin is None else raw[line.origin] for line in lines)
    mark = "\ufeff" if original.startswith("\ufeff") else ""
    return mark + "".join(text if text.endswith("\n") else text + newline for text in kept)


def newline_of(text: str) -> str:
    """Return the line end that most of a file's lines have."""
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _needs_gap(document: Document, lines: list[Line], number: int) -> bool:
    """Return whether two lines that have become neighbours would run together. Items of a list may."""
    before = lines[-1].origin
    return before is None or not document.lines[number].lstrip().startswith(("- ", "* ", "+ ", "#"))


def _linked(entries: Sequence[Entry]) -> set[tuple[Heading, ...]]:
    """Return the headings, each with those above it, that lose all their text although a link to them stays."""
    staying = [entry.passage for entry in entries if entry.to == STAY]
    anchors = {_anchor(unquote(link)) for passage in staying for link in _ANCHOR.findall(passage.text)}
    kept = {heading for passage in staying for heading in passage.headings}
    return {
        entry.passage.headings[:depth]
        for entry in entries
        for depth, heading in enumerate(entry.passage.headings, 1)
        if heading not in kept and _anchor(heading.title) in anchors
    }


def _anchor(text: str) -> str:
    """Return a heading or a link to one without the case and punctuation in which the two differ."""
    return re.sub(r"[\W_]+", "", text.lower())


def _emptied(document: Document, entries: Sequence[Entry], linked: set[tuple[Heading, ...]]) -> set[int]:
    """Return the headings that are left with nothing under them, and the rulers in their sections."""
    staying = {heading for entry in entries if entry.to == STAY for heading in entry.passage.headings}
    staying.update(*linked)
    leaving = {heading for entry in entries for heading in entry.passage.headings} - staying
    gone: set[int] = set()
    for heading, following in zip(document.headings, [*document.headings[1:], None], strict=False):
        if heading in leaving and not heading.is_file_title:
            section = range(heading.lines.stop, following.lines.start if following else len(document.lines))
            gone.update(heading.lines)
            gone.update(number for number in section if document.lines[number].strip() in ("---", "***", "___"))
    return gone


def _incomplete(entries: Sequence[Entry]) -> set[int]:
    """Return the last line that stays of each section that loses some of its own passages."""
    losing = {entry.passage.headings for entry in entries if entry.to != STAY}
    losing -= {entry.passage.headings for entry in entries if neighbours.points_to_memories(entry.passage.text)}
    last = {entry.passage.headings: entry.passage for entry in entries if entry.to == STAY}
    return {passage.lines[-1] for headings, passage in last.items() if headings in losing and passage.titles}


def _index(document: Document, moved: list[Entry], folder: str) -> list[str]:
    """Return the file's last section, which says where the rest is and lists the reference."""
    level = min((heading.level for heading in document.headings if not heading.is_file_title), default=2)
    lines = [f"{'#' * level} {_INDEX}", "", f"The rest is in `{folder}/`, and arrives when it applies."]
    listed = planning.memories(entry for entry in moved if entry.to == REFERENCE)
    if listed:
        lines[-1] += " Read these as needed:"
        lines += ["", *(f"- {name}.md" for name in listed)]
    return lines
