"""Carries memories into one agent's context: what is due joins a queue, and each message takes as much as fits.

The queue and all that was given are in the conversation's log, so hooks that run at once give nothing twice.
"""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from basecoat import state
from basecoat.catalog import Catalog
from basecoat.delivery import cues, due, message, packing, rule_files, selection, specialists, steps
from basecoat.delivery.cues import LATER, Progress, Step
from basecoat.delivery.due import Due
from basecoat.delivery.native import Native, ToolUse
from basecoat.delivery.packing import Piece
from basecoat.delivery.selection import Chooser
from basecoat.hosts import Host
from basecoat.model import Item
from basecoat.search.index import guarded
from basecoat.sessions.hook_log import Log

RECALLED = 3
"""The most memories that a prompt or an error brings by its words."""

_BACKLOG = 20
"""What the present step brings goes ahead of a queue that is longer than this."""

# What may be owed besides the ids of what is due. No id begins with a slash.
_OPENING, _MATCH = "/opening ", "/match "
_POLICY = "policy"
_TEXT = "/text "
"""Begins the key that notes a text as given, whichever memory held it."""


class Parcel(NamedTuple):
    """One message, and the pieces in it."""

    text: str
    pieces: list[Piece]


class Matches(NamedTuple):
    """What a prompt or an error is about: the `best` memories, loaded or not, and those that count as `used`."""

    best: list[Item]
    used: list[Item]


