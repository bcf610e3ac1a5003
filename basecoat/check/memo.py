"""What `check` has worked out from a text, kept so that the next run reads only the texts that changed."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from basecoat import __version__, state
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
    saved = state.CHECKED.read(repo, name)
    known = saved["results"] if saved.get("version") == __version__ else {}
    memo = Memo(known)
    yield memo
    if memo.used.keys() - known.keys():
        with suppress(OSError):  # A sandbox may not let us write to git's folder.
            state.CHECKED.write(repo, {"version": __version__, "results": memo.used}, name, durable=False)
