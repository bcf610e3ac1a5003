import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from basecoat.errors import FormatError
from basecoat.library import globs, header_yaml
from basecoat.library.frontmatter import faults, parse, render, repair, update

TEXT = st.text() | st.text("ab :#-'\"\\\n\t[]{},*&!|>.0", max_size=10)
VALUES = TEXT | st.booleans() | st.integers(-(10**18), 10**18) | st.floats(-1e300, 1e300) | st.lists(TEXT, max_size=3)
DATA = st.dictionaries(st.sampled_from(["subject", "tier", "applies_to", "x-y", "on"]), VALUES, max_size=4)
PIECES = ["---\n", "\n", "\r\n", "name: ", "applyTo: ", "k:", "  ", "\t", "- ", "# c", "```", "<!--", "-->", "a b"]
SOUP = st.lists(st.sampled_from([*PIECES, *"\"'[]{},*&!|>\\a\0"]), max_size=16).map("".join)
FILES = SOUP | st.builds("---\nname: {}\n---\n{}".format, SOUP, SOUP)
HANDWRITTEN = (
    "\ufeff---\r\n# ours\r\nName: 'x'   # short\r\nrules:\r\n- 'one'  # why\r\n# next\r\n- two\r\n\r\n---\r\nBody\r\n"
)


def header(block):
    return parse(f"---\n{block}\n---\nBody\n")


def test_reads_every_known_form(shared):
    forms = shared / "files/forms"
    for name, expected in json.loads((forms / "expected.json").read_text()).items():
        if name.startswith("utf16"):
            continue
        text = (forms / name).read_bytes().decode()
        if expected["result"] != "ok":
            with pytest.raises(FormatError):
                globs.split(parse(text).data["applyto"])
            continue
        read = parse(text)
        found = globs.split(next((read.data[key] for key in ("applyto", "paths", "globs") if key in read.data), ""))
        assert list(found) == [glob for glob in expected["globs"] if glob != "**"], name
        assert bool(faults(text) or globs.quirks(found)) == expected.get("warn", False), name
        assert read.data.get("description") == expected.get("description", read.data.get("description")), name
        assert read.body.startswith("# Tidy code\n\nKeep") and "```" not in read.body, name
        assert text.splitlines()[read.body_line - 1] == "# Tidy code", name


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *((text, text) for text in ("no", "on", "1:30", "010", "2026-01-02", "1e3", "*.ts,*.sql", "Use when: a", "C#")),
        ("0.90 # sure", 0.9),
        ("True", True),
        ("-3", -3),
        ("", None),
        ("'it''s'", "it's"),
        (r'"a\tb\x41"', "a\tbA"),
        (r'"src\d"', r"src\d"),
        ('"a "b" c"', 'a "b" c'),
        ("[a, 'b, c', 3]", ["a", "b, c", 3]),
        ("[*.ts, *.{a,b}]", ["*.ts", "*.{a,b}"]),
        ("[WIP] soon", "[WIP] soon"),
        ('"a", "b"', ["a", "b"]),
        ("\n  - **/*.ts\n  # note\n  - !a/**", ["**/*.ts", "!a/**"]),
        ("\n\t- web", ["web"]),
        ("\n- a: no\n  b: [010]", [{"a": "no", "b": ["010"]}]),
        ("|\n  one\n  # two", "one\n# two\n"),
        ("\n- 'one\n  # two'", ["one # two"]),
        ("one\n  two", "one two"),
        ('"one\ntwo: three"', "one two: three"),
        ('"**/*.py"\n  - pandas', "**/*.py"),
    ],
)
def test_values_read_as_written(written, value):
    assert header(f"key: {written}\nlast: 1").data == {"key": value, "last": 1}


def test_aliases_work_across_keys():
    assert header("a: &x [1]\nb: *x").data == {"a": [1], "b": [1]}


@pytest.mark.parametrize(
    "text",
    [
        "---\n\n# Title\n\nProse.\n\n---\nMore\n",
        "---\nJust a rule.\n",
        "---\n# Title\n---\n",
        "---\n\nNote: read this.\n\nIt matters.\n\n---\n",
        "```yaml\n---\nname: sample\n---\n```\n",
        "```\n---\nname: sample\n---\n```\nProse\n```\ncode\n```\n",
        "",
    ],
)
def test_a_rule_or_a_sample_is_not_a_header(text):
    assert parse(text) == ({}, text, 1)
    assert repair(text) == text
    assert update(update(text, {"tier": "L2"}), {"tier": None}) == text


