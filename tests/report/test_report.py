import html
import json
import os
import re
import subprocess
import time
from datetime import UTC, datetime
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from basecoat import mcp_tools
from basecoat.jobs import counting
from basecoat.ladder import usage_log, usage_store
from basecoat.model import tokens
from basecoat.report import page
from basecoat.report.page import percent
from tests.hooks.hosts import Session, memory
from tests.report import month
from tests.support import Project, path_with_basecoat

ALWAYS = "---\napplyTo: '**'\n---\n"


def by_id(report):
    return {row["id"]: row for row in report["memories"]}


def use(ws, query, sessions):
    for session in sessions:
        ws.lookup(query, session=str(session))


def task(session, *calls, host="bot", text="Fix the totals"):
    steps = [{"role": "user", "text": text}, *({"role": "tool", **call} for call in calls)]
    return [step | {"session": session, "id": str(at), "host": host} for at, step in enumerate(steps)]


def paste(project, line, folder="sub"):
    """Run one of the report's commands in a shell, away from the repository's root."""
    (project.root / folder).mkdir(exist_ok=True)
    path = path_with_basecoat()
    done = subprocess.run(
        ["sh", "-c", line], cwd=project.root / folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_month_through_the_hooks_agrees_with_the_agents_and_the_other_commands(project):
    agents = month.month(project, days=7)
    ws = project.ws
    ws.remember("I like short answers.", subject="style:short", scope="personal", pin=True)
    before = counting.uses(ws), usage_log.misses(ws.repo), project.git("status", "--porcelain")
    report, status = ws.report(), ws.status()
    assert (counting.uses(ws), usage_log.misses(ws.repo), project.git("status", "--porcelain")) == before

    totals = report["totals"]
    denied, insisted = sum(agent.denied for agent in agents), sum(agent.insisted for agent in agents)
    assert 0 < insisted < denied
    assert totals["stops"] == {"fired": denied, "obeyed": denied - insisted, "repeated": insisted}
    assert report["verdict"]["headline"].startswith(f"Guards stopped {denied} calls")
    assert totals["corrections"] == sum(agent.corrected for agent in agents) > 0
    assert totals["by_cue"]["when: commit"] == sum("[git:subjects" in "".join(agent.added) for agent in agents) > 0
    assert report["tokens"]["requests"] == sum(len(agent.added) - 1 for agent in agents)

    assert (report["tiers"], report["always_tokens"]) == (status["tiers"], status["always_tokens"])
    assert len(report["memories"]) == status["memories"]["project"]
    for state in ("stale", "disputed"):
        assert [row["id"] for row in report["memories"] if row[state]] == status[state] != []
    for row in report["memories"]:
        shown = ws.show(row["id"])
        assert all(row[key] == shown[key] for key in ("text", "tier", "uses", "sessions", "heat", "next", "cues"))
    kinds = [problem["kind"] for problem in ws.check()["problems"]]
    assert (totals["drift"], totals["conflicts"]) == (kinds.count("drift"), kinds.count("conflict")) == (1, 1)

    (planned,) = ws.adopt("AGENTS.md", move=True, dry_run=True)["files"]
    assert f"save {planned['task_before'] - planned['task_after']:,} tokens" in report["fixes"][0]["problem"]
    assert "AGENTS.md" in paste(project, report["fixes"][0]["command"])
    assert sorted(pair["files"] for pair in report["patterns"]["together"])[0] == month.CHANGES[0]


def test_rule_files_weigh_what_status_says(project):
    project.write("AGENTS.md", "# A\n\nOne.\n\n## B\n\nTwo.\n\n## C\n\n- Three\n- Four\n")
    project.write("instructions/all.instructions.md", ALWAYS + "Be brief.\n")
    rules, status = project.ws.report()["rules"], project.ws.status()
    weighed = {file["path"]: file["tokens"] for file in rules["files"]}
    assert weighed == {cost["path"]: cost["tokens"] for cost in status["costliest"]}
    assert (len(weighed), rules["tokens"]) == (2, status["always_tokens"])


def test_a_call_that_two_memories_forbid_is_one_stop(project):
    for subject in ("agents:npm", "claude:npm"):
        memory(project, subject, f"Use pnpm, says {subject}.", guards=[{"forbid-command": "npm install"}])
    month.Agent(project, "s").attempt("Bash", {"command": "npm install"}, insists=True)
    assert project.ws.report()["totals"]["stops"] == {"fired": 1, "obeyed": 0, "repeated": 1}


def test_an_average_request_is_what_hooks_sent_and_compaction_empties_it(project):
    memory(project, "web:long", "Label each control. " * 200, applyTo="web/**")
    memory(project, "ops:long", "Drain each node. " * 200, applyTo="ops/**")
    agent = month.Agent(project, "s")
    agent.start()
    agent.prompt("Go on")
    for path in ("a.txt", "web/a.ts", "b.txt", "c.txt"):
        agent.read(path)
    held = [tokens("".join(agent.added[: at + 1])) for at in range(1, len(agent.added))]
    tools = tokens(mcp_tools.INSTRUCTIONS + json.dumps(mcp_tools.listing()))
    found = project.ws.report()["tokens"]
    assert found["average"] == pytest.approx(sum(held) / len(held) + tools, rel=0.02)
    assert (found["requests"], found["everything"]) == (5, pytest.approx(1850, abs=2))

    agent.start("compact")
    for number in range(5):
        agent.read(f"{number}.txt")
    assert project.ws.report()["tokens"]["delivered"] == pytest.approx(found["delivered"] / 2, abs=1)


def test_personal_uses_and_hits_on_sessions_are_not_the_teams(project):
    ws = project.ws
    ws.remember("Prices are integers in cents.", subject="money:cents")
    ws.remember("I install with pnpm.", subject="js:mine", scope="personal", guards=[{"forbid-command": "npm"}])
    ws.record(task("old", {"tool": "Edit", "ok": True, "files": ["zebra.py"]}, text="Fix the zebra stripes"))
    use(ws, "install pnpm", range(3))
    use(ws, "zebra stripes", range(3))
    month.Agent(project, "s").attempt("Bash", {"command": "npm install"})
    for private in (False, True):
        report = ws.report(private=private)
        assert (report["verdict"]["state"], report["totals"]["stops"]["fired"]) == ("early", 0)
    assert by_id(report)["me/js:mine"]["stops"]["fired"] == 1


def test_old_use_is_not_recent(project):
    project.ws.remember("Prices are integers in cents.", subject="money:cents")
    then = time.time() - 200 * 86400
    with mock.patch("time.time", lambda: then):
        Session(project, "claude").prompt("Are prices integers in cents?")
    for log in project.root.glob(".git/basecoat/sessions/notes/*/hooks-1.log"):
        os.utime(log, (then, then))
    report = project.ws.report()
    assert report["verdict"]["headline"] == f"No use is known since {datetime.fromtimestamp(then, UTC):%Y-%m-%d}"
    assert [report["memories"][0][key] for key in ("uses", "recent")] == [1, []]
    assert report["tokens"]["average"] is None


def test_the_way_up_and_down(project):
    ws = project.ws
    ws.remember("Prices are integers in cents.", subject="money:cents")
    use(ws, "prices cents", "aaa")
    assert by_id(ws.report())["money:cents"]["earned"] == "L2"
    ws.promote()
    use(ws, "prices cents", "b")
    assert by_id(ws.report())["money:cents"]["recent"][-3:] == [0, 3, 1]

    use(ws, "unrelated", range(6))
    assert not by_id(ws.report())["money:cents"]["falling"]
    use(ws, "unrelated", [6])
    row = "| falling | `money:cents` | L2 | `use in 3 more sessions for L1; falls to L4 after 3 more idle sessions` |"
    assert f"{row} `basecoat pin money:cents` |" in ws.report_text("markdown")
    ws.pin("money:cents")
    assert not by_id(ws.report())["money:cents"]["falling"]


def test_a_fresh_clone_reports_from_git_and_the_teams_usage(project, tmp_path):
    ws = project.ws
    ws.remember("Use pnpm.", subject="js:pnpm", guards=[{"forbid-command": "npm install"}])
    project.commit()
    for number in range(3):
        month.Agent(project, f"s{number}").attempt("Bash", {"command": "npm install"}, insists=not number)
    ws.promote()
    project.commit()

    project.git("clone", "-q", ".", tmp_path / "ci")
    clone = Project(tmp_path / "ci")
    assert clone.ws.report()["verdict"]["state"] == "early"
    usage_store.store_team(clone.ws.repo, {"someone": usage_store.export(ws.repo, ["js:pnpm"])})
    for _ in range(2):
        report = clone.ws.report()
        assert report["verdict"]["headline"] == "Guards stopped 3 calls, and agents complied with 2"
        clone.ws.lookup("pnpm")
    assert [(step["from"], step["to"]) for step in by_id(report)["js:pnpm"]["history"]] == [("L4", "L2")]


@pytest.mark.parametrize(
    ("said", "created", "times"),
    [
        ("No, prices are integers in cents!", "2020-01-01", 1),
        ("I told you: never use floats for money", "2020-01-01", 1),
        ("No, use make test, not bare pytest", "2020-01-01", 1),
        ("No, prices are integers in cents!", "2999-01-01", 0),
        ("Are prices always integers in cents?", "2020-01-01", 0),
        ("No, show the prices in a bigger font", "2020-01-01", 0),
        ("No, the report should list the prices in cents by region, sorted by their sales", "2020-01-01", 0),
        ("Now convert the prices to integers in cents", "2020-01-01", 0),
    ],
)
def test_a_repeated_correction_restates_a_memory_that_existed(project, said, created, times):
    rule = "Use `make test`, not bare `pytest` — that sweeps in the slow browser suite, which needs a running server."
    memory(project, "money:cents", f"{month.MEMORIES[0][1]}\n{rule}", created=created)
    turns = [("user", said), ("assistant", "Done."), ("user", said)]
    events = []
    for at, (role, text) in enumerate(turns):
        when = datetime.fromtimestamp(time.time() - 60 + at, UTC).isoformat()
        events.append({"session": "s", "id": str(at), "role": role, "text": text, "time": when})
    project.ws.record(events)
    assert [one["said"] for one in project.ws.report()["corrections"]] == [[]] * times
    assert [one["said"] for one in project.ws.report(private=True)["corrections"]] == [[said]] * times


def test_each_rows_command_works_in_a_subfolder(project):
    for name in ("gone.py", "it's kept.py", "edited.py"):
        project.write(name, f"name = {name!r}\n")
    project.write(".basecoat/config.yaml", "org.url: ../org\n")
    (tree := project.ws.repo.org_cache / "tree" / "memories" / "logs").mkdir(parents=True)
    (tree / "json.md").write_text("---\nsubject: logs:json\ndisputed: too costly\n---\nServices log in JSON.\n")
    ws = project.ws
    ws.remember("One is gone.", subject="a:gone", cite=["gone.py:1"])
    ws.remember("One of two is left.", subject="a:half", cite=["gone.py", "it's kept.py:1", "https://example.com/a#b"])
    ws.remember("This has changed.", subject="a:edited", cite=["edited.py:1"])
    project.commit()
    (project.root / "gone.py").unlink()
    project.write("edited.py", "other = 2\n")
    rows = project.ws.report()["memories"]
    assert [bool(row["stale"]) for row in rows] == [True, True, True, False]
    paste(project, " && ".join(row["command"] for row in rows))
    assert [(row["id"], row["stale"]) for row in project.ws.report()["memories"]] == [
        (id, []) for id in ("a:edited", "a:gone", "a:half")
    ]
    assert [one.partition(":")[0] for one in project.ws.show("a:half")["citations"]] == ["it's kept.py", "https"]


def test_the_steps_of_setting_up_stay_until_they_are_done(project):
    def steps():
        return [step["command"].removeprefix("basecoat ") for step in project.ws.report()["setup"]]

    assert steps() == ["install", "learn --history", "install git", "session import"]
    project.ws.remember("Prices are in cents.")
    assert steps() == ["install", "install git", "session import"]
    project.ws.install(["claude", "git"])
    project.ws.record(task("s"))
    assert steps() == []


def test_costs_are_those_of_the_lines_in_the_prompt(project):
    for name in ("a", "b"):
        project.write(f"agents/{name}.agent.md", f"---\nname: {name}\ninvariants: ['{'word ' * 7}word.']\n---\nBody.\n")
    ws = project.ws
    ws.remember("Prices are integers in cents.", subject="money:cents")
    ws.promote("money:cents", to="L2")
    row = next(
        line for line in project.read("instructions/memory-index.instructions.md").split("\n") if "money:cents" in line
    )
    tiers = ws.report()["tiers"]
    assert (tiers["L0"]["tokens"], tiers["L0"]["always"]) == (20, 10)
    assert 0 <= tiers["L2"]["promoted"] - len(row) / 4 < 2
    ws.feedback("money:cents", wrong=True)
    assert ws.report()["tiers"]["L2"]["always"] == 0


@pytest.mark.parametrize(("text", "listed"), [("", []), ("Every service logs in JSON.\n", ["org/hot-index.md"])])
def test_the_orgs_hot_index_is_a_cost_once_it_says_something_and_shows_no_local_path(project, text, listed):
    project.write(".basecoat/config.yaml", "org.url: ../org\n")
    (tree := project.ws.repo.org_cache / "tree").mkdir(parents=True)
    (tree / "hot-index.md").write_text(f"# Org memory\n\n{text}")
    assert [cost["path"] for cost in project.ws.status()["costliest"]] == listed
    assert str(tree) not in json.dumps(project.ws.report())


def test_patterns_count_outcomes_and_need_more_than_one_session(project):
    def run(ok, text=""):
        return {"tool": "Bash", "command": "pytest -q", "ok": ok, "text": text}

    ws = project.ws
    ws.record(task("a", run(False, "E KeyError: row 7 in /tmp/a\n1 failed"), run(True), host="one"))
    ws.record(task("b", run(False, "E KeyError: row 12 in /tmp/b\n2 failed"), host="one"))
    ws.record(task("c", *[run(False, "E TypeError: no\n1 failed")] * 3, host="two") + task("d", host="two"))
    found = ws.report()["patterns"]
    listed = [rate.pop("command") for rate in found["agents"] + found["tools"]]
    assert "Fix the totals" in paste(project, listed[0])
    assert "TypeError" in paste(project, listed[-1])
    assert [tuple(rate.values()) for rate in found["agents"]] == [("one", 2, 1, 1), ("two", 2, 0, 1)]
    assert [tuple(rate.values()) for rate in found["tools"]] == [("Bash", 6, 1, 5)]
    (failure,) = found["failures"]
    assert "row 12" in paste(project, failure.pop("command"))
    assert failure == {"what": "pytest", "cause": "KeyError", "times": 2, "sessions": 2}


def test_a_question_is_listed_in_any_wording_until_it_has_an_answer(project):
    ws = project.ws
    for query in ("Who approves refunds?", "refund approval", "who approves the big refunds", "zebras"):
        ws.lookup(query)
    assert [question["times"] for question in ws.report()["unanswered"]] == [3]
    ws.remember("The finance lead approves refunds.")
    assert ws.report()["unanswered"] == []


def test_nothing_private_shows_unless_asked_for(project, home):
    ws = project.ws
    ws.remember("I like zqpersonal.", subject="zqsubject:mine", scope="personal", pin=True)
    ws.remember("Use tabs.", subject="style:tabs")
    ws.remember("Never use tabs in zqpersonal.", subject="zqsubject:tabs", scope="personal")
    ws.remember("Never use tabs.", subject="zqsubject:spaces", scope="personal")
    for session in ("zqsession-1", "zqsession-2", "zqsession-3"):
        failure = {"tool": "Bash", "command": "./zqcommand", "ok": False, "text": "ZqoutputError: it broke"}
        edit = {"tool": "Edit", "ok": True, "files": ["zqpath/a.py", "zqpath/b.py"]}
        ws.record(
            task(
                session,
                failure,
                edit,
                *({"tool": name} for name in ("zqtool -v", "bin/zqtool")),
                text="Please zqprompt",
            )
        )
        ws.lookup("zqquery", session=session)

    def words(private):
        report = project.ws.report(private=private)
        texts = [page.render(report, format) for format in ("html", "markdown", "json")]
        assert not any(str(home) in text or str(project.root) in text for text in texts)
        return set(re.findall("zq[a-z]+", "".join(texts).lower()))

    assert words(private=False) == set()
    assert words(private=True) == {"zqpersonal", "zqsubject", "zqcommand", "zqoutputerror", "zqpath", "zqquery"}
    project.write(".basecoat/config.yaml", "privacy: block\n")
    assert not re.search("(?i)zq(command|output|query)", json.dumps(project.ws.report(private=True)))


def test_where_the_report_is_written(project):
    project.write(".basecoat/memories/a/broken.md", b"\xff")
    assert "basecoat check" in project.run("report").stdout
    assert "a/broken.md" in project.read(".git/basecoat/report.html")
    project.run("report", "--out", "site/summary.md")
    assert project.read("site/summary.md").startswith("## basecoat")
    project.run("report", "--json", "--out", "site/data")
    assert json.loads(project.read("site/data"))["skipped"] == [".basecoat/memories/a/broken.md"]
    assert "is a folder" in project.run("report", "--out", "site", code=2).stderr

    project.ws.record(task("s"))
    project.run("report", "--private")
    private = project.root / ".git/basecoat/sessions/derived/report.html"
    assert "Do not publish" in private.read_text("utf-8")
    project.ws.session_forget("s")
    assert not private.exists()


def test_any_text_stays_one_cell_of_text_in_markdown(project):
    project.ws.remember("Prices are in cents.", subject="money:cents")
    report, markdown = project.ws.report(), MarkdownIt("commonmark").enable("table")

    @given(st.lists(st.sampled_from([*"a|`\\<>*_[]()!@&#\n ", "<b>", "&lt;", "[x](y)"]), min_size=1).map("".join))
    def stays(text):
        report["memories"][0]["disputed"] = said = f"a{text}z"
        cell = re.search(
            r"<td>L4</td>\n<td><code>([^<]*)</code></td>\n<td>", markdown.render(page.render(report, "markdown"))
        )
        assert html.unescape(cell[1]) == " ".join(said.split())

    stays()


def test_a_memorys_headings_lists_and_code_are_laid_out_and_its_markup_stays_text(project):
    memory(project, "a:b", "# <h1>Title\n\n- `<h2>` in **/*.py and src/**\n- [x](y)")
    text = project.ws.report_text()
    assert "<h4>&lt;h1&gt;Title</h4>" in text
    assert "<li><code>&lt;h2&gt;</code> in **/*.py and src/**</li>\n<li>[x](y)</li>" in text


def test_only_all_is_100_percent_and_only_none_is_0():
    assert [percent(part, 1000) for part in (0, 1, 500, 999, 1000)] == ["0%", "1%", "50%", "99%", "100%"]
