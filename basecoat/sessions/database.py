"""The DuckDB file. One process at a time opens it; a damaged file is set aside, and a newer one is refused."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, TypeVar

from basecoat import files, state
from basecoat.errors import BasecoatError, BusyError
from basecoat.repo import Repo
from basecoat.sessions import engine, turn_index
from basecoat.sessions.schema import MIGRATIONS

T = TypeVar("T")

PATIENCE = 3600
"""Seconds that a command waits for another of ours. The lock dies with its process, so whoever holds it is working."""

PAGE_BYTES = 4_000_000
_ROW_BYTES = 1000

CONFIG: dict[str, Any] = {
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,
    # Each checkpoint writes the newest blocks again.
    "checkpoint_threshold": "64MB",
}
# DuckDB fills whatever it is allowed with cache, so a writer starts small, and again with more if its rows are wide.
_MEMORY = ("130MB", "180MB", "300MB", "4GB")
_HELD = ("Could not set lock", "different configuration", "already open", "used by another process", "handle conflict")
_FULL = ("could not allocate block", "failed to allocate", "failed to pin block")
_NEWER = ("with version number", "newer version")
_DAMAGED = (
    "not a valid DuckDB",
    "Corrupt database",
    "Could not read enough bytes",
    "Could not read all bytes",
    "replaying WAL",
    "Corrupt WAL",
    "Failed to deserialize",
)


class _DamagedError(BasecoatError):
    pass


class Store:
    """The open database. `run` gives one to a job."""

    def __init__(self, repo: Repo, db: "engine.DuckDBPyConnection") -> None:
        self.repo = repo
        self.db = db

    def rows(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self.db.execute(sql, values).fetchall()

    def records(self, sql: str, *values: object) -> list[dict[str, Any]]:
        rows = self.rows(sql, *values)
        names = [column[0] for column in self.db.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def turns(self, columns: str, where: str, *values: object) -> Iterator[tuple[Any, ...]]:
        """Yield these columns of the committed turns that fit `where`: session by session, in order of time.

        Only their numbers are sorted, and their text comes a page at a time, so no session is too large.
        """
        with self.db.cursor() as order, self.db.cursor() as reader, ThreadPoolExecutor(1) as pool:

            def fetch(page: list[int]) -> list[tuple[Any, ...]]:
                return reader.execute(_PAGE.format(columns=columns), [min(page), max(page), str(page)]).fetchall()

            order.execute(_IN_ORDER.format(where=where), values)
            sizes = chain.from_iterable(iter(lambda: order.fetchmany(10_000), []))
            pages = in_batches(sizes, lambda turn: turn[1] + _ROW_BYTES, PAGE_BYTES)
            fetches = (pool.submit(fetch, [n for n, _ in page]) for page in pages)
            # DuckDB gets the next page ready on another core.
            for current, _ in pairwise(chain(fetches, [None])):
                yield from current.result() if current else ()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.begin()
        try:
            yield
        except engine.FatalException:
            raise
        except BaseException:
            self.db.rollback()
            raise
        self.db.commit()

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self.insert_json(table, [json.dumps(rows).encode()])

    def insert_json(self, table: str, lists: list[bytes], first: int | None = None) -> None:
        """Add JSON lists of rows, which is a hundred times faster than binding the rows one by one.

        Times are ISO text or microseconds. With `first`, the column `n` numbers the rows from there.
        """
        columns = {name: kind for name, kind, *_ in self.rows(f"DESCRIBE {table}") if first is None or name != "n"}
        cells = {}
        for at, (name, kind) in enumerate(columns.items(), 1):
            cells[f'"{name}"'] = _CELLS.get(kind, f"#::{kind}").replace("#", f"cell[{at}]")
        if first is not None:
            cells["n"] = f"{first - 1} + row_number() OVER ()"
        self.rows(f"INSERT INTO {table} ({', '.join(cells)}) SELECT {', '.join(cells.values())} FROM {_ROWS}", lists)

    def select(self, values: Iterable[str]) -> None:
        """Fill the temporary table `chosen(id)`, for statements about many sessions or units."""
        self.rows("CREATE OR REPLACE TEMP TABLE chosen (id VARCHAR)")
        self.insert("chosen", [(value,) for value in values])

    def counter(self, name: str) -> int:
        return int(self.rows("SELECT coalesce(max(value), 0) FROM counters WHERE name = ?", name)[0][0])

    def set_counter(self, name: str, value: int) -> None:
        self.rows("DELETE FROM counters WHERE name = ?", name)
        self.rows("INSERT INTO counters VALUES (?, ?)", name, value)

    def rewrite(self) -> None:
        """Copy the live rows to a new file, since deleted text stays in the old one."""
        path = state.STORE.path(self.repo)
        fresh = _scratch(self.repo)
        name, memory = self.rows("SELECT current_database(), current_setting('memory_limit')")[0]
        self.rows("CHECKPOINT")
        self.rows(f"ATTACH {quoted(fresh)} AS fresh (STORAGE_VERSION '{CONFIG['storage_compatibility_version']}')")
        self.rows(f'COPY FROM DATABASE "{name}" TO fresh')
        self.rows("DETACH fresh")
        self.db.close()
        files.rename(fresh, path)
        self.db = engine.connect(path, config=CONFIG | {"memory_limit": memory})


_IN_ORDER = """
    SELECT n, size FROM (
        SELECT session, time, n, coalesce(strlen(text), 0) + coalesce(strlen(command), 0) AS size
        FROM turns WHERE {where}
    ) JOIN sessions ON session = sessions.id ORDER BY number, time, n
