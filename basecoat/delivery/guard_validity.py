"""Whether a guard could ever fire."""

from collections.abc import Sequence

from basecoat.delivery import guard_patterns
from basecoat.errors import FormatError
from basecoat.library import globs, guards
from basecoat.model import Guard
from basecoat.shell.phrases import has_word, phrase_command

# A pattern that matches all of these tells nothing apart.
_UNLIKE_TEXTS = ("x", "Any text: 1.", "? ?", "fix: " + "long " * 50)


def validate(guard: Guard, apply_to: Sequence[str] = ()) -> None:
    """Raise `FormatError`, with the cause and the fix, if a guard could never fire or would fire on everything."""
    try:
        guards.check_text(guard)
        if guard.kind in ("forbid-command", "require-command"):
            _check_command(guard)
        elif guard.kind == "forbid-edit":
            _check_globs(guard)
        elif guard.kind == "forbid-code":
            guard_patterns.check_code(guard.pattern, guard.files or apply_to)
        else:
            _check_regex(guard)
    except FormatError as error:
        raise FormatError(f"{guard.kind} `{guard.pattern[:80]}`: {error}") from None


def _check_command(guard: Guard) -> None:
    command = phrase_command(guard.pattern)
    if command is None or command.redirects or "<" in guard.pattern or command.words[0].startswith(("-", "$")):
        raise FormatError("it must be one program and its words, without pipes, `&&`, redirections or <placeholders>")
    if any(mark in guard.pattern for mark in (":*", ".*", "\\s", "\\b")) or guard.pattern.startswith("^"):
        raise FormatError("a command is matched word by word, not as a pattern; give only the words that it must have")
    for word in guard.unless:
        if guard.kind == "forbid-command" and has_word(command, word):
            raise FormatError(f"`{word}` is part of the command, so it would always be excused; remove it from unless")


def _check_globs(guard: Guard) -> None:
    wanted = globs.split(guard.pattern)
    excused = globs.split(guard.unless)
    if not wanted or globs.is_always(excused) or set(wanted) <= set(excused):
        raise FormatError("it leaves no file to protect; name files, as in `dist/**`")
    if any(".." in glob.split("/") or glob.startswith("~") for glob in wanted):
        raise FormatError("only files inside the repository can be protected; write the path from its root")


def _check_regex(guard: Guard) -> None:
    regex = guard_patterns.compile_regex(guard.pattern)
    if all(guard_patterns.search(regex, text) for text in _UNLIKE_TEXTS):
        raise FormatError("it matches any text; make it narrower, and start it with ^ to match from the start")
    if guard.kind == "forbid-text" and ("\n" in guard.pattern or guard_patterns.names_line_end(guard.pattern)):
        raise FormatError("lines are matched one at a time; remove the line end, or use forbid-code")
