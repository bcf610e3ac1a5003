"""The change that `check --staged` or `check --diff` is about."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from basecoat import git
from basecoat.catalog import Catalog
from basecoat.errors import UsageError
from basecoat.ladder import layout
from basecoat.library import sources, staged
from basecoat.repo import Repo


class Change(NamedTuple):
    """What differs from the commit `base`: in the index if `staged`, else in the working tree."""

    repo: Repo
    base: str = "HEAD"
    staged: bool = False


def since(repo: Repo, revision: str, *, is_staged: bool) -> Change:
    """Return the change since HEAD's branch left a revision, as a pull request shows it."""
    commit = git.ask(repo.root, "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not commit:
        raise UsageError(f"{revision!r} is not a commit here; give a branch such as origin/main, and fetch it first")
    base = git.ask(repo.root, "merge-base", commit, "HEAD")
    if not base:
        raise UsageError(
            f"{revision} and HEAD have no commit in common; in a shallow clone, run `git fetch --unshallow` first"
        )
    return Change(repo, base, is_staged)


@contextmanager
def staged_catalog(repo: Repo) -> Iterator[Catalog]:
    """Yield the catalog of the files as they are staged."""
    inputs = tuple(f"{place}/" for place in layout.INPUTS)
    others = [path for path in staged.paths(repo) if sources.form(path) and not path.startswith(inputs)]
    with staged.checkout(repo, [*layout.INPUTS, *others]) as commit:
        catalog = Catalog(commit)
        catalog.refresh()
        yield catalog
