"""Validating files, and matching paths to rules."""

from typing import TYPE_CHECKING

from basecoat.library import globs
from basecoat.model import Several, several
from basecoat.workspace.org import OrgJobs

if TYPE_CHECKING:
    from basecoat.check.checker import CheckResult


class CheckJobs(OrgJobs):
    def check(self, *, fix: bool = False) -> "CheckResult":
        """What is wrong in the files. With `fix`, first repair what has only one right answer."""
        from basecoat.check import checker

        fixed = []
        if fix:
            with self.repo.writing():
                self._catalog.invalidate()
                fixed = checker.fix(self.catalog())
                self._catalog.invalidate()
                if fixed:  # A citation that moved to another file changes the scope of an L1 rule.
                    fixed = sorted({*fixed, *self.recompile()["changed"]})
        others = {"ladder": self.ladder_problems(), "org": self.org_problems()}
        return checker.run(self.catalog(), others, fixed)

    def match(self, paths: Several) -> dict[str, list[dict[str, str]]]:
        """For each path, the instruction files that apply to it and the glob that brings each in, narrowest first."""
        rules = self.catalog().items("kind:rule", "head")
        found = {}
        for path in several(paths):
            relative = self.repo.relative(path)
            hits = [(glob, rule.path) for rule in rules if (glob := globs.match(rule.globs, relative))]
            hits.sort(key=lambda hit: (globs.breadth(hit[0]), hit[1]))
            found[path] = [{"path": file, "glob": glob} for glob, file in hits]
        return found
