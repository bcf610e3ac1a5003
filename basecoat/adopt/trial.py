"""Try a guard against the project's recent past. One that would fire on much of it is wrong."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from basecoat import files, git, safety
from basecoat.adopt.command_rules import stops
from basecoat.adopt.propose import commands_shown
from basecoat.adopt.scopes import scope_of
from basecoat.commits import ONE_PARENT, PATCH, log
from basecoat.delivery.changes import from_diff
from basecoat.delivery.firing import Action, Firing, fired
from basecoat.errors import BasecoatError
from basecoat.library import sources
from basecoat.model import Guard
from basecoat.shell.command import Command
from basecoat.shell.parse import commands
from basecoat.shell.phrases import phrase_command
from basecoat.shell.purposes import kinds_of, pr_title

RECENT_COMMITS = 50
MAX_DIFF = 300_000  # Characters of one commit. A larger one is an import or a bulk change, and says little.
MIN_FIRINGS = 3
MAX_SHARE = 0.2

_ON_COMMANDS = ("forbid-command", "require-command", "title-format")
_GIVES_TITLES = re.compile(r"(?i)\b(?:gh|glab)\b")  # Only a line with one of these programs is worth parsing.


class Trial(NamedTuple):
    """How often a guard would have fired on the past commits or commands that it bears on."""

    unit: str  # "commits" or "commands"
    tried: int
    firings: tuple[Firing, ...]  # The first for each commit or command.

    @property
    def is_noisy(self) -> bool:
        """The project itself often does what the guard forbids."""
        return len(self.firings) >= MIN_FIRINGS and len(self.firings) > MAX_SHARE * self.tried

    def __str__(self) -> str:
        summary = f"would have fired on {len(self.firings)} of {self.tried} recent {self.unit}"
        return f"{summary}. {self.firings[0].explain()}" if self.firings else summary


class History:
    """The commits and lines of shell on which guards are tried. `dropped` says which were not allowed, and why."""

    def __init__(self, root: Path, read_lines: Callable[[], list[str]] = list) -> None:
        self.root = root
        self.read_lines = read_lines
        self.dropped: list[str] = []

    @cached_property
    def commits(self) -> list[Action]:
        return recent_commits(self.root)

    @cached_property
    def lines(self) -> list[str]:
        return self.read_lines()

    @cached_property
    def advised(self) -> set[Command]:
        """The commands that any of the repository's instruction files shows as right."""
        found: set[Command] = set()
        for path in filter(sources.is_instruction_file, git.unignored_files(self.root)):
            with suppress(BasecoatError, OSError):
                text = files.read_inside(self.root, path)
                if not scope_of(path, text).is_on_request:
                    found.update(commands_shown(text))
        return found

    def trial(self, guard: Guard, apply_to: Sequence[str]) -> Trial:
        """Return how a guard fares. Only the part of the past that it bears on is read."""
        if guard.kind in _ON_COMMANDS:
            return try_guard(guard, commits=(), lines=self.lines)
        return try_guard(guard, commits=self.commits, lines=(), apply_to=apply_to)

    def stops_advice(self, guard: Guard, instructions: str) -> bool:
        """Return whether a guard from these instructions would stop a command that another file shows as right."""
        if guard.kind != "forbid-command":
            return False
        others = self.advised.difference(commands_shown(instructions))
        return any(stops(guard, command) for command in others)

    def allows(self, guard: Guard, apply_to: Sequence[str]) -> bool:
        """Return whether the project keeps to a guard. If not, that is noted in `dropped`."""
        result = self.trial(guard, apply_to)
        if result.is_noisy:
            self.dropped.append(safety.mask(f"{guard} {result}"))
        return not result.is_noisy


def try_guard(guard: Guard, *, commits: Sequence[Action], lines: Sequence[str], apply_to: Sequence[str] = ()) -> Trial:
    """Return how a guard fares on `recent_commits` and on lines of shell from recent sessions.

    A `require-command` guard is not tried: neither tells what had passed before a commit.
    """
    unit, actions = "commits", commits
    if guard.kind in _ON_COMMANDS:
        unit = "commands"
        actions = [Action(line) for line in lines if _is_comparable(guard, line)]
    results = [fired([guard], action, apply_to=apply_to) for action in actions]
    return Trial(unit, len(actions), tuple(firings[0] for firings in results if firings))


def recent_commits(root: Path) -> list[Action]:
    """Return the latest commits as actions, without merges, the first commit and what bots made."""
    actions = []
    for commit in log(root, f"--max-count={RECENT_COMMITS}", *ONE_PARENT, *PATCH):
        if not commit.is_by_bot:
            changes = from_diff(commit.changes) if len(commit.changes) <= MAX_DIFF else ()
            actions.append(Action(changes=changes, subject=commit.subject))
    return actions


def _is_comparable(guard: Guard, line: str) -> bool:
    """Return whether a guard is tried on a line: it gives a title, or runs the guarded program or one for that job.

    A share of all lines would always be small.
    """
    if guard.kind == "title-format":
        return bool(_GIVES_TITLES.search(line)) and any(map(pr_title, commands(line)))
    wanted = phrase_command(guard.pattern)
    if guard.kind == "require-command" or wanted is None:
        return False
    programs, kinds = _programs_and_kinds(line)
    return wanted.program in programs or not kinds.isdisjoint(kinds_of(wanted))


@lru_cache(maxsize=4096)
def _programs_and_kinds(line: str) -> tuple[set[str], set[str]]:
    """Return the programs that a line runs, and the kinds of its commands."""
    found = commands(line)
    return {command.program for command in found}, {kind for command in found for kind in kinds_of(command)}
