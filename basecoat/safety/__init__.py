"""Removes secrets and personal data, and finds text that would steer an agent.

Time is linear in the length of the text. Each detector looks for cheap literals first and compiles a pattern only
when one may match, so ordinary text costs a short-lived process almost nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from basecoat.errors import UnsafeError
from basecoat.safety import arguments, contexts, hints, nearby, personal, private, stated, tables, tokens
from basecoat.safety.commands import find_in_answer, is_lone_password, mentions_sensitive_path
from basecoat.safety.credential_files import is_sensitive_path
from basecoat.safety.text_views import REDACTED, Span, View, blank_out, merged

__all__ = [
    "REDACTED",
    "Finding",
    "asks_for_password",
    "empty_private",
    "is_lone_password",
    "is_sensitive_path",
    "mask",
    "mask_answer",
    "mentions_sensitive_path",
    "redact",
    "require_safe",
    "scan",
]

_Kind = Literal["secret", "private", "hidden", "override"]
_PASSES = 6
_QUESTION = 300
_ADVICE = {
    "secret": ("a secret", "Remove it and say where it is kept instead; if it is real, rotate it."),
    "private": ("private text", "Remove it, or keep it in a personal memory (--scope personal)."),
    "hidden": ("a hidden character", "Delete the character, or retype the line."),
    "override": ("an instruction override", "State the fact or rule itself, without that wording."),
}


class Finding(NamedTuple):
    """Something unsafe on a line, counted from 1. The label never holds the text that was found."""

    kind: _Kind
    label: str
    line: int


def scan(text: str, *, shared: bool = False) -> list[Finding]:
    """Find secrets, hidden characters and instruction overrides, in the order of their lines.

    In text that is `shared` with other people, also find what is marked `<private>`.
    """
    from basecoat.safety import hidden, takeover  # a hook that only redacts never loads these

    view = View(text)
    folded = takeover.fold(text)
    findings = [
        *_findings("secret", text, _secrets(view)),
        *_findings("private", text, private.find(view) if shared else ()),
        *_findings("hidden", text, hidden.find(text)),
        *_findings("override", folded, takeover.find(folded)),
    ]
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.line)


def require_safe(text: str, what: str, *, shared: bool = False) -> None:
    """Raise `UnsafeError` with the first finding and its fix. `what` names the text, such as a file's path."""
    findings = scan(text, shared=shared)
    if not findings:
        return
    kind, label, line = findings[0]
    reason, fix = _ADVICE[kind]
    more = f", and {len(findings) - 1} more after it" if len(findings) > 1 else ""
    raise UnsafeError(f"Refused {what}: line {line} holds {reason} ({label}){more}. {fix}")


def mask(text: str, *, shared: bool = False) -> str:
    """Replace each secret with `[redacted]`, and in `shared` text what is marked `<private>`. No line moves."""
    return _remove(text, _secrets_and_private_text if shared else _secrets)


def redact(text: str) -> str:
    """Replace secrets, e-mail addresses, phone and card numbers and `<private>` text with `[redacted]`."""
    return _remove(text, _secrets_and_personal_data)


def mask_answer(answer: str, question: str) -> str:
    """Replace a secret that stands alone in a short text, whose only hint is in the command that it answers."""
    return blank_out(answer, find_in_answer(answer, question))


def asks_for_password(message: str) -> bool:
    """Return whether the end of a message speaks of a password, so that the reply may be one."""
    return any(hint.kind != "account" for hint in hints.find(View(message[-_QUESTION:])))


def empty_private(text: str) -> str:
    """Remove what stands between `<private>` tags but keep the tags, so that the text can be cut into pieces."""
    return blank_out(text, private.find(View(text)), private.EMPTY)


def _secrets(view: View) -> list[Span]:
    spans = tokens.find(view) + contexts.find(view) + arguments.find(view)
    hinted = hints.find(view)
    if hinted:
        spans += tables.find(view, hinted)
        spans += nearby.find(view, hinted)
        spans += stated.find(view, hinted)
    return spans


def _secrets_and_private_text(view: View) -> list[Span]:
    return [*_secrets(view), *private.find(view)]


def _secrets_and_personal_data(view: View) -> list[Span]:
    return _secrets_and_private_text(view) + personal.find(view)


def _remove(text: str, find: Callable[[View], list[Span]]) -> str:
    """Blank out what `find` finds, in several passes, because one removal can uncover another.

    A text that still holds something after the last pass is blanked out whole.
    """
    for _ in range(_PASSES):
        spans = find(View(text))
        if not spans:
            return text
        text = blank_out(text, spans)
    return blank_out(text, [(0, len(text), "")])


def _findings(kind: _Kind, text: str, spans: Iterable[Span]) -> Iterator[Finding]:
    """Yield a finding with its line number for each span."""
    line, counted = 1, 0
    for start, _, label in merged(spans):
        line += text.count("\n", counted, start)
        counted = start
        yield Finding(kind, label, line)
