"""Experience units: each task of a session as up to three sentences (goal, work, outcome), found by rules alone."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from basecoat import markdown
from basecoat.events import INTERRUPTED, PLAN, STEERING, SUBAGENT
from basecoat.hosts.prompts import PLAN_OPENING
from basecoat.model import one_line
from basecoat.sessions import checks, privacy
from basecoat.sessions.turns import SUMMARY, Turn

MAX_TURNS, MAX_TEXT = 1000, 4_000_000
"""A task is cut when it has this many turns or characters."""
_MAX_SENTENCES = 8
_PAUSE = 2 * 3600 * 10**6
_LEAST_QUALITY = 0.1
_QUALITY = {"goal": 0.15, "result": 0.2, "files": 0.1, "changes": 0.1, "refs": 0.1, "passed": 0.25}
"""What each thing that a unit has adds to its quality. A failed check halves the sum."""


class Unit(NamedTuple):
    """A row of `units`. Its trail is `task`, `memories`, `result` and `validation`. It is always redacted."""

    id: str
    session: str
    event: str
    started: int
    ended: int
    agent: str
    type: str
    text: str
    task: str
    result: str
    outcome: str
    validation: str
    quality: float
    files: list[str]
    changed: list[str]
    refs: list[str]
    memories: list[str]
    turns: int


_FOLLOW_UP = re.compile(
    r"(?:(?:ok(?:ay)?|yes|yep|yeah|sure|thanks?|thank you|great|good|perfect|lgtm|looks good|please|go|ahead|on|carry"
    r"|continue|proceed|do it|and|now|then|commit|push|it|that|this|works?|(?:re-?)?run|the|tests?|again)\b\W*){1,8}$"
    r"|(?:no|nope|wait|actually|instead)[,.!:](?!.*\b(?:always|never|from now on)\b)"
    r"|(?:it'?s? |they |that )?still\b|try again|same (?:error|problem)"
    r"|(?:it|that)(?:'s wrong| did ?n[o']t| does ?n[o']t| failed| broke)"
)
# Cues are words and substrings, not patterns: searching every prompt and reply by regex took a fifth of an import.
_VERBS = {
    **dict.fromkeys(("fix", "debug", "repair", "resolve"), "bugfix"),
    **dict.fromkeys(("add", "implement", "create", "build", "write", "introduce", "support"), "feature"),
    **dict.fromkeys(("refactor", "rename", "extract", "simplify", "clean", "tidy", "split", "move"), "refactor"),
    **dict.fromkeys(("decide", "choose", "always", "never"), "decision"),
}
_BEFORE_VERB = frozenset((",", "please", "you", "let's", "to", "should", "and", "now"))
_CHOICE = ("should we", "shall we", "decision", "trade-off", "tradeoff", "go with", "which is better", "from now on")
_TROUBLE = (" bug", "broke", "crash", "fail", "flaky", "error", "regression", " hangs", " leak", "wrong")
_DECIDED = ("decided", "we chose", "i chose", "go with", "going with", "settled on")
_EXPLAINS = ("cause", "due to", "fixed by", "fixed it by", "fixed this by", "the fix", *_DECIDED)
LOOKING = re.compile(
    r"(?:cat|ls|cd \S+$|pwd|echo|grep|rg|find|head|tail|sed|nl|wc|which|sleep|git (?:status|diff|log|show|branch)"
    r"|gh (?:api|\w+ (?:view|list|checks|diff)))\b"
)
_PLUMBING = re.compile(r"^(?:cd \S+ *(?:&&|;) *)+| 2>&1| 2>/dev/null| *\| *(?:head|tail|grep)\b.*| -m \"\$\(cat .*")
_BARE = re.compile(
    r"(?i)(?:(?:all |it is )?done|noted|ok(?:ay)?|sure|got it|committed|pushed|you're welcome|perfect|great|excellent"
    r"|good (?:catch|call|point)|you(?:'re| are| were) (?:absolutely )?right|all set)\W*"
)
_LEAD_IN = re.compile(
    r"(?i)(?:here(?:'s| is| are)|(?:the |key )?(?:summary|changes)\b).{0,100}:$|(?:summary|changes)\b.{0,20}$"
)
_MARKUP = re.compile(r"\*\*|\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_SENTENCE_ENDS = ((". ", ".\n"), ("! ", "!\n"), ("? ", "?\n"), ("e.g.\n", "e.g. "), ("i.e.\n", "i.e. "))


def tasks(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    """Yield one session's turns, cut where the user asks for something new."""
    task: list[Turn] = []
    answered, size = False, 0
    for turn in turns:
        if task and (len(task) >= MAX_TURNS or size >= MAX_TEXT or _starts_another(turn, task, answered)):
            yield task
            task, answered, size = [], False, 0
        task.append(turn)
        size += len(turn.text)
        answered = answered or (turn.role != "user" and turn.mark != INTERRUPTED)
    if task:
        yield task


