"""Inferring a text's cues from its headings, its words and what it names, with the repository as evidence."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from basecoat.delivery import mentions, vocabulary
from basecoat.delivery.cues import Cues
from basecoat.delivery.evidence import MAX_NAMESAKES, Evidence
from basecoat.delivery.mentions import Mentions
from basecoat.library import globs
from basecoat.model import MOMENTS, tokens
from basecoat.project.kinds import kinds_of
from basecoat.shell.kinds import CHECKS

MAX_CUES = 12
BRIEF = 120
"""A rule of up to this many tokens costs so little that it is sent at the earliest moment that may need it."""
LONG = 250
"""A text of more tokens than this is reference, unless its heading names a moment."""

_WORK = {"code", "tests", "verify", "commit", "pr", "docs", "changelog", "deps", "ci"}
_FILE_CHANCE = 0.04
"""A guess at the part of all tasks that touch a file which is worth naming in instructions."""
_REFERENCE_TOKENS = 80
"""What a description may cost an average task through its globs. So a map of the whole repository gets none."""
_PAGE = re.compile(r"(?i)\.mdc?$|^\.(?:agents|claude|cursor)/")
_ITEM = re.compile(r"(?m)^ *(?:[-*+]|\d+[.)]) ")
_SENTENCE = 35
_DETAIL = 60
_NARROW = 0.25
_TABLE_LINES = 6
_NAME_LENGTH = 8
_TRIGGER_WORDS = 3


class Reading(NamedTuple):
    """What a text is about. `topics` come from the heading `title`, and `says` from the text's own words."""

    title: str
    topics: set[str]
    says: set[str]
    named: Mentions
    headings: tuple[str, ...]
    tokens: int
    is_listing: bool

    @property
    def is_rule(self) -> bool:
        """Whether it tells the reader what to do. Under a heading of rules, a plain statement does."""
        if self.is_listing:
            return False
        return "order" in self.says or bool(self.topics & {"rules", "ban", "conduct"})

    @property
    def is_about_checks(self) -> bool:
        """Whether it shows how to test, lint or build, with a command that is known or that it says is for that."""
        return bool(self.command_kinds & CHECKS or (self.named.commands and "checks" in self.says))

    @property
    def command_kinds(self) -> set[str]:
        return {kind for kinds in self.named.commands.values() for kind in kinds}


class Inferred(NamedTuple):
    """`reason` says why, in a few words. A text that `is_reference` describes something, or is a recipe."""

    cues: Cues = Cues()
    reason: str = ""
    is_reference: bool = False


def infer(text: str, evidence: Evidence, *, headings: Sequence[str] = (), citations: Sequence[str] = ()) -> Inferred:
    """The cues for one memory, which are none if nothing shows when it applies. `citations` are paths."""
    reading = read(text, evidence, headings)
    cited = tuple(dict.fromkeys(map(globs.literal, citations)))
    if cited:
        return Inferred(Cues(apply_to=cited, commands=_phrases(reading)), f"cites {_some(citations)}")
    return cues_of(reading, evidence)


def read(text: str, evidence: Evidence, headings: Sequence[str] = ()) -> Reading:
    """What a text under these headings, outermost first, is about."""
    named = mentions.find(text, evidence)
    title, topics = "", set[str]()
    for heading in headings:
        found = vocabulary.of_heading(re.sub(r"`[^`]*`|\S*/\S*/\S*", "", heading))
        if _overrules(found, topics):
            title, topics = heading, found
    says = vocabulary.of_sentences(re.sub(r"`[^`]*`|\]\([^)]*\)", "``", named.prose) + named.comments)
    return Reading(title, topics, says, named, tuple(headings), tokens(text), _is_listing(text, says))


def _is_listing(text: str, says: set[str]) -> bool:
    """Whether it is a drawing, a long table or an entry in a list of files."""
    lines = text.split("\n")
    drawn = sum(bool(re.search(r"[├└→▶]|^\s*\|", line)) for line in lines)
    if drawn > max(len(lines) / 2, _TABLE_LINES) and ("order" not in says or tokens(text) > LONG):
        return True
    entries = sum(bool(re.match(r"\s*[-*+] [*`\[]*[\w.-]*(?:/|\.\w+[*`\]])", line)) for line in lines)
    return "order" not in says and entries > len(lines) / 2


def _overrules(inner: set[str], outer: set[str]) -> bool:
    """Whether a heading's topics replace those of the heading above it. The steps of a recipe stay part of it."""
    if _is_recipe(outer):
        return bool(inner & {"code", "conduct", "ban", "commit", "pr"})
    return bool(inner & {*_WORK, "recipe", "conduct", "ban"}) or (bool(inner) and not outer & _WORK)


def cues_of(reading: Reading, evidence: Evidence, *, section_tokens: int = 0) -> Inferred:
    """The cues for a text that has been read, in a section of this size."""
    inferred = _plain_cues(reading, evidence)
    if inferred.cues.when[:1] == ("code",) and _is_detail(reading, section_tokens):
        return reference(reading, evidence)
    return inferred


