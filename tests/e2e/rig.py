"""A scratch project and home folder in which one real client runs, offline, with nothing of the developer's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.e2e import stub_model
from tests.e2e.clients import CLIENTS
from tests.support import Project, running_in, until

HOSTS_DIR = os.environ.get("BASECOAT_HOSTS_DIR")
SECONDS = 240


class Run(NamedTuple):
    requests: list[str]
    """The body of each request that offered tools. The last one holds the whole conversation."""
    printed: str


class Rig:
    def __init__(self, host, folder):
        self.host, self.client, self.folder = host, CLIENTS[host], folder
        program = next(Path(HOSTS_DIR, host).absolute().glob(self.client.program), None) if HOSTS_DIR else None
        if not program:
            pytest.fail(f"{host} is not installed: run `.ci/install-hosts DIR`, and set BASECOAT_HOSTS_DIR to DIR")
        self.argv = [shutil.which("node")] * (program.suffix == ".js") + [str(program)]
        self.project = Project(folder / "my project")
        self.home = Project(folder / "home")
        self.program = self.home.write("bin/basecoat", f'#!/bin/sh\nexec "{sys.executable}" -P -m basecoat "$@"\n')
        self.program.chmod(0o755)
        (self.program.parent / "git").symlink_to(shutil.which("git"))
        self.env = {"PATH": f"{self.program.parent}:/usr/bin:/bin", "HOME": str(self.home.root), "LANG": "C.UTF-8"}
        # Copilot unpacks itself into its cache, which takes longer than a conversation.
        self.env |= {"XDG_CACHE_HOME": str(folder.parent / "cache"), "GIT_CONFIG_NOSYSTEM": "1"}
        self.home.write(".profile", f'PATH="{self.env["PATH"]}"\n')
        for path, text in self.client.home(str(self.project.root)).items():
            self.home.write(path, text)
        self.project.root.mkdir()
        self.command("git", "init", "-q", "-b", "main")

    def command(self, *argv):
        done = subprocess.run(argv, cwd=self.project.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def basecoat(self, *args):
        return json.loads(self.command("basecoat", *args, "--json"))

    def python(self, code):
        return self.command(sys.executable, "-P", "-c", code).strip()

    def path(self, name):
        return str(self.project.root / name)

    def tool(self, name, **arguments):
        return self.client.mcp + name, arguments

    def say(self, prompt, *steps, resume=False, cwd=""):
        """Run the client for one prompt, while the model takes these steps."""
        argv = self.argv + (self.client.resume if resume else self.client.start)(prompt)
        job = self.folder / f"job-{len(list(self.folder.glob('job-*.json')))}.json"
        env = self.env | self.client.env
        job.write_text(json.dumps({"argv": argv, "env": env, "steps": steps, "timeout": SECONDS}))
        offline = ["unshare", "-n" if os.geteuid() == 0 else "-rn", sys.executable, "-I", stub_model.__file__, job]
        with open(job.with_suffix(".log"), "w") as log:
            code = subprocess.run(offline, cwd=self.project.root / cwd, stdout=log, stderr=log).returncode
        printed = job.with_suffix(".log").read_text()
        assert code == 0, printed[-3000:]
        # None of our processes may outlive the client for long.
        until(lambda: not any(b"basecoat" in command for command in running_in(self.project.root)))
        requests = json.loads(job.with_suffix(".requests").read_text())
        assert len(requests) == len(steps), printed[-3000:]
        return Run([json.dumps(request, ensure_ascii=False) for request in requests], printed)
