"""Making guards from flags such as `--forbid-command`, `--unless` and `--block`."""

from collections.abc import Mapping, Sequence

from basecoat.errors import UsageError
from basecoat.library import guards
from basecoat.model import Guard


def apply(
    old: Sequence[Guard], patterns: Mapping[str, Sequence[str]], unless: Sequence[str], block: bool | None
) -> list[dict[str, object]]:
    """Return a memory's guards after these flags, as a header has them.

    `patterns` replace the guards of their kind, and an empty one clears that kind. `unless` and `block` go to the new
    guards, or to the old ones if no pattern is given.
    """
    given = {kind: texts for kind, texts in patterns.items() if texts}
    if given:
        kept = [guard for guard in old if guard.kind not in given]
        changed = [_guard(kind, text, old) for kind, texts in given.items() for text in texts if text]
    else:
        kept, changed = [], list(old)
    if not changed and (unless or block):
        raise UsageError("--unless and --block need a guard, such as --forbid-command")
    if unless:
        changed = _excused(changed, tuple(filter(None, unless)))
    if block is not None:
        changed = [guard._replace(block=block) for guard in changed]
    return guards.to_header(kept + changed)


def _guard(kind: str, pattern: str, old: Sequence[Guard]) -> Guard:
    """Return the guard for a pattern. One that is given again keeps its options."""
    same = (guard for guard in old if (guard.kind, guard.pattern) == (kind, pattern))
    return next(same, Guard(kind, pattern))


def _excused(own: list[Guard], unless: tuple[str, ...]) -> list[Guard]:
    """Set `unless` on the forbidden commands, or on every guard if there is none."""
    kinds = ("forbid-command",) if any(guard.kind == "forbid-command" for guard in own) else guards.KINDS
    return [guard._replace(unless=unless) if guard.kind in kinds else guard for guard in own]
