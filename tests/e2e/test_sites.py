"""The real clients after `install --local`, and started in a subfolder."""

import pytest

from tests.e2e.clients import CLIENTS
from tests.e2e.rig import Rig
from tests.e2e.test_hosts import MEMORIES, ONCE, PROMPT, converse, marks, prepare

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("host", CLIENTS)
def test_a_local_install_serves_a_subfolder_and_git_sees_nothing(host, tmp_path):
    rig = Rig(host, tmp_path)
    rig.project.write("src/app.py", "")
    rig.command("git", "add", ".")
    before = rig.command("git", "status", "--porcelain")
    rig.command("sh", "-c", f"cd {'src' if host in ('gemini', 'pi') else '.'} && basecoat install {host} --local")
    for subject, text in MEMORIES.items():
        rig.basecoat("remember", text, "--subject", subject)
    rig.basecoat("promote", "me/team:release", "--to", "L2")
    search = rig.tool("memory_search", query="telemetry exporters batch spans")
    store = rig.tool("store_memory", subject="maths:add", fact="Addition never subtracts.", citations="src/app.py")
    run = rig.say(PROMPT, search, store, "Done.", cwd="src")
    assert marks(run.requests[-1]) == ONCE | {"FIX": 0, "RULE": 0}
    assert "me/maths:add" in run.requests[-1]
    assert rig.command("git", "status", "--porcelain") == before


@pytest.mark.parametrize("host", ["claude", "gemini", "pi"])
def test_installing_in_a_subfolder_serves_a_client_started_there(host, tmp_path):
    rig = prepare(host, tmp_path, [host])
    rig.command("sh", "-c", f"cd src && basecoat install {host}")
    search = rig.tool("memory_search", query="telemetry exporters batch spans")
    run = rig.say(PROMPT, rig.client.read(rig.path("src/app.py")), search, "Done.", cwd="src")
    assert marks(run.requests[-1]) == ONCE | {"FIX": 0}


def test_a_local_install_beside_the_teams_gives_nothing_twice(tmp_path):
    rig = prepare("claude", tmp_path, ["claude"])
    rig.basecoat("install", "claude", "--local")
    assert marks(converse(rig).requests[-1]) == ONCE
