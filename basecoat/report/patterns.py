"""What recurs across sessions.

Unless `private` is set, nothing that was said, run or printed comes out: only counts, the names of agents and tools,
paths that git tracks, and words from the fixed lists below.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from basecoat import git
from basecoat.ladder import usage_log
from basecoat.model import DAY_SECONDS, one_line
from basecoat.repo import Repo
from basecoat.report import commands
from basecoat.search.text import terms
from basecoat.sessions import privacy

if TYPE_CHECKING:
    from basecoat.sessions.database import Store

TOP = 10
_FAILURES = 3000
_ASKED_AGAIN = 3
_UNNAMED = "unnamed"

_PROGRAM = (
    r"(?<![\w.-])(?:(?:npm|pnpm|yarn|bun|cargo|go|dotnet|gradlew?|mvn|make|git|docker|terraform|pip|uv)"
    r"(?: run)?(?: (?:test|build|lint|check|install|push|pull|commit|merge|rebase|compose|plan|apply))?"
    r"|pytest|tox|jest|vitest|rspec|phpunit|mypy|pyright|tsc|eslint|ruff|kubectl|curl|gh|node|python3?)(?![\w.-])"
)
_CAUSES = (
    *("command not found", "permission denied", "connection refused", "no such file", "address already in use"),
    *("timed out", "out of memory", "merge conflict", "rate limit", "segmentation fault", "ModuleNotFoundError"),
    *("ImportError", "SyntaxError", "TypeError", "KeyError", "AttributeError", "ValueError", "AssertionError"),
    *("NullPointerException", "ECONNREFUSED", "EADDRINUSE", "ENOENT", "EACCES"),
)
_TELLING = r"(?i)error|exception|fail|fatal|panic|denied|refused|not found|cannot|unable|no such|timed out"
_SUMMARY = r"(?i)(?:error: )?exit code|\W*\d+ |\W*$"
_VARYING = r"\S*/\S*|[\da-f]{7,}|\d+"

_AGENTS = """
    SELECT agent, count(*), count(*) FILTER (outcome = 'passed'), count(*) FILTER (outcome = 'failed')
    FROM units GROUP BY agent
"""
_TOOLS = """
    SELECT tool, count(*), count(*) FILTER (ok), count(*) FILTER (NOT ok) FROM turns WHERE role = 'tool' GROUP BY tool
"""
_FAILED_TASKS = "SELECT id, task FROM units WHERE agent = '{}' AND outcome = 'failed' ORDER BY ended DESC LIMIT 20"
_FAILED_CALLS = "SELECT command, text FROM turns WHERE tool = '{}' AND NOT ok ORDER BY time DESC LIMIT 20"
_FAILED = f"""
    SELECT session, coalesce(tool, ''), coalesce(command, ''), coalesce(text, ''), privacy FROM turns
    WHERE role = 'tool' AND NOT ok ORDER BY time DESC LIMIT {_FAILURES}
"""
# A task that changes dozens of files says nothing about any two of them.
_TOGETHER = """
    WITH edits AS (SELECT id, session, unnest(changed) AS path FROM units WHERE len(changed) <= 20),
    totals AS (SELECT path, count(*) AS tasks FROM edits GROUP BY path),
    pairs AS (
        SELECT a.path AS one, b.path AS other, count(*) AS tasks FROM edits a JOIN edits b USING (id)
        WHERE a.path < b.path GROUP BY ALL HAVING count(*) >= 3 AND count(DISTINCT a.session) >= 2)
    SELECT one, other, pairs.tasks, least(a.tasks, b.tasks) AS rarer
    FROM pairs JOIN totals a ON a.path = one JOIN totals b ON b.path = other
    WHERE 2 * pairs.tasks >= rarer ORDER BY pairs.tasks DESC, one, other LIMIT 1000
