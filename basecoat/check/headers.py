"""Faults in the headers of files, and their repair."""

from contextlib import suppress

from basecoat import files, safety
from basecoat.authoring import options
from basecoat.catalog import Catalog
from basecoat.check import memo
from basecoat.check.issues import Issue, issue
from basecoat.errors import BasecoatError
from basecoat.library import frontmatter, globs

_APPLY_TO_FORMS = ("instructions", "hot-index")
_HOST_FORMS = (*_APPLY_TO_FORMS, "claude-rule", "agent", "skill")
_NOT_APPLY_TO = ("apply_to", "apply-to", "apply to", "appliesto", "globs", "paths")


def problems(catalog: Catalog, sound: dict[str, str]) -> list[Issue]:
    """Return the faults in the headers of these files, which are given with their forms."""

    def read(path: str, text: str) -> memo.Rows:
        guarded = _guards(text) if sound[path] in ("memory", "org-memory") else []
        faults = _issues(path, sound[path], text)
        return [guarded, faults] if guarded or faults else []

    found = []
    paths = [path for path, form in sound.items() if form not in ("doc", "folder-rule")]
    for path, (guarded, faults) in memo.by_file(catalog, "headers", paths, read).items():
        # Whether a guard can fire also depends on what is installed, so that is never kept.
        if guarded:
            line, data = guarded
            found += [issue("header", path, safety.mask(why), line, error=True) for why in options.guard_faults(data)]
        found += faults
    return found


def fix(catalog: Catalog, sound: dict[str, str]) -> list[str]:
    """Repair the headers that hosts would misread, and return the files changed."""
    fixed = []
    for path, form in sound.items():
        if form not in _HOST_FORMS:
            continue
        with suppress(BasecoatError, PermissionError):  # What could not be repaired is reported afterwards.
            file = files.inside(catalog.repo.root, path)
            text = files.read_text(file)
            repaired = frontmatter.repair(text) if _faults(text, form) else text
            if repaired != text:
                files.write_atomic(file, repaired)
                fixed.append(path)
    return fixed


def _issues(path: str, form: str, text: str) -> list[Issue]:
    faults = _faults(text, form)
    lasting = _faults(frontmatter.repair(text), form) if faults and form in _HOST_FORMS else faults
    unfixed = {fault.message for fault in lasting}
    return [
        issue("header", path, safety.mask(fault.message), fault.line, fixable=fault.message not in unfixed)
        for fault in faults
    ]


def _guards(text: str) -> memo.Rows:
    """Return the line of a header's guards and the values that they are judged by, or nothing if it has none."""
    data = frontmatter.parse(text).data if "guards" in text.lower() else {}
    if "guards" not in data:
        return []
    return [frontmatter.key_line(text, "guards"), {key: data[key] for key in ("guards", "applyto") if key in data}]


def _faults(text: str, form: str) -> list[frontmatter.Fault]:
    header = frontmatter.parse(text)
    data = header.data
    faults = frontmatter.faults(text)
    faults = [fault for fault in faults if form in _HOST_FORMS or not fault.hosts_only]
    notes = []
    if form in _APPLY_TO_FORMS:
        notes += [("applyto", quirk) for quirk in globs.quirks(globs.split(data.get("applyto", "")))]
    if form in (*_APPLY_TO_FORMS, "memory") and "applyto" not in data:
        notes += [(key, f"{key} has no effect in this file; name it applyTo") for key in _NOT_APPLY_TO if key in data]
    if form == "memory":
        notes += options.lapses(data)
    return faults + [frontmatter.Fault(frontmatter.key_line(text, key) or 1, note) for key, note in notes]
