"""How a task ended, by its tests, lints and builds alone."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from basecoat.model import one_line
from basecoat.project import file_kinds
from basecoat.sessions import privacy
from basecoat.sessions.turns import Turn
from basecoat.shell import parse, paths, purposes
from basecoat.shell.command import Command

_SHELL_TOOL = re.compile(r"(?i)bash|shell|terminal|exec|command")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FAILED = re.compile(
    r"(?m)\b[1-9]\d* (?:failed|fail|failing|failures?|errors?|issues)\b(?! [a-z]+ [a-z]+ [a-z])"
    r"|^\W{0,4}(?:FAIL(?:ED|URE)?\b|panic: |not ok \d|Failed to compile|Build (?:error|failed)|BUILD FAIL)"
    r"|\berror(?: TS\d+|\[\w+\]): |^\W{0,4}fail [1-9]|\bFailed: +[1-9]|ERROR task failed|ELIFECYCLE"
    r"|^npm (?:error|ERR!) "
    r"|exited with code [1-9]|^make.*\*\*\* |^\S+\.go:\d+:\d+: |test result: FAILED|Code style issues found"
)
_PASSED = re.compile(
    r"(?m)\b[1-9]\d* (?:passed|pass|passing)\b|\b0 (?:fail\w*|errors|issues|problems)\b|^(?:ok\s|OK\b)"
    r"|^\W{0,4}(?:fail 0|PASS\b)|\bFailed: +0\b|All checks passed|[Nn]o issues found|[Cc]ompiled successfully"
    r"|BUILD SUCCESS|Build succe|\bbuilt in \d|test result: ok|Finished in \d|prerendered as static"
)
_NEVER_RAN = re.compile(
    r"command not found|is not recognized as|Missing script|Script not found|no task \S+ found|No rule to make target"
    r"|No module named (?:pytest|mypy|ruff)|cd:(?:\d+:)? .*[Nn]o such file|Command timed out"
    r"|This project is configured to use"
)
_TROUBLE = re.compile(r"(?i)(?<!--)\berr(?:or)?s?\b|fail|exception|withheld|[✖✗×]|:\d+:\d+")
_FORMATS = re.compile(r"\b(?:fmt|format|gofmt|gofumpt|goimports|rustfmt|black|isort|prettier)\b")
_ONLY_COMPARES = re.compile(r"check|lint|verify|--diff| -l\b")
_LOOKING_STEP = r"""(?:git|gh|grep|rg|ls|cat|sed|nl|head|tail|wc|cd|echo) (?:[^;&|`$()'"\n]|'[^']*'|"[^"`$]*"|&1)*+"""
_ONLY_LOOKS = re.compile(rf"{_LOOKING_STEP}(?:[;&|]+ *{_LOOKING_STEP})*+")
_QUIET = frozenset(("cat", "cd", "echo", "export", "head", "printf", "set", "source", "tail", "tee", "true"))
_BY_WEIGHT = ("test", "build", "lint")


class Verdict(NamedTuple):
    outcome: str  # passed, failed or unverified
    validation: str  # The check that decided it, in words.


class _Line(NamedTuple):
    """What a shell line's text says about its checks."""

    checks: tuple[tuple[str, str], ...]  # The kind and the words of each.
    hidden: bool  # The line can succeed although a check failed.
    alone: bool  # Nothing but the checks is likely to fail or print.
    formats: bool  # It rewrites files with a formatter.


def verdict(calls: Sequence[Turn]) -> Verdict:
    """Judge by the checks since the last change to anything but documents. The latest of each kind counts."""
    latest: dict[str, tuple[bool, str]] = {}
    is_tidied = False
    for call in reversed(calls):
        if any(map(_is_checked, call.changed)):
            break
        text = line_of(call)
        _note_checks(call, _line(text), latest, is_tidied=is_tidied)
        is_tidied = is_tidied or bool(call.changed) or _line(text).formats
        # A line that both edits and checks is taken to edit first.
        if call.ok is not False and _edits_code(text):
            break
    results = [latest[kind] for kind in _BY_WEIGHT if kind in latest]
    if not results:
        return Verdict("unverified", "")
    passed, words = min(results, key=lambda result: result[0])
    outcome = "passed" if passed else "failed"
    return Verdict(outcome, f"`{one_line(words, 80)}` {outcome}")


def is_check(line: str) -> bool:
    """Return whether a shell line runs a test, a lint or a build."""
    return bool(_line(line).checks)


def line_of(call: Turn) -> str:
    """Return the shell line that a call ran, redacted. A neutral event may have it as the first line of its text."""
    line = call.command
    if not line and _SHELL_TOOL.search(call.tool):
        line = call.text.partition("\n")[0]
    if call.mark or privacy.is_ours(call.tool, line):
        return ""
    return privacy.screen(line, "redact") if call.privacy == "allow" else line


def _note_checks(call: Turn, line: _Line, latest: dict[str, tuple[bool, str]], *, is_tidied: bool) -> None:
    """Add whether a call's checks passed, and their words, for the kinds that no later call has decided.

    `is_tidied` says that a formatter or an edit to documents came later, which may have mended what a lint found.
    """
    passed = _has_passed(call, line) if line.checks else None
    if not passed and is_tidied and all(kind == "lint" for kind, _ in line.checks):
        return
    if passed:
        for kind, words in line.checks:
            latest.setdefault(kind, (True, words))
    # Which of a line's checks failed is not known, so any that was run again stands for the line.
    elif passed is False and all(kind not in latest for kind, _ in line.checks):
        together = " && ".join(dict.fromkeys(words for _, words in line.checks))
        latest[line.checks[0][0]] = (False, together)


def _edits_code(line: str) -> bool:
    """Return whether a shell line writes to a file of code, as `sed -i` does."""
    if not paths.may_write(line):
        return False
    written = (write.path for write in paths.written(parse.commands(line)))
    return any(_is_checked(path) and "code" in file_kinds.kinds_of(path) for path in written)


def _is_checked(path: str) -> bool:
    """Return whether a change to a file calls for the checks to be run again. One outside the repository is a note."""
    is_outside = path.startswith(("/", "..")) or path[1:3] == ":/"
    return not is_outside and file_kinds.kinds_of(path) != ("docs",)


def _has_passed(call: Turn, line: _Line) -> bool | None:
    """Return how a line's checks went, or None if neither its exit status nor its output tells."""
    if call.ok and not line.hidden:
        return True
    output = _COLOUR.sub("", call.text)
    if _NEVER_RAN.search(output) and not _PASSED.search(output):
        return None
    if _FAILED.search(output):
        return False
    if call.ok is False and line.alone and not line.hidden:
        return False
    if _PASSED.search(output):
        return True
    # Linters and compilers need not say that all is well.
    is_calm = call.privacy != "block" and not _TROUBLE.search(output)
    if call.ok and is_calm and all(kind != "test" for kind, _ in line.checks):
        return True
    return None


@lru_cache(4096)
def _line(text: str) -> _Line:
    checks, hidden, alone = [], False, True
    commands = parse.commands(text) if _may_check(text) else ()
    wrappers = {word for command in commands for word in command.before}
    is_stashed = False
    for command in commands:
        if command.words[:2] == ("git", "stash"):
            is_stashed = {"pop", "apply", "list", "show", "drop"}.isdisjoint(command.words)
        # With the work put aside, a check shows how things were before it.
        found = [] if is_stashed else _kinds(command)
        checks += [(kind, " ".join(command.words)) for kind in found]
        hidden = hidden or (bool(found) and command.hidden)
        alone = alone and (bool(found) or command.program in _QUIET or command.words[0] in wrappers)
    return _Line(tuple(checks), hidden, alone, any(map(_rewrites, commands)))


def _may_check(text: str) -> bool:
    """Spare the parser the lines that only look at files or use git, which are most."""
    return purposes.may_check(text) and not _ONLY_LOOKS.fullmatch(text)


def _kinds(command: Command) -> list[str]:
    """Return the kinds of check that a command is. A formatter that rewrites files checks nothing."""
    return [] if _rewrites(command) else sorted(purposes.kinds_of(command) & purposes.CHECKS)


def _rewrites(command: Command) -> bool:
    words = " ".join(command.words[:4])
    return bool(_FORMATS.search(words)) and not _ONLY_COMPARES.search(words) and purposes.kinds_of(command) == {"lint"}
