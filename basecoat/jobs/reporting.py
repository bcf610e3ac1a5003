"""The report."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError, BusyError
from basecoat.jobs import counting, moving, recording, searching, syncing
from basecoat.jobs.checkout import Checkout
from basecoat.model import today
from basecoat.report import costs, memories, page, patterns, payoff, relevance, summary
from basecoat.report.patterns import Patterns, Task
from basecoat.report.summary import Report
from basecoat.search import tags


def report(ws: Checkout, *, private: bool = False) -> Report:
    """Return whether the memory pays off, what to fix, and the figures behind both. No use is counted.

    Only with `private` does it hold text from sessions or queries, or personal memories.
    """
    with _one_sweep(ws) as catalog:
        mover, cost = moving.mover(ws, sweep=False), costs.summary(catalog, personal=private)
        rows = memories.rows(mover, personal=private)
        found, tasks, degraded = _patterns(ws, private)
        skipped = catalog.items(kind="problem", mark=tags.SKIPPED, scope="project")
        return summary.conclude(
            {
                "repository": ws.repo.root.name,
                "day": today(),
                "private": private,
                "contributors": syncing.org_status(ws)["contributors"],
                "tiers": cost["tiers"],
                "always_tokens": cost["always_tokens"],
                "loaded": payoff.loaded(counting.usage_by_day(ws), rows),
                "rules": relevance.judge(catalog, mover.counts, tasks, lambda text: _fitting(ws, text, "rule")),
                "memories": rows,
                "patterns": found,
                "unanswered": patterns.unanswered(ws.repo, private, partial(_is_answered, ws)),
                "skipped": sorted({item.path for item in skipped}),
                "degraded": degraded,
            }
        )


def report_text(ws: Checkout, format: str = "html", *, private: bool = False) -> str:
    """Return the report as one self-contained `html` page, or as `markdown`."""
    return page.render(report(ws, private=private), format)


@contextmanager
def _one_sweep(ws: Checkout) -> Iterator[Catalog]:
    """Sweep once and no more inside the block, so that the report's many lookups see the same files."""
    catalog = ws.catalog()
    before, catalog.max_age = catalog.max_age, float("inf")
    try:
        yield catalog
    finally:
        catalog.max_age = before


def _patterns(ws: Checkout, private: bool) -> tuple[Patterns, list[Task], list[str]]:
    """Return what the sessions show, their latest tasks, and why there are none if the store cannot be read."""
    try:
        if recording.has_sessions(ws):
            return recording.read_sessions(ws, lambda store: (patterns.find(store, private), patterns.tasks(store), []))
    except (BasecoatError, OSError) as error:
        cause = "another program has it open" if isinstance(error, BusyError) else "run `basecoat doctor`"
        return patterns.nothing(), [], [f"Sessions are left out, as their store cannot be read: {cause}."]
    return patterns.nothing(), [], []


def _is_answered(ws: Checkout, query: str) -> bool:
    return bool(_fitting(ws, query, "memory,rule,agent,skill,doc"))


def _fitting(ws: Checkout, text: str, kinds: str) -> list[str]:
    hits = searching.lookup(ws, text, kinds=kinds, limit=10, budget=0, mode="keyword", count=False)["hits"]
    return [hit["path"] for hit in hits if hit["confident"]]
