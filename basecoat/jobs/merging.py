"""Finding and merging memories that say the same."""

from basecoat.authoring import duplicates
from basecoat.authoring.duplicates import Group, Proposals
from basecoat.catalog import Catalog
from basecoat.check.conflicts import served
from basecoat.errors import BasecoatError, UsageError
from basecoat.jobs import compiling, counting, moving
from basecoat.jobs.checkout import Checkout
from basecoat.library import store, trail
from basecoat.library.citations import Checker
from basecoat.model import Memory, Several, several


def consolidate(ws: Checkout, *, apply: bool = False) -> Proposals:
    """Find memories that say the same, look alike or may contradict. `apply` merges those that say the same."""
    if not apply:
        return _propose(ws, _live(ws.catalog()))
    with compiling.changing(ws) as (catalog, touched):
        live = _live(catalog)
        found = _propose(ws, live)
        for group in found["merges"]:
            touched += _merge(ws, catalog, [live[id] for id in group["ids"]])
    found["applied"] = True
    return found


def merge(ws: Checkout, ids: Several) -> Group:
    """Keep the first memory's text, give it the citations and uses of the others, and delete those."""
    with compiling.changing(ws) as (catalog, touched):
        memories = list(dict.fromkeys(map(catalog.memory, several(ids))))
        if len(memories) < 2:
            raise UsageError("name the memory to keep, then one or more to merge into it")
        for memory in memories:
            if memory.id in catalog.hidden():
                raise BasecoatError(f"{memory.id} is superseded; `basecoat forget` it instead")
        duplicates.require_mergeable(ws.repo, memories)
        touched += _merge(ws, catalog, memories)
    return duplicates.describe(memories, "by hand")


def _live(catalog: Catalog) -> dict[str, Memory]:
    """Return the memories that are served, by id. Of two files with one id, it is the one that the catalog gives."""
    hidden = catalog.hidden()
    live: dict[str, Memory] = {}
    for memory in catalog.memories():
        if memory.id not in hidden:
            live[memory.id] = catalog.memory(memory.id) if memory.id in live else memory
    return live


def _propose(ws: Checkout, live: dict[str, Memory]) -> Proposals:
    memories = list(live.values())
    # Teammates' uses stay with an id, so the one that the whole team uses most should survive.
    uses = moving.mover(ws, sweep=False).teams.uses(memories)
    return duplicates.propose(ws.repo, memories, uses, Checker(ws.repo).stale, served.among(ws.repo, memories))


def _merge(ws: Checkout, catalog: Catalog, memories: list[Memory]) -> list[Memory]:
    keep, *rest = memories
    # A project memory hides the org's of the same subject, which must not come back when it goes.
    uncovered = [f"org/{old.id}" for old in rest if old.scope == "project" and catalog.get(f"org/{old.id}")]
    with trail.because("consolidate"):
        kept = store.update(ws.repo, keep, duplicates.combined(memories, uncovered))
        trail.note(ws.repo, kept.path, f"took in {', '.join(old.id for old in rest)}", store.actor())
        counting.carry_usage(ws, rest, kept)
        for old in rest:
            store.delete(ws.repo, old)
    return [kept, *rest]
