"""Memories that say the same thing, that look alike, or that may contradict each other.

Two are the same only if they have the same terms in the same order, so a different number, name, negation or direction
can never be merged away. Each memory is compared with a bounded number of others, found through its rarest terms.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypedDict

from basecoat.authoring import inferring, meaning
from basecoat.errors import BasecoatError
from basecoat.ladder import usage_record
from basecoat.library import fields, globs
from basecoat.model import TIERS, Memory
from basecoat.repo import Repo

_RARE_TERMS = 6
_NEIGHBOURS = 16
_PAIRS_EACH = 2
_ALIKE = 0.65
_ONE_WORD = "they differ in one word"
_NEGATED = "one negates the other"  # Enough to stop a merge, but most such pairs are a rule and its exception.

_OPPOSITES = """
    enable/disable enabled/disabled allow/forbid allow/deny allowed/forbidden required/optional true/false before/after
    include/exclude public/private sync/async synchronous/asynchronous min/max minimum/maximum add/remove first/last
    tabs/spaces uppercase/lowercase increase/decrease safe/unsafe mutable/immutable above/below to/from </> <=/>=
"""
_OPPOSED = [frozenset(meaning.signed(pair.replace("/", " "))) for pair in _OPPOSITES.split()]
_ORDERING = frozenset(meaning.signed("before after to from into over than except unless if only"))
_CODE = re.compile(r"[`\"]([^`\"]{1,200})[`\"]|\b(?!ALWAYS|NEVER|NOT?\b|MUST|DON?\b|ONLY)([A-Z]{2,})\b")
_NUMBER = re.compile(r"[v~^<>=$€£+-]*\d[\d.,:_]*[%a-z]{0,3}|m?s|min|hour|day|week|[kmgt]i?b")


class Side(TypedDict):
    id: str
    text: str


class Group(TypedDict):
    """Of a merge, the first is the one that stays."""

    ids: list[str]
    memories: list[Side]
    reason: str


class Proposals(TypedDict):
    merges: list[Group]
    similar: list[Group]
    conflicts: list[Group]
    stale: list[str]
    applied: bool


class _Reading(NamedTuple):
    memory: Memory
    terms: list[str]
    topic: frozenset[str]
    """The terms without numbers or negation."""


def _read(memory: Memory) -> _Reading:
    terms = meaning.signed(memory.text)
    return _Reading(memory, terms, frozenset(term.lstrip("¬") for term in terms if not _is_number(term)))


def _is_number(term: str) -> bool:
    return bool(_NUMBER.fullmatch(term.lstrip("¬")))


def home(repo: Repo, memory: Memory) -> str:
    """Return the place that a memory belongs to. Only memories of one place merge, the org's in its repository."""
    if memory.scope == "org":
        return "org" if repo.is_org else ""
    return "everywhere" if repo.is_everywhere(memory.path) else memory.scope


def propose(
    repo: Repo,
    memories: list[Memory],
    uses: Mapping[str, int],
    is_stale: Callable[[Memory], bool],
    contradictions: Sequence[Group],
) -> Proposals:
    """Return what could be merged or settled. Near twins with a telling difference join the `contradictions`."""

    def rank(memory: Memory) -> tuple[object, ...]:
        return not memory.pinned, TIERS.index(memory.tier), -uses.get(memory.id, 0), memory.created or "~", memory.id

    stale = {memory.id for memory in memories if is_stale(memory)}
    same: dict[object, list[_Reading]] = defaultdict(list)
    for reading in map(_read, sorted(memories, key=rank)):
        memory = reading.memory
        place = home(repo, memory)
        if place and reading.terms and not memory.disputed and memory.id not in stale:
            same[place, _canonical(memory.text)].append(reading)
        else:
            same[memory.path + memory.id].append(reading)
    found: Proposals = {"merges": [], "similar": [], "conflicts": [], "stale": sorted(stale), "applied": False}
    found["conflicts"] += contradictions
    known = {frozenset(group["ids"]) for group in contradictions}
    distinct = []
    for readings in same.values():
        for group in _by_code(readings):
            distinct.append(group[0])
            if len(group) > 1:
                found["merges"].append(describe([one.memory for one in group], "they say the same"))
    for first, second in _pairs(sorted(distinct, key=lambda reading: reading.memory.id)):
        if frozenset((first.memory.id, second.memory.id)) in known:
            continue
        if reason := _difference(first, second):
            in_one_place = globs.may_overlap(first.memory.apply_to, second.memory.apply_to)
            if reason != _NEGATED and _share_a_topic(first, second) and in_one_place:
                found["conflicts"].append(describe([first.memory, second.memory], reason))
        elif _is_alike(first, second) and not _obstacle(repo, first, second):
            fuller = sorted((first, second), key=lambda reading: -len(reading.terms))
            found["similar"].append(describe([one.memory for one in fuller], "most of their words are the same"))
    return found


