"""Giving cues to a memory that was stored without any.

An inferred cue only adds a way to arrive, so it is inferred only where the text is clear, and a cue or guard that
someone gives takes the place of all of them.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from basecoat import git
from basecoat.delivery import infer
from basecoat.delivery.evidence import Evidence
from basecoat.delivery.topics import Reading, read
from basecoat.library import fields
from basecoat.model import Memory
from basecoat.project.scripts import load_scripts
from basecoat.repo import Repo
from basecoat.shell.purposes import CHECKS

_STATED = (*fields.CUES, "guards")
_ROUTINE = {*CHECKS, "commit", "pr"}
_MAY_NAME_A_FILE = re.compile(r"[/`]|\w\.\w")


class Inferrer:
    """Infers cues with one repository as evidence, which it reads once."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    def for_new(self, text: str, values: Mapping[str, Any], *, everywhere: bool) -> dict[str, Any]:
        """Return the cues to add to a new memory that has these values."""
        if self.repo.is_org or is_stating(values):
            return {}
        is_local = not everywhere and bool(_MAY_NAME_A_FILE.search(text))
        evidence = self._evidence if is_local else Evidence()
        reading = read(text, evidence)
        cues = infer.cues_of(reading, evidence).cues
        found = {"commands": cues.commands or _particular_commands(reading)}
        # A memory that cites code arrives with that code already.
        if not values.get("citations"):
            found["when"] = cues.when if reading.is_rule else ()
            found["apply_to"] = tuple(glob for glob in cues.apply_to if glob in reading.named.globs)
        found = {name: value for name, value in found.items() if value}
        return found | {"inferred": tuple(fields.BY_NAME[name].key for name in found)}

    def for_change(self, old: Memory, text: str | None, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the cues that change besides, when a memory gets these values and perhaps a new text."""
        cleared = without_inferred(old)
        if any(name in values for name in _STATED):
            return cleared
        if text is None or text.strip() == old.text:
            return {}
        after = old.as_stated()._asdict() | dict(values)
        return cleared | self.for_new(text, after, everywhere=self.repo.is_everywhere(old.path))

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(git.unignored_files(self.repo.root), load_scripts(self.repo.root))


def _particular_commands(reading: Reading) -> tuple[str, ...]:
    """Return the commands that a text names, without bare programs and those that most tasks run."""
    named = reading.named.commands
    phrases = [phrase for phrase, kinds in named.items() if " " in phrase and kinds.isdisjoint(_ROUTINE)]
    return tuple(phrases[: infer.MAX_CUES])


def without_inferred(memory: Memory) -> dict[str, Any]:
    """Return the values that take a memory's inferred cues away."""
    bare = memory.as_stated()
    return {name: () for name in (*fields.CUES, "inferred") if getattr(bare, name) != getattr(memory, name)}


def is_stating(values: Mapping[str, Any]) -> bool:
    """Return whether these values hold a cue or a guard."""
    return any(values.get(name) for name in _STATED)
