"""What the journal's records add up to: which session each belongs to, and each memory's counts. No files here."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from basecoat.ladder import ledger
from basecoat.ladder.ledger import GRANTS, Ledger, Use
from basecoat.ladder.table import Row, Table
from basecoat.model import LOADED, Memory

GAP_SECONDS = 30 * 60
STARTED_SECONDS = 12 * 3600
"""A session that was started by hand and never ended closes after this much silence."""

MAX_MEMORIES = 20_000
_MAX_NAMES = 5000
_MAX_OPEN = 50
_MAX_DAYS = 400
_MAX_RECENT = 400
_MAX_REPEATS = 20


def entry_name(memory: Memory) -> str:
    return f"{memory.id}@{memory.epoch}"


class Tally:
    """This clone's usage, by `entry_name`."""

    def __init__(self, settings: Mapping[str, Any], saved: Mapping[str, Any]) -> None:
        self.settings = settings
        self.sessions: int = saved.get("sessions", 0)
        self.lookups: int = saved.get("lookups", 0)
        self.day: int = saved.get("day", 0)
        self._uses = Table(saved.get("uses", ""))
        # The latest sessions in which a hook has counted each memory.
        self._hooked = Table(saved.get("hooked", ""))
        # Each session's number, by its name.
        self._numbers = Table(saved.get("numbers", ""))
        # Confident hits on hand-written rules, by path. They are no uses; the report names rules that have none.
        self.rules: dict[str, int] = saved.get("rules", {})
        # For each way in which a session can take in uses that name none: its name, and when it was last active.
        self.open: dict[str, tuple[str, int]] = saved.get("open", {})
        # For each day: its new `sessions`, and its uses by the tier that the memory was in.
        self.days: dict[str, dict[str, int]] = saved.get("days", {})

    @property
    def memories(self) -> dict[str, Use]:
        return {name: _use(row) for name, row in self._uses.rows().items()}

    def use(self, name: str) -> Use:
        return _use(self._uses[name])

    def _put(self, name: str, use: Use) -> None:
        self._uses[name] = (use.last, use.uses, use.sessions, use.peak, use.granted, use.granted_at, *use.recent)

    def totals(self) -> dict[str, int]:
        """The uses of each id that has any, over all its epochs."""
        totals: Counter[str] = Counter()
        for name, use in self.memories.items():
            totals[name.rpartition("@")[0]] += use.uses
        return {id: uses for id, uses in totals.items() if uses}

    def by_day(self) -> list[dict[str, Any]]:
        return [
            {
                "day": time.strftime("%Y-%m-%d", time.gmtime(int(day) * 86400)),
                "sessions": counts.get("sessions", 0),
                "uses": sum(counts.values()) - counts.get("sessions", 0),
                "loaded": sum(counts.get(tier, 0) for tier in LOADED),
            }
            for day, counts in sorted(self.days.items())
        ]

    def saved(self) -> dict[str, Any]:
        """Everything as JSON, less the oldest of whatever has outgrown its limit."""
        return {
            "sessions": self.sessions,
            "lookups": self.lookups,
            "day": self.day,
            "uses": self._uses.saved(MAX_MEMORIES),
            "hooked": self._hooked.saved(MAX_MEMORIES, by=-1),
            "numbers": self._numbers.saved(_MAX_NAMES),
            "rules": dict(list(self.rules.items())[-MAX_MEMORIES:]),
            "open": dict(sorted(self.open.items(), key=lambda entry: entry[1][1])[-_MAX_OPEN:]),
            "days": dict(sorted(self.days.items())[-_MAX_DAYS:]),
        }

    def ledger(self, contributor: str) -> Ledger:
        memories = {}
        for name, use in self.memories.items():
            id, _, epoch = name.rpartition("@")
            memories[ledger.key(id, int(epoch))] = use
        # The newest record is not the latest if the clock was behind when it was written.
        today = ledger.today()
        day = max([self.day, *(day for day in map(int, self.days) if day <= today)])
        return Ledger(contributor, self.sessions, day, memories)

    def add(self, record: Mapping[str, Any]) -> None:
        match record["how"]:
            case "start":
                self.open[f"started {record['within']}"] = (record["session"], record["time"])
            case "end":
                self.open.pop(f"started {record['within']}", None)
                self.open.pop("run", None)
            case "grant":
                use, now = self.use(record["name"]), self.sessions
                self._put(record["name"], use._replace(last=now, granted=GRANTS.index(record["tier"]), granted_at=now))
                self.day = max(self.day, record["time"] // 86400)
            case "adopt":
                use, since = self.use(record["name"]), min(record["since"], self.sessions)
                adopted = use._replace(last=max(use.last, since), granted=GRANTS.index(record["tier"]))
                self._put(record["name"], adopted)
            case "carry":
                self._carry(record["names"], record["name"])
            case "drop":
                for name in record["names"]:
                    self._uses[name] = self._hooked[name] = ()
            case how:
                self._count(how, record)

    def _count(self, how: str, record: Mapping[str, Any]) -> None:
        # The newest record decides, not the latest date, so that a clock that was once wrong does no lasting harm.
        self.day = record["time"] // 86400
        self.lookups += how == "lookup"
        day = self.days.setdefault(str(self.day), {})
        session = record["session"] or self._session(record["within"], record["time"])
        if not self.has_counted(session):
            self.sessions += 1
            self._numbers[session] = (self.sessions,)
            day["sessions"] = day.get("sessions", 0) + 1
        (number,) = self._numbers[session]
        for name, tier in {f"{id}@{int(epoch)}": tier for id, epoch, tier in record["used"]}.items():
            use = self.use(name)._replace(last=self.sessions)
            if how != "cited-edit" and (how != "hook" or self._first_by_hook(name, number)):
                use = self._used(use, number)
                day[tier] = day.get(tier, 0) + 1
            self._put(name, use)
        for path in record.get("rules", ()):
            self.rules[path] = self.rules.get(path, 0) + 1

    def has_counted(self, session: str) -> bool:
        return bool(self._numbers[session])

    def started(self, within: str, now: int) -> str | None:
        """The session that was started by hand in this conversation (or in a terminal) and is still open."""
        name, seen = self.open.get(f"started {within}", (None, 0))
        return name if abs(now - seen) < STARTED_SECONDS else None

    def _session(self, within: str, now: int) -> str:
        """A use that names no session belongs to the one started by hand, else to its conversation, else to its run."""
        if name := self.started(within, now):
            self.open[f"started {within}"] = (name, now)
            return name
        if within:
            return within
        name, seen = self.open.get("run", ("", 0))
        self.open["run"] = (name if abs(now - seen) < GAP_SECONDS else f"~{self.sessions + 1}", now)
        return self.open["run"][0]

    def _first_by_hook(self, name: str, number: int) -> bool:
        seen = self._hooked[name]
        if number in seen:
            return False
        self._hooked[name] = (*seen[-_MAX_RECENT:], number)
        return True

    def _used(self, use: Use, number: int) -> Use:
        repeats = use.recent.count(number)
        recent = (*use.recent[1 - _MAX_RECENT :], number) if repeats < _MAX_REPEATS else use.recent
        use = use._replace(uses=use.uses + 1, recent=recent)
        return use if repeats else self._with_peak(use._replace(sessions=use.sessions + 1))

    def _with_peak(self, use: Use) -> Use:
        window = min(self.sessions, self.settings["promote.recent_sessions"])
        used = sum(number > self.sessions - window for number in set(use.recent))
        share = -(-100 * used // max(window, self.settings["promote.l0_min_sessions"], 1))
        return use._replace(peak=max(use.peak, share))

    def _carry(self, names: list[str], survivor: str) -> None:
        known = [name for name in dict.fromkeys([survivor, *names]) if self._uses[name]]
        parts = [self.use(name) for name in known]
        if not parts:
            return
        for name in known:
            self._uses[name] = ()
        merged = ledger.combine(parts, self.sessions)
        self._put(survivor, self._with_peak(merged._replace(recent=merged.recent[-_MAX_RECENT:])))


def _use(row: Row) -> Use:
    if not row:
        return Use()
    last, uses, sessions, peak, granted, granted_at = row[:6]
    return Use(uses, sessions, last, row[6:], peak, granted, granted_at)
