"""Rows of numbers by name, saved as one sorted string, so that reading a few rows never costs parsing them all."""

from bisect import bisect_left
from urllib.parse import quote, unquote

Row = tuple[int, ...]

_ERRORS = "surrogatepass"


class PackedRows:
    """The saved form is `name 1 2 3|` for each row, with names percent-encoded. An empty row is no row."""

    def __init__(self, saved: str = "") -> None:
        if not isinstance(saved, str):
            raise TypeError("not a saved table")
        self._saved = saved
        self._changed: dict[str, Row] = {}

    def __getitem__(self, name: str) -> Row:
        if name in self._changed:
            return self._changed[name]
        label = _label(name)
        row = self._row_around(bisect_left(range(len(self._saved)), label, key=self._row_around))
        return _numbers(row) if row.startswith(label) else ()

    def __setitem__(self, name: str, row: Row) -> None:
        self._changed[name] = row

    def rows(self) -> dict[str, Row]:
        saved = {unquote(row.partition(" ")[0], errors=_ERRORS): _numbers(row) for row in self._saved.split("|")[:-1]}
        return {name: row for name, row in (saved | self._changed).items() if row}

    def saved(self, limit: int | None = None, by: int = 0) -> str:
        """Return the rows as one string. Past `limit` rows, it keeps those whose number in column `by` is highest."""
        changed = {_label(name): row for name, row in self._changed.items()}
        rows = [row for row in self._saved.split("|")[:-1] if row[: row.find(" ") + 1] not in changed]
        rows += [label + " ".join(map(str, row)) for label, row in changed.items() if row]
        if limit and len(rows) > limit:
            rows = sorted(rows, key=lambda row: _numbers(row)[by])[-limit:]
        return "".join(f"{row}|" for row in sorted(rows))

    def _row_around(self, offset: int) -> str:
        return self._saved[self._saved.rfind("|", 0, offset) + 1 : self._saved.find("|", offset)]


def _label(name: str) -> str:
    return quote(name, safe="/:@", errors=_ERRORS) + " "


def _numbers(row: str) -> Row:
    return tuple(map(int, row.split(" ")[1:]))
