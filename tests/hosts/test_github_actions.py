import os
import shutil
import subprocess

import pytest
import yaml

from basecoat import BasecoatError
from basecoat.installers import github_actions
from basecoat.installers.github_actions import WORKFLOW
from basecoat.repo import CONFIG, Repo
from tests.ladder.support import HOT_INDEX, store, tree, use
from tests.support import Project, path_with_basecoat

GH = """#!/bin/sh
echo "$1 $2" >> "$RUNNER_TEMP/calls"
case "$2" in
  list) cat "$RUNNER_TEMP/open" ;;
  create) echo 7 > "$RUNNER_TEMP/open" ;;
esac
"""


@pytest.mark.parametrize("config", [None, "# Ours\r\nbudget.l2: 300\r\n"])
def test_install_makes_ci_the_writer_and_uninstall_undoes_it(project, config):
    if config:
        project.write(CONFIG, config)
    before, repo = tree(project), Repo(project.root)
    assert github_actions.install(repo) == [WORKFLOW, CONFIG]
    assert repo.settings["promote.writer"] == "ci" and github_actions.installed(repo)
    assert github_actions.install(repo) == []
    github_actions.uninstall(repo)
    assert tree(project) == before


def test_a_workflow_that_someone_wrote_or_edited_is_kept(project):
    repo = Repo(project.root)
    github_actions.install(repo)
    edited = project.write(WORKFLOW, project.read(WORKFLOW).replace("17 5", "0 9")).read_text()
    assert github_actions.install(repo) == []
    with pytest.raises(BasecoatError, match="edited"):
        github_actions.uninstall(repo)
    assert project.read(WORKFLOW) == edited
    project.write(WORKFLOW, "name: mine\n")
    with pytest.raises(BasecoatError, match="not basecoat's"):
        github_actions.install(repo)


def test_each_job_has_the_least_permissions_and_installs_from_git(project):
    github_actions.install(Repo(project.root))
    workflow = yaml.safe_load(project.read(WORKFLOW))
    assert workflow["permissions"] == {}
    assert {name: job["permissions"] for name, job in workflow["jobs"].items()} == {
        "check": {"contents": "read"},
        "promote": {"contents": "write", "pull-requests": "write"},
    }
    assert (
        project.read(WORKFLOW).count("pip install")
        == project.read(WORKFLOW).count('pip install "basecoat[syntax] @ git+')
        == 2
    )


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_passes_actionlint(project):
    github_actions.install(Repo(project.root))
    done = subprocess.run(["actionlint", WORKFLOW], cwd=project.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_scheduled_job_opens_one_pull_request_from_the_teams_usage(project, tmp_path):
    github_actions.install(Repo(project.root))
    store(project, "t:a")
    project.commit()
    remote = Project(tmp_path / "remote")
    project.git("init", "--bare", remote.root)
    project.git("remote", "add", "origin", remote.root)
    project.git("push", "-u", "origin", "main")
    use(project, "t:a", ["one"] * 3)
    project.ws.sync()
    runner = Project(tmp_path / "runner")
    runner.write("gh", GH).chmod(0o755)
    runner.write("open", "")
    path = os.pathsep.join([str(runner.root), path_with_basecoat()])
    env = os.environ | {"PATH": path, "CI": "true", "RUNNER_TEMP": str(runner.root), "GITHUB_REF_NAME": "main"}
    env["GITHUB_STEP_SUMMARY"] = str(runner.root / "summary.md")
    for run in ("first", "second"):
        project.git("clone", "--depth=1", remote.root.as_uri(), tmp_path / run)
        for step in yaml.safe_load(project.read(WORKFLOW))["jobs"]["promote"]["steps"][-2:]:
            subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path / run, env=env | step["env"], check=True)
    assert [call for call in runner.read("calls").split("\n") if call in ("pr create", "pr edit")] == [
        "pr create",
        "pr edit",
    ]
    assert "| `t:a` | L4 | L2 | 3 uses |" in runner.read("moves.md")
    assert "1 memory is due to move" in runner.read("summary.md")
    assert remote.git("diff", "--name-only", "main", "basecoat/promote").split() == [
        ".basecoat/memories/t/a.md",
        HOT_INDEX,
    ]
