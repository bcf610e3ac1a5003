"""What each tier holds, and what is paid for on every request."""

import re
from collections import Counter
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import TypedDict

from basecoat import files, hosts
from basecoat.catalog import Catalog
from basecoat.delivery import rule_files
from basecoat.delivery.native import Native
from basecoat.errors import UnsafeError
from basecoat.hosts import Host
from basecoat.ladder import rules
from basecoat.ladder.audience import Audience
from basecoat.ladder.tiered import TieredMemories
from basecoat.library import blocks, lines
from basecoat.model import KINDS, LOADED, TIERS, Item, tokens
from basecoat.search import tags

_COSTLIEST = 10
_HAND_WRITTEN = [kind for kind in KINDS if kind != "memory"]
_BUDGETS = {tier: f"budget.{tier.lower()}" for tier in LOADED}

_Source = tuple[str, str]
"""A path and its tier."""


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
    """`hosts` is what every request costs on each host in use, and `always_tokens` the most of those."""

    tiers: dict[str, Tier]
    always_tokens: int
    hosts: dict[str, int]
    costliest: list[Cost]


def summary(catalog: Catalog) -> Summary:
    """Return what each tier holds, and what every request costs on each host."""
    settings, hidden, tiered = catalog.repo.settings, catalog.hidden(), TieredMemories(catalog)
    tiers = {
        name: Tier(files=0, memories=0, tokens=0, always=0, promoted=0, budget=settings.get(_BUDGETS.get(name, "")))
        for name in TIERS
        if name != "L3"
    }
    shared: Counter[_Source] = Counter()
    invariants: Counter[str] = Counter()
    items = [*catalog.memory_items(), *catalog.items(kind=_HAND_WRITTEN, tier=tiers)]
    for item in sorted(items, key=attrgetter("path")):
        if tags.ROW in item.tags or item.id in hidden:
            continue
        tier, cost = tiers[item.tier], _cost(item, tiered)
        tier["files"] += tags.HEAD in item.tags
        tier["memories"] += bool(item.memory)
        tier["tokens"] += cost
        if item.memory and item.tier in LOADED and not item.memory.pinned and item.scope != "personal":
            tier["promoted"] += cost
        if item.kind == "agent":
            invariants[item.path] += cost
        elif is_always(item) and (item.kind, item.tier) != ("rule", "L1"):
            shared[_shown(item), item.tier] += cost
    # A request runs with one agent, so it pays for one agent's invariants at most.
    for path, cost in invariants.most_common(1):
        shared[path, "L0"] += cost
    by_host = {name: shared + costs for name, costs in _instructions_by_host(catalog).items()}
    always = max(by_host.values(), key=Counter.total)
    for (_, name), cost in always.items():
        tiers[name]["always"] += cost
    return {
        "tiers": tiers,
        "always_tokens": always.total(),
        "hosts": {name: costs.total() for name, costs in by_host.items()},
        "costliest": [Cost(path=path, tier=tier, tokens=cost) for (path, tier), cost in always.most_common(_COSTLIEST)],
    }


def rule_files_always(catalog: Catalog) -> dict[str, int]:
    """Return the tokens of the project's rule files in every request, by path, as `summary` counts them."""
    ours = {head.path for head in _heads(catalog) if head.scope == "project"}
    dearest = max(_instructions_by_host(catalog).values(), key=Counter.total)
    return {path: cost for (path, _), cost in dearest.items() if cost and path in ours}


def _heads(catalog: Catalog) -> list[Item]:
    """Return the first item of each rule file that is meant for every request."""
    hidden = catalog.hidden()
    heads = catalog.items(kind="rule", tier="L1", mark=tags.HEAD)
    return [head for head in heads if tags.ALWAYS in head.tags and head.id not in hidden]


def _instructions_by_host(catalog: Catalog) -> dict[str, Counter[_Source]]:
    """Return what instruction files cost on each host in use, or on every host if none is known to be."""
    in_use = [host.name for host in Audience(catalog.repo).named] or hosts.NAMES
    heads = _heads(catalog)
    return {name: _instructions(catalog, hosts.get(name), heads) for name in in_use}


def _instructions(catalog: Catalog, host: Host, heads: list[Item]) -> Counter[_Source]:
    """Return the tokens of each instruction file in a host's every request, whoever puts it there."""
    native = Native(catalog.repo, host)
    texts = {head.path: catalog.text(head.path) for head in heads if native.has(head)}
    for path, text in native.loaded_files().items():
        with suppress(UnsafeError):
            if not files.inside(catalog.repo.root, path).is_symlink() and (path not in texts or native.is_cut(path)):
                texts[path] = blocks.strip(text)
    # A host loads one text once, however many links or copies hold it.
    paths = {text.strip(): path for path, text in texts.items()}
    costs = Counter({(path, "L1"): tokens(text) for text, path in paths.items()})
    for piece in rule_files.lacking(catalog, heads, native, ()):
        costs[piece.key, "L1"] += tokens(piece.text.partition("\n")[2].strip())
    return costs


def _shown(item: Item) -> str:
    """Return how a file is named in a list of costs. A personal or org one goes by its name in that scope."""
    if not Path(item.path).is_absolute():
        return item.path
    return item.id if item.memory else f"{item.scope}/{Path(item.path).name}"


def _cost(item: Item, tiered: TieredMemories) -> int:
    """Return the tokens that an item takes in its tier."""
    if item.memory and item.tier in LOADED:
        return 0 if tiered.barred(item.memory) else max(rules.charges(item.memory, rules.rung(item.memory)).values())
    # The heading that `org init` writes is not sent without rows under it.
    if item.text.isspace() or (item.tier == "L2s" and re.fullmatch(r"\s*#.*\s*", item.text)):
        return 0
    # An agent's body is loaded only when the agent is; what L0 holds of it is its invariants.
    return 0 if item.kind == "agent" and tags.INVARIANT not in item.tags else tokens(item.text)


def is_always(item: Item) -> bool:
    """Whether a memory or a hot index is in every request."""
    if not item.memory:
        return item.tier in LOADED
    if "start" in item.memory.when and not lines.has_paths(item.memory):
        return True
    if item.tier not in LOADED or not lines.is_for_every_request(item.memory):
        return False
    return item.tier != "L1" or lines.scope(item.memory) == "**"
