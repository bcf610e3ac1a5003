"""Installing into hosts."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from basecoat.errors import BasecoatError
from basecoat.model import Several, choice, several
from basecoat.workspace.memories import MemoryJobs

if TYPE_CHECKING:
    from basecoat.hosts.install import Outcome

_OTHERS = ("git", "github-actions")


class HostJobs(MemoryJobs):
    def hosts_found(self) -> list[str]:
        """The agent hosts that are on PATH, or have a folder in this project or the home folder."""
        from basecoat.hosts import install

        return install.found(self.repo)

    def hosts_installed(self) -> list[str]:
        """Everything that `install` has set up here, `git` and `github-actions` included."""
        from basecoat.hosts import git_hooks, github_actions, install

        hooks = git_hooks.GitHooks(self.repo)
        others = {"git": hooks.present(), "github-actions": github_actions.installed(self.repo)}
        return install.installed(self.repo) + [name for name in _OTHERS if others[name]]

    def install(self, hosts: Several = ()) -> list[Outcome]:
        """Add basecoat to these hosts' project settings, or to those found. Doing it again changes nothing."""
        import shutil

        from basecoat.delivery.message import notice
        from basecoat.hosts import NAMES, conversation, github_actions, install

        names = _checked(hosts) or self.hosts_found()
        if not names:
            raise BasecoatError(f"found no agent host on this machine; name one of {', '.join(NAMES)}")
        with self.repo.writing():
            outcomes = install.install(self.repo, [name for name in names if name in NAMES])
            if outcomes and not shutil.which("basecoat"):
                outcomes[-1]["notes"].append(install.NOT_ON_PATH)
            if outcomes and conversation.untold(self.repo):
                outcomes[-1]["notes"].append(notice(self.repo))
                with suppress(OSError):
                    conversation.told(self.repo)
            for name in names:
                if name == "git":
                    outcomes.append(self._install_git())
                elif name == "github-actions":
                    changed = github_actions.install(self.repo)
                    outcomes.append({"host": name, "files": changed, "notes": [github_actions.NEXT_STEPS]})
            return outcomes

    def uninstall(self, hosts: Several = ()) -> list[Outcome]:
        """Take out what `install` added for these hosts, or for every agent host. Memories and history stay."""
        from basecoat.hosts import NAMES, github_actions, install

        names = _checked(hosts) or install.installed(self.repo)
        with self.repo.writing():
            outcomes = install.uninstall(self.repo, [name for name in names if name in NAMES])
            for name in names:
                if name == "git":
                    outcomes.append(self._uninstall_git())
                elif name == "github-actions":
                    outcomes.append({"host": name, "files": github_actions.uninstall(self.repo), "notes": []})
            return outcomes

    def _install_git(self) -> Outcome:
        from basecoat.hosts.git_hooks import GitHooks

        hooks = GitHooks(self.repo)
        changed, notes = hooks.install(), []
        if hooks.is_shared:
            notes.append(f"Other repositories may use {hooks.folder} too; the hooks act only where basecoat is used.")
        elif changed and hooks.is_committed:
            notes.append("Commit the changed hooks. They do nothing for a teammate without basecoat.")
        return {"host": "git", "files": changed, "notes": notes}

    def _uninstall_git(self) -> Outcome:
        from basecoat.hosts.git_hooks import GitHooks

        hooks = GitHooks(self.repo)
        notes = [f"Left basecoat in {hooks.folder}: {user} still uses it." for user in hooks.other_users()]
        return {"host": "git", "files": hooks.uninstall(), "notes": notes}

    def add_agents(self) -> dict[str, list[str]]:
        """Write the bundled agents: a memory curator, a debugger and a reviewer. One of the same name is kept."""
        import os

        from basecoat import files, templating

        result: dict[str, list[str]] = {"created": [], "kept": []}
        with self._changing() as (catalog, _):
            folder = "agents" if any(self.repo.root.glob("agents/*.agent.md")) else ".github/agents"
            known = {item.agents[0].lower(): item.path for item in catalog.items("kind:agent", "head")}
            for template in sorted((templating.FOLDER / "agents").glob("*.agent.md")):
                path = known.get(template.name.removesuffix(".agent.md"), f"{folder}/{template.name}")
                is_new = not os.path.lexists(self.repo.root / path)
                if is_new:
                    files.write_atomic(files.inside(self.repo.root, path), template.read_bytes())
                result["created" if is_new else "kept"].append(path)
        return result


def _checked(hosts: Several) -> list[str]:
    from basecoat.hosts import NAMES

    return list(dict.fromkeys(choice("host", name, (*NAMES, *_OTHERS)) for name in several(hosts)))
