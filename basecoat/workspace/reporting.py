"""The report."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from basecoat.errors import BasecoatError, BusyError
from basecoat.model import today
from basecoat.workspace.overview import OverviewJobs

if TYPE_CHECKING:
    from basecoat.catalog import Catalog
    from basecoat.report.patterns import Patterns, Task
    from basecoat.report.summary import Report


class ReportJobs(OverviewJobs):
    def report(self, *, private: bool = False) -> Report:
        """Whether the memory pays off, what to fix, and the figures behind both. Nothing is counted as a use.

        Only with `private` does it hold text from sessions or queries, or personal memories.
        """
        from basecoat.report import costs, memories, patterns, payoff, relevance, summary

        with self._one_sweep() as catalog:
            mover, cost = self._mover(sweep=False), costs.summary(catalog, personal=private)
            rows = memories.rows(mover, personal=private)
            found, tasks, degraded = self._patterns(private)
            skipped = catalog.items("kind:problem", "skipped", "scope:project")
            return summary.conclude(
                {
                    "repository": self.repo.root.name,
                    "day": today(),
                    "private": private,
                    "contributors": self.org_status()["contributors"],
                    "tiers": cost["tiers"],
                    "always_tokens": cost["always_tokens"],
                    "loaded": payoff.loaded(self.usage_by_day(), rows),
                    "rules": relevance.judge(catalog, mover.counts, tasks, lambda text: self._fitting(text, "rule")),
                    "memories": rows,
                    "patterns": found,
                    "unanswered": patterns.unanswered(self.repo, private, self._is_answered),
                    "skipped": sorted({item.path for item in skipped}),
                    "degraded": degraded,
                }
            )

    def report_text(self, format: str = "html", *, private: bool = False) -> str:
        """The report as one self-contained `html` page, or as `markdown`."""
        from basecoat.report import page

        return page.render(self.report(private=private), format)

    @contextmanager
    def _one_sweep(self) -> Iterator[Catalog]:
        """The report makes hundreds of lookups, and all should see the same files."""
        catalog = self.catalog()
        before, catalog.max_age = catalog.max_age, float("inf")
        try:
            yield catalog
        finally:
            catalog.max_age = before

    def _patterns(self, private: bool) -> tuple[Patterns, list[Task], list[str]]:
        """What the sessions show, their latest tasks, and why there are none if the store cannot be read."""
        from basecoat.report import patterns

        try:
            if self._has_sessions():
                return self.read_sessions(lambda store: (patterns.find(store, private), patterns.tasks(store), []))
        except (BasecoatError, OSError) as error:
            cause = "another program has it open" if isinstance(error, BusyError) else "run `basecoat doctor`"
            return patterns.nothing(), [], [f"Sessions are left out, as their store cannot be read: {cause}."]
        return patterns.nothing(), [], []

    def _is_answered(self, query: str) -> bool:
        return bool(self._fitting(query, "memory,rule,agent,skill,doc"))

    def _fitting(self, text: str, kinds: str) -> list[str]:
        hits = self.lookup(text, kinds=kinds, limit=10, budget=0, mode="keyword", count=False)["hits"]
        return [hit["path"] for hit in hits if hit["confident"]]
