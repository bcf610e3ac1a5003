"""A memory as one line of a prompt. Whatever it says, the line breaks no table, list, header or marked block."""

import re
import zlib
from functools import lru_cache

from basecoat.library import globs
from basecoat.model import Memory, one_line
from basecoat.project import file_kinds

TABLE = ("| Trigger | Pattern | Id |", "|---|---|---|")
MAX_RULE = 600
RULE_FILE_PREFIX = "memory-"
_MAX_LEAD = 160
_CODE_BLOCK = r"(?m)^[ \t>*+-]*(?:```+[^`\n]*|~~~.*)$|\n[ \t]*\n(?: {4}|\t)\s*[^\s*+-]"

# Compiling asks for a memory's scope at each step.
_portable = lru_cache(maxsize=4096)(globs.portable)


def row(memory: Memory) -> str:
    """Return a memory's line in a hot index."""
    trigger = ", ".join(memory.triggers or memory.apply_to) or re.sub(r"[:_-]+", " ", memory.subject)
    return f"| {cell(one_line(trigger, 80))} | {cell(summary(memory))}{until(memory)} | {memory.id} |"


def bullet(memory: Memory) -> str:
    """Return a memory's line among rules or invariants."""
    return f"- {inline(rule(memory))} ({memory.id})"


def summary(memory: Memory) -> str:
    """Return a memory's first words. If it has a code block, which one line cannot hold, they point to the rest."""
    if not has_code(memory):
        return memory.pattern
    before = re.split(_CODE_BLOCK, memory.text, maxsplit=1)[0]
    lead = one_line(re.sub(r"(?m)^#+ (?:Pattern$)?", "", before), _MAX_LEAD) or "Code"
    where = f"`{memory.path}`" if memory.scope == "project" else f"`basecoat show {memory.id}`"
    return f"{lead} (see {where})"


def rule(memory: Memory) -> str:
    """Return a memory's text on one line. A short one is whole, since a rule cut before its exception misleads."""
    if has_code(memory) or re.search(r"(?m)^#{1,6} ", memory.text):
        return summary(memory) + until(memory)
    return one_line(memory.text, MAX_RULE) + until(memory)


def has_code(memory: Memory) -> bool:
    """Return whether a memory holds a fenced or indented code block."""
    return "\n" in memory.text and bool(re.search(_CODE_BLOCK, memory.text))


def until(memory: Memory) -> str:
    """Return the words that say when a memory expires, if it does. They are the same on any date."""
    return f" (until {memory.until})" if memory.until else ""


def has_paths(memory: Memory) -> bool:
    """Return whether a memory's stated `applyTo` can be written as a scope that is narrower than every file."""
    apply_to = memory.as_stated().apply_to
    return bool(apply_to) and _portable(apply_to) != "**"


def globs_of_kinds(memory: Memory) -> list[str]:
    """Return the globs for the kinds of file in a memory's stated `when`."""
    return sorted({glob for kind in memory.as_stated().when for glob in file_kinds.GLOBS.get(kind, ())})


def is_for_every_request(memory: Memory) -> bool:
    """Return whether a memory may be in every request: its author tied it to no files, command or later moment."""
    stated = memory.as_stated()
    if stated.apply_to and not globs.is_always(stated.apply_to):
        return False
    return "start" in stated.when or not (stated.when or stated.commands)


def scope(memory: Memory) -> str:
    """Return the globs of a memory's rule file: its `applyTo`, its kinds of file, what it cites, or else `**`."""
    if globs_of_kinds(memory) and not has_paths(memory):
        return ",".join(globs_of_kinds(memory))
    if memory.as_stated().apply_to:
        return _portable(tuple(sorted(memory.apply_to)))
    from basecoat.library import citations  # Slow to import, and most hooks need no scope.

    cited = sorted(filter(None, map(citations.parse, memory.citations)))
    places = []
    for citation in cited:
        path = globs.literal(citation.path.rstrip("/"))
        may_be_folder = not citation.first and "." not in path.rpartition("/")[2][1:]
        places += [path, f"{path}/**"] if may_be_folder else [path]
    return globs.portable(places)


def scope_name(scope: str) -> str:
    """Return a name for the rule file of a scope."""
    if scope == "**":
        return "everywhere"
    words = re.sub(r"[^a-z0-9]+", "-", scope.lower())[:40].strip("-")
    return f"{words}-{zlib.crc32(scope.encode()):08x}".lstrip("-")


def rule_file(folder: str, name: str, suffix: str) -> str:
    """Return the path of a generated rule file."""
    return f"{folder}{RULE_FILE_PREFIX}{name}{suffix}"


def inline(text: str) -> str:
    """Return a text on one line, made inert."""
    return inert(" ".join(text.split()))


def inert(line: str) -> str:
    """Return a line of prose so that it opens no comment and, as `@path` would in some hosts, imports no file."""
    line = line.replace("<!--", "&lt;!--")
    if "@" not in line:
        return line
    pieces = re.split(r"(`[^`]*`)", line)
    pieces[::2] = [re.sub(r"(?<![\w\\])@", r"\\@", piece) for piece in pieces[::2]]
    return "".join(pieces)


def cell(text: str) -> str:
    """Return a text as one cell of a table."""
    return re.sub(r"(?<!\\)(\\*)\|", r"\1\1\\|", inline(text))
