"""What an agent is given, and the upkeep behind it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from basecoat.catalog import Catalog
from basecoat.errors import BusyError, UsageError
from basecoat.model import Several, several
from basecoat.workspace.curating import CurateJobs

if TYPE_CHECKING:
    from basecoat.delivery.message import Preview
    from basecoat.sessions.pulse import Pulse

_FAILURES = "maintain-1.json"


class AgentJobs(CurateJobs):
    def context(self, files: Several = (), agent: str | None = None, host: str | None = None) -> "Preview":
        """What a session starts with, then what reading `files` adds, and the cost by tier. Nothing is counted.

        With `host` it is what that host's hooks send: less what the host loads by itself, and within its size cap.
        """
        from basecoat import hosts
        from basecoat.delivery import selection

        catalog, paths = self.catalog(), [self.repo.relative(file) for file in several(files)]
        adapter = hosts.get(host) if host else None
        return catalog.recovering(lambda: selection.preview(catalog, adapter, agent or "", paths))

    def catalog_now(self, *, sweep: bool) -> Catalog:
        """The catalog for a caller that may never wait. It is swept only if no other process is writing it."""
        return self._catalog.without_waiting(sweep=sweep)

    def pulse(self, goal: str = "", progress: str = "", next_steps: str = "", session: str | None = None) -> "Pulse":
        """Update a session's note, and return it. What is left empty stays as it was."""
        import os

        from basecoat.hosts import conversation
        from basecoat.sessions import pulse

        session = session or os.environ.get("BASECOAT_SESSION") or conversation.current(self.repo, agent=True)
        if not session:
            raise UsageError("no agent session is under way here; name one with --session")
        if goal or progress or next_steps:
            pulse.write(self.repo, session, goal=goal, progress=progress, next_steps=next_steps)
        return pulse.read(self.repo, session)

    def maintain(self, *, rebuild: bool = False) -> dict[str, Any]:
        """Do the heavy work that hooks leave behind. If another process is at it, that one is asked to go round again.

        Returns whether it `ran`, and the jobs that `failed`, each with its reason, which are also kept for `doctor`.
        """
        import json

        from basecoat import files

        wanted = self.repo.private() / "maintain.wanted"
        wanted.touch()
        ran, failed = False, {}
        try:
            while wanted.exists():
                with files.lock(wanted.with_suffix(".lock"), wait=0):
                    wanted.unlink(missing_ok=True)
                    failed = self._upkeep(rebuild and not ran)
                    files.write_atomic(self.repo.state / _FAILURES, json.dumps(failed), durable=False)
                ran = True
        except BusyError:
            pass
        return {"ran": ran, "failed": failed}

    def _upkeep_failures(self) -> dict[str, str] | None:
        """The jobs that failed the last time that `maintain` ran, or None if it never has."""
        import json

        try:
            return dict(json.loads((self.repo.state / _FAILURES).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def _drain_late_turns(self) -> None:
        import time

        from basecoat.sessions import importing

        if importing.is_following(self.repo):
            time.sleep(importing.TRANSCRIPT_LAG)
            self.drain()

    def _upkeep(self, rebuild: bool) -> dict[str, str]:
        from basecoat.sessions import hook_log

        jobs: dict[str, Callable[[], object]] = {
            "index": self._catalog.rebuild if rebuild else self.catalog,
            "sessions": self.drain,
            "transcripts": self._drain_late_turns,
            "lessons": self.learn,
            "personal": lambda: (self.promote(shared=False), self.catalog()),
            "org": lambda: self.org_due() and self.org_refresh(),
            "vectors": self.embed,
            "logs": lambda: hook_log.prune(self.repo),
        }
        failed = {}
        for name, job in jobs.items():
            try:
                job()
            except Exception as error:  # Nobody sees this process, so even a bug is kept, and costs only its job.
                failed[name] = str(error) or type(error).__name__
        return failed
