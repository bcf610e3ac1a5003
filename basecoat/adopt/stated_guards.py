"""Giving a plan's entries the guards that their texts state, less those that the project's own history breaks."""

from collections.abc import Collection, Sequence

from basecoat.adopt import planning, propose
from basecoat.adopt.cutting import Passage
from basecoat.adopt.placing import STAY
from basecoat.adopt.planning import Entry
from basecoat.adopt.trial import History
from basecoat.model import Guard, tokens

MAX_REASON = 300
"""A guard's reason is its memory's text, so in a memory of more tokens a guarded passage is set apart."""


def stated(passages: Sequence[Passage], paths: Sequence[str], instructions: str) -> list[tuple[Guard, ...]]:
    """Return the guards that each passage states, read under its headings."""
    texts = ["".join(f"## {title}\n\n" for title in passage.titles[-1:]) + passage.text for passage in passages]
    return [tuple(guards) for guards in propose.propose_all(texts, propose.Context(paths, instructions))]


def guarded(
    entries: Sequence[Entry], guards: Sequence[tuple[Guard, ...]], history: History, taken: Collection[str]
) -> list[Entry]:
    """Return the entries with their guards. A guarded passage that stays gets a name, for the memory that has them."""
    groups = planning.memories(entries)
    sizes = {name: sum(tokens(entry.passage.text) for entry in group) for name, group in groups.items()}
    names = {*taken, *groups}
    found = []
    for entry, proposed in zip(entries, guards, strict=True):
        kept = tuple(guard for guard in proposed if history.allows(guard, entry.cues.apply_to))
        name = entry.name
        if kept and (entry.to == STAY or sizes[name] > max(MAX_REASON, tokens(entry.passage.text))):
            name = planning.free_name(f"{planning.title_of([entry])} {_subject(kept[0])}", names)
            names.add(name)
        found.append(entry._replace(name=name, guards=kept))
    return found


def _subject(guard: Guard) -> str:
    """Return a few words for a memory's name."""
    if guard.kind in ("forbid-command", "require-command"):
        return " ".join(guard.pattern.split()[:3])
    return guard.kind.removeprefix("forbid-") + " guard"
