"""Keeping git's ignore rules from hiding the team's memories."""

import os
import posixpath
from collections.abc import Iterable
from functools import cache

from basecoat import files, git
from basecoat.errors import BasecoatError
from basecoat.library.sweep import Sweep
from basecoat.model import Memory, Problem
from basecoat.repo import Repo


def admit_domain(repo: Repo, path: str) -> None:
    """Exempt the new folder of a memory's path from a rule that only happens to match its name, as `build/` does.

    A folder that already exists is left alone, and so is a rule that is about memories: somebody may rely on those.
    """
    folder = (repo.root / path).parent
    if os.path.lexists(folder):
        return
    memories = files.resolve(repo.root, files.inside(repo.root, folder).parent)
    domain = f"{(memories / folder.name).as_posix()}/"
    above = memories.as_posix()
    rules = git.ignoring(repo.root, [domain, f"{above}/"])
    if domain not in rules or f"{above}/" in rules or "memories/" in rules[domain] or ".basecoat/" in rules[domain]:
        return
    file = memories / ".gitignore"
    if not file.is_symlink():
        before = files.read_text(file).removesuffix("\n") if file.exists() else "# Domains that git must not ignore."
        files.write_atomic(file, f"{before}\n!/{folder.name}/\n")


def require_committed(repo: Repo, memories: Iterable[Memory]) -> None:
    """Raise if git ignores any of these memories, which are already stored."""
    if found := problems(repo, memories):
        path, _, message = found[0]
        raise BasecoatError(f"{path} is saved, but {message}")


def problems(repo: Repo, memories: Iterable[Memory]) -> list[Problem]:
    """Return an error for each ignore rule that keeps any of these memories from the team."""
    paths = sorted({memory.path for memory in memories if memory.scope == repo.shared_scope})
    if not paths:
        return []
    # Git takes no path that leads through a link.
    resolve, real = cache(Sweep(repo).resolve), {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        real[f"{resolve(folder) or folder}/{name}"] = path
    hidden: dict[str, list[str]] = {}
    for target, rule in git.ignoring(repo.root, real).items():
        hidden.setdefault(rule, []).append(real[target])
    return [(kept[0], "error", _message(rule, kept)) for rule, kept in hidden.items()]


def _message(rule: str, paths: list[str]) -> str:
    others = f", like {len(paths) - 1:,} more memories" if paths[1:] else ""
    where = posixpath.commonpath(paths)
    return (
        f"is ignored by git{others}, so it never reaches the team; "
        f"narrow the rule {rule}, or run `git add --force {where}`. "
        "For notes of your own, use `--scope personal`"
    )
