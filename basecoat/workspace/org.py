"""The org repository and team usage."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from basecoat.errors import BasecoatError, UsageError
from basecoat.model import Problem, Several, counted, several
from basecoat.repo import CONFIG, ORG_FOLDER, ORG_HOT_INDEX
from basecoat.workspace.memories import MemoryJobs

if TYPE_CHECKING:
    from basecoat.model import Memory
    from basecoat.org.freshness import OrgStatus
    from basecoat.org.proposals import Proposal
    from basecoat.org.remotes import Org
    from basecoat.org.sync import Synced

_RETRY_HOURS = 1


class OrgJobs(MemoryJobs):
    def org_connect(self, url: str) -> dict[str, Any]:
        """Name the org repository in the project's settings, without any credentials. Nothing is contacted."""
        from basecoat import files, settings
        from basecoat.org import remotes

        is_path = bool(url) and (self.repo.cwd / url).is_dir()
        full = remotes.org_url(str(self.repo.cwd / url) if is_path else url, self.repo.cwd)
        public = remotes.without_credentials(full)
        with self.repo.writing():
            settings.change(files.inside(self.repo.root, CONFIG), "org.url", public)
        self.repo.reload()
        remotes.note_named(self.repo, remotes.Remote(public, self.repo.root))
        self._catalog.invalidate()
        return {"url": public, "path": CONFIG, "credentials_dropped": public != full}

    def sync(self, *, force: bool = False, leave: bool = False, org: bool = True, unattended: bool = False) -> Synced:
        """Pull the org's memories and exchange usage. A remote that fails is named in `errors`, and changes nothing.

        `force` accepts a rewritten or emptied org history. `leave` removes this clone's usage from the remotes.
        An `unattended` sync reaches only the remotes that a person has synced with before.
        """
        from basecoat.org.sync import UNATTENDED, Sync

        self.repo.reload()
        job = Sync(self._catalog, UNATTENDED if unattended else None, force=force)
        return job.leave() if leave else self._indexed(job.run(org=org))

    def sync_before_push(self) -> None:
        """What the pre-push hook does: nothing before this clone's first `sync`, and after it, no waiting."""
        if not any((self.repo.state / "sync").glob("joined/*")):
            return
        if self.repo.settings["background"]:
            from basecoat import background

            background.start(self.repo.root, "sync", "--unattended")
        else:
            from basecoat.org.sync import HURRIED, Sync

            Sync(self._catalog, HURRIED).run()

    def org_due(self) -> bool:
        """Whether the org's copy should be refreshed. While it is young, the answer costs one `stat`."""
        if not self.repo.org_cache:
            return False
        try:
            checked = os.stat(self.repo.org_cache / "checked")
        except OSError:
            return False
        hours = self.repo.settings["org.refresh_hours"]
        if checked.st_size:  # It holds why the last attempt failed.
            hours = min(hours, _RETRY_HOURS)
        if abs(time.time() - checked.st_mtime) < 3600 * hours:
            return False
        from basecoat.org import remotes

        return remotes.may_pull(self.repo)

    def org_refresh(self) -> Synced:
        """Pull the org's files, if this user has synced that very URL before. Nothing is pushed."""
        from basecoat.org.sync import UNATTENDED, Sync

        return self._indexed(Sync(self._catalog, UNATTENDED).refresh())

    def _indexed(self, result: Synced) -> Synced:
        """When something has arrived, bring the index up to date, so that no lookup, hook or promotion has to."""
        self._catalog.invalidate()
        if any(part and part["changed"] for part in (result["org"], result["usage"])):
            self.catalog()
        return result

    def org_status(self) -> OrgStatus:
        """The age of the org's copy and the number of active contributors. Nothing is contacted."""
        from basecoat.org.freshness import status

        return status(self.repo)

    def org_problems(self) -> list[Problem]:
        """What is wrong with the org's URL, and with the org memories kept in this working tree."""
        from basecoat import files
        from basecoat.org import policy, remotes

        found = []
        try:
            remotes.of_org(self.repo)
        except BasecoatError as error:
            found.append((CONFIG, "error", str(error)))
        url, file = self.repo.settings["org.url"], self.repo.root / CONFIG
        if "@" in url and url != remotes.without_credentials(url) and file.is_file() and url in files.read_text(file):
            found.append((CONFIG, "error", "`org.url` holds credentials; revoke them, and use a credential helper"))
        if (home := self._org_folder()) is not None:
            folder = f"{home}memories/"
            entries = [entry for entry in self.catalog().memories("scope:org") if entry.path.startswith(folder)]
            found += policy.problems(entries, folder)
        return found

    def _org_folder(self) -> str | None:
        """The prefix of org files that this repository itself tracks, if it has any."""
        folder = self.repo.root / ORG_FOLDER
        if self.repo.is_org:
            return ""
        return f"{ORG_FOLDER}/" if (folder / ORG_HOT_INDEX).exists() and not (folder / ".git").exists() else None

    def share(
        self,
        id: str,
        *,
        subject: str | None = None,
        evidence: Several = (),
        dispute: str | None = None,
        dry_run: bool = False,
        confirm: Callable[[Proposal], bool] | None = None,
    ) -> Proposal:
        """Propose a memory to the org on a new branch, or with `dispute`, propose marking one of the org's as wrong.

        `confirm` is shown all that would leave, and can refuse. A dry run contacts nobody.
        """
        from basecoat.org import cache, contributions, proposals, remotes

        org, folder = remotes.of_org(self.repo), self._org_folder()
        if not org and folder is None:
            raise BasecoatError("no org repository is connected; run `basecoat org connect URL`, then `basecoat sync`")
        entry = self.catalog().memory(id)
        if (entry.scope == "org") != bool(dispute):
            raise UsageError(
                f"{entry.id} is the org's already; to report it as wrong, give --dispute REASON"
                if entry.scope == "org"
                else f"--dispute is for org memories; for {entry.id}, run `basecoat feedback --wrong`"
            )
        if org and not dry_run:
            self._pull_to_share(org)
        base = cache.served(org.cache) if org else cache.Copy("", {})
        if dispute:
            change = contributions.dispute(self.repo, org, self.catalog().memory(id), dispute)
        else:
            others = self.catalog().memories("scope:org")
            change = contributions.contribution(
                self.repo, entry, subject, [*several(evidence), *self._record(entry)], others, base.blobs
            )
        proposed = proposals.describe(self.repo, entry.id, change, org, folder or "")
        if dry_run or (confirm and not confirm(proposed)):
            return proposed
        if org:
            return proposals.submit(org, proposed, base.commit)
        with self._changing():
            return proposals.write(self.repo, folder or "", proposed)

    def _pull_to_share(self, org: Org) -> None:
        """A contribution is checked against the org's newest files. No usage is pushed."""
        from basecoat.org import remotes
        from basecoat.org.sync import Sync

        if not (remotes.is_allowed(org) or remotes.is_named(self.repo, org.remote)):
            fix = "if you trust it, run `basecoat sync` first"
            raise BasecoatError(f"this repository names {org.remote.shown}, which you have not synced with yet; {fix}")
        if errors := self._indexed(Sync(self._catalog).refresh())["errors"]:
            raise BasecoatError(errors[0])

    def _record(self, entry: Memory) -> list[str]:
        """The evidence that basecoat itself holds for a memory, in words that name no place."""
        from basecoat.library.citations import Checker

        if Checker(self.repo).stale(entry):
            raise BasecoatError(
                f"{entry.id} is stale: code that it cites changed; `basecoat edit --revalidate` it first"
            )
        standing, lines = self.standing([entry])[entry.id], []
        if standing["uses"]:
            lines.append(f"Used {counted(standing['uses'], 'time')} in {counted(standing['sessions'], 'session')}.")
        if entry.citations:
            lines.append(f"Has {counted(len(entry.citations), 'citation')} in the project where it was learnt.")
        return lines

    def _retire(self, id: str, reason: str) -> dict[str, Any] | None:
        """Move a memory to `deprecated/`, if it is among the org's files that this repository tracks."""
        item, folder = self.catalog().get(id), self._org_folder()
        if not item or folder is None or not item.path.startswith(f"{folder}memories/"):
            return None
        from basecoat.org import repository

        with self._changing() as (catalog, touched):
            touched.append(old := catalog.memory(id))
            path = repository.retire(self.repo, folder, old, reason)
        return {"id": old.id, "path": path, "restored": [], "deprecated": True}
