"""Bringing the memories that follow a file up to date with it."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher

from basecoat import git
from basecoat.adopt import cutting, originals, rewriting, stated_guards
from basecoat.adopt.cutting import Document, Passage
from basecoat.catalog import Catalog
from basecoat.errors import FormatError, UnsafeError
from basecoat.library import blocks, following, guards, memory, store
from basecoat.model import Memory
from basecoat.repo import Repo
from basecoat.search.tags import FOLLOWER

_MIN_SIMILARITY = 0.6
"""An edited passage is at least this similar to its earlier text."""


def follow(catalog: Catalog) -> list[Memory]:
    """Rewrite or delete the memories whose passages have been edited or deleted, and return them as they were."""
    behind, followers = catalog.behind(), catalog.memories(mark=FOLLOWER)
    for path, scope in dict.fromkeys((one.follows, one.scope) for one in behind):
        source = following.source_text(catalog.repo.root, path, is_personal=scope == "personal")
        own = [one for one in followers if (one.follows, one.scope) == (path, scope)]
        is_known = bool(source) or (scope == "project" and _is_gone(catalog.repo, path))
        if is_known and not memory.has_conflict(source):
            with suppress(FormatError):
                document = cutting.cut(blocks.strip(source))
                _follow_file(catalog.repo, document, own, [one for one in own if one in behind])
    return behind


def holder(passage: Passage, memories: Sequence[Memory]) -> Memory | None:
    """Return the memory that has a passage, if one does."""
    return next((one for one in memories if f"\n{passage.text.strip()}\n" in f"\n{one.text}\n"), None)


def _is_gone(repo: Repo, path: str) -> bool:
    """Return whether a file was emptied or deleted. One that is unreadable, or outside a sparse checkout, was not."""
    file = repo.root / path
    if file.exists():
        return file.stat().st_size == 0
    return not git.ls_files(repo.root, "--", f":(literal){path}")


def _follow_file(repo: Repo, document: Document, followers: list[Memory], outdated: list[Memory]) -> None:
    free = [passage for passage in document.passages if not holder(passage, followers)]
    for old in outdated:
        passages = [passage for passage in document.passages if holder(passage, [old])]
        for lost in cutting.cut(old.text).passages:
            if any(lost.text.strip() == kept.text.strip() for kept in passages):
                continue
            edited = _most_similar(lost, free)
            if edited:
                free.remove(edited)
                passages.append(edited)
        if passages:
            with suppress(UnsafeError):  # The memory stays withheld until the secret has left the file.
                _rewrite(repo, old, document, sorted(passages, key=lambda passage: passage.lines.start))
        else:
            store.delete(repo, old)


def _most_similar(lost: Passage, passages: Sequence[Passage]) -> Passage | None:
    words = lost.text.split()
    likeness = {passage: SequenceMatcher(None, words, passage.text.split()).ratio() for passage in passages}
    return max(
        (passage for passage in passages if likeness[passage] >= _MIN_SIMILARITY),
        key=likeness.__getitem__,
        default=None,
    )


def _rewrite(repo: Repo, old: Memory, document: Document, passages: list[Passage]) -> None:
    """Give a memory its new text. A guard that only the old text stated goes, and the new text's own come."""
    paths, instructions = originals.listed(repo), "\n".join(document.lines)
    before = stated_guards.stated(cutting.cut(old.text).passages, paths, f"{instructions}\n{old.text}")
    was_stated = {(guard.kind, guard.pattern) for stated in before for guard in stated}
    now = [guard for stated in stated_guards.stated(passages, paths, instructions) for guard in stated]
    withdrawn = was_stated - {(guard.kind, guard.pattern) for guard in now}
    kept = [guard for guard in old.guards if (guard.kind, guard.pattern) not in withdrawn]
    added = [guard for guard in now if (guard.kind, guard.pattern) not in was_stated]
    changes = {"guards": guards.to_header([*dict.fromkeys(kept + added)]) or None}
    store.update(repo, old, changes, rewriting.as_text(rewriting.memory_lines(document, passages)))
