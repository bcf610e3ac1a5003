"""The org repository and team usage."""

from typing import TypedDict

from basecoat import background, files, settings, state
from basecoat.jobs.checkout import Checkout
from basecoat.org import remotes
from basecoat.org.age import OrgStatus, status
from basecoat.org.sync import HURRIED, UNATTENDED, Sync, Synced
from basecoat.repo import CONFIG


class Connected(TypedDict):
    url: str
    path: str
    credentials_dropped: bool


def org_connect(ws: Checkout, url: str) -> Connected:
    """Name the org repository in the project's settings, without any credentials. Nothing is contacted."""
    is_path = bool(url) and (ws.repo.cwd / url).is_dir()
    full = remotes.org_url(str(ws.repo.cwd / url) if is_path else url, ws.repo.cwd)
    public = remotes.without_credentials(full)
    with ws.repo.writing():
        settings.change(files.inside(ws.repo.root, CONFIG), "org.url", public)
    ws.repo.reload()
    remotes.note_named(ws.repo, remotes.Remote(public, ws.repo.root))
    return {"url": public, "path": CONFIG, "credentials_dropped": public != full}


def sync(
    ws: Checkout, *, force: bool = False, leave: bool = False, org: bool = True, unattended: bool = False
) -> Synced:
    """Pull the org's memories and exchange usage. A remote that fails is named in `errors`, and changes nothing.

    `force` accepts a rewritten or emptied org history. `leave` removes this clone's usage from the remotes.
    An `unattended` sync reaches only the remotes that a person has synced with before.
    """
    ws.repo.reload()
    job = Sync(ws.files, UNATTENDED if unattended else None, force=force)
    return job.leave() if leave else indexed(ws, job.run(org=org))


def sync_before_push(ws: Checkout) -> None:
    """Sync for the pre-push hook, without waiting. Does nothing before this clone's first `sync`."""
    if not state.JOINED.names(ws.repo):
        return
    if ws.repo.settings["background"]:
        background.start(ws.repo.root, "sync", "--unattended")
    else:
        Sync(ws.files, HURRIED).run()


def org_refresh(ws: Checkout) -> Synced:
    """Pull the org's files, if this user has synced that very URL before. Nothing is pushed."""
    return indexed(ws, Sync(ws.files, UNATTENDED).refresh())


def indexed(ws: Checkout, result: Synced) -> Synced:
    """Update the index if a sync brought something, so that no lookup or hook has to. Returns `result`."""
    if any(part and part["changed"] for part in (result["org"], result["usage"])):
        ws.files.refresh()
    return result


def org_status(ws: Checkout) -> OrgStatus:
    """Return the age of the org's copy and the number of active contributors. Nothing is contacted."""
    return status(ws.repo)
