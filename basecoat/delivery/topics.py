"""What a text is about, from its headings, its words and what it names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from basecoat import prose
from basecoat.delivery import mentions, topic_words
from basecoat.delivery.evidence import Evidence
from basecoat.delivery.mentions import Mentions
from basecoat.markdown import LIST_MARK
from basecoat.model import tokens
from basecoat.shell.purposes import CHECKS

# Sizes in tokens. On real commits, the shorter a passage was, the more often it was needed for what it cost.
SENTENCE = 35
PARAGRAPH = 60
BRIEF = 120
LONG = 250

WORK = {"code", "tests", "verify", "commit", "pr", "docs", "changelog", "deps", "ci"}
"""The topics that name a kind of work."""

_TABLE_LINES = 6
_CODE_OR_ADDRESS = re.compile(r"`[^`]*`|\]\([^)]*\)|\S*/\S*/\S*")
_ASIDE = re.compile(r"\([^()]*\)")
_DRAWN = re.compile(r"[├└→▶]|^\s*\|")
_FILE_ENTRY = re.compile(r"\s*[-*+] [*`\[]*[\w.-]*(?:/|\.\w+[*`\]])")
_ITEM = re.compile(rf"(?m)^ *{LIST_MARK} ")


class Reading(NamedTuple):
    """`topics` come from `title`, which is one of the `headings`, and `says` from the text's own words."""

    title: str
    topics: set[str]
    says: set[str]
    named: Mentions
    headings: tuple[str, ...]
    tokens: int
    is_listing: bool

    @property
    def is_brief(self) -> bool:
        """Whether it costs so little that it can come at the earliest moment that may need it."""
        return self.tokens <= BRIEF

    @property
    def nearest_topics(self) -> set[str]:
        """The topics of its own heading. A text above all headings is taken for rules."""
        return topic_words.of_heading(self.headings[-1]) if self.headings else {"rules"}

    def opens_with(self, *topics: str) -> set[str]:
        """Return those of the topics that its first sentence has, without asides."""
        first = "".join(prose.sentences(self.named.prose)[:1])
        return topic_words.of_sentences(_ASIDE.sub("", first), topics)

    @property
    def is_table(self) -> bool:
        return self.named.prose.count("\n|") >= _TABLE_LINES

    @property
    def is_rule(self) -> bool:
        """Whether it tells the reader what to do. Under a heading of rules, a plain statement does."""
        if self.is_listing:
            return False
        return "order" in self.says or bool(self.topics & {"rules", "ban", "conduct"})

    @property
    def is_list_of_rules(self) -> bool:
        """Whether it is long only because it is many rules under one introduction."""
        items = _ITEM.split(self.named.prose)[1:]
        orders = sum("order" in topic_words.of_sentences(item, ["order"]) for item in items)
        return len(items) > 2 and ("rules" in self.topics or 2 * orders >= len(items))

    @property
    def is_recipe(self) -> bool:
        """Whether it is for a job that few tasks include, such as a release."""
        return _is_recipe(self.topics)

    @property
    def is_concrete(self) -> bool:
        """Whether it names any code, file or command."""
        return bool(self.named.shows_code or self.named.globs or self.named.commands)

    @property
    def is_about_checks(self) -> bool:
        """Whether it shows how to test, lint or build, with a command that is known or that it says is for that."""
        return bool(self.command_kinds & CHECKS or (self.named.commands and "checks" in self.says))

    @property
    def command_kinds(self) -> set[str]:
        return {kind for kinds in self.named.commands.values() for kind in kinds}


def read(text: str, evidence: Evidence, headings: Sequence[str] = ()) -> Reading:
    """Return what a text is about. `headings` are those above it, outermost first."""
    named = mentions.find(text, evidence)
    title, topics = "", set[str]()
    for heading in headings:
        found = topic_words.of_heading(_CODE_OR_ADDRESS.sub("", heading))
        if _overrules(found, topics):
            title, topics = heading, found
    says = topic_words.of_sentences(_CODE_OR_ADDRESS.sub("``", named.prose) + named.comments)
    gives_orders = "order" in says or topics == {"rules"}
    is_listing = _is_listing(text, gives_orders)
    return Reading(title, topics, says, named, headings=tuple(headings), tokens=tokens(text), is_listing=is_listing)


def _is_recipe(topics: set[str]) -> bool:
    return "recipe" in topics and not topics & (WORK - {"verify", "docs"})


def _overrules(inner: set[str], outer: set[str]) -> bool:
    """Return whether a heading's topics replace those of the one above it. The steps of a recipe stay part of it."""
    if "ban" in outer:
        return False
    if _is_recipe(outer):
        return bool(inner & {"code", "conduct", "ban", "commit", "pr"})
    return bool(inner & {*WORK, "recipe", "conduct", "ban"}) or (bool(inner) and not outer & WORK)


def _is_listing(text: str, gives_orders: bool) -> bool:
    """Return whether a text is a drawing, a long table or a list of files."""
    lines = text.split("\n")
    drawn = sum(bool(_DRAWN.search(line)) for line in lines)
    if drawn > max(len(lines) / 2, _TABLE_LINES):
        return not gives_orders or tokens(text) > LONG
    entries = sum(bool(_FILE_ENTRY.match(line)) for line in lines)
    return not gives_orders and entries > len(lines) / 2
