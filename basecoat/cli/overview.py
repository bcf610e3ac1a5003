"""`status`: how a repository stands."""

import typer

from basecoat.cli import display, output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json

app = typer.Typer()


@app.command()
def status(as_json: Json = False) -> None:
    """Tokens by tier, the files that cost most on every request, and what waits for you."""
    data = workspace().status()
    if as_json:
        output.data(data)
    else:
        display.status(data)
