"""Putting moved passages back: the record that a move leaves in the repository, and the file that it gives.

The record holds no rule's text, only where each line of the file and of each memory came from, with a short digest of
it. So it works in any clone, and a line that was edited since goes back to the place of the line that it replaced.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from basecoat.adopt import neighbours
from basecoat.adopt.cutting import bare
from basecoat.adopt.rewriting import Line, newline_of
from basecoat.errors import FormatError
from basecoat.markdown import split_lines
from basecoat.model import checksum

FILE = ""
"""The name of the part that stayed in the file. The other parts are named by their memories' paths."""
VERSION = 1
MAX_LINES = 5_000_000

_DIGEST = 4


class Part(NamedTuple):
    """For each line of a text as the move wrote it: its place in the original, if it has one, and its digest."""

    origins: list[int | None]
    digests: list[str]


class Move(NamedTuple):
    """`exact` has the original's lines that no part holds as they were, such as rulers, unless they are blank."""

    length: int
    parts: dict[str, Part]
    exact: dict[int, str]


def record(original: str, parts: Mapping[str, Sequence[Line]]) -> Move:
    """Return the record of a move. Each part's lines are given as they will be read back."""
    raw = split_lines(original.removeprefix("\ufeff"))
    held = {line.origin: line.text for lines in parts.values() for line in lines}
    differs = {line.origin for lines in parts.values() for line in lines if line.text != held[line.origin]}
    newline = newline_of(original)
    exact = {at: text for at, text in enumerate(raw) if at in differs or text != held.get(at, "") + newline}
    found = {
        name: Part([line.origin for line in lines], [_digest(line.text) for line in lines])
        for name, lines in parts.items()
    }
    return Move(len(raw), found, exact)


def restore(move: Move, texts: Mapping[str, str]) -> str:
    """Return the file with its passages back. `texts` are the parts as they are now, without those that have gone."""
    newline = newline_of(texts[FILE])
    places = _Places(move.length)
    for name, part in move.parts.items():
        if name in texts:
            places.take(part, [bare(line) for line in split_lines(texts[name])])
    owned = {origin for part in move.parts.values() for origin in part.origins}
    lines: list[str] = []
    follows_deletion = False
    for at in range(move.length + 1):
        lines += [text + newline for text in places.before.get(at, ())]
        if at in places.edited:
            lines += [text + newline for text in places.edited[at]]
        elif at in places.kept or (at not in owned and at < move.length):
            text = move.exact.get(at, places.kept.get(at, "") + newline)
            is_spare = follows_deletion and not text.strip() and not (lines and lines[-1].strip())
            if not is_spare:
                lines.append(text)
        lines += [text + newline for text in places.after.get(at, ())]
        follows_deletion = at in owned and at not in places.kept and at not in places.edited
    ended = [text if text.endswith("\n") else text + newline for text in lines[:-1]]
    mark = "\ufeff" if texts[FILE].startswith("\ufeff") else ""
    return mark + "".join(ended + lines[-1:])


class _Places:
    """The lines that each place in the original gets, from parts that may have been edited."""

    def __init__(self, length: int) -> None:
        self.length = length
        self.kept: dict[int, str] = {}
        self.edited: dict[int, list[str]] = {}
        self.before: dict[int, list[str]] = {}
        self.after: dict[int, list[str]] = {}

    def take(self, part: Part, lines: list[str]) -> None:
        """Compare a part's lines with those that the move wrote, and give each its place in the original."""
        matcher = SequenceMatcher(None, part.digests, list(map(_digest, lines)))
        for change, start, stop, new_start, new_stop in matcher.get_opcodes():
            origins, new = part.origins[start:stop], lines[new_start:new_stop]
            if change == "equal":
                self.kept |= {at: text for at, text in zip(origins, new, strict=True) if at is not None}
            elif new:
                written = [text for text in new if not neighbours.points_to_memories(text)]
                self._change(part, range(start, stop), written)

    def _change(self, part: Part, replaced: range, new: list[str]) -> None:
        """Place new lines where the replaced ones were, or else beside their neighbour."""
        places = [at for at in part.origins[replaced.start : replaced.stop] if at is not None]
        previous = part.origins[replaced.start - 1] if replaced.start else None
        if places and places[0] not in self.edited:
            # Line for line where that is possible, since the places need not be next to each other.
            pieces = [[text] for text in new] if len(new) == len(places) else [new]
            self.edited.update(zip(places, pieces, strict=False))
        elif places and self.edited[places[0]] == new:
            return
        elif previous is not None:
            self.after.setdefault(previous, []).extend(new)
        else:
            following = (at for at in part.origins[replaced.start :] if at is not None)
            self.before.setdefault(next(following, self.length), []).extend(new)


def dump(moved: Mapping[str, Sequence[Move]]) -> str:
    """Return the text of the record file, for each file's moves in order."""
    about = "Where `basecoat eject` puts moved passages back. Commit this, and do not edit it."
    data = {path: list(map(_data, moves)) for path, moves in sorted(moved.items())}
    return json.dumps({"about": about, "version": VERSION, "files": data}, indent=2, ensure_ascii=False) + "\n"


def load(text: str) -> dict[str, list[Move]]:
    """Return each file's moves, from the text of the record file."""
    try:
        data = json.loads(text.removeprefix("\ufeff"))
        if data["version"] != VERSION:
            raise FormatError("was written by a newer basecoat; upgrade")
        return {path: list(map(_move, moves)) for path, moves in data["files"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise FormatError("is damaged; restore it from git, or delete it to eject into new places") from error


def _data(move: Move) -> dict[str, object]:
    parts = {name: f"{','.join(_runs(part.origins))} {''.join(part.digests)}" for name, part in move.parts.items()}
    return {"lines": move.length, "parts": parts, "exact": move.exact}


def _move(data: dict[str, object]) -> Move:
    length, parts, exact = data["lines"], data["parts"], data["exact"]
    if not (isinstance(length, int) and isinstance(parts, dict) and isinstance(exact, dict)) or length > MAX_LINES:
        raise ValueError(data)
    found = {}
    for name, written in parts.items():
        runs, _, sums = written.partition(" ")
        digests = [sums[at : at + _DIGEST] for at in range(0, len(sums), _DIGEST)]
        found[name] = Part(_origins(runs, len(digests), length), digests)
    if FILE not in found:
        raise ValueError(data)
    return Move(length, found, {int(at): str(text) for at, text in exact.items()})


def _runs(origins: Sequence[int | None]) -> Iterator[str]:
    """Return places as `3-7`, and `+` for an added line."""
    first = None
    for at, following in zip(origins, [*origins[1:], None], strict=False):
        first = at if first is None else first
        if at is None or following != at + 1:
            yield "+" if at is None else f"{first}-{at}"
            first = None


def _origins(runs: str, count: int, length: int) -> list[int | None]:
    """Return the `count` places that `_runs` wrote. Raises ValueError if they do not fit a file of this length."""
    origins: list[int | None] = []
    for run in filter(None, runs.split(",")):
        first, _, last = run.partition("-")
        if len(origins) > count or (last and int(last) >= length):
            raise ValueError(run)
        origins += [None] if run == "+" else range(int(first), int(last) + 1)
    if len(origins) != count:
        raise ValueError(runs)
    return origins


def _digest(line: str) -> str:
    return checksum(line)[:_DIGEST]
