"""How the items of an index are tagged. No other module spells a tag: they select with the keywords of `Where`."""

from collections.abc import Collection
from typing import TypedDict, Unpack, cast

from basecoat.model import Item
from basecoat.search import refs

# The marks that an item may carry in `Item.tags`.
HEAD = "head"
"""The first section of a file, which stands for all of it."""
ROW = "row"
"""A hand-written row of a hot index."""
INVARIANT = "invariant"
"""One of the invariants in an agent's header."""
ALWAYS = "always"
"""A section of a rule for every file."""
HOT_INDEX = "hot-index"
REVIEW_ONLY = "review-only"
"""A section of a file whose header keeps it from coding agents."""
SKIPPED = "skipped"
"""A problem that keeps a file, or a part of it, from being served."""
MERGED = "merged"
TEMPORARY = "temporary"
"""A memory with an `until` date."""
GUARDED = "guarded"
"""A memory with guards."""
FOLLOWER = "follower"
"""A memory that follows an instruction file."""
LESSON = "lesson"
CLOSING = "closing"
"""The agent's last reply in a task."""
UNREDACTED = "privacy:allow"
"""A turn that was stored as it came."""

# The marks that the index adds by itself.
EVERY = "every"
WORDED = "worded"
"""An item with text."""
SCOPED = "scoped"
"""An item with globs."""

Values = str | Collection[str] | None


class Where(TypedDict, total=False):
    """What to select: the items that meet every condition. A collection means any of its values; None, no condition."""

    id: Values
    kind: Values
    tier: Values
    scope: Values
    category: Values
    path: Values
    file: Values
    """A file that the item cites or touched."""
    glob: Values
    """All of an item's globs, as `joined` gives them."""
    agent: Values
    session: Values
    speaker: Values
    role: Values
    language: Values
    """One besides English, whose stems the index holds for the item."""
    subject: Values
    same: Values
    """The digest of a memory's text."""
    supersedes: Values
    withheld: Values
    """The id of the memory that a problem keeps from being served."""
    cue: Values
    """A cue, as `catalog.cue_index` spells it."""
    ref: Values
    """A commit, issue or pull request that the item names, as `refs` spells it."""
    mark: Values


def groups(**where: Unpack[Where]) -> list[list[str]]:
    """For each condition, the tags of which an item must have one."""
    found = []
    for name, values in cast("dict[str, Values]", where).items():
        if values is None:
            continue
        prefix = "" if name == "mark" else f"{name}:"
        listed = [values] if isinstance(values, str) else values
        found.append([_encodable(prefix + value) for value in listed])
    return found


def spelled(**where: Unpack[Where]) -> tuple[str, ...]:
    """Return the tags by which an item meets these conditions."""
    return tuple(tag for group in groups(**where) for tag in group)


def value_of(item: Item, name: str) -> str:
    """Return the value of one of an item's own tags, such as its `role`, or "" if it has none."""
    prefix = f"{name}:"
    return next((tag.removeprefix(prefix) for tag in item.tags if tag.startswith(prefix)), "")


def joined(globs: Collection[str]) -> str:
    """Return an item's globs as one value. They belong together, since some may exclude what others include."""
    return "\n".join(globs)


def of(item: Item) -> list[str]:
    """Every tag of an item."""
    tags = [EVERY, f"id:{item.id}", f"kind:{item.kind}", f"tier:{item.tier}", f"scope:{item.scope}", *item.tags]
    for file in item.files:
        tags.append(f"file:{file}")
    for agent in item.agents:
        tags.append(f"agent:{agent.lower()}")
    if item.kind == "turn" and item.title.strip():
        tags.append(f"speaker:{item.title.lower().split()[0]}")
    if item.path:
        tags.append(f"path:{item.path}")
        # Turns and units bring their own, since not all of their text counts.
        sources = (*item.memory.citations, item.memory.source) if item.memory else ()
        tags += [f"ref:{key}" for key in refs.keys(" ".join([item.text, *sources]))]
    if item.session:
        tags.append(f"session:{item.session}")
    if item.category:
        tags.append(f"category:{item.category}")
    if item.globs:
        tags += SCOPED, f"glob:{joined(item.globs)}"
    return tags if "".join(tags).isascii() else [_encodable(tag) for tag in tags]


def _encodable(tag: str) -> str:
    return tag if tag.isascii() else tag.encode(errors="replace").decode()
