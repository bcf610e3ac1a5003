"""Guards on what a change adds. Reminders are warnings and blocks are errors, unless a person has excused them."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from basecoat import git, safety
from basecoat.check.change import Change
from basecoat.check.issues import Issue, issue
from basecoat.commits import PATCH, Commit, log
from basecoat.delivery import changes
from basecoat.delivery.firing import Action, Firing, breaches
from basecoat.errors import BasecoatError
from basecoat.files import MAX_FILE_BYTES
from basecoat.library import sources, staged
from basecoat.model import Memory
from basecoat.repo import Repo

LINE_EXCUSE = "basecoat: allow"
COMMIT_EXCUSE = "Basecoat-Allow:"
MAX_DIFF_BYTES = 50_000_000

# A line that is only indented anew, or moves with its file, is old code.
_DIFF = ("diff", *PATCH, "--no-relative", "--find-renames", "-w")
_LARGE_IS_BINARY = ("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}")
_WHOLE_FILES = 999_999
_SCISSORS = re.compile(r"(?m)^\S+ -+ >8 -+$")


class LargeChangeError(BasecoatError):
    """A diff is over the limit."""


class Finding(NamedTuple):
    memory: Memory
    firing: Firing

    @property
    def key(self) -> tuple[object, ...]:
        """What stays the same when other commits move the line."""
        return self.memory.id, self.firing.guard, self.firing.path, self.firing.found.strip()


def problems(change: Change, memories: Sequence[Memory]) -> list[Issue]:
    """Return a problem for each added line, changed file and commit subject that fires these memories' guards."""
    memories = [memory for memory in memories if not memory.agents]
    if not memories:
        return []
    commits = _commits(change)
    try:
        issues = [_issue(finding) for finding in _without_excused(change, _added(change, memories), commits)]
    except LargeChangeError as error:
        issues = [issue("guard", ".basecoat", f"No guard was run on the changed files: {error}.")]
    for commit in commits:
        issues += _subject_problems(commit, memories)
    return issues


def commit_problems(repo: Repo, message: str, memories: Sequence[Memory], *, by_agent: bool) -> list[Issue]:
    """Return the problems of the commit that is being made, given the text of its message file."""
    text = _SCISSORS.split(message)[0]
    commit = Commit("", git.run(repo.root, "stripspace", "--strip-comments", stdin=text.encode(errors="replace")))
    binding = []
    for memory in memories:
        if not _excuses(commit, memory):
            binding.append(memory)
        elif by_agent:
            binding.append(memory._replace(guards=tuple(guard for guard in memory.guards if guard.block)))
    subject = Commit("", commit.subject)  # Without its excuses, which have been applied.
    return problems(Change(repo, staged=True), binding) + list(_subject_problems(subject, binding))


def changed(change: Change, *, whole: bool = False) -> list[changes.Change]:
    """Return what a change does to each file. With `whole`, the unchanged lines come too."""
    repo = change.repo
    base = git.ask(repo.root, "rev-parse", "-q", "--verify", change.base)
    revisions = [base or git.run(repo.root, "hash-object", "-t", "tree", "--stdin")]
    if change.staged:
        revisions.append(staged.tree(repo))
    return _diff(repo, [*revisions, "--"], whole=whole)


def _diff(repo: Repo, arguments: list[str], *, whole: bool) -> list[changes.Change]:
    context = f"--unified={_WHOLE_FILES if whole else 0}"
    text = git.run_bytes(repo.root, *_LARGE_IS_BINARY, *_DIFF, context, *arguments)
    if len(text) > MAX_DIFF_BYTES:
        raise LargeChangeError(f"the change is larger than the limit of {MAX_DIFF_BYTES // 1_000_000} MB; split it")
    return changes.from_diff(text.decode(errors="replace"))


