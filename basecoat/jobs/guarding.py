"""Listing guards, and saying which would fire and why."""

from pathlib import Path
from typing import TypedDict

from basecoat import caller, git
from basecoat.check import guarded
from basecoat.check.issues import Issue
from basecoat.delivery import changes, guard_table, required
from basecoat.delivery.firing import Action, breaches
from basecoat.errors import UsageError
from basecoat.jobs.checkout import Checkout
from basecoat.ladder import outcomes
from basecoat.model import Guard, Memory, Several, several


class GuardView(TypedDict):
    kind: str
    pattern: str
    unless: list[str]
    files: list[str]
    block: bool


class Guarded(TypedDict):
    """A memory with guards, and what came of them in the whole team."""

    id: str
    text: str
    guards: list[GuardView]
    fired: int
    obeyed: int
    repeated: int
    overridden: bool


class Fired(TypedDict):
    """One place where a guard would fire. `text` is the rule, and `why` says what goes against it."""

    id: str
    kind: str
    pattern: str
    block: bool
    path: str | None
    why: str
    text: str


class Guards(TypedDict):
    guards: list[Guarded]
    fired: list[Fired]


def guard(ws: Checkout, command: str = "", *, files: Several = (), text: str | None = None) -> Guards:
    """Return the guards in force, and those that a line of shell or a change to `files` would fire.

    Nothing is run or counted. The change adds `text` to each file, or else is what each has gained since the last
    commit.
    """
    paths = [ws.repo.relative(file) for file in several(files)]
    if text is not None and not paths:
        raise UsageError("--text needs the --file that it would be added to")
    memories = guard_table.in_force(ws.catalog())
    edits = [_change(ws, path, text) for path in paths]
    action = Action(command, edits, root=str(ws.repo.root), cwd=str(ws.repo.cwd))
    fired = [
        Fired(
            id=memory.id,
            kind=firing.guard.kind,
            pattern=firing.guard.pattern,
            block=firing.guard.block,
            path=firing.path,
            why=firing.explain(),
            text=memory.text,
        )
        for memory, firings in breaches(memories, required.with_checks(ws.repo, memories, action))
        for firing in firings
    ]
    return Guards(guards=_views(ws, memories), fired=fired)


def guard_commit(ws: Checkout, message_file: Path) -> list[Issue]:
    """Return the guards that the commit being made fires, by what is staged and by its message."""
    memories = guard_table.in_force(ws.catalog())
    if not memories:
        return []
    message = message_file.read_text("utf-8-sig", errors="replace")
    return guarded.commit_problems(ws.repo, message, memories, by_agent=caller.is_agent())


def _change(ws: Checkout, path: str, text: str | None) -> changes.Change:
    file, old = ws.repo.root / path, ""
    if text is None:
        text = file.read_text("utf-8", errors="replace") if file.is_file() else ""
        old = git.ask(ws.repo.root, "cat-file", "blob", f"HEAD:{path}")
    return changes.from_edit(str(file), old, text)


def _guard_view(one: Guard) -> GuardView:
    return GuardView(
        kind=one.kind, pattern=one.pattern, unless=list(one.unless), files=list(one.files), block=one.block
    )


def _views(ws: Checkout, memories: list[Memory]) -> list[Guarded]:
    counts = outcomes.of(ws.repo, memories) if memories else {}
    return [
        Guarded(
            id=memory.id,
            text=memory.text,
            guards=[_guard_view(one) for one in memory.guards],
            fired=counts[memory.id].fired,
            obeyed=counts[memory.id].obeyed,
            repeated=counts[memory.id].repeated,
            overridden=counts[memory.id].is_overridden,
        )
        for memory in memories
    ]
