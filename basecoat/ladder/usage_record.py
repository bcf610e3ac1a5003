"""The copy of one contributor's counts that the team gets, and its encoding.

It holds hashed memory ids, session numbers and days. Nothing that arrives is trusted before `decode`. Version 0.1.0
skips a key that it does not know, but refuses a longer `Use` or a higher format: a new count gets a key of its own.
"""

import json
import re
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from basecoat.errors import FormatError
from basecoat.model import DAY_SECONDS, Memory

FORMAT = 1
MAX_MEMORIES = 2000
MAX_STOPS = 1000
MAX_RECORD_BYTES = 1_000_000
GRANTS = ("", "L2", "L1", "L0")
_MERGED = r"(\S+)@(\d{1,9})=(\d{1,9})"
"""An entry of a memory's `merged:`. `db:old@2=0` counts db:old's uses at epoch 2 while the memory is at epoch 0."""

_MAX_NUMBER = 10**9
_FRAME_BYTES = 200


class Use(NamedTuple):
    """One contributor's evidence about one memory at one epoch. Their sessions are numbered from 1."""

    uses: int = 0
    sessions: int = 0
    last: int = 0
    """How many sessions they had had at the latest use, edit of a cited file, or manual promotion."""
    recent: tuple[int, ...] = ()
    """The session of each of the latest uses."""
    peak: int = 0
    """The highest share of their recent sessions that ever used it, in percent: what explains L0 long afterwards."""
    granted: int = 0
    """The tier that they gave it by hand, as an index into GRANTS."""
    granted_at: int = 0


class UsageRecord(NamedTuple):
    """One contributor's usage, as the rules read it."""

    contributor: str
    sessions: int
    day: int
    """The day of the newest record, counted from 1970."""
    memories: dict[str, Use]
    """By `key`."""
    team_day: int = 0
    """`day` by the clocks of the rest of the team, if its owner's was behind them."""
    stops: Mapping[str, tuple[int, int]] = {}
    """How often a memory's guards stopped a call, and how often it was repeated, by `key` with their edition."""


