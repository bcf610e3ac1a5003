"""What an agent may read, store and change by itself, and what waits for a person."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NotRequired, TypedDict

from basecoat.authoring import consent, pending, storing, views
from basecoat.authoring.options import require_sound
from basecoat.authoring.options import values as field_values
from basecoat.authoring.pending import Change
from basecoat.check.conflicts import served
from basecoat.errors import BasecoatError, NotFoundError, UsageError
from basecoat.jobs import accepting, compiling, counting, past_sessions, remembering
from basecoat.jobs.checkout import Checkout
from basecoat.library import local_install, memory, store, trail
from basecoat.library.citations import Checker
from basecoat.model import AGENT, Item
from basecoat.sessions.shapes import PastView


class Proposed(TypedDict):
    """What became of an agent's request. `outcome` is one of `remember`'s, "done", or "waiting" with a `change`."""

    id: str
    outcome: str
    change: Change | None
    conflicts: NotRequired[list[views.Contradiction]]


def agent_get(ws: Checkout, id: str, *, session: str | None = None) -> views.MemoryFields | views.ItemView | PastView:
    """Return one item whole, as `show` gives it, but never a hidden memory. An agent's fetch counts as a use."""
    catalog = ws.catalog()
    try:
        item = agent_item(ws, id)
    except NotFoundError as error:
        try:
            return past_sessions.session_show(ws, id)
        except NotFoundError:
            raise error from None
    with suppress(OSError):
        counting.count(ws, [item], session=session, how="fetch")
    if item.memory:
        return views.of_memory(item.memory, Checker(ws.repo), frozenset())
    if item.session:
        return past_sessions.session_show(ws, id)
    return views.of_item(item, catalog)


def agent_item(ws: Checkout, id: str) -> Item:
    """Return the item for an id that a search printed. Raises if it has expired or is hidden."""
    catalog = ws.catalog()
    path, _, line = id.rpartition(":")
    # A search prints the first section of a file with its line.
    item = catalog.get(id)
    if not item and line.isdecimal():
        item = catalog.get(path)
    item = item or counting.find_item(ws, id)
    if item.memory in catalog.expired():
        raise BasecoatError(f"{item.id} was temporary, and has expired")
    if item.id in catalog.hidden():
        newer = "".join(f"; see {new.id}" for new in catalog.memories(supersedes=item.id)[:1])
        raise BasecoatError(f"{item.id} is superseded or hidden{newer}")
    return item


def agent_remember(
    ws: Checkout,
    text: str,
    *,
    subject: str = "",
    cite: Sequence[str] = (),
    category: str | None = None,
    scope: str = "project",
    supersedes: Sequence[str] = (),
    reason: str = "",
    **cues: Any,
) -> Proposed:
    """Store a memory marked as an agent's. A subject with no colon is a topic, which can hold many facts.

    `cues` are further options of `remember`.
    """
    scope = local_install.scope(ws.repo, scope)
    options: dict[str, Any] = {"cite": list(cite), "category": category, "scope": scope, "source": AGENT, **cues}
    options["subject" if ":" in subject else "domain"] = subject
    with compiling.changing(ws) as (catalog, _):
        prefix = memory.PREFIXES["org" if ws.repo.is_org else scope]
        own = catalog.get(prefix + memory.clean_subject(subject)) if ":" in subject else None
        if own and memory.essence(own.text) != memory.essence(text):
            raise BasecoatError(f"{own.id} already says {own.summary!r}; replace it, or choose another subject")
        for twin in catalog.memories(same=memory.digest(text)):
            if consent.is_loaded(twin) and twin.id not in catalog.hidden() and not (supersedes or cues):
                return {"id": twin.id, "outcome": "unchanged", "change": None}
        options["supersedes"] = [catalog.memory(id).id for id in supersedes]
        store.require_storable(None, {"reason": reason}, scope)
        draft = storing.Draft(text, **options)
        change = consent.held_draft(storing.Writer(ws.repo, catalog), draft, reason)
        if change:
            return {"id": change.memory, "outcome": "waiting", "change": pending.add(ws.repo, change)}
        with trail.because(reason, AGENT):
            stored = remembering.remember(ws, text, **options)
    return {"id": stored["id"], "outcome": stored["outcome"], "change": None, "conflicts": stored["conflicts"]}


def agent_change(
    ws: Checkout, id: str, action: str, *, text: str = "", cite: Sequence[str] = (), reason: str = "", **cues: Any
) -> Proposed:
    """Replace, remove or downvote a memory for an agent, or queue that for `review`.

    `cues` are further options of `edit`. To replace with cues and no text keeps the text.
    """
    if action not in ("replace", "remove", "downvote"):
        raise UsageError(f"{action!r} is not an action; use replace, remove, upvote or downvote")
    options = dict(cues)
    if action == "replace" and cues and not text:
        action = "edit"
    # The old citations vouched for the old text.
    if action == "replace" or cite:
        options["cite"] = list(cite)
    with compiling.changing(ws) as (catalog, _):
        change = agent_request(ws, action, id, text=text, reason=reason, options=options)
        if consent.must_wait(catalog, change):
            return {"id": change.memory, "outcome": "waiting", "change": pending.add(ws.repo, change)}
        with trail.because(reason, AGENT):
            accepting.perform(ws, change)
    conflicts = served.of_memory(ws.catalog(), change.memory)
    return {"id": change.memory, "outcome": "done", "change": None, "conflicts": conflicts}


def agent_request(ws: Checkout, action: str, id: str, *, text: str, reason: str, options: dict[str, Any]) -> Change:
    """Build and check an agent's request, so that a mistake is reported to the agent and not to the reviewer."""
    was, scope = "", "project"
    if action == "forget":
        for session in options["sessions"]:
            past_sessions.session_show(ws, session)
    elif id.startswith("unit/") and action in ("pin", "unpin"):
        past_sessions.session_show(ws, id)
    elif action == "promote" and not id:
        id = "by the ladder"
    elif action != "merge":
        old = accepting.subject_of(ws, action, id)
        id, was, scope = old.id, old.text, old.scope
    store.require_storable(text if action == "replace" else None, {"reason": reason, **options}, scope)
    values = field_values(ws.repo, options)
    if values.get("guards"):
        require_sound(values["guards"], values.get("apply_to", ws.catalog().memory(id).apply_to))
    return pending.Change(action, id, was=was, text=text, reason=reason, options=options)
