"""Where events wait for the store. Each append is a new file, so writers need no lock and leave no half record."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from basecoat import files, state
from basecoat.events import Event
from basecoat.repo import Repo
from basecoat.sessions import answers, privacy

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def append(repo: Repo, events: Iterable[Event]) -> list[Event]:
    """Apply privacy, write the events to the disk, and return them as they were kept.

    Events of a forgotten session are dropped, and so are messages that held nothing but injected text.
    """
    mode, root = repo.settings["privacy"], str(repo.root)
    kept = []
    if mode == "redact":
        events = answers.without_passwords(repo, events)
    for event in events:
        cleaned = privacy.clean(event, mode, root)
        if cleaned.text or not event.text or cleaned.role == "tool" or cleaned.privacy == "block":
            kept.append(cleaned)
    gone = state.forgotten(repo, {event.session for event in kept})
    if gone:
        kept = [event for event in kept if event.session not in gone]
    if kept and repo.settings["privacy.names"] == "replace":
        from basecoat.sessions import people  # Most hooks need not load it.

        replacer = people.for_recording(repo, kept)
        kept = [people.without_names(event, replacer) for event in kept]
    if kept:
        name = f"{time.time_ns():020}-{os.urandom(4).hex()}-{len(kept)}.json"
        path = state.JOURNAL.prepare(repo, name)
        files.write_atomic(path, _encode(kept).encode(errors="replace"), mode=0o600)
        _sync(path.parent)
    return kept


def _sync(folder: Path) -> None:
    """Make the new name last through a power cut. Windows cannot open a folder, and does not need to."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def segments(repo: Repo) -> list[Path]:
    """Return the waiting files, oldest first. Each is a JSON list of events, each a list in `Event`'s order."""
    return state.JOURNAL.paths(repo)


def backlog(repo: Repo) -> int:
    """Return how many events are waiting."""
    counts = (name[:-5].rpartition("-")[2] for name in state.JOURNAL.names(repo))
    return sum(int(count) for count in counts if count.isdecimal())


def follow(repo: Repo, transcript: str) -> None:
    """Have the next drain import a host's transcript, which holds what its hooks are not told."""
    files.write_atomic(state.FOLLOWED.prepare(repo, state.key(transcript)), transcript, durable=False)
