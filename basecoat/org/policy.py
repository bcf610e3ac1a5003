"""What an org repository accepts. `share` and the org's `check` apply the same rules to the same file."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from basecoat import git, safety
from basecoat.library import memory
from basecoat.model import Memory, Problem
from basecoat.org import remotes
from basecoat.repo import Repo

MAX_PATTERN = 200
VALID_DAYS = 180
_SAME_WORDS = 0.8
# A file URL, a host such as wiki.corp (bare, or after a scheme), or a private IPv4 address.
_PRIVATE_URL = (
    r"(?i)\bfile://\S+|(?<![\w.-])(?:[\w-]+\.)+(?:internal|corp|intranet|lan)\b(?![.-]\w)(?=[/:])"
    r"|://(?:[\w-]+\.)+(?:internal|corp|intranet|lan|local)\b(?![.-]\w)"
    r"|://(?:10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d[\d.]*"
)
_HOME_PATH = r"(?<![\w.])(?:/home/|/Users/|[A-Za-z]:\\Users\\)(?!runner\b)\w[^\s`]*"
_ISSUE_NUMBER = r"(?<![\w&/#])#[1-9]\d{0,4}\b"
_RELATIVE_LINK = r"\]\((?!\w+:|#)([^)\s]+)\)"
_SOURCE_FILE = r"[\w-]+\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|c|cc|cpp|h|php|swift|scala|sql|sh|ps1|tf)"
# File names that say nothing about one repository, as most have them.
_COMMON_FILE = (
    r"(?i)(?:__\w+__|setup|conftest|manage|noxfile|index|main|app|lib|mod|build|program|settings|node|next)\.\w+"
)


def section(text: str, name: str) -> str:
    """Return the text under a `## name` heading."""
    found = re.search(rf"(?ims)^##[ \t]+{name}[ \t:]*$(.*?)(?=^#{{1,2}} |\Z)", text)
    return found[1].strip() if found else ""


def split(text: str) -> tuple[str, str, str]:
    """Return the title, first paragraph and remainder of a memory.

    With no `## Pattern`, that paragraph is its pattern.
    """
    title, _, body = text.partition("\n") if text.startswith("# ") else ("", "", text)
    first, *rest = re.split(r"\n\s*\n|\n(?=## )", body.lstrip("\n"), maxsplit=1)
    return title.strip(), first, "".join(rest)


def is_section(entry: Memory, path: str) -> bool:
    """Return whether a memory is one `##` section of a flat `memories/<domain>.md`, the older form."""
    return path.count("/") == 1 and entry.text.startswith("## ") and not section(entry.text, "pattern")


def faults(entry: Memory) -> Iterator[str]:
    """Yield each way in which one file breaks the policy, apart from what the scanner finds."""
    if entry.subject.startswith(f"{memory.DEFAULT_DOMAIN}:"):
        yield f"`{entry.subject}` has no namespace; name it domain:key, such as ci:cache-keys"
    pattern = " ".join((section(entry.text, "pattern") or split(entry.text)[1]).split())
    if not pattern or pattern.startswith("## "):
        yield f"has no `## Pattern`; state the lesson there in up to {MAX_PATTERN} characters"
    elif len(pattern) > MAX_PATTERN:
        yield f"has a pattern of {len(pattern)} characters; cut it to {MAX_PATTERN}, or split the memory"
    if not section(entry.text, "evidence") and not re.search(r"\bEvidence:[* ]*\w", entry.text):
        yield "has no evidence; say how it was confirmed under `## Evidence`"
    if safety.redact(entry.text) != safety.mask(entry.text):
        yield "holds personal data, such as an e-mail address, or text marked <private>; remove it"
    for place in re.findall(f"{_PRIVATE_URL}|{_HOME_PATH}", entry.text)[:3]:
        yield f"points to {place.removeprefix('://')}, which other teams cannot reach; describe it in general terms"
    for name in ("triggers", "commands", "guards"):
        said = ", ".join(map(str, getattr(entry, name)))
        if safety.redact(said) != safety.mask(said):
            yield f"has personal data in its {name}; remove it"
        for place in re.findall(f"{_PRIVATE_URL}|{_HOME_PATH}", said)[:3]:
            yield f"has {place.removeprefix('://')} in its {name}, which other teams cannot reach; remove it"


def duplicate(entry: Memory, others: Iterable[Memory]) -> Memory | None:
    """Return an org memory with the same subject, or with nearly the same words."""
    words = _words(entry)
    for other in others:
        theirs = _words(other)
        if other.subject == entry.subject or len(words & theirs) >= _SAME_WORDS * len(words | theirs) > 0:
            return other
    return None


def _words(entry: Memory) -> set[str]:
    return set(re.findall(r"\w+", entry.pattern.casefold()))


def pointers(repo: Repo, text: str) -> list[str]:
    """Return what in a text points into this repository: its address, its files and its issue numbers."""
    names = [str(repo.root)]
    remote = remotes.of_project(repo)
    if remote:
        names.append("/".join(re.split(r"[/:\\]", remote.shown.rstrip("/").removesuffix(".git"))[-2:]))
    found = [name for name in names if re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", text)]
    found += re.findall(_ISSUE_NUMBER, text) + re.findall(_RELATIVE_LINK, text)
    written = re.findall(r"[\w./-]+", text.replace("\\", "/"))
    words = {word.rstrip("./").removeprefix("./").lstrip("/") for word in written}
    for path in git.unignored_files(repo.root):
        name = path.rpartition("/")[2]
        if name in words and re.fullmatch(_SOURCE_FILE, name) and not re.fullmatch(_COMMON_FILE, name):
            found.append(name)
    found += [word for word in sorted(words) if _is_own_path(repo, word)]
    return list(dict.fromkeys(found))


def _is_own_path(repo: Repo, word: str) -> bool:
    """Return whether a word is a path here, other than a common one such as .github/workflows."""
    is_common = word.startswith(".") and word.count("/") == 1
    with suppress(OSError):
        return "/" in word and ".." not in word and not is_common and (repo.root / word).exists()
    return False


def problems(entries: Sequence[Memory], folder: str) -> Iterator[Problem]:
    """Yield the problems of an org repository's memories, whose files are under `folder`."""
    today = datetime.date.today()
    said: dict[str, Memory] = {}
    for entry in sorted(entries, key=lambda entry: entry.path):
        place = entry.path.removeprefix(folder)
        is_file = not is_section(entry, f"memories/{place}")
        if is_file:
            yield from ((entry.path, "error", fault) for fault in faults(entry))
            if entry.subject != memory.subject_of(place) and place != f"{entry.subject.replace(':', '/')}.md":
                yield entry.path, "warning", f"has the subject `{entry.subject}`; name the file after it"
        first = said.setdefault(memory.essence(entry.pattern), entry)
        if first is not entry:
            yield entry.path, "error", f"`{entry.subject}` repeats `{first.subject}` ({first.path}); keep one"
        try:
            days = (today - datetime.date.fromisoformat((entry.last_validated or entry.created)[:10])).days
        except ValueError:
            if is_file:
                yield entry.path, "warning", "has no date; set `created` or `last_validated` as YYYY-MM-DD"
            continue
        if days >= VALID_DAYS:
            fix = f"confirm it with `basecoat edit {entry.id} --revalidate`, or retire it with `basecoat forget`"
            yield entry.path, "warning", f"`{entry.subject}` has not been validated for {days} days; {fix}"
