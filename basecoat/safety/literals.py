"""Tells which of many literals a text holds."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

_WORTH_LOADING = 500_000
"""Searching this many characters for one literal after another takes about as long as loading RE2."""


class Literals:
    """Some ASCII literals. A hook looks for each in turn; a process that reads much text finds all in one pass."""

    def __init__(self, literals: Iterable[str]) -> None:
        self._literals = list(literals)
        self._searched = 0

    def within(self, text: str) -> list[str]:
        """Return the literals that an ASCII text holds, in the order in which they were given."""
        self._searched += len(text)
        if self._searched < _WORTH_LOADING:
            return [literal for literal in self._literals if literal in text]
        found = self._automaton.Match(text)
        return [self._literals[at] for at in sorted(found)] if found else []

    @cached_property
    def _automaton(self) -> Any:
        import re2

        options = re2.Options()
        options.literal = True
        automaton = re2.Set.SearchSet(options)
        for literal in self._literals:
            automaton.Add(literal)
        automaton.Compile()
        return automaton
