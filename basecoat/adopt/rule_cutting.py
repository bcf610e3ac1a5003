"""Cutting a grown instruction file into rules that each make sense alone, and taking rules out of it again.

Blocks that need each other are one rule, so neither a memory nor what is left in the file says something new.
In doubt, blocks are joined and a rule stays: that costs tokens, where the opposite mistake costs meaning.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from basecoat.adopt import prohibitions
from basecoat.library import blocks, frontmatter

_SHORT_ITEM = 30
_CODE = ("fence", "code_block")
_IMPORT = re.compile(r"(?<!\S)@(?:[\w~./-]*\.\w|[A-Z]{4})")
"""`@path` makes Claude Code load another file, which a memory would not do."""
_MARKUP = re.compile(r"(?s)\s*<!--.*|(?:\s*</?(?!details)[\w-]+(?: [^<>]*)?>)+\s*")


class Rule(NamedTuple):
    """`lines` count from 0 in the whole file.

    Of a prohibition, `spare` holds the items, rows and examples that it makes sense without.
    """

    text: str
    heading: str = ""
    lines: range = range(0)
    is_prohibition: bool = False
    spare: tuple[range, ...] = ()
    category: str = "convention"

    @property
    def memory_text(self) -> str:
        """With its heading in front: "Keep them short" means nothing without "Commit messages"."""
        gap = " " if re.match(r"(?!\d+[.)] )(\w|\*\*|`[^`])", self.text) else "\n\n"
        return f"{self.heading}:{gap}{self.text}" if self.heading else self.text

    @property
    def movable(self) -> tuple[range, ...]:
        return self.spare if self.is_prohibition else (self.lines,)


class _Block(NamedTuple):
    """`kind` is markdown-it's name for it. `parts` are a list's items, or a table's rows with its head first."""

    kind: str
    lines: range
    text: str
    level: int = 0
    parts: tuple["_Block", ...] = ()


def parse(text: str) -> list[Rule]:
    lines, found = _read(text)
    title = _title(found)
    trail: list[_Block] = []
    rules = []
    for group in _groups(found):
        if group[0].kind == "heading":
            trail = [*(above for above in trail if above.level < group[0].level), group[0]]
            continue
        span = range(group[0].lines.start, group[-1].lines.stop)
        said = "\n".join(lines[span.start : span.stop]).strip("\n").rstrip()
        if [block.kind for block in group].count("list_item") == 1 and group[0].kind == "list_item":
            said = _without_bullet(said)
        if not said.strip() or _IMPORT.search(re.sub(r"(?s)```.*?```|`[^`\n]*`", "", said)):
            continue
        named = [above for above in trail if above is not title] or trail
        heading = " › ".join(above.text for above in named if not re.fullmatch(r"\S+\.md", above.text))
        if any(prohibitions.is_warning(above.text) for above in trail):
            rules.append(Rule(said, heading, span, is_prohibition=True))
        elif any(map(_forbids, group)):
            rules.append(Rule(said, heading, span, True, tuple(block.lines for block in _spare(group))))
        else:
            rules.append(Rule(said, heading, span))
    return rules


def without(text: str, spans: Iterable[range]) -> str:
    """The file less these lines, and less the headings that they leave with nothing under them."""
    lines = re.findall(r".*\n|.+", text)
    gone = {number for span in spans for number in span}
    gone |= _emptied(_read(text)[1], gone)
    left: list[str] = []
    for number, line in enumerate(lines):
        if number in gone and line.strip():
            continue
        if not line.strip() and (number in gone or number - 1 in gone) and (not left or not left[-1].strip()):
            gone.add(number)
        else:
            left.append(line)
    while left and len(lines) - 1 in gone and not left[-1].strip():
        left.pop()
    mark = "\ufeff" if text.startswith("\ufeff") and 0 in gone else ""
    return mark + "".join(left)


def _read(text: str) -> tuple[list[str], list[_Block]]:
    """The file's lines and its top-level blocks, with the frontmatter and all that we generated left blank."""
    header = frontmatter.parse(blocks.strip(text))
    body = "\n" * (header.body_line - 1) + header.body.replace("\r", " ")
    lines = body.split("\n")

    def block(node: SyntaxTreeNode) -> _Block:
        span = range(*node.map) if node.map else range(0)
        if node.type == "heading":
            return _Block(node.type, span, node.children[0].content.rstrip(":"), level=int(node.tag[1]))
        parts = node.children if node.type.endswith("_list") else []
        if node.type == "table":
            parts = [row for section in node.children for row in section.children]
        return _Block(node.type, span, "\n".join(lines[span.start : span.stop]), parts=tuple(map(block, parts)))

    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(body)
    return lines, [block(node) for node in SyntaxTreeNode(tokens).children]


