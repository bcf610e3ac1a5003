"""Settings from the project's file, the user's file and the environment, and which of them may set what."""

import json
import marshal
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from basecoat import __version__, files, state
from basecoat.errors import BasecoatError, FormatError
from basecoat.model import line_end


class Setting(NamedTuple):
    """One key's default, owner, help and choices.

    `owner` says whose file wins. A project's file cannot set a "user" key, and can only tighten a "strict" one.
    A user's file cannot set a "project" key: those shape tracked files, which must be the same on every machine.
    """

    default: Any
    owner: Literal["project", "team", "either", "user", "strict"]
    help: str
    choices: tuple[Any, ...] = ()


SETTINGS = {
    "min_version": Setting("", "project", "The oldest basecoat that may write to this repository."),
    "mode": Setting("full", "either", "What a session starts with.", ("full", "policy-only")),
    "exclude": Setting((), "either", "Globs for instruction files and memories that hooks never send."),
    "background": Setting(True, "either", "Start a short-lived process for heavy work."),
    "privacy": Setting("redact", "strict", "What is kept of sessions.", ("allow", "redact", "block")),
    "privacy.names": Setting("keep", "strict", "What is recorded of people's names.", ("keep", "replace")),
    "record": Setting(True, "strict", "Record sessions through hooks.", (True, False)),
    "retention.compress_days": Setting(0, "user", "Compress turns older than this to their units; 0 is never."),
    "retention.delete_days": Setting(0, "user", "Delete sessions older than this, but for pinned or used units."),
    "promote.writer": Setting("local", "project", "Who moves memories.", ("local", "ci")),
    "promote.l2_uses": Setting(3, "project", "Uses that earn L2."),
    "promote.l1_sessions": Setting(5, "project", "Sessions that earn L1."),
    "promote.l1_share": Setting(0.05, "project", "Share of recent sessions that L1 also needs, past 100 of them."),
    "promote.l0_share": Setting(0.5, "project", "Share of recent sessions that earns L0."),
    "promote.l0_keep_share": Setting(0.25, "project", "Share below which L0 falls back to L1."),
    "promote.l0_min_sessions": Setting(10, "project", "Recent sessions needed before anything reaches L0."),
    "promote.idle_sessions": Setting(10, "project", "Sessions without a use that make a memory idle."),
    "promote.recent_sessions": Setting(20, "project", "How many of each contributor's sessions are recent."),
    "promote.silent_days": Setting(60, "project", "Days after which a silent contributor holds nothing."),
    "promote.prune_days": Setting(180, "project", "Days after which a silent contributor's record is pruned."),
    "budget.l0": Setting(200, "project", "Tokens for promoted invariants."),
    "budget.l1_scope": Setting(400, "project", "Tokens for each L1 scope."),
    "budget.instructions": Setting(4000, "project", "Tokens of instruction files that load together, for `check`."),
    "budget.l1": Setting(2000, "project", "Tokens for all L1 scopes."),
    "budget.l2": Setting(500, "project", "Tokens for the hot index."),
    "budget.l2s": Setting(500, "project", "Tokens for the org's hot index."),
    "compile.agents": Setting((), "project", "The agents that get L0; all of them when empty."),
    "compile.hosts": Setting((), "project", "The hosts to write rule files for; when empty, those installed."),
    "compile.agents_md": Setting(False, "project", "Write L0 to L2 into AGENTS.md, whichever hosts are installed."),
    "check.drift": Setting("warning", "project", "What drift is to `check`.", ("warning", "error")),
    "check.conflicts": Setting("warning", "project", "What a contradiction is to `check`.", ("warning", "error")),
    "pulse.turns": Setting(10, "either", "Turns without a pulse before the agent is asked for one; 0 is never."),
    "pulse.strict": Setting(False, "either", "Hold the turn until the pulse is written."),
    "org.url": Setting("", "team", "The org memory repository."),
    "org.refresh_hours": Setting(24, "user", "Age at which the org's copy is refreshed in the background."),
    "semantic.model": Setting("Xenova/all-MiniLM-L6-v2", "user", "A Hugging Face model, or a folder that holds one."),
    "claude.enabled": Setting(False, "user", "Have `learn` offer to judge by Claude's API."),
    "claude.model": Setting("claude-haiku-4-5", "user", "The model that judges."),
    "claude.max_calls": Setting(20, "user", "The most batches in one run."),
}
MAX_BYTES = 100_000
MAX_DEPTH = 20
_VARIABLES = {"BASECOAT_" + key.upper().replace(".", "_"): key for key in SETTINGS}
_VARIABLES["BASECOAT_SHARED_MEMORY_REPO"] = "org.url"
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


class Settings(dict[str, Any]):
    """The value of every setting, by key. `ignored` holds a (file, reason) for each key that had no effect."""

    ignored: list[tuple[Path, str]]

    def asks_for(self, version: str) -> bool:
        """Return whether the project's `min_version` is this version or a later one."""
        return _numbers(self["min_version"]) >= _numbers(version)

    def require_version(self) -> None:
        """Raise if the project asks for a newer basecoat than this."""
        if _numbers(self["min_version"]) > _numbers(__version__):
            raise BasecoatError(
                f".basecoat/config.yaml asks for basecoat {self['min_version']} or newer, and this is {__version__}; "
                "upgrade basecoat"
            )


def _numbers(version: str) -> list[int]:
    parts = [*version.lstrip("v").split("."), "0", "0"]
    return [int(part[:9]) for part in parts if part.isdecimal()][:3]


def in_ci() -> bool:
    """Return whether this is a CI job or a cloud agent's machine, where no user is and the disk is thrown away."""
    return any(os.environ.get(name, "").lower() in ("true", "1") for name in ("CI", "CLAUDE_CODE_REMOTE"))


