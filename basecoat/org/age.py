"""How old the org's copy and the team's usage are, told from what is on disk."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from basecoat import state
from basecoat.errors import BasecoatError
from basecoat.ladder import usage_store
from basecoat.model import DAY_SECONDS, counted
from basecoat.org import remotes
from basecoat.repo import ORG_FOLDER, Repo


class OrgStatus(TypedDict):
    """How fresh the org's copy and the team's usage are. `contributors` counts the active ones, with this clone."""

    url: str
    synced: bool
    age_seconds: int | None
    age: str
    error: str
    contributors: int
    usage_age: str
    unshared: list[str]
    summary: list[str]


def status(repo: Repo) -> OrgStatus:
    """Return how the org's copy and the team's usage stand, with a `summary` in lines for a person."""
    url, age, error, summary = "", None, "", []
    try:
        org = remotes.of_org(repo)
    except BasecoatError as refusal:
        org, error = None, str(refusal)
    unshared = _unshared(repo, org)
    done = "pulled" if unshared else "synced"
    if org and repo.org_cache:
        url, age = org.remote.shown, _age(state.ORG_SYNCED.under(org.cache))
        with suppress(OSError):
            error = state.ORG_CHECKED.under(org.cache).read_text("utf-8", errors="replace")
        when = "not synced yet; run `basecoat sync`" if age is None else f"{done} {_spoken(age)} ago"
        summary.append(f"Org: {url}, {when}")
    if (repo.root / ORG_FOLDER).is_dir():
        is_empty = not any((repo.root / ORG_FOLDER).iterdir())
        how = "is empty; run `git submodule update --init`" if is_empty else "in the tree"
        summary.append(f"Org: {ORG_FOLDER}/ {how}")
    if error:
        summary.append(f"Org: {error}")
    contributors, pulled = _active(repo), _age(state.LAST_PULL.path(repo))
    if pulled is not None:
        summary.append(f"Team: {counted(contributors, 'active contributor')}, {done} {_spoken(pulled)} ago")
    summary += [f"Team: {warning}" for warning in unshared]
    return {
        "url": url,
        "synced": age is not None,
        "age_seconds": age,
        "age": _spoken(age),
        "error": error,
        "contributors": contributors,
        "usage_age": _spoken(pulled),
        "unshared": unshared,
        "summary": summary,
    }


def _unshared(repo: Repo, org: remotes.Org | None) -> list[str]:
    """Return why the last push of usage failed, for each remote where it did."""
    if not state.UNSHARED.names(repo):
        return []
    current = filter(None, [remotes.of_project(repo), org.remote if org else None])
    notes = [state.UNSHARED.read(repo, remote.key) for remote in current]
    return [str(note["warning"]) for note in notes if "warning" in note]


def _active(repo: Repo) -> int:
    heard = usage_store.last_sync(repo).heard.values()
    active = sum(one.silent_days < repo.settings["promote.silent_days"] for one in heard)
    if usage_store.CountsReader(repo).refresh().day:
        active += 1
    return active


def _age(path: Path) -> int | None:
    with suppress(OSError):
        return max(0, int(time.time() - path.stat().st_mtime))
    return None


def _spoken(seconds: int | None) -> str:
    if seconds is None:
        return ""
    for unit, size in (("day", DAY_SECONDS), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return counted(seconds // size, unit)
    return counted(seconds, "second")
