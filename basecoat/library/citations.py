"""Citations such as `src/app.py:10-14#3fa9c1d2e4b7`: a place in the code, and a fingerprint of what stood there.

The fingerprint ignores indentation and blank lines. Its first four digits come from the first line alone, which is how
moved code is found without trying every window of a file.
"""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from basecoat import files, git
from basecoat.errors import BasecoatError, UnsafeError
from basecoat.library.absent import Absent
from basecoat.library.file_history import FileHistory
from basecoat.model import Memory
from basecoat.repo import Repo

MAX_LINES = 2000
_MAX_NEIGHBOURS = 200


class Citation(NamedTuple):
    path: str
    first: int = 0
    last: int = 0
    fingerprint: str = ""

    @property
    def place(self) -> str:
        lines = f"{self.first}-{self.last}" if self.last != self.first else self.first
        return f"{self.path}:{lines}" if lines else self.path

    def __str__(self) -> str:
        return f"{self.place}#{self.fingerprint}" if self.fingerprint else self.place


class _Relative(NamedTuple):
    """A file that changed together with a cited one. `before` is the commit before that change."""

    path: str
    is_rename: bool
    before: str


def parse(text: str) -> Citation | None:
    """Return a citation's parts, or None if it is not a place in the repository, such as a URL or a remark."""
    found = re.fullmatch(r"(.+?)(?:(?::|#L)([0-9]{1,9})(?:-L?([0-9]{1,9}))?(?:#([0-9a-f]{12}))?)?", text.strip())
    if not found or "://" in text or not (found[2] or re.fullmatch(r"[^#]*[/.][^#\s]*|[A-Za-z]*file|[A-Z]+", found[1])):
        return None
    first = int(found[2] or 0)
    return Citation(found[1].removeprefix("./"), first, int(found[3] or first), found[4] or "")


def place_of(text: str) -> str:
    """Return a citation without its fingerprint. A URL or a remark stays as it is."""
    citation = parse(text)
    return citation.place if citation else text


def is_about_this_tree(repo: Repo, memory: Memory) -> bool:
    """Whether a memory's paths are this repository's. Those of org and `--everywhere` memories are not."""
    return memory.scope == "project" or (memory.scope == "personal" and not repo.is_everywhere(memory.path))


