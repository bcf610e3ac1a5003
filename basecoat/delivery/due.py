"""Which memories and rule files are due at a step of a conversation, and by which cue."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from basecoat.catalog import cue_index
from basecoat.catalog.cue_index import Entry
from basecoat.delivery import cues
from basecoat.delivery.cues import Cues, Fired, Progress, Step
from basecoat.model import Memory
from basecoat.search.index import Index
from basecoat.shell import phrases


class Due(NamedTuple):
    """A memory or a rule file, and the cue that brings it."""

    id: str
    kind: str
    cue: Fired


def possible(memory: Memory, cited: Sequence[str]) -> list[Fired]:
    """Return each cue that can bring a memory. Globs that only narrow a moment, or only exclude, are none."""
    globs = [] if memory.when else [glob for glob in memory.apply_to if not glob.startswith("!")]
    values = {
        "when": memory.when,
        "applyTo": globs,
        "commands": memory.commands,
        "triggers": memory.triggers,
        "citations": cited if cue_index.arrives_with_cited_files(memory) else (),
    }
    return [Fired(key, value) for key, listed in values.items() for value in listed]


def at_step(index: Index, step: Step, progress: Progress, earlier: Sequence[str] = ()) -> list[Due]:
    """Return what is due, in the order in which it is to be given.

    `progress` is that after the step. `earlier` are the files of earlier steps that have to be looked at again.
    """
    found: dict[str, tuple[str, Due]] = {}
    for entry, cue in _firing(index, step, progress._replace(files=(*step.paths, *earlier))):
        if cue and entry.id not in found:
            found[entry.id] = entry.order, Due(entry.id, entry.kind, cue)
    return [due for _, due in sorted(found.values())]


def _firing(index: Index, step: Step, progress: Progress) -> Iterator[tuple[Entry, Fired | None]]:
    """Yield each cue that may fire, with how it did. Commands come first, since only their match is also a use."""
    line = " ".join(word for command in step.commands for word in command.words)
    programs = [word for command in step.commands for word in command.words[:2]]
    for entry in cue_index.for_programs(index, programs):
        # Looking for its words is far quicker than parsing a phrase.
        if all(word in line for word in phrases.fixed_words(entry.value)):
            yield entry, cues.fired(Cues(commands=(entry.value,)), step, progress)
    if step.text:
        for entry in cue_index.for_text(index, step.text):
            yield entry, cues.fired(Cues(triggers=(entry.value,)), step, progress)
    for entry in cue_index.for_moments(index, progress.moments):
        yield entry, Fired("when", entry.value)
    tested: dict[tuple[str, str], Fired | None] = {}
    for entry in cue_index.for_globs(index, progress.files):
        scope = entry.value, entry.when
        if scope not in tested:
            scoped = Cues(apply_to=tuple(entry.value.split("\n")), when=tuple(entry.when.split()))
            tested[scope] = cues.fired(scoped, step, progress)
        yield entry, tested[scope]
    for entry in cue_index.for_citations(index, step.paths):
        yield entry, Fired("citations", entry.value)
