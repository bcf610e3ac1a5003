"""What a host loads by itself and need not be sent, and what its user has switched off."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from basecoat import hosts
from basecoat.delivery import copies
from basecoat.errors import FormatError
from basecoat.hosts import Host
from basecoat.hosts.instructions import Tree
from basecoat.library import globs, lines, pages, sources
from basecoat.model import LOADED, Item
from basecoat.repo import Repo

_BEGIN, _END = "<!-- basecoat:begin", "<!-- basecoat:end"


class Action(NamedTuple):
    """What the agent has just done with the files in play. A prompt that only names them has no `tool`."""

    tool: str = ""
    command: str = ""
    edits: bool = False


class Native:
    """With no host, nothing is loaded. `agent` is the running agent's file, and `read` the files in play.

    Without an `action`, those files are taken to have been opened with the host's own tool for reading.
    """

    def __init__(
        self, repo: Repo, host: Host | None, agent: str = "", read: Iterable[str] = (), action: Action | None = None
    ) -> None:
        self.repo, self.host, self.agent, self.read, self.action = repo, host, agent, tuple(read), action
        self.tree = Tree(repo.root)
        self._texts: dict[str, str] = {}

    def wants(self, item: Item) -> bool:
        """Whether an item may be sent: no setting, header or overriding file switches it off for this host."""
        if pages.REVIEW_ONLY in item.tags or globs.match(self.repo.settings["exclude"], item.path):
            return False
        if self.host is None or item.memory:
            return True
        folder, slash, name = item.path.rpartition("/")
        if name.lower() == sources.OVERRIDE:
            return name in self.host.overrides.values()
        if name in self.host.overrides and self.tree.has(folder + slash + self.host.overrides[name]):
            return False
        return not self._is_excluded(item.path)

    def has(self, item: Item) -> bool:
        """Whether the host has loaded a memory or a file by itself, or does so with this action."""
        if not item.memory:
            if self._waits_for_a_file(item) and not (self._is_loading and self._covers(item.globs)):
                return False
            return self.loads(item.path)
        if self._is_loading and self._covers(self._compiled_scope(item)):
            return True
        return self._is_in_instructions(item) or (self._is_listed(item) and not lines.has_code(item.memory))

    def lists(self, item: Item) -> bool:
        """Whether the host has loaded a memory, or at least the line that points to it."""
        return self._is_listed(item) or self.has(item)

    def will_load(self, item: Item) -> bool:
        """Whether the host can still load an item by itself before a file in play is edited."""
        if self.host is None or self.action is None or self.action.edits or not self.host.loading_tools:
            return False
        if self.action.tool and not self.host.reads_before_editing:
            return False
        if item.memory:
            scope = self._compiled_scope(item)
        else:
            scope = item.globs if self.loads(item.path) and self._waits_for_a_file(item) else ()
        named = [path for path in self.read if _matches(scope, path)]
        return bool(named) and all(map(self.tree.has, named))

    def lacking(
        self, heads: Sequence[Item], body: Callable[[Item], str], given: Collection[str] = ()
    ) -> Iterator[tuple[Item, str]]:
        """Each of these instruction files that the host lacks, with the part of its text that is new to the host."""
        wanted = [head for head in heads if self.wants(head)]
        unsent = [head for head in wanted if head.path not in given and not self.will_load(head)]
        new = [head for head in unsent if not self.has(head) or self._is_cut(head.path)]
        if not new:
            return
        held = copies.Held(self._hand_written)
        for head in wanted:
            if head not in new and head.path not in self._files:
                held.add(body(head))
        for head in new:
            text = held.unseen(body(head), is_copy=self._is_cut(head.path))
            if text:
                held.add(text)
                yield head, text

    def loads(self, path: str) -> bool:
        """Whether a file is among those that the host looks at."""
        is_there = path in self._files or path.startswith(self._folders)
        return is_there and not self._is_excluded(path)

    def has_memory(self, id: str) -> bool:
        """Whether a rule file for the files in play, or the text that every request has, names a memory."""
        root = self.repo.root
        paths = [file for folder in self._own_folders if self._is_loading for file in root.glob(f"{folder}memory-*")]
        return id in self._listed or any(id in _ids(self._generated(str(path))) for path in paths)

    def knows_agent(self, path: str) -> bool:
        return self.host is not None and path.startswith(self.host.agents)

    def has_invariants(self) -> bool:
        """Hosts send an agent's body but not its header, so its invariants arrive only once they are compiled."""
        return self.knows_agent(self.agent) and bool(self._generated(self.agent))

    def loaded_files(self) -> list[str]:
        """The instruction files that the host loads, with those that they import, but not its folders of rules."""
        return list(self._files)

    def _is_listed(self, item: Item) -> bool:
        return item.tier in LOADED and item.id in self._listed

    def _is_in_instructions(self, item: Item) -> bool:
        return copies.holds(self._hand_written, item.text)

    def _waits_for_a_file(self, item: Item) -> bool:
        """Whether an item is a scoped rule, which the host loads only with a matching file."""
        return bool(item.globs) and not globs.is_always(item.globs) and item.path.startswith(self._folders)

    def _covers(self, scope: Sequence[str]) -> bool:
        return any(_matches(scope, path) for path in self.read)

    def _compiled_scope(self, item: Item) -> Sequence[str]:
        """The globs of the rule file in which this host finds a memory. Empty if there is none."""
        if not self._folders or not item.memory or item.scope != "project":
            return ()
        scope = lines.scope(item.memory)
        for folder in self._own_folders:
            if item.id in _ids(self._generated(self._rule_file(folder, lines.scope_name(scope)))):
                return scope.split(",")
        return ()

    def _rule_file(self, folder: str, name: str) -> str:
        """The path of a generated file in a folder of rules, which may be another host's."""
        if self.host and folder == self.host.rules:
            return lines.rule_file(folder, name, self.host.rule_suffix)
        return lines.rule_file(folder, name, hosts.owner_of(folder).rule_suffix)

    def _is_excluded(self, path: str) -> bool:
        return bool(self._excludes and globs.match(self._excludes, (self.repo.root / path).as_posix().lstrip("/")))

    def _is_cut(self, path: str) -> bool:
        return path in self._files and self._files[path] != self._text(path)

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self.tree.text(path)
        return self._texts[path]

    def _generated(self, path: str) -> str:
        return "" if self._is_excluded(path) else _block(self._text(path))

    @cached_property
    def _is_loading(self) -> bool:
        """Whether this action makes the host load the scoped rules for the files in play."""
        if self.host is None or not self.read or not self.host.loading_tools:
            return False
        if self.action is None:
            return True
        tool, command, _ = self.action
        if not command:
            return tool in self.host.loading_tools
        is_plain = not any(mark in command for mark in "|;&<>$`\n")
        return is_plain and command.partition(" ")[0] in self.host.loading_commands

    @cached_property
    def _excludes(self) -> tuple[str, ...]:
        with suppress(FormatError):
            return globs.split(self.host.excludes(self.tree)) if self.host else ()
        return ()

    @cached_property
    def _places(self) -> list[str]:
        """The files and `folders/` that the host looks at, in its order."""
        if self.host is None:
            return []
        folders = ["/".join(self.repo.cwd.relative_to(self.repo.root).parts)]
        if self.host.descends:
            folders += map(os.path.dirname, self.read)
        found = [place for folder in dict.fromkeys(folders) for place in self.host.loads(self.tree, folder)]
        return list(dict.fromkeys(found))

    @cached_property
    def _own_folders(self) -> list[str]:
        return [place for place in self._places if place.endswith("/")]

    @cached_property
    def _folders(self) -> tuple[str, ...]:
        """The folders of rules, and those that they link to."""
        linked = [self.tree.real(place) for place in self._own_folders if os.path.islink(self.repo.root / place)]
        return (*self._own_folders, *linked)

    @cached_property
    def _files(self) -> dict[str, str]:
        """For each instruction file that is loaded, as much of its text as the host takes."""
        loaded = {}
        room = self.host.instruction_bytes if self.host else None
        for path in self._places:
            if path.endswith("/") or not self.tree.has(path) or self._is_excluded(path):
                continue
            text = self._text(path)
            if room is not None:
                data = text.encode()
                if len(data) > room:
                    text = data[: data.rfind(b"\n", 0, room) + 1].decode()
                room = max(0, room - len(data))
            loaded[path] = text
            if os.path.islink(self.repo.root / path):
                loaded[self.tree.real(path)] = text
        return loaded

    @cached_property
    def _hand_written(self) -> str:
        """What people wrote in the files that are loaded."""
        texts = dict.fromkeys(self._files.values())
        return "\n".join(text.partition(_BEGIN)[0] + "\n" + text.partition(_END)[2] for text in texts)

    @cached_property
    def _listed(self) -> set[str]:
        """The ids in the generated text that every request has."""
        blocks = [_block(text) for text in self._files.values()]
        for folder in self._own_folders:
            blocks += [self._generated(self._rule_file(folder, name)) for name in ("index", "everywhere")]
        if self.knows_agent(self.agent):
            blocks.append(self._generated(self.agent))
        return _ids("\n".join(blocks))


def _matches(scope: Sequence[str], path: str) -> bool:
    """Whether every host would match a path to these globs: some tell upper case from lower."""
    glob = globs.match(scope, path) if scope else None
    if glob is None:
        return False
    literals = re.split(r"[*?/]|\[.*?\]|\{.*\}", glob.removeprefix("./"))
    return all(literal in path for literal in literals)


def _block(text: str) -> str:
    return text.partition(_BEGIN)[2].partition(_END)[0]


def _ids(block: str) -> set[str]:
    """The ids that end the lines of a generated block."""
    return set(re.findall(r"(?m)([^\s(|]+)(?:\)| *\|)\s*$", block)) if block.strip() else set()
