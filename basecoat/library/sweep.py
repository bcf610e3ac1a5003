"""Noticing what changed on disk, for the price of one `stat` a folder and a source file.

A snapshot maps each path to a stamp. Folders end in `/`. Paths in the working tree are relative, so a moved repository
keeps its snapshot; the user's own folders are absolute. A link to a folder is followed only where we look for rules,
agents, memories or docs. A folder is listed again only when its stamp has changed, and git is asked what it ignores
only when something new has appeared, an ignore file says something else, or a commit tracks what was ignored. The org's
copy is replaced whole, so its files are looked at only when its top folder changes.
"""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from basecoat import files, git, state
from basecoat.errors import UnsafeError
from basecoat.files import MISSING
from basecoat.library import sources
from basecoat.repo import MEMORIES, ORG_FOLDER, Repo

ROOT = "./"
_SKIPPED = (".git", "node_modules")
_TICK_NS = 12_000_000


class Snapshot(NamedTuple):
    places: list[str]
    stamps: dict[str, int]
    ignored: set[str]
    copied: dict[str, int]
    rules: dict[str, int]
    """The checksum of each ignore file."""


def empty_snapshot() -> Snapshot:
    return Snapshot(places=[], stamps={}, ignored=set(), copied={}, rules={})


def _parent(path: str) -> str:
    folder = path.rstrip("/").rpartition("/")[0]
    return f"{folder}/" if folder else ROOT


def _with_parents(path: str) -> Iterator[str]:
    """Yield a relative path, and each folder above it but the root."""
    while path != ROOT:
        yield path
        path = _parent(path)


def _checksum(path: str) -> int:
    """Return the checksum of a plain file. A link, or a file that cannot be read, has its stamp instead."""
    with suppress(OSError):
        if os.path.isfile(path) and not os.path.islink(path) and os.path.getsize(path) <= files.MAX_FILE_BYTES:
            return zlib.crc32(Path(path).read_bytes())
    return files.stamp(path)


def _settled_stamp(path: str) -> int:
    """Return a stamp that any later write will change, although file times advance in ticks."""
    try:
        found = os.stat(path)
    except OSError:
        return MISSING
    written = max(found.st_mtime_ns, found.st_ctime_ns)
    age = time.time_ns() - written
    if written % 1_000_000_000 == 0 and 0 <= age < 2_000_000_000:
        return -written  # The file system counts whole seconds: look again next time.
    if 0 <= age < _TICK_NS:
        time.sleep((_TICK_NS - age) / 1e9)
    return found.st_mtime_ns + found.st_ctime_ns + found.st_size


