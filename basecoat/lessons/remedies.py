"""What a task's commands teach: what made a failing one pass, and the steps that ended in a pass.

No text is taken from a tool's output but the name of an error, from a fixed list, so output cannot write a lesson.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from basecoat.sessions import checks, units
from basecoat.sessions.turns import Turn
from basecoat.shell import parse, purposes

MAX_STEPS = 8
_MAX_REMEDIES = 3
_MAX_DISTANCE = 30

_SETUP_ERROR = re.compile(
    r"\b(?:ModuleNotFoundError|ImportError|ClassNotFoundException|NoClassDefFoundError|E(?:NOENT|ACCES|CONNREFUSED"
    r"|ADDRINUSE|RESOLVE|MFILE)|(?i:command not found|cannot find module|no module named|permission denied"
    r"|connection refused|address already in use|out of memory|externally-managed-environment|missing script))\b"
)
_ERROR = re.compile(r"\b[A-Z][A-Za-z]{2,24}(?:Error|Exception)\b")
_SETUP_FILE = re.compile(
    r"(?i)(?:\.(?:toml|ini|cfg|conf|ya?ml|lock|gradle|csproj|mod)|(?:package|tsconfig)[\w.]*\.json|conftest\.py"
    r"|pom\.xml|makefile|dockerfile|requirements[\w-]*\.txt|\.config\.\w+|\.\w+rc)$"
)
_NOISE = re.compile(r"^(?:cd \S+ *(?:&&|;) *)+| *2>&1| *\| *(?:head|tail|grep|tee|cat)\b.*")
_ASIDE = re.compile(
    r"(?:git (?:add|commit|push|branch|stash|rev-parse|grep|blame)|gh|sleep|tree|stat|file|env|printenv|nl|awk|jq"
    r"|diff|ps|less|test|true|printf|apply_patch)\b|\S+ (?:-[ce] |- |--(?:version|help)\b|(?:list|show|ls|ps)\b)|.*<<"
)
_SETUP_WORDS = frozenset(("chmod", "export", "generate", "install", "migrate", "source", "start", "up", "venv"))
_NARROWS = re.compile(
    r".*(?:::|\.\w{1,4}$)|-(?:k|t|run|x|q|v+|s|-verbose|-deselect|-ignore|-filter|-no-verify|-force|f)\b"
)


class Run(NamedTuple):
    at: int
    command: str
    turn: Turn


class Fix(NamedTuple):
    turn: Turn
    """The call that passed."""
    text: str
    key: str
    files: list[str]
    is_setup: bool
    """Whether the remedy changed the environment. Any other fix is worth keeping only if it recurs."""


def may_teach(task: Sequence[Turn]) -> bool:
    """Return whether a task ran two commands, which any lesson needs. This is quick, and rules out most tasks."""
    return len([turn for turn in task if turn.ok is not None and (turn.command or not turn.changed)]) > 1


def runs(task: Sequence[Turn]) -> list[Run]:
    """Return the commands that did something, and whose outcome is known."""
    found = []
    for at, turn in enumerate(task):
        if turn.role != "tool" or turn.ok is None or "\n" in turn.command or units.LOOKING.match(turn.command):
            continue
        command = _step(units.command_of(turn))
        if command:
            found.append(Run(at, command, turn))
    return found


@lru_cache(4096)
def _step(command: str) -> str:
    """Return a command without its noise, or nothing if it only looks around, or was cut or redacted."""
    command = _NOISE.sub("", command).removeprefix("$ ")
    is_whole = not re.search(r"[`…]|\[redacted", command)
    return command if is_whole and not units.LOOKING.match(command) and not _ASIDE.match(command) else ""


def fixes(task: Sequence[Turn], ran: list[Run]) -> Iterator[Fix]:
    """Yield what made failing commands pass. Each pass is paired with the latest failure of it, or of one like it."""
    failed: list[Run] = []
    for run in ran:
        failed = [old for old in failed if run.at - old.at <= _MAX_DISTANCE]
        if not run.turn.ok:
            failed.append(run)
            continue
        same = [old for old in failed if old.command == run.command]
        related = same or [old for old in failed if _is_variant(old, run)]
        if related:
            failure = related[-1]
            between = [step.command for step in ran if failure.at < step.at < run.at and step.turn.ok]
            fix = _fix(task, failure, run, between)
            if fix:
                yield fix
            if same or fix:
                failed = [old for old in failed if old not in related]


def _is_variant(failure: Run, success: Run) -> bool:
    """Return whether two commands ask for the same job in different ways. Running fewer tests is not that."""
    old, new = failure.command.split(), success.command.split()
    added, dropped = [word for word in new if word not in old], [word for word in old if word not in new]
    if not added or any(map(_NARROWS.match, added)):
        return False
    if not dropped:
        return new[: len(old)] != old or added[0].startswith("-")
    same_arguments = len(old) > 1 and old[1:] == new[len(new) - len(old) + 1 :]
    both_check = checks.is_check(failure.command) and checks.is_check(success.command)
    one_flag = len(dropped) == 1 and dropped[0].startswith("-") and added[0].startswith("-")
    testing = both_check and "test" in failure.command and "test" in success.command and old[0] != new[0]
    return bool(same_arguments or one_flag or testing)


def _fix(task: Sequence[Turn], failure: Run, success: Run, between: list[str]) -> Fix | None:
    """Return the lesson in what happened between a failure and a success, or None if there is no plain one."""
    turns = task[failure.at + 1 : success.at]
    changed = list(dict.fromkeys(path for turn in turns for path in turn.changed))
    setup = _SETUP_ERROR.search(failure.turn.text)
    error = setup or _ERROR.search(failure.turn.text)
    start = f"`{failure.command}` failed" + (f" ({error[0]})" if error else "")
    remedies = list(dict.fromkeys(step for step in between if not changed or not checks.is_check(step)))
    remedies = [step for step in remedies if not _is_like(step, failure.command)]
    if len(remedies) > _MAX_REMEDIES or len(changed) > _MAX_REMEDIES:
        return None
    steps = [f"`{step}`" for step in remedies]
    is_setup = any(map(_changes_environment, remedies)) or bool(setup and changed)
    if success.command != failure.command:
        # After an edit, nothing says that the new spelling is what helped.
        if changed:
            return None
        after = f" after {' and '.join(steps)}" if steps else ""
        text = f"{start}; `{success.command}` passed{after}."
        key = "\n".join([failure.command, *remedies, success.command])
        return Fix(success.turn, text, key, files=[], is_setup=is_setup)
    # An edit that turns a test green is just the day's work, unless it was to the set-up.
    if not all(map(_SETUP_FILE.search, changed)) or not (steps or changed):
        return None
    if changed:
        steps.append(f"a change to {', '.join(changed)}")
    text = f"{start}, then passed after {' and '.join(steps)}."
    key = "\n".join([failure.command, *remedies, *changed])
    return Fix(success.turn, text, key, files=changed, is_setup=is_setup)


def _changes_environment(step: str) -> bool:
    """Return whether a command installs, starts or configures something."""
    for command in parse.commands(step):
        if "deps" in purposes.kinds_of(command):
            return True
    return not _SETUP_WORDS.isdisjoint(step.split()[:4])


def _is_like(step: str, command: str) -> bool:
    return step.startswith(f"{command} ") or command.startswith(f"{step} ")


def solved_paths(task: Sequence[Turn], ran: list[Run]) -> Iterator[tuple[Turn, str]]:
    """Yield, for each prompt that was answered with a pass, its last call and its steps, one a line."""
    prompts = [at for at, turn in enumerate(task) if turn.role == "user"]
    for _, group in groupby(ran, key=lambda run: bisect(prompts, run.at)):
        answer = list(group)
        steps = _path(answer)
        if steps:
            yield answer[-1].turn, "\n".join(steps)


def _path(ran: list[Run]) -> list[str]:
    """Return the steps up to the last check, if that passed. Two checks alone are too few for a skill."""
    last = next((run for run in reversed(ran) if checks.is_check(run.command)), None)
    if last is None or not last.turn.ok:
        return []
    before = [run.command for run in ran if run.turn.ok and run.at < last.at and run.command != last.command]
    steps = [*dict.fromkeys(step for step in before if not _is_like(step, last.command)), last.command]
    does_work = any(not checks.is_check(step) or re.search(r"make (?!test|lint|check)", step) for step in steps[:-1])
    fewest = 2 if does_work else 3
    return steps if fewest <= len(steps) <= MAX_STEPS else []
