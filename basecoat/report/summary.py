"""The report as data. Its headline says what happened, and judges nothing."""

from datetime import date
from typing import Literal, TypedDict

from basecoat.model import counted
from basecoat.report import advice
from basecoat.report.advice import Fix
from basecoat.report.facts import Facts, Totals, totals
from basecoat.report.requests import DAYS, Tokens


class Verdict(TypedDict):
    """There are no shared memories, nothing has happened yet, nothing has for 30 days, or something has."""

    state: Literal["empty", "early", "idle", "active"]
    headline: str
    detail: str


class Report(Facts):
    verdict: Verdict
    totals: Totals
    fixes: list[Fix]
    setup: list[Fix]


def conclude(facts: Facts) -> Report:
    """Return the facts with their headline, totals and advice."""
    summed = totals(facts)
    return {
        "verdict": _verdict(facts, summed),
        "totals": summed,
        "fixes": advice.fixes(facts),
        "setup": advice.setup(facts),
        **facts,
    }


def _verdict(facts: Facts, summed: Totals) -> Verdict:
    shared = [row for row in facts["memories"] if row["scope"] != "personal"]
    cost = _cost(facts["tokens"])
    if not shared:
        return Verdict(state="empty", headline="No shared memories yet", detail=cost)
    last_use = facts["last_use"]
    if last_use and (date.fromisoformat(facts["day"]) - date.fromisoformat(last_use)).days > DAYS:
        detail = f"The counts below are from before then. {cost}"
        return Verdict(state="idle", headline=f"No use is known since {last_use}", detail=detail)
    headline = _happened(summed, uses=sum(row["uses"] for row in shared))
    if not headline:
        return Verdict(state="early", headline="No use is known yet", detail=cost)
    return Verdict(state="active", headline=headline, detail=cost)


def _happened(summed: Totals, uses: int) -> str:
    """Return the most telling thing that has happened, or "" if nothing has."""
    stops = summed["stops"]
    if stops["fired"]:
        return f"Guards stopped {counted(stops['fired'], 'call')}, and agents complied with {stops['obeyed']:,}"
    if summed["delivered"]:
        return f"Cues delivered {counted(summed['delivered'], 'rule')}"
    return f"Memories were used {counted(uses, 'time')}" if uses else ""


def _cost(tokens: Tokens) -> str:
    everything = f"Loading every rule and memory would take {tokens['everything']:,}."
    if tokens["average"] is None:
        return f"Every request starts with {counted(tokens['always'], 'token')} of instructions. {everything}"
    average = f"An average request carried {tokens['average']:,} tokens, of which {tokens['overhead']:,}"
    return f"{average} are basecoat's own. {everything}"
