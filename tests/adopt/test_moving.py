"""From a file's text to its memories and back, without a repository."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat.adopt import cutting, plan_file, planning, replay, restoring, rewriting
from basecoat.adopt.placing import MEMORY, STAY
from basecoat.adopt.planning import Entry
from basecoat.adopt.scopes import scope_of
from basecoat.delivery.cues import Cues
from basecoat.delivery.evidence import Evidence
from basecoat.errors import FormatError

FOLDER = ".basecoat/memories/agents"
REPOSITORY = Evidence(["src/billing/invoice.py", "tests/test_a.py", *(f"src/m{number}.py" for number in range(20))])
GUIDE = """\
# Guide

## Working

- Only commit when the user explicitly asks for it.
- Never call `print()` in library code.

---

## Testing

Every fixture lives in `conftest.py`, for these reasons:

- it is found without an import
- it is shared

## Architecture

Invoices are made in `src/billing/`, which reads the ledger once a night and writes a file for each customer and month.
"""


def texts(text):
    return [passage.text for passage in cutting.cut(text).passages]


def move(text, entries=None):
    """The record of the move, and the text of each part."""
    document = cutting.cut(text)
    entries = entries or planning.propose(document.passages, REPOSITORY)
    parts = {restoring.FILE: rewriting.rest_lines(document, entries, FOLDER)}
    written = {restoring.FILE: rewriting.as_file(parts[restoring.FILE], text)}
    for name, group in planning.memories(entries).items():
        parts[name] = rewriting.memory_lines(document, [entry.passage for entry in group])
        written[name] = rewriting.as_text(parts[name])
    return restoring.load(restoring.dump({"a.md": [restoring.record(text, parts)]}))["a.md"][0], written


@pytest.mark.parametrize(
    "text",
    [
        "You may skip review if:\n\n- the change is only to comments in the code\n- and a second person has seen it",
        "No other base image may be used.\n\n- the slim image of the current Debian release\n- distroless",
        "**Forbidden**\n\nCalling `print()` in a handler.\n\nCatching `Exception` around a whole request.",
        "The following are the only exports. Do not invent others.\n\n`Button`, `Card` and `Table`, all from the root.",
        "- This section applies only to the release branch.\n- Keep the changelog in both of its languages.",
        "- Use `nullish` for optional parameters.\n- This applies only to the schemas of inputs.",
        "1. Build the image with the script.\n2. Push it to the registry.",
        "Use the cache for reads.\n\nOtherwise the database is overloaded.",
        "Start it with the script.\n\n```sh\n./start\n\n# not a heading\n```",
        "<never>\n\n## Git\n\n- Force-push to the main branch of this repository.\n\n</never>",
        "<!-- nx configuration start-->\n## Nx\n\nOne rule.\n\nAnother rule.\n<!-- nx configuration end-->",
        "以下の場合はレビュー不要です。\n\n- コメントだけを変更したとき、または誤字だけを直したとき\n- 文書だけのとき",
    ],
)
def test_blocks_that_need_each_other_are_one_passage(text):
    assert texts(f"# Guide\n\n{text}\n") == [text]


def test_a_paragraph_that_sets_the_scope_of_a_section_goes_wherever_its_rules_go():
    _, written = move("## Parser\n\nThese rules apply only to the old parser.\n\n### Naming\n\nUse `snake_case`.\n")
    assert "only to the old parser" in written["naming"]


@pytest.mark.parametrize(
    "text",
    [
        "## Working\n\n- Get approval from the user before running `terraform apply`.",
        "## Working\n\n- Treat the production database as read-only.",
        "## Working\n\n- Leave the vendor folder untouched.",
        "## Testing\n\n- Always answer in Japanese, whatever the language of the prompt.",
        "## Verboten\n\n- Zugangsdaten in das Repository einchecken und pushen",
        "## Säännöt\n\n- Älä koskaan poista asiakkaan tietoja ilman lupaa tai varmuuskopiota.",
        "## Layout\n\n| Folder | Read first |\n|---|---|\n| `src/billing/` | `src/billing/AGENTS.md` |",
        "## 先思考再编码\n\n明确陈述假设；如果不确定，就提问。",
        "## Pull requests\n\n- DO NOT open one without explicit instructions.",
        "## Security\n\n- Treat strings (paths, commit messages) as hostile.",
        "## Commands\n\n- NEVER commit unless user asks",
        "## Skills\n\n- `.agents/skills/billing/SKILL.md` is for work in `src/billing/`.",
        "## Naming\n\n- Name each `TokenStore` as [the glossary](#glossary) does.",
        "## Ground rules\n\n- New features need an accepted `RFC` first. PRs without one are closed.",
        "## Code style\n\n@docs/style.md",
        "<!-- BEGIN TRACKER -->\n## Testing\n\n- Run `pytest` in the tracker's folder.\n<!-- END TRACKER -->",
        "<never>\n- Call `print()` in a test.\n</never>",
    ],
)
def test_conduct_and_what_is_unclear_stay(text):
    assert move(f"# Guide\n\n{text}\n")[1] == {restoring.FILE: f"# Guide\n\n{text}\n"}


def test_a_title_that_forbids_or_limits_is_never_left_behind():
    banned = "# What not to do\n\n## Testing\n\nMock the database with `MagicMock`.\n"
    assert move(banned)[1] == {restoring.FILE: banned}
    _, written = move("# Guide\n\nThese rules apply only to the old parser.\n\n## Naming\n\nUse `snake_case`.\n")
    assert ["only to the old parser" in text for text in written.values() if "snake_case" in text] == [True]


def test_what_stays_says_that_there_is_more_and_where():
    _, written = move(GUIDE)
    assert written[restoring.FILE] == (
        "# Guide\n\n## Working\n\n- Only commit when the user explicitly asks for it.\n\n"
        "(More in basecoat.)\n\n---\n\n## More instructions\n\n"
        f"The rest is in `{FOLDER}/`, and arrives when it applies. Read these as needed:\n\n"
        "- architecture.md\n"
    )
    assert written["working"] == "## Working\n\n- Never call `print()` in library code."


def test_a_moved_link_takes_its_definition_along():
    text = "## Testing\n\nFollow the [guide][Tests] for `pytest`.\n\n[tests]: docs/tests.md\n[other]: x\n"
    record, written = move(text)
    assert written["testing"].endswith("`pytest`.\n\n[tests]: docs/tests.md")
    assert restoring.restore(record, written) == text


def test_a_heading_that_a_staying_link_leads_to_stays():
    text = "# Guide\n\nAsk before you skip [these](#running-tests).\n\n## Work\n\n### Running tests\n\nRun `pytest`.\n"
    record, written = move(text)
    assert "## Work\n\n### Running tests\n\n(More in basecoat.)\n" in written[restoring.FILE]
    assert "pytest" not in written[restoring.FILE]
    assert restoring.restore(record, written) == text


def test_a_section_that_largely_stays_is_not_split_for_a_short_rule():
    conduct = "".join(f"- Ask the user before you touch the {what} of any customer.\n" for what in "abc")
    text = f"## Working\n\n{conduct}- Never call `print()` in library code.\n"
    assert move(text)[1] == {restoring.FILE: text}


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        (
            "## Database\n\n- `rails db:migrate` - Run the migrations that are pending on this machine\n"
            "- `rails db:seed` - Load the sample customers and their invoices",
            Cues(triggers=("database",), commands=("rails db:migrate", "rails db:seed")),
        ),
        ("## Design reference\n\nColours are in `DESIGN.md`.", Cues(when=("code",))),
    ],
)
def test_a_list_of_commands_stays_whole_and_a_signpost_comes_early(text, cues):
    entries = planning.propose(cutting.cut(text).passages, Evidence([*REPOSITORY.paths, "DESIGN.md"]))
    assert {entry.cues for entry in entries} == {cues}


def test_a_long_text_on_a_subject_of_its_own_waits_for_it_unless_it_forbids():
    text = "## Refunds\n\nUse `total()` for each refund.\n\n```py\n" + "total(a)\n" * 60
    (detail,) = planning.propose(cutting.cut(f"{text}```").passages, REPOSITORY)
    (ban,) = planning.propose(cutting.cut(f"{text.replace('Use', 'Never use')}```").passages, REPOSITORY)
    assert detail.cues == Cues(triggers=("refunds",))
    assert ban.cues.when == ("code",)


def test_a_file_that_only_shares_a_word_with_the_heading_is_no_cue():
    passages = cutting.cut("## Billing words\n\nPositive wording is easier to read than negative wording.").passages
    assert [entry.to for entry in planning.propose(passages, REPOSITORY)] == [STAY]


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("## Quality\n\n- Translations should be natural.", ()),
        ("## Runtime\n\nThis runs on Deno, so `pnpm test` checks less.", ()),
        ("## Commands\n\n- Lint with `npm run lint`.", ("verify",)),
    ],
)
def test_a_scoped_rule_waits_only_for_a_moment_that_its_heading_names(text, when):
    (entry,) = planning.propose(cutting.cut(text).passages, REPOSITORY, scope=["web/**"])
    assert entry.cues == Cues(apply_to=("web/**",), when=when)


def test_a_slash_command_is_no_folder():
    passages = cutting.cut("## Working\n\nAlways follow /billing first.").passages
    assert [entry.to for entry in planning.propose(passages, REPOSITORY)] == [STAY]


@pytest.mark.parametrize(
    ("path", "can_move"),
    [
        (".clinerules/workflows/release.md", False),
        (".windsurf/workflows/release.md", False),
        (".claude/commands/release.md", False),
        ("cli/templates/python/AGENTS.md", False),
        ("tests/__fixtures__/app/CLAUDE.md", False),
        (".clinerules/style.md", True),
        ("app/templates/AGENTS.md", True),
    ],
)
def test_workflows_and_samples_are_left_whole(path, can_move):
    assert (not scope_of(path, "Run `pytest`.").fixed) == can_move


def test_a_second_move_finds_nothing_more():
    rest = move(GUIDE)[1][restoring.FILE]
    assert move(rest)[1] == {restoring.FILE: rest}


LINES = st.sampled_from(
    [
        *("", "", "", "  ", "---", "# Title", "## Testing", "### Deep ###", "Setext", "===", "```", "    code"),
        *("- a rule that is long enough to stand alone", "  - nested", "1. step", "Introduces:", "Words.  "),
        *("| a | b |", "|---|---|", "<tag>", "</tag>", "<!-- BEGIN x -->", "<!-- END x -->", "[a]: b", "é\rx"),
    ]
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(LINES, st.sampled_from(["\n", "\n", "\r\n"])), max_size=25), st.booleans(), st.randoms())
def test_any_move_is_undone_byte_for_byte(lines, is_odd, random):
    text = "Start.\n" + "".join(line + end for line, end in lines)
    text = f"\ufeff{text}End" if is_odd else text
    names = [
        (passage, "" if passage.fixed else random.choice(["", "a", "b"])) for passage in cutting.cut(text).passages
    ]
    record, written = move(text, [Entry(passage, MEMORY if name else STAY, name=name) for passage, name in names])
    assert restoring.restore(record, written) == text


def test_edits_return_to_their_places():
    record, written = move(GUIDE)
    written["working"] = written["working"].replace("library code", "any code") + "\n- Log instead."
    written[restoring.FILE] = written[restoring.FILE].replace("# Guide", "# Our guide") + "\nA new last rule.\n"
    del written["testing"]
    expected = GUIDE.replace("library code.", "any code.\n- Log instead.").replace("# Guide", "# Our guide")
    expected = expected[: expected.index("## Testing")] + expected[expected.index("## Architecture") :]
    assert restoring.restore(record, written) == expected + "\nA new last rule.\n"


def test_a_clone_with_other_line_ends_gets_its_own():
    record, written = move(GUIDE)
    crlf = {name: text.replace("\n", "\r\n") for name, text in written.items()}
    assert restoring.restore(record, crlf) == GUIDE.replace("\n", "\r\n")


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1, "files": {"a": [{"lines": 1, "parts": {"": "0-9 a"}}]}}'])
def test_a_damaged_record_is_refused(text):
    with pytest.raises(FormatError, match="damaged"):
        restoring.load(text)


def planned(change=lambda text: text, source=GUIDE):
    passages = cutting.cut(GUIDE).passages
    text = plan_file.dump([("AGENTS.md", GUIDE, planning.propose(passages, REPOSITORY))])
    return plan_file.entries(plan_file.load(change(text))[0], source, passages)


def test_a_plan_reads_back_as_it_was_written():
    assert planned() == planning.propose(cutting.cut(GUIDE).passages, REPOSITORY)
    assert planned(lambda text: text.replace("version: 1", 'version: "1"').replace("to: stay", "to: Stay")) == planned()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("when: [code]", "when: [coding]", "use start, code"),
        ("when: [code]", "", "no cue"),
        ("when: [code]", "applyto: [a]", "unknown key"),
        ("when: [code]", "applyTo: [*.py]", "YAML"),
        ("to: stay", "to: a: b", r"not allowed in this context at line \d"),
        ("to: stay", "to: away", "use stay"),
        ("lines: 5-5", "lines: 5-6", "no passage"),
        ("name: working", "name: ../x", "a few words"),
    ],
)
def test_a_mistake_in_a_plan_is_named(old, new, message):
    with pytest.raises(FormatError, match=message):
        planned(lambda text: text.replace(old, new))


def test_a_plan_for_an_older_text_is_refused():
    with pytest.raises(FormatError, match="last changed"):
        planned(source=GUIDE + "More.\n")


@pytest.mark.parametrize(
    ("path", "header", "expected"),
    [
        ("AGENTS.md", "", ()),
        ("web/AGENTS.md", "", ("web/**",)),
        (".claude/CLAUDE.md", "", ()),
        (".claude/rules/a.md", "paths:\n  - src/**", ("src/**",)),
        (".github/instructions/a.instructions.md", 'applyTo: "*.ts,!*.test.ts"', ("*.ts", "!*.test.ts")),
        (".github/instructions/a.instructions.md", "description: For a hotfix", None),
        (".github/instructions/a.instructions.md", 'applyTo: "**"\nexcludeAgent: code-review', None),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", ()),
        (".cursor/rules/a.mdc", "description: x\nglobs:\nalwaysApply: false", None),
        ("web/.cursor/rules/a.mdc", "globs: *.ts", ("web/**/*.ts",)),
        (".kiro/steering/a.md", 'inclusion: fileMatch\nfileMatchPattern: "*.tsx"', ("*.tsx",)),
        (".kiro/steering/a.md", "inclusion: manual", None),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: *.go", ("*.go",)),
        (".windsurf/rules/a.md", "trigger: model_decision\nglobs: *.go", None),
        (".clinerules/a.md", "paths: [docs/**]", ("docs/**",)),
    ],
)
def test_each_hosts_scope_is_read(path, header, expected):
    scope = scope_of(path, f"---\n{header}\n---\nA rule.\n")
    assert (None if scope.fixed else scope.globs) == expected


def test_the_replay_counts_a_memory_from_the_request_at_which_it_arrives():
    tasks = [replay.Task("Fix", ("a.py",)), replay.Task("Reword", ("README.md",))]
    size = 100 - replay.WRAPPING
    assert replay.delivered([(Cues(when=("start",)), size)], tasks) == 100
    assert replay.delivered([(Cues(when=("code",)), size)], tasks) == 40
