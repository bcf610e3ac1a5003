"""Turning what someone says into a memory: its subject, its scope, and whether it is there already."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from basecoat import safety
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError, UsageError
from basecoat.library import citations, globs, ignoring, memory, store
from basecoat.library.fields import phrases
from basecoat.model import CATEGORIES, Memory, Several, choice, several, today
from basecoat.repo import Repo
from basecoat.search.text import STOP_WORDS

Outcome = Literal["created", "replaced", "updated", "unchanged"]

_PACKAGE_FILES = (
    "package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts",
    "composer.json", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift",
)  # fmt: skip


class Draft(NamedTuple):
    text: str
    subject: str | None = None
    category: str | None = None
    cite: Sequence[str] = ()
    apply_to: Sequence[str] = ()
    triggers: Sequence[str] = ()
    agents: Sequence[str] = ()
    scope: str = "project"
    everywhere: bool = False
    pin: bool = False
    supersedes: Sequence[str] = ()
    replace: bool = False
    source: str = ""
    domain: str | None = None


class Plan(NamedTuple):
    """A checked draft. `known` is the memory that it `replaces` or adds evidence to; it hides the `older` ones."""

    scope: str
    subject: str | None
    text: str
    header: dict[str, Any]
    older: list[Memory]
    known: Memory | None
    replaces: bool


def fields(
    repo: Repo,
    category: str | None,
    cite: Several | None,
    apply_to: Several | None,
    triggers: Several | None,
) -> dict[str, Any]:
    """Header values for what was given, checked. An empty list becomes None, which removes its key."""
    found: dict[str, Any] = {}
    if category is not None:
        found["category"] = choice("category", category, CATEGORIES)
    if apply_to is not None:
        found["applyTo"] = ",".join(_glob(repo, glob) for glob in globs.split(several(apply_to))) or None
    if triggers is not None:
        found["triggers"] = list(phrases(several(triggers))) or None
    if cite is not None:
        found["citations"] = (
            list(dict.fromkeys(citations.cite(repo, given) for given in several(cite) if given)) or None
        )
    return found


def _glob(repo: Repo, glob: str) -> str:
    """A path that is absolute or starts from the current folder becomes the repository's, and a folder all in it."""
    if glob.split("/")[0] == ".." or glob in (".", "./") or (os.path.isabs(glob) and _starts_at(repo.root, glob)):
        glob = repo.relative(glob)
    if glob == ".":
        return "**"
    is_folder = not os.path.isabs(glob) and any(os.path.isdir(start / glob) for start in (repo.root, repo.cwd))
    return f"{globs.literal(glob.removeprefix('./').rstrip('/'))}/**" if is_folder else glob


def _starts_at(root: Path, path: str) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(root)


def _package(repo: Repo) -> str:
    """The monorepo package that the current folder is in, if any."""
    for folder in (repo.cwd, *repo.cwd.parents):
        if folder == repo.root:
            break
        if any((folder / name).is_file() for name in _PACKAGE_FILES) or any(folder.glob("*.[cf]sproj")):
            return folder.relative_to(repo.root).as_posix()
    return ""