def today() -> int:
    """Return today by this machine's clock, in days since 1970."""
    return int(time.time() // DAY_SECONDS)


def key(id: str, epoch: int = 0) -> str:
    """Return a memory's hashed name in a record. Each epoch has its own, so older uses stop counting everywhere."""
    from hashlib import blake2s

    return f"{blake2s(id.encode(errors='replace'), digest_size=8).hexdigest()}.{epoch}"


def keys(memory: Memory) -> list[str]:
    """Return the keys whose uses count for a memory: its own, and those of the memories merged into it."""
    return [key(id, epoch) for id, epoch in _sources(memory)]


def merged_field(memories: Sequence[Memory]) -> tuple[str, ...]:
    """Return the `merged:` entries that give the first memory the uses of the others, in every clone."""
    sources = dict.fromkeys(source for memory in memories for source in _sources(memory))
    _, *others = sources
    return tuple(f"{id}@{epoch}={memories[0].epoch}" for id, epoch in others)


def _sources(memory: Memory) -> list[tuple[str, int]]:
    sources = [(memory.id, memory.epoch)]
    for entry in memory.merged:
        found = re.fullmatch(_MERGED, entry)
        if found and int(found[3]) == memory.epoch:
            sources.append((found[1], int(found[2])))
    return list(dict.fromkeys(sources))


def combine(parts: Sequence[Use], sessions: int) -> Use:
    """Return one contributor's uses of several memories as the uses of one. They have had `sessions` sessions."""
    if len(parts) == 1:
        return parts[0]
    recent = sorted(number for part in parts for number in part.recent)
    counted_twice = sum(len(set(part.recent)) for part in parts) - len(set(recent))
    granted, granted_at = max((part.granted, part.granted_at) for part in parts)
    return Use(
        uses=sum(part.uses for part in parts),
        sessions=min(sessions, sum(part.sessions for part in parts) - counted_twice),
        last=max(part.last for part in parts),
        recent=tuple(recent),
        peak=min(100, sum(part.peak for part in parts)),
        granted=granted,
        granted_at=granted_at,
    )


def stem(key: str) -> str:
    """Return the part of a key that all of a memory's epochs share."""
    return key.partition(".")[0]


def newest(records: Iterable[UsageRecord]) -> list[UsageRecord]:
    """Return each contributor's newest record, sorted by contributor."""
    found: dict[str, UsageRecord] = {}
    for record in records:
        other = found.get(record.contributor)
        if other is None or _age(record) > _age(other):
            found[record.contributor] = record
    return [found[contributor] for contributor in sorted(found)]


def _age(record: UsageRecord) -> tuple[object, ...]:
    uses = sum(use.uses for use in record.memories.values())
    return record.sessions, record.day, uses, sorted(record.memories.items())


def encode(record: UsageRecord, ids: Collection[str], window: int) -> bytes:
    """Return a record as bytes, with only these ids: the most recently used that fit, and `window` recent sessions."""
    stems = {stem(key(id)) for id in ids}
    kept = sorted((-use.last, name) for name, use in record.memories.items() if stem(name) in stems)
    memories = {}
    shared = [(name, counts) for name, counts in record.stops.items() if stem(name) in stems]
    stops = dict(sorted(shared, key=lambda entry: entry[1], reverse=True)[:MAX_STOPS])
    room = MAX_RECORD_BYTES - _FRAME_BYTES - len(json.dumps(stops))
    for _, name in kept[:MAX_MEMORIES]:
        use = record.memories[name]
        use = use._replace(recent=tuple(number for number in use.recent if number > record.sessions - window))
        room -= len(json.dumps({name: use}))
        if room < 0:
            break
        memories[name] = use
    fields = {"format": FORMAT, "sessions": record.sessions, "day": record.day, "memories": memories}
    if record.team_day:
        fields["team_day"] = record.team_day
    if stops:
        fields["stops"] = stops
    return json.dumps(fields, separators=(",", ":"), sort_keys=True).encode() + b"\n"


def decode(contributor: str, data: bytes) -> UsageRecord:
    """Return the record in `data`. Raises FormatError if it is malformed or too large."""
    if len(data) > MAX_RECORD_BYTES:
        raise FormatError(f"is larger than {MAX_RECORD_BYTES:,} bytes")
    try:
        fields = json.loads(data)
        if fields["format"] > FORMAT:
            raise FormatError("was written by a newer basecoat; upgrade basecoat")
        memories = restore(fields["memories"])
        stops = restore_stops(fields.get("stops", {}))
        record = UsageRecord(contributor, fields["sessions"], fields["day"], memories, fields.get("team_day", 0), stops)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise FormatError("is not a usage record") from None
    uses = record.memories.values()
    numbers = [record.sessions, record.day, record.team_day]
    numbers += [number for counts in record.stops.values() for number in counts]
    for use in uses:
        numbers += (use.uses, use.sessions, use.last, *use.recent, use.peak, use.granted, use.granted_at)
    if set(map(type, numbers)) != {int} or min(numbers) < 0 or max(numbers) > _MAX_NUMBER:
        raise FormatError("holds something that is not a count")
    uses_add_up = len(uses) <= MAX_MEMORIES and all(_adds_up(use, record.sessions) for use in uses)
    if not uses_add_up or any(repeated > fired for fired, repeated in record.stops.values()):
        raise FormatError("holds counts that contradict each other")
    return record


def restore(memories: dict[str, Any]) -> dict[str, Use]:
    """Return the uses that their JSON form stands for."""
    return {
        name: Use(uses, sessions, last, tuple(recent), peak, granted, granted_at)
        for name, (uses, sessions, last, recent, peak, granted, granted_at) in memories.items()
    }


def restore_stops(stops: dict[str, Any]) -> dict[str, tuple[int, int]]:
    """Return the guards' counts that their JSON form stands for."""
    return {name: (fired, repeated) for name, (fired, repeated) in stops.items()}


def _adds_up(use: Use, sessions: int) -> bool:
    latest = max(use.sessions, use.last, use.granted_at, *use.recent)
    has_enough_uses = use.uses >= max(len(use.recent), use.sessions)
    return latest <= sessions and has_enough_uses and use.peak <= 100 and use.granted < len(GRANTS)
