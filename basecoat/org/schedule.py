"""When the org's copy is refreshed. Hooks and lookups ask, so the usual answer costs one `stat`."""

import os
import time

from basecoat import state
from basecoat.repo import Repo

_RETRY_HOURS = 1


def is_due(repo: Repo) -> bool:
    """Return whether the org's copy is old, and may be pulled without asking."""
    if not repo.org_cache:
        return False
    try:
        checked = os.stat(state.ORG_CHECKED.under(repo.org_cache))
    except OSError:
        return False
    hours = repo.settings["org.refresh_hours"]
    if checked.st_size:  # It holds why the last attempt failed.
        hours = min(hours, _RETRY_HOURS)
    if abs(time.time() - checked.st_mtime) < 3600 * hours:
        return False
    from basecoat.org import remotes

    return remotes.may_pull(repo)
