"""Moving existing instructions in, and everything out."""

from basecoat.adopt import adoption, ejection
from basecoat.adopt.adoption import Adopted
from basecoat.adopt.ejection import Ejected
from basecoat.errors import UsageError
from basecoat.installers.git_hooks import GitHooks
from basecoat.jobs import compiling, installing
from basecoat.jobs.checkout import Checkout
from basecoat.model import Several, several


def adopt(
    ws: Checkout, paths: Several, *, scope: str | None = None, move: bool = False, dry_run: bool = False
) -> Adopted:
    """Make a memory of each rule in these files. With `move`, all but the prohibitions then leave the files.

    Files that the team does not share become personal memories, unless `scope` says otherwise.
    """
    if scope not in (None, "project", "personal"):
        raise UsageError(f"{scope!r} is not a scope; use project or personal")
    with compiling.changing(ws) as (catalog, _):
        return adoption.adopt(catalog, several(paths), scope, move, dry_run)


def eject(ws: Checkout, *, purge: bool = False, dry_run: bool = False) -> Ejected:
    """Turn the project's memories into instruction files, and remove our blocks and hooks.

    `purge` also removes the clone's private state. Personal memories always stay.
    """
    if ws.repo.is_org:
        raise UsageError("an org repository is plain Markdown already; run eject in each project")
    with compiling.changing(ws) as (catalog, _):
        plan, hosts = ejection.Ejection(catalog), installing.hosts_installed(ws)
        remains, hooks = plan.remains(purge), GitHooks(ws.repo)
        if "git" in hosts and hooks.is_shared:
            hosts.remove("git")
            what = "git hooks that other repositories share; `basecoat uninstall git` removes them"
            remains.append({"path": str(hooks.folder), "what": what})
        if not dry_run:
            if hosts:
                installing.uninstall(ws, hosts)
            plan.apply()
    return {
        "memories": len(plan.memories),
        "written": list(plan.written),
        "cleaned": list(plan.cleaned),
        "uninstalled": hosts,
        "purged": ejection.purge(ws.repo, dry_run) if purge else [],
        "remains": remains,
        "tokens": plan.tokens,
        "dry_run": dry_run,
    }
