import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat import BasecoatError
from basecoat.adopt import rule_cutting
from basecoat.search import tags
from tests.support import Project

GROWN = """# Shop

@docs/setup.md

## Commits

- Keep subjects under fifty characters.
- Never force-push to the main branch.

## Releasing

To release:

1. Tag the commit.
2. Push the tag.

```sh
git push --tags
```

## Avoid

- Floats for amounts of money.

## Review

Check these:

- Tests cover the change.
- Do not merge your own work.
"""
MOVED = """# Shop

@docs/setup.md

## Commits

- Never force-push to the main branch.

## Avoid

- Floats for amounts of money.

## Review

Check these:

- Do not merge your own work.
"""


def texts(project):
    return {memory["text"] for memory in project.ws.memories()}


def test_rules_keep_their_heading_scope_and_source_and_the_file_is_untouched(project):
    project.write("web/AGENTS.md", GROWN)
    result = project.json("adopt", "web/AGENTS.md")
    assert project.read("web/AGENTS.md") == GROWN
    assert result["tokens_after"] < result["tokens_before"]
    first = project.ws.show(result["files"][0]["ids"][0])
    assert (first["text"], first["apply_to"], first["source"]) == (
        "Commits: Keep subjects under fifty characters.",
        ["web/**"],
        "web/AGENTS.md:7",
    )
    assert "Releasing: To release:\n\n1. Tag the commit.\n2. Push the tag.\n\n```sh\ngit push --tags\n```" in texts(
        project
    )


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("---\napplyTo: '**'\n---\n", "\n")])
def test_moving_leaves_prohibitions_and_imports_and_can_be_repeated(project, start, end):
    project.write("CLAUDE.md", start + GROWN.replace("\n", end))
    assert "cloud agents" in project.run("adopt", "CLAUDE.md", "--move").stderr
    assert project.read("CLAUDE.md") == start + MOVED.replace("\n", end)
    project.commit()
    project.run("adopt", "CLAUDE.md", "--move")
    assert project.git("status", "--porcelain") == ""


def moved(text):
    return rule_cutting.without(text, [span for rule in rule_cutting.parse(text) for span in rule.movable])


@pytest.mark.parametrize(
    "text",
    [
        "These commands are dangerous. Never run any of them.\n\n- `make drop-all-the-tables --force --yes`\n",
        "Secrets live in Vault.\n\nNever print them.\n",
        "- Generated code lives under gen/.\n- Don't edit it.\n",
        "Never run this\n\n```sh\nmake reset\n```\n",
        "```sh\nmake reset\n```\n\nDo not run this in production.\n",
        "```sh\n# never run against production\nmake reset\n```\n",
        "1. Build the image.\n2. Do not skip the smoke test.\n3. Push the image.\n",
        "You may skip review if:\n\n- the change is under ten lines\n- no migration is in it\n",
        "**Never do**\n\n- Rewrite the history of a shared branch\n",
        "- Never do any of the following:\n- Rewrite the history of a shared branch\n- Delete a tag of a release\n",
        "<details>\n<summary>Never</summary>\n\n- Rewrite the history of a shared branch\n\n</details>\n",
        "# What not to do\n\n## Git\n\n- Rewrite the history of a shared branch\n",
        "## Anti-patterns\n\n- Catching bare exceptions in handlers\n",
        "- You cannot push to main directly.\n- Refrain from adding dependencies.\n- Ask before deleting a file.\n",
        "- Niemals direkt auf main pushen.\n",
        "@README\n",
    ],
)
def test_a_prohibition_stays_with_all_that_it_is_about(text):
    assert moved(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Only on a release branch, do the following.\n\n- Squash all the migrations.\n- Push to the remote.",
        "Use the cache for reads.\n\nExcept in billing, where reads must be fresh.",
        "Parse input strictly.\n\nBad:\n\n```js\neval(input)\n```\n\nGood:\n\n```js\nJSON.parse(input)\n```",
        "Use @tanstack/react-query for fetching.",
    ],
)
def test_blocks_that_need_each_other_are_one_memory(text):
    assert [rule.text for rule in rule_cutting.parse(text)] == [text]


def test_a_heading_stays_while_anything_is_under_it():
    rule = "- Tag the commit before the build.\n\n"
    for rest in ("@docs/release.md\n", "### Never on a Friday\n"):
        assert moved(f"## Releases\n\n{rule}{rest}") == f"## Releases\n\n{rest}"


def test_rules_are_not_moved_to_where_their_readers_would_miss_them(project, home):
    other, rule = Project(home), "Run the linter before each commit.\n"
    other.write("work/CLAUDE.md", rule)
    assert "outside this repository" in project.run("adopt", home / "work/CLAUDE.md", "--move", code=2).stderr
    project.write(".gitignore", ".basecoat/\n")
    project.write("CLAUDE.md", rule)
    assert "git ignores" in project.run("adopt", "CLAUDE.md", "--move", code=1).stderr
    assert project.read("CLAUDE.md") == other.read("work/CLAUDE.md") == rule


