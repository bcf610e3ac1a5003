"""Lessons, review and merging, and the jobs that reach both memories and lessons: promoting and forgetting."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basecoat.errors import BasecoatError, NotFoundError, UsageError
from basecoat.model import AGENT, Several, several, today
from basecoat.workspace.searching import SearchJobs

if TYPE_CHECKING:
    from basecoat.authoring.duplicates import Group, Proposals
    from basecoat.authoring.pending import Change
    from basecoat.authoring.provenance import Row
    from basecoat.authoring.views import Stored
    from basecoat.catalog import Catalog
    from basecoat.ladder.mover import MoveRecord, Promoted
    from basecoat.lessons.extraction import Lesson
    from basecoat.lessons.review_rows import Review, Verdict
    from basecoat.model import Item, Memory

_LEARNED = "learned"
"""The `source` of a memory that use made, and that no person has accepted."""


class CurateJobs(SearchJobs):
    def review(self) -> Review:
        """What waits for a person: agents' changes, then lessons and skill drafts, the most important first."""
        from basecoat.authoring import pending
        from basecoat.lessons import review_rows

        degraded = [f"{file} is damaged; delete it" for file in pending.damaged(self.repo)]
        found = self._lessons()
        if found and self.repo.settings["claude.enabled"]:
            degraded += self._ask_claude(found)
            found = self._lessons()
        known, uses = self._known([lesson.best.text for lesson in found]), self.uses()
        fresh = [
            review_rows.of_lesson(lesson, uses.get(lesson.id, 0)) for lesson in found if lesson.best.text not in known
        ]
        fresh.sort(key=lambda candidate: -candidate["importance"])
        return {"candidates": [*map(review_rows.of_change, pending.waiting(self.repo)), *fresh], "degraded": degraded}

    def accept(
        self,
        id: str,
        *,
        scope: str = "project",
        text: str | None = None,
        subject: str | None = None,
        category: str | None = None,
    ) -> Verdict:
        """Store a lesson as a memory or a draft as a skill, perhaps with new `text`; or make an agent's change."""
        from basecoat.authoring import pending
        from basecoat.lessons import extraction, skills
        from basecoat.library import frontmatter, store, trail

        if id.startswith(pending.PREFIX):
            if (text, subject, category) != (None, None, None):
                raise UsageError("an agent's change is accepted as it is; edit the memory afterwards")
            return {"id": id, "outcome": "accepted", "memory": self._allow(id).memory, "path": None}
        best, seen, label = self._lesson(id)
        if text is None:
            text = skills.draft(best.text.split("\n")) if best.kind == "skill" else best.text
        why = f"accepted {best.id} in review; seen {len(seen)}×, first in session {seen[0].session}"
        with self.repo.writing(), trail.because(why):
            if best.kind == "skill" and scope.lower() == "project":
                made, path = None, skills.write(self.repo, text)
                self._catalog.invalidate()
            else:
                stored = self.remember(
                    frontmatter.parse(text).body if best.kind == "skill" else text,
                    subject=subject,
                    category=category or label.category,
                    scope=scope,
                    source=store.actor() or "review",
                    domain=next(iter(label.concepts), None),
                )
                made, path = stored["id"], stored["path"]
                self.carry_usage([best.id], self.catalog().memory(made))
            extraction.verdicts(self.repo).update({best.id: "accepted"})
        self.drain()
        return {"id": best.id, "outcome": "accepted", "memory": made, "path": path}

    def reject(self, id: str) -> Verdict:
        """Drop a lesson or a draft for good, however often it is said again; or refuse an agent's change."""
        from basecoat.authoring import pending
        from basecoat.lessons import extraction

        if id.startswith(pending.PREFIX):
            pending.remove(self.repo, pending.get(self.repo, id))
        else:
            id = self._lesson(id).id
            extraction.verdicts(self.repo).update({id: "rejected"})
            self.drain()
        return {"id": id, "outcome": "rejected", "memory": None, "path": None}

    def forget(self, id: str, reason: str = "") -> dict[str, Any]:
        """Delete a memory, or reject a lesson that `lookup` showed.

        In the org's own files, a memory moves to `deprecated/` instead, with the `reason`.
        """
        result: dict[str, Any]
        if id.lower().startswith("lesson/"):
            result = {"id": self.reject(id)["id"], "path": "", "restored": [], "problems": []}
        else:
            result = self._retire(id, reason) or self._delete(id)
        if self._semantic.is_on:
            self._semantic.prune(self.catalog().index)
        return result

    def learn(self) -> dict[str, Any]:
        """Make personal memories of the lessons that have earned it, and let Claude label new ones if that is on.

        Lessons are found by every drain. This may wait for the network, so no hook calls it.
        """
        degraded = self._ask_claude(self._lessons()) if self.repo.settings["claude.enabled"] else []
        return {"moves": self.promote(shared=False)["moves"] if self._used_lessons() else [], "degraded": degraded}

    def promote(
        self,
        id: str | None = None,
        *,
        to: str | None = None,
        dry_run: bool = False,
        personal: bool = True,
        shared: bool = True,
    ) -> Promoted:
        """Run the ladder both ways and compile, or move one memory `to` a tier by hand.

        Lessons in the user's own words that have earned L2 become personal memories first. With `shared=False` only
        personal memories move, and no file of the working tree changes.
        """
        if (id is None) != (to is None):
            raise UsageError("to move one memory give both: basecoat promote ID --to L2 (or L1, L0)")
        if id is not None:
            with self._locked(unless=dry_run):
                return self._mover().move(id, to, dry_run=dry_run)
        risen = self._graduate(dry_run) if personal else {}
        with self._locked(unless=dry_run):
            result = self._mover().promote(shared=shared, personal=personal, dry_run=dry_run)
        for move in result["moves"]:
            if risen.pop(move["id"], None):
                move["from"] = "L3"
        result["moves"] += risen.values()
        return result

    def session_forget(
        self, sessions: Several = (), *, everything: bool = False, confirm: Callable[[Path], bool] | None = None
    ) -> dict[str, list[str]]:
        """Remove sessions from every file, and never record them again. An unknown id changes nothing.

        Their lessons go too, as do the `memories` that use alone made of them. A store that was set aside as damaged
        may hold any session: it is `deleted` if `confirm` says so, and otherwise `kept`.
        """
        from basecoat.sessions import draining, layout

        if everything == bool(ids := several(sessions)):
            raise UsageError("name the sessions to forget, or give everything=True")
        result = self._forget_sessions(None if everything else ids)
        result |= {"deleted": [], "kept": [], "unknown": []}
        for damaged in layout.set_aside(self.repo):
            if confirm and confirm(damaged):
                draining.delete_set_aside(damaged)
            result["kept" if damaged.exists() else "deleted"].append(str(damaged))
        return result

    def _forget_sessions(self, ids: list[str] | None) -> dict[str, list[str]]:
        from basecoat.sessions import draining

        learned = [
            one for one in self.catalog().memories("scope:personal") if one.source == _LEARNED and not one.pinned
        ]
        if not learned or not self._has_sessions():
            return {"forgotten": draining.forget(self.repo, ids, self._update)}
        from basecoat.lessons import extraction

        before = self.read_sessions(extraction.sightings)
        forgotten = draining.forget(self.repo, ids, self._update)
        kept = {seen.text for seen in before if seen.session not in forgotten}
        gone = {seen.text: seen.id for seen in before if seen.text not in kept}
        orphans = [memory for memory in learned if memory.text in gone]
        for memory in orphans:
            self.forget(memory.id)
        if orphans:
            extraction.verdicts(self.repo).update({gone[memory.text]: None for memory in orphans})
            self._catalog.rebuild()
        return {"forgotten": forgotten, "memories": [memory.id for memory in orphans]}

    def consolidate(self, *, apply: bool = False) -> Proposals:
        """Find memories that say the same, look alike or may contradict. `apply` merges those that say the same."""
        from basecoat.authoring import duplicates
        from basecoat.library.citations import Checker

        def propose(catalog: Catalog) -> tuple[Proposals, dict[str, Memory]]:
            hidden, live = catalog.hidden(), dict[str, Any]()
            for memory in catalog.memories():
                if memory.id not in hidden:
                    live[memory.id] = catalog.memory(memory.id) if memory.id in live else memory
            # Teammates' uses stay with an id, so the one that the whole team uses most should survive.
            memories = list(live.values())
            uses = {id: standing["uses"] for id, standing in self.standing(memories).items()}
            return duplicates.propose(self.repo, memories, uses, Checker(self.repo).stale), live

        if not apply:
            return propose(self.catalog())[0]
        with self._changing() as (catalog, touched):
            found, live = propose(catalog)
            for group in found["merges"]:
                touched += self._merge(catalog, [live[id] for id in group["ids"]])
        found["applied"] = True
        return found

    def merge(self, ids: Several) -> Group:
        """Keep the first memory's text, give it the citations and uses of the others, and delete those."""
        from basecoat.authoring import duplicates

        with self._changing() as (catalog, touched):
            memories = list(dict.fromkeys(map(catalog.memory, several(ids))))
            if len(memories) < 2:
                raise UsageError("name the memory to keep, then one or more to merge into it")
            for memory in memories:
                if memory.id in catalog.hidden():
                    raise BasecoatError(f"{memory.id} is superseded; `basecoat forget` it instead")
            duplicates.require_mergeable(self.repo, memories)
            touched += self._merge(catalog, memories)
        return duplicates.describe(memories, "by hand")

    def history(self, id: str) -> list[Row]:
        """Who or what created, changed and moved a memory, and why, oldest first."""
        from basecoat.authoring import provenance

        return provenance.of(self.repo, self.catalog().memory(id))

    def interview_questions(self) -> dict[str, str]:
        """The questions whose answers `interview` takes, by key."""
        from basecoat.authoring import preferences

        return preferences.questions()

    def interview(self, answers: Mapping[str, str]) -> list[Stored]:
        """Store answers as personal preferences for all projects, in place of earlier ones. Blank ones are skipped.

        They are pinned at L2, because no query would recall how someone likes to be answered.
        """
        from basecoat.authoring import preferences, views
        from basecoat.library import store

        texts = {key: text for key, answer in answers.items() if (text := preferences.preference(key, answer))}
        store.require_storable(None, texts, "personal")
        options: dict[str, Any] = {"category": "preference", "everywhere": True, "pin": True, "source": "interview"}
        results = []
        for key, text in texts.items():
            stored = self.remember(text, subject=f"preferences:{key}", replace=True, **options)
            if stored["tier"] == "L4":
                self.promote(stored["id"], to="L2")
            results.append(views.stored(self.catalog().memory(stored["id"]), stored["outcome"]))
        return results

    def _allow(self, id: str) -> Change:
        """Make a waiting change, unless its memory has been rewritten since the agent saw it."""
        from basecoat.authoring import pending
        from basecoat.library import store, trail

        who = "agent, accepted by an agent" if store.actor() else "agent, accepted in review"
        change, here = pending.get(self.repo, id), self.repo.cwd
        with self.repo.writing():
            if change.was and self._subject_of(change.action, change.memory).text != change.was:
                raise BasecoatError(f"{change.memory} has changed since {id} was proposed; reject it, and edit by hand")
            self.repo.cwd = self.repo.root / change.folder
            try:
                with trail.because(change.reason or id, who):
                    self._perform(change)
            finally:
                self.repo.cwd = here
            pending.remove(self.repo, change)
        return change

    def _subject_of(self, action: str, id: str) -> Memory | Item:
        """The memory that a request is about. A downvote can also be about a row of the org's hot index."""
        catalog = self.catalog()
        item = catalog.get(id)
        if item and item.scope == "org" and not self.repo.is_org:
            if action not in ("downvote", "share"):
                raise BasecoatError(
                    f"{item.id} belongs to the org; change it in the org repository, "
                    f"or downvote it with `basecoat feedback {item.id} --wrong`"
                )
            return item.memory or item
        return catalog.memory(id)

    def _perform(self, change: Change) -> None:
        """Make an agent's change, whoever allowed it."""
        id, options = change.memory, change.options or {}
        as_agent: dict[str, Any] = {"source": AGENT} | options
        match change.action:
            case "supersede" | "remember":
                self.remember(change.text, **as_agent)
            case "replace" if "subject" in options:
                self.remember(change.text, **as_agent)
            case "replace":
                as_agent.setdefault("undispute", True)
                self.edit(id, change.text, **as_agent)
            case "edit":
                self.edit(id, **options)
            case "remove":
                self.forget(id, change.reason)
            case "downvote":
                self.feedback(id, wrong=True, reason=change.reason)
            case "pin" | "unpin":
                pin = self.session_pin if id.startswith("unit/") else self.pin
                pin(id, change.action == "pin")
            case "promote":
                self.promote(id if change.was else None, to=options.get("to"))
            case "demote":
                self.demote(id)
            case "merge":
                for ids in options["groups"]:
                    self.merge(ids)
            case "share":
                self.share(id, **options)
            case "forget":
                self.session_forget(**options)
            case _:
                raise BasecoatError(f"{change.id} was queued by a newer basecoat; upgrade, or reject it")

    def _lessons(self) -> list[Lesson]:
        if not self._has_sessions():
            return []
        from basecoat.lessons import extraction

        return self.read_sessions(extraction.waiting)

    def _lesson(self, id: str) -> Lesson:
        for lesson in self._lessons():
            if id.lower() in (lesson.id, lesson.id.partition("/")[2]):
                return lesson
        raise NotFoundError(f"nothing with the id {id!r} is waiting; `basecoat review --list` shows what is")

    def _ask_claude(self, found: list[Lesson]) -> list[str]:
        from basecoat.lessons import claude_api

        return [trouble] if (trouble := claude_api.classify(self.repo, found)) else []

    def _known(self, texts: list[str]) -> set[str]:
        """Those of these texts that a memory says already."""
        from basecoat.authoring.meaning import gist
        from basecoat.search.index import guarded, tagged
        from basecoat.search.keywords import Keywords

        if not texts:
            return set()
        catalog = self.catalog()
        hidden, said = catalog.hidden(), cache(gist)

        @guarded()
        def is_known(text: str) -> bool:
            nearest = Keywords(catalog.index, text).find(20, tagged("kind:memory"))
            memories = filter(None, (catalog.index.item(address).memory for _, address in nearest))
            return any(said(one.pattern) == said(text) for one in memories if one.id not in hidden and not one.disputed)

        return catalog.recovering(lambda: set(filter(is_known, texts)))

    def _used_lessons(self) -> dict[str, int]:
        needed = self.repo.settings["promote.l2_uses"]
        return {id: uses for id, uses in self.uses().items() if id.startswith("lesson/") and uses >= needed}

    def _graduate(self, dry_run: bool) -> dict[str, MoveRecord]:
        """Each new memory starts at L4 with its lesson's uses, so the ladder's budgets hold for it too."""
        from basecoat.sessions.turn_index import open_index

        used = self._used_lessons()
        index = open_index(self.repo) if used else None
        if not (items := index.items("own-words", [f"id:{id}" for id in used]) if index else []):
            return {}
        from basecoat.lessons import extraction
        from basecoat.library import store, trail

        moves: dict[str, MoveRecord] = {}
        verdicts, known = extraction.verdicts(self.repo), self._known([item.text for item in items])
        barred = verdicts.read() | extraction.hearsay(self.repo).read()
        with self._locked(unless=dry_run):
            catalog = self.catalog()
            for item in items:
                # Named by its hash, so that no log of ids keeps the words of a forgotten session.
                subject, path = item.id.replace("lesson/", "lessons:"), ""
                if item.text in known or item.id in barred or catalog.get(f"me/{subject}"):
                    continue
                reason = f"your own words in session {item.session}, used {used[item.id]} times"
                if not dry_run:
                    header = {"category": item.category, "created": today(), "source": _LEARNED}
                    with trail.because(reason, "basecoat"):
                        memory = store.create(self.repo, "personal", subject, item.text, header)
                    path = memory.path
                    self.carry_usage([item.id], memory)
                    verdicts.update({item.id: _LEARNED})
                id, to = f"me/{subject}", "L2" if dry_run else "L4"
                moves[id] = {"id": id, "from": "L3", "to": to, "reason": reason, "path": path}
        if moves and not dry_run:
            self.drain()
        return moves

    def _merge(self, catalog: Catalog, memories: list[Memory]) -> list[Memory]:
        from basecoat.authoring import duplicates
        from basecoat.library import store, trail

        keep, *rest = memories
        # A project memory hides the org's of the same subject, which must not come back when it goes.
        uncovered = [f"org/{old.id}" for old in rest if old.scope == "project" and catalog.get(f"org/{old.id}")]
        with trail.because("consolidate"):
            kept = store.update(self.repo, keep, duplicates.combined(memories, uncovered))
            trail.note(self.repo, kept.path, f"took in {', '.join(old.id for old in rest)}", store.actor())
            self.carry_usage(rest, kept)
            for old in rest:
                store.delete(self.repo, old)
        return [kept, *rest]
