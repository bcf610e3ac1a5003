"""Reading the arguments of an MCP tool in the shapes that models send. Each is parsed or refused, never dropped."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from basecoat.authoring import guard_flags
from basecoat.errors import UsageError
from basecoat.library import guards
from basecoat.library.citations import parse
from basecoat.mcp_tools import GUARDS
from basecoat.model import Guard, several

_PROSE = ("query", "fact", "reason", "goal", "progress", "next_steps", *GUARDS, "unless")
_ALIASES = {"applyTo": "apply_to", "command": "commands", "trigger": "triggers"}
_LINES_IN_WORDS = re.compile(r"(?i)[\s,:(]+(?:lines?\s*|L)(\d+)(?:\s*(?:-|to)\s*L?(\d+))?\b\)?")
_NO_BLOCK = "only a person makes a guard block; leave out `block`, and it reminds once"
_PUNCTUATION = "`'\"()[]<>.:"


def checked(properties: Mapping[str, Any], required: Sequence[str], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments as their schema has them. Null and empty ones count as left out."""
    given: dict[str, Any] = {}
    for spelling, value in arguments.items():
        name = _ALIASES.get(spelling, spelling.replace("-", "_"))
        if value in (None, "", []) or (name == "block" and not value):
            continue
        if name == "block" and name in properties:
            raise UsageError(_NO_BLOCK)
        if name not in properties:
            raise UsageError(f"`{name}` is not an argument; use {', '.join(properties)}")
        if name == "guards":
            given[name] = _decoded(name, value) if isinstance(value, str) else value
        elif properties[name]["type"] == "integer":
            given[name] = _number(name, value)
        elif parts := _texts(name, value):
            given[name] = parts if properties[name]["type"] == "array" else ", ".join(parts)
    for name in required:
        if name not in given:
            raise UsageError(f"`{name}` is required")
    return given


def with_rule(given: Mapping[str, Any], old: Sequence[Guard]) -> dict[str, Any]:
    """Return the arguments with their cues and guards as `remember` and `edit` take them."""
    options = dict(given)
    for name in ("when", "commands", "triggers"):
        if name in options:
            options[name] = listed(options[name].replace("|", ",") if name == "when" else options[name])
    patterns = {name.replace("_", "-"): several(options.pop(name, ())) for name in GUARDS}
    unless = options.pop("unless", ())
    if "guards" in options:
        old = guards.from_header(options["guards"])
        if any(guard.block for guard in old):
            raise UsageError(_NO_BLOCK)
    if "guards" in options or unless or any(patterns.values()):
        options["guards"] = guard_flags.apply(old, patterns, unless, block=None)
    return options


def listed(text: str) -> list[str]:
    """Return the parts of a list that came as one string."""
    return [part.strip() for part in re.split(r"[,;\n]", text) if part.strip()]


def paths(root: Path, given: Sequence[str]) -> list[str]:
    """Return a list of paths, of which several may have come in one string."""
    return [path for text in given for path in ([text] if os.path.exists(root / text) else listed(text))]


def citations(root: Path, text: str) -> tuple[list[str], list[str]]:
    """Return the files and URLs that a text cites, and its parts that name neither, such as `User input: "…"`."""
    places: list[str] = []
    remarks = []
    for part in listed(_LINES_IN_WORDS.sub(lambda found: f":{found[1]}-{found[2] or found[1]}", text)):
        if places and re.fullmatch(r"\d+(-\d+)?", part):
            places.append(f"{places[-1].partition(':')[0]}:{part}")
        elif found := _places(root, part.strip("`")):
            places += found
        else:
            remarks.append(part)
    return places, remarks


def _places(root: Path, part: str) -> list[str]:
    """Return the citations in one part of a text.

    A lone path counts even if it is wrong; among words, a file has to exist.
    """
    cited = parse(part)
    if cited and os.path.exists(root / cited.path):
        return [part]
    found = []
    for word in re.split(r"\s+|\]\(", part):
        bare = word.lstrip(_PUNCTUATION.replace(".", "")).rstrip(_PUNCTUATION)
        inner = parse(bare)
        has_lines = inner and inner.first and re.search(r"/|\.[a-z]", inner.path)
        if "://" in bare or has_lines or (inner and os.path.isfile(root / inner.path)):
            found.append(bare)
    is_lone_path = cited and not re.search(r'[\s"]', part)
    return found or ([part] if is_lone_path else [])


def _number(name: str, value: object) -> int:
    if not re.fullmatch(r"-?\d{1,40}(\.0)?", str(value).strip()):
        raise UsageError(f"`{name}` must be a whole number")
    return int(str(value).partition(".")[0])


def _texts(name: str, value: object) -> list[str]:
    parts: list[Any] = []
    for part in value if isinstance(value, list) else [value]:
        parts += [part] if name in _PROSE else _decoded(name, part)
    if not all(isinstance(part, str) and "\0" not in part for part in parts):
        raise UsageError(f"`{name}` must be text")
    return parts


def _decoded(name: str, value: Any) -> list[Any]:
    """Return the members of a list that was sent as a string, in JSON or in Python's spelling."""
    if not isinstance(value, str) or not re.fullmatch(r"""(?s)\s*(\[.*\]|\{\s*["'].*\}|\[\s*["'{].*)\s*""", value):
        return [value]
    try:
        decoded = yaml.load(value, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        raise UsageError(f"`{name}` looks like a list but cannot be read; separate its parts with commas") from None
    return decoded if isinstance(decoded, list) else [decoded]
