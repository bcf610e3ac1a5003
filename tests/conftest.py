"""Every test gets its own home folder and git configuration, and never sees the developer's."""

import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests import forking
from tests.support import Project
from tests.world import World

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
# Hypothesis also draws the literals of whatever modules are loaded, so examples would depend on which tests ran before.
providers.constants_from_module = lambda module: providers.Constants()

HOST_VARIABLES = ("CLAUDE", "ANTHROPIC_", "COPILOT_", "CODEX_", "GEMINI_", "OPENCODE", "PI_")
SHARED = os.environ.get("BASECOAT_TEST_DATA")
# Scratch repositories need neither flushing nor the upkeep that git starts after each commit, fetch and push.
GITCONFIG = """\
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[core]
fsync = none
[maintenance]
auto = false
[receive]
autogc = false
"""
MEMORY_DISK = "/dev/shm"
ROOM_BYTES = 1_000_000_000


def pytest_configure():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every process would compile basecoat again.
    _keep_scratch_files_in_memory()
    gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()  # The tests themselves are never garbage.


def pytest_collection_modifyitems(items):
    """Start with the longest test, so that no worker is left alone with it at the end."""
    items.sort(key=lambda item: item.path.name != "test_first_month.py")


def _keep_scratch_files_in_memory():
    """On a disk, most of a test's time goes to flushing its files.

    A TMPDIR of your own is kept. So is the usual one for real clients, whose sandboxes hide /dev.
    """
    if "TMPDIR" in os.environ or "BASECOAT_HOSTS_DIR" in os.environ or not os.access(MEMORY_DISK, os.W_OK):
        return
    disk = os.statvfs(MEMORY_DISK)
    if disk.f_bavail * disk.f_frsize > ROOM_BYTES and not disk.f_flag & os.ST_NOEXEC:
        os.environ["TMPDIR"] = tempfile.tempdir = MEMORY_DISK


@pytest.fixture(scope="session")
def leftovers(tmp_path_factory):
    """The temporary folder of the programs that tests start, some of which leave files in it."""
    return str(tmp_path_factory.mktemp("tmp"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, leftovers):
    monkeypatch.setenv("TMPDIR", leftovers)
    folder = Path(tempfile.mkdtemp(prefix="home", dir=tmp_path_factory.getbasetemp()))
    yield isolate(folder, monkeypatch)
    shutil.rmtree(folder, ignore_errors=True)


def isolate(folder, monkeypatch):
    (folder / ".gitconfig").write_text(GITCONFIG)
    for name in list(os.environ):
        if name == "CI" or name.startswith(("BASECOAT_", "GIT_", "GITHUB_", "XDG_", *HOST_VARIABLES)):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("BASECOAT_HOME", str(folder / "basecoat"))
    monkeypatch.setenv("BASECOAT_BACKGROUND", "false")
    return folder


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "project")


@pytest.fixture(scope="session")
def runner():
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    return forking.runner()


@pytest.fixture(scope="session")
def saved_world(tmp_path_factory, runner):
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(tmp_path_factory.mktemp("home"), monkeypatch)
        return World(tmp_path_factory.mktemp("world"), runner).furnish().connect().save()


@pytest.fixture
def world(saved_world):
    return saved_world.restore()


@pytest.fixture(scope="session")
def shared():
    if not SHARED:
        pytest.skip("BASECOAT_TEST_DATA is not set")
    return Path(SHARED).resolve()
