"""Stored turns as Python sees them, and the refs in them."""

import re
from typing import NamedTuple

from basecoat.search import refs


class Turn(NamedTuple):
    """A stored event.

    `id` is what `show` takes, `event` the id it came with, `time` microseconds, and `n` its place in arrival.
    """

    id: str
    session: str
    event: str
    time: int
    role: str
    text: str
    speaker: str
    tool: str
    ok: bool | None
    command: str
    files: list[str]
    changed: list[str]
    refs: list[str]
    memories: list[str]
    privacy: str
    host: str
    n: int
    mark: str = ""


TURN_ID = "'turn/' || left(md5(session || chr(10) || id), 12)"
COLUMNS = f"""
    {TURN_ID}, session, id, epoch_us(time), role, coalesce(text, ''), coalesce(speaker, ''), coalesce(tool, ''),
    ok, coalesce(command, ''), files, changed, refs, memories, privacy, coalesce(host, ''), n, coalesce(mark, '')
"""
"""What makes a `Turn` of a row."""
SUMMARY = "unit summary"
"""The speaker of a turn that stands, in an export, for a unit whose own turns retention has removed."""

_MAKES_REF = re.compile(r"g(?:it [^\n|;&]{0,200}?\b(?:commit|revert|cherry-pick)\b|(?:h|lab) (?:pr|mr|issue) create)")


def refs_in(turn: Turn) -> list[tuple[str, str]]:
    """Return each commit, pull request and issue as (kind, value). A bare number is taken for an issue."""
    found = refs.in_text(_naming_text(turn))
    for label in turn.refs:
        found += refs.of_label(label)
    pairs = [("issue" if kind == refs.NUMBER else kind, value) for kind, value in found]
    return list(dict.fromkeys(pairs))[:50]


def ref_keys(turn: Turn) -> list[str]:
    """Return the keys by which `lookup --ref` finds a turn."""
    return refs.keys(f"{turn.command}\n{_naming_text(turn)}", turn.refs)


def _naming_text(turn: Turn) -> str:
    """Return a turn's text, but a tool's output only if the call made a commit, a pull request or an issue."""
    if turn.role == "tool" and not _MAKES_REF.search(turn.command or turn.text[:100]):
        return ""
    return turn.text
