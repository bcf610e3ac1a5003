"""Storing and correcting memories."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from basecoat.errors import BasecoatError
from basecoat.model import AGENT, Memory, Several, several, today
from basecoat.workspace.ladder import LadderJobs

if TYPE_CHECKING:
    from basecoat.authoring.storing import Draft, Writer
    from basecoat.authoring.views import Batch, Stored
    from basecoat.catalog import Catalog
    from basecoat.ladder.compiler import Fault


class Touched(list[Memory]):
    """The memories that a job changed. Once it has ended, `problems` holds what compiling them ran into."""

    problems: Sequence[Fault] = ()


class MemoryJobs(LadderJobs):
    def remember(
        self,
        text: str,
        *,
        subject: str | None = None,
        category: str | None = None,
        cite: Several = (),
        apply_to: Several = (),
        triggers: Several = (),
        agents: Several = (),
        scope: str = "project",
        everywhere: bool = False,
        pin: bool = False,
        supersedes: Several = (),
        replace: bool = False,
        source: str = "",
        domain: str | None = None,
        screen: Callable[[Writer, Draft], None] | None = None,
    ) -> Stored:
        """Store a memory. Saying the same thing again returns the first one, with any new evidence added.

        A subject that holds other text is refused unless `replace` is set. Without a subject, one is made from the
        text, in `domain`. `screen` sees the draft first, and refuses it by raising a BasecoatError.
        """
        from basecoat.authoring import storing, views
        from basecoat.library import ignoring

        draft = storing.Draft(
            text, subject, category, several(cite), several(apply_to), several(triggers), several(agents), scope,
            everywhere, pin, several(supersedes), replace, source, domain,
        )  # fmt: skip
        with self._changing() as (catalog, touched):
            writer = storing.Writer(self.repo, catalog)
            if screen:
                screen(writer, draft)
            memory, outcome = writer.remember(draft)
            # Even if it is unchanged: an earlier run may have been stopped before it compiled.
            touched.append(memory)
        ignoring.require_committed(self.repo, [memory])
        return views.stored(memory, outcome, touched.problems)

    def remember_many(
        self,
        lines: str | os.PathLike[str] | Iterable[str],
        *,
        screen: Callable[[Writer, Draft], None] | None = None,
        **defaults: Any,
    ) -> Batch:
        """Store one memory for each line of JSON, given as a list, as one string or as the `Path` of a file.

        A line that is refused is reported and stops nothing else. `screen` is as for `remember`.
        """
        from basecoat.authoring import batch, storing, views
        from basecoat.library import ignoring, store

        if isinstance(lines, os.PathLike):
            lines = self.repo.checked(self.repo.cwd / lines)
        result: Batch = {"memories": [], "refused": [], "problems": []}
        numbered = [(number, line) for number, line in enumerate(batch.lines(lines), 1) if line.strip()]
        with self._changing() as (catalog, touched):
            writer = storing.Writer(self.repo, catalog, durable=False)
            for done, (number, line) in enumerate(numbered, 1):
                try:
                    draft = batch.draft(line, defaults)
                    if screen:
                        screen(writer, draft)
                    memory, outcome = writer.remember(draft)
                    result["memories"].append(views.stored(memory, outcome))
                    touched.append(memory)
                except BasecoatError as error:
                    result["refused"].append({"line": number, "reason": str(error)})
                if self.progress:
                    self.progress(done, len(numbered))
            store.flush(self.repo, touched)
        ignoring.require_committed(self.repo, touched)
        result["problems"] += touched.problems
        return result

    def edit(
        self,
        id: str,
        text: str | None = None,
        *,
        category: str | None = None,
        cite: Several | None = None,
        apply_to: Several | None = None,
        triggers: Several | None = None,
        undispute: bool = False,
        revalidate: bool = False,
        source: str | None = None,
        content: str | None = None,
    ) -> Stored:
        """Change what is given; an empty list clears that field. `content` replaces the whole file.

        `revalidate` says that the memory still holds for the cited lines as they are now.
        """
        from basecoat.authoring import storing, views
        from basecoat.library import citations, store

        with self._changing() as (catalog, touched):
            old = catalog.memory(id)
            changes = storing.fields(self.repo, category, cite, apply_to, triggers)
            if revalidate and cite is None:
                changes["citations"] = citations.renewed(self.repo, old) or None
            if revalidate:
                changes["last_validated"] = today()
            if undispute:
                changes["disputed"] = None
            if source:
                changes["source"] = source
            elif text is not None and old.scope == "personal" and old.source == AGENT:
                changes["source"] = store.actor() or None
            new = old if content is None else store.rewrite(self.repo, old, content)
            new = store.update(self.repo, new, changes, text)
            touched += [old, new]
        return views.stored(new, "unchanged" if new == old else "updated", touched.problems)

    def pin(self, id: str, pinned: bool = True) -> Stored:
        """Keep a memory at its tier, whatever its use."""
        from basecoat.authoring import views
        from basecoat.library import store

        with self._changing() as (catalog, _):
            old = catalog.memory(id)
            new = store.update(self.repo, old, {"pinned": pinned or None})
        return views.stored(new, "unchanged" if new == old else "updated")

    def unpin(self, id: str) -> Stored:
        """Let the ladder move a memory again."""
        return self.pin(id, pinned=False)

    def _delete(self, id: str) -> dict[str, Any]:
        """Delete a memory, even one that is withheld."""
        from basecoat.library import store

        with self._changing() as (catalog, touched):
            withheld = [item for item in catalog.items(f"withheld:{id.lower()}") if item.scope != "org"] if id else []
            if withheld and not catalog.get(id):
                store.remove(self.repo, withheld[0].path)
                result = {"id": id.lower(), "path": withheld[0].path, "restored": []}
            else:
                old = catalog.memory(id)
                store.delete(self.repo, old)
                result = {"id": old.id, "path": old.path, "restored": [*filter(catalog.get, old.supersedes)]}
                touched.append(old)
            self.drop_usage(str(result["id"]))
        return result | {"problems": list(touched.problems) if touched else self.recompile()["problems"]}

    @contextmanager
    def _changing(self) -> Iterator[tuple[Catalog, Touched]]:
        """Hold the lock over a fresh catalog, then recompile if a memory added to the list can affect the prompt."""
        touched = Touched()
        with self.repo.writing():
            self._catalog.invalidate()
            try:
                yield self.catalog(), touched
            finally:
                self._catalog.invalidate()
            if any(memory.tier not in ("L4", "L3s") or memory.supersedes for memory in touched):
                touched.problems = self.recompile()["problems"]
            # Hooks do not sweep, so the index has to be ready for the next prompt.
            self.catalog()
