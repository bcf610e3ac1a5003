"""Which memories an action goes against, and how that is put to an agent."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from basecoat.delivery import firing, wording
from basecoat.delivery.fence import defuse
from basecoat.delivery.firing import Action, Firing
from basecoat.model import Memory, byte_size, one_line

MAX_FINDINGS = 3
"""How many of the places that break one rule a denial names."""

_STOPPED = "basecoat stopped this call before it ran, as it goes against the project's rules."
_REMINDER = "Follow the rule. If it does not apply here, repeat the call unchanged and it will go through."
_BLOCK = "This is always refused, so do it another way, or ask the user."


class Breach(NamedTuple):
    """A memory, and each place where an action fires its guards."""

    memory: Memory
    firings: list[Firing]

    @property
    def blocks(self) -> bool:
        return any(found.guard.block for found in self.firings)


def breaches(memories: Iterable[Memory], action: Action, *, deadline: float = float("inf")) -> list[Breach]:
    """Return the memories whose guards an action fires, those that block first."""
    found = []
    for memory in memories:
        firings = firing.fired(memory.guards, action, apply_to=memory.apply_to, deadline=deadline)
        if firings:
            found.append(Breach(memory, firings))
    return sorted(found, key=lambda breach: not breach.blocks)


def reason(found: Sequence[Breach], cap: int) -> str:
    """Return what an agent is told of a denied call, in at most `cap` bytes. A rule too long for that is summed up."""
    ending = _BLOCK if found[0].blocks else _REMINDER
    room = cap - len(_STOPPED) - len(ending)
    parts = []
    for breach in found:
        memory = breach.memory
        findings = " ".join(one_line(one.explain(), 400) for one in breach.firings[:MAX_FINDINGS])
        whole = f"\n\n{findings}\nThe rule ({memory.id}):\n{wording.without_padding(memory.text.strip())}"
        brief = f"\n\n{findings}\nThe rule begins: {memory.pattern} (`basecoat show {memory.id}` has the rest)"
        part = next((text for text in (whole, brief) if byte_size(text) + 2 <= room), "")
        parts.append(part)
        room -= byte_size(part)
    return f"{_STOPPED}{defuse(''.join(parts))}\n\n{ending}"
