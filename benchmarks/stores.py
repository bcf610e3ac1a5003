"""Repositories of a given size to measure on. Their memories are rules that people wrote."""

import os
import random
import re
import subprocess
import tarfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from basecoat import safety
from basecoat.model import MOMENTS

TURNS_A_SESSION = 50
ARCHIVES = ("corpora/base-coat.tar.gz", "delivery/dev.tar.gz")
SOURCE = "src/module7/service.py"


@cache
def rules() -> list[str]:
    """Every distinct list item of one line in the instruction files and docs under `BASECOAT_TEST_DATA`."""
    found: set[str] = set()
    for name in ARCHIVES:
        with tarfile.open(Path(os.environ["BASECOAT_TEST_DATA"], name)) as archive:
            for member in archive:
                if member.isfile() and member.name.endswith(".md"):
                    text = archive.extractfile(member).read().decode()
                    found.update(re.findall(r"(?m)^ *(?:[-*]|\d+\.) (\S.{29,400})$", text))
    return sorted(text for text in found if not safety.scan(text, shared=True))


def memory_texts(count: int) -> list[str]:
    """One rule each. Past the number of rules that there are, two."""
    rng = random.Random(1)
    texts = rng.sample(rules(), min(count, len(rules())))
    return texts + [" ".join(rng.sample(rules(), 2)) for _ in range(count - len(texts))]


def queries(texts: list[str], count: int, seed: int) -> list[str]:
    """Runs of three to eight words from the memories, all different, so that no cache answers them."""
    rng, found = random.Random(seed), set[str]()
    while len(found) < count:
        words = re.findall(r"[A-Za-z]+", rng.choice(texts))
        start = rng.randrange(max(1, len(words) - 8))
        found.add(" ".join(words[start : start + rng.randint(3, 8)]).lower())
    return rng.sample(sorted(found), count)


def create(root: Path, texts: list[str]) -> None:
    """Source files, 40 scoped rules and the memories; four in ten of those have cues."""
    rng = random.Random(2)
    written = {}
    for number in range(40):
        written[f"src/module{number}/service.py"] = "".join(f"value{line} = {line}\n" for line in range(50))
        body = "".join(f"- {rule}\n" for rule in rng.sample(texts, 6))
        written[f"instructions/module{number}.instructions.md"] = f"---\napplyTo: '**/module{number}/**'\n---\n{body}"
    for number, text in enumerate(texts):
        header = f"subject: area{number % 50}:note-{number}\ncategory: fact\nconfidence: 0.8\ncreated: 2027-01-01\n"
        header += _cues(number, text, rng)
        written[f".basecoat/memories/area{number % 50}/note-{number}.md"] = f"---\n{header}---\n{text}\n"
    write(root, written)
    git(root, "init", "-q")
    commit(root)


def write(root: Path, texts: dict[str, str]) -> None:
    for path, text in texts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, "utf-8")


def git(folder: Path, *args: object, stdin: bytes = b"") -> str:
    settings = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")
    command = ["git", *settings, *map(str, args)]
    return subprocess.run(command, cwd=folder, input=stdin, stdout=subprocess.PIPE, check=True).stdout.decode().strip()


def commit(root: Path) -> None:
    git(root, "add", "-A")
    git(root, "commit", "-q", "--no-verify", "--allow-empty", "-m", "Change")


def _cues(number: int, text: str, rng: random.Random) -> str:
    """A tenth each: a folder, a moment in a folder, a command and a trigger. One in a hundred has a moment alone."""
    folder = f"applyTo: '**/module{rng.randrange(400)}/**'\n"
    moment = f"when: [{rng.choice(MOMENTS[1:])}]\n"
    if number % 100 == 5:
        return moment
    command = f"{rng.choice(['make', 'npm run', 'pytest', 'uv run', 'git', 'docker'])} task-{number}"
    trigger = " ".join(filter(str.isalpha, text.split()[2:6])) or "no words"
    kinds = [folder, folder + moment, f"commands: ['{command}']\n", f"triggers: ['{trigger}']\n"]
    return kinds[number % 10] if number % 10 < len(kinds) else ""


def events(count: int, prefix: str = "session") -> Iterator[dict[str, object]]:
    """Events for the HTTP API, in tasks of five: a prompt, a reply, an edit, a test run and a summary."""
    rng, start = random.Random(3), datetime(2026, 1, 1, tzinfo=UTC)
    for number in range(count):
        step = number % 5
        event: dict[str, object] = {
            "session": f"{prefix}-{number // TURNS_A_SESSION}",
            "id": str(number),
            "time": (start + timedelta(seconds=20 * number)).isoformat(),
            "role": ("user", "assistant", "tool", "tool", "assistant")[step],
            "text": " ".join(rng.sample(rules(), rng.randint(1, 5))),
        }
        if step == 2:
            event |= {"tool": "Edit", "ok": True, "files": [f"src/module{rng.randrange(40)}/service.py"]}
        if step == 3:
            event |= {"tool": "Bash", "ok": rng.random() < 0.8}
        yield event
