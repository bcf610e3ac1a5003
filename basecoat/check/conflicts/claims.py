"""What a sentence claims, as questions with their answers.

"Use asyncio, not anyio, in tests" answers "asyncio in tests?" with yes and "anyio in tests?" with no. "The timeout is
10 s" answers "timeout, how much?" with 10 s. Two sentences contradict when they give one question two answers.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from basecoat.authoring.meaning import signed
from basecoat.prose import DO_NOT
from basecoat.prose import NEGATION as NEGATING_WORD

Terms = tuple[str, ...]

NEGATION = "one forbids what the other asks for"
NUMBER = "their numbers differ"
OPPOSITE = "they use opposite words"
RIVAL = "they choose different tools or styles"
ORDER = "their order differs"
CHOICE = "they choose different things for one purpose"


def _groups(table: str) -> dict[str, str]:
    """Return the name of each word's group, from groups such as `on/off`."""
    return {term: group for group in table.split() for term in signed(group.replace("/", " "))}


_OPPOSITES = _groups("""
    enable/disable allow/forbid/deny/forbidden required/optional true/false include/exclude public/private
    sync/async synchronous/asynchronous uppercase/lowercase safe/unsafe mutable/immutable above/below </> <=/>=
    relative/absolute named/default
""")
# A project may well have two of these, though not for the very same thing.
_ALTERNATIVES = _groups("""
    black/ruff/yapf prettier/biome/dprint mypy/pyright webpack/vite/rollup playwright/cypress/selenium
    postgres/mysql/sqlite/mongodb main/master/develop/trunk
""")
# Tools and styles of which a project has one, with the words that only say what they are for.
_PACKAGES = "package manager management manage dependencies install add python"
_PURPOSES = {
    "npm/pnpm/yarn/bun": _PACKAGES,
    "pip/uv/poetry/pipenv/pdm/conda": _PACKAGES,
    "jest/vitest/mocha": "test write framework runner",
    "pytest/unittest": "test write framework runner",
    "rspec/minitest": "test write framework runner",
    "tabs/spaces": "indent indentation",
    "single-quotes/double-quotes": "strings",
    "camelCase/snake_case/kebab-case/PascalCase": "names",
}
_RIVALS = _groups(" ".join(_PURPOSES))
_IMPLIED = {group: frozenset(signed(purpose)) for group, purpose in _PURPOSES.items()}
_IDLE = frozenset(signed("use prefer only run directly strictly exclusively everywhere anywhere repo code to stick"))
_BEFORE, _AFTER = signed("before after")
_BROAD = frozenset(signed("tests errors logging docs performance security"))  # Many things are used for these at once.
_BOUNDS = frozenset(signed("max maximum limit most under up set default exactly within keep"))
_MAX_TERMS = 12

_CODE = re.compile(r"`([^`]+)`")
_LABEL = re.compile(r"^((?:[^\s:`]+ ){0,3}[^\s:`]+)(?::| [—–-]) +(?=\S+ \S)")
_EMPHASIS = re.compile(r"(?i)important|note|critical|rule|remember|warning|do|always|tip|must|required")
_ASIDE = re.compile(r"(?i) \((?!not |never )[^()]*\)|,? (?:because|since|so that|as it|which)\b.*|, so .*")
_QUOTES = re.compile(r"\b(single|double) quotes")
_SWITCH = re.compile(r"\b(?:is|are) (on|off)(?= in | for | by |$)")
_EXCEPTION = re.compile(r"(?i)\b(?:unless|except|otherwise)\b")
_HEDGE = re.compile(
    r"(?i)\b(?:may|might|could|can|consider|sometimes|usually|either|also|too|just|alone|yet"
    r"|(?:not|n['’]t) (?:always|only|all|every|need)|no need|only (?:if|when|for|in|as|after|to|on|where)"
    r"|e\.g|this|these|it|them|that|here|there)\b(?! repo| project| codebase)|[?:]$|❌"
    r"|^(?:is|are|was|were|has|have|had|does|did|must be|should be)(?:n['’]t)? "
)
_FRONTED = re.compile(r"(?i)^((?:before|after|when(?:ever)?|in|for|on|if|during|to) [^,]+), (.+)")
_FRONTED_CHOICE = re.compile(rf"(?i)^((?:in|for) [^,]+?) ((?:(?:we|always|only|{DO_NOT}) )*(?:use|prefer) .+)")
_PARTS = re.compile(
    r"(?i); | ?[—–] ?| --? |,? but (?!not)|(?:,| and) (?=(?:always |only )?(?:use|prefer|do not|don['’]t) )"
)
_CONTRAST = re.compile(r"(?i)(?:,| and| but) (?:not|never) | \((?:not|never) |,? (?:instead of|rather than) ")
_PREFERENCE = re.compile(r"(?i)^(.*\b(?:prefer|favou?r|use|choose)\b.*) over ")
_CONDITION = re.compile(r"(?i),? (?=(?:for|in|on|when|whenever|if|with|to|inside|within|during|from|as|at) )")
_BANNED = re.compile(r"(?i)^(.+) (?:is|are) (?:forbidden|banned|prohibited|not allowed)\b")
_PASSIVE_BAN = re.compile(r"(?i)^(.+) (?:must|should) (?:not|never) be (\w+ed)\b")
_ALLOWED = re.compile(r"(?i)^it(?:'s| is) (?:fine|ok|okay) to | (?:is|are) (?:allowed|permitted)$")
_INSTRUMENT = re.compile(r"\b(?:with|using|via) (\S+)$")
_IDENTITY = re.compile(r"(?:The|Our) ([\w -]+) is (`[^`]+`|[A-Z]\w+)\.?")
_NEGATION = re.compile(rf"(?i)(?:{NEGATING_WORD}|\bcannot\b|\bstop(?= \w+ing\b))(?: longer)?")
_CHOOSES = re.compile(r"(?i)(?:(?:we|always|only|please) )*(?:use|prefer)\b")
_NUMBER = re.compile(r"[v~^<>=$€£+-]*\d[\d.,:_]*\+?[%a-z]{0,3}")
_UNITS = frozenset(signed("s ms min hour day week month kb mb gb"))
_COUNTED = frozenset(signed("times characters chars lines spaces columns"))
_NUMBERED = frozenset(signed("step phase stage level tier option rule part section issue pr case pep rfc adr error"))


