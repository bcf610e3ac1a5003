"""Search quality through the public API, as tables: confidence in memories; Recall@10 and confidence on labelled sets.

    BASECOAT_TEST_DATA=FOLDER python -m benchmarks.quality [--semantic] [--transcripts FOLDER] [--rules FOLDER]

Without BASECOAT_TEST_DATA only the cases in quality_cases.yaml are run.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean

from basecoat import Workspace
from basecoat.cli import output
from benchmarks import labelled
from benchmarks.labelled import CASES, SETS, Group, Record, store
from benchmarks.stores import memory_texts

FOREIGN_QUERIES = 500
"""How many queries of another set a set is asked, at most."""


def percent(values: Iterable[float]) -> str:
    return f"{100 * mean(values):.1f}"


def recalls(group: Group, mode: str, *, by_session: bool) -> Iterator[float]:
    """Each query's Recall@10. Sessions are ranked from the first 100 hits."""
    names = group.sessions if by_session else {}
    for query in group.queries:
        found = map(group.id_of, group.hits(query["text"], mode, 100 if by_session else 10))
        top = list(dict.fromkeys(names.get(id, id) for id in found))[:10]
        relevant = {names.get(id, id) for id in query["relevant"]}
        yield len(relevant.intersection(top)) / len(relevant)


def recall_row(sets: dict[str, list[Group]], mode: str) -> list[str]:
    row = [mode]
    for name, by_session in [("locomo", False), ("locomo", True), *((name, False) for name in SETS[1:])]:
        row.append(percent(recall for group in sets[name] for recall in recalls(group, mode, by_session=by_session)))
    return row


def task_rows(groups: list[Group], mode: str) -> Iterator[list[str]]:
    """How often the right task is first, and in the first five."""
    parts = defaultdict(list)
    for group in groups:
        for query in group.queries:
            part = f"{query.get('part', 'questions')}, {query['use']}"
            parts[part].append([group.answers(query, hit) for hit in group.hits(query["text"], mode, 5)])
    for part, ranks in sorted(parts.items()):
        yield [f"{len(ranks)} {part}", mode, percent(any(rank[:1]) for rank in ranks), percent(map(any, ranks))]


def confident(group: Group, queries: list[Record], mode: str) -> list[bool]:
    return [any(hit["confident"] for hit in group.hits(query["text"], mode, 5)) for query in queries]


def set_rows(sets: dict[str, list[Group]], mode: str) -> Iterator[list[str]]:
    """For each set: its own queries, then everyday ones, those of each other set, and CoSQA's in no language."""
    sources = {"everyday": [{"text": text} for text in CASES["off_topic"]]}
    sources |= {name: [query for group in sets[name] for query in group.queries][:FOREIGN_QUERIES] for name in SETS}
    sources["plain"] = [{"text": labelled.without_language(query["text"])} for query in sources["cosqa"]]
    for name, groups in sets.items():
        own = [sure for group in groups for sure in confident(group, group.queries, mode)]
        row = [name, mode, percent(own) if own else ""]
        for source, queries in sources.items():
            shares = (confident(group, queries[at :: len(groups)], mode) for at, group in enumerate(groups))
            is_own = name == source or (name, source) == ("cosqa", "plain")
            row.append("" if is_own else percent(sure for share in shares for sure in share))
        yield row


def case_row(name: str, stores: list[tuple[Workspace, list[Record]]], mode: str, half: int) -> list[str]:
    """Each store comes with the memories in it that have cases. `half` picks one of each pair of cases."""
    asked, loosely, off_topic, decoyed, prompted, unrelated = [], [], [], [], [], []
    for ws, memories in stores:

        def sure(query: str, ws: Workspace = ws) -> list[str]:
            return [hit["id"] for hit in ws.lookup(query, mode=mode, count=False)["hits"] if hit["confident"]]

        asked += [memory["subject"] in sure(memory["asks"][half]) for memory in memories]
        loosely += [memory["subject"] in sure(memory["loose"][half]) for memory in memories]
        decoyed += [bool(sure(memory["decoy"])) for memory in memories]
        off_topic += [bool(sure(query)) for query in CASES["off_topic"][half::2]]
        prompted += [
            memory["subject"] in [item.id for item in ws.recall(memory["prompts"][half])] for memory in memories
        ]
        unrelated += [bool(ws.recall(prompt)) for prompt in CASES["unrelated"][half::2]]
    columns = asked, loosely, off_topic, decoyed, prompted, unrelated
    return [f"{name}, {('first', 'second')[half]} half", mode, *map(percent, columns)]


def case_rows(scratch: Path, modes: list[str]) -> Iterator[list[str]]:
    memories = CASES["memories"]
    for size in (1, 3, 50):
        parts = [memories[start : start + size] for start in range(0, len(memories), size)]
        stores = [(store(scratch / f"cases-{size}-{number}", part), part) for number, part in enumerate(parts)]
        for ws, _ in stores if "hybrid" in modes else ():
            ws.index(semantic=True)
        yield from (
            case_row(f"{size} memories" if size > 1 else "1 memory", stores, mode, half)
            for mode in modes
            for half in (0, 1)
        )
    others = [{"subject": f"other:n{number}", "text": text} for number, text in enumerate(memory_texts(9_950))]
    crowded = [(store(scratch / "cases-crowded", memories + others), memories)]
    yield from (case_row("10,000 memories", crowded, "keyword", half) for half in (0, 1))


def main(scratch: Path, *, semantic: bool, transcripts: Path | None, rules: Path | None) -> None:
    labelled.use_scratch(scratch)
    modes = ["keyword", "hybrid"] if semantic else ["keyword"]
    columns = ["Asked", "Asked loosely", "Off-topic", "One word shared", "Prompts", "Unrelated prompts"]
    output.table(["Confident, %", "Mode", *columns], list(case_rows(scratch, modes)))
    if data := os.environ.get("BASECOAT_TEST_DATA"):
        sets = labelled.load(Path(data), scratch, transcripts)
        for file in sorted(rules.glob("*.md")) if rules else ():
            for style, ws in labelled.rule_stores(scratch / f"more-{file.stem}", file.read_text("utf-8")).items():
                sets.setdefault(f"{style}, more", []).append(Group(ws, []))
        for group in (group for members in sets.values() for group in members if semantic):
            group.ws.index(semantic=True)
        print()
        output.table(["Recall@10", "LoCoMo turns", "LoCoMo sessions", *SETS[1:]], [recall_row(sets, m) for m in modes])
        if "tasks" in sets:
            print()
            rows = [row for mode in modes for row in task_rows(sets["tasks"], mode)]
            output.table(["Past tasks", "Mode", "First", "In the first five"], rows)
        print()
        rows = [row for mode in modes for row in set_rows(sets, mode)]
        output.table(["Confident, %", "Mode", "Own queries", "Everyday", *SETS, "cosqa, no language"], rows)


if __name__ == "__main__":
    parser = labelled.parser(__doc__)
    parser.add_argument("--rules", type=Path, help="a folder of more instruction files, to ask on other subjects")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        main(folder, semantic=arguments.semantic, transcripts=arguments.transcripts, rules=arguments.rules)
