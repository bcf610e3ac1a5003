"""The real clients, after a real `basecoat install`. A capitalised made-up word marks each text that we follow."""

import json
import re

import pytest

from basecoat import hosts
from basecoat.hosts import NAMES
from tests.e2e.clients import CLIENTS
from tests.e2e.rig import Rig
from tests.e2e.stub_model import FULL

pytestmark = pytest.mark.hosts

PROMPT = "How should invoice totals be rounded for each currency? Check the adder for the quokka customer."
BEFORE, AFTER = "    return a - b", "    return a + b"
FAILING = "sh -c 'echo FATAL: role billing_ro does not exist in pg_authid >&2; exit 3'"
MEMORIES = {
    "team:release": "Releases are cut on Tuesdays from the main branch (HOTMARK).",
    "billing:rounding": "Invoice totals are rounded half to even, separately for each currency (PROMPTMARK).",
    "ops:telemetry": "Telemetry exporters batch their spans every seven seconds (MCPMARK).",
    "db:role": "FATAL: role billing_ro does not exist in pg_authid means the seed script was skipped (FIXMARK).",
}


def prepare(host, folder, installed, rules="instructions"):
    rig = Rig(host, folder)
    rig.project.write("src/app.py", f"def add(a, b):\n{BEFORE}\n")
    rule = '---\ndescription: Python style\napplyTo: "src/**/*.py"\n---\nAnnotate every function (RULEMARK).\n'
    rig.project.write(f"{rules}/python.instructions.md", rule)
    for subject, text in MEMORIES.items():
        rig.basecoat("remember", text, "--subject", subject)
    rig.basecoat("promote", "team:release", "--to", "L2")
    rig.basecoat("install", *installed)
    return rig


def converse(rig):
    app = rig.path("src/app.py")
    return rig.say(
        PROMPT,
        rig.client.read(app),
        rig.client.edit(app, BEFORE, AFTER),
        rig.client.shell(FAILING),
        rig.tool("memory_search", query="telemetry exporters batch spans"),
        rig.tool("store_memory", subject="maths:add", fact="Addition never subtracts.", citations="src/app.py:2"),
        rig.tool("pulse", goal="Mend the adder"),
        "The wombat ledger is mended.",
    )


def marks(request):
    return {name: request.count(f"{name}MARK") for name in ("HOT", "PROMPT", "RULE", "MCP", "FIX")}


ONCE = {"HOT": 1, "PROMPT": 1, "RULE": 1, "MCP": 1, "FIX": 1}


@pytest.fixture(scope="module", params=CLIENTS)
def talk(request, tmp_path_factory):
    """One conversation of two prompts, the second after a resume."""
    rig = prepare(request.param, tmp_path_factory.mktemp(request.param), [request.param])
    first = converse(rig)
    search = rig.tool("session_search", query="wombat ledger", limit=1)
    lookup = rig.client.shell("basecoat lookup 'addition never subtracts' --kind memory --limit 1")
    prompt = "And how are invoice totals rounded for each currency, again?"
    second = rig.say(prompt, search, lookup, "As before.", resume=True)
    return rig, first, second


def test_each_kind_of_memory_reaches_the_model_exactly_once(talk):
    rig, first, _ = talk
    assert AFTER in rig.project.read("src/app.py")
    assert marks(first.requests[-1]) == ONCE


def test_each_arrives_when_it_becomes_relevant_and_no_sooner(talk):
    _, first, _ = talk
    arrivals = {name: next(n for n, body in enumerate(first.requests) if marks(body)[name]) for name in ONCE}
    assert arrivals == {"HOT": 0, "PROMPT": 0, "RULE": 1, "FIX": 3, "MCP": 4}


def test_a_resumed_conversation_has_each_once_and_gets_its_pulse_back(talk):
    _, _, second = talk
    assert marks(second.requests[-1]) == ONCE
    assert second.requests[0].count("Goal: Mend the adder") == 1


def test_the_model_is_told_about_the_tools(talk):
    rig, first, _ = talk
    # Codex keeps MCP tools behind a search, and shows only the server's instructions.
    assert ("Team memory:" if rig.host == "codex" else "Search memories, rules") in first.requests[0]


