"""A plan as YAML, which a person or their agent edits between `adopt --plan` and `adopt --apply`."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from basecoat import files, safety
from basecoat.adopt import planning
from basecoat.adopt.cutting import Passage
from basecoat.adopt.placing import MEMORY, REFERENCE, STAY
from basecoat.adopt.planning import Entry
from basecoat.delivery.cues import Cues
from basecoat.delivery.guard_validity import validate
from basecoat.errors import FormatError
from basecoat.library import fields, globs, guards, header_yaml, memory
from basecoat.model import MOMENTS, normalised, one_line, tokens
from basecoat.shell.phrases import phrase_command

VERSION = 1

_KEYS = ("lines", "under", "text", "tokens", "to", "why", "name", "when", "applyTo", "commands", "triggers", "guards")
_ABOUT = f"""\
# Where each passage goes. Edit `to`, `name`, the cues and the guards, then run `basecoat adopt --apply` on this file.
#   to        {STAY}, {MEMORY} (needs a cue) or {REFERENCE} (a memory that the file points to)
#   name      passages with one name make one memory, which arrives on any of their cues
#   when      {", ".join(MOMENTS)}; with applyTo, only for those files
#   applyTo   globs; commands: such as "alembic upgrade"; triggers: phrases in a prompt or an error
# A passage that is not listed stays. `under`, `text`, `tokens` and `why` are only there to be read.
"""


class PlannedFile(NamedTuple):
    """One file's part of a plan that has been read. `passages` are not checked yet."""

    path: str
    digest: str
    passages: list[Any]


def digest(text: str) -> str:
    """Return what ties a plan to the text that it was made for, whatever its line ends."""
    return hashlib.sha256(normalised(text).encode()).hexdigest()[:16]


def dump(planned: Sequence[tuple[str, str, Sequence[Entry]]]) -> str:
    """Return the plan for some files, each given by its path, its text and its entries."""
    data = [
        {"path": path, "digest": digest(text), "passages": [describe(entry) for entry in entries]}
        for path, text, entries in planned
    ]
    plan = {"version": VERSION, "files": data}
    return _ABOUT + yaml.dump(plan, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=200)


def is_plan(file: Path) -> bool:
    """Return whether a file is empty, or begins as a plan does."""
    return file.is_file() and _ABOUT.encode().startswith(file.read_bytes()[:20])


def describe(entry: Entry) -> dict[str, Any]:
    """Return an entry as plain data, without what is empty."""
    passage = entry.passage
    data = {
        "lines": _span(passage),
        "under": safety.mask(" › ".join(passage.titles)),
        "text": one_line(safety.mask(passage.text, shared=True), 100),
        "tokens": tokens(passage.text),
        "to": entry.to,
        "why": entry.why,
        "name": entry.name,
        **entry.cues.header(),
        "guards": guards.to_header(entry.guards),
    }
    return {key: value for key, value in data.items() if value}


def load(text: str) -> list[PlannedFile]:
    """Return the files of a plan."""
    try:
        plan = yaml.load(text, _Loader)  # type: ignore[arg-type]
    except (yaml.YAMLError, ValueError) as error:
        hint = "; put a glob that starts with * in quotes" if "alias" in str(error) else ""
        reason = one_line(str(error)).replace('in "<unicode string>", line', "at line")
        raise FormatError(f"is not valid YAML: {reason}{hint}") from error
    is_current = isinstance(plan, dict) and str(plan.get("version")) == str(VERSION)
    if not is_current or not plan.get("files") or not isinstance(plan["files"], list):
        raise FormatError("is not a plan; write one with `basecoat adopt FILE --plan PLAN`")
    found: dict[str, PlannedFile] = {}
    for file in plan["files"]:
        if not isinstance(file, dict) or not isinstance(file.get("passages"), list) or not file.get("path"):
            raise FormatError("has a file without `path` or `passages`; write the plan again")
        path = str(file["path"])
        if path in found or "\0" in path:
            raise FormatError(f"has `path: {path!r}` twice, or with a NUL in it; list each file once")
        found[path] = PlannedFile(path, str(file.get("digest")), file["passages"])
    return list(found.values())


