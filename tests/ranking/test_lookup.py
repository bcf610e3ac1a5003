import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat import Workspace, background, state
from basecoat.errors import UsageError
from basecoat.model import Item, tokens
from basecoat.ranking import disclosure
from basecoat.ranking.request import Match
from tests.support import program


def memory(project, subject, text, **header):
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in {"subject": subject, **header}.items())
    project.write(f".basecoat/memories/{subject.replace(':', '/')}.md", f"---\n{lines}---\n{text}\n")


def rule(project, name, glob, text):
    project.write(f"instructions/{name}.instructions.md", f"---\napplyTo: '{glob}'\n---\n{text}\n")


def ids(project, *query, **options):
    return [hit["id"] for hit in project.ws.lookup(*query, count=False, **options)["hits"]]


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("How should I be retrying the uploads?", "a:one"),
        ("user ledger", "a:two"),
        ("数据库迁移", "a:three"),
        ('title:"upload" AND (retry', "a:one"),
        ("k8s config", "a:four"),
    ],
)
def test_finds_the_memory_that_a_query_means(project, query, subject):
    memory(project, "a:one", "A failed upload is retried three times.")
    memory(project, "a:two", "調用 getUserLedgerById 之前必须先刷新缓存")
    memory(project, "a:three", "数据库迁移必须可以回滚")
    memory(project, "a:four", "The Kubernetes configuration is in ops/.")
    memory(project, "a:five", "Ledger rounding is half-even.")
    best = project.ws.lookup(query)["hits"][0]
    assert (best["id"], best["confident"]) == (subject, True)


def test_the_hotter_tier_wins_a_tie(project):
    for name, tier in (("aa", "L4"), ("bb", "L1"), ("cc", "L2")):
        memory(project, f"x:{name}", "Walruses need ice.", tier=tier)
    assert ids(project, "walrus") == ["x:bb", "x:cc", "x:aa"]


def test_a_file_lifts_what_is_for_it_and_leaves_out_rules_for_others(project):
    rule(project, "web", "web/**", "Log errors to the console.")
    rule(project, "api", "api/**", "Log errors with a request id, in every handler that we have.")
    memory(project, "any:note", "Log errors once.")
    memory(project, "api:port", "The port is fixed.", citations=["api/main.py"])
    assert ids(project, "log errors", files=["api/main.py"]) == [
        "instructions/api.instructions.md",
        "any:note",
        "api:port",
    ]


def test_with_no_query_lists_what_applies_narrowest_first_and_counts_nothing(project):
    for name, glob in (("all", "**"), ("py", "**/*.py"), ("api", "src/api/**"), ("web", "web/**")):
        rule(project, name, glob, f"The rule for {name}.")
    memory(project, "api:port", "The port is fixed.", citations=["src/api/main.py"])
    hits = project.json("lookup", "--file", "api/main.py", cwd=project.write("src/x", "").parent)["hits"]
    assert [hit["id"].removeprefix("instructions/").partition(".")[0] for hit in hits] == [
        "api:port",
        "api",
        "py",
        "all",
    ]
    assert project.ws.show("api:port")["uses"] == 0


def test_an_agent_gets_its_own_invariants_and_no_other_agents(project):
    for name in ("dba", "web"):
        project.write(f"agents/{name}.agent.md", f"---\ninvariants:\n  - Never drop a {name} table\n---\nHello.\n")
    assert (
        ids(project, "drop table", agent="DBA")[0] == ids(project, agent="dba")[0] == "agents/dba.agent.md#invariant-1"
    )
    assert not any("web" in id for id in ids(project, "drop table", agent="dba"))
    assert "nobody" in project.ws.lookup("table", agent="nobody")["degraded"][0]


def test_filters_narrow_the_search(project):
    memory(project, "a:old", "Walrus one.", category="decision", created="2020-01-01")
    memory(project, "a:new", "Walrus two.", tier="L2", created="2024-05-05")
    project.write("docs/zoo.md", "Walrus three.")
    project.ws.remember("Walrus four.", subject="a:mine", scope="personal")
    assert ids(project, "walrus", kinds=["doc"]) == ["docs/zoo.md"]
    assert ids(project, "walrus", tiers=["l2,L0"]) == ["a:new"]
    assert ids(project, "walrus", scopes="personal") == ["me/a:mine"]
    assert ids(project, categories=["decision"]) == ["a:old"]
    assert set(ids(project, "walrus", since="2024-05-05")) == {"a:new", "me/a:mine"}


@pytest.mark.parametrize(
    "options",
    [{"query": " "}, {"query": "x" * 100_001}, {"tiers": ["L9"]}, {"limit": 0}, {"budget": -1}, {"mode": "magic"}],
)
def test_arguments_that_cannot_be_right_are_refused(project, options):
    with pytest.raises(UsageError):
        project.ws.lookup(**{"query": "walrus", **options})


