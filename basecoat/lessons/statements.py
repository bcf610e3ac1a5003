"""The standing rules and decisions in what someone typed.

A sentence is a rule if it is addressed to the agent, is meant to last, and makes sense outside its conversation.
Missing one costs little, as people repeat themselves; a wrong one costs a review. So doubt means no.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from basecoat.authoring import meaning
from basecoat.lessons import classify, typed

MAX_LENGTH = 400
MAX_IN_MESSAGE = 5


class Statement(NamedTuple):
    kind: str
    """`correction`, `rule` or `decision`."""
    text: str


def _pattern(source: str) -> re.Pattern[str]:
    """Line breaks and the indentation after them are only layout."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE)


_HINT = re.compile(
    r" (?:always|never|do(?:n'?t| not)|(?<!to )(?<!the )use |be using|prefer|avoid|stop(?:\W*$|\W\W| \w+ing)|quit|rule"
    r"|remember|in(?: mind| future| the future| general)|for (?:the )?future|whenever|ever\b|a habit|again[,:]"
    r"|(?<=s )(?:should|must)|(?:you|we) (?:should|must)|(?:every|each|all) (?:new|time|.{0,40}must)|(?:before|after) e"
    r"|(?:go|mov)ing forward|when (?:you|\w+ing)|(?:next|any) ?time|from (?:now|here)|generally|by default|no,|nope"
    r"|deci[ds]|chose|(?:we|i|let'?s|going)\b.{0,200} (?:because|since|so that|as |due to|to avoid)|the reason|stick"
    r"|team |convention|policy(?:\W*$| is| here| in)|repo\b|repository|code ?base|this project|actually|wrong|hate"
    r"|i like|rather you|belong|before \w+ing|you keep|told you|many times|our \w* ?(?:standard|style)"
    r"|we (?:pin|follow|require|enforce|deploy|only|opted|picked|went|settled|standardi))"
)
"""Text with none of these is not read further, which spares an import most of the work below."""

_VERB = """(?:use|run|add|put|keep|write|prefer|avoid|make|include|name|call|check|ask|show|commit|push|open|create
    |update|follow|stick|wrap|return|pass|set|import|format|test|store|log|bump|regenerate|sort|give|start|end|prefix
    |place|mock|pin|tag|rebase|squash|validate|document|reply|answer|respond|explain|tell|throw|raise|handle|leave
    |install|build|deploy|mention|sign|target|quote|indent|declare|define|mark|register|read|go|be|do|skip|lint
    |summari[sz]e|list)"""
_NO = r"(?:don'?t|do not|never|avoid)"
_CODE = r"(?:repo(?:sitory)?|project|code ?base|monorepo|team|company|org|shop|machine|workspace|package|service)"
_CLAUSE = r"(?:^|[,;] (?:and |but |so )?| [-–—] )"

# Words in front of a sentence that are not part of it. A rebuke also says that the agent got something wrong.
_REBUKE = _pattern(r"""
    (?:no+|nope|nah|wrong|ugh+|argh|stop|actually|again|not quite|incorrect
    |(?:that'?s|that is|this is) (?:wrong|not right)
    |(?:as |like )?I(?:'ve)? (?:already )?(?:told you|said)(?: already| before)?|for the (?:last|\w+th|third) time)
    (?: no)*\s*(?:[,.:;!]+|[-–—] |$|(?=(?:use (?!\w+ing)|we |don'?t |always |never )))\s*
    |actually (?=.*, not )""")
_LEAD = _pattern(r"""
    (?:and|also|but|so|oh|ok(?:ay)?|hey|hmm+|btw|fyi|please|pls|plz|just so you know|by the way|one more thing|yes
    |yeah|thanks|great|good|cool|wait|seriously|dude|well|just|important|note(?= ?:)|reminder|heads up|nit|ps
    |(?:can|could|would) you(?= (?:please )?(?:always|never|stop|quit) ))\b[\s,:;!.–—-]*""")
