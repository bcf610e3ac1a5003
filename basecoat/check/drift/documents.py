"""Drift in the files of a catalog: its problems for `check`, and their repair."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from basecoat import files, safety
from basecoat.catalog import Catalog
from basecoat.check import memo
from basecoat.check.change import Change
from basecoat.check.drift import findings, messages, other_files
from basecoat.check.drift.findings import Document, Finding, Reader
from basecoat.check.drift.plumbing import Git
from basecoat.check.drift.references import Reference, references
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
    with memo.kept(catalog.repo, "references") as known:
        read = partial(_references, known)
        if change:
            root = change.repo.root
            documents = _documents(catalog, memories, Git(root, staged=change.staged), read)
            report = findings.in_change(root, documents, read, base=change.base, staged=change.staged)
        else:
            documents = _documents(catalog, memories, Git(catalog.repo.root), read)
            report = findings.in_history(catalog.repo, documents, read)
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
    documents = _documents(catalog, memories.values(), Git(repo.root), references)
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
    documents = [_of_memory(memory, memory.text) for memory in memories if citations.is_about_this_tree(repo, memory)]
    lost = defaultdict(list)
    for finding in messages.distinct(findings.in_history(repo, documents).findings):
        lost[finding.path].append(finding.reference.name)
    return lost


def _without_copies(found: list[Finding], memories: list[Memory]) -> list[Finding]:
    """Drop what a memory only repeats from the instruction file that it follows."""
    follows = {memory.path: memory.follows for memory in memories}
    named = {(finding.path, finding.reference.name) for finding in found}
    return [finding for finding in found if (follows.get(finding.path), finding.reference.name) not in named]


def _references(known: memo.Memo, text: str) -> list[Reference]:
    return list(map(Reference._make, known.get(text, partial(references, text))))


def _documents(catalog: Catalog, memories: Iterable[Memory], git: Git, read: Reader) -> Iterator[Document]:
    """Yield the instruction files, skills and agents that are served, and the memories that name something here."""
    repo, hidden = catalog.repo, catalog.hidden()
    texts = {}
    heads = catalog.items(kind=("rule", "agent", "skill"), mark=tags.HEAD)
    paths = sorted(
        (head.path for head in heads if head.scope != "org"), key=lambda path: (repo.root / path).is_symlink()
    )
    seen = set()
    for path in paths:
        file = (repo.root / path).resolve()
        if file not in seen:
            texts[path] = _read(repo, path)
        seen.add(file)
    for path, text in (texts | other_files.read(git, texts)).items():
        # A generated file's header comes from memories, which are checked themselves.
        if not blocks.is_all_ours(text):
            yield Document(path, blocks.strip(text))
    served = {one.path: one for one in memories if one.id not in hidden and citations.is_about_this_tree(repo, one)}
    for path in memo.by_file(catalog, "naming", served, lambda _, text: read(_checked_part(text))[:1]):
        yield _of_memory(served[path], _checked_part(_read(repo, path)))


def _checked_part(text: str) -> str:
    """Return a memory's file with all of its header blanked but `applyTo`. Citations have a check of their own."""
    return _HEADER.sub(lambda header: _NOT_APPLY_TO.sub("", header[0]), text)


def _of_memory(memory: Memory, text: str) -> Document:
    return Document(memory.path, text, written=memory.created)


def _read(repo: Repo, path: str) -> str:
    with suppress(BasecoatError, OSError):  # The catalog names a file that cannot be read.
        return files.read_text(repo.root / path)
    return ""
