"""Times the jobs that grow with a repository's files and history: `python -m benchmarks.large --help`."""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import peers, stores
from benchmarks.stores import git
from benchmarks.timing import Program, Rows, basecoat, scratch, show

RUNS = 5
CODE = ("*.py", "*.rs", "*.go", "*.ts", "*.js", "*.java")
CITED_AGE = 100
START = json.dumps({"hook_event_name": "SessionStart", "source": "startup", "session_id": "session-{n}"})


def assemble(root: Path, clones: list[Path]) -> None:
    """Check out the first clone with its history, and add the files of each other one in a folder."""
    first, *others = (clone.resolve() for clone in clones)
    root.mkdir(parents=True)
    git(root, "clone", "-q", "--shared", first, ".")
    for other in others:
        with (root / ".git/objects/info/alternates").open("a") as alternates:
            print(other / git(other, "rev-parse", "--git-path", "objects"), file=alternates)
        git(root, "read-tree", "-u", f"--prefix={other.stem}/", git(other, "rev-parse", "HEAD"))
    stores.commit(root)


def old_file(root: Path) -> str:
    """Return a file of code that has seldom changed, so that git has to walk all of the history for it."""
    log = git(root, "log", f"HEAD~{CITED_AGE}", "-50", "--format=", "--name-only", "--diff-filter=A", "--", *CODE)
    found = [path for path in log.splitlines() if (root / path).is_file()]
    return next(path for path in found if (root / path).read_bytes().count(b"\n") > 3)


def appending(file: Path, args: Sequence[str], *, stage: bool = False) -> Iterator[tuple[Sequence[str], str]]:
    """Yield the runs of a command, and add a line to a file before each."""
    for _ in range(RUNS):
        with file.open("a") as opened:
            print(f"*.{os.urandom(4).hex()}", file=opened)
        if stage:
            git(file.parent, "add", file)
        yield args, ""


def touching(file: Path, args: Sequence[str]) -> Iterator[tuple[Sequence[str], str]]:
    for _ in range(RUNS):
        file.touch()
        yield args, ""


def measure(program: Program, clones: list[Path]) -> Rows:
    root = program.cwd
    lookup = ["lookup", "how to run the tests"]
    starts = [(["hook", "claude"], START.replace("{n}", str(n))) for n in range(3 * RUNS)]
    assemble(root, clones)
    cited = old_file(root)
    yield "first lookup", program.repeat(*lookup, times=1)
    yield "first check", program.repeat("check", times=1)
    yield "check", program.repeat("check")
    yield "init", program.repeat("init")
    yield "status", program.repeat("status")
    yield "doctor", program.repeat("doctor")
    remember = ("remember", "A payment is tried three times.", "--subject", "payments:retry", "--cite", f"{cited}:1-3")
    yield "remember", program.repeat(*remember, times=1)
    program.run("promote", "payments:retry", "--to", "L2")
    stores.commit(root)
    yield "lookup", program.repeat(*lookup, times=RUNS)
    yield "lookup, .gitignore touched", program.time(touching(root / ".gitignore", lookup))
    yield "lookup, .gitignore changed", program.time(appending(root / ".gitignore", lookup))
    stores.commit(root)
    yield "the commit hook", program.time(appending(root / "notes.txt", ["promote", "--hook"], stage=True))
    yield "check --staged", program.time(appending(root / "notes.txt", ["check", "--staged"], stage=True))
    yield "session start", program.time(starts[0::3])
    stores.write(root, {cited: "retry = False\n"})
    stores.commit(root)
    yield "session start, cited lines changed", program.time(starts[1::3])
    (root / cited).unlink()
    stores.commit(root)
    yield "session start, cited file deleted", program.time(starts[2::3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path, help="real repositories, which are only read")
    parser.add_argument("--beside", type=Path, help="another basecoat program, to run on a copy of its own")
    parser.add_argument("--ctxlint", type=Path, help="the ctxlint program, to run beside `check`")
    parser.add_argument("--keep", type=Path, help="build the repository in this folder and leave it there")
    options = parser.parse_args()
    with scratch(options.keep) as folder:
        ours = basecoat(folder / "ours/project")
        other = options.beside and basecoat(folder / "other/project", options.beside.absolute())
        show("A large repository", measure(ours, options.clones), other and measure(other, options.clones))
        if options.ctxlint:
            ours.run("check")
            checks = iter([("check", ours.repeat("check"))])
            show("Beside ctxlint", checks, peers.ctxlint(options.ctxlint.absolute(), ours.cwd))
        print(f"\n{len(git(ours.cwd, 'ls-files').splitlines()):,} files")


if __name__ == "__main__":
    main()
