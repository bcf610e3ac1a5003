"""Installing the agent hosts at every site that a command concerns."""

import re
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from basecoat import git, hosts
from basecoat.errors import BasecoatError
from basecoat.hosts.entries import Entry
from basecoat.installers import host_settings, sites
from basecoat.installers.host_settings import Outcome
from basecoat.library import local_install
from basecoat.model import one_line
from basecoat.repo import Repo

_OURS = re.compile(rb'basecoat hook|basecoat mcp|"basecoat"')


def install(repo: Repo, names: Sequence[str]) -> list[Outcome]:
    """Install for the team. That takes the place of these hosts' local install."""
    wanted = sites.wanted(repo, is_local=False)
    outcomes = _merged(names, [host_settings.install(repo, names, site) for site in wanted])
    written = {path for site in wanted for path in host_settings.paths(names, site)}
    hidden = set(local_install.hidden(repo))
    if hidden:
        local_install.hide(repo, hidden - written)
        uninstall(repo, names, only_local=True)
    for outcome in outcomes:
        paths = [path for site in wanted for path in host_settings.paths([outcome["host"]], site)]
        outcome["files"] = list(dict.fromkeys(outcome["files"] + [path for path in paths if path in hidden]))
        outcome["notes"] += _ignored(repo, outcome["host"], paths)
    return outcomes


def install_local(repo: Repo, names: Sequence[str]) -> list[Outcome]:
    """Install into the files that git does not see. Raises if no host can have its hooks that way."""
    wanted = sites.wanted(repo, is_local=True)
    try:
        hidden = sites.hide(repo, [path for site in wanted for path in host_settings.paths(names, site)])
        wanted = [site._replace(hidden=hidden) for site in wanted]
        possible = [name for name in names if host_settings.paths([name], wanted[0])[0] in hidden]
        outcomes = _merged(names, [host_settings.install(repo, possible, site) for site in wanted])
    finally:
        _tidy(repo)
    refused = []
    for outcome in outcomes:
        missing = host_settings.lacking(repo, outcome["host"], [sites.ROOT, wanted[0]])
        if any(entry.is_hook for entry in missing):
            fix = f"`basecoat install {outcome['host']}` installs for the team"
            file = wanted[0].path(missing[0].file)
            outcome["notes"] = [f"{outcome['host']} keeps its hooks in {file}, which git sees; {fix}."]
            refused += outcome["notes"]
        elif missing:
            fix = _own_server(outcome["host"])
            outcome["notes"].append(f"Left {missing[0].file} alone, as git sees it. For the MCP tools, {fix}.")
    if names and len(refused) == len(names):
        raise BasecoatError(" ".join(refused))
    return outcomes


def uninstall(repo: Repo, names: Sequence[str], *, only_local: bool = False) -> list[Outcome]:
    found = sites.local(repo)
    if not only_local:
        found += sites.shared(repo)
    # A subfolder's settings may be a template or a test's input, and need not be readable.
    found = [site for site in found if not site.folder or host_settings.installed(repo, site)]
    outcomes = _merged(names, [host_settings.uninstall(repo, names, site) for site in found])
    _tidy(repo)
    return outcomes


def installed(repo: Repo) -> list[str]:
    """Return the hosts that are installed, for the team or locally."""
    found = [host_settings.installed(repo, site) for site in (sites.shared_root(repo), *sites.local(repo))]
    return [name for name in hosts.NAMES if any(name in names for names in found)]


def health(repo: Repo, host: str, fired: float | None, *, awaits_upgrade: bool) -> Iterator[tuple[str, str]]:
    """Yield a status and a message for each thing to know about one host. A malformed settings file raises.

    While it `awaits_upgrade`, the advice is to wait: new hooks would leave the users of 0.1.0 behind.
    """
    shared, local = sites.shared_root(repo), sites.local(repo)[:1]
    missing = host_settings.lacking(repo, host, [sites.ROOT, *local])
    is_local = any(host in host_settings.installed(repo, site) for site in local)
    command = f"`basecoat install {host}{' --local' if is_local else ''}`"
    if awaits_upgrade:
        command += " or `basecoat doctor --upgrade`, but only once everybody has upgraded"
    yield _state(host, missing, fired=fired, is_local=is_local, command=command)
    for site in (shared, *local):
        for file in host_settings.outdated(repo, host, site):
            yield "warning", f"{file} has the hooks of another release; run {command}"
    if host in host_settings.installed(repo, shared):
        yield from (("warning", note) for note in _ignored(repo, host, host_settings.paths([host])))


def _state(host: str, missing: list[Entry], *, fired: float | None, is_local: bool, command: str) -> tuple[str, str]:
    """Return a status and a message that say how far a host is installed, and whether it has run a hook."""
    setup = hosts.get(host)
    state = "installed for you alone" if is_local else "installed"
    last = f"a hook last fired at {time.strftime('%Y-%m-%d %H:%M', time.localtime(fired))}" if fired else ""
    is_here = any(map(shutil.which, setup.programs))
    if all(entry in missing for entry in host_settings.own_entries(host)):
        advice = f"run {command}" if is_here else ""
        return "off", "; ".join(filter(None, ["not installed", last, advice]))
    if missing and is_local and not any(entry.is_hook for entry in missing):
        state += f" (for the MCP tools, unless you have: {_own_server(host)})"
    elif missing:
        named = one_line(", ".join(f"`{'.'.join(entry.keys)}` in {entry.file}" for entry in missing))
        return "warning", f"partly {state}, without {named}; run {command}"
    if fired:
        return "ok", f"{state}; {last}"
    state += ", but no hook has fired in this clone"
    if is_here:
        return "warning", f"{state}; in {setup.title}, {setup.approval}"
    return "ok", state


def _own_server(host: str) -> str:
    """Return how one person adds the MCP server to the host, outside the project's files."""
    setup = hosts.get(host)
    if setup.adds_server:
        return f"run `{setup.adds_server} basecoat -- basecoat mcp`"
    return f"add the server `basecoat mcp` to your own settings in {setup.title}"


def _ignored(repo: Repo, host: str, paths: list[str]) -> list[str]:
    """Return a note for each file of a shared install that git ignores."""
    hidden = local_install.hidden(repo)
    rules = git.ignoring(repo.root, [path for path in paths if path not in hidden])
    return [
        f"git ignores {path} ({rule}), so teammates will not get it; run `git add --force {path}`, "
        f"or `basecoat install {host} --local` if it is for you alone."
        for path, rule in rules.items()
    ]


def _tidy(repo: Repo) -> None:
    """Stop hiding the files that hold nothing of ours in any worktree: the clone has one list for them all."""
    hidden, roots = local_install.hidden(repo), repo.worktrees()
    local_install.hide(repo, [path for path in hidden if any(_is_ours(root / path) for root in roots)])


def _is_ours(file: Path) -> bool:
    return file.is_file() and bool(_OURS.search(file.read_bytes()))


def _merged(names: Sequence[str], by_site: list[list[Outcome]]) -> list[Outcome]:
    """Return one outcome for each host."""
    merged = {name: Outcome(host=name, files=[], notes=[]) for name in names}
    for outcomes in by_site:
        for outcome in outcomes:
            whole = merged[outcome["host"]]
            whole["files"] += outcome["files"]
            whole["notes"] += [note for note in outcome["notes"] if note not in whole["notes"]]
    return list(merged.values())
