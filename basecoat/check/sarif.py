"""The problems of `check` as SARIF 2.1.0, which code scanning services read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from basecoat import __version__
from basecoat.check.issues import Issue

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def log(problems: Sequence[Issue]) -> dict[str, Any]:
    """Return a log of one run. Each kind of problem is a rule."""
    kinds = dict.fromkeys(problem["kind"] for problem in problems)
    rules = [{"id": kind, "shortDescription": {"text": f"basecoat check: {kind}"}} for kind in kinds]
    driver = {"name": "basecoat", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": [_result(problem) for problem in problems]}
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(problem: Issue) -> dict[str, Any]:
    path = problem["path"]
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": problem["line"] or 1}}
    # In a message, square brackets make a link.
    text = problem["message"].replace("[", "\\[").replace("]", "\\]")
    return {
        "ruleId": problem["kind"],
        "level": problem["severity"],
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
    }
