"""Committed links and ignore rules: nothing private is read or written, and no memory is lost."""

import os
from contextlib import suppress

import pytest

from basecoat.errors import BasecoatError

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
PRIVATE = "- Always feed the quokka before a release.\n"
HOT = ".basecoat/memories/a/hot.md"


def link(project, path, target):
    file = project.root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.symlink_to(os.path.relpath(project.root / target, file.parent))


def private_files(project):
    return {path: path.read_bytes() for path in (project.root / "private").rglob("*") if path.is_file()}


FILES = [
    "AGENTS.md", "docs/a.md", ".basecoat/memories/a/b.md", ".basecoat/config.yaml", ".mcp.json", "lefthook-local.yml",
    ".github/instructions/memory-index.instructions.md", ".github/workflows/basecoat.yml", ".basecoat/mcp-stand-in.sh",
    ".basecoat/memories/.gitignore",
]  # fmt: skip
FOLDERS = ["docs", ".github", ".github/instructions", ".github/agents", ".claude", ".basecoat/memories/b", "hooks"]


@pytest.mark.parametrize("path", FILES + FOLDERS)
def test_no_job_reads_or_writes_through_a_link_to_what_git_ignores(project, path):
    project.write(".gitignore", "private/\nbuild/\n")
    project.write("private/notes.md", PRIVATE)
    project.write(HOT, "---\ntier: L2\n---\nText from a teammate\n")
    project.git("config", "core.hooksPath", "hooks")
    link(project, path, "private/notes.md" if path in FILES else "private")
    before = private_files(project)
    jobs = [
        lambda ws: ws.init(agents=True),
        lambda ws: ws.lookup("feed before release"),
        lambda ws: ws.remember("Use tabs in Makefiles.", subject="b:tabs"),
        lambda ws: ws.remember("Use pnpm to install.", subject="build:pnpm"),
        lambda ws: ws.compile(),
        lambda ws: ws.install(["claude"]),
        lambda ws: ws.install(["github-actions"]),
        lambda ws: ws.install(["git"]),
        lambda ws: ws.adopt([path], move=True),
        lambda ws: ws.check(fix=True),
        lambda ws: ws.eject(),
    ]
    for job in jobs:
        with suppress(BasecoatError):
            assert "quokka" not in str(job(project.ws))
        assert private_files(project) == before


def test_a_link_stops_being_served_when_its_target_becomes_ignored(project):
    project.write("notes.md", PRIVATE)
    link(project, "AGENTS.md", "notes.md")
    assert project.ws.catalog().text("AGENTS.md")
    project.write(".gitignore", "notes.md\n")
    assert not project.ws.catalog().text("AGENTS.md")
    assert "git ignores" in str(project.ws.check()["problems"])


def test_a_nested_repositorys_ignore_rules_count(project):
    project.write("lib/.gitignore", "notes.md\n")
    project.write("lib/notes.md", PRIVATE)
    project.git("init", "lib")
    link(project, "AGENTS.md", "lib/notes.md")
    assert not project.ws.catalog().text("AGENTS.md")


@pytest.mark.parametrize("target", [".env", ".git/config"])
def test_a_report_is_not_written_through_a_link(project, target):
    project.write(".gitignore", ".env\nout/\n")
    project.write(".env", "PORT=1")
    link(project, "report.html", target)
    before = project.read(target)
    project.run("report", "--out", "report.html", code=1)
    assert project.read(target) == before


@pytest.mark.parametrize("rule", ["build/", "*.md", ".basecoat/", "/.basecoat/memories/*", "*"])
@pytest.mark.parametrize("domain", ["build", "node_modules"])
def test_a_memory_is_served_whatever_the_rules_say(project, rule, domain):
    project.write(f".basecoat/memories/{domain}/pnpm.md", "Use pnpm.\n")
    project.write(".gitignore", f"{rule}\nnode_modules\n")
    assert [memory.text for memory in project.ws.catalog().memories()] == ["Use pnpm."]
    (problem,) = project.ws.check()["problems"]
    assert problem["severity"] == "error" and ".gitignore:" in problem["message"]
    project.git("add", "--force", ".basecoat")
    assert not project.ws.check()["problems"]


def test_doctor_names_a_memory_that_git_would_not_commit(project):
    project.write(".git/info/exclude", "hot.md\n")
    project.write(HOT, "Use pnpm.\n")
    found = project.ws.doctor()
    assert not found["ok"] and f"git add --force {HOT}" in str(found)


def test_adoption_moves_no_rule_into_a_file_that_git_ignores(project):
    rules = "## Build\n\n- Compile with make all, using four jobs at most.\n"
    project.write("CLAUDE.md", rules)
    project.write(".gitignore", "*build*\n")
    with pytest.raises(BasecoatError, match="ignored by git"):
        project.ws.adopt(["CLAUDE.md"], move=True)
    assert project.read("CLAUDE.md") == rules


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_a_new_domain_is_committed_although_a_rule_matches_its_name(project, rules):
    project.write(rules, "build/\nclaude\n")
    project.ws.remember("Use pnpm, never npm install.", subject="build:pnpm")
    project.write("CLAUDE.md", "## Logs\n\n- Never call `print()` for logs.\n")
    project.ws.adopt(["CLAUDE.md"], move=True)
    project.commit()
    assert len(project.git("ls-files", ".basecoat/memories/*.md").split()) == 2
    assert not project.ws.check()["problems"]


@pytest.mark.parametrize("rule", [".basecoat/", ".basecoat/memories/build/", "**/memories/build", "*pnpm*"])
def test_storing_a_memory_that_git_ignores_is_an_error_and_loses_nothing(project, rule):
    project.write(".gitignore", rule)
    jobs = [
        lambda ws: ws.remember("Use pnpm.", subject="build:pnpm"),
        lambda ws: ws.agent_remember("Workspaces are linked.", subject="build:pnpm-links"),
        lambda ws: ws.remember_many(['{"text": "Freeze the lock file.", "subject": "build:pnpm-lock"}']),
    ]
    for job in jobs:
        with pytest.raises(BasecoatError, match=r"narrow the rule \.gitignore:1:"):
            job(project.ws)
    assert len(project.ws.catalog().memories()) == len(jobs)


def test_eject_turns_no_memory_into_a_file_that_git_ignores(project):
    project.write(HOT, "Use pnpm.\n")
    project.write(".gitignore", "instructions/\n")
    with pytest.raises(BasecoatError, match="narrow the rule"):
        project.ws.eject()
    assert project.read(HOT) == "Use pnpm.\n"


def test_a_batch_that_git_ignores_still_names_its_refused_lines(project):
    project.write(".gitignore", ".basecoat/\n")
    with pytest.raises(BasecoatError, match=r"(?s)--scope personal.*Line 2 was not stored"):
        project.ws.remember_many(['{"text": "Use pnpm."}', "not JSON"])