class Claim(NamedTuple):
    reason: str  # The kind of question, worded as what is wrong with two answers.
    question: object
    answer: object
    whole: bool = True  # False if a part of the sentence was left out. Two such claims may be about different things.


def claims(sentence: str) -> list[Claim]:
    """Return what a sentence claims: nothing if it is hedged, or leans on another with "it" or "this"."""
    if identity := _IDENTITY.fullmatch(sentence):
        return [Claim(CHOICE, signed(identity[1]), signed(identity[2])), *_of_clauses(sentence)]
    return _of_clauses(sentence)


def _of_clauses(sentence: str) -> list[Claim]:
    text = _CODE.sub(_as_words, sentence).replace("**", "").strip("✅⚠️ _").rstrip(".!")
    text = _QUOTES.sub(r"\1-quotes", _ALLOWED.sub("", _ASIDE.sub("", text)))
    text = _SWITCH.sub(lambda switch: "is enabled" if switch[1] == "on" else "is disabled", text)
    label = _LABEL.match(text)
    topic: Terms = ()
    if label and not _NEGATION.search(label[1]) and not _CHOOSES.match(label[1]):
        text = text[label.end() :]
        topic = () if _EMPHASIS.fullmatch(label[1]) else signed(label[1])
    if _EXCEPTION.search(text):
        return []
    fronted = _FRONTED_CHOICE.match(text) or _FRONTED.match(text)
    condition = f" {fronted[1]}" if fronted else ""
    found: list[Claim] = []
    for part in _PARTS.split(fronted[2] if fronted else text):
        if not _HEDGE.search(part):
            found += _clause(part + condition, topic)
    return found


def rivals_of(text: str) -> list[str]:
    """Return the tools and styles that compete with those which a text names."""
    groups = {table[term] for term in signed(text) for table in (_RIVALS, _ALTERNATIVES) if term in table}
    return [name for group in groups for name in group.split("/")]


def _as_words(span: re.Match[str]) -> str:
    """Return code so that its punctuation ends no clause, and `any` or `in` is not taken for a small word."""
    code = re.sub(r"[,;:!?()\"']+", "", span[1])
    return re.sub(r"(?<!\S)(?:any|all|as|in|is|not|no|this|with|for|if)(?!\S)", r"\g<0>_", code)