"""


class _FailedCall(NamedTuple):
    session: str
    command: str
    error: str


class Rate(TypedDict):
    """An agent's tasks or a tool's calls. Those that neither passed nor failed were never checked.

    `command` lists the latest that failed.
    """

    name: str
    total: int
    passed: int
    failed: int
    command: str


class Failure(TypedDict):
    what: str
    cause: str
    times: int
    sessions: int
    command: str


class Pair(TypedDict):
    """The files changed together in `tasks` of the `of` tasks that changed the rarer one."""

    files: list[str]
    tasks: int
    of: int
    command: str


class Unanswered(TypedDict):
    query: str | None
    times: int
    days: int
    command: str


class Patterns(TypedDict):
    sessions: int
    agents: list[Rate]
    tools: list[Rate]
    failures: list[Failure]
    together: list[Pair]


def nothing() -> Patterns:
    """Return the patterns of a clone without sessions."""
    return {"sessions": 0, "agents": [], "tools": [], "failures": [], "together": []}


def find(store: "Store", private: bool) -> Patterns:
    """Return success rates, failures that recur and files that change together."""
    pairs = [
        Pair(files=[one, other], tasks=tasks, of=of, command=commands.sessions_with(one))
        for one, other, tasks, of in store.rows(_TOGETHER)
    ]
    if pairs and not private:
        tracked = set(git.ls_files(store.repo.root))
        pairs = [pair for pair in pairs if tracked.issuperset(pair["files"])]
    return {
        "sessions": store.rows("SELECT count(*) FROM sessions WHERE turns > 0")[0][0],
        "agents": _rates(store.rows(_AGENTS), _FAILED_TASKS),
        "tools": _rates(store.rows(_TOOLS), _FAILED_CALLS),
        "failures": _failures(store, private),
        "together": pairs[:TOP],
    }


def _name(given: str | None) -> str:
    """Return a name if it is one word, since a client may put a command or a path in its place."""
    return given if given and re.fullmatch(r"[A-Za-z][\w.:-]{0,63}", given) else _UNNAMED


def _rates(rows: list[tuple[Any, ...]], failed_query: str) -> list[Rate]:
    """Return the rates with the most calls or tasks. `failed_query` selects the failures of the name put into it."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, total, passed, failed in rows:
        counts[_name(name)].update(total=total, passed=passed, failed=failed)
    rates = []
    for name, n in counts.items():
        command = commands.command("session", "list") if name == _UNNAMED else commands.sql(failed_query.format(name))
        rates.append(Rate(name=name, total=n["total"], passed=n["passed"], failed=n["failed"], command=command))
    return sorted(rates, key=lambda rate: (-rate["total"], rate["name"]))[:TOP]


def _failures(store: "Store", private: bool) -> list[Failure]:
    """Return each error that one program gave in more than one session. Numbers and paths may differ."""
    found = []
    for what, calls in _failed_calls(store):
        sessions = len({call.session for call in calls})
        if sessions < 2:
            continue
        latest = calls[0]
        cause = _cause(latest.error)
        if private:
            what, cause = one_line(latest.command, 80) or what, latest.error
        # A program's name alone would find every call of it.
        search = commands.lookup(f"{what} {cause}", "--tier", "L3") if cause else commands.PRIVATE_REPORT
        found.append(Failure(what=what, cause=cause, times=len(calls), sessions=sessions, command=search))
    return sorted(found, key=lambda failure: (-failure["sessions"], -failure["times"], failure["what"]))[:TOP]


def _failed_calls(store: "Store") -> list[tuple[str, list[_FailedCall]]]:
    """Return the latest failed calls, grouped by program and error, with the program's name."""
    mode = store.repo.settings["privacy"]
    groups: dict[tuple[str, str], list[_FailedCall]] = defaultdict(list)
    for session, tool, command, text, kept in store.rows(_FAILED):
        if kept in privacy.looser(mode):
            command, text = privacy.screen(command, mode), privacy.screen(text, mode)
        error = _error_line(text)
        if error:
            program = re.search(_PROGRAM, command[:300] or text[:100].partition("\n")[0])
            what = program[0] if program else _name(tool)
            groups[what, re.sub(_VARYING, "#", error)].append(_FailedCall(session, command, error))
    return [(what, calls) for (what, _), calls in groups.items()]


def _error_line(text: str) -> str:
    """Return the line that best says what went wrong. A summary such as "1 failed" would lump faults together."""
    lines = [line for line in text.splitlines()[-60:] if not re.match(_SUMMARY, line)]
    with_cause = filter(_cause, reversed(lines)) if _cause(text) else ()
    telling = (line for line in chain(with_cause, lines) if re.search(_TELLING, line))
    return one_line(next(telling, "".join(lines[-1:])), 160)


def _cause(line: str) -> str:
    line = line.lower()
    return next((cause for cause in _CAUSES if cause.lower() in line), "")


def unanswered(repo: Repo, private: bool, is_answered: Callable[[str], bool]) -> list[Unanswered]:
    """Return the questions that found nothing several times, in whatever wording, and that still find nothing."""
    shown = private and repo.settings["privacy"] != "block"
    found: list[Unanswered] = []
    for group in sorted(_alike(usage_log.misses(repo)), key=len, reverse=True)[: 5 * TOP]:
        query = Counter(miss["query"] for miss in group).most_common(1)[0][0]
        if len(group) >= _ASKED_AGAIN and not is_answered(query):
            days = len({miss["time"] // DAY_SECONDS for miss in group})
            query = privacy.screen(query, repo.settings["privacy"]) if shown else None
            search = commands.lookup(query) if query else commands.PRIVATE_REPORT
            found.append(Unanswered(query=query, times=len(group), days=days, command=search))
    return found[:TOP]


def _alike(misses: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """Return groups of queries that share two thirds of their words with the group's first."""
    groups: dict[frozenset[str], list[dict[str, Any]]] = defaultdict(list)
    having: dict[str, list[frozenset[str]]] = defaultdict(list)
    for miss in misses:
        words = frozenset(terms(miss["query"]))
        near = (other for word in sorted(words) for other in having[word][-50:])
        first = next((other for other in near if 3 * len(words & other) >= 2 * len(words | other)), words)
        if first not in groups:
            for word in words:
                having[word].append(words)
        groups[first].append(miss)
    return (group for words, group in groups.items() if words)
