"""Whether the words around a name show that its author does not expect it to exist."""

import re

from basecoat import markdown, prose
from basecoat.check.drift.references import Reference

_CLAUSE_END = re.compile(rf"{prose.CLAUSE_END}|[.!?]\)+\s")
_CODE = re.compile(r"`[^`]*`|\]\([^)]*\)|[\w.-]*/[\w./-]*|\w+\.\w+", re.ASCII)
_PAST = re.compile(
    r"""(?ix)\b(?:removed|deleted|dropped|retired|renamed|replac(?:ed|es)|superseded|supersedes|deprecated|obsolete
    |former(?:ly)?|previously|legacy|old|gone|was|were|used\ to|no\ longer|any\ ?more|moved|migrated
    |migration\ commit|extracted\ from|(?:does|do|did)\ ?n[o'’]t\ exist|historical(?:ly)?
    |still\ contains|git\ (?:log|show|history)|re-?introduce|re-?add|re-?create)\b
    |已删除|已移除|已废弃|不再|旧|削除|廃止"""
)
_GUIDE = re.compile(r"(?i)migrat(?:ion|ing)\b|upgrad|changelog|breaking|removed|deprecat|history|what changed")
_HEADING = re.compile(r"#{1,6} ")
_ITEM = re.compile(rf"\s*(?:{markdown.LIST_MARK}|\|) ")
_PARAGRAPH_LINES = 8
# A negation reaches a few words on, and along a list of names, but not into the next clause.
_NEGATION = re.compile(rf"(?i){prose.NEGATION}|\b(?:instead of|rather than|forbidden:?)(?!\w)|❌|禁止|不要|不得")
_NEXT_CLAUSE = re.compile(
    r"(?i),\s*(?!or\b|and\b|nor\b)\w|[—(]|\b(?:but|forget|skip|bypass|without|see|instead|unless)\b"
)
_NEGATED_WORDS = 6
_SUPPOSES = re.compile(
    r"(?i)\b(?:if (?:\w+ ){0,3}?(?:exists?|present|available)|optional(?:ly)?|(?:when|where) present)\b"
)
_PRODUCES = re.compile(
    r"(?i)(?:\b(?:creat|generat|produc|writ|sav|output|emit)(?:e|es|ed|s|ten)?|\btouch|\bmkdir(?: -p)?|>|\s-o)"
    r"(?: (?:a|an|the|new|it|them|file|to|in|into|at|as|under))*:? *[`*\"']*$"
)
_PUTS = re.compile(r"(?i)\b(?:put|place|store|save|write|be placed|go(?:es)? (?:in|to|under))\b")
_EXAMPLE = re.compile(r"(?i)(?:\be\.g\b|\bexamples?\b|\bsuch as\b|\blike\b|例如)")


def is_history(path: str, text: str, reference: Reference) -> bool:
    """Return whether the name is part of the past: "`a.py` was removed", a list of what went, or a migration guide."""
    *above, line = text.split("\n")[: reference.line]
    heading = next((earlier for earlier in reversed(above) if _HEADING.match(earlier)), "")
    if _GUIDE.search(f"{path} {heading}"):
        return True
    paragraph = [line]
    while above and above[-1].strip() and len(paragraph) < _PARAGRAPH_LINES and not _ITEM.match(paragraph[-1]):
        paragraph.append(above.pop())
    introduction = next((earlier for earlier in reversed(above) if earlier.strip() and not _ITEM.match(earlier)), "")
    if prose.ends_in_colon(introduction):
        paragraph.append(introduction)
    return any(_PAST.search(_CODE.sub(" ", part)) for part in paragraph)


def is_forbidden(line: str, reference: Reference) -> bool:
    """Return whether a rule forbids the name, as in "never create `setup.py`"."""
    before, _ = _sentence(line, reference)
    *negated, since = _NEGATION.split(_CODE.sub(" ", before))
    return bool(negated) and len(re.findall(r"\w+", since)) <= _NEGATED_WORDS and not _NEXT_CLAUSE.search(since)


def is_supposed(text: str, line: str, reference: Reference) -> bool:
    """Return whether the name is of something that may exist, or that the reader is to make."""
    before, after = _sentence(line, reference)
    is_output = reference.kind == "path" and bool(_PRODUCES.search(before[-80:]))
    is_tested = re.search(rf"(?i)\bif `?{re.escape(reference.written)}`? (?:exists|does not|doesn.t|is missing)", text)
    return is_output or bool(is_tested or _SUPPOSES.search(f"{before} {after}"))


def is_destination(line: str, reference: Reference) -> bool:
    """Return whether the reader is to put things there. Git keeps no empty folder, so such a one comes and goes."""
    before, _ = _sentence(line, reference)
    return bool(_PUTS.search(before))


def is_example(line: str, reference: Reference) -> bool:
    """Return whether words such as "e.g." come before the name in its line."""
    return bool(_EXAMPLE.search(_CODE.sub(" ", line[: reference.start].replace("e.g.", "example"))))


def _sentence(line: str, reference: Reference) -> tuple[str, str]:
    """Return the parts of the reference's sentence before and after it."""
    before = _CLAUSE_END.split(line[: reference.start])[-1]
    after = _CLAUSE_END.split(line[reference.start + len(reference.written) :])[0]
    return before, after
