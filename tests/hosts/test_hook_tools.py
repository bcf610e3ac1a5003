"""Our git hooks beside other people's. `basecoat` is a script here, which notes how it was called."""

import os
import shutil
import subprocess
import sys

import pytest

from basecoat.errors import BasecoatError
from tests.support import Project

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs sh and symlinks")
BOTH = ["promote --hook", "sync --hook"]
OLD_PASSAGE = "# basecoat:begin\nbasecoat promote --hook\n# basecoat:end\n"


@pytest.fixture(autouse=True)
def calls(project, tmp_path, monkeypatch):
    """Commits and pushes, and returns what ran."""
    log = tmp_path / "log"
    script(Project(tmp_path), "bin/basecoat", '#!/bin/sh\n[ "$1" = guard ] || echo "$*" >> "$LOG"\n')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("LOG", str(log))
    project.git("init", "--bare", tmp_path / "remote")
    project.write(".basecoat/config.yaml", "")

    def run():
        log.write_text("")
        project.write("code.txt", os.urandom(4).hex())
        project.commit()
        project.git("push", tmp_path / "remote", "main")
        return log.read_text().splitlines()

    return run


def script(project, path, text):
    project.write(path, text).chmod(0o755)


def tool(project, name, *args):
    if not shutil.which(name):
        pytest.skip(f"needs {name}; see .ci/install-tools")
    subprocess.run([name, *args], cwd=project.root, check=True, capture_output=True)


def tree(folder):
    return {path: os.readlink(path) if path.is_symlink() else path.read_bytes() for path in folder.glob("*hooks*/*")}


def git_check(project):
    return next(check["status"] for check in project.ws.doctor()["checks"] if check["name"] == "git")


DISPATCHERS = {
    "sh": '#!/bin/sh\nexec echo "$(basename "$0") $(cat "$(dirname "$0")/beside")" >> "$LOG"\n',
    "python": f"#!{sys.executable}\nimport os, pathlib, sys\nme = pathlib.Path(sys.argv[0])\n"
    "print(me.name, (me.parent / 'beside').read_text(), file=open(os.environ['LOG'], 'a'))\n",
}


@pytest.mark.parametrize("folder", [".git/hooks", "tools/my hooks"])
@pytest.mark.parametrize("holder", ["../../run-hook", "overcommit-hook", "pre-commit", "pre-push"])
@pytest.mark.parametrize("text", DISPATCHERS.values(), ids=DISPATCHERS)
def test_hooks_that_dispatch_on_their_name_keep_it_and_their_neighbours(project, calls, folder, holder, text):
    project.git("config", "core.hooksPath", folder)
    hooks = project.write(f"{folder}/beside", "ran").parent
    script(project, f"{folder}/{holder}", text)
    for name in {"pre-commit", "commit-msg", "pre-push"} - {holder}:
        (hooks / name).symlink_to(holder)
    before = tree(hooks.parent)
    project.ws.install(["git"])
    assert calls() == [BOTH[0], "pre-commit ran", "commit-msg ran", BOTH[1], "pre-push ran"]
    assert project.git("status", "--porcelain") == ""
    project.ws.uninstall(["git"])
    assert tree(hooks.parent) == before


@pytest.mark.parametrize("repair", ["install", "doctor"])
def test_a_hook_that_an_older_version_renamed_gets_its_name_back(project, calls, repair):
    project.write(".git/hooks/beside", "ran")
    script(project, ".git/hooks/pre-commit.before-basecoat", DISPATCHERS["python"])
    kept = '"$(dirname "$0")/pre-commit.before-basecoat"'
    script(project, ".git/hooks/pre-commit", f'#!/bin/sh\n{OLD_PASSAGE}if [ -x {kept} ]; then exec {kept} "$@"; fi\n')
    project.ws.install(["git"]) if repair == "install" else project.ws.doctor()
    assert calls() == [BOTH[0], "pre-commit ran", BOTH[1]]


