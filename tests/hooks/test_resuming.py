import pytest

from tests.hooks.hosts import Session
from tests.lessons.conversations import assistant, edited, ran, talk


def work(project, id, prompt, command=""):
    session = Session(project, "claude", id)
    session.prompt(prompt)
    session.tool("Edit", {"file_path": str(project.root / "a.py")})
    if command:
        session.fail(command, "1 failed")
    session.send("stop", last_assistant_message="That is as far as I got.")
    project.ws.drain(wait=True)


def opening(project, id, source="startup"):
    return Session(project, "claude", id).start(source)


@pytest.fixture(autouse=True)
def committed(project, monkeypatch):
    project.write("a.py", "x")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        project.commit()


def test_a_new_session_hears_of_unfinished_work_on_its_branch_only(project, monkeypatch):
    project.git("checkout", "-b", "feature/refunds")
    work(project, "one", "Fix the refund rounding", "pytest")
    assert "Fix the refund rounding (changed a.py; `pytest` failed)" in opening(project, "two")
    assert "refund" not in opening(project, "one") + opening(project, "three", "resume")
    project.git("checkout", "-b", "other")
    assert "refund" not in opening(project, "four")
    project.git("checkout", "feature/refunds")
    monkeypatch.setenv("BASECOAT_PRIVACY", "block")
    assert "refund" not in opening(project, "five")
    monkeypatch.delenv("BASECOAT_PRIVACY")
    project.ws.session_forget("one")
    assert "refund" not in opening(project, "six")


def test_unchecked_work_is_finished_by_a_commit(project):
    work(project, "one", "Rename the refund module")
    assert "ran no check" in opening(project, "two")
    project.write("a.py", "y")
    project.commit()
    assert "refund" not in opening(project, "three")


def test_imported_work_is_finished_by_a_later_pass(project):
    talk(project.ws, "one", "Fix the refund rounding", edited("a.py"), ran("pytest", False))
    assert "refund" in opening(project, "two")
    talk(project.ws, "later", "Fix the test", edited("a.py"), ran("pytest"), first=60)
    assert "Unfinished" not in opening(project, "three")


@pytest.mark.parametrize(
    ("prompt", "recalled"),
    [
        ("Continue where we left off with the refund rounding", ["refund"]),
        ("Good morning. Let's pick up where I left off. It is Friday", ["login"]),
        ("continue where we left off with the kubernetes upgrade", []),
        ("show me where we round refunds", []),
    ],
)
def test_a_request_to_continue_recalls_that_task(project, prompt, recalled):
    work(project, "one", "Fix the refund rounding", "pytest")
    work(project, "two", "Add a login page")
    given = Session(project, "claude", "three").prompt(prompt)
    assert [word for word in ("refund", "login") if word in given] == recalled


@pytest.mark.parametrize(
    ("reply", "objects"),
    [("No, that's the old port.", True), ("hmm, still failing", True), ("No problem, go on", False), ("Thanks", False)],
)
def test_a_hit_on_an_answer_shows_the_objection_to_it(project, reply, objects):
    talk(project.ws, "s", "where is it?", assistant("The zebrafish service listens on 8080."), reply)
    hit = project.ws.lookup("zebrafish service")["hits"][0]
    assert hit.get("objection") == (reply if objects else None)
    assert ("The user objected" in project.run("lookup", "zebrafish service").stdout) == objects
