"""Memories that follow a file: copies of passages which are still in it, so that the file stays their source."""

import os
from pathlib import Path

from basecoat import files
from basecoat.errors import BasecoatError
from basecoat.library import sources

_HOSTS_OWN = ("agents.override.md", "claude.local.md", ".cursorrules")
_HOSTS_FOLDERS = ("/.claude/", "/.codex/", "/.copilot/", "/.cursor/", "/.gemini/")


def is_given_by_host(follows: str) -> bool:
    """Whether agents get the file itself, so that a copy would reach them twice."""
    path = follows.lower()
    is_own = path.rpartition("/")[2] in _HOSTS_OWN or any(folder in f"/{path}" for folder in _HOSTS_FOLDERS)
    return is_own or sources.form(follows) in sources.RULE_FORMS


def source_text(root: Path, follows: str, *, is_personal: bool) -> str:
    """The text of a followed file, which is empty if it has gone. Only a personal memory may follow one outside."""
    try:
        is_outside = is_personal and follows.startswith(("~/", "/"))
        file = Path(os.path.expanduser(follows)) if is_outside else files.inside(root, follows)
        return files.read_text(file) if file.is_file() else ""
    except (OSError, BasecoatError):
        return ""


def holds(source: str, text: str) -> bool:
    """Whether a file still has every line of a memory."""
    return _lines(text) <= _lines(source)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.removeprefix("\ufeff").split("\n")} - {""}
