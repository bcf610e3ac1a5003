"""Bringing the generated text in line with the memory files. A person's text is never lost, even inside our block."""

import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypedDict

from basecoat import files
from basecoat.errors import FormatError, UnsafeError
from basecoat.ladder import layout, merge_conflicts, rules
from basecoat.ladder.generated import Content
from basecoat.ladder.layout import Layout
from basecoat.ladder.tiered import TieredMemories
from basecoat.library import blocks, memory
from basecoat.model import Fault, Memory, Problem, one_line

MAX_SCOPED = 500


class Compiled(TypedDict):
    """What compiling did, or in a check would do.

    `changed` are the files that were written or `removed`. `left_out` says, by id, why a memory was not compiled.
    """

    changed: list[str]
    removed: list[str]
    left_out: dict[str, str]
    problems: list[Fault]


def nothing() -> Compiled:
    return {"changed": [], "removed": [], "left_out": {}, "problems": []}


def run(tiered: TieredMemories, *, write: bool, force: bool = False, if_used: bool = False) -> Compiled:
    """Compile the memories.

    `force` drops hand edits inside blocks. `if_used` leaves alone a repository with nothing compiled or promoted.
    """
    missing = layout.left_out_of_checkout(tiered.repo)
    if missing:
        message = "is not checked out, so nothing was compiled; use `compile --staged`, or `git sparse-checkout add`"
        fault = Fault(path=missing[0], severity="warning" if if_used else "error", message=message)
        return {**nothing(), "problems": [fault]}
    settled = merge_conflicts.settled(tiered.catalog)
    if settled and not write:
        return {**nothing(), "changed": sorted(settled)}
    if settled:
        for path, text in settled.items():
            files.write_atomic(tiered.repo.root / path, text)
        tiered = TieredMemories.swept(tiered.catalog)
    compiler = Compiler(tiered)
    if not write and not compiler.in_use():
        compiler.scoped = []  # Nobody has asked for rule files yet, so none is missing.
    result = nothing()
    if compiler.in_use() or not if_used:
        result = compiler.run(write=write, force=force)
    result["changed"] = [*sorted(settled), *result["changed"]]
    if write and compiler.had_conflicts:
        # An agent's own invariants and triggers can be read only now that its header is whole again.
        again = Compiler(TieredMemories.swept(tiered.catalog)).run(write=True)
        result["changed"] = sorted({*result["changed"], *again["changed"]})
    if write and result["changed"]:
        tiered.repo.note_write()
    return result


def carry(tiered: TieredMemories, paths: list[str], root: Path) -> list[Fault]:
    """Write the generated text of these files into another working tree, at `root`. A person's text there stays."""
    contents, faults = Compiler(tiered).contents, []
    for path in paths:
        source = tiered.repo.root / path
        try:
            file = _markdown_file(root, path)
            if not file.exists():
                text = files.read_text(source) if source.exists() else None
            else:
                before = files.read_text(file)
                settled = merge_conflicts.winner(before, tiered.repo.shared_scope)
                text = settled or _with_content(before, contents.get(path, Content()))
            _write(root, path, text)
        except (FormatError, UnsafeError, OSError) as error:
            faults.append(Fault(path=path, severity="error", message=str(error)))
    return faults


def _with_content(text: str, content: Content) -> str | None:
    parts = blocks.take_apart(text)
    parts = parts._replace(foreign=blocks.foreign(parts, content.block))
    return blocks.put_together(text, parts, content.block, content.invariants, content.head)


def _markdown_file(root: Path, path: str) -> Path:
    file = files.inside(root, path)
    if file.is_symlink() and not os.path.realpath(file).lower().endswith((".md", ".mdc")):
        raise UnsafeError("is a link that leads outside the repository's Markdown files; replace it with a copy")
    return file


def _write(root: Path, path: str, text: str | None) -> None:
    if text is None:
        files.remove(root / path, up_to=root)
    else:
        files.write_atomic(root / path, text)


def check(tiered: TieredMemories) -> list[Problem]:
    """Return hand edits in generated text, outdated files and overfull tiers."""
    compiled = run(tiered, write=False, if_used=True)
    problems = [(fault["path"], fault["severity"], fault["message"]) for fault in compiled["problems"]]
    problems += [(path, "warning", "is out of date; run `basecoat compile`") for path in compiled["changed"]]
    shown = [one for one in tiered.residents(tiered.repo.shared_scope) if not tiered.barred(one)]
    for budget, extra in rules.overflow(shown, tiered.repo.settings):
        fix = "run `basecoat sync` and `basecoat promote`, or demote some by hand"
        problems.append((extra.path, "warning", f"is among more promoted memories than {budget} allows; {fix}"))
    return problems


class _File(NamedTuple):
    text: str | None
    parts: blocks.Parts


