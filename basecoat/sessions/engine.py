"""The names that we use from DuckDB. It is imported when one is first used, since that doubles a command's time."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        import duckdb

        return getattr(duckdb, name)
