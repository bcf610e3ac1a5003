"""Asks an agent for its pulse every so many turns, and gives the pulse back to a context that has lost it."""

import time

from basecoat.delivery.fence import fence
from basecoat.hooks.payload import Call
from basecoat.repo import Repo
from basecoat.sessions import pulse
from basecoat.sessions.hook_log import Log

ASK = (
    "This session's pulse is {turns} turns old. Write down its goal, progress and next steps, which come back after "
    'compaction: the `pulse` tool, or `basecoat pulse --goal "…" --progress "…" --next "…"`.'
)
_OWED = "/ask "


class PulseReminder:
    """The steps of a hook that concern the pulse. Each adds its text, if any, to `blocks`."""

    def __init__(self, repo: Repo, call: Call, log: Log, blocks: list[str]) -> None:
        self.repo, self.call, self.log, self.blocks = repo, call, log, blocks

    def restore(self) -> None:
        """Give the main agent its pulse, unless that is in its context."""
        if self.call.subagent:
            return
        lines = pulse.lines(pulse.read(self.repo, self.call.session))
        if lines and self.log.claim(["pulse"], lent=True):
            self.blocks.append(fence("\n".join(["This session's pulse, as last written.", *lines]), "session"))

    def count_turn(self) -> None:
        """Count a prompt, and ask for a new pulse after every `pulse.turns` of them."""
        period = self._period()
        if not period:
            return
        self.log.mark(self._mark())
        if self._turns() % period:
            return
        if "prompt" in self.call.host.injects:
            self._ask()
        else:
            self.log.owe([f"{_OWED}{time.time_ns()}"])

    def ask_if_owed(self) -> None:
        if self.log.claim([key for key in self.log.owed() if key.startswith(_OWED)]):
            self._ask()

    def ask_if_overdue(self) -> None:
        if self.repo.settings["pulse.strict"] and 0 < self._period() <= self._turns():
            self._ask()

    def _ask(self) -> None:
        self.blocks.append(fence(ASK.format(turns=self._turns()), "guidance"))

    def _period(self) -> int:
        """Return after how many turns to ask, or 0 for never."""
        is_wanted = self.repo.settings["record"] and not self.call.subagent
        if is_wanted and pulse.is_kept(self.repo, self.call.session):
            return int(self.repo.settings["pulse.turns"])
        return 0

    def _turns(self) -> int:
        """Return the number of prompts since the pulse was last written."""
        return self.log.marks(self._mark())

    def _mark(self) -> str:
        return f"turn {pulse.version(self.repo, self.call.session)}"
