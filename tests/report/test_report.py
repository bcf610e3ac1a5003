import html
import json
import os
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from basecoat.jobs import counting
from basecoat.ladder import usage_log, usage_store
from basecoat.report import page
from basecoat.report.summary import percent
from tests.report import month
from tests.support import Project

ALWAYS = "---\napplyTo: '**'\n---\n"


def by_id(report):
    return {row["id"]: row for row in report["memories"]}


def use(ws, query, sessions):
    for session in sessions:
        ws.lookup(query, session=str(session))


def task(session, *calls, host="bot", text="Fix the totals"):
    steps = [{"role": "user", "text": text}, *({"role": "tool", **call} for call in calls)]
    return [step | {"session": session, "id": str(at), "host": host} for at, step in enumerate(steps)]


def test_a_month_of_use_gives_the_answer_and_what_to_fix(project):
    month.shop(project)
    month.month(project)
    before = counting.usage_by_day(project.ws), usage_log.misses(project.ws.repo)
    report = project.json("report")

    assert report["verdict"]["state"] == "paying"
    assert report["loaded"]["uses"] == sum(day["uses"] for day in before[0])
    assert {file["path"] for file in report["rules"]["files"] if file["unused"]} == {
        f"instructions/{name}.instructions.md" for name in ("accessibility", "kubernetes", "legacy-soap")
    }
    commands = [fix["command"] for fix in report["fixes"]]
    assert commands[:2] == ["basecoat edit tax:rounding --revalidate", "basecoat edit deploy:freeze --undispute"]
    assert by_id(report)["money:cents"]["history"][0]["from"] == "L4"
    assert sorted(pair["files"] for pair in report["patterns"]["together"]) == month.CHANGES[:2]
    failures = {(failure["what"], failure["cause"]) for failure in report["patterns"]["failures"]}
    assert failures == {("pytest", "connection refused"), ("npm run build", "TypeError")}
    assert {question["query"] for question in project.ws.report(private=True)["unanswered"]} == set(month.UNANSWERED)
    assert (counting.usage_by_day(project.ws), usage_log.misses(project.ws.repo)) == before
    assert project.git("status", "--porcelain") == ""

    for command in commands[:2]:
        project.run(*command.split()[1:])
    assert not any("edit" in fix["command"] for fix in project.ws.report()["fixes"])


def test_the_share_already_loaded_and_the_way_down(project):
    ws = project.ws
    ws.remember("Prices are integers in cents.", subject="money:cents")
    use(ws, "prices cents", "aaa")
    assert (by_id(ws.report())["money:cents"]["earned"], ws.report()["verdict"]["state"]) == ("L2", "early")
    ws.promote()
    use(ws, "prices cents", "b")
    report = ws.report()
    assert (report["loaded"]["loaded"], report["loaded"]["uses"]) == (1, 4)
    assert by_id(report)["money:cents"]["recent"][-3:] == [0, 3, 1]

    use(ws, "unrelated", range(6))
    assert not by_id(ws.report())["money:cents"]["falling"]
    use(ws, "unrelated", [6])
    assert "| falling | `money:cents` | L2 | falls to L4 after 3 more idle sessions |" in ws.report_text("markdown")
    ws.pin("money:cents")
    assert not by_id(ws.report())["money:cents"]["falling"]


def test_a_fresh_clone_reports_from_git_and_the_teams_usage(project, tmp_path):
    ws = project.ws
    ws.remember("Prices are integers in cents.", subject="money:cents")
    project.commit()
    use(ws, "prices cents", "ab" * 10)
    ws.promote()
    project.commit()
    assert [step["reason"] for step in by_id(ws.report())["money:cents"]["history"]] == ["20 uses"]

    project.git("clone", "-q", ".", tmp_path / "ci")
    clone = Project(tmp_path / "ci")
    assert clone.ws.report()["verdict"]["state"] == "early"
    usage_store.store_team(clone.ws.repo, {"someone": usage_store.export(ws.repo, ["money:cents"])})
    report = clone.ws.report()
    assert (report["loaded"]["basis"], report["loaded"]["loaded"], report["verdict"]["state"]) == ("team", 20, "paying")
    assert [(step["from"], step["to"]) for step in by_id(report)["money:cents"]["history"]] == [("L4", "L2")]


