"""What a change took away, read from git's diffs: files, scripts and the definitions of symbols."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from posixpath import basename
from typing import NamedTuple

from basecoat.project.scripts import Script, defines_scripts, parse_scripts

LISTING = ("-r", "-z", "--raw", "--no-abbrev")
PATCH = ("-r", "-p", "-U0", "-M")
_ENDINGS = "py ts tsx js jsx mjs cjs mts vue svelte go rs java kt scala swift rb php cs c h cc cpp hpp ex dart zig lua"
CODE = tuple(f"*.{ending}" for ending in _ENDINGS.split())
"""The files in which definitions are looked for."""

_SURE_LIKENESS = 80
_EMPTY_FILES = (  # With SHA-1 and with SHA-256.
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)
_ENTRY = re.compile(r"(?:\A|(?<=\0))([0-9a-f]{40,64})\0|:\d+ \d+ (\w+) (\w+) (?:R(\d+)\0([^\0]+)|(\w))\0([^\0]+)\0")
_COMMIT = r"\n([0-9a-f]{40,64})(?=\n)"
_MODIFIER = (
    r"(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|async|abstract|final|override"
    r"|open|sealed|data|partial|unsafe|inline|suspend|local|readonly|virtual)"
)
_DEFINITION = rf"""(?ax)\n([-+])(?:
        [ \t]*+(?:{_MODIFIER}[ ])*+
            (?:defp?|class|function\*?|func|fun|fn|type|interface|struct|enum|trait|protocol|record|module|defmodule
              |macro_rules!|\#define)[ ](?:\([^)\n]*\)[ ]|self\.)?(\w+)
      | (?:{_MODIFIER}[ ])*+(?:const|let|var|val)[ ](\w+)
      | [ \t]*+(?:{_MODIFIER}[ ])*+(?:const[ ])?([A-Z][A-Z0-9]*_\w+)(?:[ ]+=[ ]|:[^=\n]{{1,80}}=[ ])
      | [ \t]++(?:{_MODIFIER}[ ])++(?:[\w<>\[\]?,.]+[ ])?(\w+)[(<]
    )([^\n]*)"""
_MISE_TASK = r"(?:^|/)\.?mise[-/]tasks/([^.]+)"
_NOT_OURS = r"(?:^|/)(?:node_modules|vendor|third_party|dist|\.?venv|site-packages)/|\.min\.js$"


class Removal(NamedTuple):
    """One thing that a change took away."""

    kind: str  # "file", "folder", "symbol", or a script's runner
    name: str
    path: str = ""  # The file that defined a script or a symbol.
    successor: str = ""  # What the same change renamed it to.
    sure: bool = False  # The successor can take its place without a person's look.
    commit: str = ""  # Empty for a change that is not committed.

    @property
    def is_path(self) -> bool:
        return self.kind in ("file", "folder")


class Entry(NamedTuple):
    """One changed file, with the ids of its contents. An id of zeros is no content, or the working tree's."""

    old: str
    new: str  # Empty if the file was deleted.
    before: str
    after: str
    likeness: int  # In percent, for a rename.


def parse_listing(printed: str) -> dict[str, list[Entry]]:
    """Return each commit's changed files from a diff in the `LISTING` form. Those of no commit are under ""."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    current = ""
    for commit, before, after, likeness, renamed, status, path in _ENTRY.findall(printed):
        if commit:
            current = commit
        else:
            new = "" if status == "D" else path
            entries[current].append(Entry(renamed or path, new, before, after, likeness=int(likeness or 0)))
    return entries


def split_patches(printed: str) -> dict[str, str]:
    """Return each commit's part of a diff in the `PATCH` form."""
    parts = re.split(_COMMIT, f"\n{printed}")
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def has_code(entries: list[Entry]) -> bool:
    """Return whether any of the files was one in which definitions are looked for."""
    endings = tuple(glob.removeprefix("*") for glob in CODE)
    return any(entry.old.endswith(endings) for entry in entries)


def removed_paths(entries: list[Entry]) -> Iterator[Removal]:
    """Yield the files that went. Git pairs equal files, such as empty ones, by chance, so those are no sure renames."""
    copies = Counter(entry.after for entry in entries if entry.after.strip("0"))
    for entry in entries:
        if entry.old != entry.new:
            is_namesake = basename(entry.old) == basename(entry.new)
            is_alike = entry.likeness >= _SURE_LIKENESS or is_namesake
            is_empty = entry.before in _EMPTY_FILES
            is_sure = is_alike and copies[entry.after] <= 1 and not is_empty
            yield Removal("file", entry.old, successor=entry.new, sure=is_sure)
            if task := _mise_task(entry.old):
                yield Removal("mise", task, entry.old, successor=_mise_task(entry.new), sure=is_sure)


def _mise_task(path: str) -> str:
    """Return the name of the mise task that a file is, or nothing if it is none."""
    found = re.search(_MISE_TASK, path) if "mise" in path else None
    return found[1].replace("/", ":") if found else ""


def script_files(entries: list[Entry]) -> list[Entry]:
    """Return the entries of files that define scripts."""
    return [entry for entry in entries if defines_scripts(entry.old) and not re.search(_NOT_OURS, entry.old)]


def removed_scripts(entries: list[Entry], read: Callable[[str, str], str]) -> Iterator[Removal]:
    """Yield the scripts that went from these files. `read` gives a file's text from its path and content id."""
    for entry in entries:
        before = parse_scripts(entry.old, read(entry.old, entry.before))
        after = parse_scripts(entry.new, read(entry.new, entry.after)) if entry.new else []
        added = _only_in(after, before)
        for script in _only_in(before, after):
            twins = [new.name for new in added if (new.runs, new.needs) == (script.runs, script.needs)]
            is_rename = len(twins) == 1 and bool(script.runs or script.needs)
            successor = twins[0] if is_rename else ""
            yield Removal(script.runner, script.name, entry.old, successor, sure=is_rename)


def _only_in(scripts: list[Script], others: list[Script]) -> list[Script]:
    known = {(script.runner, script.name) for script in others}
    return [script for script in scripts if (script.runner, script.name) not in known]


def removed_symbols(patch: str) -> list[Removal]:
    """Return the symbols that a patch stops defining and does not define anywhere else."""
    hunks = list(_definitions(patch))
    removed = {name for _, old, _ in hunks for name in old}
    added = {name for _, _, new in hunks for name in new}
    found = {}
    for path, old, new in hunks:
        renamed = {rest: name for name, rest in new.items() if name not in removed}
        for name, rest in old.items():
            if name not in added:
                found[name] = Removal("symbol", name, path, renamed.get(rest, "") if len(old) == 1 else "")
    return list(found.values())


def added_symbols(patch: str) -> set[str]:
    """Return the symbols that a patch's new lines define."""
    return {name for _, _, new in _definitions(patch) for name in new}


def defined_names(code: str) -> set[str]:
    """Return the symbols that some code defines."""
    return {"".join(names) for _, *names, _ in re.findall(_DEFINITION, f"\n{code}".replace("\n", "\n+"))}


def _definitions(patch: str) -> Iterator[tuple[str, dict[str, str], dict[str, str]]]:
    """Yield each hunk's file, the names that it stops defining and those that it defines, with their lines' rest."""
    for part in f"\n{patch}".split("\ndiff --git a/")[1:]:
        header, *hunks = part.split("\n@@ ")
        path = header.partition(" b/")[0]
        if re.search(_NOT_OURS, path):
            continue
        for definitions in filter(None, map(re.compile(_DEFINITION).findall, hunks)):
            old = {"".join(names): rest for sign, *names, rest in definitions if sign == "-"}
            new = {"".join(names): rest for sign, *names, rest in definitions if sign == "+"}
            yield path, old, new
