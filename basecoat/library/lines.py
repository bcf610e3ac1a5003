"""A memory as one line of a prompt. Whatever it says, the line breaks no table, list, header or marked block."""

import re
import zlib

from basecoat.library import globs
from basecoat.model import Memory, one_line
from basecoat.project import file_kinds

TABLE = ("| Trigger | Pattern | Id |", "|---|---|---|")
MAX_RULE = 600
RULE_FILE_PREFIX = "memory-"
_MAX_LEAD = 160
_CODE_BLOCK = r"(?m)^[ \t>*+-]*(?:```+[^`\n]*|~~~.*)$|\n[ \t]*\n(?: {4}|\t)\s*[^\s*+-]"


def row(memory: Memory) -> str:
    """Its line in a hot index."""
    trigger = ", ".join(memory.triggers or memory.apply_to) or re.sub(r"[:_-]+", " ", memory.subject)
    return f"| {cell(one_line(trigger, 80))} | {cell(summary(memory))}{until(memory)} | {memory.id} |"


def bullet(memory: Memory) -> str:
    """Its line among rules or invariants."""
    return f"- {inline(rule(memory))} ({memory.id})"


def summary(memory: Memory) -> str:
    """Its first words. For a memory with a code block, which one line cannot hold, they point to the rest."""
    if not has_code(memory):
        return memory.pattern
    before = re.split(_CODE_BLOCK, memory.text, maxsplit=1)[0]
    lead = one_line(re.sub(r"(?m)^#+ (?:Pattern$)?", "", before), _MAX_LEAD) or "Code"
    where = f"`{memory.path}`" if memory.scope == "project" else f"`basecoat show {memory.id}`"
    return f"{lead} (see {where})"


def rule(memory: Memory) -> str:
    """Its text on one line. A short memory is given whole, since a rule cut before its exception would mislead."""
    if has_code(memory) or re.search(r"(?m)^#{1,6} ", memory.text):
        return summary(memory) + until(memory)
    return one_line(memory.text, MAX_RULE) + until(memory)


def has_code(memory: Memory) -> bool:
    """Whether it holds a fenced or indented code block."""
    return "\n" in memory.text and bool(re.search(_CODE_BLOCK, memory.text))


def until(memory: Memory) -> str:
    """The words that say when it expires, if it does. A generated file is the same on any date."""
    return f" (until {memory.until})" if memory.until else ""


def has_paths(memory: Memory) -> bool:
    """Whether its author's `applyTo` can be written as a scope that is narrower than every file."""
    apply_to = _as_stated(memory).apply_to
    return bool(apply_to) and globs.portable(apply_to) != "**"


def globs_of_kinds(memory: Memory) -> list[str]:
    """The globs for the kinds of file in its author's `when`."""
    return sorted({glob for kind in _as_stated(memory).when for glob in file_kinds.GLOBS.get(kind, ())})


def is_for_every_request(memory: Memory) -> bool:
    """Whether promotion may put it into every request: its author tied it to no files, command or later moment."""
    stated = _as_stated(memory)
    if stated.apply_to and not globs.is_always(stated.apply_to):
        return False
    return "start" in stated.when or not (stated.when or stated.commands)


def scope(memory: Memory) -> str:
    """The globs of its rule file: its `applyTo`, else its kinds of file, else the places that it cites, else `**`."""
    if globs_of_kinds(memory) and not has_paths(memory):
        return ",".join(globs_of_kinds(memory))
    if _as_stated(memory).apply_to:
        return globs.portable(sorted(memory.apply_to))
    from basecoat.library import citations  # Slow to import, and most hooks need no scope.

    cited = sorted(filter(None, map(citations.parse, memory.citations)))
    places = []
    for citation in cited:
        path = globs.literal(citation.path.rstrip("/"))
        may_be_folder = not citation.first and "." not in path.rpartition("/")[2][1:]
        places += [path, f"{path}/**"] if may_be_folder else [path]
    return globs.portable(places)


def _as_stated(memory: Memory) -> Memory:
    """The memory without the cues that were only inferred."""
    if not memory.inferred:
        return memory
    return memory._replace(
        apply_to=() if "applyTo" in memory.inferred else memory.apply_to,
        when=() if "when" in memory.inferred else memory.when,
        commands=() if "commands" in memory.inferred else memory.commands,
    )


def scope_name(scope: str) -> str:
    """A name for the rule file of a scope."""
    if scope == "**":
        return "everywhere"
    words = re.sub(r"[^a-z0-9]+", "-", scope.lower())[:40].strip("-")
    return f"{words}-{zlib.crc32(scope.encode()):08x}".lstrip("-")


def rule_file(folder: str, name: str, suffix: str) -> str:
    """The path of a generated rule file."""
    return f"{folder}{RULE_FILE_PREFIX}{name}{suffix}"


def inline(text: str) -> str:
    """Text on one line, made inert."""
    return inert(" ".join(text.split()))


def inert(line: str) -> str:
    """A line of prose that opens no comment and, as `@path` would in some hosts, imports no file."""
    pieces = re.split(r"(`[^`]*`)", line.replace("<!--", "&lt;!--"))
    pieces[::2] = [re.sub(r"(?<![\w\\])@", r"\\@", piece) for piece in pieces[::2]]
    return "".join(pieces)


def cell(text: str) -> str:
    return re.sub(r"(?<!\\)(\\*)\|", r"\1\1\\|", inline(text))
