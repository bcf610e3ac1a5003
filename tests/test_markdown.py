"""The shared readers of fenced code, sentences and `git log`, and the callers that must agree with them."""

import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from basecoat import commits, markdown, prose
from basecoat.adopt import cutting
from basecoat.adopt.propose import Context, propose
from basecoat.delivery import copies
from basecoat.git import GitError
from basecoat.hosts.instructions import Tree
from basecoat.lessons import classify, from_reviews, signals, statements
from basecoat.library import sections
from basecoat.model import Guard

CODE = "Never run `npm install`.\n\n# Read @docs/a.md\n"
BLOCKS = [f"```sh\n{CODE}```\n", f"~~~sh\n{CODE}~~~\n", f"````md\n```sh\n{CODE}```\n````\n", f"~~~\n```\n{CODE}~~~~\n"]
BLOCKS += [block.replace("\n", "\r\n") for block in BLOCKS]


@pytest.mark.parametrize("block", BLOCKS)
def test_nothing_in_a_code_block_is_a_rule_a_heading_or_an_import(block, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("A.")
    (tmp_path / "CLAUDE.md").write_bytes(block.encode())
    assert Tree(tmp_path).with_imports(["CLAUDE.md"]) == ("CLAUDE.md",)
    assert [passage.fixed for passage in cutting.cut(block).passages] == [""]
    assert propose(f"{block}Never run `git stash`.", Context()) == propose("Never run `git stash`.", Context())
    assert copies.excerpt(f"{block}\nOther text.", {"npm"}).splitlines() == block.splitlines()
    assert from_reviews.own_words(f"{block}Why?").split() == ["Why?"]


@pytest.mark.parametrize(
    "text",
    [
        "> ```sh\n> make\n> ```\nAfter",
        "> ```sh\n> make\nAfter",
        "- ```sh\nmake\n  ```\nAfter",
        "\ufeff```SH\nmake\n```\nAfter",
    ],
)
def test_a_block_may_open_in_a_quotation_in_a_list_or_after_a_byte_order_mark(text):
    assert markdown.code_blocks(text) == [("sh", "make\n")]
    assert markdown.without_blocks(text) == "\nAfter"


@given(st.lists(st.sampled_from(["```", "````", "~~~", "~~~~", "```py", "~~~ sh", "```a```", "text", "", " ```"])))
def test_code_is_where_commonmark_has_it(lines):
    text = "".join(f"{line}\n" for line in lines)
    fences = [token for token in MarkdownIt().parse(text) if token.type == "fence"]
    expected = [number for token in fences for number in range(*token.map)]
    assert [number for number, (_, in_code) in enumerate(markdown.lines(text)) if in_code] == expected


def test_tildes_at_the_end_of_a_word_open_no_block_in_a_message():
    assert [found.text for found in statements.find("thanks~~~\nalways use pnpm here")] == ["Always use pnpm here."]


@pytest.mark.parametrize(
    "parts",
    [
        ["Use a lock, e.g. flock.", "Then write."],
        ["Tabs vs. spaces, etc. are settled.", "Lint, test, etc.", "Never push."],
        ["Run git add . first!", "pnpm is next."],
        ["Use `raise ... from e`, or `a ? b. c`.", "Wait... then retry."],
        ["先测试。", "再提交。"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(parts):
    assert prose.sentences(("" if "。" in parts[0] else " ").join(parts)) == parts


@pytest.mark.parametrize("words", ["Never", "Do not", "Don't", "Don’t", "Dont", "You must not", "You shouldn’t"])
def test_each_spelling_of_a_ban_gives_the_same_guards(words):
    assert re.search(prose.NEGATION, words.lower())
    assert signals.prescribes(f"{words} force-push")
    assert classify.label(f"{words} force-push").category == "anti-pattern"
    assert propose(f"{words} force-push.", Context()) == [Guard("forbid-command", "git push --force")]
    edit = propose(f"{words} edit the changelog.", Context(["CHANGELOG.md", "a.py"]))
    assert edit == [Guard("forbid-edit", "CHANGELOG.md")]


def test_the_log_keeps_commits_apart_whatever_they_hold(tmp_path):
    def git(*args):
        subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *args], cwd=tmp_path, check=True)

    git("init", "-q")
    assert commits.log(tmp_path) == []
    with pytest.raises(GitError):
        commits.log(tmp_path, required=True)
    (tmp_path / "ä b.txt").write_text("x\n")
    git("add", ".")
    git("commit", "-qm", "One \x01 two\n\nBody")
    git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", "")
    found = [(commit.subject, commit.paths) for commit in commits.log(tmp_path, *commits.PATHS)]
    assert found == [("", []), ("One \x01 two", ["ä b.txt"])]


def test_a_heading_loses_its_closing_marks_but_not_a_name():
    found = sections.by_heading("# Style for C#\n\nA\n\n## Tests ##\r\n\nB\n")
    assert found[-1].headings == ("Style for C#", "Tests")
