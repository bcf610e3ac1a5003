"""Fit the weights in basecoat/ranking/weights.py on the labelled sets, and say what each feature earns.

    BASECOAT_TEST_DATA=FOLDER python -m benchmarks.fit --transcripts FOLDER --semantic [--write]

Every figure is cross-validated: a query is scored by weights that were fitted without it, and for turns without its
whole repository. A feature earns what the loss rises by without it. Drop one that earns nothing.
"""

import os
import random
import re
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from basecoat.cli import output
from basecoat.model import Item
from basecoat.ranking import turn_features, weights
from basecoat.ranking.confidence import Judge
from basecoat.ranking.curated import Curated
from basecoat.ranking.disclosure import as_hit
from basecoat.ranking.past_turns import History
from basecoat.ranking.request import Match, Request
from basecoat.ranking.semantic import Semantic
from basecoat.search.keywords import Keywords
from basecoat.sessions.turn_index import open_index
from benchmarks import labelled
from benchmarks.labelled import CASES, SETS, Group, Record

Array = np.ndarray[Any, Any]

FOLDS = 3
STEPS = 14
SHRINK = {"TURN": 1e-3, "MEANING": 1e-3, "WORDING": 3e-3, "ANSWER": 3e-4}
"""The penalty on the squares of the weights."""
FOREIGN_QUERIES = 500
"""How many queries of each other set a set is asked."""
IMPORTANCE = {
    "locomo": 4,
    "pasted errors": 0.5,
    "cosqa answerable": 3,
    "cosqa plain answerable": 0.3,
    "bugdup answerable": 3,
    "library answerable": 3,
    "tasks answerable": 1.5,
    "adopted, fit answerable": 1.5,
    "3 memories answerable": 2.5,
    "50 memories answerable": 4.5,
    "cosqa foreign": 2.5,
    "bugdup foreign": 2,
    "awsdocs foreign": 2,
    "library foreign": 5,
    "library neighbouring": 3,
    "adopted, fit foreign": 6,
    "adopted, fit plain": 1.5,
    "library plain": 2.5,
    "bugdup plain": 0.8,
    "awsdocs plain": 3,
    "listed, fit plain": 0.5,
    "3 memories plain": 0.2,
    "50 memories plain": 1.5,
}
"""How much a part of the data counts in the loss, if not 1. The parts for confidence are those nearest the limits."""


class Example(NamedTuple):
    """One query, with a row of features for each candidate."""

    part: str
    fold: int
    features: Array
    right: Array
    """Which candidates answer it."""
    wanted: int
    """How many answers it has. 0 for a task, where any one of its turns will do."""
    offset: Array | float = 0
    """What other weights add to each candidate."""


class Batch:
    """Examples as one matrix. Each part of the data counts the same, however many queries it has."""

    def __init__(self, examples: list[Example], columns: list[int]) -> None:
        sizes = [len(one.right) for one in examples]
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.query = np.repeat(np.arange(len(examples)), sizes)
        self.features = np.vstack([one.features for one in examples])[:, columns]
        self.offset = np.concatenate([np.zeros(len(one.right)) + one.offset for one in examples])
        self.right = np.concatenate([one.right for one in examples])
        self.any_will_do = np.array([not one.wanted for one in examples])
        counts = Counter(one.part for one in examples)
        self.importance = np.array([IMPORTANCE.get(one.part, 1) / counts[one.part] for one in examples])
        self.importance /= self.importance.sum()

    def sums(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts)

    def tops(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts)


Objective = Callable[[Batch, Array], tuple[float, Array, Array]]
"""Gives the loss of some weights, with its gradient and its curvature."""


def ranking_loss(batch: Batch, fitted: Array) -> tuple[float, Array, Array]:
    """The cross-entropy of a softmax over each query's candidates."""
    scores = batch.features @ fitted + batch.offset
    chances = np.exp(scores - batch.tops(scores)[batch.query])
    chances /= batch.sums(chances)[batch.query]
    targets = np.where(batch.any_will_do[batch.query], chances, 1) * batch.right
    targets /= batch.sums(targets)[batch.query]
    losses = np.where(
        batch.any_will_do, -np.log(batch.sums(chances * batch.right)), -batch.sums(targets * np.log(chances))
    )
    importance = batch.importance[batch.query]
    centred = batch.features - batch.sums(batch.features * chances[:, None])[batch.query]
    curvature = (centred.T * chances * importance) @ centred
    return batch.importance @ losses, batch.features.T @ ((chances - targets) * importance), curvature


def answer_loss(batch: Batch, fitted: Array) -> tuple[float, Array, Array]:
    """The logistic loss of each query's surest hit: an answerable query needs one, and a foreign one none."""
    scores = batch.features @ fitted
    surest = np.lexsort((-scores, batch.query))[batch.starts]
    rows, odds, answerable = batch.features[surest], scores[surest], batch.right[surest]
    chances = 1 / (1 + np.exp(-odds))
    loss = batch.importance @ np.logaddexp(0, np.where(answerable, -odds, odds))
    curvature = (rows.T * batch.importance * chances * (1 - chances)) @ rows
    return loss, rows.T @ (batch.importance * (chances - answerable)), curvature


