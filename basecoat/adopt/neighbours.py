"""What the wording of a block of Markdown shows about its neighbours: whether it needs the one before or after."""

import re

from basecoat import prose
from basecoat.delivery import topic_words

MORE = "(More in basecoat.)"
"""Ends a section that has lost some of its passages. Every request pays for it, so the file's end says where."""

_LABEL_WORDS = 6
_LABEL_LENGTH = 60
_POINTS_AHEAD = re.compile(
    r"(?i)\b(?:following|as follows|below|like (?:this|so)|folgende\w*|siguientes?|seguintes?|suivante?s?|следующ\w+)\b"
    r"|\b(?:this|these|here)\W*$|^\W*(?:only|if|when|unless|before|after|while|during)\b[^,.]*+\W*$"
    r"|以下|如下|下記|次の|다음|아래"
)
_OPENS_AHEAD = re.compile(r"(?i)\W*(?:the following|(?:below|here) (?:is|are))\b")
_ONLY = re.compile(r"(?i)\b(?:only|except|unless|nur|solo|apenas|seulement|только)\b|仅|のみ")
_SETS_SCOPE = re.compile(
    r"(?i)\b(?:this section|these (?:rules|guidelines|instructions|steps)|appl(?:y|ies) (?:only|to|when))\b"
    r"|本节|本規範|本规范|本節|このセクション|이 섹션"
)
_POINTS_BACK = re.compile(
    r"""(?ix)
    \s*→|[\W\d]{0,40}(?:(?:then|otherwise|instead|however|but|except(?:ions?)?|the\ (?:only\ )?exception|unless
        |afterwards|in\ that\ case|if\ (?:so|not)|for\ example|that|they|such|doing\ so
        |sonst|andernfalls|ausnahme|sinon|de\ lo\ contrario|excepción|caso\ contrário|exceção|иначе|исключение)\b
    |否则|但是|例外|例如|ただし|その場合|それ以外|단,|그렇지\ 않|예외
    |(?:examples?|good|bad|wrong|right|(?:in)?correct|why|reason|rationale)\W*:
    |(?:[\w'’*]+\ ){0,3}(?:it|them|those|these|this(?!\ (?:project|repo|code|file|doc|instruction|guide|app(?!lies))))\b
    |[^.\n]*\b(?:the|of\ the|listed|shown|commands?|steps?|rules?)\ above\b)
    """
)


def points_to_memories(text: str) -> bool:
    """Return whether a text holds a line that a move left behind."""
    return MORE in text or bool(re.search(r"(?m)^The rest is in `[^`\n]*/`", text))


def is_label(paragraph: str) -> bool:
    """Return whether a paragraph is a few words that stand for a heading, rather than a sentence."""
    is_short = len(paragraph.split()) <= _LABEL_WORDS and len(paragraph) <= _LABEL_LENGTH
    return is_short and not paragraph.rstrip("*_) \r\n").endswith((".", "。"))


def introduces(paragraph: str) -> bool:
    """Return whether a paragraph is about what comes next: it says so, or it is a label."""
    if _OPENS_AHEAD.match(paragraph):
        return True
    if prose.ends_in_colon(paragraph) or is_label(paragraph):
        return True
    return any(map(_POINTS_AHEAD.search, prose.sentences(paragraph)[-1:]))


def limits(text: str) -> bool:
    """Return whether a title or a lead forbids what follows it, or allows that only in some cases."""
    return "ban" in topic_words.of_heading(text) or bool(_ONLY.search(text))


def sets_scope(paragraph: str) -> bool:
    """Return whether a section's first paragraph says when or where the rest of the section holds."""
    return bool(_SETS_SCOPE.search(paragraph))


def refers_back(text: str) -> bool:
    """Return whether a block is about what came before, as "Otherwise, ask" and "Never edit it" are."""
    return bool(_POINTS_BACK.match(text))


def opens_with_scope(item: str) -> bool:
    """Return whether a list's first item starts by saying when or where the others hold."""
    return bool(_SETS_SCOPE.match(item.lstrip("-*+ ")))
