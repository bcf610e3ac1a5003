"""Guards on what a change adds: `check --staged`, `check --diff`, the commit hook, `context --diff` and `guard`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from basecoat import __version__
from basecoat.installers.github_actions import WORKFLOW
from tests.hooks.hosts import memory, rule
from tests.support import Project, path_with_basecoat

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
OLD = "print('old')\nx = 1\ny = 2\nz = 3\n"


@pytest.fixture(autouse=True)
def guarded(project):
    memory(
        project, "py:log", "Log, never print.", applyTo="**/*.py", guards=[{"forbid-text": r"print\(", "block": True}]
    )
    memory(project, "build:dist", "dist is generated.", guards=[{"forbid-edit": "dist/**"}])
    memory(project, "git:subject", "Say the type.", guards=[{"commit-format": "^(feat|fix): ", "block": True}])
    project.write("a.py", OLD)
    project.commit("old")
    project.git("switch", "-c", "work")


def found(project, **change):
    problems = project.ws.check(**change)["problems"]
    return [(one["path"], one["line"], one["severity"]) for one in problems if one["kind"] == "guard"]


def commit(project, *messages, **variables):
    project.git("add", "--all")
    env = os.environ | variables | {"PATH": path_with_basecoat()}
    argv = ["git", "commit", *(f"-m{message}" for message in messages)]
    done = subprocess.run(argv, cwd=project.root, env=env, capture_output=True, text=True)
    return done.returncode, done.stderr


def test_only_staged_added_lines_count_and_only_blocks_are_errors(project):
    project.write("a.py", OLD + "print('new')\r\n")
    project.write("dist/é b.js", b"\0\xff")
    project.git("add", "--all")
    project.write("a.py", OLD + "print('new')\nprint('unstaged')\n")
    assert found(project, staged=True) == [("a.py", 5, "error"), ("dist/é b.js", None, "warning")]
    assert found(project) == []


def test_a_large_file_is_judged_by_its_name_and_a_large_change_gets_a_warning(project, monkeypatch):
    project.write("dist/large.py", "print('x')\n" * 500_000)
    project.write("b.py", "print('x')\n")
    project.git("add", "--all")
    assert found(project, staged=True) == [("b.py", 1, "error"), ("dist/large.py", None, "warning")]
    monkeypatch.setattr("basecoat.check.guarded.MAX_DIFF_BYTES", 100)
    assert found(project, staged=True) == [(".basecoat", None, "warning")]


def test_old_code_that_is_moved_indented_or_merged_fails_nobody(project):
    project.git("mv", "a.py", "b.py")
    project.git("add", "--all")
    assert found(project, staged=True) == []
    project.commit("fix: move")
    project.write("b.py", "if x:\n    " + OLD)
    project.commit("fix: indent")
    project.git("switch", "main")
    project.write("c.py", "print(1)\n")
    project.commit("theirs")
    project.git("switch", "work")
    project.git("merge", "--no-commit", "main")
    assert found(project, staged=True) == []


def test_the_first_commit_is_checked(project):
    project.git("switch", "--orphan", "fresh")
    project.git("checkout", "main", "--", ".")
    assert found(project, staged=True) == [("a.py", 1, "error")]


def test_instructions_may_quote_what_they_forbid(project):
    memory(project, "x:todo", "No TODO.", guards=[{"forbid-text": "TODO"}])
    project.write("AGENTS.md", "Leave no TODO.\n")
    project.write("README.md", "TODO\n")
    project.git("add", "--all")
    assert found(project, staged=True) == [("README.md", 1, "warning")]


def test_a_comment_excuses_one_line_from_one_rule(project):
    project.write("b.py", "print(1)  # basecoat: allow py:log, a CLI\nprint(2)  # basecoat: allow py:logs\nprint(3)\n")
    project.commit("feat: b")
    assert found(project, diff="main") == [("b.py", 2, "error"), ("b.py", 3, "error")]


def test_a_trailer_excuses_one_commit(project):
    project.write("b.py", "print(1)\n")
    project.write("dist/a.js", "1")
    project.commit("No type\n\nBasecoat-Allow: py:log, build:dist\nbasecoat-allow: git:subject")
    assert found(project, diff="main") == []
    project.write("b.py", "print(2)\nprint(1)\n")
    project.write("dist/a.js", "2")
    project.commit("No type again")
    assert found(project, diff="main") == [
        ("b.py", 1, "error"),
        (".basecoat/memories/git/subject.md", None, "error"),
        ("dist/a.js", None, "warning"),
    ]


def test_a_secret_in_a_found_line_is_not_repeated(project):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" * 2
    project.write("b.py", f"print('{secret}')\n")
    project.commit("feat: b")
    assert found(project, diff="main")
    assert secret[:12] not in str(project.ws.check(diff="main"))


def test_the_git_hook_stops_a_block_which_only_a_person_can_excuse(project):
    project.ws.install(["git"])
    project.write("b.py", "print(1)\n")
    code, said = commit(project, "No type")
    assert (code, "b.py:1: error" in said, "Say the type." in said) == (1, True, True)
    assert commit(project, "feat: b", "Basecoat-Allow: py:log", CODEX_THREAD_ID="1")[0] == 1
    assert commit(project, "feat: b", "Basecoat-Allow: py:log") == (0, "")
    project.write("dist/a.js", "1")
    code, said = commit(project, "fix: build")
    assert (code, "dist/a.js: warning" in said) == (0, True)


def test_the_pre_commit_manifest_runs_guards_on_lines_and_on_the_subject(project, tmp_path):
    source = Project.create(tmp_path / "source")
    source.write(MANIFEST.name, MANIFEST.read_bytes())
    source.commit()
    hooks = [{"id": name, "language": "system"} for name in ("basecoat-check", "basecoat-guard")]
    repos = [{"repo": str(source.root), "rev": source.git("rev-parse", "HEAD"), "hooks": hooks}]
    project.write(".pre-commit-config.yaml", json.dumps({"repos": repos}))
    install = [sys.executable, "-m", "pre_commit", "install", "-tpre-commit", "-tcommit-msg"]
    subprocess.run(install, cwd=project.root, check=True, capture_output=True)
    assert "Say the type." in commit(project, "No type")[1]
    project.write("b.py", "print(1)\n")
    assert "b.py:1: error" in commit(project, "feat: b")[1]
    assert commit(project, "feat: b", "Basecoat-Allow: py:log", SKIP="basecoat-check")[0] == 0


def test_the_workflow_annotates_a_pull_request_and_writes_a_summary_and_sarif(project, tmp_path):
    project.ws.install(["github-actions"])
    project.write("my [b].py", "print([1])\n")
    project.commit("feat: b")
    project.git("update-ref", "refs/remotes/origin/main", "main")
    env = os.environ | {"PATH": path_with_basecoat()}
    env |= {"GITHUB_ACTIONS": "true", "GITHUB_BASE_REF": "main", "RUNNER_TEMP": str(tmp_path)}
    env["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary")
    steps = yaml.safe_load(project.read(WORKFLOW))["jobs"]["check"]["steps"]
    lines = "\n".join(step["run"] for step in steps if "--diff" in step.get("run", ""))
    done = subprocess.run(["bash", "-ec", lines], cwd=project.root, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "::error file=my [b].py,line=1::" in done.stdout
    assert "Log, never print." in (tmp_path / "summary").read_text()
    log = json.loads((tmp_path / "basecoat.sarif").read_text())
    assert sorted(log) == ["$schema", "runs", "version"]
    assert log["version"] == "2.1.0"
    [run] = log["runs"]
    rules = [{"id": "guard", "shortDescription": {"text": "basecoat check: guard"}}]
    assert run["tool"] == {"driver": {"name": "basecoat", "version": __version__, "rules": rules}}
    [result] = run["results"]
    assert "Log, never print." in result.pop("message")["text"]
    place = {"artifactLocation": {"uri": "my%20%5Bb%5D.py"}, "region": {"startLine": 1}}
    assert result == {"ruleId": "guard", "level": "error", "locations": [{"physicalLocation": place}]}


def test_a_reviewer_gets_the_rules_that_bear_on_the_change(project):
    memory(project, "a:tests", "No sleeps.", when=["tests"])
    memory(project, "a:code", "Type it.\n```\n<img src=x>\n```", when=["code"])
    memory(project, "a:cited", "Mind x.", citations=["a.py"])
    memory(project, "a:trigger", "Stripe is slow.", triggers=["stripe"])
    memory(project, "a:go", "Go.", applyTo="**/*.go")
    rule(project, "py", "**/*.py", "Annotate.")
    project.commit("fix: rules")
    project.write("a.py", OLD + "print(stripe)\n")
    result = project.ws.context_diff("HEAD")
    ids = ["py:log", "a:cited", "a:code", "a:trigger", "instructions/py.instructions.md"]
    assert [one["id"] for one in result["rules"]] == ids
    assert "````text\n[a:code] it is for files like a.py" in result["text"]


def test_guard_explains_a_verdict(project):
    def fired(*args):
        return [one["id"] for one in project.json("guard", *args)["fired"]]

    assert fired("git commit -m 'No type' && rm dist/a.js") == ["git:subject", "build:dist"]
    assert fired("--file", "a.py") == []
    assert fired("--file", "a.py", "--text", "print(1)") == ["py:log"]
    assert "forbid-edit `dist/**`" in project.run("guard").stdout
