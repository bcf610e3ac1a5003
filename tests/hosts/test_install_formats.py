import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat import jsonc
from basecoat.errors import FormatError
from basecoat.installers import toml_edit


def objects(inner):
    return st.dictionaries(st.sampled_from(["a", "b", "é"]), inner, max_size=3)


scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=6) | st.sampled_from(["//", "/*", '",]'])
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | objects(inner), max_leaves=6)
gaps = st.sampled_from(["", " ", "\n", "\r\n\t", "\n    ", ' // a "note", }\n', "/* ] */", "\n  // own line\n  "])


def spell(draw, value):
    """JSON with any white space, comments and trailing commas."""
    if not isinstance(value, (dict, list)):
        return json.dumps(value, ensure_ascii=False)
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    pairs = [(f'"{key}":', inner) for key, inner in value.items()] if opener == "{" else [("", v) for v in value]
    members = [draw(gaps) + label + draw(gaps) + spell(draw, inner) + draw(gaps) for label, inner in pairs]
    return opener + ",".join(members) + "," * (bool(members) and draw(st.booleans())) + draw(gaps) + closer


def is_subsequence(short, long):
    rest = iter(long)
    return all(char in rest for char in short)


@settings(max_examples=300)
@given(st.data(), objects(values), st.none() | st.lists(values, min_size=1, max_size=2))
def test_adding_only_inserts_and_removing_keeps_every_value_and_comment(data, rest, hooks):
    value = rest | ({"hooks": {"Stop": hooks}} if hooks else {})
    before = data.draw(st.sampled_from(["", "\ufeff"])) + spell(data.draw, value) + data.draw(gaps)
    assert jsonc.load(before) == value

    after = jsonc.add(before, ["hooks", "Stop"], [{"ours": [1]}])
    assert jsonc.load(after) == rest | {"hooks": {"Stop": [*(hooks or []), {"ours": [1]}]}}
    assert is_subsequence(before, after)

    back = jsonc.remove(after, ["hooks", "Stop", len(hooks or [])])
    assert jsonc.load(back) == value
    assert "".join(back.split()) == "".join(before.split())


@settings(max_examples=200)
@given(st.data(), st.lists(values, min_size=2, max_size=4))
def test_any_member_can_be_removed_from_any_layout(data, items):
    index = data.draw(st.integers(0, len(items) - 1))
    text = jsonc.remove(spell(data.draw, {"list": items}), ["list", index])
    assert jsonc.load(text) == {"list": items[:index] + items[index + 1 :]}


@given(st.text('{}[]",:/*\\ \n1a-', max_size=12))
def test_any_text_is_read_as_json_reads_it_or_refused_clearly(text):
    try:
        expected = json.loads(text)
    except ValueError:
        try:
            jsonc.load(text)
        except FormatError as error:
            assert "line" in str(error)
    else:
        assert jsonc.load(text) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n\t"a": 1 // why\n}\n', '{\n\t"a": 1, // why\n\t"s": {\n\t\t"b": 2\n\t}\n}\n'),
        ('{\r\n    "a": 1,\r\n}', '{\r\n    "a": 1,\r\n    "s": {\r\n        "b": 2\r\n    },\r\n}'),
        ('{"a": 1}', '{"a": 1, "s": {"b": 2}}'),
        ('{"s": {"x": 0}, "s": {"y": 0}}', '{"s": {"x": 0}, "s": {"y": 0, "b": 2}}'),
    ],
)
def test_an_addition_follows_the_files_own_style(before, after):
    assert jsonc.add(before, ["s", "b"], 2) == after
    assert jsonc.remove(after, ["s", "b"]) == before


@pytest.mark.parametrize("text", ["[" * 100_000, "/* " * 300_000, '"' + "\\" * 900_001])
def test_hostile_json_is_refused(text):
    with pytest.raises(FormatError, match="line 1"):
        jsonc.load(text)


def test_a_table_in_the_middle_of_a_file_goes_without_its_neighbours_comments():
    ours = '[mcp_servers."basecoat"] # ours\nargs = [\n  "a",\n]\n\n[mcp_servers.basecoat.env]\nA = "1"\n'
    head, tail = 'model = "x"\n', "\n# The database.\n[mcp_servers.basecoat-db]\ncommand = 'db'\n"
    assert toml_edit.remove(f"{head}\n{ours}{tail}", ["mcp_servers", "basecoat"]) == head + tail


def test_a_table_joins_dotted_keys_but_not_an_inline_table():
    text = toml_edit.add('mcp_servers.db.command = "db"', ["mcp_servers", "basecoat"], {"args": ["a"]})
    assert tomllib.loads(text) == {"mcp_servers": {"db": {"command": "db"}, "basecoat": {"args": ["a"]}}}
    with pytest.raises(FormatError, match="inline table"):
        toml_edit.add("mcp_servers = {}\n", ["mcp_servers", "basecoat"], {"args": ["a"]})
