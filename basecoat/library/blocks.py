"""The text that we generate inside other people's files: one marked block, and tagged `invariants:` entries.

Taking it out again gives back the file byte for byte. Every generated line has a short digest, kept in the end marker
or in its tag, so a line that a person wrote among ours is recognised on any clone, even after a merge.
"""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from basecoat.errors import FormatError
from basecoat.library import formatters

BEGIN = "<!-- basecoat:begin generated, do not edit -->"

_BLOCK = r"^<!-- basecoat:begin[^\n]*-->[ \t\r]*\n((?:(?!<!-- basecoat:)[^\n]*\n)*+)<!-- basecoat:end[\w :]*-->"
_MARKER = r"(?m)^<!-- basecoat:(?:begin|end)[^\n]*-->"
_SIDE = r"(?:(?!<{7} |\|{7}|={7}\r?\n|>{7} )[^\n]*\n)*+"
CONFLICT = rf"(?m)^<{{7}} [^\n]*\n({_SIDE})(?:\|{{7}}[^\n]*\n{_SIDE})?={{7}}\r?\n({_SIDE})>{{7}} [^\n]*\n?"
_HEADER = r"(?s)\A\ufeff?---[ \t]*\r?\n(?:.*?\n)??(?=---[ \t]*\r?(?:\n|\Z))"
# A formatter may fold a quoted entry over several lines.
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'),?"""
# `+` marks an entry after which we broke the line of a `[…]` list.
_ENTRY = rf"\r?\n *+(?:- )?(?P<text>{_QUOTED}|[^\n]*?) # basecoat:(?P<digest>\w{{3}})(?:\+\r?\n  |(?=\r?\n))"
# After a key's colon: the rest of its line, and the indentation of its first item if it has one.
_BLOCK_LIST = r"([ \t]*(?:#[^\r\n]*)?)\r?\n(?:[ \t]*(?:#[^\r\n]*)?\r?\n)*(?:( *)-\s|(?=[^\s#\[])|\Z)"
_OUR_KEY = "invariants: # basecoat"
_MAX_WRAPPED = 20
_TABLE_RULE = r"\|[-| ]+"


class Parts(NamedTuple):
    """A file taken apart.

    `written` is the file as its owner wrote it, or None if we made it and nobody added to it. `foreign` lines and
    `edited_entries` are a person's work among ours. `made` is the digest of how we began the file, if we did, and
    `after` is the text that follows the block.
    """

    written: str | None
    generated: bool = False
    foreign: tuple[str, ...] = ()
    edited_entries: tuple[str, ...] = ()
    made: str = ""
    after: str = ""


def present(text: str) -> bool:
    """Return whether a text holds anything that we generated."""
    if "basecoat:" not in text:
        return False
    return bool(re.search(_MARKER, text) or re.search(r" # basecoat:\w{3}\b", _split_header(text)[0]))


def is_all_ours(text: str) -> bool:
    """Return whether we made a file, and nobody has added to it."""
    try:
        return take_apart(text).written is None
    except FormatError:
        return False


