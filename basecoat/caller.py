"""Who is running this process, going by the variables that coding agents set for their commands."""

import os

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID", "GEMINI_SESSION_ID")
# Several of these agents give their commands a terminal, and can type into it.
_AGENT_VARIABLES = (*_SESSION_VARIABLES, "CODEX_SANDBOX", "COPILOT_AGENT", "COPILOT_CLI", "CURSOR_AGENT", "GEMINI_CLI")
# An IDE sets this in a person's terminals too. The agent's own commands have no terminal.
_SHARED_VARIABLE = "CLAUDECODE"


def session() -> str | None:
    """The id of the agent's conversation, if its host names it."""
    return next(filter(None, map(os.environ.get, _SESSION_VARIABLES)), None)


def is_agent() -> bool:
    """Whether a coding agent is running this process."""
    if any(map(os.environ.get, _AGENT_VARIABLES)):
        return True
    return bool(os.environ.get(_SHARED_VARIABLE)) and not any(map(os.isatty, (0, 1, 2)))


def may_be_agent() -> bool:
    """Whether this is an agent, or a terminal that cannot be told from an agent's without asking."""
    return is_agent() or bool(os.environ.get(_SHARED_VARIABLE))
