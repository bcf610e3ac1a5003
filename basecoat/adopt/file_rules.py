"""Propose guards for the files that a rule says not to edit."""

import re
from collections.abc import Iterator, Sequence

from basecoat.adopt.bans import SPAN, Sentence, bans
from basecoat.errors import FormatError
from basecoat.library import globs
from basecoat.model import Guard
from basecoat.prose import DO_NOT

_HANDS_OFF = re.compile(
    rf"""(?ix)\b{DO_NOT}\s(?:be\s)?(?:manually\s|directly\s|hand-?)?
    (?:edit|modify|modifie|touch)(?:e?d)?(?:\s(?:it|them|(?:this|that|these|those)(?:\s\w+){{0,2}}?))?
    (?:\s(?:manually|directly|by\shand))?\s*(?:$|[-—–.,;:!)|])|(?:不要|禁止|请勿|勿)(?:手动|手工|直接)(?:修改|编辑)"""
)
_OPENS_WITH_FILE = re.compile(rf"(?i)(?:[^:{SPAN}]{{1,40}}: )?(?:(?:the|all|generated|files?|code|in|under) )*{SPAN}")
# Files that rules name in plain words.
_NAMED_FILES = {
    "snapshots?": ("*.snap",),
    "lock ?files?": ("*.lock", "package-lock.json", "pnpm-lock.yaml"),
    "changelog": ("CHANGELOG.md",),
}
_NEVER_EDIT = rf"(?i)(?:^|[:;-] |^you ){DO_NOT} (?:manually |directly |hand-)?(?:edit|modify) (?:the |any )?"
_AFTER_NAMED_FILE = r"(?: files?)?(?:$|[.,;]| (?:or|by hand|directly|manually|[-—]))"
_BARE_PATH = r"([\w.*-]+(?:/[\w.*-]*)+|[\w*-]+\.\w+)(?:$|[,;]|\.$| (?:by hand|directly|manually|[-—(]))"
_PART_OF_FILE = re.compile(r"(?i)\b(?:parts?|sections?|blocks?|existing)\b")


def protected_files(sentence: Sentence, earlier: Sentence | None, paths: Sequence[str]) -> Iterator[Guard]:
    """Yield guards for "never edit `x`", and for "`x` is generated. Do not edit it"."""
    spans = [ban.span for ban in bans(sentence) if ban.verb == "edit" and ban.ends_plainly and ban.starts_plainly]
    order = _HANDS_OFF.search(sentence.text)
    if order:
        subject = sentence if SPAN in sentence.text[: order.start()] else earlier
        if subject and _OPENS_WITH_FILE.match(subject.text) and not _PART_OF_FILE.search(subject.text):
            spans.append(subject.spans[0])
    for words, names in _NAMED_FILES.items():
        if re.search(_NEVER_EDIT + words + _AFTER_NAMED_FILE, sentence.text):
            spans += names
    spans += [path.rstrip(".") for path in re.findall(_NEVER_EDIT + _BARE_PATH, sentence.text)]
    for span in spans:
        glob = _glob(span, paths)
        if glob:
            yield Guard("forbid-edit", glob)


def _glob(span: str, paths: Sequence[str]) -> str | None:
    """Return a glob for the files that a span names, if the repository has some and they are few of all."""
    name = span.removeprefix("./").strip("/")
    if " " in name or not re.search(r"\w", name):
        return None
    longest = max(re.findall(r"\w+", name.partition("{")[0]), key=len, default="")
    candidates = [path for path in paths if longest in path]
    if re.fullmatch(r"[\w.-]+/", span) and not any(f"/{span}" in f"/{path}" for path in candidates):
        return f"**/{name}/**"  # A folder that tools fill, and that git does not list.
    for glob in (name, f"{name}/**"):
        try:
            wanted = globs.split(glob)
        except FormatError:
            return None
        found = [path for path in candidates if globs.match(wanted, path)]
        if found and len(found) <= max(1, len(paths) // 2):
            return f"/{name}" if name in found and len(found) > 1 else glob
    return None
