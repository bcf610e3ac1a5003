"""Runs guards on a call that is about to be made, and decides whether it is denied this time."""

import time

from basecoat.delivery import verdicts
from basecoat.delivery.firing import Action
from basecoat.delivery.verdicts import Breach
from basecoat.hooks import complain
from basecoat.hooks.intents import Intent
from basecoat.hooks.payload import Call
from basecoat.model import Memory
from basecoat.repo import Repo

SEARCH_SECONDS = 1


def reason(repo: Repo, call: Call, *, route: str, intent: Intent, memories: list[Memory]) -> str:
    """Return why these memories' guards deny a call, or nothing if they do not."""
    action = Action(intent.line, intent.changes(), root=str(repo.root), cwd=intent.cwd)
    if "commit" in intent.line:
        from basecoat.delivery import required

        action = required.with_checks(repo, memories, action)
    found = verdicts.breaches(memories, action, deadline=time.monotonic() + SEARCH_SECONDS)
    stopping = []
    fired: set[tuple[str, str]] = set()
    for breach in found:
        guards = {(one.guard.kind, one.guard.pattern) for one in breach.firings}
        # Several memories may have the same guard. It is one mistake, which counts for the first.
        if _stops(repo, call, route=route, breach=breach, intent=intent, is_counted=not guards <= fired):
            stopping.append(breach)
        fired |= guards
    if not stopping:
        return ""
    from basecoat.sessions.hook_log import Log

    log = Log(repo, call.session, call.subagent)
    log.read()
    denial = verdicts.denial(stopping, call.host.cap, log.given())
    # No cue need bring again what the reason quotes whole.
    log.claim(denial.quoted)
    return denial.text


def _stops(repo: Repo, call: Call, *, route: str, breach: Breach, intent: Intent, is_counted: bool) -> bool:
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
        if attempt.is_news and attempt.number == 1 and is_counted:
            usage_log.note_stop(repo, breach.memory, call.session)
        elif attempt.is_news and attempt.number == 2 and not stops:
            reminders.open_files(breach)
            if is_counted:
                usage_log.note_repeat(repo, breach.memory)
    except OSError as error:
        complain(error)
    return stops
