"""A real git repository to run basecoat in."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests import forking


class Project:
    def __init__(self, root):
        self.root = Path(root).resolve()

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True, exist_ok=True)
        project = cls(root)
        project.git("init", "-q")
        return project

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


def program():
    """The start of a command line that runs basecoat, as a fork where there are forks."""
    return [str(forking.runner().program)] if hasattr(os, "fork") else [sys.executable, "-m", "basecoat"]


def path_with_basecoat():
    """A value for PATH in which a shell finds that program, and the others of this Python environment."""
    folders = [os.path.dirname(program()[0]), os.path.dirname(sys.executable), os.environ["PATH"]]
    return os.pathsep.join(folders)


def _needs_a_new_interpreter(env):
    """A fork cannot change what an interpreter reads as it starts."""
    return not hasattr(os, "fork") or any(name.startswith(("PYTHON", "LC_")) for name in env)
