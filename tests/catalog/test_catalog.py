import os
import random
import shutil
import sys
import tempfile

import pytest

from basecoat import Workspace, files
from basecoat.library.sweep import Sweep
from tests.support import Project


def served(ws):
    return {item.id: item.text.strip() for item in ws.catalog().items() if item.text}


def test_an_edit_a_deletion_and_a_branch_switch_show_in_the_next_call(project):
    project.write("docs/a.md", "one")
    project.commit()
    assert served(project.ws) == {"docs/a.md": "one"}
    project.git("switch", "-qc", "other")
    project.write("docs/a.md", "two")
    project.write("docs/deep/b.md", "three")
    assert served(project.ws) == {"docs/a.md": "two", "docs/deep/b.md": "three"}
    (project.root / "docs/a.md").unlink()
    assert served(project.ws) == {"docs/deep/b.md": "three"}
    project.commit()
    project.git("switch", "-q", "main")
    assert served(project.ws) == {"docs/a.md": "one"}


def test_an_edit_that_keeps_the_size_and_the_time_shows(project):
    file = project.write("docs/a.md", "one")
    ws, before = project.ws, file.stat()
    served(ws)
    file.write_text("two")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.name == "nt" or served(ws) == {"docs/a.md": "two"}


@pytest.mark.parametrize("seed", range(4))
def test_after_any_changes_the_index_is_what_git_lists(project, seed):
    rng, ws = random.Random(seed), project.ws
    folders = ["docs", "docs/a", "docs/a/b", "docs/build", "docs/é x"]
    for step in range(40):
        folder = rng.choice(folders)
        path = f"{folder}/{rng.choice(['x.md', 'y.md', 'z.txt', '.gitignore'])}"
        match rng.randrange(8):
            case 0:
                shutil.rmtree(project.root / folder, ignore_errors=True)
            case 1:
                (project.root / path).unlink(missing_ok=True)
            case 2:
                rules = rng.choice([".gitignore", f"{folder}/.gitignore", ".git/info/exclude"])
                project.write(rules, rng.choice(["", "build/", "y.md", "a/*\n!a/b", "*.txt", "*", "b/"]))
            case 3:
                (project.root / folder).mkdir(parents=True, exist_ok=True)
            case _:
                project.write(path, f"step {step}")
        listed = project.git("ls-files", "-zo", "--exclude-standard").split("\0")
        assert served(rng.choice([ws, project.ws])) == {p: project.read(p) for p in listed if p.endswith(".md")}


@pytest.mark.parametrize("rules", [".gitignore", "docs/.gitignore", ".git/info/exclude"])
def test_an_ignore_file_saved_unchanged_costs_one_comparison_and_no_listing(project, monkeypatch, rules):
    project.write("docs/a.md", "a")
    project.write("docs/b.md", "b")
    file = project.write(rules, "a.md")
    assert served(project.ws) == {"docs/b.md": "b"}
    file.write_text("a.md")
    compared, listed = [], []
    changed, entries = Sweep.changed, Sweep._list
    monkeypatch.setattr(Sweep, "changed", lambda self, old: compared.append(old) or changed(self, old))
    monkeypatch.setattr(Sweep, "_list", lambda self, folder: listed.append(folder) or entries(self, folder))
    assert served(project.ws) == {"docs/b.md": "b"}
    assert (len(compared), listed) == (1, [])
    file.write_text("b.md")
    assert served(project.ws) == {"docs/a.md": "a"}


def test_a_changed_ignore_file_lists_only_the_folders_in_which_it_makes_a_difference(project, monkeypatch):
    for path in ("docs/a/x.md", "docs/b/y.md", "src/deep/main.py"):
        project.write(path, "text")
    rules = project.write(".gitignore", "x.md")
    assert list(served(project.ws)) == ["docs/b/y.md"]
    rules.write_text("y.md")
    listed, entries = [], Sweep._list
    monkeypatch.setattr(Sweep, "_list", lambda self, folder: listed.append(folder) or entries(self, folder))
    assert list(served(project.ws)) == ["docs/a/x.md"]
    assert listed == ["docs/a/", "docs/b/"]


