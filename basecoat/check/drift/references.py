"""The paths, links, scripts and symbols that a Markdown text names.

Much of what is read here names nothing in the repository. That does no harm, as only git's history makes a finding.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from basecoat import markdown
from basecoat.shell.parse import commands
from basecoat.shell.purposes import script_calls

MAX_LINE = 5000

_SPAN = re.compile(r"`([^`]+)`")
_LINK = re.compile(r"(?:\]\(|^ {0,3}\[[^\]]+\]: )(?:mdc:)?(?:<([^<>#]+)[^<>]*>|((?:[^\s()#?]|\([^\s()]*\))+))")
_OUTSIDE_LINK = re.compile(r"\[[^\[\]]*+\]\(https?://[^\s()]*+\)")
_URL = re.compile(r"(?<![\w+.-])[a-zA-Z][\w+.-]*+://\S*")
_PATH = r"(?:[\w./@~$*+-]|\[[\w.]+\](?=[/.])|(?<=/)\([\w-]+\)(?=/)|\{[^\s{}]*\}|<[\w -]+>)++"
_CODE_PATH = re.compile(_PATH)
_PROSE_PATH = re.compile(_PATH, re.ASCII)  # Chinese and Japanese put no space before a path.
_PLACEHOLDER = re.compile(r"[*{<$~]|\.\.\.(?!\w+\])")
_HAS_ENDING = re.compile(r"\.[A-Za-z][\w-]*$|(?:^|/)[A-Z][a-z]+file$")
_BRANCH = re.compile(r"^([\s│|]*?)(?:[├└]─*|[|`+]--) ?(\S+)")
_RUNNER = re.compile(r"\b(?:p?npm|yarn|bun|make|just|mise|task|poe|pdm|pixi|deno|composer) ")
_PROSE_CALL = re.compile(r"\b(?:(?:p?npm|yarn|bun|mise) run|pnpm|yarn|make|just) \w[\w:-]*\w", re.ASCII)
_NAME = re.compile(r"(?<![\w/$<{-])[A-Za-z_]\w{3,}+(?![/>}-]|\.(?:py|rb|go|rs|sh|md|[jt]sx?)\b)", re.ASCII)
_DECLARATION = re.compile(r"(?:type|class|def|func|fn|const|let) ")
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z]|[A-Z]{2}[a-z]{2}")


class Reference(NamedTuple):
    """One name in a text."""

    kind: str  # "path", "link", "symbol", or a script's runner
    name: str
    line: int
    start: int  # Where `written` stands in the line.
    written: str
    doubtful: bool = False  # It could well be an ordinary word or an example.


def references(text: str) -> list[Reference]:
    """Return every name in a text that may be one of the repository's."""
    found: list[Reference] = []
    folders: list[tuple[int, str]] = []
    for number, (whole, in_block) in enumerate(markdown.lines(text), 1):
        if whole.isspace():
            folders.clear()
            continue
        line = _URL.sub(_blank, _OUTSIDE_LINK.sub(_blank, whole[:MAX_LINE].rstrip()))
        if not in_block:
            folders.clear()
            found += _in_prose(line, number)
        elif branch := _BRANCH.match(line):
            found += _in_tree(branch, number, folders)
        else:
            if line.endswith("/"):  # The top of another tree.
                folders.clear()
            found += _in_code(line, number, 0, doubtful=True)
    return found


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _in_prose(line: str, number: int) -> Iterator[Reference]:
    for span in _SPAN.finditer(line):
        yield from _in_code(span[1], number, span.start(1), doubtful=False)
    line = _SPAN.sub(_blank, line)
    for link in _LINK.finditer(line):
        target = link[1] or link[2]
        if ":" not in target:
            yield Reference("link", unquote(target), number, start=link.start(link.lastindex or 0), written=target)
    line = _LINK.sub(_blank, line).replace("**", "  ")
    yield from _paths(_PROSE_PATH, line, number, 0)
    for call in _PROSE_CALL.finditer(line):
        # "make sure" and "just run" are English.
        is_english = call[0].startswith(("make", "just")) and call[0].replace(" ", "").isalpha()
        if not is_english or line.lower().endswith("run ", 0, call.start()):
            yield from _scripts(call[0], number, call.start())
    yield from _symbols(line, number, 0, doubtful=True)


def _in_code(code: str, number: int, offset: int, *, doubtful: bool) -> Iterator[Reference]:
    yield from _paths(_CODE_PATH, code, number, offset)
    if _RUNNER.search(code):
        yield from _scripts(code, number, offset)
    yield from _symbols(code, number, offset, doubtful=doubtful)


def _in_tree(branch: re.Match[str], number: int, folders: list[tuple[int, str]]) -> Iterator[Reference]:
    """Read one line of a drawn folder tree. `folders` holds the names above it, each with its indentation."""
    depth = len(branch[1])
    while folders and folders[-1][0] >= depth:
        folders.pop()
    above = [name for _, name in folders]
    folders.append((depth, branch[2].rstrip("/")))
    path = "/".join([*above, branch[2]])
    if not _PLACEHOLDER.search(path):
        yield Reference("path", path, number, start=branch.start(2), written=branch[2], doubtful=True)


def _paths(pattern: re.Pattern[str], text: str, number: int, offset: int) -> Iterator[Reference]:
    for match in pattern.finditer(text):
        word = match[0].rstrip(".")
        path = word.removeprefix("@")
        start = offset + match.start() + len(word) - len(path)
        placeholder = _PLACEHOLDER.search(path)
        if placeholder:
            # Of `src/routes/*.ts`, the folder can be checked.
            path = path[: path.rfind("/", 0, placeholder.start()) + 1]
        is_file = bool(_HAS_ENDING.search(path))
        if word.startswith("@") and not is_file:
            continue  # A package's scope.
        if path.startswith("/") and not is_file and not path.endswith("/"):
            continue  # A URL's path, or a slash command.
        if path.strip("./") and (is_file or "/" in path):
            is_quoted = pattern is _CODE_PATH and text[match.start() - 1 : match.start()] in ("'", '"')
            is_plain = (is_file or path.endswith("/") or pattern is _CODE_PATH) and not is_quoted
            yield Reference("path", path, number, start, written=path, doubtful=path.startswith("/") or not is_plain)


def _scripts(code: str, number: int, offset: int) -> Iterator[Reference]:
    for command in commands(code.lstrip().removeprefix("$ ")):
        for runner, name in script_calls(command):
            place = re.search(rf"{re.escape(command.program)} (?:.*? )??({re.escape(name)})(?![\w:-])", code)
            if place:
                yield Reference(runner, name, number, start=offset + place.start(1), written=name)


def _symbols(text: str, number: int, offset: int, *, doubtful: bool) -> Iterator[Reference]:
    if _DECLARATION.match(text):
        return
    for match in _NAME.finditer(text):
        name = match[0]
        is_compound = bool(_COMPOUND.search(name))
        is_call = text.startswith("(", match.end())
        is_class = name == text and name.istitle()
        if is_compound or (not doubtful and (is_call or is_class)):
            start = offset + match.start()
            yield Reference("symbol", name, number, start, written=name, doubtful=doubtful or not is_compound)
