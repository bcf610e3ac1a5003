"""Commands that connect basecoat to the agents' hosts, and check on it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat.cli import output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json
from basecoat.hooks import process
from basecoat.hosts import NAMES

if TYPE_CHECKING:
    from basecoat.installers.host_settings import Outcome

app = typer.Typer()

Hosts = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[HOST]...",
        help=f"{', '.join(NAMES)}, git, github-actions, gitlab, copilot-cloud or claude-cloud.",
        show_default=False,
    ),
]
Source = Annotated[
    str,
    typer.Option(metavar="URL", help="The git URL@REVISION that jobs install basecoat from. Default: this one's."),
]
_STYLES = {"ok": "green", "off": "dim", "repaired": "cyan", "warning": "yellow", "error": "red"}


@app.command()
def install(
    hosts: Hosts = None,
    local: Annotated[bool, typer.Option("--local", help="For you alone: change nothing that git sees.")] = False,
    source: Source = "",
    as_json: Json = False,
) -> None:
    """Add hooks and the MCP server to a host's project settings. With no name: the hosts found here."""
    outcomes = workspace().install(hosts or (), local=local, source=source)
    if as_json:
        output.data(outcomes)
    else:
        print_outcomes(outcomes, "installed", "nothing changed" if local else "already installed")
        if not local and any(outcome["files"] and outcome["host"] != "git" for outcome in outcomes):
            output.line("Commit these files, so that your teammates get the same set-up.")


@app.command()
def uninstall(
    hosts: Hosts = None,
    local: Annotated[bool, typer.Option("--local", help="Only what `install --local` added.")] = False,
    as_json: Json = False,
) -> None:
    """Take out what `install` added. With no name: from every agent host. Memories stay."""
    outcomes = workspace().uninstall(hosts or (), local=local)
    if as_json:
        output.data(outcomes)
    elif outcomes:
        print_outcomes(outcomes, "removed", "nothing to remove")
    else:
        output.line("No agent host is installed.")


def print_outcomes(outcomes: "list[Outcome]", changed: str, unchanged: str) -> None:
    for outcome in outcomes:
        done = f"{changed} ({', '.join(outcome['files'])})" if outcome["files"] else unchanged
        output.line((outcome["host"], "bold"), f": {done}")
        for note in outcome["notes"]:
            output.line((f"  {note}", "yellow"))


@app.command()
def doctor(
    upgrade: Annotated[
        bool, typer.Option("--upgrade", help="Update what 0.1.0 set up. Teammates then need this version.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check the hosts, the settings and the private state, and rebuild what is derived. Exits 1 on an error."""
    found = workspace("Checking").doctor(upgrade=upgrade)
    if as_json:
        output.data(found)
    else:
        for check in found["checks"]:
            status = check["status"]
            output.line((f"{status:9}", _STYLES[status]), (f"{check['name']:15}", "bold"), check["message"])
    if not found["ok"]:
        raise typer.Exit(1)


@app.command()
def hook(
    host: Annotated[str, typer.Argument(help=f"{', '.join(NAMES[:-1])} or {NAMES[-1]}.")],
    event: Annotated[str, typer.Argument(help="The event, for a host whose payload does not name it.")] = "",
) -> None:
    """Answer one event of a host, read as JSON from standard input. Hosts run this; it always exits 0."""
    process.main([host, event])


@app.command()
def mcp(
    repo: Annotated[Path, typer.Option(help="A folder of the repository to serve.")] = Path(),
) -> None:
    """Serve the memory tools over MCP on standard input and output. Hosts run this."""
    from basecoat.mcp_server import serve  # The SDK is slow to import.

    serve(repo)
