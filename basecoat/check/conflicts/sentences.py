"""The sentences of a Markdown text that can be judged by themselves."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from basecoat import markdown, prose

MAX_LENGTH = 300

_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_ITEM = re.compile(rf"(\s*){markdown.LIST_MARK}\s+(?:\[.\] )?")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
# What stands under one of these is not asked for, or only in some case.
_NOT_PLAIN = re.compile(
    rf"(?i)\b(?:{prose.DO_NOT}s?|not|avoid|bad|wrong|incorrect|forbidden|prohibited|anti-?patterns?|mistakes?"
    r"|pitfalls?|deprecated|legacy|examples?|exceptions?|if|when|option|alternative(?:ly|s)?|either)\b|❌|🚫|⛔"
)
_BAN = re.compile(rf"(?i)[*_ ]*{prose.DO_NOT}\b")


class Sentence(NamedTuple):
    text: str
    line: int
    headings: tuple[str, ...]  # With the introductions of the lists that it is in.


class _Block(NamedTuple):
    """A paragraph or a list item."""

    text: str
    line: int
    depth: int  # A heading's level, or more than any heading's.


_PARAGRAPH = 7


def sentences(text: str, first_line: int = 1) -> Iterator[Sentence]:
    """Yield a text's sentences, without code blocks, tables, and those whose heading may reverse or limit them."""
    above: list[_Block] = []
    for block in _blocks(text, first_line):
        while above and above[-1].depth >= block.depth:
            above.pop()
        headings = tuple(one.text for one in above)
        if block.depth < _PARAGRAPH or prose.ends_in_colon(block.text) or block.text.endswith("**"):
            above.append(block)
        if block.depth < _PARAGRAPH:
            continue
        is_plain = not any(map(_NOT_PLAIN.search, headings[-2:]))
        for sentence in prose.sentences(_LINK.sub(r"\1", block.text)):
            # Under "Never:", an item that says "never" itself means what it says.
            is_whole = is_plain or _BAN.match(sentence)
            if is_whole and len(sentence) <= MAX_LENGTH:
                yield Sentence(sentence, block.line, headings)


def _blocks(text: str, first_line: int) -> list[_Block]:
    blocks: list[_Block] = []
    is_open = False
    for number, (whole, in_code) in enumerate(markdown.lines(text), first_line):
        line = whole.strip().lstrip("\ufeff> ")
        heading = _HEADING.match(line)
        item = _ITEM.match(whole)
        if in_code or not line or line.startswith(("|", "<", "---")):
            is_open = False
        elif heading:
            blocks.append(_Block(heading[2], number, len(heading[1])))
            is_open = False
        elif item:
            blocks.append(_Block(whole[item.end() :].strip(), number, _PARAGRAPH + 1 + len(item[1])))
            is_open = True
        elif is_open and not blocks[-1].text.endswith((".", "!", "?")) and len(blocks[-1].text) < 10 * MAX_LENGTH:
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text} {line}")
        else:
            indent = len(whole) - len(whole.lstrip())
            blocks.append(_Block(line, number, _PARAGRAPH + indent + bool(indent)))
            is_open = True
    return blocks
