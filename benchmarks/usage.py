"""Times reading a lookup's usage counts from packed rows, against plain JSON: `python -m benchmarks.usage`."""

import json
import random
import time
import timeit

from basecoat.ladder.packed_rows import PackedRows

SIZES = (100, 2000, 20_000)
ROWS_READ = 10


def measure(size: int) -> tuple[float, float]:
    """Return the CPU seconds to load `size` rows and read a few: packed, then as JSON."""
    rng = random.Random(size)
    rows = {f"domain:memory-{number}@0": tuple(rng.choices(range(5000), k=12)) for number in range(size)}
    wanted = rng.sample(list(rows), ROWS_READ)
    table = PackedRows()
    for name, row in rows.items():
        table[name] = row
    packed, plain = json.dumps(table.saved()), json.dumps(rows)

    def read_packed() -> object:
        loaded = PackedRows(json.loads(packed))
        return [loaded[name] for name in wanted]

    def read_plain() -> object:
        loaded = json.loads(plain)
        return [loaded[name] for name in wanted]

    return (
        min(timeit.repeat(read_packed, timer=time.process_time, number=1, repeat=15)),
        min(timeit.repeat(read_plain, timer=time.process_time, number=1, repeat=15)),
    )


if __name__ == "__main__":
    for size in SIZES:
        packed, plain = measure(size)
        print(f"{size:>6} rows: packed {packed * 1000:.2f} ms, JSON {plain * 1000:.2f} ms, {plain / packed:.1f}×")
