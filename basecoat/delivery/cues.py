"""Cues say when a memory arrives. This works out which of them fire at each step of a conversation.

Hosts show a hook's text only after the tool has run, so a moment is reached one step ahead of the work that it names.
Every hook imports this, so it compiles no regular expression and reads no file.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from basecoat.library import globs
from basecoat.project import file_kinds
from basecoat.project.scripts import Script
from basecoat.shell import phrases, purposes
from basecoat.shell.command import Command

MAX_FILES = 200
"""How many of a conversation's latest files are kept, for memories that wait for a later moment."""
LATER = ("verify", "commit", "pr")
"""The moments that concern all the files of a conversation so far, and not only those of a step."""

_GIT_BEFORE_COMMIT = ("add", "commit", "push", "stage")
_GIT_AFTER_EDIT = ("branch", "checkout", "diff", "status", "switch")
_ASKED_FOR = {
    "verify": ("run the tests", "run tests", "run the linter", "run the build"),
    "commit": ("commit", "push"),
    "pr": ("pr", "pull request", "merge request"),
}
_REQUEST_LENGTH = 200
_ENDINGS = ("", "s", "es", "d", "ed", "ing")


class Cues(NamedTuple):
    """Any one cue brings the memory, except that `apply_to` and `when` together must both hold."""

    apply_to: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    when: tuple[str, ...] = ()

    def header(self) -> dict[str, list[str]]:
        """Return the cues that are set, under their keys in a memory's header."""
        keys = ("applyTo", "triggers", "commands", "when")
        return {key: list(values) for key, values in zip(keys, self, strict=True) if values}


class Step(NamedTuple):
    """One thing that happens in a conversation.

    `text` is that of a prompt or an error. `paths` count from the repository's root: the files that are read or
    edited, or that a prompt or a command names. `commands` are those of a line of shell, on a step of any kind.
    """

    kind: Literal["start", "prompt", "read", "edit", "command", "error", "stop"]
    text: str = ""
    paths: tuple[str, ...] = ()
    commands: tuple[Command, ...] = ()


class Progress(NamedTuple):
    """How far a conversation has come: the moments that it has reached, in order, and its latest files."""

    moments: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    has_edited: bool = False


class Fired(NamedTuple):
    """A cue that fired: its key in the header, and the glob, phrase or moment."""

    key: str
    value: str


def advance(progress: Progress, step: Step, scripts: Sequence[Script] = ()) -> Progress:
    """Return the progress after a step. `scripts` are the repository's own, by which `make ci` is known as a check."""
    reached = ["start", *progress.moments]
    has_edited = progress.has_edited or step.kind == "edit"
    for path in step.paths:
        reached += file_kinds.kinds_of(path)
    if step.kind == "prompt" and len(step.text) <= _REQUEST_LENGTH:
        reached += [moment for moment, asks in _ASKED_FOR.items() if any(holds(step.text, ask) for ask in asks)]
    if step.kind == "edit":
        reached += _after_edit(step.paths)
    for command in step.commands:
        reached += _with_command(command, scripts, has_edited=has_edited)
    files = [path for path in progress.files if path not in step.paths] + list(dict.fromkeys(step.paths))
    return Progress(tuple(dict.fromkeys(reached)), tuple(files[-MAX_FILES:]), has_edited)


def fired(cues: Cues, step: Step, progress: Progress) -> Fired | None:
    """Return the cue that brings a memory at this step, if one does. `progress` is that after the step.

    A moment goes on firing once it is reached, so the caller keeps track of what has been given.
    """
    for phrase in cues.commands:
        if any(phrases.matches(phrase, command) for command in step.commands):
            return Fired("commands", phrase)
    if step.kind in ("prompt", "error"):
        for phrase in cues.triggers:
            if holds(step.text, phrase):
                return Fired("triggers", phrase)
    for moment in cues.when:
        if moment in progress.moments and _is_in_scope(cues.apply_to, moment, step, progress):
            return Fired("when", moment)
    if cues.apply_to and not cues.when:
        for path in step.paths:
            if glob := globs.match(cues.apply_to, path):
                return Fired("applyTo", glob)
    return None


def holds(text: str, phrase: str) -> bool:
    """Whether a text holds a phrase as whole words, in any letter case, spacing or plain inflection."""
    text, phrase = " ".join(text.casefold().split()), " ".join(phrase.casefold().split())
    at = text.find(phrase) if phrase else -1
    while at >= 0:
        after = text[at + len(phrase) : at + len(phrase) + 4]
        begins = not _joins(text[at - 1 : at], phrase[0])
        ends = (not _joins(phrase[-1], after[len(end) :][:1]) for end in _ENDINGS if after.startswith(end))
        if begins and any(ends):
            return True
        at = text.find(phrase, at + 1)
    return False


def _joins(left: str, right: str) -> bool:
    """Whether two characters belong to one word. Scripts from Thai on are written without spaces."""
    return all(char.isalnum() and char < "\u0e00" for char in (left, right))


def _after_edit(paths: Sequence[str]) -> Sequence[str]:
    """Return the moments that an edit reaches: the checks, and for prose or settings, which have none, the commit."""
    kinds = {kind for path in paths for kind in file_kinds.kinds_of(path)}
    return ["verify"] if kinds - {"docs", "ci"} else ["verify", "commit"]


def _with_command(command: Command, scripts: Sequence[Script], *, has_edited: bool) -> list[str]:
    """Return the moments that a command reaches."""
    kinds = purposes.kinds_of(command, scripts)
    git = "".join(phrases.arguments_of(command).operands[:1]) if command.program == "git" else ""
    if kinds & purposes.CHECKS:
        return list(LATER) if has_edited else ["verify"]
    if kinds & {"commit", "pr"} or git in _GIT_BEFORE_COMMIT or (has_edited and git in _GIT_AFTER_EDIT):
        return list(LATER)
    return ["deps"] if "deps" in kinds else []


def _is_in_scope(apply_to: Sequence[str], moment: str, step: Step, progress: Progress) -> bool:
    """Whether a moment concerns files that the memory applies to."""
    if not apply_to:
        return True
    paths = progress.files if moment in LATER else step.paths
    if moment in file_kinds.KINDS:
        paths = tuple(path for path in paths if moment in file_kinds.kinds_of(path))
    return any(globs.match(apply_to, path) for path in paths)
