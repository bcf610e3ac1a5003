"""Starting `basecoat maintain`, the one short-lived process that does heavy work after its caller has gone."""

import os
import sys
from contextlib import suppress
from pathlib import Path

# A host may kill an MCP server's whole process tree on exit, so the work starts from a process that ends at once.
_RELAY = "import subprocess, sys; subprocess.Popen(sys.argv[1:])"


def start(root: Path, *command: str) -> None:
    """Run a command of basecoat, by default `maintain`, in a process that outlives this one. It never raises."""
    import subprocess

    # -P keeps the repository's own files off the import path.
    work = [sys.executable, "-P", "-m", "basecoat", *(command or ["maintain"])]
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    with suppress(OSError):
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _RELAY, *work],
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=os.name != "nt",
            creationflags=flags,
        )