def strip(text: str) -> str:
    """Blank what we generated and keep the line count. A conflict stays in, for the reader to find and withhold."""
    if not present(text):
        return text

    def blank(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n")

    def blank_unless_conflicted(found: re.Match[str]) -> str:
        markers = [line for line in found[0].split("\n") if line.startswith(("<<<<<<< ", ">>>>>>> "))]
        return "\n".join(line if line in markers else "" for line in found[0].split("\n"))

    header, body = _split_header(text)
    header = re.sub(_ENTRY, lambda entry: blank(entry) + "  " * entry[0].endswith("\n  "), header)
    return header + re.sub(f"(?m){_BLOCK}", blank_unless_conflicted, body)


def take_apart(text: str) -> Parts:
    """Separate our text from the owner's. A merge conflict is resolved if it is only about ours."""
    if not present(text):
        return Parts(text)
    if "<<<<<<< " not in text:
        return _take_apart(text, text)
    ours, theirs = (_take_apart(_one_side(text, side), text) for side in (1, 2))
    short, long = sorted((ours, theirs), key=lambda side: len(side.written or ""))
    first = (short.written or "").rstrip()
    second = (long.written or "").rstrip()
    both_appended = short.generated and not long.generated and second.startswith(first)
    if first != second and short.written is not None and not both_appended:
        raise FormatError("has a merge conflict in hand-written text; resolve that, and compile will do the rest")
    return long._replace(generated=True, foreign=tuple(dict.fromkeys(ours.foreign + theirs.foreign)))


def foreign(parts: Parts, lines: Sequence[str]) -> tuple[str, ...]:
    """Return the lines in the block that a person wrote, and that these new lines would not bring back."""
    coming = {_plain(formatters.unformatted(line)) for line in lines} if parts.foreign else set()
    return tuple(line for line in parts.foreign if _plain(formatters.unformatted(line)) not in coming)


def say_the_same(first: str, second: str) -> bool:
    """Whether two texts of a file differ only as a formatter would make them."""

    def gist(text: str) -> tuple[str, str]:
        header, body = _split_header(re.sub(r"(?<=<!-- basecoat:end)[\w :]*|(?<= # basecoat:)\w{3}\+?", "", text))
        return _plain(formatters.unformatted(header)).replace(",", ""), formatters.unformatted(body)

    return first == second or gist(first) == gist(second)


def put_together(before: str, parts: Parts, lines: Sequence[str], invariants: Sequence[str], new: str) -> str | None:
    """Return the file with this block and these entries, or None if it should not exist.

    `new` starts a file that we make.
    """
    if not lines and not parts.foreign:
        return parts.written
    text = new if parts.written is None else parts.written
    newline = "\r\n" if re.match(r"[^\n]*\r\n", before) else "\n"
    made = _digest(new, 6) if parts.written is None else parts.made
    if parts.written is None:
        text = text.replace("\n", newline)
    digests = "".join(_digest(line) for line in lines if line)
    end = " ".join(filter(None, ["<!-- basecoat:end", digests, made and f"file:{made}", "-->"]))
    block = newline * 2 + newline.join([BEGIN, "", *lines, *parts.foreign, "", end])
    # The block stays where it was. A new one goes at the end, before the last line break.
    if parts.after.strip():
        at = len(text) - len(parts.after)
    elif text.endswith("\r\n"):
        at = len(text) - 2
    else:
        at = len(text.removesuffix("\n"))
    return _add_invariants(text[:at] + block + text[at:], invariants, newline)


def with_written(before: str, written: str) -> str:
    """Return the file with other text of its owner's, and the same generated block at the end."""
    block = re.search(f"(?m){_BLOCK}", before)
    if not block:
        return written
    newline = "\r\n" if written.endswith("\r\n") else "\n"
    return written + newline + block[0] + newline


def _one_side(text: str, side: int) -> str:
    """Return the text with one side of each conflict that involves ours. Other conflicts are not ours to resolve."""

    def choose(conflict: re.Match[str]) -> str:
        opened, closed = (text.rfind(f"<!-- basecoat:{word}", 0, conflict.start()) for word in ("begin", "end"))
        return conflict[side] if opened > closed or re.search(r"(<!--|#) basecoat", conflict[0]) else conflict[0]

    return re.sub(CONFLICT, choose, text)


def _take_apart(text: str, whole: str) -> Parts:
    """Take apart one side of a text. The digests come from the `whole`, with both sides of its conflicts."""
    signed = [marker.split()[2:-1] for marker in re.findall(r"(?m)^<!-- basecoat:end[\w :]*-->", whole)]
    known = {word[at : at + 3] for words in signed for word in words[:1] for at in range(0, len(word), 3)}
    made = next((word[5:] for words in signed for word in words if word.startswith("file:")), "")
    header, body = _split_header(text)
    header, edited = _remove_invariants(header)
    pieces = re.split(rf"(?m)(?:\r?\n){{0,2}}{_BLOCK}", body)
    written = header + "".join(pieces[::2])
    if stray := re.search(_MARKER, written):
        raise FormatError(f"has `{stray[0]}` without its other half; restore that, or delete the whole block")
    inner = [line.rstrip("\r") for block in pieces[1::2] for line in block.split("\n")]
    foreign = tuple(_unknown(inner, known))
    after = "".join(pieces[2::2])
    parts = Parts(written, generated=written != text, foreign=foreign, edited_entries=edited, made=made, after=after)
    return parts._replace(written=None) if made == _digest(written, 6) else parts


def _unknown(lines: list[str], known: set[str]) -> Iterator[str]:
    """Return the lines that we did not write. A formatter may have wrapped ours, or spelled their emphasis with `_`."""

    def is_known(text: str) -> bool:
        return _digest(text) in known or _digest(re.sub(r"\b_|_\b", "*", text)) in known

    at = 0
    while at < len(lines):
        if not lines[at].strip():
            at += 1
            continue
        wrapped = list(takewhile(_may_continue, lines[at + 1 : at + _MAX_WRAPPED]))
        joined = accumulate(wrapped, "{} {}".format, initial=lines[at])
        count = next((count for count, text in enumerate(joined, 1) if is_known(text)), 0)
        if not count and not re.fullmatch(_TABLE_RULE, lines[at]):
            yield lines[at]
        at += count or 1


def _may_continue(line: str) -> bool:
    return bool(line.strip()) and not line.startswith(("- ", "|", "<!--"))


def _split_header(text: str) -> tuple[str, str]:
    """Return the frontmatter up to its closing line, and the rest."""
    header = re.match(_HEADER, text)
    return (header[0], text[header.end() :]) if header else ("", text)


def _remove_invariants(header: str) -> tuple[str, tuple[str, ...]]:
    """Return a header without our entries, and those of them that a person has edited, which stay."""
    edited = []

    def remove(entry: re.Match[str]) -> str:
        text = entry["text"].rstrip(" ,")
        if _digest(text) == entry["digest"]:
            return ""
        edited.append(text)
        return entry[0]

    header = re.sub(_ENTRY, remove, header)
    # Our key goes too, unless someone has put an entry of their own under it.
    header = re.sub(rf"(?m)^{_OUR_KEY}\r?\n(?!\s*- )", "", header)
    return header, tuple(edited)


def _add_invariants(text: str, invariants: Sequence[str], newline: str) -> str:
    """Put entries first in a header's `invariants`, unless it has no list that can take them."""
    header, body = _split_header(text)
    if not invariants or not re.match(r"[^\n]*\n(?:[ \t\r]*+(?:#.*)?\n)*+(?:[\w\"']|\Z)", header):
        return text
    # YAML allows these two code points nowhere, although JSON does.
    quoted = [json.dumps(re.sub("[\ufffe\uffff]", "", rule), ensure_ascii=False) for rule in invariants]

    def entries(start: str, stop: str = "") -> str:
        return "".join(f"{newline}{start}{rule}{stop} # basecoat:{_digest(rule)}" for rule in quoted)

    key = re.search(r"(?mi)^[\"']?invariants[\"']?[ \t]*:", header)
    if not key:
        return header + _OUR_KEY + entries("  - ") + newline + body
    rest = header[key.end() :]
    if flow := re.match(r"\s*\[", rest):
        at = flow.end()
        added = entries("  ", ",") + ("" if rest[flow.end()] in "\r\n" else f"+{newline}  ")
    elif block := re.match(_BLOCK_LIST, rest):
        at = block.end(1)
        added = entries(("  " if block[2] is None else block[2]) + "- ")
    else:
        return text
    return header[: key.end() + at] + added + rest[at:] + body


def _plain(text: str) -> str:
    """Return a text without what a formatter or a checkout changes: padding, line ends, quotes and escapes."""
    return re.sub(r"[\s\"'\\\ufeff]+|-(?<=----)-*", "", text)


def _digest(text: str, length: int = 3) -> str:
    number = zlib.crc32(_plain(text).encode(errors="replace"))
    return "".join("0123456789abcdefghijklmnopqrstuv"[number >> 5 * place & 31] for place in range(length))
