"""The ladder's rules: a pure function from memories, records and settings to moves.

Applying the moves and asking again gives none. The order of the inputs, and repeats of a record, change nothing.
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from typing import Any, NamedTuple

from basecoat.ladder import usage_record
from basecoat.ladder.usage_record import UsageRecord, Use
from basecoat.library import lines
from basecoat.model import AGENT, Memory, tokens

COLD, HOT, SCOPED, INVARIANT = range(4)
"""Rungs: L4 (or L3s), L2 (or L2s), L1 and L0."""

LARGE_POOL = 100
_FRAME_TOKENS = 80

Settings = Mapping[str, Any]


class Evidence(NamedTuple):
    """The whole team's evidence about one memory."""

    uses: int = 0
    sessions: int = 0
    recent_uses: int = 0
    recent_sessions: int = 0
    idle_for: int | None = None
    """The fewest sessions that an active user has had without it; None if it has no active user."""
    peak: int = 0
    """The sum of each contributor's highest share, in percent."""
    granted: int = COLD
    """The highest rung that anyone gave it by hand, or adopted it at."""
    just_granted: int = COLD
    """The same, within their last `promote.idle_sessions` sessions."""


_UNUSED = Evidence()


class Move(NamedTuple):
    """A memory's change of tier. With `restarts`, its uses count from none again."""

    memory: Memory
    to: str
    reason: str
    restarts: bool = False

    @property
    def moved(self) -> Memory:
        """The memory after the move. A fall to the bottom starts a new epoch, so no old uses bring it back."""
        epoch = self.memory.epoch
        if self.restarts or self.to == tiers(self.memory)[COLD]:
            epoch += 1
        return self.memory._replace(tier=self.to, epoch=epoch)

    @property
    def climbs(self) -> bool:
        return rung(self.moved) > rung(self.memory)


def tiers(memory: Memory) -> tuple[str, ...]:
    """Return the tiers that a memory can be in, by rung."""
    return ("L3s", "L2s") if memory.scope == "org" else ("L4", "L2", "L1", "L0")


def rung(memory: Memory) -> int:
    """Return how high a memory's tier is, from COLD (0) to INVARIANT."""
    return tiers(memory).index(memory.tier)


def active(
    records: Iterable[UsageRecord], settings: Settings, within: str = "promote.silent_days"
) -> list[UsageRecord]:
    """Return each contributor's newest record, unless it is older than the team's newest by the setting `within`."""
    records = [found for found in usage_record.newest(records) if found.day]
    latest = max((found.day for found in records), default=0)
    return [found for found in records if latest - found.day < settings[within]]


