"""A memory's place on the ladder: its uses, and what its next move needs, in words."""

import math
from typing import TypedDict

from basecoat.ladder import rules, usage_store
from basecoat.ladder.rules import Evidence, Move, Team
from basecoat.ladder.usage_counts import UsageCounts, entry_name
from basecoat.ladder.usage_record import UsageRecord
from basecoat.library.citations import Checker
from basecoat.model import Memory, counted
from basecoat.repo import Repo

_WARM_USES = 3
_HOT_USES = 10


class TierStatus(TypedDict):
    """A memory's uses and next move. `earned` is the higher tier that `promote` would move it to now."""

    uses: int
    sessions: int
    heat: str
    next: str
    earned: str | None


def describe(memory: Memory, team: Team, move: Move | None, barred: str, moves_here: bool) -> TierStatus:
    """Return a memory's status. `move` is the move that is due, and `barred` why it may not be in a prompt."""
    evidence = team.evidence(memory)
    if move:
        said = f"{'has earned' if move.climbs else 'is due to fall to'} {move.to} ({move.reason})"
    elif barred:
        said = f"{barred}, so it stays out of the prompt"
    elif not moves_here:
        said = "moves in the org repository, by everyone's use"
    elif memory.pinned:
        said = f"pinned at {memory.tier}"
    else:
        said = "; ".join(filter(None, [_way_up(memory, evidence, team), _way_down(memory, evidence, team)]))
    return {
        "uses": evidence.uses,
        "sessions": evidence.sessions,
        "heat": heat(evidence.uses),
        "next": said,
        "earned": move.to if move and move.climbs else None,
    }


def heat(uses: int) -> str:
    """Return cold, warm or hot."""
    if uses >= _HOT_USES:
        return "hot"
    return "warm" if uses >= _WARM_USES else "cold"


def announced(repo: Repo, counts: UsageCounts, memories: list[Memory]) -> dict[str, str]:
    """Return, by id, the tiers that this clone's uses have earned since the last `promote`.

    The team's uses are left out, as they are too slow to read for every lookup.
    """
    uses = {name: counts.use(name) for name in map(entry_name, memories)}
    team = Team([UsageRecord("", counts.sessions, counts.day, uses)], repo.settings)
    found = {}
    for memory in memories:
        earned = team.earned(memory, team.evidence_for(entry_name(memory)))
        if earned == rules.INVARIANT and memory.scope != "personal" and usage_store.has_team(repo):
            earned = rules.SCOPED
        if earned <= rules.rung(memory) or memory.pinned or memory.disputed:
            continue
        had_no_room_at = max(usage_store.settled(repo)[entry_name(memory)], default=rules.COLD)
        if earned > had_no_room_at and not Checker(repo, quick=True).stale(memory):
            found[memory.id] = rules.tiers(memory)[earned]
    return found


def _way_up(memory: Memory, evidence: Evidence, team: Team) -> str:
    """Say what the memory still needs for the next tier."""
    settings = team.settings
    at, tiers = rules.rung(memory), rules.tiers(memory)
    if at + 1 == len(tiers):
        return ""
    if rules.needs_person(memory):
        return f"an agent wrote it, so only `basecoat promote {memory.id} --to L2` puts it in the prompt"
    earned = team.earned(memory, evidence)
    if earned > at:
        return f"waits for room in {tiers[earned]}"
    if at == rules.COLD:
        return f"{_more(settings['promote.l2_uses'] - evidence.uses, 'use')} for {tiers[1]}"
    missing = settings["promote.l1_sessions"] - evidence.sessions
    if missing > 0 and at == rules.HOT:
        return f"use in {_more(missing, 'session')} for L1"
    pool = max(team.recent, settings["promote.l0_min_sessions"])
    needed = math.ceil(pool * settings["promote.l1_share" if at == rules.HOT else "promote.l0_share"])
    if evidence.recent_sessions >= needed and pool > team.recent:
        return f"{_more(pool - team.recent, 'session')} before L0 is judged"
    now = f"now {evidence.recent_sessions} of {team.recent}"
    return f"use in {needed} of {pool} recent sessions for {tiers[at + 1]} ({now})"


def _way_down(memory: Memory, evidence: Evidence, team: Team) -> str:
    """Say when the memory will fall."""
    if rules.rung(memory) == rules.COLD:
        return ""
    if not team.explains(memory, evidence):
        return "this clone's usage does not explain its tier, so it does not fall here"
    left = team.settings["promote.idle_sessions"] - (evidence.idle_for or 0)
    return f"falls to {rules.tiers(memory)[rules.COLD]} after {_more(left, 'idle session')}"


def _more(number: int, noun: str) -> str:
    return counted(max(number, 1), f"more {noun}")
