"""Running the rules on real files: gathering usage and memories, and writing each move into the memory's header."""

from typing import TypedDict

from basecoat.errors import BasecoatError, UsageError
from basecoat.ladder import compiler, orphans, rules, tier_status, usage_log, usage_record, usage_store
from basecoat.ladder.compiler import Compiled
from basecoat.ladder.packed_rows import PackedRows
from basecoat.ladder.rules import Move, Team
from basecoat.ladder.teams import Teams
from basecoat.ladder.tiered import TieredMemories
from basecoat.ladder.usage_counts import UsageCounts, entry_name
from basecoat.library import store
from basecoat.model import Memory
from basecoat.templating import render

MoveRecord = TypedDict("MoveRecord", {"id": str, "from": str, "to": str, "reason": str, "path": str})


class Promoted(Compiled):
    moves: list[MoveRecord]


def record(move: Move) -> MoveRecord:
    memory = move.memory
    return {"id": memory.id, "from": memory.tier, "to": move.to, "reason": move.reason, "path": memory.path}


def summary(result: Promoted) -> str:
    """Return the body of a pull request, without the moves of personal memories."""
    moves = [move for move in result["moves"] if not move["id"].startswith("me/")]
    return render("ladder/summary.md.j2", moves=moves, changed=result["changed"], left_out=result["left_out"])


