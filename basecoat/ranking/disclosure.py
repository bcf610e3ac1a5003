"""What is shown of the matches: one line each, then whole texts in rank order while the budget allows."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NotRequired, TypedDict

from basecoat.model import byte_size, iso_time, one_line, tokens
from basecoat.ranking.request import Match
from basecoat.search.tags import value_of

RESERVE = 500
"""A further text is shown whole only while more than this many tokens remain."""
_SHORTEST_LINE = 24


class Hit(TypedDict):
    """A match as callers see it. `text` is whole unless `more` is set. `summary` is its one line, if that differs."""

    id: str
    tier: str
    kind: str
    text: str
    score: float
    confident: bool
    stale: bool
    path: NotRequired[str]
    line: NotRequired[int]
    session: NotRequired[str]
    event: NotRequired[str]
    time: NotRequired[str]
    speaker: NotRequired[str]
    summary: NotRequired[str]
    more: NotRequired[bool]
    reason: NotRequired[str]
    disputed: NotRequired[bool]
    earned: NotRequired[str]
    objection: NotRequired[str]


class LookupResult(TypedDict):
    """A lookup's answer. `tokens` is the cost of all that is printed, and `omitted` counts the hits over budget."""

    hits: list[Hit]
    tokens: int
    degraded: list[str]
    omitted: NotRequired[int]


Line = list[tuple[str, str]]
"""Pieces of text, each with its style on a terminal."""


def as_hit(match: Match, *, stale: bool, objection: str = "") -> Hit:
    """Return a match as the caller sees it. `objection` is what the user said against it in the next turn."""
    item = match.item
    hit = Hit(
        id=item.id,
        tier=item.tier,
        kind=item.kind,
        text=item.text.strip() or item.summary,
        score=round(match.score, 4),
        confident=match.confident,
        stale=stale,
    )
    if item.path:
        hit["path"], hit["line"] = item.path, item.line + item.text[: -len(item.text.lstrip())].count("\n")
    if item.session:
        hit["session"], hit["event"] = item.session, item.event
        hit["time"] = iso_time(max(item.time, 0))
    speaker = item.title or value_of(item, "role")
    if item.kind == "turn" and speaker:
        hit["speaker"] = speaker
    summary = one_line(item.text if item.session else item.summary or item.text)
    if summary != hit["text"]:
        hit["summary"] = summary
    if match.reason:
        hit["reason"] = match.reason
    if item.memory and item.memory.disputed:
        hit["disputed"] = True
    if objection:
        hit["objection"] = objection
    return hit


def folded(hits: Sequence[Hit]) -> list[Hit]:
    """Weak matches after the first hit as one line each, so that they do not bury the answer.

    A turn that is there for its place in time or in the talk stays whole, as it is often the reply to a match.
    """
    return [
        hit if not place or hit["confident"] or ("session" in hit and "reason" in hit) else _brief(hit)
        for place, hit in enumerate(hits)
    ]


def disclose(hits: Sequence[Hit], degraded: Sequence[str], budget: int, *, plain: bool = False) -> LookupResult:
    """Return the result that fits `budget` tokens (0 for no limit) when printed as JSON, or if `plain` by `render`."""
    size = _plain_size if plain else _json_size
    measure = _plain_total if plain else _json_total
    result = LookupResult(hits=list(hits), tokens=budget, degraded=list(degraded))
    total = measure(result)
    if budget and total > 4 * max(budget - RESERVE, 0):
        result["degraded"] = _abridged(degraded, budget)
        result["hits"], result["omitted"] = [], len(hits)
        result["hits"] = _fitted(hits, 4 * budget - measure(result), size)
        result["omitted"] -= len(result["hits"])
        if not result["omitted"]:
            del result["omitted"]
        total = measure(result)
    result["tokens"] = (total + 3) // 4
    return result


