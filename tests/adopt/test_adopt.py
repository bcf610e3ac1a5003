import tarfile

import pytest

from basecoat import BasecoatError, Workspace
from tests.support import Project

GROWN = """# Shop

@docs/setup.md

## Working

- Only commit when the user explicitly asks for it.
- Never use `npm install`; use `pnpm install`.

## Commits

- Keep commit subjects under fifty characters.

## Testing

Every fixture lives in `conftest.py`, for these reasons:

- it is found without an import
- it is shared

## Releasing

To release:

1. Tag the head of the release line with the version, as the changelog has it.
2. Upload the archive.

```sh
helm upgrade shop ./chart
```
"""
RULE = "## Testing\n\nRun `pytest -x` from the root.\n"


def texts(project):
    return {memory["text"] for memory in project.ws.memories()}


def status(project):
    return project.git("status", "--porcelain", "-uall").splitlines()


@pytest.fixture
def grown(project):
    project.write("CLAUDE.md", GROWN)
    project.commit()
    return project


def test_a_move_gives_each_passage_its_cues_and_leaves_conduct(grown):
    assert "cloud agents" in grown.run("adopt", "CLAUDE.md", "--move").stderr
    found = {memory["id"]: memory for memory in grown.ws.memories()}
    assert found["claude:commits"]["when"] == ["commit"]
    assert found["claude:commits"]["source"] == "CLAUDE.md:12"
    assert found["claude:releasing"]["commands"] == ["helm upgrade"]
    rest = grown.read("CLAUDE.md")
    assert [part for part in ("@docs/setup.md", "Only commit when", "- releasing.md") if part not in rest] == []
    assert "conftest" not in rest


def test_a_rule_that_stays_has_its_guard_carried_by_a_memory_that_follows_it(grown):
    grown.ws.adopt("CLAUDE.md", move=True)
    (carrier,) = (memory for memory in grown.ws.memories() if "npm install" in str(memory["guards"]))
    assert (carrier["follows"], "npm install" in grown.read("CLAUDE.md")) == ("CLAUDE.md", True)


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("---\napplyTo: '**'\n---\n", "\n")])
def test_a_move_can_be_repeated_and_is_undone_in_another_clone(project, tmp_path, start, end):
    original = start + GROWN.replace("\n", end)
    project.write("CLAUDE.md", original)
    project.ws.adopt("CLAUDE.md", move=True)
    project.commit()
    project.ws.adopt("CLAUDE.md", move=True)
    assert status(project) == []
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    assert Workspace(tmp_path / "clone").eject()["restored"] == ["CLAUDE.md"]
    assert (tmp_path / "clone/CLAUDE.md").read_bytes() == original.encode()
    assert not (tmp_path / "clone/.basecoat").exists()


def test_edits_and_a_second_move_return_to_their_places(grown):
    grown.ws.adopt("CLAUDE.md", move=True)
    grown.write("CLAUDE.md", grown.read("CLAUDE.md") + "\n## Code style\n\nNever call `print()`.\n")
    grown.ws.adopt("CLAUDE.md", move=True)
    assert "print" not in grown.read("CLAUDE.md")
    grown.ws.edit("claude:commits", text="## Commits\n\n- Keep commit subjects under seventy characters.")
    grown.ws.eject()
    assert grown.read("CLAUDE.md") == GROWN.replace("fifty", "seventy") + "\n## Code style\n\nNever call `print()`.\n"


def test_our_generated_block_is_kept_by_a_move_and_gone_after_eject(project):
    project.write("AGENTS.md", GROWN)
    project.write(".basecoat/config.yaml", "compile:\n  agents_md: true\n")
    project.ws.promote(project.ws.remember("Prices are in cents.", subject="money:cents")["id"], to="L0")
    project.ws.adopt("AGENTS.md", move=True)
    assert "Prices are in cents." in project.read("AGENTS.md")
    project.run("compile", "--check")
    project.ws.eject()
    assert project.read("AGENTS.md") == GROWN + "\n## Money\n\n- Prices are in cents.\n"


@pytest.mark.parametrize("then", ["adopt", "eject"])
def test_nothing_is_doubled_after_the_file_alone_was_reverted(grown, then):
    grown.ws.adopt("CLAUDE.md", move=True)
    before = texts(grown)
    grown.write("CLAUDE.md", GROWN)
    if then == "adopt":
        assert grown.ws.adopt("CLAUDE.md", move=True)["files"][0]["created"] == 0
        assert texts(grown) == before
    grown.ws.eject()
    assert status(grown) == []


