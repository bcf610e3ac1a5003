import json

import pytest

from basecoat.errors import BasecoatError, UsageError
from basecoat.library import fields, frontmatter, memory
from basecoat.model import Guard, Memory

ID = "a:b"
FILE = ".basecoat/memories/a/b.md"
TEXT = "Zebras graze at dawn."
NPM = {"forbid-command": "npm install"}


def header(project):
    return frontmatter.parse((project.root / FILE).read_text()).data


def test_the_table_covers_the_memory_and_its_json():
    names = {field.name for field in fields.FIELDS}
    assert names == set(fields.Values.__annotations__)
    assert set(Memory._fields) - names == {"id", "scope", "path", "subject", "text", "pattern", "tier"}
    blank = memory.parse(TEXT, "", "project", ID)
    assert all(field.read(None) == getattr(blank, field.name) for field in fields.FIELDS)


def test_cues_and_guards_go_from_flags_to_the_header_and_back(project):
    flags = ["--when", "Commit,pr", "--command", "alembic upgrade", "--until", "2999-01-31", "--block"]
    guards = ["--forbid-command", "uv run", "--unless=--frozen", "--forbid-text", r"print\(\"#: "]
    said = project.run("remember", TEXT, "--subject", ID, *flags, *guards).stdout
    assert "guard: forbid-command `uv run` unless --frozen (blocks)" in said
    expected = {
        "when": ["commit", "pr"],
        "commands": ["alembic upgrade"],
        "until": "2999-01-31",
        "guards": [
            {"forbid-command": "uv run", "unless": ["--frozen"], "block": True},
            {"forbid-text": r"print\(\"#: ", "block": True},
        ],
    }
    for view in (header(project), project.ws.show(ID), project.ws.memories()[0]):
        assert {key: view[key] for key in expected} == expected
    assert project.ws.catalog().memory(ID).guards[0] == Guard("forbid-command", "uv run", ("--frozen",), block=True)


def test_an_edit_changes_only_the_kinds_of_guard_that_it_names(project):
    project.ws.remember(TEXT, subject=ID, guards=[NPM], when="pr", until="2999-01-31")
    steps = [
        (["--forbid-edit", "dist/**"], [NPM, {"forbid-edit": "dist/**"}]),
        (["--forbid-edit", ""], [NPM]),
        (["--block"], [NPM | {"block": True}]),
        (["--no-block", "--unless=-g"], [NPM | {"unless": ["-g"]}]),
        (["--no-guards", "--when", "", "--until", ""], []),
    ]
    for flags, guards in steps:
        project.run("edit", ID, *flags)
        assert project.ws.show(ID)["guards"] == guards
    assert not {"guards", "when", "until"} & set(header(project))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"when": "lunch"}, "use one of start, code"),
        ({"until": "2027-02-30"}, "YYYY-MM-DD"),
        ({"commands": "make a && make b"}, "matches no command"),
        ({"guards": [{"forbid-text": "("}]}, "forbid-text"),
        ({"guards": [{"forbid-command": "npm i", "unless": "i"}]}, "always be excused"),
        ({"guards": ["npm install"]}, "must name its kind"),
        ({"guards": [{"forbid-text": "a\u202eb"}]}, "hidden"),
    ],
)
def test_what_could_never_fire_is_refused(project, options, reason):
    with pytest.raises(BasecoatError, match=reason):
        project.ws.remember(TEXT, subject=ID, **options)
    project.ws.remember(TEXT, subject=ID)
    with pytest.raises(BasecoatError, match=reason):
        project.ws.edit(ID, **options)
    assert not set(options) & set(header(project))


def test_a_batch_takes_the_names_of_the_flags(project):
    lines = [
        {"text": "One.", "command": "make db", "when": "pr", "forbid-command": "npm install", "block": True},
        {"text": "Two.", "guards": [NPM]},
        {"text": "Three.", "block": True},
    ]
    result = project.ws.remember_many(map(json.dumps, lines))
    assert [one["guards"] for one in result["memories"]] == [[NPM | {"block": True}], [NPM]]
    assert (result["memories"][0]["commands"], result["refused"][0]["line"]) == (["make db"], 3)


