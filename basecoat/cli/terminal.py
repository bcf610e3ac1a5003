"""Tables and progress bars. Rich is slow to import, so this is loaded only when there is a terminal to draw on."""

import atexit
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table
from rich.text import Text


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    headings = [Column(Text(name), overflow="fold") for name in columns]
    grid = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*map(Text, row))
    Console().print(grid)


def start_progress() -> Progress:
    """Start a display on standard error that vanishes when it is stopped, or at exit."""
    progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    progress.start()
    atexit.register(progress.stop)
    return progress
