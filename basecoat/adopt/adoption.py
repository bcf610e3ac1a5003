"""Adopting one file: deciding where its passages go, and then writing that."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from basecoat import files, safety
from basecoat.adopt import cutting, planning, records, restoring, rewriting, stated_guards
from basecoat.adopt.catching_up import holder
from basecoat.adopt.cutting import Passage
from basecoat.adopt.originals import Original
from basecoat.adopt.placing import REFERENCE, STAY
from basecoat.adopt.planning import Entry
from basecoat.adopt.rewriting import Line
from basecoat.adopt.trial import History
from basecoat.authoring.views import Refusal
from basecoat.catalog import Catalog
from basecoat.delivery.cues import Cues
from basecoat.delivery.evidence import Evidence
from basecoat.errors import BasecoatError
from basecoat.library import blocks, following, guards, ignoring, memory, store
from basecoat.model import Guard, Memory, today
from basecoat.search import tags

_RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:|[/#])[^)\s]")


class Adoption:
    """The adoption of one file. Nothing is written before `move` or `copy`, and text leaves the file last of all."""

    def __init__(self, catalog: Catalog, original: Original, *, guards_only: bool = False) -> None:
        self.catalog, self.repo, self.original = catalog, catalog.repo, original
        self.guards_only = guards_only
        self.refused: list[Refusal] = []
        # Teammates do not have a private file, so memories that are shared from one stand alone.
        self._can_follow = original.owner == "personal" or not original.is_private
        name = original.name if self._can_follow else original.file.name
        from_here = catalog.derived("by source", partial(_by_source, catalog)).get((original.owner, name), ())
        self.copies = [one for one in from_here if following.holds(original.text, one.text)]
        with files.naming(original.name):
            document = cutting.cut(original.text)
        self.document = document._replace(passages=[self._screened(document, one) for one in document.passages])
        path = store.place(self.repo, original.owner, f"{original.domain}:x", everywhere=original.is_for_all_projects)
        self.folder = path.rpartition("/")[0]

    def propose(
        self, evidence: Evidence, history: History, reserved: Sequence[str] = (), promised: Sequence[Guard] = ()
    ) -> list[Entry]:
        """Return an entry for each passage.

        `reserved` are the paths of other files' memories that are not written yet, and `promised` are their guards.
        """
        passages, scope = self.document.passages, self.original.scope
        taken = self.taken | set(filter(None, map(self._name_at, reserved)))
        entries = planning.propose(passages, evidence, scope=scope.globs, taken=taken)
        stated = stated_guards.stated(passages, evidence.paths, self.original.text)
        # A guard on a command holds in every folder, so it must suit all files, and a second would only repeat it.
        unwanted = {guard for guard in (*promised, *self._others_guards()) if guard.kind == "forbid-command"}
        unwanted |= {guard for own in stated for guard in own if history.stops_advice(guard, self.original.text)}
        stated = [tuple(guard for guard in own if guard not in unwanted) for own in stated]
        wanted = [self._guards_of(passage, own) for passage, own in zip(passages, stated, strict=True)]
        return stated_guards.guarded(entries, wanted, history, taken)

    @cached_property
    def taken(self) -> set[str]:
        """The names that other memories have. A project's memory would hide the org's of the same subject."""
        in_folder = {file.stem for file in (self.repo.root / self.folder).glob("*.md")} - self._names_of_copies()
        org = self.catalog.derived("org memories", partial(self.catalog.memories, scope="org"))
        subjects = (one.subject.partition(":") for one in org)
        return in_folder | {name for domain, _, name in subjects if domain == self.original.domain}

    def path_of(self, name: str) -> str:
        return f"{self.folder}/{name}.md"

    def lines_of(self, group: Sequence[Entry]) -> list[Line]:
        """Return the text of the memory that these entries make."""
        return rewriting.memory_lines(self.document, [entry.passage for entry in group])

    def rest(self, entries: Sequence[Entry]) -> str:
        """Return the file's own text once these entries have moved."""
        return rewriting.as_file(rewriting.rest_lines(self.document, entries, self.folder), self.original.text)

    def groups(self, entries: Sequence[Entry], *, move: bool) -> dict[str, list[Entry]]:
        """Return the memories to write. Without a move, each passage that no memory has yet is copied into one."""
        if move:
            return planning.memories(entries)
        new = [entry for entry in entries if not entry.passage.fixed and not holder(entry.passage, self.copies)]
        if self.guards_only:
            new = [entry for entry in new if entry.guards]
        return planning.copies(new, self.taken | self._names_of_copies())

    def check(self, entries: Sequence[Entry], *, move: bool) -> None:
        """Raise if any memory could not be written."""
        for name, group in self.groups(entries, move=move).items():
            if name in self.taken:
                raise BasecoatError(f"{self.path_of(name)} exists already; choose another name")
            text = rewriting.as_text(self.lines_of(group))
            store.require_storable(text, self._header(group, stays=False), self.original.owner)

    def copy(self, entries: Sequence[Entry]) -> list[Memory]:
        """Write memories that follow the file, which is not touched. Returns all that follow it."""
        groups = self.groups(entries, move=False)
        written = [self._write(name, group, stays=True) for name, group in groups.items()]
        ignoring.require_committed(self.repo, written)
        return [*self.copies, *written]

    def move(self, entries: Sequence[Entry]) -> list[Memory]:
        """Write the memories and the record of the move, then the file without their passages."""
        original, groups = self.original, self.groups(entries, move=True)
        moves = records.read(self.repo, original.owner)
        written = [self._write(name, group, stays=group[0].to == STAY) for name, group in groups.items()]
        ignoring.require_committed(self.repo, written)
        if any(entry.to != STAY for entry in entries):
            # A move whose passages are in the file again was interrupted or reverted.
            back = {restoring.FILE, *(one.path for one in self.copies)}
            earlier = [move for move in moves.get(original.name, []) if not back.issuperset(move.parts)]
            records.write(self.repo, original.owner, moves | {original.name: [*earlier, self._record(entries)]})
            if files.read_text(original.file) != original.on_disk:
                raise BasecoatError(f"{original.name} changed meanwhile, so it was left alone; run this again")
            files.write_atomic(original.file, blocks.with_written(original.on_disk, self.rest(entries)))
        for one in self.copies:
            if not one.disputed and all(one.path != new.path for new in written):
                store.delete(self.repo, one)
        return written

    def _names_of_copies(self) -> set[str]:
        return {self._name_at(one.path) for one in self.copies}

    def _name_at(self, path: str) -> str:
        """Return the name of the memory at a path, or nothing if that is not in this file's folder of memories."""
        folder, _, name = path.rpartition("/")
        return name.removesuffix(".md") if folder == self.folder else ""

    def _screened(self, document: cutting.Document, passage: Passage) -> Passage:
        """Return the passage, fixed in its file if no memory could stand for it."""
        if passage.fixed or self.original.scope.fixed:
            return passage._replace(fixed=passage.fixed or self.original.scope.fixed)
        if "/" in self.original.name and _RELATIVE_LINK.search(passage.text):
            return passage._replace(fixed="has a link that counts from its file's folder")
        if reason := self._refusal(document, passage):
            self.refused.append({"line": passage.lines.start + 1, "reason": reason})
            return passage._replace(fixed="no agent would get its memory")
        return passage

    def _refusal(self, document: cutting.Document, passage: Passage) -> str:
        """Return why a passage cannot become a memory, or nothing if it can."""
        known = holder(passage, self.copies)
        if known and known.disputed:
            return f"its memory {known.id} is disputed; settle that first"
        try:
            text = rewriting.as_text(rewriting.memory_lines(document, [passage]))
            store.require_storable(text, {}, self.original.owner)
        except BasecoatError as error:
            return re.sub(r"^Refused the memory: line \d+", "it", str(error))
        # What marks a secret, or a private block, may stand in another passage.
        if any(document.lines[number].strip() not in self._harmless_lines for number in passage.lines):
            return "it holds a secret or private text; remove that, or leave it where it is"
        return ""

    @cached_property
    def _harmless_lines(self) -> set[str]:
        masked = safety.mask(self.original.text, shared=self.original.owner != "personal")
        return {"", *(cutting.bare(line).strip() for line in masked.split("\n"))}

    def _others_guards(self) -> list[Guard]:
        """Return the guards of the project's memories that were adopted from other files."""
        adopted = (one for one in self.catalog.memories(scope="project", mark=tags.GUARDED) if following.origin(one))
        return [guard for one in adopted if following.origin(one) != self.original.name for guard in one.guards]

    def _guards_of(self, passage: Passage, stated: tuple[Guard, ...]) -> tuple[Guard, ...]:
        """Return the guards that a passage states, or those of its memory, since people may have changed them."""
        known = holder(passage, self.copies)
        if passage.fixed:
            return ()
        if known:
            is_first = next(one for one in self.document.passages if holder(one, [known])) == passage
            return known.guards if is_first else ()
        return stated

    def _header(self, group: list[Entry], *, stays: bool) -> dict[str, Any]:
        original = self.original
        cues = planning.joined(entry.cues for entry in group)
        if original.scope.globs and not cues.apply_to:
            cues = Cues(apply_to=original.scope.globs, when=cues.when)
        # No diff shows a personal memory, and the agent may have written the file.
        author = store.actor() if original.owner == "personal" else ""
        source = f"{original.name}:{group[0].passage.lines.start + 1}" if self._can_follow else original.file.name
        return {
            "applyTo": ",".join(cues.apply_to) or None,
            "when": list(cues.when) or None,
            "commands": list(cues.commands) or None,
            "triggers": list(cues.triggers) or None,
            "guards": guards.to_header([*dict.fromkeys(one for entry in group for one in entry.guards)]) or None,
            "source": author or source,
            "follows": original.name if stays and self._can_follow else None,
        }

    def _write(self, name: str, group: list[Entry], *, stays: bool) -> Memory:
        """Create a memory, or update the copy that has its name. It `stays` if its text also remains in the file."""
        original = self.original
        text, header = rewriting.as_text(self.lines_of(group)), self._header(group, stays=stays)
        for known in self.copies:
            if known.path == self.path_of(name):
                is_same = stays and known.follows and known.text == text.strip()
                return store.update(self.repo, known, {"guards": header["guards"]} if is_same else header, text)
        if original.owner == "project":
            ignoring.admit_domain(self.repo, self.path_of(name))
        category = "fact" if all(entry.to == REFERENCE for entry in group) else "convention"
        header = {"category": category, "confidence": 0.8, "created": today(), **header}
        subject = memory.clean_subject(f"{original.domain}:{name}")
        return store.create(self.repo, original.owner, subject, text, header, everywhere=original.is_for_all_projects)

    def _record(self, entries: Sequence[Entry]) -> restoring.Move:
        """Return the record by which `eject` undoes this move."""
        parts = {restoring.FILE: rewriting.rest_lines(self.document, entries, self.folder)}
        for name, group in planning.memories(entry for entry in entries if entry.to != STAY).items():
            lines = self.lines_of(group)
            stored = rewriting.as_text(lines).strip().split("\n")
            parts[self.path_of(name)] = [line._replace(text=text) for line, text in zip(lines, stored, strict=True)]
        return restoring.record(self.original.text, parts)


def _by_source(catalog: Catalog) -> dict[tuple[str, str], list[Memory]]:
    """Return the memories by their scope and the file that they follow or came from."""
    found = defaultdict(list)
    for one in catalog.memories():
        if one.follows or one.source:
            for name in {one.follows, re.sub(r":\d+$", "", one.source)}:
                found[one.scope, name].append(one)
    return found