def test_the_rules_of_a_deleted_folder_go_with_it(project):
    project.write("docs/.gitignore", "build/")
    project.write("docs/build/a.md", "a")
    assert served(project.ws) == {}
    shutil.rmtree(project.root / "docs")
    assert served(project.ws) == {}
    project.write("docs/build/a.md", "a")
    assert served(project.ws) == {"docs/build/a.md": "a"}


def test_a_tracked_file_is_read_even_if_a_rule_would_ignore_it(project):
    project.write("docs/kept.md", "kept")
    project.commit()
    project.write(".gitignore", "docs/")
    project.write("docs/built.md", "built")
    assert served(project.ws) == {"docs/kept.md": "kept"}


@pytest.mark.parametrize("rule", [".claude/", "team.md"])
def test_an_ignored_file_is_read_once_a_commit_tracks_it(project, rule):
    project.write(".gitignore", rule)
    project.write(".claude/rules/team.md", "team")
    assert served(project.ws) == {}
    project.git("add", "-f", ".claude/rules/team.md")
    project.commit()
    assert served(project.ws) == {".claude/rules/team.md": "team"}


def test_a_new_file_is_ignored_in_a_folder_that_no_longer_has_a_tracked_one(project):
    project.write("docs/old.md", "old")
    project.commit()
    project.write(".gitignore", "docs/")
    assert served(project.ws) == {"docs/old.md": "old"}
    project.git("rm", "-q", "--cached", "docs/old.md")
    (project.root / "docs/old.md").unlink()
    project.write("docs/built.md", "built")
    assert served(project.ws) == {}


@pytest.mark.skipif(os.name == "nt", reason="symbolic links")
def test_a_broken_link_is_no_longer_reported_once_it_is_deleted(project):
    link = project.root / "CLAUDE.md"
    link.symlink_to("AGENTS.md")
    assert project.ws.check()["errors"] == 1
    link.unlink()
    assert project.ws.check()["errors"] == 0


def test_other_repositories_inside_the_tree_are_left_alone(project):
    Project.create(project.root / "vendor/lib").write("AGENTS.md", "theirs")
    project.write("node_modules/pkg/SKILL.md", "theirs")
    assert served(project.ws) == {}


def test_each_worktree_answers_from_its_own_files(project, tmp_path):
    project.write("docs/a.md", "main")
    project.commit()
    project.git("worktree", "add", "-q", tmp_path / "other")
    other = Project(tmp_path / "other")
    other.write("docs/a.md", "other")
    assert [served(tree.ws)["docs/a.md"] for tree in (project, other, project)] == ["main", "other", "main"]


@pytest.mark.parametrize("content", [None, b"", b"\xff" * 300], ids=["gone", "empty", "garbage"])
def test_damage_to_any_index_file_is_repaired(project, content):
    project.write("docs/a.md", "walrus")
    folder = project.ws.catalog().folder
    for pattern in ("snapshot", "meta.json", ".managed.json", "*.store", "*.term", "*.idx", "*.fast", "*.fieldnorm"):
        project.ws.catalog().rebuild()
        for file in folder.glob(pattern):
            file.unlink()
            if content is not None:
                file.write_bytes(content)
        assert [hit["id"] for hit in project.ws.lookup("walrus")["hits"]] == ["docs/a.md"], pattern


def test_it_answers_with_fresh_text_when_it_cannot_write(project, monkeypatch):
    project.write("docs/a.md", "one")
    served(project.ws)
    project.write("docs/a.md", "two")
    lock = project.ws.catalog().folder.with_suffix(".lock")
    project.write("docs/a.md", "three")
    lock.unlink(missing_ok=True)
    lock.mkdir()
    ws = project.ws
    assert served(ws) == {"docs/a.md": "three"}
    assert "temporary copy" in ws.catalog().degraded[0]
    monkeypatch.setattr(tempfile, "tempdir", str(project.root / "missing"))
    assert served(project.ws) == {"docs/a.md": "three"}


def test_without_a_sweep_what_is_served_is_still_checked(project):
    project.write("docs/a.md", "one")
    project.write("docs/b.md", "one")
    served(project.ws)
    project.write("docs/a.md", "two")
    (project.root / "docs/b.md").unlink()
    catalog = Workspace(project.root, max_age=None).catalog()
    assert catalog.current(catalog.get("docs/a.md")).text == "two"
    assert catalog.current(catalog.get("docs/b.md")) is None


