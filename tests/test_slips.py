"""An argument in the wrong place or shape is understood or refused, and destroys nothing."""

import io
import os
from pathlib import Path

import pytest

from basecoat.errors import BasecoatError, UsageError
from basecoat.mcp import Tools


@pytest.mark.parametrize(
    "rest",
    [
        ["db:again", "--revalidate"],
        ["db:agian"],
        ["--cite", "src/app.py", "CLAUDE.md"],
        ["--trigger", "deadlock", "timeout"],
        ["Some text.", "--text", "Other text."],
    ],
)
def test_edit_takes_no_stray_argument_for_the_text(world, rest):
    before = world.tree()
    assert world("edit", "db:retry", *rest).code == 2
    assert world.tree() == before


def test_an_empty_export_does_not_replace_a_backup(world):
    world.ok("session", "export", "-o", "backup.jsonl")
    backup = world.read("backup.jsonl")
    world.ok("session", "forget", "--all")
    assert world("session", "export", "-o", "backup.jsonl").code == 1
    assert world.read("backup.jsonl") == backup


def test_a_batch_is_on_disk_when_it_returns(project, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    stored = project.ws.remember_many('{"text": "Owls hoot."}\n{"text": "Crows caw."}')["memories"]
    assert len(stored) == 2
    assert {(project.root / memory["path"]).stat().st_ino for memory in stored} <= synced


@pytest.mark.parametrize(
    "citations",
    [
        ["a.py:1-2", "a.py:3"],
        '["a.py:1-2", "a.py:3"]',
        "['a.py:1-2', 'a.py:3']",
        "[a.py:1-2, a.py:3]",
        "a.py:1-2; a.py:3",
        "a.py:1-2 a.py:3",
        "a.py:1-2, 3",
        "`a.py:1-2` (the parser) and a.py:3.",
        "a.py lines 1-2, a.py (line 3)",
        "a.py#L1-L2, a.py#L3",
    ],
)
def test_citations_are_read_in_the_shapes_that_models_send(project, citations):
    project.write("a.py", "a\nb\nc\n")
    Tools(project.root).call("store_memory", {"subject": "a:b", "fact": "It parses.", "citations": citations})
    assert [cited.partition("#")[0] for cited in project.ws.show("a:b")["citations"]] == ["a.py:1-2", "a.py:3"]


@pytest.mark.parametrize("citations", ['[{"path": "a.py"}]', '["a.py:1', {"path": "a.py"}, "see gone.py:3", 7])
def test_citations_that_cannot_be_read_are_refused(project, citations):
    with pytest.raises(BasecoatError):
        Tools(project.root).call("store_memory", {"subject": "a:b", "fact": "It parses.", "citations": citations})
    assert project.ws.memories() == []


def test_no_other_argument_of_a_tool_is_dropped(project):
    call = Tools(project.root).call
    project.write("instructions/a.instructions.md", '---\napplyTo: "**/*.py"\n---\nAnnotate.\n')
    for files in ('["a.py", "b.md"]', "a.py, b.md"):
        assert "Annotate" in call("memory_search", {"files": files, "limit": "3", "kind": '["rule", "doc"]'})
    assert "not kept" in call("store_memory", {"subject": "a:b", "fact": "One.", "citations": "The user said so"})
    call("store_memory", {"subject": "a:c", "fact": "Two."})
    with pytest.raises(UsageError, match="replace"):
        call("memory_update", {"id": "a:b", "action": "remove", "fact": "A better text."})
    call("store_memory", {"subject": "a:d", "fact": "Three.", "supersedes": '["a:b", "a:c"]'})
    assert project.ws.catalog().hidden() == {"a:b", "a:c"}


@pytest.mark.parametrize("one", [str, Path])
def test_the_python_api_takes_one_value_for_a_list(project, one):
    ws = project.ws
    project.write("app.py", "a\n")
    project.write("instructions/a.instructions.md", '---\napplyTo: "*.py"\n---\nAnnotate.\n')
    project.write("CLAUDE.md", "- Fixtures come from the seed script.\n")
    project.write("past.jsonl", '{"session": "s2", "id": "1", "role": "user", "text": "Hello."}\n')
    assert "Annotate" in ws.context(files=one("app.py"))["text"]
    assert ws.lookup(files=one("app.py"), kinds="rule")["hits"]
    assert list(ws.match(one("app.py"))) == ["app.py"]
    ws.remember("Owls hoot.", subject="a:b", cite=one("app.py"), apply_to=one("app.py"), triggers="owl")
    stored = ws.show("a:b")
    assert (stored["citations"], stored["apply_to"], stored["triggers"]) == (["app.py"], ["app.py"], ["owl"])
    ws.edit("a:b", cite=one("CLAUDE.md"))
    assert ws.show("a:b")["citations"] == ["CLAUDE.md"]
    assert len(ws.memories(tiers="L4", scopes="project", categories="fact")) == 1
    with pytest.raises(UsageError, match="one or more to merge"):
        ws.merge("a:b")
    assert ws.adopt(one("CLAUDE.md"))["files"][0]["created"] == 1
    assert len(ws.record({"session": "s1", "id": "1", "role": "user", "text": "Hi."})) == 1
    assert ws.session_import(one("past.jsonl"))["files"] == 1
    assert ws.session_export(io.StringIO(), "s2") == {"events": 1}
    assert ws.session_forget("s2")["forgotten"] == ["s2"]
