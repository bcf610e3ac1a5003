"""The store's tables, as an ordered list of migrations. Add to the end, and never edit one that has shipped.

`turns`, `entries` and `pins` are the record. The rest of a session is worked out again: whole if it is `dirty`, else
from the time that it is `outdated`. At or before its `horizon`, retention has removed the turns and nothing changes.
Times are UTC. `turns.n` numbers turns as they arrive, and `sessions.first_n` lets a query skip the older blocks.
"""

MIGRATIONS = (
    """
    CREATE TABLE turns (
        session VARCHAR, id VARCHAR, time TIMESTAMP, role VARCHAR, text VARCHAR, speaker VARCHAR, tool VARCHAR,
        ok BOOLEAN, files VARCHAR[], refs VARCHAR[], privacy VARCHAR, host VARCHAR, command VARCHAR, changed VARCHAR[],
        memories VARCHAR[], source VARCHAR, twin VARCHAR, n BIGINT);
    CREATE TABLE sessions (
        id VARCHAR, number BIGINT, host VARCHAR, started TIMESTAMP, ended TIMESTAMP, turns BIGINT,
        horizon TIMESTAMP DEFAULT '-infinity', dirty BOOLEAN DEFAULT true, first_n BIGINT);
    CREATE TABLE files (session VARCHAR, event VARCHAR, time TIMESTAMP, path VARCHAR, action VARCHAR);
    CREATE TABLE refs (session VARCHAR, event VARCHAR, time TIMESTAMP, kind VARCHAR, value VARCHAR);
    CREATE TABLE units (
        id VARCHAR, session VARCHAR, event VARCHAR, started TIMESTAMP, ended TIMESTAMP, agent VARCHAR, type VARCHAR,
        text VARCHAR, task VARCHAR, result VARCHAR, outcome VARCHAR, validation VARCHAR, quality DOUBLE,
        files VARCHAR[], changed VARCHAR[], refs VARCHAR[], memories VARCHAR[], turns BIGINT);
    CREATE TABLE pins (session VARCHAR, unit VARCHAR);
    CREATE TABLE entries (
        id VARCHAR, session VARCHAR, event VARCHAR, time BIGINT, title VARCHAR, text VARCHAR, category VARCHAR,
        files VARCHAR[], tags VARCHAR[]);
    CREATE TABLE lessons (
        id VARCHAR, session VARCHAR, event VARCHAR, time BIGINT, kind VARCHAR, text VARCHAR, own BOOLEAN,
        files VARCHAR[]);
    CREATE TABLE tombstones (owner VARCHAR, id VARCHAR, time TIMESTAMP);
    CREATE TABLE counters (name VARCHAR, value BIGINT);
    """,
    # Version 1 took some machine text for the user's. Its turns are `mendable` by importing their transcripts again.
    """
    ALTER TABLE turns ADD COLUMN mark VARCHAR;
    ALTER TABLE sessions ADD COLUMN outdated TIMESTAMP;
    INSERT INTO counters SELECT 'mendable', value FROM counters WHERE name = 'turns';
    UPDATE turns SET role = 'assistant', mark = 'plan'
    WHERE role = 'user' AND source IS NOT NULL AND starts_with(text, 'Implement the following plan:' || chr(10));
    UPDATE turns SET role = 'tool', tool = 'notification'
    WHERE role = 'user' AND source IS NOT NULL AND (
        starts_with(text, '<task-notification>') OR starts_with(text, 'Unknown skill: ')
        OR regexp_full_match(text, '(?s)\\s*<system_instruction>.*</system.instruction>\\s*'));
    UPDATE sessions SET dirty = true;
    DELETE FROM counters WHERE name = 'lessons';
    """,
)

PUBLIC = ("sessions", "turns", "files", "refs", "units")
