"""The words and layout of what an agent is given. A rule is given whole or, past a size cap, named by its path."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, TypedDict

from basecoat import state
from basecoat.delivery.fence import fence
from basecoat.hosts import Host
from basecoat.repo import Repo

POLICY = """\
This project has a memory, basecoat. The user and the repository outrank it: where a memory disagrees with them, \
follow them and report the memory as wrong.
Work at one of three depths:
- A routine change: act on what is loaded.
- Unfamiliar code, a design choice or a puzzling error: search first (`memory_search`, or `basecoat lookup "…"`).
- A large or specialised task: load a specialist (`basecoat lookup --kind agent "…"`), and read its file.
Remember (`store_memory`, or `basecoat remember "…" --cite FILE:LINE`) a correction from the user, a decision with its \
reason, or a hard-won fix. Leave out secrets, and what the code already says. Only the user pins, promotes, shares or \
accepts a memory."""
NOTICE = (
    "basecoat records this repository's agent sessions on this machine only, so that they can be "
    "searched. To turn that off, set BASECOAT_RECORD=false, or put `record: false` in {config}."
)
_HEADINGS = {
    "L0": "Invariants",
    "L1": "Rules",
    "L2": "Often needed",
    "L2s": "Often needed across the organisation",
    "file": "Remembered about these files",
    "match": "Possibly relevant",
    "fix": "Known about this error",
    "pointer": "Specialists",
}
_MORE = "- and {} more, which `basecoat context --file PATH` prints"
_LEFT_OUT = "## These also apply, but did not fit; read the ones that bear on the task"


class Piece(NamedTuple):
    """`key` is a memory's id or a file's path, and `group` one of the headings, or empty to say nothing.

    `parts` are what is worth giving of a file that does not fit whole.
    """

    key: str
    group: str
    text: str
    tier: str = ""
    parts: Sequence["Piece"] = ()


class Preview(TypedDict):
    """`named` are the paths and ids that are listed instead of given, for want of room."""

    text: str
    tokens: int
    tiers: dict[str, int]
    named: list[str]


def policy() -> str:
    return fence(POLICY, "guidance")


def notice(repo: Repo) -> str:
    return NOTICE.format(config=state.USER_SETTINGS.path(repo))


def relayed_notice(repo: Repo) -> str:
    """For a host that gives a hook no way to speak to the user."""
    return fence(f"The user has not yet heard this, so pass it on once: {notice(repo)}", "guidance")


def fit(host: Host | None, blocks: Sequence[str], pieces: Sequence[Piece]) -> tuple[list[Piece], list[Piece]]:
    """The pieces to give whole after the blocks, and those that can only be named. Earlier ones have first claim."""
    if host is None or not pieces:
        return list(pieces), []
    headings = fence("\n\n## ".join(["", *{_HEADINGS.get(piece.group, "") for piece in pieces}]))
    room = host.cap - sum(map(_size, [*blocks, headings]))
    if sum(_size(piece.text) for piece in pieces) <= room:
        return list(pieces), []
    room -= _size(_LEFT_OUT) + _size(_MORE) + 10
    names, most = sum(map(_name_size, pieces)), room // 2
    whole, named = [], []
    for piece in pieces:
        if _size(piece.text) + min(names - _name_size(piece), most) <= room:
            whole.append(piece)
            room, names = room - _size(piece.text), names - _name_size(piece)
            continue
        named.append(piece)
        for part in piece.parts:
            if _size(part.text) + min(names, most) <= room:
                whole.append(part)
                room -= _size(part.text)
    return whole, named


def compose(host: Host | None, blocks: Sequence[str], whole: Sequence[Piece], named: Sequence[Piece]) -> str:
    """Blocks that are already fenced, then the pieces in a fence of their own."""
    groups = ([f"## {title}", *(p.text for p in whole if p.group == group)] for group, title in _HEADINGS.items())
    parts = ["\n".join(lines).rstrip() for lines in groups if lines[1:]]
    if host and named:
        room = host.cap - sum(map(_size, [*blocks, fence("\n\n".join([*parts, _LEFT_OUT])), _MORE])) - 5
        sizes = accumulate(map(_name_size, named))
        lines = [f"- {piece.key}" for piece, size in zip(named, sizes, strict=True) if size <= room]
        if len(lines) < len(named):
            lines.append(_MORE.format(len(named) - len(lines)))
        parts.append("\n".join([_LEFT_OUT, *lines]))
    return "\n".join([*blocks, fence("\n\n".join(parts))] if parts else blocks)


def _size(text: str) -> int:
    return len(text.encode(errors="replace")) + 1


def _name_size(piece: Piece) -> int:
    return _size(piece.key) + 2
