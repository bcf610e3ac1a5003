"""Saying that a memory helped, or is wrong."""

from typing import Any

from basecoat.errors import UsageError
from basecoat.jobs import compiling, counting
from basecoat.jobs.checkout import Checkout
from basecoat.ladder import usage_log
from basecoat.library import store
from basecoat.org import hiding


def feedback(
    ws: Checkout, id: str, *, helpful: bool = False, wrong: bool = False, reason: str = "", session: str | None = None
) -> dict[str, Any]:
    """Count a use, or mark a memory as disputed, which takes it out of the prompt until a person clears that.

    A wrong org memory is only hidden from this user, until they call it helpful.
    """
    if helpful == wrong:
        raise UsageError("say either --helpful or --wrong")
    if (item := ws.catalog().get(id)) and item.scope == "org" and not ws.repo.is_org:
        if wrong:
            return hiding.hide(ws.repo, item, reason)
        hiding.reveal(ws.repo, item)
    if helpful:
        item = counting.find_item(ws, id)
        counting.count(ws, [item], session=session, how="helpful")
        earned = counting.earned(ws, [item]).get(item.id)
        return {"id": item.id, "helpful": True, "counted": not usage_log.in_ci(), "earned": earned}
    said = " ".join(reason.split())
    # These two would read back as "not disputed".
    said = said if said.lower() not in ("", "no", "false") else "reported as wrong"
    with ws.repo.writing():
        memory = store.update(ws.repo, compiling.tiered(ws).catalog.memory(id), {"disputed": said})
        return {"id": memory.id, "path": memory.path, "disputed": memory.disputed, **compiling.recompile(ws)}
