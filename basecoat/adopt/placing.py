"""Deciding where each passage goes. A rule leaves its file only if a cue will bring it back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from basecoat.adopt import markup
from basecoat.adopt.cutting import Passage
from basecoat.delivery import infer
from basecoat.delivery.cues import LATER, Cues
from basecoat.delivery.evidence import Evidence
from basecoat.delivery.topics import LONG, PARAGRAPH, Reading, read

STAY, MEMORY, REFERENCE = "stay", "memory", "reference"

IN_SCOPE = "applies where its file does"

_OTHER_INSTRUCTIONS = re.compile(r"\w/(?:AGENTS|CLAUDE|GEMINI|SKILL)\.md\b")
_PARTICULAR = {"code", "tests", "commit", "pr", "docs", "deps"}


class Placement(NamedTuple):
    """`to` is STAY, MEMORY or REFERENCE, which is a memory with a line left behind."""

    to: str
    why: str
    cues: Cues = Cues()


def place(passage: Passage, evidence: Evidence, *, scope: Sequence[str] = (), section_tokens: int = 0) -> Placement:
    """Return where a passage goes, by itself and its headings. In a file with a `scope`, no cue reaches past that."""
    if passage.fixed:
        return Placement(STAY, passage.fixed)
    titles = (*passage.titles, *filter(None, [markup.opening_tag(passage.text)]))
    reading = read(passage.text, evidence, titles)
    if why := _why_conduct(reading) or ("" if scope else _why_general(reading)):
        return Placement(STAY, why)
    if reading.is_rule and "](#" in reading.named.prose:
        return Placement(STAY, "relies on a link to another section")
    inferred = infer.cues_of(reading, evidence, section_tokens=section_tokens)
    if scope:
        return Placement(MEMORY, IN_SCOPE, Cues(apply_to=tuple(scope), when=_later(reading, inferred.cues.when)))
    if inferred.is_reference and any(inferred.cues):
        return Placement(REFERENCE, inferred.reason, inferred.cues)
    if any(inferred.cues):
        return Placement(MEMORY, inferred.reason, inferred.cues)
    return Placement(STAY, "no cue would bring it back")


def _later(reading: Reading, when: tuple[str, ...]) -> tuple[str, ...]:
    """Return the moments for which a scoped passage can wait: its heading names them, and any work reaches one."""
    is_named = reading.topics & {"tests", "commit", "pr"} or ("verify" in reading.topics and reading.is_about_checks)
    later = set(LATER)
    return when if is_named and later & set(when) and set(when) <= later | {"tests"} else ()


def _why_conduct(reading: Reading) -> str:
    """Return why a passage is about how the agent behaves, if it is."""
    if reading.topics & {"conduct", "ban"}:
        return f"conduct, under “{reading.title}”"
    return "conduct, approval or safety" if "conduct" in reading.says else ""


def _why_general(reading: Reading) -> str:
    """Return why a passage bears on all work, if it does."""
    is_short = reading.tokens <= PARAGRAPH
    if not reading.headings and not reading.is_rule:
        return "the introduction"
    if "everywhere" in reading.says and (is_short or "recipe" not in reading.topics):
        return "bears on every task"
    if reading.tokens <= LONG and not reading.is_recipe and _OTHER_INSTRUCTIONS.search(reading.named.prose):
        return "says which other instructions to read"
    is_plain = not reading.is_concrete and not reading.says & _PARTICULAR
    is_principle = "code" in reading.topics or ("overview" in reading.topics and reading.is_rule)
    if is_plain and is_short and is_principle:
        return "a general principle"
    return ""
