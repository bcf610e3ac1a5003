"""The command that runs the HTTP API."""

import sys
from importlib.util import find_spec
from typing import Annotated

import typer

from basecoat.cli import output
from basecoat.cli.options import Json
from basecoat.errors import BasecoatError
from basecoat.repo import Repo

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes a free one.")] = 7457,
    max_backlog: Annotated[int, typer.Option(min=1, help="Answer 429 while this many events are waiting.")] = 100_000,
    as_json: Json = False,
) -> None:
    """Serve the HTTP API, the live report and metrics, to this machine only."""
    missing = [name for name in ("fastapi", "uvicorn", "prometheus_client") if not find_spec(name)]
    if missing:
        raise BasecoatError(
            f"`serve` needs the extra `server` ({', '.join(missing)} not found); install basecoat again with it, "
            'as in: pip install ".[server]" in its source folder'
        )
    from basecoat.http import server

    server.serve(Repo(), port, max_backlog, output.data if as_json else _announce)


def _announce(place: dict[str, str]) -> None:
    output.line("Listening on ", (place["url"], "bold cyan"), "; Ctrl-C stops it.")
    output.line(("Token            ", "dim"), place["token_from"])
    output.line(("Read-only token  ", "dim"), place["read_token_from"])
    output.line(("Report           ", "dim"), f"{place['url']}/report (any user name, and a token as the password)")
    sys.stdout.flush()
