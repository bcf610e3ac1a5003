"""A repository's own scripts and targets, read from the text of the files that define them."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from basecoat.errors import FormatError
from basecoat.model import normalised

MAX_BYTES = 1_000_000


class Script(NamedTuple):
    """A name that a task runner knows."""

    runner: str  # A package.json script has "npm", whichever package manager runs it.
    name: str  # A Make pattern rule keeps its `%`.
    runs: str = ""  # Shell text, as far as the file shows it.
    needs: tuple[str, ...] = ()  # The same runner's scripts that run first.


def defines_scripts(path: str) -> bool:
    """Return whether a file at this path is one that `parse_scripts` reads."""
    return path.endswith(_ENDINGS) and _reader(path) is not None


def parse_scripts(path: str, text: str) -> list[Script]:
    """Return the scripts that a file defines. A file of another kind, or one that cannot be parsed, has none."""
    reader = _reader(path)
    if reader is None or len(text) > MAX_BYTES:
        return []
    try:
        return list(reader(normalised(text)))
    except (ValueError, FormatError, RecursionError):
        return []


def load_scripts(folder: str | os.PathLike[str], runner: str | None = None) -> list[Script]:
    """Return the scripts that can be run from a folder: all, or one runner's, which reads only that runner's files."""
    scripts = []
    for name, (runners, _) in _FILES.items():
        path = os.path.join(folder, name)
        if (runner is None or runner in runners.split()) and os.path.isfile(path):
            scripts += parse_scripts(name, _read(path))
    return [script for script in dict.fromkeys(scripts) if runner in (None, script.runner)]


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(MAX_BYTES + 1)
    except OSError:
        return ""


def _reader(path: str) -> Callable[[str], Iterator[Script]] | None:
    if path.endswith(".mk"):
        return _make
    if path.endswith(".just"):
        return _just
    for name, (_, reader) in _FILES.items():
        if path == name or path.endswith(f"/{name}"):
            return reader
    return None


def _table(data: Any, *keys: str) -> dict[str, Any]:
    """Return the mapping under these keys, or an empty one where the file holds something else."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _texts(value: Any, *keys: str) -> list[str]:
    """Return the strings in a value that is a string, a list, or a mapping that has them under some of the keys."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        value = [value.get(key) for key in keys]
    if not isinstance(value, list):
        return []
    return [text for item in value for text in _texts(item, *keys)]


def _tasks(runner: str, table: dict[str, Any]) -> Iterator[Script]:
    """Read the table of names that most runners have, under whichever keys the runner uses."""
    for name, task in table.items():
        runs = "\n".join(_texts(task, "run", "cmd", "cmds", "command", "shell", "sequence", "composite"))
        details = _table(task)
        needs = [details.get(key) for key in ("depends", "depends-on", "deps", "dependencies")]
        aliases = [details.get(key) for key in ("alias", "aliases")]
        for spelling in (str(name), *_texts(aliases)):
            yield Script(runner, spelling, runs, tuple(_texts(needs, "task")))


def _toml(text: str) -> dict[str, Any]:
    import tomllib  # A hook needs it only for a command that names one of these runners.

    return tomllib.loads(text)


def _package(text: str) -> Iterator[Script]:
    return _tasks("npm", _table(json.loads(text), "scripts"))


def _composer(text: str) -> Iterator[Script]:
    return _tasks("composer", _table(json.loads(text), "scripts"))


def _deno(text: str) -> Iterator[Script]:
    from basecoat import jsonc  # As for tomllib.

    return _tasks("deno", _table(jsonc.load(text), "tasks"))


def _mise(text: str) -> Iterator[Script]:
    return _tasks("mise", _table(_toml(text), "tasks"))


def _pixi(text: str) -> Iterator[Script]:
    return _tasks("pixi", _table(_toml(text), "tasks"))


def _pyproject(text: str) -> Iterator[Script]:
    tools = _table(_toml(text), "tool")
    yield from _tasks("poe", _table(tools, "poe", "tasks"))
    yield from _tasks("pdm", _table(tools, "pdm", "scripts"))
    yield from _tasks("pixi", _table(tools, "pixi", "tasks"))
    yield from _tasks("hatch", _table(tools, "hatch", "envs", "default", "scripts"))


def _cargo(text: str) -> Iterator[Script]:
    for name, words in _table(_toml(text), "alias").items():
        yield Script("cargo", name, " ".join(["cargo", *_texts(words)]))


def _taskfile(text: str) -> Iterator[Script]:
    import yaml  # As for tomllib.

    try:
        tasks = _table(yaml.load(text, yaml.BaseLoader), "tasks")
        # Anchors can make a small file stand for a vast one.
        if sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)) > _MAX_YAML_ALIASES:
            tasks = dict.fromkeys(tasks)
    except yaml.YAMLError as error:
        raise ValueError(error) from error
    return _tasks("task", tasks)


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line that starts at the margin, with the indented lines below it as shell text."""
    head = ""
    body: list[str] = []
    for line in re.sub(r"\\\n[ \t]*", " ", text).split("\n"):
        if line.startswith(("\t", " ")):
            body.append(line.strip().lstrip("@+-"))
        elif line and not line.startswith(("#", "ifeq", "ifneq", "ifdef", "ifndef", "else", "endif")):
            yield head, "\n".join(body)
            head, body = line, []
    yield head, "\n".join(body)


