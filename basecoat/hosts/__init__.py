"""The agent hosts. All that is known about one is in the module named after it, as its `HOST` record."""

from functools import cache
from importlib import import_module

from basecoat.errors import UsageError
from basecoat.hosts.record import Host, Json

NAMES = ("claude", "copilot", "vscode", "codex", "gemini", "cursor", "opencode", "pi")
"""The hosts that basecoat can be installed in."""

__all__ = ["NAMES", "Host", "Json", "event_kind", "every", "get", "owner_of", "sender"]


def get(name: str) -> Host:
    """Return the record of a host that basecoat can be installed in."""
    if name not in NAMES:
        raise UsageError(f"{name!r} is not a host; use one of {', '.join(NAMES)}")
    return _load(name)


def every() -> list[Host]:
    """Return all records."""
    return [_load(name) for name in NAMES]


def owner_of(rules: str) -> Host:
    """Return the first host whose own place for rules is this file or `folder/`."""
    return next(host for host in every() if host.rules == rules)


def sender(route: str, payload: Json) -> Host:
    """Return the host that sent a payload to the hook installed for `route`. Some also run the hooks of others."""
    installed_for = get(route)
    if installed_for.sent(route, payload):
        return installed_for
    return next((host for host in reversed(every()) if host.sent(route, payload)), installed_for)


def event_kind(host: Host, event: str) -> str:
    """Return the kind of an event, or "" for one that we have no use for. A host may use another's name for it."""
    if event in host.events:
        return host.events[event]
    kinds = {name.lower(): kind for other in every() for name, kind in other.events.items()}
    return kinds.get(event.lower(), "")


@cache
def _load(name: str) -> Host:
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host