class Courier:
    """Collects one message. `lent` says that the host loses it when the conversation is resumed."""

    def __init__(self, catalog: Catalog, log: Log, host: Host | None, agent: str = "", *, lent: bool = False) -> None:
        self.catalog, self.log, self.host, self.agent, self.lent = catalog, log, host, agent, lent
        self.blocks: list[str] = []
        """Texts of our own, already fenced."""
        self._opening: list[Piece] = []
        self._likely: list[Piece] = []
        self._rules: dict[str, Piece] = {}
        self._just_due: list[str] = []
        self._left_to_host: set[str] = set()
        self._is_opening = False

    def chooser(self) -> Chooser:
        chosen = {piece.key for piece in self._opening + self._likely}
        return Chooser(self.catalog, self.host, self.agent, self.log.given() | chosen)

    def give_policy(self) -> None:
        if self.log.claim([_POLICY], lent=self.lent):
            self.blocks.insert(0, message.policy())

    def open(self) -> None:
        """Add what a context starts with, unless the user wants the policy alone."""
        self._is_opening = True
        if self.catalog.repo.settings["mode"] == "full":
            self._opening += self.chooser().opening()

    def owe_opening(self) -> None:
        """Leave the opening, or what is left of it, to the next event that can carry it."""
        self.log.owe([f"{_OPENING}{time.time_ns()}"])

    def claim_opening(self) -> bool:
        """Return whether an opening is owed. The caller then has to give it."""
        return bool(self.log.claim([key for key in self.log.owed() if key.startswith(_OPENING)]))

    def find_due(self, step: Step) -> list[Due]:
        """Note how far a step takes the conversation, and return all whose cue fires, given or not."""
        before = Progress(*self.log.progress())
        after = cues.advance(before, step, steps.scripts_for(self.catalog.repo, step))
        reached = [moment for moment in after.moments if moment not in before.moments]
        touched = [path for path in step.paths if path not in before.files]
        self.log.advance(reached, touched, has_edited=step.kind == "edit")
        # The hook of a parallel call may have added a file or a moment meanwhile.
        moments, files, has_edited = self.log.progress()
        if self.catalog.repo.settings["mode"] != "full":
            moments = tuple(moment for moment in moments if moment != "start")
        after = Progress(moments, files[-cues.MAX_FILES :], has_edited)
        looks_back = self._is_opening or any(moment in LATER for moment in reached)
        with guarded():
            return due.at_step(self.catalog.index, step, after, after.files if looks_back else ())

    def queue(self, found: Sequence[Due], step: Step, action: ToolUse | None = None) -> list[Due]:
        """Queue what is due and in the context neither by us nor by the host. Returns what no hook had queued yet."""
        known = self.log.given().union(self.log.owed(), (piece.key for piece in self._opening))
        new = [one for one in found if one.id not in known]
        if not new:
            return []
        hidden = self.catalog.hidden()
        new = [one for one in new if one.id not in hidden]
        native = Native(self.catalog.repo, self.host, self.chooser().agent, step.paths, action)
        lacking, self._left_to_host = self._lacking(found, new, native)
        # What the host has just loaded is noted as given, so that no prompt recalls it.
        self.log.claim([one.id for one in new if one.id not in lacking and one.id not in self._left_to_host])
        self._just_due = self.log.owe([one.id for one in new if one.id in lacking])
        queued = set(self._just_due)
        return [one for one in new if one.id in queued]

    def recall(self, step: Step) -> Matches:
        """Add the memories that a prompt or an error is surely about, and for a prompt a specialist that fits."""
        from basecoat.delivery import matching  # Most hooks have no words to match.

        chooser = self.chooser()
        if step.kind == "prompt":
            group, found = "match", matching.for_prompt(self.catalog, step.text, 2 * RECALLED)
        else:
            group, found = "fix", matching.for_error(self.catalog, step.text, RECALLED)
        found = chooser.servable(found)
        sure = [item for item in found if matching.is_evidence(item, step.text)]
        coming = self._left_to_host.union(self.log.owed())
        best = [item for item in found[:1] if matching.is_worth_a_guess(item, step.text)]
        pieces = chooser.likely([item for item in best + sure if item.id not in coming], group)[:RECALLED]
        given = {selection.id_of(piece) for piece in pieces}
        if step.kind == "prompt":
            heads = specialists.triggered(self.catalog.index, step.text)
            pieces += chooser.likely([head for head in heads if head.path != chooser.agent][:1], "pointer")
        self._likely += pieces
        return Matches(found[:RECALLED], sure[:RECALLED] + [item for item in sure[RECALLED:] if item.id in given])

    def recall_owed(self) -> None:
        """Add the matches that an earlier event could not carry."""
        owed = [key for key in self.log.owed() if key.startswith(_MATCH)]
        won = self.log.claim(owed)
        items = [self.catalog.get(key.removeprefix(_MATCH)) for key in owed if key in won]
        if items:
            self._likely += self.chooser().likely(filter(None, items), "match")

    def note_quoted(self, text: str) -> None:
        """Note the memories that the agent has just found or stored by itself, so that nothing brings them again."""
        self.log.claim([piece.key for piece in self.chooser().quoted(text)])

    def waiting(self) -> list[str]:
        """Return the ids in the queue, in the order in which they will be given."""
        queue = [key for key in self.log.owed() if not key.startswith("/")]
        just_due = set(self._just_due)
        if len(queue) - len(just_due) > _BACKLOG:
            queue.sort(key=lambda id: id not in just_due)
        return queue

    def pack(self) -> Parcel:
        """Return the next message, and note it as given. What does not fit stays owed."""
        cap = self.host.cap if self.host else None
        while True:
            offered, has_more = packing.fit(cap, self.blocks, self._pieces(cap))
            won = self.log.claim([piece.key for piece in offered], lent=self.lent)
            # If the hook of a parallel call has just taken all of these, this one can take the next.
            if won or not (offered and has_more):
                break
        taken = [piece for piece in offered if piece.key in won]
        self.postpone()
        has_policy = _POLICY in self.log.given()
        return Parcel(packing.compose(self.blocks, taken, has_more=has_more, has_policy=has_policy), taken)

    def postpone(self) -> None:
        """Owe what was chosen and has not been given."""
        given = self.log.given() if self._opening or self._likely else set()
        if any(piece.key not in given for piece in self._opening):
            self.owe_opening()
        self.log.owe([_MATCH + selection.id_of(piece) for piece in self._likely if piece.key not in given])

    def _lacking(self, found: Sequence[Due], new: Sequence[Due], native: Native) -> tuple[set[str], set[str]]:
        """Return the ids among `new` that are to be sent, and those that the host is yet to load by itself."""
        rules = [one.id for one in found if one.kind == "rule"]
        heads = self.catalog.items(kind="rule", id=rules) if rules else []
        heads.sort(key=lambda head: rules.index(head.id))
        pieces = rule_files.lacking(self.catalog, heads, native, self.log.given())
        self._rules = {piece.key: piece for piece in pieces}
        memories = [one.id for one in new if one.kind == "memory"]
        # Thousands may be due, so only those that the host has a copy of are read.
        compiled = native.compiled_ids().intersection(memories) if memories else ()
        items = self.catalog.items(kind="memory", id=compiled) if compiled else []
        loaded = {item.id for item in items if native.has(item)}
        coming = {item.id for item in [*items, *heads] if not native.has(item) and native.will_load(item)}
        return {*self._rules, *memories} - loaded - coming, coming

    def _pieces(self, cap: int | None) -> Iterator[Piece]:
        """Yield all that waits, the most urgent first. A queued memory is read only when there may be room for it."""
        given = self.log.given()
        for piece in self._whole_pieces():
            for part in packing.in_parts(piece, cap):
                if part.key not in given:
                    given.add(part.key)
                    yield part

    def _whole_pieces(self) -> Iterator[Piece]:
        yield from self._likely
        yield from self._opening
        waiting = self.waiting()
        if not waiting:
            return
        chooser, given = self.chooser(), self.log.given()
        for id in waiting:
            piece = self._rules.get(id) or chooser.cued(id)
            # Instruction files that were copies of each other become memories with the same text.
            text, _, notes = piece.text.rpartition(f"[{id}")
            text_key = _TEXT + state.key(text + notes)
            if not piece.text or text_key in given:
                yield Piece(id)
                continue
            given.add(text_key)
            yield piece
            yield Piece(text_key)
