"""Finds a plain word that is stated to be the password, as in "the password is swordfish".

Such a word has to be in quotes or to end the sentence, and must not describe a password, as "required" does.
"""

import re
from collections.abc import Iterator

from basecoat.safety.hints import Hint, says_changed
from basecoat.safety.text_views import Span, View, pattern
from basecoat.safety.values import is_description, is_password

_BEFORE, _AFTER = 40, 130
_STATEMENT = (
    r"(?:word|wort|phrase|ort|oord|\?a)?\*{0,2}"  # the rest of the hint
    r"(?P<link>(?: (?:for|of|on)(?: [\w.@-]++){1,4}?| \(\w+\))?"  # whose it is
    r"(?: (?:is now|is still|is|was|will be|to|ist|lautet|est|es|\?):? |'s | ?:\*{0,2} | -> )|[ (]|\? ?)"
    r"""(?P<quote>["'`]?)(?P<word>[a-z]{6,20}+)(?P=quote)(?![\w-])"""
)
_NAMED_AFTERWARDS = r"""(?P<quote>["'`])(?P<word>[a-z]{6,20}+)(?P=quote) (?:is|was|as) (?:the|my|our) (?:\w+ )?$"""
# The end of `smtp.login("bob", "…")`, of `auth=("bob", "…")` and of `page.fill("#password", "…")`.
_AFTER_ACCOUNT = r"""(?:in\(|=\()["'][\w.@-]++["'], ?["'](?P<word>[a-z]{6,20}+)["']\)"""
_AFTER_SELECTOR = r"""word["'], ?["'](?P<word>[a-z]{6,20}+)["']\)"""
_SENTENCE_END = r"[.!]?[ \t]*+(?:[\r\n\v]|$)|[.!] |, (?:try|please)\b| on (?:that|this|the) "
_LAST_NOUN = r"(?:word|phrase)(?: (?:for|of|on|to) |[.,!]|\s*$)"  # not "the password field"
# These are matched against the text in front of the hint.
_AFTER_USER = r"\buser(?:name)? [\w.@-]+(?:,| and) $"
_CONDITION = r"\b(?:if|when|whether|unless|where|what|how|why|that|sure|no|an?|your)\b[^.,;:\n]*$"


def find(view: View, hints: list[Hint]) -> Iterator[Span]:
    for hint in hints:
        found = _in_call(view, hint) or _in_sentence(view, hint)
        if not found:
            continue
        start, end = found.span("word")
        word = view.text[start:end]
        if word[1:].islower() and not is_description(word) and is_password(word, literal=True):
            yield start, end, "password"


def _in_call(view: View, hint: Hint) -> re.Match[str] | None:
    """Match a call that logs in with the word, or types it into a password field."""
    if view.lower.startswith(("login(", "auth=("), hint.start):
        return pattern(_AFTER_ACCOUNT).match(view.lower, hint.end)
    if view.lower.endswith("#", 0, hint.start):
        return pattern(_AFTER_SELECTOR).match(view.lower, hint.end)
    return None


def _in_sentence(view: View, hint: Hint) -> re.Match[str] | None:
    """Match a sentence that gives the word as the password, after the hint or in front of it."""
    if hint.kind == "account":
        return None
    statement = pattern(_STATEMENT).match(view.lower, hint.end, hint.end + _AFTER)
    if statement and _states_value(view, hint, statement):
        is_label = view.text[statement.start("word")].isupper() and ":" in statement["link"]  # as in translations
        return None if is_label else statement
    if view.lower.endswith(" ", 0, hint.start) and pattern(_LAST_NOUN).match(view.lower, hint.end):
        return pattern(_NAMED_AFTERWARDS).search(view.lower, max(0, hint.start - _BEFORE), hint.start)
    return None


def _states_value(view: View, hint: Hint, statement: re.Match[str]) -> bool:
    """Whether the sentence gives its word as the password itself."""
    before = view.lower[max(0, hint.start - _BEFORE) : hint.start]
    link = statement["link"].strip()
    if link.endswith(("to", "to:")) and not says_changed(before):
        return False
    if link == "(":
        return bool(statement["quote"]) and before.endswith(("set", "set_", "with"))
    if statement["quote"]:
        return bool(link) or before.endswith(("the ", "with ", "and ", "use "))
    if not pattern(_SENTENCE_END).match(view.lower, statement.end()):
        return False
    if hint.kind == "foreign":
        # Only English descriptions are known, but in another script a sentence seldom ends in Latin letters.
        return bool(link) and not view.text[hint.start].isascii()
    if not link:
        return bool(pattern(_AFTER_USER).search(before))
    return not pattern(_CONDITION).search(before)
