"""Git hooks for people without pre-commit: `promote` and the guards before a commit, `sync` before a push.

The commands go where they will last: into husky's or lefthook's own files if the project uses one, since those tools
rewrite git's scripts, and otherwise into the folder that git runs hooks from.
"""

import os
import shlex
import sys
from pathlib import Path

from basecoat import files, git, state
from basecoat.installers import hook_script, lefthook
from basecoat.repo import Repo
from basecoat.templating import render

_COMMANDS = {
    "pre-commit": "promote --hook </dev/null || exit $?",
    # Guards wait for the message, which can excuse them. Only a block gives status 1: an older basecoat gives 2.
    "commit-msg": 'guard --commit-msg "$1" </dev/null || test $? != 1 || exit 1',
    # A push must never fail because of us, and its input belongs to the hook that follows.
    "pre-push": "sync --hook </dev/null || true",
}
_HUSKY_GENERATED = "_"
# pre-commit moves the hook that it finds to NAME.legacy, and goes on calling it. lefthook retires it as NAME.old.
_CALLED, _RETIRED = ".legacy", ".old"


class GitHooks:
    """Our commands in one clone's git hooks."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.folder = Path(os.path.normpath(repo.root / git.run(repo.root, "rev-parse", "--git-path", "hooks")))
        self._is_husky = self.folder.name == _HUSKY_GENERATED
        self._lefthook = None if self._is_husky else lefthook.settings_file(repo)
        self._is_private = self.folder.resolve().is_relative_to(repo.common_dir)
        self.is_committed = not self._is_private and self.folder.is_relative_to(repo.root)
        self.is_shared = not self._is_private and not self.is_committed
        """Whether other repositories may run the same hooks, as with a user-wide `core.hooksPath`."""

    def install(self) -> list[str]:
        """Install the hooks, and return the files that changed."""
        self._require_no_link()
        before = self._contents()
        if self._lefthook:
            lefthook.install(self.repo, self._lefthook, _COMMANDS)
        for hook in self._outdated():
            hook_script.remove(hook)
        for hook in self._scripts():
            hook_script.add(hook, self._passage(hook.stem), run_by_sh=self._is_husky)
        if self.is_shared:
            self._set_users([*self.other_users(), str(self.repo.common_dir)])
        return self._changed_since(before)

    def uninstall(self) -> list[str]:
        """Remove the hooks, and return the files that changed. Shared ones stay while another repository uses them."""
        self._require_no_link()
        before = self._contents()
        if self._lefthook and lefthook.installed(self.repo):
            lefthook.uninstall(self.repo, self._lefthook)
        others = self.other_users()
        if self.is_shared:
            self._set_users(others)
        if not others:
            for hook in self._places():
                hook_script.remove(hook)
        return self._changed_since(before)

    def installed(self) -> bool:
        if self._lefthook and not lefthook.installed(self.repo):
            return False
        return all(map(hook_script.has_passage, self._scripts()))

    def present(self) -> bool:
        """Return whether anything of ours is there, whole or not."""
        return lefthook.installed(self.repo) or any(map(hook_script.has_passage, self._places()))

    def needs_repair(self) -> bool:
        """Return whether our passage is where it will not last, or where it has turned another hook off."""
        if self._lefthook and not self.is_shared and self.present() and not self.installed():
            return True
        return bool(self._outdated())

    def other_users(self) -> list[str]:
        """Return the git folders of the other repositories that installed these shared hooks, and still exist."""
        users = state.SHARED_HOOKS.read(self.repo).get(str(self.folder), [])
        return [user for user in users if user != str(self.repo.common_dir) and os.path.isdir(user)]

    def _scripts(self) -> list[Path]:
        """Return the scripts that should hold our passage."""
        if self._is_husky:
            return [self.folder.parent / name for name in _COMMANDS]
        scripts = []
        for name in _COMMANDS:
            hook = self.folder / name
            if hook_script.has_passage(hook.with_suffix(_CALLED)):
                scripts.append(hook.with_suffix(_CALLED))
            elif not (self._lefthook and lefthook.is_its_script(hook_script.read(hook))):
                scripts.append(hook)
        return scripts

    def _places(self) -> list[Path]:
        """Return the scripts that may hold our passage."""
        known = [self.folder / f"{name}{ending}" for name in _COMMANDS for ending in ("", _RETIRED)]
        return list(dict.fromkeys(self._scripts() + known))

    def _outdated(self) -> list[Path]:
        """Return the scripts that hold our passage and should not, or that hold it as 0.1.0 wrote it."""
        scripts = self._scripts()
        ours = [hook for hook in self._places() if hook_script.has_passage(hook) and hook.suffix != _RETIRED]
        return [hook for hook in ours if hook not in scripts or hook_script.calls_renamed_hook(hook)]

    def _require_no_link(self) -> None:
        """Refuse a hooks folder in the working tree that is a link, which anybody may have committed."""
        if self.folder.is_relative_to(self.repo.root) and not self.folder.is_relative_to(self.repo.common_dir):
            files.inside(self.repo.root, self.folder)

    def _passage(self, name: str) -> bytes:
        # Editors commit with a PATH of their own. A folder that may be committed must not name this machine's Python.
        python = shlex.quote(Path(sys.executable).as_posix()) if self._is_private else ""
        return os.fsencode(render("ladder/git-hook.sh.j2", name=name, command=_COMMANDS[name], python=python))

    def _contents(self) -> dict[Path, bytes]:
        settings = [self._lefthook] if self._lefthook else []
        return {file: hook_script.read(file) for file in settings + self._places()}

    def _changed_since(self, before: dict[Path, bytes]) -> list[str]:
        root = self.repo.root
        changed = [file for file, content in before.items() if hook_script.read(file) != content]
        return [file.as_posix().removeprefix(f"{root.as_posix()}/") for file in changed]

    def _set_users(self, users: list[str]) -> None:
        record = state.SHARED_HOOKS.read(self.repo) | {str(self.folder): users}
        state.SHARED_HOOKS.write(self.repo, record)
