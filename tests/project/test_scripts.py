import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.project.scripts import Script, defines_scripts, load_scripts, parse_scripts

FILES = {
    "web/package.json": ('{"scripts": {"go": "vitest"}}', [Script("npm", "go", "vitest")]),
    "composer.json": ('{"scripts": {"go": ["a", "b"]}}', [Script("composer", "go", "a\nb")]),
    "deno.jsonc": ('{\n// tasks\n"tasks": {"go": {"command": "a"}, /* b */} // c\n}', [Script("deno", "go", "a")]),
    "Makefile": (
        ".PHONY: all\nURL := http://a\nX = a:b\nall go: lint | out ## Help\n\t@a \\\n\t  b\n\nlint: ; $(MAKE) vet\n",
        [
            Script("make", "all", "a  b", ("lint", "out")),
            Script("make", "go", "a  b", ("lint", "out")),
            Script("make", "lint", "make vet"),
        ],
    ),
    "justfile": (
        'set shell := ["sh"]\nalias g := go\n[private]\n@go port="a:b": lint\n    a\n',
        [Script("just", "g", "", ("go",)), Script("just", "go", "a", ("lint",))],
    ),
    "mise.toml": ('[tasks."a:b"]\nrun = "a"\ndepends = ["c"]\n', [Script("mise", "a:b", "a", ("c",))]),
    "Taskfile.yml": ("tasks:\n  go:\n    deps: [c]\n    cmds:\n      - a\n", [Script("task", "go", "a", ("c",))]),
    "pyproject.toml": ('[tool.poe.tasks]\ngo = "a"\n', [Script("poe", "go", "a")]),
    "tox.ini": ("[tox]\n[testenv:go]\ndeps = x\ncommands =\n    a\n", [Script("tox", "go", "a")]),
    "noxfile.py": (
        '@nox.session(name="go")\ndef a(s): ...\n@nox.session\ndef b(s): ...',
        [Script("nox", "go"), Script("nox", "b")],
    ),
    ".cargo/config.toml": ('[alias]\ngo = "run -p a"\n', [Script("cargo", "go", "cargo run -p a")]),
}


@pytest.mark.parametrize("path", FILES)
def test_reads_each_kind_of_file_however_it_was_saved(path):
    text, scripts = FILES[path]
    assert defines_scripts(path)
    assert parse_scripts(path, text) == scripts
    assert parse_scripts(path, "\ufeff" + text.replace("\n", "\r\n")) == scripts


def test_loads_a_folder(tmp_path):
    (tmp_path / "package.json").write_text('{"scripts": {"a": "b"}}')
    (tmp_path / "Makefile").write_text("c:\n")
    assert [script.name for script in load_scripts(tmp_path)] == ["a", "c"]
    assert [script.name for script in load_scripts(tmp_path, "make")] == ["c"]


def test_yaml_anchors_cannot_multiply():
    rows = ["l0: &l0 [a, a]"] + [f"l{n}: &l{n} [*l{n - 1}, *l{n - 1}, *l{n - 1}]" for n in range(1, 30)]
    assert parse_scripts("Taskfile.yml", "\n".join(rows) + "\ntasks: {go: {cmds: *l29}}") == [Script("task", "go")]


@given(st.sampled_from(list(FILES)), st.integers(0, 100), st.text('{}[]":=,\n\t -a1&*', max_size=8))
def test_a_damaged_file_gives_only_well_formed_scripts(path, position, noise):
    text = FILES[path][0]
    for script in parse_scripts(path, text[:position] + noise + text[position:]):
        assert all(isinstance(value, str) for value in (script.name, script.runs, *script.needs))
