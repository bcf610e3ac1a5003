"""Commands that move existing instructions in, and everything out."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat.cli import holding, output
from basecoat.cli.common import DryRun, Json, workspace

if TYPE_CHECKING:
    from basecoat.adopt.adoption import Adopted
    from basecoat.adopt.ejection import Ejected

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first, even on a terminal.")]


def _confirm(warning: str, unless: bool) -> None:
    output.note(warning)
    if not unless and sys.stdin.isatty():
        typer.confirm("Go on?", abort=True, err=True)


@app.command()
def adopt(
    paths: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Instruction files, or another tool's memory folder.")
    ],
    move: Annotated[bool, typer.Option("--move", help="Take the rules out of the files; prohibitions stay.")] = False,
    scope: Annotated[str | None, typer.Option(help="project or personal. Unshared files default to personal.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Turn a grown CLAUDE.md, AGENTS.md or instruction file into memories."""
    from basecoat.adopt.adoption import WHO_LOSES

    ws = workspace()
    if move:
        _confirm(WHO_LOSES, unless=yes or dry_run)
    result = ws.adopt(paths, scope=scope, move=move, dry_run=dry_run)
    return output.data(result) if as_json else _print_adopted(result)


def _print_adopted(result: "Adopted") -> None:
    keys = ("path", "scope", "rules", "created", "prohibitions", "tokens_before", "tokens_after")
    columns = ("file", "scope", "rules", "new", "prohibitions", "tokens", "after --move")
    output.table(columns, [[dict(file)[key] for key in keys] for file in result["files"]])
    for file in result["files"]:
        for refusal in file["refused"]:
            output.note(f"{file['path']}:{refusal['line']}: not adopted: {refusal['reason']}")
    before, after = result["tokens_before"], result["tokens_after"]
    if result["moved"]:
        output.line(f"\nTokens per request: {before:,} before, {after:,} now.")
    elif after < before:
        output.line(f"\nTokens per request: {before:,} now, {after:,} after --move.")
    if not result["moved"]:
        output.line("Nothing was written." if result["dry_run"] else "The originals are unchanged.")


@app.command()
def eject(
    purge: Annotated[bool, typer.Option("--purge", help="Also delete this clone's past sessions and usage.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Leave basecoat: memories become plain instruction files, and our hooks and blocks go."""
    ws = workspace()
    if not dry_run:
        warning = "Memories become instruction files, and basecoat's hooks and generated text go."
        if purge:
            holding.require_person("delete the past sessions")
            warning += " Past sessions are deleted for good."
        _confirm(warning, unless=yes)
    result = ws.eject(purge=purge, dry_run=dry_run)
    return output.data(result) if as_json else _print_ejected(result)


def _print_ejected(result: "Ejected") -> None:
    for name in ("written", "cleaned", "uninstalled", "purged"):
        for path in result[name]:
            output.line((f"{name:<12}", "green"), path)
    for remnant in result["remains"]:
        output.line((f"{'remains':<12}", "yellow"), remnant["path"], (f"  {remnant['what']}", "dim"))
    if result["written"]:
        output.line(
            f"\nThe new files add {result['tokens']:,} tokens to every request. Copilot reads them under .github/; "
            "for other hosts, copy or import them into CLAUDE.md or AGENTS.md."
        )
    if result["dry_run"]:
        output.line("Nothing was changed.")