def test_slips_in_a_header_lose_nothing_else_and_check_names_them(project):
    guards = "guards:\n- forbid-command: npm install\n- forbid: x\n- forbid-text: '('"
    project.write(FILE, f"---\nwhen: [lunch, PR]\nuntil: soon\n{guards}\n---\n{TEXT}\n")
    shown = project.ws.show(ID)
    assert (shown["when"], shown["until"], shown["guards"][0]) == (["pr"], "", NPM)
    found = [(one["severity"], one["line"]) for one in project.ws.check()["problems"] if one["kind"] == "header"]
    assert sorted(found) == [("error", 4), ("error", 4), ("warning", 2), ("warning", 3)]


def test_saying_it_again_and_merging_keep_every_cue_and_guard(project):
    project.ws.remember(TEXT, subject=ID, when="pr", guards=[NPM | {"block": True}], until="2999-01-01")
    project.ws.remember(TEXT, when="commit", guards=[NPM])
    project.ws.remember("At dawn, zebras graze.", subject="a:c", commands="make db")
    project.ws.merge([ID, "a:c"])
    shown = project.ws.show(ID)
    assert (shown["when"], shown["commands"], shown["until"]) == (["pr", "commit"], ["make db"], "")
    assert shown["guards"] == [NPM | {"block": True}]


def test_a_merge_that_would_narrow_a_memory_is_refused(project):
    project.ws.remember(TEXT, subject=ID, apply_to="*.py")
    project.ws.remember("Zebras graze at the dawn.", subject="a:c", apply_to="*.py", when="commit")
    assert not project.ws.consolidate()["merges"]
    with pytest.raises(BasecoatError, match="different files"):
        project.ws.merge([ID, "a:c"])


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        (TEXT, {}),
        ("Always sign off your commits.", {"when": ["commit"]}),
        ("`alembic upgrade head` needs the VPN.", {"commands": ["alembic upgrade"]}),
    ],
)
def test_cues_are_inferred_where_the_text_is_clear(project, text, cues):
    stored = project.ws.remember(text)
    assert {name: stored[name] for name in fields.CUES if stored[name]} == cues
    assert stored["inferred"] == list(cues)
    assert project.ws.lookup(text)["hits"][0]["id"] == stored["id"]


def test_inferred_cues_are_shown_follow_the_text_and_give_way(project):
    assert "Inferred when" in project.run("remember", "Always sign off your commits.", "--subject", ID).stdout
    assert project.ws.edit(ID, TEXT)["when"] == []
    assert project.ws.edit(ID, "Always sign off your commits.")["when"] == ["commit"]
    stored = project.ws.edit(ID, apply_to="*.py")
    assert (stored["when"], stored["inferred"]) == ([], [])
    assert project.ws.remember("Never squash your commits.", infer=False)["when"] == []


def test_an_agent_stores_cues_and_reminders_and_waits_for_the_rest(project):
    ws = project.ws
    assert ws.agent_remember(TEXT, subject=ID, when=["pr"])["outcome"] == "created"
    assert ws.agent_change(ID, "replace", guards=[NPM])["outcome"] == "done"
    ws.remember("Lions sleep.", subject="a:cued", when="pr")
    ws.remember("Owls hunt.", subject="a:plain")
    held = [
        ws.agent_change(ID, "replace", guards=[]),
        ws.agent_change(ID, "remove"),
        ws.agent_remember("Other.", supersedes=[ID]),
        ws.agent_change("a:cued", "downvote"),
        ws.agent_change("a:plain", "replace", when=["commit"]),
        ws.agent_remember("Owls hunt.", commands=["make db"]),
        ws.agent_remember("Be brief.", when=["start"]),
        ws.agent_remember("Use pnpm.", subject="a:pnpm", guards=[NPM | {"block": True}]),
    ]
    assert {one["outcome"] for one in held} == {"waiting"}
    ws.accept(held[0]["change"].id)
    ws.accept(held[-1]["change"].id)
    assert (ws.show(ID)["guards"], ws.show("a:pnpm")["guards"]) == ([], [NPM | {"block": True}])
    with pytest.raises(UsageError, match="forbid-text"):
        ws.agent_change("a:pnpm", "replace", guards=[{"forbid-text": "("}])
