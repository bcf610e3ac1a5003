"""Each kind of cue, in one conversation with each real client."""

import pytest

from tests.e2e.clients import CLIENTS
from tests.e2e.rig import Rig
from tests.hooks.hosts import memory

pytestmark = pytest.mark.hosts

BEFORE, AFTER = "    return a - b", "    return a + b"

# Each memory's cues, and the number of the first request that is to hold it.
CUED = {
    "start": ({"when": ["start"]}, 0),
    "phrase": ({"triggers": ["quokka"]}, 0),
    "named": ({"applyTo": "data/*.csv"}, 0),
    "code": ({"when": ["code"]}, 1),
    "file": ({"applyTo": "src/**"}, 1),
    "tests": ({"when": ["tests"]}, 2),
    "docs": ({"when": ["docs"]}, 2),
    "deps": ({"when": ["deps"]}, 2),
    "ci": ({"when": ["ci"]}, 2),
    "verify": ({"when": ["verify"], "applyTo": "src/**"}, 3),
    "error": ({"triggers": ["lock timeout"]}, 4),
    "command": ({"commands": ["scripts/test.sh --all"]}, 5),
    "commit": ({"when": ["commit"]}, 5),
    "pr": ({"when": ["pr"]}, 5),
}
VIEWED = ["tests/test_app.py", "docs/guide.md", "package.json", ".github/workflows/ci.yml"]


@pytest.mark.parametrize("host", CLIENTS)
def test_each_cue_brings_its_memory_once_and_one_step_ahead(host, tmp_path):
    rig = Rig(host, tmp_path)
    rig.project.write("src/app.py", f"def add(a, b):\n{BEFORE}\n")
    for path in [*VIEWED, "data/rates.csv"]:
        rig.project.write(path, "{}\n")
    rig.project.write("scripts/test.sh", "#!/bin/sh\necho passed\n").chmod(0o755)
    for name, (cues, _) in CUED.items():
        if name != "named":
            memory(rig.project, f"cue:{name}", f"Mind the {name.upper()}MARK.", **cues)
    # A personal memory is in no host's rule files, which a prompt that only names a file leaves to the host.
    rig.basecoat("remember", "Mind the NAMEDMARK.", "--scope", "personal", "--apply-to", CUED["named"][0]["applyTo"])
    rig.basecoat("install", host)
    app, client = rig.path("src/app.py"), rig.client
    run = rig.say(
        "The quokka report is wrong; see data/rates.csv.",
        client.read(app),
        client.shell(f"head {' '.join(VIEWED)}"),
        client.edit(app, BEFORE, AFTER),
        client.shell("sh -c 'echo Error: lock time''out >&2; exit 3'"),
        client.shell("scripts/test.sh --all"),
        "Done.",
    )
    counts = {name: [request.count(f" {name.upper()}MARK") for request in run.requests] for name in CUED}
    assert counts == {name: [0] * first + [1] * (6 - first) for name, (_, first) in CUED.items()}


# Gemini CLI's cap is five times as high, and the other tests show that it can be held.
@pytest.mark.parametrize("host", ["claude", "copilot", "codex"])
def test_what_does_not_fit_follows_uncut_even_at_a_stop(host, tmp_path):
    rig = Rig(host, tmp_path)
    rig.project.write("src/app.py", f"def add(a, b):\n{BEFORE}\n")
    texts = [f"BEGIN{number} {'Mind the gap. ' * 320}END{number}" for number in range(6)]
    for number, text in enumerate(texts):
        memory(rig.project, f"part:n{number}", text, when=["code"], source=f"AGENTS.md:{number + 1}")
    rig.basecoat("install", host)
    app = rig.path("src/app.py")
    run = rig.say("Mend it.", rig.client.read(app), rig.client.edit(app, BEFORE, AFTER), "Done.", "Now done.")
    assert [sum(text in request for text in texts) for request in run.requests] == [0, 2, 4, 6]
