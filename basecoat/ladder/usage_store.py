"""The usage folder: this clone's counts, and its copy of the team's records as of the last sync.

The counts are a snapshot plus the log since. To fold the log in, it is renamed, and the snapshot says how far each
renamed file was read. So a writer that still had the file open loses nothing, and nor does a crash.
"""

import os
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from basecoat import files, state
from basecoat.errors import BusyError, FormatError
from basecoat.ladder import silence, usage_record
from basecoat.ladder.packed_rows import PackedRows
from basecoat.ladder.silence import Heard, LastSync
from basecoat.ladder.usage_counts import UsageCounts
from basecoat.ladder.usage_record import UsageRecord
from basecoat.model import Problem, counted
from basecoat.repo import Repo

_LIVE = os.path.basename(state.USAGE_LOG.name)
_FOLD_AT_BYTES = 12_000
_GRACE_SECONDS = 5
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError)


class _Layout(NamedTuple):
    """What changes when someone folds the log."""

    snapshot_stamp: tuple[int, int, int] | None
    folded: list[str]


class CountsReader:
    """Reads this clone's counts from the snapshot and the log."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.folder = state.USAGE_LOG.folder(repo)
        self._snapshot = state.USAGE_SNAPSHOT.path(repo)
        self._layout: _Layout | None = None
        self._read: dict[str, int] = {}

    def refresh(self) -> UsageCounts:
        """Return the counts, reading only what is new. A long log is folded into the snapshot."""
        self._catch_up()
        if self._read.get(_LIVE, 0) > _FOLD_AT_BYTES:
            with suppress(OSError, BusyError), state.USAGE_SNAPSHOT.locked(self.repo, wait=0):
                self._fold()
        return self._counts

    def repair(self) -> list[Problem]:
        """Set damaged files aside, and say what was wrong."""
        found = {}
        live = self.folder / _LIVE
        with state.USAGE_SNAPSHOT.locked(self.repo):
            self._catch_up()
            data = live.read_bytes() if live.exists() else b""
            lines = [line for line in data.split(b"\n") if line]
            torn = len(lines) - len(state.parse_log(data))
            if torn:
                found[live] = f"had {counted(torn, 'torn line')}; every other use is counted"
            if self._is_damaged:
                found[self._snapshot] = "was damaged and is set aside; older uses no longer count"
            if found:
                live.touch()
                self._fold()
            if has_team(self.repo) and not team_records(self.repo):
                team = _set_aside(state.TEAM_USAGE.path(self.repo))
                found[team] = "was damaged and is set aside; run `basecoat sync --force`"
        return [(str(path), "warning", message) for path, message in found.items()]

    def _catch_up(self) -> None:
        """Count the unread entries, and start again if another process folded the log meanwhile."""
        while True:
            layout = self._look()
            has_shrunk = _size(self.folder / _LIVE) < self._read.get(_LIVE, 0)
            if layout != self._layout or has_shrunk:
                self._restore()
                self._layout = layout
            self._counts.settings = self.repo.settings
            for name in (*layout.folded, _LIVE):
                self._replay(name)
            if self._look() == layout:
                return

    def _restore(self) -> None:
        saved = state.USAGE_SNAPSHOT.read(self.repo)
        try:
            self._counts = UsageCounts(self.repo.settings, saved)
            self._read = dict(saved.get("read", {}))
        except _DAMAGE:
            saved = {}
            self._counts = UsageCounts(self.repo.settings, saved)
            self._read = {}
        self._is_damaged = not saved and self._snapshot.exists()

    def _look(self) -> _Layout:
        """Return the snapshot's stamp and the names of the renamed logs."""
        stamp, folded = None, []
        with suppress(OSError):
            folded = sorted(name for name in os.listdir(self.folder) if name.endswith(".folded"))
            found = self._snapshot.stat()
            stamp = found.st_ino, found.st_mtime_ns, found.st_size
        return _Layout(stamp, folded)

    def _replay(self, name: str) -> None:
        """Count the whole lines of one log that have not been read yet."""
        with suppress(FileNotFoundError, NotADirectoryError), open(self.folder / name, "rb") as file:
            file.seek(self._read.get(name, 0))
            data = file.read()
            whole = data[: data.rfind(b"\n") + 1]
            self._read[name] = self._read.get(name, 0) + len(whole)
            for entry in state.parse_log(whole):
                with suppress(*_DAMAGE):
                    self._counts.add(entry)

    def _fold(self) -> None:
        """Rename the log, write a snapshot that includes it, and delete the logs that nobody can still have open."""
        self._catch_up()
        if self._is_damaged:
            _set_aside(self._snapshot)
        older = self._look().folded
        done = [name for name in older if abs(time.time() - (self.folder / name).stat().st_mtime) > _GRACE_SECONDS]
        renamed = f"{time.time_ns():020}.folded"
        files.rename(self.folder / _LIVE, self.folder / renamed)
        self._layout = None
        self._read[renamed] = self._read.pop(_LIVE, 0)
        for name in (*older, renamed):
            self._replay(name)
        read = {name: self._read[name] for name in (*older, renamed)}
        state.USAGE_SNAPSHOT.write(self.repo, self._counts.saved() | {"read": read})
        for name in done:
            (self.folder / name).unlink()


