"""Which references have drifted: those that name what went, is nowhere now, and is still expected by the text."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from basecoat.check.drift import expectations, history, other_files
from basecoat.check.drift.past import Past
from basecoat.check.drift.plumbing import Git
from basecoat.check.drift.present import Present
from basecoat.check.drift.references import Reference, references
from basecoat.check.drift.removals import Removal, defined_names
from basecoat.git import GitError
from basecoat.library import sources
from basecoat.project.file_kinds import kinds_of
from basecoat.repo import Repo

_MAIN_FILES = ("AGENTS.md", "CLAUDE.md")
_SAMPLES = re.compile(r"(?:^|/)_*(?:fixtures?|templates|testdata|third.party|vendor|node_modules)_*(?:/|$)")


class Document(NamedTuple):
    """A text for agents. `path` is from the repository's root, or absolute for one kept elsewhere."""

    path: str
    text: str
    written: str = ""  # The date of its words, for a text that git may not know.


class Unread(NamedTuple):
    """A document by the kind and name of each of its references. It is read only if one of those has been removed."""

    names: list[tuple[str, str]]
    read: Callable[[], Document]


class Finding(NamedTuple):
    path: str
    reference: Reference
    removal: Removal  # Its successor is today's name.
    replacement: str  # What to write instead, if that is sure.
    date: str = ""  # Of the commit that removed it.
    subject: str = ""


class Report(NamedTuple):
    findings: list[Finding]
    limit: str = ""  # What the clone does not let us see.


class _Suspect(NamedTuple):
    """A reference to something that was removed."""

    document: Document
    line: str
    reference: Reference
    removal: Removal
    base: str | None = None  # The folder from which a path leads exactly to what was removed.
    doubtful: bool = False  # The match may be chance, unless the text is older than the removal.
    has_namesake: bool = False  # It may mean a file in a deeper folder, unless its very line is older.


def names_in(text: str) -> list[tuple[str, str]]:
    """Return the kind and name of each reference in a text."""
    return sorted({(reference.kind, reference.name) for reference in references(text)})


def at_hand(document: Document) -> Unread:
    """Return a document whose text is known already in the form that the searches take."""
    return Unread(names_in(document.text), lambda: document)


def in_history(repo: Repo, documents: Iterable[Unread]) -> Report:
    """Return what the documents name that any commit, or the working tree's own changes, took away."""
    named = [document for document in documents if document.names]
    if not named:
        return Report([])
    git = Git(repo.root)
    present = Present(git)
    past = history.load(git, repo)
    judge = _Judge(git, present, Past([*present.removals(), *past.removals]), "HEAD")
    return Report(judge.findings(named), past.limit)


def in_change(root: Path, documents: Iterable[Unread], *, base: str = "HEAD", staged: bool = False) -> Report:
    """Return what the documents name that went since the commit `base`, in the index or in the working tree.

    History is not read, and neither are the documents if nothing went.
    """
    git = Git(root, staged=staged)
    present = Present(git, base)
    removed = present.removals()
    if not removed:
        return Report([])
    return Report(_Judge(git, present, Past(removed), base).findings(documents))


