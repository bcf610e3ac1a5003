"""Each memory as the report shows it: its use, its moves so far and the distance to its next one."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TypedDict

from basecoat import git
from basecoat.ladder import rules, usage_log, usage_record, usage_store
from basecoat.ladder.mover import Mover
from basecoat.ladder.rules import Evidence
from basecoat.library.citations import Checker
from basecoat.model import LOADED, TIERS, Memory
from basecoat.repo import MEMORIES, Repo

_CLOSE_TO_FALLING = 3
_COMMITS = 200

Step = TypedDict("Step", {"day": str, "from": str, "to": str, "reason": str})


class Row(TypedDict):
    """`recent` counts the uses in each of the contributors' recent sessions, oldest first; it is empty if none."""

    id: str
    scope: str
    tier: str
    category: str
    text: str
    uses: int
    sessions: int
    heat: str
    next: str
    earned: str | None
    falling: bool
    due: bool
    pinned: bool
    stale: list[str]
    disputed: str
    recent: list[int]
    history: list[Step]


def rows(mover: Mover, *, personal: bool) -> list[Row]:
    """The memories that are served, hottest first."""
    catalog, checker = mover.tiered.catalog, Checker(mover.repo)
    hidden, scopes = catalog.hidden(), ["project", "org"]
    if personal:
        scopes.append("personal")
    memories = [memory for memory in catalog.memories(scope=scopes) if memory.id not in hidden]
    standings, recent, history = mover.standings(memories), _recent(mover), _history(mover.repo, memories)
    movable = {memory.scope for memory in memories} & {mover.repo.shared_scope, "personal"}
    due = {move.memory.id: move for scope in movable for move in mover.plan(scope)}

    def is_falling(memory: Memory) -> bool:
        if move := due.get(memory.id):
            return rules.rung(move.moved) < rules.rung(memory)
        if memory.pinned or not rules.rung(memory) or memory.scope not in movable:
            return False
        team = mover.team(memory.scope)
        return team.explains(memory, evidence := team.evidence(memory)) and _is_nearly_idle(evidence, mover.repo)

    found = [
        Row(
            id=memory.id,
            scope=memory.scope,
            tier=memory.tier,
            category=memory.category,
            text=memory.pattern,
            **standings[memory.id],
            falling=is_falling(memory),
            due=memory.id in due,
            pinned=memory.pinned,
            stale=[citation.partition("#")[0] for citation in checker.lost(memory)],
            disputed=memory.disputed,
            recent=_summed(recent, memory) if standings[memory.id]["uses"] else [],
            history=history.get(memory.id, []),
        )
        for memory in memories
    ]
    return sorted(found, key=lambda row: (min(TIERS.index(row["tier"]), len(LOADED)), -row["uses"], row["id"]))


def _is_nearly_idle(evidence: Evidence, repo: Repo) -> bool:
    return (evidence.idle_for or 0) >= max(1, int(repo.settings["promote.idle_sessions"]) - _CLOSE_TO_FALLING)


def _summed(recent: dict[str, list[int]], memory: Memory) -> list[int]:
    """Return a memory's uses in each recent session, with those of the memories merged into it."""
    rows = [recent[key] for key in usage_record.keys(memory) if key in recent]
    return [sum(counts) for counts in zip(*rows, strict=True)]


def _recent(mover: Mover) -> dict[str, list[int]]:
    window = min(mover.repo.settings["promote.recent_sessions"], 100)
    counts: dict[str, list[int]] = defaultdict(lambda: [0] * window)
    for contributor in rules.active(usage_store.all_records(mover.repo, mover.own), mover.repo.settings):
        for key, use in contributor.memories.items():
            for ago in (contributor.sessions - number for number in use.recent):
                if 0 <= ago < window:
                    counts[key][-1 - ago] += 1
    return counts


def _history(repo: Repo, memories: list[Memory]) -> dict[str, list[Step]]:
    """The moves made in this clone, which have reasons, and the other moves that git has recorded."""
    steps: dict[str, list[Step]] = defaultdict(list)
    ours: Counter[tuple[str, str]] = Counter()
    for move in usage_log.moves(repo):
        day = time.strftime("%Y-%m-%d", time.gmtime(move["time"]))
        steps[move["id"]].append({"day": day, "from": move["from"], "to": move["to"], "reason": move["reason"]})
        ours[move["id"], move["to"]] += 1
    by_path = {memory.path: memory for memory in memories}
    for day, path, old, new in _committed(repo):
        if memory := by_path.get(path):
            old, new = (tier or rules.tiers(memory)[rules.COLD] for tier in (old, new))
            ours[memory.id, new] -= 1
            if ours[memory.id, new] < 0:
                steps[memory.id].insert(0, {"day": day, "from": old, "to": new, "reason": ""})
    return {id: sorted(found, key=lambda step: step["day"]) for id, found in steps.items()}


def _committed(repo: Repo) -> Iterator[tuple[str, str, str, str]]:
    """(day, path, tier before, tier after) for each change of a `tier:` line, newest first."""
    plain = ("-p", "-U0", "--no-prefix", "--no-color", "--no-renames", "--no-ext-diff", "--no-textconv")
    chosen = (f"-{_COMMITS}", "--since=1.year", "--diff-filter=M", "--", "memories" if repo.is_org else MEMORIES)
    log = git.ask(repo.root, "-c", "core.quotePath=false", "log", "--format=%x00%as", *plain, *chosen)
    for commit in log.split("\0")[1:]:
        for change in commit.split("\ndiff --git ")[1:]:
            tiers = dict(re.findall(r"(?m)^([-+])tier: *['\"]?(L[0-4]s?)\b", change))
            if tiers.get("-") != tiers.get("+") and (path := re.search(r"(?m)^\+\+\+ (.+?)\t?$", change)):
                yield commit[:10], path[1], tiers.get("-", ""), tiers.get("+", "")
