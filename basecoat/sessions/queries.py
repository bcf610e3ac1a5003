"""Reading the store: lists, one item whole, the export, and a user's SQL. Today's privacy setting applies to all."""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Any, TextIO, cast

from basecoat import events, state
from basecoat.errors import BasecoatError, NotFoundError, UsageError
from basecoat.events import Event
from basecoat.model import one_line
from basecoat.sessions import engine, people, privacy
from basecoat.sessions.database import CONFIG, Store, in_batches, quoted
from basecoat.sessions.schema import PUBLIC
from basecoat.sessions.turns import SUMMARY, TURN_ID

Record = dict[str, Any]

NEIGHBOURS = 3
MAX_SHOWN = 200
_ROWS_AT_ONCE = 5000

_SESSIONS = """
    SELECT id, host, started, ended, turns, coalesce(units, 0) AS units, coalesce(title, '') AS title
    FROM sessions LEFT JOIN (
        SELECT session AS id, count(*) AS units, arg_min(task, started) AS title FROM units GROUP BY session) USING (id)
    WHERE (turns > 0 OR units > 0)
"""
_UNITS = """
    SELECT id, 'unit' AS kind, 'L3' AS tier, * EXCLUDE (id), id IN (SELECT unit FROM pins) AS pinned FROM units
"""
_TURNS = f"""
    SELECT {TURN_ID} AS id, 'turn' AS kind, 'L3' AS tier, session, id AS event, time, role, speaker,
        coalesce(text, '') AS text, tool, command, ok, mark, files, changed, refs, privacy
    FROM (SELECT *, row_number() OVER (ORDER BY time, n) AS place FROM turns WHERE session = $1)
"""
_NAMED = """($1 = '[]' OR list_contains(from_json($1, '["VARCHAR"]'), session))"""
_COMPRESSED = f"""
    SELECT {", ".join(Event._fields)} FROM (
        (FROM turns LIMIT 0) UNION ALL BY NAME
        SELECT session, units.id, units.started AS time, 'assistant' AS role, text, '{SUMMARY}' AS speaker, files,
            refs, 'redact' AS privacy, host, changed, memories, number
        FROM units JOIN sessions ON session = sessions.id WHERE units.ended <= horizon AND {_NAMED})
    ORDER BY number, time
"""
_WORDS = {"turns": ("text", "command"), "units": ("text", "task", "result", "validation")}


def _screened(store: Store, sql: str, *values: object) -> list[Record]:
    """Return rows ready for JSON, screened by today's `privacy`. Text outside turns was redacted when made."""
    mode = store.repo.settings["privacy"]
    records = store.records(sql, *values)
    for record in records:
        tighten = record.get("privacy", "redact") in privacy.looser(mode)
        for key, value in record.items():
            if hasattr(value, "isoformat"):
                record[key] = value.isoformat() + "Z"
            elif key in ("title", *_WORDS["units"]):
                record[key] = privacy.screen(value or "", mode if tighten else "allow")
            elif tighten and value and key == "command":
                record[key] = privacy.screen(value, mode)
            elif tighten and value and key == "speaker":
                record[key] = privacy.screen(value, "redact")
    return records


def sessions(store: Store, file: str | None, since: int | None, limit: int) -> list[Record]:
    touched = "id IN (SELECT session FROM files WHERE path = $1 OR starts_with(path, $1 || '/') OR $1 = '.')"
    kept = "id IN (SELECT session FROM units WHERE list_contains(files, $1))"
    where = f"AND ($1 IS NULL OR {touched} OR {kept}) AND ($2 IS NULL OR epoch(ended) >= $2)"
    return _screened(store, f"{_SESSIONS} {where} ORDER BY ended DESC, id LIMIT $3", file, since, limit or None)


def totals(store: Store) -> tuple[int, int]:
    """Return how many sessions are listed, and how many turns those have."""
    sessions, turns = store.rows(f"SELECT count(*), coalesce(sum(turns), 0) FROM ({_SESSIONS})")[0]
    return sessions, turns


def session_id(store: Store, given: str) -> str:
    """Return the session with this id, or the only one whose id starts with these eight or more characters."""
    name = privacy.name(given)
    fits = "id = $1 OR (length($1) >= 8 AND starts_with(id, $1) AND regexp_full_match(id, '[0-9a-f-]{32,}'))"
    found: list[str] = [id for (id,) in store.rows(f"SELECT id FROM sessions WHERE {fits} ORDER BY id LIMIT 3", name)]
    if name in found or len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"{given} could be {found[0]} or {found[1]}; give more of the id")
    raise NotFoundError(f"no session has the id {given}; `basecoat session list` shows them")


