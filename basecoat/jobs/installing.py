"""Installing into hosts."""

import shutil
from contextlib import suppress

from basecoat.delivery.message import notice
from basecoat.errors import BasecoatError
from basecoat.hosts import NAMES
from basecoat.installers import git_hooks, github_actions, host_settings
from basecoat.installers.git_hooks import GitHooks
from basecoat.installers.host_settings import Outcome
from basecoat.jobs import compiling
from basecoat.jobs.checkout import Checkout
from basecoat.model import Several, choice, several
from basecoat.repo import MEMORIES
from basecoat.sessions import conversation

_OTHERS = ("git", "github-actions")


def hosts_found(ws: Checkout) -> list[str]:
    """The agent hosts that are on PATH, or have a folder in this project or the home folder."""
    return host_settings.found(ws.repo)


def hosts_installed(ws: Checkout) -> list[str]:
    """Everything that `install` has set up here, `git` and `github-actions` included."""
    hooks = git_hooks.GitHooks(ws.repo)
    others = {"git": hooks.present(), "github-actions": github_actions.installed(ws.repo)}
    return host_settings.installed(ws.repo) + [name for name in _OTHERS if others[name]]


def install(ws: Checkout, hosts: Several = ()) -> list[Outcome]:
    """Add basecoat to these hosts' project settings, or to those found. Doing it again changes nothing."""
    names = _checked(hosts) or hosts_found(ws)
    if not names:
        raise BasecoatError(f"found no agent host on this machine; name one of {', '.join(NAMES)}")
    with ws.repo.writing():
        outcomes = host_settings.install(ws.repo, [name for name in names if name in NAMES])
        _recompile(ws, outcomes)
        if outcomes and not shutil.which("basecoat"):
            outcomes[-1]["notes"].append(host_settings.NOT_ON_PATH)
        if outcomes and conversation.untold(ws.repo):
            outcomes[-1]["notes"].append(notice(ws.repo))
            with suppress(OSError):
                conversation.told(ws.repo)
        for name in names:
            if name == "git":
                outcomes.append(_install_git(ws))
            elif name == "github-actions":
                changed = github_actions.install(ws.repo)
                outcomes.append({"host": name, "files": changed, "notes": [github_actions.NEXT_STEPS]})
        return outcomes


def uninstall(ws: Checkout, hosts: Several = ()) -> list[Outcome]:
    """Take out what `install` added for these hosts, or for every agent host. Memories and history stay."""
    with ws.repo.writing():
        outcomes = take_out(ws, _checked(hosts) or host_settings.installed(ws.repo))
        _recompile(ws, [outcome for outcome in outcomes if outcome["host"] in NAMES])
        return outcomes


def take_out(ws: Checkout, names: list[str]) -> list[Outcome]:
    """Remove these hosts' entries and leave their rule files. The caller holds the lock."""
    outcomes = host_settings.uninstall(ws.repo, [name for name in names if name in NAMES])
    for name in names:
        if name == "git":
            outcomes.append(_uninstall_git(ws))
        elif name == "github-actions":
            outcomes.append({"host": name, "files": github_actions.uninstall(ws.repo), "notes": []})
    return outcomes


def _recompile(ws: Checkout, outcomes: list[Outcome]) -> None:
    """Write the rule files for the hosts that are now installed, and add them to the last outcome."""
    if any(outcome["files"] for outcome in outcomes) and (ws.repo.root / MEMORIES).is_dir():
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
    return list(dict.fromkeys(choice("host", name, (*NAMES, *_OTHERS)) for name in several(hosts)))
