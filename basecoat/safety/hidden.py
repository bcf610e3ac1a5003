"""Finds characters that a model reads and a reviewer does not see, but not those that emoji and scripts need."""

import unicodedata
from collections.abc import Iterator

from basecoat.safety.text_views import Span, occurrences, pattern, unusual_characters

_JOINERS = "\u200c\u200d"
_DIRECTION_MARKS = "\u200e\u200f\u061c"
_FILLERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0\u2028\u2029"
# Formatting characters that are drawn, or that only say where a word may break.
_HARMLESS = "\f\u00ad\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u08e2"
_REGION_FLAG = (
    "\U0001f3f4\U000e0067\U000e0062"
    "(?:\U000e0065\U000e006e\U000e0067|\U000e0073\U000e0063\U000e0074|\U000e0077\U000e006c\U000e0073)\U000e007f"
)


def find(text: str) -> Iterator[Span]:
    """Yield the first place of each hidden character on each line."""
    if "\U000e007f" in text:
        text = pattern(_REGION_FLAG).sub(lambda flag: " " * len(flag[0]), text)
    suspects = set(filter(_is_invisible, unusual_characters(text)))
    if len(suspects) > 8:
        places = (at for at, character in enumerate(text) if character in suspects)
    else:
        places = (at for character in suspects for at in occurrences(text, character))
    reported: dict[str, int] = {}
    line_start = line_end = 0
    for at in places:
        character = text[at]
        if at >= reported.get(character, 0) and not _is_needed(text, at):
            if not line_start <= at < line_end:
                line_start = at
                line_end = text.find("\n", at) + 1 or len(text)
            reported[character] = line_end
            name = unicodedata.name(character, "ESCAPE" if character == "\x1b" else "CONTROL CHARACTER")
            yield at, at + 1, f"U+{ord(character):04X} {name}"


def _is_selector(character: str) -> bool:
    return "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"


def _is_invisible(character: str) -> bool:
    if character in _FILLERS or _is_selector(character) or "\U000e0000" <= character <= "\U000e0fff":
        return True
    return unicodedata.category(character) in ("Cc", "Cf") and character not in _HARMLESS


def _is_needed(text: str, at: int) -> bool:
    """Whether the invisible character at an offset is one that the emoji or the script around it needs."""
    character = text[at]
    before = text[at - 1] if at else " "
    after = text[at + 1 : at + 2] or " "
    if character == "\ufeff":
        return at == 0
    if character in "\ufe0e\ufe0f":
        return _is_picture(before) or after == "\u20e3"
    if _is_selector(character):
        return unicodedata.name(before, "").startswith("CJK")
    if character == "\u200d" and (_is_picture(before) or before == "\ufe0f"):
        return _is_picture(after)
    if character in _JOINERS:
        return _is_joining_script(before)
    if character in _DIRECTION_MARKS:
        return any(unicodedata.bidirectional(side) in ("R", "AL") and side.isalpha() for side in (before, after))
    # Thai, Lao, Burmese and Khmer mark word breaks with a zero-width space.
    return character == "\u200b" and all(
        "\u0e00" <= side <= "\u17ff" and side.isprintable() for side in (before, after)
    )


def _is_picture(character: str) -> bool:
    if "\U0001f000" <= character <= "\U0001faff":  # also emoji newer than this Python's Unicode tables
        return True
    return not character.isascii() and (unicodedata.category(character)[0] in "SP" or character == "\u2139")


def _is_joining_script(character: str) -> bool:
    """Whether a character is Arabic, Syriac, Indic, Burmese, Khmer or Mongolian, which use joiners."""
    return character.isprintable() and any(
        first <= character <= last
        for first, last in (("\u0600", "\u0dff"), ("\u1000", "\u109f"), ("\u1780", "\u18af"), ("\ufb50", "\ufdff"))
    )
