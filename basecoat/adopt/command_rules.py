"""Propose guards for what a rule says of commands."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from basecoat.adopt.bans import SPAN, Ban, Sentence, bans, sentences
from basecoat.delivery.firing import forbids
from basecoat.model import Guard
from basecoat.prose import DO_NOT
from basecoat.shell.command import Command
from basecoat.shell.parse import commands
from basecoat.shell.phrases import arguments_of, has_word
from basecoat.shell.purposes import kinds_of

_PROGRAMS = re.compile(
    "alembic|apt|apt-get|aws|bazel|brew|bun|bundle|bunx|cargo|chmod|composer|conda|deno|docker|docker-compose|dotnet"
    "|gcloud|gem|gh|git|go|gradle|helm|just|killall|kubectl|make|mise|mvn|node|npm|npx|php|pip|pipenv|pkill|pnpm"
    "|poetry|prisma|python|rails|rake|rm|sudo|swift|terraform|uv|uvx|xcodebuild|yarn"
)
_MANAGER_NAMES = "bun|conda|npm|npx|pdm|pip|pipenv|pnpm|poetry|uv|yarn"
# Whoever forbids one of these means them all.
_STAGE_ALL = ("git add -A", "git add .", "git commit -a")
_TOO_WIDE = ("docker", "gh", "git", "make", "node", "rm")
# The file that shows each ecosystem, and its usual command for tests.
_TEST_COMMANDS = {"go.mod": "go test", "Cargo.toml": "cargo test", "pyproject.toml": "pytest"}
# Words that make a forbidden command a harmless look, or aim it outside the project.
HARMLESS = {
    "git clean": ("--dry-run", "-n"),
    "git stash": ("list", "show"),
    "npm": ("--global", "--version", "info", "view"),
    "npm install": ("--global",),
    "pip": ("--version", "list", "show"),
    "pnpm": ("--version",),
    "yarn": ("--version",),
}
_ASKED = r"\s*(?:unless|without) (?:\w+,? ){0,4}(?:ask|request|instruct|told|approv|permi|confirm)"
_OPTION = re.compile(r"--?[\w-]+(?:[ =][\w-]+)?|[A-Z_]+=\w+")
# Bans that are mostly written in plain words.
_GIT_BANS = {
    r"force[- ]push": "git push --force",
    r"force[- ]push to (?:the )?`?main": "git push --force main",
    r"amend(?: (?:a |any |existing )?commits?)?": "git commit --amend",
    r"rebase": "git rebase",
    r"(?:skip|bypass) (?:the |any )?(?:git |pre-commit |commit )?hooks?": "git commit --no-verify",
    r"(?:open|create) (?:a )?(?:PRs?|pull requests?)(?: yourself)?": "gh pr create",
    r"(?:commit or )?push (?:\w+ ){0,3}to (?:the )?`?main\b": "git push main",
    r"(?:commit or )?push (?:\w+ ){0,3}to (?:the )?`?master\b": "git push master",
}
_GIT_ACT = "(?:" + "|".join(_GIT_BANS) + ")"
_GIT_BAN = re.compile(
    rf"(?i)(?:^|[:;,-] |you ){DO_NOT} (?P<what>{_GIT_ACT}(?:(?:/| or ){_GIT_ACT}){{0,3}})"
    rf"`?(?: branch)?(?:$|[.,;]| [-—(]|{_ASKED})"
)
_CONDITION = re.compile(r"(?i)\b(?:if|when|while|during|after|once|until)\b")
# Orders in plain words, each with the command that breaks it and the word that excuses that.
_GIT_ORDERS = {
    r"commits? (?:must|needs? to) (?:be signed[- ]off|(?:include|have|carry) (?:a )?(?:DCO|sign-?off|`?Signed-off))"
    r"|(?:always |^)sign[- ]off (?:on )?(?:all|every|each|your) commits?": ("git commit", "--signoff"),
    r"(?:^|always )(?:open|create) (?:all |new )?(?:PRs|pull requests) (?:as|in) (?:a )?draft": (
        "gh pr create",
        "--draft",
    ),
}


class Rule(NamedTuple):
    """A rule's text, and what is known around it."""

    text: str
    own: Sequence[Command]  # The commands that it shows as right.
    advised: Sequence[Command]  # Those that its whole file does.
    instructions: str  # The text of that file.
    paths: Sequence[str]  # The repository's files.


def command_guards(rule: Rule) -> list[Guard]:
    """Return guards for the commands that a rule forbids or requires in so many words."""
    guards: list[Guard] = []
    for sentence in sentences(rule.text):
        for ban in bans(_with_managers_quoted(sentence)):
            guard = _forbidden(ban, rule.advised)
            if guard is None:
                continue
            phrases = _STAGE_ALL if guard.pattern in _STAGE_ALL else (guard.pattern,)
            for phrase in phrases:
                guards += _narrowed(guard._replace(pattern=phrase), rule.own, rule.advised)
        guards += _git_bans(sentence)
        guards += _git_orders(sentence)
        guards += _required_options(sentence, rule.own, rule.paths)
    return guards


def is_command(span: str, advised: Sequence[Command] = ()) -> bool:
    """Return whether a code span starts with a known program, or with one that the instructions give arguments to."""
    found = commands(span) if re.match(r"[\w./-]+(?: |$)", span) and "(" not in span else ()
    if not found:
        return False
    program = found[0].program
    if _PROGRAMS.fullmatch(program) or kinds_of(found[0]):
        return True
    has_options = any(command.program == program and arguments_of(command).options for command in advised)
    return has_options and len(found[0].words) > 1


