"""Where a host's entries go: at the root or in a subfolder, and for the team or for one person."""

import posixpath
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

from basecoat import files, git, hosts
from basecoat.library import local_install
from basecoat.repo import Repo

_PERSONAL = {".claude/settings.json": ".claude/settings.local.json"}
"""For a settings file, the one that its host reads too and that is not meant for git."""
_NOT_INHERITED = [host.entries()[0].file for host in hosts.every() if not host.inherits]
"""The settings files that a host reads only in the folder where it starts."""


class Site(NamedTuple):
    """A folder ("" for the root) to install in, for the team or locally.

    `hidden` are the files that `install --local` keeps from git. A local site takes only those, a shared one the rest.
    """

    folder: str = ""
    is_local: bool = False
    hidden: Collection[str] = ()

    def path(self, file: str) -> str:
        """Return the path here of an entry's file, or "" if the root's serves this folder too."""
        if self.is_local and file in _PERSONAL:
            return "" if self.folder else _PERSONAL[file]
        if self.folder and file not in _NOT_INHERITED:
            return ""
        return posixpath.join(self.folder, file)

    def takes(self, file: str) -> bool:
        """Return whether the entries of this file belong at this site."""
        path = self.path(file)
        return bool(path) and (path in self.hidden) == self.is_local


ROOT = Site()


def wanted(repo: Repo, *, is_local: bool) -> list[Site]:
    """Return the sites of an install: the root, and the folder that the command was run in."""
    folder = repo.relative(".")
    folders = [""] if folder == "." else ["", folder]
    return [Site(name, is_local) for name in folders]


def shared(repo: Repo) -> list[Site]:
    """Return the root, and the subfolders with settings of their own. No folder that git ignores whole is searched."""
    seen = git.unignored_files(repo.root, *(f"*/{file}" for file in _NOT_INHERITED))
    ignored = git.ls_files(repo.root, "--others", "--exclude-standard", "--ignored", "--directory")
    hidden = _hidden(repo)
    return [Site(folder, hidden=hidden) for folder in ("", *_folders(seen + ignored))]


def shared_root(repo: Repo) -> Site:
    return Site(hidden=_hidden(repo))


def local(repo: Repo) -> list[Site]:
    """Return the sites of `install --local`, the root first."""
    hidden = _hidden(repo)
    if not hidden:
        return []
    return [Site(folder, is_local=True, hidden=hidden) for folder in ("", *_folders(hidden))]


def hide(repo: Repo, paths: Collection[str]) -> list[str]:
    """Have git ignore those of the paths that it does not see now. Returns those."""
    real = {path: files.resolve(repo.root, path).relative_to(repo.root).as_posix() for path in paths}
    direct = [path for path in paths if real[path] == path]
    ignored = git.ignoring(repo.root, direct)
    unseen = [path for path in direct if path in ignored or not (repo.root / path).exists()]
    before = local_install.hidden(repo)
    local_install.hide(repo, [*before, *unseen])
    # A file stays in sight if it is tracked, or if a `!` rule of the repository outranks ours.
    ignored = git.ignoring(repo.root, unseen)
    local_install.hide(repo, [*before, *ignored])
    return list(ignored)


def _hidden(repo: Repo) -> tuple[str, ...]:
    """Return the files of `install --local`. One that has been committed since is no longer among them."""
    named = local_install.hidden(repo)
    return tuple(git.ignoring(repo.root, named)) if named else ()


def _folders(paths: Collection[str]) -> list[str]:
    """Return the subfolders whose own settings are these files, or may be in these `folders/`."""
    endings = {f"/{ending}" for file in _NOT_INHERITED for ending in (file, *_above(file))}
    return sorted({path.removesuffix(ending) for path in paths for ending in endings if path.endswith(ending)})


def _above(file: str) -> list[str]:
    return [f"{folder}/" for folder in PurePosixPath(file).parents[:-1]]
