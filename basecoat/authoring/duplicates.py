"""Memories that say the same thing, that look alike, or that may contradict each other.

Two are the same only if they have the same terms in the same order, so a different number, name, negation or direction
can never be merged away. Each memory is compared with a bounded number of others, found through its rarest terms.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypedDict

from basecoat.authoring import comparing, inferring, meaning
from basecoat.authoring.comparing import Reading
from basecoat.errors import BasecoatError
from basecoat.ladder import usage_record
from basecoat.library import fields, globs
from basecoat.model import TIERS, Memory
from basecoat.repo import Repo

_RARE_TERMS = 6
_NEIGHBOURS = 16
_PAIRS_EACH = 2
_WORTH_COMPARING = 0.25

_CODE = re.compile(r"[`\"]([^`\"]{1,200})[`\"]|\b(?!ALWAYS|NEVER|NOT?\b|MUST|DON?\b|ONLY)([A-Z]{2,})\b")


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
    contradictions: Mapping[tuple[str, str], str],
) -> Proposals:
    """Return what could be merged or settled. Near twins with a telling difference join the `contradictions`."""

    def rank(memory: Memory) -> tuple[object, ...]:
        return not memory.pinned, TIERS.index(memory.tier), -uses.get(memory.id, 0), memory.created or "~", memory.id

    stale = {memory.id for memory in memories if is_stale(memory)}

    found: Proposals = {"merges": [], "similar": [], "conflicts": [], "stale": sorted(stale), "applied": False}
    by_id = {memory.id: memory for memory in memories}
    found["conflicts"] += [describe([by_id[id] for id in ids], reason) for ids, reason in contradictions.items()]
    known = set(map(frozenset, contradictions))
    distinct = []
    for group in _same(repo, sorted(memories, key=rank), stale):
        distinct.append(group[0])
        if len(group) > 1:
            found["merges"].append(describe([one.memory for one in group], "they say the same"))
    for first, second in _pairs(sorted(distinct, key=lambda reading: reading.memory.id)):
        if frozenset((first.memory.id, second.memory.id)) in known:
            continue
        if reason := comparing.difference(first, second):
            in_one_place = globs.may_overlap(first.memory.apply_to, second.memory.apply_to)
            if reason != comparing.NEGATED and comparing.share_a_topic(first, second) and in_one_place:
                found["conflicts"].append(describe([first.memory, second.memory], reason))
        elif comparing.is_alike(first, second) and not _obstacle(repo, first, second):
            fuller = sorted((first, second), key=lambda reading: -len(reading.terms))
            found["similar"].append(describe([one.memory for one in fuller], "most of their words are the same"))
    return found


def describe(memories: Sequence[Memory], reason: str) -> Group:
    sides: list[Side] = [{"id": memory.id, "text": memory.text} for memory in memories]
    return {"ids": [side["id"] for side in sides], "memories": sides, "reason": reason}


def _same(repo: Repo, memories: list[Memory], stale: set[str]) -> list[list[Reading]]:
    """Return the memories in groups that say the same and can merge. A stale or disputed one stands alone."""
    same: dict[object, list[Reading]] = defaultdict(list)
    for memory in memories:
        reading, place = comparing.read(memory), home(repo, memory)
        if place and reading.terms and not memory.disputed and memory.id not in stale:
            same[place, _canonical(memory.text)].append(reading)
        else:
            same[memory.path + memory.id].append(reading)
    return [group for readings in same.values() for group in _by_code(readings)]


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


def _by_code(readings: list[Reading]) -> list[list[Reading]]:
    """Split readings into groups that can merge. Code must match exactly: `user` is not `users`."""
    if len(readings) == 1:
        return [readings]
    groups: list[list[Reading]] = []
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


def _pairs(readings: list[Reading]) -> Iterator[tuple[Reading, Reading]]:
    """Yield each memory with the few earlier ones that are most like it."""
    frequency = Counter(term for reading in readings for term in reading.topic)
    holders: dict[str, list[int]] = defaultdict(list)
    for at, reading in enumerate(readings):
        shared = sorted((frequency[term], term) for term in reading.topic if frequency[term] > 1)
        others: set[int] = set()
        for _, term in shared[:_RARE_TERMS]:
            others.update(holders[term][-_NEIGHBOURS:])
            holders[term].append(at)
        scored = ((comparing.likeness(reading.topic, readings[other].topic), other) for other in others)
        near = [(score, other) for score, other in scored if score > _WORTH_COMPARING]
        for _, other in sorted(near, reverse=True)[:_PAIRS_EACH]:
            yield readings[other], reading


def require_mergeable(repo: Repo, memories: Sequence[Memory]) -> None:
    """Raise unless the memories that a person named can be merged."""
    keep, *rest = map(comparing.read, memories)
    for other in rest:
        if reason := _obstacle(repo, keep, other):
            raise BasecoatError(
                f"{keep.memory.id} and {other.memory.id} cannot be merged, as {reason}; "
                "`basecoat forget` the one that you do not want"
            )


def _obstacle(repo: Repo, first: Reading, second: Reading) -> str:
    """Return why two memories cannot be merged, or nothing if they can."""
    if not home(repo, first.memory) or home(repo, first.memory) != home(repo, second.memory):
        return "they are not both the project's or both yours"
    if first.memory.disputed or second.memory.disputed:
        return "one is disputed"
    if not _keep_their_reach(first.memory, second.memory):
        return "their cues or guards are for different files"
    if set(first.numbers) != set(second.numbers):
        return "their numbers differ"
    if first.is_negated != second.is_negated:
        return "only one is negated"
    # One word may be a synonym, which a person can tell.
    return comparing.difference(first, second).removeprefix(comparing.ONE_WORD)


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
