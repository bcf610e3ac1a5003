"""The command that writes the report."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from basecoat import files, state
from basecoat.cli import output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json
from basecoat.errors import UsageError
from basecoat.repo import Repo
from basecoat.report import page

app = typer.Typer()


class Format(StrEnum):
    html = "html"
    markdown = "markdown"
    json = "json"


_BY_SUFFIX = {".html": Format.html, ".htm": Format.html, ".md": Format.markdown, ".json": Format.json}


@app.command()
def report(
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Where to write; - prints.")] = None,
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="Markdown suits a job summary. [default: html]")
    ] = None,
    private: Annotated[
        bool, typer.Option("--private", help="Add session text, queries and personal memories. Do not publish it.")
    ] = False,
    show: Annotated[bool, typer.Option("--open", help="Open the file in the browser.")] = False,
    as_json: Json = False,
) -> None:
    """What guards and cues did, what that cost and what to fix, as one HTML file that is safe to publish."""
    if out and out.is_dir():
        raise UsageError(f"{out} is a folder; name a file, such as {out / 'report.html'}")
    ws = workspace()
    data = ws.report(private=private)
    format = format or _implied_format(out, as_json)
    if not out and as_json:
        output.data(data)
        return
    text = page.render(data, format)
    if str(out) == "-" or (not out and format != Format.html):
        sys.stdout.write(text)
        return
    file = ws.repo.checked(out) if out else _usual_place(ws.repo, private)
    _write(file, text, private)
    if show:
        typer.launch(file.absolute().as_uri())
    if as_json:
        output.data(data)
        return
    output.line((f"{data['verdict']['headline']}. ", "bold"), data["verdict"]["detail"])
    for fix in [*data["setup"], *data["fixes"]]:
        output.line(f"  {fix['problem']}: ", (fix["command"], "cyan"))
    output.line("Wrote ", (str(file), "bold"))


def _implied_format(out: Path | None, as_json: bool) -> Format:
    """Return the format that the file's name stands for, or else the one that `--json` asks for."""
    usual = Format.json if as_json else Format.html
    return _BY_SUFFIX.get(out.suffix.lower(), usual) if out else usual


def _usual_place(repo: Repo, private: bool) -> Path:
    """Return a path for the report where git cannot commit it. A private one goes when a session is forgotten."""
    return (state.PRIVATE_REPORT if private else state.REPORT).prepare(repo)


def _write(file: Path, text: str, private: bool) -> None:
    if file.exists() and not file.is_file():
        file.write_text(text, "utf-8")  # A pipe or a device must not be replaced.
    else:
        files.write_atomic(file, text, mode=0o600 if private else 0o666)
