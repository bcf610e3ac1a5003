import json
from pathlib import Path
from statistics import mean

import pytest
import yaml

CASES = yaml.safe_load((Path(__file__).parents[2] / "benchmarks/quality_cases.yaml").read_text("utf-8"))
TRACEBACK = "".join(
    f'  File "/srv/app/step{n}.py", line {n}, in handle_{n}\n    return await call(x)\n' for n in range(20)
)


def store(project, memories):
    ws = project.ws
    ws.remember_many(json.dumps({"subject": memory["subject"], "text": memory["text"]}) for memory in memories)
    return type(ws)(project.root, max_age=3600)


@pytest.mark.parametrize(("size", "least"), [(1, 0.5), (3, 0.6), (50, 0.9)])
def test_queries_and_prompts_find_their_memory_and_others_find_none(project, size, least):
    memories = CASES["memories"][:size]
    ws = store(project, memories)

    def sure(query):
        return [hit["id"] for hit in ws.lookup(query, count=False)["hits"] if hit["confident"]]

    def recalled(prompt):
        return [item.id for item in ws.recall(prompt)]

    assert mean(memory["subject"] in sure(ask) for memory in memories for ask in memory["asks"]) >= 0.9
    assert mean(memory["subject"] in sure(ask) for memory in memories for ask in memory["loose"]) >= least
    assert mean(bool(sure(query)) for query in CASES["off_topic"]) <= 0.1
    assert mean(bool(sure(memory["decoy"])) for memory in memories) <= 0.1
    assert mean(memory["subject"] in recalled(text) for memory in memories for text in memory["prompts"]) >= 0.8
    assert mean(bool(recalled(prompt)) for prompt in CASES["unrelated"]) <= 0.05


@pytest.mark.parametrize("command", ["git status", "ls -la src", "cat README.md", "pytest -q", f"make\n{TRACEBACK}"])
def test_everyday_commands_recall_nothing(project, command):
    assert store(project, CASES["memories"]).recall(command) == []


def test_a_known_error_is_recalled_from_a_long_traceback(project):
    fix = {
        "subject": "env:sync",
        "text": "ModuleNotFoundError: No module named yaml means the venv is old; run uv sync.",
    }
    ws = store(project, [*CASES["memories"], fix])
    output = f"pytest -q\n{TRACEBACK * 50}ModuleNotFoundError: No module named 'yaml'"
    assert [item.id for item in ws.recall(output)] == ["env:sync"]


def test_a_trigger_phrase_is_enough_unless_the_memory_is_disputed(project):
    project.ws.remember("Ask Ops first.", subject="ops:ask", triggers=["new service"])
    prompt = "I am thinking about a new service for thumbnails, written in Go, with a queue in front of it."
    assert [item.id for item in project.ws.recall(prompt)] == ["ops:ask"]
    assert project.ws.recall("The service has a new thumbnail queue.") == []
    project.ws.feedback("ops:ask", wrong=True, reason="Ops is gone")
    assert project.ws.recall(prompt) == []


def test_a_word_that_fills_the_docs_still_singles_out_a_memory(project):
    for number in range(60):
        project.write(f"docs/{number}.md", f"Terraform module {number} makes a bucket; plan it, then apply it.")
    ws = store(project, CASES["memories"])
    assert [item.id for item in ws.recall("I added a bucket, so run terraform apply now.")] == ["infra:terraform"]


def confident(project, query):
    return [hit["id"] for hit in project.ws.lookup(query, count=False)["hits"] if hit["confident"]]


def test_a_page_is_confident_only_where_the_words_stand_together(project):
    filler = [" ".join(f"topic{part}x{number}" for number in range(25)) for part in range(3)]
    project.write("docs/apart.md", f"Rotate {filler[0]} signing {filler[1]} keys {filler[2]}")
    project.write("docs/together.md", f"{filler[0]} rotate signing keys {filler[1]} {filler[2]}")
    assert confident(project, "rotate signing keys script") == ["docs/together.md"]


def test_a_memory_that_gives_its_reasons_at_length_is_still_confident(project):
    reasons = " ".join(f"reason{number}" for number in range(40))
    project.ws.remember(f"Use pnpm, never npm install. {reasons}", subject="tooling:pnpm")
    assert confident(project, "should I use npm or yarn here") == ["tooling:pnpm"]


def test_a_sibling_of_the_memory_that_was_asked_for_is_not_confident(project):
    for name in ("alpha", "beta"):
        project.ws.remember(f"Service {name} listens on its own port behind the gateway.", subject=f"svc:{name}")
    assert confident(project, "service alpha port") == ["svc:alpha"]
    assert sorted(confident(project, "service port")) == ["svc:alpha", "svc:beta"]


def test_half_of_a_short_question_is_enough_in_a_small_store_only(project):
    project.ws.remember("Timestamps are kept in UTC.", subject="time:utc")
    assert confident(project, "timestamp conventions") == ["time:utc"]
    project.write("docs/colours.md", "The sea is blue.")
    project.write("docs/many.md", "".join(f"# Part {n}\n\n{f'Filler number{n}. ' * 40}\n\n" for n in range(800)))
    assert confident(project, "why is the sky blue") == []
    assert confident(project, "blue") == ["docs/colours.md"]


def test_a_long_page_that_holds_every_everyday_word_of_a_question_does_not_answer_it(project):
    filler = " ".join(f"topic{number}" for number in range(30))
    project.write("docs/a.md", f"# Releases\n\nCheck {filler} open {filler}x file {filler}y python {filler}z zstd")
    assert confident(project, "python check that a file can open") == []
    assert confident(project, "zstd") == ["docs/a.md"]


def test_a_passage_of_many_rules_does_not_answer_by_everyday_words_from_several(project):
    rules = [
        f"- {word} {' '.join(f'topic{len(word)}x{n}' for n in range(40))}"
        for word in ("Check", "file", "opened", "zstandard")
    ]
    store(project, [*CASES["memories"], {"subject": "agents:code", "text": "\n".join(rules)}])
    assert "agents:code" not in confident(project, "check if a file can be opened")
    assert confident(project, "zstandard") == ["agents:code"]


def test_a_page_that_quotes_code_does_not_answer_any_question_on_its_language(project):
    code = "```\nrows = cursor.fetch(limit=5)\nprint(rows[0])\n```"
    project.write("docs/a.md", f"# Connecting to staging\n\n{code}\n")
    assert confident(project, "how to print without moving the cursor in python") == []


@pytest.mark.parametrize(
    ("text", "asked", "foreign"),
    [
        (
            "コミットする前に必ずテストを実行すること。",
            "コミット前に何をすればいい？",
            "リストを逆順にソートして実行する方法を教えてください",
        ),
        ("所有的密钥都是用主密钥加密之后保存在一个文件中的。", "密钥是怎么加密的", "怎么把一个列表中的元素都删除"),
        ("Ошибки платежей пишутся в отдельный журнал.", "куда пишется ошибка платежа", "куда поехать в отпуск"),
    ],
)
def test_the_grammar_of_another_language_counts_neither_for_nor_against_a_memory(project, text, asked, foreign):
    project.ws.remember(text, subject="a:one")
    assert confident(project, asked) == ["a:one"]
    assert confident(project, foreign) == []


def test_a_page_that_opens_with_the_subject_is_confident(project):
    filler = " ".join(f"topic{number}" for number in range(60))
    project.write("docs/about.md", f"Webhook signatures {filler}")
    project.write("docs/aside.md", f"{filler} webhook signatures")
    assert confident(project, "webhook signatures rotation") == ["docs/about.md"]