_NAGGED = _pattern(r"""
    \b(?:you keep|you always|how many times|keep telling|told you|not how we|you (?:\S+ ){1,4}again|why did you)\b""")

# Signs that a sentence is meant to last.
_TIME = _pattern(r"""
    \b(?:from (?:now|here) on(?: out|wards?)?|(?:going|moving) forwards?|in (?:the )?future|for (?:the )?future(?: \w+)?
    |next time|henceforth|in general|generally|as a (?:general )?rule|by default|at all times|ever again)\b""")
_PLACE = _pattern(rf"""
    \b(?:(?:in|for|on|across|throughout) (?:this|our|the whole|the entire|all our|(?:all )?my) {_CODE}s?
    |across the {_CODE}|around here|everywhere|anywhere)\b""")
_HABIT = _pattern(r"""
    (?:(?:whenever|(?:every|each|any) ?time) (?:you|we)(?!')
    |(?:before|after) (?:every|each|any|committing|pushing|merging)
    |when (?:you |(?=\w+ing))(?:add|writ|creat|chang|touch|edit|modify|commit|nam|review|open|mak)\w*\b(?! the ))
    \b[^,]{0,80}?(?:,| you (?=need|must|should|have)| (?=always|never|make sure))\s*""")
_ROUTINE = _pattern(r"\b(?:(?:before|after) (?:every|each|any) \w|(?:every|each) time you\b|whenever you (?!can|get))")
_NOTE = _pattern(r"""
    ^remember(?: that |: |, (?=.*\b(?:we|always|never|don'?t|use)\b)
    | (?=we (?:use|don|never|always)))(?!(?:\w+ ){1,2}(?:from|we|I|you)\b|I\b|it\b)
    |^(?:the |house |golden )?rule\b(?:[^:]{0,12}:| is)
    |\b(?:keep|bear) in mind(?![,:]? (?:that )?(?:I|this is|the \w+ is)\b)
    |\bfor future reference|^note for (?:the future|next time)|^don'?t forget that|^make it a (?:habit|rule)""")
_CUSTOM = _pattern(rf"""
    \b(?:our|my|the|team|house|project) (?:\w+ )?(?:convention|standard|policy|preference|style)s?
    \ (?:here |in this {_CODE} )?(?:is|are)\b(?! (?:not|broken|failing|wrong|missing))|\bby convention|^convention:""")
_CUSTOM_NEXT = _pattern(r"""
    (?:that|it)(?:'?s| is) (?:our|the|a) (?:\w+ )?(?:convention|standard|policy|rule)\b(?! (?:that|which|I))
    |(?:ever|always)\W*$""")
_ABSOLUTE = _pattern(rf"""
    (?:{_CLAUSE}(?<!but )|\b(?:please|pls|you (?:should|must|need to|have to)|sure (?:to|you|that you)|you to
    |remember to
    |let'?s) )(?:always|never(?: ever)?|(?:don'?t|do not) ever|under no circumstances (?:should|do) you)
    \ (?!(?:mind|the|an?|been|seen|heard|had|got|gets?|thought|knew|saw|said|did|was|on|in|at|when|with|again|true|false
    |null|here|there|too|good|nice|happy|fun|same|gonna|\w+(?<!e)(?<!emb)ed|\w+[^su\W]s|\w{{2,}}ing)\b)\w""")
_WE = rf"(?:{_CLAUSE}|\bbut )(?:we|our team|the team|this {_CODE})"
_WE_DO = _pattern(rf"""
    {_WE} (?:(?:always|never|(?:generally|usually)(?= use))(?: ever)?
    \ (?!get|got|have|had|know|see|saw|seem|end|hit|did|were|found|finish|forget|look|\w+(?<!e)ed\b)\w+
    |(?:only|don'?t|do not|doesn'?t|no longer) (?:use|allow|commit|push|mock|edit|put|write|store|log|deploy|do|run)\b
    (?! (?:the|anything)\b)
    |(?:prefers?|follows?|pins?|requires?|enforces?|avoids?|standardi[sz]ed? on)\b)(?! (?:it|that|them)\b)""")
