"""How the rules that an action goes against are put to an agent."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from basecoat.delivery import copies, wording
from basecoat.delivery.fence import defuse
from basecoat.delivery.firing import Breach
from basecoat.model import byte_size, one_line
from basecoat.shell.parse import commands
from basecoat.shell.purposes import kinds_of

MAX_FINDINGS = 3
"""How many of the places that break one rule a denial names."""
SHORT_RULE = 250
"""A denial repeats a memory of up to this many characters whole."""

_STOPPED = "basecoat stopped this call before it ran, as it goes against the project's rules."
_REMINDER = "Follow the rule. If it does not apply here, repeat the call unchanged and it will go through."
_BLOCK = "This is always refused, so do it another way, or ask the user."
_FORMAT_WORDS = {"commit-format": "commit", "title-format": "title"}
_JOB_WORDS = {"test": ("test",), "lint": ("lint", "format", "type")}


class Denial(NamedTuple):
    """The reason for a denial, and the ids of the memories that it gives whole for the first time."""

    text: str
    quoted: list[str]


def denial(found: Sequence[Breach], cap: int, given: Collection[str]) -> Denial:
    """Return what an agent is told of a denied call, in at most `cap` bytes. A rule too long for that is summed up.

    Of a long memory whose id is in `given`, and so in the context, only the passages about its guards are repeated.
    """
    ending = _BLOCK if found[0].blocks else _REMINDER
    room = cap - len(_STOPPED) - len(ending)
    parts, quoted = [], []
    told: set[tuple[str, str]] = set()
    for breach in found:
        memory = breach.memory
        findings = " ".join(one_line(one.explain(), 400) for one in breach.firings[:MAX_FINDINGS])
        # A team that keeps a copy of its rules for each host has each memory twice.
        if (findings, memory.text) in told:
            continue
        told.add((findings, memory.text))
        title, rule = "The rule", wording.without_padding(memory.text.strip())
        if memory.id in given and len(rule) > SHORT_RULE:
            title, rule = "From the rule", copies.excerpt(rule, _topic(breach))
        full = f"\n\n{findings}\n{title} ({memory.id}):\n{rule}"
        brief = f"\n\n{findings}\nThe rule begins: {memory.pattern} (`basecoat show {memory.id}` has the rest)"
        part = next((text for text in (full, brief) if byte_size(text) + 2 <= room), "")
        if part == full and memory.id not in given:
            quoted.append(memory.id)
        parts.append(part)
        room -= byte_size(part)
    return Denial(f"{_STOPPED}{defuse(''.join(parts))}\n\n{ending}", quoted)


def _topic(breach: Breach) -> set[str]:
    """Return the words by which a memory is likely to state the guards that have fired."""
    words = set()
    for found in breach.firings:
        guard = found.guard
        if guard.kind in _FORMAT_WORDS:
            words.add(_FORMAT_WORDS[guard.kind])
        else:
            without_escapes = re.sub(r"\\.", " ", guard.pattern)
            words.update(re.findall(r"\w{2,}", without_escapes.lower()))
    if any(word in breach.memory.text.lower() for word in words):
        return words

    # A guard against `jest` may come from a rule that only shows another way to test.
    kinds = {kind for found in breach.firings for one in commands(found.guard.pattern) for kind in kinds_of(one)}
    return {word for kind in kinds for word in _JOB_WORDS.get(kind, ())}
