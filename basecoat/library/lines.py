"""A memory as one line of a prompt. Whatever it says, the line breaks no table, list, header or marked block."""

import re

from basecoat.library import citations, globs
from basecoat.model import Memory, one_line

TABLE = ("| Trigger | Pattern | Id |", "|---|---|---|")
MAX_RULE = 600


def row(memory: Memory) -> str:
    """Its line in a hot index."""
    trigger = ", ".join(memory.triggers or memory.apply_to) or re.sub(r"[:_-]+", " ", memory.subject)
    return f"| {cell(one_line(trigger, 80))} | {cell(memory.pattern)}{_until(memory)} | {memory.id} |"


def bullet(memory: Memory) -> str:
    """Its line among rules or invariants."""
    return f"- {inline(rule(memory))} ({memory.id})"


def rule(memory: Memory) -> str:
    """A short memory is given whole, since a rule cut before its exception would mislead."""
    is_document = re.search(r"(?m)^#{1,6} ", memory.text)
    return (memory.pattern if is_document else one_line(memory.text, MAX_RULE)) + _until(memory)


def _until(memory: Memory) -> str:
    """A generated file is the same on any date, so its reader is told when a line ends."""
    return f" (until {memory.until})" if memory.until else ""


def scope(memory: Memory) -> str:
    """The `applyTo` of its L1 file: its own, else the places that it cites, else everything."""
    if memory.apply_to:
        return globs.portable(sorted(memory.apply_to))
    cited = sorted(filter(None, map(citations.parse, memory.citations)))
    places = []
    for citation in cited:
        path = globs.literal(citation.path.rstrip("/"))
        may_be_folder = not citation.first and "." not in path.rpartition("/")[2][1:]
        places += [path, f"{path}/**"] if may_be_folder else [path]
    return globs.portable(places)


def inline(text: str) -> str:
    """Text on one line that opens no comment and, as `@path` would in Claude Code, imports no file."""
    pieces = re.split(r"(`[^`]*`)", " ".join(text.split()).replace("<!--", "&lt;!--"))
    pieces[::2] = [re.sub(r"(?<![\w\\])@", r"\\@", piece) for piece in pieces[::2]]
    return "".join(pieces)


def cell(text: str) -> str:
    return re.sub(r"(?<!\\)(\\*)\|", r"\1\1\\|", inline(text))
