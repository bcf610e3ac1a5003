"""Each memory's moves between tiers: those made in this clone, which have reasons, and the others that git holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TypedDict

from basecoat import commits
from basecoat.ladder import rules, usage_log
from basecoat.model import Memory, iso_day
from basecoat.repo import MEMORIES, Repo

_COMMITS = 200

Step = TypedDict("Step", {"day": str, "from": str, "to": str, "reason": str})


def moves(repo: Repo, memories: list[Memory]) -> dict[str, list[Step]]:
    """Return each memory's moves by its id, oldest first."""
    steps: dict[str, list[Step]] = defaultdict(list)
    ours: Counter[tuple[str, str]] = Counter()
    for move in usage_log.moves(repo):
        day = iso_day(move["time"])
        steps[move["id"]].append({"day": day, "from": move["from"], "to": move["to"], "reason": move["reason"]})
        ours[move["id"], move["to"]] += 1
    by_path = {memory.path: memory for memory in memories}
    for day, path, before, after in _committed(repo):
        memory = by_path.get(path)
        if memory is None:
            continue
        bottom = rules.tiers(memory)[rules.COLD]
        step: Step = {"day": day, "from": before or bottom, "to": after or bottom, "reason": ""}
        if ours[memory.id, step["to"]]:
            ours[memory.id, step["to"]] -= 1
        else:
            steps[memory.id].insert(0, step)
    return {id: sorted(found, key=lambda step: step["day"]) for id, found in steps.items()}


def _committed(repo: Repo) -> Iterator[tuple[str, str, str, str]]:
    """Yield the day, the path, and the tiers before and after, for each change of a `tier:` line, newest first."""
    chosen = (f"-{_COMMITS}", "--since=1.year", "--diff-filter=M", "--", "memories" if repo.is_org else MEMORIES)
    for commit in commits.log(repo.root, *commits.PATCH, "--no-renames", *chosen):
        for change in commit.changes.split("\ndiff --git "):
            tiers = dict(re.findall(r"(?m)^([-+])tier: *['\"]?(L[0-4]s?)\b", change))
            path = re.search(r"(?m)^\+\+\+ b/(.+?)\t?$", change)
            if path and tiers.get("-") != tiers.get("+"):
                yield iso_day(commit.time), path[1], tiers.get("-", ""), tiers.get("+", "")
