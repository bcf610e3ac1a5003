"""Match a guard's pattern against text: regular expressions with RE2, and code with ast-grep.

RE2 takes time in proportion to the text, whatever the pattern. Both libraries load on first use.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from basecoat.errors import FormatError
from basecoat.library import globs

MAX_LINE = 10_000  # Characters of a line that are looked at.
MAX_STATES = 5_000  # The size of a compiled regular expression.
MAX_CODE = 1_000_000  # Characters of a file that is parsed.

_SUFFIXES = {
    "bash": "bash sh",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp",
    "csharp": "cs",
    "css": "css",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "java": "java",
    "javascript": "cjs js jsx mjs",
    "kotlin": "kt kts",
    "lua": "lua",
    "php": "php",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "scala": "scala",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "cts mts ts",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


@lru_cache(maxsize=512)
def compile_regex(pattern: str) -> Any:
    """Return a compiled regular expression, or raise `FormatError`."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        regex = re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
            raise FormatError("look-arounds and back-references are not supported; put exceptions in unless") from None
        cause = error.args[0].decode(errors="replace")
        raise FormatError(
            f"it is not a regular expression ({cause}); put \\ before punctuation that is meant"
        ) from None
    if regex.programsize > MAX_STATES:
        raise FormatError("the regular expression is too large; use smaller counts in {}")
    return regex


def search(regex: Any, line: str) -> bool:
    """Return whether a compiled regular expression matches somewhere in a line."""
    return regex.search(line[:MAX_LINE].encode(errors="replace")) is not None


def names_line_end(pattern: str) -> bool:
    """Return whether a regular expression needs a `\\n`: one outside brackets that is not optional."""
    return "\\n" in re.findall(r"\[(?:\\.|[^\]\\])*\]|\\.[?*]?", pattern)


def code_matches(pattern: str, path: str, text: str) -> list[int]:
    """Return the line, counted from 0, on which each match starts. A language that cannot hold the pattern has none."""
    language = _LANGUAGES.get(path.rpartition(".")[2].lower())
    if language is None or len(text) > MAX_CODE:
        return []
    if language == "php" and "<?" not in text:
        text = f"<?php {text}"
    return _find(pattern, language, text) or []


def check_code(pattern: str, files: Sequence[str]) -> None:
    """Raise `FormatError` unless the pattern is code in a language that these globs can match."""
    named = {segments[-1].rpartition(".")[2] for glob in files for _, segments in globs.patterns(glob) if segments}
    languages = list(_SUFFIXES)
    if named and all(map(str.isalnum, named)) and not any(glob.startswith("!") for glob in files):
        languages = [_LANGUAGES[suffix] for suffix in named if suffix in _LANGUAGES]
    if not languages:
        raise FormatError("the syntax of the files that it applies to is not known; use forbid-text")
    if not any(_is_code(pattern, language) for language in languages):
        raise FormatError("it is not one whole expression or statement; write it as in `print($$$)`")


def _is_code(pattern: str, language: str) -> bool:
    balanced = all(pattern.count(left) == pattern.count(right) for left, right in ("()", "[]", "{}"))
    is_quoted = '"' in pattern or "'" in pattern
    return _find(pattern, language, "") is not None and (balanced or is_quoted)


def _find(pattern: str, language: str, text: str) -> list[int] | None:
    """Return the first line of each match, or None if the pattern cannot be read in this language."""
    try:
        from ast_grep_py import SgRoot
    except ImportError:
        raise FormatError("it needs the syntax extra; install 'basecoat[syntax]'") from None
    root = SgRoot(text.encode(errors="replace").decode(), language).root()
    pattern = pattern.encode(errors="replace").decode()
    try:
        nodes = root.find_all(pattern=pattern)
        if not nodes and language in ("c", "go") and pattern.endswith(")"):
            # Alone, a call is read as a declaration or a conversion in these.
            context = f"void f() {{ {pattern}; }}" if language == "c" else f"func f() {{ {pattern} }}"
            nodes = root.find_all(pattern={"context": context, "selector": "call_expression", "strictness": "smart"})
    except RuntimeError:
        return None
    return [node.range().start.line for node in nodes]