_WE_USE = _pattern(rf"{_WE} (?:uses?|deploy|run|keep|write|store|name|put|indent)\b(?! (?:it|that|them)\b)")
_MINE = _pattern(r"""
    \bI(?:'d| would)?(?: (?:really|generally|usually|always|much|strongly|personally))?
    \ (?:prefer (?!not|it\b|to (?!use|have|keep|write))|rather you)|\bI (?:always|never) want\b
    |\bI don'?t want you to .* without""")
_TASTE = _pattern(r"I (?:really )?(?:like|don'?t like|hate|dislike|can'?t stand) (?!it\b|th|how|wh|you)")
_DUTY = _pattern(r"""
    (?!(?:the|it|that|this|add)\b)(?:\S+ ){1,4}(?:(?:should|must|has to|have to) (?:always|never) (?!have|happen)
    |(?:always|never) (?:go(?:es)?|lives?|belongs?) (?:in|under|through|into|next)\b)
    |(?:all|every|each|any) (?:new (?:\S+ ){1,3}(?:should|needs?|gets?|go(?:es)?)|(?:\S+ ){1,4}must)\b
    |(?!(?:the|these|those|all)\b)(?:\w+ )?(?:messages|names|functions|files|components|prs|commits|migrations|imports
    |tests|errors|branches|dates|secrets) (?:(?:should|must) (?!pass|fail|work|now|be (?:green|fixed))|belong|go in)""")
_OBLIGES = _pattern(r"\b(?:should|must|ha(?:s|ve) to|needs? to)\b")
_STOP = _pattern(r"(?:stop|quit) (?!every|any|some|no|working)\w+ing (?!(?:on |at )?(?:it|th\w+|and|for)\b)")

# Orders, which last only if something else says so.
_ORDER = _pattern(rf"""
    (?:{_VERB}|{_NO}|always|only|no(?! (?:problem|worr|idea|thanks|rush))
    |(?:you|we) (?:should|must|need to|have to)|I (?:want|need|expect|'d like) you to)\b""")
_CHOICE = _pattern(r"(?:you should (?:be )?)?(?:only )?(?:us(?:e|ing)|stick (?:to|with)) ")
_BAN = _pattern(r"(?:(?:don'?t|do not) (?:use|hard.?code|mock|catch)|prefer(?! to)|only use|stick to) ")
_FORBID = _pattern(rf"{_CLAUSE}{_NO} (?!know|think|worry|bother|care|see|get|understand|mind|have|forget|stop|be )")
_CONTRAST = _pattern(r"\b(?:instead of|rather than|not|never|over(?! the))\b")
_MANNER = _pattern(r"\b(?:without \w+ing|unless I|by hand|manually)\b")
_PARTICULAR = _pattern(r"\b(?:an?|it|them|that|there|anything|my|one|(?:instead of|rather than|not) the)\b")

# Signs that it is about this occasion only, or is not asserted at all.
_PASSING = _pattern(r"""
    \b(?:for now|right now|this time|this once|just once|today|tonight|tomorrow|yesterday|yet|temporar\w+
    |(?:at|for) the moment|(?:for|in|on) (?:this|that) (?:one|pr|task|change|commit|run|case|ticket|fix|branch|test))\b
    |^(?!never|always).*\buntil\b""")
_POINTING = _pattern(rf"""
    \b(?:(?:this|these|those)\b(?! {_CODE})|that (?:one|file|function|line|button|version|way)\b
    |(?:for|in|with|use|do|like) that\b|option \w\b|line \d+
    |the (?:first|second|third|other|last|latter|former|previous|same|old|new|attached|above)\b)""")
