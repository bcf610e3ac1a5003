"""A team's first month, with default settings, through nothing but git, the command line and the installed hooks.

Ada uses Claude Code and Ben uses Codex. Cy has no agent, and commits through pre-commit.
"""

import json
import os
import subprocess
import uuid
from pathlib import Path

import pytest
import yaml

from tests.support import Project, path_with_basecoat, running_in, until

pytest.importorskip("pre_commit")
pytestmark = pytest.mark.skipif(os.name == "nt", reason="hooks and workflow steps are run by sh")

ID = "tooling:pnpm"
RULE = "Use pnpm to install dependencies, never npm."
QUESTION = "How do I install the dependencies?"
HOT_INDEX = "AGENTS.md"
AGENT = ".github/agents/reviewer.agent.md"
HOOKS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}


class Clone(Project):
    """Somebody's clone of a remote, with their own home folder."""

    def __init__(self, name, remote, host=None, **env):
        home = remote.parent / name
        home.mkdir(exist_ok=True)
        (home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {name}@example.com\n")
        super().__init__(home / remote.stem)
        Project(home).git("clone", remote)
        self.host = host
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("BASECOAT_")}
        self.env |= {"HOME": str(home), "PATH": path_with_basecoat(), **env}

    def sh(self, script, code=0, stdin=""):
        """All that it prints. Whatever it leaves running in the background has ended when this returns."""
        options = {"cwd": self.root, "env": self.env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["sh", "-ec", script], input=stdin, encoding="utf-8", timeout=120, **options)
        assert done.returncode == code, done.stdout
        until(lambda: not running_in(self.root))
        return done.stdout

    def data(self, command):
        return json.loads(self.sh(f"basecoat {command} --json"))

    def push(self, message):
        return self.sh(f"git add --all; git commit -qm '{message}'; git push -q origin HEAD")

    def hook(self, event, session, **fields):
        """Run the command that `install` gave the host for this event. Returns what the model is told."""
        command = json.loads(self.read(HOOKS[self.host]))["hooks"][event][0]["hooks"][0]["command"]
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.root), **fields}
        reply = json.loads(self.sh(command, stdin=json.dumps(payload)) or "{}")
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def opening(self):
        return self.hook("SessionStart", str(uuid.uuid4()), source="startup")

    def ask(self, prompt, sessions=1):
        """What a prompt recalls, in each of so many new sessions."""
        return [self.hook("UserPromptSubmit", str(uuid.uuid4()), prompt=prompt) for _ in range(sessions)]


def remote(folder, name):
    Project(folder).git("init", "--bare", f"{name}.git")
    return folder / f"{name}.git"


