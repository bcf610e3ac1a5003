"""Notes, for the hook of the next session, how the last work on each branch ended."""

from basecoat import safety, state
from basecoat.model import one_line
from basecoat.sessions import branches
from basecoat.sessions.database import Store

_SESSIONS = 30
_LAST_WORK = f"""
    SELECT id, session, epoch_ms(started) // 1000, epoch_ms(ended) // 1000, coalesce(task, ''), outcome,
        coalesce(validation, 'ran no check'), changed[:3]
    FROM units
    WHERE len(changed) > 0 OR outcome <> 'unverified'
    QUALIFY row_number() OVER (PARTITION BY session ORDER BY started DESC) = 1
    ORDER BY ended DESC LIMIT {_SESSIONS}
"""


def note(store: Store) -> None:
    """Keep each branch's last task that changed or checked something, unless its checks passed."""
    repo = store.repo
    seen = set()
    unfinished = {}
    for id, session, started, ended, task, outcome, validation, changed in store.rows(_LAST_WORK):
        branch = branches.of_session(repo, session, ended)
        if not branch or branch in seen:
            continue
        seen.add(branch)
        work = f"changed {one_line(', '.join(changed), 120)}; " if changed else ""
        summary = f"{one_line(task, 120)} ({work}{validation})"
        if task and outcome != "passed" and not safety.scan(summary):
            failed = outcome == "failed"
            unfinished[branch] = {"id": id, "session": session, "time": started, "summary": summary, "failed": failed}
    if unfinished != state.UNFINISHED.read(repo):
        state.UNFINISHED.write(repo, unfinished, durable=False)
