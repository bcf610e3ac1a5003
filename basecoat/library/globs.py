"""The one glob matcher.

It answers as VS Code does for `applyTo`: a glob matches at any depth, case is ignored and dotfiles are ordinary. Where
VS Code goes against the author's plain wish (`!negation`, `./`, a leading or trailing `/`, a folder named `[id]`), the
wish is followed and `quirks` says so. Matching never backtracks further than the last wildcard.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from basecoat.errors import FormatError

MAX_LENGTH = 20_000
MAX_PATTERNS = 1_000

_CLASS = r"\[[!^]?\]?[^\]/]{0,64}\]"
_TOKEN = rf"({_CLASS}|[{{}},\n])"
_LETTERS = r"(?:(?:[^\W_]-[^\W_]|_)++|[A-Z][a-z]|[a-z][A-Z])\]"
_ROUTE = rf"(?<![^/])\[\[?(?:\.\.\.)?(?!{_LETTERS})[a-zA-Z_][\w-]+\]\]?(?![^/.])"
_ESCAPES = str.maketrans({char: f"[{char}]" for char in "*?[]{},"} | {"\\": "?", "\n": "?"})

_Pattern = tuple[str, ...]


def split(value: str | Sequence[str]) -> tuple[str, ...]:
    """Return the globs in an `applyTo` value, as written. An absent value has none."""
    if value is None:
        return ()
    items = value if isinstance(value, (list, tuple)) else (value,)
    texts = [item for item in items if isinstance(item, str)]
    if len(texts) != len(items):
        raise FormatError('globs must be text; write them in quotes, as in applyTo: "**/*.ts,docs/**"')
    if sum(map(len, texts)) > MAX_LENGTH:
        raise FormatError(f"the globs are longer than {MAX_LENGTH:,} characters; use fewer, wider ones")
    stripped = [part.strip() for text in texts for part in _parts(text)]
    globs = tuple(dict.fromkeys(filter(None, stripped)))
    total = 0
    for glob in globs:
        total = _within_limit(total + len(_expand(glob)))
    return globs


def match(globs: Sequence[str], path: str) -> str | None:
    """Return the first glob that brings in a repository-relative POSIX path, unless a `!glob` leaves the path out."""
    path = fold(path)
    found = None
    for glob in globs:
        if glob.startswith("!"):
            if _covers(glob[1:], path):
                return None
        elif found is None and _covers(glob, path):
            found = glob
    if found is None and globs and all(glob.startswith("!") for glob in globs):
        return globs[0]
    return found


def is_always(globs: Sequence[str]) -> bool:
    """Whether the globs match every file."""
    if any(glob.startswith("!") for glob in globs):
        return False
    return any(_is_everything(pattern) for glob in globs for _, pattern in patterns(glob))


def fixed_starts(globs: Sequence[str]) -> set[str]:
    """Return each glob up to its first wildcard. No globs stand for all files, whose start is empty."""
    return {re.split(r"[*?\[{]", glob)[0] for glob in globs} or {""}


def may_overlap(first: Sequence[str], second: Sequence[str]) -> bool:
    """Return whether two lists of globs can apply to one file, going by their folders."""
    ours, theirs = fixed_starts(first), fixed_starts(second)
    return any(one.startswith(other) or other.startswith(one) for one in ours for other in theirs)


def breadth(glob: str) -> tuple[int, ...]:
    """Return a sort key that puts the narrowest glob first: one file, deep folders, file types, everything."""
    keys = [_breadth(pattern) for _, pattern in patterns("**" if glob.startswith("!") else glob)]
    return (*max(keys, default=(0, 0, 0, 0)), len(keys))


def literal(path: str) -> str:
    """Return a glob that takes every character of `path` literally. For a folder, add `/**` to it."""
    glob = re.sub(r"^\s|\s$", r"[\g<0>]", path.translate(_ESCAPES))
    return f"**/{glob}" if glob.startswith("!") else glob


def portable(globs: Sequence[str]) -> str:
    """Return one `applyTo` value that VS Code, Copilot CLI and Claude Code read alike.

    They share no way to exclude a file or to anchor a glob at the root, so the value can be wider than the globs, but
    it keeps every file that they were meant for.
    """
    wanted = [glob for glob in globs if not glob.startswith("!")]
    if not wanted or is_always(wanted):
        return "**"
    choices = (_escape_routes(choice) for glob in wanted for choice in _choices(glob))
    value = ("/".join(_segments(choice.removeprefix("./").lstrip("/"))) for choice in choices)
    # Some hosts split on commas and expand braces before they look at brackets.
    return ",".join(dict.fromkeys(re.sub(r"\[[,{}]\]|[{}]|\s$", "?", glob) for glob in value))


def mend(glob: str) -> str:
    """Return the glob in a spelling that hosts understand, where there is just one; otherwise unchanged."""
    if _unescape(glob).startswith(("!", "./", "/")):  # Hosts can neither exclude nor anchor, so any respelling widens.
        return glob
    glob = _escape_routes(_unescape(glob))
    if "{" in glob:
        glob = re.sub(r"(?<=[{,])\s+|(?<!\s)\s+(?=[,}])", "", glob)
    return f"{glob}**" if glob.endswith("/") and not glob.endswith("**/") else glob


def quirks(globs: Sequence[str]) -> list[str]:
    """Return the ways in which a host reads these globs against their author's wish, each with its fix."""
    found = {glob: _quirk(glob) for glob in globs}
    return [f"{glob} {quirk}" for glob, quirk in found.items() if quirk]


