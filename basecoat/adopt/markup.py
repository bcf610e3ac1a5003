"""Finding the regions of a file that are never cut: other tools' marked blocks, and what a pair of tags holds."""

import re
from collections.abc import Iterator

from basecoat import markdown

MARKED = "marked"
TAGGED = "tagged"

_COMMENT = re.compile(r"\s*(?:<!--(.*?)(?:-->)?|\[//\]: # (.*))\s*$")
_BEGINS = re.compile(r"(?i)(?<![a-z])(?:begin|start)(?![a-z])")
_ENDS = re.compile(r"(?i)(?<![a-z])(?:end|stop)(?![a-z])|^\s*/")
_TAG = re.compile(r" {0,3}<(/?)([^\W\d][\w:-]*)(?:\s[^<>]*)?(?<!/)>")
_TOOLS_TAG = re.compile(r"(?i)-guidelines$|^(?:claude-mem|skills_system|available_skills)")
"""Tags that tools use as their markers, such as Laravel Boost's `<laravel-boost-guidelines>`."""


def regions(lines: list[str]) -> list[tuple[str, range]]:
    """Return the kind and lines of each outermost region, in order."""
    scanned = enumerate(markdown.lines("".join(f"{line}\n" for line in lines)))
    prose = [(number, lines[number]) for number, (_, in_code) in scanned if not in_code]
    found: list[tuple[str, range]] = []
    for kind, span in sorted([*_marked(prose), *_tagged(prose)], key=lambda one: (one[1].start, -one[1].stop)):
        if found and span.start < found[-1][1].stop:
            outer_kind, outer = found.pop()
            kind = MARKED if MARKED in (kind, outer_kind) else TAGGED
            span = range(outer.start, max(outer.stop, span.stop))
        found.append((kind, span))
    return found


def opening_tag(text: str) -> str:
    """Return the name and attributes of the tag that a passage begins with, as words, or nothing."""
    tag = _TAG.match(text)
    return " ".join(re.findall(r"[^\s<>=\"'_]+", tag[0])) if tag else ""


def _marked(prose: list[tuple[int, str]]) -> Iterator[tuple[str, range]]:
    """Yield the lines from each comment that begins a block to the one that ends it, or else to the last line."""
    begun: list[int] = []
    plain: dict[str, int] = {}
    for number, line in prose:
        comment = _COMMENT.match(line)
        if not comment:
            continue
        said = comment[1] or comment[2] or ""
        name = _name(_ENDS.sub("", said))
        if _ENDS.search(said) and name in plain:
            yield MARKED, range(plain.pop(name), number + 1)
        elif _ENDS.search(said) and begun:
            yield MARKED, range(begun.pop(), number + 1)
        elif _BEGINS.search(said):
            begun.append(number)
        elif name in plain and name:
            yield MARKED, range(plain.pop(name), number + 1)
        else:
            plain[name] = number
    if begun:
        yield MARKED, range(begun[0], prose[-1][0] + 1)


def _name(comment: str) -> str:
    """Return the first word of a marker, which its other half repeats."""
    word = re.search(r"[^\W_]+", comment)
    return word[0].lower() if word else ""


def _tagged(prose: list[tuple[int, str]]) -> Iterator[tuple[str, range]]:
    """Yield the lines from each tag at the start of a line to the line that closes it."""
    opened: dict[str, list[int]] = {}
    for number, line in prose:
        tag = _TAG.match(line)
        if tag and not tag[1]:
            opened.setdefault(tag[2], []).append(number)
        for name in re.findall(r"</([\w:-]+)>", line):
            if opened.get(name):
                yield MARKED if _TOOLS_TAG.search(name) else TAGGED, range(opened[name].pop(), number + 1)
