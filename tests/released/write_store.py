"""Writes a small store with this version, for later versions to open: `python -m tests.released.write_store`.

Run it once for each release that changes a stored format, and never replace an earlier archive.
"""

import json
import os
import re
import tempfile
import zipfile
from pathlib import Path

import basecoat
from basecoat.ladder import usage_store
from tests.support import Project

NOT_KEPT = r"/\.git/(?!basecoat/)|/(files|index)-\d+/|/(checked|derived)/|/guards-\d+$|lock$|imported\.json"
"""Git's own files, and what is derived or names the folder that the store was written in."""
TURNS = [
    ("user", "The refund test is flaky, please fix it.", {}),
    ("tool", "1 failed", {"tool": "Bash", "ok": False, "command": "pytest -q"}),
    ("tool", "edited", {"tool": "Edit", "ok": True, "files": ["src/pay.py"]}),
    ("assistant", "Froze the clock in the refund test.", {"refs": ["#12"]}),
    ("user", "No, always use freezegun for clocks.", {}),
]
INSTRUCTIONS = """# Shop

Ask before you deploy.

## Testing

- Tests never call the network; use the fakes in `tests/fakes.py`.
"""
PROPOSAL = "Freeze clocks with freezegun in every test."


def events(session):
    for number, (role, text, more) in enumerate(TURNS):
        yield {
            "session": session,
            "id": str(number),
            "time": f"2027-01-01T10:0{number}:00Z",
            "role": role,
            "text": text,
        } | more


def fill(project):
    project.write("src/pay.py", "RETRIES = 3\n")
    project.write("agents/coder.agent.md", "---\nname: coder\n---\nWrite code.\n")
    project.git("remote", "add", "origin", "https://example.com/acme/shop")
    ws = project.ws
    ws.remember("Payments retry three times.", subject="pay:retries", cite=["src/pay.py:1"])
    ws.remember("Amounts are whole cents.", subject="pay:cents")
    ws.remember("I like short answers.", subject="style:short", scope="personal")
    # Enough uses that some are folded into the snapshot and some are still in the journal.
    for number in range(200):
        ws.lookup("payments retry", session=f"s{number % 5}")
    project.write("ledger", usage_store.export(ws.repo, ["pay:retries"]))
    ws.promote()
    ws.promote("pay:cents", to="L0")
    ws.agent_change("pay:cents", "replace", text="Amounts are decimals.", reason="seen in the code")
    for session in ("kept", "forgotten"):
        file = project.write(f"../{session}.jsonl", "\n".join(map(json.dumps, events(session))))
        ws.session_import([str(file)])
    ws.session_forget("forgotten")
    ws.pulse(goal="Fix refunds", session="kept")
    fill_rules(project)
    # Last, so that it stays in the journal.
    ws.record([{"session": "waiting", "id": "1", "role": "user", "text": "Where is the walrus?"}])


def fill_rules(project):
    """Add what 0.2 first stored: an adoption, cues, a guard with its outcomes, a proposal and a held command."""
    project.write("AGENTS.md", INSTRUCTIONS)
    ws = project.ws
    ws.adopt("AGENTS.md", move=True)
    cues = {"when": "deps", "commands": "pnpm add", "guards": [{"forbid-command": "npm install"}]}
    ws.remember("Use pnpm, never npm.", subject="js:pnpm", until="2099-01-01", **cues)
    call = {"hook_event_name": "PreToolUse", "session_id": "waiting", "cwd": str(project.root), "tool_name": "Bash"}
    for command in ("npm install", "npm install", "npm install zod"):
        project.run("hook", "claude", stdin=json.dumps(call | {"tool_input": {"command": command}}))
    passage = next(passage for passage in ws.learn()["passages"] if "freezegun" in passage["text"])
    ws.learn_from(json.dumps({"passage": passage["id"], "quote": "always use freezegun", "text": PROPOSAL}))
    project.run("pin", "js:pnpm", env={"CLAUDECODE": "1"}, code=1)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        os.environ.update(BASECOAT_HOME=str(top / "home"), BASECOAT_BACKGROUND="false")
        fill(Project.create(top / "project"))
        archive = Path(__file__).with_name(f"store-{basecoat.__version__}.zip")
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED) as kept:
            for file in sorted([*top.glob("project/**/*"), *top.glob("home/**/*")]):
                name = file.relative_to(top).as_posix()
                if file.is_file() and not re.search(NOT_KEPT, name):
                    kept.write(file, name)


if __name__ == "__main__":
    main()
