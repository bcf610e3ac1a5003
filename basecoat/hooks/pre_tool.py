"""The hook that runs before a shell or edit tool, and denies a call that fires a guard.

The agent waits for it on every such call, so with nothing to stop it loads neither the index nor a parser.
"""

import time

from basecoat.delivery import guard_table
from basecoat.hooks import guards_in_force, intents
from basecoat.hooks.payload import Call
from basecoat.hosts import Json
from basecoat.model import Memory
from basecoat.repo import Repo
from basecoat.shell.paths import may_patch, may_write

SEARCH_SECONDS = 1


def answer(repo: Repo, call: Call, payload: Json, route: str) -> Json:
    """Return the host's form of a denial, or nothing. A call is never approved, so the host's own checks still run."""
    intent = intents.intent(payload, call.cwd)
    if intent is None:
        return {}
    keys = guard_table.line_keys(intent.line)
    if not intent.line or may_write(intent.line) or may_patch(intent.line):
        keys.add(guard_table.EDITS)
    memories = [memory for memory in guards_in_force.table(repo).under(keys) if _binds(memory, call.agent)]
    if not memories:
        return {}
    from basecoat.delivery import firing

    action = firing.Action(intent.line, intent.changes(), root=str(repo.root), cwd=intent.cwd)
    if "commit" in intent.line:
        from basecoat.delivery import required

        action = required.with_checks(repo, memories, action)
    found = firing.breaches(memories, action, deadline=time.monotonic() + SEARCH_SECONDS)
    if not found:
        return {}
    from basecoat.hooks import denying

    reason = denying.reason(repo, call, route=route, intent=intent, found=found)
    return call.host.deny(reason) if reason else {}


def _binds(memory: Memory, agent: str) -> bool:
    return not memory.agents or agent.lower() in map(str.lower, memory.agents)
