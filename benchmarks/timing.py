"""The CPU time of whole processes, each beside a bare interpreter's, and the time that calls take."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

# A child's peak memory starts from its parent's, so processes are started by one that stays small.
_LAUNCHER = """
import json, os, subprocess, sys
for line in sys.stdin:
    command, cwd, env, given = json.loads(line)
    child = subprocess.Popen(command, cwd=cwd, env=os.environ | env, stdin=-1, stdout=-1, stderr=-2)
    child.stdin.write(given.encode())
    child.stdin.close()
    said = child.stdout.read().decode(errors="replace")
    _, status, usage = os.wait4(child.pid, 0)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps([usage.ru_utime + usage.ru_stime, peak, status, said[-2000:]]), flush=True)
"""


class Timing(NamedTuple):
    p50: float
    p95: float
    bare: float = 0
    megabytes: float = 0

    @classmethod
    def of(cls, seconds: list[float], bare: float = 0, megabytes: float = 0) -> "Timing":
        return cls(statistics.median(seconds), sorted(seconds)[int(0.95 * (len(seconds) - 1) + 0.5)], bare, megabytes)


class Processes:
    def __init__(self, cwd: Path, env: dict[str, str] | None = None) -> None:
        self.cwd, self.env = cwd, env or {}
        self._launcher: Any = subprocess.Popen([sys.executable, "-c", _LAUNCHER], stdin=-1, stdout=-1, text=True)

    def run(self, command: Sequence[object], stdin: str = "") -> tuple[float, float, str]:
        """CPU seconds, peak megabytes and the end of the output."""
        print(
            json.dumps([list(map(str, command)), str(self.cwd), self.env, stdin]), file=self._launcher.stdin, flush=True
        )
        seconds, peak, status, said = json.loads(self._launcher.stdout.readline())
        if status:
            raise RuntimeError(f"{command} failed: {said}")
        return seconds, peak, said

    def time(self, runs: Iterable[tuple[Sequence[object], str]]) -> Timing:
        measured, bare = [], []
        for command, stdin in runs:
            bare += [self.run([sys.executable, "-c", "pass"])[0] for _ in range(2)]
            measured.append(self.run(command, stdin))
        return Timing.of([run[0] for run in measured], statistics.median(bare), max(run[1] for run in measured))


def calls(call: Callable[[Any], object], inputs: Sequence[Any], warm: int = 20) -> Timing:
    seconds = []
    for given in inputs:
        start = time.perf_counter()
        call(given)
        seconds.append(time.perf_counter() - start)
    return Timing.of(seconds[warm:])


def mcp_calls(
    command: Sequence[object], cwd: Path, env: dict[str, str], tool: str, arguments: Sequence[dict[str, Any]]
) -> Timing:
    """Round trips to an MCP server over stdio, from a client that does nothing else."""
    server: Any = subprocess.Popen(list(map(str, command)), cwd=cwd, env=env, stdin=-1, stdout=-1, stderr=-3, text=True)

    def send(method: str, params: dict[str, Any], **id: int) -> None:
        print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}), file=server.stdin, flush=True)
        if id and ("result" not in (answer := json.loads(server.stdout.readline())) or answer["result"].get("isError")):
            raise RuntimeError(answer)

    with server:
        client = {"name": "benchmark", "version": "1"}
        send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=0)
        send("notifications/initialized", {})
        numbered = list(enumerate(arguments, 1))
        timing = calls(lambda call: send("tools/call", {"name": tool, "arguments": call[1]}, id=call[0]), numbered)
        server.terminate()
    return timing
