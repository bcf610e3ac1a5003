"""What `share` sends: a memory in the org's form and held to its policy, or a dispute of one of the org's own."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from basecoat import files, safety, state
from basecoat.errors import BasecoatError
from basecoat.library import fields, frontmatter, memory, store
from basecoat.model import Guard, Memory, one_line, today
from basecoat.org import policy, repository
from basecoat.org.remotes import Org
from basecoat.repo import ORG_FOLDER, Repo

_ANY_REPOSITORY = r"(\*\*/)?\*[^/]*"  # A glob that names no folder.


class Change(NamedTuple):
    path: str
    content: str
    title: str
    hot_index: str = ""


def contribution(
    repo: Repo,
    entry: Memory,
    subject: str | None,
    evidence: Sequence[str],
    others: Sequence[Memory],
    paths: Collection[str],
) -> Change:
    """Return a memory in the org's form, without citations, tier or history. An error lists every fault at once."""
    entry = entry.as_stated()
    subject = memory.clean_subject(subject or entry.subject)
    values = {field.name: getattr(entry, field.name) for field in fields.FIELDS if field.is_shared}
    values["apply_to"] = tuple(glob for glob in entry.apply_to if re.fullmatch(_ANY_REPOSITORY, glob))
    header = {"subject": subject, **fields.to_header(values), "created": today()}
    content = frontmatter.render(header, _body(entry.text, subject, evidence))
    path = store.place(repo, "org", subject)
    shared = memory.parse(content, path, "org", subject)
    faults = [*policy.faults(shared)]
    # The memory was masked on reading, so its own file is scanned too.
    findings = safety.scan(f"{files.read_text(repo.root / entry.path)}\n{content}", shared=True)
    faults += dict.fromkeys(f"holds {found.kind} text ({found.label}); remove it" for found in findings)
    if values["apply_to"] != entry.apply_to and any(map(_follows_apply_to, entry.guards)):
        faults.append("has a guard for folders of this repository; give it globs that fit any, such as **/*.py")
    if entry.disputed:
        faults.append(f"is disputed ({entry.disputed}); settle that first")
    places = policy.pointers(repo, content)
    if places:
        faults.append(f"points into this repository ({', '.join(places[:5])}); reword it for other teams")
    twin = policy.duplicate(shared, others)
    if twin:
        faults.append(f"duplicates {twin.id}: {twin.pattern}")
    elif path in paths or (repo.root / ("" if repo.is_org else ORG_FOLDER) / path).exists():
        faults.append(f"duplicates the org's {path}")
    if faults:
        fix = "Reword it with `basecoat edit`; --subject renames it for the org, and --evidence TEXT adds evidence."
        raise BasecoatError("\n".join([f"{entry.id} cannot be shared:", *(f"- {fault}" for fault in faults), fix]))
    return Change(path, content, f"Add {subject}")


def _follows_apply_to(guard: Guard) -> bool:
    return guard.kind in ("forbid-text", "forbid-code", "require-command") and not guard.files


def _body(text: str, subject: str, evidence: Sequence[str]) -> str:
    if not policy.section(text, "pattern"):
        title, pattern, rest = policy.split(text)
        title = title or f"# {subject}"
        if rest and not rest.startswith("## "):
            rest = f"## Details\n\n{rest}"
        text = f"{title}\n\n## Pattern\n\n{pattern}\n\n{rest}".rstrip()
    lines = "".join(f"- {' '.join(line.split())}\n" for line in evidence)
    if lines:
        stated = re.search(r"(?im)^##[ \t]+evidence[ \t:]*$\n*", text)
        head, tail = (text[: stated.start()], text[stated.end() :]) if stated else (f"{text}\n\n", "")
        gap = "" if tail.startswith("- ") else "\n"
        text = f"{head}## Evidence\n\n{lines}{gap}{tail}"
    return text.strip() + "\n"


def dispute(repo: Repo, org: Org | None, entry: Memory, reason: str) -> Change:
    """Return the change that marks an org memory as disputed, which takes it out of every prompt."""
    store.require_storable(reason, {})
    if safety.redact(reason) != reason or policy.pointers(repo, reason):
        raise BasecoatError("the reason holds personal data or points into this repository; reword it for other teams")
    if org:
        root = state.ORG_TREE.under(org.cache)
    elif repo.is_org:
        root = repo.root
    else:
        root = repo.root / ORG_FOLDER
    path = entry.path.removeprefix(f"{root.as_posix()}/").removeprefix(f"{ORG_FOLDER}/")
    if not (root / path).is_file():
        raise BasecoatError(f"{path} is not in your copy of the org's default branch; run `basecoat sync`")
    before = files.read_text(files.inside(root, path))
    if policy.is_section(entry, path):
        raise BasecoatError(f"{entry.id} is one section of {path}; edit that file in the org repository")
    after = frontmatter.update(before, {"disputed": one_line(reason, 500)})
    hot_index = repository.recompiled(root, {path: after}) if entry.tier == "L2s" else ""
    return Change(path, after, f"Dispute {entry.subject}", hot_index)