class _Judge:
    """Weighs references against what was removed and what is there now."""

    def __init__(self, git: Git, present: Present, past: Past, base: str) -> None:
        self._git = git
        self._present = present
        self._past = past
        self._base = base

    def findings(self, unread: Iterable[Unread]) -> list[Finding]:
        was_removed = cache(self._was_removed)
        documents = [read() for names, read in unread if any(starmap(was_removed, names))]
        suspects = [suspect for document in documents for suspect in self._suspects(document)]
        suspects = self._absent(suspects)
        commits = self._describe({suspect.removal.commit for suspect in suspects})
        earlier = self._earlier_texts(suspects)
        found = []
        for suspect in suspects:
            date, subject = commits.get(suspect.removal.commit, ("", ""))
            removal = self._followed(suspect.removal)
            before = "\n".join(earlier.get(name, "") for name in self._earlier_names(suspect))
            before += _dated_words(suspect, date)
            if _is_expected(suspect, before, renamed=bool(removal.successor)):
                replacement = _replacement(suspect, removal.successor) if removal.sure else ""
                found.append(Finding(suspect.document.path, suspect.reference, removal, replacement, date, subject))
        return found

    def _was_removed(self, kind: str, name: str) -> bool:
        """Return whether anything that a reference may mean has ever been removed."""
        return bool(self._removed_paths(name) if kind in ("path", "link") else self._past.find(kind, name))

    def _removed_paths(self, name: str) -> list[str]:
        return self._past.paths.ending_in(posixpath.normpath(name).lstrip("/").rpartition("../")[2])

    def _suspects(self, document: Document) -> Iterator[_Suspect]:
        if _is_sample(document):
            return
        lines = document.text.split("\n")
        examples = defined_names(document.text)
        is_portable = _is_portable(document)
        for reference in references(document.text):
            if is_portable and reference.doubtful:
                continue
            line = lines[reference.line - 1]
            if reference.kind in ("path", "link"):
                yield from self._path_suspect(document, line, reference)
                continue
            removal = self._past.find(reference.kind, reference.name)
            if removal is None:
                continue
            # An example's own names, and a test's helpers, are common ones.
            is_common = reference.name in examples or "tests" in kinds_of(removal.path)
            is_doubtful = reference.doubtful or is_portable
            if not (is_doubtful and is_common and reference.kind == "symbol"):
                yield _Suspect(document, line, reference, removal, doubtful=is_doubtful)

    def _path_suspect(self, document: Document, line: str, reference: Reference) -> Iterator[_Suspect]:
        """Yield the one removed path that a reference may mean, if it means no path of today."""
        if not self._removed_paths(reference.name):
            return
        tail = posixpath.normpath(reference.name).lstrip("/")
        places = {base: posixpath.normpath(posixpath.join(base, tail)) for base in _bases(document.path, reference)}
        if any(map(self._present.has_path, places.values())):
            return
        namesakes = self._present.paths.ending_in(tail) if reference.kind == "path" else []
        # A text that names a package's folder may well give paths from there.
        if any(namesake.removesuffix(f"/{tail}") in document.text for namesake in namesakes):
            return
        is_bare = "/" not in tail and reference.kind == "path" and not reference.name.startswith("./")
        for base, path in places.items():
            removal = self._past.find_path(path)
            if removal is None:
                continue
            has_left_the_root = not base and namesakes == [removal.successor]
            if namesakes and (reference.doubtful or (is_bare and not has_left_the_root)):
                return
            if removal.kind == "folder" and not removal.successor and _is_portable(document):
                return
            is_common = is_bare and (removal.kind == "folder" or _is_portable(document))
            yield _Suspect(document, line, reference, removal, base, reference.doubtful or is_common, bool(namesakes))
            return
        is_partial = reference.kind == "path" and not reference.name.startswith("/") and not tail.startswith("../")
        if is_partial and not namesakes and not _is_portable(document):
            yield from self._partial_suspect(document, line, reference, tail)

    def _partial_suspect(self, document: Document, line: str, reference: Reference, tail: str) -> Iterator[_Suspect]:
        """Yield the file that was last removed among those whose paths end in `tail`."""
        removed = self._past.paths.ending_in(tail)
        removal = self._past.find("file", removed[0])
        folder = removed[0].removesuffix(tail).rstrip("/")
        if removal and not _SAMPLES.search(folder):
            only_base = folder if len(removed) == 1 else None
            yield _Suspect(document, line, reference, removal, only_base, reference.doubtful or "/" not in tail)

    def _absent(self, suspects: list[_Suspect]) -> list[_Suspect]:
        """Drop what is defined elsewhere today, and what git now ignores, as it does a build's output."""
        ignored = self._present.ignored({one.removal.name for one in suspects if one.removal.is_path})
        folders = {posixpath.dirname(one.removal.path) for one in suspects if one.removal.kind == "symbol"}
        in_code = self._present.words(set(map(_sought, suspects)) - {""}, folders - {""})
        absent = []
        for suspect in suspects:
            removal = suspect.removal
            if removal.is_path:
                is_there = removal.name in ignored
            else:
                is_there = removal.kind != "symbol" and self._present.has_script(removal.kind, removal.name)
            if not is_there and _sought(suspect) not in in_code:
                absent.append(suspect)
        return absent

    def _followed(self, removal: Removal) -> Removal:
        """Return a removal with today's name as its successor, if it has one."""
        if removal.is_path:
            return self._past.follow(removal, self._present.has_path)
        if removal.kind == "symbol":
            return self._past.follow(removal, lambda name: not self._past.find("symbol", name))
        return self._past.follow(removal, lambda name: self._present.has_script(removal.kind, name))

    def _describe(self, commits: set[str]) -> dict[str, tuple[str, str]]:
        """Return each commit's date and subject."""
        wanted = "".join(f"{commit}\n" for commit in commits if commit)
        if not wanted:
            return {}
        listing = ("rev-list", "--no-walk", "--stdin", "--format=%H%x00%cs%x00%s")
        rows = [line.split("\0") for line in self._git.run(*listing, stdin=wanted).split("\n") if "\0" in line]
        return {commit: (date, subject) for commit, date, subject in rows}

    def _earlier_names(self, suspect: _Suspect) -> list[str]:
        """Return git's names for the files that may have held the line just before the removal."""
        commit = f"{suspect.removal.commit}^" if suspect.removal.commit else self._base
        path = suspect.document.path
        paths = _MAIN_FILES if os.path.isabs(path) else (path, *_MAIN_FILES)
        return [f"{commit}:{path}" for path in paths]

    def _earlier_texts(self, suspects: list[_Suspect]) -> dict[str, str]:
        try:
            return self._git.texts(name for suspect in suspects for name in self._earlier_names(suspect))
        except GitError:
            return {}  # A partial clone lacks them.


