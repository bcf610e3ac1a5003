"""Guards in `review`: those that a memory's text states, and those that agents usually override."""

from collections.abc import Iterator

from basecoat import git, safety, state
from basecoat.adopt import propose
from basecoat.errors import NotFoundError
from basecoat.jobs import remembering, trying
from basecoat.jobs.checkout import Checkout
from basecoat.jobs.offers import ADD, Proposal, is_own, overridden
from basecoat.lessons.review_rows import Candidate, Verdict
from basecoat.library import guards, trail

MAX_READ = 500
"""How many of the newest unguarded memories are read for guards."""


def waiting(ws: Checkout) -> list[Proposal]:
    """Return the proposals that have no verdict."""
    return [*overridden(ws), *_stated(ws)]


def accept(ws: Checkout, id: str) -> Verdict:
    """Add or drop the guards."""
    proposal = _find(ws, id)
    memory = ws.catalog().memory(proposal.memory.id)
    kept = [guard for guard in memory.guards if guard not in proposal.guards]
    if proposal.action == ADD:
        kept += proposal.guards
    with trail.because(f"accepted {proposal.id} in review"):
        remembering.edit(ws, memory.id, guards=guards.to_header(kept))
    # Neither what was dropped, nor what a person later takes out again, is offered once more.
    state.VERDICTS.update(ws.repo, {proposal._replace(action=ADD).id: "accepted"})
    return {"id": proposal.id, "outcome": "accepted", "memory": memory.id, "path": memory.path, "conflicts": []}


def reject(ws: Checkout, id: str) -> None:
    """Leave the memory as it is, and never offer this again."""
    state.VERDICTS.update(ws.repo, {_find(ws, id).id: "rejected"})


def as_candidate(proposal: Proposal) -> Candidate:
    listed = "; ".join(map(str, proposal.guards))
    return {
        "id": proposal.id,
        "kind": "guard",
        "category": proposal.memory.category,
        "text": proposal.memory.text,
        "concepts": [],
        "importance": 0.5,
        "evidence": 1,
        "sessions": 0,
        "uses": 0,
        "own_words": False,
        "sources": [],
        "action": proposal.action,
        "memory": proposal.memory.id,
        "reason": proposal.reason,
        "request": f"{proposal.action} {listed}",
        "guards": guards.to_header(proposal.guards),
    }


def _find(ws: Checkout, id: str) -> Proposal:
    for proposal in waiting(ws):
        if proposal.id == id.lower():
            return proposal
    raise NotFoundError(f"nothing with the id {id!r} is waiting; `basecoat review --list` shows what is")


def _stated(ws: Checkout) -> Iterator[Proposal]:
    """Yield the guards that unguarded memories state, if nothing else covers them and the project keeps to them."""
    catalog = ws.catalog()
    hidden = catalog.hidden()
    live = [memory for memory in catalog.memories() if memory.id not in hidden and not memory.disputed]
    live.sort(key=lambda memory: memory.created, reverse=True)
    unguarded = [memory for memory in live if not memory.guards and is_own(ws, memory)][:MAX_READ]
    if not unguarded:
        return
    texts = [item.text for item in catalog.items(kind="rule")] + [memory.text for memory in live]
    instructions = "\n\n".join(texts)
    context = propose.Context(git.ls_files(ws.repo.root), instructions)
    taken = [guard for memory in live for guard in memory.guards]
    stated = propose.propose_all([memory.text for memory in unguarded], context, taken)
    past, judged = trying.history(ws), state.VERDICTS.read(ws.repo)
    for memory, found in zip(unguarded, stated, strict=True):
        trials = {guard: past.trial(guard, memory.apply_to) for guard in found}
        quiet = {guard: trial for guard, trial in trials.items() if not trial.is_noisy}
        reason = "; ".join(dict.fromkeys(f"it {trial}" for trial in quiet.values() if trial.tried))
        proposal = Proposal(ADD, memory, tuple(quiet), safety.mask(reason) or "there is no history to try it on")
        if quiet and proposal.id not in judged:
            yield proposal
