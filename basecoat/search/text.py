"""How text becomes search terms. Documents and queries go the same way, so no query has a syntax."""

import re
from functools import cache, lru_cache
from unicodedata import normalize

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

STOP_WORDS = """
a about am an and any are as at be been being but by can could d did do does doing for from had has have having he her
here him his how i if in into is it its ll m me my of on or our re s shall she should so such t than that the their
them then there these they this those to us ve was we were what when where which who whom whose why will with would you
your
""".split()  # noqa: SIM905

_ASCII = bytes(range(128))
_IN_NAME = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
# These are compiled on first use, which spares a hook the time.
_HUMP = r"[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z][a-z])"
_CAMEL = r"\b[a-zA-Z0-9_]*?(?:[a-z0-9][A-Z]|[A-Z][A-Z][a-z][a-z])\w*"
_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+[0-9]*"
_PLUS_PLUS = r"\+\+(?<=\b[cCgG]\+\+)"
_SHARP = r"#(?<=\b[cCfF]#)(?![a-zA-Z])"
_MARKS = "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0655\u093c\u094d\u0bcd]"
"""Accents, Hebrew and Arabic vowel signs, and the Indic signs at which the tokenizer would cut a word."""
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
"""Thai, Japanese, Chinese and Korean."""
_pattern = cache(re.compile)


@cache
def analyzer() -> TextAnalyzer:
    """Return the tokenizer of every index: lower case, no accents, no English stop words, English stems."""
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in (
        Filter.remove_long(80),
        Filter.lowercase(),
        Filter.ascii_fold(),
        Filter.custom_stopword(STOP_WORDS),
        Filter.stemmer("english"),
    ):
        builder = builder.filter(step)
    return builder.build()


def expand(text: str) -> str:
    """Return the text for the analyzer: with names split and spelled out, and other scripts made searchable."""
    # This comes first, so that a name such as C# or getUser stands apart from the Chinese or Japanese around it.
    if not text.isascii():
        text = _spaced(composed(text))
    text = _with_name_parts(text)
    if "++" in text:
        text = re.sub(_PLUS_PLUS, "pp ", text)
    if "#" in text:
        text = re.sub(_SHARP, "sharp ", text)
    return fold(text)


def composed(text: str) -> str:
    """Return the text with one spelling for each character, and no lone surrogates."""
    return normalize("NFKC", text.encode(errors="replace").decode())


def fold(text: str) -> str:
    """Return the text without the differences of case and accent that the analyzer keeps, such as İ, ς, ά and ё."""
    if text.isascii() or not any(map(_needs_folding, _beyond_ascii(text))):
        return text
    return normalize("NFC", re.sub(_MARKS, "", normalize("NFD", text.casefold())))


def _beyond_ascii(text: str) -> set[str]:
    """Return a text's characters that are not ASCII. A pattern for wide ranges is slow to compile, and to search."""
    return set(text.encode(errors="replace").translate(None, _ASCII).decode())


def _needs_folding(mark: str) -> bool:
    return mark == "İ" or "\u0300" <= mark <= "\u0bff" or "\u1f00" <= mark <= "\u1fff"


def _with_name_parts(text: str) -> str:
    """Return the text with each camelCase name followed by its words."""
    # A hump is found several times faster than the name around it, so every other piece is a name from its hump on.
    pieces = _pattern(rf"({_HUMP}\w*)").split(text)
    for at in range(1, len(pieces), 2):
        before = pieces[at - 1]
        outside = before.rstrip(_IN_NAME)
        if not outside[-1:].isalnum():
            pieces[at] += _words_of(before[len(outside) :] + pieces[at])
    return "".join(pieces)


@lru_cache(4096)
def _words_of(name: str) -> str:
    """Return the words of a camelCase name, each after a space."""
    return " " + " ".join(_pattern(_PART).findall(name))


def _spaced(text: str) -> str:
    """Return the text with its scripts that have no spaces cut into words."""
    if any("\u0e00" <= mark <= "\u0e7f" or "\u3040" <= mark <= "\ud7af" for mark in _beyond_ascii(text)):
        return re.sub(_UNSPACED, _pairs, text)
    return text


def _pairs(match: re.Match[str]) -> str:
    """Return a run of a script without spaces, as its characters and their pairs."""
    run = match[0]
    return f" {' '.join(run)} {' '.join(run[at : at + 2] for at in range(len(run) - 1))} "


def terms(text: str) -> list[str]:
    """Return the search terms of a text, in order."""
    return analyzer().analyze(expand(text))


def parts(text: str) -> dict[str, tuple[str, float]]:
    """Return the terms that occur only inside camelCase names, each with its name's term and its share of that."""
    if not re.search(_HUMP, text):
        return {}
    analyze = analyzer().analyze
    whole = set(analyze(text))
    found: dict[str, tuple[str, float]] = {}
    for name in re.findall(_CAMEL, text):
        own_term = "".join(analyze(name)[-1:])
        inside = analyze(" ".join(_pattern(_PART).findall(name)))
        found |= {term: (own_term, 1 / len(inside)) for term in inside if term not in whole}
    return found
