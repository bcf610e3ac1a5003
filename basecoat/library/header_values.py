"""Writing the value of one header key, and finding the comment after one."""

import math
import re

from basecoat.errors import FormatError

QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""

_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


def emit(value: object, quote: bool = False) -> str:
    """Return one line that every YAML parser reads back as `value`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float) and math.isfinite(value):
        return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(emit(item, quote=True) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{emit(key, quote=True)}: {emit(item, quote=True)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if not isinstance(value, str):
        raise FormatError(f"{value!r} cannot be a header value; use text, a number, true, false or a list")
    plain = re.fullmatch(r"[A-Za-z](?:[\w ./,()@+-]|:(?=\w))*+(?<! )", value)
    if plain and not quote and value.lower() not in _YAML_WORDS:
        return value
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    if not escaped.isprintable():
        escaped = "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in escaped)
    return f'"{escaped}"'


def comment(text: str) -> str:
    """Return the comment that ends a line's value, with the space before it."""
    if "#" not in text:
        return ""
    if text.startswith("#"):
        return f" {text}"
    start = re.match(rf"{QUOTED}|\[(?:{QUOTED}|[^\]\"'])*+\]|", text)
    found = re.compile(r"(?<![ \t])[ \t]++#.*").search(text, start.end() if start else 0)
    return found[0] if found else ""
