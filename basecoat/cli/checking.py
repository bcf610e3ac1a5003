"""`check` and `match`."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from basecoat import files
from basecoat.check.sarif import log
from basecoat.cli import output
from basecoat.cli.common import workspace
from basecoat.cli.options import Json
from basecoat.library import sources
from basecoat.model import counted

if TYPE_CHECKING:
    from basecoat.check.checker import CheckResult
    from basecoat.check.issues import Issue

app = typer.Typer()

SHOWN = 5
# Every broken header is named, since a host may be dropping that file's rules.
# Guards, drift and contradictions are what a person runs `check` to see.
_NEVER_FOLDED = ("header", "file", "guard", "drift", "conflict")
_RULE_FORMS = (*sources.RULE_FORMS, "hot-index")


@app.command()
def check(
    fix: Annotated[bool, typer.Option("--fix", help="Repair what has only one right answer.")] = False,
    everything: Annotated[bool, typer.Option("--all", help=f"Show every warning, not {SHOWN} of a kind.")] = False,
    staged: Annotated[
        bool, typer.Option("--staged", help="Check what is staged, what it breaks, and its guards.")
    ] = False,
    diff: Annotated[
        str | None, typer.Option("--diff", metavar="BASE", help="The same for the change since BASE.")
    ] = None,
    sarif: Annotated[
        Path | None, typer.Option("--sarif", metavar="FILE", help="Also write the problems as SARIF.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find drift, contradictions, secrets and faults in headers, globs and budgets. Exits 1 on errors only."""
    ws = workspace()
    result = ws.check(fix=fix, staged=staged, diff=diff)
    if sarif:
        files.write_atomic(ws.repo.checked(sarif), json.dumps(log(result["problems"]), indent=2) + "\n")
    if as_json:
        output.data(result)
    else:
        _print(result, everything)
    if result["errors"]:
        raise typer.Exit(1)


@app.command()
def match(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files; they need not exist yet.")],
    as_json: Json = False,
) -> None:
    """Show which instruction files apply to a path, and by which glob, narrowest first."""
    ws = workspace(max_age=60)
    found = ws.match(paths)
    for path, _, message in ws.catalog().problems(skipped=True):
        if sources.form(path) in _RULE_FORMS:
            output.note(f"warning: {path}: {message}")
    if as_json:
        output.data(found)
        return
    for path, rules in found.items():
        output.line((path, "bold"))
        width = min(60, max((len(rule["path"]) for rule in rules), default=0))
        for rule in rules:
            output.line(f"  {rule['path']:{width}}  ", (rule["glob"], "cyan"))
        if not rules:
            output.line(("  no instruction file applies", "dim"))


def _print(result: "CheckResult", everything: bool) -> None:
    for path in result["fixed"]:
        output.line(("fixed ", "green"), _one_line(path))
    annotate = os.environ.get("GITHUB_ACTIONS") == "true"
    seen: Counter[str] = Counter()
    for problem in result["problems"]:
        kind, severity = problem["kind"], problem["severity"]
        if severity == "warning" and not (everything or annotate or kind in _NEVER_FOLDED):
            seen[kind] += 1
            if seen[kind] > SHOWN:
                continue
        if annotate:
            output.line(_annotation(problem))
        else:
            print_problem(problem)
    folded = [f"{count - SHOWN} {kind}" for kind, count in seen.items() if count > SHOWN]
    if folded:
        output.line((f"Warnings not shown: {', '.join(folded)}. --all shows them.", "dim"))
    summary = f"{counted(result['files'], 'file')} checked: {counted(result['errors'], 'error')}, "
    summary += f"{counted(result['warnings'], 'warning')}."
    fixable = sum(problem["fixable"] for problem in result["problems"])
    if fixable:
        summary += f" `basecoat check --fix` repairs {fixable}."
    output.line(summary)


def print_problem(problem: "Issue") -> None:
    place = problem["path"] + (f":{problem['line']}" if problem["line"] else "")
    output.line(
        (_one_line(place), "bold"),
        (f": {problem['severity']}: ", "red" if problem["severity"] == "error" else "yellow"),
        _one_line(problem["message"]),
    )


def _annotation(problem: "Issue") -> str:
    """Return a workflow command, which GitHub shows beside the line in a pull request."""
    message = {ord(char): f"%{ord(char):02X}" for char in "%\r\n"}
    path = problem["path"].translate(message | {ord(":"): "%3A", ord(","): "%2C"})
    line = f",line={problem['line']}" if problem["line"] else ""
    return f"::{problem['severity']} file={path}{line}::{problem['message'].translate(message)}"


def _one_line(text: str) -> str:
    return text.replace("\n", " ")
