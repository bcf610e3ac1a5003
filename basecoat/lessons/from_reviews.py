"""People's comments on merged pull requests as passages. What reviewers keep saying comes first."""

import re
from math import log2

from basecoat import markdown, state
from basecoat.lessons import passages, signals
from basecoat.lessons.passages import REVIEW, Passage
from basecoat.repo import Repo

MIN_WORDS = 4

_REPEATED = 2.0
"""For the first repeat, and again for each doubling."""
_BY_THE_AUTHOR = -2.0
_BY_AN_OUTSIDER = -1.0
_NOT_SAID = re.compile(rf"{markdown.CHAT_CODE}|(?m:^>[^\n]*)|https?://\S+")


def own_words(comment: str) -> str:
    """Return a comment without code, quotations and links."""
    return _NOT_SAID.sub(" ", comment)


def read(repo: Repo) -> list[Passage]:
    """Return a passage for each comment in the private copy that says more than "done"."""
    copy = state.REVIEWS.read(repo)
    pulls, comments = copy.get("pulls", {}), copy.get("comments", {}) | copy.get("remarks", {})
    merged = {number: pull["author"] for number, pull in pulls.items() if pull["merged"]}
    said = {id: own_words(one["text"]) for id, one in comments.items() if one.get("pull") in merged}
    said = {id: text for id, text in said.items() if signals.length(text) >= MIN_WORDS}
    counts = map(len, passages.repeats(list(said.values()), [comments[id]["pull"] for id in said]))
    found = []
    seen: set[str] = set()
    for id, count in zip(said, counts, strict=True):
        comment = comments[id]
        score = signals.wording(comment["text"])
        if comment["author"] == merged[comment["pull"]]:
            score += _BY_THE_AUTHOR  # "Good catch, fixed" recurs too.
        elif comment["text"] not in seen:
            score += _REPEATED * log2(1 + count)
        if not comment["in_team"]:
            score += _BY_AN_OUTSIDER
        seen.add(comment["text"])
        answered = comments.get(comment["parent"], {}).get("text") or comment["code"]
        place = f"{comment['path']}: {answered}" if comment["path"] else ""
        before = passages.clipped(place, passages.MAX_BEFORE)
        source = f"pull request {comment['pull']}"
        name, text = passages.name(REVIEW, id), comment["text"]
        found.append(Passage(name, REVIEW, text, before, score, time=comment["time"], source=source, repeats=count))
    return found
