"""Putting basecoat into the hosts' project settings, and taking it out.

Every file is read and edited in memory before any is written, so a malformed one stops the whole job with nothing
changed. An entry that is already there is rewritten only where it is as an earlier release wrote it, and one that
a person wrote is never removed.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from basecoat import hosts
from basecoat.hosts import NAMES
from basecoat.hosts.entries import Entry
from basecoat.installers.settings_files import OLD_SCRIPT, SettingsFiles, entries_of, entries_of_all
from basecoat.installers.sites import ROOT, Site
from basecoat.repo import Repo

NOT_ON_PATH = "`basecoat` is not on PATH, so the hosts will quietly go without it; install it with pipx or `uv tool`."


class Outcome(TypedDict):
    """What installing or uninstalling one host changed, and what is left for the user to do."""

    host: str
    files: list[str]
    notes: list[str]


def install(repo: Repo, names: Sequence[str], site: Site = ROOT) -> list[Outcome]:
    """Add what is missing for these hosts, and replace the unsafe server entry of any host."""
    opened = SettingsFiles(repo, site)
    for entry in opened.here(entries_of_all(names)):
        opened[entry.file].add(entry)
    for file in opened.servers():
        file.inline_stand_in()
    for file in opened.changed():
        with suppress(OSError):
            file.keep_original()
    opened.retire(names)
    opened.save()
    return [_outcome(opened, host, [f"In {hosts.get(host).title}, {hosts.get(host).approval}."]) for host in names]


def paths(names: Sequence[str], site: Site = ROOT) -> list[str]:
    """Return the files that hold these hosts' entries at a site."""
    return list(dict.fromkeys(filter(None, (site.path(entry.file) for entry in entries_of_all(names)))))


def lacking(repo: Repo, host: str, sites: Sequence[Site]) -> list[Entry]:
    """Return the host's entries that none of these sites has."""
    opened = [SettingsFiles(repo, site) for site in sites]
    return [
        entry
        for entry in entries_of(host)
        if not any(one.site.takes(entry.file) and one[entry.file].find(entry) for one in opened)
    ]


def outdated(repo: Repo, host: str, site: Site) -> list[str]:
    """Return the files at a site in which `install` would rewrite the host's hooks."""
    opened = SettingsFiles(repo, site)
    for entry in opened.here(entries_of(host)):
        opened[entry.file].renew(entry)
    return [file.name for file in opened.changed()]


def running_old_script(repo: Repo) -> list[str]:
    """Return the settings files whose server entry runs a script that a pull request could replace."""
    return list(dict.fromkeys(file.name for file in SettingsFiles(repo).servers() if OLD_SCRIPT in (file.text or "")))


def uninstall(repo: Repo, names: Sequence[str], site: Site = ROOT) -> list[Outcome]:
    """Remove these hosts' entries, except those that another installed host shares."""
    opened = SettingsFiles(repo, site)
    staying = [host for host in NAMES if host not in names and opened.hold_ours(own_entries(host))]
    for entry in opened.here(entries_of_all(names)):
        if entry not in entries_of_all(staying):
            opened[entry.file].remove(entry)
    for file in opened.changed():
        file.restore_original()
    opened.retire(names)
    opened.save()
    return [_outcome(opened, host, _left_behind(opened, host, staying)) for host in names]


def installed(repo: Repo, site: Site = ROOT) -> list[str]:
    """Return the installed hosts. A shared entry that belongs to no installed host counts for its first host."""
    opened = SettingsFiles(repo, site)
    names = [host for host in NAMES if opened.hold_ours(own_entries(host))]
    for host in NAMES:
        if opened.hold_ours(entry for entry in entries_of(host) if entry not in entries_of_all(names)):
            names.append(host)
    return names


def found(repo: Repo) -> list[str]:
    """Return the hosts that this user or this project appears to use."""
    return [
        host
        for host in NAMES
        if any(map(shutil.which, hosts.get(host).programs))
        or any((place / hosts.get(host).folder).is_dir() for place in (repo.root, Path.home()))
    ]


def own_entries(host: str) -> list[Entry]:
    """Return the entries that no other host shares, and which therefore show that this one was installed."""
    others = entries_of_all(other for other in NAMES if other != host)
    return [entry for entry in entries_of(host) if entry not in others]


def _outcome(opened: SettingsFiles, host: str, notes: list[str]) -> Outcome:
    """Return a host's outcome, with those of its files that have changed."""
    changed = opened.changed()
    own = dict.fromkeys(entry.file for entry in opened.here(entries_of(host)))
    retired = {entry.file for entry in hosts.get(host).retired()}
    names = [opened.site.path(file) for file in own if opened[file] in changed]
    names += [file.name for file in changed if file.entry_file in retired]
    return {"host": host, "files": names, "notes": notes}


def _left_behind(opened: SettingsFiles, host: str, staying: list[str]) -> list[str]:
    """Return a note for each file that still runs basecoat for an uninstalled host."""
    notes = []
    for entry in opened.here(entries_of(host)):
        if opened[entry.file].find(entry):
            users = " and ".join(other for other in staying if entry in entries_of(other))
            reason = f"{users} still uses it" if users else "`basecoat install` did not write it"
            notes.append(f"Left basecoat in {opened.site.path(entry.file)}: {reason}.")
    return list(dict.fromkeys(notes))
