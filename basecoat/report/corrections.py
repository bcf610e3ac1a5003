"""Corrections that a person had to make though a memory already said the same.

They are told by their words, so one that is put in quite other terms is missed.
"""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from basecoat import prose
from basecoat.catalog import Catalog
from basecoat.events import SUBAGENT
from basecoat.lessons import signals, typed
from basecoat.model import Memory, one_line
from basecoat.ranking import objections
from basecoat.ranking.curated import Curated
from basecoat.ranking.request import Request
from basecoat.search.index import guarded
from basecoat.search.keywords import Keywords
from basecoat.search.text import terms
from basecoat.sessions import privacy

if TYPE_CHECKING:
    from basecoat.sessions.database import Store

_MAX_TURNS = 2000
_CANDIDATES = 3
_SENTENCES = 5
_SHARED_WORDS = 2
_QUOTES = 3
_CLAUSE_END = rf"{prose.CLAUSE_END}|\n| [—–] "

# A session's first words correct nothing.
_REPLIES = f"""
    SELECT session, strftime(time, '%Y-%m-%d'), text, coalesce(memories, []) FROM turns
    WHERE role = 'user' AND text <> '' AND speaker IS DISTINCT FROM '{SUBAGENT}' AND epoch(time) >= ?
        AND time > (SELECT min(time) FROM turns other WHERE other.session = turns.session AND other.role <> 'user')
    ORDER BY time DESC LIMIT {_MAX_TURNS}
"""


class Reply(NamedTuple):
    """What a person said after the agent had acted. `matched` are the memories that a hook found for it then."""

    session: str
    day: str
    text: str
    matched: list[str]


class Repeated(TypedDict):
    """A memory that people have had to say again. `said` is empty unless the report is private."""

    id: str
    times: int
    sessions: int
    last: str
    said: list[str]


def replies(store: "Store", since: float) -> list[Reply]:
    """Return the latest replies, newest first."""
    if store.repo.settings["privacy"] == "block":
        return []
    return [Reply(*row) for row in store.rows(_REPLIES, since)]


def find(catalog: Catalog, said: list[Reply], *, private: bool) -> list[Repeated]:
    """Return the memories that these replies say again as a correction, the most often repeated first."""
    by_memory: dict[str, list[Reply]] = defaultdict(list)
    for reply in said:
        memory = _repeated_by(catalog, reply)
        if memory and (private or memory.scope != "personal"):
            by_memory[memory.id].append(reply)
    found = []
    for id, repeats in by_memory.items():
        quoted = repeats[:_QUOTES] if private else []
        quotes = [one_line(privacy.screen(reply.text, catalog.repo.settings["privacy"])) for reply in quoted]
        sessions = len({reply.session for reply in repeats})
        found.append(Repeated(id=id, times=len(repeats), sessions=sessions, last=repeats[0].day, said=quotes))
    return sorted(found, key=lambda one: (-one["times"], one["id"]))


def _repeated_by(catalog: Catalog, reply: Reply) -> Memory | None:
    """Return the memory that existed before a correction and says the same, if the reply is one."""
    stated = [sentence for sentence in typed.prose(reply.text) if not sentence.endswith("?")]
    correcting = [sentence for sentence in stated if objections.objects(reply.text) or signals.prescribes(sentence)]
    for sentence in correcting[:_SENTENCES]:
        for memory in _nearest(catalog, sentence):
            if _existed(memory, reply) and _restates(sentence, memory):
                return memory
    return None


def _nearest(catalog: Catalog, sentence: str) -> list[Memory]:
    """Return the best matches, sure or not: a rule has to be said again just when no hook was sure enough of it."""
    request = Request(sentence, kinds=("memory",), limit=_CANDIDATES)
    with guarded():
        matches = Curated(catalog, request).search(Keywords(catalog.index, sentence))
    return [match.item.memory for match in matches if match.item.memory]


def _existed(memory: Memory, reply: Reply) -> bool:
    """Return whether a memory was there first. One of the same day may have been made from this very correction."""
    return memory.id in reply.matched or "" < memory.created < reply.day


def _restates(sentence: str, memory: Memory) -> bool:
    """Return whether a sentence and one of a memory's each have half the other's words, and not just a subject."""
    said = _words(sentence)
    for written in map(_words, re.split(_CLAUSE_END, memory.text)):
        if len(said & written) >= max(_SHARED_WORDS, len(written) / 2, len(said) / 2):
            return True
    return False


def _words(sentence: str) -> set[tuple[str, ...]]:
    """Return a sentence's words, each as its search terms. So a path is one word, however many parts it has."""
    return {tuple(terms(word)) for word in sentence.split()} - {()}