class Team:
    """Everyone's usage, pooled."""

    def __init__(self, records: Iterable[UsageRecord], settings: Settings) -> None:
        self.settings = settings
        self._window = settings["promote.recent_sessions"]
        self._patience = settings["promote.idle_sessions"]
        kept = active(records, settings, "promote.prune_days")
        self._sessions = {one.contributor: one.sessions for one in kept}
        self._active = {one.contributor for one in active(kept, settings)}
        # The size of the pool of recent sessions.
        self.recent: int = sum(min(self._sessions[name], self._window) for name in self._active)
        self._uses: dict[str, list[tuple[str, Use]]] = {}
        for one in kept:
            for key, use in one.memories.items():
                self._uses.setdefault(key, []).append((one.contributor, use))

    def in_use(self) -> set[str]:
        """Return the stems of the memories that are not idle. No other memory can climb."""
        return {
            usage_record.stem(key)
            for key, uses in self._uses.items()
            if any(name in self._active and self._sessions[name] - use.last < self._patience for name, use in uses)
        }

    def evidence(self, memory: Memory) -> Evidence:
        keys = usage_record.keys(memory) if self._uses else []
        return _UNUSED if self._uses.keys().isdisjoint(keys) else self.evidence_for(*keys)

    def evidence_for(self, *keys: str) -> Evidence:
        """Return everyone's uses under these keys, added up. The silent count only in the all-time figures."""
        uses = sessions = recent_uses = recent_sessions = peak = granted = just_granted = 0
        idle_for = []
        for name, use in self._by_contributor(keys).items():
            uses += use.uses
            sessions += use.sessions
            peak += use.peak
            granted = max(granted, use.granted)
            if name not in self._active:
                continue
            now = self._sessions[name]
            recent = [number for number in use.recent if number > now - self._window]
            recent_uses += len(recent)
            recent_sessions += len(set(recent))
            idle_for.append(now - use.last)
            if now - use.granted_at < self._patience:
                just_granted = max(just_granted, use.granted)
        return Evidence(
            uses=uses,
            sessions=sessions,
            recent_uses=recent_uses,
            recent_sessions=recent_sessions,
            idle_for=min(idle_for, default=None),
            peak=peak,
            granted=granted,
            just_granted=just_granted,
        )

    def _by_contributor(self, keys: Iterable[str]) -> dict[str, Use]:
        parts: dict[str, list[Use]] = {}
        for key in keys:
            for name, use in self._uses.get(key, ()):
                parts.setdefault(name, []).append(use)
        return {name: usage_record.combine(uses, self._sessions[name]) for name, uses in parts.items()}

    def is_idle(self, evidence: Evidence) -> bool:
        return evidence.idle_for is None or evidence.idle_for >= self._patience

    def share(self, evidence: Evidence) -> float:
        return evidence.recent_sessions / max(self.recent, 1)

    def can_judge_share(self) -> bool:
        return bool(self.recent >= self.settings["promote.l0_min_sessions"])

    def earned(self, memory: Memory, evidence: Evidence) -> int:
        """Return the highest rung that the evidence earns now."""
        settings, share = self.settings, self.share(evidence)
        if self.is_idle(evidence) or not evidence.uses or needs_person(memory):
            return COLD
        is_common = self.recent <= LARGE_POOL or share >= settings["promote.l1_share"]
        if evidence.sessions >= settings["promote.l1_sessions"] and is_common:
            reached = INVARIANT if self.can_judge_share() and share >= settings["promote.l0_share"] else SCOPED
            return min(reached, len(tiers(memory)) - 1)
        return HOT if evidence.uses >= settings["promote.l2_uses"] else COLD

    def explains(self, memory: Memory, evidence: Evidence) -> bool:
        """Return whether this usage could have put the memory at its tier."""
        settings, reached = self.settings, COLD
        if evidence.uses and evidence.sessions >= settings["promote.l1_sessions"]:
            # Had the pooled share ever been high enough, the contributors' own best shares would add up to as much.
            reached = INVARIANT if evidence.peak / 100 >= settings["promote.l0_share"] else SCOPED
        elif evidence.uses and evidence.uses >= settings["promote.l2_uses"]:
            reached = HOT
        return max(reached, evidence.granted, self.earned(memory, evidence)) >= rung(memory)


def needs_person(memory: Memory) -> bool:
    """Return whether only a move by hand can lift a memory. That is so for an agent's text that no diff would show."""
    return memory.scope == "personal" and memory.source == AGENT and rung(memory) == COLD


def charges(memory: Memory, at: int) -> dict[tuple[str, str], int]:
    """Return the tokens that a memory would take at a rung, by budget setting and L1 scope."""
    cost = tokens(lines.row(memory) if at == HOT else lines.bullet(memory)) + 1
    if at == SCOPED:
        return {("budget.l1", ""): cost, ("budget.l1_scope", lines.scope(memory)): cost}
    return {(f"budget.{tiers(memory)[at].lower()}", ""): cost}


