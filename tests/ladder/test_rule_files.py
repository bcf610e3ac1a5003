"""What readers without hooks get: each host's own files, and nothing twice."""

import itertools

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from basecoat import hosts
from basecoat.hosts.instructions import Tree
from basecoat.ladder import compiler
from basecoat.ladder.audience import Audience
from basecoat.ladder.whole_text import passage
from basecoat.library import blocks
from tests.ladder.support import memory, store, tree

CODE = "Register a route like this:\n\n```python\n@app.get('/x')\ndef x():\n    return 1\n```\n\nNever by hand."


def holding(project, word):
    files = tree(project).items()
    return sorted(path for path, data in files if word.encode() in data and not path.startswith(".basecoat/"))


def folders(paths):
    return [path.rpartition("/")[0] or path for path in paths]


@pytest.mark.parametrize(
    ("installed", "always", "scoped"),
    [
        ([], [".github/instructions"], [".github/instructions"]),
        (["claude"], [".claude/rules", ".github/instructions"], [".claude/rules", ".github/instructions"]),
        (["claude", "vscode"], [".claude/rules"], [".claude/rules"]),
        (["cursor"], [".cursor/rules", ".github/instructions"], [".cursor/rules", ".github/instructions"]),
        (["gemini"], [".github/instructions", "GEMINI.md"], [".github/instructions"]),
        (hosts.NAMES, ["AGENTS.md", "GEMINI.md"], [".claude/rules", ".cursor/rules"]),
    ],
)
def test_installed_hosts_get_their_own_files_and_lose_them_when_uninstalled(project, installed, always, scoped):
    store(project, "t:hot", "Release on Tuesdays", tier="L2")
    store(project, "t:api", "Version every route", applyTo='"api/**"')
    project.ws.compile()
    before = tree(project)
    if installed:
        project.ws.install(installed)
    assert (folders(holding(project, "Tuesdays")), folders(holding(project, "every route"))) == (always, scoped)
    assert project.ws.compile(check=True)["changed"] == []
    assert [problem["path"] for problem in project.ws.check()["problems"]] == [".basecoat/memories/t/api.md"]
    project.ws.uninstall()
    assert tree(project) == before