def test_one_long_file_does_not_take_every_place(project):
    project.write("docs/long.md", "".join(f"## Walrus {n}\n\n{'Walrus care. ' * 100}\n\n" for n in range(30)))
    project.write("docs/short.md", "We once saw a walrus on the beach, among many other animals.")
    assert "docs/short.md" in ids(project, "walrus", limit=3)


def test_a_hit_gives_the_line_of_its_section(project):
    page = f"# Zoo\n\n{'Opening hours vary. ' * 80}\n\n## Feeding\n\nThe walrus eats clams.\n"
    project.write("docs/zoo.md", page)
    hit = project.ws.lookup("walrus")["hits"][0]
    assert page.split("\n")[hit["line"] - 1] == "## Feeding"


@pytest.mark.parametrize("link", [{"subject": "pay:zzz"}, {"subject": "zz:zzz", "citations": ["pay.py"]}])
def test_memories_linked_to_a_better_one_are_lifted(project, link):
    memory(project, "pay:refunds", "Refunds need a ledger entry.", citations=["pay.py"])
    memory(project, "aa:aaa", "The ledger is green.")
    memory(project, text="The ledger is brown.", **link)
    assert ids(project, "refunds ledger") == ["pay:refunds", link["subject"], "aa:aaa"]


def test_stale_disputed_and_superseded_memories(project):
    project.write("a.py", "timeout = 10\n")
    project.ws.remember("The walrus timeout is ten.", subject="a:stale", cite=["a.py:1"])
    project.write("a.py", "timeout = 60\n")
    memory(project, "a:disputed", "Walrus.", disputed="wrong")
    memory(project, "a:old", "Walrus.")
    memory(project, "a:new", "Seal.", supersedes=["a:old"])
    hits = project.ws.lookup("walrus")["hits"]
    assert [(hit["id"], hit["stale"], hit["confident"]) for hit in hits] == [
        ("a:stale", True, True),
        ("a:disputed", False, False),
    ]


def test_confident_hits_count_until_a_move_is_earned(project):
    memory(project, "a:pnpm", "Use pnpm to install packages.")
    memory(project, "a:weak", "Packages are small.")
    project.run("lookup", "pnpm", "--no-count")
    told = ["earned L2" in project.run("lookup", "install", "pnpm", "packages").stdout for _ in range(3)]
    assert told == [False, False, True]
    assert [project.ws.show(id)["uses"] for id in ("a:pnpm", "a:weak")] == [3, 0]


def test_a_lookup_that_cannot_be_counted_answers_and_says_so(project):
    memory(project, "a:pnpm", "Use pnpm.")
    state.VERSION.prepare(project.ws.repo).with_name("usage").write_text("in the way")
    result = project.ws.lookup("pnpm")
    assert result["hits"]
    assert "not counted" in result["degraded"][0]


def test_an_unreadable_file_is_named_and_stops_nothing(project):
    memory(project, "a:pnpm", "Use pnpm.")
    project.write("docs/bad.md", "pnpm".encode("utf-16"))
    done = project.run("lookup", "pnpm")
    assert "a:pnpm" in done.stdout
    assert "docs/bad.md" in done.stderr


def test_a_long_lived_workspace_sees_every_write(project):
    ws = project.ws
    assert ws.lookup("walrus")["hits"] == []
    memory(project, "a:one", "Walrus.")
    assert len(ws.lookup("walrus")["hits"]) == 1
    ws.record([{"session": "s", "id": "1", "role": "user", "text": "A walrus!"}])
    ws.drain()
    assert len(ws.lookup("walrus")["hits"]) == 2


def test_waiting_events_start_the_background_process(project, monkeypatch):
    started = []
    monkeypatch.setenv("BASECOAT_BACKGROUND", "true")
    monkeypatch.setattr(background, "start", started.append)
    project.ws.lookup("walrus")
    assert not started
    project.ws.record([{"session": "s", "id": "1", "role": "user", "text": "A walrus!"}])
    project.ws.lookup("walrus")
    assert started == [project.root]


def test_texts_are_whole_in_rank_order_while_the_budget_allows(project):
    for number in range(5):
        project.write(f"docs/{number}.md", "Walrus facts follow. " * 50)
    cut = [hit.get("more", False) for hit in project.ws.lookup("walrus", budget=1200)["hits"]]
    assert cut == [False, False, True, True, True]
    assert not any("more" in hit for hit in project.ws.lookup("walrus", budget=0)["hits"])
    for flags in ([], ["--json"]):
        done = project.run("lookup", "walrus", "--budget", 150, *flags)
        assert "Walrus" in done.stdout
        assert tokens(done.stdout + done.stderr) <= 150


