"""Rewrites the generated parts of the manual: `python docs/generate.py`. A test fails on stale ones."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from basecoat import state
from basecoat.cli.commands import build
from basecoat.settings import SETTINGS

MARKER = "<!-- The rest of this page is written by docs/generate.py. -->\n"
JSON_OPTION = ("--json", "Print JSON.")
"""The top of the command reference says this once, for every command."""


def commands(command: Any, parent: Any = None) -> Iterator[str]:
    context = typer.Context(command, parent, info_name=command.name or "basecoat")
    if parent:
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"\n## {context.command_path.removeprefix('basecoat ')}\n\n`{usage}`\n\n{command.help}\n"
    records = [parameter.get_help_record(context) for parameter in command.params]
    helps = [record for record in records if record and record != JSON_OPTION]
    if helps:
        yield "\n| Option | Meaning |\n|---|---|\n"
        yield from (
            "| `{}` | {} |\n".format(*(" ".join(cell.split()).replace("|", "\\|") for cell in row)) for row in helps
        )
    for child in getattr(command, "commands", {}).values():
        if not child.hidden:
            yield from commands(child, context)


def settings() -> Iterator[str]:
    yield "\n| Key | Default | Set by | Meaning |\n|---|---|---|---|\n"
    for key, setting in SETTINGS.items():
        choices = (
            f" One of {', '.join(setting.choices)}." if setting.choices and isinstance(setting.default, str) else ""
        )
        yield f"| `{key}` | `{json.dumps(setting.default)}` | {setting.owner} | {setting.help}{choices} |\n"


def private_state() -> Iterator[str]:
    for root in (state.CLONE, state.WORKTREE, state.USER, state.ORG):
        yield f"\n{root}:\n\n"
        yield from (f"- `{place.name}`: {place.holds}\n" for place in state.places() if place.root == root)


def pages() -> dict[Path, str]:
    generated = {
        "cli.md": commands(typer.main.get_command(build())),
        "settings.md": settings(),
        "architecture.md": private_state(),
    }
    paths = {Path(__file__).with_name(name): lines for name, lines in generated.items()}
    return {
        path: path.read_text("utf-8").partition(MARKER)[0] + MARKER + "".join(lines) for path, lines in paths.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
