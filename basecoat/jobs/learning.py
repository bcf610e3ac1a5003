"""Learning lessons: basecoat shortlists passages, a model judges them, and its proposals wait for a person."""

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence

from basecoat import files, state, templating
from basecoat.authoring import batch
from basecoat.authoring.storing import Writer
from basecoat.errors import BasecoatError, UsageError
from basecoat.jobs import recording
from basecoat.jobs.checkout import Checkout
from basecoat.lessons import claude_api, from_history, from_reviews, from_sessions, github, passages, proposals, skills
from basecoat.lessons.passages import HISTORY, REVIEW, SESSION, Passage, Shortlist, Shown
from basecoat.lessons.proposals import Outcome, Taken
from basecoat.library import fields, store
from basecoat.model import counted

BUDGET = 6000
"""The tokens of a batch. Hosts cut a command's output that is much longer."""
MAX_PROPOSALS = 5_000


def learn(
    ws: Checkout, *, reviews: bool = False, history: bool = False, budget: int = BUDGET, again: bool = False
) -> Shortlist:
    """Return the likeliest passages that have not been judged, within `budget` tokens (0 for all).

    They come from sessions, or else from `reviews` on GitHub and from git's `history`. With `again`, all of those count
    as not judged from now on.
    """
    if budget < 0:
        raise UsageError("the budget cannot be negative; 0 means no limit")
    found, notes = _gather(ws, reviews=reviews, history=history, again=again)
    shortlist = passages.batch(found.values(), state.JUDGED.read(ws.repo), budget)
    shortlist["degraded"] += notes
    state.BATCH.write(ws.repo, {passage["id"]: True for passage in shortlist["passages"]}, durable=False)
    return shortlist


def learn_from(ws: Checkout, lines: str | os.PathLike[str] | Iterable[str]) -> Taken:
    """Take proposals, one a line of JSON, given as a list, as one string or as the `Path` of a file.

    A line that is refused is reported and stops nothing else. The latest batch then counts as judged, unless every
    line was refused.
    """
    if isinstance(lines, os.PathLike):
        lines = ws.repo.checked(ws.repo.cwd / lines)
    lines = list(batch.lines(lines, files.MAX_FILE_BYTES))
    if sum(bool(line.strip()) for line in lines) > MAX_PROPOSALS:
        raise BasecoatError(f"there are more than {MAX_PROPOSALS:,} proposals; give them in several parts")
    origins = [origin for origin in (SESSION, REVIEW, HISTORY) if any(origin in line for line in lines)]
    return _take(ws, lines, _passages(ws, origins), state.BATCH.read(ws.repo))


def learn_with_claude(
    ws: Checkout, *, reviews: bool = False, history: bool = False, budget: int = BUDGET, again: bool = False
) -> Taken:
    """Have Claude's API judge batches of `budget` tokens, in at most `claude.max_calls` calls."""
    found, notes = _gather(ws, reviews=reviews, history=history, again=again)
    result: Taken = {"proposals": [], "refused": [], "judged": 0, "degraded": notes}
    asked = set(state.JUDGED.read(ws.repo))
    parts: list[Sequence[Shown]] = []
    for _ in range(ws.repo.settings["claude.max_calls"]):
        part = parts.pop() if parts else passages.batch(found.values(), asked, budget or BUDGET)["passages"]
        if not part:
            return result
        ids = [passage["id"] for passage in part]
        asked.update(ids)
        try:
            reply = claude_api.judge(ws.repo, part)
        except BasecoatError as error:
            if not result["judged"]:
                raise
            notes.append(str(error))
            return result
        if reply.proposals is None and len(part) > 1:
            # Halving shortens the answer, and singles out a passage that the model refuses.
            parts += part[len(part) // 2 :], part[: len(part) // 2]
            continue
        if reply.proposals is None:
            notes.append(f"{ids[0]} was passed over: {reply.stop_reason}")
        taken = _take(ws, [json.dumps(record) for record in reply.proposals or ()], found, ids)
        # Nobody mends a refused line here, so asking again would only cost again.
        state.JUDGED.update(ws.repo, dict.fromkeys(ids, True))
        result["proposals"] += taken["proposals"]
        result["refused"] += taken["refused"]
        result["judged"] += len(ids)
    left = len(found.keys() - asked) + sum(map(len, parts))
    if left:
        notes.append(f"`claude.max_calls` was reached with {counted(left, 'passage')} left")
    return result


def add_learn_skill(ws: Checkout) -> str:
    """Write the skill with which an agent judges passages, and return its path."""
    with ws.repo.writing():
        return skills.write(ws.repo, templating.render("skills/basecoat-learn/SKILL.md.j2"))


def _gather(ws: Checkout, *, reviews: bool, history: bool, again: bool) -> tuple[dict[str, Passage], list[str]]:
    """Return the passages by id, and notes on what could not be read."""
    notes = github.refresh(ws.repo) if reviews else []
    origins = [origin for origin, is_wanted in ((REVIEW, reviews), (HISTORY, history)) if is_wanted]
    found = _passages(ws, origins or [SESSION])
    if again:
        state.JUDGED.update(ws.repo, dict.fromkeys(found))
    return found, notes


def _passages(ws: Checkout, origins: Collection[str]) -> dict[str, Passage]:
    found = []
    if SESSION in origins and recording.has_sessions(ws):
        found += recording.read_sessions(ws, from_sessions.read)
    if REVIEW in origins:
        found += from_reviews.read(ws.repo)
    if HISTORY in origins:
        found += from_history.read(ws.repo)
    return {passage.id: passage for passage in found}


def _take(ws: Checkout, lines: Sequence[str], known: Mapping[str, Passage], shown: Iterable[str]) -> Taken:
    """Keep the proposals that hold, and mark as judged their passages and all that were `shown`."""
    result: Taken = {"proposals": [], "refused": [], "judged": 0, "degraded": []}
    unsettled = set()
    writer = Writer(ws.repo, ws.catalog(), package="")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = proposals.parse(line)
            if record["passage"] not in known:
                raise UsageError("names no passage; give the id as `basecoat learn` printed it")
            unsettled.add(record["passage"])
            result["proposals"].append(_propose(writer, record, known[record["passage"]]))
        except BasecoatError as error:
            result["refused"].append({"line": number, "reason": str(error)})
    if result["proposals"] or not result["refused"]:
        judged = (set(shown) - unsettled) | {outcome["passage"] for outcome in result["proposals"]}
        state.JUDGED.update(ws.repo, dict.fromkeys(judged, True))
        result["judged"] = len(judged)
    return result


def _propose(writer: Writer, record: Mapping[str, object], passage: Passage) -> Outcome:
    proposal, draft = proposals.verified(record, passage)
    with writer.repo.working_in("."):
        plan = writer.plan(draft)
    store.require_storable(None, fields.to_header(plan.values), plan.scope)
    if (plan.known and not plan.replaces) or proposal.id in state.VERDICTS.read(writer.repo):
        return {"id": proposal.id, "passage": passage.id, "outcome": "known"}
    proposals.keep(writer.repo, proposal)
    return {"id": proposal.id, "passage": passage.id, "outcome": "waiting"}
