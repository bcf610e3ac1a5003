"""Reading a large import in a second process, so that this one can store and index it meanwhile."""

import gc
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from basecoat.errors import BusyError
from basecoat.model import Progress
from basecoat.sessions import journal
from basecoat.sessions.importing import Imported, Importer

if TYPE_CHECKING:
    # The second process has no use for DuckDB, which is slow to import.
    from basecoat.sessions.database import Store

Learn = Callable[["Store"], None]

WORTH_BYTES = 5_000_000
"""Less is read before a process has paid for its start."""


def read(importer: Importer, files: Sequence[Path], learn: Learn) -> Imported:
    """`importer.read(files)`, with `events` counting the turns that were stored meanwhile.

    Should the other process fail, this one reads the files: that repeats no event, and meets any real error again.
    """
    # A pipe, or a name such as /dev/stdin, means something only in this process.
    shareable = all(file.is_file() and not str(file).startswith(("/dev/", "/proc/")) for file in files)
    if not shareable or importer.unread(files) < WORTH_BYTES:
        return importer.read(files)
    with ThreadPoolExecutor(1) as pool:
        job = pickle.dumps((Importer(importer.repo, restore=importer.restore), files))
        reading = pool.submit(_elsewhere, job, importer.progress)
        stored = _keep_up(importer, reading, learn)
    result = reading.result() or importer.read(files)
    result["events"] = stored
    return result


def _keep_up(importer: Importer, reading: Future[Imported | None], learn: Learn) -> int:
    """Reading is the quicker, so each round is larger than the last, and a long session is worked out few times."""
    from basecoat.sessions import database, draining, ingest

    def progress(done: int, total: int) -> None:
        if importer.progress and reading.done():
            importer.progress(done, total)

    def job(opened: database.Store) -> None:
        finished = False
        while not finished:
            finished = bool(wait([reading], 0.02).done)
            if journal.backlog(importer.repo):
                # Counted apart, as the job may be started again.
                added.append(ingest.ingest(opened, progress))
                added.append(draining.update(opened, progress, learn))

    added: list[int] = []
    with suppress(BusyError):
        database.run(importer.repo, job)
    return sum(added)


def _elsewhere(job: bytes, progress: Progress | None) -> Imported | None:
    # -P keeps the repository's own files off the import path.
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with (
        suppress(OSError, EOFError, pickle.UnpicklingError),
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child,
    ):
        assert child.stdin and child.stdout
        child.stdin.write(job)
        child.stdin.close()
        while isinstance(message := pickle.load(child.stdout), tuple):
            if progress:
                progress(*message)
        return cast(Imported, message)
    return None


def _tell(message: object) -> None:
    """This fails once the parent has gone, which ends the work."""
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.flush()


if __name__ == "__main__":
    gc.set_threshold(200_000)
    given, paths = pickle.load(sys.stdin.buffer)
    given.progress = lambda done, total: _tell((done, total))
    _tell(given.read(paths))
