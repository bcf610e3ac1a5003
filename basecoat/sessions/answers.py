"""Removes a password that is sent alone, whose only hint is the agent's question in the event before."""

from collections.abc import Iterable, Iterator

from basecoat import safety, state
from basecoat.events import SUBAGENT, Event
from basecoat.repo import Repo
from basecoat.sessions import privacy


def without_passwords(repo: Repo, events: Iterable[Event]) -> Iterator[Event]:
    """Yield the events, redacting such answers. A question that comes last is noted for the next process."""
    replies: dict[str, str] = {}
    for event in events:
        if event.role == "assistant" and event.text and event.speaker != SUBAGENT:
            replies[event.session] = event.text
        is_candidate = event.role == "user" and safety.is_lone_password(event.text)
        if is_candidate and _was_asked(repo, event.session, replies):
            yield event._replace(text=safety.REDACTED)
        else:
            yield event
    for session, reply in replies.items():
        if not safety.asks_for_password(reply):
            state.ASKED.path(repo, _key(session)).unlink(missing_ok=True)
        elif not state.is_forgotten(repo, privacy.name(session)):
            state.ASKED.touch(repo, _key(session))


def _was_asked(repo: Repo, session: str, replies: dict[str, str]) -> bool:
    if session in replies:
        return safety.asks_for_password(replies[session])
    return state.ASKED.exists(repo, _key(session))


def _key(session: str) -> str:
    return state.key(privacy.name(session))
