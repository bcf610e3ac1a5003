"""This clone's counts: what the entries of its usage log add up to. No files are read here.

A new kind of count is a case in `add`, and an attribute that `__init__` restores and `saved` returns.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from basecoat.ladder import usage_record
from basecoat.ladder.packed_rows import PackedRows, Row
from basecoat.ladder.usage_record import GRANTS, UsageRecord, Use
from basecoat.model import DAY_SECONDS, WAYS, Memory, checksum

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
    """Return the name under which this clone counts a memory at its current epoch."""
    return f"{memory.id}@{memory.epoch}"


def cue_name(id: str, key: str, value: str) -> str:
    """Return the name under which the firings of one cue are counted. Letter case and spacing make no other cue."""
    cue = " ".join([key, *value.casefold().split()])
    return f"{id}@{checksum(cue)}"


class UsageCounts:
    """This clone's sessions, and its uses by `entry_name`."""

    def __init__(self, settings: Mapping[str, Any], saved: Mapping[str, Any]) -> None:
        self.settings = settings
        self.sessions: int = saved.get("sessions", 0)
        self.day: int = saved.get("day", 0)
        self._uses = PackedRows(saved.get("uses", ""))
        # The latest sessions in which a hook has counted each memory.
        self._hooked = PackedRows(saved.get("hooked", ""))
        # Each session's number, by its name.
        self._numbers = PackedRows(saved.get("numbers", ""))
        # How often each cue has brought its memory, by `cue_name`. That is no use, and is never shared.
        self._fired = PackedRows(saved.get("fired", ""))
        # How often each memory's guards stopped a call, and how often it was repeated, by id and edition.
        self._stops = PackedRows(saved.get("stops", ""))
        # For each way in which a session can take in uses that name none: its name, and when it was last active.
        self.open: dict[str, tuple[str, int]] = saved.get("open", {})
        # For each day on which anything was counted, its new `sessions`.
        self.days: dict[str, dict[str, int]] = saved.get("days", {})

    @property
    def memories(self) -> dict[str, Use]:
        return {name: _use(row) for name, row in self._uses.rows().items()}

    def use(self, name: str) -> Use:
        return _use(self._uses[name])

    def fired(self, id: str, key: str, value: str) -> int:
        """Return how often one cue has brought a memory into a context."""
        row = self._fired[cue_name(id, key, value)]
        return row[1] if row else 0

    def _put(self, name: str, use: Use) -> None:
        self._uses[name] = (use.last, use.uses, use.sessions, use.peak, use.granted, use.granted_at, *use.recent)

    def totals(self) -> dict[str, int]:
        """Return the uses of each id that has any, over all its epochs."""
        totals: Counter[str] = Counter()
        for name, use in self.memories.items():
            totals[name.rpartition("@")[0]] += use.uses
        return {id: uses for id, uses in totals.items() if uses}

    def saved(self) -> dict[str, Any]:
        """Return the counts as JSON data, less the oldest of whatever has outgrown its limit."""
        return {
            "sessions": self.sessions,
            "day": self.day,
            "uses": self._uses.saved(MAX_MEMORIES),
            "hooked": self._hooked.saved(MAX_MEMORIES, by=-1),
            "fired": self._fired.saved(MAX_MEMORIES),
            "stops": self._stops.saved(MAX_MEMORIES),
            "numbers": self._numbers.saved(_MAX_NAMES),
            "open": dict(sorted(self.open.items(), key=lambda entry: entry[1][1])[-_MAX_OPEN:]),
            "days": dict(sorted(self.days.items())[-_MAX_DAYS:]),
        }

    def record(self, contributor: str) -> UsageRecord:
        """Return the counts in the form that the rules read and that `sync` shares."""
        memories = {}
        for name, use in self.memories.items():
            id, _, epoch = name.rpartition("@")
            memories[usage_record.key(id, int(epoch))] = use
        stops = {}
        for name, row in self._stops.rows().items():
            id, _, edition = name.rpartition("@")
            stops[usage_record.key(id, int(edition))] = (row[1], row[2])
        # The newest entry is not the latest if the clock was behind when it was written.
        today = usage_record.today()
        day = max([self.day, *(day for day in map(int, self.days) if day <= today)])
        return UsageRecord(contributor, self.sessions, day, memories, stops=stops)

    def add(self, entry: Mapping[str, Any]) -> None:
        """Count one entry of the usage log. A kind that this version does not know is skipped."""
        match entry["how"]:
            case "start":
                self.open[f"started {entry['within']}"] = (entry["session"], entry["time"])
            case "end":
                self.open.pop(f"started {entry['within']}", None)
                self.open.pop("run", None)
            case "grant":
                self._grant(entry["name"], entry["tier"], entry["time"])
            case "adopt":
                self._adopt(entry["name"], entry["tier"], entry["since"])
            case "carry":
                self._carry(entry["names"], entry["name"])
            case "drop":
                for name in entry["names"]:
                    self._uses[name] = ()
                    self._hooked[name] = ()
            case "fired":
                for cue in entry["cues"]:
                    self._fired[cue_name(*cue)] = (self.sessions, self.fired(*cue) + 1)
            case "stop":
                self._stop(entry["name"], repeated=bool(entry["repeated"]))
            case how if how in WAYS:
                self._count(how, entry)

    def _stop(self, name: str, *, repeated: bool) -> None:
        _, stops, repeats = self._stops[name] or (0, 0, 0)
        if repeated:
            self._stops[name] = (self.sessions, stops, min(stops, repeats + 1))
        else:
            self._stops[name] = (self.sessions, stops + 1, repeats)

    def _grant(self, name: str, tier: str, when: int) -> None:
        """Note that a person moved a memory to a tier by hand."""
        granted = self.use(name)._replace(last=self.sessions, granted=GRANTS.index(tier), granted_at=self.sessions)
        self._put(name, granted)
        self.day = max(self.day, when // DAY_SECONDS)

    def _adopt(self, name: str, tier: str, idle_since: int) -> None:
        """Make this clone's usage explain a memory's tier, as if it was last used in session `idle_since`."""
        use = self.use(name)
        last = max(use.last, min(idle_since, self.sessions))
        self._put(name, use._replace(last=last, granted=GRANTS.index(tier)))

    def _count(self, how: str, entry: Mapping[str, Any]) -> None:
        # The newest entry decides, not the latest date, so that a clock that was once wrong does no lasting harm.
        self.day = entry["time"] // DAY_SECONDS
        day = self.days.setdefault(str(self.day), {})
        session = entry["session"] or self._session(entry["within"], entry["time"])
        if not self.has_counted(session):
            self.sessions += 1
            self._numbers[session] = (self.sessions,)
            day["sessions"] = day.get("sessions", 0) + 1
        (number,) = self._numbers[session]
        for name in dict.fromkeys(f"{id}@{int(epoch)}" for id, epoch, _ in entry["used"]):
            use = self.use(name)._replace(last=self.sessions)
            if how != "cited-edit" and (how not in ("hook", "guard") or self._first_by_hook(name, number)):
                use = self._used(use, number)
            self._put(name, use)

    def has_counted(self, session: str) -> bool:
        return bool(self._numbers[session])

    def started(self, within: str, now: int) -> str | None:
        """Return the session that was started by hand in this conversation (or in a terminal), if it is open."""
        name, seen = self.open.get(f"started {within}", (None, 0))
        return name if abs(now - seen) < STARTED_SECONDS else None

    def _session(self, within: str, now: int) -> str:
        """Return the session for a use that names none: one started by hand, else the conversation, else the run."""
        name = self.started(within, now)
        if name:
            self.open[f"started {within}"] = (name, now)
            return name
        if within:
            return within
        name, seen = self.open.get("run", ("", 0))
        if abs(now - seen) >= GAP_SECONDS:
            name = f"~{self.sessions + 1}"
        self.open["run"] = (name, now)
        return name

    def _first_by_hook(self, name: str, number: int) -> bool:
        """Note that a hook matched a memory in session `number`. Returns whether that was the first time."""
        seen = self._hooked[name]
        if number in seen:
            return False
        self._hooked[name] = (*seen[-_MAX_RECENT:], number)
        return True

    def _used(self, use: Use, number: int) -> Use:
        """Return `use` with one more use, in session `number`."""
        repeats = use.recent.count(number)
        use = use._replace(uses=use.uses + 1)
        if repeats < _MAX_REPEATS:
            use = use._replace(recent=(*use.recent, number)[-_MAX_RECENT:])
        if repeats:
            return use
        return self._with_peak(use._replace(sessions=use.sessions + 1))

    def _with_peak(self, use: Use) -> Use:
        """Return `use` with its peak raised to its share of the recent sessions, if that is higher."""
        window = min(self.sessions, self.settings["promote.recent_sessions"])
        used = sum(number > self.sessions - window for number in set(use.recent))
        pool = max(window, self.settings["promote.l0_min_sessions"], 1)
        percent_rounded_up = (100 * used + pool - 1) // pool
        return use._replace(peak=max(use.peak, percent_rounded_up))

    def _carry(self, names: list[str], survivor: str) -> None:
        """Move the uses of `names` to `survivor`."""
        known = [name for name in dict.fromkeys([survivor, *names]) if self._uses[name]]
        parts = [self.use(name) for name in known]
        if not parts:
            return
        for name in known:
            self._uses[name] = ()
        merged = usage_record.combine(parts, self.sessions)
        self._put(survivor, self._with_peak(merged._replace(recent=merged.recent[-_MAX_RECENT:])))


def _use(row: Row) -> Use:
    if not row:
        return Use()
    last, uses, sessions, peak, granted, granted_at = row[:6]
    return Use(uses, sessions, last, recent=row[6:], peak=peak, granted=granted, granted_at=granted_at)
