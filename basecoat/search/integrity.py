"""Checks an index's files against the checksums that tantivy writes into them, and does not check by itself."""

import json
import zlib
from pathlib import Path

from basecoat.search.index import DamagedError, Index

_TRAILER = 8
"""A file ends with a JSON footer, then four bytes for the footer's length and four that never change."""


def is_damaged(folder: Path) -> bool:
    """Return whether an index fails to open, or holds a byte that is not as it was written."""
    try:
        Index.read(folder)
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        names = [segment["segment_id"].replace("-", "") for segment in segments]
        return not all(_is_intact(file.read_bytes()) for name in names for file in folder.glob(f"{name}.*"))
    except (DamagedError, ValueError, LookupError, TypeError):
        return True


def _is_intact(data: bytes) -> bool:
    footer = _TRAILER + int.from_bytes(data[-_TRAILER:][:4], "little")
    return bool(json.loads(data[-footer:-_TRAILER])["crc"] == zlib.crc32(memoryview(data)[:-footer]))
