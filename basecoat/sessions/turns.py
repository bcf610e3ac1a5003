"""Stored turns as Python sees them, and the refs in them."""

import re
from typing import NamedTuple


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

# Each starts with a literal, which the regex engine finds ten times faster than it tries a choice at every character.
_HASH = r"((?=[a-f]*\d)[0-9a-f]{7,40})\b"
_REFS = [
    (kind, hint, re.compile(pattern))
    for kind, hint, pattern in (
        ("pr", "/pull/", r"/pull/(\d{1,7})\b"),
        ("pr", "request", r"request(?:(?<=pull request) #?|(?<=merge_request)s/)(\d{1,7})\b"),
        ("pr", "pr", r"pr(?<!\wpr)[ :]?#?(\d{1,7})\b"),
        ("issue", "issue", r"issue(?:s/|[ :]#?)(\d{1,7})\b"),
        ("issue", "#", r"#(?<![^\s(]#)(?<!pr #)(?<!request #)([1-9]\d{0,4})\b"),
        ("commit", "commit", r"commit(?:ted as)?[ :/]`?" + _HASH),
        ("commit", "in ", r"in (?<!\win )`?(?=\d*[a-f])" + _HASH + "(?!-)"),
        ("commit", "]", r"\[(?<![^\n]\[)\S{1,200} (?:\(root-commit\) )?" + _HASH),
    )
]
_MAKES_REF = re.compile(r"g(?:it [^\n|;&]{0,200}?\b(?:commit|revert|cherry-pick)\b|(?:h|lab) (?:pr|mr|issue) create)")


def refs_in(turn: Turn) -> list[tuple[str, str]]:
    """Return each commit, pull request and issue as (kind, value). A tool's output counts only if it made one."""
    found = _matches(turn.text) if turn.role != "tool" or _MAKES_REF.search(turn.command or turn.text[:100]) else []
    for given in turn.refs:
        found += _matches(given) or _matches(f"commit {given}") or [("other", given)]
    return found and list(dict.fromkeys(found))[:50]


def _matches(text: str) -> list[tuple[str, str]]:
    text = text.lower()
    return [(kind, value) for kind, hint, pattern in _REFS if hint in text for value in pattern.findall(text)]
