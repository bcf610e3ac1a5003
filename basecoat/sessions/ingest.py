"""From the journal into `turns`. A journal file goes only after its commit, and a repeated event is dropped."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from basecoat import events, state
from basecoat.errors import FormatError
from basecoat.events import LIVE, TRANSCRIPT, Event
from basecoat.model import Progress
from basecoat.sessions import engine, journal
from basecoat.sessions.database import Store, in_batches

BATCH_BYTES = 4_000_000
_LATE_HOOK = 300 * 10**6

_KNOWN = """
    DELETE FROM incoming WHERE n IN (
        WITH stored AS (SELECT session, id, twin FROM turns WHERE n >= $1)
        SELECT n FROM incoming QUALIFY row_number() OVER (PARTITION BY session, id ORDER BY n) > 1
        UNION ALL SELECT new.n FROM incoming new JOIN stored old USING (session, id)
        UNION ALL SELECT new.n FROM incoming new JOIN stored old ON old.session = new.session AND old.twin = new.id
        UNION ALL SELECT new.n FROM incoming new JOIN sessions old ON old.id = new.session AND new.time <= old.horizon)
"""
# A mended turn takes a new number, so that it is mended once and lessons are read from it again.
_MEND = f"""
    UPDATE turns SET role = new.role, ok = new.ok, mark = new.mark, n = new.n,
        text = if(turns.privacy = new.privacy, new.text, turns.text)
    FROM (SELECT DISTINCT ON (session, id) * FROM incoming WHERE source = '{TRANSCRIPT}' ORDER BY n) new
    WHERE turns.n <= $1 AND turns.session = new.session AND turns.{{column}} = new.id
    AND ((turns.role, turns.ok, turns.mark) IS DISTINCT FROM (new.role, new.ok, new.mark)
        OR (new.role = 'user' AND turns.privacy = new.privacy AND turns.text != new.text))
"""
# A fork repeats its parent's records under a new session id. A short id could repeat by chance, so the time must too.
_FORKED = f"""
    DELETE FROM incoming WHERE n IN (
        SELECT new.n FROM (FROM incoming WHERE source = '{TRANSCRIPT}') new JOIN (
            SELECT session, id, time, n FROM incoming WHERE source = '{TRANSCRIPT}'
            UNION ALL SELECT session, id, time, n FROM turns WHERE source = '{TRANSCRIPT}'
            UNION ALL SELECT session, twin, time, n FROM turns WHERE twin IS NOT NULL
            UNION ALL SELECT owner, id, time, 0 FROM tombstones
        ) old (owner, id, time, n) USING (id)
        WHERE old.owner != new.session AND old.n < new.n AND (old.time = new.time OR length(new.id) >= 32))
"""
_UNPAIRED = f"""
    WITH single AS (
        FROM turns WHERE n >= $1 AND twin IS NULL AND source IN ('{LIVE}', '{TRANSCRIPT}')
        AND session IN (SELECT session FROM incoming))
    SELECT session, role, coalesce(command, (list_sort(files), changed = [])::VARCHAR), source, n, epoch_us(time),
        CASE role WHEN 'tool' THEN '' ELSE right(regexp_replace(coalesce(text, ''), '\\s+', '', 'g'), 200) END
    FROM single WHERE session IN (SELECT session FROM single GROUP BY session HAVING count(DISTINCT source) = 2)
    ORDER BY time, n
"""
# The turn keeps the id and the place that it first had, and takes the rest from the transcript, which knows more.
_MERGE = f"""
    CREATE OR REPLACE TEMP TABLE merged AS
    SELECT copy.* REPLACE (
        if(hook.n < copy.n, hook.id, copy.id) AS id, if(hook.n < copy.n, copy.id, hook.id) AS twin,
        least(hook.n, copy.n) AS n, if(copy.mark IS NULL, coalesce(copy.ok, hook.ok), copy.ok) AS ok,
        list_sort(list_distinct(copy.memories || hook.memories)) AS memories)
    FROM pairs JOIN turns hook ON hook.n = pairs.{LIVE} JOIN turns copy ON copy.n = pairs.{TRANSCRIPT};
    UPDATE sessions SET outdated = least(outdated, paired.first) FROM (
        SELECT session, min(time) AS first FROM turns
        WHERE n IN (SELECT {LIVE} FROM pairs UNION ALL SELECT {TRANSCRIPT} FROM pairs) GROUP BY session) paired
    WHERE id = paired.session;
    DELETE FROM turns WHERE n IN (SELECT {LIVE} FROM pairs UNION ALL SELECT {TRANSCRIPT} FROM pairs);
    INSERT INTO turns FROM merged
"""
_TOUCH = """
    INSERT INTO sessions (id, number, turns, first_n)
    SELECT session, (SELECT coalesce(max(number), 0) FROM sessions) + row_number() OVER (ORDER BY min(n)), 0, min(n)
    FROM incoming WHERE session NOT IN (SELECT id FROM sessions) GROUP BY session;
    UPDATE sessions SET outdated = least(outdated, new.first), turns = turns + new.count
    FROM (SELECT session, count(*) AS count, min(time) AS first FROM incoming GROUP BY session) new
    WHERE id = new.session