class Sweep:
    """Finds the source files of one repository, and tells which have changed since a snapshot."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.root = f"{repo.root}/"
        self.personal = (f"{repo.personal.as_posix()}/", f"{repo.everywhere.as_posix()}/")
        self.org = f"{state.ORG_TREE.under(repo.org_cache).as_posix()}/" if repo.org_cache and not repo.is_org else ""
        self.excludes = os.path.relpath(repo.common_dir / "info" / "exclude", repo.root)
        self.head_log = os.path.relpath(repo.git_dir / "logs" / "HEAD", repo.root)
        self.places = [ROOT, *self.personal, self.org, "org" if repo.is_org else ""]
        self._never_ignored = (".basecoat/", f"{ORG_FOLDER}/", *(["memories/"] if repo.is_org else []))
        self._linked_folders: dict[str, bool] = {"": False}
        self._ignored_names: dict[Path, set[str]] = {}

    def full(self, path: str) -> str:
        return os.path.join(self.root, path)

    def resolve(self, path: str) -> str | None:
        """Return a relative path with its links followed, or None where `files.inside` would refuse it."""
        if not self._is_linked(path):
            return path
        try:
            target = files.resolve(self.repo.root, path)
        except UnsafeError:
            return None
        if target == self.repo.root or target.name in self._ignored_in(target.parent):
            return None
        return target.relative_to(self.repo.root).as_posix()

    def _is_linked(self, path: str) -> bool:
        """Return whether a relative path is a link, or leads through one."""
        folder = path.rpartition("/")[0]
        if folder not in self._linked_folders:
            self._linked_folders[folder] = self._is_linked(folder)
        return self._linked_folders[folder] or os.path.islink(self.root + path)

    def _ignored_in(self, folder: Path) -> set[str]:
        """Git is asked once for a whole folder, as a linked one may hold thousands of files."""
        if folder not in self._ignored_names:
            names = os.listdir(folder) if os.access(folder, os.R_OK) and folder.is_dir() else []
            self._ignored_names[folder] = files.ignored(self.repo.root, folder, names)
        return self._ignored_names[folder]

    def obstacle(self, folder: str) -> str:
        """Return why a folder's files cannot be read, if they cannot."""
        path = folder.rstrip("/")
        if not os.path.isabs(path) and os.path.islink(self.full(path)):
            target = self.resolve(path)
            parent = os.path.dirname(path)
            if target is None or folder.startswith(f"{target}/"):
                return (
                    "is a link that leads outside the repository, above itself or to a folder that git ignores, "
                    "so it is not read; copy the files"
                )
            if parent and self.resolve(parent) != parent:
                return "is a link inside a linked folder, so it is not read; copy the files"
        if os.path.isdir(self.full(path)) and not os.access(self.full(path), os.R_OK | os.X_OK):
            return "is a folder that cannot be read; change its permissions"
        return ""

    def locate(self, path: str) -> tuple[sources.Form, str, str] | None:
        """Return a source file's form, scope and the folder that its subject counts from."""
        if os.path.isabs(path):
            if self.org and path.startswith(self.org):
                form = sources.org_form(path.removeprefix(self.org))
                return form and (form, "org", f"{self.org}memories/")
            folder = next((folder for folder in self.personal if path.startswith(folder)), None)
            return ("memory", "personal", folder) if folder and sources.is_memory_file(path) else None
        if self.repo.is_org and (form := sources.org_form(path)):
            return form, "org", "memories/"
        form = sources.form(path)
        if form in ("org-memory", "org-hot-index"):
            return form and (form, "org", f"{ORG_FOLDER}/memories/")
        return form and (form, "project", f"{MEMORIES}/")

    def changed(self, snapshot: Snapshot) -> list[str]:
        """Return the known paths that are no longer as the snapshot has them."""
        if snapshot.places != self.places:
            return list(snapshot.stamps) or [ROOT]
        # This loop is most of a lookup's time in a large store, so it is kept bare.
        folder = os.open(self.root, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
        stat, changed = os.stat, []
        for path, known in snapshot.stamps.items():
            try:
                found = stat(self.full(path) if folder is None else path, dir_fd=folder)
                if found.st_mtime_ns + found.st_ctime_ns + found.st_size != known:
                    changed.append(path)
            except OSError:
                if known != MISSING or not self._is_watched(path, MISSING):
                    changed.append(path)
        if folder is not None:
            os.close(folder)
        return changed

    def advance(self, old: Snapshot, changed: list[str]) -> tuple[Snapshot, list[str], list[str]]:
        """Return the new snapshot, the source files to read, and the paths whose items are out of date."""
        moved = old.places != self.places
        linked: set[str] = set()
        if moved:
            tops = [place for place in self.places if place.endswith("/")]
            new = self._walk(empty_snapshot(), [*tops, self.excludes, self.head_log])
        else:
            new = self._walk(old, changed)
            folders = self._with_other_rules(old, new)
            if self.head_log in changed and self._tracks_any(new.ignored):
                folders.add(ROOT)
            if folders:
                # Whether a link may be followed depends on the ignore rules too.
                linked = set(filter(self._is_linked_source, new.stamps))
                new = self._ignoring_afresh(new, folders, linked)
        before = old.stamps | old.copied
        after = new.stamps | new.copied
        fresh = [path for path, found in after.items() if moved or before.get(path) != found or path in linked]
        gone = [path for path in before if path not in after]
        outdated = [path for path in fresh + gone if path in before and path != self.head_log]
        return new, [path for path in fresh if self.locate(path)], outdated

    def _copied(self, folder: str) -> Iterator[tuple[str, int]]:
        """Yield the stamps of the org's copy. They leave out ctime, which the next copy's links change."""
        for path in self._list(folder):
            if path.endswith("/"):
                yield from self._copied(path)
            else:
                with suppress(OSError):
                    found = os.stat(path)
                    yield path, found.st_mtime_ns + found.st_size

    def _sets_ignores(self, path: str) -> bool:
        return path == self.excludes or path.rpartition("/")[2] == ".gitignore"

    def _with_other_rules(self, old: Snapshot, new: Snapshot) -> set[str]:
        """Return the known folders of the working tree in which an ignore file came, went or changed."""
        differing = {path for path, _ in old.rules.items() ^ new.rules.items() if not os.path.isabs(path)}
        folders = {ROOT if path == self.excludes else _parent(path) for path in differing}
        return folders & old.stamps.keys()

    def _tracks_any(self, ignored: set[str]) -> bool:
        """Return whether git now tracks Markdown among these paths, as after a pull of a file that was forced in."""
        if not ignored:
            return False
        tracked = set(git.ls_files(self.repo.root, "--", ":(icase)*.md", ":(icase)*.mdc"))
        folders = {above for folder in set(map(_parent, tracked)) for above in _with_parents(folder)}
        return not ignored.isdisjoint(tracked | folders)

    def _is_linked_source(self, path: str) -> bool:
        is_source = sources.is_source_folder(path) if path.endswith("/") else self.locate(path)
        return bool(is_source) and not os.path.isabs(path) and self._is_linked(path)

    def _ignoring_afresh(self, known: Snapshot, folders: set[str], linked: set[str]) -> Snapshot:
        """Ask git again what it ignores in these folders. Links, and what it now judges otherwise, are found anew."""
        is_whole = ROOT in folders
        before = {path for path in known.ignored if is_whole or path.startswith(tuple(folders))}
        now = set(self._ignored([] if is_whole else sorted(folders)))
        doubtful = (before ^ now) | linked
        below = tuple(path for path in doubtful if path.endswith("/"))
        stamps = {path: at for path, at in known.stamps.items() if path not in doubtful and not path.startswith(below)}
        rules = {path: checksum for path, checksum in known.rules.items() if path in stamps}
        rest = known._replace(stamps=stamps, ignored=(known.ignored - before) | now, rules=rules)
        return self._walk(rest, sorted(stamps.keys() & map(_parent, doubtful)))

    def _walk(self, old: Snapshot, changed: list[str]) -> Snapshot:
        """Apply the changes to a snapshot. Only what is new to it is held against the ignore rules."""
        stamps = dict(old.stamps)
        ignored = set(old.ignored)
        copied = old.copied
        rules = dict(old.rules)
        pending, asked = changed, False
        while pending:
            found: list[str] = []
            for path in pending:
                stamps[path] = _settled_stamp(self.full(path))
                if self._sets_ignores(path):
                    rules[path] = _checksum(self.full(path))
                elif path == self.org:
                    copied = dict(self._copied(path))
                elif path.endswith("/"):
                    found += [entry for entry in self._list(path) if entry not in stamps and entry not in ignored]
                if not self._is_watched(path, stamps[path]):
                    del stamps[path]
                    rules.pop(path, None)
            unknown = [path for path in found if not os.path.isabs(path) and not path.startswith(self._never_ignored)]
            if unknown and not asked:
                ignored.update(self._ignored(unknown if old.stamps else []))
                asked = True
            pending = [path for path in found if path not in ignored or self._sets_ignores(path)]
        return Snapshot(self.places, stamps, ignored, copied, rules)

    def _is_watched(self, path: str, found: int) -> bool:
        """Return whether a path with this stamp belongs in a snapshot."""
        if found != MISSING or path in (*self.places, self.excludes, self.head_log):
            return True
        # A broken link stays known, so that it is reported, and read once its target appears.
        return os.path.islink(self.full(path).rstrip("/"))

    def _list(self, folder: str) -> Iterator[str]:
        prefix = "" if folder == ROOT else folder
        is_link = folder not in self.places and os.path.islink(self.full(folder).rstrip("/"))
        if is_link and (not sources.is_source_folder(folder) or self.obstacle(folder)):
            return
        try:
            entries = list(os.scandir(self.full(folder)))
        except OSError:
            return
        is_nested = any(entry.name == ".git" for entry in entries)
        if is_nested and folder not in self.places and folder != f"{ORG_FOLDER}/":
            return
        for entry in entries:
            path = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _SKIPPED or self._is_domain(path):
                    yield f"{path}/"
            elif entry.name == ".gitignore" or (path[-4:].lower().endswith((".md", ".mdc")) and self.locate(path)):
                yield path
            elif entry.is_symlink() and sources.is_source_folder(f"{path}/") and not os.path.isfile(entry):
                yield f"{path}/"

    def _is_domain(self, folder: str) -> bool:
        place = self.locate(f"{folder}/any.md")
        return bool(place and place[0] in ("memory", "org-memory")) and not folder.endswith("/.git")

    def _ignored(self, paths: list[str]) -> list[str]:
        flags = ("--porcelain", "-z", "--ignored=matching", "-uall", "--ignore-submodules=all", "--no-renames")
        limit = [path.rstrip("/") for path in paths] if len(paths) <= 100 else []
        listing = git.run(self.repo.root, "--literal-pathspecs", "status", *flags, "--", *limit)
        found = [entry[3:] for entry in listing.split("\0") if entry.startswith("!! ")]
        # Git names a whole ignored folder, even when it is asked about something in there.
        whole = set(found)
        found += [path for path in paths if not whole.isdisjoint(_with_parents(_parent(path)))]
        found = [path for path in found if not f"{path}/".startswith(self._never_ignored)]
        links = [f"{path}/" for path in found if sources.is_source_folder(f"{path}/") and not path.endswith("/")]
        return [path for path in found if path.endswith("/") or self.locate(path)] + links
