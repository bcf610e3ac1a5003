"""Finds the memories that one event brings, and counts the evidence in it for the ladder."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from basecoat.catalog import Catalog
from basecoat.delivery import packing, steps
from basecoat.delivery.courier import Courier
from basecoat.delivery.cues import Step
from basecoat.delivery.due import Due
from basecoat.delivery.native import ToolUse
from basecoat.errors import BasecoatError
from basecoat.hooks import complain
from basecoat.hooks.payload import Call
from basecoat.ladder import usage_log
from basecoat.model import Item
from basecoat.repo import Repo
from basecoat.search.index import DamagedError
from basecoat.sessions import privacy
from basecoat.sessions.hook_log import Log

T = TypeVar("T")

INDEX_SECONDS = 4
"""How long a hook may spend indexing before it leaves that to the background process."""


class _TooSlowError(BasecoatError):
    pass


def open_catalog(repo: Repo) -> Catalog:
    """Return the catalog as a hook uses it: it does not look for changed files, and gives up on slow indexing."""
    return Catalog(repo, max_age=None, progress=deadline())


class Giver:
    """The steps of a hook that need the index. Each adds to what `message` then returns."""

    def __init__(self, repo: Repo, call: Call, log: Log) -> None:
        self.repo, self.call, self.log = repo, call, log
        self.catalog = open_catalog(repo)
        self.courier = Courier(self.catalog, log, call.host, call.agent, lent=call.kind in call.host.forgets)
        self.matched: tuple[str, ...] = ()
        """The ids of a prompt's best matches."""
        self.lacks_index = False
        """Whether the index has to be built, and that takes too long for a hook."""

    def open(self) -> None:
        """Add what a session starts with. If the index cannot be opened now, the next event tries again."""
        try:
            self._indexed(self.courier.open, sweep=self.call.kind == "start")
        except (BasecoatError, OSError):
            self.courier.owe_opening()
            raise

    def recall_owed(self) -> None:
        if self.log.owed():
            self._indexed(self.courier.recall_owed)

    def follow_cues(self) -> None:
        """Queue the memories and rule files whose cues fire at this event."""
        step = self._step
        if step.kind != "start":
            self.log.note_request()
        # With nowhere to note what was given, the same rules would follow every event.
        if not self.log.writable and step.kind != "start":
            return
        if self._is_ours():
            self._indexed(lambda: self.courier.note_quoted(self.call.turn.text))
        if step.kind == "read" and not step.paths:
            return
        found = self._indexed(lambda: self.courier.find_due(step))
        action = ToolUse(self.call.turn.tool, self.call.turn.command, edits=step.kind == "edit")
        queued = self._indexed(lambda: self.courier.queue(found, step, action))
        usage_log.note_fired(self.repo, [(one.id, *one.cue) for one in queued if one.kind == "memory"])
        self._count_commands_and_edits(found, step)

    def recall(self) -> None:
        """Add the memories that a prompt or an error is surely about. Such a match is a use, loaded or not."""
        step = self._step
        if step.kind not in ("prompt", "error") or self._is_ours():
            return
        is_typed = self.call.turn.role == "user" and not self.call.subagent  # A model wrote a subagent's prompt.
        used: list[Item] = []
        try:
            matches = self._indexed(lambda: self.courier.recall(step))
            used = matches.used
            if step.kind == "prompt":
                self.matched = tuple(item.id for item in matches.best)
        finally:
            # Even with no match, a prompt makes a session.
            if is_typed or (step.kind == "error" and used):
                self._count(used)

    def message(self) -> str:
        """Return all that fits into the answer to this event."""
        if not self.courier.waiting():
            return self.courier.pack().text
        try:
            return self._indexed(self.courier.pack).text
        except (BasecoatError, OSError) as error:
            complain(error)
            return packing.compose(self.courier.blocks, [])

    @cached_property
    def _step(self) -> Step:
        if self.call.kind == "prompt":
            return steps.of_prompt(self.repo, self.call.turn.text)
        if self.call.kind == "tool":
            return steps.of_tool(self.repo, self.call.turn, failed=self.call.failed(), folder=self.call.folder)
        return Step("start")

    def _is_ours(self) -> bool:
        """Return whether the event is a call of basecoat's own tools or command."""
        return self.call.kind == "tool" and privacy.is_ours(self.call.turn.tool, self.call.turn.command)

    def _count_commands_and_edits(self, found: Sequence[Due], step: Step) -> None:
        """Count a match of `commands` as a use, and an edit of a cited file against idleness.

        A command that was only inferred is a guess, and would lift its memory into every request.
        """
        ran = [one.id for one in found if one.cue.key == "commands"]
        if ran:
            items = self.courier.chooser().servable(self.catalog.items(kind="memory", id=ran))
            stated = [item for item in items if item.memory and "commands" not in item.memory.inferred]
            if stated:
                self._count(stated)
        changed = steps.inside(self.repo, self.call.turn.changed) if step.kind == "edit" else ()
        if changed and (cited := self.catalog.items(kind="memory", file=changed)):
            self._count(cited, "cited-edit")

    def _count(self, items: list[Item], how: str = "hook") -> None:
        try:
            usage_log.count(self.repo, items, self.call.session, how, None)
        except OSError as error:
            complain(error)

    def _indexed(self, work: Callable[[], T], *, sweep: bool = False) -> T:
        """Run `work` with the index open. One that is missing or damaged is built here, if that is quick."""
        if self.lacks_index:
            raise _TooSlowError("the index is left to the background process")
        try:
            try:
                self.catalog.without_waiting(sweep=sweep)
                return work()
            except DamagedError:
                self.catalog.without_waiting(sweep=True)
                return work()
        except (DamagedError, _TooSlowError):
            self.lacks_index = True
            raise


def deadline() -> Callable[[int, int], None]:
    """Return a progress callback that stops indexing as soon as its pace shows that it would take too long."""
    began = 0.0

    def check(done: int, total: int) -> None:
        nonlocal began
        if done <= 1:
            began = time.monotonic()
        spent = time.monotonic() - began
        if spent > INDEX_SECONDS / 10 and done < total and spent * total / done > INDEX_SECONDS:
            raise _TooSlowError(f"indexing {total} files is left to the background process")

    return check
