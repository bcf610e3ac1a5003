"""Most of these run a real ONNX model of one operator, whose words have vectors by topic, so they need no network."""

import json
import struct

import pytest

from basecoat.errors import BasecoatError
from basecoat.jobs import indexing
from basecoat.search.embedding import Model

TOPICS = [["[UNK]"], ["dependency", "pnpm"], ["pet", "cat"], ["ship", "deploy"]]


def field(number, value):
    """One field of a protocol buffer."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


@pytest.fixture
def model(tmp_path):
    words = [word for topic in TOPICS for word in topic]
    rows = [(word in topic) * (0.01 if word == "[UNK]" else 1) for word in words for topic in TOPICS]
    table = field(1, len(words)) + field(1, len(TOPICS)) + field(2, 1) + field(8, b"table")
    table += field(9, struct.pack(f"<{len(rows)}f", *rows))
    node = field(1, b"table") + field(1, b"input_ids") + field(2, b"out") + field(4, b"Gather")
    ends = [field(1, name) + field(2, field(1, field(1, kind))) for name, kind in ((b"input_ids", 7), (b"out", 1))]
    graph = field(1, node) + field(2, b"topics") + field(5, table) + field(11, ends[0]) + field(12, ends[1])
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "model.onnx").write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 13)))
    vocabulary = {"type": "WordLevel", "vocab": {word: id for id, word in enumerate(words)}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "model": vocabulary, "pre_tokenizer": {"type": "Whitespace"}, "added_tokens": []}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture
def ws(project, model):
    ws = project.ws
    ws.remember("Use pnpm, never npm install.", subject="a:one")
    ws.remember("Never deploy on a Friday.", subject="a:two")
    ws.index(model=str(model))
    return ws


def found(ws, query, **options):
    return [hit.get("event") or hit["id"] for hit in ws.lookup(query, **options)["hits"]]


def vector_bytes(ws):
    return sum(file.stat().st_size for file in ws.repo.state.rglob("*.vectors"))


def test_meaning_finds_what_shares_no_word(ws, project):
    assert project.json("lookup", "Add a dependency")["hits"][0]["id"] == "a:one"
    assert found(ws, "Add a dependency", mode="keyword") == []
    assert found(ws, "friday") == ["a:two"]
    assert found(ws, "friday", mode="semantic") == []


def test_a_new_memory_is_found_by_meaning_at_once(ws):
    assert found(ws, "pet") == []
    ws.remember("The cat is called Biscuit.", subject="a:three")
    assert found(ws, "pet") == ["a:three"]


def test_embedding_goes_on_where_it_stopped_with_memories_first(ws, project):
    for number in range(5):
        project.write(f"docs/{number}.md", f"Page {number}")
    ws.remember("The cat is called Biscuit.", subject="z:last")
    assert indexing.embed(ws, most=1) == 2
    with open(ws.repo.state / "files.vectors", "ab") as file:
        file.write(b"torn")
    assert ws.index()["embedded"] == 4
    assert ws.index(rebuild=True)["embedded"] == 0
    assert found(ws, "pet") == ["z:last"]


def test_the_vectors_of_forgotten_text_go_too(ws):
    before = vector_bytes(ws)
    ws.remember("The cat is called Biscuit.", subject="a:three")
    ws.record([{"session": "s", "id": "1", "role": "user", "text": "My cat sleeps."}])
    assert ws.index()["embedded"] == 2
    assert set(found(ws, "pet")) == {"a:three", "1"}
    ws.forget("a:three")
    ws.session_forget("s")
    assert vector_bytes(ws) == before


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json"])
@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("garbage")])
def test_a_broken_model_leaves_keywords_and_says_so(ws, project, model, name, damage):
    damage(model / name)
    result = project.ws.lookup("pnpm")
    assert result["hits"][0]["confident"]
    assert "basecoat index --semantic" in result["degraded"][0]


def test_damaged_vectors_are_made_again(ws, project):
    (ws.repo.state / "files.vectors").write_bytes(b"garbage" * 9)
    assert found(project.ws, "dependency") == ["a:one"]


def test_recall_and_a_short_time_limit_load_no_model(ws, project, monkeypatch):
    monkeypatch.delattr(Model, "embed")
    assert project.ws.recall("should I npm install it, or pnpm?")
    assert project.ws.lookup("pnpm", time_ms=200)["degraded"][0].startswith("semantic: skipped")


def test_turning_it_off_removes_the_vectors(ws, project):
    assert project.json("index", "--no-semantic")["semantic"] is False
    assert vector_bytes(ws) == 0
    assert "off" in ws.lookup("pnpm", mode="hybrid")["degraded"][0]


def test_a_folder_without_a_model_turns_nothing_on(project, tmp_path):
    assert "model.onnx" in project.run("index", "--model", tmp_path, code=1).stderr
    assert project.ws.index()["semantic"] is False


def test_the_default_model_from_its_hub(project, home, shared):
    for text in ("Use pnpm, never npm install", "Timestamps are in UTC", "Never deploy on a Friday"):
        project.ws.remember(text)
    try:
        project.ws.index(semantic=True)
    except BasecoatError as error:
        pytest.skip(str(error))
    assert "pnpm" in project.json("lookup", "Add a dependency")["hits"][0]["text"]
    assert not list(home.rglob("deviceid")), "ONNX Runtime's telemetry is on"


def test_a_reply_is_found_by_the_meaning_of_the_turn_before_it(ws):
    turns = {"a": ["Is the cat in?", "Yes."], "b": ["Can we deploy?", "Yes."]}
    ws.record(
        {"session": session, "id": f"{session}{place}", "role": "user", "text": text}
        for session, texts in turns.items()
        for place, text in enumerate(texts)
    )
    ws.index()
    assert [hit["event"] for hit in ws.lookup("pet", tiers=["L3"])["hits"] if hit["confident"]] == ["a0", "a1"]


def test_a_turn_that_completes_the_query_beats_one_that_repeats_a_word_of_it(ws):
    talks = {"whole": ["hmm", "zephyr gateway", "quota raised"], "part": ["hmm", "the quota", "quota raised"]}
    for session, texts in talks.items():
        texts += ["hmm", "hmm", "the zephyr gateway"]
        ws.record(
            {"session": session, "id": f"{session}{n}", "role": "assistant", "text": text}
            for n, text in enumerate(texts)
        )
    ws.index()
    hits = found(ws, "zephyr gateway quota", kinds="turn", limit=10)
    assert hits.index("whole2") < hits.index("part2")


def test_the_start_of_a_passage_does_not_speak_against_a_rule_further_down(ws):
    ws.remember(f"{'Feed the cat . ' * 140}Sign each zephyr bundle before you deploy it.", subject="a:long")
    hits = ws.lookup("sign a zephyr package to deploy")["hits"]
    assert "a:long" in [hit["id"] for hit in hits if hit["confident"]]
