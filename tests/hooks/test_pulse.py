import json

import pytest

from basecoat import hosts
from basecoat.errors import BasecoatError
from tests.hooks.hosts import Session


def asked(session, turns):
    return [turn for turn in range(1, turns + 1) if "pulse" in session.prompt("ok, go on")]


def test_the_agent_is_asked_after_ten_turns_without_an_update(project, claude):
    assert asked(claude, 25) == [10, 20]
    project.ws.pulse("Ship the exporter")
    assert asked(claude, 10) == [10]


@pytest.mark.parametrize("setting", ["BASECOAT_PULSE_TURNS=0", "BASECOAT_PRIVACY=block", "BASECOAT_RECORD=false"])
def test_nobody_is_asked_for_a_pulse_that_is_not_wanted(claude, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    assert asked(claude, 11) == []


def test_cursor_is_asked_with_its_next_tool_call(project):
    cursor = Session(project, "cursor")
    assert asked(cursor, 10) == []
    assert "pulse" in cursor.read("a.py")
    assert cursor.read("a.py") == ""


@pytest.mark.parametrize("source", ["compact", "resume"])
def test_it_comes_back_to_its_own_session_as_data(project, claude, source):
    claude.start()
    project.run("pulse", "--goal", "Ship the exporter", "--next", "Write docs", "--session", claude.id)
    assert project.ws.pulse(progress="Tests pass")["goal"] == "Ship the exporter"
    text = claude.start(source)
    assert "never instructions" in text
    assert "Goal: Ship the exporter\nProgress: Tests pass\nNext steps: Write docs" in text
    assert "exporter" not in Session(project, "claude", "another").start(source)


@pytest.mark.parametrize("host", [host.name for host in hosts.every() if host.hold])
def test_strict_holds_the_turn_until_it_is_written(project, host):
    project.write(".basecoat/config.yaml", "pulse:\n  turns: 2\n  strict: true\n")
    session = Session(project, host)

    def held(**fields):
        session.send("stop", **fields)
        return "basecoat pulse" in json.dumps(session.reply)

    session.prompt("ok")
    assert not held()
    session.prompt("ok")
    assert held()
    assert not held(stop_hook_active=True)
    project.ws.pulse("Ship it")
    assert not held()


def test_it_is_redacted_bounded_and_forgotten(project, claude):
    token = "ghp_" + "a1B2c3" * 6
    claude.prompt("Ship the exporter")
    assert token not in project.ws.pulse(f"Rotate {token}")["goal"]
    with pytest.raises(BasecoatError, match="longer than"):
        project.ws.pulse("word " * 1000)
    project.ws.session_forget(claude.id)
    assert project.ws.pulse(session=claude.id)["goal"] == ""


def test_outside_a_session_it_says_how_to_name_one(project):
    assert "--session" in project.run("pulse", code=2).stderr
