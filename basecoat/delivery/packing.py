"""Packs pieces of text into a message that a host passes on whole. What does not fit is left for the next one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from basecoat import markdown
from basecoat.delivery.fence import bare_fence, fence
from basecoat.model import byte_size

CUED = "cued"
_HEADINGS = {
    "L0": "Invariants",
    "L1": "Rules",
    "L2": "Often needed",
    "L2s": "Often needed across the organisation",
    "match": "Possibly relevant",
    "fix": "Known about this error",
    "pointer": "Specialists",
    CUED: "For this work",
}
_MORE = "[More follows with your next step.]"
_PART = "[{id}: part {number} of {total}]"
_MARGIN = 400
"""Bytes that a part leaves for the fence, its heading and the note that more follows."""


class Piece(NamedTuple):
    """Text for an agent. `key` is what is noted as given, and `group` names its heading.

    A piece with no text says nothing: its key is already in the context, or must never get there.
    """

    key: str
    group: str = ""
    text: str = ""
    tier: str = ""


def fit(cap: int | None, blocks: Sequence[str], pieces: Iterable[Piece]) -> tuple[list[Piece], bool]:
    """Return the first pieces, as many as fit in `cap` bytes behind the blocks, and whether any is left."""
    if cap is None:
        return list(pieces), False
    room = cap - sum(map(_size, [*blocks, fence(""), _MORE])) - 1
    taken: list[Piece] = []
    group = ""
    for piece in pieces:
        if piece.text:
            room -= _size(piece.text) + (_size(_heading(piece.group)) + 1 if piece.group != group else 0)
            group = piece.group
        if room < 0:
            return taken, True
        taken.append(piece)
    return taken, False


def compose(blocks: Sequence[str], pieces: Iterable[Piece], *, has_more: bool = False, has_policy: bool = False) -> str:
    """Return the blocks, which are fenced already, followed by the pieces in a fence of their own.

    If the context has the policy, that fence does not repeat what it says.
    """
    sections: list[str] = []
    for group, members in groupby((piece for piece in pieces if piece.text), key=lambda piece: piece.group):
        heading = [_heading(group)] if sections or group != CUED else []
        texts = _under_shared_headings(piece.text for piece in members)
        sections.append("\n".join([*heading, *texts]).rstrip())
    if has_more and (sections or blocks):
        sections.append(_MORE)
    enclose = bare_fence if has_policy else fence
    return "\n".join([*blocks, enclose("\n\n".join(sections))] if sections else blocks)


def in_parts(piece: Piece, cap: int | None) -> list[Piece]:
    """Return a piece as it is or, if no message could hold it, as parts. Only the last part has the piece's key."""
    if cap is None or _size(piece.text) <= cap - _MARGIN:
        return [piece]
    name = piece.key[:200]
    texts = _cut(piece.text, cap - _MARGIN - _size(_PART) - _size(name))
    parts = []
    for number, text in enumerate(texts, 1):
        label = _PART.format(id=name, number=number, total=len(texts))
        key = piece.key if number == len(texts) else f"part {number} {piece.key}"
        parts.append(piece._replace(key=key, text=f"{label}\n{text}"))
    return parts


def _under_shared_headings(texts: Iterable[str]) -> Iterator[str]:
    """Yield each text without its first heading, if it stands under that heading already and means the same there."""
    top = ""  # The heading that all of the previous text stands under.
    depth = 0  # The level of that text's last heading.
    for text in texts:
        level = _level(text)
        if not level:
            top = ""
            yield text
            continue

        first, _, rest = text.partition("\n")
        rest = rest.lstrip("\n")
        # After a subheading, only another of the next level leads back out of it.
        goes_on = depth == level or _level(rest) == level + 1
        yield rest if first == top and goes_on else text
        inner = [_level(line) for line, in_code in markdown.lines(rest) if _level(line) and not in_code]
        top = first if all(other > level for other in inner) else ""
        depth = inner[-1] if inner else level


def _level(text: str) -> int:
    """Return the level of the heading that a text begins with, or 0."""
    marks = text.partition(" ")[0]
    return 0 if marks.strip("#") else len(marks)


def _cut(text: str, limit: int) -> list[str]:
    """Cut a text between paragraphs, so that code blocks stay whole unless one alone is over the limit."""
    parts, room = [""], limit
    for run in _runs(text, limit):
        size = _size(run) - 1
        if size > room:
            parts.append("")
            room = limit
        parts[-1] += run
        room -= size
    return [part.strip("\n") for part in parts if part.strip()]


def _runs(text: str, limit: int) -> Iterator[str]:
    """Yield the stretches that are not to be cut: paragraphs, or the lines of one that is over the limit."""
    paragraphs: list[list[str]] = [[]]
    for line, in_code in markdown.lines(text):
        paragraphs[-1].append(line)
        if not in_code and not line.strip():
            paragraphs.append([])
    for lines in paragraphs:
        paragraph = "".join(lines)
        if _size(paragraph) <= limit:
            yield paragraph
            continue
        for line in lines:
            step = len(line) if _size(line) <= limit else limit // 4  # A character has up to four bytes.
            yield from (line[start : start + step] for start in range(0, len(line), step))


def _heading(group: str) -> str:
    return f"## {_HEADINGS[group]}"


def _size(text: str) -> int:
    return byte_size(text) + 1
