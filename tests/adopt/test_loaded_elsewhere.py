"""A file that another one links to or imports is adopted with the scope in which hosts really load it."""

import pytest

RULES = "# Guide\n\n## Testing\n\n- Tests never call the network, and each one cleans up its own rows.\n"


def arrives(project, file):
    return "never call the network" in project.run("context", "--file", file).stdout


def link(project, path, target):
    (project.root / path).parent.mkdir(exist_ok=True)
    (project.root / path).symlink_to(target)


@pytest.mark.parametrize("given", [".", ".agents/AGENTS.md"])
@pytest.mark.parametrize("is_link", [True, False])
def test_a_nested_file_that_the_root_loads_applies_everywhere(project, given, is_link):
    project.write(".agents/AGENTS.md", RULES * 8)
    if is_link:
        link(project, "CLAUDE.md", ".agents/AGENTS.md")
    else:
        project.write("CLAUDE.md", "@.agents/AGENTS.md\n")
    project.commit()
    project.ws.adopt(given, move=True)
    assert "network" not in project.read(".agents/AGENTS.md")
    assert arrives(project, "tests/test_a.py")
    assert project.ws.eject()["tokens"] > 0
    assert project.read(".agents/AGENTS.md") == RULES * 8


def test_a_page_that_only_some_folders_load_applies_to_those(project):
    project.write("notes/rules.md", RULES)
    link(project, "web/CLAUDE.md", "../notes/rules.md")
    project.write("api/CLAUDE.md", "@../notes/rules.md\n")
    project.commit()
    project.ws.adopt("notes/rules.md", move=True)
    assert [arrives(project, f"{folder}/tests/test_a.py") for folder in ("web", "api", "cli")] == [True, True, False]


def test_a_files_own_globs_hold_when_it_is_imported(project):
    path = ".github/instructions/web.instructions.md"
    project.write(path, f"---\napplyTo: web/**\n---\n{RULES}")
    project.write("CLAUDE.md", f"@{path}\n")
    project.commit()
    project.ws.adopt(path, move=True)
    assert [arrives(project, f"{folder}/tests/test_a.py") for folder in ("web", "cli")] == [True, False]


def test_a_folder_named_like_its_file_is_said_once(project):
    project.write(".agents/AGENTS.md", RULES)
    project.commit()
    assert project.ws.adopt(".agents/AGENTS.md", move=True)["files"][0]["ids"] == ["agents:testing"]


def test_a_rule_from_a_folders_file_says_which_folder(project):
    project.write("web/CLAUDE.md", RULES)
    project.commit()
    project.ws.adopt(".", move=True)
    assert "for web/**]" in project.run("context", "--file", "web/tests/test_a.py").stdout


@pytest.mark.parametrize(("other", "is_guarded"), [("Run `go test -race ./...`.", False), ("Be brief.", True)])
def test_no_guard_stops_a_command_that_another_file_advises(project, other, is_guarded):
    project.write("main.go", "package main\n")
    project.write("web/CLAUDE.md", "## Commands\n\nRun the tests with `make test`.\n")
    project.write("api/CLAUDE.md", other)
    project.commit()
    passages = project.ws.adopt("web/CLAUDE.md", move=True, dry_run=True)["files"][0]["passages"]
    assert any(passage.get("guards") for passage in passages) == is_guarded
