"""The git URL from which another machine installs basecoat. It is on no package index, so never by name."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

from basecoat import git
from basecoat.errors import UsageError

EXAMPLE = "https://HOST/OWNER/basecoat.git@TAG"
UNKNOWN = f"Cannot tell from which public URL basecoat was installed; install again with `--source {EXAMPLE}`."
# No character of these means anything to a shell or to YAML, and there is no room for a password.
_URL = r"(?:https?://|ssh://(?:[\w.-]+@)?|file://)[\w.-]*(?::\d+)?/[\w./+%~-]+"
_SOURCE = re.compile(rf"git\+({_URL})(?:@[\w./+-]+)?", re.ASCII)


def choose(given: str, written: str = "") -> str:
    """Return the source to write into a file that now holds `written`, as `git+URL@REVISION`, or "" if unknown.

    Unless one is given it is this installation's own, but a different URL in the file stays.
    """
    if given:
        return checked(given)
    own, before = _SOURCE.fullmatch(installed_from()), _SOURCE.search(written)
    if before and (not own or own[1] != before[1]):
        return before[0]
    return own[0] if own else ""


def named_in(text: str) -> str:
    """Return the first source in a text, or ""."""
    found = _SOURCE.search(text)
    return found[0] if found else ""


def checked(given: str) -> str:
    source = "git+" + given.strip().removeprefix("git+")
    if not _SOURCE.fullmatch(source):
        raise UsageError(f"--source takes a git URL such as {EXAMPLE}, without credentials, as it will be committed")
    return source


def installed_from() -> str:
    """Return what pip or uv recorded: a git URL and commit, or those of the clone that it installed."""
    from importlib import metadata  # Both are slow to import.
    from urllib.request import url2pathname

    try:
        record = json.loads(metadata.distribution("basecoat").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return ""
    url, commit = record.get("url", ""), record.get("vcs_info", {}).get("commit_id", "")
    if url.startswith("file:"):
        clone = Path(url2pathname(urlsplit(url).path))
        if not (clone / ".git").exists():
            return ""
        url = git.ask(clone, "config", "remote.origin.url")
        # The newest commit that the remote has too.
        commit = git.ask(clone, "merge-base", commit or "HEAD", "origin/HEAD")
    return f"git+{_public(url)}@{commit}" if url and commit else ""


def _public(url: str) -> str:
    """Return a URL without its credentials, and as https if it is for ssh: a job has nobody's key."""
    if "://" not in url:
        url = "ssh://" + url.replace(":", "/", 1)
    parts = urlsplit(url)
    if not parts.hostname:
        return ""
    if parts.scheme == "ssh":
        return f"https://{parts.hostname}{parts.path}"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
