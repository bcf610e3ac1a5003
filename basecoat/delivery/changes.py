"""What an edit, a patch or a diff does to files, in one form."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from basecoat.model import normalised


class Line(NamedTuple):
    """A line of a file after a change."""

    text: str
    added: bool
    number: int | None = None  # Its number in the file, where a diff tells it.


class Change(NamedTuple):
    """A change to one file. Unchanged lines help to read the syntax of added ones."""

    path: str
    lines: tuple[Line, ...] = ()


def from_edit(path: str, old: str, new: str) -> Change:
    """Return the change between two texts: a whole file or a part. A line only moved or indented is not added."""
    remaining = Counter(text.strip() for text in _lines(old))
    lines = []
    for text in _lines(new):
        remaining[text.strip()] -= 1
        lines.append(Line(text, added=remaining[text.strip()] < 0))
    return Change(path, tuple(lines))


def from_patch(patch: str) -> list[Change]:
    """Return the changes in the text of an `apply_patch` call."""
    files: list[tuple[str, list[Line]]] = []
    for text in _lines(patch):
        header = re.match(r"\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)", text)
        if header:
            files.append((header[1].strip(), []))
        elif files and text.startswith(("+", " ")):
            files[-1][1].append(Line(text[1:], added=text.startswith("+")))
    return [Change(path, tuple(lines)) for path, lines in files]


def from_diff(diff: str) -> list[Change]:
    """Return the changes in a unified diff with git's `a/` and `b/` prefixes. A rename gives one for each name."""
    files: dict[str, list[Line]] = {}
    lines: list[Line] = []
    rows = iter(_lines(diff))
    for row in rows:
        hunk = re.match(r"@@ -\d+(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@", row)
        if hunk:
            lines += _hunk(rows, start=int(hunk[2]), old=int(hunk[1] or 1), new=int(hunk[3] or 1))
            continue
        path = _header_path(row)
        if path:
            lines = files.setdefault(path, [])
    return [Change(path, tuple(lines)) for path, lines in files.items()]


def _hunk(rows: Iterator[str], *, start: int, old: int, new: int) -> list[Line]:
    """Read a hunk by its counts, since a line in it can look like a header."""
    lines: list[Line] = []
    while old > 0 or len(lines) < new:
        row = next(rows, None)
        if row is None:
            break
        if not row.startswith(("+", "\\")):
            old -= 1
        if not row.startswith(("-", "\\")):
            lines.append(Line(row[1:], added=row.startswith("+"), number=start + len(lines)))
    return lines


def _header_path(row: str) -> str:
    """Return the path that a diff's header line names, if any."""
    if row.startswith(("rename from ", "rename to ")):
        return _unquoted(row.split(" ", 2)[2])
    if row.startswith(("--- ", "+++ ")) and row[4:] != "/dev/null":
        prefix = "a/" if row.startswith("-") else "b/"
        return _unquoted(row[4:].partition("\t")[0]).removeprefix(prefix)
    if row.startswith("diff --git "):
        # The only line that names a binary or empty file. It gives the name twice, unless the file is renamed.
        names = row.removeprefix("diff --git ")
        old, new = _unquoted(names[: len(names) // 2]), _unquoted(names[len(names) // 2 + 1 :])
        return new[2:] if old[2:] == new[2:] else ""
    return ""


def _unquoted(name: str) -> str:
    """Undo git's quoting, which writes unusual bytes as C does."""
    if not name.startswith('"'):
        return name
    latin = name[1:-1].encode(errors="replace").decode("unicode_escape", errors="replace")
    return latin.encode("latin-1", errors="replace").decode(errors="replace")


def _lines(text: str) -> list[str]:
    """Split at line ends only: `str.splitlines` also splits at form feeds, and numbers would be off."""
    if not text:
        return []
    return normalised(text).removesuffix("\n").split("\n")
