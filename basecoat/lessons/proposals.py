"""Lessons that a model has proposed: checking each against its passage, and keeping it for `review`.

They are in no index, so none reaches a prompt before a person accepts it. One from a session is kept in that session's
folder, and is deleted with it.
"""

import unicodedata
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, NamedTuple, TypedDict

from basecoat import safety, state
from basecoat.authoring import batch
from basecoat.authoring.storing import Draft
from basecoat.authoring.views import Refusal
from basecoat.errors import UsageError
from basecoat.lessons import classify
from basecoat.lessons.extraction import Basis, Lesson, Sighting, lesson_id
from basecoat.lessons.passages import Passage
from basecoat.library import memory
from basecoat.model import counted
from basecoat.repo import Repo

_PLAIN = str.maketrans("‘’“”<", "''\"\"[")
"""A fence turns some `<` into `[`."""
_NOT_OPTIONS = ("text", "source", "follows", "infer")


class Proposal(NamedTuple):
    """`options` are those of `remember`. The fields after them are the passage's."""

    text: str
    quote: str
    options: dict[str, Any]
    origin: str
    source: str
    session: str
    event: str
    time: int

    @property
    def id(self) -> str:
        text = unicodedata.normalize("NFC", self.text)
        return lesson_id(memory.essence(text))


class Outcome(TypedDict):
    """`outcome` is waiting; or known, if a memory says it or a person has already given a verdict on it."""

    id: str
    passage: str
    outcome: str


class Taken(TypedDict):
    """`judged` counts the passages that will not be shown again."""

    proposals: list[Outcome]
    refused: list[Refusal]
    judged: int
    degraded: list[str]


def parse(line: str) -> dict[str, Any]:
    """Return the object on one line, which must name a passage."""
    record = batch.parse(line)
    if not isinstance(record, dict) or not isinstance(record.get("passage"), str):
        raise UsageError('must be an object such as {"passage": "…", "quote": "…", "text": "…"}')
    return record


def verified(record: Mapping[str, Any], passage: Passage) -> tuple[Proposal, Draft]:
    """Return a proposal and the draft of its memory, or raise if its quote is not in the passage."""
    quote = record.get("quote")
    if not isinstance(quote, str) or not any(map(str.isalnum, quote)):
        raise UsageError('has no "quote"; copy the words that the lesson rests on from the passage')
    if comparable(quote) not in comparable(passage.text):
        raise UsageError(f"has a quote that is not in {passage.id}; copy it from the passage's text, word for word")
    safety.require_safe(passage.text, passage.id)
    draft = batch.from_record({key: value for key, value in record.items() if key not in ("passage", "quote")}, {})
    options = {name: value for name, value in draft._asdict().items() if value and name not in _NOT_OPTIONS}
    if options.get("scope") == "project":
        del options["scope"]
    proposal = Proposal(
        text=draft.text.strip(),
        quote=quote.strip(),
        options=options,
        origin=passage.origin,
        source=passage.source,
        session=passage.session,
        event=passage.event,
        time=passage.time,
    )
    return proposal, draft


def comparable(text: str) -> str:
    """Return a text without the differences that copying brings: spacing, case, quotation marks and line marks."""
    words = unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold().split()
    return " ".join(word for word in words if word != ">")


def keep(repo: Repo, proposal: Proposal) -> None:
    """Store a proposal for `review`."""
    if proposal.session:
        state.SESSION_PROPOSALS.append(repo, proposal._asdict(), state.key(proposal.session))
    else:
        state.PROPOSALS.append(repo, proposal._asdict())


def stored(repo: Repo) -> list[Proposal]:
    """Return every proposal, with a verdict or without. Under `block`, none from a session."""
    records = state.PROPOSALS.records(repo)
    if repo.settings["privacy"] != "block":
        for path in state.SESSION_PROPOSALS.paths(repo):
            records += state.parse_log(path.read_bytes())
    return [Proposal(**record) for record in records if record.keys() == set(Proposal._fields)]


def lessons(proposed: Iterable[Proposal]) -> list[Lesson]:
    """Return one lesson for each text that was proposed. The latest proposal gives its options."""
    found = []
    for id, group in groupby(sorted(proposed, key=lambda one: one.id), key=lambda one: one.id):
        same = list(group)
        last = same[-1]
        places = {(one.session, one.event, one.source): one for one in same}
        seen = [
            Sighting(
                id, one.session, one.event, time=one.time * 10**6, kind="proposal", text=last.text, own=False, files=[]
            )
            for one in places.values()
        ]
        label = classify.label(last.text, last.options.get("category", ""))
        found.append(Lesson(seen[-1], seen, label, Basis(last.quote, last.origin, last.source, last.options)))
    return found


def summary(taken: Taken) -> str:
    """Return in one line what came of some proposals."""
    new = sum(one["outcome"] == "waiting" for one in taken["proposals"])
    known = len(taken["proposals"]) - new
    line = f"Judged {counted(taken['judged'], 'passage')}: {counted(new, 'proposal')} for `basecoat review`"
    return f"{line}, and {known} known already." if known else f"{line}."
