"""What the MCP server gains by writing replies itself: `python -m benchmarks.replies TRANSCRIPTS`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from basecoat import Workspace
from benchmarks.timing import mcp_calls

ROUNDS = 9
SERVE = "import pathlib, basecoat.mcp_server; basecoat.mcp_server.serve(pathlib.Path.cwd())"
SDK_WRITER = "import anyio; run = anyio.run; anyio.run = lambda main, ours: run(main, anyio.wrap_file(ours.wrapped)); "
PROGRAMS = {"our writer": SERVE, "the SDK's writer": SDK_WRITER + SERVE}
PROMPTS = "SELECT left(text, 100) AS text FROM turns WHERE role = 'user' AND text IS NOT NULL ORDER BY time LIMIT 300"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder of real transcripts, whose prompts are the queries")
    transcripts = parser.parse_args().transcripts.absolute()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        os.environ.update(BASECOAT_HOME=f"{scratch}/home", BASECOAT_BACKGROUND="false")
        subprocess.run(["git", "init", "-q", root], check=True)
        ws = Workspace(root)
        ws.session_import([transcripts])
        queries = [{"query": row["text"]} for row in ws.session_sql(PROMPTS)]
        medians: dict[str, list[float]] = {name: [] for name in PROGRAMS}
        for _ in range(ROUNDS):
            for name, program in PROGRAMS.items():
                timing = mcp_calls([sys.executable, "-c", program], root, dict(os.environ), "session_search", queries)
                medians[name].append(timing.p50)
    for name, seconds in medians.items():
        print(f"{name}: {min(seconds) * 1000:.2f} ms, the median of its least disturbed round")


if __name__ == "__main__":
    main()