def _fitted(hits: Sequence[Hit], room: int, size: Callable[[Hit], int]) -> list[Hit]:
    """Return as many hits as fit in `room` bytes as one line each, with the first ones then made whole."""
    shown: list[Hit] = []
    sizes = []
    for hit in hits:
        brief = _brief(hit)
        if shown:
            taken = size(brief)
        else:
            least = size({**brief, "text": brief["text"][:_SHORTEST_LINE], "more": True})
            brief, taken = _cut(brief, max(room, least), size)
        if taken > room:
            break
        shown.append(brief)
        sizes.append(taken)
        room -= taken
    for place, freed in enumerate(sizes):
        if room <= 4 * RESERVE:
            break
        shown[place], taken = _cut(hits[place], room + freed, size)
        room -= taken - freed
    return shown


def _brief(hit: Hit) -> Hit:
    """Return the hit as its one line."""
    brief = hit.copy()
    if "summary" in brief:
        brief["text"], brief["more"] = brief.pop("summary"), True
    return brief


def _cut(hit: Hit, room: int, size: Callable[[Hit], int]) -> tuple[Hit, int]:
    """Return the hit with as much of its text as fits, and its size."""
    text, taken = hit["text"], size(hit)
    while text and taken > room:
        text = text[: min(len(text) - 1, len(text) * room // taken)] if room > 0 else ""
        hit = {**hit, "text": f"{text.rstrip()}…", "more": True}
        taken = size(hit)
    return hit, taken


def _abridged(notes: Sequence[str], budget: int) -> list[str]:
    """Return as many of the notes as fit in a quarter of the budget, and a count of the rest."""
    kept: list[str] = []
    room = budget // 4 - 6
    for note in notes:
        if room < 8:
            break
        line = one_line(note, 3 * room)
        room -= tokens(_encode(line)) + 3
        if room < 0:
            break
        kept.append(line)
    left = len(notes) - len(kept)
    if left and budget >= 24:
        kept.append(f"{left} more" if kept else f"{left} notes")
    return kept


def lines(result: LookupResult) -> Iterator[Line]:
    """Yield the hits for a reader."""
    for hit in result["hits"]:
        yield from _lines(hit)
    omitted = result.get("omitted")
    if omitted:
        yield [(f"({omitted} over budget)", "dim")]


def render(result: LookupResult) -> str:
    """Return the result as plain text."""
    return "\n".join([*map(_joined, lines(result)), *(f"note: {note}" for note in result["degraded"])])


def _lines(hit: Hit) -> Iterator[Line]:
    is_section = hit["kind"] != "memory" and "path" in hit and hit["id"] == hit["path"]
    name = f"{hit['path']}:{hit['line']}" if is_section else hit["id"]
    facts = [hit["kind"], hit.get("speaker"), hit.get("time", "")[:10], hit.get("reason")]
    facts.append("weak match" if not hit["confident"] and hit["score"] and not hit.get("reason") else "")
    head = [
        (f"{hit['tier']} ", "bold magenta"),
        (" ".join(name.splitlines()), "bold cyan" if hit["confident"] else "cyan"),
    ]
    head.append((f" ({one_line(', '.join(filter(None, facts)))})", "dim"))
    if hit["stale"]:
        head.append((" stale: the code it cites has changed", "yellow"))
    if "disputed" in hit:
        head.append((" disputed", "red"))
    if "earned" in hit:
        head.append((f" has earned {hit['earned']}: run `basecoat promote`", "green"))
    yield head
    # Indented, so that no line of a text can pass for a hit.
    for line in hit["text"].splitlines():
        if line.strip():
            yield [(f"   {line.rstrip()}", "bold" if line.startswith("#") else "")]
    if "objection" in hit:
        yield [(f" The user objected: {hit['objection']}", "yellow")]


def _joined(line: Line) -> str:
    return "".join([text for text, _ in line])


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def _json_size(hit: Hit) -> int:
    return byte_size(_encode(hit)) + 2


def _json_total(result: LookupResult) -> int:
    return byte_size(_encode(result)) + 1


def _plain_size(hit: Hit) -> int:
    return sum(byte_size(_joined(line)) + 1 for line in _lines(hit))


def _plain_total(result: LookupResult) -> int:
    return byte_size(render(result)) + 1
