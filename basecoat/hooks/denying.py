"""Decides whether a call that has fired guards is denied this time, and with what reason."""

from basecoat.delivery import verdicts
from basecoat.delivery.firing import Breach
from basecoat.delivery.reminders import Reminders
from basecoat.hooks import complain
from basecoat.hooks.intents import Intent
from basecoat.hooks.payload import Call
from basecoat.ladder import usage_log
from basecoat.repo import Repo
from basecoat.sessions.hook_log import Log


def reason(repo: Repo, call: Call, *, route: str, intent: Intent, found: list[Breach]) -> str:
    """Return why these breaches deny a call, or nothing if they do not."""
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
    log = Log(repo, call.session, call.subagent)
    log.read()
    denial = verdicts.denial(stopping, call.host.cap, log.given())
    # No cue need bring again what the reason quotes whole.
    log.claim(denial.quoted)
    return denial.text


def _stops(repo: Repo, call: Call, *, route: str, breach: Breach, intent: Intent, is_counted: bool) -> bool:
    """Return whether a breach denies the call this time, and count what came of its guard."""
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
