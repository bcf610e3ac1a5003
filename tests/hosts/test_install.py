import json
import os
import random
import re
import shutil
import subprocess
import sys

import pytest

from basecoat import hosts, jsonc
from basecoat.errors import BasecoatError, UsageError
from basecoat.hosts import NAMES
from basecoat.hosts.entries import hook_command, in_any_shell, stand_in
from basecoat.installers.settings_files import OLD_SCRIPT
from tests.support import Project

THEIRS = {
    ".claude/settings.json": '\ufeff{\r\n\t"hooks": {\r\n\t\t"Stop": [{"hooks": [{"command": "say é"}]}]\r\n\t}\r\n}',
    ".mcp.json": '{"mcpServers":{"db":{"command":"db"}}}',
    ".vscode/mcp.json": '// Ours.\n{\n    "servers": {\n        // None yet.\n    },\n    "inputs": [],\n}\n',
    ".codex/config.toml": '# Team settings\r\nmodel = "x"  # fast\r\n\r\n[mcp_servers.db]\r\ncommand = "db"',
    ".codex/hooks.json": "",
    ".gemini/settings.json": '{ "hooks": { "BeforeAgent": [] }, "mcpServers": {} }\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {}\n}\n',
}
posix = pytest.mark.skipif(os.name == "nt", reason="needs sh and symlinks")


def tree(project):
    paths = (path for path in project.root.rglob("*") if ".git" not in path.relative_to(project.root).parts)
    return {path.relative_to(project.root).as_posix(): path.is_file() and path.read_bytes() for path in paths}


def commands(value):
    if isinstance(value, dict):
        yield from (text for text in value.values() if isinstance(text, str) and "basecoat hook" in text)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from commands(inner)


@pytest.mark.parametrize("host", [name for name in NAMES if hosts.get(name).entries()[0].value])
def test_install_registers_each_event_once_and_says_what_to_approve(project, host):
    (outcome,) = project.json("install", host)
    written = json.loads(project.read(hosts.get(host).entries()[0].file))["hooks"]
    assert {event: len(hooks) for event, hooks in written.items()} == dict.fromkeys(hosts.get(host).events, 1)
    assert sorted(outcome["files"]) == sorted(name for name, data in tree(project).items() if data)
    assert "trust" in outcome["notes"][0]

    before = tree(project)
    assert project.ws.install([host])[0]["files"] == []
    assert tree(project) == before
    project.ws.uninstall([host])
    assert tree(project) == {}


@pytest.mark.parametrize("seed", range(8))
def test_any_order_of_installs_and_uninstalls_restores_every_byte(project, seed):
    shuffle = random.Random(seed).sample
    ins, outs = shuffle(NAMES, len(NAMES)), shuffle(NAMES, len(NAMES))
    for path in shuffle(sorted(THEIRS), len(THEIRS) - seed):
        project.write(path, THEIRS[path])
    before = tree(project)
    for host in ins:
        project.ws.install([host])
    for gone, host in enumerate(outs):
        assert set(project.ws.hosts_installed()) == set(outs[gone:])
        project.ws.uninstall([host])
    assert tree(project) == before


def test_a_teammates_clone_uninstalls_cleanly_and_keeps_later_edits(project, tmp_path):
    path = ".claude/settings.json"
    project.write(path, THEIRS[path])
    project.ws.install(["claude"])
    project.write(path, project.read(path).replace("say é", "say done"))
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.run("uninstall")
    assert tree(clone) == {".claude": False, path: THEIRS[path].replace("say é", "say done").encode()}


def test_the_shared_server_stays_until_its_last_host_goes(project):
    project.ws.install(["claude", "copilot"])
    assert "Left basecoat in .mcp.json: copilot still uses it" in project.run("uninstall", "claude").stdout
    assert ".mcp.json" in tree(project)
    project.ws.uninstall(["copilot"])
    assert tree(project) == {}


def test_uninstall_finds_a_server_whose_hooks_were_deleted_by_hand(project):
    project.ws.install(["claude"])
    shutil.rmtree(project.root / ".claude")
    project.ws.uninstall()
    assert tree(project) == {}


def test_a_persons_own_basecoat_entries_are_neither_doubled_nor_removed(project):
    project.write(".mcp.json", '{"mcpServers": {"basecoat": {"command": "uvx", "args": ["basecoat", "mcp"]}}}')
    project.write(
        ".claude/settings.json", '{"hooks": {"Stop": [{"hooks": [{"command": "uvx basecoat hook claude"}]}]}}'
    )
    before = tree(project)
    project.ws.install(["claude"])
    assert project.read(".mcp.json").encode() == before[".mcp.json"]
    assert len(json.loads(project.read(".claude/settings.json"))["hooks"]["Stop"]) == 1
    assert "did not write it" in project.ws.uninstall(["claude"])[0]["notes"][0]
    assert tree(project) == before


