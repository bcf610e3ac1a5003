"""Bringing what 0.1.0 set up to this version. Each function yields a status and a message, for `doctor`."""

from collections.abc import Iterator

from basecoat import files, settings
from basecoat.errors import BasecoatError
from basecoat.installers import github_actions, host_settings, sites, source
from basecoat.installers.git_hooks import GitHooks
from basecoat.jobs import compiling, installing
from basecoat.jobs.checkout import Checkout
from basecoat.ladder.audience import UPGRADED, Audience
from basecoat.library.following import without_cues
from basecoat.model import counted
from basecoat.repo import CONFIG


def advice(ws: Checkout) -> Iterator[tuple[str, str]]:
    """Say so if there is something to upgrade."""
    if Audience(ws.repo).awaits_upgrade:
        yield "warning", "0.1.0 set this repository up; once everybody has upgraded, run `basecoat doctor --upgrade`"


def waiting_hosts(ws: Checkout) -> list[str]:
    """Return the hosts that keep 0.1.0's hooks until the upgrade, or none if the settings are faulty."""
    try:
        audience = Audience(ws.repo)
    except (BasecoatError, OSError):
        return []
    return audience.with_old_hooks if audience.awaits_upgrade else []


def upgrade(ws: Checkout) -> Iterator[tuple[str, str]]:
    """Give adopted memories cues, install again what is installed, compile, and keep 0.1.0 from undoing that."""
    if without_cues(ws.catalog().memories()):
        from basecoat.jobs import adopting  # It loads a Markdown parser, which `doctor` has no other use for.

        yield "repaired", f"gave cues to {counted(len(adopting.add_cues(ws)), 'adopted memory', 'adopted memories')}"
    names = host_settings.installed(ws.repo, sites.shared_root(ws.repo))
    if GitHooks(ws.repo).present():
        names.append("git")
    if github_actions.installed(ws.repo):
        names.append("github-actions")
    changed = [path for name in names for outcome in installing.install(ws, name) for path in outcome["files"]]
    changed += _require_version(ws)
    changed += compiling.recompile(ws)["changed"]
    if changed:
        yield "repaired", f"updated {counted(len(set(changed)), 'file')}; commit what `git status` shows"
    else:
        yield "ok", "nothing was left to upgrade"
    if github_actions.WORKFLOW in changed:
        has_url = source.named_in(files.read_text(ws.repo.root / github_actions.WORKFLOW))
        fix = "delete it" if has_url else "point it at this version"
        yield "warning", f"the Actions variable BASECOAT_SOURCE decides which basecoat the workflow runs; {fix}"


def _require_version(ws: Checkout) -> list[str]:
    """Raise the project's `min_version`, and return the files that changed."""
    with ws.repo.writing():
        if ws.repo.settings.asks_for(UPGRADED):
            return []
        settings.change(files.inside(ws.repo.root, CONFIG), "min_version", UPGRADED)
    ws.repo.reload()
    return [CONFIG]
