"""The Typer application, and which module holds each command."""

from importlib import import_module
from typing import Annotated

import typer

from basecoat import __version__

MODULES: dict[str, dict[str, tuple[str, ...]]] = {
    "Start here": {"first_run": ("init",)},
    "Search": {"searching": ("lookup", "index"), "agents": ("context", "pulse", "maintain")},
    "Memories": {
        "memories": ("remember", "edit", "forget", "pin", "unpin"),
        "showing": ("show",),
        "listing": ("list",),
    },
    "The ladder": {"ladder": ("feedback", "promote", "demote", "compile")},
    "Sessions and lessons": {
        "sessions": ("session",),
        "learning": ("learn",),
        "reviewing": ("review",),
        "consolidating": ("consolidate",),
    },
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