def fit(objective: Objective, batch: Batch, shrink: float) -> Array:
    """The weights with the least loss, by damped Newton steps."""
    fitted = np.zeros(batch.features.shape[1])
    for _ in range(STEPS):
        _, gradient, curvature = objective(batch, fitted)
        gradient = gradient + shrink * fitted
        step = np.linalg.solve(curvature + shrink * np.eye(len(fitted)), gradient)
        fitted -= step * 0.7 / max(1, np.sqrt(step @ gradient))
    return fitted


def refit(table: str, objective: Objective, examples: list[Example]) -> dict[str, float]:
    """Fit one table of weights, and print it with its cross-validated results."""
    current = getattr(weights, table)
    every = list(range(len(current)))
    usable = [one for one in examples if one.right.any() or objective is answer_loss]

    def without(fold: int | None, columns: list[int]) -> Array:
        return fit(objective, Batch([one for one in usable if one.fold != fold], columns), SHRINK[table])

    def loss(columns: list[int]) -> float:
        tests = [Batch([one for one in usable if one.fold == fold], columns) for fold in range(FOLDS)]
        return mean(objective(test, without(fold, columns))[0] for fold, test in enumerate(tests))

    fitted = dict(zip(current, without(None, every).round(2).tolist(), strict=True))
    least = loss(every)
    earned = [loss(every[:column] + every[column + 1 :]) / least - 1 for column in every]
    rows = [
        [name, str(current[name]), str(fitted[name]), f"{gain:.1%}"] for name, gain in zip(current, earned, strict=True)
    ]
    output.table([table, "Now", "Fitted", "Earns"], rows)
    by_fold = [without(fold, every) for fold in range(FOLDS)]
    results = defaultdict(list)
    for one in examples:
        results[one.part].append(result(one, one.features @ by_fold[one.fold] + one.offset, objective))
    title = "Confident" if objective is answer_loss else "Recall@10, or the task first"
    output.table([title, "%"], [[part, f"{100 * mean(values):.1f}"] for part, values in results.items()])
    return fitted


def result(example: Example, scores: Array, objective: Objective) -> float:
    if objective is answer_loss:
        return float(scores.max() >= 0)
    ranked = example.right[np.argsort(-scores)]
    return float(ranked[:10].sum() / example.wanted if example.wanted else ranked[0])


def turn_examples(sets: dict[str, list[Group]], *, semantic: bool) -> Iterator[Example]:
    """Each query's candidates with the features of TURN, or of MEANING on top of TURN's present weights."""
    for name in ("locomo", "tasks"):
        for number, group in enumerate(sets[name]):
            index, meaning = open_index(group.ws.repo), Semantic(group.ws.repo)
            assert index
            for query in fitting_queries(group):
                text = query["text"]
                keywords = meaning.keywords("sessions", index, text, "hybrid") if semantic else Keywords(index, text)
                history = History(index, Request(text, limit=10))
                candidates = history.candidates(keywords)
                columns = turn_features.by_words(candidates, history.hints)
                table, offset = weights.TURN, np.zeros(len(candidates))
                if semantic:
                    table, offset = weights.MEANING, np.array(weights.totals(weights.TURN, columns))
                    columns = turn_features.by_meaning(candidates, columns, keywords)
                features = np.array([columns.get(name, [0] * len(candidates)) for name in table], float).T
                right = np.array([answers(group, query, index.item(one.address)) for one in candidates])
                wanted = len(query.get("relevant", []))
                yield Example(query.get("part", name), number % FOLDS, features, right, wanted, offset)


def wording_examples(groups: list[Group]) -> Iterator[Example]:
    """Each query's shortlist with the features of WORDING, on top of its sums by TURN's present weights.

    Only tasks count: WORDING orders the first ten, which makes no difference to Recall@10.
    """
    for number, group in enumerate(groups):
        index = open_index(group.ws.repo)
        assert index
        for query in fitting_queries(group):
            keywords = Keywords(index, query["text"])
            shortlist = History(index, Request(query["text"], limit=10)).shortlist(keywords)
            items = [index.item(one.address) for _, one in shortlist]
            columns = turn_features.by_wording(items, keywords)
            features = np.array([columns[name] for name in weights.WORDING], float).T
            right = np.array([answers(group, query, item) for item in items])
            offset = np.array([total for total, _ in shortlist])
            yield Example(query.get("part", "tasks"), number % FOLDS, features, right, 0, offset)


