"""Which files to import, and in what order."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from basecoat import hosts
from basecoat.errors import FormatError
from basecoat.hosts.transcripts import Neutral, Reader, Record
from basecoat.repo import Repo

MAX_LINE = 25_000_000
UNREADABLE = (FormatError, ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What a record of an unexpected shape makes a reader raise."""

_decode = json.JSONDecoder().decode


def lines(stream: IO[bytes], path: Path) -> Iterator[tuple[bytes, int]]:
    """Each line and its length. One that is too long comes cut short. A `.json` file may be a single record."""
    if path.suffix.lower() == ".json" and path.name.startswith("session-"):
        yield (whole := stream.read(MAX_LINE)), len(whole)
        return
    while line := stream.readline(MAX_LINE):
        rest, length = line, len(line)
        while len(rest) == MAX_LINE and rest[-1:] != b"\n":
            length += len(rest := stream.readline(MAX_LINE))
        yield line, length


def decode(line: bytes) -> Record:
    if len(line) >= MAX_LINE:
        raise FormatError(f"is longer than the limit of {MAX_LINE // 1_000_000} MB")
    try:
        record: Any = _decode(line.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise FormatError("is not UTF-8") from None
    except (ValueError, RecursionError):
        raise FormatError("is not valid JSON" if line.endswith(b"\n") else "is only half written") from None
    if not isinstance(record, dict):
        raise FormatError("is not a JSON object")
    return record


def reader_for(record: Record, path: Path) -> Reader | None:
    """A reader for the file that holds this record, if its format is known."""
    # The first host's test is the loosest, so it is tried last.
    for reader in (Neutral, *(host.reader for host in reversed(hosts.every()))):
        if reader and reader.recognises(record):
            return reader(path)
    return None


def worktrees(repo: Repo) -> list[str]:
    """Every working tree of this clone, the deepest first."""
    roots = {str(repo.root)} | ({str(repo.common_dir.parent)} if repo.common_dir.name == ".git" else set())
    for pointer in repo.common_dir.glob("worktrees/*/gitdir"):
        roots.add(os.path.dirname(os.path.realpath(pointer.parent / os.fsdecode(pointer.read_bytes()).strip())))
    return sorted(roots, key=len, reverse=True)


def belongs(folder: str, roots: list[str]) -> bool:
    """Whether a folder is in one of these working trees, and not in another repository inside it."""
    if not os.path.isabs(folder) or "\0" in folder:
        return False
    path = Path(os.path.realpath(folder))
    for parent in (path, *path.parents):
        if any(parent == Path(root) for root in roots):
            return True
        if os.path.exists(parent / ".git"):
            break
    return False


def transcripts(roots: list[str]) -> list[Path]:
    """What the hosts on this machine have written about these working trees."""
    found = [(path, *_peek(path)) for host in hosts.every() for path in sorted(host.transcripts())]
    return [path for path, cwd, _ in sorted(found, key=lambda entry: entry[2]) if belongs(cwd, roots)]


def oldest_first(paths: Iterable[Path]) -> list[Path]:
    """So that a history belongs to the session that it happened in, and not to a fork that copied it."""
    return sorted(paths, key=lambda path: _peek(path)[1] if path.is_file() else "")


def under(folder: Path) -> list[Path]:
    return sorted(path for pattern in ("*.jsonl", "session-*.json") for path in folder.rglob(pattern) if path.is_file())


def _peek(path: Path) -> tuple[str, str]:
    """The folder that a conversation began in, and when its file was begun."""
    reader, began = None, ""
    with suppress(OSError), open(path, "rb") as stream:
        for line, _ in islice(lines(stream, path), 200):
            with suppress(*UNREADABLE):
                record = decode(line)
                began = began or str(record.get("timestamp") or record.get("startTime") or "")
                if reader := reader or reader_for(record, path):
                    list(reader.feed(record))
            if reader and ((reader.cwd and began) or not reader.host):
                break
    return reader.cwd if reader else "", began
