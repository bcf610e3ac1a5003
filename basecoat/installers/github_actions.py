"""The workflow that checks pull requests and, on a schedule, proposes the ladder's moves.

Its first line holds a digest of the rest, so a workflow that someone wrote or edited is never replaced or removed.
"""

from basecoat import files
from basecoat.errors import BasecoatError
from basecoat.installers import source, writer
from basecoat.model import checksum, normalised
from basecoat.repo import CONFIG, Repo
from basecoat.templating import render

WORKFLOW = ".github/workflows/basecoat.yml"
_MARK = "# Written by `basecoat install github-actions`, which leaves it alone once it is edited."


def workflow(url: str) -> str:
    return _signed(render("ladder/workflow.yml.j2", source=url))


def notes(repo: Repo) -> list[str]:
    """Return what is left for the user to do."""
    allow = "Let Actions create pull requests (Settings, Actions, General)."
    return [allow] if source.named_in(_read(repo)) else [source.UNKNOWN, allow]


def install(repo: Repo, given: str = "") -> list[str]:
    """Write the workflow and make it the one writer of moves. Returns the files that changed."""
    before = _read(repo)
    after = workflow(source.choose(given, before))
    if before and not before.startswith(_MARK):
        raise BasecoatError(f"{WORKFLOW} exists and is not basecoat's; rename it, and install again")
    if before and not _is_unedited(before) and given:
        raise BasecoatError(f"{WORKFLOW} has been edited; change the URL in it yourself")
    changed = writer.choose(repo, "ci")
    if before != after and (not before or _is_unedited(before)):
        files.write_atomic(repo.root / WORKFLOW, after)
        changed.insert(0, WORKFLOW)
    return changed


def uninstall(repo: Repo) -> list[str]:
    if not installed(repo):
        return []
    if not _is_unedited(_read(repo)):
        raise BasecoatError(
            f"{WORKFLOW} has been edited; delete it yourself, and set `promote.writer: local` in {CONFIG}"
        )
    changed = writer.choose(repo, "local")
    files.remove(repo.root / WORKFLOW, up_to=repo.root)
    return [WORKFLOW, *changed]


def installed(repo: Repo) -> bool:
    return _read(repo).startswith(_MARK)


def _read(repo: Repo) -> str:
    return normalised(files.read_inside(repo.root, WORKFLOW))


def _signed(body: str) -> str:
    return f"{_MARK} {checksum(body)}\n{body}"


def _is_unedited(text: str) -> bool:
    return text == _signed(text.partition("\n")[2])