@pytest.mark.parametrize("claude_md", [None, "@AGENTS.md\n", "Be brief.\n", "link"])
def test_no_choice_of_hosts_gives_one_of_them_two_copies(project, claude_md):
    project.write("AGENTS.md", "Be kind.\n")
    project.write("GEMINI.md", "Be quick.\n")
    if claude_md == "link":
        (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    elif claude_md:
        project.write("CLAUDE.md", claude_md)
    if claude_md == "Be brief.\n":
        project.write(".claude/CLAUDE.md", "")
    repo, files = project.ws.repo, Tree(project.root)
    for chosen in itertools.chain(*(itertools.combinations(hosts.NAMES, size) for size in (1, 2, 3, len(hosts.NAMES)))):
        repo.settings["compile.hosts"] = chosen
        places = set(Audience(repo).for_every_request)
        copies = {name: len(places & set(map(files.real, hosts.get(name).loads(files, "")))) for name in chosen}
        # VS Code loads both the only file that Codex reads and all that Claude Code reads.
        is_torn = claude_md == "Be brief.\n" and {"claude", "vscode"} <= set(chosen)
        is_torn = is_torn and any(hosts.get(name).rules == "AGENTS.md" for name in chosen)
        assert copies == dict.fromkeys(chosen, 1) | ({"claude": 0} if is_torn else {})


def test_code_review_keeps_its_files_and_no_agent_gets_them_beside_claudes(project):
    def kept_from():
        paths = sorted((project.root / ".github/instructions").iterdir())
        return [yaml.safe_load(path.read_text().split("---")[1]).get("excludeAgent") for path in paths]

    store(project, "t:hot", "Release on Tuesdays", tier="L2")
    store(project, "t:api", "Version every route", applyTo='"api/**"')
    project.ws.install(["copilot"])
    assert kept_from() == [None, None]
    project.ws.install(["claude"])
    assert kept_from() == ["cloud-agent", "cloud-agent"]
    project.ws.uninstall(["claude"])
    assert kept_from() == [None, None]


def test_each_header_is_in_its_hosts_spelling(project):
    project.write(".basecoat/config.yaml", "compile.hosts: [claude, cursor]\n")
    project.ws.remember("Version every route", apply_to=["api/**/*.{py,go}"])
    claude, cursor = map(project.read, holding(project, "every route"))
    assert yaml.safe_load(claude.split("---")[1]) == {"paths": ["**/api/**/*.py", "**/api/**/*.go"]}
    assert cursor.startswith("---\nglobs: **/api/**/*.py,**/api/**/*.go\nalwaysApply: false\n---\n")


def test_what_only_this_machine_has_decides_nothing(project, tmp_path, monkeypatch):
    project.ws.install(["claude", "codex", "gemini"])
    store(project, "t:hot", "Release on Tuesdays", tier="L2")
    project.write(".gitignore", "CLAUDE.md\n.cursor/\n")
    project.ws.compile()
    project.write("CLAUDE.md", "Release on Tuesdays\n")
    project.write(".cursor/hooks.json", project.read(".codex/hooks.json"))
    project.write("CLAUDE.local.md", "Mine\n")
    project.write("AGENTS.override.md", "Mine\n")
    project.write(tmp_path / "me/.gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "me"))
    assert project.ws.compile()["changed"] == []
    project.commit()
    assert project.ws.compile_staged(as_hook=True)["changed"] == []


def test_a_repository_that_only_searches_is_not_written_to(project):
    project.ws.remember("Version every route", apply_to=["api/**"])
    assert holding(project, "every route") == []


def test_a_rule_file_follows_its_memory(project):
    project.ws.install(["copilot"])
    id = project.ws.remember("Version every route", apply_to=["api/**"])["id"]
    (first,) = holding(project, "every route")
    project.ws.edit(id, apply_to=["web/**"])
    assert holding(project, "every route") not in ([], [first])
    project.ws.forget(id)
    assert not (project.root / ".github/instructions").exists()


def test_eject_leaves_no_generated_file(project):
    project.ws.install(["claude"])
    project.ws.remember("Version every route", apply_to=["api/**"])
    project.ws.eject()
    _, for_review = holding(project, "every route")
    assert holding(project, "basecoat") == [] and holding(project, "excludeAgent") == [for_review]


@pytest.mark.parametrize("tier", ["L0", "L1", "L2"])
@pytest.mark.parametrize("cue", [{"applyTo": '"tests/**"'}, {"when": "tests"}, {"when": "commit"}, {"commands": "tox"}])
def test_promotion_keeps_a_cue(project, tier, cue):
    store(project, "t:a", "Freeze the clock", tier=tier, **cue)
    project.ws.compile()
    scopes = [yaml.safe_load(project.read(path).split("---")[1])["applyTo"] for path in holding(project, "Freeze")]
    assert ["**/tests/**" in scope.split(",") for scope in scopes] == [True] * ("tests" in str(cue))
    assert "Freeze" not in project.ws.context(host="codex")["text"]
    assert project.ws.status()["always_tokens"] == 0


@pytest.mark.parametrize("tier", ["L0", "L1", "L2"])
@pytest.mark.parametrize("text", [CODE, CODE.replace("```", "~~~"), "Register a route like this:\n\n    def x(): 1"])
def test_a_line_points_to_code_and_never_flattens_it(project, tier, text):
    store(project, "t:a", text, tier=tier)
    project.ws.compile()
    pointer = "Register a route like this: (see `.basecoat/memories/t/a.md`)"
    opening = project.ws.context(host="codex")["text"]
    assert holding(project, pointer) and not holding(project, "def x")
    assert pointer in opening and "def x" not in opening


def test_a_rule_file_holds_code_as_it_was_written(project):
    store(project, "t:a", CODE, applyTo='"api/**"')
    project.ws.compile()
    (path,) = holding(project, "def x")
    (fence,) = [token for token in MarkdownIt().parse(project.read(path)) if token.type == "fence"]
    assert fence.content == "@app.get('/x')\ndef x():\n    return 1\n"


PARTS = ["```", "~~~", "    ", "\n", "\n\n", " @x.md", " ", "a", "- ", "> ", "<!-- basecoat:end -->", "<!--", "\r"]


@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join).filter(str.strip))
def test_no_passage_imports_a_file_or_breaks_its_block(text):
    lines = passage(memory("t:a", text))
    written = blocks.put_together("Mine\n", blocks.Parts("Mine\n"), lines, (), "")
    assert blocks.take_apart(written)[:3] == ("Mine\n", True, ())
    prose = [token.content for token in MarkdownIt().parse("\n".join(lines)) if token.type in ("inline", "html_block")]
    assert not any("<!--" in part or "@x" in part.replace("\\@", "") for part in prose if "`" not in part)


