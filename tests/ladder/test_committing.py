"""The commit hook, run by real git."""

import os
import random
import shlex
import subprocess

import pytest

from basecoat.errors import BasecoatError
from basecoat.ladder import commit_hook
from basecoat.library import citing
from basecoat.repo import Repo
from tests.ladder.support import AGENT, HOT_INDEX, idle, moves, store, tree, use
from tests.support import Project, path_with_basecoat, path_with_installed_basecoat

CODE = "a = 1\nb = 2\nc = 3\n"
REVIEWER = ".github/agents/reviewer.agent.md"
CONFIG = ".basecoat/config.yaml"


@pytest.fixture(autouse=True)
def _set_up(project, monkeypatch):
    monkeypatch.setenv("PATH", path_with_basecoat())
    project.write("api/pay.py", CODE)
    project.write("web/app.js", "one\n")
    project.write(REVIEWER, AGENT)
    store(project, "pay:key", "Send the key", tier="L0", pinned="true", citations=cited(project, "api/pay.py:1-3"))
    store(project, "t:a")
    project.ws.compile()
    project.commit()


def cited(project, place):
    return f'["{citing.cite(Repo(project.root), place)}"]'


def hook(project):
    return project.ws.compile_staged(as_hook=True)


def attempt(project, *args):
    env = dict(os.environ)
    if "--amend" in args:  # The hook reads that from its parents' command lines.
        env["PATH"] = path_with_installed_basecoat()
    return subprocess.run(["git", *args], cwd=project.root, env=env, capture_output=True, encoding="utf-8")


def assert_sound(project, folder):
    project.git("clone", "-q", ".", folder)
    found = Project(folder).ws.compile(check=True)
    assert (found["changed"], found["problems"]) == ([], [])


