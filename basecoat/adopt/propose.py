"""Propose guards from the text of a rule, with the repository as evidence.

A false stop is worse than a miss, so a rule with a condition that a guard cannot see gets none.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from basecoat.adopt.bans import SPAN, Ban, Sentence, bans, sentences, shown
from basecoat.adopt.command_rules import is_command, stated_guards
from basecoat.adopt.formats import format_guards
from basecoat.adopt.toolchain import implied_guards
from basecoat.delivery.firing import forbids
from basecoat.delivery.guard_validity import validate
from basecoat.errors import FormatError
from basecoat.library import globs
from basecoat.library.guards import MAX_GUARDS
from basecoat.model import Guard
from basecoat.project.file_kinds import kinds_of
from basecoat.shell.command import Command
from basecoat.shell.parse import commands

MAX_TEXT = 200_000
MIN_LANGUAGE_SHARE = 0.05

_HANDS_OFF = re.compile(
    r"""(?ix)\b(?:never|do\snot|don['’]t|must\snot|should\snot)\s(?:be\s)?(?:manually\s|directly\s|hand-?)?
    (?:edit|modify|modifie|touch)(?:e?d)?(?:\s(?:it|them|(?:this|that|these|those)(?:\s\w+){0,2}?))?
    (?:\s(?:manually|directly|by\shand))?\s*(?:$|[-—–.,;:!)|])|(?:不要|禁止|请勿|勿)(?:手动|手工|直接)(?:修改|编辑)"""
)
_OPENS_WITH_FILE = re.compile(rf"(?i)(?:[^:{SPAN}]{{1,40}}: )?(?:(?:the|all|generated|files?|code|in|under) )*{SPAN}")
# Files that rules name in plain words.
_NAMED_FILES = {
    "snapshots?": ("*.snap",),
    "lock ?files?": ("*.lock", "package-lock.json", "pnpm-lock.yaml"),
    "changelog": ("CHANGELOG.md",),
}
_NEVER_EDIT = r"(?i)(?:^|[:;-] )(?:never|do not|don['’]t) (?:manually |directly |hand-)?(?:edit|modify) (?:the |any )?"
_PART_OF_FILE = re.compile(r"(?i)\b(?:parts?|sections?|blocks?|existing)\b")
_IN_TESTS = re.compile(r"(?i)\b(?:in|for) (?:\w+ )?tests?(?: code| files?)?\b")
_TEST_FILES = ("**/{test,tests,__tests__}/**/*.{0}", "**/{test_*,*_test,*.test,*.spec,*Test,*Tests}.{0}")
# Code that can be told by its text alone: a call, a dotted name, or a comment that silences a tool.
_CALL = re.compile(r"\.?[A-Za-z_][\w.:]*!?\((?:\.\.\.)?\)?")
_DOTTED = re.compile(r"[A-Za-z_]\w+(?:(?:\.|::)[A-Za-z_]\w+)+|\w+!")
_ANY_TYPE = r"^[^/*]*(: any\s*([,;)=>\[|{]|$)|\bas any\b|<any[,>])"
_MARKER = re.compile(r"(?:#|//) [a-z][\w :-]+|@ts-[a-z-]+|eslint-disable[\w-]*|as any|except:")


class Evidence(NamedTuple):
    """What the repository shows."""

    paths: Sequence[str] = ()  # Its files.
    instructions: str = ""  # The whole file that the rule comes from: what that shows as right is never forbidden.


def propose(text: str, evidence: Evidence) -> list[Guard]:
    """Return reminders for the checkable parts of a rule. Give the rule with its heading, if it has one."""
    if len(text) > MAX_TEXT:
        return []
    own = _commands_shown(text)
    advised = _commands_shown(evidence.instructions[:MAX_TEXT]) or own
    guards = stated_guards(text, own=own, advised=advised, paths=evidence.paths)
    guards += implied_guards(text, own=own, advised=advised, paths=evidence.paths, instructions=evidence.instructions)
    guards += format_guards(text)
    earlier = None
    for sentence in sentences(text):
        guards += _protected_files(sentence, earlier, evidence.paths)
        for ban in bans(sentence):
            guards += _forbidden_code(ban, evidence.paths)
        earlier = sentence
        if len(guards) > MAX_GUARDS:
            break
    return [guard for guard in dict.fromkeys(guards) if _is_valid(guard)][:MAX_GUARDS]


def propose_all(texts: Sequence[str], evidence: Evidence, existing: Sequence[Guard] = ()) -> list[list[Guard]]:
    """Return the guards for each of a file's rules. A command is guarded once, by the first rule that covers it."""
    taken = list(existing)
    stated = [propose(text, evidence) for text in texts]
    # If one rule allows a command with some option, another cannot mean to rule it out altogether.
    excusable = {guard.pattern for guards in stated for guard in guards if guard.unless}
    proposals = []
    for guards in stated:
        start = len(taken)
        for guard in guards:
            if (guard.unless or guard.pattern not in excusable) and not any(
                _covers(earlier, guard) for earlier in taken
            ):
                taken.append(guard)
        proposals.append(taken[start:])
    return proposals


def _covers(earlier: Guard, guard: Guard) -> bool:
    if earlier.kind == guard.kind == "forbid-command":
        return forbids(earlier, commands(guard.pattern)[0])
    return earlier == guard or (earlier.kind == guard.kind and guard.kind.endswith("-format"))


@lru_cache(maxsize=4)
def _commands_shown(text: str) -> tuple[Command, ...]:
    return tuple(command for line in shown(text) for command in commands(line))


def _is_valid(guard: Guard) -> bool:
    try:
        validate(guard)
    except FormatError:
        return False
    return True


def _protected_files(sentence: Sentence, earlier: Sentence | None, paths: Sequence[str]) -> Iterator[Guard]:
    """Yield guards for "never edit `x`", and for "`x` is generated. Do not edit it"."""
    spans = [ban.span for ban in bans(sentence) if ban.verb == "edit" and ban.ends_plainly and ban.starts_plainly]
    order = _HANDS_OFF.search(sentence.text)
    if order:
        subject = sentence if SPAN in sentence.text[: order.start()] else earlier
        if (
            subject
            and subject.spans
            and _OPENS_WITH_FILE.match(subject.text)
            and not _PART_OF_FILE.search(subject.text)
        ):
            spans.append(subject.spans[0])
    for words, names in _NAMED_FILES.items():
        if re.search(
            rf"{_NEVER_EDIT}{words}(?: files?)?(?:$|[.,;]| (?:or|by hand|directly|manually|[-—]))", sentence.text
        ):
            spans += names
    for span in spans:
        glob = _glob(span, paths)
        if glob:
            yield Guard("forbid-edit", glob)


def _glob(span: str, paths: Sequence[str]) -> str | None:
    """Return a glob for the files that a span names, if the repository has some and they are few of all."""
    name = span.removeprefix("./").strip("/")
    if " " in name or not re.search(r"\w", name):
        return None
    longest = max(re.findall(r"\w+", name.partition("{")[0]), key=len, default="")
    candidates = [path for path in paths if longest in path]
    for glob in (name, f"{name}/**"):
        try:
            wanted = globs.split(glob)
        except FormatError:
            return None
        found = [path for path in candidates if globs.match(wanted, path)]
        if found and len(found) <= max(1, len(paths) // 2):
            return f"/{name}" if name in found and len(found) > 1 else glob
    return None


def _forbidden_code(ban: Ban, paths: Sequence[str]) -> Iterator[Guard]:
    """Yield a guard for "never use `foo(`", in the repository's main languages."""
    in_tests = _IN_TESTS.search(ban.before + ban.after[:30]) is not None
    ban = ban._replace(before=_IN_TESTS.sub("", ban.before), after=_IN_TESTS.sub("", ban.after, count=1))
    if ban.verb == "edit" or not ban.ends_plainly or not ban.starts_plainly or is_command(ban.span):
        return
    if re.search(r"(?i)\b(?:unless(?! (?:\w+ )?necessary)|except|when|only|if)\b", ban.after):
        return
    pattern = _code_pattern(ban.span, paths)
    suffixes = _main_suffixes(paths)
    if ban.span == "any":
        pattern, suffixes = _ANY_TYPE, [suffix for suffix in suffixes if suffix in ("ts", "tsx")]
    if not pattern or not suffixes or any(re.search(pattern, span) for span in ban.sentence.spans if span != ban.span):
        return
    endings = suffixes[0] if len(suffixes) == 1 else "{" + ",".join(suffixes) + "}"
    files = [glob.replace("{0}", endings) for glob in _TEST_FILES] if in_tests else [f"**/*.{endings}"]
    yield Guard("forbid-text", pattern, files=tuple(files))


def _code_pattern(span: str, paths: Sequence[str]) -> str:
    """Return a regular expression for a piece of code, or nothing if the text alone cannot tell it."""
    if _MARKER.fullmatch(span):
        start = r"\b" if span[0].isalpha() else ""
        end = r"\b" if span[-1].isalpha() else ""
        return start + re.escape(span).replace("\\ ", " ").replace("\\-", "-").replace("\\#", "#") + end
    name = span.partition("(")[0]
    if _CALL.fullmatch(span):
        end = r"\("
    elif _DOTTED.fullmatch(span) and not kinds_of(span) and not any(path.endswith(span) for path in paths):
        end = r"\b" if span[-1] != "!" else ""
    else:
        return ""
    # Not in a comment, and not the end of a longer name.
    start = r"^[^/#]*" if name.startswith(".") else r"^([^/#]*[^\w./#])?"
    return start + re.escape(name) + end


def _main_suffixes(paths: Sequence[str]) -> list[str]:
    counts = Counter(path.rpartition(".")[2] for path in paths)
    code = {suffix: count for suffix, count in counts.items() if "code" in kinds_of(f"x.{suffix}")}
    return sorted(suffix for suffix, count in code.items() if count >= MIN_LANGUAGE_SHARE * sum(code.values()))
