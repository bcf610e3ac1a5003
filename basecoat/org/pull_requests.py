"""Sending a change to the org repository: one commit on a new branch, and a pull request for people to review."""

import os
import re
import time
from contextlib import suppress
from typing import TypedDict

from basecoat import files, gh, git, markdown, safety
from basecoat.library import memory
from basecoat.model import one_line
from basecoat.org import cache
from basecoat.org.contributions import Change
from basecoat.org.mirror import BRANCHES, Mirror, Patience, RemoteError
from basecoat.org.remotes import Org
from basecoat.repo import ORG_HOT_INDEX, Repo

_NEW_REQUEST_PAGES = {"github": "pull/new/", "gitlab": "-/merge_requests/new?merge_request[source_branch]="}


class Proposal(TypedDict):
    """All that leaves is `content` at `path`, in a commit by `author` with the message `title`.

    `hot_index` is the org's new hot-index.md, where a dispute takes a row out of it.
    """

    id: str
    url: str
    branch: str
    path: str
    content: str
    hot_index: str
    title: str
    author: str
    pushed: bool
    pull_request: str
    next: str


def describe(repo: Repo, id: str, change: Change, org: Org | None, folder: str) -> Proposal:
    """Return all that a change would send, for a person to confirm."""
    # The same change always gets the same branch, so sharing twice opens one pull request.
    branch = f"{BRANCHES}{memory.slug(change.title)}-{memory.digest(change.content + change.hot_index)}"
    return {
        "id": id,
        "url": org.remote.shown if org else "",
        "branch": branch if org else "",
        "path": change.path if org else folder + change.path,
        "content": change.content,
        "hot_index": change.hot_index,
        "title": change.title,
        "author": _author(repo) if org else "",
        "pushed": False,
        "pull_request": "",
        "next": "",
    }


def _author(repo: Repo) -> str:
    named = {name: value for name, value in os.environ.items() if name in ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL")}
    with suppress(git.GitError):
        return git.run(repo.root, "var", "GIT_AUTHOR_IDENT", env=named).rsplit(" ", 2)[0]
    return "basecoat <>"


def write(repo: Repo, folder: str, proposed: Proposal) -> Proposal:
    """Write a proposal into the working tree, for org files that this repository tracks itself."""
    for path, content in _contents(proposed, folder).items():
        files.write_atomic(files.inside(repo.root, path), content)
    return {**proposed, "next": f"Wrote {proposed['path']}; commit it and open a pull request"}


def _contents(proposed: Proposal, folder: str = "") -> dict[str, bytes]:
    texts = {proposed["path"]: proposed["content"], folder + ORG_HOT_INDEX: proposed["hot_index"]}
    return {path: text.encode() for path, text in texts.items() if text}


def submit(org: Org, proposed: Proposal, base: str) -> Proposal:
    """Push the proposal as a child of `base`, the commit that it was checked against. Nothing is ever forced."""
    clone, ref = cache.mirror(org, Patience()), f"refs/heads/{proposed['branch']}"
    with clone.held():
        listing = clone.listing()
        if listing.branch == proposed["branch"]:
            raise RemoteError(f"{listing.branch} is the default branch of {org.remote.shown}; share never writes to it")
        if ref not in listing.refs:
            _push(clone, proposed, base, ref)
    opened, trouble = _open_pull_request(org, proposed, listing.branch)
    how = f"Open a pull request from `{proposed['branch']}` into `{listing.branch}`"
    place = _hosted(org)
    page = _NEW_REQUEST_PAGES.get(place.partition(".")[0])
    if page:
        how += f": https://{place}/{page}{proposed['branch']}"
    return {**proposed, "pushed": True, "pull_request": opened, "next": "" if opened else f"{trouble}{how}"}


def _push(clone: Mirror, proposed: Proposal, base: str, ref: str) -> None:
    author = f"{proposed['author']} {int(time.time())} +0000"
    commit = clone.commit(_contents(proposed), proposed["title"], author, base)
    try:
        clone.push(f"{commit}:{ref}")
    except RemoteError as error:
        raise RemoteError(f"{error}; without write access, add the file from `--dry-run` in a fork") from None


def _hosted(org: Org) -> str:
    """Return the org's HOST/OWNER/REPO, or "" if its URL has another shape."""
    found = re.fullmatch(r"(?:[\w+]+://)?(?:[^@/]+@)?([\w.-]+)(?::\d+/|[:/])(.+/.+?)(?:\.git)?/?", org.remote.shown)
    return f"{found[1]}/{found[2]}" if found and not org.remote.url.startswith("file:") else ""


def _open_pull_request(org: Org, proposed: Proposal, base: str) -> tuple[str, str]:
    """Open a pull request with `gh`. Returns its URL and "", or "" and what went wrong."""
    if not gh.is_installed():
        return "", ""
    command = ["pr", "create", "--repo", _hosted(org) or org.remote.shown, "--base", base]
    command += ["--head", proposed["branch"], "--title", proposed["title"], "--body-file", "-"]
    fence = markdown.fence_for(proposed["content"])
    try:
        done = gh.run(org.cache, *command, stdin=f"{fence}markdown\n{proposed['content']}{fence}\n")
    except gh.GhError as error:
        return "", f"{error}. "
    # For a branch that has a pull request, gh fails and names it.
    answer = done.stderr if done.returncode and "already exists" in done.stderr else done.stdout
    urls = re.findall(r"https?://\S+", answer)
    if urls:
        return urls[-1], ""
    return "", f"gh did not open it ({one_line(safety.mask(done.stderr))}). "
