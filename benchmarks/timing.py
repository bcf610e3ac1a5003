"""The CPU time of whole processes, the time that calls take, and the table that both are printed in."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

PROGRAM = Path(sys.executable).with_name("basecoat")
_NOBODY = {f"GIT_{role}_{field}": "benchmark" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
# A child's peak memory starts from its parent's, so processes are started by one that stays small.
_LAUNCHER = """
import json, os, subprocess, sys
for line in sys.stdin:
    command, cwd, env, given = json.loads(line)
    child = subprocess.Popen(command, cwd=cwd, env=env, stdin=-1, stdout=-1, stderr=-2)
    child.stdin.write(given.encode())
    child.stdin.close()
    said = child.stdout.read().decode(errors="replace")
    _, status, usage = os.wait4(child.pid, 0)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds = usage.ru_utime + usage.ru_stime
    print(json.dumps([seconds, peak, os.waitstatus_to_exitcode(status), said[-2000:]]), flush=True)
"""


class Timing(NamedTuple):
    p50: float
    p95: float
    bare: float = 0
    megabytes: float = 0

    @classmethod
    def of(cls, seconds: list[float], bare: float = 0, megabytes: float = 0) -> "Timing":
        return cls(statistics.median(seconds), sorted(seconds)[int(0.95 * (len(seconds) - 1) + 0.5)], bare, megabytes)


Rows = Iterator[tuple[str, Timing | None]]
"""Each job's name and time. A job that failed has no time."""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Program:
    """A program that is run in one folder. Any exit status but those in `statuses` is a failure."""

    def __init__(
        self, command: Sequence[object], cwd: Path, env: dict[str, str] | None = None, statuses: Sequence[int] = (0,)
    ) -> None:
        self.command, self.cwd, self.statuses = list(map(str, command)), cwd, statuses
        self.env = dict(os.environ) | (env or {})
        self._launcher: Any = subprocess.Popen([sys.executable, "-c", _LAUNCHER], stdin=-1, stdout=-1, text=True)

    def run(self, *args: object, stdin: str = "") -> Run:
        """Return the CPU time, the peak memory and the end of the output of one process."""
        return self._launch([*self.command, *map(str, args)], stdin)

    def time(self, runs: Iterable[tuple[Sequence[object], str]]) -> Timing | None:
        """Time a process for each list of arguments and its input, and the bare interpreter between them."""
        measured, bare = [], []
        try:
            for args, stdin in runs:
                bare += [self._launch([sys.executable, "-c", "pass"], "").seconds for _ in range(2)]
                measured.append(self.run(*args, stdin=stdin))
        except RuntimeError as error:
            print(error, file=sys.stderr)
            return None
        peak = max(run.megabytes for run in measured)
        return Timing.of([run.seconds for run in measured], statistics.median(bare), peak)

    def repeat(self, *args: object, times: int = 3) -> Timing | None:
        """Time one command. `{n}` in an argument becomes the number of the run."""
        return self.time(([str(arg).replace("{n}", str(n)) for arg in args], "") for n in range(times))

    def _launch(self, command: list[str], stdin: str) -> Run:
        print(json.dumps([command, str(self.cwd), self.env, stdin]), file=self._launcher.stdin, flush=True)
        seconds, megabytes, status, output = json.loads(self._launcher.stdout.readline())
        if status not in self.statuses:
            raise RuntimeError(f"{command} failed: {output[-300:]}")
        return Run(seconds, megabytes, output)


def basecoat(root: Path, program: Path = PROGRAM) -> Program:
    """Return a basecoat for a repository, with a home folder beside that."""
    return Program([program], root, {"BASECOAT_HOME": str(root.parent / "home")})


@contextmanager
def scratch(keep: Path | None = None) -> Iterator[Path]:
    """Yield a folder to build in, which is temporary unless given. The user's own settings are set aside."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(keep or temporary).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("CI", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        os.environ.update(_NOBODY, BASECOAT_HOME=str(folder / "home"), BASECOAT_BACKGROUND="false")
        yield folder


def calls(call: Callable[[Any], object], inputs: Sequence[Any], warm: int = 20) -> Timing:
    seconds = []
    for given in inputs:
        start = time.perf_counter()
        call(given)
        seconds.append(time.perf_counter() - start)
    return Timing.of(seconds[warm:])


def mcp_calls(program: Program, tool: str, arguments: Sequence[dict[str, Any]]) -> Timing:
    """Time round trips to the program's MCP server over stdio, from a client that does nothing else."""
    server: Any = subprocess.Popen(
        [*program.command, "mcp"], cwd=program.cwd, env=program.env, stdin=-1, stdout=-1, stderr=-3, text=True
    )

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


def show(title: str, rows: Rows, others: Rows | None = None) -> None:
    """Print a table. `others` are another program's times for the same jobs, and the two take turns."""
    columns = ["ms", "p95", "× bare", "MB"]
    if others:
        columns += ["The other's ms", "MB", "Faster by"]
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, timing in rows:
        cells = _cells(timing)
        if others:
            _, other = next(others)
            milliseconds, _, _, megabytes = _cells(other)
            cells += [milliseconds, megabytes, f"{other.p50 / timing.p50:.2f}×" if timing and other else ""]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _cells(timing: Timing | None) -> list[str]:
    if timing is None:
        return [""] * 4
    cells = [f"{seconds * 1000:,.{1 if seconds < 0.01 else 0}f}" for seconds in (timing.p50, timing.p95)]
    if not timing.bare:
        return [*cells, "", ""]
    return [*cells, f"{timing.p50 / timing.bare:.1f}", f"{timing.megabytes:.0f}"]
