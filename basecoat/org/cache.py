"""The user's copy of an org repository. `tree/` is always one whole commit: the last that arrived in good order.

A new copy is built beside the served one and then takes its place in one step. Unchanged files are hard links, so
they keep their times and need no new indexing.
"""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from basecoat import files, state
from basecoat.git import GitError
from basecoat.library import sources
from basecoat.org.mirror import Listing, Mirror, Patience, RemoteError
from basecoat.org.remotes import Org

MAX_FILES = 200_000
MAX_BYTES = 500_000_000
HEAD = "refs/basecoat/default"
_MANIFEST = ".copy.json"


class Copy(NamedTuple):
    """The org's files at one commit: git's blob id for each path."""

    commit: str
    blobs: dict[str, str]


def mirror(org: Org, patience: Patience) -> Mirror:
    return Mirror(state.ORG_MIRROR.under(org.cache), org.remote, patience)


def served(folder: Path) -> Copy:
    """Return the commit and files of the copy in use; an empty `Copy` if there is none."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        found = json.loads((state.ORG_TREE.under(folder) / _MANIFEST).read_bytes())
        state.require_version(folder, found["format"], state.ORG_TREE.version)
        return Copy(str(found["commit"]), dict(found["blobs"]))
    return Copy("", {})


def pull(org: Org, clone: Mirror, *, force: bool = False) -> tuple[Listing, int, list[str]]:
    """Bring the copy up to date. Returns the remote's refs, how many files changed, and warnings.

    The caller holds the clone's lock. `synced` is touched on success. `checked` is touched on every attempt, and
    holds what went wrong.
    """
    checked = state.ORG_CHECKED.under(org.cache)
    try:
        files.write_atomic(checked, "a sync is running, or was interrupted", durable=False)
        result = _pull(org, clone, force)
    except RemoteError as error:
        kept = "; the last good copy still serves" if state.ORG_TREE.under(org.cache).exists() else ""
        files.write_atomic(checked, f"{error}{kept}", durable=False)
        raise RemoteError(f"{error}{kept}") from None
    for stamp in (state.ORG_SYNCED.under(org.cache), checked):
        files.write_atomic(stamp, "", durable=False)
    return result


def _pull(org: Org, clone: Mirror, force: bool) -> tuple[Listing, int, list[str]]:
    old, listing = served(org.cache), clone.listing()
    if not listing.head and any(name.startswith("refs/heads/") for name in listing.refs):
        raise RemoteError(f"{org.remote.shown} has no default branch; push one named main, or choose one on the server")
    if not listing.head:
        raise RemoteError(f"{org.remote.shown} is empty; push an org repository to it (`basecoat org init` makes one)")
    if force or clone.refs(HEAD).get(HEAD) != listing.head:
        clone.fetch(f"+refs/heads/{listing.branch}:{HEAD}")
        listing = listing._replace(head=clone.run("rev-parse", HEAD))
    if listing.head == old.commit and not force:
        return listing, 0, []
    if old.commit and not force and not _descends(clone, old.commit, listing.head):
        raise RemoteError(
            f"{org.remote.shown} was force-pushed: `{listing.branch}` no longer holds commit {old.commit[:10]}; "
            "if that was meant, run `basecoat sync --force`"
        )
    blobs, warnings = _org_files(clone, listing.head)
    if not blobs and not force:
        raise RemoteError(
            f"{org.remote.shown} has no hot-index.md or memories/ on `{listing.branch}`; "
            "check the URL, or take it as empty with `basecoat sync --force`"
        )
    built = _build(org.cache, clone, Copy(listing.head, blobs), reusable={} if force else old.blobs)
    _serve(org.cache, built)
    changed = {path for path, _ in blobs.items() ^ old.blobs.items()}
    return listing, len(changed), warnings


def _descends(clone: Mirror, old: str, new: str) -> bool:
    try:
        clone.run("merge-base", "--is-ancestor", old, new)
    except GitError:
        return False
    return True


def _org_files(clone: Mirror, commit: str) -> tuple[dict[str, str], list[str]]:
    """Return the blob id of each file to serve, and a warning for each link, odd name or huge file skipped."""
    blobs, warnings, total = {}, [], 0
    for entry in filter(None, clone.run("ls-tree", "-r", "-l", "-z", "--full-tree", commit).split("\0")):
        about, _, path = entry.partition("\t")
        mode, _, sha, size = about.split()
        if not sources.org_form(path):
            continue
        if not mode.startswith("100") or not _is_portable(path):
            warnings.append(f"the org's {path!r} is skipped: it must be a plain file with a plain name")
        elif int(size) > files.MAX_FILE_BYTES:
            warnings.append(f"the org's {path} is skipped: it is over {files.MAX_FILE_BYTES // 1_000_000} MB")
        else:
            blobs[path] = sha
            total += int(size)
    if len(blobs) > MAX_FILES or total > MAX_BYTES:
        limit = f"{MAX_FILES:,} memory files and {MAX_BYTES // 1_000_000} MB"
        raise RemoteError(f"{clone.remote.shown} is over the limit of {limit}; check the URL")
    return blobs, warnings


def _is_portable(path: str) -> bool:
    return (
        path.isprintable()
        and len(path.encode()) <= 250
        and set(path).isdisjoint('\\:*?"<>|')
        and all(part.rstrip(". ").lower() not in ("", ".git") for part in path.split("/"))
    )


def _build(folder: Path, clone: Mirror, copy: Copy, reusable: dict[str, str]) -> Path:
    """Write a new copy beside the served one, linking the `reusable` files. Returns its folder."""
    current = os.path.realpath(state.ORG_TREE.under(folder))
    # The copy that was served before this one stayed until now, for a reader that was still in it.
    for old in folder.glob(state.ORG_COPIES.name):
        if os.path.realpath(old) != current:
            shutil.rmtree(old, ignore_errors=True)
    new = state.ORG_COPIES.under(folder, os.urandom(6).hex())
    for parent in {"", *map(os.path.dirname, copy.blobs)}:
        os.makedirs(new / parent, exist_ok=True)
    wanted = []
    for path, sha in copy.blobs.items():
        is_reused = reusable.get(path) == sha and _linked(f"{current}/{path}", f"{new}/{path}")
        if not is_reused:
            wanted.append(path)
    contents = clone.blobs((copy.blobs[path] for path in wanted), files.MAX_FILE_BYTES)
    for path, content in zip(wanted, contents, strict=True):
        if content is None:
            raise RemoteError(f"{clone.path} is damaged; delete that folder and run `basecoat sync`")
        # Where two names differ only in case, the second must not write through a link into the served copy.
        with suppress(FileExistsError), open(f"{new}/{path}", "xb") as file:
            file.write(content)
    files.write_atomic(new / _MANIFEST, json.dumps({"format": state.ORG_TREE.version, **copy._asdict()}))
    return new


def _linked(old: str, new: str) -> bool:
    try:
        os.link(old, new)
    except OSError:
        return False
    return True


def _serve(folder: Path, copy: Path) -> None:
    """Make `tree` point at a finished copy."""
    tree, link = state.ORG_TREE.under(folder), state.ORG_NEXT.under(folder)
    link.unlink(missing_ok=True)
    try:
        link.symlink_to(copy.name, target_is_directory=True)
        os.replace(link, tree)
    except OSError:
        # Windows may refuse links. Two renames leave a moment with no copy, but never a partial one.
        if os.path.lexists(tree):
            tree.rename(folder / f"{copy.name}-replaced")
        copy.rename(tree)
