"""What came of guards: how often each memory's stopped a call, and how often the agent then repeated that call."""

from collections.abc import Sequence
from typing import NamedTuple

from basecoat.ladder import usage_log, usage_record, usage_store
from basecoat.model import Memory
from basecoat.repo import Repo

MIN_REPEATS = 3


class Outcome(NamedTuple):
    """How many calls a memory's guards stopped, and how many of those the agent then made again."""

    fired: int = 0
    repeated: int = 0

    @property
    def obeyed(self) -> int:
        return self.fired - self.repeated

    @property
    def is_overridden(self) -> bool:
        """Whether agents usually go on regardless, which suggests that the guard is too wide."""
        return self.repeated >= MIN_REPEATS and self.repeated > self.obeyed


def of(repo: Repo, memories: Sequence[Memory]) -> dict[str, Outcome]:
    """Return, by id, the outcomes of these memories' present guards in this clone and the rest of the team."""
    records = [usage_store.CountsReader(repo).refresh().record(""), *usage_store.team_records(repo)]
    found = {}
    for memory in memories:
        key = usage_record.key(memory.id, usage_log.guards_edition(memory))
        counts = [record.stops.get(key, (0, 0)) for record in records]
        found[memory.id] = Outcome(sum(fired for fired, _ in counts), sum(repeated for _, repeated in counts))
    return found
