"""Every test gets its own home folder and git configuration, and never sees the developer's."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.forking import Runner
from tests.support import Project
from tests.world import World

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

HOST_VARIABLES = ("CLAUDE", "ANTHROPIC_", "COPILOT_", "CODEX_", "GEMINI_", "OPENCODE", "PI_")
SHARED = os.environ.get("BASECOAT_TEST_DATA")
GITCONFIG = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    return isolate(tmp_path_factory.mktemp("home"), monkeypatch)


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
    yield (started := Runner())
    started.close()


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
