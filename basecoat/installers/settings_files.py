"""Hosts' settings files, edited in memory: finding, adding and removing our entries, and saving the result."""

import copy
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from basecoat import files, hosts, jsonc, state, templating
from basecoat.errors import BasecoatError, FormatError, UnsafeError
from basecoat.hosts import NAMES
from basecoat.hosts.entries import FIND_PROGRAM, PLUGIN_MARK, PRE_TOOL_SECONDS, SECONDS, Entry, in_any_shell, stand_in
from basecoat.installers import toml_edit
from basecoat.installers.sites import ROOT, Site
from basecoat.jsonc import Keys
from basecoat.repo import Repo

MAX_BYTES = 1_000_000
OLD_SCRIPT = ".basecoat/mcp-stand-in.sh"
"""What the server entry of 0.1.0 ran on a machine without basecoat."""
_RUNS_OUR_HOOK = re.compile(r"basecoat(\.exe)?\W+(args\W+)?hook\b")


@cache
def entries_of(host: str) -> list[Entry]:
    return hosts.get(host).entries()


def entries_of_all(names: Iterable[str]) -> list[Entry]:
    """Return the entries of these hosts, in a fixed order, so that a linked file is always edited under one name."""
    wanted = set(names)
    return [entry for host in NAMES if host in wanted for entry in entries_of(host)]


class SettingsFile:
    """A settings file and the edits to it so far. None is the text of a file that does not exist."""

    def __init__(self, repo: Repo, name: str, entry_file: str) -> None:
        self.repo = repo
        self.name = name
        self.path = files.inside(repo.root, name)
        self.entry_file = entry_file
        """The `Entry.file` that this stands for. It differs from `name` in a subfolder and in a local install."""
        self._format = toml_edit if name.endswith(".toml") else jsonc
        with files.naming(name):
            self.before = files.read_text(self.path, MAX_BYTES) if self.path.exists() else None
        self.text = self.before

    def load(self) -> Any:
        return self._format.load(self.text or "")

    def find(self, entry: Entry) -> list[tuple[Keys, Any]]:
        """Return the keys and value of each thing in this file that does the entry's job, whoever wrote it."""
        with files.naming(self.name):
            outer, name = entry.keys
            settings = _expect(self.load(), dict, "the top level")
            section = _expect(settings.get(outer, {}), dict, f"`{outer}`")
            if not entry.is_hook:
                return [(entry.keys, section[name])] if name in section else []
            handlers: list[tuple[Keys, Any]] = []
            for i, hook in enumerate(_expect(section.get(name, []), list, f"`{outer}.{name}`")):
                if isinstance(hook, dict) and isinstance(hook.get("hooks"), list):
                    handlers += [((outer, name, i, "hooks", j), inner) for j, inner in enumerate(hook["hooks"])]
                else:
                    handlers.append(((outer, name, i), hook))
            return [(keys, handler) for keys, handler in handlers if _RUNS_OUR_HOOK.search(str(handler))]

    def ours(self, entry: Entry) -> list[Keys]:
        """Return the keys of what `install` wrote for the entry."""
        return [keys for keys, value in self.find(entry) if FIND_PROGRAM in str(value) or value == entry.value]

    def add(self, entry: Entry) -> None:
        if self.find(entry):
            self.renew(entry)
            return
        with files.naming(self.name):
            for key, value in entry.skeleton.items():
                if key not in self.load():
                    self.text = jsonc.add(self.text or "", [key], value)
            self.text = self._format.add(self.text or "", entry.keys, entry.value)

    def renew(self, entry: Entry) -> None:
        """Make the hook lines of 0.1.0 ones that PowerShell can run. A line that a person has edited stays."""
        if not entry.is_hook:
            return
        (wanted,) = entry.value[0].get("hooks", entry.value)
        for keys, handler in self.find(entry):
            if not isinstance(handler, dict):
                continue
            portable = in_any_shell(str(handler.get("command")))
            if portable == wanted.get("command"):
                self.text = jsonc.replace(self.text or "", (*keys, "command"), portable)
            elif portable == wanted.get("powershell") and "powershell" not in handler:
                self.text = jsonc.add(self.text or "", (*keys, "powershell"), portable)

    def remove(self, entry: Entry) -> None:
        while self.text and (found := self.ours(entry)):
            if self._format is toml_edit:
                with files.naming(self.name):
                    self.text = toml_edit.remove(self.text, entry.keys) or None
                continue
            self.text = jsonc.remove(self.text, found[-1], _is_spare)
            if self.load() in ({}, entry.skeleton) and not jsonc.has_comment(self.text):
                self.text = None

    def inline_stand_in(self) -> None:
        """Replace 0.1.0's call of a script by the stand-in itself. Whatever a person added to the entry stays."""
        if self.text:
            self.text = self.text.replace(f'exec sh {OLD_SCRIPT}"', json.dumps(stand_in())[1:])

    def without_ours(self, text: str | None) -> str | None:
        """Return what would be left of this file, with this text, after uninstalling every host."""
        scratch = copy.copy(self)
        scratch.text = text
        for entry in entries_of_all(NAMES):
            if entry.file == self.entry_file:
                scratch.remove(entry)
        return scratch.text

    def original(self, stripped: str | None) -> Path:
        """Return the path of the private copy that replaces the file when uninstalling leaves the text `stripped`."""
        key = json.dumps([os.path.relpath(self.repo.git_dir, self.repo.common_dir), self.name, stripped])
        return state.ORIGINALS.path(self.repo, hashlib.sha256(key.encode()).hexdigest()[:24])

    def keep_original(self) -> None:
        """Keep a copy of the file as it was, if removing our entries would not restore it, as with `"hooks": {}`."""
        if self.without_ours(self.before) != self.before:
            return
        stripped = self.without_ours(self.text)
        original = self.original(stripped)
        original.unlink(missing_ok=True)
        if self.before is not None and stripped != self.before:
            state.ORIGINALS.prepare(self.repo, original.name)
            files.write_atomic(original, self.before, mode=0o600)

    def restore_original(self) -> None:
        with suppress(FileNotFoundError):
            self.text = files.read_text(self.original(self.text))

    def save(self) -> None:
        if self.text is None:
            files.remove(self.path, up_to=self.repo.root)
        else:
            files.write_atomic(self.path, self.text)