def _starts_another(turn: Turn, task: list[Turn], answered: bool) -> bool:
    """Return whether a turn begins a new task. `answered` says that the agent has replied or acted in this one."""
    if SUMMARY in (turn.speaker, task[0].speaker):
        return True
    is_request = turn.role == "user" or turn.mark == PLAN
    if not is_request or turn.mark == STEERING:
        return False
    if turn.time - task[-1].time > _PAUSE:
        return True
    return answered and not _FOLLOW_UP.match(turn.text[:200].lower())


def summarise(task: Sequence[Turn], refs: list[str]) -> Unit:
    """Return a task's unit."""
    prompts: list[Turn] = []
    replies: list[Turn] = []
    calls = []
    for turn in task:
        if turn.role == "tool":
            calls.append(turn)
        elif not turn.text or turn.speaker == SUBAGENT:
            continue
        elif turn.role == "user" or turn.mark == PLAN:
            prompts.append(turn)
        else:
            replies.append(turn)
    asked = _readable(prompts[0]).removeprefix(PLAN_OPENING) if prompts else ""
    said = _readable(_conclusion(task, replies)) if replies else ""
    changed = list(dict.fromkeys([path for turn in task for path in turn.changed]))
    files = list(dict.fromkeys(changed + [path for turn in task for path in turn.files]))
    goal = _telling(_sentences(asked), _request, 240)
    result = _telling(_statements(said), lambda text: _has(text, _EXPLAINS), 280)
    outcome, validation = checks.verdict(calls)
    ending = f"{result.rstrip('.!?:')}; {validation}" if result and validation else result or validation
    parts = (goal, _work(calls, files, changed), ending)
    has = {
        "goal": goal.count(" ") > 2,
        "result": result.count(" ") > 2,
        "files": files,
        "changes": changed,
        "refs": refs,
        "passed": outcome == "passed",
    }
    quality = _LEAST_QUALITY + sum(weight for sign, weight in _QUALITY.items() if has[sign])
    first = task[0]
    unit = Unit(
        id="unit/" + first.id.removeprefix("turn/"),
        session=first.session,
        event=first.event,
        started=first.time,
        ended=task[-1].time,
        agent=first.host or (replies[0].speaker if replies else ""),
        type=_type(asked, said, changed=bool(changed), worked=bool(calls)),
        text=" ".join([part if part[-1] in ".!?…" else part.rstrip(":") + "." for part in parts if part]),
        task=goal,
        result=result,
        outcome=outcome,
        validation=validation,
        quality=round(quality / 2 if outcome == "failed" else quality, 2),
        files=files,
        changed=changed,
        refs=list(dict.fromkeys(refs)),
        memories=list(dict.fromkeys([memory for turn in task for memory in turn.memories])),
        turns=len(task),
    )
    if first.speaker == SUMMARY and first.event.startswith("unit/"):
        return unit._replace(id=first.event, text=said, task=_telling(_sentences(said), lambda _: False, 240))
    return unit


def _readable(turn: Turn) -> str:
    """Return a turn's opening without code blocks. It is redacted first: a cut could hide what gives a secret away."""
    text = (privacy.screen(turn.text, "redact") if turn.privacy == "allow" else turn.text)[:2000]
    return re.sub(markdown.CHAT_CODE, "\n", text) if "```" in text or "~~~" in text else text


