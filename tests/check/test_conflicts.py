import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat.check.conflicts.pairs import Source, answers_in, contested, find

CONTRADICTIONS = """
Use asyncio, not anyio. | Use anyio, not asyncio.
Use asyncio, not anyio, for async tests. | Async testing: use anyio, not asyncio
Use asyncio, not anyio. | Always use `anyio` for concurrency.
Prefer httpx over requests. | Use requests instead of httpx, because it is simpler.
Don't use npm, use pnpm. | We use npm in this repo.
Never use npm or yarn. | Use yarn for installs.
Never use `npm`. | Run `npm ci` before testing.
Use pnpm as the package manager. | Install dependencies with yarn.
Use pnpm. | Use npm.
Indent with tabs. | Use 4 spaces for indentation.
Use single quotes. | Strings use double quotes.
File names use kebab-case. | Use snake_case for file names.
Write tests with pytest, not unittest. | Write tests with unittest, not pytest.
Use Redis for sessions. | We use Memcached for sessions.
Never commit to main. | Commit directly to main.
Always squash commits. | Do not squash commits.
Mock the database in tests. | In tests, never mock the database.
Default exports are forbidden. | Use default exports.
Never use `any`. | Use `any` for untyped libraries.
The cache is thread safe. | The cache isn't thread safe.
Avoid the cache in tests. | Never avoid the cache in tests.
Stop the workers at night. | Never stop the workers at night.
Add type hints to every function. | Don't add type hints to functions.
Timeout is 10 s | timeout is 10 ms
Line length: 88 characters | Maximum line length is 120.
The API timeout is 10 seconds. | The API request timeout is 60 s.
Retry three times. | Retry five times.
We target Python 3.11. | We target Python 3.12.
Enable the cache in CI. | Disable the cache in CI.
Caching is on in CI. | Caching is off in CI.
Docstrings are required. | Docstrings are optional.
Keep batch size < 100. | Keep batch size > 100.
Run migrations before seeding. | Run seeding before migrations.
Run migrations before deploying. | Run migrations after deploying.
Use uv; never use pip. | Use pip to install packages.
Async testing: use anyio, not asyncio | For async tests use asyncio, not anyio.
Use named exports. | Use default exports.
Format with black. | Use ruff for formatting.
Open PRs against `develop`. | Open PRs against `main`.
The entry point is `app.py`. | The entry point is `main.py`.
Commit the lock file. | The lock file must not be committed.
Never use yarn. | Install dependencies with yarn.
Do not use Tailwind. | Style components with Tailwind.
You must not push to main. | It is fine to push to main.
Force pushing is allowed. | Force pushing is not allowed.
"""
AGREEMENTS = """
Never `uv pip install`. | Only use uv.
ONLY use uv, NEVER pip | FORBIDDEN: `uv pip install`
Never use pip. | Use `uv pip install` for tools.
Use pnpm for installs. | Use pnpm for installs, not npm.
Don't use npm. | Never use npm for scripts.
Use mocks. | Never use mocks in integration tests.
Use mocks in unit tests. | Never use mocks in integration tests.
Use pnpm. | Use npm for publishing.
Use pnpm for the frontend. | Use uv for the backend.
Never use `any`, unless a library has no types. | Use `any` for untyped libraries.
Billing listens on port 8001. | Search listens on port 8002.
Step 1 builds the site. | Step 2 builds the site.
Python: indent with 4 spaces. | TypeScript: indent with 2 spaces.
Run migrations before seeding. | Run seeding after migrations.
Never commit without running the tests. | Commit after running the tests.
Never push to main. | Push to a feature branch.
Never commit secrets. | Commit the lock file.
Use camelCase for variables. | Use PascalCase for classes.
Timeout is 10 s | Timeout is ten seconds.
Use pytest for tests. | Use fixtures for tests.
Use Redis for sessions. | Use Postgres for orders.
Do not edit generated files. | Edit the templates of generated files.
Tested with free accounts. | May work with paid accounts but has not been tested.
Run tests from the package root, not the repo root. | Run tests from the package root, not the repo root.
Do not edit by hand. | Some keys — ports and options — must be edited by hand.
Throws when the name is unknown. | Never throws.
Lint with ruff. | Format with black.
The API is slow. | The API is public.
Type hints follow PEP 484. | Type hints follow PEP 604.
"""


def memories(pair):
    return [Source(f"{at}.md", text, id=f"a:m{at}") for at, text in enumerate(pair.split(" | "))]


@pytest.mark.parametrize("pair", CONTRADICTIONS.strip().split("\n"))
def test_a_contradiction_is_found_in_either_order(pair):
    assert len(find(memories(pair))) >= 1
    assert len(find(reversed(memories(pair)))) >= 1


@pytest.mark.parametrize("pair", AGREEMENTS.strip().split("\n"))
def test_rules_that_can_both_hold_are_no_conflict(pair):
    assert find(memories(pair)) == []


def test_a_conflict_names_the_line_in_an_instruction_file():
    page = Source("AGENTS.md", "# Rules\r\n\r\n- Be brief.\r\n- **Async**: use anyio,\r\n  not asyncio.\r\n")
    [conflict] = find([page, *memories("Use asyncio, not anyio.")])
    assert (conflict.earlier.source.path, conflict.earlier.line) == ("AGENTS.md", 4)


@pytest.mark.parametrize(
    "text",
    ["## Don't\n- Use npm\n", "Never:\n\n- Use npm\n", "```\nUse npm\n```\n", "If pnpm is missing:\n- Use npm\n"],
)
def test_a_heading_or_a_code_block_can_take_a_sentence_back(text):
    assert find([Source("AGENTS.md", text), *memories("Never use npm.")]) == []


@pytest.mark.parametrize(
    ("first", "second", "found"), [("api/**", "web/**", 0), ("**/*.py", "**/*.{ts,js}", 0), ("api/**", "api/v2/**", 1)]
)
def test_rules_for_different_files_do_not_meet(first, second, found):
    one, other = memories("Indent with tabs. | Indent with spaces.")
    assert len(find([one._replace(globs=(first,)), other._replace(globs=(second,))])) == found


def test_a_copied_file_repeats_no_conflict():
    copies = [Source(path, f"# {path}\n\n- Use npm.\n") for path in ("AGENTS.md", "CLAUDE.md")]
    assert len(find([*memories("Never use npm."), *copies])) == 1


def test_one_dissent_is_found_among_many_that_agree():
    texts = ["Never use redis.", *(f"Use redis for queue{number}." for number in range(50))]
    assert len(find(memories(" | ".join(texts)))) == 50


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from((CONTRADICTIONS + AGREEMENTS).replace("|", "").split()), max_size=10).map(" ".join))
def test_no_text_trips_the_reader_or_contradicts_itself(text):
    assert find([Source("a.md", text, id="a:a")]) == []


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(CONTRADICTIONS.strip().replace(" | ", "\n").split("\n")), max_size=40))
def test_leaving_out_the_texts_that_nothing_contests_changes_no_conflict(texts):
    sources = [Source(f"{at}.md", text, id=f"a:{at}") for at, text in enumerate(texts)]
    at_odds = contested(answer for text in texts for answer in answers_in(text))
    assert find(source for source in sources if at_odds.intersection(answers_in(source.text))) == find(sources)
