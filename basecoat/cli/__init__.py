"""The command line: which module holds each command, and the one place where failures become exit codes."""

import errno
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from basecoat import __version__
from basecoat.cli import output
from basecoat.errors import BasecoatError, UsageError

MODULES: dict[str, dict[str, tuple[str, ...]]] = {
    "Start here": {"first_run": ("init",)},
    "Search": {"searching": ("lookup", "index"), "agents": ("context", "pulse", "maintain")},
    "Memories": {"memories": ("remember", "show", "list", "edit", "forget", "pin", "unpin")},
    "The ladder": {"ladder": ("feedback", "promote", "demote", "compile")},
    "Sessions and lessons": {"sessions": ("session",), "learning": ("learn",), "curating": ("review", "consolidate")},
    "The team": {"org": ("org", "sync", "share")},
    "Health": {
        "overview": ("status",),
        "checking": ("check", "match"),
        "guarding": ("guard",),
        "reporting": ("report",),
    },
    "Hosts": {
        "hosts": ("install", "uninstall", "doctor", "hook", "mcp"),
        "serving": ("serve",),
    },
    "Moving in and out": {"adopting": ("adopt", "eject")},
}
EVERYDAY = ("init", "check", "adopt", "remember", "lookup", "review", "report")
"""The commands that `--help` leads with."""
_FIXES: dict[int | None, str] = {
    errno.ENOSPC: "; free some space, then run this again",
    **dict.fromkeys((errno.EACCES, errno.EROFS), "; this command needs access there: check its permissions"),
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"basecoat {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Tiered, git-backed memory for a team's AI coding agents."""


def build(command: str = "") -> typer.Typer:
    """Build the application. For a known command, only its module is loaded."""
    modules = [(panel, name, commands) for panel, group in MODULES.items() for name, commands in group.items()]
    needed = [module for module in modules if command in module[2]]
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=not needed,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for panel, name, _ in needed or modules:
        part = import_module(f"basecoat.cli.{name}").app
        for entry in (*part.registered_commands, *part.registered_groups):
            entry.rich_help_panel = panel
        app.registered_commands += part.registered_commands
        app.registered_groups += part.registered_groups
    _lead_with_everyday(app)
    return app


def _lead_with_everyday(app: typer.Typer) -> None:
    """Put the everyday commands first, in a panel of their own."""
    by_name = {entry.name or entry.callback.__name__: entry for entry in app.registered_commands if entry.callback}
    leading = [by_name.pop(name) for name in EVERYDAY if name in by_name]
    for entry in leading:
        entry.rich_help_panel = "Start here"
    app.registered_commands = [*leading, *by_name.values()]


def main(args: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        build(args[0] if args else "")(args, prog_name="basecoat")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (BasecoatError, OSError) as error:
        fix = _FIXES.get(error.errno, "") if isinstance(error, OSError) else ""
        output.note(f"error: {error}{fix}", "red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if str(error) == "Query interrupted":  # What DuckDB makes of Ctrl-C.
            raise KeyboardInterrupt from None
        from basecoat.cli import crash

        output.note(f"error: {crash.report(error, ''.join(args[:1]))}", "red")
        sys.exit(3)
