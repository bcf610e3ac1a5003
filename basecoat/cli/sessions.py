"""`basecoat session`: past sessions (L3)."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat import files, state
from basecoat.cli import display, holding, output
from basecoat.cli.common import workspace
from basecoat.cli.options import Id, Json
from basecoat.errors import BasecoatError, UsageError
from basecoat.model import counted, one_line
from basecoat.sessions import journal
from basecoat.workspace import Workspace

if TYPE_CHECKING:
    from basecoat.sessions.importing import Imported

_SHOWN = 10

app = typer.Typer()
session = typer.Typer(no_args_is_help=True, help="Import, search, export and forget past sessions.")
app.add_typer(session, name="session")

Sessions = Annotated[
    list[str] | None, typer.Argument(metavar="[SESSION]...", help="Ids from `session list`.", show_default=False)
]


@session.command()
def start(
    name: Annotated[str | None, typer.Argument(help="A name for it.", show_default=False)] = None, as_json: Json = False
) -> None:
    """Count the lookups from here on as one session."""
    result = workspace().session_start(name)
    output.answer(result, result["session"], as_json=as_json)


@session.command()
def end(as_json: Json = False) -> None:
    """End the session that `session start` began."""
    result = workspace().session_end()
    if as_json:
        output.data(result)
    elif result["session"]:
        idle = "" if result["counted"] else " It had no lookup, so it does not count as a session."
        output.line(f"Ended {result['session']}.{idle}")
    else:
        output.line("No session was open.")


@session.command("import")
def import_(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Transcripts, exports or folders; `-` is standard input."),
    ] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Read the files whole again, and bring back forgotten sessions.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Import transcripts. With no path, find this repository's, from every host."""
    if restore:
        holding.require_person("bring back forgotten sessions")
    ws = workspace("Importing")
    result = ws.session_import(paths or (), restore=restore)
    _print_troubles(ws, result)
    _warn(ws)
    if as_json:
        output.data(result)
    elif result["files"] or result["unchanged"]:
        unchanged = f" ({result['unchanged']:,} more unchanged)" if result["unchanged"] else ""
        output.line(
            f"Imported {counted(result['events'], 'new event')} from {counted(result['files'], 'file')}{unchanged}."
        )
    elif paths and not result["failed"]:
        output.line("Found no transcripts there.")
    elif not result["failed"]:
        output.line("Found no transcripts of this repository; `basecoat session import PATH` reads any others.")
    if result["failed"]:
        raise typer.Exit(1)


def _print_troubles(ws: Workspace, result: "Imported") -> None:
    """Say what an import has left out, and why."""
    for problem in result["problems"][:_SHOWN]:
        output.note(f"{problem['path']}:{problem['line']}: {problem['message']}")
    if result["malformed"]:
        folder = state.REJECTED.folder(ws.repo)
        output.note(f"Skipped {counted(result['malformed'], 'malformed line')}, set aside (redacted) in {folder}.")
    if result["forgotten"]:
        events = counted(result["forgotten"], "event")
        output.note(f"Left out {events} of forgotten sessions; --restore brings them back.")
    for problem in result["skipped"][:_SHOWN]:
        output.note(f"Skipped {problem['path']}: it {problem['message']}.")
    if len(result["skipped"]) > _SHOWN:
        output.note(f"Skipped {len(result['skipped']) - _SHOWN} more files; --json names them.")
    for problem in result["failed"]:
        output.note(f"error: {problem['path']}: {problem['message']}", "red")


