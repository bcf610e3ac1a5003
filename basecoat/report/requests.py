"""What an average request carried, against loading every rule and memory.

Hooks note each request and the ids of what was in its context. Both sides are priced at today's texts, so they compare.
"""

import json
import time
from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from basecoat import mcp_tools
from basecoat.catalog import Catalog
from basecoat.delivery import message, selection, wording
from basecoat.delivery.fence import bare_fence
from basecoat.model import DAY_SECONDS, Item, tokens
from basecoat.report import costs
from basecoat.search import tags
from basecoat.sessions import hook_log

DAYS = 30
"""How far back the figures from this clone's sessions go."""


class Tokens(TypedDict):
    """Tokens on a request. `average` is `always`, `delivered` and `overhead` together; None if no request was seen."""

    requests: int
    sessions: int
    average: int | None
    always: int
    delivered: int
    overhead: int
    everything: int


def period_start() -> float:
    """Return the time, in seconds, from which sessions are counted."""
    return time.time() - DAYS * DAY_SECONDS


def average(catalog: Catalog, always: int) -> Tokens:
    """Return the tokens on this clone's recent requests. `always` is what every request costs."""
    on_demand = list(_on_demand(catalog))
    sizes = {item.id: tokens(_as_given(catalog, item)) for item in on_demand}
    wrapping = tokens(bare_fence(""))
    totals: Counter[str] = Counter()
    for session in hook_log.sessions_since(catalog.repo, period_start()):
        totals["sessions"] += 1
        for context in session:
            totals.update(_carried(context, sizes))
    requests = max(totals["requests"], 1)
    delivered = round(totals["delivered"] / requests)
    overhead = _fixed_overhead() + round(wrapping * totals["messages"] / requests)
    return Tokens(
        requests=totals["requests"],
        sessions=totals["sessions"],
        average=always + delivered + overhead if totals["requests"] else None,
        always=always,
        delivered=delivered,
        overhead=overhead,
        everything=always + _all_of(catalog, on_demand),
    )


def _carried(context: hook_log.Context, sizes: dict[str, int]) -> Counter[str]:
    """Return a context's requests, and the sums over them of the tokens and of the messages that each held."""
    totals = Counter(requests=context.requests)
    seen: set[str] = set()
    for requests_before, keys in context.given:
        ids = set(map(selection.id_in, keys)) - seen
        seen |= ids
        size = sum(sizes.get(id, 0) for id in ids)
        if size:
            requests = context.requests - requests_before
            totals.update(delivered=size * requests, messages=requests)
    return totals


def _fixed_overhead() -> int:
    """Return the tokens of what basecoat says of itself: its policy, and its tools' descriptions."""
    return tokens(message.policy() + mcp_tools.INSTRUCTIONS + json.dumps(mcp_tools.listing()))


def _on_demand(catalog: Catalog) -> Iterator[Item]:
    """Yield the memories and the rule files that are not in every request."""
    hidden = catalog.hidden()
    for item in catalog.memory_items():
        if item.memory and item.id not in hidden and not costs.is_always(item):
            yield item
    for head in catalog.items(kind="rule", mark=tags.HEAD):
        if tags.ALWAYS not in head.tags and tags.HOT_INDEX not in head.tags:
            yield head


def _as_given(catalog: Catalog, item: Item) -> str:
    return wording.whole(item, is_stale=False) if item.memory else catalog.text(item.path).strip()


def _all_of(catalog: Catalog, items: list[Item]) -> int:
    """Return the tokens of these, less what nobody would load: copies, and what is disputed."""
    texts = set()
    for item in items:
        if not item.memory:
            texts.add(catalog.text(item.path).strip())
        elif not (item.memory.follows or item.memory.disputed):
            texts.add(item.memory.text)
    return sum(map(tokens, texts))
