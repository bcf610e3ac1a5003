"""What a host loads by itself and need not be sent, and what its user has switched off."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from basecoat import hosts
from basecoat.delivery import copies, wording
from basecoat.errors import FormatError
from basecoat.hosts import Host
from basecoat.hosts.instructions import Tree
from basecoat.library import globs, lines, sources
from basecoat.model import LOADED, Item
from basecoat.repo import Repo
from basecoat.search import tags
from basecoat.shell import parse, purposes

_BEGIN, _END = "<!-- basecoat:begin", "<!-- basecoat:end"
_HEADER_BYTES = 8192


class ToolUse(NamedTuple):
    """What the agent has just done with the files in play. A prompt that only names them has no `tool`."""

    tool: str = ""
    command: str = ""
    edits: bool = False


class Native:
    """What one host has loaded by itself. With no host, that is nothing.

    `agent` is the running agent's file, and `read` are the files in play. Without an `action`, those are taken to
    have been opened with the host's own tool for reading.
    """

    def __init__(
        self, repo: Repo, host: Host | None, agent: str = "", read: Iterable[str] = (), action: ToolUse | None = None
    ) -> None:
        self.repo, self.host, self.agent, self.read, self.action = repo, host, agent, tuple(read), action
        self.tree = Tree(repo.root)
        self._texts: dict[str, str] = {}

    def wants(self, item: Item) -> bool:
        """Whether an item may be sent: no setting, header or overriding file switches it off for this host."""
        if tags.REVIEW_ONLY in item.tags or globs.match(self.repo.settings["exclude"], item.path):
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
        if self._is_loading and item.id in self._scoped:
            return True
        if self._is_listed(item):
            is_brief = lines.is_for_every_request(item.memory)
            return not (is_brief and wording.is_cut(item, wording.brief(item, item.tier)))
        return copies.holds(self.hand_written, item.text)

    def lists(self, item: Item) -> bool:
        """Whether the host has loaded a memory, or at least the line that points to it."""
        return self._is_listed(item) or self.has(item)

    def will_load(self, item: Item) -> bool:
        """Whether the host can still load an item by itself before a file in play is edited."""
        if self.host is None or self.action is None or self.action.edits or not self.host.loading_tools:
            return False
        if self.action.tool and not _runs_a_check(self.action.command):
            return False  # The agent has seen the file, and may edit it without opening it.
        if item.memory:
            scope = self._scoped.get(item.id, ())
        else:
            scope = item.globs if self.loads(item.path) and self._waits_for_a_file(item) else ()
        named = [path for path in self.read if _matches(scope, path)]
        return bool(named) and all(map(self.tree.has, named))

    def loads(self, path: str) -> bool:
        """Whether a file is among those that the host looks at."""
        is_there = path in self._files or path.startswith(self._folders)
        return is_there and not self._is_excluded(path)

    def compiled_ids(self) -> set[str]:
        """Return the memories that are in the host's own rule files for the files in play."""
        return set(self._scoped)

    def knows_agent(self, path: str) -> bool:
        return self.host is not None and path.startswith(self.host.agents)

    def has_invariants(self) -> bool:
        """Whether the running agent's invariants are compiled into its body. Hosts do not send its header."""
        return self.knows_agent(self.agent) and bool(self._generated(self.agent))

    def loaded_files(self) -> dict[str, str]:
        """Return what the host takes of each instruction file and import, by path, without its folders of rules."""
        return self._files

    def is_cut(self, path: str) -> bool:
        """Whether the host takes only the start of a file."""
        return path in self._files and self._files[path] != self._text(path)

    def _is_listed(self, item: Item) -> bool:
        return item.tier in LOADED and item.id in self._listed

    def _waits_for_a_file(self, item: Item) -> bool:
        """Whether an item is a scoped rule, which the host loads only with a matching file."""
        return bool(item.globs) and not globs.is_always(item.globs) and item.path.startswith(self._folders)

    def _covers(self, scope: Sequence[str]) -> bool:
        return any(_matches(scope, path) for path in self.read)

    def _rule_file(self, folder: str, name: str) -> str:
        """Return the path of a generated file in a folder of rules, which may be another host's."""
        if self.host and folder == self.host.rules:
            return lines.rule_file(folder, name, self.host.rule_suffix)
        return lines.rule_file(folder, name, hosts.owner_of(folder).rule_suffix)

    def _is_excluded(self, path: str) -> bool:
        return bool(self._excludes and globs.match(self._excludes, (self.repo.root / path).as_posix().lstrip("/")))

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
        return self.host.loads_with(command)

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
    def hand_written(self) -> str:
        """What people wrote in the files that are loaded."""
        texts = dict.fromkeys(self._files.values())
        return "\n".join(text.partition(_BEGIN)[0] + "\n" + text.partition(_END)[2] for text in texts)

    @cached_property
    def _scoped(self) -> dict[str, Sequence[str]]:
        """For each memory in a generated rule file that the host has for a file in play, that file's globs."""
        if self.host is None or not self.read or not self.host.loading_tools:
            return {}
        found: dict[str, Sequence[str]] = {}
        for folder in self._own_folders:
            for name, scope in _scopes_in(self.repo.root / folder):
                if self._covers(scope):
                    found |= dict.fromkeys(_ids(self._generated(folder + name)), scope)
        return found

    @cached_property
    def _listed(self) -> set[str]:
        """The ids in the generated text that every request has."""
        blocks = [_block(text) for text in self._files.values()]
        for folder in self._own_folders:
            blocks += [self._generated(self._rule_file(folder, name)) for name in ("index", "everywhere")]
        if self.knows_agent(self.agent):
            blocks.append(self._generated(self.agent))
        return _ids("\n".join(blocks))


def _runs_a_check(line: str) -> bool:
    """Whether a line of shell runs tests, a linter or a build, which name files without showing them."""
    return bool(line) and any(purposes.kinds_of(command) & purposes.CHECKS for command in parse.commands(line))


def _matches(scope: Sequence[str], path: str) -> bool:
    """Whether every host would match a path to these globs. Some tell upper case from lower."""
    in_its_case = [glob for glob in scope if glob.startswith("!") or _has_literals(glob, path)]
    return any(not glob.startswith("!") for glob in in_its_case) and bool(globs.match(in_its_case, path))


def _has_literals(glob: str, path: str) -> bool:
    literals = re.split(r"[*?/]|\[.*?\]|\{.*\}", glob.removeprefix("./"))
    return all(literal in path for literal in literals)


def _scopes_in(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the name and globs of each generated rule file in a folder. In its header, a glob begins with `**/`."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.name.startswith(lines.RULE_FILE_PREFIX) and entry.is_file(follow_symlinks=False):
                with open(entry, "rb", buffering=0) as file:
                    header = file.read(_HEADER_BYTES).partition(b"\n---")[0].decode(errors="replace")
                yield entry.name, re.findall(r"\*\*/[^,\"'\r\n]+", header)


def _block(text: str) -> str:
    return text.partition(_BEGIN)[2].partition(_END)[0]


def _ids(block: str) -> set[str]:
    """Return the ids that end the lines of a generated block."""
    return set(re.findall(r"(?m)([^\s(|]+)(?:\)| *\|)\s*$", block)) if block.strip() else set()
