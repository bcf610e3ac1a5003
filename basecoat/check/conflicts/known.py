"""The contradictions of a catalog, worked out once for each state of its index."""

from basecoat.catalog import Catalog
from basecoat.check import memo
from basecoat.check.issues import Issue


def problems(catalog: Catalog) -> list[Issue]:
    """Return the contradictions among all that is served."""
    is_error = catalog.repo.settings["check.conflicts"] == "error"

    def find() -> list[Issue]:
        from basecoat.check.conflicts import served  # It compiles some forty patterns.

        return served.problems(catalog, is_error=is_error)

    inputs = (catalog.index.version, sorted(catalog.hidden()), is_error, catalog.repo.is_org)
    with memo.kept(catalog.repo, "conflicts") as known:
        return known.get(repr(inputs), find)
