"""The hook that runs before a shell or edit tool, and denies a call that fires a guard.

The agent waits for it on every such call, so with nothing to stop it loads neither the index nor a parser.
"""

import time

from basecoat.delivery import guard_table, verdicts
from basecoat.delivery.firing import Action, may_edit
from basecoat.delivery.verdicts import Breach
from basecoat.hooks import complain, guarding, intents
from basecoat.hooks.intents import Intent
from basecoat.hooks.payload import Call
from basecoat.hosts import Json
from basecoat.model import Memory
from basecoat.repo import Repo

SEARCH_SECONDS = 1


def answer(repo: Repo, call: Call, payload: Json, route: str) -> Json:
    """Return the host's form of a denial, or nothing. A call is never approved, so the host's own checks still run."""
    intent = intents.intent(payload, call.cwd)
    if intent is None:
        return {}
    found = _breaches(repo, call, intent)
    stopping = [breach for breach in found if _stops(repo, call, route=route, breach=breach, intent=intent)]
    if not stopping:
        return {}
    from basecoat.sessions.hook_log import Log

    reason = verdicts.reason(stopping, call.host.cap)
    # No cue need bring again what the reason quotes whole.
    Log(repo, call.session, call.subagent).claim([one.memory.id for one in stopping if one.memory.text in reason])
    return call.host.deny(reason)


def _breaches(repo: Repo, call: Call, intent: Intent) -> list[Breach]:
    keys = guard_table.line_keys(intent.line)
    if not intent.line or may_edit(intent.line):
        keys.add(guard_table.EDITS)
    memories = [memory for memory in guarding.table(repo).under(keys) if _binds(memory, call.agent)]
    if not memories:
        return []
    action = Action(intent.line, intent.changes(), root=str(repo.root), cwd=intent.cwd)
    if "commit" in intent.line:
        from basecoat.delivery import required

        action = required.with_checks(repo, memories, action)
    return verdicts.breaches(memories, action, deadline=time.monotonic() + SEARCH_SECONDS)


def _binds(memory: Memory, agent: str) -> bool:
    return not memory.agents or agent.lower() in map(str.lower, memory.agents)


def _stops(repo: Repo, call: Call, *, route: str, breach: Breach, intent: Intent) -> bool:
    """Return whether a breach denies the call this time, and count what came of its guard."""
    from basecoat.delivery.reminders import Reminders
    from basecoat.ladder import usage_log

    reminders = Reminders(repo, call.session, call.subagent, route)
    try:
        if not breach.blocks and reminders.is_open(breach):
            return False
        attempt = reminders.attempt(breach, repr((intent.line.split(), intent.patch, intent.edits)))
    except OSError as error:
        # A reminder that cannot be noted would stop the call for ever.
        complain(error)
        return breach.blocks
    stops = breach.blocks or attempt.number == 1
    try:
        if attempt == (1, True):
            usage_log.note_stop(repo, breach.memory, call.session)
        elif attempt == (2, True) and not stops:
            reminders.open_files(breach)
            usage_log.note_repeat(repo, breach.memory)
    except OSError as error:
        complain(error)
    return stops
