"""Reverts, and files that nearly always change together, as passages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import log2

from basecoat import git, safety
from basecoat.commits import PATHS, Commit, log
from basecoat.lessons import passages, signals
from basecoat.lessons.passages import HISTORY, Passage
from basecoat.project.file_kinds import kinds_of
from basecoat.repo import Repo

MAX_COMMITS = 5000
MIN_TOGETHER = 5
NEARLY_ALWAYS = 0.85

_SWEEP = 30
"""A commit of more files than this says nothing about which belong together."""
_NAMED_FILES = 6
_REVERTS = re.compile(r"(?i)\breverts? (?:commit )?([0-9a-f]{7,64})\b\.?")
_REVERT_SUBJECT = re.compile(r"(?i)(?:\w+(?:\(.*?\))?: )?revert\b")
_BUMP_SUBJECT = re.compile(
    r"(?i)\w+\((?:release|deps)[\w-]*\):"
    r"|(?:\w+(?:\(.*?\))?: )?(?:(?:prepare )?release\b.*\d\.\d|bump |v?\d+\.\d+\.\d|version packages)"
)
"""A release or a new version of a dependency. A program changes those files together."""
_TRAILER = re.compile(r"(?mi)^(?:[\w-]+-by|change-id): .*")


def read(repo: Repo) -> list[Passage]:
    """Return the passages of the current branch's latest commits."""
    if not git.ask(repo.root, "rev-parse", "--verify", "--quiet", "HEAD"):
        return []
    commits = log(repo.root, f"-{MAX_COMMITS}", "--no-merges", *PATHS, required=True)
    return [*_reverts(commits), *_companions(repo, commits)]


def _reverts(commits: Sequence[Commit]) -> Iterator[Passage]:
    """Yield the reverts that still stand. The more one says about why, the likelier it is."""
    reverts = list(filter(_is_revert, commits))
    targets = {}
    for commit in reverts:
        if named := _REVERTS.search(commit.message):
            targets[commit.id] = named[1][:7]
    undone = set(targets.values())
    by_prefix = {commit.id[:7]: commit for commit in commits}
    for commit in reverts:
        original = by_prefix.get(targets.get(commit.id, ""))
        if commit.id[:7] in undone or (original and original.id in targets):
            continue
        text = passages.clipped(safety.redact(_TRAILER.sub("", commit.message)))
        reason = _REVERTS.sub("", text.partition("\n")[2])
        before = ", ".join(commit.paths[:_NAMED_FILES])
        if original:
            before += f": {safety.redact(_TRAILER.sub('', original.message))}"
        before = passages.clipped(before, passages.MAX_BEFORE)
        id = passages.name(HISTORY, commit.id)
        score = signals.wording(reason)
        yield Passage(id, HISTORY, text, before, score, time=commit.time, source=f"commit {commit.id[:10]}")


def _is_revert(commit: Commit) -> bool:
    """Return whether a commit undoes another. One that only lists a revert is a squashed pull request."""
    if _REVERT_SUBJECT.match(commit.message):
        return True
    return bool(_REVERTS.search(commit.message)) and "\n* " not in commit.message


def _companions(repo: Repo, commits: Sequence[Commit]) -> Iterator[Passage]:
    """Yield a passage for each existing file that hardly ever changed without certain others."""
    tracked = set(git.ls_files(repo.root))
    changes: Counter[str] = Counter()
    together: dict[str, Counter[str]] = defaultdict(Counter)
    latest: dict[str, Commit] = {}
    for commit in commits:
        changed = commit.paths
        if len(changed) > _SWEEP or _BUMP_SUBJECT.match(commit.message):
            continue
        # A lock file follows its manifest without anyone being told.
        paths = [path for path in changed if path in tracked and not _is_lock_file(path)]
        changes.update(paths)
        for path in paths:
            together[path].update(paths)
            latest.setdefault(path, commit)
    covered: list[set[str]] = []
    for path, total in changes.most_common():
        least = max(MIN_TOGETHER, NEARLY_ALWAYS * total)
        others = {other: count for other, count in together[path].most_common() if other != path and count >= least}
        if not others or any(group >= {path, *others} for group in covered):
            continue
        covered.append({path, *others})
        named = [f"{other} ({count})" for other, count in others.items()]
        if len(named) > _NAMED_FILES:
            named[_NAMED_FILES:] = [f"{len(named) - _NAMED_FILES} more files"]
        text = passages.clipped(f"Of {total} commits that changed {path}, nearly all also changed {', '.join(named)}.")
        before = passages.clipped(safety.redact(latest[path].subject), passages.MAX_BEFORE)
        id = passages.name(HISTORY, path)
        yield Passage(id, HISTORY, text, before, score=log2(total) / 2, time=latest[path].time, source="git log")


def _is_lock_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return "deps" in kinds_of(path) and ("lock" in name or name == "go.sum")