def test_superseded_and_overridden_memories_are_hidden_only_while_that_lasts(project):
    project.write("basecoat-memory/memories/ci/cache.md", "Cache by lock file.")
    ws = project.ws
    ws.remember("Never cache here", subject="ci:cache")
    ws.remember("Timeout is 10 s", subject="api:old")
    ws.remember("Timeout is 60 s", subject="api:new", supersedes=["api:old"])
    assert project.ws.catalog().hidden() == {"org/ci:cache", "api:old"}
    ws.forget("ci:cache")
    assert ws.forget("api:new")["restored"] == ["api:old"]
    assert project.ws.catalog().hidden() == set()


def test_a_file_past_the_limit_is_refused_by_name(project):
    project.write("docs/huge.md", b"x" * (files.MAX_FILE_BYTES + 1))
    assert project.ws.catalog().problems() == [("docs/huge.md", "error", "is larger than the limit of 5 MB; split it")]


RULE = "---\napplyTo: '*.py'\n---\nUse types.\n"


def link(project, path, target):
    (project.root / path).parent.mkdir(parents=True, exist_ok=True)
    (project.root / path).symlink_to(target, target_is_directory=True)


def test_a_linked_folder_of_rules_is_read_and_stays_fresh(project):
    link(project, ".github/instructions", "../shared/rules")
    assert served(project.ws) == {}
    project.write("shared/rules/a.instructions.md", RULE)
    assert served(project.ws) == {".github/instructions/a.instructions.md": "Use types."}
    project.write("shared/rules/b.instructions.md", RULE)
    (project.root / "shared/rules/a.instructions.md").unlink()
    assert list(served(project.ws)) == [".github/instructions/b.instructions.md"]


def test_a_file_that_is_reached_by_two_names_is_read_once(project):
    project.write("instructions/a.instructions.md", RULE)
    link(project, ".github/instructions", "../instructions")
    link(project, "instructions/again", "../.github")
    assert list(served(project.ws)) == ["instructions/a.instructions.md"]


@pytest.mark.parametrize("folder", ["docs", ".basecoat/memories"])
def test_a_folder_that_becomes_a_link_to_elsewhere_is_named_and_not_read(project, tmp_path, folder):
    project.write(f"{folder}/a.md", "inside")
    assert list(served(project.ws).values()) == ["inside"]
    (project.root / folder).rename(tmp_path / "outside")
    (tmp_path / "outside/a.md").write_text("private")
    link(project, folder, tmp_path / "outside")
    assert served(project.ws) == {}
    assert folder in [problem["path"] for problem in project.ws.check()["problems"]]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_reported_and_stops_nothing_else(project):
    file = project.write(os.fsdecode(b"agents/caf\xe9.agent.md"), "---\ntriggers: coffee\n---\nEspresso only.")
    project.ws.remember("Use pnpm", subject="a:b")
    assert project.ws.promote("a:b", to="L0")["moves"]
    assert "agents/caf?.agent.md: error: has a name that is not UTF-8" in project.run("check", code=1).stdout
    file.unlink()
    assert project.ws.check()["errors"] == 0


def test_a_bare_heading_in_an_orgs_flat_file_is_read(project):
    project.write("basecoat-memory/memories/ci.md", "## \nCache the lock file.\n")
    assert list(served(project.ws)) == ["org/ci:untitled"]


def test_a_file_that_trips_a_bug_is_named_and_stops_nothing_else(project, monkeypatch):
    project.write("docs/a.md", "page")
    project.write(".basecoat/memories/a/b.md", "memory")
    monkeypatch.setattr("basecoat.library.pages.items", lambda *_: [][0])
    assert served(project.ws) == {"a:b": "memory"}
    assert [path for path, _, _ in project.ws.catalog().problems(skipped=True)] == ["docs/a.md"]


def test_in_an_org_repository_an_id_needs_no_prefix(project):
    project.write("hot-index.md", "# Hot\n")
    project.write("memories/ci/cache.md", "---\nsubject: ci:cache\n---\nPut the lockfile hash in cache keys.\n")
    ws = project.ws
    assert ws.show("CI:cache")["id"] == ws.pin("ci:cache")["id"] == ws.forget("ci:cache")["id"] == "org/ci:cache"
