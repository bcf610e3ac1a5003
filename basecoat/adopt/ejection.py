"""Leaving basecoat: moved passages go back, other memories become plain instructions, and what we generated goes."""

import shutil
from collections.abc import Collection, Iterator
from typing import TypedDict

from basecoat import files, git, state
from basecoat.adopt import homes, neighbours, originals, records, restoring, upgrading
from basecoat.adopt.restoring import Move
from basecoat.adopt.scopes import Scopes
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError
from basecoat.ladder.layout import Layout
from basecoat.library import blocks, citations, following, formatters, frontmatter, store
from basecoat.model import Memory, tokens
from basecoat.repo import CONFIG, MEMORIES, ORG_FOLDER, Repo


class Remnant(TypedDict):
    path: str
    what: str


class Ejected(TypedDict):
    """`restored` files got their passages back. `tokens` is what they and the `written` ones add to every request."""

    memories: int
    restored: list[str]
    written: list[str]
    cleaned: list[str]
    uninstalled: list[str]
    purged: list[str]
    remains: list[Remnant]
    tokens: int
    dry_run: bool


class Ejection:
    """The plan for leaving. Nothing changes before `apply`, so an unreadable file stops it with nothing lost."""

    def __init__(self, catalog: Catalog, hosts: Collection[str]) -> None:
        self.repo, layout = catalog.repo, Layout(catalog)
        self._left = _unusable(catalog)
        usable = [one for one in catalog.memories(scope=["project", "personal"]) if one.path not in self._left]
        self.memories = [one for one in usable if one.scope == "project"]
        self.cleaned = dict(_without_blocks(self.repo, layout.places()))
        self._scopes = Scopes(self.repo.root, originals.listed(self.repo))
        self.restored: list[str] = []
        self.tokens = 0
        self._texts = {path: text or "" for path, text in self.cleaned.items()}
        self._records = {scope: records.read(self.repo, scope) for scope in ("project", "personal")}
        returned = self._restore_all({one.path: one for one in usable})
        self.memories += [one for one in usable if one.scope == "personal" and one.path in returned]

        before = dict(self._texts)
        rest = [one for one in self.memories if one.path not in returned and not self._is_in_its_file(one)]
        places = homes.Homes(self.repo, hosts, self._texts, layout.base)
        for one in filter(self._has_conditions, rest):
            places.append(following.origin(one), homes.bullet(one) + "\n")
        places.add([one for one in rest if not self._has_conditions(one)])
        self.written = [path for path, text in self._texts.items() if before.get(path) != text]
        self.tokens += places.tokens
        self._require_committed()

    def apply(self) -> None:
        """Write the planned files, then remove the memories and the records of their moves."""
        for path, text in self._texts.items():
            was_all_ours = path in self.cleaned and self.cleaned[path] is None
            if text or not was_all_ours:
                files.write_atomic(self.repo.root / path, text)
            else:
                files.remove(self.repo.root / path, up_to=self.repo.root)
        for one in self.memories:
            store.remove(self.repo, one.path)
        records.write(self.repo, "project", {})
        records.write(self.repo, "personal", self._records["personal"])
        rest = list((self.repo.root / MEMORIES).glob("*"))
        if self.memories and {file.name for file in rest} <= {".gitignore", formatters.SETTINGS_FILE}:
            for file in rest:
                files.remove(file, up_to=self.repo.root)

    def remains(self, purged: bool) -> list[Remnant]:
        """Return what is left for the user to keep or delete."""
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

    def _restore_all(self, memories: dict[str, Memory]) -> set[str]:
        """Plan each of this repository's files with its passages back. Returns the paths of their memories."""
        returned = set()
        for scope, moved in self._records.items():
            own = {path: one for path, one in memories.items() if one.scope == scope}
            for path in [path for path in moved if self._is_instruction_file(path)]:
                moves = moved.pop(path)
                self._restore(path, moves, own)
                returned |= {name for move in moves for name in move.parts}
        return returned

    def _is_instruction_file(self, path: str) -> bool:
        """Return whether a path that a record or a header gives is of a text file in the working tree."""
        is_named_so = path.lower().endswith(following.ENDINGS) and ".git" not in path.lower().split("/")
        return is_named_so and bool(following.source_text(self.repo.root, path, is_personal=False))

    def _restore(self, path: str, moves: list[Move], memories: dict[str, Memory]) -> None:
        text = before = self._texts.get(path) or files.read_text(self.repo.root / path)
        for move in reversed(moves):
            parts = {name: self._body(memories[name]) for name in move.parts if name in memories}
            # The passages are there already after an interrupted run, or a revert of the file alone.
            if neighbours.points_to_memories(text) or not all(following.holds(text, part) for part in parts.values()):
                text = restoring.restore(move, {restoring.FILE: text} | parts)
        self._texts[path] = text
        self.restored.append(path)
        if not self._scopes.of(path, text).globs:
            self.tokens += tokens(text) - tokens(before)

    def _body(self, memory: Memory) -> str:
        """Return a memory's text as its file has it. The catalog's has secrets masked."""
        return frontmatter.parse(files.read_text(self.repo.root / memory.path)).body.strip()

    def _is_in_its_file(self, memory: Memory) -> bool:
        return bool(memory.follows or upgrading.still_in_file(self.repo, memory))

    def _has_conditions(self, memory: Memory) -> bool:
        """Return whether a memory's file loads only on request or for some agents, so that it must go back there."""
        path = following.origin(memory)
        if not self._is_instruction_file(path):
            return False
        return bool(self._scopes.of(path, files.read_text(self.repo.root / path)).fixed)

    def _require_committed(self) -> None:
        """Raise if the team's memories would turn into files that git ignores."""
        targets = [files.resolve(self.repo.root, path).as_posix() for path in self.written]
        for path, rule in git.ignoring(self.repo.root, targets).items():
            raise BasecoatError(f"git would ignore {path}, so the team would lose its rules; narrow the rule {rule}")


def purge(repo: Repo, dry_run: bool) -> list[str]:
    """Remove the clone's private state, and each worktree's index."""
    git_dirs = (repo.common_dir, *repo.common_dir.glob("worktrees/*"))
    folders = [folder for folder in map(state.in_git_dir, git_dirs) if folder.is_dir()]
    if not dry_run:
        for folder in folders:
            shutil.rmtree(folder)
    return [str(folder) for folder in folders]


def _unusable(catalog: Catalog) -> dict[str, str]:
    """Return the project's memories that must not become rules, each with why."""
    errors = ((path, why) for path, level, why in catalog.problems() if level == "error")
    found = {path: f"a memory that {why}" for path, why in errors if path.startswith(f"{MEMORIES}/")}
    checker, hidden = citations.Checker(catalog.repo), catalog.hidden()
    for one in catalog.memories(scope="project"):
        states = {"disputed": one.disputed, "superseded": one.id in hidden, "stale": checker.stale(one)}
        faults = [name for name, holds in states.items() if holds]
        if faults and not one.follows:
            found[one.path] = f"a {faults[0]} memory, which was not made a rule"
    return found


def _without_blocks(repo: Repo, paths: list[str]) -> Iterator[tuple[str, str | None]]:
    """Return each file that has generated text, as it is without that, or None if nothing else is in it."""
    for path in paths:
        file = files.inside(repo.root, path)
        if file.is_file() and b"basecoat:" in file.read_bytes():
            with files.naming(path):
                parts = blocks.take_apart(files.read_text(file))
            if parts.foreign:
                yield path, "\n".join([parts.written or "", *parts.foreign, ""])
            elif parts.generated:
                yield path, parts.written
