"""The one frontmatter reader and editor.

Reading accepts headers as people really write them, and says what a host would misread. Editing changes the lines of
the keys that were asked for, and keeps every other byte.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from basecoat.errors import FormatError
from basecoat.library import globs
from basecoat.library.header_layout import (
    BOM,
    HOST_KEYS,
    Entry,
    Layout,
    check_size,
    is_filler,
    locate,
    split_lines,
    with_lf,
)
from basecoat.library.header_values import comment, emit

GLOB_KEYS = ("applyto", "paths", "globs")


class Header(NamedTuple):
    data: dict[str, Any]  # keys are lower-cased
    body: str  # with LF line ends
    body_line: int  # the 1-based line of the file on which the body starts


class Fault(NamedTuple):
    line: int
    message: str
    hosts_only: bool = True  # basecoat itself loses nothing by it


class _Field(NamedTuple):
    entry: Entry
    value: Any
    fault: str | None


def parse(text: str) -> Header:
    """Read a file's text, BOM and CRLF included. Raises FormatError for a header that is unclosed or past a limit."""
    from basecoat.library import header_yaml  # Hooks import this module, and seldom read a file.

    parts = header_yaml.read(with_lf(text))
    if parts:
        data = {key.lower(): value for key, value in parts.data.items()}
        has_braces = any(isinstance(data.get(key), dict) for key in GLOB_KEYS)
        if len(data) == len(parts.data) and not has_braces:
            return Header(data, parts.body, parts.body_line)
    return _salvaged(split_lines(text))


def _salvaged(lines: list[str]) -> Header:
    """Read a file whose header is missing or is not valid YAML, one key at a time."""
    layout = locate(lines)
    if layout is None:
        return Header({}, "\n".join(lines), 1)
    data: dict[str, Any] = {}
    for entry, value, _ in _fields(lines, layout):
        data.setdefault(entry.key.lower(), value)
    body = lines[layout.closing + 1 : layout.body_end]
    if layout.body_end < len(lines):
        body.append("")
    return Header(data, "\n".join(body), layout.closing + 2)


def faults(text: str) -> list[Fault]:
    """Return what a host would misread in a header."""
    lines = split_lines(text)
    layout = locate(lines)
    return list(_faults(text, lines, layout, _fields(lines, layout))) if layout else []


def key_line(text: str, key: str) -> int | None:
    """Return the 1-based line of a header key."""
    layout = locate(split_lines(text))
    if layout is None:
        return None
    for entry in layout.entries:
        if entry.key.lower() == key.lower():
            return entry.start + 1
    return None


def render(data: Mapping[str, object], body: str) -> str:
    """Return a new file. Keys whose value is None are left out."""
    block = [line for key, value in data.items() if value is not None for line in _lines(key, value)]
    check_size(block)
    return "\n".join(["---", *block, "---", body])


def update(text: str, changes: Mapping[str, object], body: str | None = None) -> str:
    """Set keys, or remove those given as None, and optionally replace the body. A header left empty is dropped."""
    lines, raw = split_lines(text), _raw_lines(text)
    bom = BOM if text.startswith(BOM) else ""
    newline = _newline(text)
    new_body = None if body is None else newline.join(re.split(r"\r\n|\r|\n", body))
    layout = locate(lines)
    if layout is None:
        rest = "".join(raw) if new_body is None else new_body
        header = render(changes, "").replace("\n", newline)
        wanted = any(value is not None for value in changes.values()) or _looks_headed(rest)
        return bom + header + rest if wanted else bom + rest
    fields = _fields(lines, layout)
    indent = fields[-1].entry.indent if fields else ""
    added = []
    for key, value in changes.items():
        present = [field for field in fields if field.entry.key.lower() == key.lower()]
        unwanted = present if value is None else present[1:]
        for field in unwanted:
            _replace(raw, field.entry, [], newline)
        if value is not None and present:
            _change(raw, lines, present[0], list(value) if isinstance(value, tuple) else value, newline)
        elif value is not None:
            added += [indent + line + newline for line in _lines(key, value)]
    block = "".join(raw[layout.opening + 1 : layout.closing] + added)
    check_size(split_lines(block)[:-1])
    head = "".join(raw[: layout.opening + 1]) + block + raw[layout.closing]
    tail = "".join(raw[layout.body_end :])
    if new_body is None:
        new_body = "".join(raw[layout.closing + 1 : layout.body_end])
    if fields and not block and layout.opening == 0 and not _looks_headed(new_body):
        return bom + new_body
    return bom + _joined(_joined(head, new_body, newline), tail, newline)


