"""Propose guards for the format of commit subjects and of pull requests' titles."""

import re

from basecoat.adopt.bans import sentences
from basecoat.markdown import code_blocks
from basecoat.model import Guard
from basecoat.prose import DO_NOT, NEGATION

_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
# Any word is a type: projects add their own, and a list in prose is seldom whole.
_CONVENTIONAL = r"^[a-z]+(\([^)]+\))?!?: \S"
_OWN_LANGUAGE = r"^[^ -~]+(\([^)]+\))?[:：]"  # A type such as 修复, in a script other than Latin.
_BRACKETS = r"^\[[^\]]+\]"
_NOT_CONVENTIONAL = r"^[a-z]*([^a-z:(!]|$)"
_TICKET = r"^\[?[A-Z][A-Z0-9]+-\d+"
_PREFIX = r"^[^\s:][^:]*: \S"

_PREFIX_TEMPLATE = r"(?i)(?:[<{]\w+[>}](?:\([^)]*\))?|area|component|module|package|pkg|scope|subsystem|类型): "
_NAME = r"(?i)(?:conventional|semantic)[ -]commits?|约定式提交"
_REFUSED = re.compile(rf"(?i)(?:^|[:;-] ){DO_NOT} use conventional[ -]commits?(?: \(|[.;]|$)")
_LENGTH = re.compile(r"(?i)(?<![\d-])(\d\d|100)[- ]char")
_LIMIT = re.compile(r"(?i)\b(?:under|max\w*|limit\w*|at most|no more than|or (?:less|fewer)|within|exceed)\b|<|≤")
_SUBJECT = re.compile(r"(?i)\b(?:subject|first line|summary line)")
_COMMIT = re.compile(r"(?i)\bcommit(?:s|ting)?\b|提交|コミット|커밋|коммит")
_TITLE = re.compile(
    r"(?i)\b(?:PR|pull request|MR)(?:s|'s)? ?(?:titles?|标题)|\btitles? of (?:a|the|each) (?:PR|pull request)"
)
_PULL_REQUEST = re.compile(r"(?i)\b(?:PRs?|pull requests?)\b")
_FORMAT = re.compile(
    r"(?i)message|subject|title|format|prefix|convention|style|start|格式|信息|消息|规范|前缀|メッセージ|메시지"
)
_DOUBT = re.compile(
    r"(?i)\b(?:when (?:working|changing|touching)|if|optional(?:ly)?|may|backports?|enforcing"
    rf"|release (?:commits?|PRs?)|(?:{NEGATION}|without)"
    r"(?: \w+){0,2} (?:conventional|prefix\w*|required|enforced))\b|不要|不使用"
)


def format_guards(text: str) -> list[Guard]:
    """Return a guard for each format that the text asks of every commit subject or pull request's title."""
    formats: dict[str, str] = {}
    limits = []
    topics: list[str] = []  # Those of the latest heading.
    for line, is_heading in _statements(text):
        own = _topics(line, topics)
        if is_heading:
            topics = own
            if not own and _PULL_REQUEST.search(line):
                topics = ["pr"]
        pattern = "" if _DOUBT.search(re.sub(r"`[^`]*`", "", line)) else _pattern(line)
        if not pattern and "title-format" in own and re.search(r"(?i)\bsame\b", line):
            pattern = formats.get("commit-format", "")
        if pattern == _CONVENTIONAL and not own and not topics and re.search(_NAME, line):
            own = ["title-format" if "title" in line else "commit-format"]
        if _REFUSED.search(line) and "title-format" not in (own or topics):
            formats.setdefault("commit-format", _NOT_CONVENTIONAL)
        if "commit-format" in (own or topics):
            limits += _length_limit(line)
        for kind in own or topics:
            if pattern and kind != "pr":
                formats.setdefault(kind, pattern)
    return [Guard(kind, pattern) for kind, pattern in formats.items()] + limits[:1]


def is_length_limit(guard: Guard) -> bool:
    """Return whether a format only says how long a subject may be. Such a one can stand beside any other."""
    return guard.pattern.startswith("^.{")


def _length_limit(line: str) -> list[Guard]:
    """Return the guard for "keep the subject under 72 characters". Two lengths in a sentence are no plain limit."""
    lengths = _LENGTH.findall(line)
    if len(lengths) == 1 and _SUBJECT.search(line) and _LIMIT.search(line) and "body" not in line.lower():
        return [Guard("commit-format", f"^.{{1,{lengths[0]}}}$")]
    return []


def _statements(text: str) -> list[tuple[str, bool]]:
    """Return each sentence, and whether it is a heading. A section's first line of code is one too, in backquotes."""
    found = []
    for section in re.split(r"(?m)^(?=#{2,6} |# .*\n\n)", text):
        for position, sentence in enumerate(sentences(section)):
            found.append((sentence.whole(), position == 0 and section.startswith("#")))
        for _, code in code_blocks(section)[:1]:
            found.append(("`" + code.strip().partition("\n")[0] + "`", False))
    return found


def _topics(line: str, topics: list[str]) -> list[str]:
    """Return the kinds of format that a sentence speaks of, under a heading with these topics."""
    prose = re.sub(r"`[^`]*`", "", line)
    if "pr" in topics and re.search(r"(?i)\btitles?\b", prose):
        return ["title-format"]
    kinds = []
    without_name = re.sub(_NAME, "", prose)
    if _COMMIT.search(without_name) and (_FORMAT.search(prose) or len(prose.split()) < 4):
        kinds.append("commit-format")
    if _TITLE.search(prose):
        kinds.append("title-format")
    return kinds


def _pattern(line: str) -> str:
    """Return the regular expression for the format that a sentence names or shows, if any."""
    spans = re.findall(r"`([^`]+)`", line)
    if any(re.match(r"(?!类型)[^ -~]{1,4}[:：] ?\S", span) for span in spans):
        return _OWN_LANGUAGE
    if re.search(f"{_NAME}|conventional (?:format|prefix)", line):
        return _CONVENTIONAL
    if any(re.match(rf"(?:{_TYPES}|<?type>?)(?:\([^)]*\))?!?:", span) for span in spans):
        return _CONVENTIONAL
    if any(re.match(_PREFIX_TEMPLATE, span) for span in spans):
        return _PREFIX
    if spans and re.match(r"\[?[A-Z]{2,}-(?:\d+|X+)\b\W+\w", spans[0]):
        return _TICKET
    if spans and re.match(r"\[[\w <>-]+\]", spans[0]) and re.search(r"(?i)prefix|start|format|前缀", line):
        return _BRACKETS
    return ""
