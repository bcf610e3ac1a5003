"""A memory as a whole passage of a rule file, with its code blocks as they were written."""

import re

from basecoat.library import lines
from basecoat.model import Memory

_EVIDENCE = r"(?ims)^##[ \t]+evidence[ \t]*$.*?(?=^#{1,2} |\Z)"
_OUR_COMMENT = r"<!--(?=\s*(?:basecoat|prettier))"


def passage(memory: Memory) -> list[str]:
    """Return the lines of one list item. It opens no comment, imports no file, and cannot pass for a marker of ours."""
    text = re.sub(_EVIDENCE, "", memory.text).strip() or memory.text
    ending = f"{_exceptions(memory)}{lines.until(memory)} ({memory.id})"
    first, *rest = text.splitlines()
    if not rest and not lines.has_code(memory):
        return [f"- {lines.inline(first)}{ending}"]
    item = [f"- {first}", *(f"  {line}".rstrip() for line in rest)]
    code = _code_lines(item)
    safe = []
    for number, line in enumerate(item):
        safe.append(re.sub(_OUR_COMMENT, "&lt;!--", line) if number in code else lines.inert(line))
    return [*safe, "", f" {ending}"]


def _exceptions(memory: Memory) -> str:
    """Return the words for the files that its `applyTo` leaves out, which no host's header can say."""
    left_out = [f"`{glob[1:]}`" for glob in memory.apply_to if glob.startswith("!")]
    return f" (not for {lines.inline(', '.join(left_out))})" if left_out else ""


def _code_lines(item: list[str]) -> set[int]:
    """Return the numbers of the lines that are in code blocks."""
    from markdown_it import MarkdownIt  # Slow to import, and most memories are one line.

    blocks = [token for token in MarkdownIt().parse("\n".join(item)) if token.type in ("fence", "code_block")]
    return {number for block in blocks if block.map for number in range(*block.map)}
