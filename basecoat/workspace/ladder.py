"""Counting uses, moving memories and compiling the prompt."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from basecoat.errors import NotFoundError, UsageError
from basecoat.model import Item, Memory, Problem
from basecoat.workspace.base import Base

if TYPE_CHECKING:
    from basecoat.ladder.committing import Judged
    from basecoat.ladder.compiler import Compiled
    from basecoat.ladder.mover import Mover, Promoted
    from basecoat.ladder.tier_status import TierStatus
    from basecoat.ladder.tiered import TieredMemories
    from basecoat.ladder.usage_store import CountsReader


class LadderJobs(Base):
    def count(
        self, items: Sequence[Item], *, session: str | None = None, how: str = "lookup", query: str | None = None
    ) -> None:
        """Record a use of each item, and that the session exists. Raises OSError if that cannot be written.

        `how` is lookup, helpful, fetch, hook or cited-edit. A `session` that starts with `~` names a connection, and is
        used only if its conversation is unknown. A `query` is kept if there are no items.
        """
        from basecoat.ladder import usage_log

        usage_log.count(self.repo, items, session, how, query)

    def session_start(self, name: str | None = None) -> dict[str, str]:
        """Put the lookups from here on in one session. It counts from the first of them."""
        from basecoat.ladder import usage_log

        session = (name or os.urandom(6).hex())[:200]
        usage_log.note(self.repo, "start", session=session, within=usage_log.conversation(self.repo))
        return {"session": session}

    def session_end(self) -> dict[str, Any]:
        """End the `session` that was started, or the current run of lookups. It has `counted` if it had a lookup."""
        from basecoat.ladder import usage_log

        within, counts = usage_log.conversation(self.repo), self._usage.refresh()
        session = counts.started(within, int(time.time()))
        usage_log.note(self.repo, "end", within=within)
        return {"session": session, "counted": bool(session and counts.has_counted(session))}

    def feedback(
        self, id: str, *, helpful: bool = False, wrong: bool = False, reason: str = "", session: str | None = None
    ) -> dict[str, Any]:
        """Count a use, or mark a memory as disputed, which takes it out of the prompt until a person clears that.

        A wrong org memory is only hidden from this user, until they call it helpful.
        """
        from basecoat.ladder import usage_log
        from basecoat.library import store

        if helpful == wrong:
            raise UsageError("say either --helpful or --wrong")
        if (item := self.catalog().get(id)) and item.scope == "org" and not self.repo.is_org:
            from basecoat.org import hiding

            if wrong:
                return hiding.hide(self.repo, item, reason)
            hiding.reveal(self.repo, item)
        if helpful:
            item = self._find(id)
            self.count([item], session=session, how="helpful")
            earned = self.earned([item]).get(item.id)
            return {"id": item.id, "helpful": True, "counted": not usage_log.in_ci(), "earned": earned}
        said = " ".join(reason.split())
        # These two would read back as "not disputed".
        said = said if said.lower() not in ("", "no", "false") else "reported as wrong"
        with self.repo.writing():
            memory = store.update(self.repo, self._tiered().catalog.memory(id), {"disputed": said})
            return {"id": memory.id, "path": memory.path, "disputed": memory.disputed, **self.recompile()}

    def demote(self, id: str, *, dry_run: bool = False) -> Promoted:
        """Move a memory to L4 (an org's to L3s), where its uses start again from none in every clone."""
        with self._locked(unless=dry_run):
            return self._mover().move(id, None, dry_run=dry_run)

    def compile(self, check: bool = False, *, force: bool = False, if_used: bool = False) -> Compiled:
        """Write L0 to L2 from the memory files; with `check`, only say what would change.

        `force` drops hand edits inside generated blocks. `if_used` leaves a repository alone in which nothing has been
        compiled or promoted.
        """
        from basecoat.ladder import compiler

        with self._locked(unless=check):
            return compiler.run(self._tiered(), write=not check, force=force, if_used=if_used)

    def compile_staged(self, check: bool = False, *, as_hook: bool = False) -> Judged:
        """Compile from what is staged, into the working tree. `as_hook` also moves memories, like the commit hook."""
        from basecoat.ladder import committing

        return committing.judge(self.repo, dry_run=check, as_hook=as_hook)

    def recompile(self) -> Compiled:
        """Compile after a change to a memory, if the repository has anything compiled or promoted."""
        return self.compile(if_used=True)

    def standing(self, memories: Sequence[Memory]) -> dict[str, TierStatus]:
        """Each memory's counts, heat and next move, by id."""
        return self._mover(sweep=False).standings(list(memories))

    def earned(self, items: Sequence[Item]) -> dict[str, str]:
        """The tier that each of these has newly earned by this clone's uses, by id. Cheap enough for every lookup."""
        from basecoat.ladder import tier_status

        movable = ("personal", self.repo.shared_scope)
        memories = [item.memory for item in items if item.memory and item.scope in movable]
        return tier_status.announced(self.repo, self._usage.refresh(), memories) if memories else {}

    def uses(self) -> dict[str, int]:
        """How often this clone has used each memory, unit and lesson, by id, over all epochs."""
        return self._usage.refresh().totals()

    def usage_by_day(self) -> list[dict[str, Any]]:
        """For each day: `day`, its new `sessions`, its `uses`, and how many of those were of `loaded` memories."""
        return self._usage.refresh().by_day()

    def carry_usage(self, merged: Sequence[Memory | str], survivor: Memory) -> None:
        """Hand this clone's uses of merged memories (or of units, by id) to the memory that replaces them."""
        from basecoat.ladder import usage_log
        from basecoat.ladder.usage_counts import entry_name

        names = [f"{old}@0" if isinstance(old, str) else entry_name(old) for old in merged]
        usage_log.note(self.repo, "carry", names=names, name=entry_name(survivor))

    def drop_usage(self, id: str) -> None:
        """Forget this clone's uses of a deleted memory, so that a new one with its subject starts from none."""
        from basecoat.ladder import usage_log

        if names := [name for name in self._usage.refresh().memories if name.rpartition("@")[0] == id]:
            with suppress(OSError):
                usage_log.note(self.repo, "drop", names=names)

    def ladder_problems(self) -> list[Problem]:
        """Hand edits in generated text, outdated files and overfull tiers."""
        from basecoat.ladder import compiler

        return compiler.check(self._tiered())

    def usage_repair(self) -> list[Problem]:
        """Set damaged usage files aside, and say what was wrong."""
        return self._usage.repair()

    @cached_property
    def _usage(self) -> CountsReader:
        from basecoat.ladder.usage_store import CountsReader

        return CountsReader(self.repo)

    def _find(self, id: str) -> Item:
        """Anything that `lookup` can return."""
        from basecoat.sessions.turn_index import open_index

        catalog = self.catalog()
        if item := catalog.get(id):
            return item
        if (index := open_index(self.repo)) and (found := index.items(f"id:{id}")):
            return found[0]
        raise NotFoundError(f"nothing that is served has the id {id!r}; `basecoat list` shows the memories")

    def _locked(self, unless: bool) -> AbstractContextManager[None]:
        self.repo.reload()
        return nullcontext() if unless else self.repo.writing()

    def _tiered(self) -> TieredMemories:
        from basecoat.ladder.tiered import TieredMemories

        return TieredMemories.swept(self._catalog)

    def _mover(self, sweep: bool = True) -> Mover:
        """Without `sweep`, it sees the files as the calling job has just seen them."""
        from basecoat.ladder.mover import Mover
        from basecoat.ladder.tiered import TieredMemories

        tiered = (
            self._tiered() if sweep else TieredMemories(self._catalog if self._catalog.generation else self.catalog())
        )
        return Mover(tiered, self._usage.refresh())
