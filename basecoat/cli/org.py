"""Commands for the org repository and team usage."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from basecoat import caller
from basecoat.cli import holding, output
from basecoat.cli.common import workspace
from basecoat.cli.hosts import Source
from basecoat.cli.options import Id, Json
from basecoat.errors import BasecoatError, UsageError
from basecoat.installers import github_actions
from basecoat.model import counted
from basecoat.org import repository
from basecoat.repo import Repo

if TYPE_CHECKING:
    from basecoat.org.pull_requests import Proposal
    from basecoat.org.sync import Synced

app = typer.Typer()
org = typer.Typer(no_args_is_help=True, help="Start or connect the org memory repository.")
app.add_typer(org, name="org")


@org.command()
def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or existing folder.", show_default=False)],
    source: Source = "",
    as_json: Json = False,
) -> None:
    """Scaffold an org memory repository. Files that exist are kept."""
    result = repository.init(directory, source)
    if as_json:
        output.data(result)
        return
    for path in result["created"]:
        output.line("Created ", (str(directory / path), "bold"))
    if not result["created"]:
        output.line(f"{directory} is an org repository already.")
    elif (directory / ".git").exists():
        for note in github_actions.notes(Repo(directory)):
            output.note(note, "dim")
        output.note("Commit and push it. Then, in each project: basecoat org connect URL", "dim")


@org.command()
def connect(
    url: Annotated[str, typer.Argument(metavar="URL", help="A git URL, a path, or OWNER/REPO.", show_default=False)],
    as_json: Json = False,
) -> None:
    """Name the org repository in this project's settings."""
    result = workspace().org_connect(url)
    if result["credentials_dropped"]:
        output.note("The credentials in the URL were left out, as the settings are committed; use a credential helper.")
    if as_json:
        output.data(result)
        return
    output.line("Connected ", (result["url"], "bold cyan"), (f"  {result['path']}", "dim"))
    output.note("Commit that file. Each person then runs `basecoat sync` once.", "dim")


@app.command()
def sync(
    force: Annotated[bool, typer.Option("--force", help="Fetch afresh, and accept a rewritten org history.")] = False,
    leave: Annotated[bool, typer.Option("--leave", help="Remove this clone's usage from the remotes.")] = False,
    no_org: Annotated[bool, typer.Option("--no-org", help="Exchange usage with the project's remote only.")] = False,
    hook: Annotated[bool, typer.Option("--hook", help="For a pre-push hook: silent, quick, and never fails.")] = False,
    unattended: Annotated[bool, typer.Option("--unattended", hidden=True)] = False,
    as_json: Json = False,
) -> None:
    """Pull the org's memories, and exchange anonymous usage with the team."""
    if hook:
        with suppress(Exception):
            workspace().sync_before_push()
        return
    if leave and (force or no_org):
        raise UsageError("--leave goes with neither --force nor --no-org")
    result = workspace().sync(force=force, leave=leave, org=not no_org, unattended=unattended)
    if as_json:
        output.data(result)
    elif leave:
        for url in result["left"]:
            output.line("Removed your usage from ", (url, "bold"))
        output.line("This clone pushes no usage until its next `basecoat sync`.")
    else:
        _print_sync(result)
    for warning in result["warnings"]:
        output.note(f"warning: {warning}")
    if result["errors"]:
        raise BasecoatError("\nerror: ".join(result["errors"]))


def _print_sync(result: "Synced") -> None:
    usage = result["usage"]
    if usage:
        said = counted(usage["contributors"], "other contributor")
        if usage["pushed"]:
            said += ", yours pushed"
        if usage["pruned"]:
            said += f", {counted(usage['pruned'], 'old record')} removed"
        output.line("Usage ", (usage["url"], "bold"), f": {said}")
    pulled = result["org"]
    if pulled:
        said = f"{counted(pulled['changed'], 'file')} changed" if pulled["changed"] else "up to date"
        if pulled["pushed"]:
            said += ", your usage pushed"
        output.line("Org ", (pulled["url"], "bold"), f": {said}")
    if not (usage or pulled or result["errors"]):
        output.line("Nothing to sync: add a git remote, or run `basecoat org connect URL`.")


@app.command()
def share(
    id: Id,
    subject: Annotated[str | None, typer.Option(help="Its domain:key in the org, if not the same.")] = None,
    evidence: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="How it was confirmed.")] = None,
    dispute: Annotated[str | None, typer.Option(metavar="REASON", help="Report an org memory as wrong.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check it and show it, and contact nobody.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Propose a memory to the org, as a pull request."""

    def confirm(proposed: "Proposal") -> bool:
        if not (as_json and yes):
            _print_proposal(proposed, aside=as_json)
        if not yes and not typer.confirm("Share it?", err=True):
            raise BasecoatError("nothing was shared")
        return True

    ws = workspace()
    options: dict[str, Any] = {"subject": subject, "evidence": evidence or [], "dispute": dispute}
    if caller.may_be_agent() and not dry_run:
        holding.require(ws, "share", id, text=ws.share(id, dry_run=True, **options)["content"], **options)
    try:
        result = ws.share(id, dry_run=dry_run, confirm=confirm, **options)
    except typer.Abort:
        raise BasecoatError("nothing was shared; in a script, give --yes") from None
    if as_json:
        output.data(result)
    elif dry_run:
        _print_proposal(result)
        output.note("Dry run: nothing has left.", "dim")
    else:
        if result["pushed"]:
            output.line("Pushed ", (result["branch"], "bold cyan"))
        output.line(f"Pull request: {result['pull_request']}" if result["pull_request"] else result["next"])


def _print_proposal(proposed: "Proposal", aside: bool = False) -> None:
    stream = sys.stderr if aside else sys.stdout
    facts = {"To": "url", "Branch": "branch", "Author": "author", "Commit": "title", "File": "path"}
    for label, key in facts.items():
        value = dict(proposed)[key]
        if value:
            output.line((f"{label + ':':8}", "dim"), str(value), stream=stream)
    output.line("\n" + proposed["content"], stream=stream)
    if proposed["hot_index"]:
        output.line(("File:   ", "dim"), "hot-index.md\n\n", proposed["hot_index"], stream=stream)
