"""Estimating what a request will cost after a move, by replaying the repository's commits as an agent's tasks."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from basecoat import commits
from basecoat.delivery.cues import Cues, Progress, Step, advance, fired
from basecoat.project.file_kinds import kinds_of
from basecoat.shell.command import Command

COMMITS = 30
MAX_FILES = 12
"""A commit with more files is a reformatting or an import rather than a task."""
WRAPPING = 15
"""The tokens that a hook puts around each memory."""


class Task(NamedTuple):
    """A commit's message and the files that it changed."""

    prompt: str
    paths: tuple[str, ...]


def recent_tasks(root: Path) -> list[Task]:
    """Return the latest commits that could be tasks: no merges, nothing by bots, and not the first."""
    tasks = []
    for commit in commits.log(root, f"--max-count={3 * COMMITS}", *commits.ONE_PARENT, *commits.PATHS):
        if not commit.is_by_bot and 0 < len(commit.paths) <= MAX_FILES:
            tasks.append(Task(commit.message, tuple(commit.paths)))
    return tasks[:COMMITS]


def stand_ins(paths: Sequence[str]) -> list[Task]:
    """Return tasks for a repository without history: each changes one of its code files, spread evenly over them."""
    code = [path for path in paths if "code" in kinds_of(path)] or ["main.c"]
    return [Task("", (path,)) for path in code[:: max(1, len(code) // COMMITS)][:COMMITS]]


def delivered(memories: Sequence[tuple[Cues, int]], tasks: Sequence[Task]) -> int:
    """Return the tokens that memories, given by their cues and sizes, add to an average request of an average task."""
    return round(mean(mean(_requests(memories, task)) for task in tasks))


def _requests(memories: Sequence[tuple[Cues, int]], task: Task) -> Iterator[int]:
    """Yield the tokens that have arrived by each of a task's requests."""
    waiting, arrived = list(memories), 0
    for step, progress in _played(task):
        is_due = [bool(fired(cues, step, progress)) for cues, _ in waiting]
        arrived += sum(size + WRAPPING for _, size in compress(waiting, is_due))
        waiting = [memory for memory, due in zip(waiting, is_due, strict=True) if not due]
        yield arrived


@lru_cache(maxsize=COMMITS)
def _played(task: Task) -> list[tuple[Step, Progress]]:
    """Return each step of a task, with the progress after it."""
    progress, played = Progress(), []
    for step in _steps(task):
        progress = advance(progress, step)
        played.append((step, progress))
    return played


def _steps(task: Task) -> Iterator[Step]:
    """Yield the steps of a task: each file is read and edited, then the work is checked and committed."""
    yield Step("prompt", task.prompt)
    for path in task.paths:
        yield Step("read", paths=(path,))
        yield Step("edit", paths=(path,))
    yield Step("command", commands=(Command(("make", "test")),))
    yield Step("command", commands=(Command(("git", "commit")),))