def room(settings: Settings, budget: str) -> int:
    """Return the tokens of a budget that are left after headings and markers."""
    return int(settings[budget] - min(_FRAME_TOKENS, settings[budget] // 5))


def overflow(memories: Iterable[Memory], settings: Settings) -> list[tuple[str, Memory]]:
    """Return each budget that these memories exceed, with the first memory that does not fit."""
    spent: Counter[tuple[str, str]] = Counter()
    over: dict[tuple[str, str], Memory] = {}
    for memory in memories:
        if rung(memory) == COLD or memory.pinned:
            continue
        for pot, cost in charges(memory, rung(memory)).items():
            spent[pot] += cost
            if spent[pot] > room(settings, pot[0]):
                over.setdefault(pot, memory)
    return [(pot[0], memory) for pot, memory in sorted(over.items())]


class _Claim(NamedTuple):
    """A memory that wants a place at a rung."""

    memory: Memory
    evidence: Evidence
    wanted: int
    held: bool
    """No usage explains its tier, so it must not be moved down."""


def plan(memories: Iterable[Memory], team: Team, barred: Container[str] = (), *, climb: bool = True) -> list[Move]:
    """Return the moves due in one scope. Those in `barred` are out of the prompt: they take no room, and only fall."""
    moves, claims = [], []
    for memory in sorted(memories):
        if memory.pinned:
            continue
        evidence = team.evidence(memory)
        held = not team.explains(memory, evidence)
        if rung(memory) and not held and team.is_idle(evidence):
            moves.append(Move(memory, tiers(memory)[COLD], _idleness(evidence)))
        elif memory.id not in barred:
            wanted = _wanted(memory, evidence, held, team)
            if not climb:
                wanted = min(wanted, rung(memory))
            claims.append(_Claim(memory, evidence, wanted, held))
    seats: dict[str, int] = {}
    for at in (INVARIANT, SCOPED, HOT):
        rivals = [claim for claim in claims if claim.wanted >= at and claim.memory.id not in seats]
        seats |= dict.fromkeys(_seated(rivals, at, team.settings), at)
    for claim in claims:
        seat = seats.get(claim.memory.id, COLD)
        if seat != rung(claim.memory):
            moves.append(Move(claim.memory, tiers(claim.memory)[seat], _reason(claim, seat, team)))
    return sorted(moves)


def _wanted(memory: Memory, evidence: Evidence, held: bool, team: Team) -> int:
    """Return the rung that a memory would have if there were room."""
    at = rung(memory)
    is_rare = team.can_judge_share() and team.share(evidence) < team.settings["promote.l0_keep_share"]
    if at == INVARIANT and is_rare and not held and evidence.just_granted < INVARIANT:
        at = SCOPED
    return max(at, team.earned(memory, evidence))


def _seated(claims: list[_Claim], at: int, settings: Settings) -> list[str]:
    """Return the ids that fit in a rung's budget: first `held` ones, then recent moves by hand, then the most used."""

    def priority(claim: _Claim) -> tuple[object, ...]:
        resident = rung(claim.memory) >= at
        use = claim.evidence.recent_uses
        chosen = resident and claim.evidence.just_granted >= at
        # A newcomer needs twice a resident's use, and then wins the tie.
        weight = 2 * use if resident else use
        wins_tie = not resident if use else resident
        return claim.held, chosen, weight, wins_tie, claim.evidence.uses

    spent: Counter[tuple[str, str]] = Counter()
    seated = []
    for claim in sorted(claims, key=priority, reverse=True):
        costs = charges(claim.memory, at)
        if claim.held or all(spent[pot] + cost <= room(settings, pot[0]) for pot, cost in costs.items()):
            spent.update(costs)
            seated.append(claim.memory.id)
    return seated


def _idleness(evidence: Evidence) -> str:
    return "everyone who used it is silent" if evidence.idle_for is None else f"idle for {evidence.idle_for} sessions"


def _reason(claim: _Claim, seat: int, team: Team) -> str:
    memory, evidence, wanted, _ = claim
    share = f"used in {evidence.recent_sessions} of {team.recent} recent sessions"
    if seat < rung(memory):
        crowded = f"no room left in {tiers(memory)[seat + 1]}; recent uses: {evidence.recent_uses}"
        return share if seat == wanted else crowded
    earned = {HOT: f"{evidence.uses} uses", SCOPED: f"used in {evidence.sessions} sessions", INVARIANT: share}[seat]
    return earned if seat == wanted else f"{earned}; waits for room in {tiers(memory)[wanted]}"
