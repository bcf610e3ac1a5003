"""The labelled search sets, each loaded into repositories.

The published sets are the folders under `retrieval/` in BASECOAT_TEST_DATA. `questions/` has model-written questions on
its library, on the rules of its `delivery` repositories, and on tasks in public transcripts. A task is given by its
transcript's path in the repository's checkpoints, and by its first and last second. A question whose `use` is "test" is
never fitted on.
"""

import argparse
import csv
import json
import os
import random
import re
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
from basecoat.sessions.turn_index import open_index

SETS = ("locomo", "cosqa", "bugdup", "awsdocs")
CASES = yaml.safe_load(Path(__file__).with_name("quality_cases.yaml").read_text("utf-8"))
ERRORS_A_REPOSITORY = 16
MOST_RULES = 500

_ERROR = re.compile(r"(?im)^(?:\w*error|fatal|warning)\b.*: .{10,100}$")
_LIST_ITEM = re.compile(r"(?m)^ *(?:[-*]|\d+\.) (\S.{19,400}(?:\n  +[^-*\s].*)*)$")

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
        if "first" in query:
            return int(query["first"]) <= datetime.fromisoformat(hit["time"]).timestamp() <= int(query["last"])
        if "probe" in query:
            return _flat(query["probe"]) in _flat(hit["text"])
        if "path" in query:
            return hit["path"] == query["path"]
        return self.id_of(hit) in query["relevant"]


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options of every benchmark that loads these sets."""
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--semantic", action="store_true", help="also with the model; embedding takes minutes")
    options.add_argument("--keep", type=Path, help="a folder in which to keep the repositories for the next run")
    options.add_argument("--transcripts", type=Path, help="the public transcripts, in a folder OWNER+NAME each")
    return options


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


def load(data: Path, scratch: Path, transcripts: Path | None) -> dict[str, list[Group]]:
    """The published sets, the library, the repositories' rules, and with `transcripts` the tasks."""
    sets = {name: _published(data / "retrieval" / name, scratch) for name in SETS}
    if transcripts:
        sets["tasks"] = _tasks(transcripts, scratch)
    library = _unpacked(data / "corpora" / "base-coat.tar.gz", scratch / "library")
    sets["library"] = [Group(repository(next(library.iterdir())), _questions("library")["all"])]
    return sets | _rules(_unpacked(data / "delivery" / "dev.tar.gz", scratch / "delivery"), scratch)


def rule_stores(root: Path, instructions: str) -> dict[str, Workspace]:
    """An instruction file as two stores: its adopted passages, and its list items as a memory each."""
    is_new = not root.exists()
    adopted, listed = repository(root / "adopted"), repository(root / "listed")
    if is_new:
        (root / "adopted" / "AGENTS.md").write_text(instructions, "utf-8")
        adopted.adopt(["AGENTS.md"])
        rules = list(dict.fromkeys(map(_flat, _LIST_ITEM.findall(instructions))))
        listed.remember_many(json.dumps({"text": rule}) for rule in rules[:MOST_RULES])
    return {"adopted": adopted, "listed": listed}


def without_language(query: str) -> str:
    """A query of CoSQA without the word "python", which nearly all of them have and no other set does."""
    return re.sub(r"(?i)( (in|with|using|for))? ?python ?3?", "", query).strip()


def _rules(sources: Path, scratch: Path) -> dict[str, list[Group]]:
    """Each repository's stores, with the questions on the rules that they hold."""
    sets = defaultdict(list)
    for name, questions in _questions("rules").items():
        probes = {rule["id"]: rule["probe"] for rule in _by_group(sources / name / "rules.jsonl")["all"]}
        files = sorted((file for file in (sources / name / "files").rglob("*") if file.is_file()), reverse=True)
        instructions = "\n".join(file.read_text("utf-8") for file in files)
        queries = [question | {"probe": probes[question["rule"]]} for question in questions]
        for style, ws in rule_stores(scratch / f"rules-{name}", instructions).items():
            held = _flat(" ".join(item.text for item in ws.catalog().index.items(kind="memory")))
            group = Group(ws, [query for query in queries if _flat(query["probe"]) in held])
            sets[f"{style}, {questions[0]['use']}"].append(group)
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


def _tasks(transcripts: Path, scratch: Path) -> list[Group]:
    groups = []
    for name, questions in _questions("tasks").items():
        root = scratch / f"tasks-{name}"
        is_new = not root.exists()
        ws = repository(root)
        if is_new:
            # A file that is no transcript is reported after the others have been imported.
            with suppress(BasecoatError):
                ws.session_import(sorted((transcripts.resolve() / name).glob("*.jsonl")))
        groups.append(Group(ws, questions + _pasted_errors(ws)))
    return groups


def _pasted_errors(ws: Workspace) -> list[Record]:
    """Some error lines of the tools' output as queries, every other one for fitting."""
    index = open_index(ws.repo)
    assert index
    lines = sorted({line for turn in index.items(role="tool") for line in _ERROR.findall(turn.text)})
    chosen = random.Random(0).sample(lines, min(len(lines), ERRORS_A_REPOSITORY))
    return [
        {"text": line, "probe": line, "part": "pasted errors", "use": ("fit", "test")[number % 2]}
        for number, line in enumerate(chosen)
    ]


def _questions(name: str) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    with open(Path(__file__).with_name("questions") / f"{name}.tsv", encoding="utf-8", newline="") as rows:
        for record in csv.DictReader(rows, delimiter="\t"):
            groups[record.pop("group", "all")].append(record)
    return groups


def _unpacked(archive: Path, folder: Path) -> Path:
    if not folder.exists():
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
    return folder


def _flat(text: str) -> str:
    return " ".join(text.split())


def _by_group(path: Path) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    with open(path, encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            groups[record.pop("group", "all")].append(record)
    return groups


def _path(number: int) -> str:
    return f"docs/{number}.md"
