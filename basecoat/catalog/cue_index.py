"""Finds the memories and rule files whose cues may fire, without reading any of them.

Each cue is a tag of its own, which begins with a key that a file, a command or a moment leads to. The rest of the tag
holds all that is needed to test the cue and to put what fires in order.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from basecoat.library import following, globs
from basecoat.model import TIERS, Item, Memory
from basecoat.search import tags
from basecoat.search.index import Index
from basecoat.shell.command import program_name

_SEPARATOR = "\x1f"
_ANY_FILE = "*"
_MAX_KEYS = 16
"""Globs that would need more keys are tested against every file."""


class Entry(NamedTuple):
    """One cue. `value` is a phrase, a moment, a cited path, or globs on a line each, with their moments in `when`."""

    order: str
    id: str
    kind: str
    when: str
    value: str


def tagged(item: Item) -> Item:
    """Return the item with a tag for each of its cues."""
    cues = list(_cues(item))
    if not cues:
        return item
    order = _order(item)
    entries = [_SEPARATOR.join([key, order, item.id, item.kind, when, value]) for key, when, value in cues]
    return item._replace(tags=item.tags + tags.spelled(cue=entries))


def arrives_with_cited_files(memory: Memory) -> bool:
    """Return whether citations are cues too. A memory that says at which step it is needed cites only as evidence."""
    has_moment = memory.when and "when" not in memory.inferred
    has_command = memory.commands and "commands" not in memory.inferred
    return not (has_moment or has_command)


def for_moments(index: Index, moments: Iterable[str]) -> list[Entry]:
    """Return the cues for these moments that hold whatever the files."""
    return _entries(index, [f"when {moment}" for moment in moments])


def for_globs(index: Index, paths: Iterable[str]) -> list[Entry]:
    """Return the globs that may match one of these repository-relative paths."""
    return _entries(index, [f"glob {key}" for path in paths for key in _path_keys(path)])


def for_citations(index: Index, paths: Iterable[str]) -> list[Entry]:
    """Return the citations of these paths and of the folders that they are in."""
    places = [path.rsplit("/", up)[0] for path in paths for up in range(path.count("/") + 1)]
    return _entries(index, [f"cites {place}" for place in places])


def for_programs(index: Index, words: Iterable[str]) -> list[Entry]:
    """Return the command phrases whose program is among these words."""
    return _entries(index, [f"runs {program_name(word)}" for word in words])


def for_text(index: Index, text: str) -> list[Entry]:
    """Return the triggers whose letters are in a text, though perhaps not as whole words."""
    folded = _folded(text)
    found = index.live_values("cue", f"says{_SEPARATOR}")
    return [_entry(tag) for tag in found if tag.rpartition(_SEPARATOR)[2] in folded]


def _entries(index: Index, keys: Iterable[str]) -> list[Entry]:
    return [_entry(tag) for key in dict.fromkeys(keys) for tag in index.live_values("cue", key + _SEPARATOR)]


def _entry(tag: str) -> Entry:
    return Entry._make(tag.split(_SEPARATOR, 5)[1:])


def _cues(item: Item) -> Iterator[tuple[str, str, str]]:
    """Yield the key, the moments and the value of each cue."""
    memory = item.memory
    if memory and memory.follows and following.is_given_by_host(memory.follows):
        return
    is_scoped_rule = item.kind == "rule" and item.tier == "L1" and tags.HEAD in item.tags
    if item.globs and (memory or (is_scoped_rule and tags.ALWAYS not in item.tags)):
        when = " ".join(memory.when) if memory else ""
        for key in _glob_keys(item.globs):
            yield f"glob {key}", when, tags.joined(item.globs)
    if memory:
        yield from _memory_cues(memory, item.files)


def _memory_cues(memory: Memory, cited: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    if not memory.apply_to:
        for moment in memory.when:
            yield f"when {moment}", "", moment
    for phrase in memory.commands:
        program = next((word for word in phrase.split() if "=" not in word), "")
        yield f"runs {program_name(program)}", "", phrase
    for phrase in memory.triggers:
        yield "says", "", _folded(phrase)
    if arrives_with_cited_files(memory):
        for path in cited:
            yield f"cites {path.rstrip('/')}", "", path


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _order(item: Item) -> str:
    """Return a sort key: passages as their source has them, then other memories and rule files, the narrowest first."""
    file, _, line = (item.memory.source if item.memory else "").rpartition(":")
    if file and line.isdecimal():
        return f"1 {file} {line:0>7}"
    breadth = min(map(globs.breadth, item.globs), default=())
    narrowness = "".join(f"{number + 500:03}" for number in breadth)
    return f"{2 if item.memory else 3} {TIERS.index(item.tier)} {narrowness}"


def _glob_keys(scope: Iterable[str]) -> set[str]:
    """Return keys of which every path that the globs match has at least one."""
    wanted = [glob for glob in scope if not glob.startswith("!")]
    keys = {_pattern_key(segments) for glob in wanted for _, segments in globs.patterns(glob)}
    return keys if 0 < len(keys) <= _MAX_KEYS else {_ANY_FILE}


def _pattern_key(segments: tuple[str, ...]) -> str:
    """Return the pattern's last plain name, with the one before it if that is plain too; failing that, its ending."""
    for at in reversed(range(len(segments))):
        if globs.is_name(segments[at]):
            is_pair = at > 0 and globs.is_name(segments[at - 1])
            return "/".join(segments[at - 1 : at + 1]) if is_pair else segments[at]
    _, dot, ending = "".join(segments[-1:]).rpartition(".")
    return f"*.{ending}" if dot and ending.isalnum() else _ANY_FILE


def _path_keys(path: str) -> list[str]:
    names = globs.fold(path).split("/")
    pairs = [f"{folder}/{name}" for folder, name in pairwise(names)]
    return [_ANY_FILE, f"*.{names[-1].rpartition('.')[2]}", *names, *pairs]
