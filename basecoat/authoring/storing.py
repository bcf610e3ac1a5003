"""Turning what someone says into a memory: its subject, its scope, and whether it is there already."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from basecoat.authoring import inferring, options, subjects
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError, UsageError
from basecoat.library import citations, fields, globs, ignoring, local_install, memory, store
from basecoat.model import Guard, Memory, several, today
from basecoat.repo import Repo

Outcome = Literal["created", "replaced", "updated", "unchanged"]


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
    when: Sequence[str] = ()
    commands: Sequence[str] = ()
    guards: Sequence[Mapping[str, object]] = ()  # As a header has them.
    until: str | None = None
    follows: str = ""
    infer: bool = False  # Whether to infer cues if it has none.


class Plan(NamedTuple):
    """A checked draft. `known` is the memory that it `replaces` or adds evidence to; it hides the `older` ones."""

    scope: str
    subject: str | None
    text: str
    values: dict[str, Any]  # The fields that it sets, by name.
    older: list[Memory]
    known: Memory | None
    replaces: bool


def _union(old: Sequence[Any], new: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys([*old, *new]))


def _with_guards(old: Sequence[Guard], new: Sequence[Guard]) -> tuple[Guard, ...]:
    """Return old and new guards, one for each pattern. One that is said again loses no option that is left out."""
    found = {(guard.kind, guard.pattern, guard.files): guard for guard in old}
    for guard in new:
        key = guard.kind, guard.pattern, guard.files
        before = found.get(key, guard)
        found[key] = guard._replace(unless=guard.unless or before.unless, block=guard.block or before.block)
    return tuple(found.values())


class Writer:
    """Stores drafts. It knows its own writes, so a batch needs no new index in between. The caller holds the lock."""

    def __init__(self, repo: Repo, catalog: Catalog, durable: bool = True, package: str | None = None) -> None:
        self.repo = repo
        self.catalog = catalog
        self.durable = durable
        self._inferrer = inferring.Inferrer(repo)
        self.package = subjects.package(repo) if package is None else package
        self._hidden = set(catalog.replaced())
        self._written: dict[str, Memory] = {}
        self._said: dict[str, list[str]] = {}

    def plan(self, draft: Draft) -> Plan:
        """Check a draft and work out what storing it would do. Nothing is written."""
        scope = self._scope(draft)
        text = draft.text.replace("\r\n", "\n").strip().removeprefix("\ufeff")
        store.require_storable(text, {"subject": draft.subject, "domain": draft.domain}, scope)
        values = options.values(self.repo, {name: value or None for name, value in draft._asdict().items()})
        subject = memory.clean_subject(draft.subject) if draft.subject else None
        older = [self._written.get(id) or self.catalog.memory(id) for id in several(draft.supersedes)]
        same = self._by_id(memory.PREFIXES[scope] + subject) if subject else None
        others = [old for old in older if not same or old.id != same.id]
        values["supersedes"] = tuple(self._supersedable(old, scope) for old in others)
        values["pinned"] = draft.pin
        values = {name: value for name, value in values.items() if value}

        if same and same.id in self._hidden:
            raise BasecoatError(
                f"{same.id} is superseded by a newer memory; change that one, or choose another subject"
            )
        replaces = same is not None and memory.essence(same.text) != memory.essence(text)
        if same and replaces and not draft.replace and all(old.id != same.id for old in older):
            raise BasecoatError(
                f"{same.id} already says: {same.pattern!r}. To replace it add --replace; "
                "to keep both choose another subject"
            )
        known = same or self.twin(text, scope, draft, older)
        if self.package and not known and not draft.everywhere:
            values.setdefault("apply_to", self._package_globs())
        old_globs = known.as_stated().apply_to if known else ()
        options.require_sound(values.get("guards", ()), values.get("apply_to") or old_globs)
        return Plan(scope, subject, text, values, older, known, replaces)

    def remember(self, draft: Draft) -> tuple[Memory, Outcome]:
        """Store a draft, and return its memory and what happened to that."""
        plan = self.plan(draft)
        if not plan.known:
            return self._keep(self._create(plan, draft)), "created"
        if plan.replaces:
            return self._keep(self._replace(plan.known, plan, draft)), "replaced"
        if added := self.evidence(plan.known, plan.values):
            return self._keep(store.update(self.repo, plan.known, fields.to_header(added))), "updated"
        return plan.known, "unchanged"

    def _create(self, plan: Plan, draft: Draft) -> Memory:
        defaults = {"category": "fact", "confidence": fields.DEFAULT_CONFIDENCE, "created": today()}
        cues = self._inferrer.for_new(plan.text, plan.values, everywhere=draft.everywhere) if draft.infer else {}
        header = fields.to_header(defaults | plan.values | cues | {"source": draft.source})
        subject = plan.subject or self._new_subject(plan.text, plan.scope, draft)
        if plan.scope == self.repo.shared_scope:
            ignoring.admit_domain(self.repo, store.place(self.repo, plan.scope, memory.clean_subject(subject)))
        return store.create(
            self.repo, plan.scope, subject, plan.text, header, everywhere=draft.everywhere, durable=self.durable
        )

    def _package_globs(self) -> tuple[str, ...]:
        return (f"{globs.literal(self.package)}/**",) if self.package else ()

    def _scope(self, draft: Draft) -> str:
        scope = "personal" if draft.everywhere else draft.scope.lower()
        if self.repo.is_org and scope in ("project", "org"):
            return "org"
        if scope == "org":
            raise UsageError("org memories go through review: remember it here, then run `basecoat share ID`")
        if scope not in ("project", "personal"):
            raise UsageError(f"{draft.scope!r} is not a scope; use project or personal")
        return local_install.scope(self.repo, scope)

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
        """Return the served memory that already has this text, unless it is among those to be superseded."""
        digest = memory.digest(text)
        ids = [known.id for known in self.catalog.memories(same=digest)] + self._said.get(digest, [])
        for twin in filter(None, map(self._by_id, ids)):
            reaches = twin.scope == scope and (self.repo.is_everywhere(twin.path) or not draft.everywhere)
            is_live = twin.id not in self._hidden and twin not in older
            if reaches and is_live and memory.essence(twin.text) == memory.essence(text):
                return twin
        return None

    def _replace(self, old: Memory, plan: Plan, draft: Draft) -> Memory:
        # These were about the old text.
        values: dict[str, Any] = {"citations": (), "disputed": "", "follows": ""}
        values |= {"source": draft.source, "last_validated": today()} | plan.values
        if "supersedes" in values:
            values["supersedes"] = _union(old.supersedes, values["supersedes"])
        cues = self._inferrer.for_change(old, plan.text, values) if draft.infer else inferring.without_inferred(old)
        return store.update(self.repo, old, fields.to_header(cues | values), plan.text)

    def evidence(self, twin: Memory, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values that change when a memory is said again. Lists only grow."""
        wanted = inferring.without_inferred(twin) if inferring.is_stating(values) else {}
        stated = twin.as_stated()
        for name, value in values.items():
            wanted[name] = _union(getattr(stated, name), value) if isinstance(value, tuple) else value
        if twin.category != "fact":
            wanted.pop("category", None)
        if "citations" in values:
            wanted["citations"] = self._cited(twin, values["citations"])
        if "guards" in values:
            wanted["guards"] = _with_guards(twin.guards, values["guards"])
        if stated.apply_to:
            wanted["apply_to"] = _union(stated.apply_to, values.get("apply_to") or self._package_globs())
        elif "apply_to" in values:
            wanted["apply_to"] = ()  # A memory for all files stays so.
        if twin.until and twin.until < today():
            wanted.setdefault("until", "")
        return {name: value for name, value in wanted.items() if value != getattr(twin, name)}

    def _cited(self, twin: Memory, new: Sequence[str]) -> tuple[str, ...]:
        """Return a memory's citations with new ones, which take the place of those that no longer hold."""
        lost = citations.Checker(self.repo).lost(twin)
        holding = [text for text in twin.citations if text not in lost]
        by_place = {citations.place_of(text): text for text in (*holding, *new)}
        return tuple(by_place.values())

    def _new_subject(self, text: str, scope: str, draft: Draft) -> str:
        """Return a free subject for a text."""
        for subject in subjects.choices(text, draft.domain or self.package.rpartition("/")[2]):
            path = self.repo.root / store.place(self.repo, scope, subject, everywhere=draft.everywhere)
            is_taken = os.path.lexists(path) or self._by_id(memory.PREFIXES[scope] + subject)
            # By chance, it must not hide the org's memory of that subject.
            hides = scope == "project" and self._by_id(f"org/{subject}")
            if not is_taken and not hides:
                break
        return subject
