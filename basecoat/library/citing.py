"""Making citations of the places that a user names."""

import os
import zlib

from basecoat import files, safety
from basecoat.errors import BasecoatError, UnsafeError
from basecoat.library.citations import MAX_LINES, Checker, Citation, anchor, lines_of, parse
from basecoat.model import Memory
from basecoat.repo import Repo


def cite(repo: Repo, given: str, *, from_root: bool = False) -> str:
    """Check and fingerprint a citation as a user typed it. Its path counts from the current folder, else the root."""
    if "://" in given:
        return given
    citation = parse(given) or Citation(given)
    is_at_root = os.path.exists(repo.root / citation.path)
    near = not from_root and (os.path.lexists(repo.cwd / citation.path) or not is_at_root)
    path = repo.relative(citation.path if near else repo.root / citation.path)
    file = files.inside(repo.root, path)
    if not os.path.exists(file):
        raise BasecoatError(f"cannot cite {given}: {path} does not exist; check the path")
    if citation.first == citation.last == 0 and citation.path == given.strip().removeprefix("./"):
        return path if parse(path) else f"./{path}"
    if safety.is_sensitive_path(path):
        raise UnsafeError(f"cannot cite lines of {path}: it holds secrets; cite the file alone")
    lines = lines_of(repo, path)
    if not 1 <= citation.first <= citation.last <= len(lines) or citation.last - citation.first >= MAX_LINES:
        raise BasecoatError(f"cannot cite {given}: give FIRST-LAST within its {len(lines)} lines, {MAX_LINES} at most")
    used = [number for number in range(citation.first, citation.last + 1) if lines[number - 1]]
    if not used:
        raise BasecoatError(f"cannot cite {given}: those lines are blank; check the numbers")
    cited = [lines[number - 1] for number in used]
    return str(Citation(path, used[0], used[-1], f"{anchor(cited[0]):04x}{zlib.crc32(b''.join(cited)):08x}"))


def renewed(repo: Repo, memory: Memory) -> list[str]:
    """Return a memory's citations, each pointing at where its code has moved, or else fingerprinted afresh."""
    checker = Checker(repo)
    try:
        return [checker.locate(text) or cite(repo, text, from_root=True) for text in memory.citations]
    except BasecoatError as error:
        raise BasecoatError(f"{error}; give {memory.id} new citations with --cite") from None