def test_hooks_the_server_the_command_line_and_a_resume_are_one_session_in_the_counters(talk):
    rig, _, _ = talk
    for id in ("billing:rounding", "ops:telemetry", "db:role", "maths:add"):
        shown = rig.basecoat("show", id)
        assert (id, shown["uses"], shown["sessions"]) == (id, 1, 1)
    assert rig.basecoat("show", "team:release")["uses"] == 0
    count = "from basecoat import Workspace; from basecoat.ladder.usage_store import CountsReader\n"
    count += "print(CountsReader(Workspace().repo).refresh().record('').sessions)"
    assert rig.python(count) == "1"


def test_the_conversation_is_searchable_without_what_we_injected(talk):
    rig, _, second = talk
    before, after = (request.count("The wombat ledger is mended.") for request in second.requests[:2])
    assert after > before
    found = [rig.basecoat("lookup", word, "--kind", "turn", "--no-count")["hits"] for word in ("quokka", "wombat")]
    assert [hits[0]["text"] for hits in found] == [PROMPT, "The wombat ledger is mended."]
    (session,) = rig.basecoat("session", "list")
    assert session["id"] == found[0][0]["session"]

    rig.basecoat("session", "import")
    assert len(rig.basecoat("session", "list")) == 1
    turns = [turn["text"] or "" for turn in rig.basecoat("session", "sql", "SELECT text FROM turns")]
    assert (turns.count(PROMPT), turns.count("The wombat ledger is mended.")) == (1, 1)
    assert not any(marks(json.dumps(turns)).values())


def test_what_the_agent_stored_is_marked_as_its_own(talk):
    rig, _, _ = talk
    shown = rig.basecoat("show", "maths:add")
    assert (shown["source"], shown["tier"], shown["stale"]) == ("agent", "L4", False)


def test_doctor_sees_that_the_hooks_fired(talk):
    rig, _, _ = talk
    found = rig.basecoat("doctor")
    assert [name for name, state in found["hosts"].items() if state["last_fired"]] == [rig.host]
    assert {check["status"] for check in found["checks"]} == {"ok", "off"}


@pytest.mark.parametrize("host", CLIENTS)
def test_with_every_host_installed_and_rules_where_copilot_looks_nothing_doubles(host, tmp_path):
    rig = prepare(host, tmp_path, NAMES, rules=".github/instructions")
    assert marks(converse(rig).requests[-1]) == ONCE
    assert [rig.basecoat("show", id)["uses"] for id in ("billing:rounding", "ops:telemetry")] == [1, 1]
    turns = rig.basecoat("session", "sql", "SELECT role, count(*) AS n FROM turns WHERE role != 'tool' GROUP BY role")
    assert {row["role"]: row["n"] for row in turns} == {"user": 1, "assistant": 1}


@pytest.mark.parametrize("host", CLIENTS)
def test_a_teammate_without_basecoat_sees_no_error(host, tmp_path):
    rig = prepare(host, tmp_path, NAMES)
    rig.program.unlink()
    run = rig.say(PROMPT, rig.client.read(rig.path("src/app.py")), "Done.")
    assert "return a - b" in run.requests[-1]
    # A host reads the compiled memory and the rule by itself.
    assert not any(count for name, count in marks(run.requests[-1]).items() if name not in ("HOT", "RULE"))
    assert rig.client.mcp + "memory_search" not in run.requests[-1]
    assert not re.findall(
        r'(?i).{0,60}(?:not found|failed(?!":\s*[0{])|ENOENT|MCP issues|hook error).{0,60}', run.printed
    )


@pytest.mark.parametrize("host", [name for name in CLIENTS if hosts.get(name).hold])
def test_a_strict_pulse_holds_the_turn_until_it_is_written(host, tmp_path):
    rig = prepare(host, tmp_path, [host])
    rig.project.write(".basecoat/config.yaml", "pulse.turns: 1\npulse.strict: true\n")
    run = rig.say("Hello.", "Done.", rig.tool("pulse", goal="Greet"), "Now done.")
    first, held, _ = (request.count("pulse is 1 turn") for request in run.requests)
    assert held > first


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_hot_memory_and_the_pulse_come_back_after_compaction(host, tmp_path):
    rig = prepare(host, tmp_path, [host])
    rig.say("Hello.", rig.tool("pulse", goal="Mend the adder"), "Done.")
    if host == "claude":
        rig.say("/compact", "<summary>We said hello.</summary>", resume=True)
    else:
        rig.argv += ["-c", "model_auto_compact_token_limit=50"]
    (request,) = rig.say("Carry on.", "Done.", resume=True).requests
    assert request.count("HOTMARK") == 1
    # Headless, a compaction takes a resume too, and both bring the pulse.
    assert "Goal: Mend the adder" in request


