"""Where jobs install basecoat from."""

import json

import pytest

from basecoat import BasecoatError
from basecoat.installers import source
from basecoat.installers.github_actions import WORKFLOW
from tests.support import Project

URL = "https://git.example.com/team/basecoat.git"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Sets what pip recorded of this installation."""
    site = Project(tmp_path / "site")
    site.write("basecoat-0.dist-info/METADATA", "Name: basecoat\nVersion: 0\n")
    monkeypatch.syspath_prepend(site.root)
    return lambda **record: site.write("basecoat-0.dist-info/direct_url.json", json.dumps(record))


@pytest.mark.parametrize(
    "url", [URL, URL.replace("//", "//ann:hunter2@"), "ssh://git@git.example.com:22/team/basecoat.git"]
)
def test_the_workflow_carries_the_installed_url_and_commit_without_credentials(project, installed, url):
    installed(url=url, vcs_info={"commit_id": "abc123"})
    (outcome,) = project.ws.install(["github-actions"])
    assert project.read(WORKFLOW).count(f"|| 'git+{URL}@abc123' }}}}") == 2
    assert source.UNKNOWN not in outcome["notes"]


def test_a_clone_stands_for_its_remote_at_the_last_pushed_commit(project, tmp_path, installed):
    project.commit()
    project.git("clone", ".", tmp_path / "my clone")
    clone = Project(tmp_path / "my clone")
    clone.git("remote", "set-url", "origin", "git@git.example.com:team/basecoat.git")
    clone.commit("not pushed")
    installed(url=clone.root.as_uri(), dir_info={})
    assert source.choose("") == f"git+{URL}@{project.git('rev-parse', 'HEAD')}"


def test_installing_again_follows_an_upgrade_but_keeps_a_chosen_mirror(project, installed):
    installed(url="https://example.com/basecoat.whl", archive_info={})
    assert source.UNKNOWN in project.ws.install(["github-actions"])[0]["notes"]
    installed(url=URL, vcs_info={"commit_id": "new"})
    for given, kept in ((f"{URL}@old", f"{URL}@new"), ("https://mirror.example.com/b@v1",) * 2):
        project.ws.install(["github-actions"], source=given)
        project.ws.install(["github-actions"])
        assert f"'git+{kept}'" in project.read(WORKFLOW)


@pytest.mark.parametrize(
    "given", ["basecoat", "https://a:b@example.com/b", f"{URL}'; ls", f"{URL}@$(ls)", f"{URL}\nx: y"]
)
def test_anything_but_a_plain_git_url_is_refused(project, given):
    with pytest.raises(BasecoatError, match="--source takes"):
        project.ws.install(["claude", "github-actions"], source=given)
    assert project.ws.hosts_installed() == []


@pytest.mark.parametrize("given", ["https://example.com/My%20Tools/_git/b@v1", "https://example.com/~team/b"])
def test_a_path_may_be_escaped_or_have_a_tilde(project, given):
    project.ws.install(["github-actions"], source=given)
    assert f"'git+{given}'" in project.read(WORKFLOW)
