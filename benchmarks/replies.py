"""What the MCP server gains by reading and writing without threads: `python -m benchmarks.replies TRANSCRIPTS`."""

import argparse
import sys
from pathlib import Path

from basecoat import Workspace
from benchmarks import stores
from benchmarks.timing import Program, Rows, mcp_calls, scratch, show

ROUNDS = 5
SERVE = "import pathlib, basecoat.mcp_server; basecoat.mcp_server.serve(pathlib.Path.cwd())"
SDK_STREAMS = """
import anyio
run = anyio.run
anyio.run = lambda main, *ours: run(main, *(anyio.wrap_file(stream.wrapped) for stream in ours))
"""
PROMPTS = "SELECT left(text, 100) AS text FROM turns WHERE role = 'user' AND text IS NOT NULL ORDER BY time LIMIT 300"


def searches(code: str, root: Path, queries: list[dict[str, str]]) -> Rows:
    for number in range(1, ROUNDS + 1):
        yield f"round {number}", mcp_calls(Program([sys.executable, "-c", code], root), "session_search", queries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder of real transcripts, whose prompts are the queries")
    transcripts = parser.parse_args().transcripts.absolute()
    with scratch() as folder:
        stores.git(folder, "init", "-q", "project")
        root = folder / "project"
        ws = Workspace(root)
        ws.session_import([transcripts])
        queries = [{"query": row["text"]} for row in ws.session_sql(PROMPTS)]
        show("Beside the SDK's threads", searches(SERVE, root, queries), searches(SDK_STREAMS + SERVE, root, queries))


if __name__ == "__main__":
    main()
