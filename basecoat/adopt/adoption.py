"""Turning an existing file into memories. Text leaves the file only after its memory has been written."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from basecoat import files, git, safety
from basecoat.adopt import rule_cutting, stores
from basecoat.adopt.rule_cutting import Rule
from basecoat.authoring.storing import Draft, Writer
from basecoat.authoring.views import Refusal
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError, UsageError
from basecoat.library import blocks, frontmatter, globs, ignoring, memory, sources, store
from basecoat.model import tokens
from basecoat.repo import MEMORIES, Repo

WHO_LOSES = (
    "Moved rules reach only agents that run basecoat. Teammates without it, and cloud agents such as Copilot's coding "
    "agent and code review, will stop seeing them until a rule earns a place in the prompt. Prohibitions stay."
)
_ENDINGS = (".md", ".mdc", ".markdown", ".txt", "rules")
_RULE_FORMS = ("instructions", "folder-rule", "claude-rule", "cursor-rule")
_USER_WIDE = (
    ".claude/CLAUDE.md", ".claude/rules", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".copilot/copilot-instructions.md",
)  # fmt: skip


class AdoptedFile(TypedDict):
    """`tokens_after` is what the file costs once its rules are moved, whether or not they were."""

    path: str
    scope: str
    rules: int
    created: int
    prohibitions: int
    refused: list[Refusal]
    ids: list[str]
    tokens_before: int
    tokens_after: int


class Adopted(TypedDict):
    files: list[AdoptedFile]
    moved: bool
    dry_run: bool
    warning: str
    tokens_before: int
    tokens_after: int


class _Source(NamedTuple):
    file: Path
    name: str
    text: str
    rules: list[Rule]
    is_store: bool
    draft: Draft


def adopt(catalog: Catalog, paths: Sequence[str], scope: str | None, move: bool, dry_run: bool) -> Adopted:
    found = [_read(catalog, file, scope) for file in dict.fromkeys(_files(catalog, paths))]
    if move:
        for source in found:
            _require_movable(catalog.repo, source)
    writer = Writer(catalog.repo, catalog, package="")
    results = [_adopt(source, writer, move, dry_run) for source in found]
    return {
        "files": results,
        "moved": move and not dry_run,
        "dry_run": dry_run,
        "warning": WHO_LOSES if move else "",
        "tokens_before": sum(result["tokens_before"] for result in results),
        "tokens_after": sum(result["tokens_after"] for result in results),
    }


def _require_movable(repo: Repo, source: _Source) -> None:
    """A rule may leave its file only for a memory that reaches the same people and projects."""
    name, draft = source.name, source.draft
    if source.is_store:
        raise UsageError(f"{name} belongs to another tool, so it is never changed; leave out --move")
    if not source.file.is_relative_to(repo.root) and not draft.everywhere:
        raise UsageError(f"{source.file} is outside this repository, so others may need its rules; leave out --move")
    if draft.scope == "personal" and not _is_private(repo, source.file):
        raise UsageError(f"moving {name} into personal memories would take it from the team; leave out --scope")
    if draft.scope == "project" and git.ask(repo.root, "check-ignore", "--", f"{MEMORIES}/any/memory.md"):
        raise BasecoatError(f"git ignores {MEMORIES}/, so nobody would get the rules of {name}; stop ignoring it")


def _require_committed(writer: Writer, ids: list[str]) -> None:
    """A rule must not leave its file for one that git ignores."""
    writer.catalog.refresh()
    ignoring.require_committed(writer.repo, writer.catalog.memories(id=ids))


def _files(catalog: Catalog, paths: Sequence[str]) -> Iterator[Path]:
    repo = catalog.repo
    for given in paths:
        path = Path(os.path.normpath(repo.cwd / os.path.expanduser(given)))
        found = _in_folder(repo, path) if path.is_dir() else [path]
        if not found or not path.exists():
            raise BasecoatError(f"{given} is not a file, nor a folder with instruction files; check the path")
        for file in found:
            if not file.name.lower().endswith(_ENDINGS):
                raise UsageError(f"{given} is not Markdown; name an instruction file, such as CLAUDE.md")
            yield (files.inside(repo.root, file) if file.is_relative_to(repo.root) else file).resolve()


def _in_folder(repo: Repo, folder: Path) -> list[Path]:
    """In the repository, only the files that agents load: a README is for people."""
    found = sorted([*folder.glob("*.md"), *folder.glob("*.mdc")])
    if not folder.is_relative_to(repo.root) or (folder / "MEMORY.md").is_file():
        return found
    return [file for file in found if sources.form(file.relative_to(repo.root).as_posix()) in _RULE_FORMS]


def _is_private(repo: Repo, file: Path) -> bool:
    if not file.is_relative_to(repo.root) or ".local." in file.name:
        return True
    return bool(git.ask(repo.root, "check-ignore", "--", str(file)))


def _is_for_all_projects(file: Path) -> bool:
    return any(file.is_relative_to((Path.home() / place).resolve()) for place in _USER_WIDE)


def _read(catalog: Catalog, file: Path, scope: str | None) -> _Source:
    root = catalog.repo.root
    name = file.relative_to(root).as_posix() if file.is_relative_to(root) else file.name
    if sources.form(name) in ("memory", "org-memory", "org-hot-index", "agent", "skill"):
        raise UsageError(f"{name} is a memory, an agent or a skill, not an instruction file; name another file")
    with files.naming(name):
        text = files.read_text(file)
        if memory.has_conflict(text):
            raise BasecoatError(f"{name} has an unresolved merge conflict; resolve it first")
        is_store = stores.entries(file, text) is not None
        scope = scope or ("personal" if is_store or _is_private(catalog.repo, file) else "project")
        # Private tags can span several rules, of which only the first would show a tag.
        usable = text if scope == "personal" else safety.empty_private(text)
        entries = stores.entries(file, usable)
        rules = rule_cutting.parse(usable) if entries is None else entries
        head = catalog.get(name) if file.is_relative_to(root) else None
        data = frontmatter.parse(text).data if entries is None else {}
        scoped = head.globs if head else globs.split(data.get("applyto") or data.get("paths") or ())
    is_about_user = entries is not None and file.name.lower() == "user.md"
    stem = file.name.partition(".")[0]
    draft = Draft(
        "",
        scope=scope,
        everywhere=scope == "personal" and (is_about_user or _is_for_all_projects(file)),
        apply_to=() if globs.is_always(scoped) else [glob.removeprefix("./") for glob in scoped],
        # No diff shows a personal memory, and the agent may have written the file.
        source=store.actor() if scope == "personal" else "",
        domain=None if stem.isupper() or stem == "copilot-instructions" else stem,
    )
    return _Source(file, name, text, rules, entries is not None, draft)


def _adopt(source: _Source, writer: Writer, move: bool, dry_run: bool) -> AdoptedFile:
    adopted: list[Rule] = []
    ids, created = [], 0
    refused: list[Refusal] = []
    for rule in source.rules:
        try:
            id, is_new = _store(source, rule, writer, dry_run)
        except BasecoatError as error:
            refused.append({"line": rule.lines.start + 1, "reason": str(error)})
            continue
        adopted.append(rule)
        if id:
            ids.append(id)
        created += is_new
    if ids and not dry_run:
        _require_committed(writer, ids)
    leaving = [] if source.is_store else [span for rule in adopted for span in rule.movable]
    rest = rule_cutting.without(source.text, leaving) if leaving else source.text
    if move and not dry_run and rest != source.text:
        if files.read_text(source.file) != source.text:
            raise BasecoatError(f"{source.name} changed meanwhile, so it was left alone; run this again")
        files.write_atomic(source.file, rest)
    return {
        "path": source.name,
        "scope": source.draft.scope,
        "rules": len(source.rules),
        "created": created,
        "prohibitions": sum(rule.is_prohibition for rule in adopted),
        "refused": refused,
        "ids": ids,
        "tokens_before": _cost(source.text),
        "tokens_after": _cost(rest),
    }


def _store(source: _Source, rule: Rule, writer: Writer, dry_run: bool) -> tuple[str, bool]:
    """The rule's memory id if that is known, and whether it is new."""
    draft = source.draft._replace(
        text=rule.memory_text,
        category=rule.category,
        source=source.draft.source or (f"{source.name}:{rule.lines.start + 1}" if rule.lines else source.name),
        domain=source.draft.domain or rule.heading.partition(" › ")[0],
    )
    twin = writer.twin(draft.text, draft.scope, draft, [])
    if twin and twin.disputed:
        raise BasecoatError(f"its memory {twin.id} is disputed; settle that first")
    if not twin and _is_remnant(source, rule, writer.catalog):
        return "", False
    if dry_run:
        store.require_storable(draft.text, {}, draft.scope)
        return (twin.id, False) if twin else ("", True)
    stored, outcome = writer.remember(draft)
    if stored.apply_to and not draft.apply_to:
        # The same rule came from a narrower file first.
        writer.remember(draft._replace(apply_to=["**"]))
    return stored.id, outcome == "created"


def _is_remnant(source: _Source, rule: Rule, catalog: Catalog) -> bool:
    """What an earlier move left of a list or a table is part of that rule's memory already."""
    if not rule.is_prohibition or rule.spare:
        return False
    lines = [line.strip().lstrip("-*+ ") for line in rule.text.split("\n")]
    known = catalog.derived("adopted", lambda: _by_source(catalog)).get(source.name, ())
    said = "\n".join(text for text in known if text.startswith(rule.heading))
    return all(line in said for line in lines)


def _by_source(catalog: Catalog) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for known in catalog.memories(scope=["project", "personal"]):
        found.setdefault(known.source.rpartition(":")[0], []).append(known.text)
    return found


def _cost(text: str) -> int:
    return tokens(frontmatter.parse(blocks.strip(text)).body.strip())
