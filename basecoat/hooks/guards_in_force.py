"""What the hooks before and after a tool share: the table of guards, and the checks that guards require."""

from basecoat.delivery import guard_table
from basecoat.delivery.guard_table import Table
from basecoat.hooks.payload import Call
from basecoat.repo import Repo


def table(repo: Repo) -> Table:
    """Return the guards in force. The index is loaded only if a memory has changed."""
    saved = guard_table.read(repo)
    if saved:
        return saved
    from basecoat.hooks import giving

    return guard_table.rebuild(giving.open_catalog(repo))


def note_checks(repo: Repo, call: Call) -> None:
    """Note what a finished call has edited or has passed, if any guard requires a command before a commit."""
    turn = call.turn
    memories = table(repo).under([guard_table.REQUIRED]) if turn.command or turn.changed else []
    if not memories:
        return
    from basecoat.delivery import required, steps

    required.note_edits(repo, memories, steps.inside(repo, turn.changed))
    if turn.command:
        required.note_line(repo, memories, turn.command, failed=call.failed())