def _added(change: Change, memories: Sequence[Memory]) -> list[Finding]:
    """Return what the change fires. In a merge, what the other branch already has is old code too."""
    whole = _reads_syntax(memories)
    found = _findings(memories, changed(change, whole=whole))
    if found and change.base == "HEAD" and (change.repo.git_dir / "MERGE_HEAD").exists():
        theirs = _findings(memories, changed(change._replace(base="MERGE_HEAD"), whole=whole))
        new_to_them = {finding.key for finding in theirs}
        return [finding for finding in found if finding.key in new_to_them]
    return found


def _reads_syntax(memories: Sequence[Memory]) -> bool:
    return any(guard.kind == "forbid-code" for memory in memories for guard in memory.guards)


def _findings(memories: Sequence[Memory], files: list[changes.Change]) -> list[Finding]:
    # Instructions quote what they forbid.
    files = [file if sources.form(file.path) in (None, "doc") else file._replace(lines=()) for file in files]
    found = breaches(memories, Action(changes=files))
    findings = [Finding(breach.memory, firing) for breach in found for firing in breach.firings]
    return [one for one in findings if not (one.firing.number and _names(one.firing.found, LINE_EXCUSE, one.memory))]


def _names(line: str, mark: str, memory: Memory) -> bool:
    """Return whether a memory's id follows a mark in a line."""
    return memory.id in re.findall(r"[\w:/.-]*\w", line.lower().partition(mark.lower())[2])


def _excuses(commit: Commit, memory: Memory) -> bool:
    """Return whether a commit's message has a line that excuses it from a memory's guards."""
    trailers = [line for line in commit.message.split("\n") if line.lower().startswith(COMMIT_EXCUSE.lower())]
    return any(_names(line, COMMIT_EXCUSE, memory) for line in trailers)


def _commits(change: Change) -> list[Commit]:
    """Return the commits since the base, but for merges and those of bots."""
    if change.base == "HEAD":
        return []
    commits = log(change.repo.root, "--reverse", "--no-merges", f"{change.base}..HEAD", required=True)
    return [commit for commit in commits if not commit.is_by_bot]


def _without_excused(change: Change, found: list[Finding], commits: list[Commit]) -> list[Finding]:
    """Drop what was added only by commits that excuse it."""
    in_play = {finding.memory.id: finding.memory for finding in found}.values()
    memories = [memory for memory in in_play if any(_excuses(commit, memory) for commit in commits)]
    if not memories:
        return found
    excused: set[tuple[object, ...]] = set()
    unexcused = {finding.key for finding in _added(change._replace(base="HEAD"), memories)}
    for commit in commits:
        files = _diff(change.repo, [f"{commit.id}^!", "--"], whole=_reads_syntax(memories))
        for finding in _findings(memories, files):
            if _excuses(commit, finding.memory):
                excused.add(finding.key)
            else:
                unexcused.add(finding.key)
    return [finding for finding in found if finding.key not in excused or finding.key in unexcused]


def _subject_problems(commit: Commit, memories: Sequence[Memory]) -> Iterator[Issue]:
    binding = [memory for memory in memories if not _excuses(commit, memory)]
    for breach in breaches(binding, Action(subject=commit.subject)):
        for firing in breach.firings:
            yield _issue(Finding(breach.memory, firing), f"Commit {commit.id[:9]}: " if commit.id else "")


def _issue(finding: Finding, prefix: str = "") -> Issue:
    """Return a finding as a problem. One about a commit's subject is in no file, so it is shown at the rule."""
    memory, firing = finding
    path = firing.path or (".basecoat" if os.path.isabs(memory.path) else memory.path)
    masked = firing._replace(found=safety.mask(firing.found))
    message = f"{prefix}{masked.explain()} The rule ({memory.id}): {memory.pattern}"
    if firing.guard.block:
        ways = [f"`{LINE_EXCUSE} {memory.id}` in a comment on the line"] if firing.number else []
        ways.append(f"the line `{COMMIT_EXCUSE} {memory.id}` in the commit's message")
        message += f" A person can excuse it with {', or '.join(ways)}."
    return issue("guard", path, message, firing.number, error=firing.guard.block)
