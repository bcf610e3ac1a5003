"""What a text says, less its wording: its terms in order, each marked if it is negated.

Search's analysis is not used here, as it drops what tells two rules apart: symbols, case in code, "to" and "from".
"""

import re
from functools import lru_cache
from typing import NamedTuple


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = words("""
    a an the is are be been am do does has have it its this that these those we our us you your i my me please pls
    always ever should must shall will would just simply really very also of for in on at with as and so then here
    every each any all instead
""")
_NEGATIONS = words("not no never avoid without nor neither cannot")
_CLAUSE_ENDS = ("", "-", "–", "—", "but", *",;:.!?")
_SAME = {
    **dict(zip("zero one two three four five six seven eight nine ten".split(), map(str, range(11)), strict=True)),  # noqa: SIM905
    **dict.fromkeys(("sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("mins", "minute", "minutes"), "min"),
    **dict.fromkeys(("millisecond", "milliseconds"), "ms"),
    **dict.fromkeys(("repository", "codebase", "project"), "repo"),
    **dict.fromkeys(("using", "uses"), "use"),
    **dict.fromkeys(("when", "whenever"), "if"),
    "deps": "dependencies",
    "configuration": "config",
    "db": "database",
}
_PHRASES = re.compile(
    r"(?i)\b(?:(?P<drop>(?:in|for|on|across|throughout) (?:this|the|our)(?: whole)? "
    r"(?:repo(?:sitory)?|project|codebase)"
    r"|(?:make|be) sure(?: to| that)?|remember(?: to| that)|note that|(?:needs?|ha(?:ve|s)) to|from now on"
    r"|going forward|in (?:the )?future|in order)"
    r"|(?P<not>(?:do|does|did|is|are|should|must|ca|wo|would|could)n['’]?t|instead of|rather than"
    r"|(?:stop|quit)(?= \w+ing\b))"
    r"|(?P<before>prior to))\b"
)
_TOKEN = re.compile(
    r"[,;:.!?](?=[\s*_\"')]|$)|\n|\s[-–—]\s"
    r"|(?<![\w.-])\d+(?=[a-zA-Z]{1,3}\b(?![./-]\w))"
    r"|(?:[^\s,;:.!?`\"'‘’“”()]|[,;:.!?](?![\s*\"')]|$))+"
)
_SETTING = re.compile(r"(?i)(?:\b(?:to|is|are|be|turn\w*)|:) (?=on\b|(?:all|always|any|in)(?:[,.;]|$| for | in ))")
"""What comes before a small word that is a value, as in "set it to always"."""
_POSSESSIVE = re.compile(r"(?<=\w)['’](?:s|re|ll|d|ve|m)\b")
_BOLD = re.compile(r"\*\*(\w[^*\n]{0,200})\*\*|^ *(?:[-*]|#+) ", re.MULTILINE)


class Clause(NamedTuple):
    negated: bool
    terms: list[str]


def clauses(text: str) -> list[Clause]:
    """Return a text's clauses. A negation reaches to the end of its own."""
    text = _BOLD.sub(r"\1", _SETTING.sub(r"\g<0>=", _POSSESSIVE.sub("", text)))
    text = _PHRASES.sub(lambda found: "" if found.lastgroup == "drop" else found.lastgroup or "", text)
    found = [Clause(False, [])]
    for token in _TOKEN.findall(text):
        term = _term(token)
        if term == ",":
            found.append(Clause(False, []))
        elif term == "not" and found[-1].negated:
            found[-1].terms.append(term)
        elif term == "not":
            found.append(Clause(True, []))
        elif term:
            found[-1].terms.append(term)
    return [clause if clause.terms else Clause(True, ["not"]) for clause in found if clause.terms or clause.negated]


@lru_cache(50_000)
def _term(token: str) -> str:
    """Return a token's term: "," for the end of a clause, "not" for a negation, and nothing for a filler word."""
    if token != "-" and token.strip() in _CLAUSE_ENDS:
        return ","
    is_word = token.replace("-", "").isalpha() and token[0] != "-" and (token[1:].islower() or token.isupper())
    if not is_word and not (len(token) == 1 and token.isalpha()):
        return token if any(sign in token for sign in "-_/.") else token.casefold()
    word = token.casefold()
    if word in _NEGATIONS:
        return "not"
    return "" if word in _FILLER else _stem(_SAME.get(word, word))


def _stem(word: str) -> str:
    """Return a word without its inflection. A full stemmer would make "production" and "product" one word."""
    if len(word) < 4 or not word.isascii():
        return word
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    if word != "https":
        word = re.sub(r"(?<![su])s$", "", word)
    return re.sub(r"(?<=...)(?:(?<=([^ls]))\1(?:ing|ed)|ing|ed|e)$", "", word)


@lru_cache(1000)
def signed(text: str) -> tuple[str, ...]:
    """Return the terms in order, each negated one with `¬` in front."""
    return tuple("¬" * negated + term for negated, terms in clauses(text) for term in terms)


_REASON = re.compile(r"(?i)\b(?:because|since|so that)\b.*|[,;] (?:it|they|that)\b.*")
_CONTRAST = re.compile(r"(?i)(?:\b(?:instead of|rather than|not)|(?<=\S) over) (?!use\b)(?:[^\s,;.]|[.](?=\w))+")
_CHOOSING = frozenset(map(_term, words("use prefer like want stick go to only")))


def gist(rule: str) -> str:
    """Return a key that rewordings of one rule share, such as "Use pnpm" and "don't use npm, use pnpm"."""
    text = _REASON.sub("", rule) or rule
    if re.search(r"(?i)\b(?:use[sd]?|prefer)\b", text) and not re.search(r"(?i)\b(?:do|should|must|does) not\b", text):
        text = _CONTRAST.sub("", text)
    parts = [(negated, [term for term in terms if term not in _CHOOSING]) for negated, terms in clauses(text)]
    says_what = any(terms and not negated for negated, terms in parts)
    kept = [(negated, terms) for negated, terms in parts if not (says_what and negated and len(terms) == 1)]
    return " ".join("¬" * negated + term for negated, terms in kept for term in terms) or rule