@pytest.mark.parametrize("host", ["opencode", "pi"])
def test_a_plugin_brings_the_pulse_back_after_compaction(host, tmp_path):
    rig = prepare(host, tmp_path, [host])
    pulse = rig.tool("pulse", goal="Mend the adder")
    if host == "opencode":
        limit = {"limit": {"context": 100_000, "output": 1000}}
        rig.project.write("opencode.json", json.dumps({"provider": {"stub": {"models": {"stub": limit}}}}))
        # It goes on by itself after compacting.
        run = rig.say("Hello.", pulse, FULL, rig.client.shell("ls"), "Done.")
    else:
        rig.project.write(".pi/settings.json", json.dumps({"compaction": {"keepRecentTokens": 1}}))
        rig.say("Hello.", pulse, FULL)
        run = rig.say("Carry on.", "Done.", resume=True)
    request = run.requests[-1]
    assert "Stub reply." in request, "there is no summary"
    assert (request.count("HOTMARK"), request.count("Goal: Mend the adder")) == (1, 1)


def test_a_fork_is_not_given_again_what_it_inherits(tmp_path):
    rig = prepare("claude", tmp_path, ["claude"])
    converse(rig)
    rig.argv.append("--fork-session")
    prompt = f"{PROMPT} And how often do telemetry exporters batch their spans?"
    run = rig.say(prompt, rig.client.read(rig.path("src/app.py")), rig.client.shell(FAILING), "Done.", resume=True)
    assert len(rig.basecoat("session", "list")) == 2
    assert marks(run.requests[-1]) == ONCE


@pytest.mark.parametrize("host", ["claude", "copilot", "opencode"])
def test_a_subagent_gets_its_invariants_and_the_hot_memory_once(host, tmp_path):
    rig = prepare(host, tmp_path, [host])
    folder, tool, arguments = {
        "claude": (".claude", "Agent", {"subagent_type": "fixer", "run_in_background": False}),
        "copilot": (".github", "task", {"agent_type": "fixer", "name": "fix", "mode": "sync"}),
        "opencode": (".github", "task", {"subagent_type": "fixer"}),
    }[host]
    agent = "---\nname: fixer\ndescription: Fixes bugs\ninvariants:\n  - Never force-push (AGENTMARK).\n---\nFix it.\n"
    rig.project.write(f"{folder}/agents/fixer.agent.md", agent)
    run = rig.say("Hello.", (tool, arguments | {"description": "Fix", "prompt": "Look around."}), "Fine.", "Done.")
    assert [(request.count("AGENTMARK"), request.count("HOTMARK")) for request in run.requests] == [
        (0, 1),
        (1, 1),
        (0, 1),
    ]


# Claude Code and Gemini CLI read only the settings of the folder that they start in.
@pytest.mark.parametrize("host", ["copilot", "codex"])
def test_a_client_started_in_a_subfolder_is_served_too(host, tmp_path):
    rig = prepare(host, tmp_path, [host])
    search = rig.tool("memory_search", query="telemetry exporters batch spans")
    run = rig.say(PROMPT, rig.client.read(rig.path("src/app.py")), search, "Done.", cwd="src")
    assert marks(run.requests[-1]) == ONCE | {"FIX": 0}


@pytest.mark.parametrize("host", CLIENTS)
def test_a_command_in_the_agents_shell_waits_for_a_person(host, tmp_path):
    rig = Rig(host, tmp_path)
    rig.basecoat("remember", "Releases are cut on Tuesdays.", "--subject", "team:release")
    run = rig.say("Pin the release rule.", rig.client.shell("basecoat pin team:release"), "It waits.")
    (change,) = rig.basecoat("review")["candidates"]
    assert change["id"] in run.requests[-1]
    assert not rig.basecoat("show", "team:release")["pinned"]


def test_vscodes_entries_alone_serve_the_runtime_of_its_copilot_harness(tmp_path):
    rig = prepare("copilot", tmp_path, ["vscode"])
    # VS Code is not known to set the variable that tells Copilot CLI.
    rig.program.write_text(rig.program.read_text().replace("exec", "unset COPILOT_CLI; exec"))
    assert marks(converse(rig).requests[-1]) == ONCE
