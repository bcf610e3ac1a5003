"""Scans a file as it is read, masks or withholds what is unsafe, and reports it."""

import re

from basecoat import markdown, safety
from basecoat.library import sources
from basecoat.model import Item
from basecoat.search import tags

_GENERIC_SECRETS = ("password", "API key or token", "random token")
_INVISIBLE = (
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f"
    "\u202a-\u202e\u2060-\u206f\ufeff\U000e0000-\U000e0fff]"
)


class Screen:
    """Collects one file's problems as items of kind `problem`."""

    def __init__(self, path: str, form: sources.Form, scope: str) -> None:
        self.path, self.form, self.scope = path, form, scope
        self.is_memory = form in ("memory", "org-memory")
        # A page may be about a language that has a `<private>` element of its own.
        self.is_shared = scope != "personal" and form != "doc"
        self.problems: list[Item] = []

    def scan(self, text: str) -> list[safety.Finding]:
        return safety.scan(text, shared=self.is_shared)

    def mask(self, text: str) -> str:
        return safety.mask(text, shared=self.is_shared)

    def problem(self, severity: str, message: str, *, skipped: bool = False, withheld: str | None = None) -> None:
        """Note a problem. If it keeps something from being served, `withheld` is the id of that memory."""
        own = tags.spelled(mark=tags.SKIPPED if skipped else None, withheld=withheld)
        problem = Item(id="", kind="problem", tier="", scope=self.scope, text="", path=self.path, tags=own)
        self.problems.append(problem._replace(title=severity, summary=message))

    def poisoned(self, findings: list[safety.Finding], first_line: int, *, withheld: str | None = None) -> bool:
        """Whether the findings include hidden text or an override. The first of them is reported as an error."""
        poison = next((finding for finding in findings if finding.kind in ("hidden", "override")), None)
        if poison:
            what = "hidden Unicode" if poison.kind == "hidden" else "an instruction-override phrase"
            place = f"line {poison.line + first_line - 1}"
            self.problem(
                "error",
                f"{place} holds {what} ({poison.label}), so it is withheld; remove it",
                skipped=True,
                withheld=withheld,
            )
        return bool(poison)

    def report_secrets(self, findings: list[safety.Finding], first_line: int = 1) -> None:
        for finding in [finding for finding in findings if finding.kind == "secret"][:5]:
            # Pages and rules show example credentials all the time, but hosts send rules to the model unmasked.
            may_be_example = self.form == "doc" or (not self.is_memory and finding.label in _GENERIC_SECRETS)
            severity = "warning" if may_be_example else "error"
            place = f"line {finding.line + first_line - 1}"
            self.problem(
                severity, f"{place} holds a secret ({finding.label}), served masked; if real, revoke and remove it"
            )
        for finding in [finding for finding in findings if finding.kind == "private"][:5]:
            place = f"line {finding.line + first_line - 1}"
            self.problem("error", f"{place} holds <private> text, served masked; move it to a personal memory")

    def cleaned(self, text: str) -> str:
        """Return a rule or a page with secrets masked and hidden characters removed.

        Only a hot index loses its lines with override phrases, since other files may discuss prompt injection.
        """
        findings = self.scan(text)
        if not findings:
            return text
        self.report_secrets(findings)
        lines = self.mask(text).split("\n")
        for finding in findings:
            if self.form.endswith("hot-index") and self.poisoned([finding], 1):
                lines[finding.line - 1] = "| |" if "|" in lines[finding.line - 1] else ""
        text = "\n".join(lines)
        hidden = next((finding for finding in findings if finding.kind == "hidden"), None)
        if hidden:
            self.problem("warning", f"line {hidden.line} holds hidden Unicode ({hidden.label}); remove it")
            text = self.mask(re.sub(_INVISIBLE, "", text))
        return text

    def without_conflicts(self, text: str) -> str:
        """Return the text with the lines of each merge conflict blanked, and report the conflicts."""
        if "<<<<<<< " not in text or ">>>>>>> " not in text:
            return text
        kept, conflicted = [], False
        for number, (line, in_code) in enumerate(markdown.lines(text), 1):
            if line.startswith("<<<<<<< ") and not (in_code and self.form in ("doc", "agent", "skill")):
                conflicted = True
                self.problem("error", f"line {number} starts an unresolved merge conflict; resolve it", skipped=True)
            kept.append("\n" if conflicted else line)
            conflicted = conflicted and not line.startswith(">>>>>>> ")
        return "".join(kept)
