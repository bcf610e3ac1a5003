"""Who is running this process, going by the variables that coding agents set for their commands."""

import os

from basecoat import hosts


def session() -> str | None:
    """Return the id of the agent's conversation, if its host names it."""
    for host in hosts.every():
        if host.session_variable and os.environ.get(host.session_variable):
            return os.environ[host.session_variable]
    return None


def is_agent() -> bool:
    """Return whether a coding agent is running this process."""
    # Several agents give their commands a terminal, so only a shared variable needs that second test.
    if session() or any(os.environ.get(name) for host in hosts.every() for name in host.agent_variables):
        return True
    return _has_shared_variable() and not any(map(os.isatty, (0, 1, 2)))


def may_be_agent() -> bool:
    """Return whether this is an agent, or a terminal that cannot be told from an agent's without asking."""
    return is_agent() or _has_shared_variable()


def _has_shared_variable() -> bool:
    return any(os.environ.get(name) for host in hosts.every() for name in host.shared_variables)
