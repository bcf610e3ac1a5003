import os
import stat

import pytest

from basecoat import BasecoatError, files, git, state
from basecoat.repo import Repo, folder_name
from tests.support import Project


def test_outside_a_repository_the_error_says_what_to_do(tmp_path):
    assert "git init" in Project(tmp_path).run("list", code=1).stderr


def test_worktrees_and_subfolders_share_the_private_state(project, tmp_path):
    project.write("src/a.py", "")
    project.commit()
    project.git("worktree", "add", "-q", tmp_path / "other")
    other = Repo(tmp_path / "other" / "src")
    assert (other.root, other.state) == ((tmp_path / "other").resolve(), project.root / ".git/basecoat")
    assert os.name == "nt" or stat.S_IMODE(state.VERSION.prepare(other).parent.stat().st_mode) == 0o700


def test_state_from_a_newer_version_is_refused(project):
    project.write(".git/basecoat/format", "99\n")
    assert "newer basecoat" in project.run("list", code=1).stderr


def test_paths_may_be_absolute_relative_or_missing(project):
    project.write("src/a.py", "")
    repo = Repo(project.root / "src")
    given = ["a.py", "../new/b.py", project.root / "src/a.py", "x\\y.py"]
    assert [repo.relative(path) for path in given] == ["src/a.py", "new/b.py", "src/a.py", "src/x/y.py"]
    with pytest.raises(BasecoatError, match="outside"):
        repo.relative("../../elsewhere")


@pytest.mark.skipif(os.name == "nt", reason="Windows accepts these")
@pytest.mark.parametrize("name", ["\ud800", "a\0b"], ids=["surrogate", "nul"])
def test_a_name_that_no_file_can_have_is_refused(project, name):
    with pytest.raises(BasecoatError, match="cannot be a file's name"):
        Repo(project.root).relative(name)


def test_every_spelling_of_a_url_is_one_folder_without_credentials():
    urls = ["git@example.com:acme/app.git", "https://ci:pw@example.com/acme/app", "ssh://git@example.com/acme/app/"]
    assert {folder_name(url) for url in urls} == {folder_name("example.com/acme/app")}
    assert folder_name("example.com/acme/app") != folder_name("example.com/acme-app")


def test_personal_memories_survive_a_move_and_a_new_remote(project, tmp_path):
    stored = project.ws.remember("I like short answers", scope="personal")
    project.git("remote", "add", "origin", "https://example.com/acme/app")
    moved = Project(project.root.rename(tmp_path / "moved"))
    assert [memory["id"] for memory in moved.ws.memories()] == [stored["id"]]


def test_git_ignores_the_variables_that_a_hook_inherits(project, tmp_path, monkeypatch):
    other = Project.create(tmp_path / "other")
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    assert os.path.samefile(git.run(project.root, "rev-parse", "--absolute-git-dir"), project.root / ".git")


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions and links")
def test_an_atomic_write_keeps_permissions_and_links(project):
    target = project.write("real.sh", "old")
    target.chmod(0o750)
    (project.root / "link").symlink_to("real.sh")
    files.write_atomic(project.root / "link", "new")
    assert (project.read("real.sh"), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o750)
    assert sorted(path.name for path in project.root.iterdir()) == [".git", "link", "real.sh"]
