import pytest

from basecoat.delivery.cues import Cues
from basecoat.delivery.evidence import Evidence
from basecoat.delivery.infer import cues_of
from basecoat.delivery.topics import read

PATHS = ["src/billing/invoice.py", "src/auth/token_store.py", "web/app.ts", "tests/test_a.py", "README.md", "Makefile"]
REPOSITORY = Evidence(PATHS + [f"src/other/m{number}.py" for number in range(20)])


def infer(text, evidence, headings=()):
    return cues_of(read(text, evidence, headings), evidence)


@pytest.mark.parametrize(
    ("heading", "text", "moment"),
    [
        ("Code style", "Return `None` rather than raising.", "code"),
        ("代码风格", "缩进用 `四个空格`", "code"),
        ("テスト方針", "モックは最小限にする。", "tests"),
        ("커밋 규칙", "제목은 50자 이내", "commit"),
        ("Pruebas", "Cada caso lleva su propia base de datos.", "tests"),
        ("Abhängigkeiten", "Nur stabile Versionen.", "deps"),
        ("Komennot", "```sh\ncargo clippy --all\n```", "verify"),
        ("", "Run `make lint` when you are done.", "verify"),
        ("", "Never call `datetime.now()` directly.", "code"),
        ("Conventions", "Totals come from `src/billing/invoice.py`.", "code"),
        ("코드 컨벤션", "커밋 메시지는 `feat:` 으로 시작.", "commit"),
        ("Build and packaging", "Implement graceful shutdown.", "code"),
        ("Rules", "All new invoices must go in `src/billing/`.", "code"),
        ("Pitfalls", "GitHub Actions must be pinned, as in `uses: a@sha`.", "ci"),
        ("Auth: access", "```python\nTokenStore.get()\n```\n\nDirect queries are prohibited.", "code"),
        ("Changelog", "New entries go at the top.", "docs"),
    ],
)
def test_the_moment_comes_from_the_heading_or_from_what_the_text_names(heading, text, moment):
    inferred = infer(text, REPOSITORY, headings=[heading] if heading else [])
    assert moment in inferred.cues.when
    assert inferred.reason


@pytest.mark.parametrize(
    ("heading", "is_about_tests"),
    [("Snapshots", True), ("Updating snapshots", True), ("Project Snapshot", False), ("Volume snapshots", False)],
)
def test_not_every_snapshot_is_a_tests(heading, is_about_tests):
    assert ("tests" in read("It is kept as JSON.", REPOSITORY, [heading]).topics) == is_about_tests


def test_a_heading_that_names_a_language_narrows_to_the_files_that_the_repository_has():
    cues = infer("Prefer `unknown` to `any`.", REPOSITORY, headings=["TypeScript code style"]).cues
    assert cues == Cues(apply_to=("*.ts",), when=("code",))


def test_reference_is_cued_by_the_paths_and_names_that_exist():
    text = "Invoices are made in `src/billing/` and signed by `TokenStore`; `src/gone.py` once did both."
    inferred = infer(text, REPOSITORY, headings=["Architecture"])
    assert inferred.is_reference
    assert inferred.cues.apply_to == ("src/billing/**", "token_store.*")


def test_a_recipe_is_cued_by_its_commands():
    cues = infer("```sh\nhelm upgrade app ./chart\n```", REPOSITORY, headings=["Deploying"]).cues
    assert cues == Cues(triggers=("deploying",), commands=("helm upgrade",))


def test_a_long_explanation_of_particular_code_comes_with_that_code_alone():
    text = "`TokenStore` holds a lease on each token, which a sweep of the background thread renews. " * 4
    inferred = infer(text, REPOSITORY, headings=["Error handling"])
    assert (inferred.cues.when, inferred.cues.apply_to) == ((), ("token_store.*",))


@pytest.mark.parametrize("heading", ["Code style", "Quality checks"])
def test_a_rule_for_commit_messages_waits_for_the_commit_under_any_heading(heading):
    assert infer("Follow Conventional Commits.", REPOSITORY, [heading]).cues == Cues(when=("commit",))


def test_all_under_a_heading_on_commit_messages_waits_for_the_commit():
    text = "They become the release notes, so never name a function such as `sendInvoice()`."
    assert infer(text, REPOSITORY, ["Commit message rules", "Quality"]).cues.when == ("commit",)


def test_a_rule_on_editing_a_file_comes_with_it_and_one_on_running_it_does_not():
    assert infer("Never edit `Makefile` by hand.", REPOSITORY, ["Rules"]).cues == Cues(apply_to=("Makefile",))
    assert not any(infer("Never use `Makefile`.", REPOSITORY, ["Rules"]).cues)


def test_where_there_is_little_code_a_rule_does_not_wait_for_it():
    articles = Evidence(["build.js", *(f"articles/{number}.md" for number in range(20))])
    assert "docs" in infer("Set `preferInList` in each one.", articles, ["Rules"]).cues.when


def test_emphasis_is_no_glob():
    assert read("An *invoice* is final.", REPOSITORY).named.globs == ()


def test_a_brief_order_in_a_long_section_is_no_reference():
    text = "Avoid `fireAndForget()`. " + "Its errors are lost, and the caller goes on before the work is done. " * 4
    assert cues_of(read(text, REPOSITORY, ["Promises"]), REPOSITORY, section_tokens=900).cues.when == ("code",)


def test_a_text_that_shows_nothing_gets_no_cue():
    assert not any(infer("Fridays are quiet.", REPOSITORY).cues)


def test_a_relative_import_is_no_command():
    inferred = infer("Never import from `./helpers`; start it with `./server --dev`.", REPOSITORY, ["Code style"])
    assert inferred.cues.commands == ("server",)
