"""Inferring the cues of a text that has been read, with the repository as evidence."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from basecoat.delivery import mentions, moments, topic_words
from basecoat.delivery.cues import Cues
from basecoat.delivery.evidence import MAX_NAMESAKES, Evidence
from basecoat.delivery.topics import LONG, PARAGRAPH, Reading
from basecoat.model import MOMENTS, tokens
from basecoat.project.file_kinds import kinds_of
from basecoat.shell.purposes import CHECKS

MAX_CUES = 12

_FILE_CHANCE = 0.04
"""A guess at the part of all tasks that touch a file which is worth naming in instructions."""
_REFERENCE_TOKENS = 50
"""What a description may cost an average task through its globs. So a map of the whole repository gets none."""
_NARROW = 0.1
"""A folder in a heading is a cue, whatever that costs, if it holds no more of the code than this."""
_PAGE = re.compile(r"(?i)\.mdc?$|^\.(?:agents|claude|cursor)/")
_COMMAND_ENTRY = re.compile(r"[-*+] `[^`]+`(?: [-–—]|:) [^`.]*\.?")
"""A line of a list of commands. Its verb, as in "Start the server", gives no order."""
_EARLY = {"code", "tests", "docs"}
_LATE = {"commit", "pr"}
_NAMES = 3
_NAME_LENGTH = 8
_TRIGGER_WORDS = 3


class Inferred(NamedTuple):
    """`reason` says why, in a few words. A text that `is_reference` describes something, or is a recipe."""

    cues: Cues = Cues()
    reason: str = ""
    is_reference: bool = False


def cues_of(reading: Reading, evidence: Evidence, *, section_tokens: int = 0) -> Inferred:
    """Return the cues for a text in a section of this size. There are none if nothing shows when it applies."""
    inferred = _cues(reading, evidence)
    if _is_seldom_needed(reading, inferred.cues, section_tokens):
        return reference(reading, evidence)
    if inferred.is_reference and _is_signpost(reading, section_tokens):
        return _at({"code"}, reading, evidence, "points to a page")
    return inferred


def reference(reading: Reading, evidence: Evidence) -> Inferred:
    """Return cues for a description or a recipe, from the files, commands and subject that it names."""
    folder = [glob for glob in _folders(reading, evidence)[-1:] if evidence.share(glob) <= _NARROW]
    files = _affordable(_files(reading, evidence), reading.tokens, evidence)
    cues = Cues(
        apply_to=tuple(dict.fromkeys([*folder, *files])),
        triggers=(*_subject(reading), *_names(reading)),
        commands=_phrases(reading, unless={"commit"}),
    )
    named = [*cues.apply_to, *cues.commands, *cues.triggers]
    return Inferred(cues, f"reference on {_some(named)}" if named else "reference", is_reference=True)


def _cues(reading: Reading, evidence: Evidence) -> Inferred:
    if reading.is_recipe and not (reading.is_brief and "order" in reading.says):
        if "commit" in reading.says and reading.is_brief and not reading.named.commands:
            return _at({"commit"}, reading, evidence, "about commits")
        return reference(reading, evidence)
    if _is_about_messages(reading):
        return _at({"commit"}, reading, evidence, "about commit messages")
    if when := moments.by_heading(reading):
        return _at(when, reading, evidence, f"under “{reading.title}”")
    if when := moments.by_commands(reading):
        return _at(when, reading, evidence, f"names {_some(reading.named.commands)}")
    return reference(reading, evidence) if _is_described(reading) else _rule(reading, evidence)


def _is_about_messages(reading: Reading) -> bool:
    """Return whether a text is on commit messages alone: a heading says so, or it opens so and names no other work."""
    if any("message" in topic_words.of_sentences(heading) for heading in reading.headings):
        return True
    names_other_work = bool(reading.says & {"code", "changelog", "docs", "checks"})
    return reading.is_brief and not names_other_work and bool(reading.opens_with("message"))


def _is_seldom_needed(reading: Reading, cues: Cues, section_tokens: int) -> bool:
    """Return whether a text would cost most tasks much and help few, if it came by these cues or stayed."""
    if reading.is_brief and reading.opens_with("order"):
        return False
    when = set(cues.when)
    if "code" in when and _is_detail(reading, section_tokens):
        return True
    if "ban" in reading.says or not reading.headings:
        return False
    if when and when <= _LATE:
        return not reading.is_brief and not reading.nearest_topics & _LATE
    if not any(cues) and reading.is_table and "rules" not in reading.topics:
        return True
    return bool(when & _EARLY or not any(cues)) and _has_own_subject(reading)


def _has_own_subject(reading: Reading) -> bool:
    """Return whether a text goes into a subject that its heading names, such as "Billing"."""
    if reading.nearest_topics or (reading.is_brief and "order" in reading.says):
        return False
    return reading.tokens > PARAGRAPH and (reading.is_concrete or not reading.is_rule)


def _is_detail(reading: Reading, section_tokens: int) -> bool:
    """Return whether a text explains particular code at length, which most work on code does not need."""
    named = reading.named
    if tokens(named.prose) <= PARAGRAPH or not (named.identifiers or named.globs) or reading.is_list_of_rules:
        return False
    nearest = reading.nearest_topics
    if "rules" in nearest and reading.is_brief:
        return False
    is_dense = len(named.identifiers) > _NAMES and not reading.is_brief
    if "order" not in reading.says or (is_dense and "ban" not in reading.says):
        return True
    return section_tokens > LONG and not (nearest and reading.is_brief)


def _is_signpost(reading: Reading, section_tokens: int) -> bool:
    """Return whether a section does no more than name a page to read, which costs little at any time."""
    return 0 < section_tokens <= PARAGRAPH and not reading.is_recipe and any(map(_PAGE.search, reading.named.globs))


def _is_described(reading: Reading) -> bool:
    """Return whether a text only describes something. That takes a sign, since a rule may be worded as a fact."""
    if reading.named.commands and _COMMAND_ENTRY.fullmatch(reading.named.prose) and "ban" not in reading.says:
        return True
    if reading.is_rule:
        return reading.tokens > LONG and bool(reading.headings) and not reading.is_list_of_rules
    if reading.is_listing or reading.topics & {"reference", "task", "verify"}:
        return True
    return (reading.is_concrete and not reading.is_brief) or not reading.named.prose.strip()


def _rule(reading: Reading, evidence: Evidence) -> Inferred:
    """Return cues for a rule whose heading names no moment. A broad moment is safer than a guess at its files."""
    # A page that a rule names is what to read, not where the rule applies.
    files = tuple(glob for glob in _files(reading, evidence) if not _PAGE.search(glob))
    by_name = Cues(apply_to=files, triggers=_names(reading), commands=_phrases(reading))
    is_particular = reading.headings and "rules" not in reading.topics
    is_plain_rule = reading.is_rule and (reading.is_brief or reading.is_list_of_rules)
    is_guess = reading.is_brief and not reading.named.globs
    if files and is_particular and reading.is_concrete and not is_plain_rule and not is_guess:
        return Inferred(by_name, f"about {_some(files)}")
    if when := moments.by_words(reading):
        return _at(when, reading, evidence, f"a rule about {', '.join(_in_order(when))}")
    if reading.headings and not is_particular and any("code" in kinds_of(glob) for glob in files):
        # "Read settings through config.py" is for every file but that one.
        return _at({"code"}, reading, evidence, "a rule about code")
    if not any(glob in files for glob in reading.named.globs):
        return Inferred()
    if "editing" in reading.says or not is_plain_rule:
        return Inferred(by_name, f"a rule for {_some(files)}")
    # "New endpoints go in api/v2/" is broken by work elsewhere, and "Never run release.sh" before its cue fires.
    return _at({"code"}, reading, evidence, "a rule about code") if any(map(evidence.share, files)) else Inferred()


def _at(when: set[str], reading: Reading, evidence: Evidence, reason: str) -> Inferred:
    """Return cues for these moments, narrowed to the folder or the programming language that a heading names."""
    suffixes = [suffix for heading in reading.headings for suffix in topic_words.suffixes_of(heading)]
    languages = [f"*.{suffix}" for suffix in dict.fromkeys(suffixes) if evidence.suffixes[suffix]]
    apply_to = tuple(_folders(reading, evidence)[-1:] or languages)
    if "code" in when and not apply_to:
        named_kinds = {kind for glob in reading.named.globs for kind in kinds_of(glob)}
        when = when | (named_kinds & {"deps", "ci"})
        if evidence.has_little_code:
            when |= {"docs", "verify"}
    commands = _phrases(reading, unless=CHECKS | {"commit", "pr"})
    return Inferred(Cues(apply_to=apply_to, commands=commands, when=_in_order(when)), reason)


def _folders(reading: Reading, evidence: Evidence) -> list[str]:
    """Return globs for the folders that a text's headings name, outermost first."""
    return [glob for title in reading.headings for glob in mentions.find(title, evidence).globs if "/*" in glob]


