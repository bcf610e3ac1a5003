"""The files of `install --local`, which a passage in the clone's own `info/exclude` keeps out of git's sight."""

import re
from collections.abc import Iterable
from pathlib import Path

from basecoat import files
from basecoat.repo import MEMORIES, Repo

_BEGIN, _END = b"# basecoat --local: begin\n", b"# basecoat --local: end\n"
_PASSAGE = re.compile(re.escape(_BEGIN) + b"(.*?)" + re.escape(_END), re.DOTALL)


def hidden(repo: Repo) -> list[str]:
    """Return the paths that the passage names."""
    passage = _PASSAGE.search(_read(repo))
    lines = passage[1].decode(errors="replace").splitlines() if passage else []
    return [re.sub(r"\\(.)", r"\1", line.removeprefix("/")) for line in lines]


def hide(repo: Repo, paths: Iterable[str]) -> None:
    """Make the passage name these paths and no others."""
    lines = "".join("/" + re.sub(r"([\\*?\[])", r"\\\1", path) + "\n" for path in sorted(set(paths)))
    before = _read(repo)
    after = (_BEGIN + lines.encode() + _END if lines else b"") + _PASSAGE.sub(b"", before)
    if after != before:
        files.write_atomic(_file(repo), after)


def is_alone(repo: Repo) -> bool:
    """Whether one person is trying basecoat in a repository that has no memories of its own."""
    return not repo.is_org and not (repo.root / MEMORIES).is_dir() and bool(hidden(repo))


def scope(repo: Repo, wanted: str) -> str:
    """Return the scope that a new memory gets. Someone who is alone keeps theirs outside the repository."""
    return "personal" if wanted == "project" and is_alone(repo) else wanted


def _file(repo: Repo) -> Path:
    return repo.common_dir / "info" / "exclude"


def _read(repo: Repo) -> bytes:
    return _file(repo).read_bytes() if _file(repo).exists() else b""