def _title(found: list[_Block]) -> _Block | None:
    tops = [block for block in found if block.level == 1]
    return tops[0] if len(tops) == 1 else None


def _without_bullet(item: str) -> str:
    marker = re.match(r" *[-*+]\s*", item)
    width = marker.end() if marker else 0
    return re.sub(rf"(?m)^ {{0,{width}}}", "", item[width:])


def _groups(found: list[_Block]) -> Iterator[list[_Block]]:
    """Each heading alone, and the blocks of each rule together."""
    group: list[_Block] = []
    for block in found:
        if _is_folded(group):
            group.append(block)
        elif block.kind in ("heading", "hr") or _MARKUP.fullmatch(block.text):
            yield from filter(None, (group, [block] if block.kind == "heading" else []))
            group = []
        elif group and _continues(group, block):
            group.append(block)
        else:
            for part in block.parts if _is_list_of_rules(block) else [block]:
                if group and not _continues(group, part):
                    yield group
                    group = []
                group.append(part)
    if group:
        yield group


def _is_folded(group: list[_Block]) -> bool:
    """Whether a `<details>` is open. Its summary speaks for all that is in it."""
    html = "".join(block.text for block in group if block.kind == "html_block")
    return html.count("<details") > html.count("</details")


def _continues(group: list[_Block], block: _Block) -> bool:
    last = group[-1]
    # Further apart, there is a link definition or generated text between them, which must stay in the file.
    if block.lines.start - last.lines.stop > 2:
        return False
    if block.kind in (*_CODE, "table") or prohibitions.leans_back(block.text):
        return True
    if block.kind == last.kind == "list_item":
        return any(one.kind == "list_item" and prohibitions.is_open(one.text) for one in (group[0], last))
    return prohibitions.is_open(last.text) or (last.kind == "paragraph" and prohibitions.introduces(last.text))


def _is_list_of_rules(block: _Block) -> bool:
    """Steps are one rule, and so is a list of bare names, such as the supported platforms."""
    texts = [item.text.strip() for item in block.parts]
    return block.kind == "bullet_list" and any(len(text) > _SHORT_ITEM or len(text.split()) > 3 for text in texts)


def _forbids(block: _Block) -> bool:
    return prohibitions.warns_in_comment(block.text) if block.kind in _CODE else prohibitions.forbids(block.text)


def _spare(group: list[_Block]) -> Iterator[_Block]:
    """What a rule with a prohibition in it can lose: nothing that the prohibition may be about."""
    if any(block.kind == "html_block" for block in group):
        return
    forbidding = [block.text for block in group if not block.parts and block.kind not in _CODE and _forbids(block)]
    if any(prohibitions.introduces(text) or prohibitions.leans_back(text) for text in forbidding):
        return
    for before, block in pairwise([group[0], *group]):
        if before.kind == "paragraph" and prohibitions.awaits_conditions(before.text):
            continue
        if block.kind in _CODE:
            if not _forbids(block) and forbidding and not prohibitions.is_open(before.text):
                yield block
        elif block.kind == "table" and not prohibitions.is_warning(block.parts[0].text):
            yield from _harmless(block.parts[1:]) if _forbids(block) else [block]
        elif block.kind == "bullet_list":
            yield from _harmless(block.parts) if _forbids(block) else [block]


def _harmless(parts: tuple[_Block, ...]) -> Iterator[_Block]:
    """The items that forbid nothing, and that no neighbour needs or is needed by."""
    tied = {part for pair in pairwise(parts) if prohibitions.leans_back(pair[1].text) for part in pair}
    if not any(prohibitions.is_open(part.text) for part in parts):
        yield from (part for part in parts if part not in tied and not _forbids(part))


def _emptied(found: list[_Block], gone: set[int]) -> set[int]:
    """The lines of the sections that lost all that they said. The title always stays."""
    lost, title = set(gone), _title(found)
    for at, heading in reversed(list(enumerate(found))):
        if heading.level and heading is not title:
            section = _section(found, at)
            said = [block for block in section if block.kind != "hr"]
            if said and all(lost.issuperset(block.lines) for block in said):
                lost.update(number for block in (heading, *section) for number in block.lines)
    return lost


def _section(found: list[_Block], at: int) -> list[_Block]:
    """The blocks under the heading at this place."""
    ends = (end for end in range(at + 1, len(found)) if 0 < found[end].level <= found[at].level)
    return found[at + 1 : next(ends, len(found))]
