"""Each memory as the report shows it: its text, cues and guards, its use, and what to do about it."""

from collections import defaultdict
from typing import TypedDict

from basecoat.authoring.views import CueCount
from basecoat.delivery import due, guard_table
from basecoat.errors import BasecoatError
from basecoat.ladder import outcomes, rules, usage_record, usage_store
from basecoat.ladder.mover import Mover
from basecoat.ladder.outcomes import Outcome
from basecoat.ladder.tier_status import TierStatus
from basecoat.library import citations, citing
from basecoat.model import LOADED, TIERS, Item, Memory
from basecoat.report import commands, history
from basecoat.report.commands import command
from basecoat.report.requests import DAYS

_CLOSE_TO_FALLING = 3
_MAX_RECENT = 100


class Stops(TypedDict):
    """The calls that guards stopped in the whole team. After an `obeyed` one, the agent did not make the call again."""

    fired: int
    obeyed: int
    repeated: int


class Row(TierStatus):
    """One memory. `action` says what its `command` does.

    `recent` counts the uses in the latest sessions, oldest first, of those who have worked in the last 30 days.
    """

    id: str
    scope: str
    tier: str
    category: str
    text: str
    cues: list[CueCount]
    guards: list[str]
    stops: Stops
    overridden: bool
    falling: bool
    due: bool
    pinned: bool
    stale: list[str]
    disputed: str
    recent: list[int]
    history: list[history.Step]
    action: str
    command: str


def rows(mover: Mover, *, personal: bool) -> list[Row]:
    """Return the memories that are served, hottest first."""
    catalog = mover.tiered.catalog
    hidden = catalog.hidden()
    scopes = ["project", "org", "personal"] if personal else ["project", "org"]
    items = [item for item in catalog.memory_items() if item.scope in scopes and item.id not in hidden]
    describer = _Describer(mover, [item.memory for item in items if item.memory])
    found = [describer.row(item, item.memory) for item in items if item.memory]
    return sorted(found, key=lambda row: (min(TIERS.index(row["tier"]), len(LOADED)), -row["uses"], row["id"]))


def last_use(mover: Mover) -> int:
    """Return the latest day on which anyone is known to have worked with the memory, or 0."""
    return min(max(record.day for record in _records(mover)), usage_record.today())


def _records(mover: Mover) -> list[usage_record.UsageRecord]:
    """Return everyone's usage, with the dates that they gave it."""
    return list(usage_record.newest([mover.teams.own, *usage_store.team_records(mover.repo)]))


class _Describer:
    """Reads what is known of many memories at once, and makes a row of each."""

    def __init__(self, mover: Mover, memories: list[Memory]) -> None:
        self.mover, self.repo = mover, mover.repo
        self.checker = citations.Checker(self.repo)
        self.standings = mover.standings(memories)
        self.history = history.moves(self.repo, memories)
        self.recent = _recent_uses(mover)
        self.outcomes = outcomes.of(self.repo, guard_table.in_force(mover.tiered.catalog))
        self.movable = {memory.scope for memory in memories} & {self.repo.shared_scope, "personal"}
        self.due = {move.memory.id: move for scope in self.movable for move in mover.plan(scope)}

    def row(self, item: Item, memory: Memory) -> Row:
        outcome = self.outcomes.get(memory.id, Outcome())
        lost = self.checker.lost(memory)
        action, line = self._advice(memory, is_stale=bool(lost), outcome=outcome)
        return Row(
            id=memory.id,
            scope=memory.scope,
            tier=memory.tier,
            category=memory.category,
            text=memory.text,
            cues=[
                CueCount(cue=cue.key, value=cue.value, fired=self.mover.teams.counts.fired(memory.id, *cue))
                for cue in due.possible(memory, item.files)
            ],
            guards=list(map(str, memory.guards)),
            stops=Stops(fired=outcome.fired, obeyed=outcome.obeyed, repeated=outcome.repeated),
            overridden=outcome.is_overridden,
            **self.standings[memory.id],
            falling=self._is_falling(memory),
            due=memory.id in self.due,
            pinned=memory.pinned,
            stale=list(map(citations.place_of, lost)),
            disputed=memory.disputed,
            recent=self._recent(memory),
            history=self.history.get(memory.id, []),
            action=action,
            command=line,
        )

    def _advice(self, memory: Memory, *, is_stale: bool, outcome: Outcome) -> tuple[str, str]:
        """Return the likeliest thing to do about a memory, and its command."""
        if memory.scope not in self.movable:
            if memory.disputed or outcome.is_overridden:
                return "Hide it here; it is changed in the org repository", command("feedback", memory.id, "--wrong")
            return "See all about it; it is changed in the org repository", command("show", memory.id)
        if is_stale:
            return self._for_stale(memory)
        if memory.disputed:
            return "If it was right after all, serve it again", command("edit", memory.id, "--undispute")
        if outcome.is_overridden:
            return "Drop the guards that agents override", command("edit", memory.id, "--no-guards")
        if memory.id in self.due:
            return "Make the moves that are due", command("promote")
        if self._is_falling(memory):
            return "Keep it at its tier", command("pin", memory.id)
        return "See all about it", command("show", memory.id, "--history")

    def _for_stale(self, memory: Memory) -> tuple[str, str]:
        try:
            citing.renewed(self.repo, memory)
        except BasecoatError:
            located = filter(None, map(self.checker.locate, memory.citations))
            left = list(map(citations.place_of, located))
            return "If it still holds, drop the citations of what is gone", commands.cite_only(memory.id, left)
        return "If it still holds, confirm that", command("edit", memory.id, "--revalidate")

    def _is_falling(self, memory: Memory) -> bool:
        """Return whether a memory is due to fall, or will be after a few more idle sessions."""
        if memory.id in self.due:
            return rules.rung(self.due[memory.id].moved) < rules.rung(memory)
        if memory.pinned or not rules.rung(memory) or memory.scope not in self.movable:
            return False
        team = self.mover.teams.of(memory.scope)
        evidence = team.evidence(memory)
        nearly_idle = max(1, self.repo.settings["promote.idle_sessions"] - _CLOSE_TO_FALLING)
        return team.explains(memory, evidence) and bool((evidence.idle_for or 0) >= nearly_idle)

    def _recent(self, memory: Memory) -> list[int]:
        """Return a memory's uses in each recent session, with those of the memories merged into it."""
        if not self.standings[memory.id]["uses"]:
            return []
        counted = [self.recent[key] for key in usage_record.keys(memory) if key in self.recent]
        return [sum(counts) for counts in zip(*counted, strict=True)]


def _recent_uses(mover: Mover) -> dict[str, list[int]]:
    """Return, by usage key, the uses in each of the latest sessions of those who have worked lately."""
    window = min(mover.repo.settings["promote.recent_sessions"], _MAX_RECENT)
    counts: dict[str, list[int]] = defaultdict(lambda: [0] * window)
    for contributor in _records(mover):
        if usage_record.today() - contributor.day >= DAYS:
            continue
        for key, use in contributor.memories.items():
            for number in use.recent:
                ago = contributor.sessions - number
                if 0 <= ago < window:
                    counts[key][-1 - ago] += 1
    return counts
