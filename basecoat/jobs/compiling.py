"""Compiling the prompt, and the lock under which memories change."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from basecoat.catalog import Catalog
from basecoat.jobs.checkout import Checkout
from basecoat.ladder import compiler
from basecoat.ladder.compiler import Compiled
from basecoat.ladder.tiered import TieredMemories
from basecoat.library import lines
from basecoat.library.absent import Absent
from basecoat.model import Fault, Memory, Problem


class Touched(list[Memory]):
    """The memories that a job changed. Once it has ended, `problems` holds what compiling them ran into."""

    problems: Sequence[Fault] = ()


def compile(ws: Checkout, check: bool = False, *, force: bool = False, if_used: bool = False) -> Compiled:
    """Write L0 to L2 from the memory files; with `check`, only say what would change.

    `force` drops hand edits inside generated blocks. `if_used` leaves a repository alone in which nothing has been
    compiled or promoted.
    """
    with locked(ws, unless=check):
        if not check and ws.catalog().behind():
            from basecoat.adopt import catching_up  # It loads a Markdown parser, which few compiles need.

            catching_up.follow(ws.catalog())
        compiled = compiler.run(tiered(ws), write=not check, force=force, if_used=if_used)
    if check:
        # A fresh clone never has a generated file that the team ignores.
        absent = Absent(ws.repo.root)
        unmade = {path for path in compiled["changed"] if not (ws.repo.root / path).exists()}
        compiled["changed"] = [path for path in compiled["changed"] if not (path in unmade and absent.is_ignored(path))]
    return compiled


def recompile(ws: Checkout) -> Compiled:
    """Compile after a change to a memory, if the repository has anything compiled or promoted."""
    return compile(ws, if_used=True)


def ladder_problems(ws: Checkout) -> list[Problem]:
    """Return hand edits in generated text, outdated files and overfull tiers."""
    return compiler.check(tiered(ws))


def locked(ws: Checkout, unless: bool) -> AbstractContextManager[None]:
    """Read the settings again, and hold the write lock, `unless` nothing is to be written."""
    ws.repo.reload()
    return nullcontext() if unless else ws.repo.writing()


@contextmanager
def changing(ws: Checkout) -> Iterator[tuple[Catalog, Touched]]:
    """Hold the lock over a fresh catalog, then recompile if a memory added to the list can affect the prompt."""
    touched = Touched()
    with ws.repo.writing():
        yield ws.catalog(), touched
        if any(map(_may_be_compiled, touched)):
            touched.problems = recompile(ws)["problems"]
        # Hooks do not sweep, so the index has to be ready for the next prompt.
        ws.files.refresh()


def _may_be_compiled(memory: Memory) -> bool:
    return memory.tier not in ("L4", "L3s") or bool(memory.supersedes) or lines.has_paths(memory)


def tiered(ws: Checkout) -> TieredMemories:
    """Return the ladder's view of the files as they are now."""
    return TieredMemories.swept(ws.files)
