"""`show` and `list`."""

from typing import Annotated, Any

import typer

from basecoat import caller
from basecoat.cli import display, output
from basecoat.cli.common import workspace
from basecoat.cli.options import Id, Json

app = typer.Typer()


@app.command()
def show(
    id: Id,
    history: Annotated[bool, typer.Option("--history", help="Who or what created, changed and moved it.")] = False,
    as_json: Json = False,
) -> None:
    """Show one memory, file, session, unit or turn."""
    shown = workspace().show(id, history=history, fetched=caller.is_agent())
    if as_json:
        output.data(shown)
    else:
        display.item(shown)


@app.command("list")
def list_memories(
    tier: Annotated[list[str] | None, typer.Option(metavar="TIER", help="Only these tiers.")] = None,
    scope: Annotated[list[str] | None, typer.Option(metavar="SCOPE", help="Only project, org or personal.")] = None,
    category: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only these categories.")] = None,
    stale: Annotated[bool, typer.Option("--stale", help="Only those whose cited or named code has changed.")] = False,
    as_json: Json = False,
) -> None:
    """List the memories, hottest tier first."""
    ws = workspace()
    job = ws.memories if as_json else ws.memory_rows
    memories: Any = job(tiers=tier or (), scopes=scope or (), categories=category or (), stale=stale)
    for path, _, message in ws.skipped():
        output.note(f"{path}: {message}")
    if as_json:
        output.data(memories)
    else:
        display.memories(memories)
