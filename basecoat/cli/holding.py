"""Holding back an agent's commands: they wait in `review`, unless a person answers on the terminal."""

import sys
from typing import TYPE_CHECKING, Any

import typer

from basecoat import caller
from basecoat.authoring import pending
from basecoat.cli import output
from basecoat.errors import BasecoatError

if TYPE_CHECKING:
    from basecoat.authoring.storing import Draft, Writer
    from basecoat.repo import Repo
    from basecoat.workspace import Workspace


def require(ws: "Workspace", action: str, id: str = "", *, text: str = "", reason: str = "", **options: Any) -> None:
    """Return if the command may go on. Otherwise queue it as a request, and raise an error that says so."""
    if not caller.may_be_agent():
        return
    from basecoat.authoring import consent  # It loads the cue inference, which the commit hook has no use for.

    change = ws.agent_request(action, id, text=text, reason=reason, options=options)
    if consent.must_wait(ws.catalog(), change):
        _hold(ws.repo, change)


def require_for_draft(writer: "Writer", draft: "Draft") -> None:
    """Return if a draft may be stored. Otherwise queue it, and raise an error that says so."""
    if not caller.may_be_agent():
        return
    from basecoat.authoring import consent

    change = consent.held_draft(writer, draft)
    if change:
        _hold(writer.repo, change)


def require_person(deed: str) -> None:
    """Refuse an agent something that cannot wait in the queue."""
    if not caller.may_be_agent():
        return
    if not can_ask():
        raise BasecoatError(f"only a person can {deed}; ask the user to run this in their own terminal")
    _confirm(deed)


def can_ask() -> bool:
    """Return whether a question would be answered by a person."""
    return sys.stdin.isatty() and sys.stderr.isatty() and not caller.is_agent()


def _hold(repo: "Repo", change: pending.Change) -> None:
    if not can_ask():
        raise BasecoatError(pending.notice(pending.add(repo, change)))
    if change.text:
        output.note(change.text, "bold")
    _confirm(pending.describe(change))


def _confirm(deed: str) -> None:
    output.note(f"About to {deed}.")
    if not typer.confirm("Go on?", err=True):
        raise BasecoatError("nothing was changed")
