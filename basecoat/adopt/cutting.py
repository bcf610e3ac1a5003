"""Cutting an instruction file into passages that each stand alone, word for word.

Blocks that need each other are one passage, so neither a memory nor what is left in the file says something new.
In doubt, blocks are joined: that costs tokens, where the opposite mistake costs meaning.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from basecoat import markdown, prose
from basecoat.adopt import markup, neighbours
from basecoat.errors import FormatError
from basecoat.library import frontmatter

MAX_PASSAGES = 3_000

_SHORT_ITEM = 30
_SHORT_LEAD = 160
_DEFINITION = re.compile(r"(?m)^ {0,3}\[([^\]\n]+)\]: ")
_ILLUSTRATIONS = ("fence", "code_block", "table")
_IMPORT = re.compile(r"(?<!\S)@(?:[\w~./-]*\.(?:md|mdc|txt|json|ya?ml|toml)\b|[A-Z]{4}|[~.]+/)|#\[\[file:")
"""`@path` and Kiro's `#[[file:path]]` make a host load another file, which a memory would not do."""


class Heading(NamedTuple):
    """`lines` also hold the section's first paragraph, if that speaks for all that follows it."""

    level: int
    title: str
    lines: range
    is_file_title: bool = False


class Passage(NamedTuple):
    """`lines` count from 0 in the whole file. `fixed` says why the passage can never leave it, if it cannot."""

    text: str
    lines: range
    headings: tuple[Heading, ...] = ()
    fixed: str = ""

    @property
    def titles(self) -> tuple[str, ...]:
        """The headings above the passage, outermost first, without the file's title."""
        return tuple(heading.title for heading in self.headings if not heading.is_file_title)


class Document(NamedTuple):
    """`lines` have no line ends and no byte order mark. `links` has the line that defines each `[label]`."""

    lines: list[str]
    passages: list[Passage]
    headings: list[Heading]
    links: dict[str, int]


class _Block(NamedTuple):
    """`kind` is markdown-it's name for it, or that of a region. `items` are those of a list."""

    kind: str
    lines: range
    text: str
    level: int = 0
    items: tuple["_Block", ...] = ()


def bare(line: str) -> str:
    """Return a line without its line end and byte order mark."""
    return line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")


def cut(text: str) -> Document:
    """Return the passages of a file, in order. Its frontmatter, headings, rulers and link definitions are in none."""
    lines = [bare(line) for line in markdown.split_lines(text)]
    blocks = _blocks(lines, start=frontmatter.parse(text).body_line - 1)
    passages: list[Passage] = []
    headings: list[Heading] = []
    trail: tuple[Heading, ...] = ()
    has_title = any(block.level > 1 for block in blocks)
    groups = deque(_groups(blocks))
    while groups:
        group = groups.popleft()
        span = range(group[0].lines.start, group[-1].lines.stop)
        if level := group[0].level:
            has_lead = _leads_section(list(islice(groups, 2)), level)
            lead = groups[0][0].text if has_lead and neighbours.sets_scope(groups[0][0].text) else ""
            is_file_title = level == 1 and has_title and _is_title(group[0].text, lead, headings)
            if has_lead and not is_file_title:
                span = range(span.start, groups.popleft()[0].lines.stop)
            headings.append(Heading(level, group[0].text, span, is_file_title))
            trail = (*(above for above in trail if above.level < level), headings[-1])
        else:
            said = "\n".join(lines[span.start : span.stop])
            passages.append(Passage(said, span, trail, _why_fixed(group, said)))
    if len(passages) > MAX_PASSAGES:
        raise FormatError(f"has more than {MAX_PASSAGES:,} passages; split it, or keep it in docs/")
    defined = (_DEFINITION.match(line) for line in lines)
    links = {found[1].lower(): number for number, found in enumerate(defined) if found}
    return Document(lines, passages, headings, links)


def _is_title(text: str, lead: str, earlier: list[Heading]) -> bool:
    """Return whether a top-level heading only names the file. Files that were joined have several such."""
    if neighbours.limits(text) or neighbours.limits(lead):
        return False
    return not earlier or bool(re.search(r"(?i)\.md\b|\bguide\b|\binstructions\b", text))