class Checker:
    """Finds cited code. It keeps the files it has read, so make a new one for each job.

    A `quick` one, for hooks and searches, does not go through the working tree if a file's changes are all committed.
    """

    def __init__(self, repo: Repo, *, quick: bool = False) -> None:
        self.repo = repo
        self._quick = quick
        self._absent = Absent(repo.root)
        self._history = FileHistory(repo)
        self._files: dict[str, tuple[list[bytes], dict[int, list[int]]]] = {}
        self._related: dict[str, list[_Relative]] = {}
        self._commits: dict[str, dict[str, str]] = {}

    def stale(self, memory: Memory) -> bool:
        return bool(self.lost(memory))

    def stale_in_every_clone(self, memory: Memory) -> bool:
        """Whether a memory is stale, not counting ignored files and submodules, in which clones differ."""
        lost = filter(None, map(parse, self.lost(memory)))
        return any(not self._absent.is_foreign(citation.path) for citation in lost)

    def lost(self, memory: Memory) -> list[str]:
        """Return the citations whose code changed or went. Those about other repositories cannot be judged."""
        if not memory.citations or not is_about_this_tree(self.repo, memory):
            return []
        return [citation for citation in memory.citations if self.locate(citation) is None]

    def locate(self, text: str) -> str | None:
        """Return the citation as it would be written now, or None if its code changed or went."""
        citation = parse(text)
        if citation is None:
            return text
        try:
            exists = files.inside(self.repo.root, citation.path).exists()
        except (UnsafeError, OSError, ValueError):
            return None
        exists = exists or self._absent.is_skipped(citation.path)
        if not exists and self._absent.is_foreign(citation.path):
            return text
        if citation.fingerprint:
            found = self._find(citation, citation.path) or self._moved(citation, exists=exists)
        elif not exists:
            found = self._renamed(citation)
        elif citation.first and citation.first > len(self._file(citation.path)[0]):
            found = None
        else:
            found = citation
        if found is None:
            return None
        return text if found == citation else str(found)

    def _renamed(self, citation: Citation) -> Citation | None:
        """Return a citation with its file's new name, if it has one."""
        for path, is_rename, _ in self._relatives(citation.path):
            if is_rename:
                return citation._replace(path=path)
        return None

    def _moved(self, citation: Citation, *, exists: bool) -> Citation | None:
        """Return where the cited code stands in another file. `exists` says whether its own is still there."""
        # A line or two can stand in another file by chance, so only a rename carries those.
        may_have_left = citation.last - citation.first >= 2 and not self._is_edited_in_place(citation)
        if exists and not may_have_left:
            return None
        for path, is_rename, before in self._relatives(citation.path):
            found = self._find(citation, path) if may_have_left or is_rename else None
            if found and (is_rename or self._arrived(found, citation, before)):
                return found
        return None

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self.repo.root / path) or self._absent.is_skipped(path)

    def _is_edited_in_place(self, citation: Citation) -> bool:
        first = self._file(citation.path)[0][citation.first - 1 : citation.first]
        return bool(first) and anchor(first[0]) == int(citation.fingerprint[:4], 16)

    def _arrived(self, found: Citation, old: Citation, before: str) -> bool:
        """Whether code moved to where it is found. A backup, or a copy that the commit `before` had, is no move."""
        if os.path.splitext(found.path)[1] != os.path.splitext(old.path)[1]:
            return False
        block = b"".join(self._file(found.path)[0][found.first - 1 : found.last])
        earlier = git.ask(self.repo.root, "cat-file", "blob", f"{before}:{found.path}").encode(errors="surrogateescape")
        return block not in b"".join(map(bytes.strip, earlier.splitlines()))

    def _file(self, path: str) -> tuple[list[bytes], dict[int, list[int]]]:
        """Return a file's stripped lines, and a table for `_starts` to fill: where each anchor stands."""
        if path not in self._files:
            self._files[path] = ([], {})
            with suppress(BasecoatError, OSError):
                is_here = files.inside(self.repo.root, path).exists()
                self._files[path] = (lines_of(self.repo, path) if is_here else _split(self._absent.read(path)), {})
        return self._files[path]

    def _starts(self, citation: Citation, path: str) -> Iterator[int]:
        """Yield the lines at which cited code may begin: its old place, then each line like its first."""
        lines, anchors = self._file(path)
        yield citation.first - 1
        if not anchors:
            for start, line in enumerate(lines):
                anchors.setdefault(anchor(line), []).append(start)
        yield from anchors.get(int(citation.fingerprint[:4], 16), ())

    def _find(self, citation: Citation, path: str) -> Citation | None:
        """Return where the cited code stands in a file, or None."""
        lines = self._file(path)[0]
        wanted = int(citation.fingerprint[4:], 16)
        span = 2 * min(citation.last - citation.first, MAX_LINES) + 5
        for start in self._starts(citation, path):
            checksum = 0
            for end, line in enumerate(lines[start : start + span], start):
                checksum = zlib.crc32(line, checksum)
                if checksum == wanted and lines[start]:
                    return Citation(path, start + 1, end + 1, citation.fingerprint)
        return None

    def _relatives(self, path: str) -> list[_Relative]:
        """Return the files that a path's code may have moved to, renames first."""
        if path not in self._related:
            commits = self._history.last_changes(path)
            found: dict[str, _Relative] = {}
            renames: dict[str, _Relative] = {}
            skips_working_tree = self._quick and commits and not self._has_uncommitted_changes(path)
            working_tree = [] if skips_working_tree else [""]
            for commit in [*working_tree, *commits]:
                changes = self._changes(commit)
                before = f"{commit}^" if commit else "HEAD"
                if len(changes) <= _MAX_NEIGHBOURS:
                    found |= {new: _Relative(new, False, before) for new in changes.values()}
                renamed = [changes.get(path)]
                if not self._exists(path):
                    renamed.append(changes.get(f"?/{os.path.basename(path)}"))
                renames |= {new: _Relative(new, True, before) for new in renamed if new}
            self._related[path] = []  # Renames can go in a circle.
            for new in [new for new in renames if not self._exists(new)]:
                del renames[new]
                renames |= {one.path: one for one in self._relatives(new) if one.is_rename}
            self._related[path] = [one for one in (*renames.values(), *found.values()) if one.path != path]
        return self._related[path]

    def _has_uncommitted_changes(self, path: str) -> bool:
        """Return whether a file differs from HEAD's. `git status` would read the whole index to say so."""
        if not os.path.lexists(self.repo.root / path) and self._absent.is_skipped(path):
            return False
        committed = git.ask(self.repo.root, "rev-parse", "-q", "--verify", f"HEAD:./{path}")
        return committed != git.ask(self.repo.root, "hash-object", "--", path)

    def _changes(self, commit: str) -> dict[str, str]:
        """Return new file names by old, in a commit or else the working tree. An untracked file's old folder is `?`."""
        if commit not in self._commits:
            root = self.repo.root
            others = ("--", ".", ":(exclude).basecoat")
            command = ("show", "--no-show-signature", "--format=", commit) if commit else ("diff", "HEAD")
            fields = iter(filter(None, git.ask(root, *command, "-z", "-M", "--name-status", *others).split("\0")))
            changes = {}
            for status in fields:
                old = next(fields, "")
                changes[old] = next(fields, "") if status.strip()[:1] in "RC" else old
            untracked = [] if commit else git.ls_files(root, "--others", "--exclude-standard", *others)
            changes |= {f"?/{os.path.basename(new)}": new for new in untracked}
            self._commits[commit] = changes
        return self._commits[commit]


def lines_of(repo: Repo, path: str) -> list[bytes]:
    """Return a file's lines, without the blanks around each."""
    file = files.inside(repo.root, path)
    if not file.is_file() or file.stat().st_size > files.MAX_FILE_BYTES:
        raise BasecoatError(f"cannot cite lines of {path}: it is a folder, or over 5 MB; cite the path alone")
    return _split(file.read_bytes())


def _split(data: bytes) -> list[bytes]:
    return [line.strip() for line in data.removeprefix(b"\xef\xbb\xbf").splitlines()]


def anchor(line: bytes) -> int:
    """Return the part of a fingerprint that comes from the first line."""
    return zlib.crc32(line) & 0xFFFF
