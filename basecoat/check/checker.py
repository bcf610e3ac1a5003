"""`check`: everything that is wrong in the files we read, and the repairs that have only one right answer.

An error means that text is withheld, hidden by another file or leaking. The rest are warnings, and so is anything
outside the working tree: a personal memory or the org's copy must never fail a commit.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import TypedDict

from basecoat import files, safety
from basecoat.authoring import options
from basecoat.catalog import Catalog
from basecoat.check import budgets, guarded, memo
from basecoat.check.change import Change
from basecoat.check.conflicts import served
from basecoat.check.drift import documents
from basecoat.check.issues import Issue, issue
from basecoat.check.reach import Tree, listed
from basecoat.delivery import guard_table
from basecoat.errors import BasecoatError
from basecoat.library import citations, frontmatter, globs, ignoring, store
from basecoat.model import LOADED, Memory, Problem
from basecoat.search import tags

KINDS = (
    "file", "header", "subject", "settings", "safety", "guard", "drift", "citation", "conflict", "expired", "ladder",
    "org", "glob", "budget",
)  # fmt: skip
"""In the order in which they are reported."""

_APPLY_TO_FORMS = ("instructions", "hot-index")
_HOST_FORMS = (*_APPLY_TO_FORMS, "claude-rule", "agent", "skill")
_ORG_FORMS = ("org-memory", "org-hot-index")
_NOT_APPLY_TO = ("apply_to", "apply-to", "apply to", "appliesto", "globs", "paths")


class CheckResult(TypedDict):
    problems: list[Issue]
    fixed: list[str]
    files: int
    errors: int
    warnings: int


def run(
    catalog: Catalog, others: Mapping[str, Iterable[Problem]], fixed: list[str], change: Change | None = None
) -> CheckResult:
    """Check every file, and what a change does to them. `others` holds what other parts found, by kind."""
    repo, memories = catalog.repo, catalog.memories()
    sound, tree = _sound_files(catalog), Tree(repo.root)
    skipped = set(catalog.problems(skipped=True))
    found = [
        *_headers(catalog, sound),
        *(_reported("file" if entry in skipped else "safety", *entry) for entry in catalog.problems()),
        *(issue("file", path, reason) for path, reason in catalog.unread_folders()),
        *_subjects(catalog, memories),
        *(
            issue("settings", repo.relative(file) if file.is_relative_to(repo.root) else str(file), reason)
            for file, reason in repo.settings.ignored
        ),
        *(guarded.problems(change, guard_table.in_force(catalog)) if change else ()),
        *documents.problems(catalog, memories, change),
        *_citations(catalog, memories, sound),
        *served.problems(catalog),
        *_expired(catalog),
        *(_reported("settings", *entry) for entry in ignoring.problems(repo, memories)),
        *_reach(catalog, tree, memories),
        *(issue("budget", path, message) for path, message in budgets.over(catalog, memories)),
        *(_reported(kind, *entry) for kind, entries in others.items() for entry in entries),
    ]
    unique: dict[object, Issue] = {}
    for problem in found:
        unique.setdefault((problem["path"], problem["line"], problem["message"]), problem)
    problems = sorted(unique.values(), key=lambda problem: (problem["severity"], KINDS.index(problem["kind"])))
    errors = sum(problem["severity"] == "error" for problem in problems)
    return CheckResult(
        problems=problems, fixed=fixed, files=len(catalog.forms()), errors=errors, warnings=len(problems) - errors
    )


def fix(catalog: Catalog) -> list[str]:
    """Repair headers, and follow moved citations and renames. Returns the files changed.

    The caller holds `repo.writing()`.
    """
    repo, sound, fixed = catalog.repo, _sound_files(catalog), []
    for path in (path for path, form in sound.items() if form in _HOST_FORMS):
        with suppress(BasecoatError, PermissionError):  # What could not be repaired is reported afterwards.
            file = files.inside(repo.root, path)
            text = files.read_text(file)
            repaired = frontmatter.repair(text) if _faults(text, sound[path]) else text
            if repaired != text:
                files.write_atomic(file, repaired)
                fixed.append(path)
    for memory, places in _displaced(catalog, catalog.memories()):
        if memory.path in sound and any(places.values()):
            with suppress(BasecoatError, PermissionError):
                store.update(repo, memory, {"citations": [places.get(old) or old for old in memory.citations]})
                fixed.append(memory.path)
    return sorted({*fixed, *documents.fix(catalog)})


def _reported(kind: str, path: str, severity: str, message: str) -> Issue:
    """Return a problem whose message may begin with its line, as in "line 3 holds a secret"."""
    place = re.match(r"line (\d+):? ", message)
    line, message = (int(place[1]), message[place.end() :]) if place else (None, message)
    return issue(kind, path, message, line, error=severity == "error")


def _sound_files(catalog: Catalog) -> dict[str, str]:
    """Return the form of each file that is the user's own and has no error."""
    broken = {path for path, severity, _ in catalog.problems() if severity == "error"}
    forms = catalog.forms().items()
    return {
        path: form for path, form in forms if path not in broken and not (form in _ORG_FORMS and os.path.isabs(path))
    }


