"""The real clients load the compiled files by themselves, and with hooks they still get each memory once."""

import pytest

from basecoat.hosts import NAMES
from tests.e2e.clients import CLIENTS
from tests.e2e.rig import Rig

pytestmark = pytest.mark.hosts

SCOPED = "Register a route like this (PATHMARK):\n\n```python\n@app.get('/CODEMARK')\ndef x(): ...\n```"
SCOPES_RULES = ("claude", "copilot")


def prepare(host, folder, installed):
    rig = Rig(host, folder)
    rig.project.write("api/app.py", "old = 1\n")
    rig.basecoat("install", *installed)
    rig.basecoat("remember", "Releases are cut on Tuesdays (HOTMARK).", "--subject", "team:release")
    rig.basecoat("promote", "team:release", "--to", "L2")
    rig.basecoat("remember", SCOPED, "--subject", "api:route", "--apply-to", "api/**/*.{py,go}")
    rig.basecoat("remember", "Sort the styles (OTHERMARK).", "--subject", "web:css", "--apply-to", "web/**")
    return rig


def marks(request):
    return [request.count(f"{name}MARK") for name in ("HOT", "PATH", "CODE", "OTHER")]


def work(rig, first=None):
    app = rig.path("api/app.py")
    steps = [first] if first else [rig.client.read(app), rig.client.edit(app, "old = 1", "new = 1")]
    return rig.say("Mend api/app.py.", *steps, "Done.").requests


@pytest.mark.parametrize("installed", ["alone", "with claude", "with all"])
@pytest.mark.parametrize("host", CLIENTS)
def test_without_basecoat_a_host_loads_its_files_once(host, installed, tmp_path):
    rig = prepare(host, tmp_path, {"alone": [host], "with claude": [host, "claude"]}.get(installed, NAMES))
    rig.program.unlink()
    requests, scoped = work(rig), int(host in SCOPES_RULES)
    assert (marks(requests[0]), marks(requests[-1])) == ([1, 0, 0, 0], [1, scoped, scoped, 0])


@pytest.mark.parametrize("host", SCOPES_RULES)
def test_so_it_does_where_codex_and_claude_code_share_no_file(host, tmp_path):
    rig = prepare(host, tmp_path, ["claude", "copilot", "codex"])
    rig.project.write("CLAUDE.md", "Be brief.\n")
    rig.basecoat("compile")
    rig.program.unlink()
    assert marks(work(rig)[-1]) == [1, 1, 1, 0]


@pytest.mark.parametrize("host", CLIENTS)
def test_with_hooks_each_arrives_once_and_before_the_edit(host, tmp_path):
    _, after_read, last = work(prepare(host, tmp_path, NAMES))
    assert marks(after_read) == marks(last) == [1, 1, 1, 0]


@pytest.mark.parametrize(
    "command",
    [
        "cat api/app.py",
        "sed -n 1,9p api/app.py",
        "cat api/app.py api/app.py",
        "nl -ba api/app.py",
        "sed -i s/o/n/ api/app.py",
    ],
)
@pytest.mark.parametrize("host", SCOPES_RULES)
def test_through_the_shell_it_arrives_once_too(host, command, tmp_path):
    rig = prepare(host, tmp_path, SCOPES_RULES)
    assert marks(work(rig, rig.client.shell(command))[-1]) == [1, 1, 1, 0]