_UNSURE = _pattern(r"""
    \b(?:maybe|perhaps|might|not sure|wonder\w*|whether|I (?:guess|think)|haven'?t decided|what if|suppose|used to)\b
    |^if (?:we|I)\b""")
_QUESTION = _pattern(r"""
    (?:why|what|how|which|who|where|any idea|is|are|does|did
    |(?:should|shall|can|could|would|will|do|have|don'?t) (?:we|i|you|they|it))\b""")
_TASK = _pattern(r"""
    (?:(?:can|could) you )?(?:add|write|create|implement|build|make(?! sure)|change|update|fix|refactor|set|rename
    |generate) (?:a|an|the|it|this|that|me)\b""")

_BRIEF = _pattern(r"""
    (?:(?:can|could) you )?(?:write|create|implement|build|generate|I (?:need|want)(?= an? ))
    \ (?:me )?(?:an?|some|(?:unit )?tests)\b""")
_ASIDE = _pattern(r"(?:oh,? )?(?:and|also|btw|by the way|ps|one more thing|remember)\b|.*\b(?:we|our|I|my)\b")
_FEATURE = _pattern(r"""
    \bthe (?:\w+ ){0,2}(?:button|banner|spinner|modal|dialog|dropdown|toggle|page|screen|sidebar|form|menu)\b
    |\ban? (?:toast|dropdown|modal|spinner)\b|\b(?:users?|admins?|customers?|visitors?) (?:should|must|needs?)\b
    |\b(?:should|must)(?: never| always)? (?:show|display|be (?:shown|displayed|visible))\b
    |\b(?:prefer|use|like|with the) (?:red|blue|green|gr[ae]y|\d+(?:px|ms|s)?)(?:$|[.,]| instead| one| for)""")
"""What the product should do or look like is a task, however firmly it is put."""

_DECIDED = _pattern(r"""
    \b(?:(?:we|I|team)(?:'ve| have| has)? (?:\w+ly )?(?:decided|chose|chosen|picked(?! up)|opted|settled on|agreed
    |ruled out|went with|standardi[sz]ed on)|we(?:'ve| have)? (?:switched|moved|migrated) (?:to|from|off|away)(?! a )
    |(?:^|we'?re |we are |we'll |we will |let'?s )(?:going with|go with|stick(?:ing)? with|stay(?:ing)? (?:with|on)
    |adopt\w*|standardi[sz]\w+)|the reason (?:why )?we (?:use|chose|picked|went))\b
    |^(?:final )?decision(?: made)?:|^decided (?:to|on)\b""")
_PROPOSED = _pattern(r"(?:let'?s|we'll|we will|we'?re|we are|we) (?:use|using|keep|keeping|switch\w*|drop\w*)\b")
_BECAUSE = _pattern(r"""
    \b(?:because|since|so that|due to|given that|the reason|reason:|to avoid|as (?:it|they) )
    |, (?:as|so) (?:it|we|they|the|\w+s)\b""")
_NOT_WORK = _pattern(r"\b(?:meet(?:ing)?|office|lunch|holiday|vacation|call it a day|take a break|standup|go home)\b")


def find(message: str) -> list[Statement]:
    """A message with very many is a pasted document, and gives none."""
    # Looking for signs of quoting is the dearest step, so it waits until there is something to lose by it.
    if not _hints(message[: typed.MAX_MESSAGE]) or not any(_statements(list(typed.prose(message)))):
        return []
    found = list(_statements(list(typed.sentences(message))))
    return found if len(found) <= MAX_IN_MESSAGE else []


def decisions(message: str) -> list[Statement]:
    """What an assistant says was decided, with the reason."""
    if ("because" not in message and "since" not in message) or not _DECIDED.search(message):
        return []
    said = [(sentence, typed.masked(sentence)) for sentence in typed.sentences(message) if len(sentence) <= MAX_LENGTH]
    made = [text for text, bare in said if _DECIDED.search(bare) and _is_decision(bare, "")]
    return [Statement("decision", _tidy(text)) for text in made[:1]]


