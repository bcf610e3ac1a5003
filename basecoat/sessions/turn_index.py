"""The search index of turns and units. Opening it never touches DuckDB."""

import os
from pathlib import Path

from tantivy import DocAddress

from basecoat import state
from basecoat.model import Item
from basecoat.repo import Repo
from basecoat.search import tags
from basecoat.search.index import DamagedError, Index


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