def job(origin, name, branch="main"):
    """Run a job of the repository's own workflow in a fresh clone, with a `gh` that does nothing."""
    runner = Clone(f"runner-{uuid.uuid4()}", origin, CI="true", GITHUB_REF_NAME="main")
    runner.git("switch", branch)
    temp = runner.root.parent
    runner.env |= {"RUNNER_TEMP": str(temp), "GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(temp / "summary")}
    steps = yaml.safe_load(runner.read(".github/workflows/basecoat.yml"))["jobs"][name]["steps"]
    printed = ""
    for step in steps:
        if "run" in step and step.get("name") != "Install basecoat":
            runner.env |= step.get("env", {})
            printed += runner.sh(f"gh() {{ :; }}\n{step['run']}")
    return printed


def merge(origin, branch):
    """A pull request passes its checks, and is merged."""
    job(origin, "check", branch)
    Project(origin).git("push", ".", f"{branch}:main")


def use_pre_commit(clone, folder):
    """`language: system` runs the basecoat under test instead of installing one."""
    source = Project.create(folder)
    source.write(".pre-commit-hooks.yaml", (Path(__file__).parents[1] / ".pre-commit-hooks.yaml").read_bytes())
    source.commit()
    hooks = [{"id": name, "language": "system"} for name in ("basecoat-promote", "basecoat-check")]
    repos = [{"repo": str(source.root), "rev": source.git("rev-parse", "HEAD"), "hooks": hooks}]
    clone.write(".pre-commit-config.yaml", yaml.safe_dump({"repos": repos}))
    clone.sh("pre-commit install")


def test_a_correction_climbs_to_the_top_reaches_another_project_and_falls_again(tmp_path):
    shop, billing, org = (remote(tmp_path, name) for name in ("shop", "billing", "org"))

    # Ada starts the org's memory, and sets the shop up for both hosts.
    steward = Clone("ada", org)
    steward.sh("basecoat org init .")
    steward.push("Start the org memory")
    ada = Clone("ada", shop, "claude")
    ada.write("package.json", '{\n  "name": "shop",\n  "packageManager": "pnpm@10"\n}\n')
    ada.sh(f"basecoat init --agents; basecoat install claude codex git; basecoat org connect {org}")
    ada.push("Set basecoat up")
    ada.sh("basecoat sync")

    # She corrects her agent. That is a lesson, and it touches no tracked file until she accepts it.
    assert "This project has a memory" in ada.hook("SessionStart", "monday", source="startup")
    for prompt in ("Add the zod package", "No, use pnpm to install dependencies, never npm."):
        ada.hook("UserPromptSubmit", "monday", prompt=prompt)
        ada.hook("Stop", "monday", last_assistant_message="Done.")
    (lesson,) = until(lambda: ada.data("review")["candidates"])
    assert (lesson["category"], lesson["text"]) == ("correction", RULE)
    assert ada.git("status", "--porcelain") == ""
    ada.sh(f"basecoat review --accept {lesson['id']} --subject {ID}; basecoat edit {ID} --cite package.json:3")
    ada.push("Remember to use pnpm")

    # Ben clones. His agent is told of it when it matters, and three such sessions earn it the hot index.
    ben = Clone("ben", shop, "codex")
    ben.sh("basecoat install git; basecoat sync")
    assert RULE not in ben.opening()
    assert all(RULE in told for told in ben.ask(QUESTION, sessions=3))
    assert f"{ID}  L4 → L2" in ben.sh("git commit --allow-empty -m Work", code=1)
    ben.push("Work")
    assert RULE in ben.read(HOT_INDEX) and RULE not in ben.opening()

    # Ada hands the moving to a scheduled job. Her sessions and Ben's together make it an invariant.
    ada.sh("git pull -q; basecoat install github-actions")
    ada.ask(QUESTION, sessions=7)
    assert ada.push("Let CI move memories") == ""
    assert until(lambda: f"{ID}  L2 → L0" in job(shop, "promote"))
    merge(shop, "basecoat/promote")
    ada.sh("git pull -q")
    assert RULE in ada.read(AGENT) and f"always hold:\n\n- {RULE}" in ada.read(HOT_INDEX)

    # She shares it. In another project it is found, and use there brings it into the org's hot index.
    merge(org, ada.data(f"share {ID} --yes")["branch"])
    elsewhere = Clone("ben", billing, "codex")
    elsewhere.sh(f"basecoat org connect {org}; basecoat install codex")
    elsewhere.push("Set basecoat up")
    elsewhere.sh("basecoat sync")
    assert all(RULE in told for told in elsewhere.ask(QUESTION, sessions=3))
    elsewhere.sh("basecoat sync")
    assert f"org/{ID}  L3s → L2s" in job(org, "promote")
    merge(org, "basecoat/promote")
    elsewhere.sh("basecoat sync")
    assert RULE in elsewhere.opening()

    # Cy moves the shop to bun. The cited line changes, so the rule has to leave the prompt in the same commit.
    cy = Clone("cy", shop)
    use_pre_commit(cy, tmp_path / "basecoat")
    cy.write("package.json", cy.read("package.json").replace("pnpm@10", "bun@1"))
    refusal = cy.sh("git add --all; git commit -m 'Move to bun'", code=1)
    assert f"{ID} is stale" in refusal and "basecoat compile" in refusal
    cy.sh("basecoat compile")
    cy.push("Move to bun")
    assert RULE not in cy.read(AGENT) and not (cy.root / HOT_INDEX).exists()

    # It falls only when everyone who used it has gone ten sessions without it.
    ada.sh("git pull -q")
    ada.ask("Tidy the checkout page", sessions=10)
    ada.sh("basecoat sync")
    assert "→" not in job(shop, "promote")
    ben.sh("git pull -q")
    ben.ask("Tidy the checkout page", sessions=10)
    ben.sh("basecoat sync")
    assert f"{ID}  L0 → L4" in job(shop, "promote")
    merge(shop, "basecoat/promote")

    # It is still found, with a warning, and the shop's agents are not given the org's copy in its place.
    ben.sh("git pull -q; basecoat sync")
    hit = ben.data(f"lookup '{QUESTION}' --kind memory")["hits"][0]
    assert (hit["id"], hit["tier"], hit["stale"]) == (ID, "L4", True)
    assert RULE not in ben.opening()
    assert ben.data("doctor")["ok"]
