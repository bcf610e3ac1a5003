"""A repository that 0.1.0 set up, before and after `doctor --upgrade`."""

import json

import pytest

from basecoat import hosts
from basecoat.hosts.entries import is_from_first_release

SETTINGS = ".claude/settings.json"
HOOK = {"type": "command", "command": "command -v basecoat >/dev/null && exec basecoat hook claude || true"}
INDEX = ".github/instructions/memory-index.instructions.md"


@pytest.fixture
def old(project):
    project.write(SETTINGS, json.dumps({"hooks": {"SessionStart": [{"hooks": [HOOK]}]}}))
    project.write("src/pay.py", "")
    project.ws.remember("Match *.py files only.", subject="pay:hot", apply_to="src/**", when="code")
    project.ws.remember("Amounts are whole cents.", subject="pay:cold", apply_to="src/**")
    project.ws.promote("pay:hot", to="L2")
    project.commit()
    return project


def statuses(found):
    return [check["status"] for check in found["checks"] if check["name"] == "upgrade"]


def test_until_the_upgrade_generated_text_is_what_the_first_release_writes(old):
    assert old.git("ls-files", ".github", ".claude").split() == [SETTINGS, INDEX]
    assert "| src/** | Match *.py files only. | pay:hot |\n\n<!-- basecoat:end" in old.read(INDEX)
    assert statuses(old.ws.doctor()) == ["warning"]
    assert old.ws.compile(check=True)["changed"] == []


def test_until_the_upgrade_doctor_names_the_missing_hook_and_says_when_to_install_it(old):
    old.ws.install("claude")
    old.git("checkout", SETTINGS)  # The server stays, beside the old hooks.
    about_claude = [check["message"] for check in old.ws.doctor()["checks"] if check["name"] == "claude"]
    assert "PreToolUse" in about_claude[0] and "`basecoat install claude`" in about_claude[0]
    assert all(message.endswith("only once everybody has upgraded") for message in about_claude)


def test_only_the_install_that_replaces_the_last_old_hooks_says_that_everybody_must_upgrade(old):
    def warns(host):
        return any("doctor --upgrade" in note for note in old.ws.install(host)[-1]["notes"])

    assert [warns("codex"), warns("claude"), warns("claude")] == [False, True, False]


def test_one_run_upgrades_and_a_second_changes_nothing(old):
    old.write(
        ".basecoat/memories/t/tests.md", "---\nsubject: t:tests\nsource: AGENTS.md:3\n---\nTesting: Use pytest.\n"
    )
    assert statuses(old.json("doctor", "--upgrade")) == ["repaired", "repaired"]
    assert "PreToolUse" in old.read(SETTINGS)
    assert json.dumps(HOOK["command"]) not in old.read(SETTINGS)
    assert 'min_version: "0.2.0"' in old.read(".basecoat/config.yaml")
    assert "whole cents" in "".join(file.read_text() for file in old.root.glob(".claude/rules/*"))
    assert old.ws.status()["without_cues"] == []
    assert statuses(old.ws.doctor(upgrade=True)) == ["ok"]
    assert statuses(old.ws.doctor()) == []


@pytest.mark.parametrize("name", hosts.NAMES)
def test_a_new_install_is_not_taken_for_an_old_one(project, name):
    project.ws.install(name)
    assert not is_from_first_release(project.read(hosts.get(name).entries()[0].file))
