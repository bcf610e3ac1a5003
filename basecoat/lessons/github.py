"""A private copy of the repository's review comments, read from GitHub through `gh`, some pages at a time."""

import json
import time
from collections.abc import Callable
from datetime import datetime
from email.parser import Parser
from typing import Any, NamedTuple

from basecoat import gh, safety, state
from basecoat.errors import BasecoatError
from basecoat.lessons import passages
from basecoat.model import iso_time
from basecoat.repo import Repo

PAGES_A_RUN = 10
MAX_PAGES = 100
"""Of each listing, at 100 entries a page. What is older is not read."""

_PAUSE_SECONDS = 60
"""What GitHub asks for after a rate limit that names no time."""
_FINISHED = 0
_TEAM = ("OWNER", "MEMBER", "COLLABORATOR")

Json = dict[str, Any]


class _RateLimitError(BasecoatError):
    def __init__(self, until: float) -> None:
        super().__init__(f"GitHub's rate limit was reached; run this again after {iso_time(until)}")
        self.until = until


class _Page(NamedTuple):
    entries: list[Json]
    is_last: bool


def _pull(entry: Json) -> tuple[str, Json]:
    kept = {"updated": entry["updated_at"], "merged": bool(entry["merged_at"]), "author": _author(entry)}
    return str(entry["number"]), kept


def _comment(entry: Json) -> tuple[str, Json]:
    user = entry["user"] or {}
    if user.get("type") == "Bot" or user.get("login", "").endswith("[bot]"):
        return str(entry["id"]), {"updated": entry["updated_at"]}
    return str(entry["id"]), {
        "updated": entry["updated_at"],
        "time": int(datetime.fromisoformat(entry["created_at"]).timestamp()),
        "pull": (entry.get("pull_request_url") or entry["issue_url"]).rpartition("/")[2],
        "author": _author(entry),
        "in_team": entry.get("author_association") in _TEAM,
        "path": entry.get("path", ""),
        "parent": str(entry.get("in_reply_to_id") or ""),
        "text": passages.clipped(safety.redact(entry.get("body") or "")),
        "code": safety.redact(entry.get("diff_hunk") or "")[-passages.MAX_BEFORE // 2 :],
    }


def _remark(entry: Json) -> tuple[str, Json]:
    """Return a comment in a pull request's conversation. GitHub lists those on issues too, and numbers them apart."""
    kept = _comment(entry)[1] if "/pull/" in entry["html_url"] else {"updated": entry["updated_at"]}
    return f"remark-{entry['id']}", kept


def _author(entry: Json) -> str:
    """Return a checksum that tells authors apart. A deleted account has no user."""
    return state.key((entry["user"] or {}).get("login", ""))


_LISTINGS: dict[str, tuple[str, Callable[[Json], tuple[str, Json]]]] = {
    "pulls": ("pulls?state=closed&", _pull),
    "comments": ("pulls/comments?", _comment),
    "remarks": ("issues/comments?", _remark),
}


def refresh(repo: Repo) -> list[str]:
    """Read what is new, and then go on with what is older. Returns notes on what was left unread."""
    with state.REVIEWS.locked(repo):
        copy = state.REVIEWS.read(repo)
        if copy.get("wait_until", 0) > time.time():
            return [str(_RateLimitError(copy["wait_until"]))]
        try:
            for listing in _LISTINGS:
                _read(repo, listing, copy)
        except _RateLimitError as error:
            copy["wait_until"] = error.until
            return [str(error)]
        except BasecoatError as error:
            if not copy.get("comments"):
                raise
            return [f"{error}; these comments were read earlier"]
        finally:
            state.REVIEWS.write(repo, copy)
    if any(copy["next"].values()):
        return ["older pull requests are still unread; the next run reads more"]
    return []


def _read(repo: Repo, listing: str, copy: Json) -> None:
    """Add a listing's pages to the copy. New entries only push the older ones back, so a saved page skips none."""
    query, keep = _LISTINGS[listing]
    known, cursors = copy.setdefault(listing, {}), copy.setdefault("next", {})
    resume = cursors.setdefault(listing, 1)
    number = 1
    for _ in range(PAGES_A_RUN):
        page = _get(repo, f"repos/{{owner}}/{{repo}}/{query}sort=updated&direction=desc&per_page=100&page={number}")
        try:
            kept = [keep(entry) for entry in page.entries]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise BasecoatError(f"GitHub's list of {listing} is not in its documented form") from None
        has_caught_up = bool(kept) and known.get(kept[-1][0]) == kept[-1][1]
        known.update(kept)
        if page.is_last or number >= MAX_PAGES or (has_caught_up and resume == _FINISHED):
            cursors[listing] = _FINISHED
            return
        number = max(number + 1, resume) if has_caught_up else number + 1
        cursors[listing] = number


def _get(repo: Repo, endpoint: str) -> _Page:
    if not gh.is_installed():
        raise BasecoatError("--reviews needs GitHub's `gh` on PATH; install it and run `gh auth login`")
    done = gh.run(repo.root, "api", "--include", endpoint)
    status, _, rest = done.stdout.partition("\n")
    head, _, body = rest.partition("\n\n")
    headers = Parser().parsestr(head, headersonly=True)
    if done.returncode:
        if headers.get("retry-after", "").isdecimal():
            raise _RateLimitError(time.time() + int(headers["retry-after"]))
        if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
            raise _RateLimitError(int(headers["x-ratelimit-reset"]))
        if " 429" in status or "rate limit" in body.lower():
            raise _RateLimitError(time.time() + _PAUSE_SECONDS)
        raise BasecoatError(f"gh failed: {' '.join(safety.redact(done.stderr).split())}")
    try:
        entries = list(json.loads(body))
    except (ValueError, TypeError):
        raise BasecoatError("gh did not answer with JSON") from None
    return _Page(entries, is_last='rel="next"' not in headers.get("link", ""))
