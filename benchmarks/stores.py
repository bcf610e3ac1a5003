"""Repositories of a given size to measure on. Their text is technical English from Python's own docstrings."""

import ast
import json
import random
import re
import subprocess
import sysconfig
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from basecoat import safety
from basecoat.model import MOMENTS

TURNS_A_SESSION = 50
SOURCE = "src/module7/service.py"


@cache
def sentences() -> list[str]:
    found: set[str] = set()
    library = Path(sysconfig.get_path("stdlib"))
    for file in [*library.glob("*.py"), *library.glob("*/*.py")]:
        if not {"test", "site-packages", "encodings"} & set(file.relative_to(library).parts):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef)):
                    found.update(re.split(r"(?<=\.) ", " ".join((ast.get_docstring(node) or "").split())))
    return sorted(text for text in found if re.fullmatch(r"[A-Z][\w ,'()-]{40,160}\.", text) and not safety.scan(text))


def memory_texts(count: int) -> list[str]:
    rng = random.Random(1)
    return [" ".join(rng.sample(sentences(), 2)) for _ in range(count)]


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
        rules = "".join(f"- {sentence}\n" for sentence in rng.sample(sentences(), 6))
        written[f"instructions/module{number}.instructions.md"] = f"---\napplyTo: '**/module{number}/**'\n---\n{rules}"
    for number, text in enumerate(texts):
        header = f"subject: area{number % 50}:note-{number}\ncategory: fact\nconfidence: 0.8\ncreated: 2027-01-01\n"
        header += _cues(number, text, rng)
        written[f".basecoat/memories/area{number % 50}/note-{number}.md"] = f"---\n{header}---\n{text}\n"
    for path, text in written.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, "utf-8")
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")
    for command in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Start")):
        subprocess.run(["git", *identity, *command], cwd=root, check=True)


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
    """Tasks of five events: a prompt, a reply, an edit, a test run and a summary."""
    rng, start = random.Random(3), datetime(2026, 1, 1, tzinfo=UTC)
    for number in range(count):
        step = number % 5
        event: dict[str, object] = {
            "session": f"{prefix}-{number // TURNS_A_SESSION}",
            "id": str(number),
            "time": (start + timedelta(seconds=20 * number)).isoformat(),
            "role": ("user", "assistant", "tool", "tool", "assistant")[step],
            "text": " ".join(rng.sample(sentences(), rng.randint(1, 5))),
        }
        if step == 2:
            event |= {"tool": "Edit", "ok": True, "files": [f"src/module{rng.randrange(40)}/service.py"]}
        if step == 3:
            event |= {"tool": "Bash", "ok": rng.random() < 0.8}
        yield event


def write_events(file: Path, count: int) -> None:
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(event) + "\n" for event in events(count))
