"""Propose guards for the commands that a rule wants run between an edit and its commit."""

import re
import shlex
from collections.abc import Iterator

from basecoat.adopt.bans import SPAN, bans, sentences, shown
from basecoat.adopt.command_rules import is_command, start_of
from basecoat.markdown import LIST_MARK
from basecoat.model import Guard
from basecoat.shell.parse import commands
from basecoat.shell.wrappers import inner_command

MAX_LISTED = 5  # A longer list is a menu, not a checklist.

_MOMENT = re.compile(
    r"(?i)\b(?:before|prior to) (?:you |each |every |any |a |making a |creating a )?commit(?:ting|s)?\b"
    r"(?! \w+ files\b)"
    r"|\bafter (?:making )?(?:any|each|every|all) (?:code )?(?:changes?|edits?)(?=\s*(?:$|[.,:;*]))"
    r"|\bafter (?:making (?:code )?|code )changes(?=\s*(?:$|[.,:;*]))"
    r"|提交(?:代码)?之?前|コミット前|커밋 전"
)
_INTERPRETERS = ("node", "php", "python", "python3")  # The name alone does not say which script.
_ORDER = re.compile(r"(?i)\b(?:run|pass|always|required)\b|运行|执行|実行|실행")
_OPTIONAL = re.compile(r"(?i)\b(?:if|when|or|for|consider|optional|hooks?|automatically)\b|如果|場合")
# A heading or a line that ends in a colon, and the list or the block of code under it.
_CHECKLIST = re.compile(
    r"(?m)^(?P<lead>#.*|.*[:：]\**)[ \t]*\n+"
    rf"(?P<items>(?:[ \t]*{LIST_MARK} .*\n)+|[ \t]*(?P<fence>```+|~~~+)(?:.*\n){{1,20}}?[ \t]*(?P=fence))"
)


def required_checks(text: str) -> list[Guard]:
    """Return guards for "run `make lint` before committing", and for a list of commands under such words."""
    lines: list[str] = []
    for sentence in sentences(text):
        # In "`a` (Go), `b` (frontend)", each command is for a part of the project.
        if bans(sentence) or sentence.text.count(f"{SPAN} (") > 1:
            continue
        if _names_moment(sentence.text) and _ORDER.search(sentence.text):
            lines += sentence.spans
    for checklist in _CHECKLIST.finditer(text.replace("\r\n", "\n") + "\n"):
        if _names_moment(checklist["lead"]):
            lines += _listed(checklist["items"])
    return [Guard("require-command", phrase) for line in lines for phrase in _phrases(line)]


def _names_moment(words: str) -> bool:
    """Return whether words speak of every commit or every change, with no condition."""
    return _MOMENT.search(words) is not None and not _OPTIONAL.search(words)


def _listed(items: str) -> list[str]:
    """Return the commands of a checklist that have no condition. In code, a comment's condition covers what follows."""
    optional = _OPTIONAL.search(items)
    if optional and items.lstrip().startswith(("```", "~~~")):
        items = items[: optional.start()].rpartition("\n")[0]
    lines = shown("\n".join(line for line in items.split("\n") if not _OPTIONAL.search(line)))
    return lines if len(lines) <= MAX_LISTED else []


def _phrases(line: str) -> Iterator[str]:
    for command in commands(line):
        phrase = start_of(command)
        if inner_command(command) or command.program == "git" or phrase in _INTERPRETERS:
            continue
        if is_command(shlex.join(command.words)):
            yield phrase
