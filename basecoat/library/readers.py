"""From one source file to its items. Text is scanned here, so nothing unsafe reaches an index or a prompt."""

import os
import stat
from collections.abc import Iterator
from typing import Any

from basecoat import files, safety
from basecoat.errors import BasecoatError, FormatError, UnsafeError
from basecoat.library import blocks, citations, frontmatter, memory, pages, sources
from basecoat.library.screening import Screen
from basecoat.library.sweep import Sweep
from basecoat.model import Item, Memory, normalised
from basecoat.search import tags


def read(sweep: Sweep, path: str, stamp: int) -> list[Item]:
    """Return a file's items. What is wrong with it comes back as items of kind `problem`, never as an exception."""
    place = sweep.locate(path)
    if not place:
        return []
    form, scope, folder = place
    screen = Screen(path, form, scope)
    name = path.removeprefix(folder)
    try:
        if name.encode(errors="replace").decode() != name:
            raise FormatError("has a name that is not UTF-8, so no agent could open it; rename it")
        if _is_read_elsewhere(sweep, path):
            return []
        text = _load(sweep.full(path))
        items = _memories(screen, text, name) if screen.is_memory else _page(screen, text)
    except Exception as error:  # Even a file that trips a bug of ours must not take the others with it.
        id = memory.PREFIXES[scope] + memory.subject_of(name) if screen.is_memory else ""
        screen.problem("error", _reason(error), skipped=True, withheld=id)
        items = []
    return [item._replace(stamp=stamp) for item in items + screen.problems]


def _reason(error: Exception) -> str:
    if isinstance(error, BasecoatError):
        return str(error)
    if isinstance(error, OSError):
        return f"cannot be read: {error.strerror}"
    return f"cannot be read, by a fault in basecoat ({type(error).__name__}); please report it"


def _is_read_elsewhere(sweep: Sweep, path: str) -> bool:
    """Whether links lead to a file that is read under its own name. Those that lead out of bounds are refused."""
    if os.path.isabs(path) and not os.path.islink(path):
        return False
    target = None if os.path.isabs(path) else sweep.resolve(path)
    if target == path:
        return False
    if not target or not target.lower().endswith((".md", ".mdc")):
        raise UnsafeError(
            "is a link that leads outside the repository's Markdown files, or to one that git ignores; "
            "replace it with a copy"
        )
    form = sources.form(path)
    same_reach = form != "folder-rule" or os.path.dirname(target) == os.path.dirname(path)
    return sources.form(target) == form and same_reach and os.path.exists(sweep.full(target))


def _load(file: str) -> str:
    if not stat.S_ISREG(os.stat(file).st_mode):
        raise FormatError("is not a regular file; remove it")
    return files.read_text(file)


def _page(screen: Screen, text: str) -> list[Item]:
    text = screen.without_conflicts(screen.cleaned(blocks.strip(text)))
    try:
        header = frontmatter.parse(text)
    except FormatError:
        if screen.form != "doc":
            raise
        header = frontmatter.Header({}, normalised(text), 1)
    return list(pages.items(screen.path, screen.form, screen.scope, header))


def _memories(screen: Screen, text: str, name: str) -> list[Item]:
    """Return the items of a memory file. `name` is its path under the memories folder."""
    if memory.has_conflict(text):
        raise FormatError("has an unresolved merge conflict, so it is withheld; resolve it")
    header = frontmatter.parse(text)
    if screen.form == "org-memory" and "/" not in name and "subject" not in header.data:
        entries = memory.from_flat_file(header, screen.path, memory.slug(name[: -len(".md")]))
        screened = ((_screened(screen, entry, screen.scan(entry.text), line), line) for line, entry in entries)
        return [_item(entry, line) for entry, line in screened if entry]
    entry = memory.from_header(header, screen.path, screen.scope, memory.subject_of(name))
    findings = screen.scan(text)
    if "\\" in text:  # YAML escapes can spell what the file's own bytes do not show.
        seen = {finding.label for finding in findings}
        findings += [one._replace(line=1) for one in screen.scan("\n".join(_texts(entry))) if one.label not in seen]
    safe = _screened(screen, entry, findings, 1)
    return [_item(safe, header.body_line + len(header.body) - len(header.body.lstrip("\n")))] if safe else []


def _screened(screen: Screen, entry: Memory, findings: list[safety.Finding], first_line: int) -> Memory | None:
    """Return the memory with its secrets masked, or None if it is poisoned."""
    if not findings:
        return entry
    if screen.poisoned(findings, first_line, withheld=entry.id):
        return None
    screen.report_secrets(findings, first_line)
    masked = Memory._make(_masked(screen, field) for field in entry._replace(guards=()))
    # A masked pattern would match something else.
    guards = tuple(guard for guard in entry.guards if screen.mask(str(guard)) == str(guard))
    return masked._replace(path=entry.path, pattern=memory.pattern_of(masked.text), guards=guards)


def _item(entry: Memory, line: int) -> Item:
    own = tags.spelled(
        same=memory.digest(entry.text),
        subject=entry.subject,
        supersedes=[old for old in entry.supersedes if old != entry.id],
        mark=tags.MERGED if entry.merged else None,
    )
    if entry.guards:
        own += tags.spelled(mark=tags.GUARDED)
    if entry.follows:
        own += tags.spelled(mark=tags.FOLLOWER)
    if entry.until:
        own += tags.spelled(mark=tags.TEMPORARY)
    cited = [citation.path for citation in map(citations.parse, entry.citations) if citation]
    return Item(
        id=entry.id,
        kind="memory",
        tier=entry.tier,
        scope=entry.scope,
        text=entry.text,
        title=entry.subject,
        summary=entry.pattern,
        path=entry.path,
        line=line,
        globs=entry.apply_to,
        triggers=entry.triggers,
        agents=entry.agents,
        files=tuple(dict.fromkeys(cited)) if entry.scope != "org" else (),
        category=entry.category,
        tags=own,
        memory=entry,
    )


def _texts(entry: Memory) -> Iterator[str]:
    for field in entry[3:]:
        yield from map(str, field) if isinstance(field, tuple) else (str(field),)


def _masked(screen: Screen, field: Any) -> Any:
    if isinstance(field, tuple) and field:
        # Masked as one text, since private tags can span several values.
        return tuple(filter(None, screen.mask("\n".join(field)).split("\n")))
    return screen.mask(field) if isinstance(field, str) else field