class _Plugin(SettingsFile):
    """A file that is wholly ours, for as long as it has our mark."""

    def find(self, entry: Entry) -> list[tuple[Keys, Any]]:
        return [] if self.text is None else [(entry.keys, self.text)]

    def ours(self, entry: Entry) -> list[Keys]:
        return [entry.keys] if PLUGIN_MARK in (self.text or "") else []

    def add(self, entry: Entry) -> None:
        if self.text is None:
            self.text = _plugin_text(entry)
        self.renew(entry)

    def renew(self, entry: Entry) -> None:
        text = _plugin_text(entry)
        if self.ours(entry) and (self.text or "").splitlines() != text.splitlines():
            self.text = text

    def remove(self, entry: Entry) -> None:
        if self.ours(entry):
            self.text = None


class SettingsFiles:
    """The settings files, each opened once, also when one host's is a link to another's."""

    def __init__(self, repo: Repo, site: Site = ROOT) -> None:
        self.repo, self.site = repo, site
        self.known: dict[str, SettingsFile] = {}
        self._real_path = cache(lambda name: os.path.realpath(repo.root / name))

    def __getitem__(self, entry_file: str) -> SettingsFile:
        name = self.site.path(entry_file)
        real = self._real_path(name)
        if real not in self.known:
            kind = _Plugin if entry_file.endswith(".js") else SettingsFile
            self.known[real] = kind(self.repo, name, entry_file)
        return self.known[real]

    def here(self, entries: Iterable[Entry]) -> list[Entry]:
        """Return those of the entries that belong at this site."""
        return [entry for entry in entries if self.site.takes(entry.file)]

    def changed(self) -> list[SettingsFile]:
        return [file for file in self.known.values() if file.text != file.before]

    def hold_ours(self, entries: Iterable[Entry]) -> bool:
        """Return whether `install` has written any of these entries. A file that cannot be read holds none."""
        for entry in self.here(entries):
            with suppress(BasecoatError, OSError):
                if self[entry.file].ours(entry):
                    return True
        return False

    def retire(self, names: Sequence[str]) -> None:
        """Take out what only earlier releases wrote for these hosts."""
        for entry in (entry for host in names for entry in hosts.get(host).retired()):
            if self.hold_ours([entry]):
                self[entry.file].remove(entry)
                self[entry.file].restore_original()

    def servers(self) -> Iterator[SettingsFile]:
        """Yield the readable files that may hold a server entry."""
        for entry in self.here(entries_of_all(NAMES)):
            with suppress(BasecoatError, OSError):
                if not entry.is_hook:
                    yield self[entry.file]

    def save(self) -> None:
        """Write what has changed, and delete 0.1.0's script once no entry runs it."""
        for file in self.changed():
            file.save()
        if self.site == ROOT and not any(OLD_SCRIPT in (file.text or "") for file in self.servers()):
            with suppress(UnsafeError):
                script = files.inside(self.repo.root, OLD_SCRIPT)
                if script.is_file():
                    files.remove(script, up_to=self.repo.root)


def _plugin_text(entry: Entry) -> str:
    timeouts = {"seconds": SECONDS, "pre_tool_seconds": PRE_TOOL_SECONDS}
    return templating.render("plugins/hook.js.j2", host=entry.keys[1], mark=PLUGIN_MARK, **timeouts)


def _is_spare(value: Any) -> bool:
    """Return whether a value is an empty container, or a matcher's group with no hook left."""
    return not value or (isinstance(value, dict) and set(value) == {"matcher"})


def _expect(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise FormatError(f"{name} must be {'a list' if kind is list else 'an object'}; correct it and try again")
    return value
