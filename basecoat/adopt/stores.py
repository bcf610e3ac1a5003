"""Reading other tools' memory: Claude Code's auto-memory folder and pi-hermes-memory's files."""

import re
from pathlib import Path

from basecoat.adopt import rule_cutting
from basecoat.adopt.rule_cutting import Rule
from basecoat.library import frontmatter
from basecoat.model import CATEGORIES

_HERMES_FILES = {"memory.md": "fact", "user.md": "preference", "failures.md": "failure"}
_HERMES_DATES = r"<!-- ?created=[^>]*-->"
_CLAUDE_TYPES = {"user": "preference", "feedback": "correction", "project": "fact", "reference": "fact"}


def entries(file: Path, text: str) -> list[Rule] | None:
    """The memories in one file of another tool's store, or None if it is an ordinary instruction file."""
    name = file.name.lower()
    if name in _HERMES_FILES and re.search(rf"(?m)^§\s*$|{_HERMES_DATES}", text):
        parts = re.split(r"(?m)^§\s*$", text.removeprefix("\ufeff").replace("\r\n", "\n"))
        return [_hermes(entry, name) for part in parts if (entry := re.sub(_HERMES_DATES, "", part).strip())]
    if name not in _HERMES_FILES and not (file.parent.name == "memory" and (file.parent / "MEMORY.md").is_file()):
        return None
    header = frontmatter.parse(text)
    metadata = header.data.get("metadata")
    kind = str((metadata if isinstance(metadata, dict) else {}).get("type") or header.data.get("type"))
    if kind in _CLAUDE_TYPES:
        summary, body = str(header.data.get("description") or ""), header.body.strip()
        return [Rule(body if summary in body else f"{summary}\n\n{body}", category=_CLAUDE_TYPES[kind])]
    found = [rule._replace(category=_HERMES_FILES.get(name, "fact")) for rule in rule_cutting.parse(text)]
    return [rule for rule in found if not _only_points(rule, file.parent)]


def _hermes(entry: str, name: str) -> Rule:
    tagged = re.match(r"\[([a-z-]+)\] +(?=\S)", entry)
    if tagged and tagged[1] in CATEGORIES:
        return Rule(entry[tagged.end() :], category=tagged[1])
    return Rule(entry, category=_HERMES_FILES[name])


def _only_points(rule: Rule, folder: Path) -> bool:
    """A line of the index that names a file beside it."""
    link = re.fullmatch(r"(?:- )?\[[^\]]*\]\(([\w. -]+\.md)\).*", rule.text)
    return bool(link and (folder / link[1]).is_file())
