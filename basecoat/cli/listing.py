"""`list`."""

from typing import Annotated, Any

import typer

from basecoat.cli import output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json
from basecoat.jobs.listing import Row
from basecoat.model import one_line

app = typer.Typer()

_WIDTH = 100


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
        _print(memories)


def _print(rows: list[Row]) -> None:
    if not rows:
        output.note('No memories. Store one with: basecoat remember "…"', "dim")
        return
    cells = (row if len(row.pattern) <= _WIDTH else (*row[:-1], one_line(row.pattern, _WIDTH)) for row in rows)
    output.table(("id", "tier", "heat", "uses", "flags", "memory"), cells)
