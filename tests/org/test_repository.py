import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from basecoat.errors import BasecoatError
from basecoat.jobs import checking
from basecoat.model import tokens
from basecoat.org import repository
from tests.org.team import CACHE, org_memory
from tests.support import Project

FLAT = """# Azure

## Slot swaps

**Confidence:** established
**Source:** an outage

Warm a deployment slot before swapping it.

## Quotas

Ask for vCPU quota a week ahead.
"""
ROWS = "# Hot\n\n| Trigger | Pattern | Subject |\n|-|-|-|\n| caches | Hash the lock | `ci:cache` |\n| a | b | x:y |\n"


def test_init_makes_a_repository_that_passes_its_own_check(tmp_path):
    created = Project(tmp_path).json("org", "init", "memory")["created"]
    org = Project(tmp_path / "memory")
    assert {"hot-index.md", "CONTRIBUTING.md", ".github/workflows/basecoat.yml"} <= set(created)
    org.write("memories/ci/cache-keys.md", re.search(r"(?s)```markdown\n(.*?)```", org.read("CONTRIBUTING.md"))[1])
    assert [problem for problem in org.json("check")["problems"] if "validated" not in problem["message"]] == []
    org.write("README.md", "Ours.")
    assert repository.init(org.root)["created"] == [] and org.read("README.md") == "Ours."


def test_the_workflow_checks_and_promotes_and_installs_only_from_git(tmp_path):
    repository.init(tmp_path)
    file = tmp_path / ".github/workflows/basecoat.yml"
    text = file.read_text()
    assert all(part in text for part in ("pull_request", "schedule", "basecoat check", "basecoat promote"))
    assert set(re.findall(r'pip install "([^$"]*)', text)) == {"basecoat[syntax] @ git+"}
    if shutil.which("actionlint"):
        subprocess.run(["actionlint", file], check=True)


@pytest.mark.parametrize(("configured", "branch"), [("", "main"), ("[init]\ndefaultBranch = trunk\n", "trunk")])
def test_init_starts_on_main_unless_git_is_told_otherwise(tmp_path, monkeypatch, configured, branch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(Project(tmp_path).write("gitconfig", configured)))
    repository.init(tmp_path / "memory")
    assert Project(tmp_path / "memory").git("branch", "--show-current") == branch


def test_init_refuses_a_project(team):
    with pytest.raises(BasecoatError, match="name a new folder"):
        repository.init(team.founder.root)


def test_our_own_folder_is_a_valid_org_repository(project):
    shutil.copytree(Path(__file__).parents[2] / "basecoat-memory", project.root, dirs_exist_ok=True)
    assert len(project.ws.catalog().memories(scope="org")) >= 2
    assert project.ws.compile(check=True)["changed"] == []
    assert [problem for problem in checking.org_problems(project.ws) if problem[1] == "error"] == []


def test_forgetting_in_a_folder_of_the_tree_updates_its_hot_index(org, project):
    org.ws.promote("org/ci:cache", to="L2s")
    shutil.copytree(org.root, project.root / "basecoat-memory", ignore=shutil.ignore_patterns(".git"))
    assert CACHE in project.ws.context()["text"] and project.json("check")["problems"] == []
    project.ws.forget("org/ci:cache")
    assert project.read("basecoat-memory/hot-index.md") == "# Org memory\n"


def test_check_validates_contributions_and_lists_the_unvalidated(org):
    org.write("memories/ci/old.md", org_memory("ci:old", "Pin runners.", created="2020-01-01"))
    org.write("memories/ci/renewed.md", org_memory("ci:renewed", "Pin actions.", created="2020-01-01"))
    org.write("memories/ci/long.md", org_memory("ci:long", "word " * 50))
    org.write("memories/ci/bare.md", org_memory("ci:bare", "Trust me.", evidence=""))
    org.write("memories/ci/twin.md", org_memory("ci:twin", CACHE.upper()))
    org.write("memories/ci/key.md", org_memory("ci:key", "Use gh" + "p_" + "aB3dE5fG7hJ9" * 3))
    org.write("memories/ci/windows.md", "\ufeff" + org_memory("ci:windows", "Quote paths.").replace("\n", "\r\n"))
    org.write("memories/ci/plain.md", org_memory("ci:plain", "Pin images.").replace("## Pattern\n\n", ""))
    org.write("memories/ci/blank.md", org_memory("ci:blank", ""))
    org.ws.edit("org/ci:renewed", revalidate=True)
    found = {(Path(each["path"]).stem, each["severity"]) for each in org.json("check", code=1)["problems"]}
    assert found == {("old", "warning"), *((name, "error") for name in ("long", "bare", "blank", "twin", "key"))}


