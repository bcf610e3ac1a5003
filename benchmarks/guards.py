"""The pre-tool hook's processor time, as a ratio to the bare interpreter's: `python -m benchmarks.guards`."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from basecoat import Workspace
from benchmarks import stores

PROGRAM = Path(sys.executable).with_name("basecoat")
MEMORIES = 10_000
RUNS = 21
GUARDS = [
    {"forbid-command": "pip install"},
    {"forbid-command": "git push --force"},
    {"forbid-edit": "dist/**"},
    {"forbid-text": r"print\(", "files": ["**/*.py"]},
    {"require-command": "make lint"},
    {"commit-format": "^(feat|fix): "},
    *({"forbid-command": f"tool{number} deploy"} for number in range(94)),
]
CALLS = {
    "a command that names no guarded program": ("Bash", {"command": "ls -l src | head"}),
    "`git status`, with guards on other git commands": ("Bash", {"command": "git status"}),
    "an edit that no text guard applies to": ("Write", {"file_path": "notes.md", "content": "x\n"}),
    "an edit that is searched": ("Write", {"file_path": "new.py", "content": "x = 1\n" * 100}),
    "a command that is parsed": ("Bash", {"command": "echo 'pip install x' && git push"}),
    "a denied command": ("Bash", {"command": "cd src && pip install x"}),
    "a denied commit": ("Bash", {"command": "git commit -am 'Add x'"}),
}


def processor_time(argv: list[str], stdin: str = "") -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(argv, input=stdin, text=True, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(BASECOAT_HOME=f"{scratch}/home", BASECOAT_BACKGROUND="false")
        root = Path(scratch, "project")
        stores.create(root, stores.memory_texts(MEMORIES))
        rules = [{"text": f"Rule {number}.", "guards": [guard]} for number, guard in enumerate(GUARDS)]
        Workspace(root).remember_many(map(json.dumps, rules))
        for name, (tool, arguments) in CALLS.items():
            event = {"hook_event_name": "PreToolUse", "cwd": str(root), "tool_name": tool, "tool_input": arguments}
            bare, hook = [], []
            for run in range(RUNS):
                bare.append(processor_time([sys.executable, "-c", "pass"]))
                payload = json.dumps(event | {"session_id": f"{name} {run}"})
                hook.append(processor_time([str(PROGRAM), "hook", "claude"], payload))
            print(f"| {name} | {statistics.median(hook) / statistics.median(bare):.1f}× |", flush=True)


if __name__ == "__main__":
    main()
