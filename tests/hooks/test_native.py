"""Hooks send only what the host lacks and the user wants."""

import json

import pytest

from tests.hooks.hosts import Session, memory, rule

RULES = "".join(f"- Module {number} has its own owner and its own tests.\n" for number in range(20))


def sent(project, host, **step):
    return project.ws.context(host=host, **step)["text"]


@pytest.fixture
def scoped(project):
    project.write(".basecoat/config.yaml", "compile.hosts: [claude]\n")
    project.write("api/a.py", "code\n")
    memory(project, "api:route", "Version every route.", applyTo="api/**")
    project.ws.compile()
    return project


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_a_rule_file_that_the_host_loads_is_not_sent_before_or_after(scoped, host):
    session = Session(scoped, host)
    said = session.start() + session.prompt("Mend api/a.py") + session.read("api/a.py")
    assert "route" not in said + session.tool("Edit", {"file_path": "api/a.py"}) + session.prompt(
        "Version every route?"
    )


@pytest.mark.parametrize(
    ("host", "tool", "arguments"),
    [
        ("copilot", "bash", {"command": "cat api/a.py"}),
        ("copilot", "create", {"path": "api/b.py"}),
        ("claude", "Bash", {"command": "sed -i s/a/b/ api/a.py"}),
        ("claude", "Bash", {"command": "nl -ba api/a.py"}),
        ("claude", "Bash", {"command": "cat api/a.py | head -5"}),
        ("claude", "Bash", {"command": "cd api && cat a.py"}),
        ("claude", "Bash", {"command": "cat api/a.py api/b.py"}),
        ("claude", "Bash", {"command": "cat api/*.py"}),
        ("claude", "Bash", {"command": "sed -n /code/p api/a.py"}),
        ("gemini", "read_many_files", {"include": ["api/a.py"]}),
        ("vscode", "read_file", {"filePath": "api/a.py"}),
        ("gemini", "read_file", {"file_path": "api/a.py"}),
        ("copilot", "view", {"path": "API/a.py"}),
    ],
)
def test_it_is_sent_where_the_tool_loads_nothing(scoped, host, tool, arguments):
    session = Session(scoped, host)
    session.start()
    assert session.tool(tool, arguments).count("every route") == 1


@pytest.mark.parametrize("reader", ["cat", "head -n 5", "tail -5", "echo a; sed -n '1,40p'"])
def test_it_is_never_sent_after_a_command_with_which_claude_loads_it(scoped, reader):
    session = Session(scoped, "claude")
    said = session.start() + session.tool("Bash", {"command": f"{reader} api/a.py"})
    assert "route" not in said + session.tool("Bash", {"command": "nl -ba api/a.py"})


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_a_check_that_names_a_file_leaves_its_rules_to_the_host(scoped, host):
    session = Session(scoped, host)
    said = session.start() + session.fail("pytest", "api/a.py:3: AssertionError")
    assert "route" not in said + session.read("api/a.py")


def test_a_command_that_was_only_inferred_brings_its_memory_and_is_no_use(project):
    id = project.ws.remember("Take a backup before `alembic upgrade head`.")["id"]
    assert "backup" in Session(project, "claude").tool("Bash", {"command": "alembic upgrade head"})
    assert project.ws.show(id)["uses"] == 0


def test_status_counts_a_memory_for_the_start_and_a_linked_file_once(project):
    project.write(".basecoat/config.yaml", "compile.hosts: [claude, copilot]\n")
    project.write("CLAUDE.md", RULES)
    alone = project.ws.status()["always_tokens"]
    (project.root / ".github").mkdir(exist_ok=True)
    (project.root / ".github/copilot-instructions.md").symlink_to("../CLAUDE.md")
    project.write("AGENTS.md", RULES)
    assert project.ws.status()["hosts"] == {"claude": alone, "copilot": alone}
    project.ws.remember("Freeze the clock.", when=["tests"])
    assert project.ws.status()["always_tokens"] == alone
    project.ws.remember("Answer in British English.", when=["start"])
    assert project.ws.status()["always_tokens"] > alone


def test_it_is_sent_while_the_rule_file_lacks_it(scoped):
    memory(scoped, "api:new", "Paginate every list.", applyTo="api/**")
    session = Session(scoped, "claude")
    said = session.start() + session.read("api/a.py")
    assert "Paginate" in said and "every route" not in said


def test_a_hand_written_rule_follows_a_shell_read_on_copilot(project):
    project.write("a.py", "")
    rule(project, "py", "**/*.py", "Annotate it.", ".github/instructions")
    viewing, printing = Session(project, "copilot", "one"), Session(project, "copilot", "two")
    assert "Annotate" not in viewing.start() + viewing.read("a.py")
    assert "Annotate" in printing.start() + printing.tool("bash", {"command": "cat a.py"})


