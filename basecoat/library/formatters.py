"""Living beside Markdown formatters such as Prettier: what they may change freely, and what they must be kept from."""

import re

KEEP_START = "<!-- prettier-ignore-start -->"
KEEP_END = "<!-- prettier-ignore-end -->"
SETTINGS_FILE = ".prettierrc"
SETTINGS = "# Prettier would turn globs and names such as __init__ in memories into emphasis.\nrequirePragma: true\n"

_CODE = r"(`[^`]*`)"


def is_fragile(text: str) -> bool:
    """Whether a formatter could change what it says: it reads `src/**/*.py` as emphasis, and rewrites fenced code."""
    prose = " ".join(re.split(_CODE, text)[::2])
    return "```" in text or bool(re.search(r"\*|\b_|_\b|~\S*~", prose))


def unformatted(text: str) -> str:
    """Return a text without what formatting changes: padding, wrapping, escapes and the spelling of marks."""
    pieces = re.split(_CODE, " ".join(text.replace(KEEP_START, "").replace(KEEP_END, "").split()))
    pieces[::2] = map(_unformatted_prose, pieces[::2])
    return "".join(pieces)


def _unformatted_prose(text: str) -> str:
    text = re.sub(r"\\(?=[*_#+.>\[\]$-])", "", text)
    text = re.sub(r"(?<= )[*+](?= )", "-", text)
    text = re.sub(r"(?<![^\W_])_+|_+(?![^\W_])", lambda marks: "*" * len(marks[0]), text)
    return re.sub(r"(?<=\|)-+(?=\|)", "-", re.sub(r" ?\| ?", "|", text))