def test_a_rule_is_never_relevant_only_after_enough_requests_missed_it(project):
    for name, rule in {
        "soap": "Validate WSDL envelopes.",
        "money": "Prices are cents.",
        "pods": "Pods need probes.",
    }.items():
        project.write(f"instructions/{name}.instructions.md", ALWAYS + rule)
    project.write("instructions/go.instructions.md", "---\napplyTo: '**/*.go'\n---\nWrap errors.")
    ws = project.ws
    ws.record(task("s", text="Add probes to the pods"))
    use(ws, "prices cents", range(18))
    assert ws.report()["rules"]["unused_tokens"] == 0
    use(ws, "prices cents", [18])
    assert [file["path"] for file in ws.report()["rules"]["files"] if file["unused"]] == [
        "instructions/soap.instructions.md"
    ]


def test_prohibitions_and_rules_on_safety_or_conduct_are_never_called_waste(project):
    soap = "- Validate WSDL envelopes against their XSD, and wrap each binding in an adapter of its own.\n"
    for name, rule in {
        "security": "Validate all input, and bind query parameters. " * 50,
        "output-style": "Answer in short sentences.",
        "branches": "- Never force-push a shared branch, whoever asks.\n- Branches have short names.\n",
        "testing": "Each bug gets a regression check.",
        "soap": soap + "- Never hand-edit a stub.\n",
    }.items():
        project.write(f"instructions/{name}.instructions.md", ALWAYS + rule)
    project.ws.record(task("s", {"tool": "Edit", "ok": True, "files": ["tests/test_cart.py"]}))
    use(project.ws, "prices cents", range(20))
    report = project.ws.report()
    found = {re.search(r"/([\w-]+)", file["path"])[1]: file for file in report["rules"]["files"]}
    assert {name for name, file in found.items() if file["standing"]} == {"security", "output-style", "branches"}
    assert ({name for name, file in found.items() if file["unused"]}, found["testing"]["matches"]) == ({"soap"}, 1)
    assert abs(report["rules"]["unused_tokens"] - len(soap) / 4) <= 1

    project.run(*report["fixes"][0]["command"].split()[1:])
    assert "instructions/soap" in report["fixes"][0]["command"]
    assert soap in project.read("instructions/soap.instructions.md")


def test_a_rule_is_not_judged_by_lookups_from_before_it_was_written(project):
    use(project.ws, "prices cents", range(25))
    file = project.write("instructions/soap.instructions.md", ALWAYS + "Validate WSDL envelopes.")
    assert project.ws.report()["rules"]["unused_tokens"] > 0
    os.utime(file, (time.time() + 86400,) * 2)
    assert project.ws.report()["rules"]["unused_tokens"] == 0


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
    assert [tuple(rate.values()) for rate in found["agents"]] == [("one", 2, 1, 1), ("two", 2, 0, 1)]
    assert [tuple(rate.values()) for rate in found["tools"]] == [("Bash", 6, 1, 5)]
    assert found["failures"] == [{"what": "pytest", "cause": "KeyError", "times": 2, "sessions": 2}]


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

    def words(*options):
        forms = (["--out", "-"], ["--format", "markdown"], ["--json"])
        texts = [project.run("report", *form, *options).stdout for form in forms]
        assert not any(str(home) in text or str(project.root) in text for text in texts)
        return set(re.findall("zq[a-z]+", "".join(texts).lower()))

    assert words() == set()
    assert words("--private") == {"zqpersonal", "zqsubject", "zqcommand", "zqoutputerror", "zqpath", "zqquery"}
    project.write(".basecoat/config.yaml", "privacy: block\n")
    assert not re.search("(?i)zq(command|output|query)", json.dumps(project.ws.report(private=True)))


def test_where_the_report_is_written(project):
    project.write(".basecoat/memories/a/broken.md", b"\xff")
    assert "basecoat check" in project.run("report").stdout
    assert "a/broken.md" in project.read(".git/basecoat/report.html")
    project.run("report", "--out", "site/summary.md")
    assert project.read("site/summary.md").startswith("## basecoat")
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
            r"<td>L4</td>\n<td><code>([^<]*)</code></td>\n</tr>", markdown.render(page.render(report, "markdown"))
        )
        assert html.unescape(cell[1]) == " ".join(said.split())

    stays()


def test_only_all_is_100_percent_and_only_none_is_0():
    assert [percent(part, 1000) for part in (0, 1, 500, 999, 1000)] == ["0%", "1%", "50%", "99%", "100%"]
