"""Turning the options of `remember` and `edit` into checked values of a memory's fields."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from basecoat import files
from basecoat.delivery.guard_validity import validate
from basecoat.errors import FormatError, UsageError
from basecoat.library import citing, fields, frontmatter, globs, guards
from basecoat.model import CATEGORIES, Guard, choice, several
from basecoat.repo import Repo
from basecoat.shell.phrases import phrase_command


def values(repo: Repo, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of the fields that these options set, by name. An option that is None sets nothing."""
    found = {}
    for field in fields.FIELDS:
        given = options.get(field.option)
        if given is None:
            continue
        try:
            written = _as_written(repo, field.name, given)
            if field.check:
                field.check(written)
            found[field.name] = field.read(written)
        except FormatError as error:
            raise UsageError(str(error)) from None
    for phrase in found.get("commands", ()):
        if fault := _command_fault(phrase):
            raise UsageError(fault)
    return found


def _command_fault(phrase: str) -> str:
    """Return why no command could match a cue, or nothing if one can."""
    if phrase_command(phrase):
        return ""
    return f"the cue `{phrase}` matches no command; give one program and its words, without pipes or `&&`"


def lapses(data: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return the key and the fault of each value in a header that has no effect, apart from its guards."""
    found = [(key, fault) for key, fault in fields.faults(data).items() if key != "guards"]
    for phrase in fields.phrases(data.get("commands")):
        if fault := _command_fault(phrase):
            found.append(("commands", fault))
    return found


def guard_faults(data: Mapping[str, Any]) -> list[str]:
    """Return why each of a header's guards is malformed or could never fire. Its keys must be in lower case."""
    faults = []
    if fault := fields.faults(data).get("guards"):
        faults.append(fault)
    values = fields.from_header(data)
    for guard in values.get("guards", ()):
        try:
            validate(guard, values.get("apply_to", ()))
        except FormatError as error:
            faults.append(str(error))
    return faults


def require_sound(own: Sequence[Guard], apply_to: Sequence[str]) -> None:
    """Raise `UsageError` if one of a memory's guards could never fire."""
    if faults := guard_faults({"guards": guards.to_header(own), "applyto": apply_to}):
        raise UsageError(faults[0])


def require_sound_file(content: str, path: str) -> None:
    """Raise `FormatError` if a file that was edited by hand has a guard that could never fire."""
    with files.naming(path):
        if faults := guard_faults(frontmatter.parse(content).data):
            raise FormatError(faults[0])


def _as_written(repo: Repo, name: str, given: Any) -> object:
    """Return an option's value as a header would hold it, with its paths counted from the repository's root."""
    if name == "category":
        return choice("category", given, CATEGORIES)
    if name == "apply_to":
        return [_glob(repo, glob) for glob in globs.split(several(given))]
    if name == "citations":
        return list(dict.fromkeys(citing.cite(repo, place) for place in several(given) if place))
    if name == "guards" or not isinstance(fields.BY_NAME[name].read(None), tuple):
        return given
    return several(given)


def _glob(repo: Repo, glob: str) -> str:
    """Return a glob that counts from the repository's root. A folder stands for everything in it."""
    if glob.split("/")[0] == ".." or glob in (".", "./") or (os.path.isabs(glob) and _starts_at(repo.root, glob)):
        glob = repo.relative(glob)
    if glob == ".":
        return "**"
    is_folder = not os.path.isabs(glob) and any(os.path.isdir(start / glob) for start in (repo.root, repo.cwd))
    return f"{globs.literal(glob.removeprefix('./').rstrip('/'))}/**" if is_folder else glob


def _starts_at(root: Path, path: str) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(root)
