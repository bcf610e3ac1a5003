"""One problem, as `check` reports it."""

import os
from typing import TypedDict


class Issue(TypedDict):
    path: str
    line: int | None
    severity: str
    kind: str
    message: str
    fixable: bool


def issue(
    kind: str, path: str, message: str, line: int | None = None, *, error: bool = False, fixable: bool = False
) -> Issue:
    """Return a problem. One outside the working tree is always a warning."""
    severity = "error" if error and not os.path.isabs(path) else "warning"
    return Issue(path=path, line=line, severity=severity, kind=kind, message=message, fixable=fixable)