def test_husky_can_regenerate_its_folder(project, calls):
    theirs = 'echo lint >> "$LOG"\nexit 0'
    project.write(".husky/pre-commit", theirs)
    tool(project, "husky")
    generated = project.read(".husky/_/pre-commit")
    project.write(".husky/_/pre-commit", generated.replace("\n", f"\n{OLD_PASSAGE}", 1))
    assert git_check(project) == "repaired"
    assert project.read(".husky/_/pre-commit") == generated
    tool(project, "husky")
    assert (calls(), git_check(project)) == ([BOTH[0], "lint", BOTH[1]], "ok")
    project.ws.uninstall(["git"])
    assert project.read(".husky/pre-commit") == theirs and not (project.root / ".husky/pre-push").exists()


@pytest.mark.parametrize("lefthook_first", [True, False])
@pytest.mark.parametrize(
    "personal",
    [
        None,
        "\ufeffcolors: false",
        "---\r\npre-commit:\r\n    parallel: false\r\n\r\n    commands: # a\r\n      a:\r\n        run: ls\r\n",
        "pre-push:\n  jobs:\n    - run: 'true'\n",
    ],
)
def test_lefthook_can_rewrite_its_scripts(project, calls, personal, lefthook_first):
    project.write("lefthook.yml", 'pre-commit:\n  jobs:\n    - run: echo lint >> "$LOG"\n')
    if personal:
        project.write("lefthook-local.yml", personal)
    if lefthook_first:
        tool(project, "lefthook", "install")
    project.ws.install(["git"])
    assert [call for call in calls() if call != "lint"] == BOTH
    tool(project, "lefthook", "install")
    assert (sorted(calls()), git_check(project)) == (["lint", *BOTH], "ok")
    assert bool(project.git("ls-files", "lefthook-local.yml")) == bool(personal)
    project.ws.uninstall(["git"])
    assert calls() == ["lint"] and "git" not in project.ws.hosts_installed()
    assert project.read("lefthook-local.yml") == personal if personal else not list(project.root.glob("*-local.*"))


@pytest.mark.parametrize("manager", ["git", "husky", "lefthook"])
@pytest.mark.parametrize("status", [1, 2])
def test_only_a_block_fails_the_commit_message_hook(project, tmp_path, manager, status):
    if manager == "husky":
        tool(project, "husky")
    elif manager == "lefthook":
        project.write("lefthook.yml", "pre-commit:\n  jobs:\n    - run: 'true'\n")
        tool(project, "lefthook", "install")
    project.ws.install(["git"])
    if manager == "lefthook":
        tool(project, "lefthook", "install")
    guard = f'#!/bin/sh\n[ "$1" = guard ] || exit 0\ncat "$3" > "$LOG"\nexit {status}\n'
    script(Project(tmp_path), "bin/basecoat", guard)
    done = subprocess.run(["git", "commit", "--allow-empty", "-m", "Hello"], cwd=project.root, capture_output=True)
    assert (done.returncode, (tmp_path / "log").read_text()) == (status % 2, "Hello\n")


def test_lefthook_settings_that_cannot_be_spliced_are_left_alone(project):
    project.write("lefthook-local.yml", "pre-commit: {parallel: true}\n")
    with pytest.raises(BasecoatError, match="`basecoat promote --hook` to pre-commit"):
        project.ws.install(["git"])
    assert project.read("lefthook-local.yml") == "pre-commit: {parallel: true}\n"


def test_user_wide_hooks_stay_while_another_repository_needs_them(project, calls, home, tmp_path):
    project.git("config", "--global", "core.hooksPath", "~/hooks")
    other = Project.create(tmp_path / "other")
    project.ws.install(["git"])
    assert str(home / "hooks") in [remnant["path"] for remnant in other.ws.eject()["remains"]]
    assert "still uses it" in other.ws.uninstall(["git"])[0]["notes"][0]
    assert calls() == BOTH
    project.ws.uninstall(["git"])
    assert not list((home / "hooks").iterdir())
