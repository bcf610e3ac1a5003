"""The memories that the ladder has to look at, and which of them may not be in a prompt."""

from functools import cached_property

from basecoat import safety
from basecoat.catalog import Catalog
from basecoat.ladder import rules, usage_record
from basecoat.library import citations, lines
from basecoat.library.memory import PREFIXES
from basecoat.model import LOADED, Memory
from basecoat.search import tags
from basecoat.search.index import either, where


class TieredMemories:
    """One job's view of the catalog. It never loads the many memories that are cold and unused."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.repo = catalog.repo
        self._checker = citations.Checker(self.repo)
        self._barred: dict[str, str] = {}

    @classmethod
    def swept(cls, catalog: Catalog) -> "TieredMemories":
        """Return a view of the files as they are now, even if the catalog is refreshed lazily."""
        catalog.sweep()
        return cls(catalog)

    def residents(self, scope: str) -> list[Memory]:
        """Return a scope's memories that are above the bottom tier."""
        return self._one_each(self.catalog.memories(scope=scope, tier=LOADED))

    def scoped(self) -> list[Memory]:
        """Return the project's memories at the bottom tier that are for some files and no moment, oldest first."""
        found = self._one_each(self.catalog.memories(scope="project", tier="L4", mark=tags.SCOPED))
        narrow = [
            memory for memory in found if lines.has_paths(memory) and (not memory.when or "when" in memory.inferred)
        ]
        return sorted(narrow, key=lambda memory: memory.created)

    def contenders(self, scope: str, team: rules.Team) -> list[Memory]:
        """Return the residents, and the memories that have earned a step up."""
        in_use = team.in_use()
        if not in_use:
            return self.residents(scope)
        # Records hold only hashes, so the ids are found by hashing those that exist.
        ids = self.catalog.derived("ids", lambda: self.catalog.index.values("id"))
        ids = [id for id in ids if id.startswith(PREFIXES[scope]) and usage_record.stem(usage_record.key(id)) in in_use]
        used = self.catalog.memories(either(where(id=ids), where(mark=tags.MERGED)), scope=scope)
        climbing = [memory for memory in used if team.earned(memory, team.evidence(memory))]
        return self._one_each(self.residents(scope) + climbing)

    def barred(self, memory: Memory) -> str:
        """Return why a memory must stay out of the prompt, or "" if it may be there."""
        if memory.id not in self._barred:
            self._barred[memory.id] = self._judge(memory)
        return self._barred[memory.id]

    def _judge(self, memory: Memory) -> str:
        if memory.disputed:
            return "disputed"
        if memory.id in self._hidden and self.catalog.items(supersedes=memory.id, scope=memory.scope):
            return "superseded"
        # Joining lines can spell what the file did not, so what would be written is scanned as well.
        written = f"{lines.row(memory)}\n{lines.bullet(memory)}"
        if memory.path in self._faulty or safety.scan(written, shared=memory.scope != "personal"):
            return "unsafe"
        is_stale = self._checker.stale if memory.scope == "personal" else self._checker.stale_in_every_clone
        return "stale" if is_stale(memory) else ""

    @cached_property
    def _hidden(self) -> frozenset[str]:
        return self.catalog.hidden()

    @cached_property
    def _faulty(self) -> set[str]:
        return {path for path, severity, _ in self.catalog.problems() if severity == "error"}

    def _one_each(self, memories: list[Memory]) -> list[Memory]:
        """Return one memory for each id, sorted. Of files that share an id, it is the one that the catalog serves."""
        ids = sorted({memory.id for memory in memories})
        found = {memory.id: memory for memory in memories}
        if any(memory != found[memory.id] for memory in memories):
            return [self.catalog.memory(id) for id in ids]
        return [found[id] for id in ids]