def _make(text: str) -> Iterator[Script]:
    for head, body in _blocks(text):
        rule = re.match(r"([^:=#]++)::?+(?!=)([^;#=]*+)(?:;(.*)|#|$)", head)
        if rule is None:
            continue
        runs = f"{rule[3] or ''}\n{body}".strip().replace("$(MAKE)", "make")
        needs = tuple(word for word in rule[2].split() if word != "|")
        for name in rule[1].split():
            if not name.startswith(".") and "$" not in name:
                yield Script("make", name, runs, needs)


def _just(text: str) -> Iterator[Script]:
    for head, body in _blocks(text):
        alias = re.match(r"alias +([\w-]+) *:= *([\w-]+)", head)
        recipe = re.match(r"""@?([\w-]++)(?:"[^"]*+"|'[^']*+'|[^:"'])*+:(?!=)([^#]*)""", head)
        if alias:
            yield Script("just", alias[1], needs=(alias[2],))
        elif recipe:
            yield Script("just", recipe[1], body, tuple(re.findall(r"(?:^|[ (])([\w-]+)", recipe[2])))


def _tox(text: str) -> Iterator[Script]:
    for section in re.split(r"(?m)^\[", text):
        heading = re.match(r"testenv:([\w.-]+)\]", section)
        if heading:
            lines = [
                f"{head.partition('=')[2]}\n{body}" for head, body in _blocks(section) if head.startswith("commands")
            ]
            yield Script("tox", heading[1], "\n".join(lines).strip())


def _nox(text: str) -> Iterator[Script]:
    for definition in re.split(r"(?m)^@(?:nox\.)?session\b", text)[1:]:
        name = re.search(r"""\bname=["']([\w.-]+)|\ndef (\w+)""", definition)
        if name:
            yield Script("nox", name[1] or name[2])


def _rake(text: str) -> Iterator[Script]:
    for name in re.findall(r"""(?m)^ *task[ (]+[:"']?([\w-]+)""", text):
        yield Script("rake", name)


_MAX_YAML_ALIASES = 30

# Each file, with the runners whose scripts it can hold and its reader.
_FILES: dict[str, tuple[str, Callable[[str], Iterator[Script]]]] = {
    "package.json": ("npm", _package),
    "composer.json": ("composer", _composer),
    "pyproject.toml": ("poe pdm pixi hatch", _pyproject),
    "pixi.toml": ("pixi", _pixi),
    "tox.ini": ("tox", _tox),
    "noxfile.py": ("nox", _nox),
    "Rakefile": ("rake", _rake),
    ".cargo/config.toml": ("cargo", _cargo),
    **dict.fromkeys(("deno.json", "deno.jsonc"), ("deno", _deno)),
    **dict.fromkeys(("Makefile", "makefile", "GNUmakefile"), ("make", _make)),
    **dict.fromkeys(("justfile", "Justfile", ".justfile"), ("just", _just)),
    **dict.fromkeys(("mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml"), ("mise", _mise)),
    **dict.fromkeys(("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"), ("task", _taskfile)),
}
_ENDINGS = (*_FILES, ".mk", ".just")
