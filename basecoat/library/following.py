"""Adopted memories and their files. One that follows a file is a copy of passages which are still in it."""

import os
from collections.abc import Iterable
from pathlib import Path

from basecoat import files
from basecoat.errors import BasecoatError
from basecoat.library import sources
from basecoat.model import Memory

ENDINGS = (".md", ".mdc", ".markdown", ".txt", "rules")
"""The endings of the files that can be adopted."""

_HOSTS_OWN = (sources.OVERRIDE, "claude.local.md", ".cursorrules")
_HOSTS_FOLDERS = ("/.claude/", "/.codex/", "/.copilot/", "/.cursor/", "/.gemini/")


def is_given_by_host(follows: str) -> bool:
    """Return whether agents get the file itself, so that a copy would reach them twice."""
    path = follows.lower()
    is_own = path.rpartition("/")[2] in _HOSTS_OWN or any(folder in f"/{path}" for folder in _HOSTS_FOLDERS)
    return is_own or sources.form(follows) in sources.RULE_FORMS


def source_text(root: Path, follows: str, *, is_personal: bool) -> str:
    """Return the text of a followed file, or nothing if it has gone.

    Only a personal memory may follow a file outside the repository.
    """
    try:
        is_outside = is_personal and follows.startswith(("~/", "/"))
        file = Path(os.path.expanduser(follows)) if is_outside else files.inside(root, follows)
        return files.read_text(file) if file.is_file() else ""
    except (OSError, BasecoatError):
        return ""


def behind(root: Path, followers: Iterable[Memory]) -> list[Memory]:
    """Return the followers whose files no longer have all their text."""
    lines: dict[tuple[str, str], set[str]] = {}
    found = []
    for memory in followers:
        key = memory.follows, memory.scope
        if key not in lines:
            lines[key] = _lines(source_text(root, memory.follows, is_personal=memory.scope == "personal"))
        if not _lines(memory.text) <= lines[key]:
            found.append(memory)
    return found


def origin(memory: Memory) -> str:
    """Return the instruction file that a memory was adopted from, if it was."""
    path, _, line = memory.source.rpartition(":")
    is_adopted = line.isdigit() and path.lower().endswith(ENDINGS) and path.lower() != "memory.md"
    return path if is_adopted else ""


def without_cues(memories: Iterable[Memory]) -> list[Memory]:
    """Return the adopted memories that nothing but their words would bring, as 0.1.0 made them."""
    own = (one for one in memories if one.scope != "org" and not one.follows and origin(one))
    return [one for one in own if not (one.apply_to or one.triggers or one.commands or one.when)]


def holds(source: str, text: str) -> bool:
    """Return whether a file still has every line of a memory."""
    return _lines(text) <= _lines(source)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.removeprefix("\ufeff").split("\n")} - {""}
