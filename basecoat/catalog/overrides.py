"""Which memories others replace. That is worked out while indexing and kept in the index, as a hook has no time to."""

from basecoat.model import Item
from basecoat.search.index import Index

_KIND = "overridden"


def read(index: Index) -> frozenset[str]:
    """Return the ids of superseded memories, and of the org's memories that the project has its own version of."""
    return frozenset(id for item in index.items(kind=_KIND) for id in item.summary.split("\n"))


def note(index: Index) -> None:
    """Bring up to date what `read` returns."""
    ids = set(index.live_values("supersedes"))
    shared = index.live_values("id", "org/")
    if shared:
        own = set(index.live_values("id"))
        ids.update(id for id in shared if id.removeprefix("org/") in own)
    if ids != read(index):
        listing = Item("", _KIND, "", "", "", summary="\n".join(sorted(ids)))
        index.write([listing] if ids else [], kind=_KIND)
