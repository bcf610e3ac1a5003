"""The words and records that every layer shares. Records are named tuples, as `dataclasses` is slow to import."""

import os
import time
import zlib
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple, TypedDict

from basecoat.errors import UsageError

TIERS = ("L0", "L1", "L2", "L2s", "L3", "L3s", "L4")
LOADED = ("L0", "L1", "L2", "L2s")
"""The tiers that sessions are given unasked."""
FILE_KINDS = ("memory", "rule", "agent", "skill", "doc")
SESSION_KINDS = ("turn", "unit")
KINDS = (*FILE_KINDS, *SESSION_KINDS)
SCOPES = ("project", "org", "personal")
CATEGORIES = (
    "convention",
    "decision",
    "fact",
    "preference",
    "pattern",
    "anti-pattern",
    "failure",
    "correction",
    "insight",
    "tool-quirk",
)

WAYS = ("lookup", "helpful", "fetch", "hook", "guard", "cited-edit")
"""The ways in which a memory counts as used."""

MOMENTS = ("start", "code", "tests", "docs", "deps", "ci", "verify", "commit", "pr")
"""What a memory's `when` can hold."""

AGENT = "agent"
"""The `source` of a memory whose text is an agent's."""

DAY_SECONDS = 86_400

Several = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
"""What the Python API takes for a list: any number of strings or paths, or just one."""

Problem = tuple[str, str, str]
"""A path, a severity ("error" or "warning") and a message."""

Progress = Callable[[int, int], None]
"""Called with the work done so far and the total."""


def byte_size(text: str) -> int:
    """Return the length of a text in UTF-8."""
    return len(text.encode(errors="replace"))


def checksum(text: str) -> str:
    """Return eight hexadecimal digits that stand for a text. Stored files hold them, so they must never change."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def tokens(text: str) -> int:
    """Return the one estimate of cost behind every budget: four bytes of UTF-8 a token."""
    return (byte_size(text) + 3) // 4


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, such as "1 file" or "1,200 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def iso_day(seconds: float) -> str:
    """Return the date in UTC."""
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def today() -> str:
    """Return the user's own date, as headers hold it."""
    return time.strftime("%Y-%m-%d")


def several(given: Several | None) -> list[str]:
    """Return the values as a list of strings. A lone string or path is one value, not a list of letters."""
    if isinstance(given, (str, os.PathLike)):
        return [os.fspath(given)]
    return [os.fspath(value) for value in given or ()]


def choice(name: str, given: str, known: Collection[str]) -> str:
    """Return the known value that was meant, in whatever letter case it was given."""
    for value in known:
        if value.lower() == given.lower():
            return value
    raise UsageError(f"{given!r} is not a {name}; use one of {', '.join(known)}")


def choices(name: str, given: Several, known: Collection[str]) -> tuple[str, ...]:
    """Return the known values that were meant, each once. Several may be given in one, separated by commas."""
    values = [value.strip() for part in several(given) for value in part.split(",")]
    return tuple(dict.fromkeys(choice(name, value, known) for value in values if value))


def normalised(text: str) -> str:
    """Return a text without its byte order mark, and with LF for each CRLF."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def line_end(text: str) -> str:
    """Return the line break for a line that is added to a text: CRLF if the text has any."""
    return "\r\n" if "\r\n" in text else "\n"


def one_line(text: str, limit: int = 200) -> str:
    """Return a text on a single line, cut at a word if it is longer than `limit`."""
    enough = limit // 2 + 2
    line = " ".join(text[: limit * 8].split(None, enough)[:enough])
    if len(line) <= limit:
        return line
    cut = line.rfind(" ", limit // 2, limit)
    return line[: cut if cut > 0 else limit - 1] + "…"


class Fault(TypedDict):
    """A `Problem` as `--json` prints it."""

    path: str
    severity: str
    message: str


class Guard(NamedTuple):
    """Something that an action must not do."""

    kind: str
    pattern: str
    unless: tuple[str, ...] = ()  # Any of them excuses: a command's word, a glob, or text in the line or subject.
    files: tuple[str, ...] = ()  # Globs that stand in for the memory's `applyTo`.
    block: bool = False  # Always deny. Otherwise it reminds once.

    def __str__(self) -> str:
        parts = [f"{self.kind} `{self.pattern}`"]
        if self.files:
            parts.append(f"in {', '.join(self.files)}")
        if self.unless:
            parts.append(f"unless {' or '.join(self.unless)}")
        if self.block:
            parts.append("(blocks)")
        return " ".join(parts)


class Memory(NamedTuple):
    """One memory file. `path` is repository-relative, or absolute for personal memories and the org's cached copy."""

    id: str
    scope: str
    path: str
    subject: str
    text: str
    pattern: str
    category: str = "fact"
    confidence: float = 0.8
    created: str = ""
    tier: str = "L4"
    pinned: bool = False
    apply_to: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    citations: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    disputed: str = ""
    epoch: int = 0
    source: str = ""
    last_validated: str = ""
    merged: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    until: str = ""  # YYYY-MM-DD
    follows: str = ""  # The instruction file that still holds this text.
    guards: tuple[Guard, ...] = ()
    inferred: tuple[str, ...] = ()  # The header keys of the cues that nobody gave. They only add ways to arrive.

    def as_stated(self) -> "Memory":
        """Return the memory without its inferred cues."""
        if not self.inferred:
            return self
        return self._replace(
            apply_to=() if "applyTo" in self.inferred else self.apply_to,
            triggers=() if "triggers" in self.inferred else self.triggers,
            commands=() if "commands" in self.inferred else self.commands,
            when=() if "when" in self.inferred else self.when,
            inferred=(),
        )

    def packed(self) -> tuple[Any, ...]:
        """Return the memory as plain tuples, which `marshal` can store."""
        return tuple(self._replace(guards=())), tuple(map(tuple, self.guards))

    @staticmethod
    def unpacked(packed: tuple[Any, ...]) -> "Memory":
        values, guards = packed
        memory = tuple.__new__(Memory, values)
        return memory._replace(guards=tuple(map(Guard._make, guards))) if guards else memory


class Item(NamedTuple):
    """Anything that a search can find: a memory, a section of a file, a row of a hot index, a turn or a unit."""

    id: str
    kind: str
    tier: str
    scope: str
    text: str
    title: str = ""
    summary: str = ""
    path: str = ""
    line: int = 0
    globs: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    category: str = ""
    session: str = ""
    event: str = ""
    time: int = 0
    order: int = 0
    task: int = 0
    stamp: int = 0
    tags: tuple[str, ...] = ()
    memory: Memory | None = None
