"""The labelled search sets in BASECOAT_TEST_DATA, each loaded into repositories.

A set is a folder under `retrieval/` with `queries.jsonl` and `corpus.jsonl`. The set `tasks` has real transcripts in
`transcripts/GROUP/` in place of a corpus, and each of its queries gives the first and last second of the `tasks` that
answer it. A query's `part` says which kind it is, and one marked `held_out` is never fitted on.
"""

import json
import os
import subprocess
import tarfile
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from basecoat import Workspace
from basecoat.errors import BasecoatError

SETS = ("locomo", "cosqa", "bugdup", "awsdocs")
CASES = yaml.safe_load(Path(__file__).with_name("quality_cases.yaml").read_text("utf-8"))

Record = dict[str, Any]


class Group:
    """One repository of a labelled set, with its queries."""

    def __init__(self, ws: Workspace, queries: list[Record], documents: list[Record] | None = None) -> None:
        self.ws, self.queries = ws, queries
        self.ids = {_path(number): document["id"] for number, document in enumerate(documents or [])}
        self.sessions = {document["id"]: document["session"] for document in documents or [] if "session" in document}

    def hits(self, query: str, mode: str, limit: int = 10) -> list[Any]:
        return self.ws.lookup(query, limit=limit, budget=0, mode=mode, count=False)["hits"]

    def id_of(self, hit: Record) -> str:
        """The id that the set has for a hit."""
        return hit.get("event") or self.ids.get(hit["path"], hit["id"])

    def answers(self, query: Record, hit: Record) -> bool:
        if "tasks" in query:
            second = datetime.fromisoformat(hit["time"]).timestamp()
            return any(int(first) <= second <= last for first, last in query["tasks"])
        return self.id_of(hit) in query["relevant"]


def use_scratch(scratch: Path) -> None:
    os.environ.update(BASECOAT_HOME=str(scratch / "home"), BASECOAT_BACKGROUND="false")


def repository(root: Path) -> Workspace:
    subprocess.run(["git", "init", "-q", root], check=True)
    return Workspace(root, max_age=3600)


def store(root: Path, memories: list[Record]) -> Workspace:
    """A repository that holds these memories."""
    ws = repository(root)
    ws.remember_many(json.dumps({"subject": memory["subject"], "text": memory["text"]}) for memory in memories)
    return ws


def load(data: Path, scratch: Path) -> dict[str, list[Group]]:
    """Every set that `data` has, and the real library, which has no queries of its own."""
    sets = {name: _published(data / "retrieval" / name, scratch) for name in SETS}
    if (data / "retrieval" / "tasks").is_dir():
        sets["tasks"] = _tasks(data / "retrieval" / "tasks", scratch)
    if not (scratch / "library").exists():
        with tarfile.open(data / "corpora" / "base-coat.tar.gz") as archive:
            archive.extractall(scratch / "library", filter="data")
    sets["library"] = [Group(repository(next((scratch / "library").iterdir())), [])]
    return sets


def _published(folder: Path, scratch: Path) -> list[Group]:
    """Documents that have a session are loaded as turns, the others as docs."""
    queries = _by_group(folder / "queries.jsonl")
    groups = []
    for name, documents in _by_group(folder / "corpus.jsonl").items():
        root = scratch / f"{folder.name}-{name}"
        is_new = not root.exists()
        ws = repository(root)
        if is_new and "session" in documents[0]:
            ws.record({"role": "user"} | turn for turn in documents)
            ws.drain(wait=True)
        elif is_new:
            (root / "docs").mkdir()
            for number, document in enumerate(documents):
                (root / _path(number)).write_text(document["text"], "utf-8")
        groups.append(Group(ws, queries[name], documents))
    return groups


def _tasks(folder: Path, scratch: Path) -> list[Group]:
    groups = []
    for name, queries in _by_group(folder / "queries.jsonl").items():
        root = scratch / f"tasks-{name}"
        is_new = not root.exists()
        ws = repository(root)
        if is_new:
            # A file that is no transcript is reported after the others have been imported.
            with suppress(BasecoatError):
                ws.session_import(sorted((folder / "transcripts" / name).glob("*.jsonl")))
        groups.append(Group(ws, queries))
    return groups


def _by_group(path: Path) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    with open(path, encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            groups[record.pop("group", "all")].append(record)
    return groups


def _path(number: int) -> str:
    return f"docs/{number}.md"
