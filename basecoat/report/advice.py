"""What a person should do next: the fixes, and the steps of setting up that are still open."""

from collections.abc import Iterator
from typing import TypedDict

from basecoat import hosts
from basecoat.adopt.results import LEAST_TOKENS
from basecoat.model import counted
from basecoat.report.commands import PRIVATE_REPORT, command
from basecoat.report.facts import Facts
from basecoat.report.memories import Row
from basecoat.report.patterns import TOP

_OF_A_KIND = 3
"""The most fixes of one kind. The rest are in their section."""


class Fix(TypedDict):
    """`section` is the part of the report that has the detail."""

    problem: str
    advice: str
    command: str
    section: str


def fixes(facts: Facts) -> list[Fix]:
    """Return what saves most first: tokens on every request, then people's time, then what can mislead an agent."""
    kinds = (_savings, _corrections, _overridden, _problems, _stale, _disputed, _upkeep, _gaps)
    return [fix for kind in kinds for fix in list(kind(facts))[:_OF_A_KIND]]


def setup(facts: Facts) -> list[Fix]:
    """Return the steps that have not been taken. CI is asked only for those that it can see."""
    installed, steps = facts["installed"], []
    if installed is not None and set(installed).isdisjoint(hosts.NAMES):
        advice = "Hooks then bring each rule when it applies, and check the guards."
        steps.append(_fix("Connect your agents", advice, command("install"), "happened"))
    if not any(row["scope"] != "personal" for row in facts["memories"]):
        advice = 'Your agent can find some in the history; `basecoat remember "TEXT"` stores one of your own.'
        steps.append(_fix("Store a first memory", advice, command("learn", "--history"), "happened"))
    if installed is not None and "git" not in installed:
        advice = "It checks guards and drift in each commit."
        steps.append(_fix("Add the commit hook", advice, command("install", "git"), "happened"))
    if installed is not None and not facts["patterns"]["sessions"]:
        advice = "They stay on this machine."
        steps.append(_fix("Bring in past sessions", advice, command("session", "import"), "patterns"))
    return steps


def _fix(problem: str, advice: str, line: str, section: str) -> Fix:
    return Fix(problem=problem, advice=advice, command=line, section=section)


def _of_memory(row: Row, problem: str) -> Fix:
    return _fix(f"{row['id']} {problem}", f"{row['action']}.", row["command"], "memories")


def _savings(facts: Facts) -> Iterator[Fix]:
    for file in facts["rules"]["files"]:
        if file["spare"] >= LEAST_TOKENS:
            problem = f"{file['path']} could save {file['spare']:,} tokens on an average request"
            advice = "Conduct stays in the file, and the rest arrives when it applies. This shows what would move."
            yield _fix(problem, advice, file["command"], "rules")


def _corrections(facts: Facts) -> Iterator[Fix]:
    for repeated in facts["corrections"]:
        problem = f"{repeated['id']} had to be said again {counted(repeated['times'], 'time')}"
        advice = "See whether its cues fire. Give it one that does, or a guard."
        yield _fix(problem, advice, command("show", repeated["id"]), "corrections")


def _overridden(facts: Facts) -> Iterator[Fix]:
    for row in facts["memories"]:
        if row["overridden"]:
            yield _of_memory(row, f"was overridden in {row['stops']['repeated']:,} of {row['stops']['fired']:,} stops")


def _problems(facts: Facts) -> Iterator[Fix]:
    drift = [problem for problem in facts["problems"] if problem["kind"] == "drift"]
    conflicts = len(facts["problems"]) - len(drift)
    if drift:
        problem = counted(len(drift), "instruction names", "instructions name") + " what is gone"
        advice = "This follows the sure renames, and lists the rest."
        yield _fix(problem, advice, command("check", "--fix"), "problems")
    if conflicts:
        problem = counted(conflicts, "rule contradicts", "rules contradict") + " another"
        yield _fix(problem, "Change one side, or say where each applies.", command("check"), "problems")
    if facts["skipped"]:
        problem = counted(len(facts["skipped"]), "file is", "files are") + " withheld or unreadable"
        advice = "Searches and hooks leave out what is unsafe, broken or in conflict."
        yield _fix(problem, advice, command("check"), "problems")


def _stale(facts: Facts) -> Iterator[Fix]:
    return (_of_memory(row, "cites code that has changed") for row in facts["memories"] if row["stale"])


def _disputed(facts: Facts) -> Iterator[Fix]:
    return (_of_memory(row, "is disputed") for row in facts["memories"] if row["disputed"] and not row["stale"])


def _upkeep(facts: Facts) -> Iterator[Fix]:
    due = sum(row["due"] for row in facts["memories"])
    if due:
        problem = counted(due, "memory is", "memories are") + " due to move"
        yield _fix(problem, "The prompt has not caught up with what is used.", command("promote"), "memories")


def _gaps(facts: Facts) -> Iterator[Fix]:
    if facts["private"]:
        advice, line = "Store the answer as a memory. Your agent can look for it in your sessions.", command("learn")
    else:
        advice, line = "The private report has the wording.", PRIVATE_REPORT
    questions, failures = len(facts["unanswered"]), len(facts["patterns"]["failures"])
    if questions:
        problem = _at_least(questions) + counted(questions, "question keeps", "questions keep") + " finding nothing"
        yield _fix(problem, advice, line, "patterns")
    if failures:
        problem = _at_least(failures) + counted(failures, "failure recurs", "failures recur") + " across sessions"
        yield _fix(problem, advice, line, "patterns")


def _at_least(length: int) -> str:
    """Return what goes before the length of a list that is cut at `TOP`."""
    return "At least " if length >= TOP else ""