def _conclusion(task: Sequence[Turn], replies: list[Turn]) -> Turn:
    """Return the reply that reports the last change, or else the last one that says more than "Done."."""
    telling = [reply for reply in replies if not _BARE.fullmatch(reply.text)] or replies
    last_change = max((at for at, turn in enumerate(task) if turn.changed), default=len(task))
    for turn, following in pairwise(task[last_change:]):
        if following.role == "user" and turn in telling:
            return turn
    return telling[-1]


def _sentences(text: str) -> list[str]:
    """Return a text's first sentences, without the marks of headings and lists."""
    for end, marked in _SENTENCE_ENDS:
        text = text.replace(end, marked)
    lines = (line.strip("#*->• \t\r") for line in text.split("\n"))
    return [line for line in lines if line][:_MAX_SENTENCES]


def _statements(reply: str) -> list[str]:
    """Return a reply's first sentences, without exclamations, tables and what only announces a summary."""
    sentences = _sentences(_MARKUP.sub(r"\1", reply))
    told = [one for one in sentences if not (_BARE.fullmatch(one) or _LEAD_IN.match(one) or one.startswith("|"))]
    return [one for one in told if not one.rstrip(".").isdigit()] or sentences


def _telling(sentences: list[str], telling: Callable[[str], object], limit: int) -> str:
    """Return the first sentence that is `telling`, else the first. A short one brings its neighbour along."""
    if len(sentences) < 2:
        return one_line("".join(sentences), limit)
    at = next((at for at, sentence in enumerate(sentences) if telling(sentence.lower())), 0)
    if len(sentences[at]) >= 40 and not sentences[at].endswith(":"):
        return one_line(sentences[at], limit)
    first, second = sentences[max(at - 1, 0) :][:2]
    joint = ":" if first.endswith(":") else ";"
    return one_line(f"{first.rstrip('.!?:')}{joint} {second}", limit)


def _has(text: str, cues: tuple[str, ...]) -> bool:
    for cue in cues:  # noqa: SIM110 - twice as quick as any()
        if cue in text:
            return True
    return False


def _request(text: str) -> str:
    """Return the type of work that lower-case text asks for: by its first verb in the imperative, or an open choice."""
    if _has(text, _CHOICE):
        return "decision"
    if text.startswith(("how ", "what ", "where ")) and "?" not in text.rstrip()[:-1]:
        return ""
    for mark in ".!?:,":
        text = text.replace(mark + " ", " , ")
    words = [",", *text.split()]
    if _VERBS.keys().isdisjoint(words):
        return ""
    return next((_VERBS[verb] for lead, verb in pairwise(words) if verb in _VERBS and lead in _BEFORE_VERB), "")


def _type(asked: str, said: str, changed: bool, worked: bool) -> str:
    asked = asked[:400].lower()
    kind = _request(asked)
    if kind:
        return kind
    if changed:
        return "bugfix" if _has(asked, _TROUBLE) else "feature"
    if worked and said.lower().startswith("fixed"):
        return "bugfix"
    return "decision" if _has(said[:400].lower(), _DECIDED) else "discovery"


def command_of(call: Turn) -> str:
    """Return the first line of what a call ran."""
    return one_line(checks.line_of(call).partition("\n")[0], 200)


def _work(calls: list[Turn], files: list[str], changed: list[str]) -> str:
    """Return a sentence on which files were touched and what was run."""
    lines = (_PLUMBING.sub("", command_of(call)) for call in calls)
    commands = dict.fromkeys(line for line in lines if line and not LOOKING.match(line))
    ran = _some([f"`{one_line(command, 60)}`" for command in commands], 2)
    if not files:
        return f"Ran {ran}" if ran else ""
    touched = f"Changed {_some(changed, 4)}" if changed else f"Looked at {_some(files, 3)}"
    return f"{touched} and ran {ran}" if ran else touched


def _some(names: list[str], limit: int) -> str:
    return ", ".join(names[:limit]) + (f" ({len(names) - limit} more)" if len(names) > limit else "")
