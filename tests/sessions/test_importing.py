import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat import state
from basecoat.errors import BasecoatError
from basecoat.sessions import database, discovery, turn_index
from tests.sessions.support import column, event, everything, exported, fix, indexed, jsonl, load, texts
from tests.support import Project


def test_ids_may_repeat_across_sessions_and_an_event_sent_again_is_harmless(project):
    events = [event(1, "first"), event(1, "second", session="s2", minute=1), event(1, "first")]
    assert load(project, events)["events"] == 2
    project.ws.record([event(1, "changed")])
    assert load(project, events, "copy.jsonl")["events"] == 0
    assert texts(project) == ["first", "second"]
    assert len(indexed(project, kind="turn")) == 2


def test_only_what_is_new_in_a_file_is_read(project):
    events = [event(at, f"turn {at}", minute=at) for at in range(5)]
    load(project, events[:3])
    assert project.ws.session_import([project.root.parent / "events.jsonl"])["unchanged"] == 1
    assert load(project, events)["read"] == 2
    assert load(project, [event(9, "a rewritten file", minute=9), *events])["events"] == 1


def test_late_turns_take_their_place_in_order(project):
    load(project, [event("c", "third", minute=3), event("a", "first", minute=1)])
    load(project, [event("b", "second", minute=2)])
    turns = indexed(project, kind="turn")
    assert [(turn.text, turn.order) for turn in turns] == [
        (text, 1 << 24 | at) for at, text in enumerate(("first", "second", "third"))
    ]


def test_a_bad_line_is_reported_and_set_aside_and_loses_nothing_else(project):
    secret = "gh" + "p_" + "aB3dE5fG7h" * 4
    last = json.dumps(event(3, "the last one", minute=2))
    lines = [
        json.dumps(event(1, "one")),
        '{"session": "s1", "text": "use ' + secret + ' for it",,}',
        "[1]",
        json.dumps(event(9, "odd", role="robot")),
        "[" * 100_000,
        json.dumps(event(2, "two", minute=1)),
    ]
    file = project.write("../log.jsonl", "\n".join([*lines, last[:-12]]))
    done = project.run("session", "import", file, "--json")
    assert [problem["line"] for problem in json.loads(done.stdout)["problems"]] == [2, 3, 4, 5, 7]
    assert "log.jsonl:7: is only half written" in done.stderr
    assert "use [redacted] for it" in next(state.REJECTED.folder(project.ws.repo).iterdir()).read_text()
    assert secret[4:] not in everything(project) + done.stdout + done.stderr

    file.write_text("\n".join([*lines, last]) + "\n")
    assert project.ws.session_import([file])["malformed"] == 0
    assert texts(project) == ["one", "two", "the last one"]


def test_a_broken_tool_line_keeps_only_its_place(project):
    line = json.dumps(event(2, "COLOUR=aubergine\nand more words", "tool", tool="Read", files=[".env"]))
    project.ws.session_import([project.write("../log.jsonl", jsonl([event(1, "hi")]) + line[:-25])])
    assert "aubergine" not in everything(project)


def test_a_line_past_the_limit_is_refused_alone(project, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_LINE", 1000)
    result = load(project, [event(1, "one"), event(2, "x" * 5000), event(3, "three")])
    assert [(problem["line"], "limit" in problem["message"]) for problem in result["problems"]] == [(2, True)]
    assert texts(project) == ["one", "three"]


def test_a_bom_crlf_and_blank_lines_change_nothing(project):
    text = "\ufeff" + jsonl([event(1, "one", role="User"), event(2, "two")]).replace("\n", "\r\n\r\n")
    assert project.ws.session_import([project.write("../log.jsonl", text)])["malformed"] == 0
    assert texts(project) == ["one", "two"]


def test_a_named_file_that_is_no_transcript_fails_after_the_others_are_imported(project):
    wide = project.write("../wide.jsonl", jsonl([event(1, "one")]).encode("utf-16"))
    good = project.write("../good.jsonl", jsonl([event(2, "two")]))
    assert "wide.jsonl: is not a transcript" in project.run("session", "import", wide, good, code=1).stderr
    assert texts(project) == ["two"]
    with pytest.raises(BasecoatError, match="does not exist"):
        project.ws.session_import(["missing.jsonl"])


def test_an_export_can_be_piped_into_another_clone(project, tmp_path):
    load(project, fix() + fix("s2", "cache"))
    other = Project.create(tmp_path / "o[th]er's")
    other.run("session", "import", "-", stdin=project.run("session", "export").stdout)
    assert exported(other) == exported(project)
    assert other.ws.session_sql("FROM units ORDER BY id") == project.ws.session_sql("FROM units ORDER BY id")
    assert other.ws.session_forget(["s2"])["forgotten"] == ["s2"]


def test_a_failed_export_leaves_the_last_backup(project):
    load(project, fix())
    project.run("session", "export", "--out", "backup.jsonl")
    project.run("session", "export", "nobody", "--out", "backup.jsonl", code=1)
    assert project.read("backup.jsonl") == exported(project)


@settings(max_examples=8)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=30))
def test_any_text_comes_back_as_it_went_in(tmp_path_factory, words):
    project = Project.create(tmp_path_factory.mktemp("any") / "project")
    (project.ws.repo.home / "config.yaml").parent.mkdir(exist_ok=True)
    (project.ws.repo.home / "config.yaml").write_text("privacy: allow")
    load(project, [event(at, text) for at, text in enumerate(words)])
    assert [json.loads(line)["text"] for line in exported(project).splitlines()] == words


def test_half_a_surrogate_pair_loses_no_event(project):
    load(project, [event("\ud83d", "cut \ud83d here", speaker="\ud83d", files=["\ud83d"])])
    assert column(project, "SELECT text FROM turns") == ["cut ? here"]


def test_sessions_come_out_whole_however_small_the_pages_and_commits(project, monkeypatch):
    monkeypatch.setattr(database, "PAGE_BYTES", 2500)
    monkeypatch.setattr(turn_index, "_SHORT", 10)
    monkeypatch.setattr(turn_index, "_COMMIT_EXCESS", 300)
    mixed = [one for pair in zip(fix("a"), fix("b"), strict=True) for one in pair]
    load(project, mixed[::-1])
    events = [json.loads(line) for line in exported(project).splitlines()]
    assert [(one["session"], one["id"]) for one in events] == [(name, str(at)) for name in "ba" for at in range(9)]
    assert [item.event for item in indexed(project, kind="turn", session="a")] == list("0245678")
    assert column(project, "SELECT turns FROM units") == [9, 9]