def show(store: Store, id: str) -> Record:
    """Return a session with its units, a unit with its turns and neighbours, or a turn with its neighbours."""
    if id.startswith("turn/") and (found := store.rows(f"SELECT session, id FROM turns WHERE {TURN_ID} = ?", id)):
        session, event = found[0]
        around = _turns(store, session, event, NEIGHBOURS, NEIGHBOURS)
        at = next(at for at, turn in enumerate(around) if turn["event"] == event)
        return around[at] | {"before": around[:at], "after": around[at + 1 :]}
    if id.startswith("unit/") and (found := store.rows("SELECT session FROM units WHERE id = ?", id)):
        units = _screened(store, f"{_UNITS} WHERE session = ? ORDER BY started, rowid", found[0][0])
        at, unit = next((at, unit) for at, unit in enumerate(units) if unit["id"] == id)
        return unit | {
            "trail": {key: unit[key] for key in ("task", "memories", "result", "validation")},
            "events": _turns(store, unit["session"], unit["event"], 0, min(unit["turns"], MAX_SHOWN) - 1),
            "before": units[max(at - 1, 0) : at],
            "after": units[at + 1 : at + 2],
        }
    entry = _screened(store, "SELECT id, session, event, title, text, category FROM entries WHERE id = ?", id)
    if entry:
        return entry[0] | {"kind": "lesson", "tier": "L3"}
    session = session_id(store, id)
    overview = _screened(store, f"{_SESSIONS} AND id = ?", session)
    if not overview:
        raise NotFoundError(f"the session {id} was deleted by `retention.delete_days`")
    units = _screened(store, f"{_UNITS} WHERE session = ? ORDER BY started, rowid", session)
    return overview[0] | {
        "kind": "session",
        "tier": "L3",
        "session": session,
        "text": "\n".join(unit["text"] for unit in units if unit["text"]),
        "units": units,
        "events": _screened(store, f"{_TURNS} ORDER BY place LIMIT {MAX_SHOWN}", session),
    }


def _turns(store: Store, session: str, event: str, before: int, after: int) -> list[Record]:
    window = "QUALIFY place - max(place) FILTER (event = $2) OVER () BETWEEN -$3::BIGINT AND $4 ORDER BY place"
    return _screened(store, f"{_TURNS} {window}", session, event, before, after)


def export(store: Store, out: TextIO, chosen: Sequence[str], *, anonymous: bool = False) -> int:
    """Write events in the neutral format. A unit whose turns retention has removed stands in for them."""
    mode, count = store.repo.settings["privacy"], 0
    names = json.dumps([session_id(store, given) for given in chosen])
    pinned = set(store.rows("SELECT units.session, event FROM units JOIN pins ON unit = id"))
    pinned |= set(store.rows("SELECT session, unit FROM pins"))
    replacer = None
    if anonymous or store.repo.settings["privacy.names"] == "replace":
        replacer = people.for_export(store.repo, store.rows)
    rows = chain(store.rows(_COMPRESSED, names), store.turns(", ".join(Event._fields), _NAMED, names))
    for event in map(Event._make, rows):
        event = event._replace(time=cast(datetime, event.time).isoformat() + "Z", text=event.text or "")
        if event.privacy in privacy.looser(mode):
            text, command = privacy.screen(event.text, mode), privacy.screen(event.command, mode)
            speaker = privacy.screen(event.speaker, "redact")
            event = event._replace(text=text, command=command, speaker=speaker, privacy=mode)
        marks = {"pinned": True} if (event.session, event.id) in pinned else {}
        if replacer:
            event = people.without_names(event, replacer)
        if replacer and anonymous:
            event = people.without_names_in_ids(event, replacer)
        record = events.to_record(event) | marks
        out.write(json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS) + "\n")
        count += 1
    return count


# JSON allows these raw, but a terminal obeys some, and many programs end a line at others.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}


def sql(store: Store, query: str) -> list[Record]:
    """Run one SELECT where it can reach nothing but the tables."""
    mode = store.repo.settings["privacy"]
    stricter = store.rows("SELECT 1 FROM turns WHERE contains(?, privacy) LIMIT 1", " ".join(privacy.looser(mode)))
    if not stricter and mode != "block":
        return _select(store.db, query)
    store.db.close()
    with engine.connect(config=CONFIG | {"temp_directory": str(state.SQL_SPILL.prepare(store.repo))}) as db:
        _copy_screened(Store(store.repo, db), mode)
        return _select(db, query)


def _copy_screened(copy: Store, mode: str) -> None:
    copy.rows(f"ATTACH {quoted(state.STORE.path(copy.repo))} AS stored (READ_ONLY)")
    for table in PUBLIC:
        copy.rows(f"CREATE TABLE {table} AS FROM stored.{table}")
    copy.rows("CREATE TABLE screened (n BIGINT, text VARCHAR, command VARCHAR, speaker VARCHAR)")
    unredacted = copy.turns("n, text, command, speaker", "privacy = 'allow'")
    screened = ((n, *(privacy.screen(text, "redact") for text in texts)) for n, *texts in unredacted)
    for batch in in_batches(screened, lambda _: 1, _ROWS_AT_ONCE):
        copy.insert("screened", batch)
    copy.rows("""
        UPDATE turns SET text = new.text, command = new.command, speaker = new.speaker, privacy = 'redact'
        FROM screened new WHERE turns.n = new.n; DROP TABLE screened; DETACH stored""")
    if mode == "block":
        for table, columns in _WORDS.items():
            copy.rows(f"UPDATE {table} SET {', '.join(f'{column} = NULL' for column in columns)}")


def _select(db: "engine.DuckDBPyConnection", query: str) -> list[Record]:
    # Without external access, the store's own file could still be read as bytes.
    db.execute("SET enable_external_access = false; SET disabled_filesystems = 'LocalFileSystem'")
    db.execute("SET lock_configuration = true")
    try:
        statements = db.extract_statements(query)
        if len(statements) != 1 or statements[0].type != engine.StatementType.SELECT:
            raise BasecoatError(f"the store is read-only here; give one SELECT over {', '.join(PUBLIC)}")
        rows = db.execute("SELECT to_json(_result) FROM query(?) _result", [query]).fetchall()
    except (engine.IOException, engine.FatalException):
        raise
    except engine.Error as error:
        cause = one_line(str(error).partition("\nLINE")[0], 400)
        raise BasecoatError(f"{cause} (the tables are {', '.join(PUBLIC)}; try `DESCRIBE turns`)") from None
    return [json.loads(row, parse_constant=lambda _: None) for (row,) in rows]
