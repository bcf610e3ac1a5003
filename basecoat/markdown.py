"""Telling fenced code from prose in Markdown, line by line.

Hooks import this, so its patterns are compiled on first use. Unlike a full parser, it takes a fence at any indentation.
"""

import re
from collections.abc import Iterator

LIST_MARK = r"(?:[-*+]|\d+[.)])"
"""The bullet or number of a list item."""
CHAT_CODE = r"(?ms:(?P<ticks>`{3,}+).*?(?:(?P=ticks)`*|\Z)|^[ \t]*(?P<tildes>~{3,}+).*?(?:(?P=tildes)~*|\Z))"
"""Fenced code in a message, where people open and close it in the middle of a line."""

_OPENING = rf"(?P<margin>[\ufeff \t>]*)(?:{LIST_MARK} +)?(?P<fence>`{{3,}}+(?!.*`)|~{{3,}})[ \t]*(?P<language>[\w+#-]*)"
_PROSE, _OPENS, _CODE, _CLOSES = range(4)


def split_lines(text: str) -> list[str]:
    """Return the lines of a text, each with its line end."""
    return re.findall(r".*\n|.+", text)


def lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line with its line end, and whether it is part of a code block."""
    for line, role, _ in _scan(text):
        yield line, role != _PROSE


def code_blocks(text: str) -> list[tuple[str, str]]:
    """Return the language, in lower case, and the code of each block. The code has LF line ends."""
    blocks: list[tuple[str, list[str]]] = []
    for line, role, opening in _scan(text.replace("\r\n", "\n")):
        if opening and role == _OPENS:
            blocks.append((opening["language"].lower(), []))
        elif opening and role == _CODE:
            blocks[-1][1].append(line.lstrip(" \t>") if ">" in opening["margin"] else line)
    return [(language, "".join(code)) for language, code in blocks]


def without_blocks(text: str) -> str:
    """Return a text with an empty line in the place of each code block."""
    return "".join(line if role == _PROSE else "\n" for line, role, _ in _scan(text) if role in (_PROSE, _OPENS))


def without_code(text: str) -> str:
    """Return a text without its code blocks and its spans in backquotes."""
    return re.sub(r"`[^`\n]*`", "", without_blocks(text))


def fence_for(text: str) -> str:
    """Return a code fence that nothing in a text can close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(3, longest + 1)


def _scan(text: str) -> Iterator[tuple[str, int, re.Match[str] | None]]:
    """Yield each line, its role, and the opening of the block that it is in."""
    opening = None
    for line in split_lines(text):
        if opening and ">" in opening["margin"] and not line.lstrip().startswith(">"):
            opening = None  # A block in a quotation ends with it.
        if opening is None:
            if "```" in line or "~~~" in line:
                opening = re.match(_OPENING, line)
            yield line, _OPENS if opening else _PROSE, opening
        elif _closes(line, opening):
            yield line, _CLOSES, opening
            opening = None
        else:
            yield line, _CODE, opening


def _closes(line: str, opening: re.Match[str]) -> bool:
    """Return whether a line is only a fence of the opening's kind, and at least as long."""
    fence = opening["fence"]
    if fence not in line:
        return False
    if ">" in opening["margin"]:
        line = line.lstrip(" \t>")
    return not line.strip().strip(fence[0])
