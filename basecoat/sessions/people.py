"""The people whose names a clone can know: git's authors, speakers and the user. Takes their names out of events."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from basecoat import git, state
from basecoat.events import SUBAGENT, Event
from basecoat.repo import Repo
from basecoat.safety import names
from basecoat.safety.names import Person, Replacer
from basecoat.sessions.turns import SUMMARY

_ALL_COMMITS = 100_000
_NEW_COMMITS = 1000
_KEY_BYTES = 16
_LOGIN = r"""(?:^|[\s"'=])/(?:home|Users)/([A-Za-z][A-Za-z0-9]*)/"""
_TIMES_FOR_A_LOGIN = 3
"""A folder under /home that is named less often may be a route, or a place where a tool looked in vain."""

_SPEAKERS = "SELECT DISTINCT role, speaker FROM turns ORDER BY speaker"
_LOGINS = "SELECT unnest(regexp_extract_all(concat_ws(' ', command, text), ?, 1)) FROM turns"


def for_recording(repo: Repo, events: Sequence[Event]) -> Replacer:
    """Return a replacer whose pseudonyms stay the same in this clone. Its people are kept for the next process."""
    records = state.NAMES.records(repo)
    known = dict.fromkeys(Person(*person) for record in records for person in record.get("people", ()))
    stamp = _history_stamp(repo)
    found = _speaking(dict.fromkeys((event.role, event.speaker) for event in events))
    texts = (f"{event.command} {event.text}" for event in events)
    found += _at_home(repo, [login for text in texts for login in re.findall(_LOGIN, text)])
    is_outdated = not records or records[-1].get("stamp") != stamp
    if is_outdated:
        found = _in_git(repo, _NEW_COMMITS if records else _ALL_COMMITS) + found
    new = [person for person in dict.fromkeys(found) if person not in known]
    if new or is_outdated:
        # Of hooks that begin the log at once, the first one's key holds.
        state.NAMES.append(repo, {"key": os.urandom(_KEY_BYTES).hex(), "stamp": stamp, "people": new})
        records = state.NAMES.records(repo)
    return Replacer([*known, *new], str(records[0].get("key")).encode()[: 2 * _KEY_BYTES])


def for_export(repo: Repo, rows: Callable[..., list[tuple[Any, ...]]]) -> Replacer:
    """Return a replacer whose pseudonyms have nothing in common with those of any other. `rows` queries the store."""
    people = _in_git(repo, _ALL_COMMITS)
    people += _speaking(rows(_SPEAKERS))
    people += _at_home(repo, [login for (login,) in rows(_LOGINS, _LOGIN)])
    return Replacer(people, os.urandom(_KEY_BYTES))


def without_names(event: Event, replacer: Replacer) -> Event:
    """Return an event with the names replaced in its texts, its speaker and its paths."""
    replace = replacer.replace
    return event._replace(
        text=replace(event.text or ""),
        command=replace(event.command or ""),
        speaker=replace(event.speaker or ""),
        files=tuple(map(replace, event.files or ())),
        changed=tuple(map(replace, event.changed or ())),
        refs=tuple(map(replace, event.refs or ())),
    )


def without_names_in_ids(event: Event, replacer: Replacer) -> Event:
    """Return an event with the names replaced in its ids too. To the store that it came from, it is then another."""
    replace = replacer.replace
    return event._replace(
        session=replace(event.session),
        id=replace(event.id),
        twin=replace(event.twin or ""),
        source=replace(event.source or ""),
    )


def _speaking(speakers: Iterable[tuple[str, str]]) -> list[Person]:
    """Return the people among these roles and speakers. One in lower case that is not the user is an agent."""
    named = [name for role, name in speakers if name and (role == "user" or not name.islower())]
    return [Person(name) for name in named if name not in (SUBAGENT, SUMMARY) and names.is_person(name)]


def _at_home(repo: Repo, logins: list[str]) -> list[Person]:
    """Return the owners of the home folders that are often named. One that is named after the project is a service."""
    frequent = [login for login, times in Counter(logins).items() if times >= _TIMES_FOR_A_LOGIN]
    if not frequent:
        return []
    folders = git.ask(repo.root, "ls-tree", "-r", "-d", "--name-only", "HEAD")
    ours = {repo.root.name, *re.split(r"[/\n]", folders)}
    return [Person(login) for login in frequent if login not in ours]


def _in_git(repo: Repo, commits: int) -> list[Person]:
    """Return the user, and the authors and co-authors of the latest commits on any branch."""
    user = (git.ask(repo.root, "config", key) for key in ("user.name", "user.email"))
    people = [Person(*(value.strip() for value in user)), Person(Path.home().name)]
    form = "--format=%aN <%aE>%n%an <%ae>%n%(trailers:key=Co-authored-by,valueonly)"
    printed = git.ask(repo.root, "log", "--all", "--no-show-signature", f"-{commits}", form)
    for line in dict.fromkeys(printed.split("\n")):
        name, _, email = line.partition("<")
        people.append(Person(name.strip(), email.strip("> ")))
    return [person for person in people if names.is_person(*person)]


def _history_stamp(repo: Repo) -> int:
    """Return a number that changes when commits are made or fetched."""
    logs = (repo.git_dir / "logs" / "HEAD", repo.git_dir / "FETCH_HEAD")
    return max((log.stat().st_mtime_ns for log in logs if log.exists()), default=0)
