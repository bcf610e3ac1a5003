"""From transcripts to the journal. Only what is new in a file is taken, and a bad line costs nothing but itself."""

import json
import os
import re
import sys
import time
import zlib
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple, TypedDict

from basecoat import files, safety, state
from basecoat.errors import BasecoatError, FormatError
from basecoat.events import Event
from basecoat.hosts.transcripts import Neutral, Reader
from basecoat.model import Progress
from basecoat.repo import Repo
from basecoat.sessions import discovery, journal, privacy
from basecoat.sessions.worktrees import Worktrees

SEGMENT_BYTES = 2_000_000
TRANSCRIPT_LAG = 1.0
"""Seconds by which a transcript may trail its hooks."""
MAX_PROBLEMS = 1000
_CHECKED_BYTES = 1 << 17
_UNKNOWN = "is not a transcript or an export; expected UTF-8 text with one JSON object a line (docs/file-formats.md)"


class Problem(TypedDict):
    """Why a line could not be read, or with line 0, a whole file."""

    path: str
    line: int
    message: str


class Imported(TypedDict):
    """What an import did.

    `read` events were taken from the files, `events` of them were new, and `waiting` are still in the journal.
    `failed` are named files that could not be read, and `skipped` the other files that were passed over.
    """

    files: int
    unchanged: int
    sessions: int
    read: int
    events: int
    waiting: int
    forgotten: int
    malformed: int
    problems: list[Problem]
    failed: list[Problem]
    skipped: list[Problem]


class _Position(NamedTuple):
    """The start of a line."""

    offset: int = 0
    line: int = 1


class _Cursor(NamedTuple):
    """How far a file has been read: its whole lines end at `reached`, and a later reading starts at `offset`."""

    size: int = 0
    mtime_ns: int = 0
    reached: int = 0
    checksum: int = 0
    offset: int = 0
    line: int = 1


