"""The MCP tools: six over one Workspace. What they recall is fenced, and every failure is a tool error."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from basecoat import mcp_arguments, templating
from basecoat.authoring import pending, views
from basecoat.delivery.fence import defuse, fence
from basecoat.errors import UsageError
from basecoat.jobs.agent_requests import Proposed
from basecoat.ladder import usage_log
from basecoat.lessons import passages, proposals
from basecoat.library import fields
from basecoat.mcp_tools import TOOLS
from basecoat.model import FILE_KINDS, one_line
from basecoat.ranking import disclosure
from basecoat.workspace import Workspace

PAGE = 24_000
_FILTERS = {"kind": "kinds", "scope": "scopes", "tier": "tiers", "category": "categories", "ref": "refs"}
_LISTS = {
    "citations": "Cites",
    "apply_to": "Applies to",
    "when": "When",
    "commands": "Commands",
    "stale_citations": "Changed since",
}
BATCHES = ("learn", "learn/reviews", "learn/history")
"""Ids that stand for the passages of `basecoat learn`. A tool of its own would cost tokens in every request."""
_SCOPES = {"repository": "project", "user": "personal", "project": "project", "personal": "personal"}


class Tools:
    """One connection's tools, each a method of the same name that returns the text for the model."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.connection = self.session = f"~{os.urandom(8).hex()}"

    @cached_property
    def ws(self) -> Workspace:
        """The workspace. It is opened on first use, so that the server also starts outside a repository."""
        return Workspace(self.path, max_age=1)

    def call(self, name: str, arguments: Mapping[str, Any], session: object = None) -> str:
        if name not in TOOLS:
            raise UsageError(f"{name!r} is not a tool; use one of {', '.join(TOOLS)}")
        self.session = session if session and isinstance(session, str) else self.connection
        method: Callable[..., str] = getattr(self, name)
        return method(**mcp_arguments.checked(TOOLS[name].properties, TOOLS[name].required, arguments))

    def memory_search(self, query: str = "", files: Sequence[str] = (), limit: int = 5, **filters: str) -> str:
        if not (query.strip() or files or filters):
            raise UsageError("give a query, files or a filter")
        lists = {_FILTERS[name]: mcp_arguments.listed(value) for name, value in filters.items()}
        lists.setdefault("kinds", list(FILE_KINDS))
        return self._search("recalled", query, files=files, limit=limit, **lists)

    def session_search(self, query: str = "", ref: str = "", **options: Any) -> str:
        if not (query.strip() or ref):
            raise UsageError("give a `query` or a `ref`")
        return self._search("session", query, tiers=["L3"], refs=mcp_arguments.listed(ref), **options)

    def _search(self, fenced_as: str, query: str, files: Sequence[str] = (), **options: Any) -> str:
        paths = mcp_arguments.paths(self.ws.repo.root, files)
        result = self.ws.lookup(query, files=paths, session=self.session, plain=True, advise=False, **options)
        if not result["hits"]:
            return defuse(f"Nothing found.\n{disclosure.render(result)}".strip())
        is_cut = any(hit.get("more") for hit in result["hits"])
        text = fence(disclosure.render(result), fenced_as)
        return f"{text}\nSome are shortened: memory_get reads one." if is_cut else text

    def memory_get(self, id: str, offset: int = 0) -> str:
        if id in BATCHES:
            return self.batch(id)
        shown = self.ws.agent_get(id, session=self.session)
        text = "\n".join(_described(shown))
        end = max(offset, 0) + PAGE
        rest = f"\nThere is more: call again with offset {end}." if len(text) > end else ""
        return fence(text[end - PAGE : end], "session" if shown.get("tier") == "L3" else "recalled") + rest

    def store_memory(
        self, fact: str, citations: str = "", scope: str = "project", supersedes: str = "", **given: Any
    ) -> str:
        if scope.lower() not in _SCOPES:
            raise UsageError("`scope` must be repository or user; only a person shares a memory with the org")
        cite, remarks = mcp_arguments.citations(self.ws.repo.root, citations)
        older = mcp_arguments.listed(supersedes)
        options = mcp_arguments.with_rule(given, old=())
        result = self.ws.agent_remember(fact, cite=cite, scope=_SCOPES[scope.lower()], supersedes=older, **options)
        return _outcome(result, remarks) + self._inferred(result)

    def memory_update(
        self, id: str, action: str, fact: str = "", citations: str = "", reason: str = "", **given: Any
    ) -> str:
        if id in BATCHES or action.lower() == "propose":
            return self._propose(fact)
        if action.lower() != "replace" and (fact or citations or given):
            raise UsageError(
                "`fact` and `citations` go with the action replace, as do cues; explain others in `reason`"
            )
        if action.lower() == "upvote":
            self.ws.count([self.ws.agent_item(id)], session=self.session, how="helpful")
            return f"Counted a use of {id}."
        cite, remarks = mcp_arguments.citations(self.ws.repo.root, citations)
        cues = mcp_arguments.with_rule(given, old=self.ws.catalog().memory(id).guards) if given else {}
        result = self.ws.agent_change(id, action.lower(), text=fact, cite=cite, reason=reason, **cues)
        answer = _outcome(result, remarks)
        if fact:
            answer += self._inferred(result)
        return answer

    def batch(self, id: str) -> str:
        """Return the next passages to judge, and how to judge them."""
        shortlist = self.ws.learn(reviews=id == "learn/reviews", history=id == "learn/history")
        notes = [defuse(f"note: {note}") for note in shortlist["degraded"]]
        if not shortlist["passages"]:
            return "\n".join(["Nothing is left to judge.", *notes])
        task = templating.render("skills/basecoat-learn/by-mcp.md.j2", id=id, remaining=shortlist["remaining"])
        return "\n".join([task, passages.render(shortlist["passages"]), *notes])

    def _propose(self, lines: str) -> str:
        taken = self.ws.learn_from(lines)
        refusals = [f"Line {refusal['line']} was refused: {refusal['reason']}" for refusal in taken["refused"]]
        return defuse("\n".join([proposals.summary(taken), *refusals]))

    def _inferred(self, result: Proposed) -> str:
        """Return a sentence on the cues that were inferred for a memory that was just written, if any were."""
        memory = None if result["change"] else self.ws.catalog().memory(result["id"])
        if not memory or not memory.inferred:
            return ""
        cues = fields.described({name: list(getattr(memory, name)) for name in fields.CUES})
        said = "; ".join(f"{label}: {text}" for label, text in cues)
        return defuse(f" Inferred cues, which memory_update can replace: {said}.")

    def pulse(self, **note: str) -> str:
        session = self.session
        if session == self.connection:
            session = os.environ.get("BASECOAT_SESSION") or usage_log.served_conversation(self.ws.repo, session)
        kept = self.ws.pulse(**note, session=session)
        lines = [f"{name}: {text}" for name, text in kept.items() if name in TOOLS["pulse"].properties and text]
        if not lines:
            return "This session has no pulse."
        return "Saved." if note else fence("\n".join(lines), "session")


