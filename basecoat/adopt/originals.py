"""Finding and reading the files to adopt, and who their rules are for."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from basecoat import files, git
from basecoat.adopt.scopes import Scope, Scopes
from basecoat.errors import BasecoatError, UsageError
from basecoat.library import blocks, following, local_install, memory, sources
from basecoat.repo import MEMORIES, Repo

_USER_WIDE = (
    ".claude/CLAUDE.md",
    ".claude/rules",
    ".codex/AGENTS.md",
    ".gemini/GEMINI.md",
    ".copilot/copilot-instructions.md",
)


class Original(NamedTuple):
    """A file to adopt. `text` is what its owner wrote: `on_disk` without our generated block.

    `name` counts from the repository's root, or is absolute. `owner` is the scope of its memories, project or personal.
    """

    file: Path
    name: str
    on_disk: str
    text: str
    scope: Scope
    owner: str
    is_for_all_projects: bool
    is_store: bool
    is_private: bool

    @property
    def domain(self) -> str:
        """The folder for its memories: `agents` for AGENTS.md, `web-agents` for web/AGENTS.md."""
        *folders, name = Path(self.name).parts
        stem = name.lstrip(".").partition(".")[0]
        is_nested = stem.isupper() and folders and not os.path.isabs(self.name)
        words = [folders[-1], stem] if is_nested else [stem]
        domain = "-".join(filter(None, dict.fromkeys(map(memory.slug, words))))
        return domain if memory.is_name(domain) else memory.DEFAULT_DOMAIN


def find(repo: Repo, paths: Sequence[str]) -> list[Path]:
    """Return the files that these paths name, each once. A folder stands for the hand-written ones in it."""
    return list(dict.fromkeys(file for given in paths for file in _files(repo, given)))


def read(repo: Repo, file: Path, owner: str | None, *, is_private: bool, scopes: Scopes) -> Original:
    """Read a file to adopt. Its memories get the scope `owner`, or else that of the people who share the file."""
    is_inside = file.is_relative_to(repo.root)
    name = file.relative_to(repo.root).as_posix() if is_inside else file.as_posix()
    if is_inside and sources.form(name) in ("memory", "org-memory", "org-hot-index", "agent", "skill"):
        raise UsageError(f"{name} is a memory, an agent or a skill, not an instruction file; name another file")
    with files.naming(name):
        on_disk = files.read_text(file)
        if memory.has_conflict(on_disk):
            raise BasecoatError(f"{name} has an unresolved merge conflict; resolve it first")
        text = blocks.take_apart(on_disk).written or ""
        is_store = _is_store(file)
        path = name if is_inside else file.name
        scope = Scope() if is_store else scopes.of(path, text)
    owner = owner or ("personal" if is_store or is_private else local_install.scope(repo, "project"))
    is_about_user = is_store and file.name.lower() == "user.md"
    is_user_wide = any(file.is_relative_to((Path.home() / place).resolve()) for place in _USER_WIDE)
    is_for_all_projects = owner == "personal" and (is_about_user or is_user_wide)
    return Original(file, name, on_disk, text, scope, owner, is_for_all_projects, is_store, is_private)


def require_movable(repo: Repo, original: Original) -> None:
    """Raise unless the file's rules would go to memories that reach the same people and projects."""
    name = original.name
    if original.is_store:
        raise UsageError(f"{name} belongs to another tool, so it is never changed; leave out --move")
    if os.path.isabs(name) and not original.is_for_all_projects:
        raise UsageError(f"{name} is outside this repository, so others may need its rules; leave out --move")
    if original.owner == "personal" and not original.is_private:
        raise UsageError(f"moving {name} into personal memories would take it from the team; use --scope project")
    if original.owner == "project" and git.ask(repo.root, "check-ignore", "--", f"{MEMORIES}/any/memory.md"):
        raise BasecoatError(f"git ignores {MEMORIES}/, so nobody would get the rules of {name}; stop ignoring it")


def private(repo: Repo, found: Sequence[Path]) -> set[Path]:
    """Return those of the files that the team does not share."""
    inside = [file for file in found if file.is_relative_to(repo.root) and ".local." not in file.name]
    # Git refuses a whole list for one path in a submodule, so each nested repository has a list of its own.
    lists = defaultdict(list)
    for file in inside:
        lists[next((folder for folder in file.parents if (folder / ".git").exists()), None)].append(file.as_posix())
    ignored = {Path(path) for paths in lists.values() for path in git.ignoring(repo.root, paths)}
    return ignored.union(set(found).difference(inside))


def listed(repo: Repo) -> list[str]:
    """Return the repository's files that git does not ignore, committed or not."""
    return sorted(set(git.unignored_files(repo.root)))


def _is_store(file: Path) -> bool:
    """Return whether a file holds another tool's memory, rather than instructions."""
    is_claudes = file.parent.name == "memory" and (file.parent / "MEMORY.md").is_file()
    return is_claudes or file.name.lower() in ("memory.md", "user.md", "failures.md")


def _files(repo: Repo, given: str) -> Iterator[Path]:
    path = Path(os.path.normpath(repo.cwd / os.path.expanduser(given)))
    found = _in_folder(repo, path) if path.is_dir() else [path]
    if not found or not path.exists():
        raise BasecoatError(f"{given} is not a file, nor a folder with instruction files; check the path")
    for file in found:
        if not file.name.lower().endswith(following.ENDINGS):
            raise UsageError(f"{given} is not Markdown; name an instruction file, such as CLAUDE.md")
        if file.is_relative_to(repo.root):
            files.inside(repo.root, file)  # Raises for a link that leads out.
        yield file.resolve()


def _in_folder(repo: Repo, folder: Path) -> list[Path]:
    own = sorted([*folder.glob("*.md"), *folder.glob("*.mdc")])
    if not folder.is_relative_to(repo.root) or (folder / "MEMORY.md").is_file():
        return own
    paths = {*listed(repo), *(file.relative_to(repo.root).as_posix() for file in own)}
    found = (repo.root / path for path in sorted(paths) if sources.is_instruction_file(path))
    return [file for file in found if file.is_relative_to(folder) and file.is_file() and not _is_generated(file)]


def _is_generated(file: Path) -> bool:
    with suppress(BasecoatError, OSError):  # `read` says why a file cannot be read.
        return blocks.is_all_ours(files.read_text(file))
    return False