def test_without_a_move_memories_follow_edits_and_deletions(grown):
    grown.ws.adopt("CLAUDE.md")
    assert grown.read("CLAUDE.md") == GROWN
    assert {memory["follows"] for memory in grown.ws.memories()} == {"CLAUDE.md"}
    assert grown.ws.adopt("CLAUDE.md")["files"][0]["created"] == 0

    edited = GROWN.replace("fifty", "seventy").replace("- Never use `npm install`; use `pnpm install`.\n", "")
    grown.write("CLAUDE.md", edited)
    assert not any("fifty" in hit["text"] for hit in grown.ws.lookup("commit subjects under fifty")["hits"])
    grown.ws.compile()
    assert "seventy" in grown.ws.show("claude:commits")["text"]
    assert not any(memory["guards"] and "npm" in memory["text"] for memory in grown.ws.memories())
    grown.ws.eject()
    assert (status(grown), grown.read("CLAUDE.md")) == (["M CLAUDE.md"], edited)


def test_memories_outlast_a_file_that_this_checkout_only_lacks(grown):
    grown.write(".gitignore", "notes.md\n")
    grown.write("notes.md", RULE)
    grown.ws.adopt("CLAUDE.md")
    for created in (1, 0):
        assert grown.ws.adopt("notes.md", scope="project")["files"][0]["created"] == created
    before = texts(grown)
    for name in ("CLAUDE.md", "notes.md"):
        (grown.root / name).unlink()
    grown.ws.compile()
    assert texts(grown) == before
    grown.commit()
    grown.ws.compile()
    assert texts(grown) == {RULE.strip()}


def test_a_move_after_a_copy_leaves_no_copy_of_what_moved(grown):
    grown.ws.adopt("CLAUDE.md")
    grown.ws.adopt("CLAUDE.md", move=True)
    memories = grown.ws.memories()
    assert [memory["follows"] for memory in memories if "fifty" in memory["text"]] == [""]
    assert all(memory["guards"] for memory in memories if memory["follows"])


def test_a_dry_run_shows_each_passage_with_its_place_and_writes_nothing(grown):
    shown = grown.run("adopt", "CLAUDE.md", "--move", "--dry-run").stdout
    assert "CLAUDE.md:7-7  stay" in shown
    assert "commits (when commit): about commit messages" in shown
    assert "Adopt without --move" in shown
    assert status(grown) == []


def test_the_saving_is_replayed_from_commits(project):
    sections = (f"## Architecture of part {n}\n\n" + f"Part {n} is built of many layers. " * 40 for n in range(9))
    project.write("CLAUDE.md", "\n\n".join(sections))
    project.commit()
    for name in ("a.py", "b.py"):
        project.write(name, "")
        project.commit()
    result = project.ws.adopt("CLAUDE.md", move=True, dry_run=True)
    assert (result["commits"], result["worth_moving"]) == (2, True)
    assert result["task_after"] == result["tokens_after"] + result["overhead"]


def test_a_plan_changes_nothing_until_it_is_applied_as_edited(grown):
    grown.run("adopt", "CLAUDE.md", "--plan", "plan.yaml")
    assert status(grown) == ["?? plan.yaml"]
    grown.write("plan.yaml", grown.read("plan.yaml").replace("when: [commit]", "commands: [jj describe]"))
    grown.run("adopt", "--apply", "plan.yaml")
    assert grown.ws.show("claude:commits")["commands"] == ["jj describe"]
    assert "write the plan again" in grown.run("adopt", "--apply", "plan.yaml", code=1).stderr
    assert "not a plan" in grown.run("adopt", "CLAUDE.md", "--plan", "CLAUDE.md", code=1).stderr


def test_the_skill_goes_where_the_repository_keeps_skills(project):
    project.write(".claude/settings.json", "{}")
    project.run("adopt", "--skill")
    assert "--apply" in project.read(".claude/skills/basecoat-adopt/SKILL.md")


