"""One event, whichever host sent it. Hosts borrow each other's spellings, so every spelling is accepted from all."""

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from basecoat import hosts, state
from basecoat.delivery import fence
from basecoat.events import INTERRUPTED, LIVE, PLAN, Event
from basecoat.hosts import Host, Json, prompts, tool_calls

_RESULTS = ("error", "error_message", "tool_response", "toolResult", "tool_result", "tool_output")
_VIEWERS = ("cat", "sed", "head", "tail", "nl", "less", "rg", "grep", "awk", "bat", "type", "Get-Content")
_QUIET = ("cd", "cut", "echo", "find", "ls", "printf", "pwd", "sort", "uniq", "wc", "xargs")
_FAILURES = ("error", "fatal", "failed", "traceback", "exception", "not found", "no such", "denied", "refused", "err!")
_COUNT_OF_FAILURES = r"(?<![\w.])[1-9]\d* (?:failed|failing|errors?)\b"
_COUNT_OF_PASSES = r"\d pass(?:ed|ing)\b"
# A count of none, a path, a file's name, a name in snake case, an option, and pytest's expected failures.
_HARMLESS = (
    r"\b(0|no|without) (errors?|failed)|(errors?|failed)[:=] ?0\b"
    r"|(?<![\w./\\-])([\w.-]*[/\\][\w./\\-]*|[\w.-]+\.[a-z]{1,4}(?![\w.])|\w+_\w+|-[\w-]+|xfailed)"
)


class Call:
    """One call of our hook by a host.

    `kind` is one of those in `Host.events`, or empty if we have no use for the event. `turn` is what the journal keeps.
    """

    def __init__(self, host: Host, payload: Json, event: str = "") -> None:
        self.host = host
        self._payload = payload
        self.event = self._first("hook_event_name", "hookEventName") or event
        self.session = self._first("parentAgentId", "parent_agent_id", "conversation_id", "session_id", "sessionId")
        self.subagent = self._first("agent_id", "agentId")
        self.agent = self._first("agent_type", "agentType", "agentName")
        self.cwd = _folder(self._first("cwd"), tool_calls.text_of(payload.get("workspace_roots")).splitlines())
        self.source = self._first("source")
        idle = payload.get("seconds_since_last_response")
        self.last_answer = time.time() - idle if isinstance(idle, int | float) else None
        self.transcript = self._first("transcript_path", "transcriptPath")
        self.held = bool(payload.get("stop_hook_active") or payload.get("loop_count"))
        self.kind = hosts.event_kind(host, self.event)
        is_other_trigger = dict(host.matchers).get(self.event) not in (None, self._first("trigger"))
        if not self.session or not self.cwd or is_other_trigger:
            self.kind = ""
        arguments = tool_calls.decoded(payload.get("tool_input") or payload.get("toolArgs"))
        self.folder = tool_calls.folder_of(arguments)
        if self.kind == "tool":
            self.turn = self._tool_turn(arguments)
        elif self.kind == "prompt":
            prompt = fence.strip(self._first("prompt"))
            self.turn = Event(self.session, "", "", "user", prompts.typed(prompt))
            if prompts.is_plan(prompt):
                self.turn = self.turn._replace(role="assistant", mark=PLAN)
            elif prompt and not self.turn.text:
                self.kind = ""  # Nobody typed it: the host is telling the agent something.
        else:
            reply = self._first("last_assistant_message", "prompt_response", "text")
            self.turn = Event(self.session, "", "", "assistant", reply)
        unique = self._first("tool_use_id") or self.fingerprint + _instant(payload.get("timestamp"))
        self.turn = self.turn._replace(id=f"live-{unique}", host=host.name, source=LIVE)

    def _first(self, *keys: str) -> str:
        """Return the first text that the payload has under one of these keys, or ""."""
        return next((value for value in map(self._payload.get, keys) if value and isinstance(value, str)), "")

    def _tool_turn(self, arguments: Json) -> Event:
        outputs = (_output(self._payload.get(key)) for key in _RESULTS)
        output = next(filter(None, outputs), "")
        ok = True if self.host.exit_codes else None
        if self.event.endswith("Failure"):
            ok = False
        tool = self._first("tool_name", "toolName")
        turn = tool_calls.tool_event(self.session, "", "", tool, arguments, output, ok=ok, cwd=self.cwd)
        return tool_calls.stopped(turn, INTERRUPTED) if self._payload.get("is_interrupt") else turn

    @property
    def fingerprint(self) -> str:
        """A key that is the same for each arrival of one event, although hosts rename tools and drop some results."""
        turn = self.turn
        what = {"tool": [turn.command, *turn.files], "prompt": [turn.text], "reply": [turn.text]}.get(self.kind, [])
        return state.key(repr([self.kind, self.subagent, self.source, what]))

    def failed(self) -> bool:
        """Return whether the call failed. With no exit status, its output must end like a failure and not be a file."""
        if self.turn.mark:
            return False
        if self.turn.ok is not None:
            return not self.turn.ok
        tail = self.turn.text[-600:].lower()
        if not any(word in tail for word in _FAILURES) or _only_shows_files(self.turn.command):
            return False
        if re.search(_COUNT_OF_FAILURES, tail):
            return True
        # What comes before a count of passed tests is their names and their output.
        tail = re.sub(_HARMLESS, " ", re.split(_COUNT_OF_PASSES, tail)[-1])
        return any(word in tail for word in _FAILURES)


def _folder(cwd: str, roots: list[str]) -> str:
    """Return the folder that an event happened in, or "" if that is in another project of the editor's workspace.

    An editor runs each project's hooks in that project, for the events of all.
    """
    # Cursor spells a Windows path as in a URL: /c:/src
    cwd, *roots = (path[1:] if path[:1] + path[2:3] == "/:" else path for path in (cwd, *roots))
    if len(roots) < 2:
        return cwd or "".join(roots) or os.getcwd()
    here = os.getcwd()
    ours = [root for root in roots if _holds(root, here) or _holds(here, root)] or roots
    if not cwd:
        return ours[0]
    holders = [root for root in roots if _holds(root, cwd)]
    return "" if holders and set(holders).isdisjoint(ours) else cwd


def _holds(folder: str, path: str) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _only_shows_files(line: str) -> bool:
    from basecoat.shell import parse, wrappers  # The pre-tool hook seldom needs it.

    programs = {command.program for command in parse.commands(line) if not wrappers.inner_script(command)}
    return not programs.isdisjoint(_VIEWERS) and programs.issubset(_VIEWERS + _QUIET)


def _instant(timestamp: Any) -> str:
    """Return the time within the hour, which Copilot gives as a number or in ISO 8601; with no time, a random mark."""
    if isinstance(timestamp, int):
        return f"{timestamp // 60_000 % 60:02}{timestamp % 60_000:05}"
    digits = "".join(filter(str.isdigit, timestamp[14:23])) if isinstance(timestamp, str) else ""
    return digits if len(digits) == 7 else os.urandom(4).hex()


def _output(result: Any) -> str:
    if isinstance(result, str) and result.startswith("{") and '"exitCode"' in result:
        with suppress(ValueError, KeyError, RecursionError):
            decoded = json.loads(result)
            return f"{tool_calls.text_of(decoded)}\nExit code {decoded['exitCode']}"
    if isinstance(result, dict):
        wrappers = ("textResultForLlm", "text_result_for_llm", "llmContent")
        result = next((result[key] for key in wrappers if key in result), result)
    return tool_calls.text_of(result)
