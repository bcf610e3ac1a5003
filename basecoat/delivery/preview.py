"""What hooks would send to a new conversation, and why. It is played through the same code, and nothing is noted."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from basecoat.catalog import Catalog
from basecoat.delivery import message, selection, steps
from basecoat.delivery.courier import Courier
from basecoat.delivery.cues import Step
from basecoat.delivery.native import ToolUse
from basecoat.delivery.packing import Piece
from basecoat.errors import NotFoundError
from basecoat.events import Event
from basecoat.hosts import Host
from basecoat.model import TIERS, tokens
from basecoat.repo import Repo
from basecoat.sessions import conversation
from basecoat.sessions.hook_log import ScratchLog


class Arrival(TypedDict):
    """A memory or a rule file that a step brings.

    `step` is start, prompt, read, edit or command. `cue` is a key of the header, or `words` for a match by its words.
    """

    id: str
    step: str
    cue: str
    value: str


class Preview(TypedDict):
    """`named` are the ids and paths that did not fit, and would follow with later steps."""

    text: str
    tokens: int
    tiers: dict[str, int]
    named: list[str]
    cues: list[Arrival]


class Deed(NamedTuple):
    """A step, and how the agent takes it. With no `action`, it reads with its host's own tool."""

    step: Step
    action: ToolUse | None = None


def deeds(repo: Repo, prompt: str, read: Sequence[str], edited: Sequence[str], lines: Sequence[str]) -> list[Deed]:
    """Return a prompt, the reading and the editing of files, and lines of shell that succeed, where there are any."""
    found = [Deed(steps.of_prompt(repo, prompt), ToolUse())] if prompt else []
    if read:
        found.append(Deed(Step("read", paths=tuple(map(repo.relative, read)))))
    if edited:
        found.append(Deed(Step("edit", paths=tuple(map(repo.relative, edited))), ToolUse("edit", edits=True)))
    for line in lines:
        step = steps.of_tool(repo, Event(session="", id="", time="", role="tool", text="", command=line), failed=False)
        found.append(Deed(step, ToolUse("shell", line, edits=step.kind == "edit")))
    return found


def play(catalog: Catalog, host: Host | None, agent: str, later: Sequence[Deed]) -> Preview:
    """Return the message for a session's start, followed by one for each later step."""
    log = ScratchLog(catalog.repo)
    texts, given, arrivals = [], [], []
    for step, action in [Deed(Step("start")), *later]:
        courier = Courier(catalog, log, host, agent)
        if step.kind == "start":
            _begin(courier)
        elif courier.claim_opening():
            courier.open()
        courier.recall_owed()
        for due in courier.queue(courier.find_due(step), step, action):
            arrivals.append(Arrival(id=due.id, step=step.kind, cue=due.cue.key, value=due.cue.value))
        if step.kind == "prompt":
            courier.recall(step)
        parcel = courier.pack()
        matched = [selection.id_of(piece) for piece in parcel.pieces if piece.group == "match"]
        arrivals += [Arrival(id=id, step=step.kind, cue="words", value="") for id in matched]
        texts.append(parcel.text)
        given += parcel.pieces
    text = "\n".join(filter(None, texts))
    withheld = {piece.key for piece in given if not piece.text}
    courier = Courier(catalog, log, host, agent)
    opening = courier.chooser().opening() if courier.claim_opening() else []
    return {
        "text": text,
        "tokens": tokens(text),
        "tiers": _costs(text, given),
        "named": [*map(selection.id_of, opening), *courier.waiting()],
        "cues": [arrival for arrival in arrivals if arrival["id"] not in withheld],
    }


def _begin(courier: Courier) -> None:
    repo, host = courier.catalog.repo, courier.host
    if courier.agent and not courier.chooser().agent:
        raise NotFoundError(f"no agent is named {courier.agent!r}; `basecoat lookup --kind agent WORDS` finds them")
    courier.give_policy()
    if host and not host.notifies and conversation.untold(repo):
        courier.blocks.append(message.relayed_notice(repo))
    courier.open()


def _costs(text: str, given: Sequence[Piece]) -> dict[str, int]:
    costs = {"policy": tokens(message.policy())}
    for tier in TIERS:
        if tier != "L3":
            costs[tier] = sum(tokens(piece.text) for piece in given if piece.tier == tier)
    costs["other"] = max(0, tokens(text) - sum(costs.values()))
    return costs
