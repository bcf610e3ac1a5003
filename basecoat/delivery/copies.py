"""Recognising text that a prompt already holds. Teams keep a copy of their rules for each host, and copies drift."""

import re
from collections.abc import Iterator
from functools import cache

from basecoat import hosts

COPY_SHARE = 0.7
"""A text is a copy if at least this share of it is there already."""
_MARKS = " \t\ufeff-*+#>"
_FENCES = ("```", "~~~")


class Held:
    """The passages that a prompt holds."""

    def __init__(self, text: str = "") -> None:
        self._keys: set[str] = set()
        self.add(text)

    def add(self, text: str) -> None:
        self._keys.update(map(_key, _passages(text)))

    def unseen(self, text: str, *, is_copy: bool = False) -> str:
        """What to send of a text: all of it, or of a copy only the passages that differ, under their headings."""
        passages = list(_passages(text))
        is_new = [_key(passage) not in self._keys for passage in passages]
        new_size = sum(len(passage) for passage, new in zip(passages, is_new, strict=True) if new)
        if not is_copy and new_size > (1 - COPY_SHARE) * sum(map(len, passages)):
            return text
        kept: list[str] = []
        heading = introduction = ""
        for passage, new in zip(passages, is_new, strict=True):
            if passage.startswith("#"):
                heading, introduction = passage, ""
            elif new:
                kept += filter(None, (heading, introduction, passage))
                heading = introduction = ""
            elif passage.rstrip("*_ ").endswith(":"):
                introduction = passage
        return "\n".join(kept)


def holds(instructions: str, text: str) -> bool:
    """Whether instructions hold a text as whole lines, whatever its bullets and indentation."""
    first = text.strip().partition("\n")[0].strip(_MARKS + "\r")
    return bool(first) and first in instructions and _bare(text) in _bare(instructions)


def _bare(text: str) -> str:
    stripped = (line.strip(_MARKS) for line in text.splitlines())
    return "\n".join(["", *filter(None, stripped), ""])


def _passages(text: str) -> Iterator[str]:
    """Each heading, paragraph, list item, table and fenced block."""
    passage: list[str] = []
    fence = ""
    for line in text.splitlines():
        start = line.strip()
        if fence:
            passage.append(line)
            fence = "" if start.startswith(fence) else fence
            continue
        begins = not start or line.startswith(("#", "- ", "* ", "+ ")) or line.partition(". ")[0].isdigit()
        if passage and (begins or passage[0].startswith("#")):
            yield "\n".join(passage)
            passage = []
        if start:
            passage.append(line)
        if start.startswith(_FENCES) and start[:3] not in start.lstrip(start[0]):
            fence = start[:3]
    if passage:
        yield "\n".join(passage)


def _key(passage: str) -> str:
    """A passage without what copies differ in: wrapping, bullets, and the name of the host that it speaks to."""
    return " ".join(_host_names().sub("", _bare(passage)).split())


@cache
def _host_names() -> re.Pattern[str]:
    """Matches a host's name as prose spells it, and so not in a path or a command."""
    titles = [host.title for host in map(hosts.get, hosts.NAMES)]
    words = [name.capitalize() for name in hosts.NAMES]
    return re.compile(rf"(?:GitHub )?(?:{'|'.join(titles + words)})\b(?: \([\w./]+\))?")