def _is_sample(document: Document) -> bool:
    """Return whether it is a template or a fixture, which speaks of another repository."""
    if _is_portable(document):
        return bool(_SAMPLES.match(document.path))
    return sources.form(document.path) == "folder-rule" and bool(_SAMPLES.search(posixpath.dirname(document.path)))


def _is_portable(document: Document) -> bool:
    """Return whether it is a skill, agent or command. Those are copied around, and full of examples."""
    return sources.form(document.path) in ("skill", "agent") or document.path.startswith(other_files.COMMANDS)


def _sought(suspect: _Suspect) -> str:
    """Return the word that clears a suspect if the code still has it, or nothing if no word does.

    A short or hidden path that the code names is one that the program uses when it runs, or no path at all.
    """
    reference, removal = suspect.reference, suspect.removal
    if removal.kind == "symbol":
        return reference.name
    is_short = removal.kind == "file" and (suspect.doubtful or "/" not in reference.name)
    if reference.kind == "path" and (is_short or removal.name.startswith(".")):
        return reference.name.strip("/")
    return ""


def _bases(path: str, reference: Reference) -> list[str]:
    """Return the folders from which a document's paths may start, the nearest first."""
    if os.path.isabs(path) or reference.name.startswith("/"):
        return [""]
    parts = path.split("/")[:-1]
    return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]


def _dated_words(suspect: _Suspect, removed: str) -> str:
    """Return what a text's own date shows it to have said before a removal. On the same day, that is only the name."""
    written = suspect.document.written
    if not written or (removed and removed < written):
        return ""
    return suspect.line if written < removed else suspect.reference.written


def _is_expected(suspect: _Suspect, before: str, *, renamed: bool) -> bool:
    """Return whether the text counts on what was removed. `before` is what it said while that still existed."""
    document, line, reference = suspect.document, suspect.line, suspect.reference
    was_named = reference.written in before
    is_untouched = was_named and line.strip() in before
    if (suspect.doubtful and not was_named) or (suspect.has_namesake and not is_untouched):
        return False
    if _is_portable(document) and not before.strip():  # It went before anybody wrote for agents here.
        return False
    if reference.kind == "symbol" and _is_portable(document) and not is_untouched:
        return False
    if is_untouched and renamed:
        return True
    names_successor = bool(suspect.removal.successor) and f"`{suspect.removal.successor}" in line
    if not is_untouched and (names_successor or expectations.is_history(document.path, document.text, reference)):
        return False
    if (suspect.doubtful or not was_named or reference.kind == "symbol") and expectations.is_example(line, reference):
        return False
    if suspect.removal.kind == "folder" and expectations.is_destination(line, reference):
        return False
    if expectations.is_forbidden(line, reference):
        return False
    return not expectations.is_supposed(document.text, line, reference)


def _replacement(suspect: _Suspect, successor: str) -> str:
    """Return what to write instead, or nothing if that takes a person."""
    reference = suspect.reference
    if reference.kind not in ("path", "link"):
        return successor
    if suspect.base is None or reference.doubtful:
        return ""
    if reference.kind == "link" or reference.name.startswith("../") or successor.startswith(f"{suspect.base}/"):
        successor = posixpath.relpath(f"/{successor}", f"/{suspect.base}")
    if " " in successor:
        return successor.replace(" ", "%20") if reference.kind == "link" else ""
    lead = next((lead for lead in ("./", "/") if reference.name.startswith(lead) and successor[:3] != "../"), "")
    slash = "/" if reference.name.endswith("/") else ""
    return lead + successor + slash
