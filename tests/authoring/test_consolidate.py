import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.authoring import duplicates
from basecoat.check.conflicts import served
from basecoat.errors import BasecoatError
from basecoat.model import Memory
from basecoat.repo import Repo


def kinds(project, *texts):
    memories = [Memory(f"a:m{at}", "project", f"m{at}.md", f"a:m{at}", text, text) for at, text in enumerate(texts)]
    repo = Repo(project.root)
    found = duplicates.propose(repo, memories, {}, lambda _: False, served.among(repo, memories))
    return [kind for kind in ("merges", "similar", "conflicts") if found[kind]]


@pytest.mark.parametrize(
    "texts",
    [
        ("Always run the linter before committing.", "Run the linter before every commit"),
        ("Before you commit, run the linter.", "Make sure to run the linter before committing."),
        ("Use `pnpm` to install dependencies.", "In this repo we use pnpm to install deps."),
        ("Don't push to main.", "**Never** push to main!"),
        ("The timeout is 10s.", "Timeout is ten seconds"),
        ("Use tabs, not spaces.", "Use tabs instead of spaces."),
        ("Use pnpm to install dependencies.", "Always use pnpm for installing dependencies"),
        ("Retry when the lock is held.", "If the lock is held, retry."),
    ],
)
def test_other_wording_is_a_duplicate(project, texts):
    assert kinds(project, *texts) == ["merges"]


@pytest.mark.parametrize(
    "texts",
    [
        ("Timeout is 10 s", "timeout is 60 s"),
        ("Timeout is 10 s", "timeout is 10 ms"),
        ("The API timeout is 10 seconds.", "Requests to the API time out after 60 seconds; that is the timeout."),
        ("Retry three times.", "Retry five times."),
        ("We target Python 3.11.", "We target Python 3.12."),
        ("Retry 3 times, 5 s apart.", "Retry 5 times, 3 s apart."),
        ("Always squash commits.", "Never squash commits."),
        ("Stop the workers at night.", "Never stop the workers at night."),
        ("Avoid the cache in tests.", "Never avoid the cache in tests."),
        ("The cache is thread safe.", "The cache isn't thread safe."),
        ("Use tabs, not spaces.", "Use spaces, not tabs."),
        ("Enable the cache in CI.", "Disable the cache in CI."),
        ("Caching is on in CI.", "Caching is off in CI."),
        ("Run migrations before seeding.", "Run seeding before migrations."),
        ("Use pnpm to install packages.", "Use yarn to install packages."),
        ("Delete branches with git branch -d.", "Delete branches with git branch -D."),
        ("Keep batch size < 100.", "Keep batch size > 100."),
    ],
)
def test_a_difference_that_matters_is_a_conflict(project, texts):
    assert kinds(project, *texts) == ["conflicts"]


@pytest.mark.parametrize(
    "texts",
    [
        ("Query the `user` table.", "Query the `users` table."),
        ("Billing calls search.", "Search calls billing."),
        ("Run migrations before deploying.", "Run migrations before deploying to staging."),
        ("You must sign commits.", "You may sign commits."),
        ("All endpoints need auth.", "Some endpoints need auth."),
        ("Deploy the product.", "Deploy the production."),
        ("Retries use jitter.", "Do retries use jitter?"),
        ("Run lint and tests.", "Run lint or tests."),
        ("We use Redis for sessions.", "We used Redis for sessions."),
        ("Retry when the lock is held.", "Retry, then the lock is held."),
        ("The offset is -1.", "The offset is 1."),
        ("Set DEBUG for tests.", "Set debug for tests."),
        ("Use the IN operator.", "Use the AS operator."),
        ("Set pull_policy to always.", "Set pull_policy to all."),
        ("Replace tabs with spaces.", "Replace spaces with tabs."),
        ("Tests are reviewed by agents.", "Tests review agents."),
        ("超时是十秒", "超时是六十秒"),
    ],
)
def test_other_differences_are_never_merged(project, texts):
    assert "merges" not in kinds(project, *texts)


def test_short_facts_with_one_number_are_alike(project):
    assert kinds(project, "Timeout is 10 s", "The request timeout is 10 seconds.") == ["similar"]


