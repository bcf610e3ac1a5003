"""Describes what programs rely on: flags, settings, MCP tools, Python signatures and JSON keys.

A release keeps its description beside this file: `WRITE_INTERFACE=1 pytest tests/released/test_interface.py`.
"""

import inspect
import re
from pathlib import Path

import typer

from basecoat import Workspace
from basecoat.cli.commands import build
from basecoat.mcp_tools import TOOLS
from basecoat.settings import SETTINGS

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"

# Run in this order in a furnished world. Each prints JSON.
COMMANDS = [
    ["status"],
    ["lookup", "deploy by hand"],
    ["lookup", "walrus build"],
    ["context", "--file", "src/app.py"],
    ["index"],
    ["pulse", "--session", "live", "--goal", "Ship"],
    ["remember", "Queues are FIFO.", "--subject", "ops:queues"],
    ["remember", "--from", "batch.jsonl"],
    ["show", "ops:deploy", "--history"],
    ["show", "CLAUDE.md"],
    ["list"],
    ["edit", "ops:queues", "Queues are first in, first out."],
    ["pin", "ops:queues"],
    ["unpin", "ops:queues"],
    ["feedback", "ops:deploy", "--helpful"],
    ["feedback", "ops:queues", "--wrong"],
    ["promote"],
    ["demote", "db:retry"],
    ["compile"],
    ["session", "start"],
    ["session", "end"],
    ["session", "import", "../new.jsonl"],
    ["session", "list"],
    ["show", "old"],
    ["session", "prune"],
    ["learn"],
    ["remember", "Leave pip alone.", "--subject", "py:pip", "--when", "deps", "--forbid-command", "pip install"],
    ["guard", "pip install"],
    ["context", "--diff", "HEAD"],
    ["review", "--list"],
    ["consolidate"],
    ["share", "ops:deploy", "--evidence", "Seen twice.", "--dry-run"],
    ["sync"],
    ["check"],
    ["report"],
    ["install", "claude"],
    ["doctor"],
    ["uninstall", "claude"],
    ["forget", "ops:queues"],
    ["session", "forget", "new"],
    ["adopt", "CLAUDE.md"],
    ["eject", "--dry-run"],
    ["init"],
]


def flags(group=None, prefix=""):
    """Each command and each of its options, such as "lookup --limit"."""
    group = group or typer.main.get_command(build())
    for name, command in getattr(group, "commands", {}).items():
        yield prefix + name
        for parameter in command.params:
            spellings = parameter.opts + parameter.secondary_opts
            yield from (f"{prefix}{name} {flag}" for flag in spellings if flag.startswith("-"))
        yield from flags(command, f"{prefix}{name} ")


def tools():
    for name, tool in TOOLS.items():
        yield name
        yield from (f"{name} {argument}" for argument in tool.properties)


def signatures():
    """Each parameter of each documented method, with its position if it has one, and its default."""
    section = MANUAL.read_text("utf-8").partition("## Python")[2].partition("\n## ")[0]
    table = "".join(re.findall(r"(?m)^\|.*", section))
    for name in re.findall(r"`(\w+)`", table):
        yield name
        _, *parameters = inspect.signature(getattr(Workspace, name)).parameters.values()
        for position, parameter in enumerate(parameters):
            place = position if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else parameter.kind.description
            yield f"{name} {parameter.name} {place}"
            if parameter.default is not parameter.empty:
                yield f"{name} {parameter.name}={parameter.default!r}"


def keys(value, path):
    """The path of every key in a JSON value, such as "status .org.url"."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys(inner, f"{path}[]")


def json_keys(world):
    for words in COMMANDS:
        name = " ".join(words[:2]) if words[0] == "session" else words[0]
        yield from keys(world(*words, "--json").json, f"{name} ")


def describe(world):
    parts = {"flag": flags(), "setting": SETTINGS, "tool": tools(), "python": signatures(), "json": json_keys(world)}
    return sorted({f"{part} {line}" for part, lines in parts.items() for line in lines})
