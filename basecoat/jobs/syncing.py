"""The org repository and team usage."""

from typing import TypedDict

from basecoat import background, files, settings, state
from basecoat.errors import BasecoatError
from basecoat.jobs.checkout import Checkout
from basecoat.model import Problem
from basecoat.org import policy, remotes
from basecoat.org.age import OrgStatus, status
from basecoat.org.sync import HURRIED, UNATTENDED, Sync, Synced
from basecoat.repo import CONFIG, ORG_FOLDER, ORG_HOT_INDEX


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


def org_problems(ws: Checkout) -> list[Problem]:
    """Return what is wrong with the org's URL, and with the org memories kept in this working tree."""
    found = []
    try:
        remotes.of_org(ws.repo)
    except BasecoatError as error:
        found.append((CONFIG, "error", str(error)))
    url, file = ws.repo.settings["org.url"], ws.repo.root / CONFIG
    if "@" in url and url != remotes.without_credentials(url) and file.is_file() and url in files.read_text(file):
        found.append((CONFIG, "error", "`org.url` holds credentials; revoke them, and use a credential helper"))
    home = org_folder(ws)
    if home is not None:
        folder = f"{home}memories/"
        entries = [entry for entry in ws.catalog().memories(scope="org") if entry.path.startswith(folder)]
        found += policy.problems(entries, folder)
    return found


def org_folder(ws: Checkout) -> str | None:
    """Return the prefix of org files that this repository itself tracks, if it has any."""
    folder = ws.repo.root / ORG_FOLDER
    if ws.repo.is_org:
        return ""
    if (folder / ORG_HOT_INDEX).exists() and not (folder / ".git").exists():
        return f"{ORG_FOLDER}/"
    return None
