"""The pairs of statements that contradict each other and can be in force together."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from basecoat.check.conflicts import claims
from basecoat.check.conflicts.claims import Claim
from basecoat.check.conflicts.sentences import sentences
from basecoat.library import globs

_ANSWER_BITS = 32
_RECENT = 8
"""How many earlier statements with one question a statement is held against."""
_AREAS = re.compile(
    r"(?i)\b(?:python|typescript|javascript|golang|rust|java|kotlin|swift|ruby|php|c#|bash|shell|yaml|json|markdown|sql"
    r"|css|html|front-?end|back-?end|server|client|ios|android|windows|linux|macos|production|staging|development)\b"
)


class Source(NamedTuple):
    """A memory's text or a part of an instruction file."""

    path: str
    text: str
    line: int = 1
    id: str = ""  # A memory's.
    globs: tuple[str, ...] = ()  # Where it applies; nothing for everywhere.
    agents: tuple[str, ...] = ()  # Whom it is for; nothing for all.


class Statement(NamedTuple):
    source: Source
    text: str
    line: int
    headings: tuple[str, ...]


class Conflict(NamedTuple):
    earlier: Statement
    later: Statement
    reason: str


def find(sources: Iterable[Source], most: int = 1) -> list[Conflict]:
    """Return the contradictions among the sources: for each sentence, up to `most` with sentences before it."""
    answers: dict[object, list[tuple[Claim, Statement]]] = defaultdict(list)
    found: list[Conflict] = []
    for statement in _statements(sources):
        said = claims.claims(statement.text)
        reasons: dict[Statement, str] = {}
        for claim in said:
            for answer, other in answers.get((claim.reason, claim.question), ()):
                if len(reasons) < most and _clash(answer, claim) and _hold_together(other, statement, claim.reason):
                    reasons.setdefault(other, claim.reason)
        found += [Conflict(other, statement, reason) for other, reason in reasons.items()]
        for claim in said:
            _keep(answers[claim.reason, claim.question], claim, statement)
    return found


def answers_in(text: str) -> list[int]:
    """Return a number for each claim of a text: a digest of its question, then `_ANSWER_BITS` for its answer."""
    said = (claim for sentence in sentences(text) for claim in claims.claims(sentence.text))
    return [_digest((claim.reason, claim.question)) << _ANSWER_BITS | _digest(claim.answer) for claim in said]


def contested(answers: Iterable[int]) -> set[int]:
    """Return those of the numbers from `answers_in` whose question has another answer among them."""
    distinct = set(answers)
    counts = Counter(answer >> _ANSWER_BITS for answer in distinct)
    return {answer for answer in distinct if counts[answer >> _ANSWER_BITS] > 1}


def _digest(value: object) -> int:
    return zlib.crc32(repr(_ordered(value)).encode())


def _ordered(value: object) -> object:
    """Return a question or an answer with its sets sorted, so that it is written the same in every process."""
    if isinstance(value, frozenset):
        return sorted(map(_ordered, value), key=str)
    return tuple(map(_ordered, value)) if isinstance(value, tuple) else value


def _statements(sources: Iterable[Source]) -> Iterator[Statement]:
    """Yield the sentences. Those that one instruction file copies from another, as is common, count once."""
    first: dict[object, str] = {}
    for source in sources:
        for sentence in sentences(source.text, source.line):
            key = (sentence.text, sentence.headings[1:], source.globs, source.agents)
            if source.id or first.setdefault(key, source.path) == source.path:
                yield Statement(source, *sentence)


def _keep(known: list[tuple[Claim, Statement]], claim: Claim, statement: Statement) -> None:
    """Add an answer to a question's latest ones. To make room, a repeat of it goes first, so a lone dissent stays."""
    if len(known) == _RECENT:
        del known[next((at for at, (old, _) in enumerate(known) if old == claim), 0)]
    known.append((claim, statement))


def _clash(first: Claim, second: Claim) -> bool:
    return first.answer != second.answer and (first.whole or second.whole)


def _hold_together(first: Statement, second: Statement, reason: str) -> bool:
    """Return whether two statements are about the same work. What one author lists side by side is meant to differ."""
    if first.source.path == second.source.path:
        is_listed = first.headings == second.headings
        if first.source.id or first.line == second.line or reason == claims.CHOICE:
            return False
        if reason != claims.NEGATION and not (is_listed and reason == claims.NUMBER):
            return False
    if reason == claims.CHOICE and not (first.source.id or second.source.id):
        return False
    ours, theirs = _areas(first), _areas(second)
    if ours and theirs and ours.isdisjoint(theirs):
        return False
    if not first.source.id and not second.source.id and not _in_same_folders(first.source, second.source):
        return False  # A folder's own file is there to differ from the root's.
    return _overlap(first.source, second.source)


def _areas(statement: Statement) -> set[str]:
    """Return the languages, platforms and the like that a statement's headings or label confine it to."""
    label = statement.text.partition(":")[0] if ":" in statement.text else ""
    return set(_AREAS.findall(" ".join([*statement.headings, label]).lower()))


def _in_same_folders(first: Source, second: Source) -> bool:
    return globs.fixed_starts(first.globs) == globs.fixed_starts(second.globs)


def _endings(source: Source) -> set[str]:
    """Return the file endings that a source is confined to, or nothing if it is not."""
    endings = [re.search(r"\*\.\{?([\w,]+)\}?$", glob) for glob in source.globs]
    return {one for ending in endings if ending for one in ending[1].split(",")} if all(endings) else set()


def _overlap(first: Source, second: Source) -> bool:
    """Return whether two sources can be in force for the same agent and the same file."""
    if first.agents and second.agents and set(first.agents).isdisjoint(second.agents):
        return False
    ours, theirs = _endings(first), _endings(second)
    if ours and theirs and ours.isdisjoint(theirs):
        return False
    return globs.may_overlap(first.globs, second.globs)