def _is_detail(reading: Reading, section_tokens: int) -> bool:
    """Whether a text explains particular code at length, which most work on code does not need."""
    named = reading.named
    if tokens(named.prose) <= _DETAIL or not (named.identifiers or named.globs) or _is_list_of_rules(reading):
        return False
    nearest = vocabulary.of_heading(reading.headings[-1]) if reading.headings else {"rules"}
    if "rules" in nearest and reading.tokens <= BRIEF:
        return False
    return "order" not in reading.says or (section_tokens > LONG and (not nearest or reading.tokens > BRIEF))


def _plain_cues(reading: Reading, evidence: Evidence) -> Inferred:
    is_brief = reading.tokens <= BRIEF
    if _is_recipe(reading.topics) and not (is_brief and "order" in reading.says):
        is_on_commits = "commit" in reading.says and is_brief and not reading.named.commands
        return _at({"commit"}, reading, evidence, "about commits") if is_on_commits else reference(reading, evidence)
    if moments := _by_heading(reading):
        return _at(moments, reading, evidence, f"under “{reading.title}”")
    is_mostly_commands = tokens(reading.named.prose) < _SENTENCE and bool(reading.command_kinds & CHECKS)
    if reading.is_about_checks and (is_mostly_commands or (is_brief and not reading.named.shows_code)):
        moments = {"verify"} | reading.says & {"tests"} if reading.named.prose.strip() else {"verify"}
        return _at(moments, reading, evidence, f"names {_some(reading.named.commands)}")
    return reference(reading, evidence) if _is_described(reading) else _rule(reading, evidence)


def _is_described(reading: Reading) -> bool:
    """Whether a text only describes something. That takes a sign of it, since a rule may be worded as a fact."""
    if reading.is_listing:
        return True
    if reading.is_rule:
        return reading.tokens > LONG and bool(reading.headings) and not _is_list_of_rules(reading)
    is_under_description = bool(reading.topics & {"reference", "task", "verify"})
    named = reading.named
    is_explanation = reading.tokens > BRIEF and bool(named.shows_code or named.globs or named.commands)
    return is_under_description or is_explanation or not named.prose.strip()


def _is_list_of_rules(reading: Reading) -> bool:
    """Whether a text is long only because it is many rules under one introduction."""
    items = _ITEM.split(reading.named.prose)[1:]
    orders = sum("order" in vocabulary.of_sentences(item) for item in items)
    return len(items) > 2 and ("rules" in reading.topics or 2 * orders >= len(items))


def _rule(reading: Reading, evidence: Evidence) -> Inferred:
    """Cues for a rule whose heading names no moment. A broad moment is safer than a guess at its files."""
    # A page that a rule names is what to read, not where the rule applies.
    files = tuple(glob for glob in _files(reading, evidence) if not _PAGE.search(glob))
    by_name = Cues(apply_to=files, triggers=_names(reading), commands=_phrases(reading))
    is_particular = reading.headings and "rules" not in reading.topics
    is_long = reading.tokens > BRIEF and not _is_list_of_rules(reading)
    if files and is_particular and (is_long or not reading.is_rule):
        return Inferred(by_name, f"about {_some(files)}")
    if moments := _by_words(reading):
        return _at(moments, reading, evidence, f"a rule about {', '.join(_in_order(moments))}")
    if files and any(glob in files for glob in reading.named.globs):
        return Inferred(by_name, f"a rule for {_some(files)}")
    return Inferred()


def reference(reading: Reading, evidence: Evidence) -> Inferred:
    """Cues for a description or a recipe, from the files, commands and subject that it names."""
    own = [glob for glob in _folders(reading, evidence)[-1:] if evidence.share(glob) <= _NARROW]
    apply_to = tuple(dict.fromkeys([*own, *_affordable(_files(reading, evidence), reading.tokens, evidence)]))
    commands = _phrases(reading, unless={"commit"})
    triggers = (*_subject(reading), *_names(reading))
    named = [*apply_to, *commands, *triggers]
    reason = f"reference on {_some(named)}" if named else "reference"
    return Inferred(Cues(apply_to, triggers, commands), reason, is_reference=True)


def _is_recipe(topics: set[str]) -> bool:
    """Whether a heading is of a job that few tasks include, such as a release."""
    return "recipe" in topics and not topics & (_WORK - {"verify", "docs"})


def _by_heading(reading: Reading) -> set[str]:
    """The moments that a text's heading names, and those that its own words add."""
    topics, says, named = reading.topics, reading.says, reading.named
    is_brief = reading.tokens <= BRIEF
    moments = topics & {"code", "commit", "pr", "docs", "deps", "ci"}
    is_inherited = reading.title != reading.headings[-1] if reading.headings else False
    is_explanation = not reading.is_rule and ("reference" in topics or (is_inherited and not is_brief))
    if reading.is_listing or (is_explanation and named.prose.strip()):
        moments -= {"code", "docs", "deps"}
    if "tests" in topics and (named.shows_code or not reading.is_about_checks):
        moments |= {"tests", "verify"} if is_brief else {"tests"}
    if "changelog" in topics or (moments and is_brief and "changelog" in says):
        moments |= {"docs", "verify"}
    if "task" in topics and is_brief and "toolchain" in says:
        moments.add("verify")
    if "verify" in topics and not named.commands:
        moments.add("code" if named.shows_code else "verify")
    if reading.is_about_checks and (topics & {"tests", "verify"} or (moments and is_brief)):
        moments.add("verify")
    if moments in ({"docs"}, {"deps"}) and "order" in says and is_brief:
        moments.add("verify")
    is_off_topic = not topics & {"tests", "verify"} and not topics & says and not named.commands
    if moments and reading.tokens <= LONG and is_off_topic and (named.shows_code or "code" in says):
        moments.add("code")
    if moments and "with-change" in says and is_brief:
        moments.add("code")
    return moments


