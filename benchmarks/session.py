"""The CPU time that basecoat adds to real Claude Code sessions: `python -m benchmarks.session TRANSCRIPT...`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks import stores
from benchmarks.timing import basecoat, scratch

MEMORIES = 100
GUARDED_TOOLS = ("Bash", "Edit", "Write")


def events(transcript: Path, growing: Path) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield the hook events of a transcript, while copying it line by line as its host wrote it."""
    calls, is_working = {}, False
    yield "SessionStart", {"source": "startup"}
    for line in transcript.read_bytes().splitlines(keepends=True):
        record = json.loads(line)
        content = record.get("message", {}).get("content", [])
        if record.get("type") == "user" and isinstance(content, str):
            if is_working:
                yield "Stop", {}
            is_working = True
            yield "UserPromptSubmit", {"prompt": content}
        with growing.open("ab") as file:
            file.write(line)
        for block in content if isinstance(content, list) else []:
            if block["type"] == "tool_use":
                call = {"tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"]}
                calls[block["id"]] = call
                if block["name"] in GUARDED_TOOLS:
                    yield "PreToolUse", call
            elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                yield "PostToolUse", calls[block["tool_use_id"]] | {"tool_response": block.get("content")}
    yield "Stop", {}


def replay(transcript: Path, folder: Path) -> tuple[Counter[str], Counter[str]]:
    """Return how often each hook and the background work ran, and their CPU seconds."""
    root, growing = folder / "project", folder / "transcript.jsonl"
    stores.create(root, stores.memory_texts(MEMORIES))
    program = basecoat(root)
    program.run("index")
    runs, seconds = Counter(), Counter()
    for event, fields in events(transcript, growing):
        common = {"hook_event_name": event, "session_id": "replayed", "cwd": str(root), "transcript_path": str(growing)}
        runs[event] += 1
        seconds[event] += program.run("hook", "claude", stdin=json.dumps(common | fields)).seconds
        if event == "Stop":
            runs["background"] += 1
            seconds["background"] += program.run("maintain").seconds
    return runs, seconds


def main() -> None:
    for transcript in map(Path, sys.argv[1:]):
        with scratch() as folder:
            runs, seconds = replay(transcript, folder)
        print(f"{transcript.name}: {seconds.total():.1f} s")
        for name, count in runs.items():
            print(f"  {name}: {count} runs, {1000 * seconds[name] / count:.0f} ms each")


if __name__ == "__main__":
    main()
