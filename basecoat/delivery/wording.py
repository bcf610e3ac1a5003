"""How a memory is worded for an agent: whole when a cue brings it, and briefly when it is only hot or likely."""

from basecoat import markdown
from basecoat.library import lines
from basecoat.model import LOADED, Item, one_line

WHOLE_MEMORY = 1_000
"""A longer memory that is only a likely match is given as its one line, with the way to the rest."""

_STALE = "stale: the code it cites has changed"
_MORE = "`memory_get` has more"
_SCOPE_LENGTH = 80


def whole(item: Item, *, is_stale: bool) -> str:
    """Return a memory word for word, with its id. It says which files it is for, unless it is a fact with a heading."""
    text = without_padding(item.text.strip("\n").rstrip())
    notes = [item.id]
    if item.globs and not (item.category == "fact" and text.startswith("#")):
        notes.append(f"for {one_line(', '.join(item.globs), _SCOPE_LENGTH)}")
    if is_stale:
        notes.append(_STALE)
    label = f"[{'; '.join(notes)}]"
    return f"{text}\n{label}\n" if "\n" in text else f"- {text.removeprefix('- ')} {label}"


def brief(item: Item, group: str) -> str:
    """Return as much of a memory's text as its group allows."""
    text = _advice(item.text)
    if item.memory and group in ("L2", "L2s"):
        return lines.summary(item.memory)
    if item.memory and (group in LOADED or len(text) > WHOLE_MEMORY):
        return lines.rule(item.memory)
    return text


def is_cut(item: Item, text: str) -> bool:
    """Return whether a brief text leaves out some of what a memory advises."""
    if item.memory and "\n" not in text and lines.has_code(item.memory):
        return True
    return len(text.split()) < len(_advice(item.text).split()) or text.endswith("…")


def labelled(item: Item, text: str, *, is_stale: bool) -> str:
    """Return a brief text as a bullet with its memory's id."""
    notes = [item.id]
    if len(item.text) > len(text) + 50:
        notes.append(_MORE)
    if is_stale:
        notes.append(_STALE)
    return bullet(f"{text.strip()} [{'; '.join(notes)}]")


def bullet(text: str) -> str:
    """Return a text as a list item, indented so that none of its lines can pass for a heading of ours."""
    return "- " + "\n  ".join(text.splitlines())


def _advice(text: str) -> str:
    """Return a memory without its title and evidence, if it is laid out as a document. Those are for reviewers."""
    pattern, others = [], []
    for section in f"\n{text}".split("\n## ")[1:]:
        title, _, body = (part.strip() for part in section.partition("\n"))
        if body and title.lower() == "pattern":
            pattern.append(body)
        elif body and title.lower() != "evidence":
            others.append(f"{title}: {body}")
    return "\n".join(pattern + others) if pattern else text


def without_padding(text: str) -> str:
    """Return a text without the spaces and dashes that only line up the columns of its tables."""
    if "  |" not in text and "----" not in text:
        return text

    return "".join(line if in_code else _squeezed(line) for line, in_code in markdown.lines(text))


def _squeezed(line: str) -> str:
    row = line.strip()
    if not row.startswith("|") or "\\|" in row:
        return line
    cells = [cell.strip() for cell in row.split("|")]
    if any(cell.count("`") % 2 for cell in cells):
        return line
    if "-" in row and not row.strip("|:- "):
        return line.replace(row, "|".join("-" if cell else "" for cell in cells))
    return line.replace(row, " | ".join(cells).strip())