def _files(reading: Reading, evidence: Evidence) -> tuple[str, ...]:
    """Return globs for the files that a text singles out, by their paths, by names in them or by its heading."""
    found = [*reading.named.globs, *filter(None, map(evidence.named_after, _names(reading)))]
    for heading in reading.headings[-2:]:
        found += mentions.find(heading, evidence).globs
        if not topic_words.of_heading(heading) - {"recipe", "task"} and len(heading.split()) <= _TRIGGER_WORDS:
            words = [heading, *re.findall(r"[A-Za-z][\w-]{3,}", heading)]
            found += filter(None, map(evidence.named_after, words))
    return tuple(glob for glob in dict.fromkeys(found) if evidence.namesakes(glob) <= MAX_NAMESAKES)


def _affordable(apply_to: Sequence[str], size: int, evidence: Evidence) -> tuple[str, ...]:
    """Return the globs without the widest, so that a text of this size costs an average task little."""
    chances = {glob: max(evidence.share(glob), _FILE_CHANCE) for glob in apply_to}
    while chances and min(sum(chances.values()), 1) * size > _REFERENCE_TOKENS:
        widest = max(chances.values())
        if widest == _FILE_CHANCE and len(chances) <= MAX_NAMESAKES:
            break
        chances = {glob: chance for glob, chance in chances.items() if chance < widest}
    return tuple(chances)


