"""Reads the value that starts at an offset: quoted, bare, or generated with symbols."""

import sys

from basecoat.safety.text_views import pattern
from basecoat.safety.values import is_symbol_soup

_QUOTED = r"""[bru@]?(?P<quote>\\{0,3}["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n]))*+)(?P<closed>(?P=quote))?"""
# A bare value ends at the punctuation that starts the next field of a query or connection string, or where
# Chinese or Japanese text goes on without a space.
_BARE = r"""(?P<bare>(?:[^\s"'`;&,<\\\u3000-\U0010ffff]|[;&,](?![\w .-]{1,30}[=:])|<(?!/)|\\(?![\\"']))++)"""
# All up to a blank, or to a quote that closes the string around it.
_RUN = r"""(?:(?!\\*+["'`](?:[.;)\]]?(?:\s|$)|[,:]["'\s\d]|[}\]]++(?:[,\s]|$)))[!-~]){10,64}+"""
_NEXT_FIELD = r"""[;&,](?:[A-Z_]{3,}|[A-Za-z][a-z_]{2}[A-Za-z_]*)[=:]|</\w+>|[.,;:?*)\]}>]*+$"""
_VALUE = f"{_QUOTED}|{_BARE}"


def value_at(text: str, at: int, limit: int = sys.maxsize) -> tuple[int, str, bool]:
    """Return the start and text of the value at an offset, and whether it is quoted.

    The text is empty if there is none. At most `limit` characters are read.
    """
    start, value, quoted = _delimited_at(text, at, min(len(text), at + limit))
    if quoted:
        return start, value, True
    # A generated password holds the very symbols that end any other value.
    run = pattern(_RUN).match(text, start)
    if run and is_symbol_soup(run[0]) and not pattern(_NEXT_FIELD).match(run[0], len(value)):
        return start, run[0], False
    return start, value, False


def _delimited_at(text: str, at: int, end: int) -> tuple[int, str, bool]:
    """Read a value up to its closing quote, or if it has none, up to a blank or the next field."""
    match = pattern(_VALUE).match(text, at, end)
    if match and match["closed"]:
        return match.start("quoted"), match["quoted"], True
    if match and match["quote"]:
        match = pattern(_BARE).match(text, match.start("quoted"), end)
    if not match:
        return at, "", False
    value = match["bare"]
    if value.endswith("..."):
        return match.start(), value, False
    # A bracket that the value did not open belongs to the text around it.
    closers = "".join(pair[1] for pair in ("()", "[]", "{}", "<>") if pair[0] not in value)
    return match.start(), value.rstrip(".,;:?*" + closers), False
