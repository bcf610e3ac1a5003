"""Events, and every place where their text could be."""

import io
import json
from pathlib import Path

import duckdb

from basecoat import state
from basecoat.search.index import Index
from basecoat.search.tags import LESSON
from basecoat.sessions import turn_index

CAPTURES = Path(__file__).with_name("captures")


def event(id, text="", role="user", session="s1", minute=0, **more):
    time = f"2026-03-04T{10 + minute // 60}:{minute % 60:02}:00Z"
    return {"session": session, "id": str(id), "time": time, "role": role, "text": text, **more}


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def load(project, records, name="events.jsonl"):
    file = project.root.parent / name
    file.write_text(jsonl(records))
    return project.ws.session_import([file])


def fix(session="s1", topic="migration"):
    """A task that fails, changes a file, passes and is committed."""
    test = {"tool": "Bash", "command": "pytest tests/db"}
    turns = [
        ("user", f"Hello! The {topic} test is flaky on CI, please fix it. See #12.", {}),
        ("tool", "", {"tool": "Read", "files": ["db/schema.py"], "ok": True}),
        ("tool", "deadlock detected", {**test, "ok": False}),
        ("tool", "", {"tool": "Edit", "files": [f"db/{topic}.py"], "ok": True, "memories": ["db:locks"]}),
        ("tool", "4 passed", {**test, "ok": True}),
        ("assistant", "All set. It was flaky because two workers took the advisory lock in a different order.", {}),
        ("user", "ok, commit it", {}),
        ("tool", "[main 1a2b3c4] Order the locks", {"tool": "Bash", "command": "git commit -am x", "ok": True}),
        ("assistant", "Done.", {}),
    ]
    return [event(at, text, role, session, at, **more) for at, (role, text, more) in enumerate(turns)]


def column(project, query):
    return [next(iter(row.values())) for row in project.ws.session_sql(query)]


def texts(project):
    return column(project, "SELECT text FROM turns WHERE text IS NOT NULL ORDER BY time, n")


def exported(project, *sessions):
    out = io.StringIO()
    project.ws.session_export(out, sessions)
    return out.getvalue()


def store_file(project):
    return state.STORE.path(project.ws.repo)


def indexed(project, **where):
    """The turns and units that meet these conditions. Lessons are left out unless they are asked for."""
    items = turn_index.open_index(project.ws.repo).items(**where)
    return [item for item in items if (LESSON in item.tags) == (where.get("mark") == LESSON)]


def everything(project):
    """All bytes under the state folder, and, as both compress, all that the tables and the index hold."""
    repo = project.ws.repo
    found = [file.read_bytes().decode("latin-1") for file in repo.state.rglob("*") if file.is_file()]
    if state.STORE.exists(repo):
        with duckdb.connect(store_file(project), read_only=True) as db:
            found += [repr(db.sql(f"FROM {table}").fetchall()) for (table,) in db.sql("SHOW TABLES").fetchall()]
        search = Index(turn_index.folder(repo))
        found += [repr(search.items()), repr(search.searcher.terms_with_prefix("words", ""))]
    return "\n".join(found)
