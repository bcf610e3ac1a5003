import subprocess
import sys

import pytest

from basecoat import events
from basecoat.errors import FormatError
from basecoat.hosts.tool_calls import tool_event
from basecoat.sessions import journal
from tests.sessions.support import event


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("2026-03-04T10:11:12Z", "2026-03-04T10:11:12Z"),
        ("2026-03-04 10:11:12", "2026-03-04T10:11:12Z"),
        ("2026-03-04t01:11:12.5+02:00", "2026-03-03T23:11:12.500000Z"),
        ("2026-03-04", "2026-03-04T00:00:00Z"),
    ],
)
def test_times_become_utc(given, expected):
    assert events.utc(given) == expected


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"session": ""}, "session"),
        ({"id": None}, "id"),
        ({"role": "robot"}, "role"),
        ({"time": "yesterday"}, "time"),
        ({"time": "0001-01-01T00:00:00+05:00"}, "time"),
        ({"ok": "yes"}, "ok"),
        ({"files": [1]}, "files"),
        ({"text": {}}, "text"),
        ({"privacy": "secret"}, "privacy"),
    ],
)
def test_a_malformed_event_names_its_key_and_nothing_is_recorded(project, change, named):
    with pytest.raises(FormatError, match=f"`{named}`"):
        project.ws.record([event(1, "fine"), event(2) | change])
    assert journal.backlog(project.ws.repo) == 0


@pytest.mark.parametrize(
    ("output", "ok"),
    [
        ("boom\n<shellId: 0 completed with exit code 1>", False),
        ("Output: boom\nExit Code: 2\nPGID: 7\n\n<hook_context>" + "x" * 900 + "</hook_context>", False),
        ("Wall time: 0\nProcess exited with code 0\nOutput:\nfine", True),
        ("nothing to go by", None),
    ],
)
def test_an_exit_code_in_the_output_decides_success(output, ok):
    assert tool_event("s", "1", "", "bash", {"command": "make"}, output).ok is ok


def test_a_patch_names_the_files_that_it_changed():
    patch = "*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\n*** Add File: d.py\n+x\n*** End Patch"
    for arguments in (patch, {"command": patch}):
        call = tool_event("s", "1", "", "apply_patch", arguments, "Success")
        assert (call.changed, call.command, call.text) == (("a b.py", "c.py", "d.py"), "", "")


def test_recording_loads_nothing_heavy(project):
    code = """
import sys
from basecoat.repo import Repo
from basecoat import events
from basecoat.sessions import journal
from basecoat.hosts import tool_calls
journal.append(Repo(), [events.Event("720970f8-926f-4d07-bd10-a625dea534d0", "live-1", "", "user", "hello")])
print(sorted({"duckdb", "datetime", "hashlib", "filelock", "tantivy"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=project.root, text=True).strip() == "[]"
    assert journal.backlog(project.ws.repo) == 1