class Compiler:
    """Reads the files that may hold generated text, and rewrites those that differ from the layout."""

    def __init__(self, tiered: TieredMemories) -> None:
        self.tiered, self.root = tiered, tiered.repo.root
        self.layout = Layout(tiered.catalog)
        self.residents = tiered.residents(tiered.repo.shared_scope)
        self.had_conflicts = False
        self._files: dict[str, _File] = {}
        self._unreadable: dict[str, str] = {}
        self._marked: set[str] = set()
        self._problems: list[Problem] = []
        for path in self.layout.places():
            self._read(path)

    def in_use(self) -> bool:
        """Return whether anything is compiled, or should be: a memory has climbed, or a host is there to scope one."""
        return bool(self.residents or self._marked or (self.layout.audience.named and self.scoped))

    @cached_property
    def scoped(self) -> list[Memory]:
        """The memories that are compiled for their paths, although they have not climbed."""
        if self.tiered.repo.is_org or self.layout.audience.awaits_upgrade:
            return []
        found = self.tiered.scoped()
        if len(found) > MAX_SCOPED:
            extra = len(found) - MAX_SCOPED
            message = f"is among {extra:,} memories for paths past the {MAX_SCOPED} that rule files hold"
            self._problems.append((found[MAX_SCOPED].path, "warning", f"{message}; only hooks deliver those"))
        return found[:MAX_SCOPED]

    @cached_property
    def contents(self) -> dict[str, Content]:
        """What each file should be given, by path."""
        made_by_us = {path for path, file in self._files.items() if file.parts.written is None}
        trusted = [one for one in (*self.residents, *self.scoped) if not self.tiered.barred(one)]
        return self.layout.contents(trusted, made_by_us)

    def run(self, *, write: bool, force: bool = False) -> Compiled:
        left_out = {one.id: reason for one in self.residents if (reason := self.tiered.barred(one))}
        contents = self.contents
        changed: dict[str, str | None] = {}
        for path in sorted(self._marked | {path for path, content in contents.items() if content.block}):
            file = self._read(path)
            if not file:
                self._problems.append((path, "error", self._unreadable[path]))
                continue
            text = self._compiled(path, file, contents.get(path, Content()), force)
            if text != file.text:
                changed[path] = text
                if write:
                    _write(self.root, path, text)
        for path, content in contents.items():
            if content.block and path in self._files:
                self._warn_of_cut(path, changed.get(path) or self._files[path].text or "")
        problems = [Fault(path=at, severity=how, message=why) for at, how, why in self._problems + self.layout.problems]
        removed = [path for path, text in changed.items() if text is None]
        return {"changed": list(changed), "removed": removed, "left_out": left_out, "problems": problems}

    def _warn_of_cut(self, path: str, text: str) -> None:
        """Note a block that ends past the point at which a host stops reading."""
        for host in self.layout.audience.named:
            limit = host.instruction_bytes
            if limit and host.rules == path and len(text.partition("<!-- basecoat:end")[0].encode()) > limit:
                cause = f"has its generated block past the {limit // 1024} KiB that {host.title} reads"
                self._problems.append((path, "warning", f"{cause}; move the block, with both markers, to the top"))

    def _compiled(self, path: str, file: _File, content: Content, force: bool) -> str | None:
        """Return a file's new text, or None if it is to go. Hand edits in its generated part are noted as problems."""
        parts = file.parts._replace(foreign=blocks.foreign(file.parts, content.block))
        for line in parts.foreign:
            said = repr(one_line(line, 80))
            if force:
                self._problems.append((path, "warning", f"dropped a hand edit from the generated block: {line}"))
            else:
                fix = "edit the memory or move the line out of the block; `basecoat compile --force` drops it"
                self._problems.append((path, "error", f"has a hand edit inside the generated block, {said}; {fix}"))
        for entry in parts.edited_entries:
            fix = "remove its `# basecoat` tag to keep it as your own, or delete it"
            message = f"has a hand edit in a generated invariant, {one_line(entry, 80)}; {fix}"
            self._problems.append((path, "error", message))
        kept = parts._replace(foreign=()) if force else parts
        text = blocks.put_together(file.text or "", kept, content.block, content.invariants, content.head)
        # Undoing a formatter's work would only make it do that again.
        if text and file.text and not file.parts.foreign and blocks.say_the_same(text, file.text):
            return file.text
        return text

    def _read(self, path: str) -> _File | None:
        if path not in self._files and path not in self._unreadable:
            try:
                file = _markdown_file(self.root, path)
                text = files.read_text(file) if file.exists() else None
                if text and blocks.present(text):
                    self._marked.add(path)
                    self.had_conflicts |= memory.has_conflict(text)
                self._files[path] = _File(text, blocks.Parts(None) if text is None else blocks.take_apart(text))
            except (FormatError, UnsafeError, OSError) as error:
                self._unreadable[path] = str(error)
        return self._files.get(path)
