"""Passages: what people wrote, cut to a size that a model can judge, and the batches in which it gets them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from hashlib import sha256
from math import log
from typing import NamedTuple, NotRequired, TypedDict

from basecoat import safety
from basecoat.delivery.fence import defuse, fence
from basecoat.model import tokens
from basecoat.search.text import terms

SESSION, REVIEW, HISTORY = "session", "review", "history"
MAX_TEXT = 3000
MAX_BEFORE = 400

_COMMON = 50
"""A term in more passages than this, or in more than a tenth of them, says nothing about which are alike."""
_SHARED_TERMS = 3
_SHARED_WEIGHT = 0.25


class Passage(NamedTuple):
    """`before` is what the text answers. `source` says where a person can find it. `time` is in seconds."""

    id: str
    origin: str
    text: str
    before: str
    score: float
    time: int
    source: str = ""
    session: str = ""
    event: str = ""
    repeats: int = 0


class Shown(TypedDict):
    """A passage as `learn` prints it. `repeats` counts the other sessions or pull requests that say much the same."""

    id: str
    text: str
    before: str
    origin: str
    source: NotRequired[str]
    session: NotRequired[str]
    event: NotRequired[str]
    repeats: NotRequired[int]


class Shortlist(TypedDict):
    """`remaining` passages wait for later batches."""

    passages: list[Shown]
    remaining: int
    degraded: list[str]


def name(origin: str, *parts: str) -> str:
    """Return the id of a passage. It shows the origin, and none of the words."""
    digest = sha256("\n".join(parts).encode(errors="replace")).hexdigest()
    return f"{origin}/{digest[:10]}"


def clipped(text: str, limit: int = MAX_TEXT) -> str:
    """Return a text without the middle of what is over the limit, which is usually pasted."""
    text = text.strip()
    if len(text) > limit:
        text = f"{text[: limit * 2 // 3]}\n[…]\n{text[-limit // 3 :]}"
    return defuse(text)


def repeats(texts: Sequence[str], places: Sequence[str]) -> list[set[str]]:
    """Return, for each text, the other places in which a text shares a good part of its rare terms."""
    bags = [set(terms(text)) for text in texts]
    holders: dict[str, list[int]] = defaultdict(list)
    for at, bag in enumerate(bags):
        for term in bag:
            holders[term].append(at)
    common = min(_COMMON, max(len(texts) // 10, 10))
    weights = {term: log(1 + len(texts) / len(found)) for term, found in holders.items()}
    sizes = [sum(weights[term] for term in bag) for bag in bags]
    repeated = []
    for at, bag in enumerate(bags):
        near = Counter(other for term in bag if len(holders[term]) <= common for other in holders[term])
        alike = set()
        for other, count in near.items():
            if count < 2 or places[other] == places[at]:
                continue
            shared = bag & bags[other]
            weight = sum(weights[term] for term in shared)
            if len(shared) >= _SHARED_TERMS and weight >= _SHARED_WEIGHT * (sizes[at] * sizes[other]) ** 0.5:
                alike.add(places[other])
        repeated.append(alike)
    return repeated


def batch(found: Iterable[Passage], judged: Collection[str], budget: int) -> Shortlist:
    """Return the likeliest passages that fit `budget` tokens: at least one, and with 0 all."""
    waiting = sorted((one for one in found if one.id not in judged), key=lambda one: (-one.score, -one.time, one.id))
    chosen: list[Shown] = []
    withheld = 0
    room = budget - 30
    for passage in waiting:
        if safety.scan(passage.text):
            withheld += 1
            continue
        entry = _shown(passage)
        room -= tokens(json.dumps(entry, ensure_ascii=False)) + 1
        if budget and chosen and room < 0:
            break
        chosen.append(entry)
    degraded = [f"{withheld} withheld for a secret, a hidden character or an instruction override"] if withheld else []
    return {"passages": chosen, "remaining": len(waiting) - len(chosen) - withheld, "degraded": degraded}


def _shown(passage: Passage) -> Shown:
    before = "" if safety.scan(passage.before) else passage.before
    entry = Shown(id=passage.id, text=passage.text, before=before, origin=passage.origin)
    if passage.session:
        entry["session"] = passage.session
        entry["event"] = passage.event
    if passage.source:
        entry["source"] = passage.source
    if passage.repeats:
        entry["repeats"] = passage.repeats
    return entry


def render(shown: Iterable[Shown]) -> str:
    """Return passages as fenced text for a model. Their lines are marked, so that none can pass for another passage."""
    lines = []
    for entry in shown:
        facts = [entry.get("source", "")]
        if "repeats" in entry:
            facts.append(f"said in {entry['repeats'] + 1} places")
        lines.append(" · ".join(filter(None, [entry["id"], *facts])))
        if entry["before"]:
            lines.append(f"  before: {' '.join(entry['before'].split())}")
        lines += [f"  > {line}" for line in entry["text"].splitlines() if line.strip()]
    return fence("\n".join(lines), "quoted")
