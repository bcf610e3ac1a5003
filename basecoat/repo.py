"""Where everything is: the working tree, its private state and the user's own folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from basecoat import files, settings, state
from basecoat.errors import BasecoatError, UnsafeError, UsageError
from basecoat.model import checksum

CONFIG = ".basecoat/config.yaml"
MEMORIES = ".basecoat/memories"
ORG_FOLDER = "basecoat-memory"
ORG_HOT_INDEX = "hot-index.md"


def user_home() -> Path:
    """Return the user's own folder, which all projects share."""
    home = os.environ.get("BASECOAT_HOME")
    if home:
        return Path(home).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("basecoat", appauthor=False)


def folder_name(url: str) -> str:
    """Return a folder name that is the same for every spelling of one git URL, and holds no credentials."""
    place = re.sub(r"^(\w+://)?([^/]*@)?", "", url.strip())
    place = place.rstrip("/").removesuffix(".git").replace(":", "/")
    readable = re.sub(r"[^A-Za-z0-9]+", "-", place)[-60:].strip("-")
    return f"{readable}-{checksum(place)}"


class Repo:
    """One working tree, found without starting git. Creating it writes nothing."""

    def __init__(self, start: str | os.PathLike[str] = ".") -> None:
        self.cwd = Path(os.path.realpath(start))
        root = next((folder for folder in (self.cwd, *self.cwd.parents) if (folder / ".git").exists()), None)
        if root is None:
            raise BasecoatError(f"{self.cwd} is not in a git repository; change to one, or run `git init` here")
        self.root = root
        self.is_writing = False
        self.writes = 0
        self.git_dir = root / ".git"
        if self.git_dir.is_file():
            self.git_dir = files.follow(self.git_dir)
        if not self.git_dir.is_dir():
            raise BasecoatError(f"{root / '.git'} points to a missing folder; run `git worktree repair`")
        shared = self.git_dir / "commondir"
        self.common_dir = files.follow(shared) if shared.exists() else self.git_dir
        self.state = state.in_git_dir(self.common_dir)
        with suppress(OSError, ValueError):
            state.require_version(self.state, int(state.VERSION.path(self).read_bytes()), state.FORMAT)

    @cached_property
    def home(self) -> Path:
        return user_home()

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.load(files.inside(self.root, CONFIG), state.USER_SETTINGS.path(self), self.state)

    def reload(self) -> None:
        """Drop the cached settings and the paths that depend on them."""
        for name in ("settings", "org_cache", "personal", "is_org"):
            self.__dict__.pop(name, None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock around every change to memory files and generated files."""
        self.settings.require_version()
        files.clear_leftovers(self.git_dir)
        try:
            path = state.WRITE_LOCK.prepare(self)
            open(path, "ab").close()
        except OSError:
            # Sandboxes often allow writes to the working tree but not to .git.
            import tempfile

            path = Path(tempfile.gettempdir(), f"basecoat-{folder_name(str(self.common_dir))}.lock")
        with files.lock(path):
            was_writing, self.is_writing = self.is_writing, True
            try:
                yield
            finally:
                self.is_writing = was_writing
                self.note_write()

    @contextmanager
    def working_in(self, folder: str) -> Iterator[None]:
        """Let relative paths start from this folder of the working tree."""
        before, self.cwd = self.cwd, self.root / folder
        try:
            yield
        finally:
            self.cwd = before

    @property
    def main_root(self) -> Path:
        """The root of the clone's main working tree, or of this one if the clone is bare."""
        return self.common_dir.parent if self.common_dir.name == ".git" else self.root

    def worktrees(self) -> set[Path]:
        """Return the roots of the clone's working trees."""
        found = {self.root, self.main_root}
        for pointer in self.common_dir.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                found.add(files.follow(pointer).parent)
        return found

    def note_write(self) -> None:
        """Say that files may have changed, so that the catalog looks at them before its next answer."""
        self.writes += 1

    def relative(self, path: str | os.PathLike[str]) -> str:
        """Return a user's path (absolute, or from the current folder; it need not exist) relative to the root."""
        full = os.path.normpath(self.cwd / os.fspath(path).replace("\\", "/"))
        try:
            real = os.path.realpath(full)
        except ValueError:
            raise UsageError(f"{os.fspath(path)!r} cannot be a file's name; check the path") from None
        for candidate in (Path(full), Path(real)):
            if candidate.is_relative_to(self.root):
                return candidate.relative_to(self.root).as_posix()
        raise UnsafeError(f"{path} is outside the repository {self.root}; give a path inside it")

    def checked(self, path: Path) -> Path:
        """Return a path that the user named, unless it is a link in the working tree that `files.inside` refuses."""
        full = Path(os.path.abspath(path))
        tree = next((folder for folder in reversed(full.parents) if folder.resolve() == self.root), None)
        if tree and Path(os.path.realpath(full)) != self.root / full.relative_to(tree):
            files.inside(self.root, full.relative_to(tree))
        return path

    @cached_property
    def is_org(self) -> bool:
        """Whether this working tree is itself an org memory repository."""
        return (self.root / ORG_HOT_INDEX).is_file() and not (self.root / MEMORIES).exists()

    @property
    def shared_scope(self) -> str:
        """The scope of the memories that this repository tracks, and the only one that is ever compiled."""
        return "org" if self.is_org else "project"

    @cached_property
    def org_cache(self) -> Path | None:
        """The user's folder for the configured org repository. Its files are in `tree/` once synced."""
        url = self.settings["org.url"]
        if url.startswith("."):
            url = os.path.normpath(self.root / url)
        return state.org_folder(self.home, folder_name(url)) if url else None

    @property
    def everywhere(self) -> Path:
        """The folder of the user's memories for all projects."""
        return state.EVERYWHERE.path(self)

    def is_everywhere(self, path: str) -> bool:
        """Return whether a memory's path is among those for all projects."""
        return os.path.isabs(path) and path.startswith(f"{self.everywhere.as_posix()}/")

    @cached_property
    def personal(self) -> Path:
        """The folder of the user's memories for this project. Named after the remote, so that a new clone finds it."""
        projects, pointer = state.PERSONAL.folder(self), state.PROJECT.path(self)
        recorded = None
        with suppress(OSError):
            recorded = pointer.read_text("ascii", errors="replace").strip()
            if re.fullmatch(r"[A-Za-z0-9-]*-[0-9a-f]{8}", recorded):
                return projects / recorded
        by_path = projects / folder_name(str(self.common_dir.parent))
        config = (self.common_dir / "config").read_text("utf-8", errors="replace")
        remote = re.search(r'\[remote "origin"\][^[]*?\burl *= *(.+)', config)
        # A record that is damaged may date from before there was a remote.
        if not remote or (recorded is not None and by_path.is_dir()):
            return by_path
        return projects / folder_name(remote[1])

    def keep_personal(self) -> None:
        """Record where the personal memories are, so that they survive a move or a new remote."""
        files.private_folder(self.home)
        with suppress(OSError):
            pointer = state.PROJECT.prepare(self)
            if not pointer.exists() or pointer.read_bytes() != self.personal.name.encode():
                files.write_atomic(pointer, self.personal.name)
