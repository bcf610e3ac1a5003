"""The memory file format: from a file's text to a Memory, and the rules for subjects."""

import re

from basecoat.errors import FormatError, UsageError
from basecoat.library import fields, frontmatter, sections
from basecoat.model import Memory, checksum, one_line

PREFIXES = {"project": "", "org": "org/", "personal": "me/"}
DEFAULT_DOMAIN = "general"
MAX_SUBJECT_PART = 60


def slug(text: str) -> str:
    """Return a text as lower-case words with dashes between them."""
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")[:MAX_SUBJECT_PART].strip("-")


def clean_subject(subject: str) -> str:
    """Return a subject as `domain:key`, each part safe as a file name on any system."""
    parts = [re.sub(r"\s+", "-", part.strip()) for part in subject.lower().split(":")]
    if len(parts) == 1:
        parts.insert(0, DEFAULT_DOMAIN)
    if len(parts) != 2 or not all(map(is_name, parts)):
        raise UsageError(
            f"{subject!r} cannot be a subject; use domain:key, such as testing:fixtures, "
            f"each part up to {MAX_SUBJECT_PART} letters, digits, dots and dashes, and no reserved file name"
        )
    return ":".join(parts)


def is_name(part: str) -> bool:
    """Return whether a domain or a key is safe as a file name on any system."""
    return bool(
        re.fullmatch(rf"\w[\w.+-]{{0,{MAX_SUBJECT_PART - 1}}}(?<!\.)", part)
        and not re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", part)
    )


def subject_of(path: str) -> str:
    """Return the subject that a file's place under a memories folder implies."""
    domain, _, key = path[: -len(".md")].partition("/")
    return f"{slug(domain) or DEFAULT_DOMAIN}:{slug(key)}" if key else f"{DEFAULT_DOMAIN}:{slug(domain)}"


def essence(text: str) -> str:
    """Return a text without the differences that change no meaning. Letter case counts in flags and code only."""
    words = [word if word[0] in "-`" else word.casefold() for word in text.split()]
    return " ".join(words).rstrip(".!。 ")


def digest(text: str) -> str:
    """Return a checksum that texts with the same essence share."""
    return checksum(essence(text))


def has_conflict(text: str) -> bool:
    return "<<<<<<<" in text and bool(re.search(r"(?m)^\ufeff?<{7}\s", text))


def parse(text: str, path: str, scope: str, subject: str) -> Memory:
    """Return the memory in a file's text. `subject` is used when the header names none."""
    return from_header(frontmatter.parse(text), path, scope, subject)


def from_header(header: frontmatter.Header, path: str, scope: str, subject: str) -> Memory:
    text = header.body.strip()
    if not text:
        raise FormatError("has no text below its header; write the memory there, or delete the file")
    named = fields.text(header.data.get("subject")).lower()
    if named.count(":") == 1 and all(map(is_name, named.split(":"))):
        subject = named
    values = fields.from_header(header.data)
    values["supersedes"] = tuple(_superseded(name.lower(), scope) for name in values.get("supersedes", ()))
    return Memory(
        id=PREFIXES[scope] + subject,
        scope=scope,
        path=path,
        subject=subject,
        text=text,
        pattern=pattern_of(text),
        tier=_tier(fields.text(header.data.get("tier")), scope),
        **values,
    )


def _tier(written: str, scope: str) -> str:
    if scope == "org":
        return "L2s" if written.lower() == "l2s" else "L3s"
    if written.upper() not in ("", "L0", "L1", "L2", "L4"):
        raise FormatError(f"has `tier: {written}`; use L0, L1, L2 or L4, or remove the line")
    return written.upper() or "L4"


def from_flat_file(header: frontmatter.Header, path: str, domain: str) -> list[tuple[int, Memory]]:
    """Return the memory under each `##` heading of an org's `memories/<domain>.md`, pinned, with its line."""
    parts: dict[str, tuple[int, str]] = {}
    key = ""
    for section in sections.by_heading(header.body, header.body_line):
        if section.text.startswith("## "):
            key = slug(section.text.partition("\n")[0]) or "untitled"
            key = f"{key}-{section.line}" if key in parts else key
            parts[key] = (section.line, "")
        if key:
            parts[key] = (parts[key][0], parts[key][1] + section.text)
    found = []
    for key, (line, text) in parts.items():
        stated = {name.lower(): value for name, value in re.findall(r"(?m)^\*\*(Confidence|Source):\*\* *(.*)", text)}
        entry = header._replace(data={**header.data, **stated, "pinned": True}, body=text.rstrip().removesuffix("---"))
        found.append((line, from_header(entry, path, "org", f"{domain}:{key}")))
    return found


def pattern_of(text: str) -> str:
    """Return a memory's first words: those under its `## Pattern` heading, if it has one."""
    if "#" in text:
        stated = re.search(r"(?ims)^##[ \t]+pattern[ \t]*\n(.*?)(?=^#{1,2} |\Z)", text)
        said = re.sub(r"(?m)^\*\*(Confidence|Source|Sessions):\*\*.*", "", stated[1] if stated else text)
        return sections.first_words(said, 240) or one_line(text.lstrip("# "), 240)
    return one_line(text, 240)


def _superseded(name: str, scope: str) -> str:
    """Return the id that a `supersedes` entry means: one of the memory's own scope, or of the org."""
    return name if name.startswith("org/") else PREFIXES[scope] + name.removeprefix("me/")
