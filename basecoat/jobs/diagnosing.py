"""Finding what is wrong with a set-up, and repairing what is derived."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypedDict

from basecoat import files, state
from basecoat.authoring import pending
from basecoat.errors import BasecoatError
from basecoat.hosts import NAMES
from basecoat.installers import agent_hosts, host_settings
from basecoat.installers.git_hooks import GitHooks
from basecoat.installers.host_settings import NOT_ON_PATH
from basecoat.installers.settings_files import OLD_SCRIPT
from basecoat.jobs import compiling, counting, recording, syncing, upgrading, upkeep
from basecoat.jobs.checkout import Checkout
from basecoat.library import ignoring, store
from basecoat.model import Problem, iso_time
from basecoat.search import integrity
from basecoat.sessions import conversation

Findings = Iterator[tuple[str, str]]
"""Each a status and a message."""

_NAMED_FILES = 5
_PROBE_BYTES = 4_000_000


class Check(TypedDict):
    """One line of `doctor`. `status` is ok, off (not set up), repaired, warning or error."""

    name: str
    status: str
    message: str


class HostState(TypedDict):
    installed: bool
    last_fired: str | None


class Diagnosis(TypedDict):
    ok: bool
    checks: list[Check]
    hosts: dict[str, HostState]


def doctor(ws: Checkout, *, upgrade: bool = False) -> Diagnosis:
    """Check the settings, the private state and each host. `ok` is false if an error remains.

    `upgrade` first brings what an older basecoat set up to this version, which teammates then need too.
    """
    checks = _run("settings", _check_settings(ws))
    checks += _run("state", _check_state(ws))
    # A repair on a full disk would take away an index that still answers, and could not put it back.
    if all(check["status"] != "error" for check in checks):
        checks += _run("upgrade", upgrading.upgrade(ws) if upgrade else upgrading.advice(ws))
        checks += _run("files", _check_files(ws))
        checks += _run("generated", _check_generated(ws))
        checks += _run("usage", _check_usage(ws))
        checks += _run("sessions", _check_sessions(ws))
        checks += _run("org", _check_org(ws))
    checks += _run("background", _check_background(ws))
    checks += _run("git", _check_git(ws))
    checks += _run("server", _check_server(ws))
    installed = agent_hosts.installed(ws.repo)
    waiting = upgrading.waiting_hosts(ws)
    hosts = {}
    if installed:
        checks += _run("program", _check_program())
    for name in NAMES:
        fired = conversation.last_fired(ws.repo, name)
        when = iso_time(fired) if fired else None
        hosts[name] = HostState(installed=name in installed, last_fired=when)
        checks += _run(name, agent_hosts.health(ws.repo, name, fired, awaits_upgrade=name in waiting))
    return {"ok": all(check["status"] != "error" for check in checks), "checks": checks, "hosts": hosts}


def _check_settings(ws: Checkout) -> Findings:
    ws.repo.reload()
    settings = ws.repo.settings
    settings.require_version()
    yield from (("warning", f"{file}: {reason}") for file, reason in settings.ignored)
    if not settings.ignored:
        yield "ok", f"privacy is {settings['privacy']}, recording is {'on' if settings['record'] else 'off'}"


def _check_state(ws: Checkout) -> Findings:
    folder = ws.repo.state
    try:
        probe = state.PROBE.prepare(ws.repo)
        files.write_atomic(probe, bytes(_PROBE_BYTES))
        probe.unlink()
    except OSError as error:
        fix = "free some space or correct its permissions, then run `basecoat doctor` again"
        yield "error", f"{folder} cannot be written ({error.strerror}); {fix}"
        return
    if os.name != "nt" and folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
        yield "repaired", f"{folder} was open to other users; it is private again"
    else:
        yield "ok", f"{folder} is private and writable"
    for file in pending.damaged(ws.repo):
        yield "warning", f"{file}: an agent's proposed change cannot be read; look at it, then delete it"


def _check_files(ws: Checkout) -> Findings:
    """Rebuild the index if it is damaged or differs from the files, and report on those."""
    catalog, damage = ws.files, False
    with suppress(OSError):
        damage = bool(catalog.folder and catalog.folder.exists() and integrity.is_damaged(catalog.folder))
    if not damage:
        catalog.sweep()
    if damage or not catalog.is_faithful():
        catalog.rebuild()
    if catalog.degraded:
        yield from (("warning", note) for note in catalog.degraded)
    elif damage:
        yield "repaired", f"{catalog.folder} was damaged, and has been rebuilt from the files"
    else:
        yield "ok", f"{len(catalog.paths())} indexed"
    memories = catalog.memories()
    added = store.keep_from_formatters(ws.repo, memories)
    if added:
        yield "repaired", f"added {added}, as Prettier would change what a memory says; commit it"
    for path, severity, message in ignoring.problems(ws.repo, memories):
        yield severity, f"{path}: {message}"
    skipped = catalog.problems(skipped=True)
    yield from (("warning", f"{path}: {message}") for path, _, message in skipped[:_NAMED_FILES])
    if len(skipped) > _NAMED_FILES:
        yield "warning", f"{len(skipped) - _NAMED_FILES} more are not served; see `basecoat check`"


def _check_generated(ws: Checkout) -> Findings:
    """Report faults in generated files. They are tracked, so a person has to rewrite them."""
    for path, _, message in compiling.ladder_problems(ws):
        yield "warning", f"{path}: {message}"


def _check_usage(ws: Checkout) -> Findings:
    yield from _named(counting.usage_repair(ws), "the counts are readable")


def _check_sessions(ws: Checkout) -> Findings:
    if not recording.has_sessions(ws):
        yield "off", "none yet; `basecoat session import` brings in past ones"
    else:
        yield from _named(recording.session_repair(ws), "the journal is drained; the store and its index are sound")


def _check_org(ws: Checkout) -> Findings:
    status = syncing.org_status(ws)
    is_amiss = status["error"] or status["unshared"] or (status["url"] and not status["synced"])
    if status["summary"]:
        yield "warning" if is_amiss else "ok", "; ".join(line.removeprefix("Org: ") for line in status["summary"])
    else:
        yield "off", "none; `basecoat org connect URL` adds one"


def _check_background(ws: Checkout) -> Findings:
    failed = upkeep.failures(ws)
    if failed is None:
        yield "off", "has not run yet; hooks start it when a turn ends"
    elif not failed:
        yield "ok", "its last run finished every job"
    for job, reason in (failed or {}).items():
        yield "warning", f"`{job}` failed in its last run: {reason}; `basecoat maintain` tries again"


def _check_server(ws: Checkout) -> Findings:
    unsafe = host_settings.running_old_script(ws.repo)
    if not unsafe:
        return
    with ws.repo.writing():
        host_settings.install(ws.repo, [])
    left = host_settings.running_old_script(ws.repo)
    for name in unsafe:
        fault = f"{OLD_SCRIPT}, which a pull request could replace"
        if name in left:
            yield "error", f"{name} runs {fault}; delete that entry, and run `basecoat install`"
        else:
            yield "repaired", f"{name} no longer runs {fault}; commit the change"


def _check_git(ws: Checkout) -> Findings:
    hooks = GitHooks(ws.repo)
    if hooks.needs_repair():
        with ws.repo.writing():
            changed = hooks.install()
        yield "repaired", f"the hooks were in another tool's way; rewrote {', '.join(changed)}"
    elif hooks.installed():
        yield "ok", "the pre-commit, commit-msg and pre-push hooks are installed"
    elif hooks.present():
        yield "warning", "partly installed, as by an older basecoat; run `basecoat install git`"
    else:
        yield "off", "`basecoat install git` has not been run in this clone"


def _check_program() -> Findings:
    program = shutil.which("basecoat")
    yield ("ok", f"hosts will run {program}") if program else ("warning", NOT_ON_PATH)


def _named(problems: Iterable[Problem], healthy: str) -> list[tuple[str, str]]:
    return [(severity, f"{path}: {message}") for path, severity, message in problems] or [("ok", healthy)]


def _run(name: str, findings: Findings) -> list[Check]:
    """Run one check, which is a generator. If it fails, the failure is its last finding."""
    found: list[Check] = []
    try:
        for status, message in findings:
            found.append({"name": name, "status": status, "message": message})
    except (BasecoatError, OSError) as error:
        found.append({"name": name, "status": "error", "message": str(error)})
    return found