def test_a_guard_that_the_projects_history_breaks_is_not_made(project):
    project.write("CLAUDE.md", "## Code style\n\nNever call `print()`.\n")
    project.commit()
    for number in range(4):
        project.write(f"m{number}.py", "print(1)\n")
        project.commit()
    assert "would have fired on 4 of 4" in project.run("adopt", "CLAUDE.md", "--move").stderr
    assert [memory["guards"] for memory in project.ws.memories()] == [[]]


def test_a_folder_leaves_out_generated_files_whatever_the_others_are_called(project):
    project.write(".github/instructions/memory-leaks.instructions.md", "---\napplyTo: '*.c'\n---\nFree each buffer.\n")
    project.ws.remember("Name each handler after its route.", apply_to=["web/**"])
    assert project.ws.compile()["changed"]
    found = project.ws.adopt(".", dry_run=True)["files"]
    assert [file["path"] for file in found] == [".github/instructions/memory-leaks.instructions.md"]
    assert project.ws.survey().adoption["files"] == found


def test_a_folder_includes_its_nested_files_and_each_keeps_its_scope(project):
    rule = "Name each handler after its route.\n"
    files = {
        "README.md": rule,
        "site/integrations/gemini.md": rule,
        "web/AGENTS.md": f"{rule}\nFollow [the guide](guide.md) for each route.\n",
        ".kiro/steering/api.md": f"---\ninclusion: fileMatch\nfileMatchPattern: 'api/**'\n---\n{rule}",
        ".cursor/rules/hotfix.mdc": f"---\ndescription: For a hotfix\n---\n{RULE}",
    }
    for path, text in files.items():
        project.write(path, text)
    project.commit()
    assert len(project.ws.adopt(".", move=True)["files"]) == 3
    assert {memory["id"]: memory["apply_to"] for memory in project.ws.memories()} == {
        "web-agents:name-each-handler": ["web/**"],
        "api:name-each-handler": ["api/**"],
    }
    assert "(guide.md)" in project.read("web/AGENTS.md")
    project.ws.eject()
    assert status(project) == []


def test_memories_that_the_first_release_adopted_get_cues(project):
    project.write("CLAUDE.md", "## Git\n\n- Never force-push to main.\n")
    old = {
        "a": "Commits: Keep subjects short.",
        "b": "Working: Only commit when asked.",
        "c": "Git: Never force-push to main.",
    }
    for name, text in old.items():
        project.write(f".basecoat/memories/old/{name}.md", f"---\nsource: CLAUDE.md:3\n---\n{text}\n")
    assert "adopt --add-cues" in project.run("status").stdout
    cued = project.json("adopt", "--add-cues")
    assert sorted((one["id"], one["cues"].get("when"), one["follows"]) for one in cued) == [
        ("old:a", ["commit"], ""),
        ("old:b", ["start"], ""),
        ("old:c", None, "CLAUDE.md"),
    ]
    assert project.ws.status()["without_cues"] == []


def test_a_description_is_not_cut_at_a_hash(project, home):
    Project(home).write("memory/MEMORY.md", "")
    Project(home).write("memory/a.md", "---\ndescription: PR #77 is for uploads\ntype: project\n---\nTry twice.\n")
    project.ws.adopt(str(home / "memory"))
    assert texts(project) == {"PR #77 is for uploads\n\nTry twice."}


def test_a_private_file_moves_into_personal_memories_and_back(project):
    project.write("CLAUDE.local.md", RULE)
    project.ws.adopt("CLAUDE.local.md", move=True)
    assert [memory["scope"] for memory in project.ws.memories()] == ["personal"]
    project.ws.eject()
    assert (project.read("CLAUDE.local.md"), project.ws.memories()) == (RULE, [])


def test_a_rule_that_is_refused_stays_in_the_file_and_is_not_shown(project):
    secret = "gh" + "p_" + "a1B2c3D4e5F6" * 3
    project.write("CLAUDE.md", f"{RULE}\nLog in with {secret} first.\n")
    assert secret not in project.run("adopt", "CLAUDE.md", "--dry-run").stdout
    assert project.ws.adopt("CLAUDE.md", move=True)["files"][0]["refused"][0]["line"] == 5
    assert (secret in project.read("CLAUDE.md"), texts(project)) == (True, {RULE.strip()})