def fold(text: str) -> str:
    """Return text without the differences that matching ignores: letter case and Unicode composition."""
    if text.isascii():
        return text.lower()
    import unicodedata

    return unicodedata.normalize("NFC", text).lower().replace("ς", "σ")


@lru_cache(maxsize=4096)
def patterns(glob: str) -> tuple[tuple[str, _Pattern], ...]:
    """Return each folded, brace-free reading of a glob: text that every matching path contains, and its segments."""
    choices = _choices(glob)
    if "[" in glob:
        choices += [_escape_routes(choice) for choice in choices]
    folded = dict.fromkeys(map(fold, choices))
    return tuple((_needle(choice), _segments(choice)) for choice in folded)


def _quirk(glob: str) -> str | None:
    if glob.startswith("!"):
        return "excludes nothing in VS Code, and matches every other file in Copilot CLI; list only the files you want"
    mended = mend(glob)
    fix = f"write {mended if mended != glob else portable([glob])}"
    if "\\" in glob:
        return f"has a backslash, which VS Code takes as part of a name; {fix}"
    if glob.startswith(("./", "/")):
        return f"matches nothing in VS Code, which has no way to say 'at the root'; {fix} if any depth will do"
    if glob.endswith("/") and not glob.endswith("**/"):
        return f"matches nothing in VS Code or Copilot CLI, where a folder needs /** after it; {fix}"
    if _escape_routes(glob) != glob:
        return f"has a name in brackets, which hosts read as a choice of one letter; {fix}"
    if mended != glob:
        return f"has a space inside braces, which hosts take as part of the name; {fix}"
    bare = re.sub(_CLASS, "", glob)
    if bare.count("{") != bare.count("}") or "[" in bare:
        return "has a brace or bracket without its partner; close it"
    if re.search(r"\{[^{}]*\{", bare):
        return f"nests braces, which VS Code cannot read; {fix}"
    if re.search(r"[@+!?*]\([^()]*\||[@+!]\(|\{\w+\.\.\w+\}", bare):
        return "uses shell syntax that hosts do not have; list the choices as {a,b}"
    if re.search(r"[;|]|\s\*\*/|\.\w+\s+\*", bare):
        return "is read as one glob; separate globs with commas"
    return None


def _parts(text: str) -> list[str]:
    """Split on the commas and line ends outside braces and brackets."""
    if "{" not in text and "[" not in text:
        return text.replace("\n", ",").split(",")
    parts: list[list[str]] = [[]]
    depth = 0
    for token in re.split(_TOKEN, text):
        if token in (",", "\n") and not depth:
            parts.append([])
        else:
            depth = max(0, depth + (token == "{") - (token == "}"))
            parts[-1].append(token)
    return ["".join(part) for part in parts]


def _within_limit(count: int) -> int:
    if count > MAX_PATTERNS:
        raise FormatError(f"the globs expand to more than {MAX_PATTERNS:,} patterns; use fewer braces and wider globs")
    return count