"""
_PAGE = """
    SELECT {columns} FROM turns JOIN (
        SELECT unnest(page) AS n, generate_subscripts(page, 1) AS place FROM (SELECT $3::BIGINT[] AS page)
    ) USING (n) WHERE turns.n BETWEEN $1 AND $2 ORDER BY place
"""


def in_batches(values: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Yield the values in lists, each of which ends as soon as its sizes add up to `limit`."""
    batch, size = [], 0
    for value in values:
        batch.append(value)
        size += size_of(value)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


# The lists come as a column: DuckDB would parse a constant while it plans, which is several times slower.
_ROWS = """(SELECT unnest(from_json(decode(list), '[["VARCHAR"]]')) AS cell FROM (SELECT unnest(?) AS list))"""
_CELLS = {
    "VARCHAR": "nullif(#, '')",
    "VARCHAR[]": """if(# = '[]', [], from_json(#, '["VARCHAR"]'))""",
    "TIMESTAMP": "CASE WHEN # LIKE '%Z' THEN #::TIMESTAMP ELSE make_timestamp(#::BIGINT) END",
}


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def run(repo: Repo, job: Callable[[Store], T], *, wait: float = PATIENCE, read_only: bool = False) -> T:
    """Do a job with the store open. A writing job may be started again: with more memory, or on an empty store.

    Raises BusyError if another program has the file open, or another process of ours for longer than `wait`.
    """
    path = state.STORE.path(repo)
    with state.STORE.locked(repo, wait):
        if not read_only:
            state.TALLY.path(repo).unlink(missing_ok=True)
        try:
            return _attempt(repo, path, job, read_only)
        except _DamagedError:
            aside = state.DAMAGED_STORES.path(repo, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}")
            log = Path(f"{path}.wal")
            if log.exists():
                log.rename(f"{aside}.wal")
            path.rename(aside)
            if read_only:
                _create(repo, path)
                raise BasecoatError(f"{aside} {state.STORE_DAMAGED}") from None
            return _attempt(repo, path, job, read_only)


def _attempt(repo: Repo, path: Path, job: Callable[[Store], T], read_only: bool) -> T:
    def once(memory: str) -> T:
        store = Store(repo, engine.connect(path, read_only=read_only, config=CONFIG | {"memory_limit": memory}))
        try:
            _migrate(store, _version(store, path))
            return job(store)
        finally:
            store.db.close()

    try:
        if not path.exists():
            _create(repo, path)
        tried_first = () if read_only else _MEMORY[:-1]
        for memory in tried_first:
            try:
                return once(memory)
            except engine.Error as error:
                if not _needs_memory(error):
                    raise
        return once(_MEMORY[-1])
    except engine.Error as error:
        raise _explained(error, path) from error


def _needs_memory(error: Exception) -> bool:
    return isinstance(error, engine.OutOfMemoryException) or any(sign in str(error) for sign in _FULL)


def _explained(error: "engine.Error", path: Path) -> BasecoatError:
    message = str(error)
    if any(sign in message for sign in _HELD):
        return BusyError(f"another program has {path} open; close it. New events wait safely in the journal")
    if any(sign in message for sign in _NEWER):
        return BasecoatError(f"{path} was written by a newer DuckDB; upgrade basecoat")
    kind = _DamagedError if any(sign in message for sign in _DAMAGED) else BasecoatError
    return kind(f"{path}: {message.splitlines()[0]}")


def _create(repo: Repo, path: Path) -> None:
    """Create an empty store and index, and drop the old import cursors. A kill never leaves half a file."""
    turn_index.create(repo)
    for stale in (state.CURSORS.path(repo), Path(f"{path}.wal")):
        stale.unlink(missing_ok=True)
    fresh = _scratch(repo)
    with engine.connect(fresh, config=CONFIG) as db:
        _migrate(Store(repo, db), version=0)
    files.rename(fresh, path)


def _scratch(repo: Repo) -> Path:
    state.NEXT_STORE.delete(repo)
    return state.NEXT_STORE.path(repo)


def _version(store: Store, path: Path) -> int:
    """Return how many migrations the store has had. One that a later release wrote is refused."""
    try:
        version: int = store.rows("SELECT coalesce(max(version), 0) FROM migrations")[0][0]
    except engine.CatalogException:
        return 0
    state.require_version(path, version, len(MIGRATIONS))
    return version


def _migrate(store: Store, version: int) -> None:
    for number, change in enumerate(MIGRATIONS[version:], version + 1):
        with store.transaction():
            store.rows("CREATE TABLE IF NOT EXISTS migrations (version INTEGER)")
            store.rows(change)
            store.rows("INSERT INTO migrations VALUES (?)", number)
