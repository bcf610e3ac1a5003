"""The memories and rules that bear on a change, for whoever reviews it."""

from collections.abc import Iterator
from typing import TypedDict

from basecoat import markdown
from basecoat.catalog import Catalog
from basecoat.check import guarded
from basecoat.check.change import Change
from basecoat.delivery import guard_table
from basecoat.delivery.cues import holds
from basecoat.delivery.firing import Action, breaches
from basecoat.library import globs
from basecoat.model import Item, counted, tokens
from basecoat.project.file_kinds import kinds_of
from basecoat.search import tags

MAX_ADDED = 200_000
"""Characters of added text that are searched for triggers."""
_EVERY_CHANGE = ("commit", "pr")


class Rule(TypedDict):
    """A memory or an instruction file. `why` says what in the change brings it in."""

    id: str
    kind: str
    path: str
    why: str
    text: str


class Bearing(TypedDict):
    """`text` is `rules` as Markdown, and `files` are the changed files."""

    text: str
    tokens: int
    files: list[str]
    rules: list[Rule]


def on(catalog: Catalog, change: Change) -> Bearing:
    """Return what bears on a change: first the memories whose guards it fires, then other memories, then rule files."""
    files = guarded.changed(change, whole=True)
    paths = [file.path for file in files]
    added = "\n".join(line.text for file in files for line in file.lines if line.added)[:MAX_ADDED]
    found = breaches(guard_table.in_force(catalog), Action(changes=files))
    reasons = {breach.memory.id: f"its guard fires in {breach.firings[0].path}" for breach in found}
    items = _servable(catalog) if paths else ()
    rules = []
    for item in items:
        why = reasons.get(item.id) or next(_reasons(item, paths, added), "")
        if why:
            text = item.text if item.memory else catalog.text(item.path)
            id = item.id if item.memory else item.path
            rules.append(Rule(id=id, kind=item.kind, path=item.path, why=why, text=text.strip()))
    rules.sort(key=lambda rule: rule["id"] not in reasons)
    text = _as_markdown(rules, paths)
    return Bearing(text=text, tokens=tokens(text), files=paths, rules=rules)


def _servable(catalog: Catalog) -> Iterator[Item]:
    hidden = catalog.hidden()
    for item in catalog.items(kind="memory"):
        if item.memory and not item.memory.disputed and item.id not in hidden:
            yield item
    # What holds for every file says nothing about this change.
    yield from (item for item in catalog.items(kind="rule", mark=tags.HEAD) if tags.ALWAYS not in item.tags)


def _reasons(item: Item, paths: list[str], added: str) -> Iterator[str]:
    """Yield each reason why a memory or a rule file bears on changed files and their added text."""
    moments = set(item.memory.when) if item.memory else set()
    for path in paths:
        if item.globs and not globs.match(item.globs, path):
            continue
        if item.globs and not moments:
            yield f"it applies to {path}"
        elif moments and not moments.isdisjoint(kinds_of(path)):
            yield f"it is for files like {path}"
        elif not moments.isdisjoint(_EVERY_CHANGE):
            yield "it is for commits and pull requests"
    if item.memory:
        for cited in item.files:
            yield from (f"it cites {cited}" for path in paths if f"{path}/".startswith(f"{cited.rstrip('/')}/"))
        yield from (f'an added line holds "{phrase}"' for phrase in item.triggers if holds(added, phrase))


def _as_markdown(rules: list[Rule], paths: list[str]) -> str:
    """Return the rules as Markdown. All that users wrote goes in code blocks, so that a page shows it as text."""
    parts = ["## Rules that bear on this change", f"{counted(len(rules), 'rule')}, for {counted(len(paths), 'file')}."]
    for rule in rules:
        text = f"[{rule['id']}] {rule['why']}\n\n{rule['text']}"
        fence = markdown.fence_for(text)
        parts.append(f"{fence}text\n{text}\n{fence}")
    return "\n\n".join(parts)
