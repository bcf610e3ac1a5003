"""The search index of turns and units. Opening it never touches DuckDB."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from tantivy import DocAddress, Query

from basecoat import files, state
from basecoat.model import Item
from basecoat.repo import Repo
from basecoat.search import integrity, tags
from basecoat.search.index import DamagedError, Index, guarded, where

_BURST_ITEMS = 5_000
_BURST_TEXT = 300_000
_SHORT, _COMMIT_EXCESS = 1000, 24_000_000


class _Redacting(Index):
    """An index that redacts, as it reads them, the items that were stored under `allow`."""

    def item(self, address: DocAddress) -> Item:
        item = super().item(address)
        if tags.UNREDACTED not in item.tags:
            return item
        from basecoat.sessions import privacy

        text, title, summary = (privacy.screen(part, "redact") for part in (item.text, item.title, item.summary))
        return item._replace(text=text, title=title, summary=summary)


_open: dict[tuple[Path, str], tuple[tuple[int, int], Index]] = {}


def folder(repo: Repo) -> Path:
    return state.TURN_INDEX.path(repo)


def create(repo: Repo) -> Index:
    """Create an empty index, and delete those of other versions, which would keep what is forgotten."""
    state.TURN_INDEX.delete(repo)
    return Index(folder(repo), create=True)


def keep_only(repo: Repo, sessions: Sequence[str]) -> bool:
    """Replace the index by a copy of these sessions' items, since deleted text stays in an index's files.

    Returns whether that worked. If not, the index is left empty.
    """
    previous = state.PREVIOUS_TURN_INDEX.path(repo)
    state.PREVIOUS_TURN_INDEX.delete(repo)
    try:
        files.rename(folder(repo), previous)
        # A copy would have sound checksums, and so hide the damage from `doctor`.
        is_copied = not integrity.is_damaged(previous)
        if is_copied:
            with guarded():
                write(create(repo), _items_of(Index(previous), sessions))
    except Exception:  # No kind of damage may stop a forgetting, and the store has all that the index had.
        is_copied = False
    state.PREVIOUS_TURN_INDEX.delete(repo)
    if not is_copied:
        create(repo)
    return is_copied


def _items_of(index: Index, sessions: Iterable[str]) -> Iterator[Item]:
    for session in sessions:
        query = where(session=session)
        for _, address in index.search(query, index.count(query)):
            yield index.item(address)


def write(index: Index, items: Iterator[Item], stale: Sequence[Query] = ()) -> None:
    """Remove what is stale and add the items, in as many commits as they need."""
    while (first := next(items, None)) or stale:
        index.write(_one_commit(chain([first], items)) if first else (), *stale)
        stale = []


def _one_commit(items: Iterator[Item]) -> Iterator[Item]:
    """Yield as many items as the index can take at once. It queues 10,000 of any size, and only a commit waits.

    They come in bursts, because waking the indexing thread for each item costs more than the item.
    """
    burst, size, excess = [], 0, 0
    for item in items:
        burst.append(item)
        length = len(item.text)
        size += length
        if length > _SHORT:
            excess += (length if item.text.isascii() else 4 * length) - _SHORT
        if excess >= _COMMIT_EXCESS:
            break
        if size >= _BURST_TEXT or len(burst) >= _BURST_ITEMS:
            yield from burst
            burst, size = [], 0
    yield from burst


def open_index(repo: Repo) -> Index | None:
    """Return the current index, or None without sessions or under `block`. A call costs one `stat`.

    On DamagedError, from here or from a search, `draining.reindex` rebuilds it.
    """
    mode, path = repo.settings["privacy"], folder(repo)
    if mode == "block":
        return None
    try:
        meta = (path / "meta.json").stat()
    except FileNotFoundError:
        if state.STORE.exists(repo):
            raise DamagedError("the index of sessions is missing; run `basecoat doctor`") from None
        return None
    stamp, known = (meta.st_mtime_ns, meta.st_ino), _open.get((path, mode))
    if not known or known[0] != stamp:
        known = stamp, (_Redacting if mode == "redact" else Index).read(path)
        _open.clear()
        # Windows deletes no file of an open index, so a server that kept one would stop `session forget`.
        if os.name != "nt":
            _open[path, mode] = known
    return known[1]