class Importer:
    """Reads files into the journal. `restore` reads them whole again, and lets forgotten sessions in them back in."""

    def __init__(self, repo: Repo, progress: Progress | None = None, *, restore: bool = False) -> None:
        self.repo, self.progress, self.restore = repo, progress, restore
        self.worktrees = Worktrees(repo)
        self.result = Imported(
            files=0, unchanged=0, sessions=0, read=0, events=0, waiting=0, forgotten=0, malformed=0,
            problems=[], failed=[], skipped=[],
        )  # fmt: skip
        self._known = {} if restore else self._cursors()
        self._reached: dict[str, _Cursor] = {}
        self._batch: list[Event] = []
        self._pinned: list[Event] = []
        self._sessions: set[str] = set()
        self._size = self._done = self._total = 0
        self._roots_for = cache(self.worktrees.roots_for)

    def find(self, paths: Sequence[Path]) -> list[Path]:
        """Return the files among these files and folders (`-` is standard input), or with none, this repository's."""
        for path in paths:
            if not path.exists() and str(path) != "-":
                raise BasecoatError(f"{path} does not exist; name a transcript, an export or a folder of them")
        if paths:
            named = [file for path in paths for file in (discovery.under(path) if path.is_dir() else [path])]
            return discovery.oldest_first(dict.fromkeys(named))
        found = discovery.transcripts(self.worktrees)
        self.result["skipped"] += [Problem(path=str(path), line=0, message=why) for path, why in found.skipped]
        return found.transcripts

    def read(self, found: Sequence[Path]) -> Imported:
        """Take the new events of these files into the journal."""
        self._total = sum(map(_size, found))
        for path in found:
            try:
                self._file(path)
            except FormatError as error:
                self.result["failed"].append(Problem(path=str(path), line=0, message=str(error)))
        self._flush()
        for event in self._pinned:
            name = state.event_key(privacy.name(event.session), privacy.name(event.id))
            state.PINNING.touch(self.repo, name)
        if self._reached:
            state.CURSORS.write(self.repo, self._cursors() | self._reached, durable=False)
        if self.progress:
            self.progress(self._total, self._total)
        self.result["sessions"] = len(self._sessions)
        return self.result

    def _cursors(self) -> dict[str, _Cursor]:
        """Return the stored cursors. One of another form is dropped, so that its file is read whole again."""
        stored = state.CURSORS.read(self.repo)
        return {key: _Cursor(*cells) for key, cells in stored.items() if _is_cursor(cells)}

    def _file(self, path: Path) -> None:
        if str(path) == "-":
            self._read(sys.stdin.buffer, path, _Cursor())
            return
        with discovery.opened(path) as stream:
            size, changed = discovery.stamp(stream, path)
            key = state.key(os.path.realpath(path))
            known = self._known.get(key, _Cursor())
            if (known.size, known.mtime_ns) == (size, changed):
                self.result["unchanged"] += 1
                self._done += size
                return
            has_grown = stream.seekable() and _checksum(stream, known.reached) == known.checksum
            reached, restart = self._read(stream, path, known if has_grown else _Cursor())
            if stream.seekable():
                checksum = _checksum(stream, reached)
                self._reached[key] = _Cursor(size, changed, reached, checksum, *restart)
            elif path.is_file():
                self._reached[key] = _Cursor(size, changed)

    def _read(self, stream: IO[bytes], path: Path, cursor: _Cursor) -> tuple[int, _Position]:
        """Take the events after a cursor. Returns where the whole lines end, and where to start the next time.

        That is at the last prompt but one: the lines from there on tell a reader of the calls that are under way.
        """
        reader = None
        offset = reached = cursor.offset
        known = cursor.reached
        if offset:
            reader, _ = discovery.read_start(stream, path)
            stream.seek(offset)
        starts = deque([_Position(offset, cursor.line)], maxlen=2)
        bad: list[tuple[int, str, bytes]] = []
        malformed = 0
        for number, (line, length) in enumerate(discovery.lines(stream, path), cursor.line):
            offset += length
            self._size += length
            if line.endswith(b"\n"):
                reached = offset
            try:
                record = discovery.decode(line)
                reader = reader or discovery.reader_for(record, path)
                events = list((reader or Neutral(path)).feed(record))
            except discovery.UNREADABLE as error:
                # Until the format is known, a record with a type may be one that a host has added.
                foreign = not reader and b'"type"' in line and line.rstrip().endswith(b"}")
                if offset > known and line.strip(b"\xef\xbb\xbf \t\r\n") and not foreign:
                    malformed += 1
                    cause = str(error) if isinstance(error, FormatError) else "is not shaped as its type says"
                    if len(bad) < MAX_PROBLEMS:
                        bad.append((number, cause, line[:20_000]))
                continue
            if reader and reader.is_resumable and any(event.role == "user" and not event.mark for event in events):
                starts.append(_Position(offset - length, number))
            if reader and events and offset > known:
                self._take(reader, events)
            if self._size >= SEGMENT_BYTES:
                self._flush()
        if reader:
            self._take(reader, reader.finish())
            self._set_aside(path, reader, bad)
            self._pinned += reader.pinned
            self.result["files"] += 1
            self.result["malformed"] += malformed
        elif malformed or offset > 5:
            raise FormatError(_UNKNOWN + (f" (line {bad[0][0]} {bad[0][1]})" if bad else ""))
        return reached, starts[0]

    def _take(self, reader: Reader, events: Iterable[Event]) -> None:
        if not reader.host:
            self._batch += events
            return
        for event in events:
            if event.files:
                # A transcript may come from another checkout, or another machine.
                roots = self._roots_for(reader.root)
                event = event._replace(files=_relative(event.files, roots), changed=_relative(event.changed, roots))
            self._batch.append(event)

    def _flush(self) -> None:
        sessions = {privacy.name(session) for session in {event.session for event in self._batch}}
        gone = state.forgotten(self.repo, sessions)
        if self.restore:
            for session in gone:
                state.FORGOTTEN.path(self.repo, state.key(session)).unlink(missing_ok=True)
        elif gone:
            self.result["forgotten"] += sum(privacy.name(event.session) in gone for event in self._batch)
        kept = journal.append(self.repo, self._batch)
        self._sessions.update(event.session for event in kept)
        self.result["read"] += len(kept)
        self._done += self._size
        self._batch, self._size = [], 0
        if self.progress and self._done < self._total:
            self.progress(self._done, self._total)

    def _set_aside(self, path: Path, reader: Reader, bad: list[tuple[int, str, bytes]]) -> None:
        if not bad:
            return
        problems = [Problem(path=str(path), line=number, message=cause) for number, cause, _ in bad]
        self.result["problems"] += problems[: MAX_PROBLEMS - len(self.result["problems"])]
        kept = [
            {**problem, "path": safety.mask(problem["path"]), "text": self._remains(reader, line)}
            for problem, (_, _, line) in zip(problems, bad, strict=True)
        ]
        file = state.REJECTED.prepare(self.repo, f"{state.key(str(path))}-{bad[0][0]}.jsonl")
        files.write_atomic(file, "".join(json.dumps(entry) + "\n" for entry in kept), durable=False)

    def _remains(self, reader: Reader, line: bytes) -> str:
        """Return a broken line, redacted. If it could be a tool's output, blocked or forgotten, return nothing."""
        text = line.decode(errors="replace")
        session = re.search(r'"session"\s*:\s*"([^"]*)"', text)
        if state.is_forgotten(self.repo, privacy.name(session[1] if session else reader.session)):
            return ""
        if re.search(r'(?i)"(?:tool|function|command|file|privacy)|_output"|\\u00[0-7]', text):
            return ""
        # The last word may be the start of a secret, too short to be recognised.
        whole = text if text.rstrip().endswith("}") else text.rpartition(" ")[0]
        return privacy.screen(whole, privacy.strictest("redact", self.repo.settings["privacy"]))


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _relative(paths: tuple[str, ...], roots: list[str]) -> tuple[str, ...]:
    prefixes = [root.replace("\\", "/").rstrip("/") + "/" for root in roots if root]
    tidy = (os.path.normpath(path).replace("\\", "/") for path in paths)
    return tuple(next((path[len(start) :] for start in prefixes if path.startswith(start)), path) for path in tidy)