def entries(planned: PlannedFile, text: str, passages: Sequence[Passage]) -> list[Entry]:
    """Return an entry for each passage of the file, as the plan has it."""
    if planned.digest != digest(text):
        raise FormatError(f"was made before {planned.path} last changed; write the plan again")
    by_span = {_span(passage): passage for passage in passages}
    found: dict[str, Entry] = {}
    for data in planned.passages:
        span = str(data.get("lines")) if isinstance(data, dict) else ""
        if span not in by_span or span in found:
            raise FormatError(f"has `lines: {span}` twice, or where {planned.path} has no passage; leave `lines` as is")
        with files.naming(f"lines {span}"):
            found[span] = _entry(by_span[span], data)
    ordered = [found.get(span) or Entry(passage, STAY, "not in the plan") for span, passage in by_span.items()]
    for name, group in planning.memories(ordered).items():
        _check_memory(name, group)
    return ordered


def _entry(passage: Passage, data: Mapping[str, Any]) -> Entry:
    if unknown := [key for key in data if key not in _KEYS]:
        raise FormatError(f"has the unknown key `{unknown[0]}`; use {', '.join(_KEYS[4:])}")
    to, name = str(data.get("to")).lower(), str(data.get("name") or "")
    if to not in (STAY, MEMORY, REFERENCE):
        raise FormatError(f"has `to: {data.get('to', '')}`; use {STAY}, {MEMORY} or {REFERENCE}")
    if passage.fixed and (to != STAY or data.get("guards")):
        raise FormatError(f"must stay ({passage.fixed})")
    cues, own_guards = _cues(data), guards.from_header(data.get("guards"))
    for guard in own_guards:
        validate(guard, cues.apply_to)
    why = str(data.get("why") or "the plan says so")
    if to == STAY and not own_guards:
        return Entry(passage, STAY, why)
    if not name:
        title = planning.title_of([Entry(passage, to)])
        name = f"{planning.free_name(title, taken=())}-{passage.lines.start + 1}"
    if not memory.is_name(name) or name != planning.free_name(name, taken=()):
        raise FormatError(f"has `name: {name}`; use a few words with dashes, such as {planning.free_name(name, ())}")
    return Entry(passage, to, why, name, cues, own_guards)


def _cues(data: Mapping[str, Any]) -> Cues:
    cues = Cues(
        apply_to=globs.split(data.get("applyTo") or ()),
        triggers=fields.phrases(data.get("triggers")),
        commands=fields.phrases(data.get("commands")),
        when=fields.phrases(data.get("when")),
    )
    for moment in cues.when:
        if moment not in MOMENTS:
            raise FormatError(f"has `when: {moment}`; use {', '.join(MOMENTS)}")
    for phrase in cues.commands:
        if phrase_command(phrase) is None:
            raise FormatError(f"has {phrase!r} in `commands`; give one command at a time")
    return cues


def _check_memory(name: str, group: list[Entry]) -> None:
    """Refuse a memory that would not bring each of its passages back when that passage's own cues say."""
    if len({entry.to == STAY for entry in group}) > 1:
        raise FormatError(f"has the name {name} both on passages that stay and on some that move; give them two")
    cued = [entry.cues for entry in group if any(entry.cues)]
    if not cued and all(entry.to == MEMORY for entry in group):
        raise FormatError(f"gives {name} no cue, so nothing would bring it back; add one, or make it {REFERENCE}")
    if len({(bool(cues.when), bool(cues.apply_to)) for cues in cued if cues.when or cues.apply_to}) > 1:
        raise FormatError(f"mixes `when` and `applyTo` unevenly in {name}, and together they narrow; use two names")


def _span(passage: Passage) -> str:
    return f"{passage.lines.start + 1}-{passage.lines.stop}"


class _Loader(header_yaml.Loader):
    """Refuses any key that is given twice, since a second `when` would silently replace the first."""

    unique_keys_depth = header_yaml.MAX_DEPTH


class _Dumper(yaml.SafeDumper):
    """Writes a list of plain values on one line, and never an alias."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, all(isinstance(item, str) for item in sequence))
