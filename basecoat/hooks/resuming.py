"""Picking up again: a line on the branch's unfinished work, and the task that a prompt asks to continue."""

import re

from basecoat import state
from basecoat.delivery.fence import fence
from basecoat.hooks.payload import Call
from basecoat.model import iso_day, one_line
from basecoat.repo import Repo
from basecoat.sessions import branches, pulse
from basecoat.sessions.hook_log import Log

_HINTS = ("left off", "leave off", "where we", "where i ", "where you", "were we")
_REQUEST = (
    r"\b(?:(?:continu|resum|pick|carry)\w*\b[^.?!\n]{0,60}?\bwhere (?:we|i|you) (?:left off|stopped|were|was)"
    r"|where (?:did (?:we|i) leave off|were we))\b(?:[^.?!\n]|\.\w)*"
)
"""To the end of its sentence, which may name the task."""
_MAX_PROMPT = 500
_MAX_TASK = 1000


class Resumer:
    """The steps of a hook that concern earlier work. Each adds its text, if any, to `blocks`."""

    def __init__(self, repo: Repo, call: Call, log: Log, blocks: list[str]) -> None:
        self.repo, self.call, self.log, self.blocks = repo, call, log, blocks

    def note_branch(self) -> None:
        if self.repo.settings["record"] and self._is_wanted() and self.log.writable:
            branches.note(self.repo, self.call.session)

    def mention_unfinished(self) -> None:
        """Tell a new session of the branch's last task, if that failed, or is neither checked nor committed."""
        if self.call.source in ("resume", "compact", "fork") or self.repo.settings["mode"] != "full":
            return
        branch = branches.current(self.repo)
        last = state.UNFINISHED.read(self.repo).get(branch)
        if not last or last["session"] == self.call.session or not self._is_wanted():
            return
        if not last["failed"] and branches.has_commit_since(self.repo, branch, last["time"]):
            return
        if not state.is_forgotten(self.repo, last["session"]) and self.log.claim(["unfinished"]):
            line = f"Unfinished on this branch, {iso_day(last['time'])}: {last['summary']}. Details: {last['id']}"
            self.blocks.append(fence(line, "session"))

    def recall_task(self) -> None:
        """Answer "continue where we left off with X" with the task about X, or without an X with the latest."""
        prompt = self.call.turn.text[:_MAX_PROMPT].lower()
        if not any(hint in prompt for hint in _HINTS) or not self._is_wanted():
            return
        from basecoat import safety
        from basecoat.ranking import continuing  # Few prompts need the index of sessions.

        request = re.search(_REQUEST, prompt)
        if not request:
            return
        last = state.UNFINISHED.read(self.repo).get(branches.current(self.repo), {})
        task = continuing.task(self.repo, request[0], self.call.session, last.get("id", ""))
        if task is None:
            return
        heading = f"Where this was left on {iso_day(max(task.time, 0))} (details: {task.id}):"
        text = "\n".join([heading, one_line(task.text, _MAX_TASK), *pulse.lines(pulse.read(self.repo, task.session))])
        if not safety.scan(text) and self.log.claim([task.id]):
            self.blocks.append(fence(text, "session"))

    def _is_wanted(self) -> bool:
        return not self.call.subagent and pulse.is_kept(self.repo, self.call.session)
