"""What the report is made from, and its totals."""

from collections import Counter
from typing import TypedDict

from basecoat.report.corrections import Repeated
from basecoat.report.costs import Tier
from basecoat.report.memories import Row, Stops
from basecoat.report.patterns import Patterns, Unanswered
from basecoat.report.problems import Problem
from basecoat.report.requests import Tokens
from basecoat.report.rule_files import Rules


class Facts(TypedDict):
    """`last_use` is the latest day on which anyone is known to have worked. `installed` is None in CI."""

    repository: str
    day: str
    private: bool
    contributors: int
    last_use: str | None
    installed: list[str] | None
    tiers: dict[str, Tier]
    always_tokens: int
    tokens: Tokens
    rules: Rules
    memories: list[Row]
    corrections: list[Repeated]
    problems: list[Problem]
    patterns: Patterns
    unanswered: list[Unanswered]
    skipped: list[str]
    degraded: list[str]


class Totals(TypedDict):
    """What happened with the team's memories. Personal ones are left out, even of a private report's totals."""

    stops: Stops
    delivered: int
    by_cue: dict[str, int]
    corrections: int
    drift: int
    conflicts: int


def totals(facts: Facts) -> Totals:
    """Add up the rows."""
    shared = [row for row in facts["memories"] if row["scope"] != "personal"]
    personal = {row["id"] for row in facts["memories"] if row["scope"] == "personal"}
    by_cue: Counter[str] = Counter()
    for row in shared:
        for cue in row["cues"]:
            name = f"when: {cue['value']}" if cue["cue"] == "when" else cue["cue"]
            by_cue[name] += cue["fired"]
    fired = sum(row["stops"]["fired"] for row in shared)
    repeated = sum(row["stops"]["repeated"] for row in shared)
    kinds = Counter(problem["kind"] for problem in facts["problems"] if problem["place"] not in personal)
    return Totals(
        stops=Stops(fired=fired, obeyed=fired - repeated, repeated=repeated),
        delivered=by_cue.total(),
        by_cue={name: count for name, count in by_cue.most_common() if count},
        corrections=sum(one["times"] for one in facts["corrections"] if one["id"] not in personal),
        drift=kinds["drift"],
        conflicts=kinds["conflict"],
    )