def start_of(command: Command) -> str:
    """Return the words that say what a command does, without its options and files."""
    words = [command.words[0]]
    for word in command.words[1:]:
        if re.fullmatch(r"[a-z][\w:-]*", word) is None:
            break
        words.append(word)
    return " ".join(words)


def stops(guard: Guard, command: Command) -> bool:
    """Return whether a guard would stop a command that instructions show. A program's name alone is only a mention."""
    return len(command.before + command.words) > 1 and forbids(guard, command)


def _forbidden(ban: Ban, advised: Sequence[Command]) -> Guard | None:
    """Return the guard for "never run X", "never run X with `--y`" and "use Y, not X"."""
    phrase = "git commit --no-verify" if ban.span == "--no-verify" else _phrase(ban.span)
    if ban.verb == "edit" or not is_command(phrase, advised) or any(mark in ban.span for mark in ("|", "&&", ";")):
        return None
    # In "use uv for installs, not pip", the condition is on the better way.
    if not ban.starts_plainly and (ban.verb != "instead" or re.match(r"(?i)(?:for|if|when)\b", ban.before)):
        return None
    condition = re.match(rf" (with|without) (?:the )?{SPAN}", ban.after)
    if condition:
        option = ban.sentence.spans[-ban.after.count(SPAN)]
        if not _OPTION.fullmatch(option):
            return None
        if condition[1] == "with":
            return Guard("forbid-command", f"{phrase} {option}")
        return Guard("forbid-command", phrase, (_option_word(option),))
    # "Unless you are asked" is what a reminder is for.
    if not ban.ends_plainly and not re.match(_ASKED, ban.after, re.IGNORECASE):
        return None
    if phrase in _TOO_WIDE or (not ban.verb and not re.fullmatch(_MANAGER_NAMES, phrase)):
        return None
    return Guard("forbid-command", phrase, HARMLESS.get(phrase, ()))


def _narrowed(guard: Guard, own: Sequence[Command], advised: Sequence[Command]) -> list[Guard]:
    """Return the guard with exceptions for the forms of its command that are shown as right.

    The list is empty if such a form has no word that tells it from the forbidden one.
    """
    words = tuple(guard.pattern.split())
    for command in (*own, *advised):
        if not forbids(guard, command) or (command.words == words and not command.before):
            continue
        extra = [word.partition("=")[0] for word in command.before[:1]]
        extra += [word for word in command.words[:1] if word[-1].isdigit() and word not in words]
        if command in own and len(words) > 1:
            extra += [word.partition("=")[0] for word in command.words if word.startswith("--") and word not in words]
        if not extra:
            return []
        guard = guard._replace(unless=(*guard.unless, extra[0]))
    return [guard]


def _git_bans(sentence: Sentence) -> Iterator[Guard]:
    """Yield guards for bans in plain words, such as "never rebase or force-push"."""
    ban = _GIT_BAN.search(sentence.whole())
    if ban is None or _CONDITION.search(ban.string[: ban.start()]):
        return
    items = re.split("/| or ", ban["what"])
    for words, phrase in _GIT_BANS.items():
        if any(re.fullmatch(f"(?i){words}", item) for item in items):
            yield Guard("forbid-command", phrase)


def _git_orders(sentence: Sentence) -> Iterator[Guard]:
    for words, (phrase, word) in _GIT_ORDERS.items():
        if re.search(f"(?i){words}", sentence.whole()):
            yield Guard("forbid-command", phrase, (word,))


def _required_options(sentence: Sentence, own: Sequence[Command], paths: Sequence[str]) -> Iterator[Guard]:
    """Yield a guard for "always pass `--frozen`": the command without that option."""
    order = re.search(
        rf"(?i)\b(?:always|must) (?:pass|include|add|use|set|run \w+ with) (?:the )?{SPAN}", sentence.text
    )
    if order is None:
        return
    option = sentence.spans[sentence.text.count(SPAN, 0, order.end()) - 1]
    option = option.partition(" -")[0]
    if not _OPTION.fullmatch(option):
        return
    word = _option_word(option)
    phrases = [_phrase(span) for span in sentence.spans if is_command(span)]
    if not phrases:
        phrases = [start_of(c) for c in own if has_word(c, word) and is_command(c.words[0])][:1]
    if not phrases and re.search(r"(?i)\b(?:running|run) (?:the |all |any )?tests\b|\btests:", sentence.text):
        phrases = [command for name, command in _TEST_COMMANDS.items() if name in paths]
    if len(phrases) == 1:
        yield Guard("forbid-command", phrases[0], (word,))


def _option_word(option: str) -> str:
    """Return the word by which to tell an option: `test_dep` for `-tags test_dep`, `CI` for `CI=1`."""
    return option.split()[-1] if " " in option else option.partition("=")[0]


def _with_managers_quoted(sentence: Sentence) -> Sentence:
    """Return a sentence with each package manager's name as a span, since "use uv, never pip" often has none."""
    spans = iter(sentence.spans)
    name = rf"(?<![A-Za-z0-9_.-])(?:{_MANAGER_NAMES})(?: install)?(?![A-Za-z0-9_-])"
    found = [next(spans) if word == SPAN else word for word in re.findall(f"{SPAN}|{name}", sentence.text)]
    return Sentence(re.sub(name, SPAN, sentence.text), tuple(found))


def _phrase(span: str) -> str:
    """Return a quoted command up to its first placeholder."""
    return re.split(r" (?:[<\[{$#\"']|\.\.\.|…)", span)[0].strip()
