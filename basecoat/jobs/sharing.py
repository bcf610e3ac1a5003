"""Proposing a memory to the org."""

from collections.abc import Callable

from basecoat.errors import BasecoatError, UsageError
from basecoat.jobs import compiling, moving, syncing
from basecoat.jobs.checkout import Checkout
from basecoat.library.citations import Checker
from basecoat.model import Memory, Several, counted, several
from basecoat.org import cache, contributions, pull_requests, remotes
from basecoat.org.pull_requests import Proposal
from basecoat.org.remotes import Org
from basecoat.org.sync import Sync


def share(
    ws: Checkout,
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
    org, folder = remotes.of_org(ws.repo), remotes.tracked_folder(ws.repo)
    if not org and folder is None:
        raise BasecoatError("no org repository is connected; run `basecoat org connect URL`, then `basecoat sync`")
    entry = ws.catalog().memory(id)
    if entry.scope == "org" and not dispute:
        raise UsageError(f"{entry.id} is the org's already; to report it as wrong, give --dispute REASON")
    if entry.scope != "org" and dispute:
        raise UsageError(f"--dispute is for org memories; for {entry.id}, run `basecoat feedback --wrong`")
    if org and not dry_run:
        _pull_to_share(ws, org)
    base = cache.served(org.cache) if org else cache.Copy("", {})
    if dispute:
        change = contributions.dispute(ws.repo, org, ws.catalog().memory(id), dispute)
    else:
        others = ws.catalog().memories(scope="org")
        lines = [*several(evidence), *_evidence(ws, entry)]
        change = contributions.contribution(
            ws.repo, entry, subject=subject, evidence=lines, others=others, paths=base.blobs
        )
    proposed = pull_requests.describe(ws.repo, entry.id, change, org, folder or "")
    if dry_run or (confirm and not confirm(proposed)):
        return proposed
    if org:
        return pull_requests.submit(org, proposed, base.commit)
    with compiling.changing(ws):
        return pull_requests.write(ws.repo, folder or "", proposed)


def _pull_to_share(ws: Checkout, org: Org) -> None:
    """Pull the org's newest files, which a contribution is checked against. No usage is pushed."""
    if not (remotes.is_allowed(org) or remotes.is_named(ws.repo, org.remote)):
        fix = "if you trust it, run `basecoat sync` first"
        raise BasecoatError(f"this repository names {org.remote.shown}, which you have not synced with yet; {fix}")
    errors = syncing.indexed(ws, Sync(ws.files).refresh())["errors"]
    if errors:
        raise BasecoatError(errors[0])


def _evidence(ws: Checkout, entry: Memory) -> list[str]:
    """Return the evidence that basecoat itself holds for a memory, in words that name no place."""
    if Checker(ws.repo).stale(entry):
        raise BasecoatError(f"{entry.id} is stale: code that it cites changed; `basecoat edit --revalidate` it first")
    standing = moving.standing(ws, [entry])[entry.id]
    lines = []
    if standing["uses"]:
        lines.append(f"Used {counted(standing['uses'], 'time')} in {counted(standing['sessions'], 'session')}.")
    if entry.citations:
        lines.append(f"Has {counted(len(entry.citations), 'citation')} in the project where it was learnt.")
    return lines