def repair(text: str) -> str:
    """Fix what has only one right reading. What `parse` gives stays the same, apart from the spelling of globs."""
    lines, raw = split_lines(text), _raw_lines(text)
    layout = locate(lines)
    if layout is None:
        return text
    newline = _newline(text)
    seen: dict[str, Any] = {}
    for entry, value, fault in _fields(lines, layout):
        name = entry.key.lower()
        if name in seen:
            if seen[name] == value and fault != "stray":
                _replace(raw, entry, [], newline)
            continue
        seen[name] = value
        key = HOST_KEYS.get(name, entry.key)
        mended = _mended(value) if name == "applyto" else value
        if fault != "stray" and (fault or mended != value or not entry.spaced):
            notes = [line for line in lines[entry.start + 1 : entry.end] if line.lstrip().startswith("#")]
            first = f"{entry.indent}{key}: {emit(mended)}{'' if fault else comment(entry.first)}"
            _replace(raw, entry, [first, *notes], newline)
        else:
            raw[entry.start] = raw[entry.start].replace(entry.key, key, 1)
    comments = [line for line in raw[: layout.opening] if line.strip() and not line.lstrip().startswith("```")]
    header = "".join(raw[layout.opening : layout.closing + 1])
    return _joined(header, "".join(comments + raw[layout.closing + 1 : layout.body_end]), newline)


def _fields(lines: list[str], layout: Layout) -> list[_Field]:
    from basecoat.library import header_salvage, header_yaml  # As in `parse`.

    anchors = header_yaml.Anchors()
    fields = []
    for entry in layout.entries:
        value, fault = header_salvage.read(entry.first, lines[entry.start + 1 : entry.end], anchors)
        if isinstance(value, dict) and entry.key.lower() in GLOB_KEYS and entry.first and ":" not in entry.first:
            value = entry.first.removesuffix(comment(entry.first))
            fault = "quotes"
        fields.append(_Field(entry, value, fault))
    return fields


def _faults(text: str, lines: list[str], layout: Layout, fields: list[_Field]) -> Iterator[Fault]:
    if text.startswith(BOM):
        yield Fault(1, "a byte order mark hides the header from VS Code; save the file as UTF-8 without BOM")
    if layout.fenced:
        yield Fault(1, "a code fence around the file hides the header from VS Code; remove the fence")
    elif layout.opening:
        yield Fault(1, "VS Code reads a header only on the first line; move or remove what is above it")
    for at in range(layout.opening + 1, fields[0].entry.start if fields else 0):
        if not is_filler(lines[at]):
            yield Fault(at + 1, "this header line belongs to no key; write it as key: value, or remove it", False)
            break
    seen = set()
    for entry, value, fault in fields:
        key = entry.key
        name = entry.key.lower()
        line = entry.start + 1
        if name in seen:
            yield Fault(line, f"{key} is given twice, and hosts disagree on which counts; keep one", False)
            continue
        seen.add(name)
        if HOST_KEYS.get(name, key) != key:
            yield Fault(line, f"hosts ignore {key} because of its letter case; write {HOST_KEYS[name]}")
        if not entry.spaced:
            yield Fault(line, f"{key} needs a space after its colon to be YAML; add one")
        if fault == "stray":
            message = f"the lines below {key} are not valid YAML; give them a key of their own, indent or remove them"
            yield Fault(line, message, False)
        elif name == "applyto" and isinstance(value, list):
            yield Fault(line, 'VS Code reads applyTo only as one string; write it as "first,second"')
        elif fault:
            yield Fault(line, f"{key} is not valid YAML, so a host may drop the header; quote the value as a whole")
        elif name == "applyto" and value in (None, ""):
            yield Fault(line, 'applyTo is empty, so VS Code never attaches the file; give a glob, or "**" for always')


