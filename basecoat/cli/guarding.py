"""`guard`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat.cli import checking, output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json
from basecoat.model import Guard, one_line

if TYPE_CHECKING:
    from basecoat.jobs.guarding import Fired, Guarded

app = typer.Typer()


@app.command()
def guard(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[COMMAND]", help="A line of shell, in quotes. It is not run.")
    ] = None,
    file: Annotated[
        list[str] | None, typer.Option("--file", "-f", metavar="PATH", help="A change to this file.")
    ] = None,
    text: Annotated[
        str | None, typer.Option("--text", help="What the change adds; by default, what is uncommitted.")
    ] = None,
    commit_msg: Annotated[
        Path | None,
        typer.Option("--commit-msg", metavar="FILE", help="For git's hook: exit 1 if a guard blocks this commit."),
    ] = None,
    as_json: Json = False,
) -> None:
    """List the guards, or say which would fire on a command or a file, and why."""
    if commit_msg:
        _guard_commit(commit_msg, as_json)
        return
    words = command or []
    line = words[0] if len(words) == 1 else shlex.join(words)
    result = workspace().guard(line, files=file or (), text=text)
    if as_json:
        output.data(result)
    elif words or file:
        _print_fired(result["fired"])
    else:
        _print_guards(result["guards"])


def _guard_commit(message_file: Path, as_json: bool) -> None:
    problems = workspace().guard_commit(message_file)
    if as_json:
        output.data(problems)
    else:
        for problem in problems:
            checking.print_problem(problem)
    if any(problem["severity"] == "error" for problem in problems):
        raise typer.Exit(1)


def _print_fired(fired: "list[Fired]") -> None:
    for one in fired:
        verdict = (" blocks: ", "red") if one["block"] else (" reminds: ", "yellow")
        output.line((one["id"], "bold cyan"), verdict, one["why"])
        output.line((f"  {one_line(one['text'])}", "dim"))
    if not fired:
        output.line("No guard would fire.")


def _print_guards(memories: "list[Guarded]") -> None:
    for memory in memories:
        output.line((memory["id"], "bold cyan"), f"  {one_line(memory['text'], 100)}")
        for one in memory["guards"]:
            shown = Guard(one["kind"], one["pattern"], tuple(one["unless"]), tuple(one["files"]), one["block"])
            output.line(f"  {shown}")
        if memory["fired"]:
            counts = f"  fired {memory['fired']:,}: obeyed {memory['obeyed']:,}, repeated {memory['repeated']:,}"
            output.line((f"{counts}; usually overridden", "yellow") if memory["overridden"] else (counts, "dim"))
    if not memories:
        output.line(
            'No memory has a guard. Try `basecoat remember "Use uv, never pip" --forbid-command "pip install"`.'
        )
