"""Leaving basecoat."""

from basecoat.adopt import ejection
from basecoat.adopt.ejection import Ejected
from basecoat.errors import UsageError
from basecoat.installers.git_hooks import GitHooks
from basecoat.jobs import compiling, installing
from basecoat.jobs.checkout import Checkout


def eject(ws: Checkout, *, purge: bool = False, dry_run: bool = False) -> Ejected:
    """Put moved passages back, turn the project's other memories into instructions, and remove our blocks and hooks.

    `purge` also removes the clone's private state. Personal memories stay, unless they return to a file here.
    """
    if ws.repo.is_org:
        raise UsageError("an org repository is plain Markdown already; run eject in each project")
    with compiling.changing(ws) as (catalog, _):
        hosts = installing.hosts_installed(ws)
        plan = ejection.Ejection(catalog, hosts)
        remains, hooks = plan.remains(purge), GitHooks(ws.repo)
        if "git" in hosts and hooks.is_shared:
            hosts.remove("git")
            what = "git hooks that other repositories share; `basecoat uninstall git` removes them"
            remains.append({"path": str(hooks.folder), "what": what})
        if not dry_run:
            if hosts:
                installing.take_out(ws, hosts)
            plan.apply()
            remains = [one for one in remains if (ws.repo.root / one["path"]).exists()]
    return {
        "memories": len(plan.memories),
        "restored": plan.restored,
        "written": plan.written,
        "cleaned": list(plan.cleaned),
        "uninstalled": hosts,
        "purged": ejection.purge(ws.repo, dry_run) if purge else [],
        "remains": remains,
        "tokens": plan.tokens,
        "dry_run": dry_run,
    }
