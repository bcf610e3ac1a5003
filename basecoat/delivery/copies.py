"""Recognising text that a prompt already holds. Teams keep a copy of their rules for each host, and copies drift."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from basecoat import hosts, markdown, prose

COPY_SHARE = 0.7
"""A text is a copy if at least this share of it is there already."""
_MARKS = " \t\ufeff-*+#>"


class Held:
    """The passages that a prompt holds."""

    def __init__(self, text: str = "") -> None:
        self._keys: set[str] = set()
        self._unread = list(_passages(text))

    def add(self, text: str) -> None:
        self._unread += _passages(text)

    def unseen(self, text: str, *, is_copy: bool = False) -> str:
        """Return what to send of a text: all of it, or of a copy the passages that differ, under their headings."""
        passages = list(_passages(text))
        # The first key loads every host's record, so none is made until there is something to compare.
        self._keys.update(map(_key, self._unread))
        self._unread = []
        is_new = [not self._keys or _key(passage) not in self._keys for passage in passages]
        new_size = sum(len(passage) for passage, new in zip(passages, is_new, strict=True) if new)
        if not is_copy and new_size > (1 - COPY_SHARE) * sum(map(len, passages)):
            return text
        return _with_lead_ins(passages, is_new)


def holds(instructions: str, text: str) -> bool:
    """Whether instructions hold a text as whole lines, whatever its bullets and indentation."""
    first = text.strip().partition("\n")[0].strip(_MARKS + "\r")
    return bool(first) and first in instructions and _bare(text) in _bare(instructions)


def excerpt(text: str, words: Collection[str]) -> str:
    """Return the passages that hold the most of these lower-case words, or the whole text if none holds any."""
    passages = list(_passages(text))
    counts = [0 if one.startswith("#") else sum(word in one.lower() for word in words) for one in passages]
    most = max(counts, default=0)
    if not most:
        return text
    is_wanted: list[bool] = []
    is_introduced = False
    for passage, count in zip(passages, counts, strict=True):
        is_wanted.append(count == most or is_introduced)
        # What an introduction announces goes with it, as far as the next heading.
        if passage.startswith("#"):
            is_introduced = False
        elif count == most and prose.ends_in_colon(passage):
            is_introduced = True
    return _with_lead_ins([_only_rows(passage, words) for passage in passages], is_wanted)


def _only_rows(passage: str, words: Collection[str]) -> str:
    """Return a table with its head and the rows that hold any of these words. Other passages are left whole."""
    lines = passage.split("\n")
    rows = [row for row in lines[2:] if any(word in row.lower() for word in words)]
    is_table = all(line.startswith("|") for line in lines)
    return "\n".join(lines[:2] + rows) if is_table and rows else passage


def _with_lead_ins(passages: Sequence[str], is_wanted: Sequence[bool]) -> str:
    """Return the wanted passages, each under its heading and introduction."""
    kept: list[str] = []
    heading = introduction = ""
    for passage, wanted in zip(passages, is_wanted, strict=True):
        if passage.startswith("#"):
            heading, introduction = passage, ""
        elif wanted:
            kept += filter(None, (heading, introduction, passage))
            heading = introduction = ""
        elif prose.ends_in_colon(passage):
            introduction = passage
    return "\n".join(kept)


def _bare(text: str) -> str:
    """Return a text's lines without bullets, indentation and blank lines, each between line breaks."""
    stripped = (line.strip(_MARKS) for line in text.splitlines())
    return "\n".join(["", *filter(None, stripped), ""])


def _passages(text: str) -> Iterator[str]:
    """Yield each heading, paragraph, list item and table. A code block goes with the lines right above it."""
    passage: list[str] = []
    for whole, in_code in markdown.lines(text):
        line = whole.rstrip("\r\n")
        is_blank = not in_code and not line.strip()
        is_marked = not in_code and (line.startswith(("#", "- ", "* ", "+ ")) or line.partition(". ")[0].isdigit())
        if passage and (is_blank or is_marked or passage[0].startswith("#")):
            yield "\n".join(passage)
            passage = []
        if not is_blank:
            passage.append(line)
    if passage:
        yield "\n".join(passage)


def _key(passage: str) -> str:
    """Return a passage without what copies differ in: wrapping, bullets, and the name of the host that it speaks to."""
    return " ".join(_host_names().sub("", _bare(passage)).split())


@cache
def _host_names() -> re.Pattern[str]:
    """Matches a host's name as prose spells it, and so not in a path or a command."""
    titles = [host.title for host in map(hosts.get, hosts.NAMES)]
    words = [name.capitalize() for name in hosts.NAMES]
    return re.compile(rf"(?:GitHub )?(?:{'|'.join(titles + words)})\b(?: \([\w./]+\))?")
