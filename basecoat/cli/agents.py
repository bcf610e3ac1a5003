"""Commands for what agents are given."""

from typing import Annotated

import typer

from basecoat.cli import direct, output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json
from basecoat.errors import UsageError
from basecoat.sessions.pulse import lines

app = typer.Typer()


@app.command()
def context(
    file: Annotated[
        list[str] | None, typer.Option("--file", "-f", metavar="PATH", help="Add what reading this file brings in.")
    ] = None,
    prompt: Annotated[
        str | None, typer.Option("--prompt", "-p", metavar="TEXT", help="Add what this prompt brings in.")
    ] = None,
    edit: Annotated[
        list[str] | None, typer.Option("--edit", metavar="PATH", help="Add what editing this file brings in.")
    ] = None,
    command: Annotated[
        list[str] | None,
        typer.Option("--command", metavar="LINE", help="Add what this line of shell brings in. It is not run."),
    ] = None,
    agent: Annotated[str | None, typer.Option("--agent", metavar="NAME", help="Start as this agent.")] = None,
    host: Annotated[
        str | None,
        typer.Option("--host", metavar="HOST", help="Exactly what this host's hooks send, such as `claude`."),
    ] = None,
    diff: Annotated[
        str | None, typer.Option("--diff", metavar="BASE", help="Instead, the rules for the change since BASE.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print what a session starts with, what later steps bring and by which cue, and the cost by tier."""
    if diff is not None:
        if file or prompt or edit or command or agent or host:
            raise UsageError("--diff goes with no other option but --json")
        rules = workspace().context_diff(diff)
        output.answer(rules, rules["text"], as_json=as_json)
        return
    result = workspace().context(file or (), agent, host, prompt=prompt, edits=edit or (), commands=command or ())
    if as_json:
        output.data(result)
        return
    output.line(result["text"])
    for arrival in result["cues"]:
        cue = f"{arrival['cue']}: {arrival['value']}" if arrival["value"] else f"its {arrival['cue']}"
        output.note(f"{arrival['step']:<8}{arrival['id']}, by {cue}", "dim")
    if result["named"]:
        output.note(f"{len(result['named']):,} more would follow with later steps", "dim")
    tiers = ", ".join(f"{tier} {cost:,}" for tier, cost in result["tiers"].items() if cost)
    output.note(f"{result['tokens']:,} tokens: {tiers}", "dim")


@app.command()
def pulse(
    goal: Annotated[str, typer.Option(help="What the session is for.")] = "",
    progress: Annotated[str, typer.Option(help="What is done.")] = "",
    next_steps: Annotated[str, typer.Option("--next", help="What comes next.")] = "",
    session: Annotated[str | None, typer.Option(metavar="ID", help="By default, the one under way.")] = None,
    as_json: Json = False,
) -> None:
    """Write or print an agent's note on its session, which comes back after compaction and on resume."""
    result = workspace().pulse(goal, progress, next_steps, session)
    output.answer(result, "\n".join(lines(result)) or "This session has no pulse yet.", as_json=as_json)


@app.command(hidden=True)
def maintain(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Build the index of files afresh.")] = False,
    as_json: Json = False,
) -> None:
    """Do the heavy work that hooks leave behind. They start this themselves."""
    direct.maintain(rebuild=rebuild, as_json=as_json)
