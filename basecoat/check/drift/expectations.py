"""Whether the words around a name show that its author does not expect it to exist."""

import re

from basecoat import markdown, prose
from basecoat.check.drift.references import Reference

_CLAUSE_END = rf"{prose.CLAUSE_END}|[.!?]\)+\s"
_CODE = r"(?a)`[^`]*`|\]\([^)]*\)|[\w.-]*/[\w./-]*|\w+\.\w+"
_PAST = r"""(?ix)\b(?:removed|deleted|dropped|retired|renamed|replac(?:ed|es)|superseded|supersedes|deprecated|obsolete
    |former(?:ly)?|previously|legacy|old|gone|was|were|used\ to|no\ longer|any\ ?more|moved|migrated
    |migration\ commit|extracted\ from|(?:does|do|did)\ ?n[o'’]t\ exist|historical(?:ly)?
    |still\ contains|git\ (?:log|show|history)|re-?introduce|re-?add|re-?create)\b
    |已删除|已移除|已废弃|不再|旧|削除|廃止"""
_GUIDE = r"(?i)migrat(?:ion|ing)\b|upgrad|changelog|breaking|removed|deprecat|history|what changed"
_HEADING = r"#{1,6} "
_ITEM = rf"\s*(?:{markdown.LIST_MARK}|\|) "
_PARAGRAPH_LINES = 8
# A negation reaches a few words on, and along a list of names, but not into the next clause.
_NEGATION = rf"(?i){prose.NEGATION}|\b(?:instead of|rather than|forbidden:?)(?!\w)|❌|禁止|不要|不得"
_NEXT_CLAUSE = r"(?i),\s*(?!or\b|and\b|nor\b)\w|[—(]|\b(?:but|forget|skip|bypass|without|see|instead|unless)\b"
_NEGATED_WORDS = 6
_SUPPOSES = r"(?i)\b(?:if (?:\w+ ){0,3}?(?:exists?|present|available)|optional(?:ly)?|(?:when|where) present)\b"
_PRODUCES = (
    r"(?i)(?:\b(?:creat|generat|produc|writ|sav|output|emit)(?:e|es|ed|s|ten)?|\btouch|\bmkdir(?: -p)?|>|\s-o)"
    r"(?: (?:a|an|the|new|it|them|file|to|in|into|at|as|under))*:? *[`*\"']*$"
)
_PUTS = r"(?i)\b(?:put|place|store|save|write|be placed|go(?:es)? (?:in|to|under))\b"
_EXAMPLE = r"(?i)(?:\be\.g\b|\bexamples?\b|\bsuch as\b|\blike\b|例如)"


def is_history(path: str, text: str, reference: Reference) -> bool:
    """Return whether the name is part of the past: "`a.py` was removed", a list of what went, or a migration guide."""
    *above, line = text.split("\n")[: reference.line]
    heading = next((earlier for earlier in reversed(above) if re.match(_HEADING, earlier)), "")
    if re.search(_GUIDE, f"{path} {heading}"):
        return True
    paragraph = [line]
    while above and above[-1].strip() and len(paragraph) < _PARAGRAPH_LINES and not re.match(_ITEM, paragraph[-1]):
        paragraph.append(above.pop())
    introduction = next(
        (earlier for earlier in reversed(above) if earlier.strip() and not re.match(_ITEM, earlier)), ""
    )
    if prose.ends_in_colon(introduction):
        paragraph.append(introduction)
    return any(re.search(_PAST, re.sub(_CODE, " ", part)) for part in paragraph)


def is_forbidden(line: str, reference: Reference) -> bool:
    """Return whether a rule forbids the name, as in "never create `setup.py`"."""
    before, _ = _sentence(line, reference)
    *negated, since = re.split(_NEGATION, re.sub(_CODE, " ", before))
    return bool(negated) and len(re.findall(r"\w+", since)) <= _NEGATED_WORDS and not re.search(_NEXT_CLAUSE, since)


def is_supposed(text: str, line: str, reference: Reference) -> bool:
    """Return whether the name is of something that may exist, or that the reader is to make."""
    before, after = _sentence(line, reference)
    is_output = reference.kind == "path" and bool(re.search(_PRODUCES, before[-80:]))
    is_tested = re.search(rf"(?i)\bif `?{re.escape(reference.written)}`? (?:exists|does not|doesn.t|is missing)", text)
    return is_output or bool(is_tested or re.search(_SUPPOSES, f"{before} {after}"))


def is_destination(line: str, reference: Reference) -> bool:
    """Return whether the reader is to put things there. Git keeps no empty folder, so such a one comes and goes."""
    before, _ = _sentence(line, reference)
    return bool(re.search(_PUTS, before))


def is_example(line: str, reference: Reference) -> bool:
    """Return whether words such as "e.g." come before the name in its line."""
    return bool(re.search(_EXAMPLE, re.sub(_CODE, " ", line[: reference.start].replace("e.g.", "example"))))


def _sentence(line: str, reference: Reference) -> tuple[str, str]:
    """Return the parts of the reference's sentence before and after it."""
    before = re.split(_CLAUSE_END, line[: reference.start])[-1]
    after = re.split(_CLAUSE_END, line[reference.start + len(reference.written) :])[0]
    return before, after
