"""The plainest rules and decisions in what someone typed, such as "no, use pnpm". The rest is for `learn`."""

import re
from typing import NamedTuple

from basecoat.lessons import typed

MAX_MESSAGE = 400
"""In a longer message, a sentence is usually a detail of the task."""
MAX_LENGTH = 200

_LEAD = re.compile(r"(?i)(?:(?:and|also|oh|ok(?:ay)?|please|btw|remember)\b[\s,:;]*)+")
_REBUKE = re.compile(r"(?i)(?:no|nope|wrong)(?:[,.:;!]+\s*| [-–—] )")
_CHOICE = re.compile(r"(?i)(?:we |don'?t )?use (?!an? |the |my |your )")
_RULE = re.compile(
    r"(?i)(?:we |you (?:should|must) )?(?:always|never|don'?t ever) "
    r"(?!mind|the |an? |\w+(?<!e)ed\b|\w+[^su\W]s\b)\w+ \S"
    r"|(?:from now on|going forward),? \w+ \w"
    r"|we use .+(?:, not | instead of )|I prefer \S+(?: \S+)? (?:over|to) "
)
_DECISION = re.compile(r"(?i)we(?:'ve| have)? (?:chose|decided|settled on|went with) .+ because ")
_OCCASION = re.compile(r"(?i)\b(?:this(?! repo| project)|that|these|those|them|for now|today|again|yet|maybe)\b|\?")


class Statement(NamedTuple):
    kind: str
    """`correction`, `rule` or `decision`."""
    text: str


def find(message: str) -> list[Statement]:
    """Return the sentences of a short message that plainly state a rule or a decision, and stand alone."""
    if len(message) > MAX_MESSAGE:
        return []
    found = []
    for sentence in typed.sentences(message):
        rebuke = _REBUKE.match(sentence)
        text = sentence[rebuke.end() :] if rebuke else sentence
        if lead := _LEAD.match(text):
            text = text[lead.end() :]
        if kind := _kind(typed.masked(text), is_rebuke=bool(rebuke)):
            found.append(Statement(kind, _tidy(text)))
    return found


def _kind(sentence: str, *, is_rebuke: bool) -> str:
    if len(sentence) > MAX_LENGTH or sentence.endswith(":") or _OCCASION.search(sentence):
        return ""
    if _DECISION.match(sentence):
        return "decision"
    if is_rebuke and (_CHOICE.match(sentence) or _RULE.match(sentence)):
        return "correction"
    return "rule" if _RULE.match(sentence) else ""


def _tidy(text: str) -> str:
    """Return the words as they were said, as a sentence."""
    text = " ".join(text.split())
    text = text[0].upper() + text[1:]
    return text if text[-1] in ".!" else f"{text}."
