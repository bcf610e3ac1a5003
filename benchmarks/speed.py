"""Times every command, hook and server, and the peers beside them: `python -m benchmarks.speed --help`."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

from basecoat import Workspace
from benchmarks import peers, server, stores
from benchmarks.timing import PROGRAM, Program, Rows, basecoat, calls, mcp_calls, scratch, show

QUERIES = 420
QMD_MEMORIES = 10_000
SEMANTIC_MEMORIES = 1000
ADOPTED_RULES = 150
PARSE = """
import contextlib, json, pathlib, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in file.open("rb"):
        with contextlib.suppress(ValueError):
            json.loads(line)
"""
READING = (
    "promote", "compile --check", f"match {stores.SOURCE}", "show area7:note-7", "context", "list", "status", "check",
    "doctor", "review", "consolidate", "init", "guard ls", "learn", "report", "session list",
)  # fmt: skip


def first_use(program: Program, texts: list[str], transcripts: Path) -> Rows:
    stores.create(program.cwd, texts)
    yield "first index", program.repeat("index", times=1)
    yield "session import", program.repeat("session", "import", transcripts, times=1)
    parser = Program([sys.executable, "-c", PARSE], program.cwd)
    yield "json.loads of the same lines", parser.repeat(transcripts, times=1)


def commands(program: Program, queries: list[str], runs: int) -> Rows:
    yield "lookup", program.time((["lookup", query], "") for query in queries[:runs])
    yield "lookup --json", program.time((["lookup", query, "--json"], "") for query in queries[:runs])
    yield "lookup --limit 5", program.time((["lookup", query, "--limit", "5"], "") for query in queries[:runs])
    yield "lookup --file", program.time((["lookup", query, "--file", stores.SOURCE], "") for query in queries[:runs])
    program.run("compile")
    for command in READING:
        yield command, program.repeat(*command.split())
    yield "session sql", program.repeat("session", "sql", "select count(*) from turns")
    note = "bench:note-{n}"
    yield "remember", program.repeat("remember", "The limit of queue {n} is set by its owner.", "--subject", note)
    yield "edit", program.repeat("edit", note, "Edited note {n}")
    yield "feedback", program.repeat("feedback", note, "--helpful")
    yield "promote --to", program.repeat("promote", note, "--to", "L2")
    for command in ("pin", "unpin", "demote", "forget"):
        yield command, program.repeat(command, note)
    program.run("lookup", "settle")


def hooks(program: Program, queries: list[str], runs: int) -> Rows:
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(program.cwd / stores.SOURCE)}, "tool_response": {}}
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
        common = {"hook_event_name": event.partition(",")[0], "cwd": str(program.cwd)}
        payloads = [json.dumps({"session_id": f"live-{n}", **common, **fields(n)}) for n in range(runs)]
        yield f"hook {event}", program.time((["hook", "claude"], payload) for payload in payloads)


def servers(program: Program, queries: list[str]) -> Rows:
    is_imported = program.command == [str(PROGRAM)]
    yield "Python lookup", calls(Workspace(program.cwd, max_age=1).lookup, queries) if is_imported else None
    for tool in ("memory_search", "session_search"):
        yield f"MCP {tool}", mcp_calls(program, tool, [{"query": query} for query in queries])


def rare_commands(program: Program) -> Rows:
    """Time the jobs that change much, once each. Nothing of basecoat is left afterwards."""
    root = program.cwd
    largest = "select session from turns group by session order by count(*) desc, session limit 1"
    session = json.loads(program.run("session", "sql", largest, "--json").output)[0]["session"]
    unit = json.loads(program.run("session", "sql", "select min(id) as id from units", "--json").output)[0]["id"]
    stores.write(root, {"CLAUDE.md": "".join(f"- {rule}\n" for rule in stores.rules()[::-20][:ADOPTED_RULES])})
    stores.commit(root)
    stores.git(root, "clone", "-q", "--bare", ".", root.parent / "origin.git")
    stores.git(root, "remote", "add", "origin", root.parent / "origin.git")
    yield "show, the largest session", program.repeat("show", session)
    jobs = {
        "session start": ["session", "start"],
        "pulse": ["pulse", "--goal", "Fix the service.", "--session", session],
        "session end": ["session", "end"],
        "session pin": ["session", "pin", unit],
        "session unpin": ["session", "unpin", unit],
        "session export": ["session", "export", "--out", root.parent / "export.jsonl"],
        "session prune": ["session", "prune"],
        "session forget": ["session", "forget", session],
        "sync": ["sync"],
        "install": ["install", "claude", "git"],
        "uninstall": ["uninstall", "claude", "git"],
        "adopt --move": ["adopt", "CLAUDE.md", "--move"],
        "eject": ["eject", "--yes"],
    }
    for name, args in jobs.items():
        yield name, program.repeat(*args, times=1)


def searches(program: Program, queries: list[str], runs: int) -> Rows:
    yield "lookup", program.time((["lookup", query], "") for query in queries[:runs])
    yield "lookup --json", program.time((["lookup", query, "--json"], "") for query in queries[:runs])
    yield "MCP memory_search", mcp_calls(program, "memory_search", [{"query": query} for query in queries])


def hybrid_searches(program: Program, texts: list[str], queries: list[str]) -> Rows:
    stores.create(program.cwd, texts)
    program.run("index", "--semantic")
    yield "lookup, hybrid", program.time((["lookup", query, "--mode", "hybrid"], "") for query in queries)


def measure(folder: Path, memories: int, options: argparse.Namespace) -> None:
    texts = stores.memory_texts(memories)
    queries = stores.queries(texts, QUERIES, options.seed)
    ours = basecoat(folder / "ours/project")
    other = options.beside and basecoat(folder / "other/project", options.beside)

    def table(title: str, rows: Callable[..., Rows], *args: object) -> None:
        show(f"{memories:,} memories: {title}", rows(ours, *args), other and rows(other, *args))

    table("first use", first_use, texts, options.transcripts)
    if options.qmd and memories == QMD_MEMORIES:
        qmd = peers.qmd(options.qmd, folder / "qmd", texts, queries, options.runs)
        show("Beside qmd", searches(ours, queries, options.runs), qmd)
    if "commands" in options.parts:
        table("commands", commands, queries, options.runs)
    if "hooks" in options.parts:
        table("hooks", hooks, queries, options.runs)
    if "servers" in options.parts:
        table("servers", servers, queries)
    if "http" in options.parts:
        table("HTTP", server.requests, queries)
    if "rare" in options.parts:
        table("rare commands", rare_commands)


def measure_semantic(folder: Path, options: argparse.Namespace) -> None:
    texts = stores.memory_texts(SEMANTIC_MEMORIES)
    queries = stores.queries(texts, options.runs, options.seed)
    mempalace = options.mempalace and peers.mempalace(options.mempalace, folder / "mempalace", texts, queries)
    ours = hybrid_searches(basecoat(folder / "project"), texts, queries)
    show(f"{SEMANTIC_MEMORIES:,} memories, with embeddings", ours, mempalace)


def main() -> None:
    def path(given: str) -> Path:
        return Path(given).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=path, help="a folder of real transcripts")
    parser.add_argument("--sizes", default="100,10000", help="numbers of memories, with commas")
    parser.add_argument("--parts", default="commands,hooks,servers,http,rare,semantic")
    parser.add_argument("--runs", type=int, default=21, help="processes for each quick measurement")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other queries")
    parser.add_argument("--beside", type=path, help="another basecoat program, to run on a store of its own")
    parser.add_argument("--qmd", type=path, help=f"the qmd program, to run beside {QMD_MEMORIES:,} memories")
    parser.add_argument("--mempalace", type=path, help="the mempalace program, to run beside the semantic part")
    parser.add_argument("--keep", type=path, help="build the stores in this folder and leave them there")
    options = parser.parse_args()
    with scratch(options.keep) as folder:
        for memories in filter(None, options.sizes.split(",")):
            measure(folder / memories, int(memories), options)
        if "semantic" in options.parts:
            measure_semantic(folder / "semantic", options)


if __name__ == "__main__":
    main()
