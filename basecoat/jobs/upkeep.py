"""The heavy work that hooks leave to a background process."""

from collections.abc import Callable
from functools import partial
from typing import TypedDict

from basecoat import state
from basecoat.errors import BusyError
from basecoat.jobs import indexing, moving, recording, syncing
from basecoat.jobs.checkout import Checkout
from basecoat.org import schedule
from basecoat.sessions import hook_log, importing


class Maintained(TypedDict):
    ran: bool
    failed: dict[str, str]


def maintain(ws: Checkout, *, rebuild: bool = False) -> Maintained:
    """Do the heavy work that hooks leave behind. If another process is at it, that one is asked to go round again.

    Returns whether it `ran`, and the jobs that `failed`, each with its reason, which are also kept for `doctor`.
    """
    wanted = state.MAINTAIN_WANTED.prepare(ws.repo)
    wanted.touch()
    ran, failed = False, {}
    try:
        while wanted.exists():
            with state.MAINTAIN_WANTED.locked(ws.repo, wait=0):
                wanted.unlink(missing_ok=True)
                failed = _upkeep(ws, rebuild and not ran)
                state.MAINTAIN_FAILURES.write(ws.repo, failed, durable=False)
            ran = True
    except BusyError:
        pass
    return {"ran": ran, "failed": failed}


def failures(ws: Checkout) -> dict[str, str] | None:
    """Return the jobs that failed the last time that `maintain` ran, or None if it never has."""
    return state.MAINTAIN_FAILURES.read(ws.repo) if state.MAINTAIN_FAILURES.exists(ws.repo) else None


def _drain(ws: Checkout) -> None:
    importing.wait_for_hosts(ws.repo)
    recording.drain(ws)


def _move_personal(ws: Checkout) -> None:
    moving.promote(ws, shared=False)
    ws.files.refresh()


def _refresh_org(ws: Checkout) -> None:
    if schedule.is_due(ws.repo):
        syncing.org_refresh(ws)


def _upkeep(ws: Checkout, rebuild: bool) -> dict[str, str]:
    """Run each job, and return the reasons of those that failed."""
    jobs: dict[str, Callable[[], object]] = {
        "index": ws.files.rebuild if rebuild else ws.catalog,
        "sessions": partial(_drain, ws),
        "personal": partial(_move_personal, ws),
        "org": partial(_refresh_org, ws),
        "vectors": partial(indexing.embed, ws),
        "logs": partial(hook_log.prune, ws.repo),
    }
    failed = {}
    for name, job in jobs.items():
        try:
            job()
        except Exception as error:  # Nobody sees this process, so even a bug is kept, and costs only its job.
            failed[name] = str(error) or type(error).__name__
    return failed
