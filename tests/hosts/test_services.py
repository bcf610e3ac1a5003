"""What `install` writes for GitLab and the cloud agents."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from basecoat import BasecoatError
from basecoat.installers import claude_cloud, source
from basecoat.installers.copilot_cloud import WORKFLOW
from basecoat.installers.gitlab import PIPELINE
from tests.ladder.support import HOT_INDEX, store, tree, use
from tests.support import Project, path_with_basecoat

URL = "https://git.example.com/basecoat.git@v1"
SERVICES = ["gitlab", "copilot-cloud", "claude-cloud"]
THEIRS = {
    WORKFLOW: "on: workflow_dispatch\njobs:\n  copilot-setup-steps:\n    runs-on: ubuntu-latest\n"
    "    steps: # Ours\n    - run: npm ci\n",
    PIPELINE: "stages: [.pre, build, ship]\nmake:\n  stage: build\n  script: !reference [.a, b]\n",
    claude_cloud.SETTINGS: '{\n  "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "ls"}]}]}\n}\n',
}
SAVED_AS = [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip, None]
# Stands for GitLab, which reads a merge request from the push's options.
NOTE_OPTIONS = "#!/bin/sh\nenv | grep '^GIT_PUSH_OPTION_' > options\n"


def load(project, name):
    return yaml.load(project.read(name), yaml.BaseLoader)


@pytest.mark.parametrize("saved", SAVED_AS, ids=["plain", "windows", "no-newline", "missing"])
def test_install_adds_to_the_teams_files_and_eject_gives_back_their_bytes(project, saved):
    for name, text in THEIRS.items() if saved else ():
        project.write(name, saved(text))
    before = tree(project)
    project.ws.install(SERVICES, source=URL)
    assert project.ws.hosts_installed() == ["claude", "copilot", *SERVICES]
    steps = load(project, WORKFLOW)["jobs"]["copilot-setup-steps"]["steps"]
    assert [step["run"] for step in steps[1:]] == (["npm ci"] if saved else [])
    assert load(project, PIPELINE)[".basecoat"]["stage"] == ("build" if saved else "test")
    if shutil.which("actionlint"):
        subprocess.run(["actionlint", WORKFLOW], cwd=project.root, check=True)
    assert not any(outcome["files"] for outcome in project.ws.install(SERVICES))
    project.ws.install(SERVICES, source=f"{URL}.1")
    assert [project.read(name).count(f"{URL}.1") for name in THEIRS] == [1, 1, 1]
    assert all("basecoat[syntax] @ " in project.read(name) for name in THEIRS)
    project.ws.eject()
    assert tree(project) == before


def test_uninstalling_a_cloud_leaves_its_host(project):
    project.ws.install(["claude", "copilot"])
    before = tree(project)
    project.ws.install(SERVICES, source=URL)
    project.ws.uninstall(SERVICES)
    assert tree(project) == before


def test_an_edited_passage_is_kept(project):
    project.ws.install(["gitlab"], source=URL)
    edited = project.write(PIPELINE, project.read(PIPELINE).replace("3.13", "3.12")).read_text()
    project.ws.install(["gitlab"])
    with pytest.raises(BasecoatError, match="edited"):
        project.ws.uninstall(["gitlab"])
    assert project.read(PIPELINE) == edited


@pytest.mark.parametrize(
    "text", ["jobs: {copilot-setup-steps: {steps: [{run: ls}]}}\n", "jobs:\n  other: 1\n", "a: [\n"]
)
def test_a_workflow_that_cannot_take_the_step_is_left_alone(project, text):
    project.write(WORKFLOW, text)
    with pytest.raises(BasecoatError, match="copilot-setup-steps"):
        project.ws.install(["copilot-cloud"], source=URL)
    assert project.read(WORKFLOW) == text


def test_nothing_is_written_without_a_source(project, monkeypatch):
    monkeypatch.setattr(source, "installed_from", lambda: "")
    with pytest.raises(BasecoatError, match="--source"):
        project.ws.install(["claude-cloud"])
    assert project.ws.hosts_installed() == []


def test_a_cloud_hook_that_a_person_gave_another_source_is_left_as_it_is(project, monkeypatch):
    monkeypatch.setattr(source, "installed_from", lambda: f"git+{URL}")
    project.ws.install(["claude-cloud"])
    edited = project.read(claude_cloud.SETTINGS).replace(f"git+{URL}", "file:///wheels/basecoat.whl")
    project.write(claude_cloud.SETTINGS, edited)
    project.ws.install(["claude-cloud"])
    with pytest.raises(BasecoatError, match="has been edited"):
        project.ws.install(["claude-cloud"], source=URL)
    assert project.read(claude_cloud.SETTINGS) == edited


def test_a_new_source_changes_only_the_cloud_hook(project):
    project.write(claude_cloud.SETTINGS, json.dumps({"env": {"OURS": f"git+{URL}"}}))
    project.ws.install(["claude-cloud"], source=URL)
    project.ws.install(["claude-cloud"], source=f"{URL}.1")
    settings = json.loads(project.read(claude_cloud.SETTINGS))
    assert settings["env"] == {"OURS": f"git+{URL}"}
    assert f"git+{URL}.1'" in json.dumps(settings["hooks"])


def test_claudes_hook_does_nothing_on_a_persons_machine(project, home):
    line = claude_cloud.command("git+file:///nowhere")
    env = {"PATH": os.defpath, "HOME": str(home)}
    done = subprocess.run(["sh", "-c", line], cwd=project.root, env=env, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not (home / ".basecoat-cloud").exists()


@pytest.mark.parametrize("variable", ["CI", "CLAUDE_CODE_REMOTE"])
def test_in_the_cloud_nothing_is_recorded_and_nobody_is_told(project, variable):
    project.ws.remember("Invoice totals are rounded half to even.", subject="billing:rounding")
    event = json.dumps({"sessionId": "s", "timestamp": 1, "cwd": str(project.root), "prompt": "Round invoice totals"})
    hooks = [("hook", "copilot", name) for name in ("sessionStart", "userPromptSubmitted")]
    said = "".join(project.run(*hook, stdin=event, env={variable: "true"}).stdout for hook in hooks)
    assert "half to even" in said and "record" not in said.lower()
    assert project.ws.session_list() == []


@pytest.mark.parametrize(
    ("theirs", "event"),
    [
        ("a: {script: ls}\n", "push"),
        ("# No merge_requests here.\na: {script: echo $CI_MERGE_REQUEST_IID, except: [merge_requests]}\n", "push"),
        ("workflow:\n rules:\n - if: $CI_PIPELINE_SOURCE == 'merge_request_event'\n   when: never\n", "push"),
        ("a:\n rules:\n - if: $CI_PIPELINE_SOURCE != 'merge_request_event'\n", "push"),
        ("a:\n rules:\n - if: $CI_MERGE_REQUEST_ID == null\n", "push"),
        ("a:\n rules:\n - if: $CI_MERGE_REQUEST_ID\n", "merge"),
        ("a: {only: {refs: [merge_requests]}}\n", "merge"),
        ("include: {template: Workflows/MergeRequest-Pipelines.gitlab-ci.yml}\n", "merge"),
        ("include: /ci/rules.yml\n", "merge"),
    ],
)
def test_the_check_joins_the_kind_of_pipeline_that_the_team_has(project, theirs, event):
    project.write("ci/rules.yml", "workflow:\n rules:\n - if: $CI_PIPELINE_SOURCE == 'merge_request_event'\n")
    project.write(PIPELINE, theirs)
    project.ws.install(["gitlab"], source=URL)
    (rule,) = load(project, PIPELINE)["basecoat-check"]["rules"]
    assert rule["if"].startswith(f'$CI_PIPELINE_SOURCE == "{event}')


@pytest.mark.parametrize(
    ("theirs", "stage"),
    [
        ("include: [{local: /ci/*.yml}]\n", "lint"),
        ("include: ci/all.yml\nstages: [[make], ship]\n", "make"),
        ("include: ci/broken.yaml\n", ".post"),
        ("include: ../outside.yml\n", ".post"),
        ("include: {project: team/ci, file: all.yml}\n", ".post"),
        ("include: {project: team/ci, file: all.yml}\nstages: [build, test]\n", "test"),
        ("stages: !reference [.shared, stages]\n", ".post"),
    ],
)
def test_the_jobs_take_a_stage_that_exists_wherever_the_stages_are_listed(project, theirs, stage):
    project.write("ci/all.yml", "include: [ci/all.yml, ci/stages.yml]\n")
    project.write("ci/stages.yml", "\ufeffspec: {}\r\n---\r\nstages: [lint, ship]\r\n")
    project.write("ci/broken.yaml", "a: [")
    project.write(PIPELINE, theirs)
    project.ws.install(["gitlab"], source=URL)
    assert load(project, PIPELINE)[".basecoat"]["stage"] == stage


def test_a_workflow_spelt_yaml_gets_the_step(project):
    name = WORKFLOW.replace(".yml", ".yaml")
    project.write(name, THEIRS[WORKFLOW])
    assert project.ws.install(["copilot-cloud"], source=URL)[-1]["files"] == [name]
    project.ws.uninstall(["copilot-cloud"])
    assert project.read(name) == THEIRS[WORKFLOW]


def test_gitlabs_jobs_check_a_branch_and_open_and_close_one_merge_request(project, tmp_path):
    project.ws.install(["gitlab"], source=URL)
    store(project, "t:a")
    project.ws.remember("Log, never print.", guards=[{"forbid-text": r"print\(", "block": True}])
    project.commit()
    remote = Project(tmp_path / "remote")
    project.git("init", "--bare", remote.root)
    remote.git("config", "receive.advertisePushOptions", "true")
    remote.write("hooks/post-receive", NOTE_OPTIONS).chmod(0o755)
    project.git("remote", "add", "origin", remote.root)
    project.git("config", "--global", f"url.{remote.root}.insteadOf", "https://basecoat:token@gitlab.invalid/p.git")
    project.git("push", "-u", "origin", "main")
    env = os.environ | {"PATH": path_with_basecoat(), "CI": "true"}
    env |= {"CI_DEFAULT_BRANCH": "main", "CI_PROJECT_URL": "https://gitlab.invalid/p", "BASECOAT_PUSH_TOKEN": "token"}
    env["GITLAB_USER_EMAIL"] = "owner@example.com"

    def run(job, branch="main"):
        clone = tmp_path / "job"
        shutil.rmtree(clone, ignore_errors=True)
        project.git("clone", remote.root, clone)
        Project(clone).git("checkout", "--detach", f"origin/{branch}")
        script = "\n".join(load(project, PIPELINE)[job]["script"])
        return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=clone, env=env).returncode

    use(project, "t:a", ["one"] * 3)
    project.ws.sync()
    assert run("basecoat-promote") == 0
    assert "=merge_request.create" in remote.read("options") and r"\n| `t:a` | L4 | L2 |" in remote.read("options")
    assert HOT_INDEX in remote.git("diff", "--name-only", "main", "basecoat/promote")
    assert run("basecoat-check", "basecoat/promote") == 0
    project.git("pull", "origin", "basecoat/promote")
    project.git("push")
    assert run("basecoat-promote") == 0
    assert remote.git("branch", "--format=%(refname:short)") == "main"
    project.write("app.py", "print(1)\n")
    project.commit()
    project.git("push", "origin", "HEAD:refs/heads/feature")
    assert run("basecoat-check", "feature") == 1
