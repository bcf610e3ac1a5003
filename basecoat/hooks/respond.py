"""What a hook does for each kind of event, the same for every host.

No step waits for a lock or the network, and a step that fails costs only itself.
"""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from basecoat import background, hosts
from basecoat.catalog import Catalog
from basecoat.delivery import message
from basecoat.delivery.fence import fence
from basecoat.delivery.message import Piece
from basecoat.delivery.selection import Context
from basecoat.errors import BasecoatError, UnsafeError
from basecoat.hooks import complain
from basecoat.hooks.payload import Call
from basecoat.hosts import Json
from basecoat.ladder import usage_log
from basecoat.model import Item
from basecoat.org import schedule
from basecoat.ranking import remarks
from basecoat.ranking.recalling import recall
from basecoat.ranking.request import Request
from basecoat.repo import Repo
from basecoat.search.index import DamagedError
from basecoat.sessions import conversation, journal, privacy, pulse
from basecoat.sessions.hook_log import Log

RECALLED = 3
MAX_FILES = 20
INDEX_SECONDS = 4
"""How long a hook may spend indexing before it leaves that to the background process."""

ASK = (
    "This session's pulse is {turns} turns old. Write down its goal, progress and next steps, which come back after "
    'compaction: the `pulse` tool, or `basecoat pulse --goal "…" --progress "…" --next "…"`.'
)
_OPENING, _ASKING = "opening ", "ask "


class _TooSlowError(BasecoatError):
    pass


def respond(route: str, event: str, data: bytes) -> str:
    """The answer to one payload. `route` is the host that the hook was installed for, which need not be the caller."""
    payload = json.loads(data.decode("utf-8-sig", errors="replace"))
    if not isinstance(payload, dict):
        raise BasecoatError("the event on standard input must be a JSON object")
    call = Call(hosts.sender(route, payload), payload, event)
    if not call.session:
        complain(BasecoatError("the event has no `session_id`"))
    if not call.kind:
        return ""
    try:
        catalog = Catalog(Repo(call.cwd), max_age=None, progress=_deadline())
    except BasecoatError:
        return ""
    answer = Responder(catalog, call).answer(route)
    return json.dumps(answer) if answer else ""


def _deadline() -> Callable[[int, int], None]:
    """Stop indexing as soon as its pace shows that it would take too long."""
    began = 0.0

    def check(done: int, total: int) -> None:
        nonlocal began
        if done <= 1:
            began = time.monotonic()
        spent = time.monotonic() - began
        if spent > INDEX_SECONDS / 10 and done < total and spent * total / done > INDEX_SECONDS:
            raise _TooSlowError(f"indexing {total} files is left to the background process")

    return check


@contextmanager
def _alone() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        complain(error)


