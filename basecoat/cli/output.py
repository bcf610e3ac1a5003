"""Printing: styled on a terminal, plain in a pipe. Text is never read as markup or as terminal escapes."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"} | {13: ""}

Part = str | tuple[str, str]
"""Text, or text and its Rich style."""


def data(value: object) -> None:
    """Print the result of a command that was given --json."""
    print(json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None, default=str), flush=True)


def line(*parts: Part, stream: TextIO | None = None) -> None:
    """Print the parts as one line, with control characters replaced."""
    stream = stream or sys.stdout
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    styled = [(text.translate(_CONTROLS), style) for text, style in styled]
    if stream.isatty() and not _colourless():
        from rich.style import Style

        print("".join(Style.parse(style).render(text) for text, style in styled), file=stream)
    else:
        print("".join(text for text, _ in styled), file=stream)


def answer(value: object, *parts: Part, as_json: bool) -> None:
    """Print a command's result: the value as JSON, or else one line."""
    if as_json:
        data(value)
    else:
        line(*parts)


def note(text: str, style: str = "yellow") -> None:
    """Say something that is not the command's result."""
    line((text, style), stream=sys.stderr)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table on a terminal, and tab-separated lines under a header in a pipe."""
    cells = (list(map(_cell, row)) for row in rows)
    if not sys.stdout.isatty():
        print("\n".join(["\t".join(columns), *map("\t".join, cells)]))
        return
    from basecoat.cli import terminal

    terminal.print_table(columns, list(cells))


def _cell(value: object) -> str:
    text = str(value)
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split()).translate(_CONTROLS)


def _colourless() -> bool:
    return bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
