"""Real Prettier over generated text and memory files."""

import shutil
import subprocess

import pytest

from tests.ladder.support import AGENT, HOT_INDEX, store, tree

pytestmark = pytest.mark.skipif(not shutil.which("prettier"), reason="needs prettier")

LONG = 'Run the migrations with `make migrate` before the tests, and don\'t "fix" the schema by hand - it is slow'
FRAGILE = ["Keep src/**/*.py out of __init__.py and *all* tests", 'Write it so:\n\n```json\n{"a":1}\n```']
PLAIN = [LONG, "Steps:\n\n+ one\n+ two", "Mail @team about a|b, snake_case, [x], <b> and $HOME/bin #1", "日本語で書く"]
AGENTS = {
    "plain": AGENT,
    "flow": '---\nname: flow\ntools: ["a",   "b"]\ninvariants: ["Be kind"]\n---\nText\n',
    "listed": "---\nname: listed\ninvariants:\n- 'Be kind'\n---\n* one\n* two\n",
}


def prettier(project, *options):
    subprocess.run(["prettier", "--write", *options, "."], cwd=project.root, check=True, capture_output=True)


@pytest.mark.parametrize("setting", ["compile.agents_md: true", "compile.hosts: [claude, cursor]", ""])
@pytest.mark.parametrize("texts", [PLAIN, PLAIN + FRAGILE], ids=["plain", "fragile"])
@pytest.mark.parametrize("options", [(), ("--prose-wrap=always", "--single-quote"), ("--prose-wrap=never",)])
def test_prettier_and_compile_do_not_fight(project, texts, options, setting):
    project.write(".basecoat/config.yaml", setting)
    index = {"": HOT_INDEX, "compile.agents_md: true": "AGENTS.md"}.get(setting, ".claude/rules/memory-index.md")
    for name, text in AGENTS.items():
        project.write(f".github/agents/{name}.agent.md", text)
    for tier in ("L0", "L1", "L2"):
        for number, text in enumerate(texts):
            store(project, f"{tier.lower()}:m{number}", text, tier=tier, pinned="true")
            store(project, f"{tier.lower()}:s{number}", text, tier=tier, pinned="true", applyTo='"src/**/*.py"')
    project.ws.remember(texts[-1] + " Really.", subject="t:stored")
    project.ws.compile()
    prettier(project, *options)
    project.commit()
    formatted = tree(project)
    for result in (project.ws.compile_staged(as_hook=True), project.ws.compile()):
        assert (result["changed"], result["problems"], tree(project)) == ([], [], formatted)
    if FRAGILE[0] in texts:
        assert project.read(index).count(FRAGILE[0]) >= 2
        assert [project.ws.catalog().memory(f"l0:m{at}").text for at in (4, 5)] == FRAGILE
    store(project, "l0:m0", "Something else", tier="L0")
    result = project.ws.compile()
    assert index in result["changed"] and result["problems"] == []
    shutil.rmtree(project.root / ".basecoat/memories")
    assert project.ws.compile()["problems"] == [] and not (project.root / index).exists()
    assert "basecoat" not in project.read(".github/agents/plain.agent.md")


def test_prettier_leaves_a_stored_glob_alone_and_eject_takes_the_settings_away(project):
    project.ws.remember(FRAGILE[0], subject="t:a")
    prettier(project)
    assert project.ws.catalog().memory("t:a").text == FRAGILE[0]
    project.ws.eject()
    assert not (project.root / ".basecoat").exists()


def test_doctor_keeps_prettier_from_memories_that_were_written_by_hand(project):
    store(project, "t:a", FRAGILE[0])
    assert any(".prettierrc" in check["message"] for check in project.ws.doctor()["checks"])
    prettier(project)
    assert project.ws.show("t:a")["text"] == FRAGILE[0]
    assert not any(".prettierrc" in check["message"] for check in project.ws.doctor()["checks"])
