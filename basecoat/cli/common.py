"""What the commands share: the workspace of the current folder, a progress bar and standard input."""

import sys
import time
from typing import TYPE_CHECKING

from basecoat import files
from basecoat.errors import BasecoatError
from basecoat.workspace import Workspace

if TYPE_CHECKING:
    from rich.progress import Progress


def workspace(doing: str = "Indexing", max_age: float = 0) -> Workspace:
    return Workspace(max_age=max_age, progress=_Bar(doing) if sys.stderr.isatty() else None)


def text_or_input(text: str, limit: int = files.MAX_FILE_BYTES) -> str:
    """Return the text, or standard input if the text is `-`."""
    if text != "-":
        return text
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise BasecoatError(f"standard input is larger than the limit of {limit / 1_000_000:g} MB; split it")
    return data.decode("utf-8-sig", "surrogateescape")


def is_interactive() -> bool:
    """Return whether a person is there to see a question and answer it."""
    return sys.stdin.isatty() and sys.stdout.isatty()


class _Bar:
    """Appears once work has taken a moment, and goes when it is done."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.started = time.monotonic()
        self.bar: Progress | None = None

    def __call__(self, done: int, total: int) -> None:
        if done == 1:
            self.started = time.monotonic()
        if self.bar is None and done < total and time.monotonic() - self.started > 0.15:
            from basecoat.cli import terminal

            self.bar = terminal.start_progress()
            self.task = self.bar.add_task(self.label)
        if self.bar is not None:
            self.bar.update(self.task, completed=done, total=total)
            if done >= total:
                self.bar.stop()
                self.bar = None
