"""The references that may have drifted: those whose name matches something that was removed."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from basecoat.check.drift import other_files
from basecoat.check.drift.past import Past
from basecoat.check.drift.present import Present
from basecoat.check.drift.references import Reference, references
from basecoat.check.drift.removals import Removal, defined_names
from basecoat.library import sources
from basecoat.project.file_kinds import kinds_of

_SAMPLES = re.compile(r"(?:^|/)_*(?:fixtures?|templates|testdata|third.party|vendor|node_modules)_*(?:/|$)")


class Document(NamedTuple):
    """A text for agents. `path` is from the repository's root, or absolute for one kept elsewhere."""

    path: str
    text: str
    written: str = ""  # The date of its words, for a text that git may not know.


class Suspect(NamedTuple):
    """A reference to something that was removed."""

    document: Document
    line: str
    reference: Reference
    removal: Removal
    base: str | None = None  # The folder from which a path leads exactly to what was removed.
    doubtful: bool = False  # The match may be chance, unless the text is older than the removal.
    has_namesake: bool = False  # It may mean a file in a deeper folder, unless its very line is older.


class Suspects:
    """Matches a document's references against the removals."""

    def __init__(self, present: Present, past: Past) -> None:
        self._present = present
        self._past = past

    def was_removed(self, kind: str, name: str) -> bool:
        """Return whether anything that a reference may mean has ever been removed."""
        return bool(self._removed_paths(name) if kind in ("path", "link") else self._past.find(kind, name))

    def in_document(self, document: Document) -> Iterator[Suspect]:
        """Yield each reference of a document that names something removed."""
        if _is_sample(document):
            return
        lines = document.text.split("\n")
        examples = defined_names(document.text)
        portable = is_portable(document)
        for reference in references(document.text):
            if portable and reference.doubtful:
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
            is_doubtful = reference.doubtful or portable
            if not (is_doubtful and is_common and reference.kind == "symbol"):
                yield Suspect(document, line, reference, removal, doubtful=is_doubtful)

    def _removed_paths(self, name: str) -> list[str]:
        return self._past.paths.ending_in(posixpath.normpath(name).lstrip("/").rpartition("../")[2])

    def _path_suspect(self, document: Document, line: str, reference: Reference) -> Iterator[Suspect]:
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
            if removal.kind == "folder" and not removal.successor and is_portable(document):
                return
            is_common = is_bare and (removal.kind == "folder" or is_portable(document))
            doubtful = reference.doubtful or is_common
            yield Suspect(document, line, reference, removal, base, doubtful, has_namesake=bool(namesakes))
            return
        is_partial = reference.kind == "path" and not reference.name.startswith("/") and not tail.startswith("../")
        if is_partial and not namesakes and not is_portable(document):
            yield from self._partial_suspect(document, line, reference, tail)

    def _partial_suspect(self, document: Document, line: str, reference: Reference, tail: str) -> Iterator[Suspect]:
        """Yield the file that was last removed among those whose paths end in `tail`."""
        removed = self._past.paths.ending_in(tail)
        removal = self._past.find("file", removed[0])
        folder = removed[0].removesuffix(tail).rstrip("/")
        if removal and not _SAMPLES.search(folder):
            only_base = folder if len(removed) == 1 else None
            doubtful = reference.doubtful or "/" not in tail
            yield Suspect(document, line, reference, removal, base=only_base, doubtful=doubtful)


def is_portable(document: Document) -> bool:
    """Return whether it is a skill, agent or command. Those are copied around, and full of examples."""
    return sources.form(document.path) in ("skill", "agent") or document.path.startswith(other_files.COMMANDS)


def _is_sample(document: Document) -> bool:
    """Return whether it is a template or a fixture, which speaks of another repository."""
    if is_portable(document):
        return bool(_SAMPLES.match(document.path))
    return sources.form(document.path) == "folder-rule" and bool(_SAMPLES.search(posixpath.dirname(document.path)))


def _bases(path: str, reference: Reference) -> list[str]:
    """Return the folders from which a document's paths may start, the nearest first."""
    if os.path.isabs(path) or reference.name.startswith("/"):
        return [""]
    parts = path.split("/")[:-1]
    return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]
