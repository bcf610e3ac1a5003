"""From a file's passages to a plan: each one's place, and the few named memories that they make together."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import count, groupby, takewhile
from typing import NamedTuple

from basecoat.adopt import placing
from basecoat.adopt.cutting import Passage
from basecoat.adopt.placing import MEMORY, REFERENCE, STAY, Placement
from basecoat.delivery import infer
from basecoat.delivery.cues import Cues
from basecoat.delivery.evidence import Evidence
from basecoat.delivery.topics import SENTENCE, read
from basecoat.library import memory
from basecoat.model import MOMENTS, Guard, tokens

MAX_TOKENS = 1_500
"""Passages are gathered into one memory up to this size, which every host's hook can carry."""
SMALL = 150
"""A memory of fewer tokens joins another that is like it, where there is one."""
NOT_WORTH_A_LINE = 15
"""Reference of fewer tokens stays: the line left behind would cost about as much."""
NOT_WORTH_A_SPLIT = 100
"""Rules of fewer tokens save less than it costs to repeat their headings and to say that the section has more."""

_COMMON = {"code", "verify"}
_OFTEN_FIRST = frozenset({"docs", "verify", "commit"})
"""Moments that a task often reaches without any earlier one."""
_TOO_SHORT = "too short to be worth moving"
_NAME_LENGTH = 44
_RESERVED = ("agents", "claude", "gemini", "readme", "skill")
_TITLES = {
    "start": "In every session",
    "code": "Writing code",
    "tests": "Writing tests",
    "docs": "Writing docs",
    "deps": "Changing dependencies",
    "ci": "Changing CI",
    "verify": "Checking work",
    "commit": "Committing",
    "pr": "Opening a pull request",
}
_IMPLIED = {"code": ("tests",), "verify": ("commit", "pr"), "commit": ("pr",)}
"""Moments that never come before another one."""


class Entry(NamedTuple):
    """One passage's part of a plan. Entries with one `name` make one memory."""

    passage: Passage
    to: str
    why: str = ""
    name: str = ""
    cues: Cues = Cues()
    guards: tuple[Guard, ...] = ()


def propose(
    passages: Sequence[Passage], evidence: Evidence, *, scope: Sequence[str] = (), taken: Collection[str] = ()
) -> list[Entry]:
    """Return an entry for each passage of a file that applies to `scope`. No memory gets a `taken` name."""
    sizes: Counter[object] = Counter()
    for passage in passages:
        sizes[passage.headings] += tokens(passage.text)
    entries = [
        _entry(passage, placing.place(passage, evidence, scope=scope, section_tokens=sizes[passage.headings]))
        for passage in passages
    ]
    entries = [entry for _, section in groupby(entries, key=_section) for entry in _if_worth_splitting(list(section))]
    references = _references([entry for entry in entries if entry.to == REFERENCE], evidence)
    rules = _rules([entry for entry in entries if entry.to == MEMORY])
    planned = {entry.passage.lines: entry for entry in entries}
    names = set(taken)
    for group in sorted([*references, *rules], key=lambda group: group[0].passage.lines.start):
        if group[0].to == REFERENCE and _size(group) < NOT_WORTH_A_LINE:
            planned |= {one.passage.lines: Entry(one.passage, STAY, _TOO_SHORT) for one in group}
            continue
        name = free_name(title_of(group), names, hints=_hints(group))
        names.add(name)
        planned |= {entry.passage.lines: entry._replace(name=name) for entry in group}
    return list(planned.values())


