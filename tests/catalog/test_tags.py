"""One module spells the tags of the indexes."""

import ast
import re
from pathlib import Path

import basecoat
from basecoat.search import tags

PACKAGE = Path(basecoat.__file__).parent
NAMED = re.compile(rf"({'|'.join(tags.Where.__annotations__)}):(\S|$)")
SELECTORS = ("items", "memories", "problems", "where", "frequency")


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def spellings(tree):
    """The literals that look like `kind:memory`, or that stand where a mark is meant."""
    for node in ast.walk(tree):
        if is_text(node) and NAMED.match(node.value):
            yield node
        elif isinstance(node, ast.keyword) and node.arg in ("mark", "tags"):
            yield from filter(is_text, getattr(node.value, "elts", [node.value]))
        elif isinstance(node, ast.Compare) and is_text(node.left) and ast.unparse(node).endswith(".tags"):
            yield node.left
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in SELECTORS:
            yield from filter(is_text, node.args)


def test_each_way_of_spelling_a_tag_is_noticed():
    code = 'a = f"path:{path}"\nb = "head" in item.tags\nc = find(mark=["row"])\nd = catalog.items("always")'
    assert sorted(node.lineno for node in spellings(ast.parse(code))) == [1, 2, 3, 4]


def test_no_other_module_spells_a_tag():
    found = []
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text("utf-8")
        is_near_an_index = "catalog" in source or "basecoat.search" in source
        if is_near_an_index and path != Path(tags.__file__):
            found += [f"{path.name}:{node.lineno} {node.value}" for node in spellings(ast.parse(source))]
    assert found == []
