import pytest

from basecoat.delivery.cues import MAX_FILES, Cues, Fired, Progress, Step, advance, fired, holds
from basecoat.project.scripts import Script
from basecoat.shell.parse import commands


def read(path):
    return Step("read", paths=(path,))


def edit(path):
    return Step("edit", paths=(path,))


def run(line):
    return Step("command", commands=commands(line))


def first_firing(cues, *steps):
    """The number of the step at which the cues first fire."""
    progress = Progress()
    for number, step in enumerate(steps):
        progress = advance(progress, step)
        if fired(cues, step, progress):
            return number
    return None


TASK = (Step("start"), read("src/a.py"), edit("src/a.py"), run("pytest -q"), run("git commit -m x"))


@pytest.mark.parametrize(
    ("moment", "step"),
    [("start", 0), ("code", 1), ("verify", 2), ("commit", 3), ("pr", 3), ("tests", None), ("docs", None)],
)
def test_a_moment_is_reached_one_step_before_its_work(moment, step):
    assert first_firing(Cues(when=(moment,)), *TASK) == step


def test_commit_rules_follow_an_edit_that_nothing_checks():
    assert first_firing(Cues(when=("commit",)), read("README.md"), edit("README.md")) == 1


def test_a_check_before_any_edit_is_no_sign_of_a_commit():
    assert first_firing(Cues(when=("commit",)), run("pytest"), run("git status"), run("git add -A")) == 2


def test_a_short_request_reaches_its_moment_and_a_long_report_does_not():
    cues = Cues(when=("commit",))
    assert first_firing(cues, Step("prompt", "Please commit this.")) == 0
    assert first_firing(cues, Step("prompt", "The last commit broke it. " * 20)) is None


def test_a_script_of_the_repository_counts_as_what_it_runs():
    progress = advance(Progress(), edit("a.py"))
    assert "commit" not in advance(progress, run("make all-of-it")).moments
    assert "commit" in advance(progress, run("make all-of-it"), [Script("make", "all-of-it", "pytest")]).moments


def test_globs_narrow_a_moment():
    assert first_firing(Cues(apply_to=("src/**",), when=("verify",)), *TASK) == 2
    assert first_firing(Cues(apply_to=("web/**",), when=("verify",)), *TASK) is None
    web_tests = Cues(apply_to=("web/**",), when=("tests",))
    assert first_firing(web_tests, read("tests/test_a.py"), read("web/a.ts"), read("web/a.test.ts")) == 2


def test_each_kind_of_cue_names_itself():
    cues = Cues(apply_to=("*.sql",), triggers=("lock timeout",), commands=("alembic upgrade",))
    steps = (read("db/a.sql"), Step("error", "FATAL: Lock  timeout"), run("uv run alembic upgrade head"), run("ls"))
    assert [fired(cues, step, Progress()) for step in steps] == [
        Fired("applyTo", "*.sql"),
        Fired("triggers", "lock timeout"),
        Fired("commands", "alembic upgrade"),
        None,
    ]


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("Fix the migrations", "migration", True),
        ("a prefix", "fix", False),
        ("the price", "pr", False),
        ("修改数据库表结构", "数据库表", True),
        ("请看Redis缓存", "redis", True),
        ("anything", " ", False),
    ],
)
def test_a_trigger_is_whole_words(text, phrase, expected):
    assert holds(text, phrase) is expected


def test_only_the_latest_files_are_kept():
    paths = tuple(f"{number}.py" for number in range(MAX_FILES + 5))
    assert advance(Progress(), Step("read", paths=paths)).files == paths[5:]
