"""`consolidate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from basecoat import caller
from basecoat.cli import holding, output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json
from basecoat.model import one_line

if TYPE_CHECKING:
    from basecoat.authoring.duplicates import Group, Proposals

app = typer.Typer()

_SHOWN = 20


@app.command()
def consolidate(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEEP OTHER…]", help="Merge these into the first.", show_default=False),
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Merge the memories that say the same.")] = False,
    everything: Annotated[bool, typer.Option("--all", help=f"Show more than {_SHOWN} of each kind.")] = False,
    as_json: Json = False,
) -> None:
    """Find memories that say the same or may contradict each other, and merge duplicates."""
    ws = workspace()
    if ids:
        holding.require(ws, "merge", ids[0], groups=[ids])
        merged = ws.merge(ids)
        kept = (merged["ids"][0], "bold cyan")
        output.answer(merged, f"Merged {', '.join(merged['ids'][1:])} into ", kept, ".", as_json=as_json)
        return
    if apply and caller.may_be_agent():
        holding.require(ws, "merge", "duplicates", groups=[group["ids"] for group in ws.consolidate()["merges"]])
    found = ws.consolidate(apply=apply)
    if as_json:
        output.data(found)
    else:
        _proposals(found, None if everything else _SHOWN)


def _proposals(found: "Proposals", limit: int | None) -> None:
    how = "each into its first" if found["applied"] else "`basecoat consolidate --apply` merges each into its first"
    _groups("Merged" if found["applied"] else "Duplicates", found["merges"], how, limit)
    _groups("Alike", found["similar"], "if one says it all: `basecoat consolidate KEEP OTHER`", limit)
    _groups("May contradict", found["conflicts"], "`basecoat forget` or `edit` the wrong one", limit)
    stale = found["stale"]
    if stale:
        output.line(
            (f"Stale ({len(stale):,})", "bold"), ("  if it still holds: `basecoat edit ID --revalidate`", "dim")
        )
        output.line("\n".join(f"  {id}" for id in stale[:limit]))
    elif not (found["merges"] or found["similar"] or found["conflicts"]):
        output.line("No duplicates, contradictions or stale memories.")


def _groups(title: str, groups: list["Group"], hint: str, limit: int | None) -> None:
    if groups:
        output.line((f"{title} ({len(groups):,})", "bold"), (f"  {hint}", "dim"))
    for group in groups[:limit]:
        output.line((f"  {group['reason']}:", "dim"))
        for memory in group["memories"][:limit]:
            output.line("    ", (memory["id"], "cyan"), f"  {one_line(memory['text'])}")
    if groups:
        output.line("  … `--all` shows the rest\n" if limit and len(groups) > limit else "")
