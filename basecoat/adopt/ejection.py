"""Leaving basecoat: memories become plain instruction files, and what we generated goes."""

import os
import re
import shutil
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import TypedDict

from basecoat import files, git
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError, FormatError
from basecoat.ladder.layout import Layout
from basecoat.library import blocks, citations, formatters, frontmatter, globs, memory, store
from basecoat.model import Memory, tokens
from basecoat.repo import CONFIG, MEMORIES, ORG_FOLDER, Repo


class Remnant(TypedDict):
    path: str
    what: str


class Ejected(TypedDict):
    """`tokens` is what the written files add to every request."""

    memories: int
    written: list[str]
    cleaned: list[str]
    uninstalled: list[str]
    purged: list[str]
    remains: list[Remnant]
    tokens: int
    dry_run: bool


class Ejection:
    """Works everything out before it changes anything, so a file that cannot be read stops it with nothing lost."""

    def __init__(self, catalog: Catalog) -> None:
        self.repo, layout = catalog.repo, Layout(catalog)
        self._left = {path: f"a memory that {why}" for path, level, why in catalog.problems() if level == "error"}
        self._left = {path: what for path, what in self._left.items() if path.startswith(f"{MEMORIES}/")}
        checker, hidden = citations.Checker(self.repo), catalog.hidden()
        for one in (everything := catalog.memories(scope="project")):
            if one.disputed or one.id in hidden or checker.stale(one):
                state = "disputed" if one.disputed else "superseded" if one.id in hidden else "stale"
                self._left[one.path] = f"a {state} memory, which was not made a rule"
        self.memories = [one for one in everything if one.path not in self._left]
        self.cleaned = dict(_without_blocks(self.repo, layout.places()))
        self.written: dict[str, str] = {}
        self.tokens = 0
        groups: dict[tuple[str, str], list[str]] = {}
        for one in self.memories:
            if not self._is_still_in_its_source(one, catalog):
                scope = globs.portable(one.apply_to) if one.apply_to else "**"
                groups.setdefault((one.subject.partition(":")[0], scope), []).append(_bullet(one))
        for (domain, scope), bullets in sorted(groups.items()):
            body = f"# {domain.replace('-', ' ').capitalize()}\n\n" + "\n".join(bullets) + "\n"
            self._place(layout.base, domain, frontmatter.render({"applyTo": scope}, body), bullets)
            if scope == "**":
                self.tokens += tokens(body)
        self._require_committed()

    def _require_committed(self) -> None:
        """The team's memories must not turn into files that git ignores."""
        targets = [files.resolve(self.repo.root, path).as_posix() for path in self.written]
        for path, rule in git.ignoring(self.repo.root, targets).items():
            raise BasecoatError(f"git would ignore {path}, so the team would lose its rules; narrow the rule {rule}")

    def _is_still_in_its_source(self, one: Memory, catalog: Catalog) -> bool:
        from basecoat.adopt import rule_cutting

        path = re.sub(r":\d+$", "", one.source)
        if path == one.source or not catalog.get(path):
            return False
        texts = catalog.derived(
            f"rules of {path}",
            lambda: {memory.essence(rule.memory_text) for rule in rule_cutting.parse(catalog.text(path))},
        )
        return memory.essence(one.text) in texts

    def _place(self, base: str, domain: str, text: str, bullets: list[str]) -> None:
        """Plan a new file, unless a run that was interrupted has written one with these rules already."""
        head = text.partition("\n- ")[0]
        for number in count(1):
            path = f"{base}instructions/team-{domain}{f'-{number}' if number > 1 else ''}.instructions.md"
            if path in self.written:
                continue
            if not os.path.lexists(file := files.inside(self.repo.root, path)):
                self.written[path] = text
                return
            with suppress(OSError, FormatError):
                if (old := files.read_text(file)).startswith(head) and all(f"\n{rule}\n" in old for rule in bullets):
                    self.written[path] = old
                    return

    def apply(self) -> None:
        for path, text in (self.written | self.cleaned).items():
            if text is None:
                files.remove(self.repo.root / path, up_to=self.repo.root)
            else:
                files.write_atomic(self.repo.root / path, text)
        for one in self.memories:
            store.remove(self.repo, one.path)
        rest = list((self.repo.root / MEMORIES).glob("*"))
        if self.memories and {file.name for file in rest} <= {".gitignore", formatters.SETTINGS_FILE}:
            for file in rest:
                files.remove(file, up_to=self.repo.root)

    def remains(self, purged: bool) -> list[Remnant]:
        repo = self.repo
        known = {
            CONFIG: "the project's settings",
            ORG_FOLDER: "the org's memories",
            str(repo.personal): "your personal memories for this project",
            str(repo.home): "your settings, memories for all projects, and the org's copy",
        }
        if not purged:
            known[str(repo.state)] = "past sessions, usage and indexes; `eject --purge` removes them"
        found = self._left | {path: what for path, what in known.items() if (repo.root / path).exists()}
        return [{"path": path, "what": what} for path, what in found.items()]


def purge(repo: Repo, dry_run: bool) -> list[str]:
    """Remove the clone's private state, and each worktree's index."""
    folders = [folder for folder in (repo.state, *repo.common_dir.glob("worktrees/*/basecoat")) if folder.is_dir()]
    if not dry_run:
        for folder in folders:
            shutil.rmtree(folder)
    return [str(folder) for folder in folders]


def _without_blocks(repo: Repo, paths: list[str]) -> Iterator[tuple[str, str | None]]:
    """Each file that has generated text, as it is without that, or None if nothing else is in it."""
    for path in paths:
        file = files.inside(repo.root, path)
        if file.is_file() and b"basecoat:" in file.read_bytes():
            with files.naming(path):
                parts = blocks.take_apart(files.read_text(file))
            if parts.foreign:
                yield path, "\n".join([parts.written or "", *parts.foreign, ""])
            elif parts.generated:
                yield path, parts.written


def _bullet(one: Memory) -> str:
    places = [found.place if (found := citations.parse(text)) else text for text in one.citations]
    text = one.text
    if places:
        gap = "\n\n" if "\n" in text else " "
        text += f"{gap}(See {', '.join(places)}.)"
    return "- " + textwrap.indent(text, "  ").removeprefix("  ")
