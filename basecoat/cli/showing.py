"""`show`."""

from typing import Annotated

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
