"""One memory's history, from git, the ladder's moves and the private trail."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from basecoat import commits, git, safety
from basecoat.authoring.views import HistoryRow
from basecoat.errors import FormatError
from basecoat.ladder import usage_log
from basecoat.library import trail
from basecoat.library.trail import Entry
from basecoat.model import Memory, iso_time
from basecoat.repo import Repo

MAX_COMMITS = 200


def of(repo: Repo, memory: Memory) -> list[HistoryRow]:
    """Return a memory's history, oldest first. A change that was made here and then committed has two rows."""
    entries = trail.read(repo, memory.path)
    # Git and the ladder count whole seconds. Within one, a memory is written, then moved, then committed.
    entries += [_move(move) for move in usage_log.moves(repo) if move["id"] == memory.id]
    if not os.path.isabs(memory.path):
        entries += _commits(repo.root, memory.path)
    rows: list[HistoryRow] = [
        {"when": iso_time(when), "who": who, "what": what, "why": why}
        for when, who, what, why in sorted(entries, key=lambda entry: int(entry.time))
    ]
    if not any("created" in row["what"] for row in rows):
        who = memory.source or ("the org" if memory.scope == "org" else "unknown")
        rows.insert(0, {"when": memory.created, "who": who, "what": "created", "why": "as its header says"})
    return rows


def _move(move: dict[str, object]) -> Entry:
    who = trail.PERSON if move["reason"] == "by hand" else "the ladder"
    return Entry(float(str(move["time"])), who, f"moved {move['from']} → {move['to']}", str(move["reason"]))


def _commits(root: Path, path: str) -> Iterator[Entry]:
    # Not --follow: memory files are so alike that git takes one for a copy of another.
    options = (f"-{MAX_COMMITS}", "--reverse", "--raw", "--no-abbrev", "--no-renames")
    for commit in commits.log(root, *options, "--", f":(literal){path}"):
        if commit.changes:
            what, why = _difference(root, commit.changes)
            reason = safety.mask("; ".join(filter(None, (why, commit.subject))))
            yield Entry(commit.time, commit.author, f"commit {commit.id[:7]}: {what or 'changed'}", reason)


def _difference(root: Path, raw: str) -> tuple[str, str]:
    """Return what a line of `git log --raw` did to a memory, and the reason if the file states one."""
    _, _, before, after, status, *_ = raw.split()
    if status == "A":
        return "created", ""
    if status == "D":
        return "deleted", ""
    with suppress(FormatError):
        return trail.difference(git.ask(root, "cat-file", "blob", before), git.ask(root, "cat-file", "blob", after))
    return "", ""
