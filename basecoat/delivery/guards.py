"""A guard: the part of a rule that can be checked, and its form in a memory's header."""

from collections.abc import Sequence
from typing import NamedTuple

from basecoat.delivery import patterns
from basecoat.errors import FormatError
from basecoat.library import globs
from basecoat.shell.phrases import has_word, phrase_command

KINDS = (
    "forbid-command",
    "forbid-edit",
    "forbid-text",
    "forbid-code",
    "require-command",
    "commit-format",
    "title-format",
)
MAX_GUARDS = 50
MAX_LENGTH = 1_000

_EXAMPLE = "as in `- forbid-command: npm install`"
_OPTIONS = ("unless", "files", "block")


class Guard(NamedTuple):
    """Something that an action must not do."""

    kind: str
    pattern: str
    unless: tuple[str, ...] = ()  # Any of them excuses: a command's word, a glob, or text in the line or subject.
    files: tuple[str, ...] = ()  # Globs that stand in for the memory's `applyTo`.
    block: bool = False  # Always deny. Otherwise it reminds once.

    def __str__(self) -> str:
        parts = [f"{self.kind} `{self.pattern}`"]
        if self.files:
            parts.append(f"in {', '.join(self.files)}")
        if self.unless:
            parts.append(f"unless {' or '.join(self.unless)}")
        if self.block:
            parts.append("(blocks)")
        return " ".join(parts)


def from_header(value: object) -> tuple[Guard, ...]:
    """Return the guards in the value of a header's `guards`. Only the shape is checked, so that hooks can afford it."""
    if value is None or value == "":
        return ()
    entries = [value] if isinstance(value, dict) else value
    if not isinstance(entries, (list, tuple)):
        raise FormatError(f"guards must be a list, {_EXAMPLE}")
    if len(entries) > MAX_GUARDS:
        raise FormatError(f"there are more than {MAX_GUARDS} guards; split the memory")
    return tuple(dict.fromkeys(map(_guard, entries)))


def to_header(guards: Sequence[Guard]) -> list[dict[str, object]]:
    """Return guards as the plain data of a header's `guards`, without defaults."""
    entries = []
    for guard in guards:
        entry: dict[str, object] = {guard.kind: guard.pattern}
        if guard.unless:
            entry["unless"] = list(guard.unless)
        if guard.files:
            entry["files"] = list(guard.files)
        if guard.block:
            entry["block"] = True
        entries.append(entry)
    return entries


def validate(guard: Guard, apply_to: Sequence[str] = ()) -> None:
    """Raise `FormatError`, with the cause and the fix, if a guard could never fire or would fire on everything."""
    try:
        _check_text(guard)
        if guard.kind in ("forbid-command", "require-command"):
            _check_command(guard)
        elif guard.kind == "forbid-edit":
            _check_globs(guard)
        elif guard.kind == "forbid-code":
            patterns.check_code(guard.pattern, guard.files or apply_to)
        else:
            _check_regex(guard)
    except FormatError as error:
        raise FormatError(f"{guard.kind} `{guard.pattern[:80]}`: {error}") from None


def _guard(entry: object) -> Guard:
    if not isinstance(entry, dict):
        raise FormatError(f"each guard must name its kind, {_EXAMPLE}")
    kinds = [key for key in entry if key not in _OPTIONS]
    for key in kinds:
        if key not in KINDS:
            raise FormatError(f"a guard has no key `{key}`; use one of {', '.join(KINDS + _OPTIONS)}")
    if len(kinds) != 1:
        raise FormatError(f"each guard must have exactly one kind, {_EXAMPLE}")
    pattern = entry[kinds[0]]
    if not isinstance(pattern, str):
        raise FormatError(f"the value of {kinds[0]} must be one piece of text; put it in single quotes")
    block = str(entry.get("block", False)).lower()
    if block not in ("true", "false"):
        raise FormatError("a guard's block must be true or false")
    guard = Guard(
        kind=kinds[0],
        pattern=pattern,
        unless=_words(entry.get("unless")),
        files=globs.split(entry.get("files", ())),
        block=block == "true",
    )
    _check_text(guard)
    return guard


def _words(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    words = value if isinstance(value, (list, tuple)) else [value]
    if not all(isinstance(word, str) for word in words):
        raise FormatError("a guard's unless must be a word or a list of words; put each in single quotes")
    return tuple(map(str, words))


def _check_text(guard: Guard) -> None:
    texts = (guard.pattern, *guard.unless)
    if not all(text.strip() for text in texts):
        raise FormatError("a guard's pattern and its unless cannot be empty")
    if sum(map(len, texts)) > MAX_LENGTH:
        raise FormatError(f"a guard is longer than {MAX_LENGTH:,} characters; split it")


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
    regex = patterns.compile_regex(guard.pattern)
    if all(patterns.search(regex, text) for text in ("x", "Any text: 1.", "? ?")):
        raise FormatError("it matches any text; make it narrower, and start it with ^ to match from the start")
    if guard.kind == "forbid-text" and ("\n" in guard.pattern or patterns.names_line_end(guard.pattern)):
        raise FormatError("lines are matched one at a time; remove the line end, or use forbid-code")
