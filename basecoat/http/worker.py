"""The server's second process. It drains the journal for each line that it reads, and answers with a line of JSON.

Summarising holds the interpreter's lock, so in a thread of the server it would stall every request.
"""

import json
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any

from basecoat import background, state
from basecoat.errors import BasecoatError, BusyError
from basecoat.sessions import database
from basecoat.workspace import Workspace

_UPKEEP_SECONDS = 60
_QUALITY = "SELECT count(*) AS units, coalesce(avg(quality), 0) AS quality FROM units"


def drain(ws: Workspace) -> dict[str, Any]:
    started = time.perf_counter()
    done: dict[str, Any] = ws.drain(wait=True) | {"seconds": time.perf_counter() - started}
    if state.STORE.exists(ws.repo):
        with suppress(BusyError):
            done |= database.run(ws.repo, lambda opened: opened.records(_QUALITY)[0], wait=0, read_only=True)
    return done


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    upkeep_due = 0.0
    for _ in sys.stdin:
        try:
            ws = Workspace()
            done = drain(ws)
            # Without hooks, nothing else would find lessons in these sessions or move personal memories.
            if done["events"] and ws.repo.settings["background"] and time.monotonic() >= upkeep_due:
                upkeep_due = time.monotonic() + _UPKEEP_SECONDS
                background.start(ws.repo.root)
        except (BasecoatError, OSError) as error:
            done = {"error": str(error)}
        with suppress(OSError):
            os.write(sys.stdout.fileno(), json.dumps(done).encode() + b"\n")


if __name__ == "__main__":
    main()