def _mended(value: Any) -> Any:
    """Return an `applyTo` value as one string of globs that hosts understand; the same object if it is that already."""
    written = globs.split(value)
    mended = tuple(map(globs.mend, written))
    return ",".join(mended) if written and (mended != written or isinstance(value, list)) else value


def _change(raw: list[str], lines: list[str], field: _Field, value: object, newline: str) -> None:
    """Give a key a new value in `raw`, in the style and with the comment that it has."""
    entry, old, fault = field
    if old == value and type(old) is type(value) and not fault:
        return
    rest = lines[entry.start + 1 : entry.end]
    kept = _edit_list(rest, old, value) if isinstance(value, list) and value and isinstance(old, list) else None
    if kept:
        new = [lines[entry.start], *kept]
    else:
        inline = entry.first.startswith("[") or not isinstance(value, list)
        new = [f"{emit(entry.key)}: {_styled(value, entry.first)}"] if inline else _lines(entry.key, value)
        new[0] += comment(entry.first)
        new = [entry.indent + line for line in new]
    _replace(raw, entry, new, newline)


def _styled(value: object, old: str) -> str:
    """Return a value on one line, in the quotes that the old one had."""
    if isinstance(value, str) and old.startswith("'") and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return emit(value, quote=old.startswith('"'))


def _edit_list(rest: Sequence[str], old: list[Any], new: list[Any]) -> list[str] | None:
    """Return the lines of a block list with new items. Those that stay keep their spelling, and all comments stay."""
    starts = [at for at, line in enumerate(rest) if not is_filler(line)]
    if not starts:
        return None
    dash = rest[starts[0]].partition("-")[0] + "- "
    starts = [at for at in starts if rest[at].startswith(dash)]
    if not starts or len(starts) != len(old):
        return None
    unused: dict[str, list[Sequence[str]]] = {}
    for item, start, end in zip(old, starts, [*starts[1:], len(rest)], strict=True):
        unused.setdefault(repr(item), []).append(rest[start:end])
    lines = list(rest[: starts[0]])
    for item in new:
        lines += unused[repr(item)].pop(0) if unused.get(repr(item)) else _item_lines(dash, item)
    return lines + [line for gone in unused.values() for item in gone for line in item if line.lstrip()[:1] == "#"]


def _lines(key: str, value: object) -> list[str]:
    if isinstance(value, (list, tuple)) and value:
        return [f"{emit(key)}:", *(line for item in value for line in _item_lines("  - ", item))]
    return [f"{emit(key)}: {emit(value)}"]


def _item_lines(dash: str, item: object) -> list[str]:
    """Return the lines of one item of a block list. A mapping takes a line for each key."""
    if not isinstance(item, dict) or not item:
        return [dash + emit(item)]
    first, *rest = (f"{emit(key)}: {emit(value)}" for key, value in item.items())
    return [dash + first, *(" " * len(dash) + line for line in rest)]


def _replace(raw: list[str], entry: Entry, lines: list[str], newline: str) -> None:
    """Put new lines in an entry's place without moving the indexes of the lines after it."""
    raw[entry.start : entry.end] = ["".join(line + newline for line in lines)] + [""] * (entry.end - entry.start - 1)


def _raw_lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++", text.removeprefix(BOM))


def _newline(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def _joined(first: str, second: str, newline: str) -> str:
    """Return two texts with a line end between them, if the first lacks one."""
    if second and not first.endswith(("\n", "\r")):
        return first + newline + second
    return first + second


def _looks_headed(body: str) -> bool:
    """Whether a body with no header before it would be taken for one."""
    try:
        return locate(split_lines(body)) is not None
    except FormatError:
        return True
