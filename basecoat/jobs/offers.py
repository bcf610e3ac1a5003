"""The lessons and the overridden guards that wait for a person, which both `status` and `review` need."""

from functools import cache
from typing import NamedTuple

from basecoat import state
from basecoat.authoring.meaning import gist
from basecoat.delivery import guard_table
from basecoat.jobs import recording
from basecoat.jobs.checkout import Checkout
from basecoat.ladder import outcomes
from basecoat.lessons import extraction, proposals
from basecoat.lessons.extraction import Lesson
from basecoat.lessons.tally import Tally
from basecoat.model import Guard, Memory
from basecoat.search.index import guarded, where
from basecoat.search.keywords import Keywords

GUARD_PREFIX = "guard/"
ADD, DROP = "add", "drop"


class Proposal(NamedTuple):
    """Guards to `ADD` to a memory or `DROP` from it."""

    action: str
    memory: Memory
    guards: tuple[Guard, ...]
    reason: str = ""

    @property
    def id(self) -> str:
        return GUARD_PREFIX + state.key(repr((self.action, self.memory.id, *map(str, self.guards))))[:10]


def overridden(ws: Checkout) -> list[Proposal]:
    """Return the reminders after which agents usually repeat the call. The org's are judged in its own repository."""
    memories = [memory for memory in guard_table.in_force(ws.catalog()) if is_own(ws, memory)]
    if not memories:
        return []
    counts, found = outcomes.of(ws.repo, memories), []
    for memory in memories:
        outcome = counts[memory.id]
        if outcome.is_overridden:
            reminders = tuple(guard for guard in memory.guards if not guard.block)
            reason = f"agents repeated {outcome.repeated} of the {outcome.fired} calls that were stopped"
            found.append(Proposal(DROP, memory, reminders, reason))
    judged = state.VERDICTS.read(ws.repo) if found else {}
    return [proposal for proposal in found if proposal.id not in judged]


def is_own(ws: Checkout, memory: Memory) -> bool:
    """Return whether a memory can be changed from this repository."""
    return memory.scope != "org" or ws.repo.is_org


def waiting_lessons(ws: Checkout) -> list[Lesson]:
    """Return the lessons without a verdict. A proposal takes the place of what the rules found in the same turn."""
    found = recording.read_sessions(ws, extraction.waiting) if recording.has_sessions(ws) else []
    proposed, judged_turns = _proposed(ws)
    return proposed + [lesson for lesson in found if (lesson.best.session, lesson.best.event) not in judged_turns]


def count_lessons(ws: Checkout, tally: Tally) -> int:
    """Return how many of the waiting lessons no memory says already."""
    proposed, judged_turns = _proposed(ws)
    texts = [lesson.best.text for lesson in proposed]
    texts += [text for session, event, text in tally.lessons if (session, event) not in judged_turns]
    known = already_said(ws, texts)
    return sum(text not in known for text in texts)


def _proposed(ws: Checkout) -> tuple[list[Lesson], set[tuple[str, str]]]:
    """Return the proposed lessons without a verdict, and the session and event of every proposal."""
    stored, verdicts = proposals.stored(ws.repo), state.VERDICTS.read(ws.repo)
    lessons = [lesson for lesson in proposals.lessons(stored) if lesson.id not in verdicts]
    return lessons, {(proposal.session, proposal.event) for proposal in stored}


def already_said(ws: Checkout, texts: list[str]) -> set[str]:
    """Return those of these texts that a memory says already."""
    if not texts:
        return set()
    catalog = ws.catalog()
    hidden, said = catalog.hidden(), cache(gist)

    @guarded()
    def is_known(text: str) -> bool:
        nearest = Keywords(catalog.index, text).find(20, where(kind="memory"))
        memories = filter(None, (catalog.index.item(address).memory for _, address in nearest))
        return any(said(one.pattern) == said(text) for one in memories if one.id not in hidden and not one.disputed)

    return catalog.recovering(lambda: set(filter(is_known, texts)))
