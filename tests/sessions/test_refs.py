import pytest

from basecoat.errors import UsageError
from basecoat.mcp import Tools

HASH = "3f9c1ab04d5e6f708192a3b4c5d6e7f801234567"
SAID = {
    "pr": "The totals changed in https://h.example/o/r/pull/12",
    "issue": "The totals are wrong, see issue #12",
    "bare": "The totals again (#12)",
    "longer": "The totals of PR 123",
    "commit": f"Revert {HASH[:9]}, it broke the totals",
}


def test_a_ref_keeps_only_what_names_it(project):
    events = [{"session": name, "id": "1", "role": "user", "text": text} for name, text in SAID.items()]
    events.append({"session": "listed", "id": "1", "role": "user", "text": "The totals", "refs": ["OPS-5", HASH]})
    events.append({"session": "log", "id": "1", "role": "tool", "command": "git log", "text": f"commit {HASH} totals"})
    ws = project.ws
    ws.record(events)
    ws.drain()
    ws.remember("Totals are rounded.", subject="a:cited", cite=["https://h.example/o/r/issues/12"])
    project.write("AGENTS.md", f"# Totals\n\nThe totals moved in commit {HASH[:7]}.\n")
    expected = {
        "#12": {"pr", "issue", "bare", "a:cited"},
        "12": {"pr", "issue", "bare", "a:cited"},
        "PR 12": {"pr", "bare"},
        "https://h.example/o/r/pull/12/files": {"pr", "bare"},
        "issue:12": {"issue", "bare", "a:cited"},
        HASH.upper(): {"commit", "listed", "AGENTS.md"},
        HASH[:7]: {"commit", "listed", "AGENTS.md"},
        "ops-5": {"listed"},
        "#1": set(),
    }
    for ref, names in expected.items():
        for query in ("", "totals"):
            hits = ws.lookup(query, refs=ref, limit=20, budget=0, count=False)["hits"]
            assert {hit.get("session") or hit["id"] for hit in hits} == names, (ref, query)
    with pytest.raises(UsageError, match="empty"):
        ws.lookup("totals", refs=" ")

    assert [hit["session"] for hit in project.json("lookup", "--ref", "pr:123")["hits"]] == ["longer"]
    assert "PR 123" in Tools(project.root).session_search(ref="#123")
    assert "a:cited" in Tools(project.root).memory_search(ref="#12")
