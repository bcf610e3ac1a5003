"""`feedback`, `promote`, `demote` and `compile`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat import caller, files
from basecoat.cli import holding, output
from basecoat.cli.common import workspace
from basecoat.cli.options import DryRun, Id, Json
from basecoat.errors import UsageError
from basecoat.ladder import mover
from basecoat.ladder.commit_hook import staging_command
from basecoat.model import TIERS
from basecoat.repo import Repo

if TYPE_CHECKING:
    from basecoat.ladder.commit_hook import Judged
    from basecoat.ladder.compiler import Compiled
    from basecoat.ladder.mover import Promoted

app = typer.Typer()


@app.command()
def feedback(
    id: Id,
    why: Annotated[str, typer.Argument(metavar="[REASON]", help="The same as --reason.", show_default=False)] = "",
    helpful: Annotated[bool, typer.Option("--helpful", help="Count a use.")] = False,
    wrong: Annotated[bool, typer.Option("--wrong", help="Dispute it, which takes it out of the prompt.")] = False,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What is wrong with it.", show_default=False)] = "",
    session: Annotated[str | None, typer.Option(metavar="ID", help="The session to count the use in.")] = None,
    as_json: Json = False,
) -> None:
    """Say that a memory helped, or that it is wrong."""
    ws = workspace()
    if wrong and not helpful:
        holding.require(ws, "downvote", id, reason=reason or why)
    elif id.lower().startswith("org/") and id.lower() in ws.catalog().hidden():
        holding.require_person(f"bring back {id}")
    result = ws.feedback(id, helpful=helpful, wrong=wrong, reason=reason or why, session=session)
    name = (result["id"], "bold cyan")
    if as_json:
        output.data(result)
    elif wrong:
        clear = f"Disputed, and out of the prompt until `basecoat edit {result['id']} --undispute`."
        output.line(name, ": ", result.get("note") or clear)
        for problem in result.get("problems", ()):
            output.note(f"{problem['path']}: {problem['message']}")
    elif result["counted"]:
        earned = f"; it has earned {result['earned']}: run `basecoat promote`" if result.get("earned") else ""
        output.line("Marked ", name, f" as helpful{earned}.")
    else:
        output.line(name, ": not counted, as nothing is under CI=true.")


@app.command()
def promote(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A memory to move by hand.")] = None,
    to: Annotated[str | None, typer.Option(metavar="TIER", help="Where ID goes: L2, L1 or L0.")] = None,
    dry_run: DryRun = False,
    check: Annotated[bool, typer.Option("--check", help="Like --dry-run, and exit 1 if anything is due.")] = False,
    hook: Annotated[bool, typer.Option("--hook", help="For git hooks: silent, or exit 1 after a change.")] = False,
    summary: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the moves as Markdown.")] = None,
    as_json: Json = False,
) -> None:
    """Move memories up and down by their use, and compile the prompt."""
    ws = workspace()
    if caller.may_be_agent() and not (hook or dry_run or check):
        moves = ws.promote(id, to=to, dry_run=True)["moves"]
        planned = "\n".join(f"{move['id']} from {move['from']} to {move['to']}" for move in moves)
        if id or moves:
            holding.require(ws, "promote", id or "", text=planned, to=to)
    judged = ws.compile_staged(dry_run or check, as_hook=True) if hook else None
    result = judged or ws.promote(id, to=to, dry_run=dry_run or check)
    due = bool(result["moves"] or result["changed"])
    if summary:
        files.write_atomic(ws.repo.checked(summary), mover.summary(result))
    if as_json:
        output.data(result)
    elif not judged:
        _print_moves(result, dry_run or check)
    elif due or _failed(result):
        _print_moves(judged, not judged["written"], fix="basecoat compile --staged")
        _print_staging(ws.repo, judged)
    if _failed(result) or (due and (check or hook)):
        raise typer.Exit(1)


@app.command()
def demote(id: Id, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Move a memory to L4, where it is still found and its uses start again."""
    ws = workspace()
    if not dry_run:
        holding.require(ws, "demote", id)
    result = ws.demote(id, dry_run=dry_run)
    if as_json:
        output.data(result)
    else:
        _print_moves(result, dry_run)
    if _failed(result):
        raise typer.Exit(1)


@app.command("compile")
def compile_(
    check: Annotated[bool, typer.Option("--check", help="Change nothing; exit 1 if a file is out of date.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Drop hand edits inside generated blocks.")] = False,
    if_used: Annotated[bool, typer.Option("--if-used", help="Only if something is promoted or compiled.")] = False,
    staged: Annotated[bool, typer.Option("--staged", help="From what is staged, as the commit hook does.")] = False,
    as_json: Json = False,
) -> None:
    """Write the invariants, the scoped rules and the hot index from the memory files."""
    if staged and force:
        raise UsageError("--force cannot go with --staged; run `basecoat compile --force`, and stage the result")
    ws = workspace()
    result = ws.compile_staged(check) if staged else ws.compile(check, force=force, if_used=if_used)
    if as_json:
        output.data(result)
    else:
        _print_files(result, check, fix="basecoat compile --staged" if staged else "basecoat compile")
        if not result["changed"] and not _failed(result):
            output.line("The generated files are up to date.")
    if _failed(result) or (check and result["changed"]):
        raise typer.Exit(1)


def _print_staging(repo: Repo, result: "Judged") -> None:
    if not result["written"]:
        return
    command = staging_command(repo, result)
    if command:
        output.line(("Review these changes, stage them, and commit again:", "yellow"))
        output.line(f"  {command}")
    for path in result["partly_staged"]:
        output.line((f"{path} also holds unstaged work; stage its generated lines with `git add -p`.", "yellow"))
    if result["moves"]:
        output.line(("To refuse a move: `basecoat promote ID --to OLD-TIER`, then `basecoat pin ID`.", "dim"))


def _print_moves(result: "Promoted", planned: bool, fix: str = "basecoat compile") -> None:
    width = max((len(move["id"]) for move in result["moves"]), default=0)
    for move in result["moves"]:
        colour = "green" if TIERS.index(move["to"]) < TIERS.index(move["from"]) else "yellow"
        step = (f"  {move['from']} → {move['to']}  ", colour)
        output.line((f"{move['id']:{width}}", "bold cyan"), step, move["reason"])
    _print_files(result, planned, fix)
    if not (result["moves"] or result["changed"] or _failed(result)):
        output.line("Nothing to move.")
    elif planned and result["moves"]:
        output.line(("Nothing was changed.", "dim"))


def _print_files(result: "Compiled", planned: bool, fix: str) -> None:
    for id, reason in result["left_out"].items():
        output.line((f"{id} is {reason}, so it is left out of the prompt; see `basecoat show {id}`", "dim"))
    for path in result["changed"]:
        if planned:
            output.line(path, f" is out of date; run `{fix}`")
        else:
            output.line(("removed " if path in result["removed"] else "compiled ", "dim"), path)
    for problem in result["problems"]:
        style = "red" if problem["severity"] == "error" else "yellow"
        output.note(f"{problem['severity']}: {problem['path']}: {problem['message']}", style)


def _failed(result: "Compiled") -> bool:
    return any(problem["severity"] == "error" for problem in result["problems"])
