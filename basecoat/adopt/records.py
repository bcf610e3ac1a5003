"""The file that holds the records of moves: one for the project, which is committed, and one for personal files."""

from pathlib import Path

from basecoat import files
from basecoat.adopt import restoring
from basecoat.adopt.restoring import Move
from basecoat.repo import Repo

PATH = ".basecoat/adopted.json"


def read(repo: Repo, scope: str) -> dict[str, list[Move]]:
    """Return the moves out of each file, in order."""
    file = _file(repo, scope)
    if not file.exists():
        return {}
    with files.naming(PATH if scope == "project" else file):
        return restoring.load(files.read_text(file))


def write(repo: Repo, scope: str, moves: dict[str, list[Move]]) -> None:
    """Replace the records. With none, their file goes."""
    file = _file(repo, scope)
    if moves:
        files.write_atomic(file, restoring.dump(moves))
    elif file.exists():
        files.remove(file, up_to=repo.root if scope == "project" else repo.personal)


def _file(repo: Repo, scope: str) -> Path:
    return files.inside(repo.root, PATH) if scope == "project" else repo.personal / "adopted.json"