def test_a_file_for_all_of_a_users_projects_stays_for_all(project, home):
    Project(home).write(".codex/AGENTS.md", "Answer in few words.\n")
    (id,) = project.ws.adopt("~/.codex/AGENTS.md", move=True)["files"][0]["ids"]
    assert project.ws.show(id)["path"].startswith(project.ws.repo.everywhere.as_posix())


def test_only_instruction_files_are_adopted(project):
    for name in ("package.json", "README.md", "AGENTS.md"):
        project.write(name, "Run the linter.\n")
    assert "not Markdown" in project.run("adopt", "package.json", "--move", code=2).stderr
    assert [file["path"] for file in project.ws.adopt(".", move=True)["files"]] == ["AGENTS.md"]


def test_a_rule_does_not_leave_for_a_disputed_memory(project):
    project.write("AGENTS.md", "Run the linter.\n")
    project.ws.feedback(project.ws.adopt("AGENTS.md")["files"][0]["ids"][0], wrong=True)
    assert "disputed" in project.run("adopt", "AGENTS.md", "--move").stderr
    assert project.read("AGENTS.md") == "Run the linter.\n"


def test_a_dry_run_writes_nothing(project):
    project.write("CLAUDE.md", GROWN)
    assert project.json("adopt", "CLAUDE.md", "--move", "--dry-run")["files"][0]["created"] == 5
    assert (project.git("status", "--porcelain"), project.read("CLAUDE.md")) == ("?? CLAUDE.md", GROWN)


def test_a_rule_that_is_refused_stays_in_the_file(project):
    secret = "- Log in with gh" + "p_" + "a1B2c3D4e5F6" * 3 + "\n"
    project.write("CLAUDE.md", secret + "- Run the linter before each commit.\n")
    assert project.ws.adopt("CLAUDE.md", move=True)["files"][0]["refused"][0]["line"] == 1
    assert project.read("CLAUDE.md") == secret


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


LINES = [
    "# T{}",
    "## H{}",
    "",
    "",
    "- item {} with several words",
    "  - sub {}",
    "1. step {}",
    "Lead {}:",
    "Never do {}.",
]
LINES += [
    "- never {}",
    "```",
    "text {}",
    "| a{} | b |",
    "|---|---|",
    "> quote {}",
    "---",
    "<!-- c{} -->",
    "[r{}]: /x",
    "-",
]


@given(st.lists(st.sampled_from(LINES), max_size=25))
def test_every_line_ends_up_in_a_rule_or_stays_in_the_file(forms):
    lines = [form.format(number) for number, form in enumerate(forms)]
    text = "Start\n\n" + "\n".join(lines) + "\n"
    rules = rule_cutting.parse(text)
    everything = "\n".join([moved(text), *(rule.memory_text for rule in rules)])
    assert [line for line in lines if line.strip("#- :") not in everything] == []


def test_the_real_library_loses_no_text(project, shared):
    with tarfile.open(shared / "corpora/base-coat.tar.gz") as archive:
        for member in archive:
            if member.isfile() and "/instructions/" in member.name:
                project.write(member.name.partition("/")[2], archive.extractfile(member).read())
    catalog = project.ws.catalog()
    paths = [item.path for item in catalog.items(mark=tags.HEAD, kind="rule") if item.globs in (("**/*",), ("**",))]
    before = {path: project.read(path) for path in paths}
    result = project.ws.adopt(paths, move=True)
    everything = "\n".join([*texts(project), *map(project.read, paths)])
    lines = [line.strip().lstrip("#-* ").rstrip(":") for text in before.values() for line in text.splitlines()]
    assert (len(paths), [line for line in lines if line not in everything]) == (32, [])
    assert result["tokens_before"] > 5 * result["tokens_after"]
    assert sum(file["created"] for file in project.ws.adopt(paths, move=True)["files"]) == 0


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
    ws.install(["claude", "git"])
    before = project.git("status", "--porcelain", "-uall")
    project.run("eject", "--dry-run", "--purge")
    assert project.git("status", "--porcelain", "-uall") == before

    result = project.json("eject", "--purge")
    assert project.git("status", "--porcelain", "-uall").splitlines() == [
        "?? .basecoat/memories/a/wrong.md",
        "?? .github/instructions/team-build.instructions.md",
        "?? .github/instructions/team-shell.instructions.md",
    ]
    assert project.read(".github/instructions/team-build.instructions.md").endswith("- Use pnpm.\n\n  Not npm.\n")
    assert "**/*.sh" in project.read(".github/instructions/team-shell.instructions.md")
    assert ".basecoat/memories/a/wrong.md" in [remnant["path"] for remnant in result["remains"]]
    assert not (project.root / ".git/basecoat").exists()
    assert not (project.root / ".git/hooks/pre-commit").exists()
    assert "I like tabs." in texts(project)
