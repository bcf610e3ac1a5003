"""What the wording of a block of Markdown shows: that it forbids something, or that it needs its neighbour."""

import re

from basecoat.library import sections

_FORBIDS = re.compile(
    r"""(?imx)
    \b(?:never|(?:must|shall|should|may)\ ?n[o'’]t|(?:you|we)\ (?:cannot|can['’]t|do\ not|don['’]t)(?!\ find|\ know)
        |forbidden|prohibited|banned|disallowed|off.limits|not\ (?:allowed|permitted|to\ be)|under\ no\ circum
        |refrain|no\ one|nobody|nothing\ (?:may|should|must)|not\ to\ (?:use|edit|touch|commit|push|run))
    # An order not to, at the start of a clause.
    |(?:^[\W\d]*|[.:;!,—–|(-]\W*|\b(?:and|but|so|please)\ )(?:do\W+not|don['’]?t|avoid)\b
    |(?:^[\W\d]*|[.:;!—]\ \W*)no\W*\ [\w`]
    # What may not be done without leave.
    |\b(?:ask|confirm|check\ with)(?:\ \w+){0,3}\ (?:before|first)\b
    |\b(?:without|only\ (?:with|after))\ (?:\w+\ )?(?:asking|approval|permission|confirmation)
    # The commonest words for it in other languages.
    |\b(?:niemals|nie|nicht|keine?|verboten|jamais|interdit|ne\ \w+\ pas|nunca|não|prohibido|proibido|vietato|nooit
        |никогда|нельзя|запрещено)\b|^\W*не\ |[❌🚫⛔]|禁止|不要|不得|严禁|ないで|ないこと|いけない|금지|지\ 마
    """
)
_WARNING = re.compile(
    r"(?i)\b(?:never|don['’]?ts?|do not|not to|avoid|forbidden|prohibit|hard rules|anti-?patterns?|refuse|restrictions"
    r"|bad practices?|banned|off.limits|not allowed|must not|ask first)|[❌🚫⛔]|禁止"
)
_COMMENT = re.compile(r"(?i)(?:#|//|--) .*\b(?:never|do not|don['’]t) (?:run|use this|edit)\b")
_POINTS_AHEAD = re.compile(
    r"(?i)\b(?:following|as follows|below|these|like (?:this|so))\b|\b(?:this|here)\W*$"
    r"|^\W*(?:only|if|when|unless|before|after|while|during)\b[^,]*$"
)
_POINTS_BACK = re.compile(
    r"""(?ix)
    \s*→|[\W\d]*(?:(?:then|otherwise|instead|however|but|except(?:ions?)?|the\ (?:only\ )?exception|unless|afterwards
        |in\ that\ case|if\ (?:so|not)|for\ example|that|they|such|doing\ so)\b
    |(?:examples?|good|bad|wrong|right|(?:in)?correct|why|reason|rationale)\W*:
    |(?:[\w'’*]+\ ){0,3}(?:it|them|those|these|this(?!\ (?:project|repo|code|file|doc|instruction|guide)))\b
    |[^.\n]*\b(?:the|of\ the|listed|shown|commands?|steps?|rules?)\ above\b)
    """
)


def forbids(text: str) -> bool:
    return bool(_FORBIDS.search("".join(line for line, in_code in sections.lines(text) if not in_code)))


def warns_in_comment(code: str) -> bool:
    return bool(_COMMENT.search(code))


def is_warning(heading: str) -> bool:
    """Whether all that stands under this heading is what not to do."""
    return bool(_WARNING.search(heading))


def is_open(text: str) -> bool:
    return text.rstrip("*_ \n").endswith((":", "："))


def introduces(paragraph: str) -> bool:
    """Whether it is about what comes next: it says so, or it is a label rather than a sentence."""
    is_label = len(paragraph.split()) <= 6 and not paragraph.rstrip("*_ \n").endswith((".", "。"))
    return is_open(paragraph) or is_label or bool(_POINTS_AHEAD.search(paragraph))


def awaits_conditions(paragraph: str) -> bool:
    """As "You may skip review if:" does. With fewer conditions, it would allow more."""
    return bool(re.search(r"(?i)\b(?:if|when|unless|provided|as long as|all of)\b[^,.]*\W*$", paragraph))


def leans_back(text: str) -> bool:
    """Whether it is about what came before, as "Otherwise, ask" and "Never edit it" are."""
    return bool(_POINTS_BACK.match(text))
