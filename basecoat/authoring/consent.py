"""Which of an agent's requests wait for a person. The MCP tools and the command line both ask here.

A request waits if it would alter what sessions are given unasked, change or block what is checked, send text to the
org, or lose text that git cannot bring back.
"""

from collections.abc import Mapping
from typing import Any

from basecoat.authoring import options
from basecoat.authoring.pending import Change
from basecoat.authoring.storing import Draft, Writer
from basecoat.catalog import Catalog
from basecoat.library.memory import PREFIXES
from basecoat.model import AGENT, LOADED, Memory

_ALWAYS = ("pin", "unpin", "promote", "share", "forget")
_STEERING = ("when", "commands", "guards", "until", "follows")


def is_loaded(memory: Memory) -> bool:
    """Return whether sessions are given a memory unasked."""
    return memory.pinned or memory.tier in LOADED


def is_relied_on(memory: Memory) -> bool:
    """Return whether a memory is loaded, has guards, or has cues that a person chose."""
    if is_loaded(memory) or memory.guards or "start" in memory.when:
        return True
    stated = memory.as_stated()
    return memory.source != AGENT and bool(stated.when or stated.commands)


def must_wait(catalog: Catalog, change: Change) -> bool:
    """Return whether a request other than storing a draft needs a person."""
    if change.action in _ALWAYS:
        return True
    if change.action == "merge":
        ids = [id for group in (change.options or {})["groups"] for id in group]
        return any(_is_protected(catalog, catalog.memory(id), "remove") for id in ids)
    item = catalog.get(change.memory)
    if item and item.scope == "org" and change.action == "downvote":
        return True
    memory = catalog.memory(change.memory)
    values = options.values(catalog.repo, change.options or {})
    return _is_protected(catalog, memory, change.action) or _needs_person(memory, values)


def held_draft(writer: Writer, draft: Draft, reason: str = "") -> Change | None:
    """Return the request that waits in place of storing this draft, or None if it can be stored now."""
    plan = writer.plan(draft)
    catalog, known = writer.catalog, plan.known
    given = {name: value for name, value in draft._asdict().items() if value and name not in ("text", "infer")}
    hidden = list(plan.older)
    if plan.subject and plan.scope == "project" and not known:
        # A project memory hides the org's of the same subject.
        hidden += catalog.memories(id=f"org/{plan.subject}")
    relied_on = list(filter(is_relied_on, hidden))

    if known and plan.replaces and _is_protected(catalog, known, "replace"):
        return Change("replace", known.id, known.text, plan.text, reason, options=given)
    if relied_on:
        return Change("supersede", relied_on[0].id, relied_on[0].text, plan.text, reason, options=given)
    if known:
        values = plan.values if plan.replaces else writer.evidence(known, plan.values)
        is_held = draft.pin or _is_protected(catalog, known, "edit") or _needs_person(known, values)
        if is_held and (plan.replaces or values):
            return Change("remember", known.id, known.text, plan.text, reason, options=given)
    elif draft.pin or _is_forceful(plan.values):
        name = PREFIXES[plan.scope] + plan.subject if plan.subject else "a new memory"
        # By the time that it is accepted, the subject may hold text that nobody asked to replace.
        given.pop("replace", None)
        return Change("remember", name, "", plan.text, reason, options=given)
    return None


def _is_forceful(values: Mapping[str, Any]) -> bool:
    """Return whether these values put a memory into every session, or make a guard block."""
    return "start" in values.get("when", ()) or any(guard.block for guard in values.get("guards", ()))


def _needs_person(memory: Memory, values: Mapping[str, Any]) -> bool:
    """Return whether giving a memory these values is for a person to decide."""
    changed = {name: value for name, value in values.items() if value != getattr(memory, name)}
    return _is_forceful(changed) or (memory.source != AGENT and any(map(changed.get, _STEERING)))


def _is_protected(catalog: Catalog, memory: Memory, action: str) -> bool:
    """Return whether an action on this memory needs a person, whatever it changes."""
    if is_relied_on(memory):
        return True
    if memory.scope == "personal" and memory.source != AGENT and action in ("replace", "edit", "remove"):
        return True
    if action != "remove":
        return False
    uncovered = [catalog.get(id) for id in (*memory.supersedes, f"org/{memory.id}")]
    return any(item and item.memory and is_relied_on(item.memory) for item in uncovered)
