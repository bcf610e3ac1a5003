"""Drift, contradictions and expiry, as a user meets them."""

import json
import shlex

import pytest

from basecoat import catalog, state
from basecoat.errors import BasecoatError
from tests.support import program

BODY = "def charge_card(card):\n" + "".join(f"    step_{number}()\n" for number in range(9))


def of_kind(result, kind):
    return [problem for problem in result["problems"] if problem["kind"] == kind]


@pytest.fixture
def shop(project):
    project.write("AGENTS.md", "# Shop\r\n\r\nBilling is in `src/pay.py`.\r\n")
    project.write("src/pay.py", BODY)
    project.commit("Start")
    return project


def test_check_needs_no_set_up_and_fixes_a_rename(shop):
    (shop.root / "CLAUDE.md").symlink_to("AGENTS.md")
    shop.write("web/index.js", "").with_name("AGENTS.md").symlink_to("../AGENTS.md")
    shop.git("mv", "src/pay.py", "src/billing.py")
    shop.commit("Rename")
    [problem] = of_kind(shop.json("check"), "drift")
    assert (problem["path"], problem["line"], problem["severity"], problem["fixable"]) == (
        "AGENTS.md",
        3,
        "warning",
        True,
    )
    assert shop.git("status", "--porcelain") == ""
    result = shop.ws.check(fix=True)
    assert (result["fixed"], result["problems"]) == (["AGENTS.md"], [])
    assert shop.read("CLAUDE.md") == "# Shop\r\n\r\nBilling is in `src/billing.py`.\r\n"


def test_a_memory_is_watched_without_a_citation(shop):
    ws = shop.ws
    by_path = ws.remember("Refunds start in src/pay.py.", apply_to=["src/**"])
    by_name = ws.remember("Call charge_card once for an order.", scope="personal")
    ws.promote(by_path["id"], to="L2")
    shop.commit()
    shop.git("mv", "src", "lib")
    shop.write("lib/pay.py", BODY.replace("charge_card", "take_payment"))
    shop.commit()
    assert {problem["path"] for problem in of_kind(ws.check(), "drift")} == {
        "AGENTS.md",
        by_path["path"],
        by_name["path"],
    }
    stale = {memory["id"]: memory["drift"] for memory in ws.memories(stale=True)}
    assert stale == {by_path["id"]: ["src/pay.py"], by_name["id"]: ["charge_card"]}
    ws.check(fix=True)
    mended = ws.show(by_path["id"])
    assert (mended["text"], mended["apply_to"]) == ("Refunds start in lib/pay.py.", ["lib/**"])
    assert ws.compile(check=True)["changed"] == []


def test_a_commit_hook_names_the_rename_and_judges_what_is_staged(shop):
    shop.write(".basecoat/config.yaml", "check.drift: error\n")
    shop.commit()
    shop.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {shlex.join(program())} check --staged\n").chmod(0o755)
    (shop.root / "src/pay.py").unlink()
    assert shop.ws.check(staged=True)["problems"] == []
    with pytest.raises(AssertionError, match=r"this removes a file that AGENTS\.md names, line 3"):
        shop.git("commit", "-am", "Remove")
    shop.git("checkout", "src")
    shop.git("mv", "src/pay.py", "src/billing.py")
    result = shop.ws.check(fix=True, staged=True)
    assert result["fixed"] == ["AGENTS.md"]
    assert result["problems"][0]["message"].startswith("this renames a file that AGENTS.md names, line 3")
    shop.git("add", "AGENTS.md")
    assert shop.ws.check(staged=True)["problems"] == []


def test_diff_names_only_what_the_branch_breaks(shop):
    shop.write("AGENTS.md", "See `src/pay.py` and `src/old.py`.\n")
    shop.write("src/old.py", "")
    shop.commit()
    shop.git("rm", "-q", "src/old.py")
    shop.commit()
    shop.git("branch", "base")
    shop.git("rm", "-q", "src/pay.py")
    shop.commit()
    [problem] = shop.ws.check(diff="base")["problems"]
    assert "`src/pay.py`" in problem["message"]
    with pytest.raises(BasecoatError, match="is not a commit"):
        shop.ws.check(diff="--help")


def test_a_contradiction_is_named_by_every_route_and_by_check(project):
    project.write("AGENTS.md", "# Rules\n\n- Only use uv.\n- Use anyio, not asyncio.\n")
    ws = project.ws
    assert ws.remember("Never `uv pip install`.")["conflicts"] == []
    assert "AGENTS.md:4" in project.run("remember", "Use asyncio, not anyio.", "--subject", "a:loop").stderr
    ws.remember("Always squash commits.", subject="a:squash")
    assert ws.agent_remember("Never squash commits.", subject="a:keep")["conflicts"][0]["id"] == "a:squash"
    assert ws.edit("a:keep", "Manage dependencies with poetry.")["conflicts"][0]["text"] == "Only use uv."
    lines = [json.dumps({"text": text}) for text in ("The timeout is 10 s.", "The timeout is 60 s.")]
    assert [len(one["conflicts"]) for one in ws.remember_many(lines)["memories"]] == [0, 1]
    assert [problem["severity"] for problem in of_kind(ws.check(), "conflict")] == ["warning"] * 3
    project.write(".basecoat/config.yaml", "check:\n  conflicts: error\n")
    assert ws.check()["errors"] == 3


