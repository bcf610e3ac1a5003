"""Answering a request for context: within its budget, with a reason for each hit, and never less private than set."""

import time
from functools import cached_property
from pathlib import Path
from typing import Any

from basecoat.catalog import Catalog
from basecoat.errors import UsageError
from basecoat.events import MODES
from basecoat.http.bearer import Role
from basecoat.http.schemas import Question
from basecoat.model import FILE_KINDS, one_line
from basecoat.ranking import disclosure
from basecoat.ranking.disclosure import Hit
from basecoat.repo import Repo
from basecoat.search.text import terms
from basecoat.sessions import privacy
from basecoat.settings import Settings
from basecoat.workspace import Workspace

_STATS_TOKENS = 28


class _StrictRepo(Repo):
    """A working tree whose `privacy` setting is `floor` or stricter."""

    floor = "allow"

    @cached_property
    def settings(self) -> Settings:
        found = super().settings
        found["privacy"] = privacy.strictest(found["privacy"], self.floor)
        return found


class _StrictWorkspace(Workspace):
    """Behaves as if `privacy` were set to `floor` or stricter, in what it shows and in what it keeps of a query."""

    def __init__(self, root: Path, floor: str) -> None:
        super().__init__(root)
        self.repo = repo = _StrictRepo(root)
        repo.floor = floor
        self.files = Catalog(repo, max_age=1)


class Retrieval:
    """Answers requests for context. Only one thread may use it at a time."""

    def __init__(self, root: Path) -> None:
        self._workspaces = {mode: _StrictWorkspace(root, mode) for mode in MODES}

    def warm_up(self) -> None:
        self._workspaces["allow"].lookup("warm up", count=False)

    def is_answered(self, asked: Question) -> bool:
        trial = asked.model_copy(update={"count": False})
        return any(hit["confident"] for hit in self.answer(trial, "full", 0, time.perf_counter())["hits"])

    def answer(self, asked: Question, role: Role, backlog: int, started: float) -> dict[str, Any]:
        """Search, and return the response. The read-only token gets no sessions and no personal memories."""
        if not (asked.query.strip() or asked.files or asked.agent or asked.refs):
            raise UsageError("give `query`, `files`, `agent` or `refs`")
        is_owner = role == "full"
        spent_ms = 1000 * (time.perf_counter() - started)
        floor = (asked.privacy or "allow") if is_owner else "block"
        ws = self._workspaces[floor]
        budget = asked.tokens_max and max(1, asked.tokens_max - _STATS_TOKENS)
        found = ws.lookup(
            asked.query,
            files=asked.files,
            agent=asked.agent,
            kinds=FILE_KINDS if floor == "block" else (),
            scopes=() if is_owner else ("project", "org"),
            refs=asked.refs,
            limit=asked.top_k,
            budget=budget,
            time_ms=asked.time_ms and max(asked.time_ms - spent_ms, asked.time_ms / 2),
            session=asked.session,
            count=asked.count and is_owner,
        )
        words = {term: word.strip(".,:;!?") for word in asked.query.split()[:50] for term in terms(word)}
        hits: list[Hit] = [{**hit, "reason": _reason(hit, words)} for hit in found["hits"]]
        notes = [note for note in found["degraded"] if is_owner or ws.repo.home.as_posix() not in note]
        result = disclosure.disclose(hits, notes, 0)
        if budget and result["tokens"] > budget:
            result = disclosure.disclose(hits, notes, budget)
        stats = {
            "hits": len(result["hits"]),
            "omitted": found.get("omitted", 0) + result.get("omitted", 0),
            "tokens": result["tokens"] + _STATS_TOKENS,
            "time_ms": round(1000 * (time.perf_counter() - started), 2),
            "privacy": ws.repo.settings["privacy"],
            "backlog": backlog,
        }
        return {"hits": result["hits"], "degraded": result["degraded"], "stats": stats}


def _reason(hit: Hit, words: dict[str, str]) -> str:
    """Say why a hit was returned. `words` holds the query's words by their search terms."""
    held = set(terms(f"{hit['id']} {hit['text'][:1500]}")) if words else set()
    shared = list(dict.fromkeys(word for term, word in words.items() if term in held))
    reasons = [hit["reason"]] if hit.get("reason") else []
    if shared:
        reasons.append(one_line(f"matches {', '.join(shared[:4])}", 60))
    if reasons:
        return "; ".join(reasons)
    return "related to the query" if words else "applies here"