def _headers(catalog: Catalog, sound: dict[str, str]) -> list[Issue]:
    def read(path: str, text: str) -> memo.Rows:
        has_guards = sound[path] in ("memory", "org-memory") and "guards" in text.lower()
        faults = _header(path, sound[path], text)
        return [has_guards, faults] if has_guards or faults else []

    found = []
    paths = [path for path, form in sound.items() if form not in ("doc", "folder-rule")]
    for path, (has_guards, faults) in memo.by_file(catalog, "header-faults", paths, read).items():
        # Whether a guard can fire also depends on what is installed, so that is never kept.
        found += _broken_guards(catalog, path) if has_guards else []
        found += faults
    return found


def _header(path: str, form: str, text: str) -> list[Issue]:
    faults = _faults(text, form)
    lasting = _faults(frontmatter.repair(text), form) if faults and form in _HOST_FORMS else faults
    unfixed = {fault.message for fault in lasting}
    return [
        issue("header", path, safety.mask(fault.message), fault.line, fixable=fault.message not in unfixed)
        for fault in faults
    ]


def _broken_guards(catalog: Catalog, path: str) -> list[Issue]:
    """Return an error for each guard that can never fire."""
    try:
        text = files.read_text(catalog.repo.root / path)
        faults = options.guard_faults(frontmatter.parse(text).data)
    except (BasecoatError, OSError):  # The catalog names a file that cannot be read.
        return []
    line = frontmatter.key_line(text, "guards")
    return [issue("header", path, safety.mask(fault), line, error=True) for fault in faults]


def _faults(text: str, form: str) -> list[frontmatter.Fault]:
    header = frontmatter.parse(text)
    data = header.data
    faults = frontmatter.faults(text)
    faults = [fault for fault in faults if form in _HOST_FORMS or not fault.hosts_only]
    notes = []
    if form in _APPLY_TO_FORMS:
        notes += [("applyto", quirk) for quirk in globs.quirks(globs.split(data.get("applyto", "")))]
    if form in (*_APPLY_TO_FORMS, "memory") and "applyto" not in data:
        notes += [(key, f"{key} has no effect in this file; name it applyTo") for key in _NOT_APPLY_TO if key in data]
    if form == "memory":
        notes += options.lapses(data)
    return faults + [frontmatter.Fault(frontmatter.key_line(text, key) or 1, note) for key, note in notes]


def _subjects(catalog: Catalog, memories: list[Memory]) -> Iterator[Issue]:
    """Yield an error for two memories with one subject. Across folders that is an override, and no fault."""
    first: dict[object, str] = {}
    counts = Counter(memory.id for memory in memories)
    for memory in (memory for memory in memories if counts[memory.id] > 1):
        folder = os.path.isabs(memory.path), catalog.repo.is_everywhere(memory.path)
        other = first.setdefault((memory.id, folder), memory.path)
        if other != memory.path:
            message = f"has the same subject, {memory.subject}, as {other}; give it its own, or merge the two"
            yield issue("subject", memory.path, message, error=True)


def _displaced(catalog: Catalog, memories: list[Memory]) -> Iterator[tuple[Memory, dict[str, str | None]]]:
    """Yield each memory whose cited code has left its place, with where that is now, or None if it is gone."""
    checker, hidden = citations.Checker(catalog.repo), catalog.hidden()
    for memory in memories:
        if memory.citations and memory.id not in hidden and citations.is_about_this_tree(catalog.repo, memory):
            located = {old: checker.locate(old) for old in memory.citations}
            places = {old: now for old, now in located.items() if now != old}
            if places:
                yield memory, places


def _citations(catalog: Catalog, memories: list[Memory], sound: dict[str, str]) -> list[Issue]:

    stale, moved = [], []
    for memory, places in _displaced(catalog, memories):
        if gone := [citations.place_of(old) for old, now in places.items() if now is None]:
            message = (
                f"is stale: {listed(gone)} changed or went; if it still holds, cite the code again with "
                f"`basecoat edit {memory.id} --cite PATH:LINES`, or else `basecoat forget {memory.id}`"
            )
            stale.append(issue("citation", memory.path, message))
        if moves := [
            f"{citations.place_of(old)} is now {citations.place_of(now)}" for old, now in places.items() if now
        ]:
            message = f"cites code that moved: {listed(moves)}; `basecoat check --fix` follows it"
            moved.append(issue("citation", memory.path, message, fixable=memory.path in sound))
    return stale + moved


def _expired(catalog: Catalog) -> Iterator[Issue]:
    for memory in catalog.expired():
        if memory.scope != "org" or catalog.repo.is_org:
            advice = f"`basecoat forget {memory.id}`, or renew it with `basecoat edit {memory.id} --until DATE`"
            if memory.tier in LOADED:
                advice = f"`basecoat promote` takes it out of the generated files; then {advice}"
            yield issue("expired", memory.path, f"expired after {memory.until}, so it is not served; {advice}")


def _reach(catalog: Catalog, tree: Tree, memories: list[Memory]) -> Iterator[Issue]:
    """Yield a warning for each file whose globs match nothing."""
    # A generated file has no text of its own, and its globs are reported with the memories that they come from.
    heads = catalog.items(kind="rule", mark=tags.HEAD)
    scopes = {head.path: head.globs for head in heads if head.text.strip() or catalog.text(head.path).strip()}
    scoped = (memory for memory in memories if memory.apply_to)
    scopes |= {memory.path: memory.apply_to for memory in scoped if citations.is_about_this_tree(catalog.repo, memory)}
    unreached = cache(tree.unreached)
    for path, scope in sorted(scopes.items()):
        if message := unreached(scope):
            yield issue("glob", path, message)
