"""The commit that is being made, as a small checkout of its own inside git's folder.

It is a sparse worktree that git does not list. Code that takes a `Repo` sees there what it would see in a fresh clone
of the commit, with this clone's private state. It is kept between commits, so only what changed is read again.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from basecoat import files, git, state
from basecoat.repo import Repo

_LINK = re.compile(r"\x00120000 [^\t]*\t([^\0]*)")
_NOBODY = {f"GIT_{role}_{field}": "basecoat" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
_SPARSE = ("core.sparseCheckout=true", "core.sparseCheckoutCone=false", "index.sparse=false", "core.fsmonitor=false")
_QUICK_INDEX = ("index.version=4", "index.skipHash=true")


def tree(repo: Repo) -> str:
    """Return the id of the tree that is staged. In a git hook that includes what `commit -a` or `commit PATH` adds."""
    return _ask_index(repo, "write-tree")


def paths(repo: Repo) -> list[str]:
    """Return the files that are staged."""
    return _ask_index(repo, "ls-files", "-z").split("\0")[:-1]


def _ask_index(repo: Repo, *args: str) -> str:
    index = os.environ.get("GIT_INDEX_FILE")
    return git.run(repo.root, *args, env={"GIT_INDEX_FILE": index} if index else None)


@contextmanager
def checkout(repo: Repo, places: Sequence[str]) -> Iterator[Repo]:
    """Check out these files and folders, in any letter case, as they are staged.

    Its HEAD is the coming commit. Whatever is written there is gone at the next call.
    """
    folder, commit = state.STAGED.path(repo), _commit(repo)
    with state.STAGED.locked(repo):
        try:
            _fill(repo, folder, commit, places)
        except (git.GitError, OSError):
            # A killed run can leave a lock or half an index.
            shutil.rmtree(folder, ignore_errors=True)
            _fill(repo, folder, commit, places)
        yield Repo(folder / "tree")


def _commit(repo: Repo) -> str:
    """Return a commit of the staged tree that no branch points to."""
    if _is_amending():
        heads = git.ask(repo.root, "rev-parse", "HEAD^@").split()
    else:
        heads = [git.ask(repo.root, "rev-parse", "-q", "--verify", name) for name in ("HEAD", "MERGE_HEAD")]
    parents = [word for head in heads if head for word in ("-p", head)]
    return git.run(repo.root, "commit-tree", "--no-gpg-sign", "-m", "staged", *parents, tree(repo), env=_NOBODY)


def _is_amending() -> bool:
    """Whether we run under `git commit --amend`. Git does not tell its hooks, so its command line is read."""
    if "GIT_INDEX_FILE" not in os.environ:
        return False
    import psutil  # Slow to import, and needed only in a git hook.

    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            if process.name() in ("git", "git.exe"):
                return "--amend" in process.cmdline()
    return False


def _fill(repo: Repo, folder: Path, commit: str, places: Sequence[str]) -> None:
    root, git_dir = folder / "tree", folder / "git"
    # Git needs this folder in a repository that keeps its refs in tables, and ignores it in others.
    (git_dir / "reftable").mkdir(parents=True, exist_ok=True)
    root.mkdir(exist_ok=True)
    (root / ".git").write_bytes(b"gitdir: ../git\n")
    (git_dir / "commondir").write_bytes(os.fsencode(os.path.relpath(repo.common_dir, git_dir)))
    (git_dir / "HEAD").write_bytes(commit.encode())

    def run(*args: str) -> None:
        settings = (*_SPARSE, *_QUICK_INDEX, f"core.hooksPath={os.devnull}")
        options = [word for setting in settings for word in ("-c", setting)]
        git.run(root, f"--git-dir={git_dir}", f"--work-tree={root}", *options, *args)

    # Every link is there, so that a path leads where it would in a clone.
    links = _LINK.findall("\0" + _ask_index(repo, "ls-files", "-z", "--stage"))
    # Where the links led last time is nearly always where they lead now, which saves a second round.
    wanted = {*places, *_targets(root, set(places), links)}
    selection = git_dir / "info" / "sparse-checkout"
    run("update-ref", "--no-deref", "HEAD", commit)
    while True:
        patterns = "".join(_pattern(path) for path in sorted({*wanted, *links}))
        files.write_atomic(selection, os.fsencode(patterns), durable=False)
        run("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
        targets = _targets(root, wanted, links)
        if targets <= wanted:
            break
        wanted |= targets
    run("clean", "-fdxq")
    selection.unlink()  # The caller has all that it asked for, so `absent.left_out` need not look.


def _targets(root: Path, places: set[str], links: list[str]) -> set[str]:
    """Return where these places, and the links in them, lead."""
    folders = tuple(f"{place.lower()}/" for place in places)
    starts = [*places, *(link for link in links if link.lower().startswith(folders))]
    ends = [Path(os.path.realpath(root / start)) for start in starts]
    return {end.relative_to(root).as_posix() for end in ends if root in end.parents}


def _pattern(path: str) -> str:
    """Return the line of a sparse-checkout file that matches this path in any letter case."""
    literal = re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")
    return "/" + re.sub("[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", literal) + "\n"
