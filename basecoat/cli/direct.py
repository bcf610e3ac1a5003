"""The two commands that agents and hooks run most, as far as they work without Typer."""

import json
import sys

from basecoat.cli import output
from basecoat.cli.common import workspace
from basecoat.ranking import disclosure
from basecoat.ranking.disclosure import LookupResult


def lookup(words: list[str]) -> None:
    """Run `lookup` with no option but `--json`."""
    as_json = "--json" in words
    query = " ".join(word for word in words if word != "--json")
    result = workspace().lookup(query, plain=not as_json)
    if as_json:
        print_json(result)
    else:
        print_hits(result)


def print_json(result: object) -> None:
    # Never indented: the budget is measured on this form.
    print(json.dumps(result, ensure_ascii=False), flush=True)


def print_hits(result: LookupResult) -> None:
    for line in disclosure.lines(result):
        output.line(*line)
    if not result["hits"] and "omitted" not in result:
        output.note("Nothing found.", "dim")
    for note in result["degraded"]:
        output.note(f"note: {note}")


def maintain(*, rebuild: bool = False, as_json: bool = False) -> None:
    """Run `maintain`, and exit with 1 if one of its jobs has failed."""
    result = workspace().maintain(rebuild=rebuild)
    if as_json:
        output.data(result)
    for job, reason in result["failed"].items():
        output.note(f"{job}: {reason}")
    if result["failed"]:
        sys.exit(1)
