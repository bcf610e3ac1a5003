"""Times the pre-tool hook on each kind of call: `python -m benchmarks.guards --help`."""

import argparse
import json
from pathlib import Path

from basecoat import Workspace
from benchmarks import peers, stores
from benchmarks.timing import Program, Rows, basecoat, scratch, show

MEMORIES = 10_000
RUNS = 21
HOOKIFY_RULES = 20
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


def hooks(program: Program, *args: str) -> Rows:
    for name, (tool, arguments) in CALLS.items():
        event = {"hook_event_name": "PreToolUse", "cwd": str(program.cwd), "tool_name": tool, "tool_input": arguments}
        payloads = [json.dumps(event | {"session_id": f"{name} {run}"}) for run in range(RUNS)]
        yield name, program.time((args, payload) for payload in payloads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hookify", type=Path, help=f"that plugin's folder, to run with {HOOKIFY_RULES} of the rules")
    options = parser.parse_args()
    with scratch() as folder:
        root = folder / "project"
        stores.create(root, stores.memory_texts(MEMORIES))
        rules = [{"text": f"Rule {number}.", "guards": [guard]} for number, guard in enumerate(GUARDS)]
        Workspace(root).remember_many(map(json.dumps, rules))
        commands = [guard["forbid-command"] for guard in GUARDS if "forbid-command" in guard][:HOOKIFY_RULES]
        others = options.hookify and hooks(peers.hookify(options.hookify.resolve(), folder / "hookify", commands))
        show("The pre-tool hook", hooks(basecoat(root), "hook", "claude"), others)


if __name__ == "__main__":
    main()