@session.command("list")
def list_(
    file: Annotated[
        str | None, typer.Option("--file", "-f", metavar="PATH", help="Only those that read or changed this.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Only those active since a date, or an age such as 7d.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, help="The most to list; 0 is all.")] = 0,
    as_json: Json = False,
) -> None:
    """List sessions, the latest first."""
    ws = workspace()
    found = ws.session_list(file=file, since=since, limit=limit)
    _warn(ws)
    if as_json:
        output.data(found)
    elif found:
        rows = []
        for one in found:
            last_active, title = display.minute(one["ended"]), one_line(one["title"], 70)
            rows.append((one["id"], one["host"] or "", last_active, one["turns"], one["units"], title))
        output.table(("id", "host", "last active (UTC)", "turns", "units", "first task"), rows)
    else:
        output.note("No session matches." if file or since else "No sessions. Run: basecoat session import", "dim")


@session.command()
def export(
    sessions: Sessions = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", dir_okay=False, help="Write here.")] = None,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Replace git's authors, speakers and home folders.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --out, print the count as JSON.")] = False,
) -> None:
    """Write sessions in the neutral format, one event a line. This is also the backup."""
    ws = workspace()
    if out and not out.resolve().parent.is_dir():
        raise UsageError(f"{out.parent} is not a folder; create it first")
    if out is None:
        ws.session_export(sys.stdout, sessions or (), anonymous=anonymous)
    else:
        # An earlier backup is replaced only by a complete one, which only its owner can read.
        with files.replacing(ws.repo.checked(out), mode=0o600) as file:
            os.chmod(file.name, 0o600)
            with open(file.fileno(), "w", encoding="utf-8", newline="\n", closefd=False) as stream:
                result = ws.session_export(stream, sessions or (), anonymous=anonymous)
            if not result["events"] and out.is_file() and out.stat().st_size:
                raise BasecoatError(f"there is nothing to export, so {out} was left as it is")
        output.answer(result, f"Wrote {counted(result['events'], 'event')} to {out}.", as_json=as_json)
    _warn(ws)


@session.command()
def sql(query: Annotated[str, typer.Argument(help="One SELECT.", show_default=False)], as_json: Json = False) -> None:
    """Query the tables `sessions`, `turns`, `files`, `refs` and `units`. Read-only, with no file or network access."""
    ws = workspace()
    rows = ws.session_sql(query)
    _warn(ws)
    if as_json:
        output.data(rows)
    elif rows:
        output.table(list(rows[0]), [["" if cell is None else cell for cell in row.values()] for row in rows])


@session.command()
def forget(
    sessions: Sessions = None,
    everything: Annotated[bool, typer.Option("--all", help="Forget every session.")] = False,
    as_json: Json = False,
) -> None:
    """Remove sessions from every file of ours, and never import them again."""
    if bool(sessions) == everything:
        raise UsageError("name the sessions to forget, or give --all; `basecoat session list` shows them")
    ws = workspace("Rewriting")
    holding.require(ws, "forget", "sessions", sessions=sessions or [], everything=everything)
    result = ws.session_forget(sessions or (), everything=everything, confirm=_may_delete)
    for file in result["deleted"]:
        output.note(f"Deleted {file}.")
    for file in result["kept"]:
        output.note(f"{file} was set aside as damaged and may still hold the text; delete it if you do not need it.")
    output.answer(result, f"Forgot {counted(len(result['forgotten']), 'session')}.", as_json=as_json)


def _may_delete(damaged: Path) -> bool:
    if not holding.can_ask():
        return False
    output.note(f"{damaged} was set aside as damaged. It may hold this text, and the only copy of other sessions.")
    with suppress(typer.Abort):
        return typer.confirm("Delete it for good?", err=True)
    return False


@session.command()
def pin(id: Id, as_json: Json = False) -> None:
    """Keep a unit whatever the retention settings say."""
    ws = workspace()
    holding.require(ws, "pin", id)
    result = ws.session_pin(id)
    output.answer(result, f"Pinned {id}.", as_json=as_json)


@session.command()
def unpin(id: Id, as_json: Json = False) -> None:
    """Let retention apply to a unit again."""
    ws = workspace()
    holding.require(ws, "unpin", id)
    result = ws.session_pin(id, pinned=False)
    output.answer(result, f"Unpinned {id}.", as_json=as_json)


@session.command()
def prune(as_json: Json = False) -> None:
    """Apply the retention settings now. By default they remove nothing."""
    result = workspace("Rewriting").session_prune()
    removed = f"Removed {counted(result['turns'], 'turn')} and {counted(result['units'], 'unit')}."
    output.answer(result, removed, as_json=as_json)


def _warn(ws: Workspace) -> None:
    """Say why an answer may be incomplete."""
    for file in state.DAMAGED_STORES.paths(ws.repo):
        output.note(f"{file} {state.STORE_DAMAGED}.")
    waiting = journal.backlog(ws.repo)
    if waiting:
        output.note(f"{counted(waiting, 'event')} still in the journal, to be stored when the database is free.")
