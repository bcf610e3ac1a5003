"""Timing the HTTP API, from a client that does nothing else."""

import json
import os
import subprocess
import time
from http.client import HTTPConnection
from typing import Any

from benchmarks import stores
from benchmarks.timing import Program, Rows, Timing, calls

BATCH = 1000
BATCHES = 10


def requests(program: Program, queries: list[str]) -> Rows:
    token = os.urandom(16).hex()
    command, env = [*program.command, "serve", "--port", "0", "--json"], program.env | {"BASECOAT_TOKEN": token}
    server: Any = subprocess.Popen(command, cwd=program.cwd, env=env, stdout=-1, stderr=subprocess.DEVNULL)

    def post(route: str, body: object) -> Any:
        connection.request("POST", f"/api/v1/{route}", json.dumps(body).encode(), {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        answer = json.loads(response.read())
        if response.status != 200:
            raise RuntimeError(answer)
        return answer

    def settle() -> None:
        while post("context", {"query": "settle", "count": False})["stats"]["backlog"]:
            time.sleep(0.05)

    try:
        connection = HTTPConnection(json.loads(server.stdout.readline())["url"].removeprefix("http://"))
        settle()
        yield "HTTP context", calls(lambda query: post("context", {"query": query}), queries)
        yield (
            "HTTP ingest, one event",
            calls(lambda event: post("experience", event), list(stores.events(520, token[:8]))),
        )
        settle()
        events = list(stores.events(BATCH * BATCHES, token[8:16]))
        batches, started = [events[at : at + BATCH] for at in range(0, len(events), BATCH)], time.perf_counter()
        timing = calls(lambda batch: post("experience", batch), batches, warm=0)
        settle()
        searchable = Timing.of([time.perf_counter() - started])
        yield f"HTTP ingest, {BATCH:,} events", timing
        yield f"HTTP ingest, {len(events):,} events until searchable", searchable
    finally:
        server.terminate()
        server.wait()