def test_what_the_same_prompt_holds_is_neither_compiled_nor_sent(project):
    project.write("CLAUDE.md", "# Rules\n\n* Release on Tuesdays.\n* Never use tabs\n")
    project.ws.install(["claude"])
    store(project, "t:a", "Release on Tuesdays.", tier="L2")
    store(project, "t:b", "use tabs", tier="L2")
    project.ws.compile()
    assert holding(project, "Tuesdays") == ["CLAUDE.md"] and len(holding(project, "use tabs")) > 1
    assert "Tuesdays" not in project.ws.context(host="claude")["text"]


@pytest.mark.parametrize(("link", "target"), [("GEMINI.md", "AGENTS.md"), ("AGENTS.md", "GEMINI.md")])
def test_linked_files_get_one_block(project, link, target):
    project.write(target, "Be kind.\n")
    (project.root / link).symlink_to(target)
    project.write(".basecoat/config.yaml", "compile.hosts: [codex, gemini]\n")
    store(project, "t:a", "Release on Tuesdays", tier="L2")
    project.ws.compile()
    assert project.read(target).count("Tuesdays") == 1 and project.ws.compile()["changed"] == []


def test_a_block_past_the_cut_of_codex_is_named(project):
    project.write("AGENTS.md", "- A rule of forty characters, or so it is.\n" * 800)
    project.ws.install(["codex"])
    store(project, "t:a", "Release on Tuesdays", tier="L2")
    assert "32 KiB" in project.ws.compile()["problems"][0]["message"]


def test_past_the_limit_the_newest_are_left_to_hooks(project, monkeypatch):
    monkeypatch.setattr(compiler, "MAX_SCOPED", 1)
    store(project, "t:a", "Newer", applyTo='"api/**"', created="2026-02-01")
    store(project, "t:b", "Older", applyTo='"api/**"', created="2026-01-01")
    assert "only hooks" in project.ws.compile()["problems"][0]["message"]
    assert holding(project, "Older") and not holding(project, "Newer")


@pytest.mark.parametrize("bullet", "-*")
def test_reference_that_the_instructions_point_to_gets_no_rule_file(project, bullet):
    project.write("CLAUDE.md", f"The rest is in `.basecoat/memories/t/`. Read these:\n\n{bullet} layout.md\n")
    project.ws.install(["claude"])
    store(project, "t:layout", "Routes live in api", applyTo='"api/**"')
    store(project, "t:rule", "Version every route", applyTo='"api/**"')
    project.ws.compile()
    assert holding(project, "every route") and not holding(project, "Routes live")


def test_a_rule_file_names_the_files_that_its_header_cannot_leave_out(project):
    project.ws.install(["copilot"])
    project.ws.remember("Version every route.", apply_to=["api/**", "!api/old/**"])
    assert holding(project, "Version every route. (not for `api/old/**`)")


def test_the_rule_file_for_a_kind_is_named_after_it(project):
    store(project, "t:a", "Freeze the clock", tier="L1", when="tests")
    project.ws.compile()
    assert holding(project, "Freeze") == [".github/instructions/memory-tests.instructions.md"]
