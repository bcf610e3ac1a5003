"""turns.jsonl is model-labelled. Never tune on a held-out split.

`tuning` and `held-out` were written before the rules, and the two `second` splits without sight of them.
`near-misses` were written to trip the rules: mostly one-off requests in the grammar of a rule.
"""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.authoring import meaning
from basecoat.lessons import classify, statements

TURNS = [json.loads(line) for line in Path(__file__).with_name("turns.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("split", ["tuning", "added", "held-out", "second-tuning", "second-held-out"])
def test_lessons_are_precise_and_most_are_found(split):
    turns = [turn for turn in TURNS if turn["split"] == split]
    found = [turn["label"] != "none" for turn in turns if statements.find(turn["text"])]
    assert sum(found) / len(found) >= 0.9
    assert sum(found) / sum(turn["label"] != "none" for turn in turns) >= 0.6


@pytest.mark.parametrize(
    ("said", "kind", "text"),
    [
        ("no, use pnpm", "correction", "Use pnpm."),
        ("\ufeffFix the header.\r\nAlso, never push to main\r\n", "rule", "Never push to main."),
        ("Don’t ever edit `gen/a.py` by hand", "rule", "Don't ever edit `gen/a.py` by hand."),
        ("We chose zod because it infers types. Add it.", "decision", "We chose zod because it infers types."),
    ],
)
def test_a_lesson_is_the_sentence_and_not_the_whole_message(said, kind, text):
    assert statements.find(said) == [(kind, text)]


def test_most_requests_that_sound_like_rules_are_passed_over():
    requests = [turn["text"] for turn in TURNS if (turn["split"], turn["label"]) == ("near-misses", "none")]
    assert len(list(filter(statements.find, requests))) / len(requests) < 0.2


def test_the_quick_look_hides_no_lesson(monkeypatch):
    texts = [turn["text"] for turn in TURNS if "held-out" not in turn["split"]]
    found = list(map(statements.find, texts))
    monkeypatch.setattr(statements, "_hints", lambda _: True)
    assert list(map(statements.find, texts)) == found


def test_a_pasted_list_of_rules_gives_nothing():
    assert statements.find("\n".join(f"- Always use tool{number}." for number in range(9))) == []


def test_repeats_in_other_words_share_a_gist():
    said = ["Use pnpm.", "We use pnpm in this repo, not npm.", "Don't use npm, use pnpm", "always use `pnpm`"]
    said += ["Use pnpm instead of yarn because it is faster.", "I prefer pnpm over npm", "Use pnpm, never npm!"]
    assert len(set(map(meaning.gist, said))) == 1


def test_different_rules_never_share_a_gist():
    said = ["Use pnpm.", "Never use pnpm.", "Use npm, not pnpm.", "Use pnpm 9.", "Use pnpm 10.", "Always run tests."]
    said += ["Always run tests, never push to main.", "Use git branch -d.", "Use git branch -D.", "Use C#", "Use C++"]
    said += ["Use tabs in Go, not spaces.", "Never use npm or yarn.", "We do not use mocks.", "Use mocks."]
    assert len(set(map(meaning.gist, said))) == len(said)


@given(st.lists(st.sampled_from([*"\n\"'`,.:<>", "never ", "use ", "no", "we chose ", " because ", "```", "é", " "])))
def test_any_text_can_be_read(parts):
    for _, text in statements.find("".join(parts)):
        assert text.strip() and meaning.gist(text)


def test_labels_come_from_the_words():
    secret, tabs = classify.label("Never commit secrets."), classify.label("I prefer tabs.")
    assert secret[:2] == ("anti-pattern", ("security", "git"))
    assert tabs[:2] == ("preference", ("style",))
    assert tabs.importance < secret.importance < classify.supported(secret.importance, 2) <= 1
