"""The form of guards in a memory's header."""

from collections.abc import Sequence

from basecoat.errors import FormatError
from basecoat.library import globs
from basecoat.model import Guard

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
    check_text(guard)
    return guard


def _words(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    words = value if isinstance(value, (list, tuple)) else [value]
    if not all(isinstance(word, str) for word in words):
        raise FormatError("a guard's unless must be a word or a list of words; put each in single quotes")
    return tuple(map(str, words))


def check_text(guard: Guard) -> None:
    """Raise `FormatError` if a guard's pattern is empty or too long."""
    texts = (guard.pattern, *guard.unless)
    if not all(text.strip() for text in texts):
        raise FormatError("a guard's pattern and its unless cannot be empty")
    if sum(map(len, texts)) > MAX_LENGTH:
        raise FormatError(f"a guard is longer than {MAX_LENGTH:,} characters; split it")
