"""Saying that a memory helped, or is wrong."""

from typing import TypedDict, cast

from basecoat.errors import UsageError
from basecoat.jobs import compiling, counting
from basecoat.jobs.checkout import Checkout
from basecoat.library import store
from basecoat.model import Fault
from basecoat.org import hiding
from basecoat.settings import in_ci


class Rated(TypedDict, total=False):
    """Always has `id`. The other keys are those of a helpful memory, a disputed one, or a hidden one of the org's."""

    id: str
    helpful: bool
    counted: bool
    earned: str | None
    path: str
    disputed: str
    changed: list[str]
    removed: list[str]
    left_out: dict[str, str]
    problems: list[Fault]
    hidden: bool
    note: str


def feedback(
    ws: Checkout, id: str, *, helpful: bool = False, wrong: bool = False, reason: str = "", session: str | None = None
) -> Rated:
    """Count a use, or mark a memory as disputed, which takes it out of the prompt until a person clears that.

    A wrong org memory is only hidden from this user, until they call it helpful.
    """
    if helpful == wrong:
        raise UsageError("say either --helpful or --wrong")
    item = ws.catalog().get(id)
    if item and item.scope == "org" and not ws.repo.is_org:
        if wrong:
            return {"id": item.id, "path": item.path, "hidden": True, "note": hiding.hide(ws.repo, item, reason)}
        hiding.reveal(ws.repo, item)
    if helpful:
        item = counting.find_item(ws, id)
        counting.count(ws, [item], session=session, how="helpful")
        earned = counting.earned(ws, [item]).get(item.id)
        return {"id": item.id, "helpful": True, "counted": not in_ci(), "earned": earned}
    said = " ".join(reason.split())
    if said.lower() in ("", "no", "false"):  # These would read back as "not disputed".
        said = "reported as wrong"
    with ws.repo.writing():
        memory = store.update(ws.repo, compiling.tiered(ws).catalog.memory(id), {"disputed": said})
        compiled = compiling.recompile(ws)
    return cast("Rated", {"id": memory.id, "path": memory.path, "disputed": memory.disputed, **compiled})
