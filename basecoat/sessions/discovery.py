"""Which files to import, and in what order."""

import io
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import jiter

from basecoat import hosts
from basecoat.errors import FormatError
from basecoat.hosts.transcripts import Neutral, Reader, Record
from basecoat.sessions.worktrees import Worktrees

MAX_LINE = 25_000_000
COMPRESSED = ".zst"
UNREADABLE = (FormatError, ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What a record of an unexpected shape makes a reader raise."""

_BUFFER_BYTES = 1 << 16
"""Lines are long, and the default buffer reads them three times as slowly."""
_DOCUMENT = re.compile(rb'\{\r?\n +"sessionId"')
_DOUBTFUL = "is from {folder}, which is gone; if that was a worktree of this clone, import the file by name"
_START_LINES = 200


class Found(NamedTuple):
    transcripts: list[Path]
    skipped: list[tuple[Path, str]]
    """The files that may be this clone's too, each with why that could not be told."""


class _Start(NamedTuple):
    """The folder that a conversation began in and when its file was begun, or why the file cannot be read."""

    folder: str
    time: str
    problem: str = ""


@contextmanager
def opened(path: Path, records: int | None = None) -> Iterator[IO[bytes]]:
    """Open a transcript, which may be compressed or in a database. Raises FormatError if it cannot be read.

    `records` is how many the caller needs, if not all.
    """
    for reader in (host.reader for host in hosts.every()):
        if reader and reader.stored_prefix and path.name.startswith(reader.stored_prefix) and path.parent.is_file():
            yield io.BytesIO(b"".join(json.dumps(one).encode() + b"\n" for one in islice(reader.stored(path), records)))
            return
    try:
        file = open(path, "rb", _BUFFER_BYTES)  # noqa: SIM115
    except OSError as error:
        raise FormatError(f"cannot be read: {error.strerror}") from None
    with file:
        if path.suffix != COMPRESSED:
            yield file
            return
        import zstandard  # Only Codex's older rollouts need it.

        try:
            raw: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            yield io.BufferedReader(raw)
        except zstandard.ZstdError as error:
            raise FormatError(f"cannot be decompressed: {error}") from None


def stamp(stream: IO[bytes], path: Path) -> tuple[int, int]:
    """Return an open transcript's size, and a number that changes when it does."""
    if isinstance(stream, io.BytesIO):
        return len(stream.getvalue()), zlib.crc32(stream.getvalue())
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def lines(stream: IO[bytes], path: Path) -> Iterator[tuple[bytes, int]]:
    """Yield each line and its length. One that is too long is cut short. An older Gemini session is one record."""
    is_indented = isinstance(stream, io.BufferedReader) and _DOCUMENT.match(stream.peek())
    if is_indented or (path.suffix.lower() == ".json" and path.name.startswith("session-")):
        whole = stream.read(MAX_LINE)
        yield whole, len(whole)
        return
    while line := stream.readline(MAX_LINE):
        rest, length = line, len(line)
        while len(rest) == MAX_LINE and rest[-1:] != b"\n":
            rest = stream.readline(MAX_LINE)
            length += len(rest)
        yield line, length


def decode(line: bytes) -> Record:
    if len(line) >= MAX_LINE:
        raise FormatError(f"is longer than the limit of {MAX_LINE // 1_000_000} MB")
    try:
        record = _parsed(line)
    except UnicodeDecodeError:
        raise FormatError("is not UTF-8") from None
    except (ValueError, RecursionError):
        raise FormatError("is not valid JSON" if line.endswith(b"\n") else "is only half written") from None
    if not isinstance(record, dict):
        raise FormatError("is not a JSON object")
    return record


def _parsed(line: bytes) -> Any:
    """Return a line's JSON. The quick parser refuses what hosts do write: half an emoji, or a byte order mark."""
    try:
        return jiter.from_json(line, cache_mode="keys")
    except ValueError:
        return json.loads(line.decode("utf-8-sig"))


def reader_for(record: Record, path: Path) -> Reader | None:
    """Return a reader for the file that holds this record, if its format is known."""
    # The first host's test is the loosest, so it is tried last.
    for reader in (Neutral, *(host.reader for host in reversed(hosts.every()))):
        if reader and reader.recognises(record):
            return reader(path)
    return None


def transcripts(worktrees: Worktrees) -> Found:
    """Return what the hosts on this machine have written about this clone, oldest first."""
    starts = {path: _start(path) for host in hosts.every() for path in sorted(host.transcripts())}
    found = Found([], [])
    for path in sorted(starts, key=lambda path: starts[path].time):
        folder = starts[path].folder
        if starts[path].problem:
            found.skipped.append((path, starts[path].problem))
        elif worktrees.hold(folder):
            found.transcripts.append(path)
        elif os.path.isabs(folder) and not os.path.exists(folder):
            with suppress(FormatError), opened(path) as stream:
                signs = worktrees.signs(folder, stream.read(MAX_LINE))
                if signs > 1:
                    found.transcripts.append(path)
                elif signs:
                    found.skipped.append((path, _DOUBTFUL.format(folder=folder)))
    return found


def oldest_first(paths: Iterable[Path]) -> list[Path]:
    """Sort files by their start, so that a history belongs to its own session and not to a fork that copied it."""
    return sorted(paths, key=lambda path: _start(path).time if path.is_file() else "")


def under(folder: Path) -> list[Path]:
    """Return the files in a folder, at any depth, that are named as transcripts are."""
    patterns = ("*.jsonl", f"*.jsonl{COMPRESSED}", "session-*.json")
    return sorted(path for pattern in patterns for path in folder.rglob(pattern) if path.is_file())


def read_start(stream: IO[bytes], path: Path) -> tuple[Reader | None, str]:
    """Read a file until its folder is known. Returns the reader, and when the file was begun."""
    reader, began = None, ""
    for line, _ in islice(lines(stream, path), _START_LINES):
        with suppress(*UNREADABLE):
            record = decode(line)
            began = began or str(record.get("timestamp") or record.get("startTime") or "")
            reader = reader or reader_for(record, path)
            if reader:
                list(reader.feed(record))
        if reader and ((reader.cwd and began) or not reader.host):
            break
    return reader, began


def _start(path: Path) -> _Start:
    try:
        with opened(path, records=1) as stream:
            reader, began = read_start(stream, path)
    except FormatError as error:
        return _Start("", "", str(error))
    return _Start(reader.cwd if reader else "", began)
