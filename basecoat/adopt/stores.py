"""Reading other tools' memory: Claude Code's auto-memory folder and pi-hermes-memory's files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from basecoat import safety
from basecoat.adopt import cutting
from basecoat.adopt.originals import Original
from basecoat.authoring.storing import Draft
from basecoat.library import frontmatter, store
from basecoat.model import CATEGORIES, normalised

_HERMES_FILES = {"memory.md": "fact", "user.md": "preference", "failures.md": "failure"}
_HERMES_DATES = r"<!-- ?created=[^>]*-->"
_CLAUDE_TYPES = {"user": "preference", "feedback": "correction", "project": "fact", "reference": "fact"}


class Note(NamedTuple):
    """One memory of another tool. `line` counts from 1."""

    text: str
    category: str
    line: int = 1


def drafts(original: Original) -> Iterator[tuple[int, Draft]]:
    """Return a draft for each memory in one file of a store, with its line."""
    is_personal = original.owner == "personal"
    text = original.text if is_personal else safety.empty_private(original.text)
    # No diff shows a personal memory, and the agent may have written the file.
    source = (store.actor() if is_personal else "") or original.file.name
    domain = None if original.file.stem.isupper() else original.file.stem
    for note in notes(original.file, text):
        draft = Draft(note.text, category=note.category, scope=original.owner, source=source)
        yield note.line, draft._replace(everywhere=original.is_for_all_projects, domain=domain)


def notes(file: Path, text: str) -> list[Note]:
    """Return the memories in the text of one file of a store."""
    name = file.name.lower()
    if name in _HERMES_FILES and re.search(rf"(?m)^§\s*$|{_HERMES_DATES}", text):
        entries = [re.sub(_HERMES_DATES, "", part).strip() for part in re.split(r"(?m)^§\s*$", normalised(text))]
        return [_hermes(entry, name) for entry in entries if entry]
    header = frontmatter.parse(text)
    metadata = header.data.get("metadata")
    nested_kind = metadata.get("type") if isinstance(metadata, dict) else None
    kind = str(nested_kind or header.data.get("type"))
    if kind in _CLAUDE_TYPES:
        summary, body = _description(text, header), header.body.strip()
        return [Note(body if summary in body else f"{summary}\n\n{body}", _CLAUDE_TYPES[kind])]
    passages = [passage for passage in cutting.cut(text).passages if not _is_index_line(passage.text, file.parent)]
    return [Note(_with_headings(one), _HERMES_FILES.get(name, "fact"), one.lines.start + 1) for one in passages]


def _description(text: str, header: frontmatter.Header) -> str:
    """Return the header's description. Claude Code writes it without quotes, so a `#` in it starts no comment."""
    parsed = str(header.data.get("description") or "")
    written = re.search(r"(?m)^description:[ \t]*(.*?)[ \t\r]*$", text)
    return written[1] if written and written[1].startswith((f"{parsed} #", "#")) else parsed


def _hermes(entry: str, name: str) -> Note:
    tagged = re.match(r"\[([a-z-]+)\] +(?=\S)", entry)
    if tagged and tagged[1] in CATEGORIES:
        return Note(entry[tagged.end() :], tagged[1])
    return Note(entry, _HERMES_FILES[name])


def _with_headings(passage: cutting.Passage) -> str:
    """Return a note without its bullet, after the headings that it stood under."""
    text = passage.text if "\n" in passage.text else re.sub(r"^\s*[-*+] +", "", passage.text)
    gap = "\n\n" if "\n" in text else " "
    return f"{' › '.join(passage.titles)}:{gap}{text}" if passage.titles else text


def _is_index_line(text: str, folder: Path) -> bool:
    """Return whether it is a line of the index that names a file beside it."""
    link = re.fullmatch(r"(?:- )?\[[^\]]*\]\(([\w. -]+\.md)\).*", text)
    return bool(link and (folder / link[1]).is_file())
