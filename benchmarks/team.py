"""Times `sync` and `promote` for a large org, over a local remote: `python -m benchmarks.team --help`."""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

from basecoat.ladder import usage_record
from basecoat.org.mirror import ANONYMOUS, USAGE
from benchmarks import stores
from benchmarks.speed import PROGRAM, Rows, show
from benchmarks.timing import Processes, Timing

USED_BY_EACH = 100
SESSIONS = 200
MAIN = "refs/heads/main"


def git(folder: Path, *args: str, stdin: bytes = b"") -> None:
    subprocess.run(["git", *args], cwd=folder, input=stdin, check=True)


def commit(remote: Path, refs: dict[str, dict[str, bytes]], on_top: bool = False) -> None:
    """Give each ref a commit of these files."""
    stream = []
    for ref, files in refs.items():
        stream.append(f"commit {ref}\ncommitter {ANONYMOUS}\ndata 0".encode())
        if on_top:
            stream.append(f"from {ref}^0".encode())
        stream += [
            b"M 100644 inline %s\ndata %d\n%s" % (path.encode(), len(data), data) for path, data in files.items()
        ]
    git(remote, "fast-import", "--quiet", stdin=b"\n".join(stream))


def subject(number: int) -> str:
    return f"area{number % 50}:note-{number}"


def memory(number: int, text: str) -> tuple[str, bytes]:
    header = f"subject: {subject(number)}\ncategory: fact\nconfidence: 0.8\ncreated: 2027-01-01\n"
    body = f"# Note {number}\n\n## Pattern\n\n{text[:200]}\n\n## Evidence\n\n- Seen in two services.\n"
    return f"memories/{subject(number).replace(':', '/')}.md", f"---\n{header}---\n{body}".encode()


def usage(memories: int, rng: random.Random) -> dict[str, bytes]:
    """One contributor's ledger. A few memories are in wide use, and most in little."""
    numbers = sorted({int(memories * rng.random() ** 3) for _ in range(USED_BY_EACH)})
    last_used = {f"org/{subject(number)}": rng.randint(1, SESSIONS) for number in numbers}
    uses = {usage_record.key(id): usage_record.Use(1, 1, last, (last,)) for id, last in last_used.items()}
    return {
        "ledger.json": usage_record.encode(
            usage_record.UsageRecord("", SESSIONS, usage_record.today(), uses), last_used, 20
        )
    }


def measure(folder: Path, contributors: int, memories: int) -> Rows:
    remote, rng = folder / "org.git", random.Random(0)
    *texts, one_more = stores.memory_texts(memories + 1)
    files = dict(memory(number, text) for number, text in enumerate(texts)) | {"hot-index.md": b"# Org\n"}
    ledgers = {f"{USAGE}{number:016x}": usage(memories, rng) for number in range(contributors)}
    git(folder, "init", "-q", "--bare", "-b", "main", str(remote))
    commit(remote, {MAIN: files, **ledgers})
    git(folder, "clone", "-q", "--depth=1", remote.as_uri(), "org")
    git(folder, "init", "-q", "project")
    org, project = Processes(folder / "org"), Processes(folder / "project")

    def timed(run: Processes, *args: str, times: int = 1) -> Timing:
        return run.time([([PROGRAM, *args], "")] * times)

    project.run([PROGRAM, "org", "connect", remote])
    yield "org: first sync", timed(org, "sync")
    yield "org: first promote", timed(org, "promote")
    yield "org: promote", timed(org, "promote", times=3)
    yield "org: sync, nothing new", timed(org, "sync", times=3)
    commit(remote, {f"{USAGE}new": usage(memories, rng)})
    yield "org: sync, one new ledger", timed(org, "sync")
    yield "project: first sync", timed(project, "sync")
    project.run([PROGRAM, "feedback", f"org/{subject(0)}", "--helpful"])
    project.run([PROGRAM, "sync"])
    yield "project: sync, nothing new", timed(project, "sync", times=3)
    commit(remote, {MAIN: dict([memory(memories, one_more)])}, on_top=True)
    yield "project: sync, one new memory", timed(project, "sync")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contributors", type=int, default=500)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="build the repositories in this folder and leave them there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("CI", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        os.environ.update(BASECOAT_HOME=str(folder / "home"), BASECOAT_BACKGROUND="false")
        title = f"{options.contributors:,} contributors, {options.memories:,} org memories"
        show(title, measure(folder, options.contributors, options.memories))


if __name__ == "__main__":
    main()
