"""Hand-written and pinned text that costs more than its tier's budget. The ladder never trims either."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from basecoat.catalog import Catalog
from basecoat.check.reach import listed
from basecoat.library import globs
from basecoat.model import Memory, tokens
from basecoat.search import tags

_ALWAYS = ("**",)

_Load = tuple[str, tuple[str, ...]]
"""Text that is loaded together: a tier, and at L0 the agent, at L1 the globs."""


def over(catalog: Catalog, memories: list[Memory]) -> Iterator[tuple[str, str]]:
    """Yield a path and a message for each load over budget: what every session pays for first, then the largest."""
    loads = _loads(catalog, memories)
    memory_paths = {memory.path for memory in memories}

    def urgency(load: _Load) -> tuple[bool, int, _Load]:
        return load[0] == "L1" and load[1] != _ALWAYS, -loads[load].total(), load

    for tier, scope in sorted(loads, key=urgency):
        costs = loads[tier, scope]
        setting = _setting(tier, is_only_memories=memory_paths.issuperset(costs))
        budget = catalog.repo.settings[setting]
        if costs.total() > budget:
            path = max(sorted(costs), key=costs.__getitem__)
            share = f" ({costs[path]:,} from this file, the largest of {len(costs)})" if len(costs) > 1 else ""
            when, advice = _wording(tier, scope)
            yield (
                path,
                f"{costs.total():,} tokens{share} load {when}, over the budget of {budget:,} ({setting}); {advice}",
            )


def _setting(tier: str, *, is_only_memories: bool) -> str:
    """Return the budget of a load. The ladder's for one scope would be far too small for a file that people write."""
    if tier != "L1":
        return f"budget.{tier.lower()}"
    return "budget.l1_scope" if is_only_memories else "budget.instructions"


def _wording(tier: str, scope: tuple[str, ...]) -> tuple[str, str]:
    """Return the words for when a load is paid for, and the advice for it."""
    if tier == "L0":
        return f"as the invariants of {scope[0] or 'every agent'}", "keep only what must always hold"
    if tier != "L1":
        return "in every session", "shorten or unpin some, or turn rows into memories with `basecoat adopt`"
    if scope == _ALWAYS:
        return "on every request", "narrow the globs, or turn rules into memories with `basecoat adopt`"
    return f"for {listed(scope)}", "shorten the text, or turn it into memories with `basecoat adopt`"


def _loads(catalog: Catalog, memories: list[Memory]) -> dict[_Load, Counter[str]]:
    """Return the tokens that each file of the working tree adds to each load."""
    loads: dict[_Load, Counter[str]] = defaultdict(Counter)
    main_texts = set()
    for head, text in catalog.rule_files():
        if head.tier != "L1" or head.globs:
            if "/" not in head.path.removeprefix(".github/"):
                if text in main_texts:
                    continue  # A link or a copy, for another host.
                main_texts.add(text)
            loads[head.tier, _scope(head.globs) if head.tier == "L1" else ()][head.path] += tokens(text)
    invariants = catalog.items(mark=tags.INVARIANT)
    for item in invariants:
        loads["L0", item.agents][item.path] += tokens(item.text)
    agents = [item.agents[0] for item in invariants]
    for memory in memories:
        if not memory.pinned or memory.scope == "personal" or memory.tier in ("L3s", "L4"):
            continue
        scopes: list[tuple[str, ...]]
        if memory.tier == "L0":
            scopes = [(agent,) for agent in dict.fromkeys(memory.agents or agents or [""])]
        else:
            scopes = [_scope(memory.apply_to or _cited(catalog, memory)) if memory.tier == "L1" else ()]
        for scope in scopes:
            loads[memory.tier, scope][memory.path] += tokens(memory.pattern)
    return loads


def _cited(catalog: Catalog, memory: Memory) -> tuple[str, ...]:
    item = catalog.get(memory.id)
    return tuple(map(globs.literal, item.files)) if item else ()


def _scope(written: tuple[str, ...]) -> tuple[str, ...]:
    return _ALWAYS if not written or globs.is_always(written) else tuple(sorted(written))
