"""Letting a person change some text in their own editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from basecoat import files
from basecoat.errors import BasecoatError, UsageError


@contextmanager
def edited(text: str) -> Iterator[str]:
    """Open the text in the user's editor, and yield the result. If the block fails, the edit is kept."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise UsageError("there is no terminal to open an editor in; give the new text as an argument")
    with tempfile.NamedTemporaryFile(suffix=".md", prefix="basecoat-", delete=False) as file:
        file.write(text.encode())
    path = Path(file.name)
    command = shlex.split(editor or ("notepad" if os.name == "nt" else "vi"), posix=os.name != "nt")
    try:
        if subprocess.run([*command, path]).returncode:
            raise BasecoatError(f"{command[0]} failed, so nothing was changed")
        yield files.read_text(path)
    except (BasecoatError, OSError) as error:
        raise BasecoatError(f"{error} (your edit is kept in {path})") from None
    path.unlink()