def test_a_hook_that_a_person_put_beside_ours_survives(project):
    project.ws.install(["claude"])
    written = json.loads(project.read(".claude/settings.json"))
    written["hooks"]["Stop"][0]["hooks"].append({"command": "lint"})
    project.write(".claude/settings.json", json.dumps(written))
    project.ws.uninstall(["claude"])
    assert jsonc.load(project.read(".claude/settings.json")) == {"hooks": {"Stop": [{"hooks": [{"command": "lint"}]}]}}


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        (".mcp.json", '{\n"a": 1\n"b": 2}', "line 3: expected a comma"),
        (".mcp.json", "<<<<<<< HEAD\n{}", "line 1: expected a value"),
        (".mcp.json", "[]", "the top level must be an object"),
        (".mcp.json", "{}".encode("utf-16"), "save it as UTF-8"),
        (".mcp.json", " " * 1_000_001, "larger than the limit"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "`hooks.Stop` must be a list"),
        (".codex/config.toml", "model = \n", "not valid TOML"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_file_stops_the_install_with_nothing_changed(project, path, content, cause):
    project.write(path, content)
    before = tree(project)
    with pytest.raises(BasecoatError) as refusal:
        project.ws.install(["gemini", "claude", "codex"])
    assert str(refusal.value).startswith(path)
    assert cause in str(refusal.value)
    assert tree(project) == before


def test_another_hosts_malformed_file_does_not_stop_an_uninstall(project):
    project.ws.install(["claude"])
    project.write(".cursor/mcp.json", "{")
    project.ws.uninstall()
    assert tree(project) == {".cursor": False, ".cursor/mcp.json": b"{"}


@posix
def test_settings_that_lead_out_of_the_repository_are_refused(project, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (project.root / ".claude").symlink_to(tmp_path / "elsewhere")
    assert "leads outside" in project.run("install", "claude", code=1).stderr
    assert not list((tmp_path / "elsewhere").iterdir())


@posix
@pytest.mark.parametrize("order", [["claude", "cursor"], ["cursor", "claude"]])
def test_a_file_linked_between_hosts_stays_a_link_and_is_restored(project, order):
    project.write(".mcp.json", '{"mcpServers": {}}\n')
    (project.root / ".cursor").mkdir()
    (project.root / ".cursor/mcp.json").symlink_to("../.mcp.json")
    before = tree(project)
    project.ws.install(order)
    assert "workspaceFolder" not in project.read(".mcp.json")
    project.ws.uninstall()
    assert tree(project) == before
    assert (project.root / ".cursor/mcp.json").is_symlink()


def test_with_no_name_the_hosts_found_are_installed(project, home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(BasecoatError, match="found no agent host"):
        project.ws.install()
    (home / ".codex").mkdir()
    project.write(".vscode/settings.json", "{}")
    outcomes = project.ws.install()
    assert [outcome["host"] for outcome in outcomes] == ["vscode", "codex"]
    assert "not on PATH" in str(outcomes)


def test_recording_is_announced_once(project):
    assert "records" in str(project.ws.install(["claude"]))
    assert "records" not in str(project.ws.install(["codex"]))


def test_an_unknown_host_is_wrong_usage_and_installs_nothing(project):
    with pytest.raises(UsageError, match="github-actions"):
        project.ws.install(["claude", "emacs"])
    assert tree(project) == {}


def test_git_and_github_actions_install_beside_the_agent_hosts(project):
    outcomes = project.json("install", "Git", "github-actions", "claude")
    assert all(outcome["files"] for outcome in outcomes)
    assert project.ws.hosts_installed() == ["claude", "git", "github-actions"]
    project.ws.uninstall(project.ws.hosts_installed())
    assert project.ws.hosts_installed() == []


@pytest.fixture
def bare_path(tmp_path):
    """A PATH with git and the shell's tools, and no basecoat."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "sh", "sed"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


@posix
def test_every_hook_command_is_silent_without_basecoat_and_reaches_it_when_there(project, bare_path):
    def run(command):
        env = os.environ | {"PATH": str(bare_path)}
        done = subprocess.run(command, shell=True, cwd=project.root, env=env, input=b"{}", capture_output=True)
        return done.returncode, done.stdout + done.stderr

    registered = [(host, command) for host in NAMES for command in set(commands(hosts.get(host).entries()[0].value))]
    assert {run(command) for _, command in registered} == {(0, b"")}
    (bare_path / "basecoat").write_text('#!/bin/sh\nread -r payload; echo "$payload $1 $2"\n')
    (bare_path / "basecoat").chmod(0o755)
    for host, command in registered:
        assert run(command) == (0, f"{{}} hook {host}\n".encode())


@posix
@pytest.mark.parametrize(("has_basecoat", "tools"), [(False, 0), (True, 6)])
def test_the_committed_server_starts_with_and_without_basecoat(project, bare_path, has_basecoat, tools):
    import anyio
    from mcp import Client, StdioServerParameters

    project.ws.install(["claude"])
    if has_basecoat:
        (bare_path / "basecoat").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m basecoat "$@"\n')
        (bare_path / "basecoat").chmod(0o755)
    entry = json.loads(project.read(".mcp.json"))["mcpServers"]["basecoat"]
    subfolder = project.write("src/app.py", "").parent
    env = os.environ | {"PATH": str(bare_path)}

    async def listed():
        server = StdioServerParameters(command=entry["command"], args=entry["args"], cwd=subfolder, env=env)
        async with Client(server) as client:
            return (await client.list_tools()).tools

    assert len(anyio.run(listed)) == tools


@pytest.mark.parametrize(("existing", "folder"), [("docs/a.md", ".github/agents"), ("agents/a.agent.md", "agents")])
def test_bundled_agents_go_where_the_repository_keeps_its_own(project, existing, folder):
    project.write(existing, "---\nname: a\ndescription: A\n---\nA\n")
    names = [f"{folder}/{name}.agent.md" for name in ("debugger", "memory-curator", "reviewer")]
    assert project.ws.add_agents() == {"created": names, "kept": []}
    assert [problem for problem in project.ws.check()["problems"] if problem["path"] in names] == []


def test_bundled_agents_overwrite_nothing_and_double_no_name(project):
    project.write(".github/agents/debugger.agent.md", "Mine.")
    project.write(".claude/agents/second.md", "---\nname: Reviewer\ndescription: Mine\n---\nMine.\n")
    assert project.ws.add_agents()["created"] == [".github/agents/memory-curator.agent.md"]
    assert project.read(".github/agents/debugger.agent.md") == "Mine."
    assert project.ws.add_agents()["created"] == []


@pytest.mark.parametrize("repair", ["install", "doctor"])
def test_a_server_entry_that_ran_a_script_is_replaced_and_keeps_its_edits(project, repair):
    project.ws.install(["claude", "codex", "gemini"])
    project.write(".mcp.json", project.read(".mcp.json").replace('"alwaysLoad"', '"env": {"A": "1"}, "alwaysLoad"'))
    wanted = tree(project)
    for path in (".mcp.json", ".codex/config.toml", ".gemini/settings.json"):
        project.write(path, project.read(path).replace(json.dumps(stand_in())[1:-1], f"exec sh {OLD_SCRIPT}"))
        assert OLD_SCRIPT in project.read(path)
    project.write(OLD_SCRIPT, "exit")
    project.ws.install(["claude"]) if repair == "install" else project.ws.doctor()
    assert tree(project) == wanted


def test_install_renews_the_lines_of_an_earlier_release_and_doctor_names_them(project):
    def outdated():
        return [check["name"] for check in project.ws.doctor()["checks"] if "another release" in check["message"]]

    claude, vscode, pi = ".claude/settings.json", ".github/hooks/basecoat-vscode.json", ".pi/extensions/basecoat.js"
    project.ws.install(["claude", "vscode", "pi"])
    old, new = hook_command("claude"), json.dumps(in_any_shell(hook_command("claude")))
    edited = project.read(claude).replace(new, json.dumps(f"A=1; {old}"), 1).replace('"timeout": 10', '"timeout": 9')
    project.write(claude, edited)
    wanted = tree(project)
    project.write(claude, edited.replace(new, json.dumps(old)))
    project.write(vscode, re.sub(r',\s*"powershell": .*hook"(?=\n)', "", project.read(vscode)))
    project.write(pi, project.read(pi) + "// older\n")
    assert outdated() == ["claude", "vscode", "pi"]
    project.ws.install(["claude", "vscode", "pi"])
    assert (tree(project), outdated()) == (wanted, [])
