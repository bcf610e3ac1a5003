"""The report."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from basecoat.errors import BasecoatError, BusyError
from basecoat.jobs import adopting, installing, moving, recording, searching, syncing
from basecoat.jobs.checkout import Checkout
from basecoat.model import DAY_SECONDS, FILE_KINDS, iso_day, today
from basecoat.report import corrections, costs, memories, page, patterns, problems, requests, rule_files, summary
from basecoat.report.facts import Facts
from basecoat.report.summary import Report
from basecoat.search import tags
from basecoat.settings import in_ci

if TYPE_CHECKING:
    from basecoat.sessions.database import Store


class _Sessions(NamedTuple):
    """What the sessions show. `notes` say why they could not be read."""

    patterns: patterns.Patterns
    replies: list[corrections.Reply]
    notes: list[str]


def report(ws: Checkout, *, private: bool = False) -> Report:
    """Return what guards and cues did, what that cost, and what to fix. Nothing is counted as a use.

    Only with `private` does it hold text from sessions or queries, or personal memories.
    """
    with ws.one_sweep() as catalog:
        mover = moving.mover(ws, sweep=False)
        cost = costs.summary(catalog)
        sessions = _read_sessions(ws, private)
        found, notes = problems.find(catalog, private=private)
        skipped = catalog.items(kind="problem", mark=tags.SKIPPED, scope="project")
        facts = Facts(
            repository=ws.repo.root.name,
            day=today(),
            private=private,
            contributors=syncing.org_status(ws)["contributors"],
            last_use=_date(memories.last_use(mover)),
            installed=None if in_ci() else installing.hosts_installed(ws),
            tiers=cost["tiers"],
            always_tokens=cost["always_tokens"],
            tokens=requests.average(catalog, cost["always_tokens"]),
            rules=rule_files.weigh(catalog, partial(adopting.savings, ws)),
            memories=memories.rows(mover, personal=private),
            corrections=corrections.find(catalog, sessions.replies, private=private),
            problems=found,
            patterns=sessions.patterns,
            unanswered=patterns.unanswered(ws.repo, private, partial(_is_answered, ws)),
            skipped=sorted({item.path for item in skipped}),
            degraded=sessions.notes + notes,
        )
    return summary.conclude(facts)


def report_text(ws: Checkout, format: str = "html", *, private: bool = False) -> str:
    """Return the report as one self-contained `html` page, or as `markdown` or `json`."""
    return page.render(report(ws, private=private), format)


def _read_sessions(ws: Checkout, private: bool) -> _Sessions:
    def read(store: "Store") -> _Sessions:
        return _Sessions(patterns.find(store, private), corrections.replies(store, requests.period_start()), [])

    notes = []
    try:
        if recording.has_sessions(ws):
            return recording.read_sessions(ws, read)
    except (BasecoatError, OSError) as error:
        cause = "another program has it open" if isinstance(error, BusyError) else "run `basecoat doctor`"
        notes.append(f"Sessions are left out, as their store cannot be read: {cause}.")
    return _Sessions(patterns.nothing(), [], notes)


def _date(day: int) -> str | None:
    return iso_day(day * DAY_SECONDS) if day else None


def _is_answered(ws: Checkout, query: str) -> bool:
    found = searching.lookup(ws, query, kinds=FILE_KINDS, limit=10, budget=0, mode="keyword", count=False)
    return any(hit["confident"] for hit in found["hits"])