def describe(memories: Sequence[Memory], reason: str) -> Group:
    sides: list[Side] = [{"id": memory.id, "text": memory.text} for memory in memories]
    return {"ids": [side["id"] for side in sides], "memories": sides, "reason": reason}


def _canonical(text: str) -> tuple[str, ...]:
    """Return a text's terms in a standard order, so that "Before a commit, run X" equals "Run X before a commit".

    To use something "to install" is to use it "for installing".
    """
    text = re.sub(r"(?i)(\buse [^,.]{1,40}?) to ", r"\1 for ", text)
    if fronted := re.fullmatch(r"(?i)((?:before|after|when(?:ever)?|in|for|on|if) [^,.\n]+), ([^,\n]+?)\.?", text):
        text = f"{fronted[2]}, {fronted[1]}"
    return (*meaning.signed(text), "?" * text.endswith("?"))


def _can_join(first: Memory, second: Memory) -> bool:
    return _same_code(first.text, second.text) and _keep_their_reach(first, second)


def _by_code(readings: list[_Reading]) -> list[list[_Reading]]:
    """Split readings into groups that can merge. Code must match exactly: `user` is not `users`."""
    if len(readings) == 1:
        return [readings]
    groups: list[list[_Reading]] = []
    for reading in readings:
        fitting = (group for group in groups[-_NEIGHBOURS:] if _can_join(group[0].memory, reading.memory))
        if group := next(fitting, None):
            group.append(reading)
        else:
            groups.append([reading])
    return groups


def _same_code(first: str, second: str) -> bool:
    """Return whether each text has all the code and abbreviations that the other quotes."""
    return all(
        re.search(rf"(?<!\w){re.escape(code)}(?!\w)", other)
        for text, other in ((first, second), (second, first))
        for code in map("".join, _CODE.findall(text))
    )


