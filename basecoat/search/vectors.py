"""The vectors of one index: a file that grows by appending, so that embedding can stop anywhere and go on later.

A vector is filed under its item's digest. It survives a rebuilt index, and one whose item has gone is
never served, since only the index says what exists. Writers hold a lock.
"""

import os
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from tantivy import DocAddress

from basecoat import files
from basecoat.model import Item, Progress
from basecoat.search.embedding import Model
from basecoat.search.index import Index, guarded, is_talk, one_of, where, wording
from basecoat.search.tags import WORDED

Array = np.ndarray[Any, Any]

_HEADER = struct.Struct("<8sII")
"""The format, the model's id and the number of dimensions."""
_FORMAT = b"vectors1"
_ROWS_AT_ONCE = 256
_CONTEXT = 150
"""Characters."""


class Vectors:
    """The rows of a file of vectors, read once. A file of another model or format counts as empty."""

    def __init__(self, path: Path, model: Model) -> None:
        header, rows = _read(path)
        self.rows = rows if header == _HEADER.pack(_FORMAT, model.id, rows["values"].shape[1]) else rows[:0]
        self._order = np.argsort(self.rows["digest"])
        self.digests = self.rows["digest"][self._order]

    def cosines(self, vector: Array) -> Array:
        """Return the similarity of a unit vector to each row, in the order of `digests`."""
        values, products = self.rows["values"], np.empty(len(self.rows), np.float32)
        for start in range(0, len(values), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            np.dot(values[part].astype(np.float32), vector, out=products[part])
        cosines: Array = np.nan_to_num(products * self.rows["scale"]).clip(-1, 1)
        return cosines[self._order]


def update(path: Path, model: Model, index: Index, *, most: int | None, progress: Progress | None) -> tuple[int, int]:
    """Drop the vectors of what has gone, and embed at `most` so many new texts. Returns how many it added and left."""
    live = _live(index)
    _keep(path, list(live))
    known = set(Vectors(path, model).digests.tolist())
    missing = [(digest, address) for digest, address in live.items() if digest not in known]
    now = missing[:most]
    if now:
        dimensions = len(model.embed("test"))
        if not known:
            files.write_atomic(path, _HEADER.pack(_FORMAT, model.id, dimensions), mode=0o600, durable=False)
        with open(path, "r+b", buffering=0) as file:
            # A killed process can leave half a row, which this writes over.
            size = _row(dimensions).itemsize
            whole_rows = (os.fstat(file.fileno()).st_size - _HEADER.size) // size
            file.seek(_HEADER.size + whole_rows * size)
            for done, row in enumerate(_embedded(model, index, now), 1):
                file.write(row)
                if progress:
                    progress(done, len(now))
    return len(now), len(missing) - len(now)


def prune(path: Path, index: Index) -> None:
    """Drop the vectors of texts that are no longer in the index."""
    _keep(path, list(_live(index)))


def _keep(path: Path, digests: Sequence[int]) -> None:
    header, rows = _read(path)
    kept = np.isin(rows["digest"], np.array(digests, np.int64))
    if not kept.all():
        data = header + rows[kept].tobytes()
        del rows
        files.write_atomic(path, data, mode=0o600, durable=False)


def _live(index: Index) -> dict[int, DocAddress]:
    """Return an item for each digest: memories first, then other files, or the latest turns first."""
    with guarded():
        size = index.searcher.num_docs
        found = index.search(where(mark=WORDED, kind="memory"), size)
        found += index.search(where(mark=WORDED), size, newest=True)
        return {digest: address for digest, (_, address) in zip(index.numbers("digest", found), found, strict=True)}


def _embedded(model: Model, index: Index, wanted: Sequence[tuple[int, DocAddress]]) -> Iterator[bytes]:
    for digest, address in wanted:
        with guarded():
            words = _readable(index, index.item(address))
        vector = model.embed(words)
        scale = np.abs(vector).max() / 127
        yield np.array((digest, scale, np.rint(vector / scale)), _row(len(vector))).tobytes()


def _readable(index: Index, item: Item) -> str:
    """Return what the model reads of an item. A reply says little alone, so it gets the end of the turn before."""
    # A serial number in a file's name means nothing, and would pull the vector away from the text.
    title = " ".join(word for word in re.findall(r"\w+", item.title) if word.isalpha())
    words = wording(item._replace(title=title))
    if is_talk(item):
        for _, address in index.search(one_of("order", [item.order - 1]), 1):
            before = index.item(address)
            if is_talk(before):
                words += f"\n{before.text[-_CONTEXT:]}"
    return words


def _row(dimensions: int) -> np.dtype[np.void]:
    return np.dtype([("digest", "<i8"), ("scale", "<f4"), ("values", "i1", (dimensions,))])


def _read(path: Path) -> tuple[bytes, Array]:
    with suppress(FileNotFoundError, struct.error, ValueError), open(path, "rb") as file:
        header = file.read(_HEADER.size)
        name, _, dimensions = _HEADER.unpack(header)
        if name == _FORMAT:
            row = _row(dimensions)
            count = (os.fstat(file.fileno()).st_size - _HEADER.size) // row.itemsize
            return header, np.fromfile(file, row, count)
    return b"", np.empty(0, _row(0))