def memories(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Return the entries of each memory, by its name."""
    found: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.name:
            found.setdefault(entry.name, []).append(entry)
    return found


def copies(entries: Sequence[Entry], taken: Collection[str]) -> dict[str, list[Entry]]:
    """Return the memories that copy these entries without a move: the plan's, and one for each other section."""
    sections: dict[tuple[str, ...], list[Entry]] = {}
    for entry in entries:
        if not entry.name:
            sections.setdefault(entry.passage.titles[:1], []).append(entry)
    unnamed = [group for section in sections.values() for group in _within_limit(section, MAX_TOKENS)]
    found: dict[str, list[Entry]] = {}
    for group in [*memories(entries).values(), *unnamed]:
        hints = [_first_words(group[0].passage)]
        found[free_name(group[0].name or title_of(group), {*taken, *found}, hints)] = group
    return found


def joined(cues: Iterable[Cues]) -> Cues:
    """Return all of several passages' cues."""
    return Cues(*(tuple(dict.fromkeys(value for one in kind for value in one)) for kind in zip(*cues, strict=True)))


def title_of(group: Sequence[Entry]) -> str:
    """Return what a memory is about: the heading above all its passages, or else the moment at which they arrive."""
    trails = list(dict.fromkeys(entry.passage.titles for entry in group))
    shared = [titles[0] for titles in takewhile(lambda titles: len(set(titles)) == 1, zip(*trails, strict=False))]
    if shared:
        return _plain_title(shared[-1])
    return _TITLES[group[0].cues.when[0]] if group[0].cues.when else _first_words(group[0].passage)


def free_name(title: str, taken: Collection[str], hints: Sequence[str] = ()) -> str:
    """Return a file name for a title. One that is taken gets a hint, such as a moment, and then a number."""
    name = _name(title)
    stem = _shortened(name, _NAME_LENGTH // 2)
    for choice in (name, *(_name(f"{stem} {hint}") for hint in hints if memory.slug(hint) not in name)):
        if choice not in taken:
            return choice
    numbered = (f"{name}-{number}" for number in count(2))
    return next(choice for choice in numbered if choice not in taken)


def _name(title: str) -> str:
    name = _shortened(memory.slug(title), _NAME_LENGTH)
    return name if memory.is_name(name) and name not in _RESERVED else f"{name}-notes".lstrip("-")


def _shortened(name: str, length: int) -> str:
    if len(name) <= length:
        return name
    return name[:length].rpartition("-")[0] or name[:length]


def _hints(group: list[Entry]) -> list[str]:
    """Return words that may tell a memory from another with its title: its main section, moments and first words."""
    longest = max(group, key=lambda entry: len(entry.passage.text)).passage
    return [*map(_plain_title, longest.titles[-1:]), *group[0].cues.when, _first_words(group[0].passage)]


def _plain_title(title: str) -> str:
    return re.sub(r"^[\W\d]*(?=\w)|[*`]|\s*[(（].*", "", title)


def _first_words(passage: Passage) -> str:
    words = re.findall(r"[^\W\d_]{3,}", re.sub(r"```\w*", "", passage.text[:200]))
    return " ".join(word[:12] for word in words[:3] if word.lower() != "the")


def simplest(cues: Cues) -> Cues:
    """Return the cues without the moments that never come before another of theirs."""
    implied = {later for moment in cues.when for later in _IMPLIED.get(moment, ())}
    return cues._replace(when=tuple(moment for moment in MOMENTS if moment in cues.when and moment not in implied))


def _entry(passage: Passage, placement: Placement) -> Entry:
    return Entry(passage, placement.to, placement.why, cues=simplest(placement.cues))


def _section(entry: Entry) -> object:
    return entry.passage.headings


def _if_worth_splitting(section: list[Entry]) -> list[Entry]:
    """Return a section's entries. One that largely stays is not split for a few rules that most tasks would get."""
    common = [entry for entry in section if _COMMON.intersection(entry.cues.when) and not entry.cues.apply_to]
    staying = [entry for entry in section if entry.to == STAY]
    if _size(common) >= NOT_WORTH_A_SPLIT or _size(staying) < SENTENCE:
        return section
    return [Entry(entry.passage, STAY, _TOO_SHORT) if entry in common else entry for entry in section]


def _references(entries: list[Entry], evidence: Evidence) -> list[list[Entry]]:
    """Return a memory for each section. Small sections under one heading go together."""
    groups: list[list[Entry]] = []
    for _, same_section in groupby(entries, key=_section):
        for part in _within_limit(same_section, 2 * SMALL):
            text = "\n\n".join(entry.passage.text for entry in part)
            inferred = infer.reference(read(text, evidence, part[0].passage.titles), evidence)
            group = [entry._replace(cues=inferred.cues, why=inferred.reason) for entry in part]
            if groups and _go_together(groups[-1], group):
                groups[-1] += group
            else:
                groups.append(group)
    return list(map(_with_shared_cues, groups))


def _go_together(first: list[Entry], second: list[Entry]) -> bool:
    """Whether two pieces of reference are under one heading, and neither's cues would bring much of the other."""
    if first[0].passage.titles[:1] != second[0].passage.titles[:1] or _size(first + second) > MAX_TOKENS:
        return False
    has_globs = any(entry.cues.apply_to or len(entry.cues.triggers) > 1 for entry in first + second)
    return not has_globs or _size(first + second) < 2 * SMALL


def _rules(entries: list[Entry]) -> list[list[Entry]]:
    """Return a memory for each top-level section and time of arrival. Small ones that arrive together go together."""
    sections: dict[object, list[Entry]] = {}
    for entry in entries:
        sections.setdefault((entry.passage.titles[:1], _arrival(entry)), []).append(entry)
    groups: list[list[Entry]] = []
    latest: dict[object, list[Entry]] = {}
    for section in sections.values():
        for group in _within_limit(section, MAX_TOKENS):
            like = latest.get(_arrival(group[0]))
            if like and min(_size(like), _size(group)) < SMALL and _size(like + group) <= MAX_TOKENS:
                like += group
                like.sort(key=lambda entry: entry.passage.lines.start)
            else:
                groups.append(group)
                latest[_arrival(group[0])] = group
    return list(map(_with_shared_cues, groups))


def _arrival(entry: Entry) -> object:
    """Return what rules must share to be one memory: when they first arrive and their scope, or else their section."""
    cues = entry.cues
    if not cues.when:
        return cues.apply_to if entry.why == placing.IN_SCOPE else entry.passage.titles
    return cues.when[0], _OFTEN_FIRST.intersection(cues.when), cues.apply_to


def _with_shared_cues(group: list[Entry]) -> list[Entry]:
    cues = simplest(joined(entry.cues for entry in group))
    return [entry._replace(cues=cues) for entry in group]


def _within_limit(entries: Iterable[Entry], limit: int) -> list[list[Entry]]:
    parts: list[list[Entry]] = [[]]
    size = 0
    for entry in entries:
        size += tokens(entry.passage.text)
        if parts[-1] and size > limit:
            parts.append([])
            size = tokens(entry.passage.text)
        parts[-1].append(entry)
    return parts


def _size(entries: Iterable[Entry]) -> int:
    return sum(tokens(entry.passage.text) for entry in entries)
