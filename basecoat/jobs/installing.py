"""Installing into hosts."""

import shutil
from contextlib import suppress

from basecoat.delivery.message import notice
from basecoat.errors import BasecoatError, UsageError
from basecoat.hosts import NAMES
from basecoat.installers import (
    agent_hosts,
    claude_cloud,
    copilot_cloud,
    github_actions,
    gitlab,
    host_settings,
    source,
)
from basecoat.installers.git_hooks import GitHooks
from basecoat.installers.host_settings import Outcome
from basecoat.jobs import compiling
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.audience import Audience
from basecoat.library import local_install
from basecoat.model import Several, choice, several
from basecoat.repo import MEMORIES
from basecoat.sessions import conversation

_SERVICES = {
    "github-actions": github_actions,
    "gitlab": gitlab,
    "copilot-cloud": copilot_cloud,
    "claude-cloud": claude_cloud,
}
"""What runs on other machines, and has to install basecoat there."""
_CLOUD_HOSTS = {"copilot-cloud": "copilot", "claude-cloud": "claude"}
_LEAVES_FIRST_RELEASE = (
    "This replaced the last of 0.1.0's hooks, and that version would undo the generated files. "
    "Commit it only once everybody has upgraded, and run `basecoat doctor --upgrade` first."
)


def hosts_found(ws: Checkout) -> list[str]:
    """Return the agent hosts that are on PATH, or have a folder in this project or the home folder."""
    return host_settings.found(ws.repo)


def hosts_installed(ws: Checkout) -> list[str]:
    """Return everything that `install` has set up here, `git`, CI and cloud agents included."""
    hooks = ["git"] if GitHooks(ws.repo).present() else []
    services = [name for name, service in _SERVICES.items() if service.installed(ws.repo)]
    return agent_hosts.installed(ws.repo) + hooks + services


def install(ws: Checkout, hosts: Several = (), *, local: bool = False, source: str = "") -> list[Outcome]:
    """Add basecoat to these hosts' project settings, or to those found. Doing it again changes nothing.

    With `local`, nothing that git sees changes. `source` is the git URL from which jobs install basecoat.
    """
    names = _checked(hosts) or hosts_found(ws)
    if not names:
        raise BasecoatError(f"found no agent host on this machine; name one of {', '.join(NAMES)}")
    if local:
        _require_private(ws, names)
    _require_source(ws, names, source)
    with ws.repo.writing():
        needed = dict.fromkeys(_CLOUD_HOSTS.get(name, name) for name in names)
        agents = [name for name in needed if name in NAMES]
        outcomes = agent_hosts.install_local(ws.repo, agents) if local else _install_for_team(ws, agents)
        if outcomes and local_install.is_alone(ws.repo):
            outcomes[-1]["notes"].append("New memories will be personal ones, kept outside the repository.")
        if outcomes and not shutil.which("basecoat"):
            outcomes[-1]["notes"].append(host_settings.NOT_ON_PATH)
        if outcomes and conversation.untold(ws.repo):
            outcomes[-1]["notes"].append(notice(ws.repo))
            with suppress(OSError):
                conversation.told(ws.repo)
        for name in names:
            if name == "git":
                outcomes.append(_install_git(ws))
            elif name in _SERVICES:
                changed = _SERVICES[name].install(ws.repo, source)
                outcomes.append({"host": name, "files": changed, "notes": _SERVICES[name].notes(ws.repo)})
        return outcomes


def uninstall(ws: Checkout, hosts: Several = (), *, local: bool = False) -> list[Outcome]:
    """Take out what `install` added for these hosts, or for every agent host. Memories and history stay."""
    with ws.repo.writing():
        names = _checked(hosts) or agent_hosts.installed(ws.repo)
        if local:
            _require_private(ws, names)
        hidden = set(local_install.hidden(ws.repo))
        outcomes = take_out(ws, names, local=local)
        _recompile(ws, [one for one in outcomes if one["host"] in NAMES and not hidden.issuperset(one["files"])])
        return outcomes


def take_out(ws: Checkout, names: list[str], *, local: bool = False) -> list[Outcome]:
    """Remove these hosts' entries and leave their rule files. The caller holds the lock."""
    others: list[Outcome] = []
    for name in names:
        if name == "git":
            others.append(_uninstall_git(ws))
        elif name in _SERVICES:
            others.append({"host": name, "files": _SERVICES[name].uninstall(ws.repo), "notes": []})
    return agent_hosts.uninstall(ws.repo, [name for name in names if name in NAMES], only_local=local) + others


def _require_source(ws: Checkout, names: list[str], given: str) -> None:
    """Raise if a new job would not know where to get basecoat. GitHub's workflow can be told by a variable."""
    new = [name for name in names if name in _SERVICES and not _SERVICES[name].installed(ws.repo)]
    if given:
        source.checked(given)
    elif set(new) - {"github-actions"} and not source.choose(""):
        raise UsageError(source.UNKNOWN)


def _require_private(ws: Checkout, names: list[str]) -> None:
    for name in names:
        if name not in NAMES and (name != "git" or GitHooks(ws.repo).is_committed):
            raise UsageError(f"`{name}` lives in files that are committed here; leave it out, or leave out --local")


def _install_for_team(ws: Checkout, agents: list[str]) -> list[Outcome]:
    awaited_upgrade = Audience(ws.repo).awaits_upgrade
    outcomes = agent_hosts.install(ws.repo, agents)
    _recompile(ws, outcomes)
    if awaited_upgrade and not Audience(ws.repo).awaits_upgrade:
        outcomes[-1]["notes"].append(_LEAVES_FIRST_RELEASE)
    return outcomes


def _recompile(ws: Checkout, outcomes: list[Outcome]) -> None:
    """Write the rule files for the hosts that are now installed, and add them to the last outcome."""
    if outcomes and (ws.repo.root / MEMORIES).is_dir():
        compiled = compiling.recompile(ws)
        outcomes[-1]["files"] += compiled["changed"]
        outcomes[-1]["notes"] += [f"{fault['path']}: {fault['message']}" for fault in compiled["problems"]]


def _install_git(ws: Checkout) -> Outcome:
    hooks = GitHooks(ws.repo)
    changed, notes = hooks.install(), []
    if hooks.is_shared:
        notes.append(f"Other repositories may use {hooks.folder} too; the hooks act only where basecoat is used.")
    elif changed and hooks.is_committed:
        notes.append("Commit the changed hooks. They do nothing for a teammate without basecoat.")
    return {"host": "git", "files": changed, "notes": notes}


def _uninstall_git(ws: Checkout) -> Outcome:
    hooks = GitHooks(ws.repo)
    notes = [f"Left basecoat in {hooks.folder}: {user} still uses it." for user in hooks.other_users()]
    return {"host": "git", "files": hooks.uninstall(), "notes": notes}


def _checked(hosts: Several) -> list[str]:
    return list(dict.fromkeys(choice("host", name, (*NAMES, "git", *_SERVICES)) for name in several(hosts)))
