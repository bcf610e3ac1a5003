"""Times `sync`, `promote` and `share` for a large org, over a local remote: `python -m benchmarks.team --help`."""

import argparse
import random
from pathlib import Path

from basecoat.ladder import usage_record
from basecoat.org.mirror import ANONYMOUS, USAGE
from benchmarks import stores
from benchmarks.stores import git
from benchmarks.timing import Rows, basecoat, scratch, show

USED_BY_EACH = 100
SESSIONS = 200
MAIN = "refs/heads/main"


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
    org, project = basecoat(folder / "org"), basecoat(folder / "project")
    yield "project: org connect", project.repeat("org", "connect", remote, times=1)
    yield "org: first sync", org.repeat("sync", times=1)
    yield "org: first promote", org.repeat("promote", times=1)
    yield "org: promote", org.repeat("promote")
    yield "org: sync, nothing new", org.repeat("sync")
    commit(remote, {f"{USAGE}new": usage(memories, rng)})
    yield "org: sync, one new ledger", org.repeat("sync", times=1)
    yield "project: first sync", project.repeat("sync", times=1)
    project.run("feedback", f"org/{subject(0)}", "--helpful")
    project.run("sync")
    yield "project: sync, nothing new", project.repeat("sync")
    commit(remote, {MAIN: dict([memory(memories, one_more)])}, on_top=True)
    yield "project: sync, one new memory", project.repeat("sync", times=1)
    project.run("remember", "Retry a failed upload twice, then give up.", "--subject", "uploads:retry")
    yield "project: share", project.repeat("share", "uploads:retry", "--evidence", "Seen twice.", "--yes", times=1)
    yield "org init", project.repeat("org", "init", folder / "new-{n}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contributors", type=int, default=500)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="build the repositories in this folder and leave them there")
    options = parser.parse_args()
    with scratch(options.keep) as folder:
        title = f"{options.contributors:,} contributors, {options.memories:,} org memories"
        show(title, measure(folder, options.contributors, options.memories))


if __name__ == "__main__":
    main()