def _blocks(lines: list[str], start: int) -> list[_Block]:
    """Return the top-level blocks from a line on. A marked or tagged region is one block."""
    shown = [""] * start + [line.replace("\r", " ") for line in lines[start:]]

    def block(node: SyntaxTreeNode) -> _Block:
        first, stop = node.map or (0, 0)
        while stop > first + 1 and not shown[stop - 1].strip():
            stop -= 1
        if node.type == "heading":
            return _Block(node.type, range(first, stop), node.children[0].content.rstrip(":"), level=int(node.tag[1]))
        items = tuple(map(block, node.children)) if node.type.endswith("_list") else ()
        return _Block(node.type, range(first, stop), "\n".join(lines[first:stop]), items=items)

    found = []
    for kind, span in markup.regions(shown):
        found.append(_Block(kind, span, "\n".join(lines[span.start : span.stop])))
        shown[span.start : span.stop] = ["***"] * len(span)
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse("\n".join(shown))
    found += [block(node) for node in SyntaxTreeNode(tokens).children]
    return sorted(found, key=lambda one: (one.lines.start, one.kind == "hr"))


def _groups(blocks: list[_Block]) -> Iterator[list[_Block]]:
    """Return each heading alone, and the blocks of each passage together."""
    group: list[_Block] = []
    for block in blocks:
        if block.kind == "hr":
            continue
        is_joined = bool(group) and _continues(group, block)
        parts = block.items if _is_list_of_rules(block) and not is_joined else (block,)
        for part in parts:
            if group and not is_joined and not _continues(group, part):
                yield group
                group = []
            group.append(part)
    if group:
        yield group


def _continues(group: list[_Block], block: _Block) -> bool:
    """Return whether a block belongs with those before it."""
    last = group[-1]
    if last.level or block.level or markup.MARKED in (last.kind, block.kind):
        return False
    if block.kind in _ILLUSTRATIONS or neighbours.refers_back(block.text):
        return True
    if _is_label(group[0]) and neighbours.limits(group[0].text) and not _is_label(block):
        return True
    if block.kind == last.kind == "list_item":
        return any(one.kind == "list_item" and prose.ends_in_colon(one.text) for one in (group[0], last))
    if last.kind == "html_block":
        return True
    if block.items and last.kind == "paragraph":
        is_introduced = len(group) > 1 and prose.ends_in_colon(group[-2].text)
        if is_introduced or len(last.text.encode()) < _SHORT_LEAD:
            return True
    return prose.ends_in_colon(last.text) or (last.kind == "paragraph" and neighbours.introduces(last.text))


def _is_label(block: _Block) -> bool:
    return block.kind == "paragraph" and neighbours.is_label(block.text)


def _is_list_of_rules(block: _Block) -> bool:
    """Return whether each item stands alone. Numbered steps do not, nor do bare names, such as of platforms."""
    texts = [item.text.strip() for item in block.items]
    if block.kind != "bullet_list" or neighbours.opens_with_scope(texts[0]):
        return False
    return any(len(text.encode()) > _SHORT_ITEM for text in texts)


def _leads_section(following: list[list[_Block]], level: int) -> bool:
    """Return whether the first of the groups after a heading is a paragraph that speaks for the rest of the section."""
    if len(following) < 2 or [block.kind for block in following[0]] != ["paragraph"]:
        return False
    lead, after = following[0][0], following[1][0]
    if 0 < after.level <= level or _why_fixed([lead], lead.text):
        return False
    return neighbours.sets_scope(lead.text) or (after.level > level and neighbours.introduces(lead.text))


def _why_fixed(group: list[_Block], text: str) -> str:
    """Return why a passage can never leave its file, or nothing if it can."""
    if any(block.kind == markup.MARKED for block in group):
        return "a marked block, which its own tool rewrites"
    if _IMPORT.search(markdown.without_code(text)):
        return "makes the host load another file"
    if neighbours.points_to_memories(text):
        return "points to memories"
    if _DEFINITION.search(text):
        return "defines a link that other passages may use"
    if "\r" in text:
        return "has a stray carriage return, which a memory would not keep"
    if text.lstrip().startswith("<!--") and len(group) == 1:
        return "a comment"
    return ""
