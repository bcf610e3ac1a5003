"""The record that says how one host differs from the others."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from basecoat.hosts.entries import Entry
from basecoat.hosts.instructions import Tree
from basecoat.hosts.transcripts import Reader

Json = dict[str, Any]


def nested_context(event: str, text: str) -> Json:
    """Return the answer that adds context, in the form that most hosts take."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def nested_denial(reason: str) -> Json:
    """Return the answer that denies a call, in the form that most hosts take."""
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def block(event: str, reason: str) -> Json:
    """Return the answer that makes the agent go on, in the form that most hosts take."""
    return {"decision": "block", "reason": reason}


class Host(NamedTuple):
    """All that basecoat knows of one host. Every hook loads these, so what is slow to work out is a function."""

    name: str
    title: str

    # How to tell that it is there.
    programs: tuple[str, ...] = ()
    """Its programs' names on PATH."""
    folder: str = ""
    """Its folder in a project or the home folder."""
    session_variable: str = ""
    """The environment variable that names the conversation to the agent's commands."""
    agent_variables: tuple[str, ...] = ()
    """Other variables that only the agent's commands have."""
    shared_variables: tuple[str, ...] = ()
    """Variables that an IDE also sets in a person's terminals."""

    # Installing.
    entries: Callable[[], list[Entry]] = list
    """What to write into its settings."""
    retired: Callable[[], list[Entry]] = list
    """What earlier releases wrote there, and is now taken out."""
    inherits: bool = True
    """Whether the root's hooks also run when it starts in a subfolder."""
    approval: str = ""
    """What the user must still do in the host."""
    adds_server: str = ""
    """The start of its command that adds an MCP server to the user's own settings."""

    # What it reads by itself.
    loads: Callable[[Tree, str], tuple[str, ...]] = lambda tree, folder: ()
    """The files and `folders/` of rules that it loads when it starts in a folder."""
    root_files: tuple[str, ...] = ()
    """The instruction files that `loads` looks for in the root."""
    instruction_bytes: int | None = None
    """How much it takes of those files together, if it cuts them."""
    excludes: Callable[[Tree], list[str]] = lambda tree: []
    """Globs for the absolute paths of the files that its user has switched off."""
    overrides: dict[str, str] = {}  # noqa: RUF012
    """For a file's name, that of the file which replaces it in the same folder."""
    descends: bool = False
    """Whether reading a file also loads what starting in that file's folder would."""
    agents: tuple[str, ...] = ()
    """The folders in which it finds agents."""

    # Its rule files.
    rules: str = ""
    """The file or `folder/` in which it is given compiled memories. Only a folder can scope them to paths."""
    spare_rules: tuple[str, ...] = ()
    """Other files that it loads, for when another host would get a second copy from `rules`."""
    rule_suffix: str = ".md"
    rule_header: Callable[[str, str], list[str]] = lambda scope, description: []
    """From globs separated by commas and a description, the lines of a rule file's header."""
    loading_tools: tuple[str, ...] = ()
    """The tools that make it load the scoped rules for their file."""
    loads_with: Callable[[str], bool] = lambda line: False
    """Whether a line of shell surely does the same for the files that it names."""

    # Hooks.
    events: dict[str, str] = {}  # noqa: RUF012
    """Each event to register, with its kind: start, subagent, prompt, pre-tool, tool, reply, compact, stop or end."""
    matchers: tuple[tuple[str, str], ...] = ()
    """Events that count only with a certain `trigger`."""
    sent: Callable[[str, Json], bool] = lambda route, payload: False
    """Whether a payload is surely this host's, given the host that the hook was installed for."""
    injects: tuple[str, ...] = ("start", "subagent", "prompt", "tool")
    """The kinds of event whose answer can add context."""
    forgets: tuple[str, ...] = ()
    """The kinds of event whose context is missing from a resumed conversation."""
    context: Callable[[str, str], Json] = nested_context
    """From an event's name and some text, the answer that adds that text to the context."""
    hold: Callable[[str, str], Json] | None = block
    """From a stop event's name and a reason, the answer that makes the agent go on, if there is one."""
    deny: Callable[[str], Json] = nested_denial
    """From a reason for the model, the answer to a pre-tool event that keeps the tool from running."""
    notifies: bool = True
    """Whether it shows a `systemMessage` to the user."""
    cap: int = 9_500
    """The most bytes of context that it passes on whole."""
    exit_codes: bool = True
    """Whether a hook is told that a command failed."""

    # Transcripts.
    reader: type[Reader] | None = None
    transcripts: Callable[[], Iterable[Path]] = list
    """Its transcripts on this machine, for all projects."""
