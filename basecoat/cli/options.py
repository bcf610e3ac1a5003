"""The options and arguments that many commands take."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="An id, as `lookup` and `list` print it.", show_default=False)]