def _is_cursor(cells: object) -> bool:
    return isinstance(cells, list) and [type(cell) for cell in cells] == [int] * len(_Cursor._fields)


def _checksum(stream: IO[bytes], length: int) -> int:
    """Return a checksum of both ends of a file's first `length` bytes, and leave the file at its start."""
    size, checksum = min(length, _CHECKED_BYTES), 0
    for start in (0, length - size):
        stream.seek(start)
        checksum = zlib.crc32(stream.read(size), checksum)
    stream.seek(0)
    return checksum


def is_following(repo: Repo) -> bool:
    return bool(state.FOLLOWED.names(repo))


def wait_for_hosts(repo: Repo) -> None:
    """Sleep until each followed transcript has caught up with its hooks, so that one reading is enough."""
    for note in state.FOLLOWED.paths(repo):
        with suppress(OSError):
            time.sleep(max(0, TRANSCRIPT_LAG - abs(time.time() - note.stat().st_mtime)))


def follow(repo: Repo) -> None:
    """Import the transcripts that hooks have pointed to. A note goes first, so that a newer one is not lost.

    A host may write its last answer a moment after its hook has fired, so a young note stays for another reading.
    """
    paths = []
    for note in state.FOLLOWED.paths(repo):
        with suppress(OSError, ValueError):
            path = Path(note.read_text("utf-8"))
            if abs(time.time() - note.stat().st_mtime) >= TRANSCRIPT_LAG:
                note.unlink()
            if path.is_file():
                paths += [path, *(path.with_suffix("") / "subagents").glob("*.jsonl")]
    if paths:
        Importer(repo).read(discovery.oldest_first(dict.fromkeys(paths)))
