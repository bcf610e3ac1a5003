import random

import pytest

from basecoat import git, state
from basecoat.library.file_history import FileHistory
from basecoat.repo import Repo


def last_changes(project):
    return FileHistory(Repo(project.root)).last_changes("pay.py")


@pytest.mark.parametrize("seed", range(3))
def test_the_kept_answer_is_always_gits(project, seed):
    chance, heads = random.Random(seed), []
    for step in range(12):
        if heads and chance.random() < 0.3:
            project.git("checkout", "-q", "--detach", chance.choice(heads))
        else:
            project.write(chance.choice(["pay.py", "pay.py", "other.py"]), f"step = {step}\n")
            project.commit()
            heads.append(git.run(project.root, "rev-parse", "HEAD"))
        logged = git.run(project.root, "log", "-3", "--format=%H", "--diff-filter=MD", "--", "pay.py")
        assert last_changes(project) == logged.split()


def test_the_whole_history_is_walked_once(project, monkeypatch):
    for text in ("a", "b"):
        project.write("pay.py", text)
        project.commit()
    first = last_changes(project)
    project.write("other.py", "c")
    project.commit()
    asked, run = [], git.run
    monkeypatch.setattr(git, "run", lambda root, *args, **more: asked.append(args) or run(root, *args, **more))
    assert last_changes(project) == first != []
    assert [".." in args[-3] for args in asked if args[0] == "log"] == [True, True]


def test_an_answer_for_a_commit_that_is_gone_is_not_used(project):
    project.write("pay.py", "a")
    project.commit()
    state.CITED_COMMITS.write(Repo(project.root), {"files": {"pay.py": {"head": "1" * 40, "commits": ["2" * 40]}}})
    assert last_changes(project) == []