def _described(shown: Mapping[str, Any]) -> list[str]:
    """Return the lines that `memory_get` gives for a memory, a file, a session, a unit or a turn."""
    facts = [shown.get(name) for name in ("kind", "category", "time", "path")]
    lines = [f"{shown.get('tier')} {shown['id']} ({', '.join(str(fact) for fact in facts if fact)})"]
    for key, label in _LISTS.items():
        if shown.get(key):
            lines.append(f"{label}: {', '.join(shown[key])}")
    if shown.get("disputed"):
        lines.append(f"Disputed: {shown['disputed']}")
    if shown.get("kind") == "turn":
        turns = [*shown.get("before", ()), shown, *shown.get("after", ())]
    else:
        lines += ["", shown["text"]]
        turns = shown.get("events", ())
    # Indented, so that no line of a turn can pass for another speaker's.
    return lines + [f"{turn['role']}: " + "\n   ".join((turn["text"] or "").splitlines()) for turn in turns]


def _outcome(result: Proposed, remarks: Sequence[str]) -> str:
    said = {"created": "Stored as", "done": "Changed", "updated": "Added the evidence to"}
    outcome = f"{said.get(result['outcome'], 'Already known as')} {result['id']}."
    if result["change"]:
        outcome = pending.notice(result["change"])
    for conflict in result.get("conflicts", ()):
        outcome += f" Warning: {defuse(views.warning(result['id'], conflict))}, or ask the user which holds."
    if remarks:
        outcome += f" Only files and URLs can be cited, so this was not kept: {defuse(one_line(', '.join(remarks)))}"
    return outcome
