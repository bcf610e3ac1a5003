"""A text's category, concepts and importance, by rules."""

import re
from functools import lru_cache
from typing import NamedTuple

from basecoat.prose import DO_NOT


class Label(NamedTuple):
    category: str
    concepts: tuple[str, ...]
    importance: float


CONCEPTS = {
    "security": "secrets?|credentials?|passwords?|auth\\w*|pii|vault|sudo|permissions?|encrypt\\w*|env file",
    "testing": "tests?|testing|pytest|jest|vitest|mocks?|fixtures?|assertions?|coverage|flaky",
    "dependencies": "p?npm|yarn|bun|pip|uv|poetry|lockfile|dependenc\\w+|packages?|librar\\w+|install\\w*",
    "git": "git|commits?|branch\\w*|push|rebase|merge|squash|prs?|pull requests?",
    "database": "sql|postgres\\w*|mysql|sqlite|database|db|migrations?|schema|quer\\w+|redis|transactions?",
    "deployment": "deploy\\w*|releases?|ci|docker\\w*|terraform|helm|kubernetes|staging|production",
    "build": "build|compil\\w+|makefile|webpack|vite|bundler|gradle|cargo|generated?|regenerate",
    "api": "api|endpoints?|rest|graphql|grpc|http|handlers?|webhooks?",
    "errors": "exceptions?|errors?|logs?|logg\\w+|retr(?:y|ies)|timeouts?",
    "frontend": "css|react|components?|jsx|ui|browser|colou?rs?",
    "docs": "docs?|documentation|docstrings?|readme|changelog|comments?",
    "style": "lint\\w*|format\\w*|tabs|indent\\w*|naming|snake_case|semicolons?|imports?|exports?|type hints?",
    "communication": "answers?|repl(?:y|ies)|apologi\\w+|emojis?|summar\\w+|recap|ask",
}
_CATEGORIES = {
    "decision": r"\b(?:decided|decision|chose|opted|settled on|went with|go(?:ing)? with)\b",
    "tool-quirk": r"\b(?:silently|quirk|gotcha|workaround|only works|despite)\b",
    "failure": r"\b(?:fail(?:s|ed)|crashe[sd]|broke)\b",
    "preference": r"\bi(?:'d| would)? (?:\w+ )?(?:prefer|like|want|rather|hate)\b|\bmy preference|^prefer\b",
    "anti-pattern": rf"^(?:(?:we|you|please)(?: should| must)? )?(?:{DO_NOT}|avoid|stop|quit|no)\b",
    "pattern": r"^(?:when(?:ever)?|(?:each|every|any) time|to \w+ [^,]+,)",
    "insight": r"\b(?:turns out|root cause|the reason)\b",
    "convention": r"\b(?:always|never|must|should|convention|we (?:use|follow))\b|^(?:use|run|keep|put|write|only)\b"
    r"|\b(?:from now on|going forward)\b",
}
_WEIGHTS = {"correction": 0.6, "anti-pattern": 0.6, "decision": 0.5, "convention": 0.5, "preference": 0.5}
_OTHER_WEIGHT = 0.4
_FIRM_WEIGHT = 0.1
_COSTLY_WEIGHT = 0.2
_FIRM = re.compile(r"\b(?:always|never|ever|must|critical|important|under no circumstances)\b")
_COSTLY = re.compile(r"\b(?:production|data loss|outage|force.push|main|secrets?|pii|credentials?|money)\b")


@lru_cache(20_000)
def label(text: str, category: str = "") -> Label:
    """Return a text's label. `category` is for a caller that knows it from where the text was found."""
    lower = text[:2000].lower()
    category = category or next((name for name, sign in _CATEGORIES.items() if re.search(sign, lower)), "fact")
    concepts = [name for name, signs in CONCEPTS.items() if re.search(rf"\b(?:{signs})\b", lower)]
    importance = _WEIGHTS.get(category, _OTHER_WEIGHT)
    if _FIRM.search(lower):
        importance += _FIRM_WEIGHT
    if _COSTLY.search(lower):
        importance += _COSTLY_WEIGHT
    return Label(category, tuple(concepts[:3]), round(importance, 2))


def supported(importance: float, repeats: int) -> float:
    """Return an importance raised by repeats or uses. Each takes it a quarter of the way that is left to 1."""
    return round(1 - (1 - importance) * 0.75**repeats, 2)
