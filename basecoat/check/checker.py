"""`check`: everything that is wrong in the files we read, and the repairs that have only one right answer.

An error means that text is withheld, hidden by another file or leaking. The rest are warnings, and so is anything
outside the working tree: a personal memory or the org's copy must never fail a commit.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TypedDict

from basecoat.catalog import Catalog
from basecoat.check import budgets, cited_code, headers
from basecoat.check.change import Change
from basecoat.check.conflicts import known as conflicts
from basecoat.check.drift import documents
from basecoat.check.issues import Issue, issue
from basecoat.check.reach import Tree
from basecoat.delivery import guard_table
from basecoat.library import citations, ignoring
from basecoat.model import LOADED, Memory, Problem
from basecoat.repo import Repo

KINDS = (
    "file", "header", "subject", "settings", "safety", "guard", "drift", "citation", "conflict", "expired", "ladder",
    "org", "glob", "budget",
)  # fmt: skip
"""In the order in which they are reported."""

_ORG_FORMS = ("org-memory", "org-hot-index")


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
        *headers.problems(catalog, sound),
        *(_reported("file" if entry in skipped else "safety", *entry) for entry in catalog.problems()),
        *(issue("file", path, reason) for path, reason in catalog.unread_folders()),
        *_subjects(catalog, memories),
        *_ignored_settings(repo),
        *(_guards(catalog, change) if change else ()),
        *documents.problems(catalog, memories, change),
        *cited_code.problems(catalog, memories, sound),
        *conflicts.problems(catalog),
        *_expired(catalog),
        *_ignored_memories(repo, tree, memories),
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
    sound = _sound_files(catalog)
    return sorted({*headers.fix(catalog, sound), *cited_code.fix(catalog, sound), *documents.fix(catalog)})


def _reported(kind: str, path: str, severity: str, message: str) -> Issue:
    """Return a problem whose message may begin with its line, as in "line 3 holds a secret"."""
    place = re.match(r"line (\d+):? ", message)
    if place:
        return issue(kind, path, message[place.end() :], int(place[1]), error=severity == "error")
    return issue(kind, path, message, error=severity == "error")


def _sound_files(catalog: Catalog) -> dict[str, str]:
    """Return the form of each file that is the user's own and has no error."""
    broken = {path for path, severity, _ in catalog.problems() if severity == "error"}
    forms = catalog.forms().items()
    return {
        path: form for path, form in forms if path not in broken and not (form in _ORG_FORMS and os.path.isabs(path))
    }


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


def _ignored_settings(repo: Repo) -> Iterator[Issue]:
    for file, reason in repo.settings.ignored:
        path = repo.relative(file) if file.is_relative_to(repo.root) else str(file)
        yield issue("settings", path, reason)


def _ignored_memories(repo: Repo, tree: Tree, memories: list[Memory]) -> list[Issue]:
    scope = repo.shared_scope
    unlisted = [memory for memory in memories if memory.scope == scope and memory.path not in tree.files]
    return [_reported("settings", *entry) for entry in ignoring.problems(repo, unlisted)]


def _guards(catalog: Catalog, change: Change) -> Iterable[Issue]:
    from basecoat.check import guarded  # It loads the shell parser, which a check of no change does not need.

    return guarded.problems(change, guard_table.in_force(catalog))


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
    scopes = {head.path: head.globs for head, text in catalog.rule_files() if text}
    scoped = (memory for memory in memories if memory.apply_to)
    scopes |= {memory.path: memory.apply_to for memory in scoped if citations.is_about_this_tree(catalog.repo, memory)}
    unreached = cache(tree.unreached)
    for path, scope in sorted(scopes.items()):
        if message := unreached(scope):
            yield issue("glob", path, message)