class Mover:
    """Plans and makes the moves between tiers, by this clone's counts and the team's records."""

    def __init__(self, tiered: TieredMemories, counts: UsageCounts) -> None:
        self.tiered, self.repo = tiered, tiered.repo
        self.teams = Teams(self.repo, counts)
        self._contenders: dict[str, list[Memory]] = {}

    def plan(self, scope: str) -> list[Move]:
        """Return the moves that are due in a scope."""
        contenders = self._contenders[scope] = self.tiered.contenders(scope, self.teams.of(scope))
        # Compiling never looks at the date, so it takes a move to get an expired memory out of the generated files.
        expired = set(self.tiered.catalog.expired())
        falling = [memory for memory in contenders if memory in expired and rules.rung(memory)]
        moves = [Move(memory, rules.tiers(memory)[rules.COLD], f"expired after {memory.until}") for memory in falling]
        memories = [memory for memory in contenders if memory not in expired]
        barred = {memory.id for memory in memories if self.tiered.barred(memory)}
        return sorted(moves + rules.plan(memories, self.teams.of(scope), barred))

    def promote(self, *, shared: bool, personal: bool, dry_run: bool) -> Promoted:
        """Make the moves that are due among the repository's memories, our personal ones, or both."""
        scopes = [scope for scope, wanted in ((self.repo.shared_scope, shared), ("personal", personal)) if wanted]
        if not dry_run and sum(orphans.follow_renames(self.tiered, scope) for scope in scopes):
            self.teams = Teams(self.repo, usage_store.CountsReader(self.repo).refresh())
        moves = [move for scope in scopes for move in self.plan(scope)]
        if not dry_run:
            self._settle(moves)
        return self._finish(moves, dry_run, compiling=shared)

    def make(self, moves: list[Move]) -> None:
        """Make these planned moves, without compiling."""
        self._settle(moves)
        self._apply(moves)

    def move(self, id: str, to: str | None, *, dry_run: bool) -> Promoted:
        """Move one memory by hand; with no tier, to the bottom."""
        memory = self.tiered.catalog.memory(id)
        moves = self._by_hand(memory, to)
        placed = next((move.moved for move in moves if move.memory == memory), memory)
        if rules.rung(placed) and not dry_run:
            usage_log.note(self.repo, "grant", name=entry_name(placed), tier=usage_record.GRANTS[rules.rung(placed)])
        return self._finish(moves, dry_run, compiling=memory.scope != "personal")

    def standings(self, memories: list[Memory]) -> dict[str, tier_status.TierStatus]:
        """Return each memory's uses and next move, by id."""
        # The org's memories move only in the org's own repository.
        scopes = {memory.scope for memory in memories} & {self.repo.shared_scope, "personal"}
        moves = {move.memory.id: move for scope in scopes for move in self.plan(scope)}
        contending = {memory.id for scope in scopes for memory in self._contenders[scope]}
        return {
            memory.id: tier_status.describe(
                memory,
                self.teams.of(memory.scope),
                move=moves.get(memory.id),
                barred=self.tiered.barred(memory) if memory.id in contending or memory.disputed else "",
                moves_here=memory.scope in scopes,
            )
            for memory in memories
        }

    def _finish(self, moves: list[Move], dry_run: bool, compiling: bool) -> Promoted:
        tiered = self.tiered
        if moves and not dry_run:
            self._apply(moves)
            tiered = TieredMemories.swept(tiered.catalog)
        compiled = compiler.run(tiered, write=not dry_run, if_used=True) if compiling else compiler.nothing()
        return {"moves": [record(move) for move in moves], **compiled}

    def _apply(self, moves: list[Move]) -> None:
        for move in moves:
            new = move.moved
            changes = {"tier": new.tier if rules.rung(new) else None, "epoch": new.epoch or None}
            store.update(self.repo, move.memory, changes)
            usage_log.note_move(self.repo, record(move))

    def _settle(self, moves: list[Move]) -> None:
        """Note which tiers usage explains, and each earned tier that had no room, so that `lookup` stops naming it."""
        moved = {move.memory.id: move.moved for move in moves}
        rungs = PackedRows()
        for scope, contenders in self._contenders.items():
            memories = [moved.get(memory.id, memory) for memory in contenders]
            orphans.follow_renames(self.tiered, scope)
            orphans.watch(self.repo, scope, memories, self.teams.of(scope), sessions=self.teams.own.sessions)
            for memory in memories:
                earned = self.teams.alone.earned(memory, self.teams.alone.evidence(memory))
                if earned > rules.rung(memory):
                    rungs[entry_name(memory)] = (earned,)
        usage_store.settle(self.repo, rungs)

    def _by_hand(self, memory: Memory, to: str | None) -> list[Move]:
        """Return a person's move, then those that make room for it."""
        tiers = rules.tiers(memory)
        target = next((at for at, tier in enumerate(tiers) if tier.lower() == (to or tiers[0]).lower()), None)
        if target is None:
            raise UsageError(f"{memory.id} cannot go to {to}; its tiers are {', '.join(reversed(tiers))}")
        if memory.scope not in (self.repo.shared_scope, "personal"):
            raise BasecoatError(f"{memory.id} belongs to the org; move it in the org repository")
        if memory.pinned and (target < rules.rung(memory) or not target):
            raise BasecoatError(f"{memory.id} is pinned at {memory.tier}; run `basecoat unpin {memory.id}` first")
        if not target:
            # At the bottom already, a new epoch still stops the climb that its uses would earn.
            is_needed = rules.rung(memory) or self.teams.of(memory.scope).evidence(memory).uses
            return [Move(memory, tiers[target], "by hand")] if is_needed else []
        if memory in self.tiered.catalog.expired():
            raise BasecoatError(f"{memory.id} has expired; renew it with `basecoat edit {memory.id} --until DATE`")
        reason = self.tiered.barred(memory)
        if reason:
            raise BasecoatError(
                f"{memory.id} is {reason}, so it cannot be in the prompt; see `basecoat show {memory.id}`"
            )
        # Without a new epoch, the uses that earned the higher tier would take it straight back.
        move = Move(memory, tiers[target], "by hand", restarts=target < rules.rung(memory))
        others = self._making_room(move.moved)
        return others if move.to == memory.tier else [move, *others]

    def _making_room(self, memory: Memory) -> list[Move]:
        """Return the moves down that let a memory into its tier. Raises if it is the one that would have to go."""
        others = [other for other in self.tiered.residents(memory.scope) if other.id != memory.id]
        memories = [one for one in (memory, *others) if not self.tiered.barred(one)]
        if memory.pinned or not rules.overflow(memories, self.repo.settings):
            return []
        own = self.teams.own
        key, now = usage_record.key(memory.id, memory.epoch), own.sessions
        use = own.memories.get(key, usage_record.Use())
        use = use._replace(last=now, granted=rules.rung(memory), granted_at=now)
        own = own._replace(day=own.day or usage_record.today(), memories=own.memories | {key: use})
        records = usage_store.all_records(self.repo, own) if memory.scope == self.repo.shared_scope else [own]
        moves = rules.plan(memories, Team(records, self.repo.settings), climb=False)
        if any(move.memory.id == memory.id for move in moves):
            raise BasecoatError(
                f"{memory.tier} has no room for {memory.id}; shorten it, demote another, raise the budget in "
                ".basecoat/config.yaml, or pin it first"
            )
        return moves
