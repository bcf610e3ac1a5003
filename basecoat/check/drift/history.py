"""Everything that the commits before HEAD removed. Each commit is read once, and kept in a cache."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from basecoat import state
from basecoat.check.drift import removals
from basecoat.check.drift.plumbing import Git
from basecoat.check.drift.removals import Removal
from basecoat.git import GitError
from basecoat.library import sources
from basecoat.repo import Repo

MAX_COMMITS = 20_000
RECENT_COMMITS = 1000
_INSTRUCTIONS = (
    "AGENTS.md", "CLAUDE.md", "GEMINI.md", ".basecoat", ".claude", ".cursor", "instructions",
    ".github/copilot-instructions.md", ".github/instructions", *sources.OTHER_RULE_FILES, *sources.OTHER_RULE_FOLDERS,
)  # fmt: skip
_COMMITS_A_CALL = 250
_MAX_WORKERS = 4

_Rows = list[tuple[str | bool, ...]]
"""One commit's removals as they are cached: without the commit."""


class History(NamedTuple):
    removals: list[Removal]  # The newest first.
    limit: str  # What could not be seen and what to do about it, if anything.


def load(git: Git, repo: Repo) -> History:
    """Return what HEAD's history removed. Merges are left out, as their sides hold the same changes."""
    # The first commit of a shallow clone has no parent yet, so it is read only once the clone is deepened.
    listing = ("rev-list", "--date-order", "--min-parents=1", "--max-parents=1", f"--max-count={MAX_COMMITS}", "HEAD")
    commits = git.ask(*listing, "--").split()
    clone_filter = git.ask("config", "--get-regexp", r"^remote\..*\.partialclonefilter$")
    lacks_contents = "blob:none" in clone_filter or "tree:" in clone_filter
    cached = state.REMOVALS.read(repo)
    known: dict[str, _Rows] = cached["commits"] if cached.get("filter") == clone_filter else {}
    new = [commit for commit in commits if commit not in known]
    if lacks_contents:
        known |= _in_batches(partial(_read_names, git), new)
    else:
        early = _before_instructions(git, commits, new)
        known |= _in_batches(partial(_read, git, symbols=True), [commit for commit in new if commit not in early])
        known |= _in_batches(partial(_read, git, symbols=False), [commit for commit in new if commit in early])
    if new:
        if len(known) > 2 * MAX_COMMITS:
            known = {commit: known[commit] for commit in commits}
        with suppress(OSError):  # A sandbox may not let us write to git's folder.
            state.REMOVALS.write(repo, {"filter": clone_filter, "commits": known}, durable=False)
    found = [Removal._make((*row, commit)) for commit in commits for row in known[commit]]
    return History(found, _limit(repo, lacks_contents))


def _before_instructions(git: Git, commits: list[str], new: list[str]) -> set[str]:
    """Return the new commits that are neither recent nor as late as the first instruction file.

    Nobody wrote about the symbols that those removed, and reading their code is most of a first run's work.
    """
    early = set(commits[RECENT_COMMITS:]).intersection(new)
    if not early:
        return early
    touching = set(git.ask("rev-list", "--no-merges", "HEAD", "--", *_INSTRUCTIONS).split())
    first = max((at for at, commit in enumerate(commits) if commit in touching), default=0)
    return early.difference(commits[: first + 1])


def _in_batches(read: Callable[[list[str]], dict[str, _Rows]], commits: list[str]) -> dict[str, _Rows]:
    if not commits:
        return {}
    from concurrent.futures import ThreadPoolExecutor  # It loads `logging`, and most runs have no new commit.

    batches = [commits[start : start + _COMMITS_A_CALL] for start in range(0, len(commits), _COMMITS_A_CALL)]
    with ThreadPoolExecutor(min(_MAX_WORKERS, os.cpu_count() or 1)) as pool:
        return {commit: rows for batch in pool.map(read, batches) for commit, rows in batch.items()}


def _limit(repo: Repo, lacks_contents: bool) -> str:
    if (repo.common_dir / "shallow").exists():
        return (
            "this is a shallow clone, so what was removed before its first commit cannot be named; "
            "run `git fetch --unshallow`, or in GitHub Actions check out with `fetch-depth: 0`"
        )
    if lacks_contents:
        return (
            "this is a partial clone without old file contents, so removed scripts and symbols cannot be named; "
            "check in a clone made without `--filter`"
        )
    return ""


def _read(git: Git, commits: list[str], *, symbols: bool) -> dict[str, _Rows]:
    """Return each commit's removals. One that needs an object which the clone lacks gives only its files."""
    try:
        return _read_contents(git, commits, symbols=symbols)
    except GitError:
        if len(commits) == 1:
            return _read_names(git, commits)
    middle = len(commits) // 2
    return _read(git, commits[:middle], symbols=symbols) | _read(git, commits[middle:], symbols=symbols)


def _read_names(git: Git, commits: list[str]) -> dict[str, _Rows]:
    # An exact rename is told by the ids of the contents alone.
    printed = git.ask("diff-tree", "--stdin", *removals.LISTING, "-M100%", stdin="\n".join(commits) + "\n")
    listing = removals.parse_listing(printed)
    return {commit: _rows(removals.removed_paths(listing[commit])) for commit in commits}


def _read_contents(git: Git, commits: list[str], *, symbols: bool) -> dict[str, _Rows]:
    stdin = "\n".join(commits) + "\n"
    listing = removals.parse_listing(git.run("diff-tree", "--stdin", *removals.LISTING, "-M", stdin=stdin))
    lost = _removed_symbols(git, commits) if symbols else {}
    manifests = {commit: removals.script_files(listing[commit]) for commit in commits}
    ids = [id for entries in manifests.values() for entry in entries for id in (entry.before, entry.after)]
    texts = defaultdict(str, git.texts(id for id in ids if id.strip("0")))
    found = {}
    for commit in commits:
        paths = removals.removed_paths(listing[commit])
        scripts = removals.removed_scripts(manifests[commit], lambda _, id: texts[id])
        found[commit] = _rows([*paths, *scripts, *lost.get(commit, [])])
    return found


def _removed_symbols(git: Git, commits: list[str]) -> dict[str, list[Removal]]:
    """Return the symbols that each commit removed. New files are most of a diff, so they are read only if any went."""
    edits = _patches(git, commits, "--diff-filter=a")
    lost = {commit: removals.removed_symbols(patch) for commit, patch in edits.items()}
    losing = [commit for commit in lost if lost[commit]]
    for commit, new_files in _patches(git, losing, "--diff-filter=A").items():
        moved = removals.added_symbols(new_files)
        lost[commit] = [removal for removal in lost[commit] if removal.name not in moved]
    return lost


def _patches(git: Git, commits: list[str], selection: str) -> dict[str, str]:
    stdin = "".join(f"{commit}\n" for commit in commits)
    printed = git.run("diff-tree", "--stdin", *removals.PATCH, selection, "--", *removals.CODE, stdin=stdin)
    return removals.split_patches(printed)


def _rows(found: Iterable[Removal]) -> _Rows:
    return [removal[:-1] for removal in found]
