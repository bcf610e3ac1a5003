"""Taking events in: durable in the journal at once, and searchable when the worker has been over them."""

import json
import logging
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from starlette.exceptions import HTTPException

from basecoat import events
from basecoat.errors import FormatError
from basecoat.http import tracing
from basecoat.http.arrivals import Arrivals
from basecoat.http.metrics import Metrics
from basecoat.repo import Repo
from basecoat.sessions import journal, privacy
from basecoat.workspace import Workspace

MAX_EVENTS = 10_000
_POLL_SECONDS = 2
_START = re.compile(r"\S")

log = logging.getLogger("basecoat.http")


class Intake:
    """Stores the events that clients send, and runs the worker process that indexes them."""

    def __init__(self, root: Path, metrics: Metrics, max_backlog: int) -> None:
        self.repo, self.metrics, self.max_backlog = Repo(root), metrics, max_backlog
        self.backlog = journal.backlog(self.repo)
        """Counted up here, and read from the disk again after each pass of the worker."""
        self._counting = threading.Lock()
        self._indexing, self._waiting = Arrivals(), Arrivals()
        self._arrived, self._stopped = threading.Event(), threading.Event()
        metrics.backlog.set_function(lambda: journal.backlog(self.repo))

    def store(self, body: bytes) -> dict[str, Any]:
        """Write all of a body's events to the journal, or none, and return the receipt."""
        if self.backlog >= self.max_backlog and self._recount() >= self.max_backlog:
            message = f"{self.backlog:,} events are waiting to be indexed; send these again shortly"
            raise HTTPException(429, message, {"Retry-After": str(_POLL_SECONDS)})
        with self.metrics.ingest.time():
            given = _events(body)
            # A new Workspace shares nothing between threads, and has the latest settings.
            ws = Workspace(self.repo.root)
            receipts = ws.record(given)
        tracing.note_ingest(receipts, {privacy.strictest(ws.repo.settings["privacy"], one.privacy) for one in given})
        stored = sum(receipt["stored"] for receipt in receipts)
        with self._counting:
            self.backlog += stored
            self._waiting.add(given)
        self._arrived.set()
        self.metrics.ingested.inc(stored)
        self.metrics.redactions.inc(sum(receipt["redacted"] for receipt in receipts))
        return {"id": receipts[-1]["id"], "stored": stored == len(receipts), "events": receipts}

    def awaited(self, query: str, session: str | None) -> threading.Event | None:
        """Return a flag that is set once the waiting events that may answer a query are indexed; None if none may."""
        with self._counting:
            newest_first = (self._waiting, self._indexing)
        found = (batch for batch in newest_first if not batch.indexed.is_set() and batch.may_answer(query, session))
        return next((batch.indexed for batch in found), None)

    def start(self) -> None:
        threading.Thread(target=self._supervise, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._arrived.set()

    def _supervise(self) -> None:
        """Keep a worker running. It ends when its input does, so it never outlives a server, even a killed one."""
        command = [sys.executable, "-P", "-m", "basecoat.http.worker"]
        while not self._stopped.is_set():
            with suppress(OSError, ValueError), Popen(command, cwd=self.repo.root, stdin=PIPE, stdout=PIPE) as worker:
                self._drive(worker)
            if not self._stopped.wait(_POLL_SECONDS):
                self.metrics.failures.inc()
                log.error("the worker has ended; starting another")

    def _drive(self, worker: Any) -> None:
        """Ask the worker for a pass at the start, whenever events wait, and after a pass that failed."""
        last_error = None
        while not self._stopped.is_set():
            if last_error == "" and not self._arrived.is_set() and not self._recount():
                self._arrived.wait(_POLL_SECONDS)
                continue
            started = time.monotonic()
            error = self._pass(worker)
            if error and error != last_error:
                log.error("events wait in the journal: %s", error)
            last_error = error
            # Resting lets events gather, and one pass over many costs little more than a pass over one.
            rest = min(max(time.monotonic() - started, 0.2), 0.5)
            self._stopped.wait(_POLL_SECONDS if error else rest)

    def _pass(self, worker: Any) -> str:
        """Have the worker index what has arrived. Returns why it could not, if so."""
        self._arrived.clear()
        with self._counting:
            self._indexing, self._waiting = self._waiting, Arrivals()
        try:
            worker.stdin.write(b"\n")
            worker.stdin.flush()
            done = json.loads(worker.stdout.readline())
            self._update_metrics(done)
            return str(done.get("error", ""))
        finally:
            self._recount()
            self._indexing.indexed.set()

    def _recount(self) -> int:
        with self._counting:
            self.backlog = journal.backlog(self.repo)
            return self.backlog

    def _update_metrics(self, done: dict[str, Any]) -> None:
        if done.get("events"):
            self.metrics.summary.observe(done["seconds"])
        if "units" in done:
            self.metrics.units.set(done["units"])
            self.metrics.quality.set(done["quality"])
        if "error" in done:
            self.metrics.failures.inc()


def _events(body: bytes) -> list[events.Event]:
    found: list[events.Event] = []
    for number, record in enumerate(_records(body), 1):
        if number > MAX_EVENTS:
            raise HTTPException(413, f"the body has over {MAX_EVENTS:,} events; send them in smaller batches")
        try:
            found.append(events.parse(record))
        except FormatError as error:
            raise HTTPException(422, f"event {number}: {error}; nothing was stored") from None
    if not found:
        raise HTTPException(422, "the body holds no event")
    return found


def _records(body: bytes) -> Iterator[object]:
    """Yield a body's records: one object, a list, or an object a line as `session export` writes them."""
    decoder, at = json.JSONDecoder(), 0
    try:
        text = body.decode("utf-8-sig")
        while start := _START.search(text, at):
            value, at = decoder.raw_decode(text, start.start())
            yield from value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        place = f" at line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise HTTPException(422, f"the body is not JSON in UTF-8{place}; nothing was stored") from None
