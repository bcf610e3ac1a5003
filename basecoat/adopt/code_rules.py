"""Propose guards for the code that a rule says not to write."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from basecoat.adopt.bans import SPAN, Ban
from basecoat.adopt.command_rules import is_command
from basecoat.model import Guard
from basecoat.project.file_kinds import kinds_of

MIN_LANGUAGE_SHARE = 0.05

_IN_TESTS = re.compile(r"(?i)\b(?:in|for) (?:\w+ )?tests?(?: code| files?)?\b")
_TEST_FILES = ("**/{test,tests,__tests__}/**/*.{0}", "**/{test_*,*_test,*.test,*.spec,*Test,*Tests}.{0}")
# Code that can be told by its text alone: a call, a dotted name, or a comment that silences a tool.
_CALL = re.compile(r"\.?[A-Za-z_][\w.:]*!?\((?:\.\.\.)?\)?")
_DOTTED = re.compile(r"[A-Za-z_]\w+(?:(?:\.|::)[A-Za-z_]\w+)+|\w+!")
# A name that no sentence would hold by chance, and code with brackets or an operator.
_NAME = re.compile(r"@[A-Z]\w+|[A-Za-z][a-z\d]+(?:_[a-z\d]+|[A-Z][a-z\d]+)+|var")
_STYLE_CLASS = re.compile(r"(?:bg|border|text)-[a-z\d-]+")
_SNIPPET = re.compile(r"[\w .]*(?:\[\w*\]\w|\{\}|:=|import \*|export default)[\w {}]*")
_EXAMPLE = re.compile(r"(?i)\bnam(?:es?|ing)\b|e\.g\.|(?:camel|kebab|pascal|snake)[_ -]?case")
_ORDER = re.compile(rf"(?i)(?:[^:{SPAN}]{{1,30}}: )?(?:$|{SPAN}|(?:always |only )?(?:use|prefer) )")
_ANY_TYPE = r"^[^/*]*(: any\s*([,;)=>\[|{]|$)|\bas any\b|<any[,>])"
_MARKER = re.compile(r"(?:#|//) [a-z][\w :-]+|@ts-[a-z-]+|eslint-disable[\w-]*|as any|except:")


def forbidden_code(ban: Ban, paths: Sequence[str], *, is_about_tests: bool) -> Iterator[Guard]:
    """Yield a guard for "never use `foo(`", in the repository's main languages, or only in their tests."""
    in_tests = is_about_tests or _IN_TESTS.search(ban.before + ban.after[:30]) is not None
    ban = ban._replace(before=_IN_TESTS.sub("", ban.before), after=_IN_TESTS.sub("", ban.after, count=1))
    if ban.verb == "edit" or not ban.ends_plainly or not ban.starts_plainly or is_command(ban.span):
        return
    if re.search(r"(?i)\b(?:unless(?! (?:\w+ )?necessary)|except|when|only|if)\b", ban.after):
        return
    pattern = _code_pattern(ban.span, paths) or _name_pattern(ban)
    suffixes = _main_suffixes(paths)
    if ban.span == "any":
        pattern, suffixes = _ANY_TYPE, [suffix for suffix in suffixes if suffix in ("ts", "tsx")]
    elif ban.span == "var":
        suffixes = [suffix for suffix in suffixes if suffix in ("js", "jsx", "ts", "tsx")]
    if not pattern or not suffixes or any(re.search(pattern, span) for span in ban.sentence.spans if span != ban.span):
        return
    endings = suffixes[0] if len(suffixes) == 1 else "{" + ",".join(suffixes) + "}"
    files = [glob.replace("{0}", endings) for glob in _TEST_FILES] if in_tests else [f"**/*.{endings}"]
    yield Guard("forbid-text", pattern, files=tuple(files))


def _code_pattern(span: str, paths: Sequence[str]) -> str:
    """Return a regular expression for a piece of code, or nothing if the text alone cannot tell it."""
    if _MARKER.fullmatch(span):
        start = r"\b" if span[0].isalpha() else ""
        end = r"\b" if span[-1].isalpha() else ""
        return start + _escaped(span) + end
    name = span.partition("(")[0]
    if _CALL.fullmatch(span):
        end = r"\("
    elif _DOTTED.fullmatch(span) and not kinds_of(span) and not any(path.endswith(span) for path in paths):
        end = r"\b" if span[-1] != "!" else ""
    else:
        return ""
    # Not in a comment, and not the end of a longer name.
    start = r"^[^/#]*" if name.startswith(".") else r"^([^/#]*[^\w./#])?"
    return start + re.escape(name) + end


def _name_pattern(ban: Ban) -> str:
    """Return a regular expression for a bare name, if the whole sentence is an order not to use it."""
    is_code = any(shape.fullmatch(ban.span) for shape in (_NAME, _STYLE_CLASS, _SNIPPET))
    is_order = ban.verb and (_ORDER.match(ban.before) or ban.before.endswith(("; ", ": ")))
    if not is_code or not is_order or _EXAMPLE.search(ban.sentence.whole()):
        return ""
    # Not in a comment, and not a part of a longer name.
    return rf"^([^/#]*[^\w/#-])?{_escaped(ban.span)}([^\w-]|$)"


def _main_suffixes(paths: Sequence[str]) -> list[str]:
    """Return the file suffixes of the languages that make up a fair share of the code."""
    counts = Counter(path.rpartition(".")[2] for path in paths)
    code = {suffix: count for suffix, count in counts.items() if "code" in kinds_of(f"x.{suffix}")}
    return sorted(suffix for suffix, count in code.items() if count >= MIN_LANGUAGE_SHARE * sum(code.values()))


def _escaped(code: str) -> str:
    """Return a regular expression for some code. People read it, so it has no needless backslashes."""
    return re.escape(code).replace("\\ ", " ").replace("\\-", "-").replace("\\#", "#")
