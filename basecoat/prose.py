"""Where a sentence ends, and the English words that forbid or negate. The patterns are for use inside others."""

import re

SENTENCE_END = (
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bca\.)(?<!\bapprox\.)(?<! \.)"
    r"(?!(?:(?<=\betc\.)|(?<=\.\.\.)) [a-z(])[*_]*+\s+|(?<=[。！？])"
)
"""The gap after a sentence. An abbreviation ends none, nor does the dot of `git add .`."""
CLAUSE_END = rf"{SENTENCE_END}|;[*_]*+\s+|；"

DO_NOT = r"(?:never|(?:do|must|should)(?:\snot|n['’]?t))"
"""The words that open a ban."""
NEGATION = r"(?:\b(?:not|no|never|avoid|dont)\b|\b\w+n['’]t\b)"


def sentences(text: str, quoted: str = r"`[^`]+`") -> list[str]:
    """Return the sentences of a paragraph. None ends inside a match of `quoted`, which is a code span unless given."""
    masked = re.sub(quoted, lambda match: "x" * len(match[0]), text)
    found, start = [], 0
    for gap in re.finditer(SENTENCE_END, masked):
        found.append(text[start : gap.start()].strip())
        start = gap.end()
    found.append(text[start:].strip())
    return list(filter(None, found))


def ends_in_colon(text: str) -> bool:
    """Return whether a text ends in a colon, with emphasis or without, and so introduces what follows."""
    return text.rstrip("*_ \r\n").endswith((":", "："))
