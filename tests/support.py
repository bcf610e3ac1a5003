"""A real git repository to run basecoat in."""

import glob
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from tests import forking


class Project:
    def __init__(self, root):
        self.root = Path(root).resolve()

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True, exist_ok=True)
        for name, content in _new_repository().items():
            if content is None:
                os.mkdir(f"{root}/{name}")
            else:
                Path(root, name).write_bytes(content)
        return cls(root)

    @property
    def ws(self):
        """A new Workspace, which sees the files as a new process would."""
        from basecoat import Workspace

        return Workspace(self.root)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def git(self, *args):
        done = subprocess.run(["git", *map(str, args)], cwd=self.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")

    def run(self, *args, code=0, stdin="", cwd="", env=None):
        """Run the command line as a process. `code=None` accepts any exit status."""
        env = env or {}
        if _needs_a_new_interpreter(env):
            done = subprocess.run(
                [sys.executable, "-m", "basecoat", *map(str, args)],
                cwd=self.root / cwd,
                input=stdin,
                env=os.environ | env,
                capture_output=True,
                encoding="utf-8",
                timeout=300,
            )
        else:
            done = subprocess.CompletedProcess(args, *forking.runner()(self.root / cwd, *args, stdin=stdin, env=env))
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)


@cache
def _new_repository():
    """What `git init` makes, without its sample hooks: each file's bytes, and None for each folder."""
    with tempfile.TemporaryDirectory() as folder:
        Project(folder).git("init", "-q", "--initial-branch=main")
        paths = sorted(path for path in Path(folder).rglob("*") if path.suffix != ".sample")
        return {path.relative_to(folder): path.read_bytes() if path.is_file() else None for path in paths}


def until(condition):
    """Wait for other processes to make a condition true, and return its value."""
    deadline = time.monotonic() + forking.PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "what was waited for did not happen"
        time.sleep(0.02)
    return result


def running_in(folder):
    """The command lines of the processes in a folder or below it. Only Linux tells."""
    found = []
    # A process may start another and end while the list is read. Then a second look finds the new one.
    for _ in range(2):
        for process in glob.glob("/proc/[0-9]*"):
            with suppress(OSError):
                if f"{os.readlink(f'{process}/cwd')}/".startswith(f"{folder}/"):
                    found.append(Path(process, "cmdline").read_bytes())
        if found:
            break
    return found


def program():
    """The start of a command line that runs basecoat, as a fork where there are forks."""
    return [str(forking.runner().program)] if hasattr(os, "fork") else [sys.executable, "-m", "basecoat"]


def path_with_basecoat():
    """A value for PATH in which a shell finds that program. A fork does not see its caller among its parents."""
    return os.pathsep.join([os.path.dirname(program()[0]), path_with_installed_basecoat()])


def path_with_installed_basecoat():
    return os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])


def _needs_a_new_interpreter(env):
    """A fork cannot change what an interpreter reads as it starts."""
    return not hasattr(os, "fork") or any(name.startswith(("PYTHON", "LC_")) for name in env)
