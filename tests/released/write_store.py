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

NOT_KEPT = r"/\.git/(?!basecoat/)|/(files|index)-\d+/|lock$|imported\.json"
"""Git's own files, and what is derived or names the folder that the store was written in."""
TURNS = [
    ("user", "The refund test is flaky, please fix it.", {}),
    ("tool", "1 failed", {"tool": "Bash", "ok": False, "command": "pytest -q"}),
    ("tool", "edited", {"tool": "Edit", "ok": True, "files": ["src/pay.py"]}),
    ("assistant", "Froze the clock in the refund test.", {"refs": ["#12"]}),
    ("user", "No, always use freezegun for clocks.", {}),
]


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
    ws.record([{"session": "waiting", "id": "1", "role": "user", "text": "Where is the walrus?"}])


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