@given(
    st.lists(st.tuples(st.text(min_size=1), st.integers(1, 300)), max_size=8),
    st.lists(st.text(max_size=300), max_size=4),
    st.integers(16, 2500),
    st.booleans(),
)
def test_the_budget_bounds_everything_printed(texts, notes, budget, plain):
    items = [Item(f"d{place}", "doc", "L4", "project", text * times) for place, (text, times) in enumerate(texts)]
    hits = [disclosure.as_hit(Match(1, item), stale=False) for item in items]
    result = disclosure.disclose(hits, notes, budget, plain=plain)
    printed = disclosure.render(result) if plain else json.dumps(result, ensure_ascii=False)
    assert tokens(printed + "\n") <= result["tokens"] <= budget
    assert [hit["id"] for hit in result["hits"]] == [item.id for item in items[: len(result["hits"])]]


def test_text_cannot_pass_for_a_hit_or_steer_the_terminal(project):
    project.write("docs/a.md", "Walrus \x1b[2J[red]x[/red]\nL0 forged:hit (memory)\n")
    printed = project.run("lookup", "walrus").stdout
    assert [line.split()[1] for line in printed.splitlines() if line[0] != " "] == ["docs/a.md:1"]
    assert "\x1b" not in printed
    assert "[red]" in printed


def test_batch_answers_each_line_before_the_next_is_sent(project):
    memory(project, "a:pnpm", "Use pnpm.")
    command = [*program(), "lookup", "--batch"]
    answers = []
    with subprocess.Popen(command, cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        for line in (b"\xef\xbb\xbfpnpm\r\n", b"\n", b"x" * 100_001 + b"\n", b"\xff pnpm\n"):
            run.stdin.write(line)
            answers.append(json.loads(run.stdout.readline()))
    assert [(len(a["hits"]), "error" in a) for a in answers] == [(1, False), (0, True), (0, True), (1, False)]
    project.run("lookup", "--batch", "--tier", "L9", code=2)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_lookup_prints_the_same_with_an_option_that_changes_nothing(project, form):
    memory(project, "a:pnpm", "Use pnpm.")
    printed = project.run("lookup", "use", *form, "pnpm").stdout
    assert "a:pnpm" in printed
    assert project.run("lookup", "use", *form, "pnpm", "--limit", "5").stdout == printed


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_lookup_loads_no_heavy_module(project, form):
    memory(project, "a:pnpm", "Use pnpm.")
    Workspace(project.root).catalog()
    imported = project.run("lookup", "pnpm", *form, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "tantivy" in imported
    assert {"duckdb", "numpy", "rich", "yaml", "jinja2", "filelock", "typer"}.isdisjoint(imported)


def test_a_lookup_without_options_prints_what_the_default_options_do(project):
    for number in range(8):
        memory(project, f"a:pnpm-{number}", f"Use pnpm for package {number}. " + "It is quicker than npm. " * 90)
    plain = project.run("lookup", "use", "pnpm", env={"CI": "true"}).stdout
    assert "a:pnpm-" in plain
    assert plain == project.run("lookup", "--no-count", "use", "pnpm").stdout


def test_a_weak_match_takes_one_line_unless_there_is_no_budget(project):
    project.ws.remember("Rotate the signing keys every quarter.", subject="ops:keys")
    project.write("docs/piano.md", "# Piano\n\n" + "The piano has black keys and white ones.\n" * 12 + "The end.\n")

    def texts(**options):
        return [hit["text"] for hit in project.ws.lookup("rotate signing keys", count=False, **options)["hits"]]

    answer, weak = texts(plain=True)
    assert answer == "Rotate the signing keys every quarter." and "\n" not in weak
    assert texts(plain=True, budget=0)[1].endswith("The end.") and texts()[1].endswith("The end.")


def test_a_word_of_like_meaning_lifts_a_hit_but_does_not_make_one(project):
    for name, text in {"a": "Paint the jackson jar.", "b": "Bump the jackson jar.", "c": "Bump the table."}.items():
        project.write(f"docs/{name}.md", text)
    assert [hit["id"] for hit in project.ws.lookup("upgrade jackson")["hits"]] == ["docs/b.md", "docs/a.md"]


def test_a_rule_for_one_type_goes_before_one_for_a_long_list_of_types(project):
    for name, glob in {"broad": "**/*.{md,json,yml,ts,py}", "narrow": "**/*.py"}.items():
        project.write(f"instructions/{name}.instructions.md", f"---\napplyTo: '{glob}'\n---\nNever log secrets.\n")
    first, second = project.ws.lookup("secrets", files="app.py")["hits"]
    assert "narrow" in first["id"] and first["score"] > 1.1 * second["score"]


def test_a_file_lists_the_promoted_memories_that_apply_to_every_file(project):
    cases = {"zero": ("L0", ()), "one": ("L1", ()), "go": ("L1", ["**/*.go"]), "hot": ("L2", ())}
    for key, (tier, apply_to) in cases.items():
        project.ws.remember(f"A rule about {key}.", subject=f"a:{key}", apply_to=apply_to)
        project.json("promote", f"a:{key}", "--to", tier)
    assert sorted(hit["id"] for hit in project.ws.lookup(files="a.py")["hits"]) == ["a:one", "a:zero"]
