"""Whether the prompt is worth its tokens: the share of uses that it already held."""

from datetime import date, timedelta
from typing import Literal, TypedDict

from basecoat.ladder.usage_counts import Day
from basecoat.model import LOADED
from basecoat.report.memories import Row

DAYS = 30


class Loaded(TypedDict):
    """On the basis "clone", uses of what was loaded at the time; on "team", recent uses of what is loaded now."""

    basis: Literal["clone", "team"]
    uses: int
    loaded: int
    days: list[Day]


def loaded(by_day: list[Day], memories: list[Row]) -> Loaded:
    """Over the 30 days up to this clone's last use. A clone with none, as in CI, has only the team's ledgers."""
    if used := [day["day"] for day in by_day if day["uses"]]:
        known, last = {day["day"]: day for day in by_day}, date.fromisoformat(used[-1])
        span = [str(last - timedelta(ago)) for ago in reversed(range(DAYS))]
        days = [known.get(day, {"day": day, "sessions": 0, "uses": 0, "loaded": 0}) for day in span]
        uses = sum(day["uses"] for day in days)
        held = sum(day["loaded"] for day in days)
        return {"basis": "clone", "uses": uses, "loaded": held, "days": days}
    held = sum(
        sum(row["recent"]) for row in memories if row["tier"] in LOADED and not (row["stale"] or row["disputed"])
    )
    return {"basis": "team", "uses": sum(sum(row["recent"]) for row in memories), "loaded": held, "days": []}