def test_a_rule_does_not_leave_for_a_disputed_memory(project):
    project.write("AGENTS.md", RULE)
    project.ws.feedback(project.ws.adopt("AGENTS.md")["files"][0]["ids"][0], wrong=True)
    assert "disputed" in project.run("adopt", "AGENTS.md", "--move").stderr
    assert project.read("AGENTS.md") == RULE


def test_rules_are_not_moved_to_where_their_readers_would_miss_them(project, home):
    other, rule = Project(home), "Run the linter before each commit.\n"
    other.write("work/CLAUDE.md", rule)
    assert "outside this repository" in project.run("adopt", home / "work/CLAUDE.md", "--move", code=2).stderr
    project.write(".gitignore", ".basecoat/\n")
    project.write("CLAUDE.md", rule)
    assert "git ignores" in project.run("adopt", "CLAUDE.md", "--move", code=1).stderr
    assert project.read("CLAUDE.md") == other.read("work/CLAUDE.md") == rule


def test_a_file_for_all_of_a_users_projects_stays_for_all(project, home):
    Project(home).write(".codex/AGENTS.md", RULE)
    (id,) = project.ws.adopt("~/.codex/AGENTS.md", move=True)["files"][0]["ids"]
    assert project.ws.show(id)["path"].startswith(project.ws.repo.everywhere.as_posix())


def test_only_instruction_files_are_adopted(project):
    for name in ("package.json", "README.md", "AGENTS.md"):
        project.write(name, "Run the linter.\n")
    assert "not Markdown" in project.run("adopt", "package.json", "--move", code=2).stderr
    assert [file["path"] for file in project.ws.adopt(".", move=True)["files"]] == ["AGENTS.md"]


def test_what_the_team_does_not_share_becomes_personal(project, home):
    project.write(".gitignore", "notes.md\n")
    project.write("notes.md", "Run the slow suite at night.")
    project.write("CLAUDE.md", "Use tabs in this code.")
    project.ws.adopt("notes.md")
    assert [memory["scope"] for memory in project.ws.memories()] == ["personal"]
    with pytest.raises(BasecoatError, match="from the team"):
        project.ws.adopt("CLAUDE.md", scope="personal", move=True)


def test_other_tools_stores_are_read_and_never_changed(project, home):
    other = Project(home)
    dates = " <!-- created=2026-01-02, last=2026-01-03 -->"
    other.write("hermes/MEMORY.md", f"Uses pnpm{dates}\n§\nTwo\nlines{dates}")
    other.write("hermes/USER.md", f"Likes brevity{dates}")
    other.write("hermes/failures.md", f"[tool-quirk] jq needs -r — Failed: quotes{dates}")
    other.write("memory/MEMORY.md", "- [Mocks](mocks.md) — no mocks\n- The staging host restarts at noon.\n")
    other.write(
        "memory/mocks.md", "---\nname: Mocks\ndescription: Real database\ntype: feedback\n---\nMocks hid a bug.\n"
    )
    project.run("adopt", home / "hermes", home / "memory")
    assert {(memory["text"], memory["category"], memory["scope"]) for memory in project.ws.memories()} == {
        ("Uses pnpm", "fact", "personal"),
        ("Two\nlines", "fact", "personal"),
        ("Likes brevity", "preference", "personal"),
        ("jq needs -r — Failed: quotes", "tool-quirk", "personal"),
        ("The staging host restarts at noon.", "fact", "personal"),
        ("Real database\n\nMocks hid a bug.", "correction", "personal"),
    }
    assert "another tool" in project.run("adopt", home / "hermes", "--move", code=2).stderr


def test_the_real_library_comes_back_byte_for_byte(project, shared):
    with tarfile.open(shared / "corpora/base-coat.tar.gz") as archive:
        for member in archive:
            if member.isfile() and "/instructions/" in member.name:
                project.write(member.name.partition("/")[2], archive.extractfile(member).read())
    project.commit()
    result = project.ws.adopt("instructions", move=True)
    assert result["tokens_after"] < result["tokens_before"] / 2
    project.ws.eject()
    assert status(project) == []


