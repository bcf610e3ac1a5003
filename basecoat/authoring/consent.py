"""Which of an agent's requests wait for a person. The MCP tools and the command line both ask here.

A request waits if it would alter what sessions are given unasked, send text to the org, or lose text that git cannot
bring back.
"""

from basecoat.authoring.pending import Change
from basecoat.authoring.storing import Draft, Writer
from basecoat.catalog import Catalog
from basecoat.library.memory import PREFIXES
from basecoat.model import AGENT, LOADED, Memory

_ALWAYS = ("pin", "unpin", "promote", "share", "forget")


def is_loaded(memory: Memory) -> bool:
    return memory.pinned or memory.tier in LOADED


def must_wait(catalog: Catalog, change: Change) -> bool:
    """Whether a request other than storing a draft needs a person."""
    if change.action in _ALWAYS:
        return True
    if change.action == "merge":
        ids = [id for group in (change.options or {})["groups"] for id in group]
        return any(_is_guarded(catalog, catalog.memory(id), "remove") for id in ids)
    item = catalog.get(change.memory)
    if item and item.scope == "org" and change.action == "downvote":
        return True
    return _is_guarded(catalog, catalog.memory(change.memory), change.action)


def held_draft(writer: Writer, draft: Draft, reason: str = "") -> Change | None:
    """The request that has to wait in place of storing this draft, or None if it can be stored now."""
    plan, catalog = writer.plan(draft), writer.catalog
    options = {name: value for name, value in draft._asdict().items() if value and name != "text"}
    hidden = list(plan.older)
    if plan.subject and plan.scope == "project" and not plan.known:
        # A project memory hides the org's of the same subject.
        hidden += catalog.memories(f"id:org/{plan.subject}")
    if plan.known and plan.replaces and _is_guarded(catalog, plan.known, "replace"):
        action, old = "replace", plan.known
    elif loaded := list(filter(is_loaded, hidden)):
        action, old = "supersede", loaded[0]
    elif plan.known and (draft.pin or _is_guarded(catalog, plan.known, "edit")):
        if not (plan.replaces or writer.evidence(plan.known, plan.header)):
            return None
        action, old = "remember", plan.known
    elif draft.pin and not plan.known:
        name = PREFIXES[plan.scope] + plan.subject if plan.subject else "a new memory"
        # By the time that it is accepted, the subject may hold text that nobody asked to replace.
        options.pop("replace", None)
        return Change("remember", name, "", plan.text, reason, options)
    else:
        return None
    return Change(action, old.id, old.text, plan.text, reason, options)


def _is_guarded(catalog: Catalog, memory: Memory, action: str) -> bool:
    if is_loaded(memory):
        return True
    if memory.scope == "personal" and memory.source != AGENT and action in ("replace", "edit", "remove"):
        return True
    uncovered = [catalog.get(id) for id in (*memory.supersedes, f"org/{memory.id}")] if action == "remove" else []
    return any(item and item.memory and is_loaded(item.memory) for item in uncovered)
