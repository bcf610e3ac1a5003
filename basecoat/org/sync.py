"""`sync`: pull the org's files, and exchange usage with the project's remote and the org's.

Only a person's own `sync` gives consent. It lets this user's projects pull that very org URL unattended, and it lets
this clone push to those very URLs. One remote failing does not stop the other.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TypedDict

from basecoat import files, git, state
from basecoat.catalog import Catalog
from basecoat.errors import BasecoatError
from basecoat.ladder import orphans, rules, silence, usage_record, usage_store
from basecoat.ladder.tiered import TieredMemories
from basecoat.org import cache, exchange, remotes
from basecoat.org.mirror import Listing, Mirror, Patience, RemoteError
from basecoat.org.remotes import Org, Remote
from basecoat.repo import ORG_FOLDER
from basecoat.settings import in_ci

UNATTENDED = Patience(dialogs=False)
HURRIED = Patience(2, 3, dialogs=False)


class Exchanged(TypedDict):
    url: str
    contributors: int
    changed: bool
    pushed: bool
    pruned: int


class Pulled(TypedDict):
    url: str
    commit: str
    changed: int
    pushed: bool


class Synced(TypedDict):
    usage: Exchanged | None
    org: Pulled | None
    left: list[str]
    warnings: list[str]
    errors: list[str]


class Sync:
    """One run of `sync`, which gathers what happened in `result`."""

    def __init__(self, catalog: Catalog, patience: Patience | None = None, *, force: bool = False) -> None:
        """Pass `patience` for a sync that no person asked for. It then reaches only remotes synced before."""
        self.catalog = catalog
        self.repo = catalog.repo
        self.force = force
        self.asked = patience is None
        self.patience = patience or Patience()
        self.result: Synced = {"usage": None, "org": None, "left": [], "warnings": [], "errors": []}

    def run(self, *, org: bool = True) -> Synced:
        """Exchange usage with the project's remote and, unless `org` is false, sync with the org's."""
        with self._noting_errors():
            remote = remotes.of_project(self.repo)
            if remote and self._join(remote):
                self._exchange(remote)
        with self._noting_errors():
            found = remotes.of_org(self.repo) if org else None
            if found:
                self._pull(found, joined=self._join(found.remote))
        return self.result

    def refresh(self) -> Synced:
        """Pull the org's files, and push nothing."""
        with self._noting_errors():
            org = remotes.of_org(self.repo)
            if org:
                self._pull(org, joined=False)
        return self.result

    def leave(self) -> Synced:
        """Remove this clone's usage from both remotes, and stop pushing it."""
        with self._noting_errors():
            remote = remotes.of_project(self.repo)
            if remote:
                self._leave(self._mirror(remote))
        with self._noting_errors():
            org = remotes.of_org(self.repo)
            if org:
                self._leave(cache.mirror(org, self.patience))
        return self.result

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except BasecoatError as error:
            self.result["errors"].append(str(error))

    def _mirror(self, remote: Remote) -> Mirror:
        return Mirror(state.USAGE_MIRROR.prepare(self.repo), remote, self.patience)

    def _join(self, remote: Remote) -> bool:
        """Record consent if a person asked for this sync. Returns whether this clone may sync with the remote."""
        if self.asked:
            state.JOINED.touch(self.repo, remote.key)
        return state.JOINED.exists(self.repo, remote.key)

    def _leave(self, mirror: Mirror) -> None:
        # Pushing stops at once, and `leaving` lets a second try reach a remote that was down.
        state.UNSHARED.delete(self.repo, mirror.remote.key)
        leaving = state.LEAVING.prepare(self.repo, mirror.remote.key)
        with suppress(FileNotFoundError):
            state.JOINED.path(self.repo, mirror.remote.key).replace(leaving)
        if leaving.exists():
            with mirror.held():
                if exchange.withdraw(self.repo, mirror):
                    self.result["left"].append(mirror.remote.shown)
            leaving.unlink(missing_ok=True)

    def _exchange(self, remote: Remote) -> None:
        """Pull the team's usage, push ours, and prune the long silent."""
        mirror = self._mirror(remote)
        with mirror.held():
            listing = mirror.listing()
            known = exchange.last_pull(self.repo).refs
            before = usage_store.last_sync(self.repo)
            self._watch_orphans(self.repo.shared_scope)
            team = exchange.pull(self.repo, mirror, listing, force=self.force)
            if before == silence.NEVER:
                before = usage_store.last_sync(self.repo)
            self._watch_orphans(self.repo.shared_scope, last_sync=before.sessions)
            self.result["warnings"] += team.warnings
            pushed = self._push_to_project(mirror, listing)
            pruned = exchange.prune(self.repo, mirror, team)
        self.result["usage"] = {
            "url": remote.shown,
            "contributors": len(team.days) - pruned,
            "changed": team.refs != known,
            "pushed": pushed,
            "pruned": pruned,
        }

    def _watch_orphans(self, scope: str, last_sync: int | None = None) -> None:
        """Run `orphans.watch` on a scope. Of the org's memories, a project knows only its own usage."""
        if in_ci() or not self._tiered.residents(scope):
            return
        orphans.follow_renames(self._tiered, scope)
        own = usage_store.CountsReader(self.repo).refresh().record("")
        everyone = usage_store.all_records(self.repo, own) if scope == self.repo.shared_scope else [own]
        team = rules.Team(everyone, self.repo.settings)
        orphans.watch(self.repo, scope, self._tiered.residents(scope), team, sessions=own.sessions, last_sync=last_sync)

    @cached_property
    def _tiered(self) -> TieredMemories:
        return TieredMemories.swept(self.catalog)

    def _push_to_project(self, mirror: Mirror, listing: Listing) -> bool:
        if not self._may_push(mirror.remote):
            return False
        commit = exchange.default_commit(self.repo, mirror.remote, listing)
        if listing.head and not commit:
            # An empty record would replace the one that holds this clone's earlier uses.
            fix = f"run `git remote set-branches --add {mirror.remote.name} {listing.branch}` and `git fetch`"
            self._not_shared(mirror, f"your usage was not shared, as this clone lacks `{listing.branch}`; {fix}")
            return False
        ids = exchange.published(self.repo.common_dir, commit, self.repo.shared_scope, mirror.path / "published")
        content = usage_store.export(self.repo, ids, exchange.latest_known_day(self.repo, self.repo.common_dir, commit))
        return content is not None and self._push(mirror, listing, content)

    def _pull(self, org: Org, *, joined: bool) -> None:
        """Update the copy of the org's files and, if `joined`, push our usage of them."""
        if self.asked:
            files.private_folder(self.repo.home)
            remotes.allow(org)
        elif not remotes.is_allowed(org):
            return
        mirror = cache.mirror(org, self.patience)
        with mirror.held():
            listing, changed, warnings = cache.pull(org, mirror, force=self.force)
            self.repo.note_write()
            self.result["warnings"] += warnings
            pushed = joined and self._may_push(org.remote) and self._push_to_org(mirror, listing)
        self.result["org"] = {"url": org.remote.shown, "commit": listing.head, "changed": changed, "pushed": pushed}
        if not self.repo.org_cache and git.ask(org.remote.root, "merge-base", "HEAD", listing.head) != listing.head:
            fix = f"run `git submodule update --remote {ORG_FOLDER}`"
            self.result["warnings"].append(f"{ORG_FOLDER}/ is what serves here, and it is behind the org; {fix}")

    def _push_to_org(self, mirror: Mirror, listing: Listing) -> bool:
        if not self.repo.is_org:
            self.catalog.refresh()
            self._watch_orphans("org", last_sync=usage_store.last_sync(self.repo).sessions)
        ids = exchange.published(mirror.path, listing.head, "org", mirror.path / "published")
        content = usage_store.export(self.repo, ids, exchange.latest_known_day(self.repo, mirror.path, listing.head))
        if content is None:
            return False
        has_ref = any(ref in listing.refs for ref in exchange.own_refs(self.repo))
        is_worth_a_ref = has_ref or bool(usage_record.decode("", content).memories)
        return is_worth_a_ref and self._push(mirror, listing, content)

    def _may_push(self, remote: Remote) -> bool:
        """Return whether usage may be pushed. Call it under the mirror's lock, as `--leave` may have come first."""
        return not in_ci() and state.JOINED.exists(self.repo, remote.key)

    def _push(self, mirror: Mirror, listing: Listing, content: bytes) -> bool:
        # A record this old would only be pruned again.
        if usage_record.today() - usage_record.decode("", content).day > self.repo.settings["promote.prune_days"]:
            return False
        try:
            pushed = exchange.push(self.repo, mirror, listing, content)
        except RemoteError as error:
            self._not_shared(mirror, f"your usage was not shared, but pulling worked: {error}")
            return False
        state.UNSHARED.delete(self.repo, mirror.remote.key)
        return pushed

    def _not_shared(self, mirror: Mirror, warning: str) -> None:
        """Warn now, and keep the warning for `doctor`: nobody sees the output of a sync in the background."""
        self.result["warnings"].append(warning)
        state.UNSHARED.write(self.repo, {"warning": warning}, mirror.remote.key, durable=False)
