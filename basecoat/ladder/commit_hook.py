"""The commit hook. It judges what is staged, writes what the commit lacks into the working tree, and stages nothing."""

import shlex
from contextlib import suppress

from basecoat import files, git
from basecoat.catalog import Catalog
from basecoat.errors import UnsafeError
from basecoat.ladder import compiler, layout
from basecoat.ladder.mover import Mover, Promoted, record
from basecoat.ladder.rules import Move
from basecoat.ladder.tiered import TieredMemories
from basecoat.ladder.usage_store import CountsReader
from basecoat.library import staged
from basecoat.library.absent import Absent
from basecoat.repo import Repo

_USUAL_DEFAULTS = ("main", "master", "trunk")
_UNDER_WAY = ("MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class Judged(Promoted):
    """What the commit hook did, or unless `written`, would do. `partly_staged` files also hold unstaged work."""

    partly_staged: list[str]
    written: bool


def judge(repo: Repo, *, dry_run: bool, as_hook: bool) -> Judged:
    """Compile from what is staged. The hook first makes the moves that are due, or only checks if CI is the writer."""
    with staged.checkout(repo, layout.INPUTS) as commit, commit.writing():
        return _judge(repo, commit, dry_run=dry_run, as_hook=as_hook)


def _judge(repo: Repo, commit: Repo, *, dry_run: bool, as_hook: bool) -> Judged:
    tiered = TieredMemories.swept(Catalog(commit))
    is_writer = commit.settings["promote.writer"] == "local"
    written = not dry_run and (is_writer or not as_hook)
    moves: list[Move] = []
    if as_hook and is_writer and _takes_moves(repo):
        mover = Mover(tiered, CountsReader(commit).refresh())
        moves = _unhindered(mover.plan(commit.shared_scope), repo, commit)
        if written:
            mover.make(moves)
    if moves and written:
        for move in moves:
            _copy(move.memory.path, commit, repo)
        tiered = TieredMemories.swept(tiered.catalog)
    compiled = compiler.run(tiered, write=written, if_used=True)
    partly_staged = []
    if written and compiled["changed"]:
        compiled["problems"] += compiler.carry(TieredMemories.swept(tiered.catalog), compiled["changed"], repo.root)
        partly_staged = [path for path in compiled["changed"] if _lines(repo, path) != _lines(commit, path)]
    absent = Absent(commit.root)
    compiled["changed"] = [path for path in compiled["changed"] if not absent.is_ignored(path)]
    return {"moves": [record(move) for move in moves], **compiled, "partly_staged": partly_staged, "written": written}


def _takes_moves(repo: Repo) -> bool:
    """Return whether this is an ordinary commit on the default branch."""
    if any((repo.git_dir / name).exists() for name in _UNDER_WAY):
        return False
    branch = git.ask(repo.root, "symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")
    return bool(branch) and branch == _default_branch(repo, branch)


def staging_command(repo: Repo, result: Judged) -> str:
    """Return the command that stages the hook's changes to files without unstaged work, if there are any."""
    paths = {*result["changed"], *(move["path"] for move in result["moves"])} - set(result["partly_staged"])
    # `git add` refuses what lies outside a sparse checkout, and what the user's own ignore rules cover.
    is_refused = Absent(repo.root).skipped() or git.ignoring(repo.root, paths)
    command = ["update-index", "--add", "--remove"] if is_refused else ["add"]
    return shlex.join(["git", *command, *sorted(paths)]) if paths else ""


def _default_branch(repo: Repo, current: str) -> str | None:
    """Return the one that the remote names, else one with a usual name, else the only one."""
    for remote in sorted(git.ask(repo.root, "remote").split(), key=lambda name: name != "origin"):
        head = git.ask(repo.root, "symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD")
        if head:
            return head.removeprefix(f"refs/remotes/{remote}/")
    branches = {current, *git.branch_names(repo.root)}
    if len(branches) == 1:
        return current
    names = (git.ask(repo.root, "config", "init.defaultBranch"), *_USUAL_DEFAULTS)
    return next((name for name in names if name in branches), None)


def _unhindered(moves: list[Move], repo: Repo, commit: Repo) -> list[Move]:
    """Return the moves that can be made now. A memory with unstaged edits waits, and if it was to go down, all do."""
    waiting = [move for move in moves if _lines(repo, move.memory.path) != _lines(commit, move.memory.path)]
    if any(not move.climbs for move in waiting):
        return []
    return [move for move in moves if move not in waiting]


def _copy(path: str, source: Repo, target: Repo) -> None:
    files.write_atomic(files.inside(target.root, path), files.inside(source.root, path).read_bytes())


def _lines(repo: Repo, path: str) -> list[bytes] | None:
    """Return a file's lines, or None if it is missing or a link that we do not follow."""
    with suppress(UnsafeError):
        file = files.inside(repo.root, path)
        return file.read_bytes().splitlines() if file.is_file() else None
    return None