"""


def ingest(store: Store, progress: Progress | None = None) -> int:
    """Store what is waiting now, and return how many turns were new."""
    waiting = journal.segments(store.repo)
    added = done = 0
    for batch in in_batches(waiting, lambda file: file.stat().st_size, BATCH_BYTES):
        try:
            added += _store(store, [file.read_bytes() for file in batch])
        except (engine.InvalidInputException, engine.ConversionException):
            added += _store(store, [_salvaged(store, file) for file in batch])
        for file in batch:
            file.unlink(missing_ok=True)
        done += len(batch)
        if progress:
            progress(done, len(waiting))
    return added


def _salvaged(store: Store, file: Path) -> bytes:
    """Return the events of a file that the disk has damaged, as far as they can be read. The file itself is kept."""
    text = file.read_text("utf-8", errors="replace")
    kept, at = [], len("[")
    try:
        while at < len(text):
            cells, end = json.JSONDecoder().raw_decode(text, at)
            kept.append(events.parse(Event(*cells)._asdict()))
            at = end + 1
    except (ValueError, TypeError, FormatError):
        file.replace(state.REJECTED.prepare(store.repo, file.name))
    return json.dumps(kept).encode()


def _store(store: Store, segments: list[bytes]) -> int:
    """Store the events in these journal files' contents, and return how many were new."""
    first = store.counter("turns") + 1
    store.rows("CREATE OR REPLACE TEMP TABLE incoming AS FROM turns LIMIT 0")
    store.insert_json("incoming", segments, first)
    sessions = store.rows("SELECT session, count(*), bool_or(source IS NOT NULL) FROM incoming GROUP BY session")
    from_hosts = any(hosted for _, _, hosted in sessions)
    gone = state.forgotten(store.repo, [session for session, _, _ in sessions])
    if gone:
        store.select(gone)
        store.rows("DELETE FROM incoming WHERE session IN (FROM chosen)")
    (oldest,) = store.rows("SELECT min(first_n) FROM sessions WHERE id IN (SELECT session FROM incoming)")[0]
    last = first - 1 + sum(count for _, count, _ in sessions)
    if from_hosts and oldest and oldest <= store.counter("mendable"):
        _mend(store, first, last)
    store.rows(_KNOWN, oldest or first)
    if from_hosts:
        store.rows(_FORKED)
    added = int(store.rows("SELECT count(*) FROM incoming")[0][0])
    if not added:
        return 0
    with store.transaction():
        store.rows("INSERT INTO turns FROM incoming")
        store.rows(_TOUCH)
        store.set_counter("turns", last)
        pairs = _twins(store.rows(_UNPAIRED, oldest or first)) if from_hosts else []
        if pairs:
            store.rows(f"CREATE OR REPLACE TEMP TABLE pairs ({LIVE} BIGINT, {TRANSCRIPT} BIGINT)")
            store.insert("pairs", pairs)
            store.rows(_MERGE)
            added -= len(pairs)
    return added


def _mend(store: Store, first: int, last: int) -> None:
    """Correct the turns that the first version of the store holds and that their transcripts now give differently."""
    with store.transaction():
        mendable = store.counter("mendable")
        if sum(store.rows(_MEND.format(column=column), mendable)[0][0] for column in ("id", "twin")):
            store.rows("UPDATE sessions SET dirty = true WHERE id IN (SELECT session FROM turns WHERE n >= ?)", first)
            store.set_counter("turns", last)


class _Copy(NamedTuple):
    """A turn from a transcript: its number, its time, and the end of its text."""

    n: int
    time: int
    ending: str


def _ends_alike(role: str, live: str, copy: str) -> bool:
    """Return whether two endings are of one text. Some hosts give a hook all of a turn's replies joined."""
    return live == copy or (role == "assistant" and bool(copy) and live.endswith(copy))


def _twins(rows: list[tuple[Any, ...]]) -> list[tuple[int, int]]:
    """Pair each turn that a hook recorded with the same turn from the transcript: equal content, nearest in time."""
    copies = defaultdict(list)
    for session, role, call, source, n, time, ending in rows:
        if source == TRANSCRIPT:
            copies[session, role, call if role == "tool" else ""].append(_Copy(n, time, ending))
    pairs = []
    for session, role, call, source, n, time, ending in rows:
        if source == LIVE:
            group = copies[session, role, call if role == "tool" else ""]
            alike = [copy for copy in group if _ends_alike(role, ending, copy.ending)]
            # "Go on" typed today is not the "go on" that was imported last week.
            same = [copy for copy in alike if copy.n > n or abs(copy.time - time) < _LATE_HOOK]
            if same:
                nearest = min(same, key=lambda copy: abs(copy.time - time))
                group.remove(nearest)
                pairs.append((n, nearest.n))
    return pairs