class Responder:
    """Collects what one event adds to the context: `blocks` of our own, already fenced, and `pieces` of memory."""

    def __init__(self, catalog: Catalog, call: Call) -> None:
        self.catalog, self.repo, self.call, self.host = catalog, catalog.repo, call, call.host
        self.log = Log(self.repo, call.session, call.subagent)
        self.lent = call.kind in call.host.forgets
        self.blocks: list[str] = []
        self.pieces: list[Piece] = []
        self.reply: Json = {}
        self.upkeep: tuple[str, ...] = ()
        self.matched: tuple[str, ...] = ()

    def answer(self, route: str) -> Json:
        with _alone():
            conversation.fired(self.repo, self.host.name, self.call.session)
        if not self.log.arrive(self.call.fingerprint, route):
            return {}
        steps = {
            "start": (self._start, self._tell, self._open, self._start_upkeep),
            "subagent": (self._open,),
            "prompt": (self._catch_up, self._recall, self._count_lessons, self._count_turn, self._record),
            "tool": (self._catch_up, self._command, self._files, self._record),
            "compact": (self.log.reset, self._owe_opening),
            "stop": (self._hold, self.log.answered, self._record, self._follow),
            "end": (self._follow, lambda: conversation.ended(self.repo, self.call.session)),
        }
        for step in (*steps[self.call.kind], self._send, self._hand_over):
            with _alone():
                step()
        return self.reply

    def _start(self) -> None:
        # Copilot calls a session "new", and may already be asking about its first prompt.
        if self.call.source == "resume":
            self.log.resume()
        elif self.call.source != "new":
            self.log.reset()
        if self.call.source == "fork" and self.call.last_answer:
            self.log.inherit(self.call.last_answer)

    def _tell(self) -> None:
        if conversation.untold(self.repo):
            if self.host.notifies:
                self.reply["systemMessage"] = message.notice(self.repo)
            else:
                self.blocks.append(message.relayed_notice(self.repo))
            conversation.told(self.repo)

    def _open(self) -> None:
        """The policy, the pulse and the hot tiers. If the index cannot be had now, the next event tries again."""
        if self.log.claim(["policy"], lent=self.lent):
            self.blocks.insert(0, message.policy())
        note = [] if self.call.subagent else pulse.lines(pulse.read(self.repo, self.call.session))
        if note and self.log.claim(["pulse"], lent=True):
            self.blocks.append(fence("\n".join(["This session's pulse, as last written.", *note]), "session"))
        if self.repo.settings["mode"] == "full":
            try:
                self._choose(Context.opening, sweep=self.call.kind == "start")
            except (BasecoatError, OSError):
                self._owe_opening()
                raise

    def _owe_opening(self) -> None:
        self.log.owe(f"{_OPENING}{time.time_ns()}")

    def _catch_up(self) -> None:
        """Deliver what an earlier event could not carry."""
        owed = self.log.owed() if self.call.kind in self.host.injects else []
        if self.log.claim([key for key in owed if key.startswith(_ASKING)]):
            self.blocks.append(self._ask())
        if self.log.claim([key for key in owed if key.startswith(_OPENING)]):
            self._open()
        if ids := [key for key in owed if not key.startswith((_ASKING, _OPENING))]:
            self._choose(lambda chooser: self._offer(chooser, filter(None, map(chooser.catalog.get, ids)), "match"))

    def _recall(self) -> None:
        prompt = self.call.turn.text

        def choose(chooser: Context) -> list[Piece]:
            found = chooser.servable(self._matches(prompt, 2 * RECALLED))
            self.matched = tuple(item.id for item in found[:RECALLED])
            pieces = self._offer(chooser, found, "match")[:RECALLED]
            # What is counted is the best matches, loaded or not, and whatever is given in their place.
            self._count([*found[:RECALLED], *(item for item in found[RECALLED:] if item.id in {p.key for p in pieces})])
            return pieces + self._offer(chooser, chooser.specialists(prompt)[:1], "pointer")

        try:
            self._choose(choose)
        finally:
            if not self.matched:
                self._count([])

    def _matches(self, text: str, limit: int) -> list[Item]:
        return recall(self.catalog, Request(text, kinds=("memory",), limit=limit))

    def _count_lessons(self) -> None:
        """What the user said in another session earns its place by being relevant, but is given only once it has."""
        if found := remarks.relevant(self.repo, self.call.turn.text, self.call.session):
            self._count(found)

    def _command(self) -> None:
        turn = self.call.turn
        if privacy.is_ours(turn.tool, turn.command):
            # What the agent has just found or stored by itself is in its context, so no prompt need recall it.
            self._choose(lambda chooser: chooser.quoted(turn.text))
            return
        if not turn.command:
            return
        failed = self.call.failed()

        def choose(chooser: Context) -> list[Piece]:
            # An error usually comes first or last, and the command alone says what was tried.
            error = f"{turn.text[:500]}\n{turn.text[500:][-1500:]}"
            fixes = self._matches(f"{turn.command[:200]}\n{error}" if failed else turn.command[:500], RECALLED)
            if found := chooser.servable(fixes):
                self._count(found)
            return self._offer(chooser, found, "fix") if failed else []

        self._choose(choose)

    def _files(self) -> None:
        paths = self._relative(self.call.files())
        if changed := self._relative(list(self.call.turn.changed)):
            with _alone():
                if cited := self.catalog.without_waiting(sweep=False).items(
                    "kind:memory", [f"file:{path}" for path in changed]
                ):
                    self._count(cited, "cited-edit")
        # With nowhere to note what was given, the same rules would follow every tool call.
        if paths and self.log.writable:
            self._choose(lambda chooser: chooser.for_files(paths))

    def _relative(self, paths: list[str]) -> list[str]:
        inside = []
        for path in paths[:MAX_FILES]:
            with suppress(UnsafeError, ValueError):
                inside.append(self.repo.relative(path))
        return list(dict.fromkeys(inside))

    def _offer(self, chooser: Context, items: Iterable[Item], group: str) -> list[Piece]:
        new = [item for item in chooser.servable(items) if not chooser.has(item)]
        return [chooser.memory(item, group) if item.kind == "memory" else chooser.pointer(item) for item in new]

    def _choose(self, choose: Callable[[Context], list[Piece]], *, sweep: bool = False) -> None:
        """Add pieces from the catalog. A missing index is built here if that is quick, or else in the background."""
        given = self.log.given() | {piece.key for piece in self.pieces}
        try:
            try:
                pieces = choose(Context(self.catalog.without_waiting(sweep=sweep), self.host, self.call.agent, given))
            except DamagedError:
                pieces = choose(Context(self.catalog.without_waiting(sweep=True), self.host, self.call.agent, given))
        except (DamagedError, _TooSlowError):
            self.upkeep = ("maintain", "--rebuild")
            raise
        self.pieces += pieces

    def _count(self, items: list[Item], how: str = "hook") -> None:
        with _alone():
            usage_log.count(self.repo, items, self.call.session, how, None)

    def _send(self) -> None:
        if self.call.kind not in self.host.injects:
            return self.log.owe(*(piece.key for piece in self.pieces))
        # A piece that is only named is not in the context: it is not named again, but a prompt can still recall it.
        given = self.log.given()
        pieces = [p for p in self.pieces if p.group in ("match", "fix") or f"named {p.key}" not in given]
        whole, named = message.fit(self.host, self.blocks, pieces)
        won = self.log.claim(
            [*(piece.key for piece in whole), *(f"named {piece.key}" for piece in named)], lent=self.lent
        )
        whole, named = [p for p in whole if p.key in won], [p for p in named if f"named {p.key}" in won]
        text = message.compose(self.host, self.blocks, whole, named)
        # A fork starts from a copy of a conversation that has had its opening.
        if text and self.call.source != "fork":
            self.reply |= self.host.context(self.call.event, text)
        return None

    def _turns(self) -> int:
        return self.log.marks(f"turn {pulse.version(self.repo, self.call.session)}")

    def _pulse_period(self) -> int:
        wanted = self.repo.settings["record"] and not self.call.subagent and pulse.is_kept(self.repo, self.call.session)
        return int(self.repo.settings["pulse.turns"]) if wanted else 0

    def _ask(self) -> str:
        return fence(ASK.format(turns=self._turns()), "guidance")

    def _count_turn(self) -> None:
        if period := self._pulse_period():
            self.log.mark(f"turn {pulse.version(self.repo, self.call.session)}")
            if self._turns() % period == 0 and "prompt" in self.host.injects:
                self.blocks.append(self._ask())
            elif self._turns() % period == 0:
                self.log.owe(f"{_ASKING}{time.time_ns()}")

    def _hold(self) -> None:
        """Only once a turn: an agent that cannot write its pulse must still be able to stop."""
        if self.repo.settings["pulse.strict"] and not self.call.held and 0 < self._pulse_period() <= self._turns():
            self.reply = self.host.hold(self.call.event, self._ask())

    def _record(self) -> None:
        turn = self.call.turn
        # A subagent's prompt and answer were written by models, and are in its parent's tool call.
        if self.repo.settings["record"] and (turn.role == "tool" or (turn.text and not self.call.subagent)):
            journal.append(self.repo, [turn._replace(memories=self.matched)])

    def _follow(self) -> None:
        if not self.call.subagent:
            self.upkeep = ("maintain",)
            # In a short Copilot session the file does not exist yet.
            if self.repo.settings["record"] and self.call.transcript:
                journal.follow(self.repo, self.call.transcript)

    def _start_upkeep(self) -> None:
        if not self.upkeep and (journal.backlog(self.repo) or schedule.is_due(self.repo)):
            self.upkeep = ("maintain",)

    def _hand_over(self) -> None:
        if self.upkeep and self.log.writable and self.repo.settings["background"]:
            background.start(self.repo.root, *self.upkeep)
