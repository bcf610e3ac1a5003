"""Forgetting memories and lessons."""

from typing import NotRequired, TypedDict

from basecoat.jobs import compiling, counting
from basecoat.jobs.checkout import Checkout
from basecoat.library import store
from basecoat.model import Fault
from basecoat.org import remotes, repository
from basecoat.ranking.semantic import Semantic


class Forgotten(TypedDict):
    """A memory that is gone. `restored` are the ids of those that it had superseded."""

    id: str
    path: str
    restored: list[str]
    problems: NotRequired[list[Fault]]
    deprecated: NotRequired[bool]


def forget(ws: Checkout, id: str, reason: str = "") -> Forgotten:
    """Delete a memory, or reject a lesson that `lookup` showed.

    In the org's own files, a memory moves to `deprecated/` instead, with the `reason`.
    """
    result: Forgotten
    if id.lower().startswith("lesson/"):
        from basecoat.jobs import reviewing  # It loads the sessions, which deleting a memory does not need.

        result = {"id": reviewing.reject(ws, id)["id"], "path": "", "restored": [], "problems": []}
    else:
        result = _retire(ws, id, reason) or _delete(ws, id)
    if ws.kept(Semantic).is_on:
        ws.kept(Semantic).prune(ws.catalog().index)
    return result


def _delete(ws: Checkout, id: str) -> Forgotten:
    """Delete a memory, even one that is withheld."""
    result: Forgotten
    with compiling.changing(ws) as (catalog, touched):
        withheld = [item for item in catalog.items(withheld=id.lower()) if item.scope != "org"] if id else []
        if withheld and not catalog.get(id):
            store.remove(ws.repo, withheld[0].path)
            result = {"id": id.lower(), "path": withheld[0].path, "restored": []}
        else:
            old = catalog.memory(id)
            store.delete(ws.repo, old)
            result = {"id": old.id, "path": old.path, "restored": [*filter(catalog.get, old.supersedes)]}
            touched.append(old)
        counting.drop_usage(ws, result["id"])
    result["problems"] = list(touched.problems) if touched else compiling.recompile(ws)["problems"]
    return result


def _retire(ws: Checkout, id: str, reason: str) -> Forgotten | None:
    """Move a memory to `deprecated/`, if it is among the org's files that this repository tracks."""
    folder = remotes.tracked_folder(ws.repo)
    if folder is None:
        return None
    item = ws.catalog().get(id)
    if not item or not item.path.startswith(f"{folder}memories/"):
        return None
    with compiling.changing(ws) as (catalog, touched):
        old = catalog.memory(id)
        touched.append(old)
        path = repository.retire(ws.repo, folder, old, reason)
    return {"id": old.id, "path": path, "restored": [], "deprecated": True}
