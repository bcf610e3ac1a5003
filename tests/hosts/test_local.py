"""`install --local`, subfolders, and files that git ignores."""

import pytest

from basecoat import BasecoatError, Workspace
from basecoat.hosts import NAMES
from tests.ladder.support import tree

MCP = '{"mcpServers": {"theirs": {"command": "x"}}}\n'


def seen(project):
    return project.git("status", "--porcelain", "--untracked-files=all")


def doctor(project, host):
    return [(check["status"], check["message"]) for check in project.ws.doctor()["checks"] if check["name"] == host]


@pytest.mark.parametrize("leave", [lambda ws: ws.uninstall([*NAMES, "git"]), lambda ws: ws.eject()])
def test_git_sees_nothing_of_a_trial_and_leaving_restores_every_byte(project, leave):
    project.write("AGENTS.md", "# Rules\n\n- Never run `npm install` here; use `pnpm add` for every package.\n")
    project.write(".claude/settings.json", "{}\n")
    project.commit()
    before, excludes = tree(project), project.read(".git/info/exclude")
    project.ws.install([*NAMES, "git"], local=True)
    assert project.ws.hosts_installed() == [*NAMES, "git"]
    assert project.ws.remember("Releases are cut on Tuesdays.", subject="a:b", apply_to="src/**")["id"] == "me/a:b"
    project.ws.promote("me/a:b", to="L2")
    project.ws.adopt(["AGENTS.md"])
    project.ws.compile()
    assert all("installed for you alone" in message for host in NAMES for _, message in doctor(project, host))
    assert seen(project) == ""
    assert not any(outcome["files"] for outcome in project.ws.install(NAMES, local=True))
    leave(project.ws)
    assert (tree(project), project.read(".git/info/exclude")) == (before, excludes)


@pytest.mark.parametrize("how", ["tracked", "untracked", "deleted", "unignorable"])
def test_a_file_that_git_sees_is_left_alone_and_named(project, how):
    if how == "unignorable":
        project.write(".gitignore", "!.mcp.json\n!.gemini/settings.json\n")
    else:
        written = [project.write(name, MCP) for name in (".mcp.json", ".gemini/settings.json")]
    if how != "untracked":
        project.commit()
    if how == "deleted":
        for file in written:
            file.unlink()
    before = seen(project)
    with pytest.raises(BasecoatError, match=r"\.gemini/settings\.json, which git sees"):
        project.ws.install(["gemini"], local=True)
    claude, gemini = project.ws.install(["claude", "gemini"], local=True)
    assert claude["files"] == [".claude/settings.local.json"] and "Left .mcp.json alone" in " ".join(claude["notes"])
    assert gemini["files"] == [] and "which git sees" in gemini["notes"][0]
    assert seen(project) == before


def test_a_shared_install_takes_over_and_a_local_uninstall_leaves_it(project):
    project.ws.install(["claude", "codex"], local=True)
    assert project.ws.install(["claude"])[0]["files"] == [".claude/settings.json", ".mcp.json"]
    assert seen(project).split() == ["??", ".claude/settings.json", "??", ".mcp.json"]
    assert not (project.root / ".claude/settings.local.json").exists()
    project.ws.uninstall(local=True)
    assert project.ws.hosts_installed() == ["claude"]
    assert project.ws.remember("Releases are cut on Tuesdays.", subject="a:b")["id"] == "a:b"


def test_a_team_that_has_memories_gets_the_new_ones_too(project):
    project.ws.remember("Releases are cut on Tuesdays.", subject="a:b", apply_to="src/**")
    project.ws.compile()
    project.commit()
    project.ws.install(NAMES, local=True)
    project.ws.compile()
    project.ws.uninstall()
    project.ws.install(["claude"], local=True)
    assert seen(project) == ""
    assert project.ws.remember("Logs are kept for a week.", subject="a:c")["id"] == "a:c"


def test_removing_one_local_host_leaves_the_server_that_another_uses(project):
    project.write(".gitignore", ".claude/\n")
    project.ws.install(["claude", "copilot"], local=True)
    project.ws.uninstall(["copilot"])
    assert "basecoat" in project.read(".mcp.json") and project.ws.hosts_installed() == ["claude"]
    assert "ignores" not in str(doctor(project, "claude"))


def test_what_must_be_committed_is_refused(project):
    with pytest.raises(BasecoatError, match="leave out --local"):
        project.ws.install(["claude", "github-actions"], local=True)
    assert project.ws.hosts_installed() == []


@pytest.mark.parametrize("local", [False, True])
def test_installing_in_a_subfolder_serves_it_and_uninstall_finds_it(project, local):
    folder = project.write("apps/[web] é/app.py", "").parent
    project.commit()
    before = tree(project)
    (gemini,) = Workspace(folder).install(["gemini"], local=local)
    assert gemini["files"] == [".gemini/settings.json", "apps/[web] é/.gemini/settings.json"]
    assert bool(seen(project)) != local
    project.ws.uninstall()
    assert tree(project) == before


def test_install_and_doctor_name_the_files_that_git_ignores(project):
    project.write(".gitignore", ".claude/*\n")
    said = "git ignores .claude/settings.json (.gitignore:1:.claude/*)"
    assert said in " ".join(project.ws.install(["claude"])[0]["notes"])
    assert [status for status, message in doctor(project, "claude") if said in message] == ["warning"]
    project.git("add", "--force", ".claude")
    assert "ignores" not in str(doctor(project, "claude"))


def test_a_tracked_server_file_gets_a_command_to_paste(project):
    project.write(".mcp.json", MCP)
    project.commit()
    command = "`claude mcp add --scope local basecoat -- basecoat mcp`"
    assert command in " ".join(project.ws.install(["claude"], local=True)[0]["notes"])
    ((_, message),) = doctor(project, "claude")
    assert message.startswith("installed for you alone") and command in message


def test_a_refusal_names_the_file_that_is_in_the_way(project):
    project.write(".claude/settings.local.json", "{}")
    project.commit()
    with pytest.raises(BasecoatError, match=r"settings\.local\.json, which git sees"):
        project.ws.install(["claude"], local=True)


def test_another_worktree_does_not_bring_a_trial_into_gits_sight(project, tmp_path):
    project.write("app.py", "")
    project.commit()
    project.git("worktree", "add", tmp_path / "other")
    project.ws.install(["claude"], local=True)
    other = Workspace(tmp_path / "other")
    other.install(["codex"], local=True)
    other.uninstall()
    assert seen(project) == "" and project.ws.hosts_installed() == ["claude"]
    project.ws.uninstall()
    assert "basecoat" not in project.read(".git/info/exclude")


@pytest.mark.parametrize("ignored", [".claude/", "settings.json"])
def test_uninstall_finds_a_subfolders_ignored_settings_and_passes_over_a_template(project, ignored):
    project.write("template/.gemini/settings.json", "{% if hooks %}")
    project.commit()
    project.write(".gitignore", ignored)
    folder = project.write("web/app.py", "").parent
    before = tree(project)
    Workspace(folder).install(["claude", "gemini"])
    project.ws.uninstall()
    assert tree(project) == before