def load(project_file: Path, user_file: Path, private: Path) -> Settings:
    """Return the settings in force. `private` is the clone's private folder, where parsed files are kept."""
    settings = Settings({key: setting.default for key, setting in SETTINGS.items()})
    settings.ignored = []
    user = _read(user_file, state.USER_SETTINGS_CACHE.under(private), settings.ignored)
    project = _read(project_file, state.SETTINGS_CACHE.under(private), settings.ignored)
    variables = {key: _convert(key, os.environ[name], name) for name, key in _VARIABLES.items() if os.environ.get(name)}
    for key in [key for key in user if SETTINGS[key].owner == "project"]:
        settings.ignored.append((user_file, f"`{key}` is ignored: only a project's settings can set it"))
        del user[key]
    if in_ci():
        user["record"] = False
    settings |= user | variables
    for key, value in project.items():
        setting = SETTINGS[key]
        if setting.owner == "user":
            settings.ignored.append((project_file, f"`{key}` is ignored: only a user's own settings can set it"))
        elif setting.owner == "strict":
            settings[key] = max(value, settings[key], key=setting.choices.index)
            if setting.choices.index(value) < setting.choices.index(setting.default):
                settings.ignored.append((project_file, f"`{key}: {value}` is ignored: a project can only tighten it"))
        elif key not in variables and (setting.owner == "team" or key not in user):
            settings[key] = value
    return settings


def _read(file: Path, cache: Path, ignored: list[tuple[Path, str]]) -> dict[str, Any]:
    if not file.is_file():
        return {}
    with files.naming(file):
        found = _parse_once(files.read_text(file, MAX_BYTES), cache)
    ignored += [(file, f"`{key}` is not a setting; see docs/settings.md") for key in found if key not in SETTINGS]
    return {key: _convert(key, value, file) for key, value in found.items() if key in SETTINGS and value != ""}


def _parse_once(text: str, cache: Path) -> dict[str, Any]:
    """Parse a file's text, or reuse the last result: importing PyYAML would take a third of a hook's time."""
    with suppress(OSError, EOFError, ValueError, TypeError):
        known, found = marshal.loads(files.unsealed(cache.read_bytes()))
        if known == text:
            return dict(found)
    found = _parse(text)
    with suppress(OSError):
        if cache.parent.is_dir():
            files.write_atomic(cache, files.sealed(marshal.dumps((text, found))), durable=False)
    return dict(found)


def _parse(text: str) -> dict[str, Any]:
    """Return a file's values as text, under dotted, lower-case keys."""
    import yaml

    try:
        depth = 0
        for event in yaml.parse(text):
            if isinstance(event, yaml.AliasEvent):
                raise FormatError("uses a YAML alias; write the value out")
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise FormatError(f"is nested more than {MAX_DEPTH} levels deep; flatten it")
        tree = yaml.load(text, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise FormatError(f"is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(tree, dict):
        raise FormatError("must hold `key: value` lines")
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            flat[key] = value
    return {_usual_spelling(key): value for key, value in flat.items()}


def _usual_spelling(key: str) -> str:
    return key.lower().replace("-", "_")


def _convert(key: str, raw: Any, origin: object) -> Any:
    """Return a value as its setting's type, or raise FormatError naming `origin`."""
    choices, kind = SETTINGS[key].choices, type(SETTINGS[key].default)
    with suppress(ValueError, KeyError, AttributeError):
        if kind is tuple:
            parts = raw.split(",") if isinstance(raw, str) else raw
            return tuple(part.strip() for part in parts)
        text = raw.strip()
        if kind is bool:
            return _BOOLEANS[text.lower()]
        value = kind(text.lower() if choices else text)
        if _is_allowed(value, choices):
            return value
    names = {bool: "true or false", int: "a whole number", float: "a number from 0 to 1", tuple: "a list", str: "text"}
    wanted = " or ".join(choices) if choices and kind is str else names[kind]
    raise FormatError(f"{origin}: `{key}` must be {wanted}, not {raw!r}")


def _is_allowed(value: Any, choices: tuple[Any, ...]) -> bool:
    if choices:
        return value in choices
    if isinstance(value, str):
        return True
    largest = 1 if isinstance(value, float) else 10**9
    return bool(0 <= value <= largest)


def _value_nodes(text: str) -> dict[str, Any]:
    """Return YAML's node for each value, which says where in the text it is, under the keys that `_parse` gives."""
    import yaml

    nodes = {}
    for key, value in getattr(yaml.compose(text), "value", ()):
        nodes[_usual_spelling(key.value)] = value
        if isinstance(value, yaml.MappingNode):
            nodes |= {_usual_spelling(f"{key.value}.{name.value}"): inner for name, inner in value.value}
    return nodes


def change(file: Path, key: str, value: str) -> None:
    """Set one key in a settings file and keep every other byte."""
    text = files.read_or_empty(file, MAX_BYTES)
    with files.naming(file):
        before = _parse(text)
    written = value if value.isalnum() else json.dumps(value, ensure_ascii=False)
    node = _value_nodes(text).get(key)
    if node:
        start, end = node.start_mark.index, node.end_mark.index
        gap = " " if start == end else ""
        text = text[:start] + gap + written + text[end:]
    else:
        newline = line_end(text)
        if text and not text.endswith("\n"):
            text += newline
        text += f"{key}: {written}{newline}"
    with suppress(FormatError):
        if _parse(text) == before | {key: value}:
            files.write_atomic(file, text)
            return
    raise FormatError(f"{file}: cannot set `{key}` in this layout; add `{key}: {written}` by hand")
