"""What `check` has worked out from a text or a file, kept so that the next run reads only what changed."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from basecoat import __version__, files, state
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError
from basecoat.repo import Repo

Rows = list[Any]
"""A result that JSON can hold. Its tuples come back as lists."""


class Memo:
    def __init__(self, known: dict[str, Rows]) -> None:
        self._known = known
        self.used: dict[str, Rows] = {}

    def get(self, text: str, compute: Callable[[], Rows]) -> Rows:
        """Return the result for a text, which must hold everything that the result depends on."""
        key = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=10).hexdigest()
        self.used[key] = self._known[key] if key in self._known else compute()
        return self.used[key]


@contextmanager
def kept(repo: Repo, name: str) -> Iterator[Memo]:
    """Yield the results of one kind, and if any is new, keep those that were asked for."""
    known = _load(repo, name).get("results", {})
    memo = Memo(known)
    yield memo
    if memo.used.keys() - known.keys():
        _save(repo, name, results=memo.used)


def by_file(catalog: Catalog, name: str, paths: Iterable[str], compute: Callable[[str, str], Rows]) -> dict[str, Rows]:
    """Return, in order, each file's result that is not empty. It must depend on the file's path and text alone.

    Only the files whose stamps have changed are read. One that cannot be read has no result: the catalog names it.
    """
    saved = _load(catalog.repo, name)
    known, stamps = saved.get("stamps", {}), catalog.stamps(paths)
    results: dict[str, Rows] = saved.get("results", {})
    changed = [path for path, stamp in stamps.items() if stamp <= 0 or stamp != known.get(path)]
    for path in changed:
        try:
            results[path] = compute(path, files.read_text(os.path.join(catalog.repo.root, path)))
        except (BasecoatError, OSError):
            del stamps[path]
    results = {path: results[path] for path in stamps if results.get(path)}
    if changed:
        _save(catalog.repo, name, stamps=stamps, results=results)
    return results


def _load(repo: Repo, name: str) -> dict[str, Any]:
    saved = state.CHECKED.read(repo, name)
    return saved if saved.get("version") == __version__ else {}


def _save(repo: Repo, name: str, **values: object) -> None:
    with suppress(OSError):  # A sandbox may not let us write to git's folder.
        state.CHECKED.write(repo, {"version": __version__, **values}, name, durable=False)
