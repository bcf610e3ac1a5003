"""What a released version stored opens whole."""

import json
import zipfile
from pathlib import Path

import pytest

from basecoat.ladder import outcomes, usage_record
from tests.released.write_store import INSTRUCTIONS, PROPOSAL, TURNS
from tests.support import Project

ARCHIVES = sorted(Path(__file__).parent.glob("store-*.zip"))
since_0_2 = pytest.mark.parametrize("stored", ARCHIVES[1:], ids=lambda archive: archive.stem, indirect=True)


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def stored(request, tmp_path, monkeypatch):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("BASECOAT_HOME", str(tmp_path / "home"))
    project = Project(tmp_path / "project")
    project.git("init", "-q")  # Around our folder in .git, which the archive holds.
    return project


def test_memories_keep_their_tiers_uses_and_history(stored):
    ws = stored.ws
    first = [one for one in ws.memories() if one["id"].startswith(("pay:", "me/"))]
    assert [(one["id"], one["tier"], one["uses"], one["sessions"], one["stale"]) for one in first] == [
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


@since_0_2
def test_cues_guards_and_their_outcomes_are_kept(stored):
    ws = stored.ws
    memory = ws.catalog().memory("js:pnpm")
    assert (memory.when, memory.commands, memory.until) == (("deps",), ("pnpm add",), "2099-01-01")
    assert [fired["id"] for fired in ws.guard("npm i")["fired"]] == ["js:pnpm"]
    assert outcomes.of(ws.repo, [memory])["js:pnpm"] == outcomes.Outcome(fired=2, repeated=1)


@since_0_2
def test_a_proposal_and_a_held_command_can_still_be_accepted(stored):
    ws = stored.ws
    for candidate in ws.review()["candidates"]:
        if candidate["text"] == PROPOSAL or candidate.get("action") == "pin":
            ws.accept(candidate["id"])
    assert PROPOSAL in [memory["text"] for memory in ws.memories()]
    assert ws.show("js:pnpm")["pinned"]


@since_0_2
def test_an_adoption_still_delivers_and_can_be_undone(stored):
    assert "never call the network" not in stored.read("AGENTS.md")
    assert "never call the network" in stored.run("context", "--edit", "tests/fakes.py").stdout
    stored.ws.eject()
    assert stored.read("AGENTS.md").startswith(INSTRUCTIONS)