class Writer:
    """Stores drafts. It knows its own writes, so a batch needs no new index in between. The caller holds the lock."""

    def __init__(self, repo: Repo, catalog: Catalog, durable: bool = True, package: str | None = None) -> None:
        self.repo, self.catalog, self.durable = repo, catalog, durable
        self.package = _package(repo) if package is None else package
        self._hidden = set(catalog.hidden())
        self._written: dict[str, Memory] = {}
        self._said: dict[str, list[str]] = {}

    def plan(self, draft: Draft) -> Plan:
        """Check a draft and work out what storing it would do. Nothing is written."""
        scope = self._scope(draft)
        text = draft.text.replace("\r\n", "\n").strip().removeprefix("\ufeff")
        store.require_storable(text, {"subject": draft.subject, "domain": draft.domain}, scope)
        header = fields(self.repo, draft.category, draft.cite or None, draft.apply_to or None, draft.triggers or None)
        header |= {"agents": several(draft.agents), "pinned": draft.pin}
        subject = memory.clean_subject(draft.subject) if draft.subject else None
        older = [self._written.get(id) or self.catalog.memory(id) for id in several(draft.supersedes)]
        same = self._by_id(memory.PREFIXES[scope] + subject) if subject else None
        header["supersedes"] = [self._supersedable(old, scope) for old in older if not same or old.id != same.id]
        header = {key: value for key, value in header.items() if value}

        if same and same.id in self._hidden:
            raise BasecoatError(
                f"{same.id} is superseded by a newer memory; change that one, or choose another subject"
            )
        replaces = False
        if same and memory.essence(same.text) != memory.essence(text):
            replaces = True
            if not draft.replace and all(old.id != same.id for old in older):
                raise BasecoatError(
                    f"{same.id} already says: {same.pattern!r}. To replace it add --replace; "
                    "to keep both choose another subject"
                )
        known = same or self.twin(text, scope, draft, older)
        return Plan(scope, subject, text, header, older, known, replaces)

    def remember(self, draft: Draft) -> tuple[Memory, Outcome]:
        plan = self.plan(draft)
        if plan.known and plan.replaces:
            return self._keep(self._replace(plan.known, plan.text, plan.header, draft)), "replaced"
        if plan.known:
            if changes := self.evidence(plan.known, plan.header):
                return self._keep(store.update(self.repo, plan.known, changes)), "updated"
            return plan.known, "unchanged"

        scope, text, header = plan.scope, plan.text, plan.header
        if self.package and not draft.apply_to and not draft.everywhere:
            header["applyTo"] = f"{globs.literal(self.package)}/**"
        header = {"category": "fact", "confidence": 0.8, "created": today(), **header, "source": draft.source}
        subject = plan.subject or self._new_subject(text, scope, draft)
        if scope == self.repo.shared_scope:
            ignoring.admit_domain(self.repo, store.place(self.repo, scope, memory.clean_subject(subject)))
        new = store.create(self.repo, scope, subject, text, header, everywhere=draft.everywhere, durable=self.durable)
        return self._keep(new), "created"

    def _scope(self, draft: Draft) -> str:
        scope = "personal" if draft.everywhere else draft.scope.lower()
        if self.repo.is_org and scope in ("project", "org"):
            return "org"
        if scope == "org":
            raise UsageError("org memories go through review: remember it here, then run `basecoat share ID`")
        if scope not in ("project", "personal"):
            raise UsageError(f"{draft.scope!r} is not a scope; use project or personal")
        return scope

    def _by_id(self, id: str) -> Memory | None:
        item = None if id in self._written else self.catalog.get(id)
        return item.memory if item else self._written.get(id)

    def _keep(self, new: Memory) -> Memory:
        self._written[new.id] = new
        self._said.setdefault(memory.digest(new.text), []).append(new.id)
        self._hidden.update(new.supersedes)
        return new

    def _supersedable(self, old: Memory, scope: str) -> str:
        if old.scope not in (scope, "org"):
            raise UsageError(
                f"a {scope} memory cannot supersede the {old.scope} memory {old.id}; use `basecoat forget`"
            )
        return old.id

    def twin(self, text: str, scope: str, draft: Draft, older: list[Memory]) -> Memory | None:
        digest = memory.digest(text)
        ids = [known.id for known in self.catalog.memories(f"same:{digest}")] + self._said.get(digest, [])
        for twin in filter(None, map(self._by_id, ids)):
            reaches = twin.scope == scope and (self.repo.is_everywhere(twin.path) or not draft.everywhere)
            is_live = twin.id not in self._hidden and twin not in older
            if reaches and is_live and memory.essence(twin.text) == memory.essence(text):
                return twin
        return None

    def _replace(self, old: Memory, text: str, header: dict[str, Any], draft: Draft) -> Memory:
        if "supersedes" in header:
            header["supersedes"] = [*dict.fromkeys([*old.supersedes, *header["supersedes"]])]
        # The old citations vouched for the old text.
        fresh = {"citations": None, "disputed": None, "source": draft.source or None, "last_validated": today()}
        return store.update(self.repo, old, fresh | header, text)

    def evidence(self, twin: Memory, header: dict[str, Any]) -> dict[str, Any]:
        """The header changes of saying a memory again: whatever is new about it, never narrowing where it applies."""
        changes: dict[str, Any] = {}
        known = {"triggers": twin.triggers, "supersedes": twin.supersedes, "agents": twin.agents}
        for key, values in known.items():
            if added := [value for value in header.get(key, ()) if value not in values]:
                changes[key] = [*values, *added]
        if twin.category == "fact" and header.get("category", "fact") != "fact":
            changes["category"] = header["category"]
        # New evidence takes the place of evidence that no longer holds.
        lost = citations.Checker(self.repo).lost(twin) if "citations" in header else []
        holding = [text for text in twin.citations if text not in lost]
        cited = {text.partition("#")[0]: text for text in (*holding, *header.get("citations", ()))}
        if tuple(cited.values()) != twin.citations:
            changes["citations"] = list(cited.values())
        here = globs.split(header.get("applyTo") or (self.package and f"{globs.literal(self.package)}/**"))
        if twin.apply_to and (added := [glob for glob in here if glob not in twin.apply_to]):
            changes["applyTo"] = ",".join([*twin.apply_to, *added])
        if "pinned" in header and not twin.pinned:
            changes["pinned"] = True
        return changes

    def _new_subject(self, text: str, scope: str, draft: Draft) -> str:
        domain = memory.slug(draft.domain or self.package.rpartition("/")[2]) or memory.DEFAULT_DOMAIN
        # A subject shows in logs, and stays when the memory is shared.
        opening = safety.mask(text, shared=True)[:400].replace(safety.REDACTED, "")
        words = [word for part in opening.split() if (word := memory.slug(part.replace("'", "")))]
        telling = [word for word in words if word not in STOP_WORDS and word not in domain.split("-")][:5]
        key = "-".join(telling)
        key = key if len(key) <= 44 else key[:45].rpartition("-")[0] or key[:44]
        # Cut off from what it denies, a last "not" would seem to deny the rest.
        key = re.sub(r"-(not|no|never|dont|without|instead|rather)$", "", key)
        digest = memory.digest(text)
        for name in (key, f"{key}-{digest[:4]}", f"{key}-{digest}", f"{key}-{digest}-{os.urandom(2).hex()}"):
            subject = f"{domain if memory.is_name(domain) else memory.DEFAULT_DOMAIN}:{name.lstrip('-')}"
            path = self.repo.root / store.place(self.repo, scope, subject, everywhere=draft.everywhere)
            is_free = not os.path.lexists(path) and not self._by_id(memory.PREFIXES[scope] + subject)
            # By chance, it must not hide the org's memory of that subject.
            hides = scope == "project" and self._by_id(f"org/{subject}")
            if is_free and not hides and memory.is_name(name.lstrip("-")) and path.name != "readme.md":
                break
        return subject
