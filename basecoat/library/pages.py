"""The items of a file that is not a memory: its sections, an agent's invariants and the rows of a hot index."""

import os
import re
from collections.abc import Iterator
from typing import Any

from basecoat import safety
from basecoat.library import fields, frontmatter, globs, sections, sources
from basecoat.model import Item, one_line
from basecoat.search import tags

_KINDS = {
    "agent": ("agent", "L0"),
    "skill": ("skill", "L4"),
    "doc": ("doc", "L4"),
    "hot-index": ("rule", "L2"),
    "org-hot-index": ("rule", "L2s"),
}


def items(path: str, form: sources.Form, scope: str, header: frontmatter.Header) -> Iterator[Item]:
    """Yield the items of a file. The first is its head, which stands for the whole file."""
    data = header.data
    kind, tier = _KINDS.get(form, ("rule", "L1"))
    scoped = _globs(path, form, data)
    name = safety.mask(str(data.get("name") or _default_name(path, form)))
    description = safety.mask(one_line(str(data.get("description") or ""), 1000))
    marks = _marks(form, scoped)
    if re.search(r"(?i)(coding|cloud)-agent", str(data.get("excludeagent", ""))):
        marks = (*marks, tags.REVIEW_ONLY)
    agents = (name,) if kind == "agent" else ()
    key = "org/hot-index.md" if os.path.isabs(path) else path
    base = Item(key, kind, tier, scope, text="", path=path, globs=scoped, agents=agents, tags=marks)
    for number, section in enumerate(sections.split(header.body, header.body_line)):
        title = " › ".join([name, *section.headings])
        item = base._replace(
            text=section.text, title=title, line=section.line, summary=sections.first_words(section.text)
        )
        if number:
            yield item._replace(id=f"{key}:{section.line}")
        else:
            yield item._replace(
                title=f"{title}: {description}" if description else title,
                summary=one_line(description) or item.summary,
                triggers=_triggers(data, description) if kind in ("agent", "skill") else (),
                tags=(*marks, tags.HEAD),
            )
    if kind == "agent":
        stated = data.get("invariants")
        for number, rule in enumerate(_invariants(stated if isinstance(stated, list) else [stated]), 1):
            item = base._replace(text=rule, summary=one_line(rule), title=name, tags=(tags.INVARIANT,))
            yield item._replace(id=f"{key}#invariant-{number}", line=1, order=number)
    if tags.HOT_INDEX in marks:
        yield from _rows(base, header)


def _marks(form: sources.Form, scoped: tuple[str, ...]) -> tuple[str, ...]:
    if form.endswith("hot-index"):
        return (tags.HOT_INDEX,)
    return (tags.ALWAYS,) if globs.is_always(scoped) else ()


def _default_name(path: str, form: sources.Form) -> str:
    folder, _, name = path.rpartition("/")
    if form == "skill":
        return folder.rpartition("/")[2] or name
    return re.sub(r"(?i)(\.instructions|\.agent)?\.mdc?$", "", name)


def _globs(path: str, form: sources.Form, data: dict[str, Any]) -> tuple[str, ...]:
    """Return the globs of the files for which a host loads this one."""
    match form:
        case "instructions" | "hot-index":
            return globs.split(data.get("applyto") or ())
        case "claude-rule":
            return globs.split(data.get("paths") or ()) or ("**",)
        case "cursor-rule":
            return ("**",) if str(data.get("alwaysapply")).lower() == "true" else globs.split(data.get("globs") or ())
        case "folder-rule":
            folder = re.sub(r"(^|/)\.(claude|github)$", "", path.rpartition("/")[0])
            return (f"./{globs.literal(folder)}/**",) if folder else ("**",)
    return ()


def _rows(base: Item, header: frontmatter.Header) -> Iterator[Item]:
    """Yield the hand-written rows of a hot index: those of any table with a trigger column."""
    for number, (line, cells) in enumerate(sections.tables(header.body, header.body_line), 1):
        sections.require_few(number)
        trigger = next((text for name, text in cells.items() if name.startswith(("trigger", "when"))), "")
        subject = cells.get("subject") or cells.get("id") or ""
        others = [text for text in cells.values() if text not in (trigger, subject)]
        pattern = cells.get("pattern") or " · ".join(filter(None, others))
        if trigger and pattern:
            yield base._replace(
                id=f"{base.id}#L{line}",
                kind="memory",
                text=pattern,
                summary=one_line(f"{trigger}: {pattern}", 240),
                title=subject.removesuffix("[pin]").strip("` "),
                line=line,
                globs=(),
                triggers=fields.phrases(trigger),
                tags=(tags.ROW,),
            )


def _triggers(data: dict[str, Any], description: str) -> tuple[str, ...]:
    """Return the phrases that call for an agent or a skill, from the first place in its header that has any."""
    metadata = data["metadata"] if isinstance(data.get("metadata"), dict) else {}
    stated = re.search(r"(?i)\b(?:triggers?(?: phrases)?|use for):\s*(.+?)(?:\. |\.$|$)", description)
    for value in (
        data.get("triggers"),
        metadata.get("triggers"),
        stated and stated[1],
        data.get("tags"),
        metadata.get("tags"),
    ):
        if value:
            return tuple(safety.mask(phrase.strip("\"'")) for phrase in fields.phrases(value))
    return ()


def _invariants(stated: list[Any]) -> Iterator[str]:
    for rule in filter(None, stated):
        # YAML reads `- Secrets: never log them` as a mapping.
        pairs = rule.items() if isinstance(rule, dict) else ()
        yield safety.mask("; ".join(f"{key}: {value}" for key, value in pairs) or str(rule).strip())
