"""Running GitHub's `gh` so that it never waits for a person, and prints plain text."""

import shutil
import subprocess
from pathlib import Path

from basecoat import git
from basecoat.errors import BasecoatError

TIMEOUT_SECONDS = 60


class GhError(BasecoatError):
    """`gh` could not be started, or ran out of time."""


def is_installed() -> bool:
    return shutil.which("gh") is not None


def run(cwd: Path, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Return gh's exit status and what it printed."""
    environment = git.environment() | {"GH_PROMPT_DISABLED": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
    environment.pop("GH_FORCE_TTY", None)
    try:
        return subprocess.run(
            [shutil.which("gh") or "gh", *args],
            input=stdin,
            cwd=cwd,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except OSError as error:
        raise GhError(f"gh cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise GhError(f"gh gave no answer in {TIMEOUT_SECONDS} s") from None
