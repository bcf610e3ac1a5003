"""Times every interface on stores of several sizes, and the peers beside them: `python -m benchmarks.speed --help`."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from basecoat import Workspace
from benchmarks import peers, server, stores
from benchmarks.timing import Processes, Timing, calls, mcp_calls

PROGRAM = Path(sys.executable).with_name("basecoat")
SIZES = "100,10000"
PARSE = """
import contextlib, json, pathlib, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in file.open("rb"):
        with contextlib.suppress(ValueError):
            json.loads(line)
"""
Rows = Iterator[tuple[str, Timing]]


def commands(run: Processes, queries: list[str], runs: int) -> Rows:
    def timed(*args: object, times: int = max(3, runs // 4)) -> Timing:
        lines = [[str(arg).format(n=n, query=queries[n]) for arg in args] for n in range(times)]
        return run.time(([PROGRAM, *line], "") for line in lines)

    yield "lookup", timed("lookup", "{query}", times=runs)
    yield "lookup --file", timed("lookup", "{query}", "--file", stores.SOURCE, times=runs)
    run.run([PROGRAM, "compile"])
    yield "promote, nothing to do", timed("promote")
    yield "compile --check", timed("compile", "--check")
    yield "match", timed("match", stores.SOURCE)
    yield "show", timed("show", "area7:note-7")
    for name in ("context", "list", "status", "check", "doctor", "review", "consolidate", "init"):
        yield name, timed(name, times=3)
    yield "guard", timed("guard", "npm install")
    yield "learn", timed("learn", times=3)
    yield "report", timed("report", "--out", run.cwd.parent / "report.html", times=3)
    yield "session list", timed("session", "list")
    yield "session sql", timed("session", "sql", "select count(*) from turns")
    yield "remember", timed("remember", "Benchmark note {n} about {query}", "--subject", "bench:note-{n}")
    yield "edit", timed("edit", "bench:note-{n}", "Edited note {n}")
    yield "pin", timed("pin", "bench:note-{n}")
    yield "feedback", timed("feedback", "bench:note-{n}", "--helpful")
    yield "forget", timed("forget", "bench:note-{n}")
    run.run([PROGRAM, "lookup", "settle"])


def hooks(run: Processes, queries: list[str], runs: int) -> Rows:
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(run.cwd / stores.SOURCE)}, "tool_response": {}}
    command = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
    prompt = "I am working on the service module and it keeps failing: {}. Could you look into why, and fix it?"
    events = {
        "SessionStart": lambda n: {"source": "startup"},
        "PreToolUse": lambda n: command | {"tool_use_id": f"shell-{n}"},
        "UserPromptSubmit": lambda n: {"prompt": prompt.format(queries[n])},
        "PostToolUse": lambda n: edit | {"tool_use_id": f"edit-{n}"},
        "PostToolUse, shell": lambda n: command | {"tool_use_id": f"shell-{n}", "tool_response": {"stdout": "ok"}},
        "PostToolUseFailure": lambda n: command | {"tool_use_id": f"run-{n}", "error": f"Exit code 1\n{queries[n]}"},
        "Stop": lambda n: {"last_assistant_message": queries[n]},
        "SessionEnd": lambda n: {"reason": "other"},
    }
    for event, fields in events.items():
        common = {"hook_event_name": event.partition(",")[0], "cwd": str(run.cwd)}
        payloads = [json.dumps({"session_id": f"live-{n}", **common, **fields(n)}) for n in range(runs)]
        yield f"hook {event}", run.time(([PROGRAM, "hook", "claude"], payload) for payload in payloads)


def servers(root: Path, queries: list[str]) -> Rows:
    yield "Python lookup", calls(Workspace(root, max_age=1).lookup, queries)
    for tool in ("memory_search", "session_search"):
        yield f"MCP {tool}", mcp_calls([PROGRAM, "mcp"], root, dict(os.environ), tool, [{"query": q} for q in queries])
    yield from server.requests(PROGRAM, root, queries)


def measure(folder: Path, memories: int, options: argparse.Namespace) -> Rows:
    root, texts = folder / "project", stores.memory_texts(memories)
    queries = stores.queries(texts, 420, options.seed)
    stores.create(root, texts)
    run = Processes(root)
    yield "first index", run.time([([PROGRAM, "index"], "")])
    yield "session import", run.time([([PROGRAM, "session", "import", options.transcripts], "")])
    yield "json.loads of the same lines", run.time([([sys.executable, "-c", PARSE, options.transcripts], "")])
    if "commands" in options.parts:
        yield from commands(run, queries, options.runs)
    if "hooks" in options.parts:
        yield from hooks(run, queries, options.runs)
    if "servers" in options.parts:
        yield from servers(root, queries)
    if options.qmd and memories == 10_000:
        yield from peers.qmd(options.qmd, folder / "qmd", texts, queries, options.runs)


def semantic(folder: Path, options: argparse.Namespace) -> Rows:
    texts = stores.memory_texts(1000)
    queries = stores.queries(texts, options.runs + 1, options.seed)
    stores.create(folder / "project", texts)
    run = Processes(folder / "project")
    yield "index --semantic", run.time([([PROGRAM, "index", "--semantic"], "")])
    yield "lookup, hybrid", run.time(([PROGRAM, "lookup", query, "--mode", "hybrid"], "") for query in queries)
    yield from (row for row in hooks(run, queries, options.runs) if "Prompt" in row[0])
    if options.mempalace:
        yield "MemPalace search", peers.mempalace(options.mempalace, folder / "peer", texts, queries, options.runs)


def show(title: str, rows: Rows) -> None:
    print(f"\n{title}\n\n| | p50 ms | p95 ms | × bare | peak MB |\n|---|--:|--:|--:|--:|")
    for name, timing in rows:
        process = f"{timing.p50 / timing.bare:.1f} | {timing.megabytes:.0f}" if timing.bare else " | "
        print(f"| {name} | {timing.p50 * 1000:,.1f} | {timing.p95 * 1000:,.1f} | {process} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=lambda path: Path(path).resolve(), help="a folder of real transcripts")
    parser.add_argument("--sizes", default=SIZES, help="numbers of memories, with commas")
    parser.add_argument("--parts", default="commands,hooks,servers,semantic")
    parser.add_argument("--runs", type=int, default=21, help="processes for each quick measurement")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other queries")
    parser.add_argument("--qmd", help="the qmd program, to run beside 10,000 memories")
    parser.add_argument("--mempalace", help="the mempalace program, to run beside 1,000 memories")
    parser.add_argument("--keep", type=Path, help="build the stores in this folder and leave them there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        for name in ("CI", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        os.environ.update(BASECOAT_HOME=str(folder / "home"), BASECOAT_BACKGROUND="false")
        for memories in map(int, filter(None, options.sizes.split(","))):
            show(f"{memories:,} memories", measure(folder / str(memories), memories, options))
        if "semantic" in options.parts:
            show("1,000 memories, with embeddings", semantic(folder / "semantic", options))


if __name__ == "__main__":
    main()
