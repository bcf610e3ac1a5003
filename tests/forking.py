"""Runs the command line in forks of one warm process, so that the tests can afford thousands of runs.

A run can be stopped at its nth change to the disk, have its clock moved, or be capped in memory and CPU time.
"""

import atexit
import errno
import gc
import importlib
import json
import marshal
import os
import pkgutil
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests import relay

TESTS = Path(__file__).parent
RELAY = f"sys.path.append({str(TESTS)!r}); import relay"
SHORT_FOLDER = tempfile.gettempdir()
"""A socket's path has a limit of about 100 bytes, which a test's own folder may pass."""
FIRST_PATH = os.environ["PATH"]
"""The test that happens to start the warm process may have taken git off PATH."""
CHANGES = ("os.rename", "os.remove", "os.link")
LAZY_LIBRARIES = (
    "duckdb",
    "filelock",
    "git",
    "jinja2",
    "markdown_it",
    "platformdirs",
    "psutil",
    "re2",
    "tree_sitter",
    "yaml",
)
HEAVY = {"serve": "basecoat.http.server", "mcp": "basecoat.mcp_server"}
"""Modules that the warm process loads only when their command is first run."""
PATIENCE_SECONDS = 300
SIGNALS = {"kill": 9, "interrupt": signal.SIGINT}
_STARTING = threading.Lock()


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
    """`program` is a `basecoat` for shells, git hooks and Popen, whose runs are forks too."""

    def __init__(self):
        folder = Path(tempfile.mkdtemp(prefix="forks-", dir=SHORT_FOLDER))
        self.address = str(folder / "socket")
        self.program = folder / "basecoat"
        self.program.write_text(f"#!{sys.executable} -IS\nimport sys\n{RELAY}\nrelay.main({self.address!r})\n")
        self.program.chmod(0o755)
        with socket.create_server(self.address, family=socket.AF_UNIX) as listener:
            command = [sys.executable, "-m", __name__, str(listener.fileno())]
            env = os.environ | {"PATH": FIRST_PATH}
            self.process = subprocess.Popen(
                command, cwd=TESTS.parent, env=env, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]
            )

    def __call__(self, cwd, *args, stdin="", env=None, **options):
        """The options are those of `_become`."""
        job = {"cwd": str(cwd), "args": [*map(str, args)], "env": os.environ | (env or {}), **options}
        with ExitStack() as stack:
            streams = [
                stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")) for _ in range(3)
            ]
            os.pwrite(streams[0].fileno(), stdin.encode(), 0)
            connection, _ = relay.start(self.address, job, [stream.fileno() for stream in streams])
            code = relay.wait(connection)
            for stream in streams:
                stream.seek(0)
            return Done(code, streams[1].read(), streams[2].read())


def runner():
    """Return this process's runner, which is started on first use."""
    with _STARTING:
        return _started()


@cache
def _started():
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


def _become(*, cwd, args, env, fault=None, at=0, skew=0, capped=False):
    """`fault` ("kill", "interrupt", "full" or a bug's message) strikes at change `at`. `skew` is in seconds."""
    from basecoat.__main__ import main

    signal.alarm(PATIENCE_SECONDS)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update({os.fsdecode(name): os.fsdecode(value) for name, value in env.items()})
    tempfile.tempdir = None
    sys.argv = ["basecoat", *args]
    if skew:
        seconds, nanoseconds = time.time, time.time_ns
        time.time, time.time_ns = lambda: seconds() + skew, lambda: nanoseconds() + skew * 10**9
    if capped:
        _cap()
    if fault == "interrupt when busy":
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 1.5)
    elif fault:
        _strike(fault, at)
    main()


def _warm_up():
    """Do once what each run would do again, whatever its repository."""
    import typer

    import basecoat
    from basecoat import templating
    from basecoat.cli import commands
    from basecoat.delivery import topic_words

    for module in pkgutil.walk_packages(basecoat.__path__, "basecoat."):
        if not module.name.startswith(("basecoat.http", "basecoat.mcp", "basecoat.search.embedding")):
            importlib.import_module(module.name)
    for name in LAZY_LIBRARIES:
        importlib.import_module(name)
    for name in templating._environment().list_templates(["j2"]):
        templating._environment().get_template(name)
    typer.main.get_command(commands.build("show")).make_context("basecoat", ["show"])
    topic_words.of_heading("")
    topic_words.of_sentences("")


class _Server:
    """Starts each job that arrives and reports its end. A job whose caller is gone is killed."""

    def __init__(self, listener):
        self.listener = listener
        self.selector = selectors.SelectSelector()
        self.selector.register(listener, selectors.EVENT_READ, self._start)
        self.selector.register(sys.stdin, selectors.EVENT_READ, self._end)

    def serve(self):
        while True:
            for key, _ in self.selector.select():
                if self.selector.get_map().get(key.fd) is key:
                    key.data()

    def _end(self):
        """The tests have ended, perhaps by a kill."""
        shutil.rmtree(os.path.dirname(self.listener.getsockname()))
        os._exit(0)

    def _start(self):
        connection, _ = self.listener.accept()
        streams = socket.recv_fds(connection, 1, 3)[1]
        with connection.makefile("rb") as file:
            job = marshal.load(file)
        for command, module in HEAVY.items():
            if job["args"][:1] == [command]:
                importlib.import_module(module)
        gc.freeze()
        ended, alive = os.pipe()  # It becomes readable when the child, its only writer, is gone.
        child = os.fork()
        if not child:
            _run(job, streams)
        for descriptor in (alive, *streams):
            os.close(descriptor)
        _tell(connection, child)
        self.selector.register(ended, selectors.EVENT_READ, lambda: self._report(child, connection, ended))
        self.selector.register(connection, selectors.EVENT_READ, lambda: self._kill(child, connection, ended))

    def _kill(self, child, connection, ended):
        os.kill(child, signal.SIGKILL)
        self._report(child, connection, ended)

    def _report(self, child, connection, ended):
        _tell(connection, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        self.selector.unregister(connection)
        self.selector.unregister(ended)
        connection.close()
        os.close(ended)


def _tell(connection, number):
    with suppress(ConnectionError):
        connection.sendall(b"%16d" % number)


def _open_streams():
    """The server's own objects remember what kind of file they were opened on."""
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)


def _run(job, streams):
    """End as the interpreter would, without returning into the server's loop."""
    atexit._clear()
    code = 0
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        _open_streams()
        _become(**job)
    except SystemExit as end:
        code = end.code or 0
    except BaseException:
        traceback.print_exc()
        code = 99
    finally:
        atexit._run_exitfuncs()
        with suppress(BrokenPipeError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _warm_up()
    _Server(socket.socket(fileno=int(sys.argv[1]))).serve()
