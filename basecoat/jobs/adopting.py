"""Moving existing instructions into memories."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from basecoat import caller, files, templating
from basecoat.adopt import catching_up, originals, plan_file, replay, results, stores, upgrading
from basecoat.adopt.adoption import Adoption
from basecoat.adopt.originals import Original
from basecoat.adopt.planning import Entry
from basecoat.adopt.results import Adopted, AdoptedFile
from basecoat.adopt.scopes import Scopes
from basecoat.adopt.trial import History
from basecoat.authoring.storing import Writer
from basecoat.authoring.views import Contradiction
from basecoat.catalog import Catalog
from basecoat.check.conflicts import served
from basecoat.delivery import message
from basecoat.delivery.evidence import Evidence
from basecoat.errors import BasecoatError, UsageError
from basecoat.jobs import compiling, trying
from basecoat.jobs.checkout import Checkout
from basecoat.lessons import skills
from basecoat.library.following import origin, without_cues
from basecoat.model import Guard, Memory, Several, several, tokens
from basecoat.project.scripts import load_scripts
from basecoat.repo import Repo

Planned = list[tuple[Adoption, list[Entry]]]


def adopt(
    ws: Checkout,
    paths: Several = (),
    *,
    scope: str | None = None,
    move: bool = False,
    guards_only: bool = False,
    dry_run: bool = False,
    plan: str | Path | None = None,
    apply: str | Path | None = None,
) -> Adopted:
    """Make memories of these files' passages. With `move`, those that a cue will bring back then leave the files.

    `plan` is a file to write the move to instead, and `apply` is such a file to carry out, in place of `paths`.
    With `guards_only`, only the passages that get a guard are copied.
    Files that the team does not share become personal memories, unless `scope` says otherwise.
    """
    _check_options(several(paths), scope=scope, plan=plan, apply=apply)
    move, dry_run = move or bool(plan or apply), dry_run or bool(plan)
    if move and guards_only:
        raise UsageError("--guards-only leaves the files as they are; give it without --move, --plan or --apply")
    repo, history = ws.repo, trying.history(ws)
    evidence = _evidence(repo)
    with compiling.changing(ws) as (catalog, touched):
        planned_files = _read_plan(repo, apply) if apply else {}
        chosen = list(planned_files) or originals.find(repo, several(paths))
        private, scopes = originals.private(repo, chosen), Scopes(repo.root, evidence.paths)
        found = [originals.read(repo, file, scope, is_private=file in private, scopes=scopes) for file in chosen]
        if move:
            for original in found:
                originals.require_movable(repo, original)
        if not dry_run:
            touched += _catch_up(ws, found, evidence)
            catalog.sweep()
        adoptions = [Adoption(catalog, one, guards_only=guards_only) for one in found if not one.is_store]
        planned = _as_planned(adoptions, planned_files, apply) if apply else _proposed(adoptions, evidence, history)
        for adoption, entries in planned:
            adoption.check(entries, move=move)

        tasks = replay.recent_tasks(repo.root)
        other_stores = [one for one in found if one.is_store and not guards_only]
        reports = [_store(catalog, one, dry_run=dry_run) for one in other_stores]
        for adoption, entries in planned:
            reports.append(results.of_file(adoption, entries, tasks or replay.stand_ins(evidence.paths), move=move))
            if not dry_run:
                written = adoption.move(entries) if move else adoption.copy(entries)
                reports[-1]["ids"] = [memory.id for memory in written]
                touched += [*adoption.copies, *written]
        if plan:
            _write_plan(repo.cwd / plan, planned)
    result = results.total(reports, overhead=tokens(message.policy()) if planned else 0, commits=len(tasks))
    result.update({"moved": move and not dry_run, "dry_run": dry_run, "plan": str(plan or "")})
    result.update({"warning": results.WHO_LOSES if move else "", "dropped_guards": history.dropped})
    result["conflicts"] = _conflicts(catalog, {id for report in reports for id in report["ids"]})
    return result


def savings(ws: Checkout, paths: Sequence[str]) -> dict[str, int]:
    """Return the tokens that moving each of these files would take off an average request. Paths count from the root.

    A file that cannot be moved is left out.
    """
    repo, history = ws.repo, trying.history(ws)
    evidence = _evidence(repo)
    tasks = replay.recent_tasks(repo.root) or replay.stand_ins(evidence.paths)
    catalog, saved = ws.catalog(), {}
    private = originals.private(repo, [repo.root / path for path in paths])
    scopes = Scopes(repo.root, evidence.paths)
    for path in paths:
        with suppress(BasecoatError, OSError):
            is_private = repo.root / path in private
            original = originals.read(repo, repo.root / path, None, is_private=is_private, scopes=scopes)
            originals.require_movable(repo, original)
            adoption = Adoption(catalog, original)
            file = results.of_file(adoption, adoption.propose(evidence, history, []), tasks, move=True)
            saved[path] = max(0, file["task_before"] - file["task_after"])
    return saved


def _conflicts(catalog: Catalog, ids: set[str]) -> dict[str, list[Contradiction]]:
    """Return, by id, what each of these memories contradicts, if anything."""
    memories = catalog.memories(id=sorted(ids)) if ids else []
    found = served.of_memories(catalog, memories)
    return {memory.id: found[memory.path] for memory in memories if found[memory.path]}


def add_cues(ws: Checkout, *, dry_run: bool = False) -> list[upgrading.Cued]:
    """Give cues to the memories that 0.1.0 adopted, so that they arrive when they apply."""
    evidence = _evidence(ws.repo)
    with compiling.changing(ws) as (catalog, touched):
        waiting = without_cues(catalog.memories())
        if not dry_run:
            touched += waiting
        return [upgrading.add_cues(ws.repo, memory, evidence, dry_run=dry_run) for memory in waiting]


def add_adopt_skill(ws: Checkout) -> str:
    """Write the skill with which an agent improves a plan, and return its path."""
    with ws.repo.writing():
        return skills.write(ws.repo, files.read_text(templating.FOLDER / "skills/basecoat-adopt/SKILL.md"))


def _check_options(paths: list[str], *, scope: str | None, plan: object, apply: object) -> None:
    if scope not in (None, "project", "personal"):
        raise UsageError(f"{scope!r} is not a scope; use project or personal")
    if apply and (paths or plan):
        raise UsageError("a plan names its own files; give --apply alone")
    if not apply and not paths:
        raise UsageError("name a file to adopt, such as AGENTS.md, or a folder")


def _evidence(repo: Repo) -> Evidence:
    return Evidence(originals.listed(repo), load_scripts(repo.root))


def _catch_up(ws: Checkout, found: Sequence[Original], evidence: Evidence) -> list[Memory]:
    """Bring the memories of earlier adoptions in line with their files, and return those that changed."""
    names = {original.name for original in found}
    changed = catching_up.follow(ws.catalog())
    for memory in ws.catalog().memories(scope="project"):
        if origin(memory) in names and upgrading.is_old_copy(ws.repo, memory):
            upgrading.add_cues(ws.repo, memory, evidence, dry_run=False)
            changed.append(memory)
    return changed


def _proposed(adoptions: Sequence[Adoption], evidence: Evidence, history: History) -> Planned:
    planned: Planned = []
    reserved: list[str] = []
    promised: list[Guard] = []
    # The file nearest to the root has the first claim on a guard.
    for adoption in sorted(adoptions, key=lambda one: one.original.name.count("/")):
        entries = adoption.propose(evidence, history, reserved, promised)
        if adoption.original.owner == "project":
            promised += [guard for entry in entries for guard in entry.guards]
        reserved += [adoption.path_of(entry.name) for entry in entries if entry.name]
        planned.append((adoption, entries))
    return sorted(planned, key=lambda pair: adoptions.index(pair[0]))


def _read_plan(repo: Repo, path: str | Path) -> dict[Path, plan_file.PlannedFile]:
    if not (repo.cwd / path).is_file():
        raise BasecoatError(f"{path} is not a file; write a plan with `basecoat adopt FILE --plan {path}`")
    with files.naming(path):
        listed = plan_file.load(files.read_text(repo.cwd / path))
    return {originals.find(repo, [str(repo.root / file.path)])[0]: file for file in listed}


def _as_planned(adoptions: Sequence[Adoption], listed: dict[Path, plan_file.PlannedFile], path: object) -> Planned:
    planned: Planned = []
    for adoption in adoptions:
        original = adoption.original
        with files.naming(path):
            entries = plan_file.entries(listed[original.file], original.text, adoption.document.passages)
        if caller.is_agent() and any(guard.block for entry in entries for guard in entry.guards):
            raise BasecoatError("only a person can make a guard block; take `block` out of the plan")
        planned.append((adoption, entries))
    return planned


def _write_plan(file: Path, planned: Planned) -> None:
    if file.exists() and not plan_file.is_plan(file):
        raise BasecoatError(f"{file.name} exists and is not a plan; choose another name, such as plan.yaml")
    described = [(adoption.original.name, adoption.original.text, entries) for adoption, entries in planned]
    files.write_atomic(file, plan_file.dump(described))


def _store(catalog: Catalog, original: Original, *, dry_run: bool) -> AdoptedFile:
    """Make a memory of each note in another tool's store."""
    report, writer = results.empty(original), Writer(catalog.repo, catalog, package="")
    for line, draft in stores.drafts(original):
        report["rules"] += 1
        try:
            report["created"] += writer.plan(draft).known is None
            if not dry_run:
                report["ids"].append(writer.remember(draft)[0].id)
        except BasecoatError as error:
            report["refused"].append({"line": line, "reason": str(error)})
    return report
