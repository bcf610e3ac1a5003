"""Whose usage counts for the memories of each scope."""

from collections.abc import Sequence
from functools import cached_property

from basecoat.ladder import usage_store
from basecoat.ladder.rules import Team
from basecoat.ladder.usage_counts import UsageCounts
from basecoat.model import Memory
from basecoat.repo import Repo


class Teams:
    """This clone's usage, alone and together with the other contributors'."""

    def __init__(self, repo: Repo, counts: UsageCounts) -> None:
        self.repo, self.counts = repo, counts
        self.own = counts.record("")

    def of(self, scope: str) -> Team:
        """Return the usage records that count for a scope.

        Only ours knows of personal memories, or, in a project, the org's.
        """
        return self._everyone if scope == self.repo.shared_scope else self.alone

    def uses(self, memories: Sequence[Memory]) -> dict[str, int]:
        """Return each memory's uses, by id."""
        teams = {scope: self.of(scope) for scope in {memory.scope for memory in memories}}
        return {memory.id: teams[memory.scope].evidence(memory).uses for memory in memories}

    @cached_property
    def alone(self) -> Team:
        return Team([self.own], self.repo.settings)

    @cached_property
    def _everyone(self) -> Team:
        records = usage_store.all_records(self.repo, self.own)
        return Team(records, self.repo.settings) if len(records) > 1 else self.alone