def answer_examples(sets: dict[str, list[Group]], scratch: Path) -> Iterator[Example]:
    """Each store's hits for its own queries, and for those of the other sets."""
    texts = {name: [query["text"] for group in sets[name] for query in group.queries] for name in SETS}
    texts["everyday"] = CASES["off_topic"]
    chosen = random.Random(0)
    for name, groups in (sets | case_stores(scratch)).items():
        for group in groups if not name.endswith("test") else ():
            for query in fitting_queries(group):
                yield from judged(group, query, f"{name} answerable")
                if name == "cosqa":
                    yield from judged(
                        group, {"text": labelled.without_language(query["text"])}, "cosqa plain answerable"
                    )
                if query.get("decoy"):
                    yield from judged(group, {"text": query["decoy"]}, f"{name} decoys")
            for source in sorted(texts.keys() - {name}):
                # The library has pages on AWS, so these few are the hardest to tell from its own.
                kind = "neighbouring" if (name, source) == ("library", "awsdocs") else "foreign"
                foreign = chosen.sample(texts[source], min(len(texts[source]), FOREIGN_QUERIES // len(groups)))
                for text in foreign:
                    yield from judged(group, {"text": text}, f"{name} {kind}")
                for text in foreign[::2] if source == "cosqa" else ():
                    yield from judged(group, {"text": labelled.without_language(text)}, f"{name} plain")


def case_stores(scratch: Path) -> dict[str, list[Group]]:
    """The model-labelled memories in stores of 3 and of 50, as no public set is made of memories."""
    stores = defaultdict(list)
    for size in (3, 50):
        for start in range(0, len(CASES["memories"]), size):
            memories = CASES["memories"][start : start + size]
            queries = [
                {"text": text, "memory": memory["subject"], "decoy": "" if place else memory["decoy"]}
                for memory in memories
                for place, text in enumerate(memory["asks"] + memory["loose"])
            ]
            stores[f"{size} memories"].append(
                Group(labelled.store(scratch / f"cases-{size}-{start}", memories), queries)
            )
    return stores


def judged(group: Group, query: Record, part: str) -> Iterator[Example]:
    """The features of ANSWER for a query's hits, if it has any. Of rules only the right one may answer."""
    request = Request(query["text"])
    if index := open_index(group.ws.repo):
        keywords = Keywords(index, request.query)
        matches = History(index, request).search(keywords)
    else:
        catalog = group.ws.catalog()
        keywords = Keywords(catalog.index, request.query)
        keywords.reword()
        matches = Curated(catalog, request).search(keywords)[: request.limit * 3 // 2]
    judge = Judge(keywords)
    items = [match.item for match in matches if query.get("memory") in (None, match.item.id)]
    if "rule" in query or "path" in query:
        items = [item for item in items if answers(group, query, item)]
    rows = [judge.features(item, judge.reader.read(item)) for item in items]
    if rows:
        features = np.array([[row[name] for name in weights.ANSWER] for row in rows], float)
        fold = zlib.crc32(request.query.encode()) % FOLDS
        yield Example(part, fold, features, np.full(len(rows), part.endswith("answerable")), 1)


def fitting_queries(group: Group) -> list[Record]:
    return [query for query in group.queries if query.get("use") != "test"]


def answers(group: Group, query: Record, item: Item) -> bool:
    """Whether an item answers a query. A unit has the id of its first turn, which must not count twice."""
    if item.kind == "unit" and "relevant" in query:
        return False
    return group.answers(query, dict(as_hit(Match(0, item), stale=False)))


def write(table: str, fitted: dict[str, float]) -> None:
    """Put the numbers into weights.py, and keep its comments."""
    path = Path(weights.__file__)
    before, start, rest = path.read_text("utf-8").partition(f"\n{table} = {{\n")
    body, end, after = rest.partition("\n}\n")
    body = re.sub(r'"(\w+)": [-0-9.]+', lambda entry: f'"{entry[1]}": {fitted[entry[1]]}', body)
    path.write_text(before + start + body + end + after, "utf-8")


def main(scratch: Path, *, semantic: bool, transcripts: Path, writes: bool) -> None:
    labelled.use_scratch(scratch)
    sets = labelled.load(Path(os.environ["BASECOAT_TEST_DATA"]), scratch, transcripts)
    for group in sets["locomo"] + sets["tasks"]:
        group.ws.index(semantic=semantic or None)

    def update(table: str, objective: Objective, examples: Iterator[Example]) -> None:
        fitted = refit(table, objective, list(examples))
        getattr(weights, table).update(fitted)
        if writes:
            write(table, fitted)

    update("TURN", ranking_loss, turn_examples(sets, semantic=False))
    if semantic:
        update("MEANING", ranking_loss, turn_examples(sets, semantic=True))
    update("WORDING", ranking_loss, wording_examples(sets["tasks"]))
    update("ANSWER", answer_loss, answer_examples(sets, scratch))


if __name__ == "__main__":
    parser = labelled.parser(__doc__)
    parser.add_argument("--write", action="store_true", help="put the fitted weights into weights.py")
    arguments = parser.parse_args()
    if not arguments.transcripts:
        parser.error("the weights of past turns need --transcripts")
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        main(folder, semantic=arguments.semantic, transcripts=arguments.transcripts, writes=arguments.write)
