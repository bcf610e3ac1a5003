"""Drift in the files of a catalog: its problems for `check`, and their repair."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from basecoat import files, safety
from basecoat.catalog import Catalog
from basecoat.check import memo
from basecoat.check.change import Change
from basecoat.check.drift import findings, messages, other_files
from basecoat.check.drift.findings import Finding, Unread
from basecoat.check.drift.plumbing import Git
from basecoat.check.drift.suspects import Document
from basecoat.check.issues import Issue, issue
from basecoat.errors import BasecoatError
from basecoat.library import blocks, citations, store
from basecoat.model import Memory
from basecoat.repo import Repo
from basecoat.search import tags

_HEADER = re.compile(r"(?s)\A\ufeff?---[ \t]*\r?\n.*?\n---")
_NOT_APPLY_TO = re.compile(r"(?im)^(?!applyTo:).*")


def problems(catalog: Catalog, memories: list[Memory], change: Change | None = None) -> list[Issue]:
    """Return the references that no longer hold, or with a change, those that it breaks."""
    if change:
        root = change.repo.root
        documents = _documents(catalog, memories, Git(root, staged=change.staged))
        report = findings.in_change(root, documents, base=change.base, staged=change.staged)
    else:
        report = findings.in_history(catalog.repo, _documents(catalog, memories, Git(catalog.repo.root)))
    describe = messages.describe_change if change else messages.describe
    is_error = catalog.repo.settings["check.drift"] == "error"
    found = []
    for finding in _without_copies(messages.distinct(report.findings), memories):
        message = safety.mask(describe(finding))
        fixable = bool(finding.replacement)
        found.append(issue("drift", finding.path, message, finding.reference.line, error=is_error, fixable=fixable))
    if report.limit:
        found.insert(0, issue("drift", ".git", report.limit))
    return found


def fix(catalog: Catalog) -> list[str]:
    """Apply the sure renames, and return the files changed. The caller holds `repo.writing()`."""
    repo = catalog.repo
    memories = {memory.path: memory for memory in catalog.memories()}
    documents = _documents(catalog, memories.values(), Git(repo.root))
    by_path: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings.in_history(repo, documents).findings:
        if finding.replacement:
            by_path[finding.path].append(finding)
    fixed = []
    for path, found in by_path.items():
        with suppress(BasecoatError, PermissionError):  # What could not be repaired is reported afterwards.
            text = files.read_text(repo.root / path)
            repaired = messages.repaired(text, found)
            if repaired == text:
                continue
            if path in memories:
                store.rewrite(repo, memories[path], repaired)
            else:
                files.write_atomic(files.inside(repo.root, path), repaired)
            fixed.append(path)
    return fixed


def lost_names(repo: Repo, memories: list[Memory]) -> dict[str, list[str]]:
    """Return, by a memory's path, what its text names that is gone."""
    ours = (memory for memory in memories if citations.is_about_this_tree(repo, memory))
    documents = [findings.at_hand(Document(memory.path, memory.text, memory.created)) for memory in ours]
    lost = defaultdict(list)
    for finding in messages.distinct(findings.in_history(repo, documents).findings):
        lost[finding.path].append(finding.reference.name)
    return lost


def _without_copies(found: list[Finding], memories: list[Memory]) -> list[Finding]:
    """Drop what a memory only repeats from the instruction file that it follows."""
    follows = {memory.path: memory.follows for memory in memories if memory.follows}
    named = {(finding.path, finding.reference.name) for finding in found}
    return [finding for finding in found if (follows.get(finding.path), finding.reference.name) not in named]


def _documents(catalog: Catalog, memories: Iterable[Memory], git: Git) -> Iterator[Unread]:
    """Yield the instruction files, skills, agents and memories that are served and are about this repository."""
    repo, hidden = catalog.repo, catalog.hidden()
    heads = catalog.items(kind=("rule", "agent", "skill"), mark=tags.HEAD)
    paths = [head.path for head in heads if head.scope != "org"]
    served = {one.path: one for one in memories if one.id not in hidden and citations.is_about_this_tree(repo, one)}

    def document(path: str, text: str) -> Document:
        return _of_memory(served[path], text) if path in served else _of_file(path, text)

    def read(path: str) -> Document:
        return document(path, _read(repo, path))

    names = memo.by_file(catalog, "names", [*paths, *served], lambda *file: findings.names_in(document(*file).text))
    for path in _once_each(repo, [path for path in paths if path in names]):
        yield Unread(names[path], partial(read, path))
    importers = [path for path in paths if catalog.forms().get(path) == "folder-rule"]
    texts = {path: _read(repo, path) for path in _once_each(repo, importers)}
    for path, text in other_files.read(git, texts, served=set(paths)).items():
        yield findings.at_hand(_of_file(path, text))
    yield from (Unread(found, partial(read, path)) for path, found in names.items() if path in served)


def _once_each(repo: Repo, paths: list[str]) -> list[str]:
    """Return one path for each file: its own rather than a link's."""
    first: dict[Path, str] = {}
    for path in sorted(paths, key=lambda path: (repo.root / path).is_symlink()):
        first.setdefault((repo.root / path).resolve(), path)
    return list(first.values())


def _of_file(path: str, text: str) -> Document:
    """Return what people wrote in a file. A generated one's header comes from memories, which are checked too."""
    return Document(path, "" if blocks.is_all_ours(text) else blocks.strip(text))


def _of_memory(memory: Memory, text: str) -> Document:
    """Return a memory's file with all of its header blanked but `applyTo`. Citations have a check of their own."""
    return Document(memory.path, _HEADER.sub(lambda header: _NOT_APPLY_TO.sub("", header[0]), text), memory.created)


def _read(repo: Repo, path: str) -> str:
    with suppress(BasecoatError, OSError):  # The catalog names a file that cannot be read.
        return files.read_text(repo.root / path)
    return ""
