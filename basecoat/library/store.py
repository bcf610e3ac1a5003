"""The one write path for memory files: scan, write atomically, note it in the trail. Callers hold `repo.writing()`."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from basecoat import caller, files, safety
from basecoat.errors import BasecoatError, UsageError
from basecoat.library import absent, formatters, frontmatter, memory, trail
from basecoat.model import AGENT, Memory
from basecoat.repo import MEMORIES, Repo

MAX_TEXT = 50_000

# A text is checked when it is planned and again when it is written, and a batch repeats its headers' values.
_require_safe = lru_cache(maxsize=16)(safety.require_safe)


def actor() -> str:
    """Return `agent` when a coding agent's shell is running us, and otherwise nothing."""
    return AGENT if caller.is_agent() else ""


def place(repo: Repo, scope: str, subject: str, *, everywhere: bool = False) -> str:
    """Return the path of a new memory, in the form that `Memory.path` has."""
    if scope == "personal":
        folder = (repo.everywhere if everywhere else repo.personal).as_posix()
    else:
        folder = "memories" if scope == "org" else MEMORIES
    return f"{folder}/{subject.replace(':', '/')}.md"


def require_storable(text: str | None, header: Mapping[str, object], scope: str = "project") -> None:
    """Raise unless the text and the header's values may be written to a memory of that scope."""
    if text is not None and not text.strip():
        raise UsageError("a memory needs some text")
    values = {f"the memory's {key}": value for key, value in header.items() if value is not None}
    for what, value in ({"the memory": text or ""} | values).items():
        said = _spelled(value)
        if len(said) > MAX_TEXT:
            raise BasecoatError(f"{what} is over the limit of {MAX_TEXT:,} characters; put long text in docs/")
        if not said.isascii() and said.encode(errors="replace").decode() != said:
            raise BasecoatError(f"{what} is not valid UTF-8; check the terminal's encoding")
        if memory.has_conflict(said):
            raise BasecoatError(f"{what} holds merge conflict markers; remove them")
        _require_safe(said, what, shared=scope != "personal")


def _spelled(value: object) -> str:
    """Return all the text in a header's value, a line for each piece."""
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(_spelled, value)) if isinstance(value, (list, tuple)) else str(value)


def create(
    repo: Repo,
    scope: str,
    subject: str,
    text: str,
    header: Mapping[str, object],
    *,
    everywhere: bool = False,
    durable: bool = True,
) -> Memory:
    """Write a new memory. It is not on the disk for sure before `flush`, unless `durable`."""
    subject = memory.clean_subject(subject)
    header = {"subject": subject} | {key: value for key, value in header.items() if value}
    require_storable(text, header, scope)
    path = place(repo, scope, subject, everywhere=everywhere)
    if scope == "personal":
        repo.keep_personal()
    file = _file(repo, path)
    if os.path.lexists(file):
        raise BasecoatError(
            f"{path} already exists; choose another subject, or run `basecoat check` to see its trouble"
        )
    if path in absent.left_out(repo):
        raise BasecoatError(f"{path} exists outside this sparse checkout; run `git sparse-checkout add .basecoat`")
    content = frontmatter.render(header, text.strip() + "\n")
    new = memory.parse(content, path, scope, subject)
    files.write_atomic(file, content, durable=durable)
    keep_from_formatters(repo, [new])
    trail.note(repo, path, "created", _author(header), f"source: {new.source}" if new.source else "remember")
    return new


def flush(repo: Repo, memories: Iterable[Memory]) -> None:
    """Put on disk the memories that were created with `durable=False`. Doing many at once is much quicker."""
    paths = {repo.root / one.path for one in memories}
    folders = {folder for path in paths for folder in path.parents[:2]} if os.name == "posix" else set()
    for path in (*paths, *folders):
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def update(repo: Repo, old: Memory, changes: Mapping[str, object], body: str | None = None) -> Memory:
    """Set header keys (None removes one) and perhaps the text. Every other byte stays."""
    require_storable(body, changes, old.scope)
    file = _own_file(repo, old)
    with files.naming(old.path):
        before = files.read_text(file)
        after = frontmatter.update(before, changes, body and body.strip() + "\n")
        return _change(repo, old, before, after, who=_author(changes), by_hand=False)


def rewrite(repo: Repo, old: Memory, content: str) -> Memory:
    """Replace the whole file with what a person has edited."""
    require_storable(content, {}, old.scope)
    with files.naming(old.path):
        return _change(repo, old, files.read_text(_own_file(repo, old)), content, who=actor(), by_hand=True)


def delete(repo: Repo, old: Memory) -> None:
    """Delete a memory, unless it belongs to the org."""
    _own_file(repo, old)
    remove(repo, old.path)


def remove(repo: Repo, path: str) -> None:
    """Delete a memory's file. If that is a link, only the link goes."""
    file = Path(path)
    files.remove(_file(repo, file.parent.as_posix()) / file.name, up_to=repo.home if file.is_absolute() else repo.root)
    trail.note(repo, path, "deleted", actor())


def _author(header: Mapping[str, object]) -> str:
    return AGENT if header.get("source") == AGENT else actor()


def _change(repo: Repo, old: Memory, before: str, after: str, *, who: str, by_hand: bool) -> Memory:
    """Write a memory's new content and note that in the trail. A change of tier is noted only if made by hand."""
    if after == before:
        return old
    what, why = trail.difference(before, after, moves=by_hand)
    new = memory.parse(after, old.path, old.scope, old.subject)
    files.write_atomic(_file(repo, old.path), after)
    keep_from_formatters(repo, [new])
    if what:
        trail.note(repo, old.path, what, who, why)
    return new


def keep_from_formatters(repo: Repo, memories: Iterable[Memory]) -> str | None:
    """Tell Prettier to skip the shared memories if it would damage one of these. Returns the file, if it is new."""
    if not any(one.scope == repo.shared_scope and formatters.is_fragile(one.text) for one in memories):
        return None
    path = f"{'memories' if repo.is_org else MEMORIES}/{formatters.SETTINGS_FILE}"
    file = _file(repo, path)
    if os.path.lexists(file):
        return None
    files.write_atomic(file, formatters.SETTINGS)
    return path


def _file(repo: Repo, path: str) -> Path:
    return files.inside(repo.home if os.path.isabs(path) else repo.root, path)


def _own_file(repo: Repo, old: Memory) -> Path:
    """Return a memory's file, or raise if it cannot be changed from this repository."""
    if old.scope == "org":
        if not repo.is_org or not old.path.startswith("memories/"):
            raise BasecoatError(
                f"{old.id} belongs to the org; change it in the org repository, "
                f"or hide it with `basecoat feedback {old.id} --wrong`"
            )
        if old.path.count("/") == 1 and "subject" not in frontmatter.parse(files.read_text(repo.root / old.path)).data:
            raise BasecoatError(f"{old.id} is one section of {old.path}; edit that file by hand")
    return _file(repo, old.path)
