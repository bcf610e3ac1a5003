"""Validating files."""

from contextlib import nullcontext

from basecoat import files
from basecoat.check import checker
from basecoat.check.change import Change, since, staged_catalog
from basecoat.check.checker import CheckResult
from basecoat.errors import BasecoatError
from basecoat.jobs import compiling
from basecoat.jobs.checkout import Checkout
from basecoat.ladder import compiler
from basecoat.ladder.tiered import TieredMemories
from basecoat.model import Problem
from basecoat.org import policy, remotes
from basecoat.repo import CONFIG


def check(ws: Checkout, *, fix: bool = False, staged: bool = False, diff: str | None = None) -> CheckResult:
    """Return what is wrong in the files. With `fix`, first repair what has only one right answer.

    `staged` checks the files as they are staged, and `diff` names the branch or commit that a change starts from.
    With either, drift is only what that change causes, and the guards run on what it adds.
    """
    change = None
    if diff is not None:
        change = since(ws.repo, diff, is_staged=staged)
    elif staged:
        change = Change(ws.repo, staged=True)
    fixed = []
    if fix:
        with ws.repo.writing():
            fixed = checker.fix(ws.catalog())
            if fixed:  # A citation that moved to another file changes the scope of an L1 rule.
                fixed = sorted({*fixed, *compiling.recompile(ws)["changed"]})
    with staged_catalog(ws.repo) if staged else nullcontext(ws.files) as catalog:
        others = {"ladder": compiler.check(TieredMemories.swept(catalog)), "org": org_problems(ws)}
        return checker.run(catalog, others, fixed, change)


def org_problems(ws: Checkout) -> list[Problem]:
    """Return what is wrong with the org's URL, and with the org memories kept in this working tree."""
    found = []
    try:
        remotes.of_org(ws.repo)
    except BasecoatError as error:
        found.append((CONFIG, "error", str(error)))
    url, file = ws.repo.settings["org.url"], ws.repo.root / CONFIG
    if "@" in url and url != remotes.without_credentials(url) and file.is_file() and url in files.read_text(file):
        found.append((CONFIG, "error", "`org.url` holds credentials; revoke them, and use a credential helper"))
    home = remotes.tracked_folder(ws.repo)
    if home is not None:
        folder = f"{home}memories/"
        entries = [entry for entry in ws.catalog().memories(scope="org") if entry.path.startswith(folder)]
        found += policy.problems(entries, folder)
    return found