def _names(reading: Reading) -> tuple[str, ...]:
    """Return the identifiers in a text, unless it has so many that it is about none of them."""
    names = tuple(name for name in reading.named.identifiers if len(name) >= _NAME_LENGTH)
    return names if len(names) <= _NAMES else ()


def _subject(reading: Reading) -> tuple[str, ...]:
    """Return the nearest heading as a phrase that a prompt on its subject would hold."""
    if not reading.headings:
        return ()
    phrase = re.sub(r"[(（].*|^[\W\d]+|[*`]", "", reading.headings[-1]).strip().lower()
    words = re.findall(r"[\w-]+", re.split(r"[:：,&/]| [—–-] ", phrase)[0])
    return (" ".join(words[:_TRIGGER_WORDS]),) if words else ()


def _phrases(reading: Reading, unless: Iterable[str] = ()) -> tuple[str, ...]:
    """Return the commands that a text names, without those of some kinds."""
    wanted = [phrase for phrase, kinds in reading.named.commands.items() if kinds.isdisjoint(unless)]
    return tuple(wanted[:MAX_CUES])


def _in_order(when: set[str]) -> tuple[str, ...]:
    return tuple(moment for moment in MOMENTS if moment in when)


def _some(names: Iterable[str]) -> str:
    first, *others = names
    return f"{first} and {len(others)} more" if others else first
