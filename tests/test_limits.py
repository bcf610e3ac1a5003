"""Input past each limit of docs/limits.md is refused by name, under a cap on memory and CPU time.

And the parsers that have no property test of their own take any input without a crash.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat import settings
from basecoat.adopt import plan_file, stores
from basecoat.authoring import batch
from basecoat.errors import BasecoatError, FormatError
from basecoat.hooks.respond import respond
from basecoat.hosts import NAMES
from basecoat.installers import toml_edit
from basecoat.ladder import usage_record
from basecoat.library import citations, sections
from basecoat.project import scripts
from basecoat.shell import parse
from tests.world import prompt, turns

HUGE = 3_000_000_000
"""The size of a file that is all hole: reading it would break the cap."""
RULE = "instructions/x.instructions.md"
CONFIG = ".basecoat/config.yaml"
BRACES = "{a,b}" * 40
LAUGHS = "k0: &k0 [x, x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}, *k{n}]\n" for n in range(30))
CAPTURES = Path(__file__).parent / "sessions" / "captures"


def nested(depth):
    return "[" * depth + "]" * depth


def header(text):
    return f"---\n{text}\n---\nText.\n"


FILES = {
    "size": (RULE, HUGE, "check", "limit of 5 MB"),
    "header size": (RULE, header("a: " + "x" * 200_000), "check", "100,000 characters"),
    "header depth": (RULE, header("a: " + nested(20_000)), "check", "20 levels"),
    "header aliases": (RULE, header(LAUGHS), "check", "10,000 values"),
    "braces": (RULE, header(f'applyTo: "{BRACES}"'), "check", "1,000 patterns"),
    "sections": (RULE, "# a\nb\n" * 200_000, "check", "20,000 sections"),
    "rows": ("basecoat-memory/hot-index.md", "|when|do|\n|-|-|\n" + "|a|b|\n" * 200_000, "check", "20,000 sections"),
    "settings size": (CONFIG, HUGE, "status", "limit of 0.1 MB"),
    "settings depth": (CONFIG, "mode: " + nested(40_000), "status", "20 levels"),
    "settings aliases": (CONFIG, LAUGHS, "status", "YAML alias"),
    "batch size": ("b.jsonl", HUGE, "remember --from b.jsonl", "limit of 200 MB"),
    "batch depth": ("b.jsonl", nested(200_000), "remember --from b.jsonl", "too deeply nested"),
    "host size": (".claude/settings.json", HUGE, "install claude", "limit of 1 MB"),
    "host depth": (".claude/settings.json", nested(200_000), "install claude", "more than 100 deep"),
    "toml depth": (".codex/config.toml", "a = " + nested(200_000), "install codex", "not valid TOML"),
    "adopt size": ("CLAUDE.md", HUGE, "adopt CLAUDE.md", "limit of 5 MB"),
    "plan size": ("plan.yaml", HUGE, "adopt --apply plan.yaml", "limit of 5 MB"),
    "plan depth": ("plan.yaml", nested(500), "adopt --apply plan.yaml", "20 levels"),
    "plan aliases": ("plan.yaml", LAUGHS, "adopt --apply plan.yaml", "10,000 values"),
    "plan keys": ("plan.yaml", "files:\n- when: code\n  when: ci\n", "adopt --apply plan.yaml", "twice.*line 2"),
    "proposals size": ("p.jsonl", HUGE, "learn --from p.jsonl", "limit of 5 MB"),
    "cited size": ("big.bin", HUGE, "remember Big. --cite big.bin:1", "over 5 MB"),
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_past_a_limit_is_refused_by_name(world, case):
    path, content, command, reason = FILES[case]
    with open(world.write(path, ""), "wb") as file:
        file.truncate(content) if content is HUGE else file.write(content.encode())
    done = world(*command.split(), capped=True)
    (world.root / path).unlink()
    assert done.code == 1 and re.search(f"{re.escape(path)}.*{reason}", done.out + done.err), done


@pytest.mark.parametrize(
    ("args", "stdin", "reason"),
    [
        (["lookup", "word " * 30_000], "", "the limit is 100,000"),
        (["remember", "Text.", "--apply-to", BRACES], "", "1,000 patterns"),
        (["remember", "-"], "word " * 200_000, "limit of 50,000"),
        (["learn", "--from", "-"], "{}\n" * 5_001, "more than 5,000 proposals"),
        (["learn", "--from", "-"], "x" * 5_000_001, "limit of 5 MB"),
    ],
    ids=["query", "braces", "text", "proposals", "input"],
)
def test_an_argument_past_a_limit_is_refused(world, args, stdin, reason):
    done = world(*args, stdin=stdin, capped=True)
    assert done.code in (1, 2) and reason in done.err


def test_deep_settings_of_a_host_do_not_stop_a_session(world):
    world.write(".gemini/settings.json", nested(200_000))
    assert "jitter" in world.ok("context", "--host", "gemini", capped=True).out


@pytest.mark.parametrize("text", ["- " + "> " * 50_000 + "x", "If " + "-" * 100_000 + ",x"], ids=["list", "condition"])
def test_a_long_run_of_marks_is_cut_quickly(world, text):
    world.write("CLAUDE.md", f"One thing is sure.\n\n{text}\n\nSo is another.\n")
    assert world.ok("adopt", "CLAUDE.md", "--dry-run", "--json", capped=True).json["files"][0]["rules"]


def test_a_line_of_shell_is_read_without_its_nuls():
    assert [command.program for command in parse.commands("printf " + "\0" * 100_000 + "; ls")] == ["printf", "ls"]


def test_the_longest_query_is_answered(world):
    query = "deploy with make ship " + " ".join(f"w{number}" for number in range(15_000))
    assert world.ok("lookup", query, "--json", capped=True).json["degraded"] == []


def test_a_deep_event_gets_no_answer_and_a_deep_line_costs_an_import_only_that_line(world):
    hook = world.ok(
        "hook", "claude", stdin=prompt(world.root, "deploy")[:-1] + f', "a": {nested(200_000)}}}', capped=True
    )
    assert not hook.out and hook.err.count("\n") == 1
    world.write("t.jsonl", turns("a", "One.") + nested(200_000) + "\n" + turns("b", "Two."))
    imported = world.ok("session", "import", "t.jsonl", "--json", capped=True).json
    assert imported["malformed"] == 1
    assert {"a", "b"} <= {session["id"] for session in world.ok("session", "list", "--json").json}


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(["\ud800", "\0"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=4,
)


def texts(*pieces):
    return st.lists(st.sampled_from([*pieces, "\n", "\r\n", " ", "\ufeff"]) | st.text(max_size=2), max_size=14).map(
        "".join
    )


def mutated(data, value):
    """A copy of a JSON value in which one part, at any depth, is anything at all."""
    if not isinstance(value, (dict, list)) or not value or not data.draw(st.integers(0, 5)):
        return data.draw(values)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = mutated(data, value[key])
    return copy


@given(
    texts("mode: ", "budget:", "  l2: ", "compile.agents: ", "- ", "[", "]", "{", "}", "? ", "!!int ", "---", "7", '"')
)
def test_any_settings_file_is_read_or_refused_and_a_change_keeps_the_rest(tmp_path, text):
    (file := tmp_path / "config.yaml").write_bytes(text.encode())
    with suppress(FormatError):
        before = settings.load(file, tmp_path / "none", tmp_path / "none")
        settings.change(file, "org.url", "git@host:org.git")
        assert settings.load(file, tmp_path / "none", tmp_path / "none") == before | {"org.url": "git@host:org.git"}


@given(texts("[mcp_servers]", "[mcp_servers.docs]", "mcp_servers = {}", "a = 1", 'b = """', '"""', "# note", "[[x]]"))
def test_any_toml_is_refused_or_comes_back_with_its_values(text):
    keys = ("mcp_servers", "basecoat")
    with suppress(FormatError):
        before, added = toml_edit.load(text), toml_edit.add(text, keys, {"command": "basecoat"})
        assert toml_edit.load(added)["mcp_servers"]["basecoat"] == {"command": "basecoat"}
        assert toml_edit.load(toml_edit.remove(added, keys)) == before


@given(texts("# ", "## a", "```", "~~~", "| a | b |", "|-|-|", "§", "[fact] ", "<!-- created=1 -->", "---", "- x"))
def test_any_markdown_is_cut_without_loss(text):
    assert "".join(section.text for section in sections.split(text)) == text
    assert all(1 <= line <= text.count("\n") + 1 for line, _ in sections.tables(text))
    with suppress(FormatError):
        assert all(rule.text.strip() for rule in stores.notes(Path("MEMORY.md"), text))


@given(texts("version: 1\nfiles:", "- path: a", "  passages: ", "[", "]", "!!int ", "!!bool ", "? ", "*a", "&a ", "\0"))
def test_any_plan_is_read_or_refused(text):
    with suppress(FormatError):
        assert all(file.path for file in plan_file.load(text))


@given(
    st.sampled_from(["Makefile", "justfile", "mise.toml", "Taskfile.yml", "tox.ini"]),
    texts("a:", "\n\t", "\\", "[tasks.a]", "run = ", "tasks:", "[", "]", '"', "alias b := a", "[testenv:a]", "? "),
)
def test_any_file_of_scripts_is_read(name, text):
    assert all(isinstance(script.runs, str) for script in scripts.parse_scripts(name, text))


@given(texts("src/a.py", ":", "-", "#", "@", "L", "12", "9" * 5000, "²"))
def test_any_citation_is_read_or_is_none(text):
    assert (found := citations.parse(text)) is None or found.path


@given(st.data())
def test_any_change_to_a_teammates_usage_is_refused_or_adds_up(data):
    use = usage_record.Use(3, 2, 4, (3, 4))
    sound = usage_record.encode(usage_record.UsageRecord("", 5, 20_000, {usage_record.key("a:b"): use}), ["a:b"], 20)
    with suppress(FormatError):
        decoded = usage_record.decode("x", json.dumps(mutated(data, json.loads(sound))).encode())
        assert all(0 <= use.sessions <= decoded.sessions for use in decoded.memories.values())


@given(st.data())
def test_any_line_of_a_batch_is_refused_or_has_text(data):
    line = mutated(data, {"text": "Tabs.", "cite": ["a.py:1"], "pin": True, "subject": "go:tabs"})
    with suppress(BasecoatError):
        assert isinstance(batch.draft(json.dumps(line), {}).text, str)


@given(st.sampled_from(NAMES), st.sampled_from(["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"]), st.data())
def test_any_change_to_a_hooks_event_gets_an_answer_or_none(project, host, event, data):
    sound = json.loads(prompt(project.root, "How do we deploy?", event=event))
    sound |= {
        "tool_name": "Bash",
        "tool_input": {"command": "make", "file_path": "a.py"},
        "tool_response": {"stdout": "x"},
    }
    sound |= {"source": "startup", "transcript_path": "none", "last_assistant_message": "Done."}
    changed = mutated(data, sound)
    with suppress(BasecoatError):
        payload = changed | {"cwd": str(project.root)} if isinstance(changed, dict) else changed
        assert isinstance(json.loads(respond(host, event, json.dumps(payload).encode()) or "{}"), dict)


@pytest.mark.parametrize("host", ["claude", "codex", "copilot", "gemini", "neutral"])
def test_no_record_of_a_transcript_stops_an_import(project, host):
    text = (
        turns("s", "One.", "Two.")
        if host == "neutral"
        else min((CAPTURES / host).rglob("*.jsonl"), key=str).read_text("utf-8")
    )
    records = [json.loads(line) for line in text.splitlines()]
    lines = [*map(json.dumps, records), json.dumps(records[0] | {"sessionId": [1]}), "{"]

    @given(st.data())
    def add_changed_records(data):
        lines.extend(json.dumps(mutated(data, data.draw(st.sampled_from(records)))) for _ in range(4))

    add_changed_records()
    file, last = project.write("changed.jsonl", "\n".join(lines) + "\n"), project.write("z.jsonl", turns("z", "Last."))
    assert project.ws.session_import([file, last])["events"] > 1
    assert [hit["text"] for hit in project.ws.lookup("last", kinds=["turn"])["hits"]].count("Last.") == 1