@lru_cache(maxsize=4096)
def _expand(glob: str) -> tuple[str, ...]:
    """Return every choice of the braces. A glob with an unclosed brace stands for itself."""
    if "{" not in glob:
        return (glob,)
    current = [""]
    groups: list[tuple[list[str], list[str]]] = []
    for token in filter(None, re.split(_TOKEN, glob)):
        if token == "{":
            groups.append((current, []))
            current = [""]
        elif groups and token in (",", "}"):
            heads, options = groups[-1]
            options += [option.strip() for option in current]
            _within_limit(len(heads) * len(options))
            current = [""]
            if token == "}":
                groups.pop()
                current = [head + option for head in heads for option in options]
        else:
            current = [head + token for head in current]
    return (glob,) if groups else tuple(current)


def _choices(glob: str) -> list[str]:
    return [choice for choice in _expand(_unescape(glob)) if choice]


def _unescape(glob: str) -> str:
    """Return a glob without the backslashes that escape brackets. Any other backslash is a Windows separator."""
    if "\\" not in glob:
        return glob
    glob = re.sub(r"\\\[([^\\/]*)\\\]|\\\(([^\\/]*)\\\)", lambda found: literal(found[0].replace("\\", "")), glob)
    return glob.replace("\\", "/")


def _escape_routes(glob: str) -> str:
    """Take `[id]`, `[...slug]` and `[[...slug]]` as the names that web frameworks give to files and folders."""
    return re.sub(_ROUTE, lambda found: literal(found[0]), glob) if "[" in glob else glob


def _segments(glob: str) -> _Pattern:
    segments = [] if glob.startswith(("/", "./")) else ["**"]
    for segment in (glob + "**" if glob.endswith("/") else glob).split("/"):
        if segment not in ("", ".") and not (segment == "**" and segments[-1:] == ["**"]):
            segments.append(segment)
    return tuple(segments)


def _needle(glob: str) -> str:
    """Return the longest piece of a glob that every matching path must contain."""
    plain = glob.partition("[")[0].replace("?", "/").replace("*", "/")
    longest = max(plain.split("/"), key=len)
    return "" if longest == "." else longest


def is_name(segment: str) -> bool:
    """Whether a segment of a pattern has no wildcard."""
    return "*" not in segment and "?" not in segment and "[" not in segment


def _is_everything(pattern: _Pattern) -> bool:
    return "**" in pattern and len(pattern) - pattern.count("**") < 2 and not "".join(pattern).strip("*")


def _breadth(pattern: _Pattern) -> tuple[int, int, int, int]:
    fixed = [re.sub(_CLASS, "_", segment) for segment in pattern]
    names = sum(map(is_name, fixed))
    letters = sum(len(segment) - segment.count("*") - segment.count("?") for segment in fixed)
    return _is_everything(pattern), not (fixed and is_name(fixed[-1])), -names, -letters


def _covers(glob: str, path: str) -> bool:
    return any(needle in path and _walk(pattern, path.split("/")) for needle, pattern in patterns(glob))


def _walk(pattern: _Pattern, names: list[str]) -> bool:
    """Match segment by segment. On a miss only the latest `**` takes one more name, so time is at most a product."""
    at = position = 0
    retry = None
    while position < len(names):
        if at < len(pattern) and pattern[at] == "**":
            at += 1
            retry = at, position + 1
        elif at < len(pattern) and _fits(pattern[at], names[position]):
            at += 1
            position += 1
        elif retry:
            at, position = retry
            retry = at, position + 1
        else:
            return False
    return pattern[at:] in ((), ("**",))


def _fits(segment: str, name: str) -> bool:
    """Return whether one name of a path matches one segment of a pattern."""
    if "?" in segment or "[" in segment:
        return fnmatchcase(name, segment.replace("[^", "[!"))
    if "*" not in segment:
        return segment == name
    # Compiling a regular expression costs as much as a hundred of these.
    first, *middle, last = segment.split("*")
    position, end = len(first), len(name) - len(last)
    if position > end or not name.startswith(first) or not name.endswith(last):
        return False
    for piece in middle:
        position = name.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True
