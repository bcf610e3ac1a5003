"""What each tier holds, and what is paid for on every request."""

import re
from collections import Counter
from pathlib import Path
from typing import TypedDict

from basecoat.catalog import Catalog
from basecoat.ladder import rules
from basecoat.ladder.tiered import TieredMemories
from basecoat.library import globs
from basecoat.model import LOADED, TIERS, Item, tokens
from basecoat.search import tags

_COSTLIEST = 10
_BUDGETS = {tier: f"budget.{tier.lower()}" for tier in LOADED}


class Tier(TypedDict):
    """`tokens` is all that the tier holds, `always` what every request pays, `promoted` the ladder's part."""

    files: int
    memories: int
    tokens: int
    always: int
    promoted: int
    budget: int | None


class Cost(TypedDict):
    path: str
    tier: str
    tokens: int


class Summary(TypedDict):
    tiers: dict[str, Tier]
    always_tokens: int
    costliest: list[Cost]


def summary(catalog: Catalog, *, personal: bool = True) -> Summary:
    settings, hidden, tiered = catalog.repo.settings, catalog.hidden(), TieredMemories(catalog)
    tiers = {
        name: Tier(files=0, memories=0, tokens=0, always=0, promoted=0, budget=settings.get(_BUDGETS.get(name, "")))
        for name in TIERS
        if name != "L3"
    }
    always: Counter[tuple[str, str]] = Counter()
    invariants: Counter[str] = Counter()
    for item in catalog.items(tier=tiers):
        if tags.ROW in item.tags or item.id in hidden or (item.scope == "personal" and not personal):
            continue
        tier, cost = tiers[item.tier], _cost(item, tiered)
        tier["files"] += tags.HEAD in item.tags
        tier["memories"] += bool(item.memory)
        tier["tokens"] += cost
        if item.memory and item.tier in LOADED and not item.memory.pinned and item.scope != "personal":
            tier["promoted"] += cost
        if item.kind == "agent":
            invariants[item.path] += cost
        elif _is_always(item):
            tier["always"] += cost
            always[_shown(item), item.tier] += cost
    # A request runs with one agent, so it pays for one agent's invariants at most.
    for path, cost in invariants.most_common(1):
        tiers["L0"]["always"] += cost
        always[path, "L0"] += cost
    costliest = [
        Cost(path=path, tier=tier, tokens=cost) for (path, tier), cost in always.most_common(_COSTLIEST) if cost
    ]
    return {"tiers": tiers, "always_tokens": always.total(), "costliest": costliest}


def _shown(item: Item) -> str:
    """A path in the user's own folders says little, so a personal or org file goes by its name in that scope."""
    if not Path(item.path).is_absolute():
        return item.path
    return item.id if item.memory else f"{item.scope}/{Path(item.path).name}"


def _cost(item: Item, tiered: TieredMemories) -> int:
    if item.memory and item.tier in LOADED:
        return 0 if tiered.barred(item.memory) else max(rules.charges(item.memory, rules.rung(item.memory)).values())
    # The heading that `org init` writes is not sent without rows under it.
    if item.text.isspace() or (item.tier == "L2s" and re.fullmatch(r"\s*#.*\s*", item.text)):
        return 0
    # An agent's body is loaded only when the agent is; what L0 holds of it is its invariants.
    return 0 if item.kind == "agent" and tags.INVARIANT not in item.tags else tokens(item.text)


def _is_always(item: Item) -> bool:
    if item.memory and item.tier == "L1":
        return globs.is_always(item.globs) or not (item.globs or item.files)
    return item.tier in ("L0", "L2", "L2s") or tags.ALWAYS in item.tags
