import pytest

from basecoat.jobs import past_sessions
from basecoat.sessions import units
from basecoat.sessions.turns import Turn, refs_in
from tests.sessions.support import fix, indexed, load


def turn(role, text="", **more):
    empty = Turn("turn/0", "s", "e", 0, role, text, "", "", None, "", [], [], [], [], "redact", "", 0)
    return empty._replace(**more)


def ran(command, ok, output=""):
    return turn("tool", output, tool="Bash", command=command, ok=ok)


EDIT = turn("tool", tool="Edit", files=["a.py"], changed=["a.py"], ok=True)


def test_a_task_becomes_its_goal_work_and_outcome(project):
    load(project, fix())
    (item,) = indexed(project, kind="unit", file="db/migration.py")
    unit = past_sessions.session_show(project.ws, item.id)
    assert unit["text"] == (
        "The migration test is flaky on CI, please fix it. "
        "Changed db/migration.py and ran `pytest tests/db`, `git commit -am x`. "
        "It was flaky because two workers took the advisory lock in a different order; `pytest tests/db` passed."
    )
    assert (unit["type"], unit["refs"], unit["quality"]) == ("bugfix", ["issue:12", "commit:1a2b3c4"], 1)
    assert unit["files"] == ["db/migration.py", "db/schema.py"]
    assert (unit["trail"]["memories"], unit["trail"]["validation"]) == (["db:locks"], "`pytest tests/db` passed")


@pytest.mark.parametrize(
    ("prompt", "work", "expected"),
    [
        ("Can you add a --json flag?", [EDIT], "feature"),
        ("Login crashes on an empty password", [EDIT], "bugfix"),
        ("Rename get_user, and fix the imports", [EDIT], "refactor"),
        ("Should we use Redis or Postgres for the queue?", [], "decision"),
        ("From now on use pnpm", [], "decision"),
        ("Where is the retry logic?", [], "discovery"),
        ("How do I run the tests that never finish?", [], "discovery"),
        ("How to build the docs?", [], "discovery"),
    ],
)
def test_the_type_follows_from_what_was_asked_and_done(prompt, work, expected):
    assert units.summarise([turn("user", prompt), *work, turn("assistant", "Here you are.")], []).type == expected


@pytest.mark.parametrize(
    ("calls", "outcome"),
    [
        ([ran("npm test", False), EDIT, ran("cd web && npm run test", True)], "passed"),
        ([ran("pytest", True), EDIT], "unverified"),
        ([EDIT, ran("uv run pytest -q", False), ran("ls", True)], "failed"),
        ([ran("./deploy.sh", False), EDIT, ran("./deploy.sh", True)], "unverified"),
        ([EDIT, ran("cargo test", True), ran("grep -r todo", False), ran("git push", False)], "passed"),
        ([EDIT, ran("pip install pytest", True), ran("test -f a.py", True)], "unverified"),
        ([EDIT, ran("pytest", False), ran("ruff check", True)], "failed"),
        ([EDIT, ran("npm test -- --run", True)], "passed"),
        ([ran("pytest -x tests/a.py", False), EDIT, ran("pytest", True)], "passed"),
        ([EDIT, ran("git add [id].ts", False)], "unverified"),
        ([EDIT, ran("mise run test", True)], "passed"),
        ([EDIT, ran("mise run fmt", True)], "unverified"),
        ([EDIT, ran("bun test 2>&1 | tail", True, "38 pass\n3 fail")], "failed"),
        ([EDIT, ran("bun test 2>&1 | tail", True, "38 pass\n0 fail")], "passed"),
        ([EDIT, ran("bun test > log; echo done", True, "done")], "unverified"),
        ([EDIT, ran("npx tsc | head", True)], "passed"),
        ([EDIT, ran("pytest && git push", False, "9 passed\nfatal: no remote")], "passed"),
        ([EDIT, ran("pytest", False, "pytest: command not found")], "unverified"),
        ([EDIT, ran("go build && make lint", False), ran("make lint", True)], "passed"),
        ([EDIT, ran("pytest", True), EDIT._replace(changed=["README.md"])], "passed"),
        ([ran("pytest", False), EDIT], "unverified"),
        ([ran("pytest", False), EDIT._replace(changed=["README.md"])], "failed"),
        ([ran("npm run lint", False), EDIT._replace(changed=["README.md"])], "unverified"),
        ([EDIT, ran("prettier --check .", False), ran("prettier --write .", True)], "unverified"),
        ([EDIT, ran("npm run lint", False), ran("npx textlint a.md", True)], "passed"),
        ([EDIT, ran("bun test", False), ran("doppler run --project a --config ci -- bun test", True)], "passed"),
        ([EDIT, ran("pnpm build", False), ran("./node_modules/.bin/astro build", True)], "passed"),
        ([EDIT, ran("pnpm test", False, "ERROR This project is configured to use bun")], "unverified"),
        ([EDIT, ran("pytest", True), ran("git stash && pytest; git stash pop", True, "2 failed")], "passed"),
        ([EDIT, ran("git stash && git pull && git stash pop && pytest", True)], "passed"),
        ([EDIT, ran("bun run lint | tail", True, "$ biome check --error-on-warnings\nChecked 2 files")], "passed"),
        ([ran("pytest", True), ran("sed -i s/a/b/ a.py", True)], "unverified"),
        ([ran("sed -i s/a/b/ a.py && pytest", True), ran("git diff > out.log", True)], "passed"),
    ],
)
def test_the_outcome_is_that_of_the_checks_since_the_last_change(calls, outcome):
    assert units.summarise([turn("user", "Fix it"), *calls], []).outcome == outcome


def test_the_result_is_what_was_done_and_not_its_announcement():
    report = "All done. Here's a summary of what was added:\n\n- Totals are now rounded **once**, in cents."
    follow_up = [turn("user", "commit it"), turn("assistant", "Committed as 1a2b3c4 on main.")]
    unit = units.summarise([turn("user", "Fix it"), EDIT, turn("assistant", report), *follow_up], [])
    assert unit.result == "Totals are now rounded once, in cents."


@pytest.mark.parametrize(
    ("prompt", "count"),
    [("yes, go ahead", 1), ("No, use the other one", 1), ("still failing", 1), ("Now add a test for the parser", 2)],
)
def test_a_follow_up_continues_its_task(prompt, count):
    turns = [turn("user", "Fix the parser"), turn("assistant", "Fixed."), turn("user", prompt)]
    assert len(list(units.tasks(turns))) == count


@pytest.mark.parametrize(
    ("one", "expected"),
    [
        (turn("user", "See PR #7 and (#8), not colour #123456 or a#1"), [("pr", "7"), ("issue", "8")]),
        (
            turn("assistant", "https://h.example/o/r/pull/9 reverts commit `0a1b2c3`"),
            [("pr", "9"), ("commit", "0a1b2c3")],
        ),
        (turn("assistant", f"Fixed in {'0a' * 20}."), [("commit", "0a" * 20)]),
        (turn("user", "commit defaced the issue"), []),
        (turn("tool", "commit 0a1b2c3 (#4)", command="git log"), []),
        (turn("tool", "https://h.example/o/r/pull/5", command="gh pr create"), [("pr", "5")]),
        (
            turn("user", refs=["0a1b2c3", "#3", "pr:4", "OPS-5"]),
            [("commit", "0a1b2c3"), ("issue", "3"), ("pr", "4"), ("other", "OPS-5")],
        ),
    ],
)
def test_refs_are_found(one, expected):
    assert refs_in(one) == expected