def contributor(repo: Repo) -> str:
    """Return this clone's random name in the team, making one on first use."""
    path = state.CONTRIBUTOR.path(repo)

    def is_named() -> bool:
        return path.exists() and bool(re.fullmatch(rb"[0-9a-f]{16}", path.read_bytes().strip()))

    if not is_named():
        with state.CONTRIBUTOR.locked(repo):
            if not is_named():
                files.write_atomic(path, os.urandom(8).hex())
    return path.read_text("ascii").strip()


def export(repo: Repo, ids: Collection[str], latest_known: int = 0) -> bytes | None:
    """Return what `sync` publishes about these memories, or None before there is anything to say.

    `latest_known` is the latest day that anyone's clock is known to have reached.
    """
    own = CountsReader(repo).refresh().record("")
    own = silence.with_team_day(own, today=usage_record.today(), latest_known=latest_known)
    return usage_record.encode(own, ids, repo.settings["promote.recent_sessions"]) if own.day else None


def store_team(repo: Repo, blobs: Mapping[str, bytes]) -> list[str]:
    """Replace what we know of the other contributors. Returns a warning for each record that was skipped."""
    records, warnings = [], []
    for name, data in sorted(blobs.items()):
        try:
            records.append(usage_record.decode(name, data))
        except FormatError as error:
            warnings.append(f"skipped the usage of contributor {name}: it {error}")
    fields: dict[str, Any] = {"ledgers": [(one.contributor, one.sessions, one.day, one.memories) for one in records]}
    team_days = {one.contributor: one.team_day for one in records if one.team_day}
    if team_days:
        fields["team_days"] = team_days
    stops = {one.contributor: one.stops for one in records if one.stops}
    if stops:
        fields["stops"] = stops
    state.TEAM_USAGE.write(repo, fields)
    return warnings


def team_records(repo: Repo) -> list[UsageRecord]:
    """Return the other contributors' records; none if our copy is damaged."""
    with suppress(*_DAMAGE):
        saved = state.TEAM_USAGE.read(repo)
        records = []
        for name, sessions, day, memories in saved.get("ledgers", ()):
            team_day = saved.get("team_days", {}).get(name, 0)
            stops = usage_record.restore_stops(saved.get("stops", {}).get(name, {}))
            records.append(UsageRecord(name, sessions, day, usage_record.restore(memories), team_day, stops))
        return records
    return []


def last_sync(repo: Repo) -> LastSync:
    """Return what the last sync heard from each contributor."""
    saved = state.LAST_SYNC.read(repo)
    if "heard" not in saved:
        return silence.NEVER
    return LastSync(saved["day"], saved["sessions"], {name: Heard(*row) for name, row in saved["heard"].items()})


def mark_synced(repo: Repo) -> None:
    """Measure and save everyone's silence. It stands until the next sync."""
    sessions = CountsReader(repo).refresh().sessions
    measured = silence.measure(last_sync(repo), team_records(repo), today=usage_record.today(), sessions=sessions)
    state.LAST_SYNC.write(repo, measured._asdict())


def all_records(repo: Repo, own: UsageRecord) -> list[UsageRecord]:
    """Return everyone's records, dated for the rules."""
    others = team_records(repo)
    return silence.redated(own, others, last_sync(repo)) if others else [own]


def settled(repo: Repo) -> PackedRows:
    """Return, by entry name, each rung that our own uses had earned and that the last `promote` could not give."""
    return PackedRows(str(state.SETTLED.read(repo).get("rungs", "")))


def settle(repo: Repo, rungs: PackedRows) -> None:
    """Save what `settled` returns."""
    if rungs.saved() != settled(repo).saved():
        with suppress(OSError):
            state.SETTLED.write(repo, {"rungs": rungs.saved()})


def has_team(repo: Repo) -> bool:
    """Return whether our copy of the team's usage holds anyone, without reading it."""
    return _size(state.TEAM_USAGE.path(repo)) > len(files.sealed(b'{"format":1,"ledgers":[]}'))


def _set_aside(path: Path) -> Path:
    files.rename(path, path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
    return path


def _size(path: Path) -> int:
    """Return 0 for a missing file: another process may rename the log at any moment."""
    try:
        return path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0