def _hints(text: str) -> bool:
    return bool(_HINT.search(f" {text}".lower().replace("\n", " ").replace("*", " ").replace("’", "'")))


def _statements(sentences: list[str]) -> Iterator[Statement]:
    rebuked, briefing, specifying = False, False, False
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
        if len(sentence) > MAX_LENGTH or sentence.endswith(":"):
            continue
        text, scolds = _without_lead(sentence)
        bare, rebuked = typed.masked(text), rebuked or scolds
        is_detail = specifying and not (_ASIDE.match(sentence) or _says_it_lasts(bare))
        if (rebuked or _hints(sentence) or _CUSTOM_NEXT.match(following)) and not (is_detail or _FEATURE.search(bare)):
            if _is_decision(bare, following):
                yield Statement("decision", _tidy(text if _BECAUSE.search(bare) else f"{text} {following}"))
            elif _is_rule(bare, rebuked, briefing, following) and _stands_alone(text):
                yield Statement("correction" if rebuked else "rule", _tidy(text))
        if not following:
            return
        rebuked = rebuked or bool(_NAGGED.search(bare))
        # What follows a task is taken to be about that task, unless it says otherwise.
        # After a request for something new, even "always" and "never" only specify that thing.
        briefing = briefing or bool(_TASK.match(bare))
        specifying = specifying or bool(_BRIEF.match(bare))


def _without_lead(sentence: str) -> tuple[str, bool]:
    """An order put as a question ("can you always …?") loses its question mark too."""
    rebuked = False
    while found := (rebuke := _REBUKE.match(sentence)) or _LEAD.match(sentence):
        sentence, rebuked = sentence[found.end() :], rebuked or bool(rebuke)
        sentence = sentence.removesuffix("?") if found[0].lower().endswith(" you ") else sentence
    return sentence, rebuked


def _asks(bare: str) -> bool:
    return bool(bare.rstrip("!. ").endswith("?") or _QUESTION.match(bare) or _UNSURE.search(bare))


def _is_decision(bare: str, following: str) -> bool:
    if not ((decided := _DECIDED.search(bare)) or _PROPOSED.match(bare)) or _asks(bare):
        return False
    reason = _BECAUSE.search(bare)
    choice = bare[: reason.start()] if reason else bare
    is_small = _PASSING.search(choice) or re.search(r"(?i)\b(?:use|keep) (?:an?|the) ", choice)
    if _POINTING.search(choice) or _NOT_WORK.search(choice) or (is_small and not decided):
        return False
    explains = re.match(r"(?i)(?:it|they|reason|the reason|because)\b", following) or re.match("(?i)decision", bare)
    return bool(reason or (decided and explains and 0 < len(following) < 200 and not _asks(following)))


def _is_rule(bare: str, rebuked: bool, briefing: bool, following: str) -> bool:
    return _sounds_like_rule(bare, rebuked, briefing, following) and not (_asks(bare) or _PASSING.search(bare))


def _sounds_like_rule(bare: str, rebuked: bool, briefing: bool, following: str) -> bool:
    said, _, afterthought = bare.rpartition(", ")
    if _says_it_lasts(bare) or (_CUSTOM_NEXT.match(following) and len(bare.split()) > 3):
        return True
    if _CUSTOM_NEXT.match(afterthought) and (_ORDER.match(said) or _OBLIGES.search(said)):
        return True
    # Only the first clause has to be general: the rest is usually the occasion, or the reason.
    head = re.split(r"[,;] (?!not|never)| [-–—] | because ", bare)[0]
    if _TASK.match(bare) or _POINTING.search(head):
        return False
    if _ABSOLUTE.search(bare) or _WE_DO.search(bare) or _MINE.search(bare) or _STOP.match(bare):
        return True
    if _WE_USE.search(bare):
        return rebuked or bool(_CONTRAST.search(bare) or re.search(r"(?i)\bhere\b|\buses? (?:\S+ ){1,3}for ", bare))
    return not briefing and (bool(_DUTY.match(head)) or _corrects(bare, head, rebuked))


