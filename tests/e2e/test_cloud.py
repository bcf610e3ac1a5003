"""The generated steps, on a machine without basecoat and a fresh clone, and then the real client.

They install this repository's last commit, from wheels that are fetched beforehand.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from basecoat.installers.copilot_cloud import WORKFLOW
from tests.e2e.rig import Rig
from tests.e2e.test_hosts import MEMORIES, PROMPT
from tests.support import Project

pytestmark = pytest.mark.hosts

ROOT = Path(__file__).parents[2]
FILLERS = 1000
# What a pull request could add, in the hope that installing runs it.
PLANTED = ("venv.py", "pip.py", "sitecustomize.py", "basecoat/__init__.py")


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "-w", folder, f"{ROOT}[syntax]", "hatchling"], check=True
    )
    return folder


def published(folder):
    """The URL of a new repository with our last commit's files. From a shallow clone, pip's git fetches without end."""
    copy = Project.create(folder)
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", "HEAD"])
    subprocess.run(["tar", "-x"], input=archive, cwd=copy.root, check=True)
    copy.commit()
    # Older pips take no URL without a host after a package's name.
    url = copy.root.as_uri().replace("file://", "file://localhost")
    return f"{url}@{copy.git('rev-parse', 'HEAD')}"


def fresh_machine(host, folder, wheels):
    rig = Rig(host, folder)
    for subject, text in MEMORIES.items():
        rig.basecoat("remember", text, "--subject", subject)
    rig.basecoat("remember", "Folders are made by the build (SHELLMARK).", "--forbid-command", "mkdir")
    rig.basecoat("install", f"{host}-cloud", "--source", published(folder / "published"))
    for n in range(FILLERS):
        rig.project.write(f".basecoat/memories/queue/q{n}.md", f"Queue {n} is drained by worker {n * 7}.\n")
    for name in PLANTED:
        rig.project.write(name, f"open({rig.path('planted-ran')!r}, 'w')\n")
    rig.command("rm", "-r", ".git/basecoat", rig.program)
    (rig.program.parent / "python3").symlink_to(os.path.realpath(sys.executable))
    rig.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}
    rig.env["PATH"] = f"{rig.home.root}/.local/bin:{rig.env['PATH']}"
    return rig


def assert_served_and_not_recorded(rig):
    run = rig.say(PROMPT, rig.client.shell("mkdir out"), rig.client.shell("ls"), "Done.")
    assert run.requests[0].count("PROMPTMARK") == 1
    assert "SHELLMARK" in run.requests[1] and not (rig.project.root / "out").exists()
    assert "basecoat records" not in run.requests[-1] + run.printed
    assert rig.basecoat("session", "list") == []
    assert not (rig.project.root / "planted-ran").exists()


def test_copilots_setup_step(tmp_path, wheels):
    rig = fresh_machine("copilot", tmp_path, wheels)
    (step,) = yaml.safe_load(rig.project.read(WORKFLOW))["jobs"]["copilot-setup-steps"]["steps"]
    added = rig.home.write("runner/path", "")
    env = rig.env | step["env"] | {"GITHUB_PATH": str(added)}
    subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=added.parent, env=env, check=True)
    rig.env["PATH"] = f"{added.read_text().strip()}:{rig.env['PATH']}"
    rig.home.write(".profile", f'PATH="{rig.env["PATH"]}"\n')
    assert_served_and_not_recorded(rig)


def test_claudes_start_hook(tmp_path, wheels):
    rig = fresh_machine("claude", tmp_path, wheels)
    rig.env["CLAUDE_CODE_REMOTE"] = "true"
    assert_served_and_not_recorded(rig)
