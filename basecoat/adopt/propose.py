"""Propose guards from the text of a rule and the repository that it is for.

A false stop is worse than a miss, so a rule with a condition that a guard cannot see gets none.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from basecoat.adopt.bans import bans, sentences, shown
from basecoat.adopt.code_rules import forbidden_code
from basecoat.adopt.command_rules import Rule, command_guards
from basecoat.adopt.file_rules import protected_files
from basecoat.adopt.formats import format_guards, is_length_limit
from basecoat.adopt.required_checks import required_checks
from basecoat.adopt.toolchain import implied_guards
from basecoat.delivery.firing import forbids
from basecoat.delivery.guard_validity import validate
from basecoat.errors import FormatError
from basecoat.library.guards import MAX_GUARDS
from basecoat.model import Guard
from basecoat.shell.command import Command
from basecoat.shell.parse import commands

MAX_TEXT = 200_000
MAX_SENTENCES = 500

_TESTS_HEADING = re.compile(r"(?i)#+ (?!.*(?: and |&)).*\b(?:test(?:s|ing)?|benchmarks?)\b")


class Context(NamedTuple):
    """The repository and the file that a rule comes from."""

    paths: Sequence[str] = ()  # The repository's files.
    instructions: str = ""  # The whole file that the rule comes from: what that shows as right is never forbidden.


def propose(text: str, context: Context) -> list[Guard]:
    """Return reminders for the checkable parts of a rule. Give the rule with its heading, if it has one."""
    if len(text) > MAX_TEXT:
        return []
    own = commands_shown(text)
    advised = commands_shown(context.instructions) or own
    rule = Rule(text, own=own, advised=advised, instructions=context.instructions, paths=context.paths)
    guards = command_guards(rule) + implied_guards(rule)
    guards += required_checks(text)
    guards += format_guards(text)
    is_about_tests = _TESTS_HEADING.match(text) is not None
    earlier = None
    for sentence in sentences(text)[:MAX_SENTENCES]:
        guards += protected_files(sentence, earlier, context.paths)
        for ban in bans(sentence):
            forbidden = list(forbidden_code(ban, context.paths, is_about_tests=is_about_tests))
            # "Use `a()` instead of `b()`" has some condition, if its file also says "Use `b()`".
            if forbidden and not _says_to_use(ban.span, context.instructions):
                guards += forbidden
        earlier = sentence
        if len(guards) > MAX_GUARDS:
            break
    return [guard for guard in dict.fromkeys(guards) if _is_valid(guard)][:MAX_GUARDS]


def propose_all(texts: Sequence[str], context: Context, existing: Sequence[Guard] = ()) -> list[list[Guard]]:
    """Return the guards for each of a file's rules. A command is guarded once, by the first rule that covers it."""
    taken = list(existing)
    stated = [propose(text, context) for text in texts]
    # If one rule allows a command with some option, another cannot mean to rule it out altogether.
    excusable = {guard.pattern for guards in stated for guard in guards if guard.unless}
    forbidden = {guard.pattern for guards in stated for guard in guards if guard.kind == "forbid-command"} - excusable
    proposals = []
    for guards in stated:
        start = len(taken)
        for guard in guards:
            if guard.pattern in excusable and not guard.unless:
                continue
            if guard.kind == "require-command" and guard.pattern in forbidden:
                continue
            if not any(_covers(earlier, guard) for earlier in taken):
                taken.append(guard)
        proposals.append(taken[start:])
    return proposals


def _says_to_use(span: str, instructions: str) -> bool:
    """Return whether a line starts with "Use" and this code span."""
    advice = f"Use `{span}`"
    return advice in instructions and re.search(rf"(?m)^\W*{re.escape(advice)}", instructions) is not None


def _covers(earlier: Guard, guard: Guard) -> bool:
    """Return whether an earlier guard makes another needless."""
    if earlier.kind == guard.kind == "forbid-command":
        return forbids(earlier, commands(guard.pattern)[0])
    if earlier.kind == guard.kind and guard.kind.endswith("-format"):
        return is_length_limit(earlier) == is_length_limit(guard)
    return earlier == guard


@lru_cache(maxsize=4)
def commands_shown(text: str) -> tuple[Command, ...]:
    """Return the commands that a text shows as right, within its first `MAX_TEXT` characters."""
    return tuple(command for line in shown(text[:MAX_TEXT]) for command in commands(line))


def _is_valid(guard: Guard) -> bool:
    try:
        validate(guard)
    except FormatError:
        return False
    return True
