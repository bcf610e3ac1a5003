"""Finds the passwords in a table's password column: Markdown, CSV, a command's aligned output, or an SQL `INSERT`."""

from collections.abc import Iterator

from basecoat.safety.hints import Hint
from basecoat.safety.text_views import Span, View, line_around, pattern
from basecoat.safety.values import is_password

_LONGEST_HEADER = 400
_DELIMITERS = ("|", "│", ";", ",", "\t", "  ")
_HEADING = r"""[\s"'`*]*+[\w?\s()./#-]{0,40}+[\s"'`*]*+"""
# A column about passwords that holds none.
_ABOUT = r"hash|chang|reset|expir|polic|length|last|file|requir|_at\b|\bset\b|auth|type"
_USERS = ("user", "login", "account", "mail", "name", "nutzer", "usu", "utilisateur")
_LINE = r"[\r\n\v]{1,4}+([^\r\n\v]*+)"
_RULER = "-=+|:│─┼├┤╞╪╡═ \t"
_INSERT = r"""\w*+[`"\]]?((?:, ?[\w`"\[\]]++){0,30})\)\s*+values\s*+(?=\()"""
_SQL_ROW = r"[\s,]*+\(((?:'[^']{0,500}+'|\([^()]{0,100}+\)|[^'()])*+)\)"
_SQL_VALUE = r"(?:'[^']*+'|\([^()]*+\)|[^,])++"


def find(view: View, hints: list[Hint]) -> Iterator[Span]:
    """Yield the passwords in each column that one of the hints heads."""
    named = sorted(hint for hint in hints if _names_password(view, hint))
    read: dict[int, int] = {}  # for each column, where the last table that was read for it ends
    for hint in named:
        yield from _inserted(view, hint)
        header = _header(view, hint)
        if not header:
            continue
        line, delimiter = header
        headings = _cells(view.text, *line, delimiter)
        column = sum(end < hint.start for _, end in headings)
        if hint.start < read.get(column, 0) or not _is_header(view.lower, headings, column):
            continue
        if delimiter in "|│" and _follows_row(view.text, line[0], delimiter, len(headings)):
            continue
        # Beside a column of users even a plain word is a password, but not in a list of arguments.
        words = view.lower[line[0] : line[1]]
        literal = any(user in words for user in _USERS) and ", " not in words
        for cells in _rows(view.text, line[1], delimiter, len(headings)):
            read[column] = cells[-1][1]
            yield from _password_in(view.text, *cells[column], literal)


def _names_password(view: View, hint: Hint) -> bool:
    return hint.kind != "account" or view.text.startswith(("pass", "Pass", "secret", "Secret"), hint.start)


def _header(view: View, hint: Hint) -> tuple[tuple[int, int], str] | None:
    """Return the span of the hint's line and the delimiter of its cells, if the line could head a table."""
    start, end = line_around(view.text, hint.start, before=_LONGEST_HEADER, after=_LONGEST_HEADER)
    line = view.text[start:end].rstrip("\r")
    end = start + len(line)
    if len(line) >= _LONGEST_HEADER or end == len(view.text):
        return None
    for delimiter in _DELIMITERS:
        if delimiter in line.strip():
            return (start, end), delimiter
    return None


def _cells(text: str, start: int, end: int, delimiter: str) -> list[tuple[int, int]]:
    """Return the span of each cell of a row."""
    if delimiter == "  ":
        return [cell.span() for cell in pattern(r"\S++(?: \S++)*+").finditer(text, start, end)]
    cell = pattern(rf'"[^"]*+"(?=[{delimiter}]|$)|(?:\\\||[^{delimiter}])*+')
    cells = []
    while start <= end and (match := cell.match(text, start, end)):
        cells.append(match.span())
        start = match.end() + 1
    return cells


def _is_header(lower: str, cells: list[tuple[int, int]], column: int) -> bool:
    headings = [lower[start:end].strip() for start, end in cells]
    if sum(map(bool, headings)) < 2 or not all(map(pattern(_HEADING).fullmatch, headings)):
        return False
    if any(map(str.isdigit, headings)):  # a numbered line of code
        return False
    return len(headings[column].split()) < 4 and not pattern(_ABOUT).search(headings[column])


def _follows_row(text: str, line_start: int, delimiter: str, width: int) -> bool:
    """Whether a line is in the body of a table, since a row with as many cells stands above it."""
    above = text[max(0, line_start - 3 * _LONGEST_HEADER) : line_start].splitlines()
    for line in reversed(above):
        if not line.strip() or line.strip(_RULER):
            return line.count(delimiter) == width - 1
    return False


def _rows(text: str, at: int, delimiter: str, width: int) -> Iterator[list[tuple[int, int]]]:
    """Yield the cells of each line from an offset on, for as long as the lines have that many cells."""
    while line := pattern(_LINE).match(text, at):
        at = line.end()
        if line[1].strip(_RULER):
            cells = _cells(text, *line.span(1), delimiter)
            if len(cells) != width:
                return
            yield cells


def _password_in(text: str, start: int, end: int, literal: bool) -> Iterator[Span]:
    value = text[start:end].strip().removeprefix("**").removesuffix("**").strip("\"'`")
    if value.isascii() and is_password(value, literal):
        start = text.index(value, start)
        yield start, start + len(value), "password"


def _inserted(view: View, hint: Hint) -> Iterator[Span]:
    """Yield the passwords of `INSERT INTO users (name, password) VALUES (…)`, counting columns from the last."""
    if "values" not in view.lower[hint.end : hint.end + _LONGEST_HEADER]:
        return
    columns = pattern(_INSERT).match(view.lower, hint.end, hint.end + _LONGEST_HEADER)
    if not columns or pattern(_ABOUT).search(view.lower, hint.end, columns.start(1)):
        return
    from_last, at = columns[1].count(",") + 1, columns.end()
    while row := pattern(_SQL_ROW).match(view.text, at):
        at = row.end()
        values = list(pattern(_SQL_VALUE).finditer(view.text, *row.span(1)))
        if len(values) >= from_last and values[-from_last][0].lstrip().startswith("'"):
            yield from _password_in(view.text, *values[-from_last].span(), literal=True)