def _pairs(readings: list[_Reading]) -> Iterator[tuple[_Reading, _Reading]]:
    """Yield each memory with the few earlier ones that are most like it."""
    frequency = Counter(term for reading in readings for term in reading.topic)
    holders: dict[str, list[int]] = defaultdict(list)
    for at, reading in enumerate(readings):
        shared = sorted((frequency[term], term) for term in reading.topic if frequency[term] > 1)
        others: set[int] = set()
        for _, term in shared[:_RARE_TERMS]:
            others.update(holders[term][-_NEIGHBOURS:])
            holders[term].append(at)
        scored = sorted(((_likeness(reading.topic, readings[other].topic), other) for other in others), reverse=True)
        yield from ((readings[other], reading) for score, other in scored[:_PAIRS_EACH] if score > 0.25)


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    """Return the share of their terms that two texts have in common."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


def _is_alike(first: _Reading, second: _Reading) -> bool:
    """Return whether two memories share most of their terms, numbers included."""
    whole = _likeness(frozenset(first.terms), frozenset(second.terms))
    return max(whole, _likeness(first.topic, second.topic)) >= _ALIKE


def _difference(first: _Reading, second: _Reading) -> str:
    """Return what sets two memories on one topic apart, although their words are alike."""
    if not first.terms or not second.terms:
        return ""
    ours, theirs = set(first.terms), set(second.terms)
    only_ours = first.topic - second.topic
    only_theirs = second.topic - first.topic
    shared = first.topic & second.topic
    opposed = any(pair & only_ours and pair & only_theirs for pair in _OPPOSED)
    if opposed and len(only_ours) + len(only_theirs) <= 2 + len(shared) // 2:
        return "they use opposite words"
    if _likeness(first.topic, second.topic) < 0.4 and only_ours and only_theirs:
        return ""
    numbers = [[term.lstrip("¬") for term in one.terms if _is_number(term)] for one in (first, second)]
    swaps_one = len(only_ours) == len(only_theirs) == 1
    # With a different subject, as in "billing uses Redis" and "search uses Redis", both can hold.
    if first.terms[0].lstrip("¬") in only_ours and second.terms[0].lstrip("¬") in only_theirs:
        return ""
    if all(numbers) and numbers[0] != numbers[1] and not swaps_one:
        return "their numbers differ"
    flipped = [term for term in shared if (f"¬{term}" in ours) != (f"¬{term}" in theirs) and term != "use"]
    if not swaps_one and any((term in ours) != (term in theirs) for term in flipped):
        return _NEGATED
    if only_ours | only_theirs == {"not"}:
        return _NEGATED
    in_place = len(first.terms) == len(second.terms) and sum(map(str.__ne__, first.terms, second.terms)) == 1
    if in_place and not flipped and len(shared) > 1:
        return _ONE_WORD
    if ours == theirs and first.terms != second.terms and ours & _ORDERING:
        return "their order differs"
    return ""


def _share_a_topic(first: _Reading, second: _Reading) -> bool:
    """Return whether one has all the words of the other. With a word of its own each, they are about two things."""
    ours, theirs = ({term.lower() for term in one.topic} for one in (first, second))
    return ours <= theirs or theirs <= ours


def require_mergeable(repo: Repo, memories: Sequence[Memory]) -> None:
    """Raise unless the memories that a person named can be merged."""
    keep, *rest = map(_read, memories)
    for other in rest:
        if reason := _obstacle(repo, keep, other):
            raise BasecoatError(
                f"{keep.memory.id} and {other.memory.id} cannot be merged, as {reason}; "
                "`basecoat forget` the one that you do not want"
            )


def _obstacle(repo: Repo, first: _Reading, second: _Reading) -> str:
    """Return why two memories cannot be merged, or nothing if they can."""
    if not home(repo, first.memory) or home(repo, first.memory) != home(repo, second.memory):
        return "they are not both the project's or both yours"
    if first.memory.disputed or second.memory.disputed:
        return "one is disputed"
    if not _keep_their_reach(first.memory, second.memory):
        return "their cues or guards are for different files"
    if set(filter(_is_number, first.terms)) != set(filter(_is_number, second.terms)):
        return "their numbers differ"
    if any("¬" in term for term in first.terms) != any("¬" in term for term in second.terms):
        return "only one is negated"
    # One word may be a synonym, which a person can tell.
    return _difference(first, second).removeprefix(_ONE_WORD)


def combined(memories: Sequence[Memory], uncovered: Sequence[str]) -> dict[str, object]:
    """Return the header changes that give the first memory all that the others had, and narrow none of them."""
    keep = memories[0]
    values = fields.merged([memory.as_stated() for memory in memories])
    if inferring.is_stating(values):
        values["inferred"] = ()
    else:
        values |= {name: getattr(keep, name) for name in fields.CUES}
    values["supersedes"] = tuple(dict.fromkeys(id for id in (*values["supersedes"], *uncovered) if id != keep.id))
    values["merged"] = tuple(usage_record.merged_field(memories))
    changes = fields.changes(keep, values)
    pinned = [memory for memory in memories if memory.pinned]
    tier = min((memory.tier for memory in pinned or memories), key=TIERS.index)
    if tier != keep.tier:
        changes["tier"] = tier
    return changes


def _keep_their_reach(first: Memory, second: Memory) -> bool:
    """Return whether one memory could arrive, and be checked, wherever either of these does now."""
    first, second = first.as_stated(), second.as_stated()
    if first.follows != second.follows:
        return False
    if not (first.when or second.when or first.guards or second.guards):
        return True
    # Moments and guards hold only for the files of `apply_to`.
    same_files = set(first.apply_to) == set(second.apply_to)
    return same_files and (not first.apply_to or bool(first.when) == bool(second.when))