def test_facts_about_different_things_do_not_conflict(project):
    assert "conflicts" not in kinds(project, "Never use `uv pip install`.", "Use uv.")
    assert "conflicts" not in kinds(project, "Billing listens on port 8001.", "Search listens on port 8002.")
    assert "conflicts" not in kinds(project, "Use pnpm for installs.", "Use pnpm for installs, not npm.")


@given(
    st.lists(st.integers(-999, 999) | st.floats(0, 9), min_size=2, max_size=2, unique=True),
    st.text("ms%. ", max_size=3),
)
def test_different_numbers_are_never_merged(project, numbers, unit):
    assert "merges" not in kinds(project, *(f"The limit is {number}{unit} for uploads." for number in numbers))


def test_a_merge_keeps_citations_uses_tier_and_reach(project):
    project.write("a.py", "one\n")
    project.write("b.py", "two\n")
    ws = project.ws
    ws.remember("Always run the linter before committing.", subject="a:cold", cite=["a.py:1"], triggers=["lint"])
    ws.remember("Run the linter before every commit", subject="a:hot", cite=["b.py:1"], apply_to=["src/**"])
    ws.remember("Please run the linter before commits.", scope="personal")
    for id in ("a:cold", "a:cold", "a:hot"):
        ws.feedback(id, helpful=True)
    ws.promote("a:hot", to="L2")
    project.commit()
    assert [group["ids"] for group in project.json("consolidate")["merges"]] == [["a:hot", "a:cold"]]
    assert project.git("status", "--porcelain") == ""
    project.run("consolidate", "--apply")
    (kept,) = ws.memories(scopes=["project"])
    assert (kept["id"], kept["tier"], kept["uses"]) == ("a:hot", "L2", 3)
    assert (kept["apply_to"], kept["triggers"]) == ([], ["lint"])
    assert [citation.split(":")[0] for citation in kept["citations"]] == ["b.py", "a.py"]
    assert "took in a:cold" in [row["what"] for row in ws.history("a:hot")]
    assert (ws.consolidate()["merges"], ws.compile(check=True)["changed"]) == ([], [])


def test_a_person_can_merge_what_is_alike_but_not_what_conflicts(project):
    ws = project.ws
    ws.remember("Run migrations before deploying the API server.", subject="a:short")
    ws.remember("Run pending migrations before deploying the API server.", subject="a:long")
    ws.remember("Timeout is 10 s", subject="a:ten")
    ws.remember("timeout is 60 s", subject="a:sixty")
    assert [group["ids"] for group in ws.consolidate(apply=True)["similar"]] == [["a:long", "a:short"]]
    project.run("consolidate", "a:long", "a:short")
    with pytest.raises(BasecoatError, match="cannot be merged"):
        ws.merge(["a:ten", "a:sixty"])
    assert [one["id"] for one in ws.memories()] == ["a:long", "a:sixty", "a:ten"]


def test_superseded_memories_and_other_folders_do_not_conflict(project):
    ws = project.ws
    ws.remember("Timeout is 10 s", subject="a:old")
    ws.remember("Timeout is 60 s", supersedes=["a:old"], apply_to=["api/**"])
    ws.remember("Timeout is 5 s", apply_to=["web/**"])
    assert ws.consolidate()["conflicts"] == []


def test_a_stale_memory_is_listed_leaves_the_prompt_and_can_be_revalidated(project):
    project.write("a.py", "TIMEOUT = 10\n")
    ws = project.ws
    id = ws.remember("The timeout is set in one place.", cite=["a.py:1"])["id"]
    ws.promote(id, to="L2")
    project.write("a.py", "TIMEOUT = 60\n")
    ws.promote()
    assert ws.consolidate()["stale"] == [id]
    assert "one place" not in ws.context()["text"]
    ws.edit(id, revalidate=True)
    assert ws.consolidate()["stale"] == []


def test_a_memory_of_only_filler_words_can_be_merged_into_another(project):
    project.ws.remember("Run the linter", subject="a:lint")
    project.ws.remember("Always, please!", subject="a:filler")
    project.ws.merge(["a:lint", "a:filler"])
    assert [one["id"] for one in project.ws.memories()] == ["a:lint"]