@pytest.mark.parametrize(
    ("present", "written"),
    [
        ({}, [".github/instructions/team-a.instructions.md", ".github/instructions/team-b.instructions.md"]),
        ({"CLAUDE.md": "# Guide\n"}, [".claude/rules/team-b.md", "CLAUDE.md"]),
        ({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "# Guide\n"}, [".claude/rules/team-b.md", "AGENTS.md"]),
        ({".cursor/rules/x.mdc": "Hello.\n"}, [".cursor/rules/team-b.mdc", "AGENTS.md"]),
    ],
)
def test_other_memories_go_where_the_teams_hosts_read(project, present, written):
    for path, text in present.items():
        project.write(path, text)
    project.ws.remember("Sign the tag.", subject="a:sign", when="commit")
    project.ws.remember("Quote variables.", subject="b:quote", apply_to="**/*.sh")
    assert sorted(project.ws.eject()["written"]) == written
    assert "- When committing: Sign the tag.\n" in "".join(map(project.read, written))


def test_an_ejected_rule_has_the_header_that_cursor_reads(project):
    project.write(".cursor/rules/x.mdc", "Hello.\n")
    project.ws.remember("Quote variables.", subject="b:quote", apply_to="**/*.sh")
    project.ws.eject()
    assert project.read(".cursor/rules/team-b.mdc").startswith("---\nglobs: **/*.sh\nalwaysApply: false\n---\n")


def test_ejecting_leaves_plain_files_and_restores_the_users(project):
    agent = "---\r\nname: a\r\n---\r\nBe kind.\r\n"
    project.write(".github/agents/a.agent.md", agent)
    project.write("CLAUDE.md", "Never use floats for money.\n")
    project.commit()
    ws = project.ws
    ws.adopt("CLAUDE.md")
    ws.remember("Use pnpm.\n\nNot npm.", subject="build:pnpm")
    ws.remember("Quote variables.", subject="shell:quote", apply_to=["**/*.sh"])
    ws.remember("The moon is cheese.", subject="a:wrong")
    ws.feedback("a:wrong", wrong=True)
    ws.remember("I like tabs.", scope="personal")
    ws.promote("build:pnpm", to="L0")
    ws.promote("shell:quote", to="L1")
    ws.install(["copilot", "git"])
    before = project.git("status", "--porcelain", "-uall")
    project.run("eject", "--dry-run", "--purge")
    assert project.git("status", "--porcelain", "-uall") == before

    result = project.json("eject", "--purge")
    assert project.git("status", "--porcelain", "-uall").splitlines() == [
        "M CLAUDE.md",
        "?? .basecoat/memories/a/wrong.md",
        "?? .claude/rules/team-shell.md",
        "?? .github/instructions/team-build.instructions.md",
        "?? .github/instructions/team-shell.instructions.md",
    ]
    assert project.read(".github/instructions/team-build.instructions.md").endswith("- Use pnpm.\n\n  Not npm.\n")
    assert "**/*.sh" in project.read(".github/instructions/team-shell.instructions.md")
    assert ".basecoat/memories/a/wrong.md" in [remnant["path"] for remnant in result["remains"]]
    assert not (project.root / ".git/basecoat").exists()
    assert not (project.root / ".git/hooks/pre-commit").exists()
    assert "I like tabs." in texts(project)


@pytest.mark.parametrize("runs", [[["."]], [["AGENTS.md"], ["Apps/AGENTS.md"]]])
def test_files_that_rule_out_the_same_command_share_one_guard(project, runs):
    project.write("pnpm-lock.yaml", "")
    for path in ("Apps/AGENTS.md", "AGENTS.md"):
        project.write(path, f"# Rules of {path}\n\n- Use pnpm, never `npm install`.\n")
    project.commit()
    for paths in runs:
        project.ws.adopt(paths)
    [fired] = project.json("guard", "npm install")["fired"]
    assert fired["id"].startswith("agents:")


def test_guards_only_copies_no_other_rule_and_a_move_can_follow(project):
    text = "# Guide\n\n## Commits\n\n- Keep each commit to one subject.\n\n## Tools\n\n- Never use `npm install`.\n"
    project.write("AGENTS.md", text)
    project.run("adopt", "AGENTS.md", "--guards-only")
    assert [one["text"] for one in project.ws.memories()] == ["## Tools\n\n- Never use `npm install`."]
    assert project.read("AGENTS.md") == text
    assert "--guards-only" in project.run("adopt", "AGENTS.md", "--guards-only", "--move", code=2).stderr
    project.run("adopt", "AGENTS.md", "--move")
    assert "one subject" not in project.read("AGENTS.md")
    assert len(project.json("guard", "npm install")["fired"]) == 1
