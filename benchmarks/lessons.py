"""`learn` on what people really wrote.

    python benchmarks/lessons.py turns TURNS.jsonl.gz [SOURCE...]   where the shortlist puts the labelled lessons
    python benchmarks/lessons.py score TURNS.jsonl.gz CLONE...      the proposals that wait there, against the labels
    python benchmarks/lessons.py reviews CLONE OWNER/NAME...        on a clone of baz-scm/awesome-reviewers

A turn is a line of JSON with `source`, `session`, `id`, `text`, `before` and `lesson` (true, false, or null for a
toss-up). `turns` keeps one repository for each source under `--keep FOLDER`, in which a model can then judge.
"""

import argparse
import gzip
import io
import json
import subprocess
import tarfile
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from basecoat import Workspace
from basecoat.lessons import from_reviews, passages

START = datetime(2026, 1, 1, tzinfo=UTC)


def repository(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    return Workspace(folder)


def read_turns(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def events(turns):
    for number, turn in enumerate(turns):
        for second, (role, id, text) in enumerate(
            [("assistant", f"before-{turn['id']}", turn["before"]), ("user", turn["id"], turn["text"])]
        ):
            time = (START + timedelta(minutes=number, seconds=second)).isoformat()
            if text:
                yield {"session": turn["session"], "id": id, "time": time, "role": role, "text": text}


def shortlist(path, sources, folder, together):
    """Print, for each source, how many lessons are listed at all, and within the first quarter of its turns."""
    by_source = defaultdict(list)
    for turn in read_turns(path):
        if not sources or turn["source"] in sources:
            by_source["together" if together else turn["source"]].append(turn)
    total = Counter()
    for source, turns in by_source.items():
        ws = repository(folder / source.replace("/", "+"))
        ws.record(events(turns))
        places = {(one["session"], one["event"]): at for at, one in enumerate(ws.learn(budget=0)["passages"])}
        by_rule = {(seen["session"], seen["event"]) for one in ws.review()["candidates"] for seen in one["sources"]}
        counts = Counter({"turns": len(turns), "listed": len(places)})
        for turn in turns:
            kind = {True: "lessons", None: "toss-ups", False: "others"}[turn["lesson"]]
            key = turn["session"], turn["id"]
            counts[f"{kind} by rule"] += key in by_rule
            if kind != "others":
                counts[kind] += 1
                counts[f"{kind} listed"] += key in places
                counts[f"{kind} in the first quarter"] += places.get(key, len(turns)) < len(turns) / 4
        print(source, dict(sorted(counts.items())))
        total += counts
    print("all", dict(sorted(total.items())))


def score(path, clones):
    """Print how many of the lessons were proposed, and what the proposals' turns are labelled."""
    turns = {(turn["session"], turn["id"]): turn for turn in read_turns(path)}
    proposed = set()
    for clone in clones:
        for candidate in Workspace(clone).review()["candidates"]:
            if "quote" in candidate:
                proposed |= {(seen["session"], seen["event"]) for seen in candidate["sources"]}
    names = {Path(clone).name.replace("+", "/") for clone in clones}
    lessons = {key for key, turn in turns.items() if turn["source"] in names and turn["lesson"]}
    print(f"{len(lessons & proposed)} of {len(lessons)} lessons proposed")
    print("labels of the proposed turns:", dict(Counter(turns[key]["lesson"] for key in proposed)))


def reviews(clone, names):
    """Print how often a comment that counts as repeated has a comment of its own theme in those pull requests.

    Each file of that collection holds the discussions of one theme. A discussion's first comment is the reviewer's.
    """
    archive = subprocess.run(["git", "archive", "HEAD", "_reviewers"], cwd=clone, capture_output=True, check=True)
    comments, themes = defaultdict(dict), defaultdict(set)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for file in files:
            for discussion in json.load(files.extractfile(file)) if file.name.endswith(".json") else ():
                for first in discussion.get("discussion_comments", [])[:1]:
                    name, author = first["repo_full_name"], first["comment_author"] or ""
                    if name in names and author != "Copilot" and not author.endswith("[bot]"):
                        comments[name][first["comment_id"]] = first
                        themes[first["comment_id"]].add(file.name)
    counts = Counter()
    for found in comments.values():
        pulls = [str(comment["pr_number"]) for comment in found.values()]
        of_pull = defaultdict(set)
        for id, pull in zip(found, pulls, strict=True):
            of_pull[pull] |= themes[id]
        said = [from_reviews.own_words(comment["comment_body"]) for comment in found.values()]
        for id, pull, alike in zip(found, pulls, passages.repeats(said, pulls), strict=True):
            sharing = {other for other, its in of_pull.items() if other != pull and its & themes[id]}
            counts["comments"] += 1
            counts["repeated"] += bool(alike)
            counts["rightly"] += bool(alike & sharing)
            counts["by chance"] += bool(alike) * len(sharing) / len(of_pull)
    print({name: round(count) for name, count in counts.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("turns", "score", "reviews"))
    parser.add_argument("data")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--together", action="store_true", help="put all turns in one repository")
    args = parser.parse_args()
    if args.measure == "score":
        return score(args.data, args.names)
    if args.measure == "reviews":
        return reviews(args.data, args.names)
    with tempfile.TemporaryDirectory() as scratch:
        return shortlist(args.data, args.names, args.keep or Path(scratch), args.together)


if __name__ == "__main__":
    main()
