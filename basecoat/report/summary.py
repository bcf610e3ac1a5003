"""The report as data, which begins with the answer: whether the memory pays off, and what to fix."""

import re
from collections.abc import Iterator
from typing import Literal, TypedDict

from basecoat.model import LOADED, counted
from basecoat.report.costs import Tier
from basecoat.report.memories import Row
from basecoat.report.patterns import TOP, Patterns, Unanswered
from basecoat.report.payoff import Loaded
from basecoat.report.relevance import Rules

_ENOUGH_USES = 20
_PAYS_FROM = 1 / 3
_WORTH_SAYING = 1 / 4


class Facts(TypedDict):
    repository: str
    day: str
    private: bool
    contributors: int
    tiers: dict[str, Tier]
    always_tokens: int
    loaded: Loaded
    rules: Rules
    memories: list[Row]
    patterns: Patterns
    unanswered: list[Unanswered]
    skipped: list[str]
    degraded: list[str]


class Verdict(TypedDict):
    state: Literal["empty", "early", "paying", "behind"]
    headline: str
    detail: str


class Fix(TypedDict):
    """`section` is the part of the report that has the detail."""

    problem: str
    advice: str
    command: str
    section: str


class Report(Facts):
    verdict: Verdict
    fixes: list[Fix]


def conclude(facts: Facts) -> Report:
    return {"verdict": _verdict(facts), "fixes": list(_fixes(facts)), **facts}


def percent(part: float, whole: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{min(max(round(100 * part / whole), part > 0), 100 - (part < whole)):d}%" if whole else "–"


def _verdict(facts: Facts) -> Verdict:
    uses, held, waste = facts["loaded"]["uses"], facts["loaded"]["loaded"], facts["rules"]["unused_tokens"]
    but = f" Hand-written rules that were never relevant add {waste:,} tokens to every request."
    but = but if _WORTH_SAYING * facts["always_tokens"] < waste else ""
    if not facts["memories"]:
        detail = "Store what your agents keep having to be told; what they use is promoted."
        return {"state": "empty", "headline": "No memories yet", "detail": detail + but}
    if uses < _ENOUGH_USES:
        detail = f"This clone knows of {counted(uses, 'recent use')}, and a fair answer takes {_ENOUGH_USES}."
        return {"state": "early", "headline": "Too early to tell", "detail": detail + but}
    found = "were already in the prompt" if facts["loaded"]["basis"] == "clone" else "are of memories now in the prompt"
    promoted = sum(facts["tiers"][tier]["promoted"] for tier in LOADED)
    detail = f"{percent(held, uses)} of {uses:,} recent uses {found}, for {promoted:,} promoted tokens.{but}"
    if held >= _PAYS_FROM * uses:
        return {"state": "paying", "headline": "The memory is paying off", "detail": detail}
    return {"state": "behind", "headline": "Agents still search for most of what they use", "detail": detail}


def _fixes(facts: Facts) -> Iterator[Fix]:
    """What can mislead an agent comes first, then what costs tokens, then what is missing."""
    memories = facts["memories"]
    if facts["skipped"]:
        problem = counted(len(facts["skipped"]), "file is", "files are") + " withheld or unreadable"
        advice = "Searches and hooks leave out what is unsafe, broken or in conflict."
        yield Fix(problem=problem, advice=advice, command="basecoat check", section="attention")
    if stale := [row["id"] for row in memories if row["stale"]]:
        problem = counted(len(stale), "memory cites", "memories cite") + " code that has changed"
        command = f"basecoat edit {_argument(stale, 'ID')} --revalidate"
        advice = "Correct or forget it. If it still holds, confirm that with this command."
        yield Fix(problem=problem, advice=advice, command=command, section="attention")
    if disputed := [row["id"] for row in memories if row["disputed"]]:
        problem = counted(len(disputed), "memory is", "memories are") + " disputed"
        advice = "It stays out of the prompt. Correct or forget it; if it was right after all, use this command."
        command = f"basecoat edit {_argument(disputed, 'ID')} --undispute"
        yield Fix(problem=problem, advice=advice, command=command, section="attention")
    yield from _rule_fixes(facts["rules"], facts["tiers"]["L1"]["budget"] or 0)
    if due := sum(row["due"] for row in memories):
        problem = counted(due, "memory is", "memories are") + " due to move"
        advice = "The prompt has not caught up with what is used."
        yield Fix(problem=problem, advice=advice, command="basecoat promote", section="attention")
    if facts["unanswered"]:
        problem = _listed(len(facts["unanswered"]), "question keeps", "questions keep") + " finding nothing"
        advice = "Write the answer down." if facts["private"] else "Write the answer down; --private shows the wording."
        yield Fix(problem=problem, advice=advice, command='basecoat remember "…"', section="patterns")
    if failures := facts["patterns"]["failures"]:
        problem = _listed(len(failures), "failure recurs", "failures recur") + " across sessions"
        advice = "Fix the cause, or keep the way around it as a memory."
        command = 'basecoat remember "…" --category failure'
        yield Fix(problem=problem, advice=advice, command=command, section="patterns")


def _rule_fixes(rules: Rules, budget: int) -> Iterator[Fix]:
    """The command only shows what would move, and never names a standing file."""
    movable = [file["path"] for file in rules["files"] if not file["standing"]]
    command = f"basecoat adopt {_argument(movable[:1], 'FILE')} --move --dry-run"
    remedy = "Narrow a file's applyTo, or adopt it: conduct stays, and the rest arrives when it applies."
    if unused := sum(file["unused"] for file in rules["files"]):
        problem = f"{rules['unused_tokens']:,} tokens on every request were never relevant"
        advice = f"{counted(unused, 'file')} matched none of {rules['requests']:,} prompts and lookups. {remedy}"
        yield Fix(problem=problem, advice=advice, command=command, section="rules")
    elif movable and rules["tokens"] > budget:
        problem = f"{rules['tokens']:,} tokens of hand-written rules load on every request"
        yield Fix(problem=problem, advice=remedy, command=command, section="rules")


def _listed(number: int, noun: str, plural: str) -> str:
    """The length of a list that is cut at `TOP`."""
    return ("At least " if number >= TOP else "") + counted(number, noun, plural)


def _argument(names: list[str], placeholder: str) -> str:
    """The name itself, if there is only one and it can be pasted into any shell."""
    return names[0] if len(names) == 1 and re.fullmatch(r"[\w.][\w./:-]*", names[0]) else placeholder
