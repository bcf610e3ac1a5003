"""The generated text of one file: its block, and the head that a new file starts with."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from basecoat import hosts
from basecoat.ladder.audience import FALLBACK
from basecoat.ladder.whole_text import passage
from basecoat.library import formatters, lines
from basecoat.model import Memory, one_line
from basecoat.project import file_kinds

TOP_FOLDER = "instructions/"
"""A repository may keep the fallback host's files here, where no host looks, in place of that host's own folder."""
FALLBACK_FOLDER = hosts.get(FALLBACK).rules
_REVIEW_ONLY = 'excludeAgent: "cloud-agent"'
_KIND_NAMES = {",".join(sorted(scope)): kind for kind, scope in file_kinds.GLOBS.items()}

# How each file that we make begins. Some hosts send the header to the model, so every word costs.
AGENT_HEAD = "---\nname: team\ndescription: General work in this repository, under the team's invariants.\n---\n"
REGISTRY_HEAD = "# Agents\n\nLoad an agent's file only when a trigger or `basecoat lookup` points to it.\n"
INSTRUCTIONS_HEAD = "# Instructions for agents\n"
_RULES_HEAD = "# The team's memory\n"


class Content(NamedTuple):
    """A file's block and promoted invariants, and how the file begins if we have to make it."""

    block: Sequence[str] = ()
    invariants: Sequence[str] = ()
    head: str = ""


def block_of(
    invariants: Sequence[str] = (),
    scopes: dict[str, list[str]] | None = None,
    rows: Sequence[str] = (),
    name_scopes: bool = False,
) -> list[str]:
    """Return the lines of a generated block. It is marked for formatters to skip if they would damage it."""
    if not (invariants or scopes or rows):
        return []
    paragraphs: list[Sequence[str]] = [["Invariants, which always hold:"], invariants] if invariants else []
    for scope, rules in (scopes or {}).items():
        if name_scopes:
            files = "every file" if scope == "**" else f"files that match `{lines.inline(scope)}`"
            paragraphs.append([f"For {files}:"])
        paragraphs.append(rules)
    if rows:
        paragraphs += [["`basecoat show ID` gives a memory in full."], [*lines.TABLE, *rows]]
    block = "\n\n".join(map("\n".join, paragraphs)).strip().split("\n")
    has_passages = any(line.startswith("  ") for line in block)
    if has_passages or any(map(formatters.is_fragile, block)):
        return [formatters.KEEP_START, *block, "", formatters.KEEP_END]
    return block


def unprotected(block: Sequence[str]) -> Sequence[str]:
    """Return a block without the lines that keep formatters out."""
    return block[1:-2] if formatters.KEEP_START in block[:1] else block


def with_head(head: str, block: Sequence[str]) -> Content:
    """Return a block with the head of its file. An empty block needs no file."""
    return Content(block, head=head) if block else Content()


def is_scoped(memory: Memory) -> bool:
    """Return whether a memory belongs in the rule file of a scope that is narrower than every file."""
    if lines.is_for_every_request(memory):
        return memory.tier == "L1" and lines.scope(memory) != "**"
    return lines.has_paths(memory) or bool(lines.globs_of_kinds(memory))


def by_scope(memories: Sequence[Memory]) -> dict[str, list[str]]:
    """Return the lines for each scope. A memory that no request is given unasked is there whole."""
    scopes: dict[str, list[str]] = {}
    for memory in sorted(memories, key=lambda memory: memory.id):
        text = passage(memory) if is_scoped(memory) else [lines.bullet(memory)]
        scopes.setdefault(lines.scope(memory), []).extend(text)
    return dict(sorted(scopes.items()))


def scope_files(folder: str, memories: Sequence[Memory]) -> Iterator[tuple[str, Content]]:
    """Yield the path and content of a rule file in this folder for each scope of these memories."""
    for scope, text in by_scope(memories).items():
        content = in_folder(folder, scope, "Rules from the team's memories.", block_of(scopes={scope: text}))
        yield rule_file(folder, _KIND_NAMES.get(scope) or lines.scope_name(scope)), content


def for_review(files: Iterator[tuple[str, Content]]) -> Iterator[tuple[str, Content]]:
    """Yield the files with the header line that keeps them from every reader but Copilot's code review."""
    for path, content in files:
        yield path, content._replace(head=content.head.replace("\n---", f"\n{_REVIEW_ONLY}\n---", 1))


def in_folder(folder: str, scope: str, description: str, block: Sequence[str]) -> Content:
    """Return a rule file's content, with the header by which the folder's host knows its scope."""
    header = "\n".join(_owner(folder).rule_header(scope, description))
    return with_head(f"---\n{header}\n---\n" if header else _RULES_HEAD, block)


def rule_file(folder: str, name: str) -> str:
    return lines.rule_file(folder, name, _owner(folder).rule_suffix)


def _owner(folder: str) -> hosts.Host:
    return hosts.owner_of(FALLBACK_FOLDER if folder == TOP_FOLDER else folder)


def as_first_release(memory: Memory) -> Memory:
    """Return a memory that compiles to what 0.1.0 makes of this one: one line, placed by its tier alone."""
    is_shortened = memory.tier == "L2" or re.search(r"(?m)^#{1,6} ", memory.text)
    return memory._replace(
        text=memory.pattern if is_shortened else one_line(memory.text, lines.MAX_RULE),
        apply_to=memory.apply_to if memory.tier == "L1" else (),
        triggers=memory.triggers or memory.apply_to,
        when=(),
        commands=(),
        inferred=(),
        follows="",
        until="",
    )
