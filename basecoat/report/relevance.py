"""The hand-written rules that load on every request, and which of them nothing needed.

Nobody asks about what they must not do, or about how to behave. So a lack of matches is never held against a
prohibition, nor against a file about safety or conduct. In doubt a file stays: that costs only tokens.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import TypedDict

from basecoat import files
from basecoat.adopt import cutting, placing
from basecoat.catalog import Catalog
from basecoat.errors import FormatError
from basecoat.ladder.usage_counts import UsageCounts
from basecoat.library import blocks, frontmatter
from basecoat.model import Item, tokens
from basecoat.report.patterns import Task
from basecoat.search import tags
from basecoat.search.text import terms

ENOUGH_REQUESTS = 20

# In a description, "safe" or "style" may be said in passing; in a file's name, it is the subject.
_STANDING_NAME = r"(?i)\b(?:safe|complian|polic(?:y|ies)|licen[cs]|legal|conduct|behaviou?r|tone\b|style|process\b)"
_STANDING = r"""(?ix)\b(?:
    # Safety.
    secur|secret|credential|privacy|safety|guardrail|governance|approval|escalat
    # Conduct.
    |concise|verification|enforces|hygiene|discipline
    # The file says that it is for all work.
    |critical|mandatory|(?:all|every|any)\ (?:\w+\ )?(?:agent|change|conversation|request|session|task|work))
"""


class RuleFile(TypedDict):
    """A `standing` file matters without a match. Of an `unused` one, `spare` is the tokens less its prohibitions."""

    path: str
    tokens: int
    matches: int
    standing: bool
    unused: bool
    spare: int


class Rules(TypedDict):
    """The files are `judged` once there are enough `requests`."""

    requests: int
    judged: bool
    tokens: int
    unused_tokens: int
    files: list[RuleFile]


def judge(catalog: Catalog, counts: UsageCounts, tasks: list[Task], matching: Callable[[str], Iterable[str]]) -> Rules:
    """`matching` gives the rule files that are a confident hit for a prompt."""
    cost: Counter[str] = Counter()
    standing = set()
    for item in catalog.items(kind="rule", mark=[tags.ALWAYS, tags.HOT_INDEX], scope="project"):
        cost[item.path] += 0 if item.text.isspace() else tokens(item.text)
        if tags.HEAD in item.tags and _is_standing(item):
            standing.add(item.path)
    matches = Counter(counts.rules) + _matches(list(+cost), tasks, matching)

    def judged(path: str, size: int) -> RuleFile:
        file, is_standing, spare = catalog.repo.root / path, path in standing, 0
        if not (matches[path] or is_standing) and len(tasks) + _lookups_since(file, counts) >= ENOUGH_REQUESTS:
            movable = min(size, _spare_tokens(file))
            is_standing, spare = (True, 0) if 2 * movable < size else (False, movable)
        return RuleFile(
            path=path, tokens=size, matches=matches[path], standing=is_standing, unused=spare > 0, spare=spare
        )

    found = [judged(path, size) for path, size in (+cost).most_common()]
    requests = len(tasks) + counts.lookups
    return {
        "requests": requests,
        "judged": requests >= ENOUGH_REQUESTS,
        "tokens": cost.total(),
        "unused_tokens": sum(file["spare"] for file in found),
        "files": sorted(found, key=lambda file: -file["spare"]),
    }


def _is_standing(head: Item) -> bool:
    name = _subject(head.path)
    is_about_conduct = re.search(_STANDING_NAME, name) or re.search(_STANDING, f"{name} {head.title}")
    return tags.HOT_INDEX in head.tags or bool(is_about_conduct)


def _subject(path: str) -> str:
    return re.sub(r"[-_]", " ", PurePosixPath(path).name.partition(".")[0])


def _matches(paths: list[str], tasks: list[Task], matching: Callable[[str], Iterable[str]]) -> Counter[str]:
    """A task also matches the file whose subject it names: whoever edits tests/ needs `testing`, asked for or not."""
    if not paths:
        return Counter()
    subjects = {path: words for path in paths if (words := set(terms(_subject(path))))}
    found: Counter[str] = Counter()
    for task in tasks:
        words = set(terms(" ".join([task.prompt, *task.changed])))
        found.update({*matching(task.prompt), *(path for path, subject in subjects.items() if subject <= words)})
    return found


def _spare_tokens(file: Path) -> int:
    """The file less its prohibitions and its rules on conduct."""
    text = frontmatter.parse(blocks.strip(files.read_text(file))).body
    try:
        passages = cutting.cut(text).passages
    except FormatError:
        return 0
    return tokens(text) - sum(tokens(passage.text) for passage in passages if placing.is_standing(passage))


def _lookups_since(file: Path, counts: UsageCounts) -> float:
    """About how many lookups could have hit the file as it is now. Only sessions are counted by the day."""
    changed = file.stat().st_mtime // 86400 if file.exists() else 0
    before = sum(of_day.get("sessions", 0) for day, of_day in counts.days.items() if int(day) < changed)
    return counts.lookups * (1 - before / max(counts.sessions, 1))
