"""Which remotes a clone has, and which URLs may be handed to git. No credential in a URL is ever shown or stored."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from basecoat import files, git, state
from basecoat.errors import UnsafeError
from basecoat.repo import ORG_FOLDER, ORG_HOT_INDEX, Repo, folder_name

_SCHEMES = ("https", "http", "ssh", "git+ssh", "ssh+git", "git", "file")


class Remote(NamedTuple):
    """A git URL. A relative one counts from `root`. `name` is set for a remote of the project itself."""

    url: str
    root: Path
    name: str = ""
    push_url: str = ""

    @property
    def shown(self) -> str:
        return without_credentials(self.url)

    @property
    def key(self) -> str:
        """A hash of the URL without its credentials, under which a user's consent is recorded."""
        place = f"{self.shown}\n{without_credentials(self.push_url)}"
        return hashlib.sha256(os.fsencode(place)).hexdigest()[:32]


class Org(NamedTuple):
    """An org repository, and the user's folder for its copy."""

    remote: Remote
    cache: Path


def without_credentials(text: str) -> str:
    """Drop the user and query of every URL in a text. An SSH user name is part of the address, and stays."""

    def cleaned(found: re.Match[str]) -> str:
        scheme, user = found[1], found[2].partition(":")[0]
        return f"{scheme}{user}@" if "ssh" in scheme.lower() else scheme

    text = re.sub(r"(https?://[^\s?]{1,2000})\?[^\s']*", r"\1", text)
    return re.sub(r"([\w+.-]{1,20}://)([^/\s]*)@", cleaned, text)


def org_url(given: str, root: Path) -> str:
    """Return the URL that a setting or argument means. Raises UnsafeError for one that could make git run a command."""
    url = given.strip()
    if re.fullmatch(r"[A-Za-z0-9][\w-]*/[\w.-]+", url):
        return f"https://github.com/{url.removesuffix('.git')}.git"
    if url.isprintable() and (url.startswith(".") or os.path.isabs(url)):
        return os.path.normpath(root / url)
    scheme, has_scheme, rest = url.partition("://")
    if has_scheme:
        host = without_credentials(url).partition("://")[2].partition("/")[0]
        # A colon that starts no port is a password with a slash in it, which could not be hidden.
        is_plain = bool(re.fullmatch(r"(\w[\w.+-]*@)?(\w[\w.-]*|\[[\w:.%]+\])(:\d*)?", host))
        usable = bool(rest) if scheme == "file" else scheme in _SCHEMES and is_plain
    else:
        usable = bool(re.fullmatch(r"(\w[\w.+-]*@)?\w[\w.-]*:[^:@-][^@]*", url))
    if not usable or not url.isprintable():
        shown = re.sub(r"(?s).*@", "…@", url)
        raise UnsafeError(
            f"{shown!r} cannot be the org repository; use an https, ssh or git URL, a path, or OWNER/REPO for GitHub"
        )
    return url


def of_clone(root: Path) -> Remote | None:
    """Return the remote that git's `basecoat.remote` names, else `origin`, else the first."""
    config: dict[str, str] = {}
    for entry in git.ask(root, "config", "-z", "--get-regexp", r"^(remote\..*url|basecoat\.remote)$").split("\0"):
        key, _, value = entry.partition("\n")
        config.setdefault(key, value)
    names = [key[len("remote.") : -len(".url")] for key in config if key.endswith(".url")]
    for name in (config.get("basecoat.remote", "origin"), *names):
        if name in names:
            return Remote(config[f"remote.{name}.url"], root, name, config.get(f"remote.{name}.pushurl", ""))
    return None


def of_project(repo: Repo) -> Remote | None:
    # A relative URL was written for the main working tree, and would lead nowhere from a linked one.
    return of_clone(repo.main_root)


def of_org(repo: Repo) -> Org | None:
    """Return the org repository that the settings name, else the `basecoat-memory` submodule's, if any."""
    if repo.is_org:
        return None
    if repo.org_cache:
        return Org(Remote(org_url(repo.settings["org.url"], repo.root), repo.root), repo.org_cache)
    folder = repo.root / ORG_FOLDER
    remote = of_clone(folder) if (folder / ".git").exists() else None
    if remote:
        url = org_url(remote.url, folder)
        return Org(Remote(url, folder), state.org_folder(repo.home, folder_name(url)))
    return None


def allow(org: Org) -> None:
    """Record that this user has run `sync` for the org's URL."""
    files.write_atomic(state.ORG_ALLOWED.under(org.cache, org.remote.key), "", durable=False)


def is_allowed(org: Org) -> bool:
    """Return whether this user has run `sync` for this very URL."""
    return state.ORG_ALLOWED.under(org.cache, org.remote.key).exists()


def note_named(repo: Repo, remote: Remote) -> None:
    """Record that this user gave the URL themselves."""
    state.NAMED_ORGS.touch(repo, remote.key)


def is_named(repo: Repo, remote: Remote) -> bool:
    """Return whether this user gave the org's URL themselves, rather than finding it in a cloned repository."""
    return bool(os.environ.get("BASECOAT_SHARED_MEMORY_REPO")) or state.NAMED_ORGS.exists(repo, remote.key)


def may_pull(repo: Repo) -> bool:
    """Return whether the org's copy may be refreshed without asking."""
    with suppress(UnsafeError):
        org = of_org(repo)
        return org is not None and is_allowed(org)
    return False


def tracked_folder(repo: Repo) -> str | None:
    """Return the prefix of org files that this repository itself tracks, if it has any."""
    folder = repo.root / ORG_FOLDER
    if repo.is_org:
        return ""
    if (folder / ORG_HOT_INDEX).exists() and not (folder / ".git").exists():
        return f"{ORG_FOLDER}/"
    return None
