"""Times reading a lookup's usage counts from packed rows, against plain JSON: `python -m benchmarks.usage`."""

import json
import random
from collections.abc import Callable
from typing import Any

from basecoat.ladder.packed_rows import PackedRows
from benchmarks.timing import Rows, calls, show

SIZES = (100, 2000, 20_000)
ROWS_READ = 10
RUNS = 40


def reads(save: Callable[[dict[str, tuple[int, ...]]], str], load: Callable[[str], Any]) -> Rows:
    """Time loading a table of each size and reading a few of its rows."""
    for size in SIZES:
        rng = random.Random(size)
        rows = {f"domain:memory-{number}@0": tuple(rng.choices(range(5000), k=12)) for number in range(size)}
        wanted = rng.sample(list(rows), ROWS_READ)

        def read(saved: str, wanted: list[str] = wanted) -> object:
            loaded = load(saved)
            return [loaded[name] for name in wanted]

        yield f"{size:,} rows", calls(read, [save(rows)] * RUNS)


def pack(rows: dict[str, tuple[int, ...]]) -> str:
    table = PackedRows()
    for name, row in rows.items():
        table[name] = row
    return json.dumps(table.saved())


if __name__ == "__main__":
    show("Beside JSON", reads(pack, lambda saved: PackedRows(json.loads(saved))), reads(json.dumps, json.loads))
