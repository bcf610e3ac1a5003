"""Findings as sentences for a person, and as edits to a text."""

from collections.abc import Iterable

from basecoat.check.drift.findings import Finding
from basecoat.model import one_line

_SHORT_ID = 7
_SUBJECT_LENGTH = 60


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Return one finding for each removed thing on a line, as a link often names its file twice."""
    kept: dict[object, Finding] = {}
    for finding in findings:
        key = (finding.path, finding.reference.line, finding.removal.kind, finding.removal.name)
        if key not in kept or (finding.replacement and not kept[key].replacement):
            kept[key] = finding
    return list(kept.values())


def describe(finding: Finding) -> str:
    """Return what went, in which commit, and what to do. It reads on from the file's name and line."""
    removal = finding.removal
    if removal.successor:
        fate = f"renamed to `{removal.successor}`"
    elif removal.path:
        fate = f"removed from {removal.path}"
    else:
        fate = "removed"
    if removal.commit:
        subject = one_line(finding.subject, _SUBJECT_LENGTH)
        when = f'in {removal.commit[:_SHORT_ID]} ({finding.date}, "{subject}")'
    else:
        when = "by a change that is not committed yet"
    return f"names the {_noun(finding)} `{finding.reference.name}`, which was {fate} {when}; {_advice(finding)}"


def describe_change(finding: Finding) -> str:
    """Return what the change being checked does to a reference."""
    removal = finding.removal
    place = f"a {_noun(finding)} that {finding.path} names, line {finding.reference.line}"
    if removal.successor:
        return f"this renames {place}: `{removal.name}` becomes `{removal.successor}`; {_advice(finding)}"
    return f"this removes {place}: `{removal.name}`; {_advice(finding)}"


def _noun(finding: Finding) -> str:
    kind = finding.removal.kind
    if kind in ("file", "folder", "symbol"):
        return kind
    nouns = {"npm": "package script", "make": "Make target", "just": "just recipe"}
    return nouns.get(kind, f"{kind} task")


def _advice(finding: Finding) -> str:
    return "`basecoat check --fix` follows it" if finding.replacement else "update the line, or delete it"


def repaired(text: str, findings: Iterable[Finding]) -> str:
    """Return a text with the sure renames of its findings applied, and every other character as it was."""
    lines = text.split("\n")
    edits = {(one.reference.line, one.reference.start): one for one in findings if one.replacement}
    for (number, start), finding in sorted(edits.items(), reverse=True):
        line = lines[number - 1]
        old = finding.reference.written
        if line.startswith(old, start):
            lines[number - 1] = line[:start] + finding.replacement + line[start + len(old) :]
    return "\n".join(lines)