def _clause(text: str, topic: Terms) -> Iterator[Claim]:
    text = _BANNED.sub(r"never \1", _PREFERENCE.sub(r"\1, not ", text))
    text = _PASSIVE_BAN.sub(r"never \2 \1", text)
    wanted, *others = _CONTRAST.split(text, maxsplit=1)
    rejected, *later = _CONDITION.split(others[0].replace(")", ""), maxsplit=1) if others else [""]
    action_text, *conditions = _CONDITION.split(wanted, maxsplit=1)
    action_text, negations = _NEGATION.subn("", action_text)
    action = _telling(action_text)
    condition = _telling(" ".join(conditions + later))
    if not action or len(action) + len(condition) > _MAX_TERMS:
        return
    is_choice = bool(_CHOOSES.match(action_text.strip()))
    if negations % 2:
        yield from _forbidden(action_text, condition)
        return
    if is_choice or len(action) > 1 or action[0] in _RIVALS:
        yield from _asked(action, condition)
    elif condition:  # A lone word, as in "throws when it is missing", says too little to meet a wider ban.
        yield Claim(NEGATION, (action, frozenset(condition)), True)
    yield from _instrument(wanted)
    yield from _numbers(action + condition, topic)
    yield from _opposites(action + condition, topic)
    yield from _rivals(action + condition, topic, is_choice=is_choice)
    if is_choice and len(action) == 1 and not _BROAD.issuperset(condition):
        yield Claim(CHOICE, frozenset(condition + topic), action)
    if not rejected:
        return
    if is_choice:
        yield from _forbidden(rejected, condition)
        return
    # In "write tests with pytest, not unittest", the rejected words stand in for as many last ones.
    terms, instead = action + condition, _telling(rejected)
    if 0 < len(instead) < len(terms) and not later and instead != terms[-len(instead) :]:
        rest = frozenset(terms[: -len(instead)])
        yield Claim(NEGATION, (terms[-len(instead) :], rest), True)
        yield Claim(NEGATION, (instead, rest), False)


def _telling(text: str) -> Terms:
    return tuple(term for term in signed(text) if term not in _IDLE)


def _forbidden(things: str, condition: Terms) -> Iterator[Claim]:
    """Yield a "no" for each thing in a list such as "npm, yarn or bun"."""
    listed = [_telling(thing) for thing in re.split(r",? n?or |, ", things)]
    if any(len(thing) > 1 for thing in listed):
        listed = [_telling(things)]
    for thing in filter(None, listed):
        yield Claim(NEGATION, (thing, frozenset(condition)), False)


def _asked(action: Terms, condition: Terms) -> Iterator[Claim]:
    """Yield a "yes" that also meets a wider ban. A narrower ban is an exception, and meets nothing."""
    whole = frozenset(condition)
    for part in {whole, frozenset(), *(whole - {term} for term in whole)}:
        yield Claim(NEGATION, (action, part), True, whole=part == whole)
    if action[0] in _RIVALS and action[1:]:
        yield Claim(NEGATION, (action[:1], frozenset()), True, whole=False)


def _instrument(text: str) -> Iterator[Claim]:
    """Yield a "yes" for the tool in "style components with Tailwind", which meets a ban on that tool."""
    found = _INSTRUMENT.search(text)
    tool = signed(found[1]) if found else ()
    if found and tool and (found[1].istitle() or tool[0] in _RIVALS or tool[0] in _ALTERNATIVES):
        yield Claim(NEGATION, (tool, frozenset()), True, whole=False)


def _numbers(terms: Terms, topic: Terms) -> Iterator[Claim]:
    """Yield the amounts that a sentence gives, as the answer to the rest of it."""
    amounts = _amounts(terms)
    about = frozenset(terms + topic) - set(amounts) - _BOUNDS
    if not amounts or not about:
        return
    answer = tuple(term.lstrip("v").rstrip("+") for term in amounts if term not in _COUNTED)
    yield Claim(NUMBER, about, answer)
    if len(about) > 2:
        yield from (Claim(NUMBER, about - {term}, answer, whole=False) for term in about)


def _amounts(terms: Terms) -> Terms:
    """Return the numbers and units. One early in a sentence with no unit, as in "step 2 builds the site", is a name."""
    found = []
    for at, term in enumerate(terms):
        if _NUMBER.fullmatch(term) and terms[at - 1] not in _NUMBERED:
            unit = [after for after in terms[at + 1 : at + 2] if after in _UNITS or after in _COUNTED]
            if unit or "." in term or "%" in term or at >= max(1, len(terms) - 2):
                found += [term, *unit]
    return tuple(found)


def _opposites(terms: Terms, topic: Terms) -> Iterator[Claim]:
    for at, term in enumerate(terms):
        before, after = frozenset(terms[:at]), frozenset(terms[at + 1 :])
        if term in (_BEFORE, _AFTER) and before and after:
            first = before if term == _BEFORE else after
            yield Claim(ORDER, frozenset((before, after)), first)
        elif term in _OPPOSITES and (before or after):
            yield Claim(OPPOSITE, (_OPPOSITES[term], before | after | set(topic)), term)
        elif term in _ALTERNATIVES and (before or after):
            yield Claim(RIVAL, (_ALTERNATIVES[term], before | after | set(topic)), term)


def _rivals(terms: Terms, topic: Terms, *, is_choice: bool) -> Iterator[Claim]:
    named = [term for term in terms if term in _RIVALS]
    if len(named) != 1:
        return
    group = _RIVALS[named[0]]
    others = frozenset(terms + topic) - {*named, *_amounts(terms)}
    if others or is_choice:
        yield Claim(RIVAL, (group, others - _IMPLIED[group]), named[0])
