"""Finds text that its writer put between `<private>` and `</private>`."""

from collections.abc import Iterator

from basecoat.safety.text_views import Span, View, pattern

LABEL = "marked <private>"
EMPTY = "<private></private>"


def find(view: View) -> Iterator[Span]:
    """Yield each marked stretch with its tags. Tags nest, and one that is never closed reaches to the end."""
    if "<" not in view.lower or "<private" not in view.lower:
        return
    opened: list[int] = []
    for tag in pattern(r"<(/?)private(?:\s[^<>]{0,200})?>").finditer(view.lower):
        if not tag[1]:
            opened.append(tag.start())
        elif opened:
            yield opened.pop(), tag.end(), LABEL
    for start in opened:
        is_mention = view.lower.startswith("`<private>`", start - 1)
        if not is_mention:
            yield start, len(view.lower), LABEL
            return
