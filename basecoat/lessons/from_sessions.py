"""The user's turns as passages, scored by what happened around them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from basecoat.events import INTERRUPTED, REFUSED, STEERING, SUBAGENT
from basecoat.lessons import passages, signals
from basecoat.lessons.passages import SESSION, Passage
from basecoat.library import sources
from basecoat.ranking import objections
from basecoat.sessions import privacy
from basecoat.sessions.database import Store

MIN_WORDS = 5
"""A shorter turn is a passage only if something else speaks for it."""

_RULE_EDITED = 3.0
_STOPPED = 1.0
_OBJECTED = 1.0
_REPEATED = 0.5
_REPLY = 0.3
_SAME_WORDS = -2.0
_PERSONAL_RULES = ("copilot-instructions.md", "claude.local.md", "memory.md")

# Of a tool call, only its marks and paths are needed.
_COLUMNS = """
    session, id, epoch(time)::BIGINT, role, if(role = 'tool', '', coalesce(text, '')), coalesce(tool, ''), changed,
    coalesce(mark, ''), privacy
"""
_WANTED = f"""
    speaker IS DISTINCT FROM '{SUBAGENT}'
    AND (role <> 'tool' OR len(changed) > 0 OR mark <> '' OR ends_with(tool, 'store_memory'))
"""


class _Row(NamedTuple):
    session: str
    event: str
    time: int
    role: str
    text: str
    tool: str
    changed: list[str]
    mark: str
    privacy: str


def read(store: Store) -> list[Passage]:
    """Return a passage for each turn that could hold a lesson. Under `block` there are none."""
    found = {passage.id: passage for passage in turns(store) if _is_worth_reading(passage)}
    ordered = sorted(found.values(), key=lambda passage: -passage.score)
    counts = map(len, passages.repeats([one.text for one in ordered], [one.session for one in ordered]))
    seen: set[str] = set()
    scored = []
    for passage, count in zip(ordered, counts, strict=True):
        score = passage.score + signals.wording(passage.text)
        if objections.objects(passage.text):
            score += _OBJECTED
        if count:
            score += _REPEATED
        if passage.text in seen:
            score += _SAME_WORDS
        seen.add(passage.text)
        scored.append(passage._replace(score=score, repeats=count))
    return scored


def turns(store: Store) -> Iterator[Passage]:
    """Yield every turn of the user's, redacted, with a score for what happened around it."""
    if store.repo.settings["privacy"] == "block":
        return
    rows = map(_Row._make, store.turns(_COLUMNS, _WANTED))
    for _, session in groupby(rows, key=lambda row: row.session):
        yield from _of_session(list(session))


def _of_session(rows: Sequence[_Row]) -> Iterator[Passage]:
    prompts = [at for at, row in enumerate(rows) if row.role == "user"]
    for previous, at, following in zip([-1, *prompts], prompts, [*prompts[1:], len(rows)], strict=False):
        row, earlier = rows[at], rows[previous + 1 : at]
        replies = [old for old in earlier if old.role == "assistant" and old.text]
        before = _readable(replies[-1])[-passages.MAX_BEFORE :] if replies else ""
        score = _REPLY if previous >= 0 or earlier else 0.0
        if row.mark == STEERING or any(old.mark in (REFUSED, INTERRUPTED) for old in earlier[-2:]):
            score += _STOPPED
        if any(map(_writes_a_rule, rows[at + 1 : following])):
            score += _RULE_EDITED
        text = passages.clipped(_readable(row))
        id = passages.name(SESSION, text, before)
        before = passages.clipped(before)
        yield Passage(id, SESSION, text, before, score, time=row.time, session=row.session, event=row.event)


def _readable(row: _Row) -> str:
    return privacy.screen(row.text, "redact") if row.privacy == "allow" else row.text


def _writes_a_rule(row: _Row) -> bool:
    return row.tool.endswith("store_memory") or any(map(_holds_rules, row.changed))


def _holds_rules(path: str) -> bool:
    if sources.form(path) in ("memory", *sources.RULE_FORMS):
        return True
    return sources.is_instruction_file(path) or path.lower().endswith(_PERSONAL_RULES)


def _is_worth_reading(passage: Passage) -> bool:
    words = signals.length(passage.text)
    if words >= MIN_WORDS:
        return True
    return words > 1 and (passage.score >= _STOPPED or signals.prescribes(passage.text))
