"""Other tools, set up for the same jobs, with a scratch home and no telemetry."""

import re
import shutil
import sys
from pathlib import Path

from benchmarks import stores
from benchmarks.timing import Program, Rows, mcp_calls

# A network namespace of their own. Starting it adds about a millisecond.
OFFLINE = ["unshare", "--net", "--map-root-user"]
_QUIET = {"ANONYMIZED_TELEMETRY": "False", "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1"}


def _environment(folder: Path) -> dict[str, str]:
    return _QUIET | {name: str(folder / name) for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")}


def _with_notes(program: Path, folder: Path, texts: list[str]) -> Program:
    stores.write(folder, {f"notes/note-{n}.md": f"# note-{n}\n\n{text}\n" for n, text in enumerate(texts)})
    return Program([*OFFLINE, program], folder, _environment(folder) | {"PWD": str(folder)})


def qmd(path: Path, folder: Path, texts: list[str], queries: list[str], runs: int) -> Rows:
    program = _with_notes(path, folder, texts)
    program.run("collection", "add", "notes", "--name", "notes")
    assert "note-" in program.run("search", queries[-1]).output
    yield "search", program.time((["search", query], "") for query in queries[:runs])
    yield "search --json", program.time((["search", query, "--json"], "") for query in queries[:runs])
    arguments = [{"searches": [{"type": "lex", "query": query}], "rerank": False, "limit": 5} for query in queries]
    yield "MCP query", mcp_calls(program, "query", arguments)


def mempalace(path: Path, folder: Path, texts: list[str], queries: list[str]) -> Rows:
    from huggingface_hub import hf_hub_download

    program = _with_notes(path, folder, texts)
    # Put its default model where Chroma looks for it, since it may not download.
    model = folder / "HOME/.cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    model.mkdir(parents=True, exist_ok=True)
    texts_of_model = ("config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt")
    for name in ("onnx/model.onnx", *texts_of_model):
        shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), model / Path(name).name)
    if not (folder / "mined").exists():  # Mining takes minutes, so a kept folder is used again.
        program.run("mine", "notes", "--direct")
        (folder / "mined").touch()
    assert "note-" in program.run("search", queries[-1]).output
    yield "search", program.time((["search", query], "") for query in queries)


def hookify(plugin: Path, folder: Path, commands: list[str]) -> Program:
    """Return its pre-tool hook, with a rule against each command. It uses no network."""
    for number, command in enumerate(commands):
        header = f"name: rule-{number}\nenabled: true\nevent: bash\npattern: {re.escape(command)}\naction: block\n"
        stores.write(folder, {f".claude/hookify.rule-{number}.local.md": f"---\n{header}---\nRule {number}.\n"})
    program = Program([sys.executable, plugin / "hooks/pretooluse.py"], folder, {"CLAUDE_PLUGIN_ROOT": str(plugin)})
    call = f'{{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {{"command": "{commands[0]}"}}}}'
    assert "deny" in program.run(stdin=call).output
    return program


def ctxlint(path: Path, root: Path) -> Rows:
    program = Program([*OFFLINE, path], root, _environment(root.parent), statuses=(0, 1))
    yield "check", program.repeat("--checks", "paths,commands", times=1)
