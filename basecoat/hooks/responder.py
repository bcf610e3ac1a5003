"""What a hook does for each kind of event, the same for every host.

No step waits for a lock or the network, and a step that fails costs only itself. Sending comes last, since it
marks memories as given: a hook that is killed earlier leaves them to the next one.
"""

from basecoat import background
from basecoat.delivery import message
from basecoat.hooks import complain, guards_in_force
from basecoat.hooks.giving import Giver
from basecoat.hooks.payload import Call
from basecoat.hooks.reminding import PulseReminder
from basecoat.hooks.resuming import Resumer
from basecoat.hosts import Json
from basecoat.org import schedule
from basecoat.repo import Repo
from basecoat.sessions import conversation, journal
from basecoat.sessions.hook_log import Log


class Responder:
    """Answers one event."""

    def __init__(self, repo: Repo, call: Call) -> None:
        self.repo, self.call, self.host = repo, call, call.host
        self.log = Log(repo, call.session, call.subagent)
        self.giver = Giver(repo, call, self.log)
        self.pulse = PulseReminder(repo, call, self.log, self.giver.courier.blocks)
        self.resumer = Resumer(repo, call, self.log, self.giver.courier.blocks)
        self.reply: Json = {}
        self.wants_upkeep = False
        self.is_unknown_copy = False
        """Whether this is a fork whose parent was not found. It is sent nothing, as the parent had the opening."""

    def answer(self, route: str) -> Json:
        """Run the steps for this kind of event, and return the answer. `route` is the host whose hook was run."""
        try:
            conversation.fired(self.repo, self.host.name, self.call.session, self.call.kind)
        except Exception as error:
            complain(error)
        if not self.log.arrive(self.call.fingerprint, route):
            return {}
        giver, pulse, resumer = self.giver, self.pulse, self.resumer
        steps = {
            "start": (
                self._start,
                self._tell,
                self._open,
                resumer.mention_unfinished,
                giver.follow_cues,
                self._check_backlog,
                self._send,
            ),
            "subagent": (self._open, giver.follow_cues, self._send),
            "prompt": (
                self._catch_up,
                giver.follow_cues,
                giver.recall,
                resumer.recall_task,
                pulse.count_turn,
                resumer.note_branch,
                self._record,
                self._send,
            ),
            "tool": (self._catch_up, giver.follow_cues, giver.recall, self._record, self._note_checks, self._send),
            "reply": (self._record,),
            "compact": (self.log.reset, giver.courier.owe_opening),
            "stop": (self._hold, self.log.answered, resumer.note_branch, self._record, self._follow),
            "end": (self._follow, self._end),
        }
        for step in (*steps[self.call.kind], self._hand_over):
            try:
                step()
            except Exception as error:
                complain(error)
        return self.reply

    def _start(self) -> None:
        """Note in the log how much of its context the conversation still has."""
        source = self.call.source
        if source == "resume":
            self.log.resume()
        elif source == "compact":
            self.log.reset()
        elif source != "new":  # Copilot calls a session "new", and may already be asking about its first prompt.
            self.log.restart()
        if source == "fork":
            self.is_unknown_copy = not (self.call.last_answer and self.log.inherit(self.call.last_answer))

    def _tell(self) -> None:
        """Tell the user, once in a clone, that sessions are recorded."""
        if not conversation.untold(self.repo):
            return
        if self.host.notifies:
            self.reply["systemMessage"] = message.notice(self.repo)
        else:
            self.giver.courier.blocks.append(message.relayed_notice(self.repo))
        conversation.told(self.repo)

    def _open(self) -> None:
        self.giver.courier.give_policy()
        self.pulse.restore()
        self.giver.open()

    def _catch_up(self) -> None:
        """Add what an earlier event could not carry."""
        if self.call.kind not in self.host.injects:
            return
        self.pulse.ask_if_owed()
        if self.giver.courier.claim_opening():
            self._open()
        self.giver.recall_owed()

    def _send(self) -> None:
        if self.call.kind not in self.host.injects:
            self.giver.courier.postpone()
            return
        text = self.giver.message()
        if text and not self.is_unknown_copy:
            self.reply |= self.host.context(self.call.event, text)

    def _hold(self) -> None:
        """Make the agent go on, once a turn, for an overdue pulse or for rules that can still mend its edits."""
        if self.call.held or not self.host.hold:
            return
        self.pulse.ask_if_overdue()
        text = self.giver.message() if self.log.has_just_edited() else "\n".join(self.giver.courier.blocks)
        if text:
            self.reply = self.host.hold(self.call.event, text)

    def _note_checks(self) -> None:
        if not self.giver.lacks_index:
            guards_in_force.note_checks(self.repo, self.call)

    def _record(self) -> None:
        turn = self.call.turn
        # A subagent's prompt and answer were written by models, and are in its parent's tool call.
        if self.repo.settings["record"] and (turn.role == "tool" or (turn.text and not self.call.subagent)):
            journal.append(self.repo, [turn._replace(memories=self.giver.matched)])

    def _follow(self) -> None:
        """Have the transcript read in the background. In a short Copilot session its file does not exist yet."""
        if self.call.subagent:
            return
        self.wants_upkeep = True
        if self.repo.settings["record"] and self.call.transcript:
            journal.follow(self.repo, self.call.transcript)

    def _end(self) -> None:
        conversation.ended(self.repo, self.call.session)

    def _check_backlog(self) -> None:
        self.wants_upkeep = bool(journal.backlog(self.repo) or schedule.is_due(self.repo))

    def _hand_over(self) -> None:
        """Start the background process, if there is work for it."""
        if not (self.wants_upkeep or self.giver.lacks_index) or not self.log.writable:
            return
        if self.repo.settings["background"]:
            options = ["--rebuild"] if self.giver.lacks_index else []
            background.start(self.repo.root, "maintain", *options)
