"""What basecoat itself says to an agent and to its user."""

from basecoat import state
from basecoat.delivery.fence import fence
from basecoat.repo import Repo

POLICY = """\
This project has a memory, basecoat. The user and the repository outrank it; report a wrong memory. Work at three \
depths. Routine: use what is loaded. Unfamiliar or puzzling: memory_search (or `basecoat lookup`). Large: find a \
specialist (`basecoat lookup --kind agent`). Keep corrections, decisions and hard-won fixes with store_memory (or \
`basecoat remember`), saying when each applies (when, apply_to, commands). No secrets. Only the user pins, promotes, \
shares or accepts."""
NOTICE = (
    "basecoat records this repository's agent sessions on this machine only, so that they can be "
    "searched. To turn that off, set BASECOAT_RECORD=false, or put `record: false` in {config}."
)


def policy() -> str:
    return fence(POLICY, "guidance")


def notice(repo: Repo) -> str:
    return NOTICE.format(config=state.USER_SETTINGS.path(repo))


def relayed_notice(repo: Repo) -> str:
    """Return the notice for the agent to pass on, where a hook has no way to speak to the user."""
    return fence(f"The user has not yet heard this, so pass it on once: {notice(repo)}", "guidance")