def _by_words(reading: Reading) -> set[str]:
    """The moments that a rule's own words name."""
    says, kinds = reading.says, reading.command_kinds
    is_concrete = reading.named.shows_code or reading.named.globs or reading.named.commands
    if not is_concrete and (reading.tokens > _SENTENCE or not reading.is_rule):
        return {"code"} & says
    moments = says & {"code", "tests", "commit", "pr", "docs", "deps"} | kinds & {"commit", "pr"}
    if reading.named.shows_code or "with-change" in says:
        moments.add("code")
    if reading.is_about_checks or says & {"changelog", "tests", "docs"}:
        moments.add("verify")
    if "changelog" in says:
        moments.add("docs")
    return moments


def _at(moments: set[str], reading: Reading, evidence: Evidence, reason: str) -> Inferred:
    """Cues for these moments, narrowed to the folder or the programming language that a heading names."""
    suffixes = [suffix for heading in reading.headings for suffix in vocabulary.suffixes_of(heading)]
    languages = [f"*.{suffix}" for suffix in dict.fromkeys(suffixes) if evidence.suffixes[suffix]]
    apply_to = tuple(_folders(reading, evidence)[-1:] or languages)
    if "code" in moments and not apply_to:
        moments = moments | {kind for glob in reading.named.globs for kind in kinds_of(glob)} & {"deps", "ci"}
    commands = _phrases(reading, unless=CHECKS | {"commit", "pr"})
    return Inferred(Cues(apply_to=apply_to, commands=commands, when=_in_order(moments)), reason)


def _folders(reading: Reading, evidence: Evidence) -> list[str]:
    """Globs for the folders that a text's headings name, outermost first."""
    return [glob for title in reading.headings for glob in mentions.find(title, evidence).globs if "/*" in glob]


def _files(reading: Reading, evidence: Evidence) -> tuple[str, ...]:
    """Globs for the files that a text singles out, by their paths, by names in them or by its heading."""
    found = [*reading.named.globs, *filter(None, map(evidence.named_after, reading.named.identifiers))]
    for heading in reading.headings[-2:]:
        found += mentions.find(heading, evidence).globs
        if not vocabulary.of_heading(heading) - {"recipe", "task"} and len(heading.split()) <= _TRIGGER_WORDS:
            words = [heading, *re.findall(r"[A-Za-z][\w-]{3,}", heading)]
            found += filter(None, map(evidence.named_after, words))
    return tuple(glob for glob in dict.fromkeys(found) if evidence.namesakes(glob) <= MAX_NAMESAKES)


def _affordable(apply_to: Sequence[str], size: int, evidence: Evidence) -> tuple[str, ...]:
    """The globs without the widest, so that a text of this size costs an average task little."""
    chances = {glob: max(evidence.share(glob), _FILE_CHANCE) for glob in apply_to}
    while chances and min(sum(chances.values()), 1) * size > _REFERENCE_TOKENS:
        widest = max(chances.values())
        if widest == _FILE_CHANCE and len(chances) <= MAX_NAMESAKES:
            break
        chances = {glob: chance for glob, chance in chances.items() if chance < widest}
    return tuple(chances)


def _names(reading: Reading) -> tuple[str, ...]:
    """The identifiers in a text, unless it has so many that it is about none of them."""
    names = tuple(name for name in reading.named.identifiers if len(name) >= _NAME_LENGTH)
    return names if len(names) <= MAX_CUES else ()


def _subject(reading: Reading) -> tuple[str, ...]:
    """The nearest heading as a phrase that a prompt on its subject would hold."""
    if not reading.headings:
        return ()
    phrase = re.sub(r"[(（].*|^[\W\d]+|[*`]", "", reading.headings[-1]).strip().lower()
    words = re.findall(r"[\w-]+", re.split(r"[:：,&/]| [—–-] ", phrase)[0])
    return (" ".join(words[:_TRIGGER_WORDS]),) if words else ()


def _phrases(reading: Reading, unless: Iterable[str] = ()) -> tuple[str, ...]:
    """The commands that a text names, without those of some kinds."""
    wanted = [phrase for phrase, kinds in reading.named.commands.items() if kinds.isdisjoint(unless)]
    return tuple(wanted[:MAX_CUES])


def _in_order(moments: set[str]) -> tuple[str, ...]:
    return tuple(moment for moment in MOMENTS if moment in moments)


def _some(names: Iterable[str]) -> str:
    first, *others = names
    return f"{first} and {len(others)} more" if others else first
