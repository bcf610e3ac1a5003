"""Commands that move existing instructions in, and everything out."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from basecoat.authoring import views
from basecoat.cli import holding, output
from basecoat.cli.common import workspace
from basecoat.cli.options import DryRun, Json
from basecoat.errors import UsageError
from basecoat.model import counted, one_line

if TYPE_CHECKING:
    from basecoat.adopt.ejection import Ejected
    from basecoat.adopt.results import Adopted
    from basecoat.adopt.upgrading import Cued

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first, even on a terminal.")]

_COLOURS = {"stay": "dim", "memory": "green", "reference": "cyan"}


@app.command()
def adopt(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE...", help="Instruction files, folders with some, or another tool's memory."),
    ] = None,
    move: Annotated[bool, typer.Option("--move", help="Take out of the files what a cue will bring back.")] = False,
    guards_only: Annotated[bool, typer.Option("--guards-only", help="Copy only the rules that get a guard.")] = False,
    scope: Annotated[str | None, typer.Option(help="project or personal. Unshared files default to personal.")] = None,
    plan: Annotated[Path | None, typer.Option(help="Write the move to this YAML file, and change nothing.")] = None,
    apply: Annotated[Path | None, typer.Option(help="Carry out the move in this plan.")] = None,
    skill: Annotated[bool, typer.Option("--skill", help="Add the skill with which an agent improves a plan.")] = False,
    add_cues: Annotated[bool, typer.Option("--add-cues", help="Give cues to the memories that 0.1.0 adopted.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Turn a grown CLAUDE.md, AGENTS.md or instruction file into memories that arrive when they apply."""
    ws = workspace()
    if (skill or add_cues) and (paths or move or guards_only or plan or apply or (skill and (add_cues or dry_run))):
        raise UsageError("--skill and --add-cues adopt no file; give each by itself")
    if skill:
        path = ws.add_adopt_skill()
        output.answer({"path": path}, f"Wrote {path}. Ask your agent to use it.", as_json=as_json)
        return
    if add_cues:
        cued = ws.add_cues(dry_run=dry_run)
        if as_json:
            output.data(cued)
        else:
            _print_cued(cued, dry_run=dry_run)
        return

    run = partial(ws.adopt, paths or (), scope=scope, move=move, guards_only=guards_only, plan=plan, apply=apply)
    asks = bool(move or apply) and not (yes or dry_run or plan) and sys.stdin.isatty()
    if asks:
        preview = run(dry_run=True)
        output.note("\n".join([*_saving(preview), preview["warning"]]))
        typer.confirm("Go on?", abort=True, err=True)
    result = run(dry_run=dry_run)
    if result["warning"] and not asks:
        output.note(result["warning"])
    if as_json:
        output.data(result)
    else:
        _print_adopted(result)


def _print_adopted(result: "Adopted") -> None:
    if result["dry_run"] and not result["plan"]:
        for file in result["files"]:
            for passage in file["passages"]:
                _print_passage(file["path"], passage)
        output.line("")
    keys = ("path", "scope", "rules", "created", "tokens_before", "tokens_after")
    columns = ("file", "scope", "passages", "new memories", "tokens", "after --move")
    output.table(columns, [[dict(file)[key] for key in keys] for file in result["files"]])
    for file in result["files"]:
        for refusal in file["refused"]:
            output.note(f"{file['path']}:{refusal['line']}: not adopted: {refusal['reason']}")
    for guard in result["dropped_guards"]:
        output.note(f"No guard was made for {guard}")
    for id, conflicts in result["conflicts"].items():
        for conflict in conflicts:
            output.note(f"warning: {views.warning(id, conflict)}")
    output.line("")
    for sentence in _saving(result):
        output.line(sentence)
    if result["plan"]:
        output.line(f"Edit {result['plan']}, then run `basecoat adopt --apply {result['plan']}`.")
    elif result["dry_run"]:
        output.line("Nothing was written.")
    else:
        output.line("`basecoat eject` undoes this." if result["moved"] else "The originals are unchanged.")


def _print_passage(path: str, passage: dict[str, Any]) -> None:
    to = passage["to"]
    output.line(f"{path}:{passage['lines']}  ", (f"{to:<10}", _COLOURS[to]), one_line(passage["text"], 70))
    goes = "" if to == "stay" else f"{passage['name']} ({_cues(passage)}): "
    output.line((f"    {goes}{passage.get('why', '')}", "dim"))
    for guard in passage.get("guards", ()):
        output.line((f"    guard: {_cues(guard, keys=list(guard))}", "dim"))


def _cues(data: dict[str, Any], keys: list[str] | None = None) -> str:
    """Such as "when code, verify; commands make test"."""
    wanted = [key for key in keys or ("when", "applyTo", "commands", "triggers") if data.get(key)]
    values = (", ".join(data[key]) if isinstance(data[key], list) else str(data[key]) for key in wanted)
    return "; ".join(f"{key} {one_line(value, 60)}" for key, value in zip(wanted, values, strict=True)) or "no cue"


def _saving(result: "Adopted") -> list[str]:
    """Return what a move does to an average request, and whether that is worth it."""
    before, after = result["task_before"], result["task_after"]
    if not before:
        return []
    basis = f"Replaying {counted(result['commits'], 'commit')}" if result["commits"] else "On tasks that edit one file"
    sentences = [
        f"{basis}, an average request costs {before:,} tokens before the move and about {after:,} after it "
        f"({after / before:.0%}), with the memories that arrive and {result['overhead']:,} of basecoat's own."
    ]
    if not result["worth_moving"]:
        advice = "Adopt without --move: the file keeps working for everyone, and its guards are still checked."
        sentences.append(f"Moving saves {'little' if after < before else 'nothing'}. {advice}")
    return sentences


def _print_cued(cued: list["Cued"], *, dry_run: bool) -> None:
    for one in cued:
        output.line((one["id"], "bold"), "  ", f"follows {one['follows']}" if one["follows"] else _cues(one["cues"]))
    output.line(f"{counted(len(cued), 'memory', 'memories')} {'would get' if dry_run else 'got'} cues.")


@app.command()
def eject(
    purge: Annotated[bool, typer.Option("--purge", help="Also delete this clone's past sessions and usage.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Leave basecoat: moved rules go back, other memories become plain instructions, and our hooks and blocks go."""
    ws = workspace()
    if not dry_run:
        warning = "Memories become instruction files, and basecoat's hooks and generated text go."
        if purge:
            holding.require_person("delete the past sessions")
            warning += " Past sessions are deleted for good."
        output.note(warning)
        if not yes and sys.stdin.isatty():
            typer.confirm("Go on?", abort=True, err=True)
    result = ws.eject(purge=purge, dry_run=dry_run)
    if as_json:
        output.data(result)
    else:
        _print_ejected(result)


def _print_ejected(result: "Ejected") -> None:
    for name in ("restored", "written", "cleaned", "uninstalled", "purged"):
        for path in result[name]:
            output.line((f"{name:<12}", "green"), path)
    for remnant in result["remains"]:
        output.line((f"{'remains':<12}", "yellow"), remnant["path"], (f"  {remnant['what']}", "dim"))
    if result["tokens"] > 0:
        output.line(f"\nThis adds {result['tokens']:,} tokens to every request.")
    if result["dry_run"]:
        output.line("Nothing was changed.")