def test_use_across_projects_moves_a_memory_into_every_session_and_out_again(team, org):
    people = [team.founder, team.join("bob")]
    for person in people:
        person.sync()
        person.use("org/ci:cache", "one", "two")
        person.sync()

    def promote():
        org.sync()
        moves = org.ws.promote()["moves"]
        org.publish()
        people[0].sync()
        return [(move["id"], move["to"]) for move in moves], CACHE in people[0].ws.context()["text"]

    assert promote() == ([("org/ci:cache", "L2s")], True)
    for person in people:
        person.use(None, *map(str, range(10)))
        person.sync()
    assert promote() == ([("org/ci:cache", "L3s")], False)
    assert org.read("hot-index.md") == "# Org memory\n"


def test_the_hot_index_keeps_within_its_budget(team, org):
    for number in range(40):
        org.write(f"memories/many/m{number}.md", org_memory(f"many:m{number}", f"Lesson {number} " + "goes on " * 15))
    org.publish()
    ann = team.founder
    ann.sync()
    ws = ann.ws
    for session in "abc":
        ws.count(ws.catalog().items(scope="org", kind="memory"), session=session)
    ann.sync()
    org.sync()
    assert 5 < len(org.ws.promote()["moves"]) < 40
    assert tokens("".join(line for line in org.read("hot-index.md").splitlines(True) if "org/" in line)) <= 500


def test_a_forgotten_memory_is_kept_with_its_reason_and_leaves_every_consumer(team, org):
    org.write("hot-index.md", ROWS)
    org.ws.promote("org/ci:cache", to="L2s")
    org.publish()
    ann = team.founder
    ann.sync()
    assert "Hash the lock" in ann.ws.context()["text"]
    org.run("forget", "org/ci:cache", "--reason", "Caches now check themselves.")
    assert all(part in org.read("deprecated/ci/cache.md") for part in (CACHE, "Caches now check themselves."))
    assert org.read("hot-index.md") == ROWS.replace("| caches | Hash the lock | `ci:cache` |\n", "")
    org.publish()
    ann.sync()
    assert ann.finds("lockfile hash") == [] and "lock" not in ann.ws.context()["text"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_flat_file_reads_as_it_is_and_can_lose_a_section(team, org, newline):
    org.write("memories/azure.md", FLAT.replace("\n", newline))
    org.publish()
    team.founder.sync()
    assert team.founder.finds("warm deployment slot") == ["org/azure:slot-swaps"]
    assert checking.org_problems(org.ws) == []
    org.ws.forget("org/azure:slot-swaps", "Slots are gone.")
    assert org.read("memories/azure.md") == "# Azure\n\n## Quotas\n\nAsk for vCPU quota a week ahead.\n".replace(
        "\n", newline
    )
    assert "Warm a deployment slot" in org.read("deprecated/azure/slot-swaps.md")


def test_the_base_coat_template_reads_as_it_is(team, org, shared):
    with tarfile.open(shared / "corpora/base-coat.tar.gz") as archive:
        for member in archive:
            if member.isfile() and "/templates/basecoat-memory/" in member.name:
                org.write(Path(member.name).name, archive.extractfile(member).read())
    assert [problem for problem in org.json("check")["problems"] if problem["severity"] == "error"] == []
    org.publish()
    team.founder.sync()
    assert "Shared Memory Hot Index" in team.founder.ws.context()["text"]
    assert team.founder.finds("lockfile hash")[0] == "org/ci:cache"