def test_an_override_replaces_its_folders_file_for_codex_alone(project):
    project.write("pkg/AGENTS.md", "Shared words.\n")
    project.write("pkg/AGENTS.override.md", "Other words.\n")
    codex, gemini = (sent(project, host, files=["pkg/a.py"]) for host in ("codex", "gemini"))
    assert ("Shared" in codex, "Other" in codex, "Shared" in gemini, "Other" in gemini) == (False, True, True, False)


@pytest.mark.parametrize("file", [".claude/settings.json", ".claude/settings.local.json", "user/settings.json"])
def test_claude_md_excludes(project, monkeypatch, file):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project.root / "user"))
    project.write("CLAUDE.md", "Be brief.\n")
    project.write("AGENTS.md", "Gopher style.\n")
    project.write("pkg/AGENTS.md", "Heron style.\n")
    project.write(file, "\ufeff" + json.dumps({"claudeMdExcludes": [f"{project.root}/AGENTS.md"]}))
    said = sent(project, "claude", files=["pkg/a.py"])
    assert "Gopher" not in said and "Heron" in said and "Gopher" in sent(project, "gemini")


@pytest.mark.parametrize(
    ("value", "wanted"), [("coding-agent", False), ("[cloud-agent]", False), ("code-review", True)]
)
def test_exclude_agent(project, value, wanted):
    project.write(".github/instructions/r.instructions.md", f'---\napplyTo: "**"\nexcludeAgent: {value}\n---\nHeron.\n')
    assert ("Heron" in sent(project, "claude")) == wanted


def test_the_exclude_setting_stops_files_and_memories_but_not_a_search(project):
    project.write(".basecoat/config.yaml", "exclude: [vendor/, .basecoat/memories/old/]\n")
    project.write("vendor/lib/AGENTS.md", "Gopher style.\n")
    memory(project, "old:a", "Heron style.", applyTo="vendor/**")
    assert "style" not in sent(project, "codex", files=["vendor/lib/a.py"])
    assert project.ws.lookup("gopher style")["hits"]


def test_codex_is_sent_what_it_cuts(project):
    filler = "".join(f"- Module {number} has its own owner and its own tests.\n" for number in range(700))
    project.write("AGENTS.md", f"# Rules\n\n{filler}\n## Last\n\n- Kestrel first.\n")
    project.write(".basecoat/config.yaml", "compile.agents_md: true\n")
    memory(project, "ops:a", "Deploy on Mondays.", tier="L0")
    project.ws.compile()
    said = sent(project, "codex")
    assert "## Last\n- Kestrel first." in said and "Mondays" in said and "Module 600 " not in said
    assert "Mondays" not in sent(project, "copilot")


def test_of_a_near_copy_only_the_difference_is_sent(project):
    intro = "# {}\n\nThis file provides guidance to {} when working with code in this repository.\n\n"
    project.write("CLAUDE.md", intro.format("CLAUDE.md", "Claude Code (claude.ai/code)") + RULES)
    copy = intro.format("AGENTS.md", "Codex") + RULES.replace("- ", "* ")
    project.write("AGENTS.md", copy)
    assert "AGENTS.md" not in sent(project, "claude") and "CLAUDE.md" not in sent(project, "codex")
    assert sent(project, "gemini").count("Module 3 ") == 1
    project.write("AGENTS.md", copy + "\n## Extra\n\nRun it so:\n\n```sh\nmake\n\n# all\n```\n")
    said = sent(project, "claude")
    assert "## Extra\nRun it so:\n```sh\nmake\n\n# all\n```" in said and "Module" not in said


def test_status_counts_imports_and_each_host_by_itself(project):
    project.write("docs/style.md", RULES.replace("Module", "Style") * 3)
    project.write("CLAUDE.md", f"@docs/style.md\n{RULES}")
    project.write("AGENTS.md", RULES)
    status, one = project.ws.status(), len(RULES) / 4
    assert [round(status["hosts"][name] / one) for name in ("claude", "codex", "gemini", "copilot")] == [4, 1, 1, 5]
    project.ws.install(["claude"])
    status = project.ws.status()
    assert status["hosts"] == {"claude": status["always_tokens"]} and status["costliest"][0]["path"] == "docs/style.md"


def test_check_counts_the_copies_for_different_hosts_once(project):
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        project.write(name, RULES)
    assert project.ws.check()["problems"] == []
