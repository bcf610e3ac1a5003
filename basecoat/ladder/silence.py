"""How long each contributor has been silent, measured so that no single wrong clock can silence anyone.

Every date comes from someone's clock, so it needs support. Time has passed if this clone's clock and another
contributor's agree that it has, or if this clone has worked through that time without hearing from them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from basecoat.ladder.usage_record import UsageRecord

DAYS_A_SESSION = 3
"""How many days of this clone's clock one of its sessions supports, where no other clock does."""


class Heard(NamedTuple):
    """What this clone knows of one contributor's latest record."""

    stamp: str
    """Changes whenever they have worked."""
    day: int
    """Our best estimate of when that was."""
    own_sessions: int
    """How many sessions this clone had had when the record arrived."""
    silent_days: int


class LastSync(NamedTuple):
    """The day of a sync by this clone's clock, its sessions until then, and what it heard from each contributor."""

    day: int
    sessions: int
    heard: dict[str, Heard]


NEVER = LastSync(0, 0, {})


def measure(previous: LastSync, others: Sequence[UsageRecord], *, today: int, sessions: int) -> LastSync:
    """Return everyone's silence, given the records that a sync has just fetched."""
    agreed_day = min(today, max((other.day for other in others), default=0))
    heard = {}
    for other in others:
        stamp = f"{other.sessions} {other.day}"
        known = previous.heard.get(other.contributor)
        if not known or known.stamp != stamp:
            # Whatever it says, a new record arrived after our last sync.
            known = Heard(stamp, day=max(other.day, previous.day), own_sessions=sessions, silent_days=0)
        stated = [day for day in (other.day, other.team_day) if day <= today]
        day = max([min(known.day, today), *stated])
        worked_through = min(today - day, DAYS_A_SESSION * (sessions - known.own_sessions))
        agreed = agreed_day - max(day, other.day)
        heard[other.contributor] = known._replace(day=day, silent_days=max(0, agreed, worked_through))
    return LastSync(today, sessions, heard)


def redated(own: UsageRecord, others: Sequence[UsageRecord], sync: LastSync) -> list[UsageRecord]:
    """Return everyone's records dated by their silence at the last sync, which is the form that the rules compare."""
    silent = {name: heard.silent_days for name, heard in sync.heard.items()}
    now = 1 + max(silent.values(), default=0)
    dated = [other._replace(day=now - silent.get(other.contributor, 0)) for other in others]
    return [own._replace(day=now) if own.day else own, *dated]


def with_team_day(own: UsageRecord, *, today: int, latest_known: int) -> UsageRecord:
    """Return our record with its day also by the team's clocks, if ours is behind a day that they have reached."""
    if latest_known <= today:
        return own
    return own._replace(team_day=own.day + latest_known - today)
