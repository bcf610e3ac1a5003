"""Which references have drifted: those that name what went, is nowhere now, and is still expected by the text."""

import os
import posixpath
from collections.abc import Callable, Iterable
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from basecoat.check.drift import expectations, history
from basecoat.check.drift.past import Past
from basecoat.check.drift.plumbing import Git
from basecoat.check.drift.present import Present
from basecoat.check.drift.references import Reference, references
from basecoat.check.drift.removals import Removal
from basecoat.check.drift.suspects import Document, Suspect, Suspects, is_portable
from basecoat.git import GitError
from basecoat.repo import Repo

_MAIN_FILES = ("AGENTS.md", "CLAUDE.md")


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
        search = Suspects(self._present, self._past)
        was_removed = cache(search.was_removed)
        documents = [read() for names, read in unread if any(starmap(was_removed, names))]
        suspects = [suspect for document in documents for suspect in search.in_document(document)]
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

    def _absent(self, suspects: list[Suspect]) -> list[Suspect]:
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

    def _earlier_names(self, suspect: Suspect) -> list[str]:
        """Return git's names for the files that may have held the line just before the removal."""
        commit = f"{suspect.removal.commit}^" if suspect.removal.commit else self._base
        path = suspect.document.path
        paths = _MAIN_FILES if os.path.isabs(path) else (path, *_MAIN_FILES)
        return [f"{commit}:{path}" for path in paths]

    def _earlier_texts(self, suspects: list[Suspect]) -> dict[str, str]:
        try:
            return self._git.texts(name for suspect in suspects for name in self._earlier_names(suspect))
        except GitError:
            return {}  # A partial clone lacks them.


def _sought(suspect: Suspect) -> str:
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


def _dated_words(suspect: Suspect, removed: str) -> str:
    """Return what a text's own date shows it to have said before a removal. On the same day, that is only the name."""
    written = suspect.document.written
    if not written or (removed and removed < written):
        return ""
    return suspect.line if written < removed else suspect.reference.written


def _is_expected(suspect: Suspect, before: str, *, renamed: bool) -> bool:
    """Return whether the text counts on what was removed. `before` is what it said while that still existed."""
    document, line, reference = suspect.document, suspect.line, suspect.reference
    was_named = reference.written in before
    is_untouched = was_named and line.strip() in before
    if (suspect.doubtful and not was_named) or (suspect.has_namesake and not is_untouched):
        return False
    if is_portable(document) and not before.strip():  # It went before anybody wrote for agents here.
        return False
    if reference.kind == "symbol" and is_portable(document) and not is_untouched:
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


def _replacement(suspect: Suspect, successor: str) -> str:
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