def edits(project, chance):
    """Things that people do between commits."""
    name, tier = chance.choice("abc"), chance.choice(["L0", "L1", "L2", "L4"])
    code = next((project.root / "api").glob("*.py"), project.root / "api/pay.py")
    agent = project.root / REVIEWER
    return [
        lambda: store(project, f"t:{name}", f"Rule {chance.random()}", tier=tier),
        lambda: (project.root / f".basecoat/memories/t/{name}.md").unlink(missing_ok=True),
        lambda: project.write(code, chance.choice([CODE, f"# moved\n{CODE}", "gone\n"])),
        lambda: code.rename(code.with_name(f"{name}.py")),
        lambda: project.write(f"agents/{name}.agent.md", AGENT.replace("reviewer", name)),
        lambda: project.write(f"instructions/{name}.instructions.md", "Be brief.\n"),
        lambda: project.write(agent, f"{project.read(agent)}\nMore {name}.\n"),
        lambda: project.write(CONFIG, f"compile.agents_md: {chance.choice(['true', 'false'])}\n"),
        lambda: project.ws.catalog().get("t:a") and use(project, "t:a", ["one"] * 3),
        lambda: project.ws.compile(),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_commit_that_gets_through_is_up_to_date_in_a_fresh_clone(project, tmp_path, seed):
    project.ws.install(["git"])
    chance, passed = random.Random(seed), 0
    for step in range(4):
        for _ in range(4):
            chance.choice(edits(project, chance))()
            if chance.random() < 0.6:
                dirty = project.git("ls-files", "-mo").split()
                project.git("add", "--", *chance.sample(dirty, (len(dirty) + 1) // 2))
        how = chance.choice([(), ("-a",), ("--amend",), ("-a", "--amend"), ("--", "api", ".github")])
        for _ in range(3):
            done = attempt(project, "commit", "-qm", "work", "--allow-empty", *how)
            if not done.returncode:
                assert_sound(project, tmp_path / f"clone-{step}")
                passed += 1
                break
            assert "commit again" in done.stderr or "git add -p" in done.stderr, done.stderr
            for line in done.stderr.split("\n"):
                if line.startswith("  git "):
                    project.git(*shlex.split(line)[1:])
            how = tuple(word for word in how if word == "--amend")
    assert passed


def test_unstaged_and_untracked_work_changes_nothing(project):
    ws = project.ws
    store(project, "t:draft", "A secret plan", tier="L2")
    store(project, "t:a", "Edited")
    use(project, "t:a", ["one"] * 3)
    project.write("api/pay.py", "debug\n")
    project.write("agents/new.agent.md", AGENT)
    project.write(CONFIG, "compile.agents_md: [not, valid")
    before, result = tree(project), ws.compile_staged(as_hook=True)
    assert (result["changed"], result["moves"], result["problems"], tree(project)) == ([], [], [], before)


def test_unstaged_text_beside_a_block_is_kept(project):
    project.write(REVIEWER, project.read(REVIEWER) + "\nUnstaged.\n")
    store(project, "t:a", "Always test", tier="L0")
    project.git("add", ".basecoat")
    assert hook(project)["partly_staged"] == [REVIEWER]
    assert "Unstaged." in project.read(REVIEWER) and "Always test (t:a)" in project.read(REVIEWER)


def test_the_staged_settings_decide(project):
    project.write(CONFIG, "compile.agents_md: true\n")
    project.git("add", CONFIG)
    (project.root / CONFIG).unlink()
    assert hook(project)["changed"] == [HOT_INDEX, "AGENTS.md"]  # Copilot reads both, so one goes.


def test_linked_files_are_judged_as_in_a_clone(project, tmp_path):
    project.write("notes/CLAUDE.md", "# Notes\n")
    project.write(CONFIG, "compile.agents_md: true\n")
    (project.root / "AGENTS.md").symlink_to("notes/CLAUDE.md")
    (project.root / "src").symlink_to("api")
    store(project, "t:a", tier="L2", citations=cited(project, "src/pay.py:1-2"))
    project.commit()
    assert hook(project)["changed"] == [HOT_INDEX, "AGENTS.md"]
    project.commit()
    assert hook(project)["changed"] == [] and "t:a" in project.read("notes/CLAUDE.md")
    assert_sound(project, tmp_path / "clone")


def test_a_sparse_checkout_deletes_nothing(project, tmp_path):
    project.git("sparse-checkout", "set", "web", ".basecoat", ".github")
    assert project.ws.compile(check=True)["changed"] == project.ws.status()["stale"] == []
    project.git("sparse-checkout", "set", "--sparse-index", "api", ".github")
    assert "sparse-checkout" in project.ws.compile()["problems"][0]["message"] and "pay:key" in project.read(HOT_INDEX)
    project.git("sparse-checkout", "set", "api")
    with pytest.raises(BasecoatError, match="sparse checkout"):
        project.ws.remember("Would replace the team's", subject="t:a")
    assert hook(project)["changed"] == []
    project.write("api/pay.py", "changed\n")
    project.git("add", "api")
    said = project.run("promote", "--hook", code=1).stdout
    project.git(*shlex.split(said.strip().split("\n")[-1])[1:])
    assert hook(project)["changed"] == []
    project.git("commit", "-qm", "work")
    assert_sound(project, tmp_path / "clone")


@pytest.mark.parametrize("kind", ["ignored", "submodule"])
def test_code_that_commits_never_hold_takes_nothing_out_of_the_prompt(project, tmp_path, kind):
    if kind == "ignored":
        project.write(".gitignore", "vendor/\n")
    else:
        Project.create(project.root / "vendor").commit()
    project.write("vendor/lib.py", CODE)
    store(project, "t:a", tier="L2", citations=cited(project, "vendor/lib.py:1-3"))
    project.ws.compile()
    project.commit()
    project.write("vendor/lib.py", "changed\n")
    assert hook(project)["changed"] == project.ws.compile()["changed"] == []
    assert project.ws.status()["stale"] == ["t:a"]
    assert_sound(project, tmp_path / "clone")
    assert Project(tmp_path / "clone").ws.status()["stale"] == []


def test_only_an_ordinary_commit_on_the_default_branch_moves_memories(project):
    use(project, "t:a", ["one"] * 3)
    project.git("switch", "-qc", "feature")
    project.commit()
    assert moves(hook(project)) == []
    project.git("switch", "-q", "--detach")
    assert moves(hook(project)) == []
    project.git("switch", "-q", "main")
    project.git("merge", "--no-ff", "--no-commit", "feature")
    assert moves(hook(project)) == []
    project.commit()
    project.git("remote", "add", "origin", "elsewhere")
    project.git("update-ref", "refs/remotes/origin/feature", "HEAD")
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/feature")
    assert moves(hook(project)) == []
    project.git("switch", "-q", "feature")
    assert moves(hook(project)) == [("t:a", "L4", "L2")]
    assert hook(project)["changed"] == [], "moves that are left unstaged do not hold up other work"


def test_the_hook_recovers_from_a_killed_run(project):
    hook(project)
    project.write(".git/basecoat/staged/git/index.lock", "")
    assert hook(project)["changed"] == []


@pytest.mark.parametrize(
    ("ours", "theirs", "settled"),
    [
        ({"tier": "L2"}, {"tier": "L1"}, ("L1", 0)),
        ({"tier": "L0"}, {"epoch": 1}, ("L4", 1)),
        ({"tier": "L2", "epoch": 2}, {"tier": "L1", "epoch": 1}, ("L2", 2)),
        ({"tier": "L2"}, {"tier": "L1", "category": "pitfall"}, None),
    ],
)
def test_compile_settles_a_conflict_between_moves(project, ours, theirs, settled):
    project.git("branch", "other")
    for branch, header in (("other", theirs), ("main", ours)):
        project.git("switch", "-q", branch)
        file = store(project, "t:a", **header)
        project.ws.compile()
        project.commit()
    assert attempt(project, "merge", "other").returncode
    project.ws.compile()
    if settled:
        memory = project.ws.catalog().memory("t:a")
        assert (memory.tier, memory.epoch) == settled and project.ws.compile(check=True)["changed"] == []
    assert ("<<<<<<<" in file.read_text()) == (not settled)


def test_status_names_waiting_moves_and_init_steers_a_team_to_ci(project):
    use(project, "t:a", ["one"] * 3)
    assert project.ws.status()["earned"] == [{"id": "t:a", "from": "L4", "to": "L2"}]
    project.ws.promote()
    idle(project, 10)
    assert project.ws.status()["falling"] == [{"id": "t:a", "from": "L2", "to": "L4"}]
    project.git("remote", "add", "origin", "elsewhere")
    assert "install github-actions" in project.run("init").stdout


def test_generated_files_that_the_team_ignores_are_not_missed_in_a_fresh_clone(project, tmp_path):
    project.write(".gitignore", ".github/instructions/\n")
    project.git("rm", "-rq", "--cached", ".github/instructions")
    project.git("add", ".gitignore")
    assert hook(project)["changed"] == []
    project.commit()
    assert_sound(project, tmp_path / "clone")
    assert Project(tmp_path / "clone").ws.compile()["changed"] == [HOT_INDEX]


def test_the_staging_command_works_on_files_that_only_this_user_ignores(project):
    project.write(".git/info/exclude", ".github/\n")
    project.git("rm", "-rq", "--cached", ".github/instructions")
    command = commit_hook.staging_command(project.ws.repo, hook(project))
    subprocess.run(shlex.split(command), cwd=project.root, check=True)
    assert hook(project)["changed"] == []