def _says_it_lasts(bare: str) -> bool:
    if _NOTE.search(bare) or _CUSTOM.search(bare):
        return len(bare.split()) > 4
    if (habit := _HABIT.match(bare)) and _ORDER.match(_without_lead(bare[habit.end() :])[0]):
        return not _POINTING.search(bare)
    if _ROUTINE.search(bare) and _ORDER.match(bare) and not _TASK.match(bare):
        return not _POINTING.search(bare)
    if not (sign := _TIME.search(bare) or _PLACE.search(bare)):
        return False
    rest = _without_lead(f"{bare[: sign.start()]}{bare[sign.end() :]}".strip(" ,:"))[0]
    if re.match(
        r"(?i)(?:it|this|that|there|I)\b(?! (?:want|prefer))|we(?:'ll| might| may| could| will| have| need)", rest
    ):
        return False
    if not sign.start():
        is_place, is_request = sign.re is _PLACE, _TASK.match(rest) or re.match(r"(?i)find|list|show|explain", rest)
        states = re.match(r"(?i)(?:all|every|we|\w+s (?:are|go|live))\b", rest) or _OBLIGES.search(rest)
        return bool(states or (_ORDER.match(rest) and not (is_place and is_request)))
    if sign.re is _TIME:
        is_order = _ORDER.match(rest) or _OBLIGES.search(rest)
        return bool(is_order) and sign[0].lower() not in ("by default", "moving forward")
    # "Run the tests in this project" only says where.
    prescribes = re.match(rf"(?i)(?:{_NO}|always|no|we use|(?:only )?use(?! \S+ to))\b|\w+s (?:should|must) ", rest)
    return bool(prescribes and not _TASK.match(rest))


def _corrects(bare: str, head: str, rebuked: bool) -> bool:
    """With no word about how long it holds, an order lasts if it names a tool or a kind of thing, not one thing."""
    if _FORBID.search(bare) and _MANNER.search(bare):
        return True
    if _PARTICULAR.search(head):
        return False
    if _BAN.match(head):
        return True
    if _CHOICE.match(head):
        contrasts = _CONTRAST.search(head) and "here" not in head.split()
        return bool(rebuked or contrasts or re.search(r"(?i) (?:in|for) (?:all )?(?:\w+ )?\w+[^s\W]s\W*$", head))
    if _FORBID.match(head) or _TASTE.match(head):
        is_general = (
            rebuked or _TASTE.match(head) or re.match(r"(?i)avoid|\S+ (?:not )?(?:add|put|write|commit) ", head)
        )
        return bool(is_general and " the " not in head and (classify.label(bare).concepts or "," in bare))
    restates = re.match(
        r"(?i)(?:it'?s|it is|run) _+,? not |no \w+s in |no (?!new|more|other)\w+ \w+s\W*$|.*\b(?:in|on) this " + _CODE,
        head,
    )
    return rebuked and bool(restates or (", not " in head and classify.label(head).concepts))


def _stands_alone(text: str) -> bool:
    """Tomorrow, "never do that again" means nothing."""
    vague = {*meaning.signed("again use like prefer way thing them more anymore hate next time"), "not"}
    return any(term not in vague for clause in meaning.clauses(text) for term in clause.terms)


def _tidy(text: str) -> str:
    """The words as they were said, as a sentence. A first word that may be a command's name keeps its case."""
    text = " ".join(text.split())
    if _ORDER.match(text) or re.match(
        r"(?:we|i|our|my|the|let'?s|it|in|from|remember|when\w*|all|every|stop|quit)\b", text
    ):
        text = text[0].upper() + text[1:]
    return text if text[-1] in ".!" else f"{text}."
