"""What `adopt` reports: where each passage goes, and what a request costs before and after."""

from collections.abc import Sequence
from typing import Any, TypedDict

from basecoat.adopt import plan_file, planning, replay, rewriting
from basecoat.adopt.adoption import Adoption
from basecoat.adopt.originals import Original
from basecoat.adopt.placing import STAY
from basecoat.adopt.planning import Entry
from basecoat.authoring.views import Contradiction, Refusal
from basecoat.delivery.cues import Cues
from basecoat.library import frontmatter
from basecoat.model import tokens

WHO_LOSES = (
    "Most moved rules arrive by themselves only for agents that run basecoat. Teammates without it, and cloud agents "
    "such as Copilot's coding agent and code review, get what stays in the file, a line that says where the rest is, "
    "and the rules for paths that `compile` writes as their host's rule files."
)
LEAST_SAVING = 0.15
LEAST_TOKENS = 300


class AdoptedFile(TypedDict):
    """`tokens_after` is the file once its rules are moved, whether or not they were.

    `task_before` and `task_after` are what it costs an average request of an average task, with its memories.
    `prohibitions` counts the passages that stay because they are about conduct.
    """

    path: str
    scope: str
    rules: int
    created: int
    prohibitions: int
    refused: list[Refusal]
    ids: list[str]
    passages: list[dict[str, Any]]
    tokens_before: int
    tokens_after: int
    task_before: int
    task_after: int


class Adopted(TypedDict):
    """`task_after` includes basecoat's own `overhead`. `commits` were replayed; with none, tasks were made up."""

    files: list[AdoptedFile]
    moved: bool
    dry_run: bool
    plan: str
    warning: str
    dropped_guards: list[str]
    conflicts: dict[str, list[Contradiction]]
    tokens_before: int
    tokens_after: int
    task_before: int
    task_after: int
    overhead: int
    commits: int
    worth_moving: bool


def of_file(adoption: Adoption, entries: Sequence[Entry], tasks: Sequence[replay.Task], *, move: bool) -> AdoptedFile:
    """Return the report on an instruction file, before anything is written."""
    original = adoption.original
    before, after = _size(original.text), _size(adoption.rest(entries))
    moved = planning.memories(entry for entry in entries if entry.to != STAY).values()
    memories = [
        (planning.joined(entry.cues for entry in group), tokens(rewriting.as_text(adoption.lines_of(group))))
        for group in moved
    ]
    known = {memory.path for memory in adoption.copies}
    result = empty(original)
    result.update(
        {
            "rules": len(entries),
            "created": sum(adoption.path_of(name) not in known for name in adoption.groups(entries, move=move)),
            "prohibitions": sum(entry.why.startswith("conduct") for entry in entries),
            "refused": adoption.refused,
            "passages": list(map(plan_file.describe, entries)),
            "tokens_before": before,
            "tokens_after": after,
            "task_before": _request_cost(original, before, tasks),
            "task_after": _request_cost(original, after, tasks) + replay.delivered(memories, tasks),
        }
    )
    return result


def empty(original: Original) -> AdoptedFile:
    """Return the report on a file of which nothing moves."""
    size = _size(original.text)
    return {
        "path": original.name,
        "scope": original.owner,
        "rules": 0,
        "created": 0,
        "prohibitions": 0,
        "refused": [],
        "ids": [],
        "passages": [],
        "tokens_before": size,
        "tokens_after": size,
        "task_before": 0,
        "task_after": 0,
    }


def total(found: list[AdoptedFile], *, overhead: int = 0, commits: int = 0) -> Adopted:
    """Return the report on all the files, of a run that changed nothing."""
    before = sum(file["task_before"] for file in found)
    after = sum(file["task_after"] for file in found) + overhead
    return {
        "files": found,
        "moved": False,
        "dry_run": False,
        "plan": "",
        "warning": "",
        "dropped_guards": [],
        "conflicts": {},
        "tokens_before": sum(file["tokens_before"] for file in found),
        "tokens_after": sum(file["tokens_after"] for file in found),
        "task_before": before,
        "task_after": after,
        "overhead": overhead,
        "commits": commits,
        "worth_moving": before - after >= max(LEAST_TOKENS, LEAST_SAVING * before),
    }


def _size(text: str) -> int:
    return tokens(frontmatter.parse(text).body.strip())


def _request_cost(original: Original, size: int, tasks: Sequence[replay.Task]) -> int:
    """Return what the file costs an average request, as its host loads it."""
    if original.scope.is_on_request:
        return 0
    if not original.scope.globs:
        return size
    return replay.delivered([(Cues(apply_to=original.scope.globs), size - replay.WRAPPING)], tasks)
