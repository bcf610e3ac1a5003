"""Work on an org repository's own files: starting one, and retiring a memory."""

import itertools
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

from basecoat import files, git, templating
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError
from basecoat.installers import github_actions, source
from basecoat.ladder.compiler import Compiler
from basecoat.ladder.tiered import TieredMemories
from basecoat.library import blocks, frontmatter, sections, store
from basecoat.model import Memory, line_end, normalised, today
from basecoat.org import policy
from basecoat.repo import MEMORIES, ORG_FOLDER, ORG_HOT_INDEX, Repo

_SCAFFOLD = (ORG_HOT_INDEX, "README.md", "CONTRIBUTING.md", "memories/README.md")


class Scaffolded(TypedDict):
    path: str
    created: list[str]


def init(directory: str | os.PathLike[str], given_source: str = "") -> Scaffolded:
    """Scaffold an org repository. Files that exist are kept. A project's own `basecoat-memory` stays a plain folder."""
    root, url = Path(os.path.realpath(directory)), source.choose(given_source)
    if (root / MEMORIES).exists():
        raise BasecoatError(f"{root} is a project with its own memories; name a new folder, such as {ORG_FOLDER}")
    root.mkdir(parents=True, exist_ok=True)
    in_tree = root.name == ORG_FOLDER and (root.parent / ".git").exists()
    if not in_tree and not (root / ".git").exists():
        branch = git.ask(root, "config", "init.defaultBranch") or "main"
        git.run(root, "-c", f"init.defaultBranch={branch}", "init", "--quiet")
    created = [name for name in _SCAFFOLD if not os.path.lexists(root / name)]
    for name in created:
        files.write_atomic(files.inside(root, name), templating.render(f"org/{name}.j2"))
    workflow = root / github_actions.WORKFLOW
    if not os.path.lexists(workflow):
        if (root / ".git").exists():
            created += github_actions.install(Repo(root), url)
        else:
            # It runs once the folder is a repository of its own.
            files.write_atomic(workflow, github_actions.workflow(url))
            created.append(github_actions.WORKFLOW)
    return {"path": str(root), "created": created}


def retire(repo: Repo, folder: str, entry: Memory, reason: str) -> str:
    """Move a memory to `deprecated/`, which no consumer reads. Returns its new path."""
    store.require_storable(None, {"reason": reason})
    marks = {"tier": None, "deprecated": today(), "reason": reason or "No reason given."}
    file = files.inside(repo.root, entry.path)
    text = files.read_text(file)
    stem = f"{folder}deprecated/{entry.subject.replace(':', '/')}"
    names = (f"{stem}-{number}.md" if number > 1 else f"{stem}.md" for number in itertools.count(1))
    path = next(name for name in names if not os.path.lexists(repo.root / name))
    if policy.is_section(entry, entry.path.removeprefix(folder)):
        rest = _without_section(text, entry)
        retired = frontmatter.render({"subject": entry.subject, **marks}, entry.text + "\n")
        files.write_atomic(files.inside(repo.root, path), retired)
        files.write_atomic(file, rest)
    else:
        files.write_atomic(files.inside(repo.root, path), frontmatter.update(text, marks))
        store.remove(repo, entry.path)
    index = files.inside(repo.root, folder + ORG_HOT_INDEX)
    _drop_rows(index, entry.subject)
    # `compile` looks after the hot index only where the whole repository is the org's.
    if folder and entry.tier == "L2s":
        compiled = recompiled(index.parent, {})
        if compiled:
            files.write_atomic(index, compiled)
    return path


def recompiled(root: Path, changes: Mapping[str, str]) -> str:
    """Return the hot index that `compile` would write after these changes to org files; "" if it is the same."""
    if not (root / ORG_HOT_INDEX).is_file():
        return ""
    before = files.read_text(files.inside(root, ORG_HOT_INDEX))
    found = root.glob("memories/**/*.md")
    contents = {path.relative_to(root).as_posix(): files.inside(root, path).read_bytes() for path in found}
    contents |= {path: text.encode() for path, text in changes.items()}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        git.run(folder, "init", "--quiet", "--template=")
        files.write_atomic(folder / ORG_HOT_INDEX, before, durable=False)
        for path, content in contents.items():
            if re.search(rb"(?i)l2s|supersedes", content):
                files.write_atomic(folder / path, content, durable=False)
        catalog = Catalog(Repo(folder))
        catalog.refresh()
        Compiler(TieredMemories(catalog)).run(write=True, force=False)
        after = files.read_text(folder / ORG_HOT_INDEX)
    return after if after != before else ""


def _without_section(text: str, entry: Memory) -> str:
    head, found, tail = text.partition(entry.text.replace("\n", line_end(text)))
    if not found:
        raise BasecoatError(f"{entry.id} is one section of {entry.path}; remove it from that file by hand")
    return head + tail.lstrip("\r\n")


def _drop_rows(index: Path, subject: str) -> None:
    """Remove a retired memory's hand-written rows from the hot index."""
    text = files.read_text(index)
    rows = sections.tables(normalised(blocks.strip(text)))
    numbers = {number for number, cells in rows if cells.get("subject", "").strip("` ").lower() == subject}
    if numbers:
        kept = [line for number, line in enumerate(text.split("\n"), 1) if number not in numbers]
        files.write_atomic(index, "\n".join(kept))
