"""Memories in the prompt whose usage has gone: its owner left or was pruned, or the memory was renamed.

The rules never demote what no usage explains. So a clone that syncs adopts such a memory: its own record then
explains the tier, travels with `sync`, and lets the memory fall once it is idle.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from basecoat import state
from basecoat.ladder import rules, usage_log, usage_record
from basecoat.ladder.tiered import TieredMemories
from basecoat.ladder.usage_counts import entry_name
from basecoat.library.memory import digest
from basecoat.model import Memory
from basecoat.repo import Repo
from basecoat.settings import in_ci

_IDLE_PERIODS = 3
"""How many times `promote.idle_sessions` a clone waits before it adopts a memory whose usage it has never seen."""


class _Resident(NamedTuple):
    """A memory above the bottom tier, as this clone last saw it."""

    id: str
    tier: str
    path: str
    digest: str
    unexplained_since: int | None
    """This clone's session count when it first saw the memory there; None if usage has explained its tier."""


def follow_renames(tiered: TieredMemories, scope: str) -> bool:
    """Hand this clone's uses to each memory that is a known one under a new id. Returns whether there was one."""
    if in_ci():
        return False
    known, renamed = _load(tiered.repo, scope), {}
    new = [memory for memory in tiered.residents(scope) if entry_name(memory) not in known]
    gone = {name: old for name, old in known.items() if new and not tiered.catalog.get(old.id)}
    for memory in new:
        for name, old in gone.items():
            if old.path == memory.path or old.digest == digest(memory.text):
                renamed[entry_name(memory)] = old._replace(id=memory.id)
                with suppress(OSError):
                    usage_log.note(tiered.repo, "carry", names=[name], name=entry_name(memory))
    if renamed:
        _save(tiered.repo, scope, known | renamed)
    return bool(renamed)


def watch(
    repo: Repo, scope: str, memories: Sequence[Memory], team: rules.Team, *, sessions: int, last_sync: int | None = None
) -> None:
    """Note which of a scope's memories usage explains and, straight after a sync, adopt those whose usage has gone.

    `sessions` is this clone's count now, and `last_sync` its count at the sync before. Without `last_sync` nothing is
    adopted, as usage that this clone lacks may still be on the remote.
    """
    if in_ci():
        return
    known, residents = _load(repo, scope), {}
    patience = _IDLE_PERIODS * repo.settings["promote.idle_sessions"]
    for memory in memories:
        if memory.pinned or rules.rung(memory) == rules.COLD:
            continue
        name, since = entry_name(memory), None
        old = known.get(name)
        if team.explains(memory, team.evidence(memory)):
            pass
        elif not old or old.tier != memory.tier:
            since = sessions
        elif last_sync is None:
            since = old.unexplained_since
        elif old.unexplained_since is None:
            _adopt(repo, memory, idle_since=last_sync)
        elif sessions - old.unexplained_since >= patience:
            _adopt(repo, memory, idle_since=old.unexplained_since)
        else:
            since = old.unexplained_since
        residents[name] = _Resident(memory.id, memory.tier, memory.path, digest(memory.text), since)
    if residents != known:
        _save(repo, scope, residents)


def _adopt(repo: Repo, memory: Memory, idle_since: int) -> None:
    with suppress(OSError):
        usage_log.note(
            repo, "adopt", name=entry_name(memory), tier=usage_record.GRANTS[rules.rung(memory)], since=idle_since
        )


def _load(repo: Repo, scope: str) -> dict[str, _Resident]:
    saved = state.RESIDENTS.read(repo, scope).get("residents", {})
    return {name: _Resident(*fields) for name, fields in saved.items()}


def _save(repo: Repo, scope: str, residents: dict[str, _Resident]) -> None:
    """Save the memories last seen in a scope. If a sandbox forbids that, the next run notes the same."""
    with suppress(OSError):
        state.RESIDENTS.write(repo, {"residents": residents}, scope)
