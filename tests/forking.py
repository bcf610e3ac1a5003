"""Runs the command line in forks of one warm process, so that the tests can afford thousands of runs.

A run can be stopped at its nth change to the disk, have its clock moved, or be capped in memory and CPU time.
"""

import atexit
import errno
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from functools import cache
from pathlib import Path
from typing import NamedTuple

CHANGES = ("os.rename", "os.remove", "os.link")
LAZY_LIBRARIES = ("duckdb", "filelock", "jinja2", "markdown_it", "platformdirs", "psutil", "re2", "tree_sitter", "yaml")
PATIENCE_SECONDS = 300
SIGNALS = {"kill": 9, "interrupt": signal.SIGINT}


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def changes(self):
        """The path of each change to the disk, in a run whose fault was "count"."""
        return [line.removeprefix("change: ") for line in self.err.split("\n") if line.startswith("change: ")]


class Runner:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes)

    def __call__(self, cwd, *args, stdin="", env=None, fault=None, at=0, skew=0, capped=False):
        """`fault` ("kill", "interrupt", "full" or a bug's message) strikes at change `at`. `skew` is in seconds."""
        job = {"cwd": str(cwd), "args": [*map(str, args)], "env": os.environ | (env or {}), "stdin": stdin}
        job |= {"fault": fault, "at": at, "skew": skew, "capped": capped}
        print(json.dumps(job), file=self.process.stdin, flush=True)
        return Done(*json.loads(self.process.stdout.readline()))


@cache
def runner():
    """Return this process's runner, which is started on first use."""
    started = Runner()
    atexit.register(started.process.communicate)
    return started


def _strike(fault, at):
    seen = 0

    def watch(event, args):
        nonlocal seen
        is_new = event == "open" and isinstance(args[0], (str, Path)) and args[2] & os.O_CREAT
        if not (is_new or event in CHANGES):
            return
        seen += 1
        if fault == "count":
            print(f"change: {args[1] if event == 'os.rename' else args[0]}", file=sys.stderr)
        elif seen == at and fault in SIGNALS:
            signal.raise_signal(SIGNALS[fault])
        elif seen == at:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) if fault == "full" else RuntimeError(fault)

    sys.addaudithook(watch)


def _cap():
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_DATA, (1_000_000_000, 1_000_000_000))


def _become(job):
    from basecoat.__main__ import main

    signal.alarm(PATIENCE_SECONDS)
    os.chdir(job["cwd"])
    os.environ.clear()
    os.environ.update(job["env"])
    sys.argv = ["basecoat", *job["args"]]
    if skew := job["skew"]:
        seconds, nanoseconds = time.time, time.time_ns
        time.time, time.time_ns = lambda: seconds() + skew, lambda: nanoseconds() + skew * 10**9
    if job["capped"]:
        _cap()
    if job["fault"] == "interrupt when busy":
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 1.5)
    elif job["fault"]:
        _strike(job["fault"], job["at"])
    main()


def _serve():
    import basecoat

    for module in pkgutil.walk_packages(basecoat.__path__, "basecoat."):
        if not module.name.startswith(("basecoat.http", "basecoat.mcp", "basecoat.search.embedding")):
            importlib.import_module(module.name)
    for name in LAZY_LIBRARIES:
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with open(os.dup(0)) as jobs:
        for job in map(json.loads, jobs):
            with tempfile.TemporaryDirectory() as folder:
                streams = [Path(folder, name) for name in ("in", "out", "err")]
                streams[0].write_bytes(job["stdin"].encode())
                if not (child := os.fork()):
                    _run(job, streams)
                code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                print(json.dumps([code, *(file.read_text("utf-8", "replace") for file in streams[1:])]), flush=True)


def _run(job, streams):
    """End as the interpreter would, without returning into the server's loop."""
    atexit._clear()
    code = 0
    try:
        for number, file in enumerate(streams):
            os.dup2(os.open(file, os.O_RDWR | os.O_CREAT), number)
        _become(job)
    except SystemExit as end:
        code = end.code or 0
    except BaseException:
        traceback.print_exc()
        code = 99
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    _serve()
