"""OpenCode and pi: their plugin files, and OpenCode's database."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.hooks.hosts import Session, memory

PLUGINS = {"opencode": ".opencode/plugins/basecoat.js", "pi": ".pi/extensions/basecoat.js"}
SCHEMA = """
CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, time_created);
CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
CREATE TABLE IF NOT EXISTS part (id, message_id, data);
"""
BEGAN = 1_790_000_000_000


@pytest.mark.parametrize(("host", "path"), PLUGINS.items())
def test_a_plugin_is_renewed_and_removed_until_its_first_line_is_deleted(project, host, path):
    assert project.ws.install([host])[0]["files"] == [path]
    assert project.ws.hosts_installed() == [host]
    written = project.read(path)
    project.write(path, written.replace("\n", "\r\n"))
    assert project.ws.install([host])[0]["files"] == []
    project.write(path, written + "// older\n")
    project.ws.install([host])
    assert project.read(path) == written
    project.ws.uninstall()
    assert not (project.root / path).parent.parent.exists()

    project.write(path, written.partition("\n")[2])
    assert project.ws.install([host])[0]["files"] == project.ws.uninstall([host])[0]["files"] == []


@pytest.mark.parametrize("host", PLUGINS)
def test_no_agents_md_is_written_that_would_hide_a_claude_md(project, host):
    project.write("CLAUDE.md", "Be brief.\n")
    memory(project, "team:release", "Releases are cut on Tuesdays.", tier="L2")
    project.ws.install([host])
    assert not (project.root / "AGENTS.md").exists()
    assert "Tuesdays" in Session(project, host).start()


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (tmp_path / "opencode").mkdir()
    return tmp_path / "opencode" / "opencode.db"


def store(database, session, folder, messages, *, parent=None, began=BEGAN):
    with closing(sqlite3.connect(database)) as db, db:
        db.executescript(SCHEMA)
        db.execute("INSERT INTO session VALUES (?, ?, ?, ?)", (session, parent, str(folder), began))
        for number, (header, part) in enumerate(messages):
            id, created = f"{session}{number}", BEGAN + number * 1000
            data = json.dumps(header | {"time": {"created": created}})
            db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (id, session, created, data))
            db.execute("INSERT INTO part VALUES (?, ?, ?)", (id, id, json.dumps(part)))


def said(role, text, **part):
    return {"role": role}, {"type": "text", "text": text, **part}


def ran(command, second, **state):
    state |= {"input": {"command": command}, "time": {"end": BEGAN + second * 1000}}
    return {"role": "assistant"}, {"type": "tool", "tool": "bash", "callID": command, "state": state}


def test_opencodes_sessions_of_this_clone_are_imported_once(project, database, tmp_path):
    refusal = "The user rejected permission to use this specific tool call with the following feedback: Use uv."
    messages = [
        said("user", "Mend the build."),
        said("user", "The text of an attached file.", synthetic=True),
        ran("make", 2, status="completed", output="No rule.", metadata={"exit": 2}),
        ran("pip install", 3, status="error", error=refusal),
        ran("sleep 9", 4, status="running"),
        ({"role": "assistant", "summary": True}, {"type": "text", "text": "A summary."}),
        said("assistant", "Mended."),
    ]
    store(database, "ses_a", project.root, messages)
    store(database, "ses_fork", project.root, messages, began=BEGAN + 1)
    store(database, "ses_child", project.root, [said("user", "Look around.")], parent="ses_a")
    store(database, "ses_other", tmp_path, [said("user", "Another project.")])
    project.json("session", "import")
    turns = project.json("session", "sql", "SELECT session, role, coalesce(text, '') AS text, ok FROM turns ORDER BY n")
    assert [tuple(turn.values()) for turn in turns] == [
        ("ses_a", "user", "Mend the build.", None),
        ("ses_a", "tool", "No rule.", False),
        ("ses_a", "tool", "", None),
        ("ses_a", "user", "Use uv.", None),
        ("ses_a", "assistant", "Mended.", None),
    ]
    assert project.json("session", "import")["unchanged"] == 3


def test_a_damaged_database_is_named_and_stops_nothing(project, database):
    database.write_bytes(b"torn" * 500)
    (skipped,) = project.json("session", "import")["skipped"]
    assert "not a database" in skipped["message"]
