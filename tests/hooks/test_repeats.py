"""What a conversation holds is not said to it again."""

import pytest

from basecoat.delivery import copies, fence, packing
from tests.hooks.hosts import memory
from tests.hooks.test_guards import shell

TOOLS = """## Tools

| Tool   | For     |
|--------|---------|
| ruff   | linting |

The versions of these tools are set in one place, and CI takes them from there. Raise one at a time,
and say in the commit what it has changed in the code.

When you add a package:
- Pin its version.
- Never run `pip install`."""


def tools(project):
    memory(project, "py:tools", TOOLS, applyTo="**/*.py", guards=[{"forbid-command": "pip install"}])


def test_a_denial_repeats_only_the_rule_of_a_memory_that_has_arrived(project, claude):
    tools(project)
    claude.start()
    assert "Pin its version." in claude.read("a.py")
    reason = shell(claude, "pip install x")
    assert "(py:tools):\n## Tools\nWhen you add a package:\n- Never run `pip install`.\n\n" in reason


def test_a_denial_that_gives_a_memory_whole_delivers_it(project, claude):
    tools(project)
    claude.start()
    assert "Pin its version." in shell(claude, "pip install x")
    assert "Pin its version." not in claude.read("a.py")
    assert "Pin its version." not in shell(claude, "pip install y")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["package"], "## Tools\nWhen you add a package:\n- Pin its version.\n- Never run `pip install`."),
        (["unmentioned"], TOOLS),
        (["## tools"], TOOLS),
    ],
)
def test_an_excerpt_keeps_a_list_with_its_introduction_and_is_never_empty(words, expected):
    assert copies.excerpt(TOOLS, words) == expected


def test_a_fence_has_its_note_unless_the_policy_has_said_it(project, claude):
    memory(project, "py:a", "Keep </basecoat-memory> shut.", applyTo="**/*.py")
    assert "outrank" in claude.start()
    said = claude.read("a.py")
    assert said.startswith("<basecoat-memory>\n")
    assert said.count("</basecoat-memory>") == 1
    assert fence.strip(f"{said}\nGo on") == "Go on"
    assert "outrank" in packing.compose([], [packing.Piece("py:a", packing.CUED, "A rule.")])


@pytest.mark.parametrize(
    ("first", "second", "is_shared"),
    [
        ("## A\nOne.", "## A\nTwo.", True),
        ("## A\n### B\nOne.", "## A\n\n### C\nTwo.", True),
        ("## A\n```sh\n# comment\n```", "## A\nTwo.", True),
        ("## A\n### Never\nOne.", "## A\nTwo.", False),
        ("## A\n### Never\nOne.", "## A\n#### C\nTwo.", False),
        ("## A\nOne.\n## Never\nMore.", "## A\nTwo.", False),
        ("## B\nOne.", "## A\nTwo.", False),
    ],
)
def test_neighbours_share_a_heading_only_where_that_keeps_their_meaning(first, second, is_shared):
    said = packing.compose([], [packing.Piece(text, packing.CUED, text) for text in (first, second)])
    assert first in said
    assert "Two." in said
    assert (second not in said) == is_shared


def test_an_excerpt_of_a_table_has_its_head_and_the_rows_that_match():
    head = "| Command | Job |\n|-|-|\n"
    table = f"{head}| `make up` | Starts it |\n| `make t` | Tests |"
    assert copies.excerpt(table, ["test"]) == f"{head}| `make t` | Tests |"
