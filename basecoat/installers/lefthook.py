"""Our commands in lefthook's personal settings file, since lefthook rewrites the hooks' scripts."""

import re
from collections.abc import Mapping
from pathlib import Path

import yaml

from basecoat import files
from basecoat.errors import BasecoatError
from basecoat.model import line_end
from basecoat.repo import Repo

_NAMES = ("lefthook", ".lefthook", ".config/lefthook")
_ENDINGS = (".yml", ".yaml", ".toml", ".json", ".jsonc")
_BEGIN, _END = "# basecoat:begin", "# basecoat:end"
_PASSAGE = re.compile(rf"(?ms)(?:^|(?<=\ufeff)){_BEGIN}\r?\n.*?^{_END}\r?\n")
_KEY_END = r":[ \t]*(?:#.*)?\r?\n"
_NEXT_MARGIN = r"(?=(?:[ \t]*(?:#.*)?\r?\n)*( +))"


def settings_file(repo: Repo) -> Path | None:
    """Return the personal settings file, which need not exist yet, or None if the project does not use lefthook."""
    for name in _NAMES:
        for ending in _ENDINGS:
            if (repo.root / f"{name}-local{ending}").exists():
                return repo.root / f"{name}-local{ending}"
    for name in _NAMES:
        if any((repo.root / f"{name}{ending}").exists() for ending in _ENDINGS):
            return repo.root / f"{name}-local.yml"
    return None


def is_its_script(script: bytes) -> bool:
    return b"call_lefthook" in script


def installed(repo: Repo) -> bool:
    file = settings_file(repo)
    return bool(file and not file.is_symlink() and _PASSAGE.search(_read(repo, file)))


def install(repo: Repo, file: Path, commands: Mapping[str, str]) -> None:
    """Add a command to each hook named. A file that we create is kept out of git."""
    before = _read(repo, file)
    text = _PASSAGE.sub("", before)
    for hook, command in commands.items():
        run = f"if command -v basecoat >/dev/null; then basecoat {command}; fi".replace("$1", "{1}")
        added = _with_command(text, hook, run)
        if file.suffix not in (".yml", ".yaml") or not _only_adds(text, added, hook, run):
            wanted = " and ".join(f"`basecoat {line.partition(' <')[0]}` to {name}" for name, line in commands.items())
            raise BasecoatError(f"cannot edit {file.name}, which is not plain YAML; add {wanted} there yourself")
        text = added
    if not file.exists():
        _edit_excludes(repo, f"{_BEGIN}\n/{file.relative_to(repo.root).as_posix()}\n{_END}\n")
    if text != before:
        files.write_atomic(file, text)


def uninstall(repo: Repo, file: Path) -> None:
    rest = _PASSAGE.sub("", _read(repo, file))
    if rest:
        files.write_atomic(file, rest)
    else:
        file.unlink()
        _edit_excludes(repo, "")


def _read(repo: Repo, file: Path) -> str:
    return files.read_inside(repo.root, file.relative_to(repo.root).as_posix())


def _with_command(text: str, hook: str, run: str) -> str:
    """Splice our command in below the deepest of its keys that is already there."""
    keys = [f"{hook}:", "commands:", "basecoat:", f"run: {run}"]
    at, margin = len(text) - len(text.lstrip("\ufeff")), ""
    start = re.search(r"(?m)^\ufeff?---[ \t]*\r?\n", text)
    if start:
        at = start.end()
    section = re.search(rf"(?m)^\ufeff?{hook}{_KEY_END}{_NEXT_MARGIN}", text)
    if section:
        keys, at, margin = keys[1:], section.end(), section[1]
        below = re.compile(rf"(?:[ #\r].*\n|\n)*?{margin}commands{_KEY_END}{_NEXT_MARGIN}").match(text, at)
        if below:
            keys, at, margin = keys[1:], below.end(), below[1]
    lines = [_BEGIN, *(f"{margin}{'  ' * depth}{key}" for depth, key in enumerate(keys)), _END, ""]
    return text[:at] + line_end(text).join(lines) + text[at:]


def _only_adds(before: str, after: str, hook: str, run: str) -> bool:
    """Return whether two texts, read as YAML, differ by our command and nothing else."""
    try:
        wanted = yaml.safe_load(before) or {}
        wanted.setdefault(hook, {}).setdefault("commands", {}).setdefault("basecoat", {"run": run})
        return bool(yaml.safe_load(after) == wanted)
    except (yaml.YAMLError, AttributeError):
        return False


def _edit_excludes(repo: Repo, passage: str) -> None:
    file = repo.common_dir / "info" / "exclude"
    before = files.read_or_empty(file)
    files.write_atomic(file, passage + _PASSAGE.sub("", before))
