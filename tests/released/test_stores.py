"""What a released version stored opens whole."""

import json
import zipfile
from pathlib import Path

import pytest

from basecoat.ladder import usage_record
from tests.released.write_store import TURNS
from tests.support import Project


@pytest.fixture(params=sorted(Path(__file__).parent.glob("store-*.zip")), ids=lambda archive: archive.stem)
def stored(request, tmp_path, monkeypatch):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("BASECOAT_HOME", str(tmp_path / "home"))
    return Project.create(tmp_path / "project")


def test_memories_keep_their_tiers_uses_and_history(stored):
    ws = stored.ws
    assert [(one["id"], one["tier"], one["uses"], one["sessions"], one["stale"]) for one in ws.memories()] == [
        ("pay:cents", "L0", 0, 0, False),
        ("pay:retries", "L1", 200, 5, False),
        ("me/style:short", "L4", 0, 0, False),
    ]
    assert [row["what"] for row in ws.history("pay:retries")] == ["created", "moved L4 → L1"]


def test_generated_text_is_still_recognised_as_ours(stored):
    ws = stored.ws
    assert ws.compile(check=True)["problems"] == []
    ws.demote("pay:cents")
    assert stored.read("agents/coder.agent.md") == "---\nname: coder\n---\nWrite code.\n"


def test_sessions_lessons_and_waiting_changes_are_all_there(stored):
    exported = [json.loads(line) for line in stored.run("session", "export").stdout.splitlines()]
    assert [event["text"] for event in exported if event["session"] == "kept"] == [text for _, text, _ in TURNS]
    assert {event["session"] for event in exported} == {"kept", "waiting"}
    ws = stored.ws
    assert ws.lookup("frozen clock refund test", tiers=["L3"])["hits"][0]["session"] == "kept"
    assert ws.pulse(session="kept")["goal"] == "Fix refunds"
    waiting = " ".join(candidate["text"] for candidate in ws.review()["candidates"])
    assert "freezegun" in waiting
    assert "Amounts are decimals." in waiting
    assert not ws.record([{"session": "forgotten", "id": "9", "role": "user", "text": "Back again"}])[0]["stored"]


def test_a_teammates_usage_record_is_read(stored):
    record = usage_record.decode("teammate", (stored.root / "ledger").read_bytes())
    assert (record.sessions, record.memories[usage_record.key("pay:retries")].sessions) == (5, 5)