BOMB = "a0: &a0 [x, x]\n" + "\n".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(9))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\napplyTo: a\nProse\n", "never closed"),
        ("---\napplyTo: a\n# Title\n\nProse\n\n---\nMore\n", "never closed"),
        ("---\na: " + "[" * 5000 + "\n---\n", "nested"),
        (f"---\n{BOMB}\n---\n", "aliases"),
        ("---\na: " + "x" * 100_000 + "\n---\n", "longer"),
    ],
    ids=range(5),
)
def test_refuses_with_the_cause(text, cause):
    with pytest.raises(FormatError, match=cause):
        parse(text)


@given(FILES)
def test_a_well_formed_header_is_read_alike_whole_and_key_by_key(text):
    with suppress(FormatError):
        assert parse(text).data == parse(text.replace("---\n", "---\n\n", 1)).data or not header_yaml.read(text)


def test_an_edit_keeps_every_other_byte():
    edited = update(HANDWRITTEN, {"name": "y", "rules": ["one", "two", "a: b"], "tier": "L2"})
    assert edited == HANDWRITTEN.replace("'x'", "'y'").replace("two\r\n\r\n", 'two\r\n- "a: b"\r\n\r\ntier: L2\r\n')
    assert update(edited, {"NAME": "x", "rules": ["one", "two"], "tier": None}) == HANDWRITTEN
    assert update(HANDWRITTEN, {}, "New\nbody\n") == HANDWRITTEN.replace("Body", "New\r\nbody")


@pytest.mark.parametrize(
    ("broken", "fixed"),
    [
        ("\ufeff\n---\r\napplyto: a\r\n---\r\nB", "---\r\napplyTo: a\r\n---\r\nB"),
        ("<!-- c -->\n---\nname: a\n---\nB\n", "---\nname: a\n---\n<!-- c -->\nB\n"),
        ("```instructions\n---\nname: a\n---\nB\n```\n", "---\nname: a\n---\nB\n"),
        ('---\napplyTo: "*.a", "*.b"\n---\n', '---\napplyTo: "*.a,*.b"\n---\n'),
        ("---\napplyTo:\n  - src/\n  - '[id]/*'\n---\n", '---\napplyTo: "src/**,[[]id[]]/*"\n---\n'),
        ("---\napplyTo: {a,b}\nname: a\nname: a\n---\n", '---\napplyTo: "{a,b}"\nname: a\n---\n'),
        ('---\nname: "a "b""\n---\n', '---\nname: "a \\"b\\""\n---\n'),
    ],
)
def test_repairs_what_has_one_reading(broken, fixed):
    assert faults(broken)
    assert repair(broken) == fixed
    assert not faults(fixed)


@pytest.mark.parametrize("block", ['applyTo: "*.py"\n  - pandas', "applyTo: a\napplyTo: b", "globs: *.ts,*.sql"])
def test_repair_does_not_guess(block):
    assert repair(f"---\n{block}\n---\n") == f"---\n{block}\n---\n"


@given(DATA, SOUP)
def test_rendered_values_read_back_here_and_in_pyyaml(data, body):
    assert parse(render(data, body))[:2] == (data, body.replace("\r\n", "\n"))
    assert (yaml.safe_load(render(data, "")[4:-4]) or {}) == data


@given(
    st.dictionaries(st.sampled_from("abc"), st.recursive(st.text("ab :#'\"\n-[é"), st.lists), min_size=1), st.booleans()
)
def test_reads_what_pyyaml_writes(data, flow):
    block = yaml.safe_dump(
        data, default_flow_style=None if flow and list in map(type, data.values()) else False, width=20
    )
    assert parse(f"---\n{block}---\n").data == data


@given(FILES, VALUES)
def test_any_file_is_refused_or_can_be_edited(text, value):
    try:
        before, fixed = parse(text), repair(text)
    except FormatError:
        return
    edited = update(text, {"tier": value})
    assert parse(edited)[:2] == ({**before.data, "tier": value}, before.body)
    assert parse(update(text, {"name": value})).data == {**before.data, "name": value}
    if before.data or before.body_line == 1:
        assert update(edited, {"tier": None}) == text
    assert {**parse(fixed).data, "applyto": 0} == {**before.data, "applyto": 0}
    assert repair(fixed) == fixed


def test_an_escape_for_half_a_character_cannot_reach_a_generated_file():
    assert parse('---\ntriggers: "a\\ud800 \\ud83d\\ude00"\n---\n').data == {"triggers": "a? 😀"}
