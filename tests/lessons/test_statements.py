import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.authoring import meaning
from basecoat.lessons import classify, statements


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


@pytest.mark.parametrize(
    "said",
    [
        "Should we always use transactions?",
        "no, use the other file",
        "Never mind, it works",
        "never seen this before",
        "Always fails on CI",
        "Never do that again",
        "Use the screenshot as a reference.",
        "The docs say: never call it twice",
        "Write a parser. " * 30 + "Always return a list.",
    ],
)
def test_what_is_not_plainly_a_rule_is_left_to_a_model(said):
    assert statements.find(said) == []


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
