"""Where a file's frontmatter is, and which lines belong to each key. Positions are 0-based line indexes."""

import re
from itertools import takewhile
from typing import NamedTuple

from basecoat.errors import FormatError
from basecoat.library.header_values import QUOTED
from basecoat.model import normalised

MAX_HEADER = 100_000
BOM = "\ufeff"

HOST_KEYS = {
    key.lower(): key
    for key in ("applyTo", "alwaysApply", "description", "excludeAgent", "globs", "model", "name", "paths", "tools")
}
_KNOWN = {*HOST_KEYS, "subject", "category", "title", "invariants"}
_KEY = r"""([ \t]*+)(?:([\w$][\w$./-]*+(?: [\w./-]++){0,3})|"([^"]+)"|'([^']+)')[ \t]*+:"""
_WRAPPERS = ("instructions", "chatagent", "chatmode", "prompt", "skill")


class Entry(NamedTuple):
    key: str
    indent: str
    first: str  # the text after the colon
    start: int
    end: int
    spaced: bool  # whether a space follows the colon, as YAML requires


class Layout(NamedTuple):
    opening: int
    closing: int
    body_end: int
    fenced: bool
    entries: list[Entry]


def with_lf(text: str) -> str:
    """Return a text with LF line ends and no BOM."""
    return normalised(text).replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Return the lines without their ends or a BOM. A text that ends in a line end has an empty last line."""
    return with_lf(text).split("\n")


def locate(lines: list[str]) -> Layout | None:
    """Return the header, or None if the file has none: a `---` that is followed by prose is only a rule."""
    opening, fence = _preamble(lines)
    if opening >= len(lines) or lines[opening].rstrip() != "---":
        return None
    closing = next((at for at in range(opening + 1, len(lines)) if lines[at].rstrip() == "---"), len(lines))
    block = lines[opening + 1 : closing]
    if not _is_header(block, closed=closing < len(lines), strict=any(map(str.strip, lines[:opening]))):
        return None
    body_end = len(lines) if fence is None else _fence_end(lines, fence)
    if body_end is None:
        return None
    if closing >= body_end or _runs_into_body(block):
        raise FormatError(f"the header that starts on line {opening + 1} is never closed; add a --- line after it")
    check_size(block)
    return Layout(opening, closing, body_end, fenced=fence is not None, entries=_entries(lines, opening + 1, closing))


def check_size(block: list[str]) -> None:
    if sum(map(len, block)) + len(block) > MAX_HEADER:
        raise FormatError(f"the header is longer than {MAX_HEADER:,} characters; move long text into the body")


def is_filler(line: str) -> bool:
    """Whether a header line is blank or a comment."""
    return line.lstrip()[:1] in ("", "#")


def _preamble(lines: list[str]) -> tuple[int, int | None]:
    """Skip blank lines, HTML comments and one code fence, which editors and chat tools put before a header."""
    fence = None
    in_comment = False
    for at, line in enumerate(lines):
        line = line.strip()
        if in_comment or line.startswith("<!--"):
            in_comment = "-->" not in line
            if not in_comment and not line.endswith("-->"):
                return at, fence
        elif line.startswith("```") and fence is None:
            fence = at
        elif line:
            return at, fence
    return len(lines), fence


def _fence_end(lines: list[str], fence: int) -> int | None:
    """Return the line that closes a fence around the whole file, or None if the fence is only a code sample."""
    opener = lines[fence].strip()
    language = opener.lstrip("`")
    closers = [at for at in range(fence + 1, len(lines)) if lines[at].strip() == opener.removesuffix(language)]
    if not closers or any(map(str.strip, lines[closers[-1] + 1 :])):
        return len(lines) if language in _WRAPPERS else None
    whole = language in _WRAPPERS or (language in ("", "md", "markdown") and len(closers) == 1)
    return closers[-1] if whole else None


def _key(line: str) -> tuple[str, str, str] | None:
    """Return a line's indent, key and the text after the colon."""
    key, colon, rest = line.partition(": ")
    if colon and key.isidentifier():
        return "", key, f" {rest}"
    found = re.match(_KEY, line) if ":" in line else None
    if not found:
        return None
    key, rest = found[2] or found[3] or found[4], line[found.end() :]
    return (found[1], key, rest) if rest[:1] in ("", " ", "\t") or key.lower() in HOST_KEYS else None


def _is_header(block: list[str], closed: bool, strict: bool) -> bool:
    """Return whether the lines after a `---` are keys. It is `strict` if something stands above that line."""
    first = next((at for at, line in enumerate(block) if not is_filler(line)), None)
    if first is None:
        comments = "".join(block).strip()
        return closed and not strict and (not comments or ":" in comments)
    found = _key(block[first])
    if found and (found[1].lower() in _KNOWN or found[1].isidentifier()) and found[1][0].islower() and not strict:
        return True
    paragraph = list(takewhile(str.strip, block[first:]))
    keys = {key for _, key, _ in filter(None, map(_key, paragraph))}
    if "applyTo" in keys and not any(line.startswith("```") for line in paragraph):
        return True
    if not found or not closed:
        return False
    tidy = not any(map(_is_prose, block))
    if tidy and first == 0 and not strict:
        return True
    return (tidy or first == 0) and any(key.lower() in _KNOWN for key in keys)


def _is_prose(line: str) -> bool:
    return not is_filler(line) and line[0] not in " \t-]}" and not _key(line)


def _runs_into_body(block: list[str]) -> bool:
    """Whether the closing `---` is really a rule in the body, as a heading and prose come before it."""
    heading = False
    for line in block:
        if line.startswith("#"):
            heading = True
        elif heading and line.strip():
            if _is_prose(line):
                return True
            heading = False
    return False


def _entries(lines: list[str], at: int, closing: int) -> list[Entry]:
    entries: list[Entry] = []
    while at < closing:
        line, end = lines[at], at + 1
        found = _key(line)
        if found and (not entries or len(found[0]) <= len(entries[-1].indent)):
            indent, key, rest = found
            first = rest.strip(" \t")
            if first.startswith(("'", '"')) and (len(first) < 2 or first[-1] != first[0]):
                end += _quoted_lines(first, lines, end, closing)
            entries.append(Entry(key, indent, first, start=at, end=end, spaced=rest[:1] in ("", " ", "\t")))
        elif entries and (not is_filler(line) or _may_be_text(entries[-1], line)):
            entries[-1] = entries[-1]._replace(end=end)
        at = end
    return entries


def _may_be_text(entry: Entry, line: str) -> bool:
    """Whether a line that looks like a comment can be part of a block scalar, or the end of a nested quoted string."""
    if not line.strip() or line[len(entry.indent) :][:1] not in (" ", "\t"):
        return False
    nests = entry.first[:1] in ("", "[", "{")
    return entry.first.startswith(("|", ">")) or (nests and line.rstrip(" ]}").endswith(("'", '"')))


def _quoted_lines(first: str, lines: list[str], at: int, closing: int) -> int:
    """Return how many more lines a quoted string takes. They may look like keys."""
    if re.match(QUOTED, first):
        return 0
    for end in range(at, closing):
        if found := re.match(QUOTED, first[0] + lines[end]):
            opens_a_value = found[0][:-1].endswith((": ", "- "))
            return end + 1 - at if is_filler(lines[end][found.end() - 1 :]) and not opens_a_value else 0
    return 0