@pytest.mark.parametrize("path", [".cursorrules", ".claude/commands/bill.md", "docs/rules.md"])
def test_other_tools_rules_commands_and_imports_are_checked_and_are_not_code(shop, path):
    shop.write("AGENTS.md", "Follow @docs/rules.md.\n")
    shop.write(path, "Call `charge_card` from `src/pay.py`.\n")
    shop.commit()
    shop.git("mv", "src/pay.py", "src/billing.py")
    shop.write("src/billing.py", BODY.replace("charge_card", "bill"))
    shop.git("add", "-A")
    assert [problem["path"] for problem in of_kind(shop.ws.check(staged=True), "drift")] == [path] * 2
    assert not state.REMOVALS.exists(shop.ws.repo)
    shop.commit()
    shop.ws.check(fix=True)
    assert shop.read(path) == "Call `charge_card` from `src/billing.py`.\n"


def test_adopt_names_contradictions_and_doubles_no_drift(shop):
    shop.write("AGENTS.md", "# Shop\n\n- Billing is in `src/pay.py`.\n\n## Tests\n\n- Use anyio, not asyncio.\n")
    shop.commit()
    shop.ws.remember("Use asyncio, not anyio.", subject="a:loop")
    assert "contradicts a:loop" in shop.run("adopt", "AGENTS.md").stderr
    shop.git("mv", "src/pay.py", "src/billing.py")
    result = shop.ws.check()
    assert [problem["path"] for problem in of_kind(result, "drift")] == ["AGENTS.md"]
    assert len(of_kind(result, "conflict")) == 1
    assert of_kind(shop.ws.check(fix=True), "drift") == []
    assert shop.ws.catalog().behind() == []


def test_what_check_remembers_follows_each_edit_and_survives_damage(shop):
    path = shop.root / shop.ws.remember("Use npm.", subject="a:one")["path"]
    shop.write("CLAUDE.md", "Use npm.\n")
    shop.git("rm", "-q", "src/pay.py")
    assert [problem["kind"] for problem in shop.ws.check()["problems"]] == ["drift"]
    path.write_text(path.read_text().replace("Use npm.", "Use pnpm in place of `src/pay.py`.\nNever use npm."))
    path.write_text(path.read_text().replace("---\n", "---\nglobs: '*.js'\n", 1))
    result = shop.ws.check()
    assert {problem["kind"] for problem in result["problems"]} == {"header", "drift", "conflict"}
    assert shop.ws.check() == result
    for file in state.CHECKED.paths(shop.ws.repo):
        file.write_bytes(file.read_bytes()[:-9])
    assert shop.ws.check() == result


def test_a_date_that_has_passed_is_named_and_its_guard_is_silent(shop):
    said = shop.run("remember", "No TODO.", "--forbid-text", "TODO", "--subject", "a:todo", "--until", "2020-01-01")
    assert "2020-01-01 has passed" in said.stderr
    shop.write("src/pay.py", "# TODO\n")
    assert of_kind(shop.ws.check(diff="HEAD"), "guard") == []
    shop.ws.edit("a:todo", until="2999-01-01")
    assert len(of_kind(shop.ws.check(diff="HEAD"), "guard")) == 1


def test_a_superseded_memory_contradicts_nothing(project):
    ws = project.ws
    ws.remember("Use npm.", subject="a:old")
    assert ws.remember("Use pnpm.", supersedes=["a:old"])["conflicts"] == []
    assert of_kind(ws.check(), "conflict") == []


def test_an_expired_memory_is_not_served_and_generated_files_do_not_know_the_date(project, monkeypatch):
    ws = project.ws
    id = ws.remember("Deploys are frozen for the audit.", until="2999-01-10")["id"]
    ws.promote(id, to="L2")
    ws.pin(id)
    project.commit()
    assert "(until 2999-01-10)" in project.git("grep", "frozen", "--", "*.instructions.md")
    monkeypatch.setattr(catalog, "today", lambda: "2999-01-10")
    assert "frozen" in ws.context()["text"]
    monkeypatch.setattr(catalog, "today", lambda: "2999-01-11")
    assert "frozen" not in ws.context()["text"]
    assert "frozen" not in json.dumps(ws.lookup("deploys audit"))
    with pytest.raises(BasecoatError, match="expired"):
        ws.agent_get(id)
    assert "expired after 2999-01-10" in of_kind(ws.check(), "expired")[0]["message"]
    assert ws.compile(check=True)["changed"] == []
    assert [(move["id"], move["to"]) for move in ws.promote()["moves"]] == [(id, "L4")]
    assert ws.remember("Deploys are frozen for the audit.", until="2999-02-01")["id"] == id
    assert of_kind(ws.check(), "expired") == []
