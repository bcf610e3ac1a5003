"""Drift is what git once had and no longer has. Each case is a real repository."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat import state
from basecoat.check.drift import findings, history, messages
from basecoat.check.drift.references import references
from basecoat.repo import Repo
from tests.support import Project

BODY = "".join(f"value_{number} = {number}\n" for number in range(20))


def documents(project, *paths):
    return [findings.at_hand(findings.Document(path, project.read(path))) for path in paths or ["AGENTS.md"]]


def report(project, *paths):
    return findings.in_history(Repo(project.root), documents(project, *paths))


def names(project, *paths):
    return [finding.reference.name for finding in messages.distinct(report(project, *paths).findings)]


def fixed(project, path="AGENTS.md"):
    return messages.repaired(project.read(path), report(project, path).findings)


def start(project, text, **files):
    for path, content in {"AGENTS.md": text, **files}.items():
        project.write(path, content)
    project.commit("Start")


def move(project, old, new):
    (project.root / new).parent.mkdir(parents=True, exist_ok=True)
    project.git("mv", old, new)
    project.commit(f"Move {old}")


def remove(project, *paths):
    project.git("rm", "-rq", *paths)
    project.commit("Tidy up")


def test_a_removed_file_is_named_with_its_commit(project):
    start(project, "# Notes\n\nBilling is in `src/pay.py`.\n", **{"src/pay.py": BODY})
    remove(project, "src/pay.py")
    commit = project.git("rev-parse", "HEAD")
    project.commit()
    [finding] = report(project).findings
    assert finding.reference.line == 3
    assert f"names the file `src/pay.py`, which was removed in {commit[:7]}" in messages.describe(finding)
    assert '"Tidy up"' in messages.describe(finding)


def test_renames_are_followed_and_fixed_without_touching_another_byte(project):
    text = "\ufeff- `src/pay.py:12`, [src/pay.py](./src/pay.py#L3)\r\n- 见src/pay.py。\r\n```\r\ncat src/pay.py\r\n```"
    start(project, text, **{"src/pay.py": BODY})
    move(project, "src/pay.py", "src/billing.py")
    move(project, "src/billing.py", "lib/billing.py")
    assert fixed(project) == text.replace("src/pay.py", "lib/billing.py")


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("`web/api/`", "`web/http/`"),
        ("`api/*.py`", "`http/*.py`"),
        ("[the routes](api/routes.py)", "[the routes](http/routes.py)"),
        ("[the routes](../web/api/routes.py)", "[the routes](http/routes.py)"),
        ("[the routes](/web/api/routes.py)", "[the routes](/web/http/routes.py)"),
        ("@api/routes.py", "@http/routes.py"),
        ("`routes.py`", "`routes.py`"),
    ],
)
def test_a_fix_keeps_the_way_a_path_was_written(project, written, wanted):
    start(project, "", **{"web/AGENTS.md": f"See {written}.\n", "web/api/routes.py": BODY})
    move(project, "web/api", "web/http")
    assert fixed(project, "web/AGENTS.md") == f"See {wanted}.\n"


def test_an_empty_file_is_no_sure_rename(project):
    start(project, "See `a/__init__.py`.\n", **{"a/__init__.py": ""})
    move(project, "a/__init__.py", "b/py.typed")
    assert names(project) == ["a/__init__.py"]
    assert fixed(project) == project.read("AGENTS.md")


def test_a_drawn_tree_is_read(project):
    tree = "```\nshop/\n├── src/\n│   ├── pay.py   # billing\n│   └── cart.py\n└── pay.py\n```\n"
    start(project, tree, **{"src/pay.py": BODY, "src/cart.py": "", "pay.py": ""})
    remove(project, "src/pay.py")
    assert names(project) == ["src/pay.py"]


@pytest.mark.parametrize(
    "line",
    [
        "Put it in `src/<name>/view.py`, or in `path/to/file.py`.",
        "The bundle is `dist/app.js`.",
        "Call `/api/users`, or see https://example.com/tools/setup.py.",
        "We use `Next.js`, `useEffect` and `@api/users`.",
        "Never create `tools/setup.py`.",
        "Do not add `a.cfg`, `b.cfg` or `tools/setup.py`.",
        "See [`tools/setup.py`](https://example.com/other/blob/main/tools/setup.py).",
        "Put scratch files in `api/users/`.",
        "Use pyproject.toml, not `tools/setup.py`.",
        "`tools/setup.py` was removed in 2.0.",
        "Read `tools/setup.py` if it exists.",
        "Your copy is `~/tools/setup.py` or `$HOME/tools/setup.py`.",
    ],
)
def test_what_is_not_expected_to_exist_is_not_drift(project, line):
    start(project, "", **{"dist/app.js": "1", "api/users/get.py": "2", "tools/setup.py": "3", "src/main.py": ""})
    project.write(".gitignore", "dist/\n")
    remove(project, "dist", "api", "tools")
    project.write("AGENTS.md", line)
    assert names(project) == []


@pytest.mark.parametrize(
    "line",
    [
        "Don't forget to update `src/pay.py`.",
        "If the tests do not pass, look at `src/pay.py`.",
        "Never charge a card without `src/pay.py`.",
        "Do not call the bank directly, use `src/pay.py`.",
    ],
)
def test_a_negation_elsewhere_in_the_sentence_forbids_nothing(project, line):
    start(project, line, **{"src/pay.py": BODY})
    remove(project, "src/pay.py")
    assert names(project) == ["src/pay.py"]


def test_a_migration_guide_and_a_folder_that_the_program_makes_are_not_drift(project):
    files = {"api.py": "def old_call():\n    pass\n", ".tool/state/a": "a", "main.py": "STATE = '.tool/state'\n"}
    start(project, "State is in `.tool/state/`.\n", **files)
    remove(project, "api.py", ".tool")
    project.write("AGENTS.md", project.read("AGENTS.md") + "\n## Upgrading\n\n- `old_call`\n")
    assert names(project) == []


def test_paths_may_start_in_a_folder_that_the_text_names(project):
    start(project, "Types are in `src/types.py`.\n", **{"src/types.py": BODY})
    move(project, "src", "apps/shop/src")
    assert fixed(project) == "Types are in `apps/shop/src/types.py`.\n"
    project.write("AGENTS.md", f"The code is in `apps/shop`.\n{project.read('AGENTS.md')}")
    assert names(project) == []


def test_a_skill_is_held_to_whole_paths_and_to_symbols_in_lines_older_than_the_removal(project):
    skill = "skills/new/SKILL.md"
    text = "Write `callApi` in `src/client.ts`, under `web/src/`, from `web/src/client.ts`.\n"
    start(project, "", **{skill: text, "web/src/client.ts": "function callApi() {}\n"})
    remove(project, "web")
    assert names(project, skill) == ["callApi", "web/src/client.ts"]
    project.write(skill, text.replace("Write", "Add"))
    assert names(project, skill) == ["web/src/client.ts"]


def test_a_skill_does_not_mean_what_went_before_there_were_any_instructions(project):
    project.write("apps/web/package.json", "{}")
    project.commit("Start")
    remove(project, "apps")
    start(project, "", **{"skills/build/SKILL.md": "Put scripts in `apps/web/package.json`.\n"})
    assert names(project, "skills/build/SKILL.md") == []


def test_a_skill_that_is_shipped_as_a_template_speaks_of_other_repositories(project):
    skills = ["templates/skills/plan/SKILL.md", "skills/templates/SKILL.md"]
    start(project, "", **dict.fromkeys(skills, "Read `notes/plan.md`.\n"), **{"notes/plan.md": BODY})
    move(project, "notes/plan.md", "old/plan.md")
    assert [names(project, skill) for skill in skills] == [[], ["notes/plan.md"]]


def test_a_mise_task_may_be_a_file(project):
    start(project, "Run `mise run db:seed`.\n", **{"mise-tasks/db/seed": BODY})
    move(project, "mise-tasks/db/seed", "mise-tasks/db/fill")
    assert fixed(project) == "Run `mise run db:fill`.\n"


def test_old_code_is_read_only_back_to_the_first_instruction_file(project, monkeypatch):
    monkeypatch.setattr(history, "RECENT_COMMITS", 1)
    for name in ("early", "late"):
        project.write(f"src/{name}.py", f"def {name}_helper(): pass\n")
    project.commit("Start")
    remove(project, "src/early.py")
    start(project, "Call `early_helper` in `src/early.py`, and `late_helper`.\n")
    remove(project, "src/late.py")
    start(project, project.read("AGENTS.md"), README="Hello")
    assert names(project) == ["src/early.py", "late_helper"]


def test_a_file_that_must_not_be_edited_is_still_followed(project):
    start(project, "Never edit `gen/api.py`.\n", **{"gen/api.py": BODY})
    move(project, "gen/api.py", "gen/client.py")
    assert fixed(project) == "Never edit `gen/client.py`.\n"


def test_a_file_that_came_back_is_not_drift(project):
    start(project, "See `src/pay.py`.\n", **{"src/pay.py": BODY})
    remove(project, "src/pay.py")
    assert names(project) == ["src/pay.py"]
    project.write("src/pay.py", "")
    assert names(project) == []


@pytest.mark.parametrize(
    ("path", "manifest", "call"),
    [
        ("package.json", '{"scripts": {"NAME": "eslint ."}}', "npm run"),
        ("web/package.json", '{"scripts": {"NAME": "eslint ."}}', "cd web && pnpm"),
        ("Makefile", "NAME:\n\truff check\n", "make -j4"),
        ("justfile", "NAME:\n  ruff check\n", "just"),
        ("mise.toml", '[tasks.NAME]\nrun = "ruff check"\n', "mise run"),
    ],
)
def test_a_renamed_script_is_fixed(project, path, manifest, call):
    start(project, f"Run `{call} lint`, then `{call} unknown`.\n", **{path: manifest.replace("NAME", "lint")})
    project.write(path, manifest.replace("NAME", "check"))
    project.commit()
    assert names(project) == ["lint"]
    assert fixed(project) == f"Run `{call} check`, then `{call} unknown`.\n"


def test_a_symbol_has_drifted_only_when_it_is_nowhere_in_the_code(project):
    code = "def load_user(id):\n    pass\n\n\ndef save_user(user):\n    pass\n\n\nclass OrderBook:\n    pass\n"
    start(project, "Call `load_user()`, `db.save_user` and `OrderBook`.\n", **{"db.py": code})
    project.write("db.py", "def fetch_user(id):\n    pass\n\n\nfrom vendor import OrderBook\n")
    project.write("CHANGELOG.md", "Removed save_user.\n")
    project.commit()
    assert names(project) == ["load_user", "save_user"]
    assert "renamed to `fetch_user`" in messages.describe(report(project).findings[0])


def test_a_staged_change_is_judged_by_the_index(project):
    start(project, "\nSee `src/pay.py` and `src/old.py`.\n", **{"src/pay.py": BODY, "src/old.py": ""})
    remove(project, "src/old.py")
    project.git("mv", "src/pay.py", "src/billing.py")
    [finding] = findings.in_change(project.root, documents(project), staged=True).findings
    assert messages.describe_change(finding).startswith("this renames a file that AGENTS.md names, line 2")
    project.git("reset", "-q")
    assert findings.in_change(project.root, documents(project), staged=True).findings == []
    assert len(findings.in_change(project.root, documents(project), base="HEAD^").findings) == 2


def test_the_cache_follows_branches_and_survives_damage(project):
    start(project, "See `src/a.py` and `src/b.py`.\n", **{"src/a.py": "a", "src/b.py": "b"})
    remove(project, "src/a.py")
    assert names(project) == ["src/a.py"]
    project.git("checkout", "-qb", "other", "HEAD^")
    remove(project, "src/b.py")
    assert names(project) == ["src/b.py"]
    cache = state.REMOVALS.path(Repo(project.root))
    cache.write_bytes(cache.read_bytes().replace(b"src/b", b"src/c"))
    assert names(project) == ["src/b.py"]


def test_a_repository_without_commits_has_no_drift(project):
    project.write("AGENTS.md", "See `src/a.py`.\n")
    assert report(project) == ([], "")


def cloned(project, folder, *options):
    start(project, "See `src/a.py` and `load_user`.\n", **{"src/a.py": f"def load_user():\n    pass\n{BODY}"})
    remove(project, "src/a.py")
    project.commit()
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", *options, project.root.as_uri(), folder)
    return Project(folder)


def test_a_shallow_clone_says_so_until_it_is_deepened(project, tmp_path_factory):
    clone = cloned(project, tmp_path_factory.mktemp("clone"), "--depth=2")
    assert names(clone) == []
    assert "shallow clone" in report(clone).limit
    clone.git("fetch", "-q", "--unshallow")
    assert names(clone) == ["src/a.py", "load_user"]
    assert report(clone).limit == ""


@pytest.mark.parametrize(
    ("kept", "found"), [("blob:none", ["src/a.py"]), ("blob:limit=100", ["src/a.py"]), ("tree:0", [])]
)
def test_a_partial_clone_fetches_nothing(project, tmp_path_factory, kept, found):
    clone = cloned(project, tmp_path_factory.mktemp("clone"), f"--filter={kept}")
    objects = clone.git("count-objects", "-v")
    assert names(clone) == found
    assert clone.git("count-objects", "-v") == objects


PIECES = [
    "`",
    "```\n",
    "src/",
    "a.py",
    "](",
    ")",
    "[",
    "\n",
    "\r\n",
    " ",
    "npm run ",
    "fooBar",
    "├── ",
    "*",
    "é",
    "@",
    "**",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_every_reference_stands_where_it_says(text):
    lines = text.split("\n")
    for reference in references(text):
        assert lines[reference.line - 1].startswith(reference.written, reference.start)
